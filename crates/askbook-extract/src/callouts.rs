//! Takes the markers of call-outs out of Markdown, keeping their titles and text, and every line in
//! its place: GitHub's and Obsidian's `> [!note]`, MkDocs' `!!! note`, and the `:::note` of
//! Docusaurus, VitePress, Quarto and MyST.

use std::sync::LazyLock;

use regex::Regex;

/// MkDocs indents a call-out's text by this much, which would otherwise make it code.
const INDENT: usize = 4;

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    let alternatives = [
        r"(?P<quote>(?:> *)+)\[![\w -]+(?:\|[^\]]*)?\][+-]?(?P<quoted>(?:\s.*)?)",
        r#"(?P<indents>!!!|\?\?\?\+?) *[a-z][\w -]*(?:"(?P<named>.*)")?"#,
        r#"(?P<tab>===\+?) +"(?P<label>.*)""#,
        r"::::* *(?:\{[^}]*\}|[\w-]+)?(?:\[(?P<bracketed>.*)\])?(?:\{.*\})?(?P<rest>(?: .*)?)",
    ];
    Regex::new(&format!("(?i)^(?:{})$", alternatives.join("|"))).expect("a valid pattern")
});

pub fn without_markers(source: &str) -> String {
    let mut text = String::with_capacity(source.len());
    // How far the marker of each open MkDocs call-out is indented, and the open code fence.
    let (mut open, mut fence): (Vec<usize>, Option<&str>) = (Vec::new(), None);
    for line in source.split_inclusive('\n') {
        let body = line.trim_start_matches([' ', '\t']);
        let margin = &line[..line.len() - body.len()];
        let indent = margin.len() + (INDENT - 1) * margin.matches('\t').count();
        while !body.trim().is_empty() && open.pop_if(|marker| indent < *marker + INDENT).is_some() {
        }
        match open.len() {
            0 => text += margin,
            depth => text += &" ".repeat(indent.saturating_sub(INDENT * depth)),
        }
        let may_be_marker = fence.is_none() && body.starts_with(['>', '!', '?', '=', ':']);
        match may_be_marker.then(|| MARKER.captures(body.trim_end())).flatten() {
            Some(found) => {
                let part = |name| found.name(name).map(|part| part.as_str());
                open.extend(part("indents").or(part("tab")).map(|_| indent));
                let title =
                    ["quoted", "named", "label", "bracketed", "rest"].into_iter().find_map(part);
                text += part("quote").unwrap_or_default();
                // Two spaces end the title's line, so that it does not run into the text.
                text.extend([title.unwrap_or_default().trim_matches([' ', ':']), "  \n"]);
            }
            None => {
                let run =
                    ['`', '~'].map(|c| &body[..body.len() - body.trim_start_matches(c).len()]);
                let run =
                    run.into_iter().find(|run| run.len() >= 3 && !body[run.len()..].contains('`'));
                fence = match fence {
                    Some(open) => {
                        Some(open).filter(|open| !run.is_some_and(|run| run.starts_with(open)))
                    }
                    None => run,
                };
                text += body;
            }
        }
    }
    text
}
