//! Divides Chinese and Japanese, which are written without spaces, into words by a dictionary.

use icu_segmenter::WordSegmenter;

use crate::document::words;

/// Kana, and the Han characters of both languages.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}')
}

/// The words of a text in any language.
pub fn divided_words(text: &str) -> impl Iterator<Item = &str> {
    words(text).flat_map(|run| {
        let has_several = run.contains(is_unspaced);
        let divided = if has_several { divide(run) } else { Vec::new() };
        divided.into_iter().chain((!has_several).then_some(run))
    })
}

/// The words that a keyword index, which divides text only at spaces and signs, would not see.
pub fn hidden_words(text: &str) -> impl Iterator<Item = &str> {
    words(text).filter(|run| run.contains(is_unspaced)).flat_map(divide)
}

fn divide(run: &str) -> Vec<&str> {
    let segmenter = WordSegmenter::new_dictionary(Default::default());
    let bounds: Vec<usize> = segmenter.segment_str(run).collect();
    bounds.windows(2).map(|pair| &run[pair[0]..pair[1]]).collect()
}
