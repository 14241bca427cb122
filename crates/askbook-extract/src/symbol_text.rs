//! Text in a font of signs, as spreadsheets and Word's web pages use for ticks.

use std::borrow::Cow;

use super::office::symbols::Font;

/// The kind of omission that a sign which is not known is.
pub const UNKNOWN: &str = "symbol";

/// The text as it shows, with a placeholder for each sign that is not known, and their number.
pub fn shown(text: &str, font: Font) -> (Cow<'_, str>, usize) {
    if font == Font::Text {
        return (text.into(), 0);
    }
    let (mut shown, mut unknown) = (String::new(), 0);
    for c in text.chars() {
        match font.shown(c) {
            Some(sign) => shown.push(sign),
            // One placeholder stands for a whole run of them.
            None if shown.ends_with("[symbol]") => {}
            None => {
                shown.extend(["[", UNKNOWN, "]"]);
                unknown += 1;
            }
        }
    }
    (shown.into(), unknown)
}
