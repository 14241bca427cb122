//! What earlier releases stored still opens. The fixtures are never made again.

use std::fs;

use serde_json::json;

use crate::postgres::{administrator, collection};
use crate::scratch::*;

fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn assert_answers_as_saved(scratch: &Scratch, index: &str, format: &str) {
    let (questions, run) =
        (fixture("format-1/questions.csv"), fixture(&format!("{format}/run.json")));
    let report =
        scratch.run(&["eval", &questions, "--index", index, "--against", &run, "--json"]).json();
    assert_eq!((&report["summary"]["right"], &report["changes"]), (&json!(1.0), &json!([])));
    for mode in ["dense", "keyword"] {
        let found =
            scratch.run(&["search", "chart", "--index", index, "--mode", mode, "--json"]).json();
        assert_eq!(found["hits"][0]["links"][0]["target"], "https://example.org/chart", "{mode}");
    }
}

#[test]
fn index_files_and_saved_runs_of_every_release_still_open() {
    for format in ["format-1", "format-2"] {
        let (scratch, saved) = (Scratch::new(&[]), fixture(&format!("{format}/index.db")));
        fs::copy(&saved, scratch.path("index.db")).unwrap();
        assert_answers_as_saved(&scratch, "index.db", format);
        assert_eq!(fs::read(scratch.path("index.db")).unwrap(), fs::read(saved).unwrap());
    }
}

#[test]
#[ignore = "needs a server"]
fn postgres_collections_of_every_release_still_open() {
    for (format, name) in [("format-1", "saved"), ("format-2", "saved2")] {
        let dump = fs::read_to_string(fixture(&format!("{format}/index.sql"))).unwrap();
        administrator().batch_execute(&dump).unwrap();
        assert_answers_as_saved(&Scratch::new(&[]), &collection(name), format);
    }
}

/// The page that the saved indexes were made of, and the recipe that names its folder here.
fn saved_documents() -> (Scratch, String) {
    let page = "# Leave\n\nStaff get 26 days of leave. See the [chart](https://example.org/chart).\n\n\
                To book leave:\n\n1. Ask your lead.\n2. Enter it in the calendar.\n";
    let scratch = Scratch::new(&[("leave.md", page)]);
    let recipe = json!({
        "docs": [scratch.path("docs").canonicalize().unwrap()],
        "embedder": "sentence-transformers/all-MiniLM-L6-v2",
        "chunking": { "tokens": 128, "overlap": 0 },
    });
    (scratch, recipe.to_string())
}

fn assert_migrates(scratch: &Scratch, index: &str) {
    let format = || scratch.run(&["status", "--index", index, "--json"]).json()["format"].take();
    assert_eq!(format(), 1);
    let report = scratch.run(&["index", "--docs", "docs", "--index", index, "--json"]).json();
    assert_eq!((&report["changed"], &report["embedded"]), (&json!(1), &json!(0)));
    assert_eq!(format(), 2);
    assert_answers_as_saved(scratch, index, "format-1");
}

#[test]
fn an_index_file_of_format_1_is_migrated_and_read_again_and_keeps_its_vectors() {
    let (scratch, recipe) = saved_documents();
    fs::copy(fixture("format-1/index.db"), scratch.path("index.db")).unwrap();
    let index = rusqlite::Connection::open(scratch.path("index.db")).unwrap();
    index.execute("UPDATE meta SET value = ? WHERE key = 'recipe'", [recipe]).unwrap();
    assert_migrates(&scratch, "index.db");
}

#[test]
#[ignore = "needs a server"]
fn a_postgres_collection_of_format_1_is_migrated_and_keeps_its_vectors() {
    let (scratch, recipe) = saved_documents();
    let dump = fs::read_to_string(fixture("format-1/index.sql")).unwrap();
    let mut database = administrator();
    database.batch_execute(&dump.replace("askbook_saved", "askbook_migrated")).unwrap();
    database.execute("UPDATE askbook_migrated.collection SET recipe = $1", &[&recipe]).unwrap();
    assert_migrates(&scratch, &collection("migrated"));
}

#[test]
fn released_settings_still_bring_their_index_pins_log_and_contact() {
    let (scratch, recipe) = saved_documents();
    scratch.write("docs/drafts/next.md", "Staff get 99 days of leave.");
    for saved in ["format-2/askbook.toml", "format-2/index.db", "log-1/log.csv", "log-1/pins.csv"] {
        fs::copy(fixture(saved), scratch.path(saved.split_once('/').unwrap().1)).unwrap();
    }
    let index = rusqlite::Connection::open(scratch.path("index.db")).unwrap();
    index.execute("UPDATE meta SET value = ? WHERE key = 'recipe'", [recipe]).unwrap();

    let report = scratch.run(&["index", "--json"]).json();
    assert_eq!((&report["changed"], &report["embedded"]), (&json!(1), &json!(0)));
    let ask = |question| scratch.run(&["ask", question]).out;
    assert!(ask("How many days of leave do staff get?").contains("26 days"));
    assert!(ask("Wifi?").contains("Ask at reception."));
    assert!(ask("Who painted Guernica?").contains("the people team"));
    assert!(scratch.run(&["review"]).out.contains("And interns?"));
}
