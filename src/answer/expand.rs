//! Expands the chosen candidate with the context that a quotation needs to keep its meaning: the
//! lead-in, the rest of a schedule, or an exception that follows.
//!
//! A *schedule* is a short list or table whose items are tiers, such as leave by years of service.

use super::candidate::Candidate;
use super::parts::{Part, parts_of, plain_text};
use super::question::Question;
use super::unit::{Shape, Unit};
use crate::document::Sentence;
use crate::language::english::answer_type::AnswerType;
use crate::language::english::qualifiers::{forbids, negates, opens_example, revises};
use crate::language::english::ranges::{self, Fit};
use crate::language::english::references::points_ahead;
use crate::text::{word_count, words};

const MAX_LIST_WORDS: usize = 235;
/// A longer list is for looking up one item, and is not quoted as a schedule.
const MAX_SCHEDULE_ITEMS: usize = 8;

pub struct Quotation {
    /// What is cited.
    pub unit: Unit,
    pub parts: Vec<Part>,
    pub warning: Option<Warning>,
    /// The next sentence qualifies this one, and is quoted with it.
    pub has_exception: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning {
    Example,
    /// The list is too long to show. `first` is the first sentence that is not shown.
    ItemsLeftOut {
        count: usize,
        perhaps_more: bool,
        first: Box<Sentence>,
    },
}

impl Quotation {
    pub fn text(&self) -> String {
        plain_text(&self.parts)
    }
}

pub fn expand(candidate: &Candidate, question: Question) -> Quotation {
    let unit = &candidate.unit;
    let whole = match unit.shape {
        Shape::Sentence => schedule(candidate, question),
        _ => Some(unit.clone()),
    };
    let Some(mut whole) = whole else { return quote_sentence(candidate, question) };
    // One item with its sub-items must not pass for the list that was asked for.
    let item = whole.single_sentences().next();
    if question.answer_type.wants_several()
        && whole.shape == Shape::List
        && let Some(item) = item
        && let Some(outer) = item.own_list().filter(|outer| !outer.is_same_as(&whole))
        && !item.rest_of_list().is_some_and(|rest| question.has_term_only_in(&item.text(), &rest))
    {
        whole = outer;
    }
    if question.answer_type == AnswerType::Procedure
        && whole.is_numbered()
        && let Some(steps) = whole.steps()
    {
        whole = steps;
    }
    quote_whole(whole, candidate, question)
}

/// Whether the sentence is no answer without the list or code after it, which is a unit of its own.
pub fn only_introduces(unit: &Unit, question: Question) -> bool {
    let Sentence { text, list, .. } = unit.first();
    let leads_on = points_ahead(text) || text.ends_with(char::is_alphanumeric);
    let is_unfinished = text.ends_with(':') || (list.is_none() && leads_on);
    let has_asked_figure = question.answer_type.is_quantity()
        && question.answer_type.occurs_in(text)
        && text.contains(char::is_numeric);
    let needs_code = is_unfinished || question.answer_type == AnswerType::Procedure;
    let opens_list = unit.opened_list().is_some_and(|list| list.overlaps(unit));
    let introduces_code = needs_code && unit.code().is_some();
    let introduces_list = is_unfinished && opens_list && !has_asked_figure;
    introduces_code || introduces_list
}

/// The schedule that the sentence is one tier of, unless the question picks that tier.
fn schedule(candidate: &Candidate, question: Question) -> Option<Unit> {
    let (own, list) = (candidate.unit.first(), candidate.unit.own_list()?);
    let is_sibling = |sentence: &&Sentence| {
        sentence.list == own.list && sentence.depth == own.depth && sentence.opens_block()
    };
    let items: Vec<&Sentence> = list.sentences().iter().filter(is_sibling).collect();
    let tiers = items.iter().filter(|item| has_numeric_label(item)).count();
    let are_two_thirds_tiers = 3 * tiers >= 2 * items.len();
    let is_schedule = (2..=MAX_SCHEDULE_ITEMS).contains(&items.len()) && are_two_thirds_tiers;

    let other_items = candidate.unit.rest_of_list()?;
    let fit = if question.english { ranges::fit(question.text(), &own.text) } else { Fit::Unknown };
    let is_picked = match fit {
        Fit::Inside => true,
        Fit::Outside => false,
        Fit::Unknown => question.has_term_only_in(&own.text, &other_items),
    };
    (is_schedule && !is_picked && question.answer_type != AnswerType::YesOrNo).then_some(list)
}

/// Whether the first cell, or the text before a colon, is short and has a number: "5 to 9 years".
fn has_numeric_label(item: &Sentence) -> bool {
    const MAX_LABEL_WORDS: usize = 15;
    let separator = if item.is_row() { " | " } else { ": " };
    let label = item.text.split(separator).next().unwrap_or_default();
    label.contains(char::is_numeric) && word_count(label) <= MAX_LABEL_WORDS
}

/// What must be read first: the lead-ins of its lists, and a heading that it completes or answers.
fn preamble(unit: &Unit, question: Question) -> Vec<String> {
    /// A sentence this short makes no sense without the question in its heading.
    const MAX_SHORT_REPLY_WORDS: usize = 6;
    let own = unit.first();
    let reverses = |text: &str| question.english && forbids(text);
    let mut lines = Vec::new();
    for Sentence { text, .. } in unit.lead_ins() {
        let is_unfinished = !text.ends_with(['.', '!']);
        if is_unfinished || (points_ahead(text) && reverses(text)) {
            lines.push(text.clone());
        }
    }

    let heading = own.own_heading();
    let is_only_title = unit.shape == Shape::List && lines.is_empty() && !heading.is_empty();
    let heading_introduces_list =
        own.list.is_some() && (heading.ends_with(':') || reverses(heading) || is_only_title);
    let is_short_reply = word_count(&own.text) <= MAX_SHORT_REPLY_WORDS
        || matches!(words(&own.text).next(), Some("Yes" | "No"));
    let answers_heading = is_short_reply && heading.ends_with('?');
    if unit.shape != Shape::Steps && (heading_introduces_list || answers_heading) {
        let colon = if heading.ends_with([':', '?', '.', '!']) { "" } else { ":" };
        lines.insert(0, format!("{heading}{colon}"));
    }
    lines
}

/// Quotes as many whole items as fit.
fn quote_whole(unit: Unit, candidate: &Candidate, question: Question) -> Quotation {
    let (sentences, preamble) = (unit.sentences(), preamble(&unit, question));
    let parts_up_to = |end: usize| {
        let mut parts = Vec::from_iter(preamble.iter().map(Part::text));
        parts.extend(parts_of(&sentences[..end]));
        parts
    };
    let opens_block = |at: &usize| sentences.get(*at).is_none_or(|next| next.opens_block());
    let fits = |end: &usize| word_count(&plain_text(&parts_up_to(*end))) <= MAX_LIST_WORDS;
    let end = (1..=sentences.len()).filter(opens_block).take_while(fits).last().unwrap_or(1);
    let mut parts = parts_up_to(end);
    if let Some(first_left_out) = sentences.get(end) {
        let count = (end..sentences.len()).filter(opens_block).count().max(1);
        let perhaps_more = unit.may_be_truncated(candidate.passage());
        let at_least = if perhaps_more { "at least " } else { "" };
        parts.push(Part::text(format!("… and {at_least}{count} more")));
        let first = Box::new(first_left_out.clone());
        let warning = Some(Warning::ItemsLeftOut { count, perhaps_more, first });
        return Quotation { unit: unit.first_sentences(end), parts, warning, has_exception: false };
    }
    if question.english
        && let Some(next) = unit.next()
        && revises(&next.text)
    {
        parts.push(Part::text(&next.text));
        return Quotation { unit: unit.with_next(), parts, warning: None, has_exception: true };
    }
    Quotation { unit, parts, warning: None, has_exception: false }
}

/// The sentence on one line with its preamble, its antecedent and its exception.
fn quote_sentence(candidate: &Candidate, question: Question) -> Quotation {
    let mut lines = preamble(&candidate.unit, question);
    let antecedent = candidate.antecedent.as_ref().map(|antecedent| antecedent.text.clone());
    lines.extend(antecedent.filter(|antecedent| !lines.contains(antecedent)));
    let exception = exception(candidate, question);
    lines.extend([candidate.unit.text()].into_iter().chain(exception.map(str::to_owned)));
    Quotation {
        unit: exception.map_or_else(|| candidate.unit.clone(), |_| candidate.unit.with_next()),
        parts: vec![Part::text(lines.join(" "))],
        warning: (question.english && is_in_example(candidate)).then_some(Warning::Example),
        has_exception: exception.is_some(),
    }
}

/// The next sentence, if it revises this one, or makes an exception for something that the
/// question names.
fn exception<'a>(candidate: &'a Candidate, question: Question) -> Option<&'a str> {
    if !question.english {
        return None;
    }
    let (own, next) = (candidate.unit.first(), candidate.unit.next()?);
    let is_same_paragraph = next.block == own.block;
    let is_prose = own.list.is_none() && next.list.is_none();
    // For a yes or no, what is said of the asker's own day or group can overturn the general rule.
    let may_except = negates(&next.text) || question.answer_type == AnswerType::YesOrNo;
    let excepts_the_asker = is_same_paragraph
        && may_except
        && question.has_term_only_in(&next.text, &candidate.in_context);
    let is_revision = (is_same_paragraph || is_prose) && revises(&next.text);
    (excepts_the_asker || is_revision).then_some(&next.text)
}

/// Whether it sets up an example, or goes on with one that its paragraph or antecedent began.
fn is_in_example(candidate: &Candidate) -> bool {
    let own = candidate.unit.first();
    let sentences =
        [candidate.unit.sentence_by_number(own.block), candidate.antecedent.as_ref(), Some(own)];
    sentences.into_iter().flatten().any(|sentence| opens_example(&sentence.text))
}
