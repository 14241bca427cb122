//! The library's options and errors, as a program of its own would use them.

use std::path::Path;
use std::sync::{Arc, Mutex};

use askbook::{Collection, ErrorKind, Event, Options};

const QUESTION: &str = "How many days of leave do staff get?";

fn leave(folder: &Path) -> Options {
    let page = folder.join("leave.md");
    std::fs::write(&page, "# Leave\n\nStaff get 26 days of leave a year.\n").unwrap();
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
    Options::default().docs(page).index(folder.join("index.db")).cache(cache).no_judge()
}

fn failure(options: Options, question: &str) -> anyhow::Error {
    Collection::open(options).and_then(|mut collection| collection.ask(question)).unwrap_err()
}

#[test]
fn the_threshold_decides_whether_a_question_is_answered() {
    let folder = tempfile::tempdir().unwrap();
    let ask = |options| Collection::open(options).unwrap().ask(QUESTION).unwrap().answer;
    assert_eq!(ask(leave(folder.path())), "Staff get 26 days of leave a year.");
    assert_eq!(ask(leave(folder.path()).min_score(1.0)), "I don't know.");
    for threshold in [-0.1, 50.0, f32::NAN] {
        let error = failure(leave(folder.path()).min_score(threshold), QUESTION);
        assert!(error.to_string().contains("from 0 to 1"), "{error}");
    }
}

#[test]
fn a_listener_hears_of_indexing_and_of_its_end() {
    let folder = tempfile::tempdir().unwrap();
    let events = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&events);
    let options = leave(folder.path()).progress(move |event| heard.lock().unwrap().push(event));
    Collection::open(options).unwrap().update().unwrap();
    let events = events.lock().unwrap();
    assert!(events.iter().any(|event| matches!(event, Event::Index { .. })), "{events:?}");
    assert!(matches!(events.last(), Some(Event::Idle)), "{events:?}");
}

#[test]
fn options_may_cross_a_panic_boundary_by_reference_or_by_value() {
    let folder = tempfile::tempdir().unwrap();
    let options = leave(folder.path()).min_score(2.0);
    assert!(std::panic::catch_unwind(|| Collection::open(options.clone()).is_err()).unwrap());
    assert!(std::panic::catch_unwind(move || Collection::open(options).is_err()).unwrap());
}

#[test]
fn a_number_of_threads_that_comes_too_late_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let options = leave(folder.path()).threads(997);
    let error = std::thread::spawn(|| failure(options, QUESTION)).join().unwrap();
    assert!(error.to_string().contains("RAYON_NUM_THREADS"), "{error}");
}

#[test]
fn errors_have_kinds() {
    let kind = |change: &dyn Fn(Options, &Path) -> Options, question: &str| {
        let folder = tempfile::tempdir().unwrap();
        ErrorKind::of(&failure(change(leave(folder.path()), folder.path()), question))
    };
    assert_eq!(kind(&|options, _| options, " "), ErrorKind::BadQuestion);
    assert_eq!(kind(&|options, _| options, &"why ".repeat(600)), ErrorKind::BadQuestion);
    let no_model = |options: Options, _: &Path| options.reranker("no such folder");
    assert_eq!(kind(&no_model, QUESTION), ErrorKind::ModelUnavailable);
    let no_index = |options: Options, folder: &Path| options.index(folder.join("leave.md"));
    assert_eq!(kind(&no_index, QUESTION), ErrorKind::NotAnIndex);
    assert_eq!(kind(&|options, _| options.threads(0), QUESTION), ErrorKind::Other);
}
