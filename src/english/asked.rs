//! What kind of answer an English question asks for.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asked {
    Quantity(Measure),
    When,
    YesOrNo,
    /// Steps to follow.
    Procedure,
    /// Several things.
    List,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Money,
    Duration,
    Frequency,
    TimeOfDay,
    Any,
}

const NUMBER: &str = r"\d|\b(one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|million|dozen|half|third|once|twice|double|single|few|several|none|unlimited|no limit)\b";
const PERIOD: &str = r"(second|minute|min|hour|hr|day|night|week|fortnight|month|quarter|year|decade|centurie|period)s?\b";
const CALENDAR: &str = r"\b((mon|tues|wednes|thurs|fri|satur|sun)days?|january|february|march|april|(?-i:May)|june|july|august|september|october|november|december|spring|summer|autumn|fall|winter)\b";
const SPENDING: &str =
    r"cost|price|fee|spend|charge|budget|salary|stipend|bonus|money|reimburs\w+|dues";

/// A pattern in which NUMBER, PERIOD, CALENDAR and SPENDING stand for the lists above.
fn pattern(pattern: &str) -> Regex {
    let lists =
        [("NUMBER", NUMBER), ("PERIOD", PERIOD), ("CALENDAR", CALENDAR), ("SPENDING", SPENDING)];
    let filled = lists
        .iter()
        .fold(pattern.to_owned(), |text, (name, list)| text.replace(name, &format!("(?:{list})")));
    super::pattern(&filled)
}

/// The first that matches the asking sentence decides.
static QUESTIONS: LazyLock<Vec<(Asked, Regex)>> = LazyLock::new(|| {
    use Measure::*;
    let patterns = [
        (Asked::Quantity(Frequency), r"\bhow (often|frequently)\b"),
        (
            Asked::Quantity(Duration),
            r"\bhow (long|soon|quickly|far (ahead|in advance)|many (\w+ )?PERIOD|much (\w+ ){0,2}(time|notice|warning|leave|vacation|holiday))\b",
        ),
        (Asked::Quantity(TimeOfDay), r"\bwhat time\b"),
        (
            Asked::Quantity(Money),
            r"\bhow (much|big|large)\b.*\bSPENDING|^what('s| is| does)? .*\b(cost|price|fee)\b",
        ),
        (
            Asked::Quantity(Any),
            r"\bhow (many|much|old|far|fast|big|large|early|late|high|tall)\b|\b(what|which) (year|percent(age)?|share|amount|fraction)\b|^what('s| is)? (the|my|our) ([^ ]+ ){0,3}(rate|amount|limit|cap|budget|maximum|minimum|most|percentage|ceiling)\b",
        ),
        (
            Asked::When,
            r"(^|, |by )when (is|are|was|were|do|does|did|can|must|should|will|am)\b|\b(what|which) (date|day|month)\b|\bdeadline\b",
        ),
        (
            Asked::Procedure,
            r"\bhow (do|can|should|would) (i|we|you|one|someone)\b|^how to\b|\b(steps|procedure|process)\b|\bwhat (do|should|must) (i|we) (need to |have to )?do\b|\bwalk me through\b",
        ),
        (
            Asked::List,
            r"\b(what|which) (are|were)\b|\b(all the|all of the|everything|list)\b|\b(what|which) (\w+ )?\w{2,}[a-rtv-z]s (do|does|are|can|must|should|will|have|count|need)\b",
        ),
        (
            Asked::YesOrNo,
            r"(^|, )(is|are|am|was|were|do|does|did|can|could|may|must|should|will|would|has|have)(n't)? |\b(know|wonder\w*|tell me|check) (if|whether) ",
        ),
    ];
    patterns.into_iter().map(|(asked, text)| (asked, pattern(text))).collect()
});

/// What an answer of each kind has in it.
static ANSWERS: LazyLock<Vec<(Asked, Regex)>> = LazyLock::new(|| {
    use Measure::*;
    let patterns = [
        (
            Asked::Quantity(Frequency),
            r"\b(every|each|per|once|twice|times|annual\w*|(hour|dai|night|month|year|quarter)ly|\w*weekly|first \w+ of)\b|\ba PERIOD",
        ),
        (
            Asked::Quantity(Duration),
            r"(NUMBER|\b(an?|same|next|full))\)?\+?[ -]?([a-z-]+ ){0,3}PERIOD|PERIOD[^|.]*: [^|]*NUMBER|\b(until|immediately|unlimited|indefinitely)\b",
        ),
        (
            Asked::Quantity(TimeOfDay),
            r"\d ?[ap]\.?m\b|\d[:.]\d\d|\b(noon|midday|midnight|o.clock)\b|\b(at|by|until|from) NUMBER",
        ),
        (
            Asked::Quantity(Money),
            r"[\p{Sc}%]|(?-i:\b[A-Z]{3} ?\d|\d ?[A-Z]{3}\b)|\d ?[pk]\b|\b(dollar|euro|pound|cent|percent|usd|eur|gbp|free|full|half|no (cost|charge))s?\b",
        ),
        (Asked::Quantity(Any), r"NUMBER|\b(all|full|free|an? PERIOD)\b"),
        (
            Asked::When,
            r"\d|CALENDAR|PERIOD|\b(before|after|when|once|until|during|upon|soon|every|if|immediately|noon|end of|\w+ly)\b",
        ),
    ];
    patterns.into_iter().map(|(asked, text)| (asked, pattern(text))).collect()
});

impl Asked {
    /// `asking` is the one sentence that asks, without the asker's situation.
    pub fn of(asking: &str) -> Self {
        let asking = asking.to_lowercase().replace('’', "'");
        let is_open =
            asking.starts_with("wh") && !asking.starts_with("when i") || asking.starts_with("how");
        let is_closed = QUESTIONS
            .last()
            .is_some_and(|last| last.1.find(&asking).is_some_and(|found| found.start() == 0));
        let is_request = ["can you", "could you", "do you know"]
            .iter()
            .any(|opening| asking.starts_with(opening));
        let is_reported = asking.contains(" if ") || asking.contains(" whether ");
        let applies = |asked: Asked| {
            if asked == Self::YesOrNo {
                !is_open && (!is_request || is_reported)
            } else {
                !is_closed || is_request
            }
        };
        let found =
            QUESTIONS.iter().find(|(asked, pattern)| applies(*asked) && pattern.is_match(&asking));
        found.map_or(Self::Other, |found| found.0)
    }

    /// Whether this text has the kind of thing asked for.
    pub fn admits(self, text: &str) -> bool {
        let wanted = ANSWERS.iter().find(|answer| answer.0 == self);
        wanted.is_none_or(|wanted| wanted.1.is_match(text))
    }

    pub fn is_quantity(self) -> bool {
        matches!(self, Self::Quantity(_))
    }

    pub fn is_several(self) -> bool {
        matches!(self, Self::Procedure | Self::List)
    }
}

#[cfg(test)]
mod tests {
    use super::Measure::*;
    use super::*;

    #[test]
    fn a_question_asks_for_a_kind_of_answer() {
        for (question, asked, admitted, refused) in [
            (
                "How many sick days do I get?",
                Asked::Quantity(Duration),
                "ten paid days",
                "Ask 2 leads.",
            ),
            (
                "How much does a permit cost?",
                Asked::Quantity(Money),
                "It is €12.",
                "It lasts 12 months.",
            ),
            (
                "What time does the desk close?",
                Asked::Quantity(TimeOfDay),
                "5:30 p.m.",
                "On the 2nd Monday.",
            ),
            (
                "how often are the vans washed",
                Asked::Quantity(Frequency),
                "Twice a month.",
                "By 2 people.",
            ),
            ("What's the floor limit?", Asked::Quantity(Any), "Forty desks.", "It is strict."),
            ("When is the fair?", Asked::When, "In May.", "You may go."),
            ("What is the fee?", Asked::Quantity(Money), "CHF 40", "Room 40"),
            ("When is the retreat?", Asked::When, "In September.", "In the hills."),
        ] {
            assert_eq!(Asked::of(question), asked, "{question}");
            assert!(asked.admits(admitted) && !asked.admits(refused), "{question}");
        }
        for (question, asked) in [
            ("How do I report phishing?", Asked::Procedure),
            ("Which documents do I bring?", Asked::List),
            ("If I resign, is my leave paid out?", Asked::YesOrNo),
            ("Is there a process for appeals?", Asked::YesOrNo),
            ("Can you tell me who signs contracts?", Asked::Other),
        ] {
            assert_eq!(Asked::of(question), asked, "{question}");
        }
    }
}
