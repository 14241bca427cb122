//! Reads AsciiDoc: headings, lists, tables, comments, attributes and conditions.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::{
    Cell, Line, TITLE_LEVEL, define, delimited_rows, pattern, substituted, write_inline,
    write_table,
};
use crate::builder::Builder;
use crate::document::{BlockKind, Document};
use crate::limits::MOST_COLUMNS;
use crate::table::WIDEST_SPAN;

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{([\w-]+)\}"));
static INLINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\[\.?line-through\]#+(?P<struck>[^#]*)#+",
        r"|(?:link:|xref:|mailto:|\b)(?P<target>https?://[^\s\[]+|[\w./#@-]+\.\w+(?:#[\w-]+)?)\[([^\]]*)\]",
        r"|\b(?:kbd|btn|pass|footnote|xref|image|icon):[^\s\[]*\[([^\],]*)[^\]]*\]|<<(?:[^,>]*, ?)?([^>]+)>>|\[\[[\w-]+\]\]",
        r"|\*\*(.+?)\*\*|\B\*([^*\s](?:[^*]*[^*\s])?)\*\B|\b__?([^_]+)__?\b|`\+?([^`]+?)\+?`|(?:\[\.[\w.-]+\])?\B#([^#\s][^#]*[^#\s])#\B| \+$",
    ))
});
static ITEM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(\*{1,5}|-|\.{1,5}|\d{1,3}\.) +(\S.*)"));
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^:(!?)([\w-]+)(!?):(?: +(.*))?$"));
static CONDITION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(ifdef|ifndef|ifeval|endif)::([^\[]*)\[(.*)\]$"));
/// Before a cell's bar: its copies or spans, its alignment and its style.
static CELL_OPENING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:^|\s)(?:(\d+)\*|(\d*)(?:\.(\d+))?\+)?[<^>]?(?:\.[<^>])?[adehlms]?$")
});

#[derive(Default)]
struct Reader {
    builder: Builder,
    attributes: HashMap<String, String>,
    /// Whether each open condition holds.
    conditions: Vec<bool>,
    /// What stands in brackets above the next block.
    options: String,
    /// The marker of each open list.
    lists: Vec<String>,
}

pub fn read(text: &str) -> Document {
    let (lines, mut reader) =
        (Vec::from_iter(text.lines().map(str::trim_end).zip(1..)), Reader::default());
    for (name, value) in
        [("nbsp", " "), ("sp", " "), ("empty", ""), ("plus", "+"), ("amp", "&"), ("vbar", "/")]
    {
        define(&mut reader.attributes, name, value);
    }
    let mut rest = &lines[..];
    while let [line, after @ ..] = rest {
        rest = &after[reader.read_line(*line, after).min(after.len())..];
    }
    reader.builder.finish()
}

impl Reader {
    /// Gives how many of the lines after it were dealt with too.
    fn read_line(&mut self, (text, line): Line, after: &[Line]) -> usize {
        if let Some(found) = CONDITION.captures(text) {
            self.condition(&found[1], &found[2], (&found[3], line));
            return 0;
        }
        if self.conditions.last() == Some(&false) {
            return 0;
        }
        let is_fence = |mark: char| text.len() >= 4 && text.chars().all(|c| c == mark);
        let is_table =
            text.starts_with(['|', ',']) && text.len() >= 4 && text[1..].chars().all(|c| c == '=');
        if is_table || ['/', '-', '.', '+'].into_iter().any(is_fence) || text.starts_with("```") {
            let closing = if text.starts_with('`') { "```" } else { text };
            let inside = &after[..after.iter().take_while(|(own, _)| *own != closing).count()];
            self.builder.end();
            match (text.as_bytes()[0], std::mem::take(&mut self.options)) {
                (b'/', _) => self.builder.omit("comment"),
                (b'|' | b',', options) => self.table(inside, &options, text.starts_with(',')),
                _ => {
                    self.builder.start(BlockKind::Code);
                    inside.iter().for_each(|(text, line)| {
                        self.builder.text(&format!("{text}\n"), Some(*line))
                    });
                    self.builder.end();
                }
            }
            return inside.len() + 1;
        }
        if text == "[comment]" {
            self.builder.omit("comment");
            let is_open_block = after.first().is_some_and(|next| next.0 == "--");
            let end = if is_open_block { "--" } else { "" };
            return after.iter().skip(1).take_while(|(own, _)| *own != end).count() + 2;
        }
        let level = text
            .split_once(' ')
            .map(|(marks, _)| marks)
            .filter(|marks| marks.chars().all(|c| c == '='))
            .map_or(0, str::len);
        if text.starts_with("//") {
            self.builder.omit("comment");
        } else if let Some(found) = ATTRIBUTE.captures(text) {
            let value = substituted(
                found.get(4).map_or("", |value| value.as_str()),
                &REFERENCE,
                &self.attributes,
            );
            match found[1].is_empty() && found[3].is_empty() {
                true => define(&mut self.attributes, &found[2], &value),
                false => _ = self.attributes.remove(&found[2]),
            }
        } else if text.starts_with("include::") {
            self.builder.placeholder("included file");
        } else if text.starts_with('[') && text.ends_with(']') && !text.contains('#')
            || text.starts_with("[#")
        {
            self.options += text;
        } else if (1..=6).contains(&level) {
            self.lists.clear();
            self.options.clear();
            self.builder.set_depth(0);
            self.builder.start(BlockKind::Heading(level as u8));
            self.inline(&text[level..], line);
            self.builder.end();
        } else if let Some(found) = ITEM.captures(text) {
            self.item(&found[1]);
            self.inline(&found[2], line);
        } else if text.is_empty()
            || ['=', '*', '_'].into_iter().any(is_fence)
            || ["--", "+", "'''", "<<<"].contains(&text)
            || text.starts_with("image::")
            || text.starts_with("toc::")
        {
            self.builder.end();
            let goes_on =
                after.first().is_none_or(|next| next.0.is_empty() || ITEM.is_match(next.0));
            if text.is_empty() && !goes_on {
                self.lists.clear();
                self.builder.set_depth(0);
            }
        } else if let Some(title) =
            text.strip_prefix('.').filter(|title| title.starts_with(char::is_alphanumeric))
        {
            self.builder.end();
            self.inline(&format!("{title}:"), line);
            self.builder.end();
        } else if let Some(term) = text.strip_suffix("::") {
            self.builder.heading(TITLE_LEVEL, &substituted(term, &REFERENCE, &self.attributes));
            let own = after
                .iter()
                .skip(1)
                .take_while(|(own, _)| !own.is_empty() && !own.ends_with("::"))
                .count()
                + 1;
            after
                .iter()
                .take(own)
                .filter(|(own, _)| !own.ends_with("::"))
                .for_each(|line| _ = self.read_line(*line, &[]));
            self.builder.close_heading(TITLE_LEVEL);
            return own - usize::from(after.first().is_some_and(|next| next.0.ends_with("::")));
        } else {
            if text.contains(":: ") {
                self.builder.end();
            }
            self.inline(&format!(" {}", text.replacen(":: ", ": ", 1)), line);
        }
        0
    }

    fn condition(&mut self, kind: &str, names: &str, (text, line): Line) {
        let is_set = |name: &str| self.attributes.contains_key(&name.to_lowercase());
        let are_set = names.split(',').any(|all| all.split('+').all(is_set));
        let is_reached = self.conditions.last() != Some(&false);
        match kind {
            "endif" => _ = self.conditions.pop(),
            "ifeval" => {
                self.builder.omit("conditional passage");
                self.conditions.push(false);
            }
            _ if text.is_empty() => {
                self.conditions.push(is_reached && are_set == (kind == "ifdef"))
            }
            _ if are_set == (kind == "ifdef") && !CONDITION.is_match(text) => {
                _ = self.read_line((text, line), &[])
            }
            _ => {}
        }
    }

    fn item(&mut self, marker: &str) {
        let kind = if marker.starts_with(char::is_numeric) { "." } else { marker };
        match self.lists.iter().position(|open| open == kind) {
            Some(at) => self.lists.drain(at + 1..).for_each(|_| self.builder.close_list()),
            None => {
                self.lists.push(kind.to_owned());
                let start = std::mem::take(&mut self.options)
                    .split_once("start=")
                    .and_then(|(_, rest)| rest.split([',', ']']).next()?.parse().ok());
                self.builder.open_list(kind.starts_with('.').then_some(start.unwrap_or(1)));
            }
        }
        self.builder.item();
    }

    fn inline(&mut self, text: &str, line: u32) {
        write_inline(
            &mut self.builder,
            &substituted(text, &REFERENCE, &self.attributes),
            &INLINE,
            line,
        );
    }

    fn table(&mut self, lines: &[Line], options: &str, is_csv: bool) {
        let lines =
            Vec::from_iter(lines.iter().copied().filter(|(text, _)| !text.starts_with("//")));
        let rows = if is_csv || options.contains("csv") {
            delimited_rows(&lines, b',')
        } else {
            rows(&lines, options)
        };
        let is_set_apart = lines.get(1).is_some_and(|second| second.0.is_empty());
        let has_header =
            !options.contains("noheader") && (options.contains("header") || is_set_apart);
        let attributes = &self.attributes;
        write_table(&mut self.builder, &rows, has_header.into(), |builder, text, line| {
            write_inline(builder, &substituted(text, &REFERENCE, attributes), &INLINE, line);
        });
    }
}

struct Stated {
    text: String,
    line: u32,
    copies: usize,
    width: usize,
    height: usize,
}

/// Cells flow into rows, whatever lines they stand on.
fn rows(lines: &[Line], options: &str) -> Vec<Vec<Cell>> {
    let cells = cells(lines);
    let on_first_line = cells
        .iter()
        .take_while(|cell| cell.line == cells[0].line)
        .map(|cell| cell.copies * cell.width);
    let columns = stated_columns(options).unwrap_or(on_first_line.sum()).clamp(1, MOST_COLUMNS);
    // For how many more rows each column is taken by a cell above.
    let (mut all, mut covered) = (Vec::new(), vec![0; columns]);
    for cell in cells.iter().flat_map(|cell| std::iter::repeat_n(cell, cell.copies)) {
        while covered[all.len() % columns] > 0 {
            covered[all.len() % columns] -= 1;
            all.push(Cell::JoinsAbove);
        }
        for at in 0..cell.width {
            covered[all.len() % columns] = cell.height - 1;
            all.push(if at == 0 {
                Cell::Text(cell.text.clone(), cell.line)
            } else {
                Cell::JoinsLeft
            });
        }
        if all.len() > crate::limits::MOST_CELLS {
            break;
        }
    }
    all.chunks_mut(columns).map(|row| row.iter_mut().map(std::mem::take).collect()).collect()
}

fn cells(lines: &[Line]) -> Vec<Stated> {
    let mut cells: Vec<Stated> = Vec::new();
    for (text, line) in lines {
        let text = text.replace("\\|", "/");
        let mut pieces = text.split('|').enumerate().peekable();
        while let Some((at, piece)) = pieces.next() {
            // Between two bars, a lone letter is the cell's text and no style.
            let opening = CELL_OPENING.captures(piece).filter(|found| {
                pieces.peek().is_some()
                    && (at == 0
                        || !piece[..found.get_match().start()].trim().is_empty()
                        || piece.len() > 2)
            });
            if let Some(open) = cells.last_mut() {
                open.text.extend([
                    " ",
                    &piece
                        [..opening.as_ref().map_or(piece.len(), |found| found.get_match().start())],
                ]);
            }
            let count = |group| {
                opening
                    .as_ref()
                    .and_then(|found| found.get(group)?.as_str().parse().ok())
                    .unwrap_or(1)
                    .clamp(1, WIDEST_SPAN as usize)
            };
            cells.extend(pieces.peek().map(|_| Stated {
                text: String::new(),
                line: *line,
                copies: count(1),
                width: count(2),
                height: count(3),
            }));
        }
    }
    cells
}

/// From `cols="1,2*,3"` or `cols=3`.
fn stated_columns(options: &str) -> Option<usize> {
    let rest = options.split_once("cols=")?.1;
    let list = match rest.strip_prefix(['"', '\'']) {
        Some(quoted) => quoted.split(['"', '\'']).next()?,
        None => rest.split([',', ']']).next()?,
    };
    let count = |column: &str| {
        column
            .split_once('*')
            .and_then(|(count, _)| count.trim().parse::<u16>().ok())
            .map_or(1, usize::from)
    };
    list.trim().parse().ok().or(Some(list.split([',', ';']).map(count).sum()))
}
