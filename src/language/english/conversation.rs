//! Small talk around a question, and the ellipses and pronouns that make one a follow-up.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

const GREETING: &str =
    r"(hi|hello|hey|hiya|(good )?(morning|afternoon|evening))( there| all| team| everyone| folks)?";
const THANKS: &str = r"((ok|okay|great|perfect|cool|many) )?(thanks?( you)?|thx|cheers)( (so|very) much| a lot| again| in advance| for (your|the|any) \w+)*";
const OTHER_COURTESY: &str = r"(so )?(sorry|apologies)( (to|for|if) [^,.!?]{1,40})?|(just )?(a |one )?(quick|silly) (question|one)|(i )?hope (you|all|this)[^,.!?]{1,40}|how are you( doing| today)?|ok|okay|great|perfect|got it|(good)?bye|please";
const AUXILIARY: &str = r"(is|are|am|was|do|does|did|can|could|may|must|should|will|would)";
const WH_WORD: &str = r"(wh(at|en|ere|ich|o|y)|how)";

/// A whole clause of courtesy, with the punctuation after it.
static COURTESY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"^(but )?({GREETING}|{THANKS}|{OTHER_COURTESY})( but)?[^\pL\pN]*$"))
});
static THANKING: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"\b{THANKS}\b")));
/// What introduces a reported question: "I was wondering how…", "do you know who…".
static REPORTING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(,? (so|and|but) )?\b((i('m| am| was)? )?(just )?(wonder(ing|ed)?|want(ed)? to (know|ask|check))|i'd like to know|(can|could) (you|someone) (please )?(tell|remind) me|(do you|does any(one|body)) (happen to )?know),? (?P<question>{WH_WORD}\b)"
    ))
});
static SECOND_QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r",? and (also,? )?(?P<question>{WH_WORD}( \w+){{0,3}} {AUXILIARY}\b|{WH_WORD}'s|who \w+s\b|{AUXILIARY} (i|we|you|it|they|there|the|my)\b)"
    ))
});
static OPENS_QUESTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^({WH_WORD}|{AUXILIARY})\b")));
static HAS_QUESTION_WORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"\b{WH_WORD}\b|(^|, ){AUXILIARY}\b")));
/// The words that ask for a summary, which are no part of its topic.
static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(^|\b(you|please|pls) )(summari[sz]e|sum up)\b|\b(main|key) points (of|in|on)\b",
        r"|\b(tl;?dr|in a nutshell|in (short|brief)|(short|quick) version)\b",
        r"|(^|\b(give me|gimme|need|want|get|what'?s|what is) (an?|the) (\w+ )?)(quick |short )?(summary|overview|run-?down|gist|low-?down|basics)\b",
        r"|\b(summary|overview|run-?down)\W*$|^(tell me|what (do|should) i (need to )?know) about\b",
        r"| (page|policy|document|file|section|chapter|guide) say\W*$",
    ))
});
static COMPARING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(vs|versus|diff|differen(ce|t)s?|differ|compared?|same (thing|as))\b| or .*\bwhich\b",
    )
});
static ADDS_QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(\band (also )?|\? )({WH_WORD}'?s?|{AUXILIARY} (i|we|it|they|there|the|my))\b"
    ))
});
static ASKS_FOR_REST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^((and|ok|can you|could you|please),? )*((show|give|tell)( me)? |what'?s |what is |what are )?(the rest|more|all of (it|them)|the whole (thing|list|section)|go on|continue)( of (it|them|the \w+))?( please)?\W*$",
    )
});
static ASKS_FOR_SOURCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^((and|ok|but),? )*(where('?s| is| does| did) (it|that|this|you|the handbook) (say|said|written|from|come from|get|find|read)( that| this| so| it| from)*|(what'?s |what is |show me )?(the |your )?source|says who|how do you know( that)?|which page( is (that|it)( on)?)?)\W*$",
    )
});
static ELLIPSIS: LazyLock<Regex> = LazyLock::new(|| {
    let opening =
        r"(?:(?:and|but|so|ok),? )?(?:what|how) about |(?:and|but),? |same (?:question )?";
    pattern(&format!(r"^(?:{opening})(?P<rest>.+?)\W*$|^(?P<bare>(?:for|in|at|with) .+?)\W*$"))
});
/// In lower case only, since "IT" is a name.
static PRONOUN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-i)\b(it|its|they|them|their)\b|\b(that|this|those|these|one)(\s*\?|$| (cost|take|apply|need|mean|include)\b)",
    )
});
/// The dummy "it" of "is it possible to" and "how long does it take to".
static DUMMY_IT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bit \w+ (to|for|if|that) \w"));
/// A comparison just before a number: the "above " of "above 250".
pub static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(above|below|over|under|before|after|up to|at least|at most|(more|less|fewer) than) $",
    )
});

/// The text without its greetings, apologies and thanks, and with a reported question as a
/// sentence of its own. Nothing is left of pure small talk.
pub fn without_courtesy(text: &str) -> String {
    let clauses = text.split_inclusive([',', '.', '!', '?', ':', '–', '—']);
    let kept: String = clauses.filter(|clause| !COURTESY.is_match(clause.trim())).collect();
    let kept = kept.trim().trim_end_matches(',');
    let Some(found) = REPORTING.captures(kept) else { return kept.to_owned() };
    let circumstances = kept[..found.get_match().start()].trim_end_matches([' ', ',', '.']);
    let (first, rest) = kept[start_of_question(&found)..].split_at(1);
    let question = first.to_uppercase() + rest;
    if circumstances.is_empty() { question } else { format!("{circumstances}. {question}") }
}

pub fn reply_to_small_talk(text: &str) -> &'static str {
    if THANKING.is_match(text) {
        "You're welcome. Ask again whenever you need to."
    } else {
        "I'm here to answer questions from the documents. What would you like to know?"
    }
}

/// The two questions of a sentence such as "How long is it, and who approves it?".
pub fn split_double_question(sentence: &str) -> Option<[String; 2]> {
    let found = SECOND_QUESTION.captures(sentence).filter(|_| opens_question(sentence))?;
    let first = &sentence[..found.get_match().start()];
    Some([format!("{first}?"), sentence[start_of_question(&found)..].to_owned()])
}

fn start_of_question(found: &regex::Captures) -> usize {
    found.name("question").map_or(0, |question| question.start())
}

pub fn opens_question(sentence: &str) -> bool {
    OPENS_QUESTION.is_match(sentence)
}

/// If it asks for a summary, or for what a whole page says, the rest of its words.
pub fn summary_topic(text: &str) -> Option<String> {
    SUMMARY.is_match(text).then(|| SUMMARY.replace_all(text, " ").trim().to_owned())
}

pub fn compares(text: &str) -> bool {
    COMPARING.is_match(text)
}

pub fn may_ask_two_things(text: &str) -> bool {
    ADDS_QUESTION.is_match(text)
}

/// A request about the last answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Revisit {
    Rest,
    Source,
}

pub fn revisit(text: &str) -> Option<Revisit> {
    let source = ASKS_FOR_SOURCE.is_match(text).then_some(Revisit::Source);
    source.or(ASKS_FOR_REST.is_match(text).then_some(Revisit::Rest))
}

/// The new phrase of an elliptical follow-up: the "for bikes" of "And for bikes?".
pub fn ellipsis(question: &str) -> Option<&str> {
    let found = ELLIPSIS.captures(question)?;
    let rest = found.name("rest").or(found.name("bare"))?.as_str();
    (!HAS_QUESTION_WORD.is_match(rest)).then_some(rest)
}

/// The bytes of the first pronoun that may stand for an earlier subject.
pub fn pronoun(question: &str) -> Option<Range<usize>> {
    let found = PRONOUN.captures(question).filter(|_| !DUMMY_IT.is_match(question))?;
    Some(found.get(1).or(found.get(2))?.range())
}

/// Whether the pronoun often has no antecedent: "Do they pay overtime?".
pub fn may_be_impersonal(pronoun: &str) -> bool {
    ["they", "their"].contains(&pronoun)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn courtesy_goes_and_the_circumstances_stay() {
        for (typed, kept) in [
            ("Hi there! Sorry to ask, when is payday? Thanks!", "when is payday?"),
            (
                "I'm moving house, so I was wondering who I should tell.",
                "I'm moving house. Who I should tell.",
            ),
            ("Can you tell me what it costs, please?", "What it costs"),
            ("Is 1,500.50 euros the limit at 9:30?", "Is 1,500.50 euros the limit at 9:30?"),
            ("Is Thanksgiving a holiday?", "Is Thanksgiving a holiday?"),
            ("ok, thank you so much :)", ":)"),
            ("Good morning!", ""),
        ] {
            assert_eq!(
                without_courtesy(typed).trim_matches([':', ')']),
                kept.trim_matches([':', ')'])
            );
        }
    }

    #[test]
    fn a_request_about_the_last_answer_has_no_topic_of_its_own() {
        assert_eq!(revisit("Show me the rest"), Some(Revisit::Rest));
        assert_eq!(revisit("where does it say that?"), Some(Revisit::Source));
        for question in ["Where is it held?", "Show me the rest areas", "Is there more leave?"] {
            assert_eq!(revisit(question), None, "{question}");
        }
    }

    #[test]
    fn only_two_whole_questions_are_split() {
        assert_eq!(
            split_double_question("When is payday and how do I get a payslip?").unwrap(),
            ["When is payday?", "how do I get a payslip?"]
        );
        for one in ["Who books hotels and flights?", "I broke my leg and what do I do?"] {
            assert_eq!(split_double_question(one), None, "{one}");
        }
    }

    #[test]
    fn a_question_about_one_fact_of_a_page_asks_for_no_overview() {
        for overview in ["Summarise the travel policy", "What does the parking page say?"] {
            assert!(summary_topic(overview).is_some(), "{overview}");
        }
        for fact in
            ["What does the parking page say about fines?", "Who writes the summary of a call?"]
        {
            assert!(summary_topic(fact).is_none(), "{fact}");
        }
    }
}
