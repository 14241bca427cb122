//! Decodes a text file in whatever encoding it was saved.

use anyhow::{Result, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE};

use super::limits;

/// The text, with every line ending as `\n`. `declared` is the encoding that the file names.
pub fn decode(bytes: &[u8], declared: Option<&'static Encoding>) -> Result<String> {
    // A byte order mark overrides the encoding that is passed here.
    let text = encoding(bytes, declared).decode(bytes).0;
    let is_odd =
        |c: &char| c.is_control() && !c.is_whitespace() && *c != '\x1b' || *c == '\u{FFFD}';
    let odd = text.chars().filter(is_odd).count();
    ensure!(
        odd <= 2 || odd * 25 < text.chars().count(),
        "it holds binary data, not text. Give it its right extension, or exclude it"
    );
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.into_owned()
    })
}

fn encoding(bytes: &[u8], declared: Option<&'static Encoding>) -> &'static Encoding {
    /// The detector is slow, and this much after the first letter outside ASCII decides.
    const SAMPLE: usize = 1 << 20;
    match bytes {
        // The detector knows no UTF-16, in which a Latin letter has a zero for every other byte.
        [1..=255, 0, _, 0, _, 0, ..] => UTF_16LE,
        [0, 1..=255, 0, _, 0, ..] => UTF_16BE,
        _ if declared == Some(ISO_2022_JP) => ISO_2022_JP,
        // A page that was saved again often still names the encoding that it had.
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => declared
            .filter(|declared| declared.is_ascii_compatible() && *declared != UTF_8)
            .unwrap_or_else(|| {
                let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
                detector.feed(
                    &bytes[..bytes.len().min(Encoding::ascii_valid_up_to(bytes) + SAMPLE)],
                    false,
                );
                detector.guess(has_pound_sign(bytes).then_some(b"uk"), Utf8Detection::Allow)
            }),
    }
}

/// The detector scores letters only, so it is told the region: it takes the byte of "£" for "Ł".
fn has_pound_sign(bytes: &[u8]) -> bool {
    let mut words = bytes.split(|byte| b" \t\r\n,;()\"0123456789".contains(byte));
    words.any(|word| word == b"\xA3")
}

pub fn decode_within_limits(bytes: &[u8], declared: Option<&'static Encoding>) -> Result<String> {
    limits::ensure_small_enough(bytes.len() as u64, true)?;
    let text = decode(bytes, declared)?;
    limits::ensure_few_lines(&text)?;
    Ok(text)
}
