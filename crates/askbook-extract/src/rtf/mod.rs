//! Reads RTF, with tracked changes as if they were accepted.

mod table;
mod tokens;

use std::collections::HashMap;
use std::mem::take;

use anyhow::{Result, ensure};
use encoding_rs::{Encoding, WINDOWS_1252};
use table::Table;
use tokens::{Token, Tokens};

use super::archive::DAMAGED;
use super::builder::Builder;
use super::limits::ensure_shallow;
use super::office::numbering::Marker;
use super::office::paragraph::{Look, Paragraph, Place, Role};
use super::office::symbols::Font;
use crate::document::{BlockKind, Document};

const UNREAD: [&str; 14] = [
    "colortbl",
    "info",
    "pict",
    "sp",
    "shprslt",
    "nonshppict",
    "nonesttables",
    "header",
    "headerl",
    "headerr",
    "headerf",
    "footer",
    "xe",
    "tc",
];
/// The code page of each `\fcharset`.
const CHARSETS: [(i32, u16); 14] = [
    (77, 10000),
    (128, 932),
    (129, 949),
    (134, 936),
    (136, 950),
    (161, 1253),
    (162, 1254),
    (163, 1258),
    (177, 1255),
    (178, 1256),
    (186, 1257),
    (204, 1251),
    (222, 874),
    (238, 1250),
];

pub fn is_rtf(bytes: &[u8]) -> bool {
    bytes
        .strip_prefix("\u{FEFF}".as_bytes())
        .unwrap_or(bytes)
        .trim_ascii_start()
        .starts_with(b"{\\rtf")
}

pub fn read(bytes: &[u8]) -> Result<Document> {
    ensure!(is_rtf(bytes), DAMAGED);
    let mut reader = Reader::default();
    for token in Tokens(bytes).skip_while(|token| !matches!(token, Token::Open)) {
        reader.take(token)?;
        if reader.outer.is_empty() || reader.builder.is_full() {
            reader.end_paragraph();
            reader.table.write(&mut reader.builder);
            return Ok(reader.builder.finish());
        }
    }
    anyhow::bail!("it is cut short. Get a complete copy")
}

/// What the text of a group is for.
#[derive(Clone, Copy, Default, PartialEq)]
enum Destination {
    #[default]
    Body,
    Fonts,
    Styles,
    /// The number or bullet of a list item, as it was shown.
    Marker,
    Unread,
}

/// What a group inherits from the one around it.
#[derive(Clone, Copy, Default)]
struct State {
    destination: Destination,
    look: Look,
    is_deleted: bool,
    font: i32,
    /// How many characters stand in for each `\u`, if not one.
    stand_ins: Option<i32>,
    style: i32,
    outline_level: Option<i32>,
    list_level: i32,
    is_in_table: bool,
}

#[derive(Default)]
struct Reader {
    builder: Builder,
    state: State,
    outer: Vec<State>,
    code_page: Option<&'static Encoding>,
    code_pages: HashMap<i32, &'static Encoding>,
    symbol_fonts: HashMap<i32, Font>,
    heading_styles: HashMap<i32, i32>,
    /// Not yet decoded, since a character may take several.
    bytes: Vec<u8>,
    units: Vec<u16>,
    to_skip: i32,
    /// The last token was `\*`: the group is skipped unless its word is known.
    is_optional: bool,
    marker: Option<Marker>,
    open: Paragraph,
    table: Table,
}

impl Reader {
    fn take(&mut self, token: Token) -> Result<()> {
        match token {
            Token::Byte(_) if self.state.destination == Destination::Unread => {}
            Token::Byte(_) if self.to_skip > 0 => self.to_skip -= 1,
            Token::Byte(byte) => self.bytes.push(byte),
            Token::Word("u", Some(unit)) => {
                if !self.bytes.is_empty() {
                    self.flush();
                }
                self.units.push(unit as u16);
                self.to_skip = self.state.stand_ins.unwrap_or(1);
            }
            Token::Word(..) if self.state.destination == Destination::Unread => {}
            Token::Word(word, number) => {
                self.flush();
                self.word(word, number);
            }
            Token::Open => {
                self.flush();
                self.outer.push(self.state);
                ensure_shallow(self.outer.len())?;
            }
            Token::Close => {
                self.flush();
                self.state = self.outer.pop().unwrap_or_default();
            }
        }
        Ok(())
    }

    fn flush(&mut self) {
        self.to_skip = 0;
        let own = self.code_pages.get(&self.state.font).copied();
        let mut text = String::from_utf16_lossy(&take(&mut self.units));
        let bytes = take(&mut self.bytes);
        match self.symbol_fonts.get(&self.state.font) {
            Some(Font::Symbols(_)) => text.extend(bytes.iter().map(|&byte| char::from(byte))),
            _ => {
                text += &own
                    .or(self.code_page)
                    .unwrap_or(WINDOWS_1252)
                    .decode_without_bom_handling(&bytes)
                    .0
            }
        }
        if !text.is_empty() {
            self.text(&text);
        }
    }

    fn text(&mut self, text: &str) {
        let State { destination, look, is_deleted, font: id, style, .. } = self.state;
        let (font, name) = (
            self.symbol_fonts.get(&id).copied().unwrap_or_default(),
            text.trim().trim_end_matches(';'),
        );
        match destination {
            Destination::Body if !is_deleted => self.open.text(text, Look { font, ..look }),
            Destination::Fonts if !name.is_empty() => {
                _ = self.symbol_fonts.insert(id, Font::named(name))
            }
            Destination::Styles => {
                let level = name
                    .to_lowercase()
                    .strip_prefix("heading")
                    .and_then(|level| level.trim().parse::<i32>().ok());
                self.heading_styles.extend(level.map(|level| (style, level.saturating_sub(1))));
            }
            Destination::Marker if !name.is_empty() => {
                self.marker = Some(match self.marker.take() {
                    Some(Marker::Label(start)) => Marker::Label(start + name),
                    _ if matches!(font, Font::Text)
                        && name != "o"
                        && name.contains(char::is_alphanumeric)
                        || name == "(" =>
                    {
                        Marker::Label(name.to_owned())
                    }
                    _ => Marker::bullet(name, font),
                });
            }
            _ => {}
        }
    }

    fn word(&mut self, word: &str, number: Option<i32>) {
        let (is_on, value, state) = (number != Some(0), number.unwrap_or(0), &mut self.state);
        let is_optional = std::mem::replace(&mut self.is_optional, word == "*");
        match word {
            "fonttbl" => state.destination = Destination::Fonts,
            "stylesheet" => state.destination = Destination::Styles,
            "listtext" | "pntext" => state.destination = Destination::Marker,
            // A text box, and the definition that ends a row of a table within a table.
            "shpinst" | "nesttableprops" => {}
            "footnote" => self.text(" "),
            "object" | "annotation" => {
                state.destination = Destination::Unread;
                self.builder.omit(if word == "object" { "embedded object" } else { "comment" });
            }
            _ if is_optional
                || UNREAD.contains(&word)
                || word.starts_with("footer") && number.is_none() =>
            {
                state.destination = Destination::Unread
            }
            "ansicpg" => self.code_page = u16::try_from(value).ok().and_then(codepage::to_encoding),
            "fcharset" => {
                let page = CHARSETS
                    .iter()
                    .find(|(charset, _)| *charset == value)
                    .and_then(|known| codepage::to_encoding(known.1));
                self.code_pages.extend(page.map(|page| (state.font, page)));
            }
            "f" => state.font = value,
            "uc" => state.stand_ins = number,
            "plain" => (state.look, state.is_deleted, state.font) = (Look::default(), false, 0),
            "b" => state.look.bold = is_on,
            "v" => state.look.hidden = is_on,
            "strike" | "striked" => state.look.struck = is_on,
            "deleted" => state.is_deleted = is_on,
            "super" | "sub" | "nosupersub" => state.look.raised = word == "super",
            "s" => state.style = value,
            _ if state.destination == Destination::Body => self.word_of_body(word, value),
            _ => {}
        }
    }

    fn word_of_body(&mut self, word: &str, value: i32) {
        let (state, table) = (&mut self.state, &mut self.table);
        match word {
            "pard" => {
                (state.style, state.outline_level, state.list_level, state.is_in_table) =
                    (0, None, 0, false)
            }
            "outlinelevel" => state.outline_level = Some(value),
            "ilvl" => state.list_level = value,
            "intbl" => state.is_in_table = true,
            "par" | "sect" | "page" if !state.is_deleted => self.end_paragraph(),
            "line" => self.open.line_break(),
            "trowd" => (table.frames, table.is_header) = (Vec::new(), false),
            "trhdr" => table.is_header = true,
            "clvmrg" => table.next_frame.joins_above = true,
            "clmrg" => table.next_frame.joins_left = true,
            "cellx" => {
                table.frames.push(table::Frame { edge: value, ..take(&mut table.next_frame) })
            }
            "cell" => {
                state.is_in_table = true;
                self.end_paragraph();
                self.table.end_cell();
            }
            "row" => table.end_row(),
            "nestcell" => self.text(", "),
            "nestrow" => self.open.line_break(),
            "tab" | "~" | "emspace" | "enspace" => self.text(" "),
            "_" => self.text("-"),
            "endash" => self.text("–"),
            "emdash" => self.text("—"),
            "bullet" => self.text("•"),
            "lquote" => self.text("‘"),
            "rquote" => self.text("’"),
            "ldblquote" => self.text("“"),
            "rdblquote" => self.text("”"),
            _ => {}
        }
    }

    fn end_paragraph(&mut self) {
        let State { style, outline_level, list_level, is_in_table, .. } = self.state;
        let level = outline_level
            .or(self.heading_styles.get(&style).copied())
            .filter(|level| (0..9).contains(level));
        let marker = self.marker.take();
        let role = Role {
            kind: level.map_or(BlockKind::Paragraph, |level| BlockKind::Heading(level as u8 + 1)),
            depth: if marker.is_some() { list_level.clamp(0, 8) as usize + 1 } else { 0 },
            marker,
            is_caption: false,
        };
        if is_in_table {
            self.table.cell.push((take(&mut self.open), role));
        } else {
            self.table.write(&mut self.builder);
            take(&mut self.open).write(&mut self.builder, role, Place::Body);
        }
    }
}
