//! Resuming and verifying.

use std::iter::repeat;
use std::sync::mpsc;
use std::time::Duration;

use super::mock::*;
use crate::hub::Hub;
use crate::progress::{Event, Progress};

#[test]
fn a_cut_transfer_is_resumed_within_the_run() {
    for cut in [Reply::CutAfter(9), Reply::CutUnmarkedAfter(9)] {
        let mock = Mock::new();
        mock.server.in_turn(Request::gets_weights, [cut]);
        assert_eq!(mock.fetch_weights(), WEIGHTS);
        assert_eq!(mock.server.weights_offsets(), [0, 9]);
        assert_contains(&mock.take_notes().concat(), &["Waiting 1 s to try again"]);
    }
}

#[test]
fn any_number_of_cuts_is_survived_while_the_file_grows() {
    let mock = Mock::new();
    mock.server.in_turn(Request::gets_weights, repeat(Reply::CutAfter(1)));
    assert_eq!(mock.fetch_weights(), WEIGHTS);
    assert_eq!(mock.server.weights_offsets(), Vec::from_iter(0..WEIGHTS.len()));
    assert_eq!(mock.seconds_waited(), [1; 10]);
}

#[test]
fn a_run_that_gives_up_keeps_its_bytes_for_the_next() {
    let mock = Mock::new();
    let replies = [Reply::CutAfter(9)].into_iter().chain(repeat(Reply::CutAfter(0)));
    mock.server.in_turn(Request::gets_weights, replies);
    assert_contains(&mock.fetch_error(), &["a/b", "connection failed", "try again"]);
    assert_eq!(mock.seconds_waited(), [1, 2, 4, 8, 16, 30, 30]);
    assert!(mock.hub.local(MODEL).is_none());
    assert!(matches!(mock.take_events().last(), Some(Event::Idle)));

    mock.server.always(Reply::Good);
    assert_eq!(mock.fetch_weights(), WEIGHTS);
    assert_eq!(mock.server.weights_offsets(), [9]);
    assert_eq!(mock.server.count("config.json"), 0);
    assert_contains(&mock.take_notes().concat(), &["Resuming a/b"]);
}

#[test]
fn a_killed_run_is_resumed_and_the_bar_ends_at_the_total() {
    let mock = Mock::new();
    mock.leave_partial(&WEIGHTS[..4]);
    assert_eq!(mock.fetch_weights(), WEIGHTS);
    assert_eq!(mock.server.weights_offsets(), [4]);
    let mut events = mock.take_events().into_iter();
    let last = events.rfind(|event| matches!(event, Event::Download { .. }));
    assert!(matches!(last, Some(Event::Download { done: 13, total: 13, .. })), "{last:?}");
}

#[test]
fn a_server_that_ignores_or_rejects_ranges_still_gives_the_right_file() {
    for (reply, offsets) in [(Reply::Whole(WEIGHTS), &[4][..]), (Reply::Status(416), &[4, 0])] {
        let mock = Mock::new();
        mock.leave_partial(&WEIGHTS[..4]);
        mock.server.in_turn(Request::gets_weights, [reply]);
        assert_eq!(mock.fetch_weights(), WEIGHTS);
        assert_eq!(mock.server.weights_offsets(), offsets);
    }
}

#[test]
fn saved_bytes_that_are_wrong_are_replaced() {
    for (saved, offsets) in [("old", &[3, 0][..]), ("old weights", &[0]), ("far longer ones", &[0])]
    {
        let mock = Mock::new();
        mock.leave_partial(saved);
        assert_eq!(mock.fetch_weights(), WEIGHTS);
        assert_eq!(mock.server.weights_offsets(), offsets);
        assert_eq!(mock.hub.local(MODEL).unwrap().read_dir().unwrap().count(), 2);
    }
}

#[test]
fn a_file_with_the_wrong_hash_is_never_kept() {
    let mock = Mock::new();
    mock.server.in_turn(Request::gets_weights, repeat(Reply::Whole("bad weights")));
    assert_contains(&mock.fetch_error(), &["model.safetensors arrived damaged", "Try again"]);
    assert_eq!(mock.server.weights_offsets(), [0, 0]);
    assert!(mock.hub.local(MODEL).is_none());
    assert!(!mock.partial_weights().exists());
}

#[test]
fn an_error_page_does_not_spoil_the_saved_bytes() {
    let mock = Mock::new();
    mock.leave_partial(&WEIGHTS[..9]);
    mock.server.in_turn(Request::gets_weights, repeat(Reply::Whole("<p>Please log in</p>")));
    assert_contains(&mock.fetch_error(), &["log-in page", "proxy"]);
    mock.server.always(Reply::Good);
    assert_eq!(mock.fetch_weights(), WEIGHTS);
    assert_eq!(mock.server.weights_offsets(), [9]);
}

#[test]
fn a_listing_in_pages_is_read_to_its_end() {
    let mock = Mock::new();
    let next = format!("{}/api/models/a/b/tree/main?page=2", mock.server.origin);
    mock.server.in_turn(Request::is_listing, [Reply::FirstPage { next }]);
    assert_eq!(mock.fetch_weights(), WEIGHTS);
    assert!(mock.hub.local(MODEL).unwrap().join("config.json").exists());
}

#[test]
fn two_first_runs_at_once_both_succeed_with_one_download() {
    let mock = Mock::new();
    // The hub holds back its listing until one run has said that it is waiting for the other.
    let (waiting, is_waiting) = mpsc::channel();
    let progress = Progress::new(move |event| {
        if matches!(event, Event::Note(note) if note.contains("another askbook")) {
            waiting.send(()).unwrap();
        }
    });
    mock.server.script(move |request| {
        if request.is_listing() {
            is_waiting.recv_timeout(Duration::from_mins(1)).unwrap();
        }
        Reply::Good
    });
    let hub = Hub { progress, ..mock.hub.clone() };
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| hub.fetch(MODEL).unwrap());
        }
    });
    assert_eq!(mock.server.weights_offsets(), [0]);
}

#[test]
fn a_download_can_be_started_from_async_code() {
    let mock = Mock::new();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    assert_eq!(runtime.block_on(async { mock.fetch_weights() }), WEIGHTS);
}

#[test]
fn a_gguf_file_is_named_by_its_quantisation_and_fetched_alone() {
    let mock = Mock::new();
    let file = mock.hub.fetch("a/b:Q4_K_M").unwrap();
    assert_eq!(std::fs::read_to_string(&file).unwrap(), WEIGHTS);
    assert_eq!((mock.server.count("/a/b/resolve/"), mock.hub.local("a/b:Q4_K_M")), (1, Some(file)));
    let error = mock.hub.fetch("a/b:Q2_K").unwrap_err().to_string();
    assert_contains(&error, &["no Q2_K weights", "q4_k_m, Q8_0"]);
}

#[test]
fn a_download_is_laid_out_as_other_tools_expect_and_what_they_saved_is_not_fetched_again() {
    let mock = Mock::new();
    let (folder, repository) = (mock.prefetch(MODEL), mock.home.path().join("hub/models--a--b"));
    assert_eq!(folder, repository.join("snapshots/abc"));
    let read = |path: &str| std::fs::read_to_string(repository.join(path)).unwrap();
    assert_eq!([read("refs/main"), read(&format!("blobs/{WEIGHTS_SHA256}"))], ["abc", WEIGHTS]);

    std::fs::remove_dir_all(repository.join("askbook")).unwrap();
    assert_eq!(mock.fetch_weights(), WEIGHTS);
    assert_eq!(mock.server.count("/resolve/"), 0);
}
