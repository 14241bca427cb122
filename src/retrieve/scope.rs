//! The file, sheet or dated note that a question names, and that its answer must come from.

use std::path::Path;

use anyhow::Result;

use crate::document::Passage;
use crate::language::english::dates::{self, Date};
use crate::language::english::references::{names_as_source, sheet_phrases};
use crate::store::Snapshot;
use crate::text::words;

/// Some files, and the words by which the question names them.
pub struct Scope {
    pub paths: Vec<String>,
    pub label: String,
}

/// The files that the question names, by their name or by one of `asked_dates`.
pub fn named_files(
    question: &str,
    asked_dates: &[Date],
    paths: &[String],
    snapshot: &dyn Snapshot,
) -> Result<Option<Scope>> {
    let lower = question.to_lowercase();
    let mut named: Vec<(&String, String)> =
        paths.iter().filter_map(|path| Some((path, name_in(&lower, path)?))).collect();
    // "hr/leave.md" names one file, though "leave.md" is a part of it and may name others.
    let longest = named.iter().map(|(_, name)| name.clone()).max_by_key(String::len);
    if let Some(longest) = longest {
        named.retain(|(_, name)| *name == longest || !longest.contains(name.as_str()));
        // Where the documents mention a file, it is more likely the question's subject.
        let is_subject = longest.contains('.') && snapshot.frequency(&longest)? > 0;
        if names_as_source(&lower, &longest) || !is_subject {
            let paths = named.into_iter().map(|(path, _)| path.clone()).collect();
            return Ok(Some(Scope { paths, label: longest }));
        }
    }
    for asked in asked_dates {
        let has_date = |path: &&String| dates::find(path).iter().any(|date| asked.covers(date));
        let paths: Vec<String> = paths.iter().filter(has_date).cloned().collect();
        if !paths.is_empty() {
            return Ok(Some(Scope { paths, label: question[asked.bytes.clone()].to_owned() }));
        }
    }
    Ok(None)
}

/// How the question names the file: by its path, by its name, or by its name without the extension
/// if that has an underscore and so is no ordinary word.
fn name_in(question: &str, path: &str) -> Option<String> {
    let path = path.to_lowercase();
    let name = path.rsplit('/').next()?;
    let stem = Path::new(name).file_stem()?.to_str().filter(|stem| stem.contains('_'));
    let stands_alone = |name: &&str| {
        let is_part = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
        question.match_indices(*name).any(|(at, _)| {
            !question[..at].ends_with(is_part) && !question[at + name.len()..].starts_with(is_part)
        })
    };
    [path.as_str(), name]
        .into_iter()
        .filter(|name| name.contains('.'))
        .chain(stem)
        .find(stands_alone)
        .map(str::to_owned)
}

/// The words by which the question names one of the passage's headings: a date, or a sheet.
pub fn named_section(question: &str, asked_dates: &[Date], passage: &Passage) -> Option<String> {
    let own_dates =
        if asked_dates.is_empty() { Vec::new() } else { dates::find(passage.heading()) };
    if let Some(asked) =
        asked_dates.iter().find(|asked| own_dates.iter().any(|own| asked.covers(own)))
    {
        return Some(question[asked.bytes.clone()].to_owned());
    }
    let is_workbook =
        passage.path.to_lowercase().rsplit('.').next().is_some_and(|end| end.starts_with("xls"));
    if !is_workbook {
        return None;
    }
    let spaced = |text: &str| format!(" {} ", Vec::from_iter(words(text)).join(" ").to_lowercase());
    let question = spaced(question);
    let mut phrases = passage.heading().split(" > ").flat_map(|name| sheet_phrases(&spaced(name)));
    let phrase = phrases.find(|phrase| question.contains(phrase))?;
    Some(phrase.trim().to_owned())
}

/// Whether the path has a date in it, and the question gives only other dates.
pub fn is_of_another_date(asked_dates: &[Date], passage: &Passage) -> bool {
    let own = if asked_dates.is_empty() { Vec::new() } else { dates::find(&passage.path) };
    !own.is_empty() && !asked_dates.iter().any(|asked| own.iter().any(|own| asked.covers(own)))
}
