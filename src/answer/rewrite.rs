//! The judge turns a message into questions that stand alone. Code checks that it kept to the
//! asker's words.

use anyhow::Result;
use askbook_models::Generate;

use super::generate::{Listener, propose};
use super::prompt::{Request, Template};
use crate::language::english::numerals::in_digits;
use crate::language::english::qualifiers::negates;
use crate::language::{Language, numbers};
use crate::retrieve::{Results, Term};

/// A question needs a few words to join its parts, such as "provided" or "used".
const MOST_NEW_WORDS: usize = 2;
const MOST_PARTS: usize = 3;
/// Of an earlier message, the judge reads this many bytes.
const EARLIER_BYTES: usize = 240;

#[derive(Debug, PartialEq, Eq)]
pub enum Rewrite {
    StandsAlone,
    Into(String),
    /// The judge's version has other words than the asker's.
    Unfaithful,
}

pub fn standalone(
    message: &str,
    history: &[String],
    language: &Language,
    judge: &mut dyn Generate,
    listener: Listener,
) -> Result<Rewrite> {
    let earlier = Vec::from_iter(
        history.iter().map(|text| text[..text.floor_char_boundary(EARLIER_BYTES)].to_owned()),
    );
    let reply = propose(judge, Template::standalone(), Request::new(message, &earlier), listener)?;
    let (reply, history) = (reply.lines().next().unwrap_or_default(), history.join(" "));
    let [in_message, in_history, in_reply] =
        [message, &history, reply].map(|text| language.stems(text));
    let stems = |text| language.content_words(text).into_iter().map(|word| language.stem(word));
    let (kept, lost): (Vec<_>, Vec<_>) = stems(message).partition(|stem| in_reply.matches(stem));
    let is_faithful = keeps_to(reply, &format!("{history} {message}"), language)
        && kept.len() >= lost.len()
        && (negates(reply) || !negates(message));
    Ok(match stems(reply).any(|stem| !in_message.matches(&stem) && in_history.matches(&stem)) {
        _ if reply.is_empty() => Rewrite::Unfaithful,
        false if !kept.is_empty() => Rewrite::StandsAlone,
        true if is_faithful => Rewrite::Into(reply.to_owned()),
        _ => Rewrite::Unfaithful,
    })
}

/// Whether the earlier topic was dragged into a message that has its own: both searches lead to the
/// section that the message names, and that says nothing of the earlier topic.
pub fn has_own_topic(as_typed: &Results, rewritten: &Results, language: &Language) -> bool {
    let (Some(own), Some(other)) = (as_typed.found.first(), rewritten.found.first()) else {
        return false;
    };
    let is_named = {
        let heading = language.stems(own.passage.sentences[0].own_heading());
        as_typed.query.terms.iter().any(|term| heading.matches(&term.stem))
    };
    let is_added = |term: &&Term| {
        term.in_collection && as_typed.query.terms.iter().all(|own| own.stem != term.stem)
    };
    let topic =
        rewritten.query.terms.iter().filter(is_added).max_by(|a, b| a.idf.total_cmp(&b.idf));
    let is_linked = |term: &Term| {
        let heading = language.stems(own.passage.sentences[0].own_heading());
        let mut subject = as_typed.query.terms.iter().filter(|own| heading.matches(&own.stem));
        subject.any(|subject| {
            let texts = rewritten
                .found
                .iter()
                .take(5)
                .map(|found| language.stems(&found.passage.in_context()));
            { texts }.any(|text| text.matches(&term.stem) && text.matches(&subject.stem))
        })
    };
    let is_found_by_both =
        rewritten.found.iter().take(3).any(|found| found.passage.id == own.passage.id)
            || own.passage.heading() == other.passage.heading();
    is_named && is_found_by_both && !topic.is_some_and(is_linked)
}

/// A whole question for each thing that the message asks or compares. There are none if it is one
/// question.
pub fn parts(
    message: &str,
    language: &Language,
    judge: &mut dyn Generate,
    listener: Listener,
) -> Result<Vec<String>> {
    let reply = propose(judge, Template::parts(), Request::new(message, &[]), listener)?;
    let mut parts = Vec::from_iter(
        reply.lines().filter_map(|line| Some(line.strip_prefix("Ask:")?.trim().to_owned())),
    );
    parts.dedup();
    let is_usable = (2..=MOST_PARTS).contains(&parts.len())
        && parts.iter().all(|part| {
            !language.content_words(part).is_empty() && keeps_to(part, message, language)
        });
    Ok(if is_usable { parts } else { Vec::new() })
}

fn keeps_to(question: &str, said: &str, language: &Language) -> bool {
    let in_said = language.stems(said);
    let new = language
        .content_words(question)
        .into_iter()
        .filter(|word| !in_said.matches(&language.stem(word)));
    new.count() <= MOST_NEW_WORDS
        && numbers(&in_digits(question)).is_subset(&numbers(&in_digits(said)))
}
