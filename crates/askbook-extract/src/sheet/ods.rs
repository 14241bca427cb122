//! Reads OpenDocument spreadsheets. The file stores each cell's text as it is shown, and says why a
//! row is hidden. Calamine gives neither, nor merged cells, so the XML is read here.

use std::collections::HashMap;
use std::mem::take;

use anyhow::{Result, ensure};

use super::cells::{Area, Font, Sheet};
use super::xml::{Attributes, Parts, Step};
use crate::archive::{DAMAGED, ENCRYPTED};
use crate::builder::Builder;
use crate::clean::{before_superscript, cleaned};
use crate::office::symbols;

pub fn read(bytes: &[u8], builder: &mut Builder) -> Result<Vec<String>> {
    let mut parts = Parts::open(bytes)?;
    let mut is_encrypted = false;
    parts.walk("META-INF/manifest.xml", |step| {
        is_encrypted |= matches!(step, Step::Open("encryption-data", _));
    })?;
    ensure!(!is_encrypted, ENCRYPTED);
    ensure!(parts.has("content.xml"), DAMAGED);
    let mut reader = Reader::default();
    for part in ["styles.xml", "content.xml"] {
        parts.walk(part, |step| reader.follow(step, builder))?;
    }
    Ok(Vec::new())
}

/// What a style says of a sheet, a cell or a span of text.
#[derive(Clone, Copy, Default)]
struct Style {
    font: Font,
    is_raised: bool,
    is_hidden: bool,
}

#[derive(Default)]
struct Cell {
    text: String,
    /// For a file that has values but no text.
    value: String,
    has_paragraph: bool,
    font: Font,
    repeats: u32,
    /// How many rows and columns it spans.
    span: (u32, u32),
}

#[derive(Default)]
struct Reader {
    styles: HashMap<String, Style>,
    /// The name of the style being read.
    style: Option<String>,
    /// How deep within an element whose content is left out.
    skipped: usize,
    sheet: Sheet,
    name: String,
    /// Where each run of columns ends, and the font of its cells that name none.
    column_fonts: Vec<(u32, Font)>,
    row: u32,
    row_repeats: u32,
    row_font: Option<Font>,
    column: u32,
    cell: Cell,
    /// The styles of the open paragraph and its spans.
    spans: Vec<Style>,
}

impl Reader {
    fn follow(&mut self, step: Step, builder: &mut Builder) {
        match step {
            _ if builder.is_full() => {}
            Step::Open(..) if self.skipped > 0 => self.skipped += 1,
            Step::Close(_) if self.skipped > 0 => self.skipped -= 1,
            Step::Text(_) if self.skipped > 0 => {}
            Step::Open(name, tag) => self.open(name, tag, builder),
            Step::Text(text) => self.text(text),
            Step::Close("style") => self.style = None,
            Step::Close("p" | "h" | "span") => _ = self.spans.pop(),
            Step::Close("table-cell") => self.close_cell(),
            Step::Close("table-row") => self.row = self.row.saturating_add(self.row_repeats),
            Step::Close("table") => take(&mut self.sheet).write(&take(&mut self.name), builder),
            Step::Close(_) => {}
        }
    }

    fn open(&mut self, name: &str, tag: Attributes, builder: &mut Builder) {
        let count = |name| tag.number(name).unwrap_or(1u32).max(1);
        // A row that a filter hides says "filter" instead.
        let is_hidden = || tag.get("visibility").is_some_and(|how| how == "collapse");
        match name {
            "style" => {
                let inherited = self.named(tag, "parent-style-name").unwrap_or_default();
                self.style = tag.get("name").map(String::from);
                self.styles.extend(self.style.clone().map(|name| (name, inherited)));
            }
            "text-properties" | "table-properties" => self.restyle(tag),
            "table" if self.named(tag, "style-name").is_some_and(|style| style.is_hidden) => {
                builder.omit("hidden sheet");
                self.skipped = 1;
            }
            "table" => {
                self.name = tag.get("name").unwrap_or_default().into_owned();
                (self.row, self.column_fonts) = (0, Vec::new());
            }
            "table-column" => {
                let start = self.column_fonts.last().map_or(0, |run| run.0);
                let end = start.saturating_add(count("number-columns-repeated"));
                let style = self.named(tag, "default-cell-style-name").unwrap_or_default();
                self.column_fonts.push((end, style.font));
                self.sheet.hidden_columns.extend(is_hidden().then_some(start..end));
            }
            "table-row" => {
                (self.column, self.row_repeats) = (0, count("number-rows-repeated"));
                self.row_font = self.named(tag, "default-cell-style-name").map(|style| style.font);
                let rows = self.row..self.row.saturating_add(self.row_repeats);
                self.sheet.hidden_rows.extend(is_hidden().then_some(rows));
            }
            "table-cell" => {
                let run = self.column_fonts.partition_point(|run| run.0 <= self.column);
                let own = self.named(tag, "style-name").map(|style| style.font);
                let font = own.or(self.row_font).or(self.column_fonts.get(run).map(|run| run.1));
                let mut values =
                    ["value", "date-value", "boolean-value", "string-value"].into_iter();
                self.cell = Cell {
                    value: values.find_map(|name| tag.get(name)).unwrap_or_default().into_owned(),
                    font: font.unwrap_or_default(),
                    repeats: count("number-columns-repeated"),
                    span: (count("number-rows-spanned"), count("number-columns-spanned")),
                    ..Cell::default()
                };
            }
            "covered-table-cell" => {
                self.column = self.column.saturating_add(count("number-columns-repeated"));
                self.skipped = 1;
            }
            "p" | "h" => {
                self.cell.text.push(' ');
                self.cell.has_paragraph = true;
                self.spans.push(Style::default());
            }
            "span" => {
                let mut style = self.named(tag, "style-name").unwrap_or_default();
                style.font.is_struck |= self.spans.last().is_some_and(|outer| outer.font.is_struck);
                self.spans.push(style);
            }
            "s" | "tab" | "line-break" => self.cell.text.push(' '),
            "annotation" => self.skip("comment"),
            "frame" | "custom-shape" | "g" => self.skip("drawing"),
            "tracked-changes" | "content-validations" | "dde-links" | "master-styles" => {
                self.skipped = 1
            }
            _ => {}
        }
    }

    fn skip(&mut self, kind: &str) {
        self.sheet.omit(kind);
        self.skipped = 1;
    }

    fn named(&self, tag: Attributes, attribute: &str) -> Option<Style> {
        Some(self.styles.get(&*tag.get(attribute)?).copied().unwrap_or_default())
    }

    fn restyle(&mut self, properties: Attributes) {
        let Some(style) = self.style.as_ref().and_then(|name| self.styles.get_mut(name)) else {
            return;
        };
        if let Some(weight) = properties.get("font-weight") {
            style.font.is_bold =
                weight == "bold" || weight.parse().is_ok_and(|weight: u16| weight >= 700);
        }
        if let Some(line) = properties.get("text-line-through-style") {
            style.font.is_struck = line != "none";
        }
        if let Some(name) = properties.get("font-name").or(properties.get("font-family")) {
            style.font.signs = symbols::Font::named(&name);
        }
        if let Some(position) = properties.get("text-position") {
            style.is_raised = !position.starts_with(['-', '0']) && !position.starts_with("sub");
        }
        style.is_hidden |= properties.get("display").is_some_and(|shown| shown == "false");
    }

    fn text(&mut self, text: &str) {
        if let Some(innermost) = self.spans.last()
            && !innermost.font.is_struck
        {
            if innermost.is_raised {
                self.cell.text += before_superscript(&self.cell.text, text);
            }
            self.cell.text += text;
        }
    }

    fn close_cell(&mut self) {
        let cell = take(&mut self.cell);
        let columns = self.column..self.column.saturating_add(cell.repeats);
        self.column = columns.end;
        let text = cleaned(if cell.has_paragraph { &cell.text } else { &cell.value });
        if text.is_empty() || columns.is_empty() {
            return;
        }
        for row in self.row..self.row.saturating_add(self.row_repeats) {
            for column in columns.clone() {
                if self.sheet.is_too_large {
                    return;
                }
                self.sheet.add((row, column), &text, cell.font);
                if cell.span != (1, 1) {
                    let rows = row..row.saturating_add(cell.span.0);
                    let columns = column..column.saturating_add(cell.span.1);
                    self.sheet.merged.push(Area { rows, columns });
                }
            }
        }
    }
}
