//! The plain types that every tier shares, from a sentence to a search hit.

use askbook_extract::Link;
use serde::{Deserialize, Serialize};

/// The heading of the older mail that a reply quotes.
pub const QUOTED_MAIL: &str = "Earlier message, quoted";

/// The unit of evidence: a sentence of prose or of a list item, or a table row.
///
/// PostgreSQL indexes keep it as JSON, so its fields' names are part of their format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sentence {
    /// Its place in the file, from 0.
    pub number: u32,
    pub text: String,
    /// The title and headings above it, joined by " > ".
    pub heading: String,
    pub line: Option<u32>,
    pub page: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page_label: Option<String>,
    /// The number of the first sentence of its paragraph, item or row.
    pub block: u32,
    /// The number of the first sentence of its outermost list or its table.
    pub list: Option<u32>,
    /// How many lists it is inside; 0 in a table.
    pub depth: u8,
    /// "-" or "3." on the first sentence of a list item, [`Self::CODE`] on code, or else empty.
    pub marker: String,
    /// The number of the sentence that introduces its list.
    pub lead: Option<u32>,
    pub links: Vec<Link>,
}

impl Sentence {
    pub const CODE: &str = "```";

    /// The innermost of its headings.
    pub fn own_heading(&self) -> &str {
        self.heading.rsplit(" > ").next().unwrap_or_default()
    }

    /// Whether it is the first sentence of its paragraph, item or row.
    pub fn opens_block(&self) -> bool {
        self.block == self.number
    }

    pub fn is_code(&self) -> bool {
        self.marker == Self::CODE
    }

    pub fn is_row(&self) -> bool {
        self.list.is_some() && self.depth == 0
    }

    /// "-" or "3." if it opens a list item, and otherwise nothing.
    pub fn bullet(&self) -> &str {
        if self.is_code() { "" } else { &self.marker }
    }
}

/// Passage sizes, in the embedder's tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunking {
    pub tokens: usize,
    /// At most this much of a passage's end is repeated at the start of the next.
    pub overlap: usize,
}

/// The unit of search: neighbouring sentences under one heading.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Passage {
    pub id: String,
    /// The file's path, or the record's own id.
    pub document: String,
    pub path: String,
    pub keywords: String,
    /// What introduces the list that the passage begins in, if that is in an earlier passage.
    pub lead: String,
    /// Never empty.
    pub sentences: Vec<Sentence>,
}

impl Passage {
    pub fn heading(&self) -> &str {
        &self.sentences[0].heading
    }

    pub fn is_quoted_mail(&self) -> bool {
        self.heading().contains(QUOTED_MAIL)
    }

    /// The outermost of its headings.
    pub fn title(&self) -> &str {
        self.heading().split(" > ").next().unwrap_or_default()
    }

    /// The numbers of its first and last sentences.
    pub fn numbers(&self) -> std::ops::RangeInclusive<u32> {
        self.sentences[0].number..=self.sentences[self.sentences.len() - 1].number
    }

    /// What the models read: the passage under its headings and lead-in.
    pub fn in_context(&self) -> String {
        format!("{}{}", context(self.heading(), &self.lead), lay_out(&self.sentences).0)
    }

    pub fn hit(&self, score: f32) -> Hit {
        self.hit_on(self.id.clone(), &self.sentences, score)
    }

    /// A hit on some sentences of this passage's file, of which there is at least one.
    pub fn hit_on(&self, id: String, sentences: &[Sentence], score: f32) -> Hit {
        let first = &sentences[0];
        Hit {
            id,
            document: self.document.clone(),
            path: self.path.clone(),
            line: first.line,
            page: first.page,
            page_label: first.page_label.clone(),
            heading: first.heading.clone(),
            text: match sentences {
                [only] => only.text.clone(),
                several => lay_out(several).0,
            },
            score,
            links: sentences.iter().flat_map(|sentence| sentence.links.clone()).collect(),
            before: String::new(),
            after: String::new(),
        }
    }
}

/// The heading and lead-in that go above a text to tell a model what it is about.
pub fn context(heading: &str, lead: &str) -> String {
    // Past this, context would crowd out the text itself.
    const MAX_LINE_BYTES: usize = 200;
    let mut context = String::new();
    for line in [heading, lead] {
        if !line.is_empty() {
            let start = line.ceil_char_boundary(line.len().saturating_sub(MAX_LINE_BYTES));
            context += &line[start..];
            context.push('\n');
        }
    }
    context
}

/// The sentences as text, with a line for each paragraph, item or row, and the byte range of each
/// sentence in that text.
pub fn lay_out(sentences: &[Sentence]) -> (String, Vec<std::ops::Range<usize>>) {
    let outermost = sentences.iter().map(|s| s.depth.max(1)).min().unwrap_or(1);
    let (mut text, mut spans) = (String::new(), Vec::new());
    for (at, sentence) in sentences.iter().enumerate() {
        if at > 0 {
            text.push(if sentences[at - 1].block == sentence.block { ' ' } else { '\n' });
        }
        if !sentence.bullet().is_empty() {
            text += &"  ".repeat(usize::from(sentence.depth.saturating_sub(outermost)));
            text += sentence.bullet();
            text.push(' ');
        }
        spans.push(text.len()..text.len() + sentence.text.len());
        text += &sentence.text;
    }
    (text, spans)
}

/// A piece of a document that a search found or an answer cites.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hit {
    /// Stays the same for as long as the passage's file and text do.
    pub id: String,
    /// The file's path, or a JSON Lines record's own id.
    pub document: String,
    /// The file, relative to its documents folder.
    pub path: String,
    /// Counted from 1, where the format has lines.
    pub line: Option<u32>,
    /// Counted from 1, where the format has pages or slides.
    pub page: Option<u32>,
    /// The number that is printed on the page, where it differs from `page`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page_label: Option<String>,
    /// The title and headings above the text, joined by " > ".
    pub heading: String,
    /// The text, exactly as it was read.
    pub text: String,
    /// The score of the last stage that ran.
    pub score: f32,
    /// The links in the text.
    #[serde(default)]
    pub links: Vec<Link>,
    /// In a citation, what comes before the text in its paragraph or list.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub before: String,
    /// In a citation, what comes after the text in its paragraph or list.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub after: String,
}

impl Hit {
    /// Whether a citation has more around its text than a list's bullet.
    pub(crate) fn has_surroundings(&self) -> bool {
        self.before.contains(char::is_alphabetic) || !self.after.is_empty()
    }

    /// Its first words.
    pub(crate) fn opening(&self) -> String {
        const WORDS: usize = 40;
        let words: Vec<&str> = self.text.split_whitespace().collect();
        words[..words.len().min(WORDS)].join(" ") + if words.len() > WORDS { " …" } else { "" }
    }

    /// `path:line`, `path, page N`, `path, slide N`, or just the path.
    pub fn place(&self) -> String {
        let path = &self.path;
        let is_presentation = [".pptx", ".pptm", ".ppsx", ".odp"]
            .iter()
            .any(|end| path.to_lowercase().ends_with(end));
        match (self.page, &self.page_label, self.line) {
            (Some(page), Some(label), _) => format!("{path}, page {label} ({page} of the file)"),
            (Some(slide), None, _) if is_presentation => format!("{path}, slide {slide}"),
            (Some(page), None, _) => format!("{path}, page {page}"),
            (None, _, Some(line)) => format!("{path}:{line}"),
            (None, _, None) => path.clone(),
        }
    }
}

/// A file, or a part of one, that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// The file or folder.
    pub path: String,
    /// The cause, and what to do about it.
    pub reason: String,
}
