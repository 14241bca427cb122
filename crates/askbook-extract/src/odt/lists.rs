//! Numbers list items and headings. Each list counts anew, unless it says which list it continues.

use std::collections::HashMap;

use roxmltree::Node;

use super::styles::Fonts;
use crate::archive::Element;
use crate::office::numbering::{Counters, LEVELS, Level, Levels, Marker, Numerals};

/// The count of the headings that are in no list.
pub const OUTLINE: usize = 0;

pub struct Lists<'a> {
    styles: HashMap<&'a str, Levels>,
    /// The name of the headings' own list style.
    pub outline_style: &'a str,
    counts: Vec<Counters>,
    count_by_id: HashMap<&'a str, usize>,
    /// The count of the last list of each style.
    count_by_style: HashMap<Option<&'a str>, usize>,
}

impl<'a> Lists<'a> {
    pub fn read(roots: [Node<'a, 'a>; 2], fonts: &Fonts) -> Self {
        let all = |name| roots.into_iter().flat_map(move |root| root.all(name));
        let name = |style: Node<'a, 'a>| style.attr("name").unwrap_or("Outline");
        let styles = all("outline-style").chain(all("list-style")).map(|style| {
            let mut levels = Levels::default();
            for node in style.children() {
                if let Some(at @ 1..=LEVELS) = number(node, "level").map(|level| level as usize) {
                    levels[at - 1] = level(node, at, fonts);
                }
            }
            (name(style), levels)
        });
        Self {
            styles: styles.collect(),
            outline_style: all("outline-style").next().map_or("Outline", name),
            counts: vec![Counters::default()],
            count_by_id: HashMap::new(),
            count_by_style: HashMap::new(),
        }
    }

    /// The count that an outermost list, or a numbered paragraph, goes by.
    pub fn open(&mut self, list: Node<'a, 'a>) -> usize {
        let style = list.attr("style-name");
        let continued = match list.attr("continue-list").or(list.attr("list-id")) {
            _ if style == Some(self.outline_style) => Some(&OUTLINE),
            Some(id) => self.count_by_id.get(id),
            None if list.attr("continue-numbering") == Some("true") => {
                self.count_by_style.get(&style)
            }
            None => None,
        };
        let count = continued.copied().unwrap_or_else(|| {
            self.counts.push(Counters::default());
            self.counts.len() - 1
        });
        self.count_by_id.extend(list.attr("id").or(list.attr("list-id")).map(|id| (id, count)));
        self.count_by_style.insert(style, count);
        count
    }

    /// Counts an item or a heading at `level`, which is from 0.
    pub fn next(&mut self, count: usize, style: Option<&str>, level: usize, item: Node) -> Marker {
        let Some(levels) = style.and_then(|style| self.styles.get(style)) else {
            return Marker::Bullet;
        };
        let restarts = item.attr("restart-numbering") == Some("true");
        let first = restarts.then(|| levels[level.min(LEVELS - 1)].start);
        self.counts[count].next(levels, level, number(item, "start-value").or(first))
    }
}

pub fn number(node: Node, name: &str) -> Option<u32> {
    node.attr(name)?.parse().ok()
}

/// `at` is from 1.
fn level(node: Node, at: usize, fonts: &Fonts) -> Level {
    let text = |name| node.attr(name).unwrap_or_default();
    if node.name() == "list-level-style-bullet" {
        let font = node.child("text-properties").and_then(|properties| fonts.of(properties));
        let fixed = Some(Marker::bullet(text("bullet-char"), font.unwrap_or_default()));
        return Level { fixed, numerals: Numerals::None, ..Level::default() };
    }
    if node.name() == "list-level-style-image" {
        return Level { numerals: Numerals::None, ..Level::default() };
    }
    let format = node.attr("num-format");
    let upper = format.is_some_and(|format| format.starts_with(char::is_uppercase));
    let numerals = match format {
        Some("a" | "A") => Numerals::Letters { upper, doubled: text("num-letter-sync") == "true" },
        Some("i" | "I") => Numerals::Roman { upper },
        Some("") => Numerals::None,
        Some(format) if format.starts_with("01") => Numerals::Padded,
        _ => Numerals::Decimal,
    };
    // LibreOffice adds a template of its own, "%1%.%2%", for labels that the standard cannot express.
    let template = match node.attr("num-list-format") {
        Some(own) => (1..=LEVELS)
            .fold(Level::template(own), |own, n| own.replace(&format!("%{n}%"), &format!("%{n}"))),
        None => {
            let shown = number(node, "display-levels").unwrap_or(1).clamp(1, at as u32) as usize;
            let shown = if numerals == Numerals::None { 0 } else { shown };
            let slots = Vec::from_iter((at + 1 - shown..=at).map(|n| format!("%{n}")));
            Level::template(&[text("num-prefix"), &slots.join("."), text("num-suffix")].concat())
        }
    };
    Level {
        fixed: None,
        numerals,
        template,
        start: number(node, "start-value").unwrap_or(1),
        legal: text("is-legal") == "true",
        ..Level::default()
    }
}
