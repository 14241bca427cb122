//! Works out the formatting that a style gives, with all that it inherits.

use std::collections::HashMap;

use roxmltree::Node;

use crate::archive::Element;
use crate::office::DEEPEST_STYLE;
use crate::office::paragraph::Look;
use crate::office::symbols::Font;

#[derive(Clone, Copy, Default)]
pub struct Style<'a> {
    hidden: Option<bool>,
    struck: Option<bool>,
    bold: Option<bool>,
    raised: Option<bool>,
    font: Option<Font>,
    /// Empty where it switches an inherited list style off.
    pub list_style: Option<&'a str>,
    /// That of the nearest style that is not an automatic one.
    pub name: Option<&'a str>,
}

impl<'a> Style<'a> {
    fn of(node: Node<'a, 'a>, fonts: &Fonts) -> Self {
        let properties = ["text-properties", "table-properties", "properties"];
        let properties = properties.into_iter().find_map(|name| node.child(name));
        let get = |name| properties?.attr(name);
        let lines = ["text-line-through-style", "text-line-through-type"].map(get);
        let is_automatic = node.parent().is_some_and(|parent| parent.name() == "automatic-styles");
        Self {
            hidden: get("display").map(|display| matches!(display, "none" | "false")),
            struck: lines[0].or(lines[1]).map(|_| !lines.contains(&Some("none"))),
            bold: get("font-weight").map(|weight| {
                weight == "bold" || weight.parse().is_ok_and(|weight: u32| weight >= 600)
            }),
            raised: get("text-position").map(|shift| !shift.starts_with('0')),
            font: properties.and_then(|properties| fonts.of(properties)),
            list_style: node.attr("list-style-name"),
            name: node.attr("name").filter(|_| !is_automatic),
        }
    }

    fn over(self, base: Self) -> Self {
        Self {
            hidden: self.hidden.or(base.hidden),
            struck: self.struck.or(base.struck),
            bold: self.bold.or(base.bold),
            raised: self.raised.or(base.raised),
            font: self.font.or(base.font),
            list_style: self.list_style.or(base.list_style),
            name: self.name.or(base.name),
        }
    }

    /// How text of this style looks inside text that looks like `outer`.
    pub fn look(self, outer: Look) -> Look {
        Look {
            hidden: self.hidden.unwrap_or(outer.hidden),
            struck: self.struck.unwrap_or(outer.struck),
            bold: self.bold.unwrap_or(outer.bold),
            raised: self.raised.unwrap_or(outer.raised),
            font: self.font.unwrap_or(outer.font),
        }
    }
}

/// The declared fonts, by the names that styles know them by.
pub struct Fonts<'a>(HashMap<&'a str, Font>);

impl<'a> Fonts<'a> {
    pub fn read(roots: [Node<'a, 'a>; 2]) -> Self {
        let faces = roots.into_iter().flat_map(|root| root.all("font-face"));
        let named = faces
            .filter_map(|face| Some((face.attr("name")?, Font::named(face.attr("font-family")?))));
        Self(named.collect())
    }

    /// The font that these text properties set.
    pub fn of(&self, properties: Node) -> Option<Font> {
        let name = properties.attr("font-name").or(properties.attr("font-family"))?;
        Some(self.0.get(name).copied().unwrap_or_else(|| Font::named(name)))
    }
}

/// By family and name.
pub struct Styles<'a>(HashMap<(&'a str, &'a str), Style<'a>>);

impl<'a> Styles<'a> {
    /// Of two styles with one name, that under the later root counts.
    pub fn read(roots: &[Node<'a, 'a>], fonts: &Fonts) -> Self {
        let nodes = roots.iter().flat_map(|root| root.all("style"));
        let own = nodes.filter_map(|node| {
            let key = (node.attr("family").unwrap_or("text"), node.attr("name")?);
            Some((key, (Style::of(node, fonts), node.attr("parent-style-name"))))
        });
        let own: HashMap<_, _> = own.collect();
        let resolved = own.iter().map(|(&key, first)| {
            let chain = std::iter::successors(Some(first), |style| own.get(&(key.0, style.1?)));
            let style = chain.take(DEEPEST_STYLE).map(|style| style.0).reduce(Style::over);
            (key, style.unwrap_or_default())
        });
        Self(resolved.collect())
    }

    /// The style of a paragraph, a table, or text within a paragraph.
    pub fn of(&self, node: Node<'a, 'a>) -> Style<'a> {
        let family = match node.name() {
            "p" | "h" => "paragraph",
            "table" => "table",
            _ => "text",
        };
        let name = node.attr("style-name");
        let style = name.and_then(|name| self.0.get(&(family, name)));
        style.copied().unwrap_or(Style { name, ..Style::default() })
    }

    pub fn is_all_bold(&self, row: Node<'a, 'a>) -> bool {
        let is_word =
            |node: &Node| node.is_text() && node.text().is_some_and(|text| !text.trim().is_empty());
        let is_bold =
            |text: Node<'a, 'a>| text.ancestors().find_map(|node| self.of(node).bold) == Some(true);
        row.descendants().filter(is_word).map(is_bold).min() == Some(true)
    }
}
