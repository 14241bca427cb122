//! Which pages are outdated: those that say so, and those with a later edition or note.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::question::Question;
use crate::document::Passage;
use crate::language::english::dates;
use crate::language::english::qualifiers::{asks_about_the_past, marks_withdrawn};
use crate::retrieve::ScoredPassage;
use crate::store::Snapshot;

/// A page says that it is withdrawn in its title or within this many sentences.
const OPENING_SENTENCES: u32 = 3;

/// A year, or a version such as "v2".
static EDITION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:^|[^0-9])((?:19|20)[0-9]{2})(?:[^0-9]|$)|[-_ ][vV]([0-9]{1,2})(?:[^0-9]|$)")
        .expect("a valid pattern")
});

/// If the question names the year of an edition, that one is current and the others are outdated.
pub fn outdated_paths<'a>(
    found: &'a [ScoredPassage],
    question: Question,
    snapshot: &dyn Snapshot,
) -> Result<BTreeSet<&'a str>> {
    let titles: BTreeMap<&str, &str> =
        found.iter().map(|found| (found.passage.path.as_str(), found.passage.title())).collect();
    let mut outdated = BTreeSet::new();
    let mut series: BTreeMap<String, BTreeSet<(u32, &str)>> = BTreeMap::new();
    for (&path, &title) in &titles {
        if question.english && is_withdrawn(path, title, snapshot)? {
            outdated.insert(path);
        }
        for (name, number) in [path, title].into_iter().filter_map(split_edition) {
            series.entry(name).or_default().insert((number, path));
        }
    }
    let asked = split_edition(question.text()).map(|(_, number)| number);
    for editions in series.values() {
        let numbers = || editions.iter().map(|(number, _)| *number);
        let wanted = numbers().find(|number| Some(*number) == asked).or(numbers().max());
        for &(number, path) in editions {
            if Some(number) != wanted {
                outdated.insert(path);
            } else if wanted == asked {
                outdated.remove(path);
            }
        }
    }
    outdated.extend(earlier_notes(found, question, snapshot)?);
    Ok(outdated)
}

/// Where several dated notes or mails of one series answer about equally well, all but the latest.
fn earlier_notes<'a>(
    found: &'a [ScoredPassage],
    question: Question,
    snapshot: &dyn Snapshot,
) -> Result<Vec<&'a str>> {
    const COMPARED: usize = 10;
    /// In the reranker's logits.
    const ABOUT_EQUAL: f32 = 3.0;
    if !dates::find(question.text()).is_empty() || asks_about_the_past(question.text()) {
        return Ok(Vec::new());
    }
    let mut series: BTreeMap<String, BTreeSet<_>> = BTreeMap::new();
    for one in found.iter().take(COMPARED).filter(|one| one.score >= found[0].score - ABOUT_EQUAL) {
        if let Some((name, date)) = series_and_date(&one.passage, snapshot)? {
            series.entry(name).or_default().insert((date, one.passage.path.as_str()));
        }
    }
    let earlier = series.values().flat_map(|notes| {
        notes.iter().filter(|note| notes.last().is_some_and(|last| note.0 < last.0))
    });
    Ok(earlier.map(|(_, path)| *path).collect())
}

/// The date is in the file's name, its title, or a mail's header.
fn series_and_date(
    passage: &Passage,
    snapshot: &dyn Snapshot,
) -> Result<Option<(String, [u32; 3])>> {
    let first_date = |text: &str| {
        let date = dates::find(text).into_iter().find(|date| date.year.is_some())?;
        Some(([date.year?, date.month, date.day.unwrap_or(0)], date.bytes))
    };
    if passage.path.to_lowercase().ends_with(".eml") {
        let headers = snapshot.sentences(&passage.path, 0..=8)?;
        let date =
            headers.iter().find_map(|header| first_date(header.text.strip_prefix("Date: ")?));
        let subject = passage.title().rsplit(": ").next().unwrap_or_default();
        return Ok(date.map(|(date, _)| (subject.to_lowercase(), date)));
    }
    let folder = passage.path.rsplit_once('/').map_or("", |(folder, _)| folder);
    Ok([passage.path.as_str(), passage.title()].into_iter().find_map(|name| {
        let (date, bytes) = first_date(name)?;
        Some((
            format!("{folder} {}{}", name.get(..bytes.start)?, name.get(bytes.end..)?)
                .to_lowercase(),
            date,
        ))
    }))
}

/// Whether the page says that it is withdrawn, or a later edition of it is indexed.
pub fn is_superseded(path: &str, snapshot: &dyn Snapshot) -> Result<bool> {
    const MOST_FILES: usize = 100_000;
    let title_of = |heading: &str| heading.split(" > ").next().unwrap_or_default().to_owned();
    let title = snapshot
        .sentences(path, 0..=0)?
        .first()
        .map(|first| title_of(&first.heading))
        .unwrap_or_default();
    let own = Vec::from_iter([path, &title].into_iter().filter_map(split_edition));
    let files = if own.is_empty() { Vec::new() } else { snapshot.headings(MOST_FILES)? };
    let others = files.into_iter().flat_map(|(path, heading)| [path, title_of(&heading)]);
    let is_later =
        |(series, edition): (String, u32)| own.iter().any(|own| own.0 == series && own.1 < edition);
    Ok(others.filter_map(|name| split_edition(&name)).any(is_later)
        || is_withdrawn(path, &title, snapshot)?)
}

/// Whether the page's name or title has a year or a version, and the question asks for none.
pub fn is_unnamed_edition(passage: &Passage, question: Question) -> bool {
    let is_edition = EDITION.is_match(&passage.path) || EDITION.is_match(passage.title());
    is_edition && !EDITION.is_match(question.text())
}

fn is_withdrawn(path: &str, title: &str, snapshot: &dyn Snapshot) -> Result<bool> {
    let opening = snapshot.sentences(path, 0..=OPENING_SENTENCES - 1)?;
    Ok(marks_withdrawn(title) || opening.iter().any(|sentence| marks_withdrawn(&sentence.text)))
}

/// The name without its edition, and the edition's number.
fn split_edition(name: &str) -> Option<(String, u32)> {
    let found = EDITION.captures(name)?;
    let number = found.get(1).or(found.get(2))?;
    let rest = format!("{}{}", &name[..number.start()], &name[number.end()..]);
    Some((rest.to_lowercase(), number.as_str().parse().ok()?))
}
