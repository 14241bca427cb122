//! What must not be shown, sent or overwritten, with default settings.

use serde_json::{Value, json};

use crate::judge_url::using;
use crate::model_url::stopped_url;
use crate::scratch::*;
use crate::server::Server;

fn paths(run: &Run) -> Vec<String> {
    let mut paths = Vec::from_iter(
        run.json()["hits"]
            .as_array()
            .unwrap()
            .iter()
            .map(|hit| hit["path"].as_str().unwrap().to_owned()),
    );
    paths.sort();
    paths.dedup();
    paths
}

fn with_drafts() -> Scratch {
    Scratch::new(&[("leave.md", "Leave is 21 days."), ("drafts/leave.md", "Leave will be 9 days.")])
}

#[test]
fn an_exclusion_matches_however_its_path_is_written() {
    let scratch = with_drafts();
    let absolute = format!("{}/**", scratch.path("docs/drafts").display());
    for glob in [
        "docs/drafts/**",
        "./drafts/**",
        "./docs/drafts",
        r"drafts\**",
        r".\docs\drafts\",
        &absolute,
    ] {
        let search = scratch
            .run(&[&["search", "leave", "--json", "--exclude", glob], &ON_DOCS[..]].concat());
        assert_eq!(paths(&search), ["leave.md"], "{glob}");
    }
}

#[test]
fn an_index_keeps_its_exclusions_until_they_are_changed_on_purpose() {
    for place in [&ON_DOCS[..], &ON_DOCS[..2]] {
        let scratch = with_drafts();
        let search = |options: &[&str]| {
            scratch.run(&[&["search", "leave", "--json"], place, options].concat())
        };
        assert_eq!(paths(&search(&[])).len(), 2);
        assert_eq!(paths(&search(&["--exclude", "drafts"])), ["leave.md"]);
        for options in [&[][..], &["--rebuild"]] {
            assert_eq!(paths(&search(options)), ["leave.md"]);
        }
        holds(&search(&[]).err, &["Leaving out drafts", "as before"]);
        assert_eq!(
            [&["--exclude-nothing"][..], &[]].map(|options| paths(&search(options)).len()),
            [2, 2]
        );
    }
}

#[test]
fn the_log_the_pins_and_reports_are_never_documents() {
    let scratch = Scratch::new(&[("leave.md", "Leave is 21 days.")]);
    scratch.write("docs/log.csv", "question,why\nIs my colleague on leave?,declined\n");
    scratch.write("docs/pins.csv", "question,answer\nLeave?,Ask.\n");
    scratch
        .write("docs/old.jsonl", r#"{"question":"Leave for Kim?","answers":[],"why":"declined"}"#);
    scratch.write("q.csv", "question,answers\nHow long is leave?,21\n");
    let pins = ["--pinned", "docs/pins.csv"];
    for command in [
        &["review", "--log-unanswered", "docs/log.csv", "--export", "docs/out.csv"][..],
        &["eval", "q.csv", "--html", "docs/report.html"],
        &["compare", "Leave?", "--output", "docs/report.md", "--max-tokens", "2"],
    ] {
        let run = scratch.run(&[command, &ON_DOCS, &pins].concat());
        assert_eq!(run.code, 0, "{}", run.err);
    }
    let search =
        scratch.run(&[&["search", "leave", "--json", "-k", "50"], &ON_DOCS[..], &pins].concat());
    assert_eq!(paths(&search), ["leave.md"]);
}

#[test]
fn an_output_never_replaces_an_input() {
    let (scratch, log) = (with_drafts(), "question,why\nLeave?,declined\n");
    scratch.write("log.csv", log);
    for output in ["log.csv", "docs/leave.md"] {
        scratch
            .run(&["compare", "Leave?", "--output", output])
            .fails_with(&[output, "not a report"]);
        scratch
            .run(&["review", "--log-unanswered", "log.csv", "--export", output])
            .fails_with(&["--export a new file"]);
    }
    assert_eq!(std::fs::read_to_string(scratch.path("log.csv")).unwrap(), log);
}

#[test]
fn settings_that_were_only_found_send_nothing_and_write_nothing_elsewhere() {
    let scratch = Scratch::new(&[]);
    let url = stopped_url();
    for setting in [
        format!("model-url = '{url}'"),
        format!("judge-url = '{url}'"),
        "index = 'postgres://ann@127.0.0.1:1/wiki'".to_owned(),
        "index = '../index.db'".to_owned(),
        "log-unanswered = 'new/../../log.csv'".to_owned(),
    ] {
        scratch.write("docs/askbook.toml", setting);
        let run = finish(scratch.command(&["status"]).current_dir(scratch.path("docs")), "");
        run.fails_with(&["line 1", "only found", "--config askbook.toml"]);
    }
    assert_eq!(scratch.run(&["status", "--config", "docs/askbook.toml"]).code, 0);
}

#[test]
fn only_the_operator_is_told_where_a_model_server_is_and_why_it_failed() {
    let (scratch, url) = (with_drafts(), stopped_url());
    let options = [&ON_DOCS[..], &using(&url), &["--model-url", &url, "--model", "any"]].concat();
    let server = Server::start(&scratch, &options, "");
    let answer: Value = server.ask("How long is leave?");
    holds(&answer["notes"].to_string(), &["No judge read this"]);
    let failed = server.send("/api/ask", &[], json!({ "question": "Why?", "no_rag": true }));
    assert!(failed.status == 500 && !format!("{answer}{}", failed.body).contains("127.0.0.1"));
    holds(&server.notes(), &[&url, "cannot be reached", &url]);
}
