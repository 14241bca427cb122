use std::fs;
use std::path::{Path, PathBuf};

use super::*;

fn file(name: &str, content: &[u8]) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, content).unwrap();
    (folder, path)
}

fn complain(path: &Path, question: &str, why: Why, today: &str) {
    let (given, comment) = match why {
        Why::Declined => ("I don't know.", None),
        Why::MarkedWrong => ("Soup is at noon.", Some("That is lunch.".to_owned())),
    };
    let (question, given) = (question.to_owned(), Some(given.to_owned()));
    let mut log = Log::read(path).unwrap();
    log.add(Complaint { question, understood_as: None, why, given, comment }, today).unwrap();
    log.save().unwrap();
}

fn waiting(path: &Path) -> Vec<Entry> {
    Log::read(path).unwrap().waiting()
}

#[test]
fn a_question_is_the_same_however_it_is_typed_but_not_with_other_signs() {
    assert_eq!(
        normalized("Where’s the CAFE\u{301}, room ２?"),
        normalized("where's the café room 2")
    );
    assert_ne!(normalized("Who teaches C++?"), normalized("Who teaches C#?"));
    assert_ne!(normalized("May I spend $50?"), normalized("May I spend €50?"));
}

#[test]
fn a_question_is_counted_and_dated_on_one_row_in_either_format() {
    for name in ["log.jsonl", "log.csv"] {
        let (_folder, path) = file(name, b"");
        complain(&path, "when's tea", Why::Declined, "2026-01-05");
        complain(&path, "When's tea?", Why::MarkedWrong, "2026-01-06");
        complain(&path, "WHEN'S TEA", Why::Declined, "2026-01-07");
        let expected = Entry {
            question: "when's tea".into(),
            understood_as: None,
            declined: 2,
            marked_wrong: 1,
            first: Some("2026-01-05".into()),
            last: Some("2026-01-07".into()),
            given: Some("Soup is at noon.".into()),
            comments: vec!["That is lunch.".into()],
        };
        assert_eq!(waiting(&path), [expected], "{name}");
    }
}

#[test]
fn a_log_of_the_first_release_opens_whole_and_keeps_what_its_keeper_added() {
    let lines = [
        r#"{"question":"Où est le café?","answers":[],"why":"declined"}"#,
        r#"{"question":"When is tea?","answers":[],"why":"marked wrong"}"#,
        r#"{"question":"When is soup?","answers":["noon"],"why":"declined","mine":{"a":1}}"#,
    ];
    let torn = [(lines.join("\n") + "\n").as_bytes(), b"{\"question\":\"Caf\xC3"].concat();
    let (_folder, path) = file("log.jsonl", &torn);
    let counts = Vec::from_iter(waiting(&path).iter().map(|it| (it.declined, it.marked_wrong)));
    assert_eq!(counts, [(1, 0), (0, 1)]);
    complain(&path, "Who cooks?", Why::Declined, "2026-01-05");
    let text = fs::read_to_string(&path).unwrap();
    assert!(text.starts_with(&lines.join("\n")) && text.contains("\n{\"question\":\"Caf"));
    let graded = lines.map(|line| !is_unreviewed(&serde_json::from_str(line).unwrap()));
    assert_eq!(graded, [true, false, true]);
}

#[test]
fn a_refusal_leaves_a_confirmed_silence_closed_and_a_wrong_mark_opens_it() {
    let (_folder, path) = file("log.jsonl", b"");
    complain(&path, "Who cooks?", Why::Declined, "2026-01-05");
    let mut log = Log::read(&path).unwrap();
    log.record(&["who cooks".to_owned()], &Review::Silent);
    log.save().unwrap();
    complain(&path, "Who cooks?", Why::Declined, "2026-01-06");
    assert_eq!((waiting(&path).len(), Log::read(&path).unwrap().reviewed()), (0, 1));
    complain(&path, "Who cooks?", Why::MarkedWrong, "2026-01-07");
    assert_eq!(waiting(&path).len(), 1);
}

#[test]
fn text_that_a_spreadsheet_would_run_is_marked_as_text_and_reads_back_the_same() {
    let (_folder, path) = file("log.csv", b"");
    let questions = ["=1+1", "@home or not?", "-5 degrees, \"go\"?", "'=kept", "'tis fine"];
    questions.iter().for_each(|question| complain(&path, question, Why::Declined, "2026-01-05"));
    assert_eq!(Vec::from_iter(waiting(&path).into_iter().map(|entry| entry.question)), questions);
    let text = fs::read_to_string(&path).unwrap();
    assert!(text.starts_with('\u{FEFF}') && text.contains("\n'=1+1,") && text.contains("\n'@home"));
}

#[test]
fn pinning_keeps_a_spreadsheets_separator_title_and_other_columns() {
    let saved = b"Our pins;;\r\nQuestion;Answer;Owner\r\nCaf\xE9 hours?;From 8, daily;Kitchen\r\nDraft?;;\r\n";
    let (_folder, path) = file("pins.csv", saved);
    PinFile::pin(&path, &["café hours".to_owned(), "Soup?".to_owned()], "At noon.", None).unwrap();
    let expected = "\u{FEFF}Our pins;;\nquestion;answer;owner;source;sentence\n\
                    café hours;At noon.;Kitchen;;\nDraft?;;;;\nSoup?;At noon.;;;\n";
    assert_eq!(fs::read_to_string(&path).unwrap(), expected);
    let read = PinFile::read(&path).unwrap();
    assert!(read.pins.len() == 2 && read.problems[0].starts_with("Line 4 of"));
    PinFile::unpin(&path, &["Soup?".to_owned()]).unwrap();
    assert_eq!(PinFile::read(&path).unwrap().pins.len(), 1);
}

#[test]
fn a_file_that_holds_no_pins_is_refused_with_the_cause() {
    for (name, content, cause) in [
        ("pins.csv", "a,b\n1,2", "no row names a \"question\" column"),
        ("pins.csv", "question,reply\nWhy?,So.", "no \"answer\" column"),
        ("pins.csv", "question,answer\nWhy?,So, then.\nHow?,So.", "line 2 has more cells"),
        ("pins.jsonl", "[\n{\"a\": 1}\n]", "something other than questions"),
    ] {
        let (_folder, path) = file(name, content.as_bytes());
        let error = PinFile::read(&path).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
