//! Fuzzing inputs for zipped formats are plain text, so that mutations reach the XML and not just
//! the zip's checksums. Each part follows a line `==> name`.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// The zip of the input's parts, or the input itself if it has none.
pub fn file(input: &[u8]) -> Vec<u8> {
    if !input.starts_with(b"==> ") {
        return input.to_vec();
    }
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for line in input.split_inclusive(|&byte| byte == b'\n') {
        // A part whose name is taken already is refused, and so dropped.
        match line.strip_prefix(b"==> ") {
            Some(name) => zip.start_file(String::from_utf8_lossy(name).trim(), stored).ok(),
            None => zip.write_all(line).ok(),
        };
    }
    zip.finish().map(Cursor::into_inner).unwrap_or_default()
}
