//! Puts a document's stored sentences back into its headings, paragraphs, lists and tables.

use std::ops::RangeInclusive;

use askbook_extract::Link;
use serde::Serialize;

use super::title;
use crate::answer::{Part, block_text};
use crate::document::Sentence;

/// A part as an answer has it, with its place in the document.
#[derive(Serialize)]
pub struct DocumentPart {
    #[serde(flatten)]
    part: Part,
    /// Of a heading: 1 for the outermost below the title.
    #[serde(skip_serializing_if = "Option::is_none")]
    level: Option<usize>,
    /// That of its first sentence.
    number: u32,
    /// If the hit is here: the text before it, its own, and the text after it.
    #[serde(skip_serializing_if = "Option::is_none")]
    marked: Option<[String; 3]>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    marked_rows: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    links: Vec<Link>,
    #[serde(skip_serializing_if = "Option::is_none")]
    page: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    page_label: Option<String>,
}

type Marked<'a> = Option<&'a RangeInclusive<u32>>;

impl DocumentPart {
    fn new(part: Part, sentences: &[Sentence]) -> Self {
        Self {
            part,
            level: None,
            number: sentences[0].number,
            marked: None,
            marked_rows: Vec::new(),
            links: sentences.iter().flat_map(|sentence| sentence.links.clone()).collect(),
            page: sentences[0].page,
            page_label: sentences[0].page_label.clone(),
        }
    }
}

/// Each heading with its level and its first sentence, apart from the document's title. They open
/// with every heading above the first sentence.
pub fn headings<'a>(
    sentences: &'a [Sentence],
    document_title: &str,
) -> Vec<(usize, &'a str, &'a Sentence)> {
    let (mut all, mut above) = (Vec::new(), Vec::new());
    for first in sentences.chunk_by(|a, b| a.heading == b.heading).map(|section| &section[0]) {
        let below_title = usize::from(title(&first.heading) == document_title);
        let own = Vec::from_iter(first.heading.split(" > ").skip(below_title));
        let shared = own.iter().zip(&above).take_while(|(a, b)| a == b).count();
        all.extend(own.iter().enumerate().skip(shared).map(|(at, text)| (at + 1, *text, first)));
        above = own;
    }
    all
}

pub fn lay_out(sentences: &[Sentence], document_title: &str, marked: Marked) -> Vec<DocumentPart> {
    let (mut parts, mut headings) =
        (Vec::new(), headings(sentences, document_title).into_iter().peekable());
    for section in sentences.chunk_by(|a, b| a.heading == b.heading) {
        let (first, before) = (&section[0], parts.len());
        while let Some((level, text, _)) = headings.next_if(|(.., own)| own.number == first.number)
        {
            let heading = DocumentPart::new(Part::Heading { text: text.to_owned() }, &section[..1]);
            parts.push(DocumentPart { level: Some(level), links: Vec::new(), ..heading });
        }
        let has_heading = parts.len() > before;
        // A heading with nothing under it is stored as a sentence too, so that it can be found.
        let is_only_heading = section.len() == 1 && first.text == first.own_heading();
        match parts.last_mut().filter(|_| is_only_heading && has_heading) {
            Some(heading) => {
                heading.marked = split_at_mark(section, marked);
                heading.links.clone_from(&first.links);
            }
            None => parts.extend(body(section, marked)),
        }
    }
    parts
}

fn body(section: &[Sentence], marked: Marked) -> Vec<DocumentPart> {
    let mut parts = Vec::new();
    for run in section.chunk_by(|a, b| a.list == b.list && (!a.is_row() || a.page == b.page)) {
        let blocks = run.chunk_by(|a, b| a.block == b.block);
        if run[0].is_row() {
            parts.push(table(&Vec::from_iter(blocks), marked));
            continue;
        }
        parts.extend(blocks.map(|block| DocumentPart {
            marked: split_at_mark(block, marked),
            ..DocumentPart::new(Part::of_block(block, 1), block)
        }));
    }
    parts
}

/// A long row is stored as several sentences. Where the rows don't fit one set of columns, each
/// cell keeps its own name, if it has one.
fn table(rows: &[&[Sentence]], marked: Marked) -> DocumentPart {
    let texts = Vec::from_iter(rows.iter().map(|row| block_text(row)));
    let part = Part::of_rows(texts.iter().map(String::as_str)).unwrap_or_else(|| {
        let cells = |row: &String| row.split(" | ").map(str::to_owned).collect();
        Part::Table { columns: Vec::new(), rows: texts.iter().map(cells).collect() }
    });
    let has_mark = |&at: &usize| rows[at].iter().any(|sentence| is_marked(sentence, marked));
    DocumentPart {
        marked_rows: (0..rows.len()).filter(has_mark).collect(),
        ..DocumentPart::new(part, &rows.concat())
    }
}

fn is_marked(sentence: &Sentence, marked: Marked) -> bool {
    marked.is_some_and(|marked| marked.contains(&sentence.number))
}

fn split_at_mark(block: &[Sentence], marked: Marked) -> Option<[String; 3]> {
    let first = block.iter().position(|sentence| is_marked(sentence, marked))?;
    let last = block.iter().rposition(|sentence| is_marked(sentence, marked))?;
    let whole = block_text(block);
    let end = block_text(&block[..=last]).len();
    let start = end - block_text(&block[first..=last]).len();
    Some([&whole[..start], &whole[start..end], &whole[end..]].map(str::to_owned))
}
