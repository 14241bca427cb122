//! An index that is never stale or broken.

use std::fs;
use std::io::Write;

use serde_json::{Value, json};

use crate::scratch::*;
use crate::wait::{Lines, exit_status, wait_until};

const LEAVE: &str = "How many days of leave are there?";

fn counts(report: &Value) -> Value {
    json!([report["added"], report["changed"], report["removed"], report["embedded"]])
}

/// Every passage, by id.
pub fn passages(scratch: &Scratch, index: &str) -> Vec<String> {
    let hits = scratch
        .run(&[
            "search",
            "x",
            "--index",
            index,
            "-k",
            "1000",
            "--mode",
            "dense",
            "--no-rerank",
            "--json",
        ])
        .json();
    let mut all = Vec::from_iter(hits["hits"].as_array().unwrap().iter().map(Value::to_string));
    all.sort();
    all
}

pub fn many_pages(scratch: &Scratch, version: &str) {
    for page in 0..40 {
        let sections = (0..12).map(|at| {
            format!(
                "# Room {at}\n{}\n",
                format!("Desk {page} of {version} faces window {at}. ").repeat(6)
            )
        });
        scratch.write(&format!("docs/{page}.md"), sections.collect::<String>());
    }
}

/// All passages of one of `many_pages` are there, and of one version.
pub fn assert_whole(hits: &[String], page: usize) {
    let count = |version: &str| {
        hits.iter().filter(|hit| hit.contains(&format!("Desk {page} of {version}"))).count()
    };
    assert!(matches!((count("spring"), count("autumn")), (12, 0) | (0, 12)));
}

#[test]
fn each_turn_notices_an_edit_that_keeps_size_and_time_and_then_a_deletion() {
    let scratch =
        Scratch::new(&[("leave.md", "Leave is 21 days."), ("soup.md", "Soup is at noon.")]);
    // Long enough for the file's metadata to be trusted.
    std::thread::sleep(std::time::Duration::from_millis(2100));
    let mut child = scratch.command(&[&["ask", "--json"], &ON_DOCS[..]].concat()).spawn().unwrap();
    let (mut input, output) =
        (child.stdin.take().unwrap(), Lines::of(child.stdout.take().unwrap()));
    let mut ask = || -> Value {
        writeln!(input, "{LEAVE}").unwrap();
        serde_json::from_str(&output.next_line()).unwrap()
    };
    says(&ask(), &["21"]);
    let path = scratch.path("docs/leave.md");
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    scratch.write("docs/leave.md", "Leave is 26 days.");
    fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(2100));
    says(&ask(), &["26"]);
    assert_eq!(scratch.json(&["search", "21", "--mode", "keyword"])["hits"], json!([]));
    fs::remove_file(path).unwrap();
    declines(&ask());
    drop(input);
    assert!(exit_status(&mut child).success());
}

#[test]
fn only_new_text_is_embedded() {
    let scratch = Scratch::new(&[("a.md", "# A\nOne.\n# B\nTwo.\n# C\nThree.")]);
    assert_eq!(counts(&scratch.json(&["index"])), json!([1, 0, 0, 3]));
    assert_eq!(counts(&scratch.json(&["index"])), json!([0, 0, 0, 0]));
    scratch.write("docs/a.md", "# A\nOne.\n# B\nTwo and a half.\n# C\nThree.");
    assert_eq!(scratch.json(&["status"])["stale"], 1);
    assert_eq!(counts(&scratch.json(&["index"])), json!([0, 1, 0, 1]));
    fs::rename(scratch.path("docs/a.md"), scratch.path("docs/b.md")).unwrap();
    assert_eq!(counts(&scratch.json(&["index"])), json!([1, 0, 1, 0]));
    assert_eq!(counts(&scratch.json(&["index", "--rebuild"])), json!([1, 0, 0, 3]));
}

#[cfg(unix)]
#[test]
fn a_folder_is_the_same_however_it_is_spelt_or_linked() {
    let scratch = Scratch::new(&[("a/faq.md", "One."), ("b/faq.md", "Two.")]);
    std::os::unix::fs::symlink(scratch.path("docs"), scratch.path("docs/a/loop")).unwrap();
    std::os::unix::fs::symlink(scratch.path("docs/b"), scratch.path("docs/again")).unwrap();
    for (docs, added) in [("docs", 2), ("./docs/", 0), (scratch.path("docs").to_str().unwrap(), 0)]
    {
        let report = scratch.run(&["index", "--docs", docs, "--json"]).json();
        assert_eq!(
            (&report["added"], &report["passages"], &report["problems"]),
            (&json!(added), &json!(2), &json!([]))
        );
    }
    scratch.write("other/b/faq.md", "Three.");
    let hits = scratch
        .run(&[
            "search", "x", "--docs", "docs/b", "--docs", "other/b", "--index", "two.db", "--json",
        ])
        .json()["hits"]
        .take();
    let mut paths = [&hits[0]["path"], &hits[1]["path"]].map(|path| path.as_str().unwrap());
    paths.sort();
    assert_eq!(paths, ["docs/b/faq.md", "other/b/faq.md"]);
}

#[cfg(unix)]
#[test]
fn a_folder_that_is_away_just_now_is_reported_and_not_taken_for_deleted() {
    let scratch = Scratch::new(&[("soup.md", "Soup is at noon.")]);
    scratch.write("share/leave.md", "Leave is 21 days.");
    std::os::unix::fs::symlink(scratch.path("share"), scratch.path("docs/share")).unwrap();
    scratch.json(&["index"]);
    fs::rename(scratch.path("share"), scratch.path("unmounted")).unwrap();
    let report = scratch.json(&["index"]);
    assert_eq!((&report["removed"], &report["problems"][0]["path"]), (&json!(0), &json!("share")));
    says(&scratch.ask(LEAVE), &["21"]);
    assert_eq!(scratch.json(&["status"])["stale"], 0);
}

#[test]
fn indexing_that_is_killed_resumes_to_the_same_passages() {
    let scratch = Scratch::new(&[]);
    many_pages(&scratch, "spring");
    scratch.run(&["index", "--docs", "docs", "--index", "clean.db", "--json"]).json();
    let mut child = scratch.command(&[&["index"], &ON_DOCS[..]].concat()).spawn().unwrap();
    let indexed = || {
        serde_json::from_str::<Value>(
            &scratch.run(&["status", "--index", "index.db", "--json"]).out,
        )
        .ok()?["documents"]
            .as_u64()
    };
    wait_until(|| indexed() > Some(0));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(scratch.json(&["index"])["added"].as_u64().unwrap() < 40);
    assert_eq!(passages(&scratch, "index.db"), passages(&scratch, "clean.db"));
}

#[test]
fn a_reader_sees_each_document_old_or_new_while_another_process_indexes() {
    let scratch = Scratch::new(&[]);
    many_pages(&scratch, "spring");
    scratch.json(&["index"]);
    many_pages(&scratch, "autumn");
    let mut writer = scratch.command(&[&["index"], &ON_DOCS[..]].concat()).spawn().unwrap();
    wait_until(|| {
        let seen = passages(&scratch, "index.db");
        (0..40).for_each(|page| assert_whole(&seen, page));
        writer.try_wait().unwrap().is_some()
    });
    assert!(exit_status(&mut writer).success());
    let seen = passages(&scratch, "index.db");
    (0..40).for_each(|page| assert_whole(&seen, page));
    assert!(!seen.concat().contains("spring"));
}

#[cfg(unix)]
#[test]
fn when_the_disk_is_full_the_old_index_stands() {
    let scratch = Scratch::new(&[("leave.md", "Leave is 21 days.")]);
    scratch.json(&["index"]);
    let before = passages(&scratch, "index.db");
    scratch.write(
        "docs/big.md",
        (0..300).map(|at| format!("# Room {at}\nIt has a desk.\n")).collect::<String>(),
    );
    let index = scratch.command(&[&["index"], &ON_DOCS[..]].concat());
    let mut limited = std::process::Command::new("sh");
    limited
        .args(["-c", "trap '' XFSZ; ulimit -f 300; exec \"$@\"", "sh"])
        .arg(index.get_program())
        .args(index.get_args());
    let output = limited
        .envs(index.get_envs().filter_map(|(key, value)| Some((key, value?))))
        .current_dir(scratch.path(""))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    holds(&String::from_utf8_lossy(&output.stderr), &["index.db", "has room"]);
    assert_eq!(passages(&scratch, "index.db"), before);
}

#[test]
fn a_truncated_index_is_rebuilt_with_a_note_or_is_a_clear_error() {
    let scratch = Scratch::new(&[("leave.md", "Leave is 21 days.")]);
    scratch.json(&["index"]);
    let bytes = fs::read(scratch.path("index.db")).unwrap();
    scratch.write("index.db", &bytes[..bytes.len() / 2]);
    scratch.run(&["search", "leave", "--index", "index.db"]).fails_with(&["damaged", "--rebuild"]);
    let run = scratch.run(&[&["search", "leave"], &ON_DOCS[..]].concat());
    holds(&(run.err + &run.out), &["damaged", "made anew", "21 days"]);
}

#[test]
fn a_newer_index_and_a_foreign_file_are_refused_untouched() {
    let scratch = Scratch::new(&[("leave.md", "Leave is 21 days.")]);
    scratch.json(&["index"]);
    let mut newer = fs::read(scratch.path("index.db")).unwrap();
    newer[63] = 99;
    for (bytes, expected) in
        [(newer, "newer askbook"), (b"My notes".to_vec(), "not an askbook index")]
    {
        scratch.write("index.db", &bytes);
        scratch.run(&[&["index", "--rebuild"], &ON_DOCS[..]].concat()).fails_with(&[expected]);
        assert_eq!(fs::read(scratch.path("index.db")).unwrap(), bytes);
    }
}

#[test]
fn an_index_alone_is_only_read_and_refuses_other_documents_or_another_embedder() {
    let scratch = Scratch::new(&[("leave.md", "Leave is 21 days.")]);
    scratch.json(&["index"]);
    let before = fs::read(scratch.path("index.db")).unwrap();
    fs::rename(scratch.path("docs"), scratch.path("moved")).unwrap();
    for pipeline in ["checked", "basic"] {
        holds(
            &scratch.run(&["search", LEAVE, "--index", "index.db", "--pipeline", pipeline]).out,
            &["21 days"],
        );
    }
    let other = |extra: [&str; 2]| {
        scratch.run(&[&["search", LEAVE, "--index", "index.db"], &extra[..]].concat())
    };
    other(["--embedder", "intfloat/e5-small-v2"]).fails_with(&[
        "all-MiniLM-L6-v2",
        "e5-small-v2",
        "--rebuild",
    ]);
    other(["--docs", "moved"]).fails_with(&["docs", "moved", "--rebuild"]);
    assert_eq!(fs::read(scratch.path("index.db")).unwrap(), before);
}

#[test]
fn an_index_from_an_older_reader_is_brought_up_to_date_by_itself() {
    let scratch = Scratch::new(&[("leave.md", "Leave is 21 days.")]);
    scratch.json(&["index"]);
    let index = rusqlite::Connection::open(scratch.path("index.db")).unwrap();
    index
        .execute("UPDATE files SET stamp = '0 17 1 1', digest = 'as reader 0 saw it'", [])
        .unwrap();
    assert_eq!(counts(&scratch.json(&["index"])), json!([0, 1, 0, 0]));
}

#[test]
fn clean_removes_orphaned_then_named_then_all_indexes_and_nothing_else() {
    let scratch = Scratch::new(&[("a/x.md", "One."), ("b/x.md", "Two."), ("c/x.md", "Three.")]);
    scratch.write("cache/indexes/notes.db", "mine");
    let run = |arguments: &[&str]| {
        finish(scratch.command(arguments).env("ASKBOOK_CACHE", scratch.path("cache")), "")
    };
    let cached = || run(&["status", "--json"]).json()["cache"]["indexes"].as_array().unwrap().len();
    for docs in ["docs/a", "docs/b", "docs/c"] {
        run(&["index", "--docs", docs, "--json"]).json();
    }
    fs::remove_dir_all(scratch.path("docs/a")).unwrap();
    holds(&run(&["status"]).out, &["docs/a", "documents gone"]);
    fs::remove_dir_all(scratch.path("docs/b")).unwrap();
    for (arguments, removed, left) in [
        (&["clean", "--docs", "./docs/b/"][..], "docs/b", 2),
        (&["clean"], "docs/a", 1),
        (&["clean", "--all"], "docs/c", 0),
    ] {
        holds(&run(arguments).out, &["Removed", removed, "Freed"]);
        assert_eq!(cached(), left);
    }
    assert_eq!(fs::read_dir(scratch.path("cache/weights")).unwrap().count(), 0);
    assert!(
        scratch.path("cache/indexes/notes.db").exists() && scratch.path("docs/c/x.md").exists()
    );
}

#[test]
fn a_rebuild_that_cannot_start_leaves_the_index_whole() {
    let scratch = Scratch::new(&[("leave.md", "Leave is 21 days.")]);
    scratch.json(&["index"]);
    scratch
        .run(&[&["index", "--rebuild", "--embedder", "./none"], &ON_DOCS[..]].concat())
        .fails_with(&["none"]);
    holds(&scratch.run(&["search", LEAVE, "--index", "index.db"]).out, &["21 days"]);
}

#[test]
fn an_embedder_that_is_replaced_in_its_folder_is_noticed() {
    let scratch = Scratch::new(&[("leave.md", "Leave is 21 days.")]);
    let tiny = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/tiny-labse");
    for file in ["config.json", "model.safetensors", "tokenizer.json"] {
        scratch.write(&format!("model/{file}"), fs::read(format!("{tiny}/{file}")).unwrap());
    }
    let pool = |mode: &str| {
        scratch.write("model/pooling/config.json", format!("{{\"pooling_mode_{mode}\": true}}"))
    };
    scratch.write("model/modules.json", r#"[{"path": "pooling", "type": "Pooling"}]"#);
    pool("mean_tokens");
    scratch.json(&["index", "--embedder", "./model"]);
    scratch.json(&["search", "leave"]);
    pool("cls_token");
    scratch
        .run(&["search", "leave", "--index", "index.db"])
        .fails_with(&["has changed", "--rebuild"]);
}

#[test]
fn a_named_folder_is_read_though_the_one_around_it_ignores_it() {
    let scratch =
        Scratch::new(&[("a.md", "One."), ("build/b.md", "Two."), (".gitignore", "build/")]);
    assert_eq!(scratch.json(&["index", "--docs", "docs/build"])["documents"], 2);
}
