//! Decodes a text file in whatever encoding it was saved.

use anyhow::{Result, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// The text, with every line ending as `\n`. `declared` is the encoding that the file names.
pub fn decode(bytes: &[u8], declared: Option<&'static Encoding>) -> Result<String> {
    let encoding = match Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding,
        None => unmarked_utf16(bytes)
            .or(is_utf8(bytes).then_some(UTF_8))
            .or(declared.filter(|declared| ![UTF_8, UTF_16LE, UTF_16BE].contains(declared)))
            .unwrap_or_else(|| guess(bytes)),
    };
    let text = encoding.decode(bytes).0;
    let is_odd =
        |c: &char| c.is_control() && !c.is_whitespace() && *c != '\x1b' || *c == '\u{FFFD}';
    let odd = text.chars().filter(is_odd).count();
    ensure!(
        odd <= 2 || odd * 25 < text.chars().count(),
        "it holds binary data, not text. Give it its right extension, or leave it out with --exclude"
    );
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Valid UTF-8, or nearly: one damaged character must not garble all the others.
fn is_utf8(bytes: &[u8]) -> bool {
    let (mut good, mut bad) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        good += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        bad += usize::from(!chunk.invalid().is_empty());
    }
    good >= 4 * bad
}

/// In UTF-16, most Latin letters have a zero for every other byte.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let pairs = bytes[..bytes.len().min(2048)].as_chunks::<2>().0;
    let mostly_zero =
        |side: usize| pairs.iter().filter(|pair| pair[side] == 0).count() * 2 > pairs.len();
    match (mostly_zero(0), mostly_zero(1)) {
        (true, false) => Some(UTF_16BE),
        (false, true) => Some(UTF_16LE),
        _ => None,
    }
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Deny)
}
