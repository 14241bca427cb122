//! Decodes PDF's text strings, as in a form's values and page labels (ISO 32000, 7.9.2.2).

use encoding_rs::{Encoding, UTF_8};
use hayro_interpret::hayro_syntax::object::{self, Dict};

/// Where PDFDocEncoding differs from Latin-1: from 0x18, and from 0x80.
const ACCENTS: &str = "˘ˇˆ˙˝˛˚˜";
const SIGNS: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{FFFD}€";

pub fn text(dict: &Dict, key: &str) -> Option<String> {
    Some(decode(&dict.get::<object::String>(key)?))
}

pub fn decode(bytes: &[u8]) -> String {
    if Encoding::for_bom(bytes).is_some() {
        // The mark overrides the encoding. A language's code may follow between two escapes.
        return UTF_8.decode(bytes).0.split('\u{1B}').step_by(2).collect();
    }
    let decode = |&byte: &u8| match usize::from(byte) {
        code @ 0x18..=0x1F => ACCENTS.chars().nth(code - 0x18),
        code @ 0x80..=0xA0 => SIGNS.chars().nth(code - 0x80),
        _ => Some(byte.into()),
    };
    bytes.iter().filter_map(decode).collect()
}
