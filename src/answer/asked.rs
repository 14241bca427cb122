//! What kind of answer an English question asks for.

use std::sync::LazyLock;

use regex::Regex;

use crate::chunk::sentences;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asked {
    /// An amount, a length of time, a date or a time of day.
    Quantity,
    YesOrNo,
    /// Steps to follow.
    Procedure,
    /// Several things.
    List,
    Other,
}

/// The first that matches the asking sentence decides.
static PATTERNS: LazyLock<[(Asked, Regex); 4]> = LazyLock::new(|| {
    [
        (
            Asked::Quantity,
            r"\bhow (many|much|long|often|old|far|soon|quickly|fast|big|large|early|late|high|frequently)\b|\b(what|which) (time|year|date|percent(age)?|share|amount|fraction)\b|^what('s| is| are)? the ([\w'-]+ ){0,3}(cost|price|rate|amount|limit|cap|budget|maximum|minimum|fee|percentage)\b",
        ),
        (
            Asked::Procedure,
            r"\bhow (do|can|should|would|does) (i|we|you|one|someone)\b|^how to\b|\b(steps|procedure|process)\b|\bwhat (do|should|must) (i|we) (need to |have to )?do\b|\bwalk me through\b",
        ),
        (
            Asked::List,
            r"\b(what|which) (are|were)\b|\b(all the|all of the|everything|list)\b|\b(what|which) (\w+ )?\w{2,}[^su\W]s (do|does|are|can|must|should|will|have|count|need)\b",
        ),
        (
            Asked::YesOrNo,
            r"(^|, )(is|are|am|was|were|do|does|did|can|could|may|must|should|will|would|has|have)(n't)? ",
        ),
    ]
    .map(|(asked, pattern)| (asked, Regex::new(pattern).expect("a valid pattern")))
});

static QUANTITY: LazyLock<Regex> = LazyLock::new(|| {
    let words = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\\w+teen|twenty|thirty|forty|fifty|\
        sixty|seventy|eighty|ninety|hundred|thousand|million|dozen|half|third|quarter|once|twice|double|single|\
        few|several|all|none|full|free|unlimited|limit|every|each|immediately|noon|midnight|annual(ly)?|\
        (hour|dai|week|month|year|quarter|fortnight|biweek)ly|minute|hour|day|week|fortnight|month|year|until";
    Regex::new(&format!(r"(?i)\d|\b({words})\b")).expect("a valid pattern")
});

impl Asked {
    pub fn of(question: &str) -> Self {
        // A question often begins with the asker's situation.
        let parts: Vec<&str> =
            sentences(question).into_iter().map(|range| &question[range]).collect();
        let asking = parts.iter().rfind(|part| part.ends_with('?')).or(parts.last());
        let asking = asking.copied().unwrap_or_default().to_lowercase().replace('’', "'");
        let opens_with_wh =
            asking.starts_with("wh") && !asking.starts_with("when i") || asking.starts_with("how");
        let applies = |asked: Asked| asked != Asked::YesOrNo || !opens_with_wh;
        let found =
            PATTERNS.iter().find(|(asked, pattern)| applies(*asked) && pattern.is_match(&asking));
        found.map_or(Self::Other, |found| found.0)
    }

    /// Whether this text could be such an answer.
    pub fn admits(self, text: &str) -> bool {
        self != Self::Quantity || QUANTITY.is_match(text)
    }

    /// Whether a few words can answer it. The span reader was trained on such questions only.
    pub fn is_short(self) -> bool {
        matches!(self, Self::Quantity | Self::Other)
    }
}
