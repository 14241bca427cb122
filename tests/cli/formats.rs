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
}

#[test]
#[ignore = "needs a server"]
fn a_postgres_collection_of_format_1_still_opens() {
    administrator().batch_execute(&fs::read_to_string(format_1("index.sql")).unwrap()).unwrap();
    assert_answers_as_saved(&Scratch::new(&[]), &collection("saved"));
}
