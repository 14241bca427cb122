//! The one note that precedes several downloads.

use super::mock::*;
use crate::hub::catalogue::{EMBEDDER, JUDGE, READER, RERANKER};
use crate::progress::Event;

#[test]
fn one_note_covers_every_missing_model_and_needs_no_request() {
    let mock = Mock::new();
    mock.prefetch(RERANKER.repository);
    let names = [EMBEDDER, RERANKER, READER, JUDGE, JUDGE].map(|entry| entry.repository);
    mock.hub.announce(&names, "Make some tea.");
    // 92 + 328 + 5,071 MB.
    let expected = format!(
        "Downloading sentence-transformers/all-MiniLM-L6-v2, deepset/tinyroberta-squad2 and \
         ibm-granite/granite-3.3-2b-instruct (5.5 GB in all, once) to {}. Make some tea.",
        mock.hub.folder.display()
    );
    assert_eq!(mock.take_notes(), [expected]);
    assert!(mock.server.requests().is_empty());
}

#[test]
fn a_size_that_is_not_in_the_catalogue_is_not_made_up() {
    let mock = Mock::new();
    mock.hub.announce(&[MODEL], "");
    let folder = mock.hub.folder.display();
    assert_eq!(mock.take_notes(), [format!("Downloading a/b (once) to {folder}.")]);
    mock.hub.announce(&[MODEL, EMBEDDER.repository], "");
    assert_contains(&mock.take_notes().concat(), &["(more than 92 MB, once)"]);
}

#[test]
fn an_announced_model_has_a_progress_bar_but_no_second_note() {
    let mock = Mock::new();
    mock.hub.announce(&[JUDGE.repository], "");
    mock.take_notes();
    mock.hub.clone().fetch(JUDGE.repository).unwrap();
    let events = mock.take_events();
    assert!(events.iter().any(|event| matches!(event, Event::Download { .. })));
    assert!(!events.iter().any(|event| matches!(event, Event::Note(_))));

    mock.fetch_weights();
    assert_contains(&mock.take_notes().concat(), &["Downloading a/b (1 MB, once)"]);
}

#[test]
fn nothing_is_said_if_nothing_will_be_downloaded() {
    let mock = Mock::new();
    mock.hub.announce(&[mock.home.path().to_str().unwrap(), "not a name"], "Advice.");
    assert!(mock.take_notes().is_empty());

    let mock = Mock::with_variables(&[("HF_HUB_OFFLINE", "1")]);
    mock.hub.announce(&[JUDGE.repository], "Advice.");
    assert!(mock.take_notes().is_empty());
}

#[test]
fn a_total_that_will_not_fit_is_said_in_the_same_note() {
    let mut mock = Mock::new();
    mock.hub.system.free_bytes = |_| Some(400_000_000);
    mock.hub.announce(&[EMBEDDER.repository, READER.repository], "");
    assert_contains(&mock.take_notes()[0], &["420 MB", "only 400 MB free", "another 20 MB"]);
}

#[test]
fn a_lack_of_room_for_a_model_is_known_without_a_request_unless_its_download_has_begun() {
    let mut mock = Mock::new();
    mock.hub.system.free_bytes = |_| Some(400_000_000);
    assert_contains(
        &mock.hub.shortage_for(MODEL, 500_000_000).unwrap(),
        &["500 MB", "400 MB free"],
    );
    mock.leave_partial("the");
    assert_eq!(mock.hub.shortage_for(MODEL, 500_000_000), None);
    assert!(mock.server.requests().is_empty());
}
