use clap::{CommandFactory, value_parser};

use super::*;
use crate::cli::Arguments;

/// What the file adds to a command line, with `DIR` for the file's folder; or the error.
fn added_in(program: Command, file: impl AsRef<[u8]>, typed: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("settings.toml");
    std::fs::write(&path, file).unwrap();
    std::fs::create_dir_all(folder.path().join("models/own")).unwrap();
    let mut line = vec!["askbook".into(), "--config".into(), path.into_os_string()];
    line.extend(typed.split(' ').map(OsString::from));
    let text = match Config::load(program.clone(), &line) {
        Ok(config) => {
            let config = config.unwrap();
            program.try_get_matches_from(config.added_to(&line)).unwrap();
            config.added_to(&[]).join(" ".as_ref()).into_string().unwrap()
        }
        Err(error) => format!("{error:#}"),
    };
    let text = text.replace(folder.path().to_str().unwrap(), "DIR");
    if cfg!(windows) { text.replace('\\', "/") } else { text }
}

fn added(file: impl AsRef<[u8]>, typed: &str) -> String {
    added_in(Arguments::command(), file, typed)
}

#[test]
fn each_command_takes_the_keys_that_it_has() {
    let file =
        "docs = 'hr'\nport = 80\nmin-score = -0.5\nquote = true\njson = false\nrebuild = true";
    assert_eq!(added(file, "serve"), "--docs=DIR/hr --port=80 --min-score=-0.5 --quote --rebuild");
    assert_eq!(added(file, "search -- -x"), "--docs=DIR/hr --min-score=-0.5 --rebuild");
    assert_eq!(added(file, "status"), "--docs=DIR/hr");
    assert_eq!(added(file, "clean"), "");
}

#[test]
fn a_new_option_is_a_key_even_if_it_is_required() {
    let notes = Arg::new("notes").long("notes").required(true).value_parser(value_parser!(PathBuf));
    let program = Arguments::command().subcommand(Command::new("new").arg(notes));
    assert_eq!(added_in(program, "notes = 'a.csv'", "new"), "--notes=DIR/a.csv");
}

#[test]
fn what_is_typed_wins() {
    for (file, typed, expected) in [
        ("port = 80\nhost = 'h'", "serve --port 8417", "--host=h"),
        ("exclude = ['a', 'b']", "index", "--exclude=a --exclude=b"),
        ("exclude = ['a', 'b']", "index --exclude c", ""),
        ("top-k = 2\nthreads = 2", "--threads 1 ask -k 1", ""),
        ("no-judge = true", "ask --judge a/b", ""),
        ("judge = 'a/b'", "ask --no-judge", ""),
        ("quote = true", "ask --no-rag", ""),
        ("quote = true", "ask --pipeline basic", ""),
        ("quote = true", "ask --pipeline checked", "--quote"),
        ("pipeline = 'basic'", "ask --quote", ""),
        ("html = 'r.html'\ncalibrate = true", "eval --retrieval-only", ""),
    ] {
        assert_eq!(added(file, typed), expected, "{file} with {typed}");
    }
}

#[test]
fn paths_are_from_the_file_and_names_are_not_paths() {
    for (file, expected) in [
        ("docs = ['.', 'a, b']", "--docs=DIR --docs=DIR/a, b"),
        ("index = 'postgres://ann@db:5432/hr'", "--index=postgres://ann@db:5432/hr"),
        ("model = 'owner/name'", "--model=owner/name"),
        ("judge = 'models/own'", "--judge=DIR/models/own"),
        ("embedder = './gone'", "--embedder=DIR/gone"),
        ("allow-host = 'models'\nexclude = '*.{a,b}'", "--allow-host=models --exclude=*.{a,b}"),
    ] {
        assert_eq!(added(file, "serve"), expected);
    }
}

#[test]
fn a_file_as_people_save_and_type_it_means_the_same() {
    let plain = "allow-host = [\"café\"]\nport = 80\nno-judge = true\n";
    let windows = format!("\u{FEFF}{}", plain.replace('\n', "\r\n"));
    let utf16 = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
    let loose = "allow_host = 'café'\nPort = \"80\"\n--no-judge = 'Yes'";
    for file in [plain.as_bytes(), windows.as_bytes(), &utf16, loose.as_bytes()] {
        assert_eq!(added(file, "serve"), "--allow-host=café --port=80 --no-judge");
    }
}

#[test]
fn a_fault_is_named_with_its_line_and_no_secret_is_repeated() {
    for (line, cause) in [
        ("min-scor = 0.5", "no setting min-scor. The nearest is min-score"),
        ("documents = 'a'", "The nearest is docs"),
        ("max-token = 9", "The nearest is max-tokens"),
        ("token = 'hunter2'", "secrets stay in the environment"),
        ("ASKBOOK_TOKEN = 'hunter2'", "secrets stay in the environment"),
        ("token = hunter2", "Write a setting as in"),
        ("index = 'postgres://ann:hunter2@db/hr'", "secrets stay in the environment"),
        ("index = 'postgres://db/hr?password=hunter2'", "secrets stay in the environment"),
        (r#"docs = "C:\Users\ann""#, "single quotes"),
        (r#"docs = "hr\new""#, "single quotes"),
        ("docs = “hr”", "curly quotation marks"),
        ("docs\u{A0}= 'hr'", "non-breaking"),
        ("docs = ''", "is empty"),
        ("exclude = 'drafts, old'", "Write a list"),
        ("port = 'eighty'", "whole number"),
        ("port = 70000", "65535"),
        ("port = [1, 2]", "one value"),
        ("mode = 'fast'", "one of hybrid, dense, keyword"),
        ("quote = 'maybe'", "true or false"),
        ("[serve]", "section"),
        ("no_judge = false", "set on line 1 too"),
        ("no-judge = false", "Set it once"),
        ("judge = 'a/b'", "cannot go with no-judge on line 1"),
    ] {
        let error = added(format!("no-judge = true\n\n{line}\n"), "status");
        assert!(error.contains("settings.toml: line 3: ") && error.contains(cause), "{error}");
        assert!(!error.contains("hunter2"), "{error}");
    }
}
