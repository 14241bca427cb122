//! The little of CSS that changes what a page says: what is hidden, struck out, bold, raised
//! or in a font of signs.

use std::collections::HashMap;

use cssparser::{ParseError, Parser, Token};
use scraper::{ElementRef, Selector};

use crate::office::symbols::Font;

/// Of the rules that end in one class, id or tag. Each is tried on every element that has it.
const MOST_RULES: usize = 100;
/// In bytes.
const LONGEST_SELECTOR: usize = 300;

/// None where nothing is said.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Look {
    is_undisplayed: Option<bool>,
    is_invisible: Option<bool>,
    pub is_struck: Option<bool>,
    pub is_bold: Option<bool>,
    pub is_raised: Option<bool>,
    pub font: Option<Font>,
}

impl Look {
    /// From declarations, as in a `style` attribute.
    pub fn parse(declarations: &str) -> Self {
        let mut look = Self::default();
        for (property, value) in declarations.split(';').filter_map(|one| one.split_once(':')) {
            let property = property.rsplit("*/").next().unwrap_or(property);
            let value = value.trim().to_ascii_lowercase();
            let word = value.split([' ', '!', '/']).next().unwrap_or_default();
            match property.trim().to_ascii_lowercase().as_str() {
                "display" => look.is_undisplayed = Some(word == "none"),
                "visibility" => look.is_invisible = Some(matches!(word, "hidden" | "collapse")),
                "text-decoration" | "text-decoration-line" => {
                    look.is_struck = Some(value.contains("line-through"))
                }
                "font-weight" => {
                    look.is_bold = Some(
                        word.starts_with("bold")
                            || word.parse().is_ok_and(|weight: u16| weight >= 600),
                    );
                }
                "font-family" => look.font = value.split(',').next().map(Font::named),
                "vertical-align" => look.is_raised = Some(word == "super"),
                _ => {}
            }
        }
        look
    }

    /// What browsers give an element before any style sheet.
    pub fn of_tag(name: &str, has_hidden_attribute: bool) -> Self {
        Self {
            is_undisplayed: has_hidden_attribute.then_some(true),
            is_invisible: None,
            is_struck: matches!(name, "del" | "s" | "strike").then_some(true),
            is_bold: matches!(name, "b" | "strong" | "th").then_some(true),
            is_raised: (name == "sup").then_some(true),
            font: None,
        }
    }

    pub fn takes_no_place(self) -> bool {
        self.is_undisplayed == Some(true)
    }

    pub fn is_hidden(self) -> bool {
        self.takes_no_place() || self.is_invisible == Some(true)
    }

    /// This look, with `weaker` filling in what it leaves unsaid.
    pub fn over(self, weaker: Self) -> Self {
        Self {
            is_undisplayed: self.is_undisplayed.or(weaker.is_undisplayed),
            is_invisible: self.is_invisible.or(weaker.is_invisible),
            is_struck: self.is_struck.or(weaker.is_struck),
            is_bold: self.is_bold.or(weaker.is_bold),
            is_raised: self.is_raised.or(weaker.is_raised),
            font: self.font.or(weaker.font),
        }
    }
}

struct Rule {
    selector: Selector,
    /// Its specificity, then its place in the sheet. The greater wins.
    rank: ([u8; 3], usize),
    look: Look,
}

#[derive(Default)]
pub struct StyleSheet {
    /// By the `.class`, `#id` or tag that the selector ends in.
    rules: HashMap<String, Vec<Rule>>,
    count: usize,
}

impl StyleSheet {
    pub fn add(&mut self, css: &str) {
        self.add_rules(&mut Parser::new(css), true);
    }

    fn add_rules(&mut self, parser: &mut Parser, is_outermost: bool) {
        let mut start = parser.position();
        loop {
            let end = parser.position();
            match parser.next() {
                Ok(Token::CurlyBracketBlock) => {
                    let prelude = parser.slice(start..end);
                    _ = parser.parse_nested_block(|block| {
                        self.add_block(prelude, block, is_outermost);
                        Ok::<_, ParseError<()>>(())
                    });
                }
                Ok(Token::Semicolon | Token::CDO | Token::CDC) => {}
                Ok(Token::SquareBracketBlock | Token::ParenthesisBlock | Token::Function(_)) => {
                    _ = parser.parse_nested_block(|_| Ok::<_, ParseError<()>>(()));
                    continue;
                }
                Ok(_) => continue,
                Err(_) => return,
            }
            parser.skip_whitespace();
            start = parser.position();
        }
    }

    fn add_block(&mut self, prelude: &str, block: &mut Parser, is_outermost: bool) {
        let prelude = prelude.rsplit("*/").next().unwrap_or(prelude).trim();
        if let Some(condition) = prelude.strip_prefix('@') {
            if is_outermost && condition.strip_prefix("media").is_some_and(holds_on_a_wide_screen) {
                self.add_rules(block, false);
            }
            return;
        }
        let start = block.position();
        let mut end = start;
        // Rules nested in this one are about other elements.
        while block.next().is_ok_and(|token| *token != Token::CurlyBracketBlock) {
            end = block.position();
        }
        let look = Look::parse(block.slice(start..end));
        if look == Look::default() {
            return;
        }
        for selector in prelude.split(',').filter(|selector| selector.len() <= LONGEST_SELECTOR) {
            if let Some((key, specificity)) = key_and_specificity(selector)
                && let rules = self.rules.entry(key).or_default()
                && rules.len() < MOST_RULES
                && let Ok(selector) = Selector::parse(selector)
            {
                self.count += 1;
                rules.push(Rule { selector, rank: (specificity, self.count), look });
            }
        }
    }

    pub fn look(&self, element: ElementRef) -> Look {
        let tag = element.value();
        let mut look = Look::of_tag(tag.name(), tag.attr("hidden").is_some());
        look.font = tag.attr("face").map(Font::named);
        if !self.rules.is_empty() {
            let classes = tag.classes().map(|class| format!(".{class}"));
            let keys =
                classes.chain(tag.id().map(|id| format!("#{id}"))).chain([tag.name().to_owned()]);
            let rules = keys.filter_map(|key| self.rules.get(&key)).flatten();
            let mut rules = Vec::from_iter(rules.filter(|rule| rule.selector.matches(&element)));
            rules.sort_by_key(|rule| rule.rank);
            // A general `div { display: block }` is not meant to undo the attribute.
            let stated = Look::of_tag("", tag.attr("hidden").is_some());
            look = stated.over(rules.iter().fold(look, |weaker, rule| rule.look.over(weaker)));
        }
        tag.attr("style").map_or(look, |style| Look::parse(style).over(look))
    }
}

/// Whether a media query is met by a desktop's screen.
pub fn holds_on_a_wide_screen(query: &str) -> bool {
    const WORDS: [&str; 9] = ["screen", "all", "only", "and", "min-width", "px", "em", "rem", ""];
    let mut words = query.split(|c: char| !c.is_ascii_alphabetic() && c != '-');
    !query.contains('<') && words.all(|word| WORDS.contains(&word))
}

/// None for a selector that depends on a state, such as `:hover`, or that is slow to match.
fn key_and_specificity(selector: &str) -> Option<(String, [u8; 3])> {
    let mut parser = Parser::new(selector.trim());
    let (mut key, mut specificity, mut is_class) = (None, [0u8; 3], false);
    while let Ok(token) = parser.next_including_whitespace() {
        let level = match token {
            Token::IDHash(id) => {
                key = Some(format!("#{id}"));
                Some(0)
            }
            Token::Ident(class) if is_class => {
                key = Some(format!(".{class}"));
                Some(1)
            }
            Token::Ident(tag) => {
                key = Some(tag.to_ascii_lowercase());
                Some(2)
            }
            Token::SquareBracketBlock => Some(1),
            Token::Delim('.' | '*') => None,
            Token::WhiteSpace(_) | Token::Delim('>' | '+') => {
                key = None;
                None
            }
            _ => return None,
        };
        is_class = *token == Token::Delim('.');
        if let Some(level) = level {
            specificity[level] = specificity[level].saturating_add(1);
        }
    }
    Some((key?, specificity))
}
