//! From the chosen candidate to the whole of what must be quoted for it to mean what it does.

use super::candidate::Candidate;
use super::excerpt::{excerpt, word_count};
use super::parts::{Part, parts_of, plain_text};
use super::question::Question;
use super::unit::{Shape, Unit};
use crate::chunk::points_ahead;
use crate::document::{Sentence, words};
use crate::english::asked::Asked;
use crate::english::qualifiers::{forbids, negates, opens_example, qualifiers, revises};
use crate::english::ranges::{self, Fit};

/// An answer is read at a glance; the citation under it has the rest.
pub const LONGEST_QUOTE: usize = 49;
const LONGEST_LIST: usize = 235;
/// A longer list is a catalogue to look things up in, and no schedule.
const LONGEST_SCHEDULE: usize = 8;

pub struct Quotation {
    /// What is cited.
    pub unit: Unit,
    pub parts: Vec<Part>,
    pub warning: Option<Warning>,
    /// The next sentence qualifies this one, so neither may be restated alone.
    pub has_exception: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning {
    Example,
    ConditionLeftOut,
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
    match whole {
        Some(whole) => {
            let steps =
                whole.steps().filter(|_| question.asked == Asked::Procedure && is_numbered(&whole));
            quote_whole(steps.unwrap_or(whole), candidate, question)
        }
        None => quote_sentence(candidate, question),
    }
}

fn is_numbered(list: &Unit) -> bool {
    list.shape == Shape::List
        && list.sentences().iter().any(|sentence| sentence.bullet().ends_with('.'))
}

/// Whether the sentence is no answer without the list or code after it, which is a unit of its own.
pub fn only_introduces(unit: &Unit, question: Question) -> bool {
    let Sentence { text, list, .. } = unit.first();
    let leads_on = points_ahead(text) || text.ends_with(char::is_alphanumeric);
    let is_unfinished = text.ends_with(':') || list.is_none() && leads_on;
    let holds_the_figure = question.asked.is_quantity()
        && question.asked.admits(text)
        && text.contains(char::is_numeric);
    let needs_code = is_unfinished || question.asked == Asked::Procedure;
    let opens_list = unit.opened_list().is_some_and(|list| list.overlaps(unit));
    needs_code && unit.code().is_some() || is_unfinished && !holds_the_figure && opens_list
}

/// The short list of figures that the sentence is one line of, unless the question picks that line.
fn schedule(candidate: &Candidate, question: Question) -> Option<Unit> {
    let (own, list) = (candidate.unit.first(), candidate.unit.own_list()?);
    let is_line = |sentence: &&Sentence| {
        sentence.list == own.list
            && sentence.depth == own.depth
            && sentence.block == sentence.number
    };
    let lines: Vec<&Sentence> = list.sentences().iter().filter(is_line).collect();
    let is_graded = |line: &&&Sentence| {
        let label =
            line.text.split(if line.is_row() { " | " } else { ": " }).next().unwrap_or_default();
        label.contains(char::is_numeric) && word_count(label) <= 15
    };
    let is_schedule = (2..=LONGEST_SCHEDULE).contains(&lines.len())
        && 3 * lines.iter().filter(is_graded).count() >= 2 * lines.len();
    let others = candidate.unit.rest_of_list()?;
    let fit = if question.english { ranges::fit(question.text(), &own.text) } else { Fit::Unknown };
    let is_picked =
        fit == Fit::Inside || fit == Fit::Unknown && question.singles_out(&own.text, &others);
    (is_schedule && !is_picked && question.asked != Asked::YesOrNo).then_some(list)
}

/// What must be read first: the lead-ins of its lists, and a heading that it completes or answers.
fn preamble(unit: &Unit, question: Question) -> Vec<String> {
    let own = unit.first();
    let reverses = |text: &str| question.english && forbids(text);
    let is_needed =
        |lead: &&String| !lead.ends_with(['.', '!']) || points_ahead(lead) && reverses(lead);
    let mut lines: Vec<String> =
        unit.leads().into_iter().map(|lead| &lead.text).filter(is_needed).cloned().collect();
    let heading = own.own_heading();
    let is_bare =
        word_count(&own.text) <= 6 || matches!(words(&own.text).next(), Some("Yes" | "No"));
    let is_only_title = unit.shape == Shape::List && lines.is_empty() && !heading.is_empty();
    let governs_list =
        own.list.is_some() && (heading.ends_with(':') || reverses(heading) || is_only_title);
    let is_answered = is_bare && heading.ends_with('?');
    if unit.shape != Shape::Steps && (governs_list || is_answered) {
        let colon = if heading.ends_with([':', '?', '.', '!']) { "" } else { ":" };
        lines.insert(0, format!("{heading}{colon}"));
    }
    lines
}

/// The sentence with its preamble and antecedent, on one line and uncut.
pub fn statement(candidate: &Candidate, question: Question) -> String {
    let mut lines = preamble(&candidate.unit, question);
    let antecedent = candidate.antecedent.iter().map(|sentence| sentence.text.clone());
    lines.extend(antecedent.filter(|text| !lines.contains(text)).collect::<Vec<_>>());
    lines.push(candidate.unit.text());
    lines.join(" ")
}

/// As many whole items as fit.
fn quote_whole(unit: Unit, candidate: &Candidate, question: Question) -> Quotation {
    let (sentences, preamble) = (unit.sentences(), preamble(&unit, question));
    let parts_up_to = |end: usize| {
        let mut parts = Vec::from_iter(preamble.iter().map(Part::text));
        parts.extend(parts_of(&sentences[..end]));
        parts
    };
    let opens_block = |at: &usize| sentences.get(*at).is_none_or(|next| next.block == next.number);
    let fits = |end: &usize| word_count(&plain_text(&parts_up_to(*end))) <= LONGEST_LIST;
    let end = (1..=sentences.len()).filter(opens_block).take_while(fits).last().unwrap_or(1);
    let mut parts = parts_up_to(end);
    let warning = sentences.get(end).map(|first| {
        let count = (end..sentences.len()).filter(opens_block).count().max(1);
        let perhaps_more = unit.may_go_on(candidate.passage());
        parts.push(Part::text(format!(
            "… and {}{count} more",
            if perhaps_more { "at least " } else { "" }
        )));
        Warning::ItemsLeftOut { count, perhaps_more, first: Box::new(first.clone()) }
    });
    let exception =
        unit.next().filter(|next| warning.is_none() && question.english && revises(&next.text));
    parts.extend(exception.map(|next| Part::text(&next.text)));
    let has_exception = exception.is_some();
    let unit = if has_exception { unit.with_next() } else { unit.first_sentences(end) };
    Quotation { unit, parts, warning, has_exception }
}

/// The statement, shortened around the answer if it is long.
fn quote_sentence(candidate: &Candidate, question: Question) -> Quotation {
    let (mut unit, sentence) = (candidate.unit.clone(), &candidate.unit.first().text);
    let whole = statement(candidate, question);
    let preamble = preamble(&unit, question).join(" ");
    let (mut text, mut loses_condition) = (whole.clone(), false);
    if word_count(&whole) > LONGEST_QUOTE {
        let room = LONGEST_QUOTE.saturating_sub(word_count(sentence)).max(LONGEST_QUOTE / 3);
        let opening = excerpt(&preamble, preamble.len()..preamble.len(), room);
        let focus = candidate.span.clone().unwrap_or(0..0);
        let body = excerpt(sentence, focus, LONGEST_QUOTE - word_count(&opening));
        text = format!("{opening} {body}").trim().to_owned();
        loses_condition =
            question.english && qualifiers(&text) != qualifiers(&format!("{preamble} {sentence}"));
    }
    let exception = exception(candidate, question);
    match exception {
        Some(next) if word_count(&text) + word_count(next) <= LONGEST_QUOTE => {
            text = format!("{text} {next}");
            unit = unit.with_next();
        }
        _ => loses_condition |= exception.is_some(),
    }
    let warning = if question.english && is_in_example(candidate) {
        Some(Warning::Example)
    } else {
        loses_condition.then_some(Warning::ConditionLeftOut)
    };
    Quotation { unit, parts: vec![Part::text(text)], warning, has_exception: exception.is_some() }
}

/// The next sentence, if it takes this one back, or makes an exception of something that the
/// question names.
fn exception<'a>(candidate: &'a Candidate, question: Question) -> Option<&'a str> {
    let own = candidate.unit.first();
    let next = candidate.unit.next().filter(|_| question.english)?;
    let is_same_paragraph = next.block == own.block;
    let is_prose = own.list.is_none() && next.list.is_none();
    // For a yes or no, what is said of the asker's own day or group can overturn the general rule.
    let may_except = negates(&next.text) || question.asked == Asked::YesOrNo;
    let excepts_the_asker =
        is_same_paragraph && may_except && question.singles_out(&next.text, &candidate.in_context);
    (excepts_the_asker || (is_same_paragraph || is_prose) && revises(&next.text))
        .then_some(&next.text)
}

/// Whether it sets up an example, or goes on with one that its paragraph or antecedent began.
fn is_in_example(candidate: &Candidate) -> bool {
    let own = candidate.unit.first();
    let sentences = [candidate.unit.numbered(own.block), candidate.antecedent.as_ref(), Some(own)];
    sentences.into_iter().flatten().any(|sentence| opens_example(&sentence.text))
}
