//! Negations, limits and exceptions, and the words that date a text. Most of them are stop words,
//! so a comparison of content words misses them.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;
use crate::text::words;

const NEGATIONS: &str = r"\b(not|no|never|cannot|neither|nor|none|nobody)\b|n['’]t\b|\b(do|does|did|is|are|was|were|has|have|had|ca|wo|must|[cw]ould|should)nt\b";

static NEGATION: LazyLock<Regex> = LazyLock::new(|| pattern(NEGATIONS));
/// Words that turn a figure or a rule into its opposite.
static OPPOSITES: LazyLock<[[Regex; 2]; 5]> = LazyLock::new(|| {
    [
        ["includ(ing|es)|inclusive", "plus|excluding|in addition|on top"],
        ["before|in advance|prior", "after"],
        ["at least|minimum|more than|above", "up to|at most|maximum|(less|fewer) than|below"],
        ["paid", "unpaid"],
        ["must|mandatory|compulsory", "optional|voluntary"],
    ]
    .map(|pair| pair.map(|words| pattern(&format!(r"\b({words})\b"))))
});
static UNIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^((minute|hour|day|week|month|quarter|year)s?|hundred|thousand|million)$")
});
static FORBIDDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(banned|forbidden|prohibited|excluded|exclusions|ineligible|unsupported|avoid|except)\b",
    )
});
static OBLIGING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(must|(have|has|got) to|need\w*|requir\w+|mandatory|compulsory|necessary)\b")
});
static LIMITING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\b(only|should|expected|unless|until|within|up to|at (least|most)|m(ax|in)imum|limit\w*|cap(ped)?",
        r"|reserved|restrict\w+|instead|always|rather than|forfeit\w*|lost|expir\w+|return\w*)\b",
    ))
});
static ASKING_LEAVE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(^|, )(can|may|could) (i|we)\b|\b(allowed|permitted) to\b"));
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
static PAST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(first|original(ly)?|initial(ly)?|earli(er|est)|previous(ly)?|used to)\b")
});
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\bI (do not|don['’]?t|cannot|can['’]t) (know|have|answer|say|provide|find|determine)\b",
        r"|\bI(['’]m| am) (not sure|unable|not able)\b",
        r"|\b(context|text|handbook|information)( provided)? does(n['’]t| not) ",
        r"|\b(not|no|n['’]t) (\w+ ){0,6}in the (given |provided )?(context|text|handbook)\b",
        r"|\bnot (explicitly |directly )?(specified|mentioned|stated)\b",
        r"|\bich weiß (es )?nicht\b",
    ))
});

/// Whether the answer affirms the very words that its source denies.
pub fn drops_negation(answer: &str, source: &str) -> bool {
    const DENIED_WORDS: usize = 2;
    let said = Vec::from_iter(words(answer));
    let is_affirmed = |negation: regex::Match| {
        let denied = Vec::from_iter(words(&source[negation.end()..]).take(DENIED_WORDS));
        !denied.is_empty() && said.windows(denied.len()).any(|run| run == denied)
    };
    !negates(answer) && NEGATION.find_iter(source).any(is_affirmed)
}

/// Whether the answer has "including" for its source's "plus", "after" for "before", or the like.
pub fn reverses_limit(answer: &str, source: &str) -> bool {
    let swaps = |own: &Regex, opposite: &Regex| {
        own.is_match(answer)
            && !own.is_match(source)
            && opposite.is_match(source)
            && !opposite.is_match(answer)
    };
    negates(answer) == negates(source) && OPPOSITES.iter().any(|[a, b]| swaps(a, b) || swaps(b, a))
}

/// Whether the word gives a figure its size, as "weeks" and "thousand" do.
pub fn is_unit(word: &str) -> bool {
    UNIT.is_match(word)
}

pub fn negates(text: &str) -> bool {
    NEGATION.is_match(text)
}

/// Whether a heading or a lead-in makes what stands under it mean the opposite.
pub fn forbids(text: &str) -> bool {
    negates(text) || FORBIDDING.is_match(text)
}

pub fn obliges(text: &str) -> bool {
    OBLIGING.is_match(text)
}

/// Whether the question asks if something is allowed, and the text neither forbids, requires nor
/// limits anything. That a thing is usually done one way does not forbid another.
pub fn gives_no_ground_to_forbid(text: &str, question: &str) -> bool {
    let compares_figures = [text, question].iter().all(|one| one.contains(char::is_numeric));
    let restricts = forbids(text) || obliges(text) || LIMITING.is_match(text) || compares_figures;
    ASKING_LEAVE.is_match(question) && !restricts
}

/// Whether a sentence makes an exception to the one before it, or updates it.
pub fn revises(sentence: &str) -> bool {
    REVISING.is_match(sentence)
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

pub fn asks_about_the_past(question: &str) -> bool {
    PAST.is_match(question)
}

/// Whether a model's reply is its own way of saying "I don't know".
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
