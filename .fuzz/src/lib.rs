//! What the fuzz targets share.

#[path = "../../tests/common/parts.rs"]
mod parts;
pub mod xml;

use std::path::Path;

use askbook_extract::{Extractor, Format};

/// Reads the input as a file with this extension. A refusal is no finding.
///
/// libFuzzer's panic hook aborts before unwinding begins, so a panic is a finding even where a
/// reader would have caught it.
pub fn read(extension: &str, input: &[u8]) {
    let name = Path::new("input").with_extension(extension);
    let format = Format::of(&name, 0).expect("a known extension");
    let Ok(extraction) = Extractor::default().extract(format, &parts::file(input)) else { return };
    for block in extraction.documents.iter().flat_map(|document| &document.blocks) {
        let lines = block.lines.iter().map(|line| line.0);
        let mut offsets = lines.chain(block.links.iter().map(|link| link.0));
        assert!(offsets.all(|offset| block.text.is_char_boundary(offset)), "{block:?}");
    }
}
