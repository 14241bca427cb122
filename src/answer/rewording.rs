//! How sure the judge must be that a question is a rewording of a pin's.
//!
//! A small judge takes two questions that look alike for the same. But where most of the words are
//! kept, the few that differ are there on purpose.

use std::collections::BTreeSet;

use crate::keeper::normalized;
use crate::language::Language;
use crate::language::english::numerals::in_digits;
use crate::language::english::qualifiers::{negates, obliges, reverses_limit};

/// The least log-odds, and the share of words from which two questions look alike. All were chosen
/// on `eval/pins/tuning.jsonl`.
const IN_OTHER_WORDS: f32 = -1.2;
const WITH_NO_NEW_WORD: f32 = 1.6;
const WITH_A_NEW_WORD: f32 = 5.0;
const LOOK_ALIKE: f32 = 0.45;

/// None if the pin cannot answer it, whatever the judge says.
pub fn least_log_odds(asked: &str, pinned: &str, answer: &str, language: &Language) -> Option<f32> {
    let is_verdict = matches!(normalized(answer).split(' ').next(), Some("yes" | "no"));
    let is_turned_round = negates(asked) != negates(pinned) || obliges(asked) != obliges(pinned);
    if is_verdict && is_turned_round || reverses_limit(asked, pinned) {
        return None;
    }
    let [asked, pinned] = [asked, pinned].map(|text| normalized(&in_digits(text)));
    let [asked, pinned] = [&asked, &pinned].map(|text| Vec::from_iter(text.split(' ')));
    let figures = |words: &[&str]| {
        BTreeSet::from_iter(words.iter().filter_map(|word| word.parse::<i64>().ok()))
    };
    if !figures(&pinned).is_empty() && !figures(&asked).is_subset(&figures(&pinned)) {
        return None;
    }

    let is_same = |typed: &str, word: &str| {
        language.stem(typed) == language.stem(word) || is_slip(typed, word)
    };
    let kept = 2 * words_in_order(&asked, &pinned, is_same);
    let is_new = |typed: &&str| {
        !language.is_stop_word(typed)
            && !pinned
                .iter()
                .any(|word| is_same(typed, word) || word.len() > 5 && word.contains(typed))
    };
    Some(match kept as f32 / (asked.len() + pinned.len()) as f32 {
        ..LOOK_ALIKE => IN_OTHER_WORDS,
        _ if asked.iter().any(is_new) => WITH_A_NEW_WORD,
        _ => WITH_NO_NEW_WORD,
    })
}

/// Whether it is the word with one typo, or with letters left out as in "wks".
fn is_slip(typed: &str, word: &str) -> bool {
    let mut letters = word.chars();
    let is_shortened =
        typed.len() > 1 && typed.chars().all(|own| letters.any(|letter| letter == own));
    let has_typo = word.len() > 3 && strsim::damerau_levenshtein(typed, word) == 1;
    typed.chars().next() == word.chars().next()
        && !typed.contains(char::is_numeric)
        && (is_shortened || has_typo)
}

/// The length of the longest common subsequence.
fn words_in_order(a: &[&str], b: &[&str], is_same: impl Fn(&str, &str) -> bool) -> usize {
    let mut lengths = vec![0; b.len() + 1];
    for own in a {
        let above = lengths.clone();
        for (at, other) in b.iter().enumerate() {
            lengths[at + 1] =
                if is_same(own, other) { above[at] + 1 } else { above[at + 1].max(lengths[at]) };
        }
    }
    lengths[b.len()]
}

#[cfg(test)]
#[test]
fn a_small_edit_needs_more_certainty_and_another_figure_or_the_opposite_never_does() {
    let language = Language::new(crate::language::ENGLISH);
    let least = |asked, pinned| least_log_odds(asked, pinned, "No.", &language);
    let interns = "Can interns work remotely?";
    assert_eq!(least("is home office open to a trainee", interns), Some(IN_OTHER_WORDS));
    assert_eq!(least("can intrns work remotly", interns), Some(WITH_NO_NEW_WORD));
    assert_eq!(least("Can contractors work remotely?", interns), Some(WITH_A_NEW_WORD));
    assert_eq!(least("Do interns have to work in the office?", interns), None);
    assert_eq!(
        least("Do we work outside at 10 degrees?", "Do we work outside at -10 degrees?"),
        None
    );
}
