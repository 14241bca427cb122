//! One suite for both stores.
//!
//! The PostgreSQL half is ignored unless asked for; `.ci/postgres` starts a server and runs it.

use askbook_extract::Link;

#[cfg(feature = "postgres")]
use super::postgres::{Postgres, Url};
use super::sqlite::Sqlite;
use super::*;

/// Opens another connection to one new index, which is exact up to this many passages.
type Open<'a> = &'a dyn Fn(usize) -> Box<dyn Store>;

macro_rules! for_both_stores {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[test] fn $test() { super::in_a_file(super::$test) })*
        }
        #[cfg(feature = "postgres")]
        mod postgres {
            $(#[test] #[ignore = "needs a server"] fn $test() { super::in_a_database(super::$test) })*
        }
    };
}

for_both_stores!(
    what_is_put_is_read_back_whole,
    a_replaced_or_removed_file_leaves_no_trace,
    spare_vectors_are_found_by_digest_but_never_by_a_search,
    a_change_that_fails_midway_changes_nothing,
    rare_words_count_for_more_and_no_term_is_syntax,
    a_large_collection_finds_the_nearest_and_follows_edits,
    a_large_collection_puts_rare_words_first_among_common_ones,
    a_snapshot_does_not_see_what_is_written_meanwhile,
);

fn in_a_file(test: fn(Open)) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index.db");
    test(&|exact| Box::new(Sqlite::open_to_write(&path, &index_config("first"), exact).unwrap()));
}

#[cfg(feature = "postgres")]
fn in_a_database(test: fn(Open)) {
    use std::sync::atomic::{AtomicU32, Ordering};

    static MADE: AtomicU32 = AtomicU32::new(0);
    let server = std::env::var("ASKBOOK_TEST_POSTGRES").expect("run this through .ci/postgres");
    let name = format!("test_{}_{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
    let url = Url::parse(&format!("{server}?collection={name}")).unwrap();
    test(&|exact| Box::new(Postgres::open_to_write(&url, &index_config("first"), exact).unwrap()));
}

fn index_config(embedder: &str) -> IndexConfig {
    let chunking = Chunking { tokens: 128, overlap: 0 };
    IndexConfig {
        docs: vec!["/docs".into()],
        embedder: embedder.into(),
        chunking,
        prefixes: None,
        exclude: Vec::new(),
    }
}

/// Unit vectors that share a direction and gather in groups, as those of real texts do.
fn vector(seed: usize) -> Vec<f32> {
    let noise = |seed: usize, at: usize| {
        let mixed = (seed as u64 * 1000 + at as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 40) as f32 / 16_777_216.0
            - 0.5
    };
    let values =
        Vec::from_iter((0..100).map(|at| 0.3 + noise(seed % 50, at) + noise(seed + 50, at)));
    values.iter().map(|value| value / dot(&values, &values).sqrt()).collect()
}

/// A passage for each text, with the vectors from `first_seed` on.
fn passages(path: &str, texts: &[impl AsRef<str>], first_seed: usize) -> Vec<Embedded> {
    let embedded = |(at, text): (usize, &str)| {
        let sentence = Sentence { number: at as u32, text: text.into(), ..Sentence::default() };
        let passage = Passage {
            id: format!("{path}#{at}"),
            document: path.into(),
            path: path.into(),
            sentences: vec![sentence],
            ..Passage::default()
        };
        Embedded { passage, digest: text.into(), vector: vector(first_seed + at) }
    };
    texts.iter().map(AsRef::as_ref).enumerate().map(embedded).collect()
}

fn put(path: &str, texts: &[impl AsRef<str>], first_seed: usize) -> Change {
    let record = FileRecord { path: path.into(), passages: texts.len(), ..FileRecord::default() };
    Change::Put(record, passages(path, texts, first_seed))
}

fn ids(snapshot: &dyn Snapshot, keys: impl IntoIterator<Item = Key>) -> Vec<String> {
    keys.into_iter().map(|key| snapshot.passage(key).unwrap().id).collect()
}

fn by_words(store: &dyn Store, terms: &[&str]) -> Vec<String> {
    let snapshot = store.snapshot().unwrap();
    let terms = Vec::from_iter(terms.iter().map(|&term| term.to_owned()));
    ids(&*snapshot, snapshot.keyword_search(&terms, 10).unwrap().into_iter().map(|hit| hit.0))
}

fn dense_search(store: &dyn Store, seed: usize) -> Vec<String> {
    let snapshot = store.snapshot().unwrap();
    ids(&*snapshot, snapshot.nearest(&vector(seed), 10).unwrap().into_iter().map(|hit| hit.0))
}

fn what_is_put_is_read_back_whole(open: Open) {
    let path = "it's \"é\"; --.md";
    let record = FileRecord {
        path: path.into(),
        stamp: "then".into(),
        digest: "abc".into(),
        problems: vec!["page 2 is a scan".into()],
        omitted: [("chart".into(), 2)].into(),
        retry: Some(Retry::after(None)),
        language: Some("deu".into()),
        documents: 1,
        passages: 4,
    };
    let mut embedded = passages(path, &["one", "two", "three", "four"], 0);
    let sentence = Sentence {
        number: 0,
        text: "Größe \\ 'x' \0 🧾".into(),
        heading: "Title > Part".into(),
        line: Some(3),
        page: Some(4),
        page_label: Some("iv".into()),
        block: 5,
        list: Some(6),
        depth: 2,
        marker: "1.".into(),
        lead: Some(7),
        links: vec![serde_json::from_str::<Link>(r#"{"text": "x", "target": "/y"}"#).unwrap()],
    };
    let first = &mut embedded[0].passage;
    (first.sentences[0], first.lead, first.keywords) = (sentence.clone(), "To:".into(), "k".into());
    let (first, second) = (first.clone(), embedded[1].passage.sentences[0].clone());
    let writer = open(100);
    writer.apply(&[Change::Put(record.clone(), embedded)]).unwrap();
    let generation = writer.snapshot().unwrap().generation().unwrap();
    writer.apply(&[Change::Restamp { path: path.into(), stamp: "now".into() }]).unwrap();
    let outdated = Sentence { text: "as it was".into(), ..sentence.clone() };
    let vectors = [
        SentenceVector { path, sentence: &second, vector: &[0.5] },
        SentenceVector { path, sentence: &outdated, vector: &[1.0] },
    ];
    writer.put_sentence_vectors(&vectors).unwrap();

    let reader = open(100);
    let snapshot = reader.snapshot().unwrap();
    assert_eq!(
        (snapshot.index_config().unwrap(), snapshot.generation().unwrap()),
        (index_config("first"), generation)
    );
    assert_eq!(snapshot.files().unwrap(), [FileRecord { stamp: "now".into(), ..record }]);
    let keys = snapshot.passages_of(path).unwrap();
    assert_eq!(snapshot.passage(keys[0]).unwrap(), first);
    assert_eq!(snapshot.passages_around(path, &first.id).unwrap(), keys[..3]);
    assert_eq!(snapshot.sentences(path, 0..=1).unwrap(), [sentence, second]);
    assert_eq!(snapshot.headings(5).unwrap(), [(path.into(), "Title > Part".into())]);
    assert_eq!(snapshot.vector_of_text("three").unwrap(), Some(vector(2)));
    assert_eq!(snapshot.sentence_vectors(path).unwrap(), [None, Some(vec![0.5]), None, None]);
    let (key, cosine) = snapshot.nearest(&vector(3), 1).unwrap()[0];
    assert!(key == keys[3] && (cosine - 1.0).abs() < 1e-5);
}

fn a_replaced_or_removed_file_leaves_no_trace(open: Open) {
    let store = open(100);
    let words = || store.snapshot().unwrap().words_from('s').unwrap();
    store.apply(&[put("a", &["Soup, soup and salad."], 0), put("b", &["Soup."], 1)]).unwrap();
    assert_eq!(words(), [("salad".into(), 1), ("soup".into(), 2)]);
    assert_eq!(dense_search(&*store, 0), ["a#0", "b#0"]);
    store.apply(&[put("a", &["Stew."], 2), Change::Remove("b".into())]).unwrap();
    assert_eq!(words(), [("stew".into(), 1)]);
    assert!(by_words(&*store, &["soup"]).is_empty());
    assert_eq!(store.snapshot().unwrap().frequency("soup").unwrap(), 0);
    assert_eq!(dense_search(&*store, 1), ["a#0"]);
    store.reset(&index_config("second")).unwrap();
    assert!(words().is_empty() && by_words(&*store, &["stew"]).is_empty());
    assert!(dense_search(&*store, 2).is_empty());
    assert_eq!(open(100).snapshot().unwrap().index_config().unwrap(), index_config("second"));
}

fn spare_vectors_are_found_by_digest_but_never_by_a_search(open: Open) {
    let store = open(100);
    let stored = |digest| store.snapshot().unwrap().vector_of_text(digest).unwrap();
    let keep = || Change::KeepVector { digest: "Stew.".into(), vector: vector(1) };
    store.apply(&[put("a", &["Soup.", "Soup."], 0), keep(), keep()]).unwrap();
    store.apply(&[Change::KeepVectorsOf("a".into()), Change::Remove("a".into())]).unwrap();
    assert_eq!((stored("Soup."), stored("Stew.")), (Some(vector(0)), Some(vector(1))));
    assert!(dense_search(&*store, 1).is_empty());
    store.apply(&[Change::DropSpareVectors]).unwrap();
    assert_eq!(stored("Stew."), None);
    store.apply(&[keep()]).unwrap();
    store.reset(&index_config("second")).unwrap();
    assert_eq!(stored("Stew."), None);
}

fn a_change_that_fails_midway_changes_nothing(open: Open) {
    let store = open(100);
    store.apply(&[put("a", &["Soup."], 0)]).unwrap();
    let mut unfinished = passages("b", &["Stew."], 1);
    unfinished[0].passage.sentences.clear();
    let changes = [put("a", &["Salad."], 2), Change::Put(FileRecord::default(), unfinished)];
    let apply = std::panic::AssertUnwindSafe(|| store.apply(&changes));
    assert!(!matches!(std::panic::catch_unwind(apply), Ok(Ok(()))));
    assert_eq!(by_words(&*store, &["soup"]), ["a#0"]);
    assert!(by_words(&*store, &["salad"]).is_empty());
}

fn rare_words_count_for_more_and_no_term_is_syntax(open: Open) {
    let mut texts = vec!["Staff may park.", "Bicycles go by the café.", "Ask IT for HR-204."];
    texts.extend(["Form 204 goes to HR.", "Staff eat.", "Staff rest.", "Staff meet."]);
    let store = open(100);
    store.apply(&[put("a", &texts, 0)]).unwrap();
    assert_eq!(by_words(&*store, &["staff", "bicycle"])[0], "a#1");
    assert_eq!(by_words(&*store, &["staff", "parking"])[0], "a#0");
    for (term, expected) in [("CAFE", "a#1"), ("it", "a#2"), ("hr-204", "a#2")] {
        assert_eq!(by_words(&*store, &[term]), [expected]);
    }
    assert_eq!(store.snapshot().unwrap().frequency("staffs").unwrap(), 4);
    assert!(by_words(&*store, &["\" OR *", "' | !x:*", "\\", "\0", ""]).is_empty());
}

fn a_large_collection_finds_the_nearest_and_follows_edits(open: Open) {
    let (store, exact) = (open(100), open(usize::MAX / 2));
    for file in 0..10 {
        store.apply(&[put(&file.to_string(), &["Text."; 400], 400 * file)]).unwrap();
    }
    let recall = || {
        let found = (9000..9030).map(|seed| {
            let truth = dense_search(&*exact, seed);
            dense_search(&*store, seed).iter().filter(|id| truth.contains(id)).count()
        });
        found.sum::<usize>() as f32 / 300.0
    };
    assert!(recall() >= 0.97);
    store.apply(&[put("3", &["New."], 8000), Change::Remove("4".into())]).unwrap();
    assert_eq!(dense_search(&*store, 8000)[0], "3#0");
    let near_removed = dense_search(&*store, 1600);
    assert!(!near_removed.is_empty() && near_removed.iter().all(|id| !id.starts_with('4')));
    assert!(recall() >= 0.97);
}

fn a_large_collection_puts_rare_words_first_among_common_ones(open: Open) {
    let mut texts = vec!["Staff work in teams and meet weekly."; 3000];
    (texts[1500], texts[2900]) = ("Bicycles.", "Staff in teams share bicycles.");
    let store = open(100);
    store.apply(&[put("a", &texts, 0)]).unwrap();
    let found = by_words(&*store, &["staff", "work", "teams", "meet", "weekly", "bicycle"]);
    assert!(
        found.len() == 10
            && found[..2].contains(&"a#2900".into())
            && found[..2].contains(&"a#1500".into())
    );
    assert!(store.snapshot().unwrap().frequency("staff").unwrap().abs_diff(2999) < 30);
}

fn a_snapshot_does_not_see_what_is_written_meanwhile(open: Open) {
    let (reader, writer) = (open(100), open(100));
    writer.apply(&[put("a", &["Soup."], 0)]).unwrap();
    let snapshot = reader.snapshot().unwrap();
    let key = snapshot.passages_of("a").unwrap()[0];
    let writing = std::thread::spawn(move || writer.apply(&[put("a", &["Stew."], 1)]));
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert_eq!(snapshot.passage(key).unwrap().sentences[0].text, "Soup.");
    drop(snapshot);
    writing.join().unwrap().unwrap();
    assert_eq!(by_words(&*reader, &["stew"]), ["a#0"]);
}
