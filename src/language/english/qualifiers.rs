//! Negations, conditions and limits, and the words that date a text. Most of them are stop words,
//! so a comparison of content words misses them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

const NEGATIONS: &str = r"\b(not|no|never|cannot|neither|nor|none|nobody)\b|n['’]t\b";
const CONDITIONS: &str = r"\b(if|unless|except|provided that|as long as|subject to|depend\w* on)\b";
const LIMITS: &str = concat!(
    r"\b(only|without|until|before|after|above|below|over|under|within|more|less|fewer|up to",
    r"|at least|at most|some|most|all|off|might|usually|normally|generally|typically|likely",
    r"|used to|formerly|previously)\b|\[ \]",
);

static NEGATION: LazyLock<Regex> = LazyLock::new(|| pattern(NEGATIONS));
static QUALIFIER: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("{NEGATIONS}|{CONDITIONS}|{LIMITS}")));
static TIME_OFF: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(time|days?|weeks?)[ -]off\b"));
static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"({CONDITIONS}|\bonly (when|for|after)\b)(?P<clause>([^,.;:]|[,.]\d)+)"))
});
static FORBIDDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(banned|forbidden|prohibited|excluded|exclusions|ineligible|unsupported|avoid|except)\b",
    )
});
static REVISING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(however|but|except|unless|(the|an|one)( \w+)? exception)\b|^(today|now)\b.*\d",
        r"|^(it|this|that|they|these)\b.*\b(now|no longer|discontinued|withdrawn|abolished|replaced|not apply)\b",
    ))
});
static HYPOTHETICAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(for example|for instance|example|suppose|imagine|let['’]s say|say you)\b")
});
static REFERRING_BACK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\S+ ){0,2}(it|its|they|them|their|this|these|that|such)\b"));
static WITHDRAWN: LazyLock<Regex> = LazyLock::new(|| {
    let state = r"(superseded|withdrawn|obsolete|deprecated|archived|out of date|outdated|no longer (applies|valid|current|in (force|effect|use)))";
    let page = r"(page|policy|edition|version|document|guide|guidance|handbook|procedure)";
    pattern(&format!(
        r"\bthis {page} ((is|was|has been) )?(now )?({state}|replaced by)\b|^\W*(status: )?{state}(\s*[:.)\]]|\s*$| (by|on)\b)|[(\[]{state}[)\]]"
    ))
});
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\bI (do not|don['’]?t|cannot|can['’]t) (know|have|answer|say|provide|find|determine)\b",
        r"|\bI(['’]m| am) (not sure|unable|not able)\b",
        r"|\b(context|information provided) does(n['’]t| not) ",
        r"|\bnot (\w+ )?in the (given |provided )?context\b",
        r"|\bich weiß (es )?nicht\b",
    ))
});

/// The text's negations, conditions and limits, in lower case. Every negation counts as "not".
pub fn qualifiers(text: &str) -> BTreeSet<String> {
    let plain = |word: &str| if negates(word) { "not".to_owned() } else { word.to_lowercase() };
    let text = TIME_OFF.replace_all(text, "leave");
    QUALIFIER.find_iter(&text).map(|found| plain(found.as_str())).collect()
}

/// The clauses on which the text depends: the "your lead agrees" of "if your lead agrees".
pub fn conditions(text: &str) -> impl Iterator<Item = &str> {
    CONDITION.captures_iter(text).filter_map(|found| Some(found.name("clause")?.as_str()))
}

pub fn negates(text: &str) -> bool {
    NEGATION.is_match(text)
}

/// Whether a heading or a lead-in makes what stands under it mean the opposite.
pub fn forbids(text: &str) -> bool {
    negates(text) || FORBIDDING.is_match(text)
}

/// Whether a sentence makes an exception to the one before it, or updates it.
pub fn revises(sentence: &str) -> bool {
    REVISING.is_match(sentence)
}

/// Whether one of the [`qualifiers`] can bound a tier, as in "under 5 years". "Up to" is left out,
/// since it mostly caps the benefit and not who gets it.
pub fn bounds_a_tier(limit: &str) -> bool {
    ["more", "less", "fewer", "over", "under", "above", "below"].contains(&limit)
}

/// Whether one of the [`qualifiers`] affects only its own clause, and not the whole sentence.
pub fn stays_in_its_clause(limit: &str) -> bool {
    ["some", "most", "more", "less", "fewer", "off"].contains(&limit)
}

pub fn opens_example(sentence: &str) -> bool {
    HYPOTHETICAL.is_match(sentence)
}

/// Whether one of its first words is a pronoun that refers to the sentence before it.
pub fn refers_back(sentence: &str) -> bool {
    REFERRING_BACK.is_match(sentence)
}

/// Whether a title or an opening sentence says that its page no longer holds.
pub fn marks_withdrawn(text: &str) -> bool {
    WITHDRAWN.is_match(text)
}

/// Whether a generator's reply is its own way of saying "I don't know".
pub fn is_refusal(reply: &str) -> bool {
    REFUSAL.is_match(reply)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_withdrawn_only_if_it_says_so_of_itself() {
        for text in ["This policy has been superseded.", "[Withdrawn] Travel", "Status: obsolete"] {
            assert!(marks_withdrawn(text), "{text}");
        }
        for text in [
            "This edition replaces the last.",
            "Archived mail is kept for a year.",
            "An offer may be withdrawn.",
        ] {
            assert!(!marks_withdrawn(text), "{text}");
        }
    }
}
