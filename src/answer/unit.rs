//! The pieces of a document that can be an answer, found by its structure alone: a sentence or
//! table row, a whole list or table, a procedure across sub-headings, or code with its lead-in.

use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use anyhow::Result;

use crate::document::{Passage, Sentence, lay_out};
use crate::language::english::references::points_ahead;
use crate::store::Snapshot;

/// How many sentences on each side of a passage are read to find the ends of its lists.
const CONTEXT_SENTENCES: u32 = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Sentence,
    /// A list or a table, with the sentence that introduces it.
    List,
    /// Numbered steps that run across several headings.
    Steps,
    /// A code block, with the sentence that introduces it.
    Code,
    /// Any run of sentences under one heading.
    Excerpt,
}

#[derive(Clone)]
pub struct Unit {
    /// The file's sentences around the unit.
    window: Rc<[Sentence]>,
    /// Which of those are the unit's own.
    range: Range<usize>,
    pub shape: Shape,
}

/// Every unit that has a sentence in the passage.
pub fn units_of(passage: &Passage, snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
    Ok(units_among(window_of(passage, snapshot)?, passage))
}

fn window_of(passage: &Passage, snapshot: &dyn Snapshot) -> Result<Rc<[Sentence]>> {
    let (first, last) = passage.numbers().into_inner();
    let start = first.saturating_sub(CONTEXT_SENTENCES);
    let mut window = snapshot.sentences(&passage.path, start..=last + CONTEXT_SENTENCES)?;
    if let Some(lead) = passage.sentences[0].lead.filter(|&lead| lead < start) {
        window.splice(0..0, snapshot.sentences(&passage.path, lead..=lead)?);
    }
    Ok(window.into())
}

pub fn units_among(window: Rc<[Sentence]>, passage: &Passage) -> Vec<Unit> {
    let mut units: Vec<Unit> = Vec::new();
    for index in
        (0..window.len()).filter(|&index| passage.numbers().contains(&window[index].number))
    {
        let single =
            Unit { window: window.clone(), range: index..index + 1, shape: Shape::Sentence };
        let wholes = [single.code(), single.opened_list(), single.own_list(), single.steps()];
        let alone = (!window[index].is_code()).then_some(single);
        for unit in alone.into_iter().chain(wholes.into_iter().flatten()) {
            if !units.iter().any(|known| known.is_same_as(&unit)) {
                units.push(unit);
            }
        }
    }
    units
}

impl Unit {
    pub fn of_passage(passage: &Passage, snapshot: &dyn Snapshot) -> Result<Self> {
        Ok(Self::passage_among(window_of(passage, snapshot)?, passage))
    }

    pub fn passage_among(window: Rc<[Sentence]>, passage: &Passage) -> Self {
        let start = window.partition_point(|other| other.number < *passage.numbers().start());
        Self { window, range: start..start + passage.sentences.len(), shape: Shape::Excerpt }
    }

    pub fn numbers(&self) -> RangeInclusive<u32> {
        self.first().number..=self.last().number
    }

    pub fn sentences(&self) -> &[Sentence] {
        &self.window[self.range.clone()]
    }

    pub fn first(&self) -> &Sentence {
        &self.window[self.range.start]
    }

    pub fn last(&self) -> &Sentence {
        &self.window[self.range.end - 1]
    }

    pub fn text(&self) -> String {
        match self.sentences() {
            [only] => only.text.clone(),
            several => lay_out(several).0,
        }
    }

    /// Both must be in the same file.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let key =
            |unit: &Self| (unit.first().number, unit.last().number, unit.shape == Shape::Sentence);
        key(self) == key(other)
    }

    /// Both must be in the same file.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.first().number <= other.last().number && other.first().number <= self.last().number
    }

    /// Whether it reaches the edge of what was read, so that it may go on beyond it.
    pub fn may_be_truncated(&self, passage: &Passage) -> bool {
        self.last().number >= passage.numbers().end() + CONTEXT_SENTENCES
    }

    /// The sentences that introduce the lists that it is in, outermost first.
    pub fn lead_ins(&self) -> Vec<&Sentence> {
        let lead_of = |inner: &&Sentence| self.sentence_by_number(inner.lead?);
        let mut lead_ins: Vec<&Sentence> =
            std::iter::successors(Some(self.first()), lead_of).skip(1).collect();
        lead_ins.reverse();
        lead_ins
    }

    pub fn sentence_by_number(&self, number: u32) -> Option<&Sentence> {
        self.position(number).map(|index| &self.window[index])
    }

    /// What a list is a list of: its headings, and its lead-in if it has one.
    pub fn title(&self) -> String {
        let own = self.first();
        let is_lead_in = own.list != self.last().list || own.depth < self.last().depth;
        if is_lead_in { format!("{} {}", own.heading, own.text) } else { own.heading.clone() }
    }

    /// The text of the other items of this sentence's list, with its lead-in.
    pub fn rest_of_list(&self) -> Option<String> {
        let list = self.own_list()?;
        let others = list.sentences().iter().filter(|other| other.block != self.first().block);
        Some(Vec::from_iter(others.map(|other| other.text.as_str())).join(" "))
    }

    /// Each of its sentences, as a unit.
    pub fn single_sentences(&self) -> impl Iterator<Item = Self> {
        self.range.clone().map(|index| self.sentence_at(index))
    }

    /// The sentence before it in its section.
    pub fn previous(&self) -> Option<&Sentence> {
        self.in_section(self.range.start.checked_sub(1)?)
    }

    /// The sentence after it in its section.
    pub fn next(&self) -> Option<&Sentence> {
        self.in_section(self.range.end)
    }

    pub fn section(&self) -> Self {
        self.with(self.extend_while(|other| other.heading == self.first().heading), self.shape)
    }

    pub fn with_whole_paragraphs(&self) -> Self {
        let blocks = [self.first().block, self.last().block];
        self.with(self.extend_while(|other| blocks.contains(&other.block)), self.shape)
    }

    /// With the rest of the lists that it begins in, ends in or opens, and the first one's lead-in.
    pub fn with_whole_lists(&self) -> Self {
        let opened = self.next().filter(|next| next.lead == Some(self.last().number));
        let lists = [self.first(), opened.unwrap_or(self.last())].map(|sentence| sentence.list);
        let range = self.extend_while(|other| other.list.is_some() && lists.contains(&other.list));
        let lead_in = lists[0].and_then(|_| self.lead_in(range.start));
        self.with(lead_in.unwrap_or(range.start)..range.end, self.shape)
    }

    /// From its first sentence to that with this number, which must be in its window.
    pub fn through(&self, number: u32) -> Self {
        let end = self.position(number).map_or(0, |last| last + 1).max(self.range.end);
        self.with(self.range.start..end, Shape::Excerpt)
    }

    pub fn is_numbered(&self) -> bool {
        self.shape == Shape::List && self.sentences().iter().any(|one| one.bullet().ends_with('.'))
    }

    /// The first sentences of its section.
    pub fn section_opening(&self) -> &[Sentence] {
        let section = self.extend_while(|other| other.heading == self.first().heading);
        let first = &self.window[section.start];
        let paragraph = self.window[section.clone()].iter().take_while(|s| s.block == first.block);
        &self.window[section.start..section.start + paragraph.count()]
    }

    /// The unit within its paragraph or list, up to `beside` sentences on each side, and where it
    /// lies among them.
    pub fn in_surroundings(&self, beside: usize) -> (&[Sentence], Range<usize>) {
        let own = self.first();
        let Range { mut start, end } = self.extend_while(|other| match own.list {
            Some(_) => other.list == own.list,
            None => other.block == own.block,
        });
        if start > 0 && self.window[start].lead == Some(self.window[start - 1].number) {
            start -= 1;
        }
        let start = start.max(self.range.start.saturating_sub(beside));
        let end = end.min(self.range.end + beside);
        (&self.window[start..end], self.range.start - start..self.range.end - start)
    }

    pub fn with_next(&self) -> Self {
        self.with(self.range.start..self.range.end + 1, self.shape)
    }

    pub fn first_sentences(&self, count: usize) -> Self {
        self.with(self.range.start..self.range.start + count, self.shape)
    }

    /// The code that this sentence is a part of, or stands just before.
    pub fn code(&self) -> Option<Self> {
        let index = [self.range.start, self.range.end]
            .into_iter()
            .find(|&index| self.in_section(index).is_some_and(Sentence::is_code))?;
        let code = self
            .sentence_at(index)
            .extend_while(|other| other.is_code() && other.heading == self.first().heading);
        let lead = code.start.checked_sub(1).filter(|&lead| self.in_section(lead).is_some());
        Some(self.with(lead.unwrap_or(code.start)..code.end, Shape::Code))
    }

    /// The list that follows this sentence's paragraph or item.
    pub fn opened_list(&self) -> Option<Self> {
        let own = self.first();
        let after = self.extend_while(|other| other.block == own.block).end;
        let next = self.in_section(after).filter(|next| next.list.is_some())?;
        let is_under = own.list.is_none() || next.depth > own.depth;
        if is_under { self.sentence_at(after).own_list() } else { None }
    }

    /// The list or table that this sentence is an item or a row of.
    pub fn own_list(&self) -> Option<Self> {
        let own = self.first();
        own.list?;
        let items = self.extend_while(|other| other.list == own.list && other.depth >= own.depth);
        let is_one_item = self.window[items.clone()].iter().all(|other| other.block == own.block);
        let start = self.lead_in(items.start).unwrap_or(items.start);
        let has_lead_in = start < items.start;
        (!is_one_item || has_lead_in).then(|| self.with(start..items.end, Shape::List))
    }

    /// The sentence that introduces the list that begins here: the one before it, or an earlier
    /// one of that paragraph that points ahead.
    fn lead_in(&self, first_item: usize) -> Option<usize> {
        let before = first_item.checked_sub(1)?;
        let (item, previous) = (&self.window[first_item], self.in_section(before)?);
        if item.lead == Some(previous.number) {
            return Some(before);
        }
        let mut paragraph =
            self.sentence_at(before).extend_while(|other| other.block == previous.block);
        let pointer = paragraph.rfind(|&index| points_ahead(&self.window[index].text));
        let is_prose = previous.list.is_none() && !previous.is_code();
        is_prose.then_some(pointer.unwrap_or(before))
    }

    /// The procedure that this sentence is a part of, if that is more than one list: numbered
    /// sub-headings, sub-headings that each hold numbered steps, or a numbering that runs on.
    pub fn steps(&self) -> Option<Self> {
        let heading = &self.first().heading;
        let parent = heading.rsplit_once(" > ").map(|(parent, _)| parent);
        let under = |parent: &str| self.steps_under(parent);
        under(heading).or_else(|| under(parent?)).or_else(|| self.interrupted_list())
    }

    /// The steps that are the sub-sections of this heading.
    fn steps_under(&self, parent: &str) -> Option<Self> {
        let prefix = format!("{parent} > ");
        let family = self
            .extend_while(|other| other.heading == parent || other.heading.starts_with(&prefix));
        let (mut steps, mut start): (Vec<Range<usize>>, usize) = (Vec::new(), family.start);
        for section in self.window[family].chunk_by(|a, b| a.heading == b.heading) {
            let name = section[0].heading.strip_prefix(&prefix).unwrap_or_default();
            let is_next_step = step_number(name) == Some(steps.len() + 1);
            let has_steps = !name.is_empty() && section.iter().any(|s| item_number(s).is_some());
            let follows = steps.last().is_none_or(|last| last.end == start);
            if follows && (is_next_step || has_steps) {
                steps.push(start..start + section.len());
            }
            start += section.len();
        }
        let [first, .., last] = &steps[..] else { return None };
        let is_ours = self.range.start < last.end
            && (self.first().heading == parent || first.start <= self.range.start);
        is_ours.then(|| self.with(first.start..last.end, Shape::Steps))
    }

    /// A numbered list of one section that paragraphs or code break into several.
    fn interrupted_list(&self) -> Option<Self> {
        let section = self.extend_while(|other| other.heading == self.first().heading);
        let items: Vec<(usize, usize)> =
            section.filter_map(|index| Some((index, item_number(&self.window[index])?))).collect();
        items.chunk_by(|a, b| b.1 == a.1 + 1).find_map(|run| {
            let (first, last) =
                (self.sentence_at(run[0].0), self.sentence_at(run[run.len() - 1].0));
            let start = self.lead_in(first.range.start).unwrap_or(first.range.start);
            let end =
                last.extend_while(|other| other.list == last.first().list || other.is_code()).end;
            let is_interrupted = first.first().list != last.first().list;
            (is_interrupted && (start..end).contains(&self.range.start))
                .then(|| self.with(start..end, Shape::Steps))
        })
    }

    /// The unit's range, extended on both sides while the sentences pass the test.
    fn extend_while(&self, belongs: impl Fn(&Sentence) -> bool) -> Range<usize> {
        let before = self.window[..self.range.start].iter().rev().take_while(|s| belongs(s));
        let after = self.window[self.range.end..].iter().take_while(|s| belongs(s));
        self.range.start - before.count()..self.range.end + after.count()
    }

    fn in_section(&self, index: usize) -> Option<&Sentence> {
        self.window.get(index).filter(|other| other.heading == self.first().heading)
    }

    fn position(&self, number: u32) -> Option<usize> {
        self.window.binary_search_by_key(&number, |sentence| sentence.number).ok()
    }

    fn sentence_at(&self, index: usize) -> Self {
        self.with(index..index + 1, Shape::Sentence)
    }

    fn with(&self, range: Range<usize>, shape: Shape) -> Self {
        Self { window: self.window.clone(), range, shape }
    }
}

/// The 2 of the heading "2. Sign" or "Step 2: Sign".
fn step_number(heading: &str) -> Option<usize> {
    let mut opening = heading.split_whitespace().take(2);
    opening.find_map(|word| word.trim_end_matches(['.', ':', ')']).parse().ok())
}

/// The number of an item of an outermost ordered list.
fn item_number(sentence: &Sentence) -> Option<usize> {
    sentence.bullet().strip_suffix('.').filter(|_| sentence.depth == 1)?.parse().ok()
}
