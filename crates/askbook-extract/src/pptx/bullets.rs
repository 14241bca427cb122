//! The bullets and numbers of a shape's paragraphs, which it inherits from its slide's layout.

use std::collections::HashMap;

use roxmltree::Node;

use crate::archive::Element;
use crate::office::numbering::{LEVELS, Level, Marker, Numerals};
use crate::office::symbols::Font;

/// What a shape sets for each level.
pub type Bullets = [Option<Level>; LEVELS];

pub fn of_shape(shape: Node) -> Bullets {
    let list = shape.child("txBody").and_then(|body| body.child("lstStyle"));
    std::array::from_fn(|at| of_paragraph(list?.child(&format!("lvl{}pPr", at + 1))?, at))
}

/// Those of a layout's placeholders, by their index.
pub fn of_layout(layout: Node) -> HashMap<String, Bullets> {
    let indexed = |shape| Some((placeholder(shape)?.attr("idx")?.to_owned(), of_shape(shape)));
    layout.all("sp").filter_map(indexed).collect()
}

/// What these paragraph properties set for the level `at`, which is from 0.
pub fn of_paragraph(properties: Node, at: usize) -> Option<Level> {
    let fixed = |marker| Level { fixed: Some(marker), ..Level::default() };
    properties.children().find_map(|setting| match setting.name() {
        "buNone" => Some(fixed(Marker::Blank)),
        "buBlip" => Some(fixed(Marker::Bullet)),
        "buChar" => {
            let font = properties.child("buFont").and_then(|font| font.attr("typeface"));
            let font = Font::named(font.unwrap_or_default());
            Some(fixed(Marker::bullet(setting.attr("char").unwrap_or("•"), font)))
        }
        "buAutoNum" => Some(numbered(setting, at)),
        _ => None,
    })
}

/// The scheme's name joins numerals and punctuation, as in "alphaLcParenR".
fn numbered(setting: Node, at: usize) -> Level {
    let scheme = setting.attr("type").unwrap_or_default();
    let upper = scheme.contains("Uc");
    let numerals = match scheme {
        _ if scheme.starts_with("alpha") => Numerals::Letters { upper, doubled: true },
        _ if scheme.starts_with("roman") => Numerals::Roman { upper },
        _ => Numerals::Decimal,
    };
    let (before, after) = match scheme {
        _ if scheme.ends_with("ParenBoth") => ("(", ")"),
        _ if scheme.ends_with("ParenR") => ("", ")"),
        _ => ("", "."),
    };
    Level {
        fixed: None,
        numerals,
        template: format!("{before}%{}{after}", at + 1),
        start: setting.attr("startAt").and_then(|start| start.parse().ok()).unwrap_or(1),
        ..Level::default()
    }
}

pub fn placeholder<'a>(shape: Node<'a, 'a>) -> Option<Node<'a, 'a>> {
    shape.first_element_child()?.child("nvPr")?.child("ph")
}
