//! Finds the document that a link between pages leads to.

use std::collections::BTreeMap;

use anyhow::Result;
use percent_encoding::percent_decode_str;

use crate::document::Sentence;
use crate::store::Snapshot;

/// The path for each of the sentences' links that leads to a document, by its target.
pub fn resolve(
    from: &str,
    sentences: &[Sentence],
    snapshot: &dyn Snapshot,
) -> Result<BTreeMap<String, String>> {
    let targets = sentences.iter().flat_map(|sentence| &sentence.links).map(|link| &link.target);
    let targets =
        Vec::from_iter(targets.filter(|target| !target.contains(':') && !target.starts_with("//")));
    let files =
        if targets.is_empty() { Vec::new() } else { snapshot.headings(i32::MAX as usize)? };
    let pages = BTreeMap::from_iter(files.iter().map(|(path, _)| (page_name(path), path.as_str())));
    let linked = |target: &String| Some((target.clone(), find(from, target, &pages)?.to_owned()));
    Ok(targets.into_iter().filter_map(linked).collect())
}

/// Site generators drop or change a page's extension, and name a folder for its first page.
fn page_name(path: &str) -> String {
    let path = format!("/{}", path.to_lowercase());
    let stem = path
        .rsplit_once('.')
        .filter(|(_, end)| !end.contains('/'))
        .map_or(&*path, |(stem, _)| stem);
    stem.trim_end_matches("/index").trim_end_matches("/readme").trim_end_matches('/').to_owned()
}

fn find<'a>(from: &'a str, target: &str, pages: &BTreeMap<String, &'a str>) -> Option<&'a str> {
    let target = percent_decode_str(target.split(['#', '?']).next()?).decode_utf8_lossy();
    if target.is_empty() {
        return Some(from);
    }
    let mut parts =
        if target.starts_with('/') { Vec::new() } else { Vec::from_iter(from.split('/')) };
    parts.pop();
    for part in target.split('/') {
        match part {
            ".." => _ = parts.pop(),
            "." | "" => {}
            _ => parts.push(part),
        }
    }
    // A wiki names a page without its folder.
    let ending = page_name(target.trim_start_matches(['.', '/']));
    let mut by_ending =
        pages.iter().filter(|(name, _)| !ending.is_empty() && name.ends_with(&ending));
    let only = || by_ending.next().filter(|_| by_ending.next().is_none()).map(|(_, path)| path);
    pages.get(&page_name(&parts.join("/"))).or_else(only).copied()
}

#[cfg(test)]
#[test]
fn a_link_finds_its_page_as_site_generators_and_wikis_write_it() {
    let paths = ["hr/leave.md", "hr/Sick pay.md", "it/README.md", "it/leave.md"];
    let pages = BTreeMap::from_iter(paths.map(|path| (page_name(path), path)));
    for (target, path) in [
        ("leave.html#days", Some("hr/leave.md")),
        ("../it/", Some("it/README.md")),
        ("/it/leave", Some("it/leave.md")),
        ("Sick%20pay", Some("hr/Sick pay.md")),
        ("#top", Some("hr/a.md")),
        ("../leave.md", None),
    ] {
        assert_eq!(find("hr/a.md", target, &pages), path, "{target}");
    }
}
