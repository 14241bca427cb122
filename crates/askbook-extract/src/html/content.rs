//! Decides which elements of a page are its own text, and not its frame or what it hides.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use scraper::{ElementRef, Node};

use super::css::{Look, StyleSheet, holds_on_a_wide_screen};

const UNREAD: [&str; 13] = [
    "script",
    "style",
    "noscript",
    "template",
    "nav",
    "head",
    "title",
    "select",
    "textarea",
    "rt",
    "rp",
    "annotation",
    "annotation-xml",
];
const UNREAD_ROLES: [&str; 4] = ["navigation", "banner", "contentinfo", "search"];
/// The links that MkDocs, Sphinx and MediaWiki put beside each heading.
const UNREAD_CLASSES: [&str; 2] = ["headerlink", "mw-editsection"];

pub struct Content<'a> {
    styles: StyleSheet,
    /// The ids of the elements that some button or tab opens.
    opened: HashSet<&'a str>,
}

impl<'a> Content<'a> {
    pub fn new(root: ElementRef<'a>) -> Self {
        let (mut styles, mut opened) = (StyleSheet::default(), HashSet::new());
        for element in root.descendent_elements() {
            if element.value().name() == "style"
                && element.attr("media").is_none_or(holds_on_a_wide_screen)
            {
                // A `noscript` element's styles are its text, and so are never met here.
                styles.add(&element.text().collect::<String>());
            }
            let targets = ["aria-controls", "data-target", "data-bs-target"].into_iter();
            let ids = targets.filter_map(|name| element.attr(name)).flat_map(str::split_whitespace);
            opened.extend(ids.map(|id| id.trim_start_matches('#')));
        }
        Self { styles, opened }
    }

    pub fn look(&self, element: ElementRef) -> Look {
        self.styles.look(element)
    }

    /// Whether nobody who reads the page sees the element. One that a click unfolds is seen.
    pub fn is_hidden(&self, element: ElementRef, look: Look) -> bool {
        static FOLDED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)accordion|collaps|expand|spoiler|faq|\banswer\b|\btab(s?-?(pane|content)|bed)")
                .expect("a valid pattern")
        });
        if !look.is_hidden() {
            return false;
        }
        let tag = element.value();
        let before = element.prev_siblings().take(2).find_map(ElementRef::wrap);
        let is_folded = tag.attr("hidden") == Some("until-found")
            || tag.attr("role") == Some("tabpanel")
            || tag.id().is_some_and(|id| self.opened.contains(id))
            || tag.attr("class").is_some_and(|class| FOLDED.is_match(class))
            || before.is_some_and(|before| {
                let opens = before.attr("onclick").or(before.attr("aria-expanded")).is_some();
                opens || before.value().name() == "button" && is_title_button(before)
            });
        // Some pages hide all of their content until their scripts have run.
        let is_whole_page = matches!(tag.name(), "html" | "body")
            || element.descendent_elements().any(|inner| inner.value().name() == "main");
        !is_folded && !is_whole_page
    }

    /// Whether the element has text, and all of it is bold.
    pub fn is_all_bold(&self, element: ElementRef) -> bool {
        self.boldness(element, false, 0) == Some(true)
    }

    /// None if it has no text.
    fn boldness(&self, element: ElementRef, is_bold: bool, depth: usize) -> Option<bool> {
        const DEEPEST: usize = 8;
        if depth > DEEPEST {
            return Some(false);
        }
        let is_bold = self.look(element).is_bold.unwrap_or(is_bold);
        let mut parts = element.children().filter_map(|child| match ElementRef::wrap(child) {
            Some(child) => self.boldness(child, is_bold, depth + 1),
            None => is_prose(child.value()).then_some(is_bold),
        });
        Some(parts.next()? && parts.all(|is_bold| is_bold))
    }
}

/// Whether the element is a part of the site or of its machinery. Inside the page's own content, a
/// header or footer is the article's.
pub fn is_frame(element: ElementRef, is_in_content: bool) -> bool {
    let name = element.value().name();
    let is_site_frame = matches!(name, "header" | "footer")
        && !is_in_content
        && !element.descendent_elements().any(|inner| inner.value().name() == "h1");
    is_site_frame
        || name == "button" && !is_title_button(element)
        || UNREAD.contains(&name)
        || element.attr("role").is_some_and(|role| UNREAD_ROLES.contains(&role))
        || element.value().classes().any(|class| UNREAD_CLASSES.contains(&class))
}

/// A page of folding answers has each of its questions on a button.
fn is_title_button(button: ElementRef) -> bool {
    let asks = button.text().collect::<String>().trim_end().ends_with('?');
    if is_in_heading(button) {
        return asks || button.attr("aria-expanded").or(button.attr("aria-controls")).is_some();
    }
    let mut beside = button.prev_siblings().take(1).chain(button.next_siblings().take(1));
    let mut outer = button.ancestors().filter_map(ElementRef::wrap);
    asks && !beside.any(|node| is_prose(node.value()))
        && !outer.any(|outer| outer.value().name() == "table")
}

pub fn is_in_heading(element: ElementRef) -> bool {
    let mut outer = element.ancestors().filter_map(ElementRef::wrap);
    outer.any(|outer| matches!(outer.value().name().as_bytes(), [b'h', b'1'..=b'6'] | b"dt"))
}

pub fn has_text(element: ElementRef) -> bool {
    element.text().any(|text| !text.trim().is_empty())
}

fn is_prose(node: &Node) -> bool {
    node.as_text().is_some_and(|text| !text.trim().is_empty())
}
