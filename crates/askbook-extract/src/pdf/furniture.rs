//! Removes running headers, footers and page numbers.

use std::collections::{HashMap, HashSet};

use super::types::{Line, Page};

/// The share of a page's height, at its top and at its bottom, in which they are looked for.
const MARGIN: f64 = 0.12;

pub fn remove(pages: &mut [Page]) {
    let mut seen: HashMap<String, HashSet<usize>> = HashMap::new();
    for (number, page) in pages.iter().enumerate() {
        for line in page.lines.iter().filter(|line| stands_in_margin(page, line)) {
            keys(line, number).for_each(|key| _ = seen.entry(key).or_default().insert(number));
        }
    }
    // A heading can open a few pages by chance; a running one is on every page of a stretch, or every other.
    let least = pages.len().clamp(2, 3);
    seen.retain(|_, numbers| {
        numbers.len() >= least
            && 2 * numbers
                .iter()
                .filter(|&n| numbers.contains(&(n + 1)) || numbers.contains(&(n + 2)))
                .count()
                >= numbers.len()
    });
    let mut kept = HashSet::new();
    for (number, page) in pages.iter_mut().enumerate() {
        let (mut running, mut text, mut label) = (Vec::new(), Vec::new(), None);
        for line in &page.lines {
            let key = keys(line, number).find(|key| seen.contains_key(key));
            match key.filter(|_| stands_in_margin(page, line)) {
                None => text.push(line.clone()),
                Some(key) if key.contains('\0') => label = label.or(page_number(&key, number)),
                // Its words may be a fact, so they stay on their first page: before its text, where
                // they interrupt no sentence or table that runs on to the next.
                Some(key) => {
                    running.extend((line.has_letters && kept.insert(key)).then(|| line.clone()))
                }
            }
        }
        (page.lines, page.label) = ([running, text].concat(), label);
    }
}

/// The number that counts up with the pages, unless a word says that it counts something else.
fn page_number(key: &str, page: usize) -> Option<String> {
    let [before, offset, after] = key.split('\0').collect::<Vec<_>>()[..] else { return None };
    let before = before.split_once(' ')?.1.to_lowercase();
    let word = before.split_whitespace().next_back().unwrap_or_default();
    let is_page = ["page", "seite", "página", "pagina", "side", "p."].contains(&word);
    let stands_apart = !word.contains(char::is_alphanumeric) && !before.ends_with(['#', '-']);
    let is_number = (is_page || stands_apart) && !after.starts_with(char::is_alphanumeric);
    is_number.then_some(offset.parse::<i64>().ok()?.checked_add(page as i64)?.to_string())
}

/// In the margin, apart from the text, on a page that has other text.
fn stands_in_margin(page: &Page, line: &Line) -> bool {
    let in_margin = |line: &Line| !(MARGIN..1.0 - MARGIN).contains(&(line.baseline / page.height));
    let is_close =
        |other: &Line| (0.5..1.8).contains(&((other.baseline - line.baseline).abs() / line.size));
    in_margin(line)
        && !page.lines.iter().any(is_close)
        && page.lines.iter().any(|other| (other.baseline - line.baseline).abs() > line.size)
}

/// What would be the same on every page: the text, or the text less the page's number.
fn keys(line: &Line, page: usize) -> impl Iterator<Item = String> {
    let (text, place) = (line.text.trim(), (line.baseline / 4.0).round());
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    // A sentence that happens to count up with the pages is not a page number.
    let numbers = numbers.filter(move |_| !text.ends_with('.'));
    let numbered = numbers.filter_map(move |digits| {
        let (start, offset) = (
            digits.as_ptr().addr() - text.as_ptr().addr(),
            digits.parse::<i64>().ok()? - page as i64,
        );
        Some(format!("{place} {}\0{offset}\0{}", &text[..start], &text[start + digits.len()..]))
    });
    numbered.chain([format!("{place} {text}")])
}
