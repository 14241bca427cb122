//! From the passages found to excerpts that a person could answer from, likeliest first.

use std::collections::BTreeSet;

use anyhow::Result;

use super::candidate::Candidate;
use super::editions::is_unnamed_edition;
use super::question::Question;
use super::unit::{Shape, Unit};
use crate::document::{Passage, context};
use crate::language::english::dates;
use crate::retrieve::ScoredPassage;
use crate::text::word_count;

/// The judge reads this many first, and this many more if none of those answers. More than five
/// hardly ever adds the evidence.
pub const FIRST_READING: usize = 3;
const SECOND_READING: usize = 2;

/// A passage grows to its whole section or its whole paragraphs up to this many words, and to its
/// whole lists up to this many.
const MAX_PROSE_WORDS: usize = 110;
const MAX_LIST_WORDS: usize = 150;

/// A passage's three ranks are fused by these weights, which put the evidence first most often.
const GATE_WEIGHT: f32 = 1.5;
const SEARCH_WEIGHT: f32 = 0.7;
const DENSE_WEIGHT: f32 = 0.5;
const RRF_K: f32 = 2.0;
/// In the second reading, a page of the first counts this much more.
const SAME_PAGE_FACTOR: f32 = 1.5;

pub struct Excerpt<'a> {
    pub whole: Candidate<'a>,
    /// The gate's best unit in it, if the shortlist has one.
    pub best: Option<&'a Candidate<'a>>,
    /// As the judge reads it.
    pub text: String,
}

/// What a passage is widened from: its own sentences among those around them.
pub type Surroundings<'a> = &'a dyn Fn(&Passage) -> Result<Unit>;

pub fn gather<'a>(
    found: &'a [ScoredPassage],
    shortlist: &'a [Candidate<'a>],
    outdated: &BTreeSet<&str>,
    question: Question,
    surroundings: Surroundings,
) -> Result<Vec<Excerpt<'a>>> {
    let mut excerpts: Vec<Excerpt> = Vec::new();
    let mut unread = Vec::from_iter(0..found.len());
    while excerpts.len() < FIRST_READING + SECOND_READING {
        let likeliest_pages = excerpts.get(..FIRST_READING).unwrap_or_default();
        // An outdated page is read after every current one.
        let priority = |rank: usize| {
            let path = &found[rank].passage.path;
            let is_likely = likeliest_pages.iter().any(|read| read.whole.passage().path == *path);
            let factor = if is_likely { SAME_PAGE_FACTOR } else { 1.0 };
            (!outdated.contains(path.as_str()), factor * fused_score(rank, found, shortlist))
        };
        unread.sort_by(|&a, &b| {
            let (a, b) = (priority(a), priority(b));
            a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))
        });
        let Some(rank) = unread.pop() else { break };
        // A reply is read before the mail that it quotes, since it may correct that.
        let is_reply = |other: &usize| {
            found[*other].passage.path == found[rank].passage.path
                && !found[*other].passage.is_quoted_mail()
        };
        let rank = match unread
            .iter()
            .rposition(is_reply)
            .filter(|_| found[rank].passage.is_quoted_mail())
        {
            Some(reply) => {
                unread.push(rank);
                unread.remove(reply)
            }
            None => rank,
        };
        let passage = &found[rank].passage;
        if is_mostly_read(passage, &excerpts) {
            continue;
        }
        let whole = Candidate {
            is_outdated: outdated.contains(passage.path.as_str()) || passage.is_quoted_mail(),
            ..Candidate::new(&found[rank], rank, widened(surroundings(passage)?), question)
        };
        // The judge sees one page at a time, so it cannot tell which edition is the current one.
        let is_current =
            !outdated.is_empty() && !whole.is_outdated && is_unnamed_edition(passage, question);
        let label = match is_current {
            true if dates::find(&passage.path).is_empty() => "Current edition of ",
            true => "The latest: ",
            false => "",
        };
        let text = format!("{label}{}", text_for_judge(&whole, question));
        let best = shortlist.iter().find(|candidate| candidate.overlaps(&whole));
        excerpts.push(Excerpt { whole, best, text });
    }
    Ok(excerpts)
}

fn fused_score(rank: usize, found: &[ScoredPassage], shortlist: &[Candidate]) -> f32 {
    let by_gate = shortlist.iter().position(|candidate| candidate.rank == rank);
    [(GATE_WEIGHT, by_gate), (SEARCH_WEIGHT, Some(rank)), (DENSE_WEIGHT, found[rank].dense_rank)]
        .into_iter()
        .filter_map(|(weight, rank)| Some(weight / (RRF_K + rank? as f32)))
        .sum()
}

fn is_mostly_read(passage: &Passage, excerpts: &[Excerpt]) -> bool {
    let of_file = || excerpts.iter().filter(|read| read.whole.passage().path == passage.path);
    let is_read = |number: &u32| of_file().any(|read| read.whole.unit.numbers().contains(number));
    2 * passage.numbers().filter(is_read).count() > passage.sentences.len()
}

/// The widest of these that is short enough: the section, whole lists, whole paragraphs.
fn widened(passage: Unit) -> Unit {
    let wider = [
        (passage.section(), MAX_PROSE_WORDS),
        (passage.with_whole_lists(), MAX_LIST_WORDS),
        (passage.with_whole_paragraphs(), MAX_PROSE_WORDS),
    ];
    let fits = |(unit, most): &(Unit, usize)| {
        !unit.is_same_as(&passage) && word_count(&unit.text()) <= *most
    };
    wider.into_iter().find(fits).map_or(passage, |(unit, _)| unit)
}

fn text_for_judge(whole: &Candidate, question: Question) -> String {
    let (own, lead_ins) = (whole.unit.first(), whole.unit.lead_ins());
    let heading = if own.heading.is_empty() { &whole.passage().path } else { &own.heading };
    let lead_in = lead_ins.last().map_or("", |lead_in| &lead_in.text);
    question.query.annotate(&(context(heading, lead_in) + &whole.unit.text()))
}

impl<'a> Excerpt<'a> {
    pub fn of(whole: Candidate<'a>, question: Question) -> Self {
        Self { text: text_for_judge(&whole, question), whole, best: None }
    }

    /// Each of its sentences, rows and lines of code.
    pub fn sentences(&self, question: Question) -> impl Iterator<Item = Candidate<'a>> {
        let units = self.whole.unit.single_sentences();
        units.map(move |unit| self.whole.narrowed(unit, question))
    }

    /// What to quote of it: the gate's unit if the gate is sure of that, and otherwise all.
    pub fn quotable(&self) -> &Candidate<'a> {
        let is_alone = self.whole.unit.sentences().len() == 1;
        let will_do =
            |best: &&Candidate| best.is_sure() || is_alone || best.unit.shape == Shape::Steps;
        self.best.filter(will_do).unwrap_or(&self.whole)
    }
}
