//! A question as the searches see it: with its content words, literal codes and acronyms.

use std::collections::BTreeSet;

use anyhow::Result;

use super::acronyms::{Alias, aliases};
use super::language::Language;
use crate::chunk::{divided_words, sentences};
use crate::document::words;
use crate::store::Snapshot;

#[derive(Default)]
pub struct Query {
    /// The question, with its typos corrected.
    pub text: String,
    pub terms: Vec<Term>,
    /// Form numbers, versions, paths and the like, in lower case.
    pub codes: Vec<String>,
    pub aliases: Vec<Alias>,
    /// The words by which it names the file, sheet or date that every result is of.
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

    /// `passages` is how many the collection has.
    pub fn new(
        text: &str,
        snapshot: &dyn Snapshot,
        language: &Language,
        passages: usize,
    ) -> Result<Self> {
        let mut query = Self::verbatim(text);
        let is_shouted = !text.contains(char::is_lowercase);
        let is_content_word = |word: &&str| {
            !language.is_stop_word(&if is_shouted {
                word.to_lowercase()
            } else {
                (*word).to_owned()
            })
        };
        let all_common = !divided_words(text).any(|word| is_content_word(&word));
        for word in divided_words(text).filter(|word| all_common || is_content_word(word)) {
            let stem = language.stem(word);
            if query.terms.iter().all(|term| term.stem != stem) {
                let frequency = snapshot.frequency(word)?;
                // The prior keeps IDF meaningful in a collection of a few passages.
                let total = passages as f32 + 10.0;
                let idf = (total / (frequency as f32 + 1.0)).ln() / total.ln();
                query.terms.push(Term {
                    word: word.to_owned(),
                    stem,
                    idf,
                    in_collection: frequency > 0,
                });
            }
        }
        query.codes = text.split_whitespace().filter_map(code).collect();
        query.aliases = aliases(text, &query.keywords(), snapshot, language)?;
        Ok(query)
    }

    pub fn keywords(&self) -> Vec<String> {
        let words = self.terms.iter().map(|term| &term.word);
        let other_forms = self.aliases.iter().map(|alias| &alias.other);
        words.chain(&self.codes).chain(other_forms).cloned().collect()
    }

    /// The sentence that asks, without the asker's situation.
    pub fn asking(&self) -> &str {
        asking_sentence(&self.text)
    }

    /// A document's text as the models read it for this query: under the file or date that the
    /// query names, and with the query's form of each acronym.
    pub fn in_own_terms(&self, text: &str) -> String {
        let text = self.aliases.iter().fold(text.to_owned(), |text, alias| alias.spell_out(&text));
        match &self.scope_label {
            Some(label) => format!("{label} > {text}"),
            None => text,
        }
    }

    /// Whether the text has none of the codes, and just one that differs from them only in its
    /// digits. Several might bound a range, and so might one with a word such as "onwards".
    pub fn has_another_code(&self, text: &str) -> bool {
        const OPEN_ENDED: [&str; 12] = [
            "above", "below", "higher", "lower", "later", "earlier", "onwards", "from", "since",
            "until", "before", "after",
        ];
        let shape = |code: &str| code.replace(char::is_numeric, "");
        let is_alike = |other: &String| self.codes.iter().any(|own| shape(own) == shape(other));
        let alike = BTreeSet::from_iter(text.split_whitespace().filter_map(code).filter(is_alike));
        alike.len() == 1
            && self.codes_in(text) == 0
            && !text.contains('+')
            && !words(text).any(|word| OPEN_ENDED.contains(&&*word.to_lowercase()))
    }

    /// How many of the codes the text holds, each as a whole.
    pub fn codes_in(&self, text: &str) -> usize {
        let text = text.to_lowercase();
        let stands_alone = |(at, code): (usize, &str)| {
            let after = &text[at + code.len()..];
            let after = after.strip_prefix(['.', '_']).unwrap_or(after);
            !text[..at].ends_with(char::is_alphanumeric)
                && !after.starts_with(char::is_alphanumeric)
        };
        self.codes.iter().filter(|code| text.match_indices(code.as_str()).any(stands_alone)).count()
    }
}

/// The last sentence with a question mark, or else the last.
pub fn asking_sentence(question: &str) -> &str {
    let parts: Vec<&str> = sentences(question).into_iter().map(|range| &question[range]).collect();
    parts.iter().rfind(|part| part.ends_with('?')).or(parts.last()).copied().unwrap_or_default()
}

/// A word that must match letter for letter: `HR-204`, `max_idle_secs`, `3.11.2`, `conf/app.toml`.
fn code(word: &str) -> Option<String> {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    let marks = |marks: &[char]| word.matches(marks).count();
    let has_digit = word.contains(char::is_numeric);
    let is_code = has_digit && word.starts_with(char::is_alphabetic)
        || marks(&['_']) > 0
        || marks(&['.', '/', '@']) > 1 && word.len() > 5;
    is_code.then(|| word.to_lowercase())
}
