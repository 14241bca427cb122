//! A model writes the answer from the chosen excerpts. Each sentence is checked as soon as it is
//! whole, and writing ends at the first that fails.

use std::ops::ControlFlow;

use anyhow::Result;
use askbook_models::Generate;

use super::candidate::Candidate;
use super::check::{Checker, Fault};
use super::generate::{Generated, Listener, Update, generate};
use super::prompt::Request;
use super::settings::Settings;
use crate::language::english::qualifiers::is_refusal;
use crate::language::sentences;
use crate::text::words;

/// A small model's later sentences are where it begins to invent.
const MAX_SENTENCES: usize = 3;
/// As the template's example has it.
const NOT_COVERED: &str = "Not covered:";

#[derive(Default)]
pub struct Draft<'a> {
    /// Those that passed.
    pub sentences: Vec<String>,
    /// What they rest on.
    pub support: Vec<&'a Candidate<'a>>,
    /// The model began or retold a list, which is better taken from the document.
    pub opens_list: bool,
    /// The items that it retold.
    pub listed: Vec<&'a Candidate<'a>>,
    /// The part of the question that the model says is not answered.
    pub not_covered: Option<String>,
    /// The sentence that ended the writing, and why.
    pub rejected: Option<(String, Fault)>,
    /// How many of the model's sentences have been dealt with.
    taken: usize,
    is_over: bool,
    /// An answer that does not open with "No" is taken for a refusal.
    must_deny: bool,
}

pub fn write<'a>(
    request: Request,
    must_deny: bool,
    checker: &'a Checker<'a>,
    settings: &Settings,
    writer: &mut dyn Generate,
    listener: Listener,
) -> Result<(Draft<'a>, Generated)> {
    let (mut draft, mut text) = (Draft { must_deny, ..Draft::default() }, String::new());
    let generated = generate(writer, settings, request, &mut |added| {
        text += added;
        draft.take_new(&text, false, checker, listener)?;
        ControlFlow::Continue(draft.is_over)
    })?;
    // The last sentence of a reply that was cut short may lack its condition.
    let _ = draft.take_new(&text, !generated.cut, checker, listener);
    Ok((draft, generated))
}

impl<'a> Draft<'a> {
    /// Whether the model's answer is its own "I don't know", or shows that the text has none.
    pub fn is_refusal(&self) -> bool {
        let never_denied = self.must_deny && self.rejected.is_none();
        self.sentences.is_empty()
            && (never_denied
                || matches!(self.rejected, Some((_, Fault::Refusal | Fault::BesideThePoint))))
    }

    /// Deals with the sentences of `text` that have become whole.
    fn take_new(
        &mut self,
        text: &str,
        is_finished: bool,
        checker: &'a Checker<'a>,
        listener: Listener,
    ) -> ControlFlow<()> {
        let all = sentences_of(text);
        // A sentence is whole once the next has a word, which shows that its full stop is one.
        let next_has_word = all.last().is_some_and(|last| last.contains(' '));
        let unfinished = if is_finished { 0 } else { 2 - usize::from(next_has_word) };
        while !self.is_over && self.taken + unfinished < all.len() {
            if self.take(all[self.taken], checker) {
                listener(Update::Sentence(all[self.taken]))?;
            }
            self.taken += 1;
        }
        if !self.is_over && all.get(self.taken).is_some_and(|next| is_item(next)) {
            (self.opens_list, self.is_over) = (true, true);
        }
        listener(Update::Working)
    }

    /// Whether the sentence joins the answer.
    fn take(&mut self, sentence: &str, checker: &'a Checker<'a>) -> bool {
        self.is_over = true;
        if self.must_deny && self.sentences.is_empty() && words(sentence).next() != Some("No") {
            self.rejected = Some((sentence.to_owned(), Fault::Refusal));
            return false;
        }
        let not_covered = sentence.strip_prefix(NOT_COVERED);
        let is_row = sentence.contains(": ") && sentence.ends_with(char::is_alphanumeric);
        if not_covered.is_none() && (is_item(sentence) || is_row || sentence.ends_with(':')) {
            self.opens_list = true;
            return false;
        }
        if let Some(part) = not_covered.filter(|_| !self.sentences.is_empty()) {
            let part = part.trim().trim_end_matches('.');
            self.not_covered = checker.is_part_of_question(part).then(|| part.to_owned());
            return false;
        }
        let refuses = not_covered.is_some() || is_refusal(sentence);
        match if refuses { Err(Fault::Refusal) } else { checker.support(sentence) } {
            Ok(support)
                if checker.question.answer_type.wants_several() && retells_list(&support) =>
            {
                self.opens_list = true;
                self.listed = support;
                false
            }
            Ok(support) => {
                self.sentences.push(sentence.to_owned());
                self.support.extend(support);
                self.is_over = self.sentences.len() == MAX_SENTENCES;
                true
            }
            Err(fault) => {
                self.rejected = Some((sentence.to_owned(), fault));
                false
            }
        }
    }
}

/// A lone "Yes." stays with the sentence that gives its reason.
fn sentences_of(text: &str) -> Vec<&str> {
    let mut all = Vec::new();
    for line in text.lines() {
        let mut ranges = sentences(line);
        if ranges.len() > 1 && words(&line[ranges[0].clone()]).count() == 1 {
            let verdict = ranges.remove(0);
            ranges[0].start = verdict.start;
        }
        all.extend(ranges.into_iter().map(|range| &line[range]));
    }
    all
}

/// Whether the support has several items of one list.
fn retells_list(support: &[&Candidate]) -> bool {
    let items = support.iter().map(|source| (&source.passage().path, source.unit.first()));
    let items = Vec::from_iter(items.filter(|(_, item)| item.list.is_some()));
    items.iter().any(|(path, item)| {
        items
            .iter()
            .any(|(own, other)| own == path && other.list == item.list && other.block != item.block)
    })
}

/// Whether it opens with a bullet, a step's number or a fence.
fn is_item(sentence: &str) -> bool {
    let after_number = sentence.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = after_number.len() < sentence.len() && after_number.starts_with(". ");
    is_numbered || ["- ", "* ", "• ", "| ", "```"].iter().any(|mark| sentence.starts_with(mark))
}
