//! An index shared through PostgreSQL. `.ci/postgres` starts a server and runs the ignored tests.

use std::process::Command;

use postgres::{Client, NoTls};
use serde_json::{Value, json};

use crate::index::{assert_whole, many_pages, passages};
use crate::scratch::*;
use crate::server::Server;
use crate::wait::{Lines, exit_status, output_of, wait_until};

pub const LEAVE: &str = "How many days of leave are there?";

pub fn setting(name: &str) -> String {
    std::env::var(format!("ASKBOOK_TEST_{name}")).expect("run this through .ci/postgres")
}

pub fn collection(name: &str) -> String {
    format!("{}?collection={name}", setting("POSTGRES"))
}

/// The same server, for another role.
pub fn as_role(login: &str, url: &str) -> String {
    format!("postgres://{login}@{}", url.split_once('@').unwrap().1)
}

pub fn administrator() -> Client {
    Client::connect(&setting("POSTGRES"), NoTls).unwrap()
}

pub fn control_server(verb: &str) {
    assert!(Command::new(setting("CONTROL")).arg(verb).status().unwrap().success());
}

fn index(scratch: &Scratch, url: &str) -> Run {
    scratch.run(&["index", "--docs", "docs", "--index", url, "--json"])
}

pub fn indexed_leave(name: &str, days: u32) -> (Scratch, String) {
    let (scratch, url) = (Scratch::new(&[]), collection(name));
    scratch.write("docs/leave.md", format!("Leave is {days} days."));
    index(&scratch, &url).json();
    (scratch, url)
}

#[test]
fn a_server_that_is_down_or_silent_is_a_clear_error_without_the_password() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let url = format!("postgres://ann:sesame@{address}/wiki?connect_timeout=1");
    let scratch = Scratch::new(&[]);
    let silent = scratch.run(&["search", "leave", "--index", &url]);
    drop(listener);
    for run in [silent, scratch.run(&["status", "--index", &url])] {
        run.fails_with(&["cannot reach", "postgres://ann@127.0.0.1", "running"]);
        assert!(!run.err.contains("sesame"));
    }
    // A forgotten or mistaken --index must not show it either.
    for arguments in [&["search", "leave", &url][..], &["search", "leave", "--docs", &url]] {
        let run = scratch.run(arguments);
        assert!(run.code == 2 && !run.err.contains("sesame"), "{}", run.err);
    }
}

#[test]
#[ignore = "needs a server"]
fn a_read_only_role_asks_each_collection_with_only_the_url() {
    let (first, url) = indexed_leave("first", 21);
    let (_second, other) = indexed_leave("second", 26);
    let grants = "CREATE ROLE reader LOGIN PASSWORD 'sesame';
        GRANT USAGE ON SCHEMA askbook_first TO reader;
        GRANT SELECT ON ALL TABLES IN SCHEMA askbook_first TO reader";
    administrator().batch_execute(grants).unwrap();
    let (elsewhere, reader) = (Scratch::new(&[]), as_role("reader:sesame", &url));
    let ask = |url: &str| {
        elsewhere.run(&["ask", "How many dayz of leave are there?", "--index", url, "--json"])
    };
    says(&ask(&reader).json(), &["21"]);
    says(&ask(&other).json(), &["26"]);
    holds(
        &elsewhere.run(&["search", LEAVE, "--index", &reader, "--pipeline", "basic"]).out,
        &["21"],
    );
    let status = elsewhere.run(&["status", "--index", &reader]).out;
    assert!(status.contains("postgres://reader@") && !status.contains("sesame"));

    ask(&as_role("reader:sesame", &other)).fails_with(&["permission denied", "Grant"]);
    ask(&as_role("reader:wrong", &url)).fails_with(&["password", "PGPASSWORD"]);
    ask(&collection("none")).fails_with(&["no index", "--docs"]);
    first.write("docs/leave.md", "Leave is 30 days.");
    index(&first, &reader).fails_with(&["permission denied", "name no documents"]);
}

#[test]
#[ignore = "needs a server"]
fn a_missing_extension_a_newer_format_and_a_foreign_schema_are_refused() {
    let (scratch, url) = indexed_leave("newer", 21);
    for statement in [
        "UPDATE askbook_newer.collection SET format = 99",
        "CREATE SCHEMA askbook_foreign CREATE TABLE files (name text)",
        "CREATE ROLE keeper LOGIN PASSWORD 'sesame'",
        "CREATE DATABASE bare OWNER keeper",
    ] {
        administrator().batch_execute(statement).unwrap();
    }
    index(&scratch, &url).fails_with(&["newer askbook"]);
    index(&scratch, &collection("foreign")).fails_with(&["not an askbook index"]);
    let bare = format!("{}/bare", url.rsplit_once('/').unwrap().0);
    index(&scratch, &as_role("keeper:sesame", &bare)).fails_with(&["pgvector", "CREATE EXTENSION"]);
}

#[test]
#[ignore = "needs a server"]
fn sslmode_decides_what_is_encrypted_and_what_is_verified() {
    let (scratch, url) = indexed_leave("tls", 21);
    let role = "DROP ROLE IF EXISTS tls_only; CREATE ROLE tls_only LOGIN PASSWORD 'sesame' IN ROLE pg_read_all_data";
    administrator().batch_execute(role).unwrap();
    let (url, root) =
        (as_role("tls_only:sesame", &url), format!("&sslrootcert={}", setting("ROOT")));
    // The certificate is for the address, and not for the name.
    for (host, mode, root, works) in [
        ("127.0.0.1", "disable", "", false),
        ("127.0.0.1", "prefer", "", true),
        ("127.0.0.1", "require", "", true),
        ("127.0.0.1", "verify-full", "", false),
        ("127.0.0.1", "verify-full", &root, true),
        ("localhost", "verify-ca", &root, true),
        ("localhost", "verify-full", &root, false),
    ] {
        let url = format!("{}&sslmode={mode}{root}", url.replace("127.0.0.1", host));
        let run = scratch.run(&["status", "--index", &url]);
        assert_eq!(run.code == 0, works, "{host} {mode} {root}: {}", run.err);
        assert!(works || run.err.contains("sslmode"), "{}", run.err);
    }
}

#[test]
#[ignore = "needs a server"]
fn a_second_indexer_waits_for_the_first() {
    let (scratch, url) = indexed_leave("turns", 21);
    many_pages(&scratch, "spring");
    let start = || {
        scratch.command(&["index", "--docs", "docs", "--index", &url, "--json"]).spawn().unwrap()
    };
    let first = start();
    let mut watcher = administrator();
    let locks = "SELECT FROM pg_locks WHERE locktype = 'advisory'";
    wait_until(|| !watcher.query(locks, &[]).unwrap().is_empty());
    let mut second = start();
    let notes = Lines::of(second.stderr.take().unwrap());
    holds(&notes.next_line(), &["Waiting"]);
    let added = [first, second].map(|indexer| {
        let report: Value = serde_json::from_slice(&output_of(indexer).stdout).unwrap();
        report["added"].as_u64().unwrap()
    });
    assert_eq!(added, [40, 0]);
}

#[test]
#[ignore = "needs a server"]
fn two_servers_see_whole_documents_while_a_third_indexes_and_the_database_crashes() {
    let (scratch, url) = indexed_leave("team", 21);
    many_pages(&scratch, "spring");
    index(&scratch, &url).json();
    let options = ["--index", &url, "--mode", "keyword", "--no-rerank", "--quote"];
    let servers = [(); 2].map(|()| Server::start(&scratch, &options, ""));
    let hits = |server: &Server, query: &str| {
        let found = server.json("/api/search", json!({ "query": query, "top_k": 50 }));
        Vec::from_iter(found["hits"].as_array().unwrap().iter().map(Value::to_string))
    };
    // Numbers under 12 are also those of rooms.
    let look = || {
        for (server, page) in
            servers.iter().flat_map(|server| (12..40).map(move |page| (server, page)))
        {
            assert_whole(&hits(server, &page.to_string()), page);
        }
    };
    look();
    many_pages(&scratch, "autumn");
    let start = || scratch.command(&["index", "--docs", "docs", "--index", &url]).spawn().unwrap();
    let interrupted = start();
    wait_until(|| !hits(&servers[0], "autumn").is_empty());
    control_server("crash");
    let output = output_of(interrupted);
    let refused = servers[0].send("/api/search", &[], json!({ "query": "desk" }));
    control_server("start");
    assert_eq!((output.status.code(), refused.status), (Some(2), 503));
    holds(&String::from_utf8_lossy(&output.stderr), &["cannot reach", "intact"]);
    assert!(!hits(&servers[1], "autumn").is_empty());

    let mut resumed = start();
    wait_until(|| {
        look();
        resumed.try_wait().unwrap().is_some()
    });
    assert!(exit_status(&mut resumed).success());
    servers.iter().for_each(|server| says(&server.ask(LEAVE), &["21"]));
    index(&scratch, "clean.db").json();
    let texts = |index| {
        Vec::from_iter(
            passages(&scratch, index)
                .iter()
                .map(|hit| hit.split("\"score\"").next().unwrap().to_owned()),
        )
    };
    assert_eq!(texts(&url), texts("clean.db"));
}

#[test]
#[ignore = "needs a server"]
fn health_is_not_ready_while_postgres_is_down() {
    let (scratch, url) = indexed_leave("health", 21);
    let server = Server::start(&scratch, &["--index", &url], "");
    let is_ready = || server.json("/health", Value::Null)["ready"] == true;
    wait_until(is_ready);
    control_server("crash");
    wait_until(|| !is_ready());
    control_server("start");
    wait_until(is_ready);
    says(&server.ask(LEAVE), &["21"]);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs PostgreSQL"]
fn two_servers_share_a_log_in_the_database_and_lose_nothing() {
    crate::unanswered::assert_two_servers_lose_nothing(&collection("logged"));
    let count = administrator().query_one("SELECT count(*) FROM askbooklog_logged.records", &[]);
    assert!(count.unwrap().get::<_, i64>(0) > 500);
}
