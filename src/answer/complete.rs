//! What a written answer must be followed by to be whole: the document's own list, steps or code,
//! or an exception that the writer left out.

use super::candidate::Candidate;
use super::expand::{Quotation, expand, only_introduces};
use super::question::Question;
use super::unit::{Shape, Unit};
use super::write::Draft;
use crate::language::english::answer_type::AnswerType;

/// The list, table or code that the draft opens or gives only a part of.
pub fn whole_list<'a>(
    draft: &Draft<'a>,
    sources: &'a [Candidate<'a>],
    question: Question,
) -> Option<Candidate<'a>> {
    let begun = if draft.opens_list { sources } else { &[] };
    draft.listed.iter().chain(&draft.support).copied().chain(begun).find_map(|source| {
        let unit = &source.unit;
        let whole = unit.code().or_else(|| unit.opened_list()).or_else(|| unit.own_list())?;
        let is_named_row = unit.first().is_row()
            && unit
                .rest_of_list()
                .is_some_and(|rest| question.has_term_only_in(&unit.text(), &rest));
        let is_asked_for = match question.answer_type {
            AnswerType::List => !is_named_row,
            AnswerType::Procedure => whole.is_numbered() || whole.shape == Shape::Code,
            _ => false,
        };
        let is_schedule = || expand(source, question).unit.shape == Shape::List;
        let is_wanted =
            draft.opens_list || is_asked_for || only_introduces(unit, question) || is_schedule();
        (is_wanted && !is_all_said(&whole, source, draft)).then(|| source.narrowed(whole, question))
    })
}

fn is_all_said(whole: &Unit, within: &Candidate, draft: &Draft) -> bool {
    let of_file = || draft.support.iter().filter(|one| one.passage().path == within.passage().path);
    let mut items = whole.sentences().iter().filter(|one| one.list.is_some() || one.is_code());
    items.all(|item| of_file().any(|source| source.unit.first().block == item.block))
}

/// The sentence that takes back or narrows what the draft says, unless the draft has it.
pub fn exception<'a>(draft: &Draft<'a>, question: Question) -> Option<Candidate<'a>> {
    draft.support.iter().find_map(|source| {
        let Quotation { unit, has_exception, .. } = expand(source, question);
        let last = source.narrowed(unit.single_sentences().last()?, question);
        let is_said = draft.support.iter().any(|other| other.overlaps(&last));
        (has_exception && !is_said).then_some(last)
    })
}
