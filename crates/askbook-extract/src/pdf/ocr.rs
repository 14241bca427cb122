//! Recognises the words in a picture with Tesseract, and places them as if a PDF had drawn them, so
//! that their paragraphs and tables are found in the same way.

use std::io::Write;
use std::process::{Command, Stdio};

use hayro_interpret::kurbo::Point;

use super::glyphs::{Drawing, Placed};
use super::lines;
use super::types::{Page, UNKNOWN, Unread};
use crate::tesseract::tesseract;

/// In points. The words are scaled to this size, for which the rules of layout were made.
const TEXT_SIZE: f64 = 10.0;
/// Of Tesseract's confidence, from 0 to 100. A page under the first is not read at all. A word
/// under the second is marked as unknown, and so is a figure under the third.
const LEAST_OF_PAGE: f64 = 65.0;
const LEAST_OF_WORD: f64 = 30.0;
const LEAST_OF_FIGURE: f64 = 60.0;

struct Word {
    text: String,
    /// Its page, block, paragraph and line.
    line: [u32; 4],
    left: f64,
    width: f64,
    bottom: f64,
    height: f64,
    confidence: f64,
}

/// The pages of a picture in any format that Tesseract reads. None if it cannot be run on it.
pub fn recognise(picture: &[u8]) -> Option<Vec<Page>> {
    // Mode 6 reads straight across, which keeps a table's values in their rows.
    let mut command = Command::new(tesseract()?);
    command.args(["stdin", "stdout", "--psm", "6", "tsv"]).env("OMP_THREAD_LIMIT", "1");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let mut input = child.stdin.take()?;
    let output = std::thread::scope(|scope| {
        scope.spawn(move || input.write_all(picture));
        child.wait_with_output().ok().filter(|output| output.status.success())
    })?;
    let words = Vec::from_iter(String::from_utf8_lossy(&output.stdout).lines().filter_map(word));
    Some(words.chunk_by(|a, b| a.line[0] == b.line[0]).map(page).collect())
}

fn word(row: &str) -> Option<Word> {
    let (fields, text) = row.rsplit_once('\t').filter(|(_, text)| !text.trim().is_empty())?;
    let fields: Vec<f64> =
        fields.split('\t').map(|field| field.parse().ok()).collect::<Option<_>>()?;
    let [_, page, block, paragraph, line, _, left, top, width, height, confidence] = fields[..]
    else {
        return None;
    };
    let line = [page, block, paragraph, line].map(|number| number as u32);
    // The rules of a table are taken for bars.
    (text != "|").then(|| Word {
        text: text.to_owned(),
        line,
        left,
        width,
        bottom: top + height,
        height,
        confidence,
    })
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2]
}

fn page(words: &[Word]) -> Page {
    if words.iter().map(|word| word.confidence).sum::<f64>() < LEAST_OF_PAGE * words.len() as f64 {
        return Page { unread: Some(Unread::Illegible), ..Page::default() };
    }
    let all_lines = || words.chunk_by(|a, b| a.line == b.line);
    let height = |line: &[Word]| line.iter().map(|word| word.height).fold(1.0, f64::max);
    let usual = median(all_lines().map(height));
    let (scale, mut drawing) = (TEXT_SIZE / usual, Drawing::default());
    for line in all_lines() {
        let baseline = scale * median(line.iter().map(|word| word.bottom));
        // Heights vary with the letters, so only a far larger line is taken for a heading.
        let size = TEXT_SIZE
            * if median(line.iter().map(|word| word.height)) > 1.15 * usual { 1.5 } else { 1.0 };
        for word in line {
            let least =
                if word.text.contains(char::is_numeric) { LEAST_OF_FIGURE } else { LEAST_OF_WORD };
            let text =
                if word.confidence < least { UNKNOWN.to_string() } else { word.text.clone() };
            let placed = Placed {
                text,
                at: Point::new(scale * word.left, baseline),
                advance: scale * word.width,
                size,
                ..Placed::default()
            };
            let space = Placed {
                text: " ".to_owned(),
                at: Point::new(placed.right(), baseline),
                advance: 0.0,
                ..placed
            };
            drawing.glyphs.extend([placed, space]);
        }
    }
    // With room below, so that no line is taken for a page's footer.
    let height = 2.0 * scale * words.iter().map(|word| word.bottom).fold(0.0, f64::max);
    Page { lines: lines::of(drawing, &[]), height, is_recognised: true, ..Page::default() }
}
