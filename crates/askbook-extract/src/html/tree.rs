//! Parses HTML into a tree whose depth and size are bounded, and whose texts know their lines.
//!
//! Old pages open `<font>` or `<div>` on every line and never close it. The parser's time grows
//! with the square of the nesting, so such tags are closed for it as it goes.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::Result;
use html5ever::TokenizerResult;
use html5ever::tokenizer::{
    BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer,
};
use html5ever::tree_builder::{TreeBuilder, TreeSink};
use regex::Regex;
use scraper::{Html, HtmlTreeSink};

use crate::limits::{DEEPEST_NESTING, MOST_ATTRIBUTES, MOST_NODES, ensure_at_most};
use crate::office::symbols::Font;

/// Tags that the parser opens again in each paragraph until they are closed.
const FORMATTING: [&str; 13] =
    ["a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strong", "tt", "u"];
/// With the above, tags that can be closed early with little change to what the page says.
const WRAPPERS: [&str; 5] = ["div", "span", "center", "blockquote", "p"];
const TABLE_PARTS: [&str; 6] = ["td", "th", "tr", "tbody", "thead", "tfoot"];
/// Only these, and a font of signs, are kept of a formatting tag's attributes. The parser reopens
/// at most three tags that are alike, so without sizes and colours it reopens few.
const KEPT: [&str; 9] =
    ["class", "style", "id", "href", "hidden", "role", "title", "aria-hidden", "aria-label"];
/// In bytes, of `class` and `style`, which are read again for each copy of a tag.
const LONGEST_STYLE: usize = 4096;

pub type NodeId = <HtmlTreeSink as TreeSink>::Handle;

pub struct Tree {
    pub html: Html,
    /// The line on which each text begins, from 1.
    pub lines: HashMap<NodeId, u32>,
}

pub fn parse(source: &str) -> Result<Tree> {
    check_attributes(source)?;
    let sink = Bounded {
        builder: TreeBuilder::new(HtmlTreeSink::new(Html::new_document()), Default::default()),
        lines: RefCell::default(),
        attributes: Cell::new(0),
    };
    let (tokenizer, input) = (Tokenizer::new(sink, Default::default()), BufferQueue::default());
    input.push_back(source.into());
    while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
    tokenizer.end();
    ensure_at_most(tokenizer.sink.size(), MOST_NODES, "elements, texts and attributes")?;
    Ok(Tree { html: tokenizer.sink.builder.sink.finish(), lines: tokenizer.sink.lines.take() })
}

/// The tokenizer compares each of a tag's attributes with all before it.
fn check_attributes(source: &str) -> Result<()> {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"</?[a-zA-Z][^>]*").expect("a valid pattern"));
    for tag in TAG.find_iter(source).filter(|tag| tag.len() > MOST_ATTRIBUTES) {
        let unquoted = tag.as_str().split(['"', '\'']).step_by(2);
        let words = unquoted.flat_map(str::split_ascii_whitespace).count();
        ensure_at_most(words, MOST_ATTRIBUTES, "attributes in one tag")?;
    }
    Ok(())
}

struct Bounded {
    builder: TreeBuilder<NodeId, HtmlTreeSink>,
    lines: RefCell<HashMap<NodeId, u32>>,
    attributes: Cell<usize>,
}

impl TokenSink for Bounded {
    type Handle = NodeId;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<NodeId> {
        match token {
            _ if self.size() > MOST_NODES => TokenSinkResult::Continue,
            Token::TagToken(tag) if tag.kind == TagKind::StartTag => self.open(tag, line),
            Token::CharacterTokens(_) => {
                let nodes = self.nodes();
                let result = self.builder.process_token(token, line);
                if self.nodes() > nodes {
                    self.note_line(line);
                }
                result
            }
            _ => self.builder.process_token(token, line),
        }
    }

    fn end(&self) {
        self.builder.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

impl Bounded {
    fn nodes(&self) -> usize {
        self.builder.sink.0.borrow().tree.nodes().len()
    }

    fn size(&self) -> usize {
        self.nodes() + self.attributes.get()
    }

    /// `line` is that on which the newest text ends.
    fn note_line(&self, line: u64) {
        let html = self.builder.sink.0.borrow();
        if let Some(node) = html.tree.nodes().next_back()
            && let Some(text) = node.value().as_text()
            && !text.is_empty()
        {
            let start = line.saturating_sub(text.matches('\n').count() as u64).max(1);
            self.lines.borrow_mut().insert(node.id(), start as u32);
        }
    }

    fn open(&self, mut tag: Tag, line: u64) -> TokenSinkResult<NodeId> {
        if FORMATTING.contains(&&*tag.name) {
            tag.attrs.retain(|attribute| match &*attribute.name.local {
                "face" => Font::named(&attribute.value) != Font::Text,
                name => KEPT.contains(&name),
            });
        }
        for attribute in &mut tag.attrs {
            if matches!(&*attribute.name.local, "class" | "style")
                && attribute.value.len() > LONGEST_STYLE
            {
                attribute.value =
                    attribute.value[..attribute.value.floor_char_boundary(LONGEST_STYLE)].into();
            }
        }
        self.attributes.set(self.attributes.get() + tag.attrs.len());
        let nodes = self.nodes();
        let result = self.builder.process_token(Token::TagToken(tag.clone()), line);
        // A void element opens nothing, and a script's content is no markup.
        let is_void = matches!(&*tag.name, "br" | "hr" | "img" | "input" | "wbr");
        if is_void || self.nodes() == nodes || !matches!(result, TokenSinkResult::Continue) {
            return result;
        }
        let unclosed = self.unclosed();
        if unclosed.is_empty() {
            return result;
        }
        for name in unclosed {
            let end = Tag {
                kind: TagKind::EndTag,
                name,
                attrs: Vec::new(),
                self_closing: false,
                ..tag.clone()
            };
            _ = self.builder.process_token(Token::TagToken(end), line);
        }
        self.builder.process_token(Token::TagToken(tag), line)
    }

    /// If the newest element lies too deep, it and the elements to close with it, innermost first.
    fn unclosed(&self) -> Vec<html5ever::LocalName> {
        /// Fewer wrappers than this in a row are more likely meant, and closed later.
        const FEWEST: usize = 20;
        let html = self.builder.sink.0.borrow();
        let Some(newest) = html.tree.nodes().next_back() else { return Vec::new() };
        let open = || std::iter::once(newest).chain(newest.ancestors());
        let depth = open().count();
        if depth < DEEPEST_NESTING / 2 {
            return Vec::new();
        }
        let names = || open().filter_map(|node| Some(&node.value().as_element()?.name.local));
        let is_wrapper = |name: &str| FORMATTING.contains(&name) || WRAPPERS.contains(&name);
        let count = match names().take_while(|name| is_wrapper(name)).count() {
            // What is opened within a table and outside its cells would be moved before the table.
            _ if names().next().is_some_and(|name| TABLE_PARTS.contains(&&**name)) => 0,
            _ if depth >= DEEPEST_NESTING => {
                let outer = names().skip(DEEPEST_NESTING / 2 - 1);
                DEEPEST_NESTING / 2
                    + outer.take_while(|name| TABLE_PARTS.contains(&&***name)).count()
            }
            wrappers @ FEWEST.. => wrappers.min(depth - FEWEST),
            _ => 0,
        };
        names().take(count).cloned().collect()
    }
}
