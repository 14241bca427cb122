//! The expected answer type of an English question.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnswerType {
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

/// The first that matches the question sentence decides. Yes or no must stay last.
static QUESTION_PATTERNS: LazyLock<Vec<(AnswerType, Regex)>> = LazyLock::new(|| {
    use Measure::*;
    let patterns = [
        (AnswerType::Quantity(Frequency), r"\bhow (often|frequently)\b"),
        (
            AnswerType::Quantity(Duration),
            r"\bhow (long|soon|quickly|far (ahead|in advance)|many (\w+ )?PERIOD|much (\w+ ){0,2}(time|notice|warning|leave|vacation|holiday))\b",
        ),
        (AnswerType::Quantity(TimeOfDay), r"\bwhat time\b"),
        (
            AnswerType::Quantity(Money),
            r"\bhow (much|big|large)\b.*\bSPENDING|^what('s| is| does)? .*\b(cost|price|fee)\b",
        ),
        (
            AnswerType::Quantity(Any),
            r"\bhow (many|much|old|far|fast|big|large|early|late|high|tall)\b|\b(what|which) (year|percent(age)?|share|amount|fraction)\b|^what('s| is)? (the|my|our) ([^ ]+ ){0,3}(rate|amount|limit|cap|budget|maximum|minimum|most|percentage|ceiling)\b",
        ),
        (
            AnswerType::When,
            r"(^|, |by )when (is|are|was|were|do|does|did|can|must|should|will|am)\b|\b(what|which) (date|day|month)\b|\bdeadline\b",
        ),
        (
            AnswerType::Procedure,
            r"\bhow (do|can|should|would) (i|we|you|one|someone)\b|^how to\b|\b(steps|procedure|process)\b|\bwhat (do|should|must) (i|we) (need to |have to )?do\b|\bwalk me through\b",
        ),
        (
            AnswerType::List,
            r"\b(what|which) (are|were)\b|\b(all the|all of the|everything|list)\b|\b(what|which) (\w+ )?\w{2,}[a-rtv-z]s (do|does|are|can|must|should|will|have|count|need)\b",
        ),
        (
            AnswerType::YesOrNo,
            r"(^|, )(is|are|am|was|were|do|does|did|can|could|may|must|should|will|would|has|have)(n't)? |\b(know|wonder\w*|tell me|check) (if|whether) ",
        ),
    ];
    patterns.into_iter().map(|(answer_type, text)| (answer_type, pattern(text))).collect()
});

/// What an answer of each type contains.
static ANSWER_PATTERNS: LazyLock<Vec<(AnswerType, Regex)>> = LazyLock::new(|| {
    use Measure::*;
    let patterns = [
        (
            AnswerType::Quantity(Frequency),
            r"\b(every|each|per|once|twice|times|annual\w*|(hour|dai|night|month|year|quarter)ly|\w*weekly|first \w+ of)\b|\ba PERIOD",
        ),
        (
            AnswerType::Quantity(Duration),
            r"(NUMBER|\b(an?|same|next|full))\)?\+?[ -]?([a-z-]+ ){0,3}PERIOD|PERIOD[^|.]*: [^|]*NUMBER|\b(until|immediately|unlimited|indefinitely)\b",
        ),
        (
            AnswerType::Quantity(TimeOfDay),
            r"\d ?[ap]\.?m\b|\d[:.]\d\d|\b(noon|midday|midnight|o.clock)\b|\b(at|by|until|from) NUMBER",
        ),
        (
            AnswerType::Quantity(Money),
            r"[\p{Sc}%]|(?-i:\b[A-Z]{3} ?\d|\d ?[A-Z]{3}\b)|\d ?[pk]\b|\b(dollar|euro|pound|cent|percent|usd|eur|gbp|free|full|half|no (cost|charge))s?\b",
        ),
        (AnswerType::Quantity(Any), r"NUMBER|\b(all|full|free|an? PERIOD)\b"),
        (
            AnswerType::When,
            r"\d|CALENDAR|PERIOD|\b(before|after|when|once|until|during|upon|soon|every|if|immediately|noon|end of|\w+ly)\b",
        ),
    ];
    patterns.into_iter().map(|(answer_type, text)| (answer_type, pattern(text))).collect()
});

impl AnswerType {
    /// `sentence` is the question sentence alone, without the asker's situation.
    pub fn of(sentence: &str) -> Self {
        let sentence = sentence.to_lowercase().replace('’', "'");
        let opens_with = |words: &str| sentence.starts_with(words);
        let is_wh_question = (opens_with("wh") && !opens_with("when i")) || opens_with("how");
        let is_request =
            opens_with("can you") || opens_with("could you") || opens_with("do you know");
        let is_indirect_yes_or_no = sentence.contains(" if ") || sentence.contains(" whether ");
        let may_be_yes_or_no = !is_wh_question && (!is_request || is_indirect_yes_or_no);
        let may_be_other_type = !opens_as_yes_or_no(&sentence) || is_request;
        for (answer_type, pattern) in QUESTION_PATTERNS.iter() {
            let is_possible =
                if *answer_type == Self::YesOrNo { may_be_yes_or_no } else { may_be_other_type };
            if is_possible && pattern.is_match(&sentence) {
                return *answer_type;
            }
        }
        Self::Other
    }

    /// Whether the text contains an answer of this type. A type with no pattern always does.
    pub fn occurs_in(self, text: &str) -> bool {
        match ANSWER_PATTERNS.iter().find(|(answer_type, _)| *answer_type == self) {
            Some((_, pattern)) => pattern.is_match(text),
            None => true,
        }
    }

    pub fn is_quantity(self) -> bool {
        matches!(self, Self::Quantity(_))
    }

    pub fn wants_several(self) -> bool {
        matches!(self, Self::Procedure | Self::List)
    }
}

/// Whether the asker gives a figure or a day, in digits, and asks for another.
pub fn asks_to_work_out(question: &str) -> bool {
    static GIVES: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|[ $£€])\d|\btoday\b"));
    static ASKS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\b(how (much|many)|when|what('?s| is| do| does| will| would| date| day)|total|left|comes? to|adds? up)\b",
        )
    });
    GIVES.is_match(question) && ASKS.is_match(question)
}

/// Whether the question asks who does a thing, and the text says only that it is done.
pub fn leaves_out_who(text: &str, question: &str, stem: impl Fn(&str) -> String) -> bool {
    static WHO: LazyLock<Regex> = LazyLock::new(|| pattern(r"^who (?P<verb>\w+(s|ed))\b"));
    static PASSIVE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\b(is|are|was|were|be|been) (\w+ly )?(?P<verb>\w+)(?P<rest>[^.]*)")
    });
    let Some(asked) = WHO.captures(question) else { return false };
    PASSIVE.captures_iter(text).any(|found| {
        stem(&found["verb"]) == stem(&asked["verb"]) && !found["rest"].contains(" by ")
    })
}

fn opens_as_yes_or_no(sentence: &str) -> bool {
    let Some((_, yes_or_no)) = QUESTION_PATTERNS.last() else { return false };
    yes_or_no.find(sentence).is_some_and(|found| found.start() == 0)
}

#[cfg(test)]
mod tests {
    use super::Measure::*;
    use super::*;

    #[test]
    fn a_question_asks_for_a_kind_of_answer() {
        for (question, answer_type, admitted, refused) in [
            (
                "How many sick days do I get?",
                AnswerType::Quantity(Duration),
                "ten paid days",
                "Ask 2 leads.",
            ),
            (
                "How much does a permit cost?",
                AnswerType::Quantity(Money),
                "It is €12.",
                "It lasts 12 months.",
            ),
            (
                "What time does the desk close?",
                AnswerType::Quantity(TimeOfDay),
                "5:30 p.m.",
                "On the 2nd Monday.",
            ),
            (
                "how often are the vans washed",
                AnswerType::Quantity(Frequency),
                "Twice a month.",
                "By 2 people.",
            ),
            ("What's the floor limit?", AnswerType::Quantity(Any), "Forty desks.", "It is strict."),
            ("When is the fair?", AnswerType::When, "In May.", "You may go."),
            ("What is the fee?", AnswerType::Quantity(Money), "CHF 40", "Room 40"),
            ("When is the retreat?", AnswerType::When, "In September.", "In the hills."),
        ] {
            assert_eq!(AnswerType::of(question), answer_type, "{question}");
            assert!(
                answer_type.occurs_in(admitted) && !answer_type.occurs_in(refused),
                "{question}"
            );
        }
        for (question, answer_type) in [
            ("How do I report phishing?", AnswerType::Procedure),
            ("Which documents do I bring?", AnswerType::List),
            ("If I resign, is my leave paid out?", AnswerType::YesOrNo),
            ("Is there a process for appeals?", AnswerType::YesOrNo),
            ("Can you tell me who signs contracts?", AnswerType::Other),
        ] {
            assert_eq!(AnswerType::of(question), answer_type, "{question}");
        }
    }
}
