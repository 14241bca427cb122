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
mod image;
mod lines;
mod ocr;
mod page;
mod paragraphs;
mod rows;
mod rules;
mod strings;
mod struck;
mod structure;
mod tables;
mod types;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result, anyhow, ensure};
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};
use page::PageReader;
use types::{Page, Unread};

use super::archive::{DAMAGED, ENCRYPTED};
use crate::document::Extraction;
use crate::tesseract::INSTALL;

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

/// A picture with no legible text, such as a photograph, is an empty document.
pub fn read_picture(bytes: &[u8]) -> Result<Extraction> {
    /// Fewer words are a logo or a label.
    const FEWEST_WORDS: usize = 6;
    const SIGNATURES: [&[u8]; 4] = [b"\x89PNG", b"\xFF\xD8\xFF", b"II*\0", b"MM\0*"];
    ensure!(crate::reads_pictures(), "it is a picture. {INSTALL}");
    // Tesseract takes any other input for a list of files to open.
    ensure!(SIGNATURES.iter().any(|signature| bytes.starts_with(signature)), DAMAGED);
    let mut pages = ocr::recognise(bytes).context(DAMAGED)?;
    let words = pages
        .iter()
        .flat_map(|page| &page.lines)
        .flat_map(|line| line.text.split_whitespace())
        .count();
    pages.retain(|_| words >= FEWEST_WORDS);
    let problems = problems(&pages);
    let mut document = structure::document(pages);
    document.omitted.extend((words < FEWEST_WORDS).then(|| ("picture".to_owned(), 1)));
    Ok(Extraction { documents: vec![document], problems })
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
            Unread::Scanned => &format!("only an image, with no text, as in a scan. {INSTALL}"),
            Unread::Illegible => {
                "only an image, in which OCR finds no legible English text. Scan it again upright, or run it through ocrmypdf in its language"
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
