//! Reads reStructuredText: headings, lists, tables, comments, substitutions and Sphinx's directives.

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::{
    Cell, Line, TITLE_LEVEL, define, delimited_rows, pattern, rst_tables, substituted,
    write_inline, write_table,
};
use crate::builder::Builder;
use crate::document::{BlockKind, Document};
use crate::limits::ensure_shallow;

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\|([^|\s](?:[^|]*[^|\s])?)\|_{0,2}"));
static INLINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r":(?:strike|del|strikethrough):`(?P<struck>[^`]*)`|``(.+?)``|`([^`<]*?)\s*<(?P<target>[^>]+)>`__?",
        r"|(?::[\w:+-]+:)?`([^`<]+?)(?:\s*<[^>]+>)?`_{0,2}|\*\*(.+?)\*\*|\B\*([^*\s][^*]*)\*\B| ?\[[#*\d]\w*\]_|\\(.)",
    ))
});
static DIRECTIVE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\.\. +(?:\|([^|]+)\| +)?([\w:-]+?)::(?: +(.*))?$"));
static ITEM: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[-*+•]|(#|\d{1,3})[.)])(?: +|$)"));
static OPTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^:([\w -]+):(?: +(.*))?$"));

/// Directives that put no words of the author's on the page.
const SILENT: [&str; 12] = [
    "toctree",
    "contents",
    "index",
    "meta",
    "image",
    "raw",
    "role",
    "highlight",
    "todo",
    "sectnum",
    "default-role",
    "tabularcolumns",
];

#[derive(Default)]
struct Reader {
    builder: Builder,
    substitutions: HashMap<String, String>,
    /// Each kind of heading by its rule and whether that is above it too, in the order of their levels.
    headings: Vec<(char, bool)>,
}

pub fn read(text: &str) -> Result<Document> {
    let (text, mut reader) = (text.replace('\t', "        "), Reader::default());
    let lines = Vec::from_iter(text.lines().map(str::trim_end).zip(1..));
    for (at, (line, _)) in lines.iter().enumerate() {
        if let Some(found) = DIRECTIVE.captures(line.trim_start())
            && let Some(name) = found.get(1)
        {
            let more = lines[at + 1..].iter().take_while(|(text, _)| {
                text.starts_with(' ') && !text.trim().starts_with(['.', ':'])
            });
            let words = Vec::from_iter(
                found
                    .get(3)
                    .map(|first| first.as_str())
                    .into_iter()
                    .chain(more.map(|line| line.0.trim())),
            );
            let value = match &found[2] {
                "replace" => substituted(&words.join(" "), &REFERENCE, &reader.substitutions),
                "unicode" => words
                    .concat()
                    .split(' ')
                    .filter_map(|code| {
                        char::from_u32(
                            u32::from_str_radix(code.rsplit(['x', '+']).next()?, 16).ok()?,
                        )
                    })
                    .collect(),
                _ => name.as_str().to_owned(),
            };
            define(&mut reader.substitutions, name.as_str(), &value);
        }
    }
    reader.blocks(&lines, 0)?;
    Ok(reader.builder.finish())
}

fn indent(text: &str) -> usize {
    text.len() - text.trim_start_matches(' ').len()
}

/// The blank and indented lines that these begin with, without their margin.
fn indented<'a>(lines: &[Line<'a>]) -> Vec<Line<'a>> {
    let own = &lines
        [..lines.iter().take_while(|(text, _)| text.is_empty() || text.starts_with(' ')).count()];
    let margin = own
        .iter()
        .filter(|(text, _)| !text.is_empty())
        .map(|(text, _)| indent(text))
        .min()
        .unwrap_or(0);
    own.iter().map(|&(text, line)| (text.get(margin..).unwrap_or_default(), line)).collect()
}

/// The lines of the item that these begin with, without its marker.
fn item<'a>(lines: &[Line<'a>]) -> Option<Vec<Line<'a>>> {
    let (text, line) = lines.first()?;
    Some([vec![(&text[ITEM.find(text)?.end()..], *line)], indented(&lines[1..])].concat())
}

fn items<'a>(mut lines: &[Line<'a>]) -> Vec<Vec<Line<'a>>> {
    lines = &lines[lines.iter().take_while(|(text, _)| text.is_empty()).count()..];
    std::iter::from_fn(|| item(lines).inspect(|own| lines = &lines[own.len()..])).collect()
}

fn rule(text: &str) -> Option<char> {
    let mark = text.chars().next().filter(char::is_ascii_punctuation)?;
    (text.len() >= 3 && text.chars().all(|c| c == mark)).then_some(mark)
}

impl Reader {
    fn blocks(&mut self, mut lines: &[Line], depth: usize) -> Result<()> {
        ensure_shallow(depth)?;
        while !lines.is_empty() {
            lines = &lines[self.block(lines, depth + 1)?.clamp(1, lines.len())..];
        }
        Ok(())
    }

    /// Reads the block that the lines begin with, and gives its length.
    fn block(&mut self, lines: &[Line], depth: usize) -> Result<usize> {
        let (text, line) = lines[0];
        let rule_at = |at: usize| rule(lines.get(at)?.0);
        if text.is_empty() {
            return Ok(1);
        } else if text.starts_with(' ') {
            let quoted = indented(lines);
            return self.blocks(&quoted, depth).map(|()| quoted.len());
        } else if text == ".." || text.starts_with(".. ") {
            let body = indented(&lines[1..]);
            return self.explicit(lines[0], &body, depth).map(|()| 1 + body.len());
        } else if let Some((rows, header_rows, length)) = rst_tables::read(lines) {
            self.table(&rows, header_rows);
            return Ok(length);
        } else if let Some(mark) = rule_at(0) {
            let is_heading = rule_at(2) == Some(mark) && !lines[1].0.is_empty();
            is_heading.then(|| self.heading(lines[1], (mark, true)));
            return Ok(if is_heading { 3 } else { 1 });
        } else if let Some(mark) = rule_at(1) {
            self.heading(lines[0], (mark, false));
            return Ok(2);
        } else if let Some(marker) = ITEM.captures(text) {
            let all = items(lines);
            self.builder
                .open_list(marker.get(1).map(|number| number.as_str().parse().unwrap_or(1)));
            for own in &all {
                self.builder.item();
                self.blocks(own, depth)?;
            }
            self.builder.close_list();
            return Ok(all.iter().map(Vec::len).sum());
        }
        self.builder.start(BlockKind::Paragraph);
        let field = OPTION.captures(text).map(|field| {
            format!("{}: {}", &field[1], field.get(2).map_or("", |value| value.as_str()))
        });
        let length = if field.is_some() {
            1
        } else {
            lines.iter().take_while(|(text, _)| !text.is_empty() && !text.starts_with(' ')).count()
        };
        // A term or a field stands right above its indented text.
        let is_term = length == 1 && lines.get(1).is_some_and(|next| next.0.starts_with(' '));
        let joined = Vec::from_iter(
            lines[..length].iter().map(|(text, _)| text.strip_prefix("| ").unwrap_or(text)),
        )
        .join(" ");
        let opens_code = joined.ends_with("::");
        let shown = field.unwrap_or(if is_term {
            format!("{joined}: ")
        } else {
            joined.replace("::", ":")
        });
        self.inline(shown.trim_start_matches(':'), line);
        let body = if opens_code || is_term { indented(&lines[length..]) } else { Vec::new() };
        if opens_code {
            self.code(&body);
        } else if is_term {
            let first = body
                .iter()
                .take_while(|(text, _)| !text.is_empty() && !ITEM.is_match(text))
                .count();
            self.inline(
                &format!(" {}", Vec::from_iter(body[..first].iter().map(|line| line.0)).join(" ")),
                line + 1,
            );
            self.builder.end();
            self.blocks(&body[first..], depth)?;
        }
        self.builder.end();
        Ok(length + body.len())
    }

    /// A directive, a footnote, a link's target or a comment.
    fn explicit(&mut self, (text, line): Line, body: &[Line], depth: usize) -> Result<()> {
        let Some(found) = DIRECTIVE.captures(text) else {
            match text[2..].trim_start() {
                rest if rest.starts_with('_') => {}
                rest if rest.starts_with('[') => self.blocks(
                    &[&[(rest.split_once("] ").map_or("", |note| note.1), line)], body].concat(),
                    depth,
                )?,
                _ => self.builder.omit("comment"),
            }
            return Ok(());
        };
        let (name, argument) = (&found[2], found.get(3).map_or("", |argument| argument.as_str()));
        let (options, content) =
            body.split_at(body.iter().take_while(|(text, _)| OPTION.is_match(text)).count());
        let option = |name: &str| {
            options.iter().find_map(|(text, line)| {
                Some((text.strip_prefix(&format!(":{name}:"))?.trim(), *line))
            })
        };
        let header_rows =
            option("header-rows").and_then(|(count, _)| count.parse().ok()).unwrap_or(0);
        match name {
            _ if found.get(1).is_some() || SILENT.contains(&name) => {}
            "include" | "literalinclude" => self.builder.omit("included file"),
            "code" | "code-block" | "sourcecode" => self.code(content),
            "list-table" | "csv-table" => {
                self.blocks(&[(argument, line)], depth)?;
                let cell = |cell: Vec<Line>| {
                    Cell::Text(Vec::from_iter(cell.iter().map(|line| line.0)).join(" "), cell[0].1)
                };
                let header = Vec::from_iter(option("header"));
                let rows = match name {
                    "csv-table" => delimited_rows(
                        &[&header, content].concat(),
                        option("delim").and_then(|(mark, _)| mark.bytes().next()).unwrap_or(b','),
                    ),
                    _ => items(content)
                        .iter()
                        .map(|row| items(row).into_iter().map(cell).collect())
                        .collect(),
                };
                self.table(&rows, header_rows.max(header.len()));
            }
            "tab" | "tab-item" | "group-tab" | "dropdown" | "topic" | "sidebar" | "admonition"
            | "card" | "only" => {
                self.builder.heading(TITLE_LEVEL, argument);
                self.blocks(content, depth)?;
                self.builder.close_heading(TITLE_LEVEL);
            }
            "figure" | "container" | "tabs" | "tab-set" | "rst-class" => {
                self.blocks(content, depth)?
            }
            "deprecated" | "versionadded" | "versionchanged" => {
                self.blocks(
                    &[
                        &[(
                            &*format!("{} in {argument}:", name.trim_start_matches("version")),
                            line,
                        )],
                        content,
                    ]
                    .concat(),
                    depth,
                )?;
            }
            _ => self.blocks(&[&[(argument, line)], content].concat(), depth)?,
        }
        Ok(())
    }

    fn heading(&mut self, (text, line): Line, kind: (char, bool)) {
        self.headings.extend((!self.headings.contains(&kind)).then_some(kind));
        let level = self.headings.iter().take_while(|own| **own != kind).count().min(5) as u8 + 1;
        self.builder.start(BlockKind::Heading(level));
        self.inline(text, line);
        self.builder.end();
    }

    fn code(&mut self, lines: &[Line]) {
        self.builder.end();
        self.builder.start(BlockKind::Code);
        lines.iter().for_each(|(text, line)| self.builder.text(&format!("{text}\n"), Some(*line)));
        self.builder.end();
    }

    fn inline(&mut self, text: &str, line: u32) {
        write_inline(
            &mut self.builder,
            &substituted(text, &REFERENCE, &self.substitutions),
            &INLINE,
            line,
        );
    }

    fn table(&mut self, rows: &[Vec<Cell>], header_rows: usize) {
        let values = &self.substitutions;
        write_table(&mut self.builder, rows, header_rows, |builder, text, line| {
            write_inline(builder, &substituted(text, &REFERENCE, values), &INLINE, line);
        });
    }
}
