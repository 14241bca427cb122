//! Which settings file is obeyed. `src/cli/config/tests.rs` has what its keys mean.

use std::path::Path;

use serde_json::{Value, json};

use crate::scratch::*;

const SETTINGS: &str = "model = 'from/file'\n";

fn status_in(scratch: &Scratch, folder: &str, options: &[&str]) -> Run {
    let mut command = scratch.command(&[&["status", "--json"], options].concat());
    finish(command.current_dir(scratch.path(folder)), "")
}

fn is_obeyed(status: &Value) -> bool {
    let is_obeyed = status["models"]["generator"]["name"] == "from/file";
    assert_eq!(status["config"].is_string(), is_obeyed, "{status}");
    is_obeyed
}

#[track_caller]
fn is_at(found: &Value, expected: &Path) {
    let found = Path::new(found.as_str().unwrap());
    assert_eq!(found.canonicalize().unwrap(), expected.canonicalize().unwrap());
}

#[test]
fn the_keepers_file_serves_every_command_from_any_folder() {
    let scratch = Scratch::new(&[("van.md", "The van is red.")]);
    scratch.write("askbook.toml", "docs = 'docs'\nindex = 'index.db'\nport = 1\n");
    says(&scratch.run(&["ask", "What colour is the van?", "--json"]).json(), &["red"]);
    holds(&scratch.run(&["status"]).out, &["settings", "askbook.toml", "index.db"]);

    let status = status_in(&scratch, "docs", &["--config", "../askbook.toml"]).json();
    is_at(&status["config"], &scratch.path("askbook.toml"));
    is_at(&status["index"], &scratch.path("index.db"));
    assert_eq!((&status["documents"], &status["stale"]), (&json!(1), &json!(0)));

    let without = status_in(&scratch, ".", &["--no-config"]).json();
    assert_eq!((&without["config"], &without["sample"]), (&json!(null), &json!(true)));
}

#[test]
fn a_variable_wins_over_the_file() {
    let scratch = Scratch::new(&[]);
    scratch.write("askbook.toml", "docs = 'gone'");
    scratch.run(&["status"]).fails_with(&["cannot find the documents", "askbook.toml: docs"]);
    let status = finish(scratch.command(&["status", "--json"]).env("ASKBOOK_DOCS", "docs"), "");
    is_at(&status.json()["docs"][0], &scratch.path("docs"));
}

#[test]
fn a_file_among_the_documents_is_not_obeyed_just_for_being_there() {
    let scratch = Scratch::new(&[("askbook.toml", SETTINGS), ("hr/askbook.toml", "not TOML")]);
    assert!(!is_obeyed(&status_in(&scratch, ".", &["--docs", "docs"]).json()));

    let mut by_variable = scratch.command(&["status", "--json"]);
    by_variable.current_dir(scratch.path("docs")).env("ASKBOOK_DOCS", scratch.path("docs"));
    for run in [
        status_in(&scratch, "docs", &["--docs", "."]),
        status_in(&scratch, "docs", &["--docs", "hr", "--docs", "../docs"]),
        status_in(&scratch, "docs/hr", &["--docs", ".."]),
        finish(&mut by_variable, ""),
    ] {
        assert!(!is_obeyed(&run.json()));
        holds(&run.err, &["among the documents", "--config askbook.toml"]);
    }
    for options in [&["--docs", ".", "--config", "askbook.toml"][..], &["--docs", "hr"]] {
        assert!(is_obeyed(&status_in(&scratch, "docs", options).json()));
    }

    scratch.write("docs/askbook.toml", format!("{SETTINGS}docs = '.'"));
    let own = status_in(&scratch, "docs", &[]).json();
    assert!(is_obeyed(&own));
    is_at(&own["docs"][0], &scratch.path("docs"));
}

#[test]
fn a_bad_file_stops_a_command_but_not_its_help() {
    let scratch = Scratch::new(&[]);
    scratch.run(&["status", "--config", "gone.toml"]).fails_with(&["gone.toml", "Check the path"]);
    scratch.write("askbook.toml", "prot = 80");
    scratch.run(&["status"]).fails_with(&["askbook.toml", "line 1", "prot", "port"]);
    holds(&scratch.run(&["status", "--help"]).out, &["--config <FILE>"]);
}
