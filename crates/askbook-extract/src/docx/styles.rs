//! Works out the formatting of a paragraph or run from its own properties and its styles.

use std::collections::HashMap;

use roxmltree::Node;

use super::property::{flag, value};
use crate::archive::Element;
use crate::office::DEEPEST_STYLE;
use crate::office::paragraph::Look;
use crate::office::symbols::Font;

/// What a style, or a paragraph or run itself, sets.
#[derive(Clone, Copy, Default)]
pub struct Properties<'a> {
    hidden: Option<bool>,
    struck: Option<bool>,
    struck_twice: Option<bool>,
    bold: Option<bool>,
    raised: Option<bool>,
    pub font: Option<Font>,
    pub outline_level: Option<u8>,
    pub list: Option<&'a str>,
    pub list_level: Option<usize>,
    /// A table style that sets its first row apart.
    pub marks_first_row: bool,
}

impl<'a> Properties<'a> {
    /// Those of the element's `pPr` and `rPr`.
    pub fn of(element: Node<'a, 'a>) -> Self {
        let (paragraph, run) = (element.child("pPr"), element.child("rPr"));
        let numbering = paragraph.and_then(|paragraph| paragraph.child("numPr"));
        let fonts = run.and_then(|run| run.child("rFonts"));
        let font = ["asciiTheme", "ascii", "hAnsi"].into_iter().find_map(|name| fonts?.attr(name));
        let position = value(run, "position").and_then(|shift| shift.parse::<i32>().ok());
        let is_superscript = value(run, "vertAlign").map(|align| align == "superscript");
        Self {
            hidden: flag(run, "vanish"),
            struck: flag(run, "strike"),
            struck_twice: flag(run, "dstrike"),
            bold: flag(run, "b"),
            raised: position.map(|shift| shift > 0).max(is_superscript),
            font: font.map(Font::named),
            outline_level: value(paragraph, "outlineLvl").and_then(|level| level.parse().ok()),
            list: value(numbering, "numId"),
            list_level: value(numbering, "ilvl").and_then(|level| level.parse().ok()),
            marks_first_row: element.name() == "style"
                && element.children().any(|part| part.attr("type") == Some("firstRow")),
        }
    }

    /// These, and the base's where these say nothing.
    pub fn over(self, base: Self) -> Self {
        Self {
            hidden: self.hidden.or(base.hidden),
            struck: self.struck.or(base.struck),
            struck_twice: self.struck_twice.or(base.struck_twice),
            bold: self.bold.or(base.bold),
            raised: self.raised.or(base.raised),
            font: self.font.or(base.font),
            outline_level: self.outline_level.or(base.outline_level),
            list: self.list.or(base.list),
            list_level: self.list_level.or(base.list_level),
            marks_first_row: self.marks_first_row || base.marks_first_row,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Style<'a> {
    pub id: &'a str,
    pub name: &'a str,
    /// With all that it inherits.
    pub properties: Properties<'a>,
}

pub struct Styles<'a> {
    by_id: HashMap<&'a str, Style<'a>>,
    /// The style of a paragraph that names none.
    normal: &'a str,
    defaults: Properties<'a>,
}

impl<'a> Styles<'a> {
    pub fn read(root: Node<'a, 'a>) -> Self {
        let nodes = || root.all("style").filter_map(|node| Some((node.attr("styleId")?, node)));
        let own: HashMap<_, _> = nodes()
            .map(|(id, node)| (id, (Properties::of(node), value(Some(node), "basedOn"))))
            .collect();
        let resolved = nodes().map(|(id, node)| {
            let chain = std::iter::successors(own.get(id), |style| own.get(style.1?));
            let properties =
                chain.take(DEEPEST_STYLE).map(|style| style.0).reduce(Properties::over);
            let name = value(Some(node), "name").unwrap_or(id);
            (id, Style { id, name, properties: properties.unwrap_or_default() })
        });
        let normal = nodes().find(|(_, node)| {
            node.attr("type") == Some("paragraph")
                && matches!(node.attr("default"), Some("1" | "true" | "on"))
        });
        Self {
            by_id: resolved.collect(),
            normal: normal.map_or("", |normal| normal.0),
            defaults: root.all("rPrDefault").next().map(Properties::of).unwrap_or_default(),
        }
    }

    pub fn get(&self, id: &'a str) -> Style<'a> {
        self.by_id.get(id).copied().unwrap_or(Style { id, name: id, ..Style::default() })
    }

    pub fn of_paragraph(&self, paragraph: Node<'a, 'a>) -> Style<'a> {
        self.get(value(paragraph.child("pPr"), "pStyle").unwrap_or(self.normal))
    }

    /// How a run looks in a paragraph whose style has these properties.
    pub fn look(&self, run: Node<'a, 'a>, paragraph: Properties<'a>) -> Look {
        let own = Properties::of(run);
        let character = value(run.child("rPr"), "rStyle").map(|id| self.get(id).properties);
        let character = character.unwrap_or_default();
        let all = own.over(character).over(paragraph).over(self.defaults);
        // ECMA-376, 17.7.3: what both styles switch on is off, unless the defaults have it on.
        let toggle = |get: fn(Properties<'a>) -> Option<bool>| {
            let is_on = |properties| get(properties) == Some(true);
            get(own).unwrap_or(is_on(self.defaults) || is_on(character) != is_on(paragraph))
        };
        Look {
            hidden: toggle(|set| set.hidden),
            struck: toggle(|set| set.struck) || all.struck_twice == Some(true),
            bold: toggle(|set| set.bold),
            raised: all.raised == Some(true),
            font: all.font.unwrap_or_default(),
        }
    }

    pub fn is_all_bold(&self, row: Node<'a, 'a>) -> bool {
        let bolds = row.all("p").flat_map(|paragraph| {
            let style = self.of_paragraph(paragraph).properties;
            let runs = paragraph.all("r").filter(|run| run.child("t").is_some());
            runs.map(move |run| self.look(run, style).bold)
        });
        bolds.min() == Some(true)
    }
}
