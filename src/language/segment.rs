//! Word segmentation. Chinese and Japanese are written without spaces, so they need a dictionary.

use icu_segmenter::WordSegmenter;

use crate::text::words;

/// Kana, and the Han characters of both languages.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}')
}

/// The words of a text in any language.
pub fn segment_words(text: &str) -> impl Iterator<Item = &str> {
    words(text).flat_map(|run| {
        let has_several = run.contains(is_unspaced);
        let divided = if has_several { segment_run(run) } else { Vec::new() };
        divided.into_iter().chain((!has_several).then_some(run))
    })
}

/// The words that a keyword index, which splits only at spaces and punctuation, would not see.
pub fn unspaced_words(text: &str) -> impl Iterator<Item = &str> {
    words(text).filter(|run| run.contains(is_unspaced)).flat_map(segment_run)
}

fn segment_run(run: &str) -> Vec<&str> {
    let segmenter = WordSegmenter::new_dictionary(Default::default());
    let bounds: Vec<usize> = segmenter.segment_str(run).collect();
    bounds.windows(2).map(|pair| &run[pair[0]..pair[1]]).collect()
}
