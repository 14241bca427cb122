//! Holds a generated answer against its evidence, word for word and then by the judge. It uses
//! nothing of the generator but its text.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::judge::{answers_prompt, entailment_prompt};
use super::question::Question;
use crate::document::words;
use crate::english::numerals::in_digits;
use crate::english::qualifiers::{
    bounds_a_tier, conditions, is_refusal, qualifiers, stays_in_its_clause,
};
use crate::english::ranges::{self, Fit};
use crate::english::roles::{
    describes_the_asker, groups_of_staff, is_modal, may_be_the_asker, precedes_verb,
};
use crate::model::Judge;
use crate::retrieve::language::Language;

/// An answer may have this many ordinary words that neither the evidence nor the question has.
const MOST_NEW_WORDS: usize = 1;
const FEWEST_WORDS: usize = 3;
/// The judge's least logits for "the evidence entails it" and for "it answers the question".
const ENTAILED: f32 = 2.0;
const ANSWERS: f32 = 0.0;

static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9]+(?:[.,:][0-9]+)*|[\p{Sc}%]").expect("a valid pattern"));

pub struct Evidence<'a> {
    /// The sentence with its lead-in and antecedent.
    pub statement: &'a str,
    /// If the sentence is an item of a list, what introduces the list.
    pub lead_in: Option<&'a str>,
    /// The headings above it.
    pub heading: &'a str,
    /// The words that the span reader takes for the answer.
    pub span: Option<&'a str>,
}

/// Why the answer may not be shown, if there is a reason.
pub fn fault(
    answer: &str,
    evidence: &Evidence,
    question: Question,
    judge: &dyn Judge,
) -> Result<Option<&'static str>> {
    if let Some(fault) = literal_fault(answer, evidence, question) {
        return Ok(Some(fault));
    }
    let premise = format!("{}: {}", evidence.heading, evidence.statement);
    let in_context = format!("{}: {answer}", evidence.heading);
    let prompts =
        [entailment_prompt(&premise, answer), answers_prompt(&in_context, question.query.asking())];
    let logits = judge.yes_logits(&prompts)?;
    Ok(if logits[0] < ENTAILED {
        Some("the evidence does not entail it")
    } else {
        (logits[1] < ANSWERS).then_some("it does not answer the question")
    })
}

/// The judge misses a dropped condition, and the question's subject put on another's figure. So
/// figures, names, subjects and conditions must be the evidence's own, letter for letter.
fn literal_fault(answer: &str, evidence: &Evidence, question: Question) -> Option<&'static str> {
    let Evidence { statement, lead_in, heading, span } = *evidence;
    let [answer, statement, point] = [answer, statement, span.unwrap_or(statement)].map(in_digits);
    let (answer, statement, point) = (answer.as_str(), statement.as_str(), point.as_str());
    let language = question.language;
    let source = format!("{heading} {statement}");
    let [said, stated, asked] = [answer, &source, question.text()].map(|text| language.stems(text));
    let keeps = |text: &str| {
        language.content_words(text).iter().all(|word| said.holds(&language.stem(word)))
    };
    let mut new_words = language.content_words(answer);
    new_words.retain(|word| !stated.holds(&language.stem(word)));
    let is_asked = |word: &&str| asked.holds(&language.stem(word));
    let is_swapped_in = |word: &&str| {
        is_asked(word) && takes_the_place_of_another(word, answer, statement, language)
    };
    let is_name = |word: &&str| word.starts_with(char::is_uppercase) && !answer.starts_with(*word);
    let opening = words(answer).next().unwrap_or_default().to_lowercase();
    // "The team consists of Kim" is what comes of repeating a lead-in before one of its items.
    let mut of_lead_in = language.content_words(lead_in.unwrap_or_default());
    of_lead_in.retain(|word| !is_asked(word));
    let repeats_lead_in =
        2 * of_lead_in.iter().filter(|word| keeps(word)).count() > of_lead_in.len();
    let is_askers_group = |group: &str| words(group).all(|word| is_asked(&word));
    let drops_a_group =
        groups_of_staff(statement).any(|group| !keeps(group) && !is_askers_group(group));

    let faults = [
        (is_refusal(answer), "it is a refusal"),
        // A copy is shown as the quotation that it is.
        (
            language.content_words(answer) == language.content_words(statement),
            "it only repeats the evidence",
        ),
        (words(answer).count() < FEWEST_WORDS, "it is no sentence"),
        (language.content_words(answer).iter().all(is_asked), "it adds nothing to the question"),
        (answer.ends_with([':', '?']), "it only introduces an answer"),
        (["yes", "no"].contains(&opening.as_str()), "it opens with a yes or no"),
        (
            !question.asked.admits(answer) && question.asked.admits(statement),
            "it is not the kind of thing asked for",
        ),
        (!numbers(answer).is_subset(&numbers(&source)), "it has a figure that the evidence lacks"),
        (
            new_words.iter().any(is_swapped_in),
            "it puts the question's subject in the place of the evidence's",
        ),
        (new_words.iter().any(is_name), "it has a name that the evidence lacks"),
        (
            new_words.iter().filter(|word| !is_asked(word)).count() > MOST_NEW_WORDS,
            "it has words that the evidence lacks",
        ),
        (
            gives_the_asker_anothers_part(answer, statement, language),
            "it says \"you\" for someone else",
        ),
        (repeats_lead_in, "it gives one item as the whole list"),
        (!keeps_qualifiers(answer, statement, question), "it adds or drops a negation or a limit"),
        (!conditions(statement).all(keeps), "it drops a condition"),
        (drops_a_group, "it says of everyone what holds for some"),
        (
            !keeps(point) || !numbers(point).is_subset(&numbers(answer)),
            "it misses the point of the evidence",
        ),
    ];
    faults.into_iter().find_map(|(found, fault)| found.then_some(fault))
}

/// Whether the answer has no negation, condition or limit of its own, and all of the evidence's
/// that bear on it.
fn keeps_qualifiers(answer: &str, evidence: &str, question: Question) -> bool {
    let language = question.language;
    let (own, said) = (qualifiers(answer), language.stems(answer));
    let is_in_tier = ranges::fit(question.text(), evidence) == Fit::Inside;
    let keeps_those_of = |clause: &str| {
        let words = language.content_words(clause);
        let is_left_out = !words.iter().any(|word| said.holds(&language.stem(word)));
        // What holds for all holds for the asker, and so does a tier that the asker is in.
        let may_drop = |limit: &str| {
            limit == "all"
                || is_in_tier && bounds_a_tier(limit)
                || is_left_out && stays_in_its_clause(limit)
        };
        qualifiers(clause).iter().all(|limit| own.contains(limit) || may_drop(limit))
    };
    own.is_subset(&qualifiers(evidence)) && evidence.split(", ").all(keeps_those_of)
}

/// Whether the word stands before one that follows a dropped word in the evidence, as "staging"
/// does in "the staging database" if the evidence has "the production database". Another verb
/// is left to the judge.
fn takes_the_place_of_another(
    word: &str,
    answer: &str,
    evidence: &str,
    language: &Language,
) -> bool {
    let said = language.stems(answer);
    let [answer, evidence] = [answer, evidence].map(|text| Vec::from_iter(words(text)));
    let follows_dropped_word = |next: &str| {
        evidence.windows(2).any(|pair| {
            let is_dropped =
                !language.is_stop_word(pair[0]) && !said.holds(&language.stem(pair[0]));
            is_dropped && language.stem(pair[1]) == language.stem(next)
        })
    };
    let is_verb = answer.windows(2).any(|pair| pair[1] == word && precedes_verb(pair[0]));
    !is_verb && answer.windows(2).any(|pair| pair[0] == word && follows_dropped_word(pair[1]))
}

/// Whether "you" do what the evidence has someone else do: "You pay" for "The company pays".
fn gives_the_asker_anothers_part(answer: &str, evidence: &str, language: &Language) -> bool {
    let is_you = |word: &&str| word.eq_ignore_ascii_case("you");
    let clauses = evidence.split([',', ';', ':']).filter(|clause| !describes_the_asker(clause));
    let evidence = Vec::from_iter(clauses.flat_map(words).filter(|word| !is_modal(word)));
    let answer = Vec::from_iter(words(answer).filter(|word| !is_modal(word)));
    let is_someone_else = |actor: &str| {
        actor.eq_ignore_ascii_case("we")
            || !language.is_stop_word(actor) && !may_be_the_asker(actor)
    };
    let has_own_verb = |pair: &&[&str]| is_you(&pair[0]) && !pair[1].eq_ignore_ascii_case("be");
    answer.windows(2).filter(has_own_verb).any(|own| {
        let is_same_verb = |pair: &&[&str]| language.stem(pair[1]) == language.stem(own[1]);
        evidence.windows(2).filter(is_same_verb).any(|pair| is_someone_else(pair[0]))
    })
}

/// The text's figures and their signs. "1,200" is "1200", but "1,5" is not "15".
pub fn numbers(text: &str) -> BTreeSet<String> {
    let plain = |figure: &str| {
        let whole_part = figure.split('.').next().unwrap_or_default();
        let has_thousands = whole_part.split(',').skip(1).all(|group| group.len() == 3);
        if has_thousands { figure.replace(',', "") } else { figure.to_owned() }
    };
    NUMBER.find_iter(text).map(|figure| plain(figure.as_str())).collect()
}
