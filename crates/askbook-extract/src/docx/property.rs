//! Reads one property of a paragraph, run or cell.

use roxmltree::Node;

use crate::archive::Element;

pub fn value<'a>(properties: Option<Node<'a, 'a>>, name: &str) -> Option<&'a str> {
    properties?.child(name)?.attr("val")
}

/// Whether the property is switched on or off, if it is there at all.
pub fn flag(properties: Option<Node>, name: &str) -> Option<bool> {
    Some(!matches!(properties?.child(name)?.attr("val"), Some("0" | "false" | "off")))
}
