//! Builds citations and quotations from the stored sentences. The generator never writes one.

use std::ops::Range;

use anyhow::Result;

use super::asked::Asked;
use super::excerpt::{excerpt, word_count};
use super::qualifiers::{QUALIFIER, forbids, negates, revises};
use super::shortlist::Candidate;
use super::verify::{Evidence, numbers};
use crate::chunk::points_ahead;
use crate::document::{Hit, Sentence, lay_out, words};
use crate::store::Snapshot;

/// An answer is read at a glance; the citation under it has the rest.
pub const LONGEST_QUOTE: usize = 50;
const LONGEST_LIST: usize = 240;
/// How far from a sentence its paragraph or list is looked for.
const REACH: u32 = 80;
const HYPOTHETICAL: [&str; 7] =
    ["for example", "for instance", "example", "suppose", "imagine", "let's say", "say you"];

/// A sentence among its neighbours in the same section.
pub struct Section<'a> {
    pub candidate: &'a Candidate<'a>,
    sentences: Vec<Sentence>,
    at: usize,
}

pub struct Quotation {
    pub text: String,
    pub citation: Hit,
    /// Says so if it is part of an example, or leaves out a condition or some of a list.
    pub note: Option<String>,
}

impl<'a> Section<'a> {
    pub fn load(snapshot: &dyn Snapshot, candidate: &'a Candidate<'a>) -> Result<Self> {
        let Sentence { number, list, lead, heading, .. } = candidate.sentence;
        let first = number.saturating_sub(REACH).max(list.unwrap_or(0).saturating_sub(REACH));
        let mut sentences = snapshot.sentences(&candidate.passage.path, first..=number + REACH)?;
        if let Some(lead) = lead.filter(|&lead| lead < first) {
            sentences.splice(0..0, snapshot.sentences(&candidate.passage.path, lead..=lead)?);
        }
        sentences.retain(|sentence| sentence.heading == *heading);
        let at = sentences.iter().position(|sentence| sentence.number == *number).unwrap_or(0);
        Ok(Self { candidate, sentences, at })
    }

    fn sentence(&self) -> &Sentence {
        &self.sentences[self.at]
    }

    fn position(&self, number: u32) -> Option<usize> {
        self.sentences.iter().position(|sentence| sentence.number == number)
    }

    /// What must be read first for the sentence there to mean what it does: the lead-ins of its
    /// lists, and a heading that it completes or answers.
    fn preamble(&self, at: usize, opens_list: bool) -> Vec<String> {
        let sentence = &self.sentences[at];
        let leads = std::iter::successors(Some(sentence), |inner| {
            Some(&self.sentences[self.position(inner.lead?)?])
        });
        let mut parts: Vec<String> = leads
            .skip(1)
            .map(|lead| lead.text.clone())
            .filter(|lead| !lead.ends_with(['.', '!']) || points_ahead(lead) && forbids(lead))
            .collect();
        let heading = sentence.heading.rsplit(" > ").next().unwrap_or_default();
        let is_bare = word_count(&sentence.text) <= 6
            || matches!(words(&sentence.text).next(), Some("Yes" | "No"));
        let governs_list = sentence.list.is_some()
            && (heading.ends_with(':')
                || forbids(heading)
                || opens_list && parts.is_empty() && !heading.is_empty());
        if governs_list || is_bare && heading.ends_with('?') {
            let colon = if heading.ends_with([':', '?', '.', '!']) { "" } else { ":" };
            parts.push(format!("{heading}{colon}"));
        }
        parts.reverse();
        parts
    }

    /// The paragraph's next sentence, if it takes this one back, or makes an exception of
    /// something that the question names.
    fn caveat(&self, evidence: &Evidence) -> Option<&str> {
        let next =
            self.sentences.get(self.at + 1).filter(|next| next.block == self.sentence().block)?;
        let names_unmet = || {
            let stems = evidence.language.stems(&next.text);
            evidence.unmet().iter().any(|term| stems.holds(&term.stem))
        };
        (revises(&next.text) || negates(&next.text) && names_unmet()).then_some(&next.text)
    }

    /// Whether it sets up an example, or goes on with one that its paragraph or the sentence that
    /// it leans on began.
    fn is_hypothetical(&self) -> bool {
        let opening =
            self.position(self.sentence().block).map_or("", |at| &self.sentences[at].text);
        [opening, self.candidate.antecedent, &self.sentence().text].iter().any(|text| {
            let text = text.to_lowercase().replace('’', "'");
            HYPOTHETICAL.iter().any(|words| text.starts_with(words))
        })
    }

    /// The sentence with its preamble, on one line.
    pub fn statement(&self) -> String {
        let mut parts = self.preamble(self.at, false);
        parts.push(self.sentence().text.clone());
        parts.join(" ")
    }

    /// The statement, shortened around the answer if it is long.
    pub fn quote(&self, evidence: &Evidence) -> Quotation {
        let (sentence, budget) = (&self.sentence().text, LONGEST_QUOTE);
        let mut preamble = self.preamble(self.at, false).join(" ");
        let antecedent = self.candidate.antecedent;
        if word_count(&format!("{preamble} {antecedent} {sentence}")) <= budget
            && !preamble.contains(antecedent)
        {
            preamble = format!("{preamble} {antecedent}").trim().to_owned();
        }
        let qualifiers = |text: &str| QUALIFIER.find_iter(text).count();
        let whole = qualifiers(&preamble) + qualifiers(sentence);
        let room = budget.saturating_sub(word_count(sentence)).max(budget / 3);
        let preamble = excerpt(&preamble, preamble.len()..preamble.len(), room);
        let body = excerpt(
            sentence,
            self.candidate.span.clone().unwrap_or(0..0),
            budget - word_count(&preamble),
        );
        let mut text = format!("{preamble} {body}").trim().to_owned();
        let mut is_partial = qualifiers(&text) < whole;
        let mut citation = self.citation();
        match self.caveat(evidence) {
            Some(caveat) if word_count(&text) + word_count(caveat) <= budget => {
                text = format!("{text} {caveat}");
                citation = self.citation_of(self.at..self.at + 2);
            }
            caveat => is_partial |= caveat.is_some(),
        }
        let warning = if self.is_hypothetical() {
            Some("is part of an example")
        } else {
            is_partial.then_some("has a condition that is not quoted here")
        };
        let note = warning
            .map(|warning| format!("{} {warning}; read it in its source.", citation.place()));
        Quotation { text, citation, note }
    }

    pub fn citation(&self) -> Hit {
        self.citation_of(self.at..self.at + 1)
    }

    /// The sentences, with the rest of their paragraph or list before and after them.
    fn citation_of(&self, cited: Range<usize>) -> Hit {
        const BESIDE: usize = 8;
        let sentence = self.sentence();
        let together = |other: &Sentence| match sentence.list {
            Some(list) => other.list == Some(list),
            None => other.block == sentence.block,
        };
        let mut start = self.sentences.iter().position(together).unwrap_or(self.at);
        start -= usize::from(
            start > 0 && self.sentences[start].lead == Some(self.sentences[start - 1].number),
        );
        let end = self.sentences.iter().rposition(together).unwrap_or(self.at) + 1;
        let start = start.max(cited.start.saturating_sub(BESIDE)).min(cited.start);
        let end = end.min(cited.end + BESIDE).max(cited.end);
        let (text, spans) = lay_out(&self.sentences[start..end]);
        let marked = spans[cited.start - start].start..spans[cited.end - 1 - start].end;
        let passage = self.candidate.passage;
        let mut hit =
            passage.hit_on(passage.id.clone(), &self.sentences[cited], self.candidate.probability);
        hit.text = text[marked.clone()].to_owned();
        hit.after = text[marked.end..].to_owned();
        let lead = self.candidate.lead;
        let lead_is_out_of_reach = !lead.is_empty() && !text.contains(lead);
        hit.before = if lead_is_out_of_reach { format!("{lead}\n…\n") } else { String::new() }
            + &text[..marked.start];
        hit
    }

    /// The list that the sentence introduces or is an item of, with the place of its lead-in.
    fn list(&self, asked: Asked) -> Option<(usize, Range<usize>)> {
        let sentence = self.sentence();
        let after = (self.at + 1..self.sentences.len())
            .find(|&at| self.sentences[at].block != sentence.block);
        let opened = after.filter(|&at| {
            self.sentences[at].list.is_some()
                && (sentence.list.is_none() || self.sentences[at].depth > sentence.depth)
        });
        let is_unfinished = |&at: &usize| {
            (self.sentences[at].lead == Some(sentence.number) || points_ahead(&sentence.text))
                && (sentence.list.is_none() || sentence.text.ends_with(':'))
        };
        match opened.filter(|at| is_unfinished(at) || asked.is_several() && sentence.list.is_none())
        {
            Some(first) => Some((self.at, self.siblings(first))),
            None if sentence.depth > 0 => {
                let items = self.siblings(self.at);
                let lead = self.sentences[items.start].lead.and_then(|lead| self.position(lead));
                Some((lead.filter(|lead| lead + 1 == items.start).unwrap_or(items.start), items))
            }
            None => None,
        }
    }

    /// The whole list or procedure, where one sentence of it would be half an answer.
    /// `rivals` are the other sentences that were chosen as evidence.
    pub fn whole_list(&self, evidence: &Evidence, rivals: &[Self]) -> Option<Quotation> {
        let (sentence, asked) = (self.sentence(), evidence.asked);
        let (start, items) = self.list(asked)?;
        let is_within = |rival: &Self| {
            rival.candidate.passage.path == self.candidate.passage.path
                && self
                    .position(rival.sentence().number)
                    .is_some_and(|at| at != self.at && (start..items.end).contains(&at))
        };
        let is_brief = word_count(&lay_out(&self.sentences[start..items.end]).0) <= LONGEST_QUOTE;
        let only_introduces =
            !(items.contains(&self.at) || asked.is_quantity() && asked.admits(&sentence.text));
        // No model here can tell which of several tiers "7 years" falls in.
        let stated = Vec::from_iter(numbers(&sentence.text));
        let is_tier =
            stated.len() > 1 && numbers(evidence.question).any(|own| !stated.contains(&own));
        if !(asked.is_several()
            || is_brief && is_tier
            || only_introduces
            || is_brief && asked != Asked::YesOrNo && rivals.iter().any(is_within))
        {
            return None;
        }
        let fits =
            |&end: &usize| word_count(&lay_out(&self.sentences[start..end]).0) <= LONGEST_LIST;
        let is_seam =
            |&end: &usize| self.sentences.get(end).is_none_or(|next| next.block == next.number);
        let end = (items.start + 1..=items.end).filter(is_seam).take_while(fits).last()?;
        let goes_on = end < items.end || self.sentences[end - 1].number >= sentence.number + REACH;
        let mut lines = self.preamble(start, start == items.start);
        lines.push(lay_out(&self.sentences[start..end]).0);
        let mut text = lines.join("\n");
        if goes_on {
            text += "\n… (only part of the list is shown)";
        }
        let note = goes_on.then(|| "The list goes on in the source.".to_owned());
        Some(Quotation { text, citation: self.citation_of(start..end), note })
    }

    /// The items at this sentence's depth of its list, with whatever is nested in them.
    fn siblings(&self, at: usize) -> Range<usize> {
        let own = &self.sentences[at];
        let within = |other: &&Sentence| other.list == own.list && other.depth >= own.depth;
        let before = self.sentences[..at].iter().rev().take_while(within).count();
        at - before..at + self.sentences[at..].iter().take_while(within).count()
    }
}

/// What is quoted of the chosen sentences: a whole list, or else the sentences themselves.
pub fn expand(
    chosen: &[Section],
    disputed: Option<&Section>,
    evidence: &Evidence,
) -> Vec<Quotation> {
    // Asked for steps, the list may lie under any of the chosen sentences.
    let considered = if evidence.asked.is_several() { chosen } else { &chosen[..1] };
    let list = considered.iter().find_map(|section| section.whole_list(evidence, chosen));
    list.map_or_else(|| quotations(chosen, disputed, evidence), |list| vec![list])
}

/// The best sentence, and its rivals while they fit, so that a disagreement is not hidden.
fn quotations(
    chosen: &[Section],
    disputed: Option<&Section>,
    evidence: &Evidence,
) -> Vec<Quotation> {
    let mut quotations = vec![chosen[0].quote(evidence)];
    for rival in chosen[1..].iter().chain(disputed).map(|rival| rival.quote(evidence)) {
        let words: usize =
            quotations.iter().chain([&rival]).map(|quotation| word_count(&quotation.text)).sum();
        if words <= LONGEST_QUOTE
            && quotations.iter().all(|quotation| !quotation.text.contains(&rival.text))
        {
            quotations.push(rival);
        }
    }
    quotations
}
