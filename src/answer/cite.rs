//! Builds citations and quotations from the stored sentences. The generator never writes one.

use std::ops::Range;

use anyhow::Result;

use super::asked::Asked;
use super::evidence::Candidate;
use crate::document::{Hit, Sentence, lay_out};
use crate::store::Snapshot;

/// An answer is read at a glance; the citation under it has the rest.
pub const LONGEST_QUOTE: usize = 50;
const LONGEST_LIST: usize = 240;
/// How far from a sentence its paragraph or list is looked for.
const REACH: u32 = 80;

/// A sentence among its neighbours in the same section.
pub struct Setting<'a> {
    pub candidate: &'a Candidate<'a>,
    sentences: Vec<Sentence>,
    at: usize,
}

pub struct Quotation {
    pub text: String,
    pub citation: Hit,
    /// Says so if only a part of a list is shown.
    pub note: Option<String>,
}

impl<'a> Setting<'a> {
    pub fn load(snapshot: &Snapshot, candidate: &'a Candidate<'a>) -> Result<Self> {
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

    /// What must be read first for the sentence to mean what it does: a question that it
    /// answers as a heading, and its list's lead-in.
    fn preamble(&self) -> Vec<&str> {
        let sentence = self.sentence();
        let question = sentence.heading.rsplit(" > ").next().filter(|last| last.ends_with('?'));
        let is_bare = word_count(&sentence.text) <= 6
            || ["Yes", "No"]
                .iter()
                .any(|word| sentence.text.split([' ', ',', '.', '!']).next() == Some(word));
        let lead = sentence
            .lead
            .and_then(|lead| self.position(lead))
            .map(|at| self.sentences[at].text.as_str());
        let lead = lead.filter(|lead| !lead.ends_with(['.', '!']));
        question.filter(|_| is_bare).into_iter().chain(lead).collect()
    }

    /// The sentence with its preamble, on one line.
    pub fn statement(&self) -> String {
        let mut parts = self.preamble();
        parts.push(&self.sentence().text);
        parts.join(" ")
    }

    /// The statement, shortened around the answer if it is long.
    pub fn quote(&self, budget: usize) -> Quotation {
        let sentence = &self.sentence().text;
        let preamble = self.preamble().join(" ");
        let room = budget.saturating_sub(word_count(sentence)).max(budget / 3);
        let preamble = excerpt(&preamble, preamble.len()..preamble.len(), room);
        let body = excerpt(
            sentence,
            self.candidate.span.clone().unwrap_or(0..0),
            budget - word_count(&preamble),
        );
        Quotation {
            text: format!("{preamble} {body}").trim().to_owned(),
            citation: self.citation(),
            note: None,
        }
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
            passage.hit_on(passage.id.clone(), &self.sentences[cited], self.candidate.chance);
        hit.text = text[marked.clone()].to_owned();
        hit.after = text[marked.end..].to_owned();
        let lead = self.candidate.lead;
        let lead_is_out_of_reach = !lead.is_empty() && !text.contains(lead);
        hit.before = if lead_is_out_of_reach { format!("{lead}\n…\n") } else { String::new() }
            + &text[..marked.start];
        hit
    }

    /// The whole list or procedure, where one sentence would be half an answer.
    pub fn whole_list(&self, asked: Asked) -> Option<Quotation> {
        let sentence = self.sentence();
        let next = self
            .sentences
            .get(self.at + 1)
            .filter(|next| next.list.is_some() && next.block == next.number);
        let introduces =
            next.filter(|next| next.lead == Some(sentence.number) && sentence.text.ends_with(':'));
        let (start, items) = match (asked, introduces) {
            (Asked::List | Asked::Procedure, _)
                if sentence.list.is_some() && introduces.is_none() =>
            {
                let items = self.siblings(self.at);
                let is_ordered = self.sentences[items.start].marker.ends_with('.');
                let lead = self.sentences[items.start].lead.and_then(|lead| self.position(lead));
                if asked == Asked::Procedure && !is_ordered && lead.is_none() || sentence.depth == 0
                {
                    return None;
                }
                (lead.filter(|lead| lead + 1 == items.start).unwrap_or(items.start), items)
            }
            (Asked::List | Asked::Procedure, _) if next.is_some() => {
                (self.at, self.siblings(self.at + 1))
            }
            (Asked::Quantity(_), _) if asked.admits(&sentence.text) => return None,
            (_, Some(_)) => (self.at, self.siblings(self.at + 1)),
            _ => return None,
        };
        let fits =
            |&end: &usize| word_count(&lay_out(&self.sentences[start..end]).0) <= LONGEST_LIST;
        let is_seam =
            |&end: &usize| self.sentences.get(end).is_none_or(|next| next.block == next.number);
        let end = (items.start + 1..=items.end).filter(is_seam).take_while(fits).last()?;
        let goes_on = end < items.end || self.sentences[end - 1].number >= sentence.number + REACH;
        let mut text = lay_out(&self.sentences[start..end]).0;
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

pub fn word_count(text: &str) -> usize {
    text.split_whitespace().count()
}

/// At most `budget` words of the text around the `focus` bytes, with ellipses where it is cut.
fn excerpt(text: &str, focus: Range<usize>, budget: usize) -> String {
    let words: Vec<&str> = text.split(' ').collect();
    if words.len() <= budget {
        return text.to_owned();
    }
    let word_at =
        |byte: usize| text.as_bytes()[..byte].iter().filter(|&&byte| byte == b' ').count();
    let middle = word_at(focus.start).midpoint(word_at(focus.end));
    // The start of a sentence holds its subject and conditions, so it is kept if it can be.
    let start = if word_at(focus.end) + 5 < budget {
        0
    } else {
        middle.saturating_sub(budget / 2).min(words.len() - budget)
    };
    let end = start + budget;
    let mark = |cut: bool| if cut { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), words[start..end].join(" "), mark(end < words.len()))
}
