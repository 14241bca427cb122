//! Removes running headers, footers and page numbers.

use std::collections::{HashMap, HashSet};

use super::{Line, Page};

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
        let mut is_furniture = |line: &Line| {
            let key = keys(line, number)
                .find(|key| seen.contains_key(key))
                .filter(|_| stands_in_margin(page, line));
            // Its words may be a fact, so they stay where they first stand.
            key.is_some_and(|key| {
                !line.text.contains(char::is_alphabetic) || key.contains('\0') || !kept.insert(key)
            })
        };
        page.lines = page.lines.iter().filter(|line| !is_furniture(line)).cloned().collect();
    }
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
