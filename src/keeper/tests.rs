use std::fs;
use std::path::PathBuf;

use askbook_models::Progress;
use serde_json::{Value, json};

use super::entry::Pinned;
use super::*;
use crate::store::Address;

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    fn log(&self, name: &str) -> Log {
        let log = Log::create(&self.path(name), &Address::File(PathBuf::new())).unwrap();
        log.take_in_file(&Progress::silent()).unwrap();
        log
    }

    fn pins(&self, log: &str) -> Pins {
        let (file, log) = (self.path("pins.csv"), self.path(log));
        let mut pins = Pins::open(Some(&file), Some(&log), &Address::File(PathBuf::new())).unwrap();
        pins.refresh();
        pins
    }

    fn export(&self, log: &Log, name: &str) -> PathBuf {
        self.write(name, log.export(&self.path(name), &self.pins(&log.name()).all).unwrap())
    }
}

fn decline(log: &Log, question: &str) {
    log.add(question, None, Trouble::Declined { given: "I don't know.".into() }).unwrap();
}

fn complain(log: &Log, question: &str, given: &str, comment: &str) {
    let (given, comment) = (Some(given.to_owned()), Some(comment.to_owned()));
    let complaint =
        Complaint { given, comment, sources: vec!["a.md:1".into()], ..Complaint::default() };
    log.add(question, None, Trouble::MarkedWrong(complaint)).unwrap();
}

fn decide(log: &Log, question: &str, mut decision: Value) -> Made {
    decision["questions"] = json!([question]);
    log.decide(&serde_json::from_value(decision).unwrap()).unwrap()
}

fn written(answer: &str) -> Value {
    json!({ "outcome": "written", "answer": answer })
}

fn only(log: &Log) -> Entry {
    let [entry] = &log.entries().unwrap()[..] else { panic!("not one entry") };
    entry.clone()
}

fn answers(pins: &Pins) -> Vec<&str> {
    pins.all.iter().map(|pin| pin.answer.as_deref().unwrap_or("silence")).collect()
}

#[test]
fn a_question_is_the_same_however_it_is_typed_but_not_with_other_signs() {
    assert_eq!(
        normalized("Where’s the CAFE\u{301}, room ２?"),
        normalized("where's the café room 2")
    );
    assert_eq!(normalized("Form B-10?"), normalized("form b 10"));
    assert_ne!(normalized("Who teaches C++?"), normalized("Who teaches C#?"));
    assert_ne!(normalized("May I spend $50?"), normalized("May I spend €50?"));
    assert_ne!(normalized("At -10 degrees?"), normalized("At 10 degrees?"));
}

#[test]
fn every_complaint_is_kept_with_its_own_answer() {
    let folder = Folder::new();
    let log = folder.log("log.csv");
    decline(&log, "when's tea");
    (0..30)
        .for_each(|at| complain(&log, "WHEN'S TEA?", &format!("At {at}."), &format!("Not {at}.")));
    let entry = only(&log);
    assert_eq!(
        (entry.question.as_str(), entry.declined, entry.marked_wrong),
        ("when's tea", 1, 30)
    );
    assert_eq!((entry.comments().len(), entry.complaints[0].given.as_deref()), (30, Some("At 0.")));
    assert!(!folder.path("log.csv").exists());
}

#[test]
fn dismissing_erases_nothing_closes_nothing_unseen_and_lasts_until_it_is_asked_again() {
    let folder = Folder::new();
    let log = folder.log("log.csv");
    decide(
        &log,
        "Notice?",
        json!({ "outcome": "written", "answer": "It is long.", "expected": "three months, writing, £1,200" }),
    );
    complain(&log, "Notice?", "It is long.", "Vague.");
    let seen = log.revision().unwrap();
    complain(&log, "Notice?", "It is long.", "Wrong.");
    assert_eq!(
        decide(&log, "Notice?", json!({ "outcome": "dismissed", "seen": seen })).still_waiting,
        ["Notice?"]
    );
    decide(&log, "Notice?", json!({ "outcome": "dismissed", "seen": log.revision().unwrap() }));
    let review = only(&log).review;
    assert!(!review.is_waiting && review.pin.is_some());
    assert_eq!(review.known.unwrap().all_of, ["three months", "writing", "£1,200"]);
    decline(&log, "Notice?");
    assert!(only(&log).review.is_waiting);
}

#[test]
fn a_refusal_leaves_a_confirmed_silence_closed_and_a_wrong_mark_opens_it() {
    let folder = Folder::new();
    let log = folder.log("log.jsonl");
    decline(&log, "Who cooks?");
    decide(&log, "who cooks", json!({ "outcome": "silent" }));
    decline(&log, "Who cooks?");
    assert!(!only(&log).review.is_waiting && only(&log).is_gap());
    assert!(folder.pins("log.jsonl").all.is_empty());
    complain(&log, "Who cooks?", "The bosun.", "No.");
    assert!(only(&log).review.is_waiting);
    decide(&log, "who cooks", json!({ "outcome": "silent" }));
    assert_eq!(answers(&folder.pins("log.jsonl")), ["silence"]);
}

#[test]
fn a_correction_replaces_a_pin_of_the_file_and_each_step_can_be_undone() {
    let (folder, saved) = (Folder::new(), "Question,Answer,Cost\nWifi?,Old.,=E2*2\n");
    let (log, file) = (folder.log("log.csv"), folder.write("pins.csv", saved));
    let corrected = decide(&log, "wifi", written("New."));
    let pins = folder.pins("log.csv");
    assert!(
        answers(&pins) == ["New."]
            && pins.problems[0].starts_with("Line 2 of pins.csv is not used")
    );
    let removed = decide(&log, "Wifi?", json!({ "outcome": "unpinned" }));
    assert!(folder.pins("log.csv").all.is_empty());
    assert!(log.undo(corrected.id).unwrap_err().is::<CannotUndo>());
    log.undo(removed.id).unwrap();
    assert_eq!(answers(&folder.pins("log.csv")), ["New."]);
    log.undo(corrected.id).unwrap();
    assert_eq!(answers(&folder.pins("log.csv")), ["Old."]);
    assert_eq!(fs::read_to_string(file).unwrap(), saved);
}

#[test]
fn a_log_of_the_first_release_is_taken_in_whole_once_and_left_as_it_was() {
    let lines = [
        r#"{"question":"Où est le café?","answers":[],"why":"declined"}"#,
        r#"{"question":"When is tea?","answers":[],"why":"marked wrong"}"#,
        r#"{"question":"when is tea","answers":[],"why":"declined"}"#,
        r#"{"question":"When is soup?","answers":["noon"],"why":"declined","Mine":{"a":1}}"#,
    ];
    let torn = [(lines.join("\n") + "\n").as_bytes(), b"{\"question\":\"Caf\xC3"].concat();
    let folder = Folder::new();
    let file = folder.write("log.jsonl", &torn);
    let entries = [(); 2].map(|()| folder.log("log.jsonl").entries().unwrap());
    assert_eq!(entries[0], entries[1]);
    let counts = entries[0].iter().map(|it| (it.declined, it.marked_wrong, it.review.is_waiting));
    assert_eq!(Vec::from_iter(counts), [(1, 0, true), (1, 1, true), (1, 0, false)]);
    assert_eq!(entries[0][2].own["Mine"], json!({ "a": 1 }));
    assert!(!is_unreviewed(&as_question(&entries[0][0])));
    assert_eq!(fs::read(file).unwrap(), torn);
}

#[test]
fn counts_and_stray_rows_are_read_as_a_person_means_them() {
    let folder = Folder::new();
    folder.write("log.csv", "```csv\nQuestion;Why;Declined\nA?;declined;1,200\nB?;declined;1.200\nC?;declined;7.0\nTotal;;2407\n```\n");
    let counts =
        Vec::from_iter(folder.log("log.csv").entries().unwrap().iter().map(|entry| entry.declined));
    assert_eq!(counts, [1200, 1200, 7]);
}

#[test]
fn an_export_and_its_import_lose_nothing_in_either_format() {
    let folder = Folder::new();
    folder.write("log.csv", "question,answers,why,Owner\n=1+1,,marked wrong,=E2*2\n");
    let log = folder.log("log.csv");
    complain(&log, "-5 degrees, \"go\"?", "Line one\nline two", "@home");
    log.add(
        "How long is leave for interns?",
        Some("And interns?"),
        Trouble::Declined { given: "No.".into() },
    )
    .unwrap();
    decide(
        &log,
        "'=kept",
        json!({ "outcome": "sentence", "answer": "[Soup]; noon | one", "source": "a.md" }),
    );
    complain(&log, "Who cooks?", "The bosun.", "No.");
    decide(&log, "Who cooks?", json!({ "outcome": "silent" }));
    let content = |log: &Log| {
        let entries = log.entries().unwrap().into_iter();
        Vec::from_iter(entries.map(|mut entry| {
            (entry.troubled_at, entry.review.reviewed_at) = (0, 0);
            entry
        }))
    };
    for name in ["out.csv", "out.jsonl"] {
        let (file, copy) = (folder.export(&log, name), folder.log(&format!("copy-{name}")));
        copy.import(&file, &[]).unwrap();
        assert_eq!(content(&copy), content(&log), "{name}");
        assert_eq!(log.import(&file, &[]).unwrap().changed, 0);
    }
    let text = fs::read_to_string(folder.path("out.csv")).unwrap();
    assert!(text.starts_with('\u{FEFF}') && text.contains("\n'=1+1,") && text.contains(",'=E2*2"));
}

#[test]
fn an_import_takes_the_keepers_edits_and_an_old_copy_undoes_nothing() {
    let folder = Folder::new();
    let log = folder.log("log.csv");
    ["Wifi?", "Tea?"].into_iter().for_each(|question| decline(&log, question));
    let file = folder.export(&log, "out.csv");
    let edited =
        fs::read_to_string(&file).unwrap().replace("Wifi?,open,", "Wifi?,open,At reception.");
    fs::write(&file, edited).unwrap();
    decide(&log, "Tea?", written("At four."));
    complain(&log, "Tea?", "At four.", "Five.");
    assert_eq!(log.import(&file, &[]).unwrap().overtaken, ["Tea?"]);
    let entries = log.entries().unwrap();
    let pin = |answer: &str| Some(Pinned::Answer { answer: answer.to_owned(), source: None });
    assert_eq!(
        (&entries[0].review.pin, entries[0].review.is_waiting),
        (&pin("At reception."), false)
    );
    assert_eq!((&entries[1].review.pin, entries[1].comments()), (&pin("At four."), vec!["Five."]));
}

#[test]
fn dismissed_questions_leave_room_for_new_ones_and_waiting_ones_say_when_they_do_not() {
    let folder = Folder::new();
    for (review, has_room) in [("dismissed", true), ("open", false)] {
        let rows = (0..MOST_WAITING).map(|at| format!("Question {at}?,declined,{review}\n"));
        let name = format!("{review}.csv");
        folder.write(&name, format!("question,why,review\n{}", String::from_iter(rows)));
        let added = folder.log(&name).add("New?", None, Trouble::Declined { given: String::new() });
        assert_eq!(added.is_ok(), has_room);
    }
}

#[test]
fn a_bad_row_or_a_file_that_vanishes_is_named_and_the_other_pins_go_on() {
    let folder = Folder::new();
    assert!(folder.pins("log.csv").problems[0].contains("there is no"));
    let saved = b"Our pins;;\r\nQuestion;Answer\r\nCaf\xE9 hours?;From 8, daily\r\nDraft?;\r\nWhy?;So;then\r\n";
    let file = folder.write("pins.csv", saved);
    let mut pins = folder.pins("log.csv");
    assert_eq!(answers(&pins), ["From 8, daily"]);
    assert!(pins.problems[0].starts_with("Line 5 of") && pins.problems[1].starts_with("Line 4 of"));
    fs::remove_file(file).unwrap();
    assert!(pins.refresh()[0].contains("earlier pins") && pins.refresh().is_empty());
    assert!(pins.is_stale && answers(&pins) == ["From 8, daily"]);
}

#[test]
fn a_file_that_holds_no_pins_is_refused_with_the_cause() {
    for (name, content, cause) in [
        ("pins.csv", "a,b\n1,2", "no row names a \"question\" column"),
        ("pins.csv", "question,reply\nWhy?,So.", "no \"answer\" column"),
        ("pins.jsonl", "[\n{\"a\": 1}\n]", "something other than questions"),
    ] {
        let folder = Folder::new();
        let opened =
            Pins::open(Some(&folder.write(name, content)), None, &Address::File(PathBuf::new()));
        let error = opened.err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
