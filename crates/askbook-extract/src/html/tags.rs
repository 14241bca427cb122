//! Single tags, as Markdown has them among its own text.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use scraper::ElementRef;

use super::css::Look;
use super::elements::{BLOCKS, HIDDEN, INLINE, STRUCK_OUT};
use super::{icons, tree};
use crate::builder::Builder;

/// Acts on one tag within a paragraph. Something like `<your name>` is kept as text.
pub fn inline_tag(builder: &mut Builder, tag: &str, line: Option<u32>) {
    let is_end = tag.starts_with("</");
    match name_of(tag).as_str() {
        "sup" if !is_end => builder.raise(),
        "br" | "li" | "ul" | "ol" => builder.line_break(),
        "a" if is_end => builder.close_link(),
        "a" => {
            _ = with_element(tag, |link| builder.open_link(link.attr("href").unwrap_or_default()))
        }
        "img" | "input" | "iframe" | "video" | "i" if !is_end && tag.contains('=') => {
            with_element(tag, |element| icons::add(builder, element));
        }
        name if BLOCKS.contains(&name) => builder.text(" ", line),
        name if INLINE.contains(&name) || name.starts_with('!') => {}
        _ if is_end || tag.ends_with("/>") || tag.contains('=') => {}
        _ => builder.text(tag, line),
    }
}

/// The elements that are struck out or hidden: by where its first tag starts, where each one's
/// last tag starts and what kind of omission it is.
pub fn unseen_elements(text: &str) -> HashMap<usize, (usize, &'static str)> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?i)</?(?:del|s|strike|span|font|a|b|i|em|strong|mark|div|p|section)(?:\s[^<>]*)?>",
        )
        .expect("a valid pattern")
    });
    let mut open: HashMap<String, Vec<(usize, Option<&str>)>> = HashMap::new();
    let mut unseen = HashMap::new();
    for tag in TAG.find_iter(text) {
        let open = open.entry(name_of(tag.as_str())).or_default();
        if !tag.as_str().starts_with("</") {
            open.push((tag.start(), omission(tag.as_str())));
        } else if let Some((start, Some(kind))) = open.pop() {
            unseen.insert(start, (tag.start(), kind));
        }
    }
    unseen
}

fn omission(tag: &str) -> Option<&'static str> {
    let mut look = Look::of_tag(&name_of(tag), false);
    if tag.contains("style") || tag.contains("hidden") {
        look = with_element(tag, |element| {
            let is_hidden = element.attr("hidden").is_some_and(|how| how != "until-found");
            let own = Look::parse(element.attr("style").unwrap_or_default());
            own.over(Look::of_tag(element.value().name(), is_hidden))
        })?;
    }
    look.is_hidden().then_some(HIDDEN).or((look.is_struck == Some(true)).then_some(STRUCK_OUT))
}

fn with_element<T>(tag: &str, read: impl FnOnce(ElementRef) -> T) -> Option<T> {
    let tree = tree::parse(tag).ok()?;
    let name = name_of(tag);
    tree.html
        .root_element()
        .descendent_elements()
        .find(|element| element.value().name() == name)
        .map(read)
}

/// The name of the tag that the text begins with.
fn name_of(tag: &str) -> String {
    let inside = tag.strip_prefix('<').unwrap_or(tag).trim_start_matches('/');
    inside.split([' ', '\t', '\n', '/', '<', '>']).next().unwrap_or_default().to_lowercase()
}
