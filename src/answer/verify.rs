//! Checks that a generated answer is faithful to its evidence: first by comparing words, then by
//! the judge's entailment. Only the generator's text is used, so the check holds for any generator.

use anyhow::Result;

use super::judge::{answers_prompt, entailment_prompt};
use super::question::Question;
use crate::language::english::numerals::in_digits;
use crate::language::english::qualifiers::{
    bounds_a_tier, conditions, is_refusal, qualifiers, stays_in_its_clause,
};
use crate::language::english::ranges::{self, Fit};
use crate::language::english::roles::{
    describes_the_asker, groups_of_staff, is_modal, may_be_the_asker, precedes_verb,
};
use crate::language::{Language, numbers};
use crate::model::Judge;
use crate::text::words;

/// An answer may have this many ordinary words that neither the evidence nor the question has.
const MAX_NEW_WORDS: usize = 1;
const MIN_WORDS: usize = 3;
/// The judge's minimum logits for "the evidence entails it" and for "it answers the question".
const MIN_ENTAILMENT_LOGIT: f32 = 2.0;
const MIN_ANSWERS_LOGIT: f32 = 0.0;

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
    let prompts = [
        entailment_prompt(&premise, answer),
        answers_prompt(&in_context, question.query.question_sentence()),
    ];
    let logits = judge.yes_logits(&prompts)?;
    Ok(if logits[0] < MIN_ENTAILMENT_LOGIT {
        Some("the evidence does not entail it")
    } else {
        (logits[1] < MIN_ANSWERS_LOGIT).then_some("it does not answer the question")
    })
}

/// The judge overlooks a dropped condition, and "Staff get 10 days" made from "Interns get 10
/// days". So figures, names, subjects and conditions must match the evidence literally.
fn literal_fault(answer: &str, evidence: &Evidence, question: Question) -> Option<&'static str> {
    let Evidence { statement, lead_in, heading, span } = *evidence;
    let [answer, statement, key_span] =
        [answer, statement, span.unwrap_or(statement)].map(in_digits);
    let (answer, statement, key_span) = (answer.as_str(), statement.as_str(), key_span.as_str());
    let language = question.language;
    let source = format!("{heading} {statement}");
    let [answer_stems, evidence_stems, question_stems] =
        [answer, &source, question.text()].map(|text| language.stems(text));
    let answer_keeps = |text: &str| {
        language.content_words(text).iter().all(|word| answer_stems.matches(&language.stem(word)))
    };
    let mut new_words = language.content_words(answer);
    new_words.retain(|word| !evidence_stems.matches(&language.stem(word)));
    let is_in_question = |word: &&str| question_stems.matches(&language.stem(word));
    let is_swapped_in = |word: &&str| {
        is_in_question(word) && replaces_a_modifier(word, answer, statement, language)
    };
    let is_name = |word: &&str| word.starts_with(char::is_uppercase) && !answer.starts_with(*word);
    let opening = words(answer).next().unwrap_or_default().to_lowercase();
    // "The team consists of Kim" is what comes of repeating a lead-in before one of its items.
    let mut lead_in_words = language.content_words(lead_in.unwrap_or_default());
    lead_in_words.retain(|word| !is_in_question(word));
    let repeats_lead_in =
        2 * lead_in_words.iter().filter(|word| answer_keeps(word)).count() > lead_in_words.len();
    let is_askers_group = |group: &str| words(group).all(|word| is_in_question(&word));
    let drops_a_group =
        groups_of_staff(statement).any(|group| !answer_keeps(group) && !is_askers_group(group));

    let answer_words = language.content_words(answer);
    // A copy is rejected so that it is shown as the quotation that it is.
    let is_copy = answer_words == language.content_words(statement);
    let answer_type = question.answer_type;
    let has_wrong_type = !answer_type.occurs_in(answer) && answer_type.occurs_in(statement);
    let invents_number = !numbers(answer).is_subset(&numbers(&source));
    let invented_words = new_words.iter().filter(|word| !is_in_question(word)).count();
    let keeps_key_span = answer_keeps(key_span) && numbers(key_span).is_subset(&numbers(answer));

    let faults = [
        (is_refusal(answer), "it is a refusal"),
        (is_copy, "it only repeats the evidence"),
        (words(answer).count() < MIN_WORDS, "it is no sentence"),
        (answer_words.iter().all(is_in_question), "it adds nothing to the question"),
        (answer.ends_with([':', '?']), "it only introduces an answer"),
        (["yes", "no"].contains(&opening.as_str()), "it opens with a yes or no"),
        (has_wrong_type, "it is not the kind of thing asked for"),
        (invents_number, "it has a figure that the evidence lacks"),
        (
            new_words.iter().any(is_swapped_in),
            "it puts the question's subject in the place of the evidence's",
        ),
        (new_words.iter().any(is_name), "it has a name that the evidence lacks"),
        (invented_words > MAX_NEW_WORDS, "it has words that the evidence lacks"),
        (changes_actor_to_you(answer, statement, language), "it says \"you\" for someone else"),
        (repeats_lead_in, "it gives one item as the whole list"),
        (!keeps_qualifiers(answer, statement, question), "it adds or drops a negation or a limit"),
        (!conditions(statement).all(answer_keeps), "it drops a condition"),
        (drops_a_group, "it says of everyone what holds for some"),
        (!keeps_key_span, "it misses the point of the evidence"),
    ];
    faults.into_iter().find_map(|(found, fault)| found.then_some(fault))
}

/// Whether the answer adds no negation, condition or limit, and drops none that affects it.
fn keeps_qualifiers(answer: &str, evidence: &str, question: Question) -> bool {
    let language = question.language;
    let (own, answer_stems) = (qualifiers(answer), language.stems(answer));
    let is_in_tier = ranges::fit(question.text(), evidence) == Fit::Inside;
    let keeps_those_of = |clause: &str| {
        let words = language.content_words(clause);
        let is_left_out = !words.iter().any(|word| answer_stems.matches(&language.stem(word)));
        // What holds for all holds for the asker, and so does a tier that the asker is in.
        let may_drop = |limit: &str| {
            let is_met_by_asker = limit == "all" || (is_in_tier && bounds_a_tier(limit));
            let goes_with_its_clause = is_left_out && stays_in_its_clause(limit);
            is_met_by_asker || goes_with_its_clause
        };
        qualifiers(clause).iter().all(|limit| own.contains(limit) || may_drop(limit))
    };
    own.is_subset(&qualifiers(evidence)) && evidence.split(", ").all(keeps_those_of)
}

/// Whether the answer has `word` where the evidence has another: "the staging database" for "the
/// production database". A replaced verb is left to the judge.
fn replaces_a_modifier(word: &str, answer: &str, evidence: &str, language: &Language) -> bool {
    let answer_stems = language.stems(answer);
    let [answer, evidence] = [answer, evidence].map(|text| Vec::from_iter(words(text)));
    let follows_dropped_word = |next: &str| {
        evidence.windows(2).any(|pair| {
            let is_dropped =
                !language.is_stop_word(pair[0]) && !answer_stems.matches(&language.stem(pair[0]));
            is_dropped && language.stem(pair[1]) == language.stem(next)
        })
    };
    let is_verb = answer.windows(2).any(|pair| pair[1] == word && precedes_verb(pair[0]));
    !is_verb && answer.windows(2).any(|pair| pair[0] == word && follows_dropped_word(pair[1]))
}

/// Whether "you" do what the evidence has someone else do: "You pay" for "The company pays".
fn changes_actor_to_you(answer: &str, evidence: &str, language: &Language) -> bool {
    let is_you = |word: &&str| word.eq_ignore_ascii_case("you");
    let clauses = evidence.split([',', ';', ':']).filter(|clause| !describes_the_asker(clause));
    let evidence = Vec::from_iter(clauses.flat_map(words).filter(|word| !is_modal(word)));
    let answer = Vec::from_iter(words(answer).filter(|word| !is_modal(word)));
    let is_someone_else = |actor: &str| {
        let is_third_party = !language.is_stop_word(actor) && !may_be_the_asker(actor);
        actor.eq_ignore_ascii_case("we") || is_third_party
    };
    let has_own_verb = |pair: &&[&str]| is_you(&pair[0]) && !pair[1].eq_ignore_ascii_case("be");
    answer.windows(2).filter(has_own_verb).any(|own| {
        let is_same_verb = |pair: &&[&str]| language.stem(pair[1]) == language.stem(own[1]);
        evidence.windows(2).filter(is_same_verb).any(|pair| is_someone_else(pair[0]))
    })
}
