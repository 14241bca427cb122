//! Which tier of a schedule applies to the asker, going by a figure in the question.

use super::candidate::Candidate;
use super::question::Question;
use super::unit::{Shape, Unit};
use crate::language::english::ranges::{self, Fit};

/// The one item of the candidate's list whose range holds the asker's figure, if the candidate is
/// that whole list, or another of its tiers.
pub fn matching_tier<'a>(candidate: &Candidate<'a>, question: Question) -> Option<Candidate<'a>> {
    let fit = |item: &Unit| ranges::fit(question.text(), &item.first().text);
    if !question.english {
        return None;
    }
    let unit = &candidate.unit;
    let list = match unit.shape {
        Shape::List => unit.clone(),
        Shape::Sentence if fit(unit) == Fit::Outside => unit.own_list()?,
        _ => return None,
    };
    let items = Vec::from_iter(list.single_sentences().filter(|item| item.first().list.is_some()));
    let fitting = |wanted: Fit| Vec::from_iter(items.iter().filter(|item| fit(item) == wanted));
    let [tier] = fitting(Fit::Inside)[..] else { return None };
    // Where most items state no range, they are separate rules, and all of them may apply.
    let is_schedule = 2 * fitting(Fit::Unknown).len() < items.len() && items.len() > 1;
    // A tier with several sentences or with sub-items cannot be quoted by its first sentence alone.
    let has_more = |next: &Unit| {
        next.first().number == tier.first().number + 1
            && (next.first().block == tier.first().block || next.first().depth > tier.first().depth)
    };
    if !is_schedule || items.iter().any(has_more) {
        return None;
    }
    Some(candidate.narrowed(tier.clone(), question))
}
