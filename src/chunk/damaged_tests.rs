//! Damaged copies of the fuzzing seeds are read and chunked, or refused, without a panic.

#[path = "../../tests/common/parts.rs"]
mod parts;

use std::path::Path;

use askbook_extract::isolate::CRASHED;
use askbook_extract::{Extractor, Format};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;

use crate::chunk::Chunker;
use crate::document::Chunking;
use crate::testing::seeded;

const SPLINTERS: &[&str] =
    &["", "\n\n", "é", "🧾", "\"", "<", "|", "- ", "```", "{%", "<table>", "4294967295", "-1"];

#[test]
fn a_damaged_file_is_read_or_refused() {
    let chunking = Chunking { tokens: 16, overlap: 4 };
    let chunker = Chunker { chunking, capacity: 64, count_tokens: |text: &str| text.len() / 4 };
    let seeds = ignore::Walk::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(".fuzz/seeds"));
    let seeds: Vec<_> =
        seeds.flatten().map(|entry| entry.into_path()).filter(|path| path.is_file()).collect();
    assert!(!seeds.is_empty());
    let parse = |format, bytes: &[u8]| Extractor::default().extract(format, bytes);
    for path in seeds {
        let extension = path.parent().unwrap().file_name().unwrap();
        let format = Format::of(&Path::new("seed").with_extension(extension), 0).unwrap();
        let seed = std::fs::read(&path).unwrap();
        assert!(parse(format, &parts::file(&seed)).is_ok(), "{path:?} is refused undamaged");
        let edits = prop::collection::vec((any::<Index>(), 0..4usize, select(SPLINTERS)), 1..4);
        let outcome = TestRunner::new(seeded(100)).run(&edits, |edits| {
            let mut bytes = seed.clone();
            for (place, removed, splinter) in edits {
                let start = place.index(bytes.len() + 1);
                bytes.splice(start..bytes.len().min(start + removed), splinter.bytes());
            }
            let read = parse(format, &parts::file(&bytes));
            prop_assert!(!read.as_ref().is_err_and(|error| error.to_string() == CRASHED));
            if let Ok(read) = read {
                let passages = chunker.passages("seed", &read.documents).unwrap();
                prop_assert!(passages.iter().all(|passage| !passage.sentences.is_empty()));
            }
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("{path:?}: {failure}"));
    }
}
