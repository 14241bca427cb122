//! The acronyms that the documents themselves define, so that either form finds the other.

use anyhow::Result;

use crate::language::Language;
use crate::store::{Key, Snapshot};
use crate::text::{offset_in, words};

/// Definitions are looked for in this many of the best passages of a keyword search.
const SEARCH_DEPTH: usize = 15;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias {
    /// The form that the question has.
    pub query_form: String,
    pub other_form: String,
}

impl Alias {
    /// Inserts the question's form, in brackets, after the other form, unless the text has both.
    pub fn spell_out(&self, text: &str) -> String {
        match (find_phrase(text, &self.query_form), find_phrase(text, &self.other_form)) {
            (None, Some(end)) => format!("{} ({}){}", &text[..end], self.query_form, &text[end..]),
            _ => text.to_owned(),
        }
    }
}

/// The defined acronyms of which the question has the short form or the long, but not both.
/// `by_keyword` is what a keyword search for the terms found.
pub fn aliases(
    question: &str,
    terms: &[String],
    by_keyword: &[(Key, f32)],
    snapshot: &dyn Snapshot,
    language: &Language,
) -> Result<Vec<Alias>> {
    let mut found = Vec::from_iter(by_keyword.iter().copied().take(SEARCH_DEPTH));
    for acronym in terms.iter().filter(|term| is_acronym(term)) {
        found.extend(snapshot.keyword_search(std::slice::from_ref(acronym), SEARCH_DEPTH)?);
    }
    let mut aliases = Vec::new();
    for (key, _) in found {
        for sentence in snapshot.passage(key)?.sentences {
            for (acronym, long_form) in definitions(&sentence.text, language) {
                let has_acronym = terms.iter().any(|term| term.eq_ignore_ascii_case(acronym));
                let alias = match (has_acronym, find_phrase(question, &long_form).is_some()) {
                    (true, false) => {
                        Alias { query_form: acronym.to_owned(), other_form: long_form }
                    }
                    (false, true) => {
                        Alias { query_form: long_form, other_form: acronym.to_owned() }
                    }
                    _ => continue,
                };
                if !aliases.contains(&alias) {
                    aliases.push(alias);
                }
            }
        }
    }
    Ok(aliases)
}

fn is_acronym(word: &str) -> bool {
    (2..=6).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_uppercase())
}

/// Each acronym whose letters are the initials of the words just before or soon after it, with
/// those words in lower case. This covers "PO: purchase order", "purchase order (PO)" and
/// "PO stands for purchase order" in any language.
fn definitions<'a>(text: &'a str, language: &Language) -> Vec<(&'a str, String)> {
    const MOST_WORDS_BETWEEN: usize = 2;
    let all: Vec<&str> = words(text).collect();
    let mut found = Vec::new();
    for (at, acronym) in all.iter().enumerate().filter(|(_, word)| is_acronym(word)) {
        let lengths = || acronym.len()..=acronym.len() + 2;
        let before = lengths().filter_map(|length| all.get(at.checked_sub(length)?..at));
        let starts = at + 1..=at + 1 + MOST_WORDS_BETWEEN;
        let after = starts.flat_map(|start| lengths().map(move |length| start..start + length));
        let mut phrases = before.chain(after.filter_map(|range| all.get(range)));
        if let Some(phrase) = phrases.find(|phrase| are_initials_of(phrase, acronym, language)) {
            found.push((*acronym, phrase.join(" ").to_lowercase()));
        }
    }
    found
}

/// Whether the initials spell the acronym. Stop words may be skipped,
/// but the phrase may not begin with one.
fn are_initials_of(phrase: &[&str], acronym: &str, language: &Language) -> bool {
    let mut letters = acronym.chars().peekable();
    let all_fit = phrase.iter().all(|word| {
        let initial = word.chars().next().map(|initial| initial.to_ascii_uppercase());
        let is_next = letters.next_if(|letter| Some(*letter) == initial).is_some();
        !is_acronym(word) && (is_next || language.is_stop_word(word))
    });
    all_fit && letters.next().is_none() && !language.is_stop_word(phrase[0])
}

/// The byte at which the phrase's words end in the text. Only an acronym must match in case.
fn find_phrase(text: &str, phrase: &str) -> Option<usize> {
    let (all, wanted): (Vec<&str>, Vec<&str>) = (words(text).collect(), words(phrase).collect());
    let is_same = |(word, wanted): (&&str, &&str)| {
        let word = if is_acronym(wanted) { (*word).to_owned() } else { word.to_lowercase() };
        word == *wanted || word.strip_suffix('s') == Some(wanted)
    };
    let found = all.windows(wanted.len()).find(|window| window.iter().zip(&wanted).all(is_same))?;
    let last = found.last()?;
    Some(offset_in(text, last) + last.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_definition_is_found_in_each_usual_form_and_nowhere_else() {
        let found = |text| definitions(text, &Language::new("eng"));
        for text in [
            "SOW: statement of work",
            "Sign the Statement of Work (SOW) first.",
            "SOW stands for statement of work.",
        ] {
            assert_eq!(found(text), [("SOW", "statement of work".to_owned())], "{text}");
        }
        assert_eq!(found("The Bureau of Land Management (BLM)")[0].1, "bureau of land management");
        assert!(found("Send the SOW to your manager.").is_empty());
    }

    #[test]
    fn the_askers_form_is_added_only_where_it_is_missing() {
        let alias = Alias { query_form: "PO".to_owned(), other_form: "purchase order".to_owned() };
        assert_eq!(alias.spell_out("Purchase orders expire."), "Purchase orders (PO) expire.");
        assert_eq!(alias.spell_out("A PO is a purchase order."), "A PO is a purchase order.");
    }
}
