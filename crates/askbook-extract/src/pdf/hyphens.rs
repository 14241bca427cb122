//! Joins a paragraph's lines, and tells a hyphen of the line's end from one of the word's own.

use std::collections::HashSet;

use super::paragraphs::Paragraph;
use super::types::{Line, Page};

const HYPHENS: [char; 2] = ['-', '‐'];
const SOFT_HYPHEN: char = '\u{AD}';

/// What the rest of the document says about each word.
pub struct Spelling {
    /// In lower case: each word, and each pair of words with a hyphen between them.
    words: HashSet<String>,
    /// Whether words are divided at the ends of lines. None if there are too few hyphens to tell.
    divides_words: Option<bool>,
}

impl Spelling {
    pub fn of(pages: &[Page]) -> Self {
        /// So many more hyphens of one kind than of the other settle it.
        const LEAD: i64 = 3;
        let mut spelling = Self { words: HashSet::new(), divides_words: None };
        let mut is_divided = false;
        for line in pages.iter().flat_map(|page| &page.lines) {
            let text = line.text.trim().to_lowercase();
            let mut words = text.split(|c: char| !c.is_alphabetic() && c != '-');
            // The halves of a divided word are no words.
            is_divided.then(|| words.next());
            is_divided = before_hyphen(&text).is_some();
            is_divided.then(|| words.next_back());
            for word in words {
                let parts = Vec::from_iter(word.split('-'));
                spelling.words.extend(parts.windows(2).map(|pair| pair.join("-")));
                spelling.words.extend(parts.into_iter().map(str::to_owned));
            }
        }
        let vote = |pair: &[Line]| {
            let (start, end) = halves(before_hyphen(pair[0].text.trim())?, &pair[1].text)?;
            Some(if spelling.is_spelt_as_one(&start, end)? { 1 } else { -1 })
        };
        let votes: i64 = pages.iter().flat_map(|page| page.lines.windows(2)).filter_map(vote).sum();
        spelling.divides_words = (votes.abs() >= LEAD).then_some(votes > 0);
        spelling
    }

    pub fn join(&self, paragraph: &Paragraph) -> String {
        let mut text = String::new();
        for line in paragraph.iter().map(|line| line.text.trim()) {
            match before_hyphen(&text) {
                Some(before) if self.is_divided(&text, line) => text.truncate(before.len()),
                None if !text.is_empty() && !breaks_without_space(&text) => text.push(' '),
                _ => {}
            }
            text += line;
        }
        text
    }

    /// Whether `line` ends with a hyphen that is there only because a word goes on in `next`.
    pub fn is_divided(&self, line: &str, next: &str) -> bool {
        let Some(before) = before_hyphen(line) else { return false };
        let Some((start, end)) = halves(before, next) else { return false };
        // Programs divide neither addresses nor words that have a hyphen already.
        let is_compound = before.rsplit(' ').next().is_some_and(|word| word.contains(['-', '/']));
        let are_words = self.words.contains(&start) && self.words.contains(end);
        let guess = !is_compound && self.divides_words.unwrap_or(!are_words);
        line.ends_with(SOFT_HYPHEN) || self.is_spelt_as_one(&start, end).unwrap_or(guess)
    }

    /// None if the document has the word both with a hyphen and without, or neither way.
    fn is_spelt_as_one(&self, start: &str, end: &str) -> Option<bool> {
        let is_one = self.words.contains(&format!("{start}{end}"));
        (is_one != self.words.contains(&format!("{start}-{end}"))).then_some(is_one)
    }
}

pub fn before_hyphen(text: &str) -> Option<&str> {
    let before = text.strip_suffix(HYPHENS).or(text.strip_suffix(SOFT_HYPHEN));
    before.filter(|before| before.ends_with(char::is_alphanumeric))
}

/// Whether the line ends in the middle of an address, or at a dash that is set close.
fn breaks_without_space(text: &str) -> bool {
    let is_close = |before: &str| before.ends_with(char::is_alphanumeric);
    text.ends_with("://") || text.strip_suffix(['—', '–']).is_some_and(is_close)
}

/// The letters on either side of the line's end, if they could be one word.
fn halves<'a>(before: &str, after: &'a str) -> Option<(String, &'a str)> {
    let start = before.rsplit(|c: char| !c.is_alphabetic()).next()?.to_lowercase();
    let end = after.split(|c: char| !c.is_lowercase()).next()?;
    (!start.is_empty() && !end.is_empty()).then_some((start, end))
}
