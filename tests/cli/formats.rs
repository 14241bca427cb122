//! What earlier releases stored still opens. The fixtures are never made again.

use std::fs;

use serde_json::json;

use crate::postgres::{administrator, collection};
use crate::scratch::*;

fn format_1(name: &str) -> String {
    format!("{}/tests/fixtures/format-1/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn assert_answers_as_saved(scratch: &Scratch, index: &str) {
    let (questions, run) = (format_1("questions.csv"), format_1("run.json"));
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
fn an_index_file_and_a_saved_run_of_format_1_still_open() {
    let scratch = Scratch::new(&[]);
    fs::copy(format_1("index.db"), scratch.path("index.db")).unwrap();
    assert_answers_as_saved(&scratch, "index.db");
    assert_eq!(
        fs::read(scratch.path("index.db")).unwrap(),
        fs::read(format_1("index.db")).unwrap()
    );
}

#[test]
#[ignore = "needs a server"]
fn a_postgres_collection_of_format_1_still_opens() {
    administrator().batch_execute(&fs::read_to_string(format_1("index.sql")).unwrap()).unwrap();
    assert_answers_as_saved(&Scratch::new(&[]), &collection("saved"));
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
    assert_answers_as_saved(scratch, index);
}

#[test]
fn an_index_file_of_format_1_is_migrated_and_read_again_and_keeps_its_vectors() {
    let (scratch, recipe) = saved_documents();
    fs::copy(format_1("index.db"), scratch.path("index.db")).unwrap();
    let index = rusqlite::Connection::open(scratch.path("index.db")).unwrap();
    index.execute("UPDATE meta SET value = ? WHERE key = 'recipe'", [recipe]).unwrap();
    assert_migrates(&scratch, "index.db");
}

#[test]
#[ignore = "needs a server"]
fn a_postgres_collection_of_format_1_is_migrated_and_keeps_its_vectors() {
    let (scratch, recipe) = saved_documents();
    let dump = fs::read_to_string(format_1("index.sql")).unwrap();
    let mut database = administrator();
    database.batch_execute(&dump.replace("askbook_saved", "askbook_migrated")).unwrap();
    database.execute("UPDATE askbook_migrated.collection SET recipe = $1", &[&recipe]).unwrap();
    assert_migrates(&scratch, &collection("migrated"));
}
