//! Reads Markdown and MDX: front matter, tables, embedded HTML and template tags.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::builder::Builder;
use super::callouts::without_markers;
use super::html::{self, tags};
use super::limits::{MOST_MARKS, ensure_at_most};
use super::table_head::Header;
use super::tabs::with_headings;
use super::template_tags::Cleaned;
use crate::document::{BlockKind, Document};

pub fn read(source: &str) -> anyhow::Result<Document> {
    let (front_matter, body) = split_front_matter(source);
    let first_line = 1 + source[..source.len() - body.len()].matches('\n').count() as u32;
    ensure_at_most(marks(body), MOST_MARKS, "lines, cells and signs of markup")?;
    let cleaned = Cleaned::new(&with_headings(&without_markers(body)), first_line);
    let unseen = tags::unseen_elements(&cleaned.text);
    let mut builder = Builder::default();
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS;
    let (mut paragraph, mut block_end) = (0..0, 0);
    // Events that lie before this byte have been dealt with.
    let mut skip_to = 0;
    // The alt text of the picture being read, and where the picture ends.
    let mut picture: Option<(String, usize)> = None;
    for (event, range) in Parser::new_ext(&cleaned.text, options).into_offset_iter() {
        if range.start < skip_to && (range.end <= skip_to || !matches!(event, Event::End(_))) {
            continue;
        }
        if let Some((alt, end)) = &mut picture {
            match event {
                Event::Text(text) | Event::Code(text) => *alt += &text,
                Event::SoftBreak => alt.push(' '),
                Event::End(TagEnd::Image) if range.end >= *end => {
                    builder.picture(alt);
                    picture = None;
                }
                _ => {}
            }
            continue;
        }
        if let Event::Start(Tag::Paragraph | Tag::Heading { .. } | Tag::Item | Tag::TableCell) =
            event
        {
            block_end = range.end;
        }
        let line = Some(cleaned.line_at(range.start));
        match event {
            Event::Text(text) => builder.lines(&text, line),
            Event::Code(text) => builder.text(&text, line),
            // What is still to be done is no fact yet.
            Event::TaskListMarker(false) => builder.text("[ ] ", line),
            Event::SoftBreak => builder.text(" ", line),
            Event::HardBreak => builder.line_break(),
            Event::InlineHtml(tag) => match unseen.get(&range.start) {
                Some(&(end, kind)) if end < block_end => {
                    builder.omit(kind);
                    skip_to = end;
                }
                _ => tags::inline_tag(&mut builder, &tag, line),
            },
            Event::Start(Tag::HtmlBlock) => {
                skip_to = html_end(&cleaned.text, &range);
                let markup = &cleaned.text[range.start..skip_to];
                let starts =
                    std::iter::once(0).chain(markup.match_indices('\n').map(|end| end.0 + 1));
                let starts = Vec::from_iter(starts.map(|start| range.start + start));
                html::read_fragment(&mut builder, markup, &|line| {
                    cleaned.line_at(starts.get(line as usize - 1).copied().unwrap_or(skip_to))
                })?;
                // What a tag of this block hides may be Markdown, and reach past the block.
                let tags =
                    markup.match_indices('<').filter_map(|(at, _)| unseen.get(&(range.start + at)));
                if let Some(&(end, kind)) = tags.max().filter(|unseen| unseen.0 > skip_to) {
                    builder.omit(kind);
                    skip_to = end;
                }
            }
            // Struck-out text is no longer true.
            Event::Start(Tag::Strikethrough) => {
                builder.omit(html::STRUCK_OUT);
                skip_to = range.end;
            }
            Event::Start(Tag::Image { .. }) => picture = Some((String::new(), range.end)),
            Event::Start(Tag::Paragraph) => {
                paragraph = range;
                builder.start(BlockKind::Paragraph);
            }
            Event::End(TagEnd::Strong)
                if cleaned.text[paragraph.clone()].trim_end() == &cleaned.text[range] =>
            {
                builder.promote_to_heading();
            }
            Event::Start(tag) => start(&mut builder, tag),
            Event::End(tag) => end(&mut builder, tag),
            _ => {}
        }
    }
    let field = |key| front_matter_field(front_matter, key);
    let keywords = ["keywords", "tags", "aliases"].into_iter().filter_map(field);
    Ok(Document {
        title: field("title"),
        keywords: keywords.collect::<Vec<_>>().join(" "),
        ..builder.finish()
    })
}

/// About how many nodes the parser will make, each of which takes 48 bytes or more.
fn marks(text: &str) -> usize {
    let (mut marks, mut columns) = (0, 0);
    for line in text.lines() {
        // A table's short rows are filled up with empty cells.
        if line.contains('-') && line.bytes().all(|byte| b"|-: \t>".contains(&byte)) {
            columns = line.matches('|').count().max(columns);
        } else if line.trim().is_empty() {
            columns = 0;
        }
        let signs = line.bytes().filter(|byte| b"*_~`[]<>&\\|-+!".contains(byte)).count();
        let markers = line
            .split(' ')
            .take_while(|word| !word.contains(char::is_alphabetic))
            .filter(|word| word.ends_with(['.', ')']));
        marks += 1 + columns.max(signs + markers.count());
    }
    marks
}

fn start(builder: &mut Builder, tag: Tag) {
    match tag {
        Tag::Heading { level, .. } => builder.start(BlockKind::Heading(level as u8)),
        Tag::CodeBlock(_) => builder.start(BlockKind::Code),
        Tag::List(first) => builder.open_list(first.map(|first| first as u32)),
        Tag::Item => builder.item(),
        Tag::Table(_) => builder.open_table(),
        Tag::TableHead => builder.row(true),
        Tag::TableRow => builder.row(false),
        Tag::Link { dest_url, .. } => builder.open_link(&dest_url),
        _ => {}
    }
}

fn end(builder: &mut Builder, tag: TagEnd) {
    match tag {
        TagEnd::Paragraph | TagEnd::CodeBlock | TagEnd::Item => builder.end(),
        TagEnd::Heading(_) => builder.end_heading(),
        TagEnd::List(_) => builder.close_list(),
        TagEnd::TableCell => builder.close_cell(),
        TagEnd::Table => builder.close_table(Header::Unlikely),
        TagEnd::Link => builder.close_link(),
        _ => {}
    }
}

/// Markdown ends an HTML block at a blank line, even in the middle of a table.
fn html_end(text: &str, block: &Range<usize>) -> usize {
    let markup = &text[block.clone()];
    if markup.matches("<table").count() <= markup.matches("</table>").count() {
        return block.end;
    }
    let rest = &text[block.end..];
    let before_next = &rest[..rest.find("<table").unwrap_or(rest.len())];
    let close = before_next
        .find("</table>")
        .map(|at| at + rest[at..].find('\n').map_or(rest.len() - at, |end| end + 1));
    block.end + close.unwrap_or(0)
}

fn split_front_matter(source: &str) -> (&str, &str) {
    let mut lines = source.split_inclusive('\n');
    let opening = lines.next().unwrap_or_default();
    let fence = opening.trim_end();
    if matches!(fence, "---" | "+++") {
        let mut end = opening.len();
        for line in lines {
            if line.trim_end() == fence {
                let fields = &source[opening.len()..end];
                // Prose between two rules is not front matter.
                let first =
                    fields.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#'));
                let key = first
                    .map(|line| line.split([':', '=']).next().filter(|key| key.len() < line.len()));
                if key.is_none_or(|key| key.is_some_and(|key| !key.trim().contains(' '))) {
                    return (fields, &source[end + line.len()..]);
                }
                break;
            }
            end += line.len();
        }
    }
    ("", source)
}

/// A YAML or TOML field's words. Real front matter is often not valid, so it is read loosely.
fn front_matter_field(fields: &str, key: &str) -> Option<String> {
    let mut lines = fields.lines();
    let first =
        lines.find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix([':', '=']))?;
    let parts =
        std::iter::once(first).chain(lines.take_while(|line| line.starts_with([' ', '-', '\t'])));
    let words = parts.map(|part| {
        part.trim_start_matches([' ', '-', '>', '|']).trim_matches([' ', '"', '\'', '[', ']'])
    });
    let value = words.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ");
    (!value.is_empty()).then_some(value)
}
