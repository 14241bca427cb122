//! A locked table or a silent server does not hang a question, and a writer is not cut off.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::postgres::*;
use crate::scratch::*;
use crate::server::Server;
use crate::wait::{output_of, wait_until};

/// Gives a URL that leads to the same server, through a proxy that drops all while it is silent.
fn through_proxy(url: &str, silent: &Arc<AtomicBool>) -> String {
    let server = url.split(['@', '/']).nth(3).unwrap().to_owned();
    let (listener, silent) = (TcpListener::bind("127.0.0.1:0").unwrap(), silent.clone());
    let url = url.replace(&server, &listener.local_addr().unwrap().to_string());
    let relay = move |from: &TcpStream, to: &TcpStream| {
        let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
        let (silent, mut buffer) = (silent.clone(), [0; 8192]);
        std::thread::spawn(move || {
            while let Ok(length @ 1..) = from.read(&mut buffer) {
                if !silent.load(Ordering::SeqCst) {
                    to.write_all(&buffer[..length]).ok();
                }
            }
            to.shutdown(Shutdown::Both).ok();
        });
    };
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let Ok(server) = TcpStream::connect(&server) else { continue };
            relay(&client, &server);
            relay(&server, &client);
        }
    });
    url
}

#[test]
#[ignore = "needs a server"]
fn a_locked_table_or_a_silent_server_gives_503_until_it_passes() {
    let (scratch, url) = indexed_leave("locked", 21);
    let silent = Arc::new(AtomicBool::new(false));
    let url = through_proxy(&url, &silent);
    let server = Server::start(&scratch, &["--index", &url, "--quote"], "");
    let assert_unavailable = |question: &str, cause: &str| {
        let reply = server.send("/api/ask", &[], json!({ "question": question }));
        assert_eq!(reply.status, 503, "{}", reply.body);
        holds(&reply.body, &[cause]);
    };
    says(&server.ask(LEAVE), &["21"]);

    // A repeated question comes from the cache, which needs no passages.
    let new_question = "How many days is leave?";
    let mut locker = administrator();
    locker.batch_execute("BEGIN; LOCK TABLE askbook_locked.passages").unwrap();
    assert_unavailable(new_question, "lock timeout");
    locker.batch_execute("COMMIT").unwrap();
    says(&server.ask(new_question), &["21"]);

    silent.store(true, Ordering::SeqCst);
    assert_unavailable(LEAVE, "does not answer");
    silent.store(false, Ordering::SeqCst);
    says(&server.ask(LEAVE), &["21"]);
}

#[test]
#[ignore = "needs a server"]
fn neither_the_wait_for_another_indexer_nor_a_long_write_is_cut_off() {
    let ((waiting, first), (writing, second)) =
        (indexed_leave("waiting", 21), indexed_leave("slow", 21));
    let mut other = administrator();
    // Both take longer than a lock or a read may.
    let obstacles = "SELECT pg_advisory_lock(hashtextextended('askbook_waiting.', 0));
        CREATE FUNCTION public.slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(23); RETURN NULL; END';
        CREATE TRIGGER slow AFTER INSERT ON askbook_slow.files FOR EACH ROW EXECUTE FUNCTION public.slow()";
    other.batch_execute(obstacles).unwrap();
    let indexers = [(&waiting, &first), (&writing, &second)].map(|(scratch, url)| {
        scratch.write("docs/soup.md", "Soup is at noon.");
        scratch.command(&["index", "--docs", "docs", "--index", url]).spawn().unwrap()
    });
    let has_waited = "SELECT FROM pg_stat_activity
        WHERE wait_event = 'advisory' AND now() - query_start > '23 s'";
    wait_until(|| !other.query(has_waited, &[]).unwrap().is_empty());
    drop(other);
    for mut indexer in indexers {
        wait_until(|| indexer.try_wait().unwrap().is_some());
        let output = output_of(indexer);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        holds(&String::from_utf8_lossy(&output.stdout), &["1 added"]);
    }
}
