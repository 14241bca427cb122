//! Reads PDF, which has only placed glyphs: lines, paragraphs, headings and tables are inferred.
//!
//! Text is taken in the order in which it is drawn, which for nearly every producer is the
//! reading order, columns included.

mod accents;
mod catalog;
mod cells;
mod direction;
mod flattened;
mod fonts;
mod forms;
mod furniture;
mod glyphs;
mod hyphens;
mod lines;
mod page;
mod paragraphs;
mod rows;
mod rules;
mod strings;
mod structure;
mod tables;
mod types;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow, ensure};
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};
use page::PageReader;
use types::{Page, Unread};

use super::archive::{DAMAGED, ENCRYPTED};
use crate::document::Extraction;

pub fn read(bytes: &[u8]) -> Result<Extraction> {
    let pdf = Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(_) => anyhow!(ENCRYPTED),
        _ => anyhow!(DAMAGED),
    })?;
    let mut reader = PageReader::new(&pdf);
    let mut read = |page| catch_unwind(AssertUnwindSafe(|| reader.read(page)));
    let damaged = |_| Page { unread: Some(Unread::Damaged), ..Page::default() };
    let mut pages: Vec<Page> =
        pdf.pages().iter().map(|page| read(page).unwrap_or_else(damaged)).collect();
    ensure!(!pages.is_empty(), DAMAGED);
    let mut problems = problems(&pages);
    if !bytes[bytes.len().saturating_sub(4096)..].windows(5).any(|window| window == b"%%EOF") {
        problems.push("it is cut short, so pages may be missing. Get a complete copy".to_owned());
    }
    furniture::remove(&mut pages);
    // Many programs label every page with its place in the file, whatever is printed on it.
    let is_own = |(label, number): (&String, usize)| *label != number.to_string();
    if let Some(labels) =
        catalog::page_labels(&pdf).filter(|labels| labels.iter().zip(1..).any(is_own))
    {
        pages.iter_mut().zip(labels).for_each(|(page, label)| page.label = Some(label));
    }
    Ok(Extraction { documents: vec![structure::document(pages)], problems })
}

fn problems(pages: &[Page]) -> Vec<String> {
    let mut numbers: BTreeMap<Unread, Vec<usize>> = BTreeMap::new();
    for (at, page) in pages.iter().enumerate() {
        page.unread.inspect(|&cause| numbers.entry(cause).or_default().push(at + 1));
    }
    let describe = |(cause, numbers): (Unread, Vec<usize>)| {
        let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        let (noun, verb) = if numbers.len() == 1 { ("page", "is") } else { ("pages", "are") };
        let cause = match cause {
            Unread::Scanned => {
                "only an image, with no text, as in a scan. Run it through OCR, such as ocrmypdf"
            }
            Unread::Unmapped => {
                "in a font that doesn't say which letters it draws. Export it again, or run it through OCR"
            }
            Unread::Damaged => "damaged. Export it again",
        };
        format!("{noun} {} {verb} {cause}", runs.collect::<Vec<_>>().join(", "))
    };
    numbers.into_iter().map(describe).collect()
}
