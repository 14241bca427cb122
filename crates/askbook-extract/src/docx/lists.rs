//! Numbers paragraphs as Word does.
//!
//! A paragraph names a list (`num`), which names a definition (`abstractNum`). All the lists of
//! one definition share a count, and a list restarts it only with a `startOverride`.

use std::collections::HashMap;
use std::rc::Rc;

use roxmltree::Node;

use super::property::{flag, value};
use super::styles::{Properties, Styles};
use crate::archive::Element;
use crate::office::numbering::{Counters, LEVELS, Level, Levels, Marker, Numerals};

#[derive(Clone, Default)]
struct Definition<'a> {
    levels: Levels,
    /// The paragraph style that each level belongs to.
    styles: [Option<&'a str>; LEVELS],
}

struct List<'a> {
    definition_id: &'a str,
    definition: Rc<Definition<'a>>,
    /// The number that each level starts at, until the list has had an item there.
    restarts: [Option<u32>; LEVELS],
}

pub struct Lists<'a> {
    by_id: HashMap<&'a str, List<'a>>,
    counters: HashMap<&'a str, Counters>,
}

impl<'a> Lists<'a> {
    pub fn read(root: Node<'a, 'a>, styles: &Styles<'a>) -> Self {
        let lists = || {
            let ids =
                |list: Node<'a, 'a>| list.attr("numId").zip(value(Some(list), "abstractNumId"));
            root.all("num").filter_map(move |list| Some((list, ids(list)?)))
        };
        let definition_ids: HashMap<_, _> = lists().map(|list| list.1).collect();
        let (mut definitions, mut borrowed) = (HashMap::new(), HashMap::new());
        for node in root.all("abstractNum") {
            let id = node.attr("abstractNumId").unwrap_or_default();
            let mut definition = Definition::default();
            node.all("lvl").for_each(|level| definition.set(level, level_index(level)));
            definitions.insert(id, Rc::new(definition));
            // A definition can be only a pointer to that of a numbering style.
            let list =
                value(Some(node), "numStyleLink").and_then(|id| styles.get(id).properties.list);
            borrowed.extend(list.and_then(|list| Some((id, *definition_ids.get(list)?))));
        }
        let by_id = lists().map(|(node, (id, definition_id))| {
            let definition_id = borrowed.get(definition_id).copied().unwrap_or(definition_id);
            let mut definition = definitions.get(definition_id).cloned().unwrap_or_default();
            let mut restarts = [None; LEVELS];
            for change in node.all("lvlOverride") {
                let at = level_index(change);
                if let Some(level) = change.child("lvl") {
                    Rc::make_mut(&mut definition).set(level, at);
                }
                if let Some(start) = number(change, "startOverride") {
                    Rc::make_mut(&mut definition).levels[at].start = start;
                    restarts[at] = Some(start);
                }
            }
            (id, List { definition_id, definition, restarts })
        });
        Self { by_id: by_id.collect(), counters: HashMap::new() }
    }

    /// Counts a paragraph of this style, and gives its level and marker if it is in a list.
    pub fn next(&mut self, properties: Properties, style: &str) -> Option<(usize, Marker)> {
        let id = properties.list.filter(|&id| id != "0")?;
        let Some(list) = self.by_id.get_mut(id) else {
            return Some((properties.list_level.unwrap_or(0).min(LEVELS - 1), Marker::Bullet));
        };
        let of_style = list.definition.styles.iter().position(|&own| own == Some(style));
        let level = properties.list_level.or(of_style).unwrap_or(0).min(LEVELS - 1);
        let counters = self.counters.entry(list.definition_id).or_default();
        Some((level, counters.next(&list.definition.levels, level, list.restarts[level].take())))
    }
}

impl<'a> Definition<'a> {
    fn set(&mut self, node: Node<'a, 'a>, at: usize) {
        let template = value(Some(node), "lvlText");
        // Newer formats come inside an `AlternateContent`.
        let format = node.all("numFmt").find_map(|format| format.attr("val")).unwrap_or("decimal");
        let font = Properties::of(node).font.unwrap_or_default();
        self.styles[at] = value(Some(node), "pStyle");
        self.levels[at] = Level {
            fixed: (format == "bullet").then(|| Marker::bullet(template.unwrap_or("•"), font)),
            numerals: numerals(format),
            template: template.map_or_else(|| format!("%{}.", at + 1), Level::template),
            start: number(node, "start").unwrap_or(0),
            restarted_by: number(node, "lvlRestart").map_or(LEVELS, |level| level as usize),
            legal: flag(Some(node), "isLgl") == Some(true),
        };
    }
}

fn number(node: Node, name: &str) -> Option<u32> {
    node.child(name)?.attr("val")?.parse().ok()
}

fn level_index(node: Node) -> usize {
    node.attr("ilvl").and_then(|level| level.parse().ok()).unwrap_or(0).min(LEVELS - 1)
}

fn numerals(format: &str) -> Numerals {
    let upper = format.starts_with("upper");
    match format {
        "upperLetter" | "lowerLetter" => Numerals::Letters { upper, doubled: true },
        "upperRoman" | "lowerRoman" => Numerals::Roman { upper },
        "decimalZero" => Numerals::Padded,
        "ordinal" => Numerals::Ordinal,
        "cardinalText" => Numerals::Words,
        "ordinalText" => Numerals::OrdinalWords,
        "none" | "bullet" => Numerals::None,
        _ => Numerals::Decimal,
    }
}
