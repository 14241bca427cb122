//! What calamine does not tell of an XLSX: which rows and columns are hidden and why, what lies
//! over the cells, and which words within a cell are struck out or raised.

use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::ops::Range;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};

use super::cells::{Area, Sheet, Spans};
use super::xml::{Attributes, Parts, Step};
use crate::archive::{DAMAGED, parse, resolve};
use crate::clean::before_superscript;
use crate::office::chart::Chart;

pub struct Layout<'a> {
    parts: Parts<'a>,
    /// Each sheet's part, by the sheet's name.
    sheets: HashMap<String, String>,
    /// A part that is named again is not read again, or a small file could take any time.
    visited: HashSet<String>,
    /// By its index, how a shared string reads, where that differs from its runs joined.
    amended: HashMap<usize, Rc<str>>,
    /// Those of the sheets read so far.
    pub charts: Vec<Chart>,
}

/// By its row and column, how a cell reads, where that differs from its runs joined.
pub type Amended = HashMap<(u32, u32), Rc<str>>;

struct Relationship {
    id: String,
    /// The last word of its type.
    kind: String,
    part: String,
}

impl<'a> Layout<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let mut parts = Parts::open(bytes)?;
        let roots = relationships(&mut parts, "")?;
        let book = roots.iter().find(|root| root.kind == "officeDocument").context(DAMAGED)?;
        let related = relationships(&mut parts, &book.part)?;
        let by_id: HashMap<_, _> = related.iter().map(|to| (to.id.as_str(), &to.part)).collect();
        let mut sheets = HashMap::new();
        parts.walk(&book.part, |step| {
            if let Step::Open("sheet", tag) = step
                && let Some((name, id)) = tag.get("name").zip(tag.get("id"))
                && let Some(&part) = by_id.get(&*id)
            {
                sheets.insert(name.into_owned(), part.clone());
            }
        })?;
        let (mut runs, mut amended, mut index) = (Runs::default(), HashMap::new(), 0);
        let strings = resolve(&book.part, "sharedStrings.xml");
        parts.walk(&strings, |step| {
            amended.extend(runs.follow(&step).map(|shown| (index, shown)));
            index += usize::from(matches!(step, Step::Close("si")));
        })?;
        Ok(Self { parts, sheets, visited: HashSet::new(), amended, charts: Vec::new() })
    }

    /// The sheet without its cells.
    pub fn sheet(&mut self, name: &str) -> Result<(Sheet, Amended)> {
        let path = self.sheets.get(name).context(DAMAGED)?;
        ensure!(self.visited.insert(path.clone()), DAMAGED);
        let (mut scan, mut filters) = (Scan::default(), Filters::default());
        self.parts.walk(path, |step| {
            scan.follow(&step, &self.amended);
            filters.follow(&step);
        })?;
        let mut sheet = scan.sheet;
        for to in relationships(&mut self.parts, path)? {
            if !self.visited.insert(to.part.clone()) {
                continue;
            }
            match to.kind.as_str() {
                "table" => self.parts.walk(&to.part, |step| filters.follow(&step))?,
                "drawing" | "comments" => {
                    self.parts.walk(&to.part, |step| match step {
                        Step::Open("txBody", _) => sheet.omit("text box"),
                        Step::Open("comment", _) => sheet.omit("comment"),
                        _ => {}
                    })?;
                    self.add_charts(&to.part, &mut sheet)?;
                }
                "oleObject" | "package" => sheet.omit("embedded object"),
                _ => {}
            }
        }
        let filtered = filters.rows();
        sheet.hidden_rows.retain(|rows| !filtered.contains(rows.start));
        Ok((sheet, scan.amended))
    }

    fn add_charts(&mut self, drawing: &str, sheet: &mut Sheet) -> Result<()> {
        for to in relationships(&mut self.parts, drawing)? {
            if matches!(to.kind.as_str(), "chart" | "chartEx")
                && self.visited.insert(to.part.clone())
            {
                match self
                    .parts
                    .text(&to.part)
                    .and_then(|xml| Chart::of_ooxml(parse(&xml).ok()?.root()))
                {
                    Some(chart) => self.charts.push(chart),
                    None => sheet.omit("chart"),
                }
            }
        }
        Ok(())
    }
}

fn relationships(parts: &mut Parts, part: &str) -> Result<Vec<Relationship>> {
    let file = part.rsplit('/').next().unwrap_or_default();
    let mut found = Vec::new();
    parts.walk(&resolve(part, &format!("_rels/{file}.rels")), |step| {
        if let Step::Open("Relationship", tag) = step {
            let text = |name| tag.get(name).unwrap_or_default();
            let target = text("Target");
            found.push(Relationship {
                id: text("Id").into_owned(),
                kind: text("Type").rsplit('/').next().unwrap_or_default().to_owned(),
                part: resolve(if target.starts_with('/') { "" } else { part }, &target),
            });
        }
    })?;
    Ok(found)
}

#[derive(Default)]
struct Scan {
    sheet: Sheet,
    amended: Amended,
    runs: Runs,
    /// Of the cell being read, from 1.
    row: u32,
    column: u32,
    is_shared: bool,
    may_be_empty: bool,
    /// Whether the cell has a formula, and no result so far.
    awaits_result: bool,
    is_in_value: bool,
}

impl Scan {
    fn follow(&mut self, step: &Step, shared: &HashMap<usize, Rc<str>>) {
        let place = (self.row.saturating_sub(1), self.column.saturating_sub(1));
        self.amended.extend(self.runs.follow(step).map(|shown| (place, shown)));
        let is_hidden =
            |tag: Attributes, size| tag.is_true("hidden") || tag.number(size) == Some(0.0);
        match *step {
            Step::Open("row", tag) => {
                self.column = 0;
                self.row = tag.number("r").unwrap_or(self.row.saturating_add(1));
                if is_hidden(tag, "ht") {
                    self.sheet.hidden_rows.push(self.row.saturating_sub(1)..self.row);
                }
            }
            Step::Open("col", tag) if is_hidden(tag, "width") => {
                let ends = tag.number::<u32>("min").zip(tag.number("max"));
                self.sheet.hidden_columns.extend(ends.map(|(min, max)| min.saturating_sub(1)..max));
            }
            Step::Open("col", tag) if tag.number("width").is_some_and(|width: f64| width < 4.0) => {
                let ends = tag.number::<u16>("min").zip(tag.number::<u16>("max"));
                let columns = ends.into_iter().flat_map(|(min, max)| min.saturating_sub(1)..max);
                self.sheet.narrow_columns.extend(columns.take(8).map(u32::from));
            }
            Step::Open("mergeCell", tag) => self.sheet.merged.extend(area(tag)),
            Step::Open("c", tag) => {
                let next = (self.row, self.column.saturating_add(1));
                (self.row, self.column) =
                    tag.get("r").and_then(|name| corner(&name)).unwrap_or(next);
                let kind = tag.get("t").unwrap_or_default();
                // A formula whose result is text may rightly have an empty one.
                (self.is_shared, self.may_be_empty) = (kind == "s", kind == "str");
            }
            Step::Open("f", _) => self.awaits_result = !self.may_be_empty,
            Step::Open("v", _) => self.is_in_value = true,
            Step::Text(value) if self.is_in_value => {
                self.awaits_result = false;
                let index = value.parse().ok().filter(|_| self.is_shared);
                self.amended
                    .extend(index.and_then(|index| Some((place, shared.get(&index)?.clone()))));
            }
            Step::Close("v") => self.is_in_value = false,
            Step::Close("c") if take(&mut self.awaits_result) => {
                self.sheet.omit("uncalculated formula");
            }
            _ => {}
        }
    }
}

/// Finds the rows that a filter decides on. The file marks those that it hides as any hidden row.
#[derive(Default)]
struct Filters {
    /// Whether the sheet says that some filter is at work.
    is_on: bool,
    /// The rows under the buttons of the filter being read.
    open: Option<Range<u32>>,
    /// Those of the filters that have a condition.
    rows: Vec<Range<u32>>,
}

impl Filters {
    fn follow(&mut self, step: &Step) {
        match *step {
            Step::Open("sheetPr", tag) => self.is_on = tag.is_true("filterMode"),
            Step::Open("autoFilter", tag) => self.open = area(tag).map(|area| area.rows),
            Step::Open(
                "filters" | "customFilters" | "top10" | "dynamicFilter" | "colorFilter"
                | "iconFilter",
                _,
            ) => {
                self.rows.extend(self.open.take());
            }
            _ => {}
        }
    }

    fn rows(mut self) -> Spans {
        // An advanced filter has no buttons, and may be anywhere.
        if self.is_on && self.rows.is_empty() {
            self.rows.push(0..u32::MAX);
        }
        Spans::new(self.rows)
    }
}

/// Follows the runs of rich text, in shared and in inline strings.
#[derive(Default)]
struct Runs {
    joined: String,
    shown: String,
    is_struck: bool,
    is_raised: bool,
    is_in_run: bool,
    is_in_text: bool,
}

impl Runs {
    /// At the end of a string, gives how it reads if that differs from its runs joined.
    fn follow(&mut self, step: &Step) -> Option<Rc<str>> {
        match *step {
            Step::Open("r", _) => {
                (self.is_in_run, self.is_struck, self.is_raised) = (true, false, false)
            }
            Step::Close("r") => self.is_in_run = false,
            Step::Open("strike", tag) => {
                self.is_struck = tag.get("val").is_none() || tag.is_true("val")
            }
            Step::Open("vertAlign", tag) => {
                self.is_raised = tag.get("val").is_some_and(|to| to == "superscript")
            }
            Step::Open("t", _) => self.is_in_text = self.is_in_run,
            Step::Close("t") => self.is_in_text = false,
            Step::Text(text) if self.is_in_text => {
                self.joined += text;
                if !self.is_struck {
                    if take(&mut self.is_raised) {
                        self.shown += before_superscript(&self.shown, text);
                    }
                    self.shown += text;
                }
            }
            Step::Close("si" | "is") => {
                let (joined, shown) = (take(&mut self.joined), take(&mut self.shown));
                return (joined != shown).then(|| shown.into());
            }
            _ => {}
        }
        None
    }
}

/// The area that a tag refers to, as in "B2:D9".
fn area(tag: Attributes) -> Option<Area> {
    let reference = tag.get("ref")?;
    let (first, last) = reference.split_once(':')?;
    let (first, last) = (corner(first)?, corner(last)?);
    Some(Area { rows: first.0.checked_sub(1)?..last.0, columns: first.1.checked_sub(1)?..last.1 })
}

/// The row and column of a cell such as "B2", from 1.
fn corner(name: &str) -> Option<(u32, u32)> {
    let (letters, digits) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    let column = letters.chars().try_fold(0u32, |column, letter| {
        column.checked_mul(26)?.checked_add(letter.to_digit(36)?.checked_sub(9)?)
    })?;
    Some((digits.parse().ok()?, column))
}
