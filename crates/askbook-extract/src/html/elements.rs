//! Which elements are blocks and which are inline, and the names of what is left out.

/// Kinds of omission.
pub const HIDDEN: &str = "hidden element";
pub const STRUCK_OUT: &str = "struck-out passage";

pub const BLOCKS: [&str; 19] = [
    "p",
    "div",
    "section",
    "article",
    "main",
    "aside",
    "header",
    "footer",
    "blockquote",
    "figure",
    "figcaption",
    "caption",
    "address",
    "details",
    "dl",
    "dd",
    "hr",
    "form",
    "center",
];
pub const INLINE: [&str; 27] = [
    "a", "abbr", "b", "big", "cite", "code", "del", "em", "font", "i", "img", "input", "ins",
    "kbd", "label", "mark", "q", "s", "small", "span", "strong", "sub", "sup", "time", "tt", "u",
    "wbr",
];
