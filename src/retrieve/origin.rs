//! Whom or what a file is about, where its passages do not say: its folder, its name, and the names
//! in its opening. Files made from one template differ in little else.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::scope::Scope;
use crate::document::Passage;
use crate::store::Snapshot;
use crate::text::words;

const OPENING_SENTENCES: u32 = 3;

/// Its folders, innermost first, and then the names in its opening.
pub fn names_of(path: &str, snapshot: &dyn Snapshot) -> Result<Vec<String>> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[\p{Ll},:] (\p{Lu}[\w'’-]*(?: (?:& )?\p{Lu}[\w'’-]*)*)")
            .expect("a valid pattern")
    });
    let mut names = Vec::from_iter(folders(path));
    for sentence in snapshot.sentences(path, 0..=OPENING_SENTENCES - 1)? {
        if sentence.block == 0 {
            names.extend(NAME.captures_iter(&sentence.text).map(|found| found[1].to_owned()));
        }
    }
    Ok(names)
}

fn folders(path: &str) -> impl Iterator<Item = String> {
    path.rsplit('/').skip(1).map(|folder| folder.replace(['-', '_'], " "))
}

/// If the best passages are the same section of several files, those files that the question names.
pub fn named_among_alike(
    question: &str,
    found: &[&Passage],
    paths: &[String],
    snapshot: &dyn Snapshot,
) -> Result<Option<Scope>> {
    const BEST: usize = 6;
    let is_twin = |a: &Passage, b: &Passage| a.path != b.path && a.heading() == b.heading();
    let best = &found[..found.len().min(BEST)];
    let Some(first) = best.iter().find(|a| best.iter().any(|b| is_twin(a, b))) else {
        return Ok(None);
    };

    let read = BTreeSet::from_iter(
        found
            .iter()
            .filter(|other| other.title() == first.title())
            .map(|other| other.path.as_str()),
    );
    let has_same_name =
        |path: &&String| Path::new(path).file_name() == Path::new(&first.path).file_name();
    let mut files = Vec::new();
    for path in read.iter().copied().chain(
        paths.iter().filter(has_same_name).map(String::as_str).filter(|path| !read.contains(path)),
    ) {
        let mut names =
            if read.contains(path) { names_of(path, snapshot)? } else { folders(path).collect() };
        names.extend(
            Path::new(path).file_stem().map(|stem| stem.to_string_lossy().replace('_', " ")),
        );
        files.push((path, names));
    }
    let asked = BTreeSet::from_iter(words(question).map(str::to_lowercase));
    // A name is meant if its first word is there, or for a code such as SA-1041 its number.
    let words_asked = |name: &str| {
        let own = Vec::from_iter(words(name).map(str::to_lowercase));
        let key = own
            .iter()
            .find(|word| word.len() > 2 && word.contains(char::is_numeric))
            .or(own.iter().find(|word| *word != "the"));
        let is_meant = key.is_some_and(|word| word.len() > 1 && asked.contains(word))
            && !files.iter().all(|(_, names)| names.iter().any(|other| other == name));
        if is_meant { own.iter().filter(|word| asked.contains(*word)).count() } else { 0 }
    };
    let names = files.iter().flat_map(|(_, names)| names);
    let rarity = |name: &String| {
        std::cmp::Reverse(files.iter().filter(|(_, names)| names.contains(name)).count())
    };
    let Some(label) = names
        .filter(|name| words_asked(name) > 0)
        .max_by_key(|name| (rarity(name), words_asked(name)))
    else {
        return Ok(None);
    };
    let paths = files
        .iter()
        .filter(|(_, names)| names.contains(label))
        .map(|(path, _)| (*path).to_owned())
        .collect();
    Ok(Some(Scope { paths, label: label.clone() }))
}
