//! The words with which a question asks about several rows of a table.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aggregate {
    List,
    Count,
    Total,
    Average,
    Extreme,
    /// Rows above or below a figure, or all but some.
    Comparison,
}

static WORDS: LazyLock<[(Aggregate, Regex); 6]> = LazyLock::new(|| {
    [
        (Aggregate::List, r"which|who'?s?|list|all|every\w*|show|what \w+s (are|do|have)"),
        (Aggregate::Count, r"how many|count|number|headcount"),
        (Aggregate::Total, r"total|sum|altogether|combined|overall|adds? up"),
        (Aggregate::Average, r"average|mean|avg"),
        (Aggregate::Extreme, r"most|least|max(imum)?|min(imum)?|top|(high|low|bigg|larg|small|long|short|cheap|dear|old|young|heavi|light|few|great)est"),
        (Aggregate::Comparison, r"over|under|above|below|more|less|fewer|than|at (least|most)|up to|not|outside|except"),
    ]
    .map(|(aggregate, words)| (aggregate, pattern(&format!(r"\b({words})\b"))))
});
static FILLER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(people|ppl|staff|employees|members|ones?|rows|items|entries|works?|working|based|listed|give|expensive)$",
    )
});

impl Aggregate {
    pub fn in_question(question: &str) -> Vec<Self> {
        let found = Vec::from_iter(
            WORDS
                .iter()
                .filter(|(_, words)| words.is_match(question))
                .map(|(aggregate, _)| *aggregate),
        );
        if found == [Self::Comparison] { Vec::new() } else { found }
    }
}

/// Whether the word picks no rows.
pub fn is_filler(word: &str) -> bool {
    FILLER.is_match(word) || WORDS.iter().any(|(_, words)| words.is_match(word))
}
