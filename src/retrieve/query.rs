//! A question as the searches see it: with its content words, identifiers and acronyms.

use std::collections::BTreeSet;

use anyhow::Result;

use super::acronyms::Alias;
use crate::language::english::ranges::has_open_bound;
use crate::language::{Language, segment_words, sentences};
use crate::store::Snapshot;

#[derive(Default)]
pub struct Query {
    /// The question, with its typos corrected.
    pub text: String,
    pub terms: Vec<Term>,
    /// Form numbers, versions, paths and the like, in lower case.
    pub identifiers: Vec<String>,
    pub aliases: Vec<Alias>,
    /// If the results were filtered to a file, sheet or date, the question's words for it.
    pub scope_label: Option<String>,
}

pub struct Term {
    pub word: String,
    pub stem: String,
    /// From near 0 for a word in every passage to 1 for a word in none.
    pub idf: f32,
    pub in_collection: bool,
}

impl Query {
    /// As it was typed, for searches that use no words.
    pub fn verbatim(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }

    /// Without aliases, which take a search to find. `passages` is how many the collection has.
    pub fn new(
        text: &str,
        snapshot: &dyn Snapshot,
        language: &Language,
        passages: usize,
    ) -> Result<Self> {
        let mut query = Self::verbatim(text);
        for word in content_words_or_all(text, language) {
            let stem = language.stem(word);
            if query.terms.iter().all(|term| term.stem != stem) {
                let frequency = snapshot.frequency(word)?;
                query.terms.push(Term {
                    word: word.to_owned(),
                    stem,
                    idf: normalised_idf(frequency, passages),
                    in_collection: frequency > 0,
                });
            }
        }
        query.identifiers = text.split_whitespace().filter_map(identifier).collect();
        Ok(query)
    }

    pub fn keywords(&self) -> Vec<String> {
        let words = self.terms.iter().map(|term| &term.word);
        let other_forms = self.aliases.iter().map(|alias| &alias.other_form);
        words.chain(&self.identifiers).chain(other_forms).cloned().collect()
    }

    /// The question sentence, without the asker's description of their situation.
    pub fn question_sentence(&self) -> &str {
        question_sentence(&self.text)
    }

    /// A document's text as the models read it for this query: under the file or date that the
    /// query names, and with the query's form of each acronym.
    pub fn annotate(&self, text: &str) -> String {
        let text = self.aliases.iter().fold(text.to_owned(), |text, alias| alias.spell_out(&text));
        match &self.scope_label {
            Some(label) => format!("{label} > {text}"),
            None => text,
        }
    }

    /// Whether the text is about a neighbouring identifier: HR-240 where the query has HR-204.
    /// Two such identifiers might bound a range that includes the query's, and so might one with a
    /// word such as "onwards".
    pub fn has_other_identifier(&self, text: &str) -> bool {
        let without_digits = |identifier: &str| identifier.replace(char::is_numeric, "");
        let is_similar = |other: &String| {
            self.identifiers.iter().any(|own| without_digits(own) == without_digits(other))
        };
        let similar =
            BTreeSet::from_iter(text.split_whitespace().filter_map(identifier).filter(is_similar));
        let may_be_range = || text.contains('+') || has_open_bound(text);
        similar.len() == 1 && self.count_identifiers_in(text) == 0 && !may_be_range()
    }

    /// How many of the query's identifiers the text contains.
    pub fn count_identifiers_in(&self, text: &str) -> usize {
        let text = text.to_lowercase();
        self.identifiers.iter().filter(|identifier| contains_whole(&text, identifier)).count()
    }
}

/// A question that has only stop words is searched by those.
fn content_words_or_all<'a>(text: &'a str, language: &Language) -> Vec<&'a str> {
    // In a text that is all capitals, "IT" is no sign of an acronym.
    let is_all_capitals = !text.contains(char::is_lowercase);
    let is_stop_word = |word: &str| {
        if is_all_capitals {
            language.is_stop_word(&word.to_lowercase())
        } else {
            language.is_stop_word(word)
        }
    };
    let content_words = Vec::from_iter(segment_words(text).filter(|word| !is_stop_word(word)));
    if content_words.is_empty() { segment_words(text).collect() } else { content_words }
}

fn normalised_idf(frequency: u32, passages: usize) -> f32 {
    // The prior keeps IDF meaningful in a collection of a few passages.
    const PRIOR_PASSAGES: f32 = 10.0;
    let total = passages as f32 + PRIOR_PASSAGES;
    (total / (frequency as f32 + 1.0)).ln() / total.ln()
}

/// Whether the identifier occurs other than as a part of a longer one, as 3.11 is of 3.11.2.
fn contains_whole(text: &str, identifier: &str) -> bool {
    text.match_indices(identifier).any(|(at, _)| {
        let after = &text[at + identifier.len()..];
        let after = after.strip_prefix(['.', '_']).unwrap_or(after);
        !text[..at].ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
    })
}

/// The last sentence with a question mark, or else the last.
pub fn question_sentence(question: &str) -> &str {
    let parts: Vec<&str> = sentences(question).into_iter().map(|range| &question[range]).collect();
    parts.iter().rfind(|part| part.ends_with('?')).or(parts.last()).copied().unwrap_or_default()
}

/// A word that must match letter for letter: `HR-204`, `max_idle_secs`, `3.11.2`, `conf/app.toml`.
fn identifier(word: &str) -> Option<String> {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    let mixes_letters_and_digits =
        word.starts_with(char::is_alphabetic) && word.contains(char::is_numeric);
    let is_path_or_version = word.matches(['.', '/', '@']).count() > 1 && word.len() > 5;
    let is_identifier = mixes_letters_and_digits || word.contains('_') || is_path_or_version;
    is_identifier.then(|| word.to_lowercase())
}
