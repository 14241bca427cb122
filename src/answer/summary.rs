//! Summarises a page or a section by the most telling sentences of each of its parts. They are
//! quoted, since a small model's own summary drops conditions and cannot be checked.

use anyhow::Result;
use askbook_models::{Embed, Purpose};

use super::outcome::{Answer, Origin};
use super::parts::Part;
use crate::document::{Passage, Sentence};
use crate::language::Language;
use crate::language::english::qualifiers::revises;
use crate::retrieve::Results;
use crate::store::{Snapshot, dot};
use crate::text::word_count;

const MOST_SENTENCES_READ: usize = 300;
const MOST_WORDS: usize = 170;
/// Of the sections for whose points there is no room.
const MOST_NAMED: usize = 15;
/// A page or a section is the topic if its names have this share of the topic's words, by IDF.
const LEAST_SHARE_NAMED: f32 = 0.5;
/// Added to a sentence's cosine with the rest of its section.
const FIGURE_BONUS: f32 = 0.15;
const OPENING_BONUS: f32 = 0.1;

/// None if no page or section is named for the topic that was searched.
pub fn summary(
    request: &str,
    results: &Results,
    language: &Language,
    snapshot: &dyn Snapshot,
    embedder: &dyn Embed,
) -> Result<Option<Answer>> {
    let Some((passage, heading)) = subject(results, language) else { return Ok(None) };
    let is_within = |sentence: &Sentence| {
        heading.is_empty()
            || sentence.heading == heading
            || sentence.heading.starts_with(&format!("{heading} > "))
    };
    let mut sentences = if passage.document == passage.path {
        snapshot.sentences(&passage.path, 0..=u32::MAX)?
    } else {
        passage.sentences.clone()
    };
    sentences.retain(is_within);
    let (total, all_sections) =
        (sentences.len(), sentences.chunk_by(|a, b| a.heading == b.heading).count());
    sentences.truncate(MOST_SENTENCES_READ);
    let sections = Vec::from_iter(sentences.chunk_by(|a, b| a.heading == b.heading));
    let ranked =
        sections.iter().map(|section| ranked(section, embedder)).collect::<Result<Vec<_>>>()?;

    // Each section gets its best point before any gets a second.
    let (mut chosen, mut words) = (vec![Vec::new(); sections.len()], 0);
    for round in 0..ranked.iter().map(Vec::len).max().unwrap_or(0) {
        for (at, points) in ranked.iter().enumerate() {
            let Some(point) = points.get(round).filter(|_| round == 0 || !chosen[at].is_empty())
            else {
                continue;
            };
            let heading_words =
                if round == 0 { word_count(sections[at][0].own_heading()) + 1 } else { 0 };
            let length = heading_words
                + point.iter().map(|sentence| word_count(&sentence.text)).sum::<usize>();
            if words + length <= MOST_WORDS {
                words += length;
                chosen[at].extend(point.iter().copied());
            }
        }
    }
    let passed_over = sections.iter().zip(&chosen).filter(|(_, points)| points.is_empty());
    let passed_over =
        Vec::from_iter(passed_over.map(|(section, _)| section[0].own_heading()).take(MOST_NAMED));
    let (mut parts, mut citations) = (Vec::new(), Vec::new());
    for mut points in chosen.into_iter().filter(|points| !points.is_empty()) {
        points.sort_by_key(|sentence| sentence.number);
        points.dedup_by_key(|sentence| sentence.number);
        let text = Vec::from_iter(points.iter().map(|sentence| sentence.text.as_str())).join(" ");
        let text =
            if all_sections > 1 { format!("{}: {text}", points[0].own_heading()) } else { text };
        parts.push(Part::Item { marker: "-".to_owned(), depth: 0, text });
        let runs = points.chunk_by(|a, b| a.number + 1 == b.number);
        citations.extend(runs.map(|run| {
            passage.hit_on(passage.id.clone(), &Vec::from_iter(run.iter().copied().cloned()), 0.0)
        }));
    }
    if parts.is_empty() {
        return Ok(None);
    }
    let name = if heading.is_empty() { &passage.path } else { heading };
    let mut notes = vec![format!(
        "These are the main points of {name}. Read it for the details and exceptions."
    )];
    if parts.len() < all_sections || total > MOST_SENTENCES_READ {
        notes.push(format!("They cover only a part of it: {} of its {all_sections} sections, within its first {} sentences.", parts.len(), sentences.len()));
    }
    if !passed_over.is_empty() {
        parts.push(Part::text(format!("It also has sections on: {}.", passed_over.join("; "))));
    }
    Ok(Some(Answer { notes, ..Answer::given(request, parts, Origin::Quoted, citations) }))
}

/// A passage of the page that is named for the topic, and the section's heading if only that is.
fn subject<'a>(results: &'a Results, language: &Language) -> Option<(&'a Passage, &'a str)> {
    const NO_TOPIC: [&str; 7] = ["page", "document", "file", "section", "policy", "rule", "work"];
    let is_topic = |stem: &str| !NO_TOPIC.iter().any(|word| language.stem(word) == stem);
    let terms = Vec::from_iter(
        results.query.terms.iter().filter(|term| term.in_collection && is_topic(&term.stem)),
    );
    let unknown = results
        .query
        .terms
        .iter()
        .filter(|term| !term.in_collection && is_topic(&term.stem))
        .count();
    let whole = terms.iter().map(|term| term.idf).sum::<f32>() + 0.3 * unknown as f32;
    let share = |name: &str| {
        let stems = language.stems(name);
        let named = results
            .query
            .terms
            .iter()
            .filter(|term| is_topic(&term.stem) && stems.matches(&term.stem));
        (named.map(|term| term.idf).sum::<f32>() / whole.max(f32::MIN_POSITIVE)).min(1.0)
    };
    let mut best: Option<(f32, &Passage, &str)> = None;
    for passage in results.found.iter().map(|found| &found.passage) {
        let (heading, file) =
            (passage.heading(), passage.path.rsplit('/').next().unwrap_or_default());
        // A page beats a section of the same name, and one that is named for nothing else beats both.
        let other_words = language.content_words(passage.title()).len().saturating_sub(terms.len());
        let page =
            (share(&format!("{file} {}", passage.title())) + 0.1 / (1 + other_words) as f32, "");
        let ends = heading.match_indices(" > ").map(|(at, _)| at).skip(1).chain([heading.len()]);
        for (score, heading) in
            [page].into_iter().chain(ends.map(|end| (share(&heading[..end]), &heading[..end])))
        {
            if score >= LEAST_SHARE_NAMED && best.is_none_or(|best| score > best.0) {
                best = Some((score, passage, heading));
            }
        }
    }
    best.map(|(_, passage, heading)| (passage, heading))
}

/// A section's points, best first. Each is a sentence, with its lead-in and any exception after it.
fn ranked<'a>(section: &'a [Sentence], embedder: &dyn Embed) -> Result<Vec<Vec<&'a Sentence>>> {
    let says_something = |sentence: &Sentence| {
        let is_fragment = sentence.list.is_none() && word_count(&sentence.text) < 4;
        !sentence.is_code() && !is_fragment && !sentence.text.ends_with([':', '?'])
    };
    let places = Vec::from_iter((0..section.len()).filter(|&at| says_something(&section[at])));
    let texts = Vec::from_iter(places.iter().map(|&at| section[at].text.as_str()));
    let vectors = embedder.vectors(&texts, Purpose::Document)?;
    let mut scored = Vec::from_iter(places.iter().zip(&vectors).map(|(&at, vector)| {
        let centrality =
            vectors.iter().map(|other| dot(vector, other)).sum::<f32>() / vectors.len() as f32;
        let figure = if section[at].text.contains(char::is_numeric) { FIGURE_BONUS } else { 0.0 };
        (centrality + figure + if at == places[0] { OPENING_BONUS } else { 0.0 }, at)
    }));
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let point = |(_, at): (f32, usize)| {
        let lead_in = section.iter().find(|other| Some(other.number) == section[at].lead);
        let exception = section.get(at + 1).filter(|next| revises(&next.text));
        lead_in.into_iter().chain([&section[at]]).chain(exception).collect()
    };
    Ok(scored.into_iter().map(point).collect())
}
