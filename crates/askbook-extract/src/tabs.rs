//! Makes headings of the labels of MDX's tabs and accordions, so that each text stays with its own,
//! and keeps every line in its place.

use std::sync::LazyLock;

use regex::Regex;

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let names = "Tabs|TabItem|Tab|Tabs\\.Tab|Accordions?|AccordionGroup|AccordionItem|Expandable|Collapsible|Details|Steps?|Cards?|CardGroup";
    Regex::new(&format!(
        r"^\s*(?:</(?:{names})>|<(?:{names})(\s[^<>]*[^/<>])?>(.*?)(</(?:{names})>)?)\s*$"
    ))
    .expect("a valid pattern")
});
static LABEL: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    ["label|title|summary", "value"].map(|names| {
        Regex::new(&format!(r#"\b(?:{names})=\{{?(?:"([^"]*)"|'([^']*)')"#))
            .expect("a valid pattern")
    })
});
const DEEPEST: usize = 8;

/// A heading with no text ends the one before it.
pub fn with_headings(source: &str) -> String {
    let mut text = String::with_capacity(source.len());
    // The label of each open tag, and how far what it holds is indented.
    let mut open: Vec<(Option<&str>, Option<usize>)> = Vec::new();
    let mut is_in_code = false;
    for line in source.split_inclusive('\n') {
        let body = line.trim_start_matches([' ', '\t']);
        is_in_code ^= body.starts_with("```");
        let Some(found) = (!is_in_code && body.starts_with('<') && open.len() < DEEPEST)
            .then(|| TAG.captures(line))
            .flatten()
        else {
            let indent = line.len() - body.len();
            let margin = open
                .last_mut()
                .filter(|_| !body.trim().is_empty())
                .map(|(_, margin)| *margin.get_or_insert(indent));
            text += &line[margin.unwrap_or(0).min(indent)..];
            continue;
        };
        let attributes = found.get(1).map_or("", |attributes| attributes.as_str());
        let label =
            LABEL.iter().find_map(|label| Some(label.captures(attributes)?.extract::<1>().1[0]));
        let inside = found.get(2).map(|inside| inside.as_str().trim());
        let is_labelled = match inside {
            None => open.pop().is_some_and(|(label, _)| label.is_some()),
            Some(inside) => {
                open.extend(found.get(3).is_none().then_some((label, None)));
                if !inside.is_empty() {
                    text.extend(
                        label.into_iter().flat_map(|label| ["- ", label, ": "]).chain([inside]),
                    );
                }
                inside.is_empty() && label.is_some()
            }
        };
        if is_labelled {
            text += &format!(
                "###### {}",
                Vec::from_iter(open.iter().filter_map(|(label, _)| *label)).join(", ")
            );
        }
        text.push('\n');
    }
    text
}
