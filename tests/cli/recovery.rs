//! Damage, kills and failing disks cost as little as they can, and are never silent.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::scratch::*;
use crate::server::Server;
use crate::wait::wait_until;

const TINY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/tiny-labse");
const LEAVE: &str = "How many days of leave are there?";
const PAGE: usize = 4096;

fn table(rows: std::ops::Range<usize>) -> String {
    let row = |at| format!("Room {at},{},Floor {} of the east wing\n", at * 7 % 50, at % 9);
    format!("Room,Desks,Where\n{}", String::from_iter(rows.map(row)))
}

fn count(index: &Path, table: &str) -> Option<u64> {
    let flags = rusqlite::OpenFlags::SQLITE_OPEN_READ_WRITE;
    let connection = rusqlite::Connection::open_with_flags(index, flags).ok()?;
    let select = format!("SELECT count(*) FROM {table}");
    connection.query_row(&select, [], |row| row.get::<_, u32>(0)).ok().map(u64::from)
}

#[test]
fn whichever_page_of_the_index_is_zeroed_the_results_are_right() {
    let scratch = Scratch::new(&[("leave.md", "Leave is 21 days."), ("rooms.csv", &table(0..40))]);
    let search = [&["search", "desks on floor 3", "--no-rerank", "--json"], &ON_DOCS[..]].concat();
    let right = scratch.run(&search).json();
    let whole = fs::read(scratch.path("index.db")).unwrap();
    for page in 0..whole.len() / PAGE {
        let mut damaged = whole.clone();
        damaged[page * PAGE..][..PAGE].fill(0);
        scratch.write("index.db", &damaged);
        if page == 0 {
            scratch.run(&search).fails_with(&["not an askbook index", "delete it"]);
            continue;
        }
        assert_eq!(scratch.run(&search).json(), right, "page {page}");

        // `index` finds damage that no search has met yet.
        scratch.write("index.db", &damaged);
        scratch.json(&["index"]);
        scratch.run(&["status", "--index", "index.db", "--json"]).json();
        let only_read = ["search", search[1], "--no-rerank", "--json", "--index", "index.db"];
        assert_eq!(scratch.run(&only_read).json(), right, "page {page}");
    }
    assert_eq!(fs::read(scratch.path("index.damaged.db")).unwrap().len(), whole.len());
}

#[test]
fn a_row_added_at_the_top_of_a_long_table_embeds_at_most_five_passages() {
    let scratch = Scratch::new(&[("rooms.csv", &table(1..2001))]);
    scratch.json(&["index", "--embedder", TINY]);
    scratch.write("docs/rooms.csv", table(0..2001));
    assert!((1..=5).contains(&scratch.json(&["index"])["embedded"].as_u64().unwrap()));
}

#[test]
fn a_run_that_is_killed_inside_one_large_file_keeps_its_vectors() {
    let scratch = Scratch::new(&[("rooms.csv", &table(0..1500))]);
    let index = scratch.path("index.db");
    let mut child = scratch.command(&[&["index"], &ON_DOCS[..]].concat()).spawn().unwrap();
    wait_until(|| count(&index, "spare_vectors") > Some(50));
    child.kill().unwrap();
    child.wait().unwrap();
    let kept = count(&index, "spare_vectors").unwrap();
    let report = scratch.json(&["index"]);
    assert!(kept > 50 && report["embedded"] == report["passages"].as_u64().unwrap() - kept);
    assert_eq!(count(&index, "spare_vectors"), Some(0));
}

#[test]
fn a_thousand_lines_above_a_rule_make_an_index_in_proportion() {
    let lines = String::from_iter((0..1000).map(|at| format!("Desk {at} faces the window.\n")));
    let page = format!("{lines}---\n{lines}");
    let scratch = Scratch::new(&[("desks.md", &page)]);
    scratch.json(&["index", "--embedder", TINY]);
    assert!(fs::metadata(scratch.path("index.db")).unwrap().len() < 50 * page.len() as u64);
}

#[test]
fn an_index_that_cannot_be_written_answers_for_a_touched_file_but_not_for_a_changed_one() {
    let scratch = Scratch::new(&[("leave.md", "Leave is 21 days.")]);
    scratch.json(&["index"]);
    // A write version above 2 makes SQLite treat a file as read-only, for root too.
    let mut bytes = fs::read(scratch.path("index.db")).unwrap();
    bytes[18] = 3;
    scratch.write("index.db", &bytes);
    scratch.write("docs/leave.md", "Leave is 21 days.");
    says(&scratch.ask(LEAVE), &["21"]);
    holds(
        &scratch.run(&[&["search", LEAVE, "--pipeline", "basic"], &ON_DOCS[..]].concat()).out,
        &["21"],
    );
    scratch.write("docs/leave.md", "Leave is 26 days.");
    scratch.run(&[&["ask", LEAVE], &ON_DOCS[..]].concat()).fails_with(&["can be written"]);
}

#[test]
fn an_answer_from_a_folder_that_is_not_mounted_says_so() {
    let scratch = Scratch::new(&[("leave.md", "Leave is 21 days."), ("soup.md", "Soup is hot.")]);
    scratch.json(&["index"]);
    fs::rename(scratch.path("docs"), scratch.path("drive")).unwrap();
    fs::create_dir(scratch.path("docs")).unwrap();
    let answer = scratch.ask(LEAVE);
    says(&answer, &["21"]);
    holds(&answer["notes"].to_string(), &["leave.md cannot be opened just now"]);
    scratch.run(&[&["index", "--rebuild"], &ON_DOCS[..]].concat()).fails_with(&["no text"]);
    assert_eq!(scratch.json(&["status"])["passages"], 0);
}

#[test]
fn the_server_recovers_when_its_index_is_deleted_or_damaged() {
    let scratch = Scratch::new(&[("leave.md", "Leave is 21 days.")]);
    let server = Server::start(&scratch, &ON_DOCS, "");
    says(&server.ask(LEAVE), &["21"]);
    let follows_an_edit = |days: &str| {
        scratch.write("docs/leave.md", format!("Leave is {days} days."));
        wait_until(|| server.ask(LEAVE)["answer"].as_str().unwrap().contains(days));
    };
    fs::remove_file(scratch.path("index.db")).unwrap();
    follows_an_edit("26");
    let index = fs::File::options().write(true).open(scratch.path("index.db")).unwrap();
    index.set_len(2 * PAGE as u64).unwrap();
    follows_an_edit("30");
}

#[test]
fn a_server_whose_updates_fail_says_so_until_they_work_again() {
    let scratch = Scratch::new(&[("leave.md", "Leave is 21 days.")]);
    let server = Server::start(&scratch, &ON_DOCS, "");
    says(&server.ask(LEAVE), &["21"]);
    let health = || server.json("/health", Value::Null);
    assert_eq!(health(), json!({ "status": "ok", "ready": true, "stale": false }));

    let index = rusqlite::Connection::open(scratch.path("index.db")).unwrap();
    let refuse =
        "CREATE TRIGGER refuse BEFORE INSERT ON files BEGIN SELECT raise(FAIL, 'no room'); END";
    index.execute_batch(refuse).unwrap();
    scratch.write("docs/leave.md", "Leave is 26 days.");
    wait_until(|| health()["stale"] == true);
    holds(server.json("/api/status", Value::Null)["stale"].as_str().unwrap(), &["no room"]);
    let answer = server.ask(LEAVE);
    says(&answer, &["21"]);
    holds(&answer["notes"].to_string(), &["old version"]);

    index.execute_batch("DROP TRIGGER refuse").unwrap();
    wait_until(|| health()["stale"] == false);
    let answer = server.ask(LEAVE);
    says(&answer, &["26"]);
    assert!(!answer["notes"].to_string().contains("old version"));
}
