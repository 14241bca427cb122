//! What a picture's alt text is worth.

use super::clean::cleaned;

/// What editors write where the author wrote nothing.
const DEFAULTS: [&str; 9] =
    ["image", "img", "picture", "photo", "screenshot", "alt", "alt text", "icon", "untitled"];

/// The alt text, if it has at most this many words and may stand for the picture, as an icon's
/// does. A longer one describes the picture, and is no part of the sentence around it.
pub fn label(alt: &str, most_words: usize) -> Option<String> {
    let alt = cleaned(alt);
    let lower = alt.to_lowercase();
    let is_default =
        DEFAULTS.contains(&lower.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' '));
    let is_short = alt.split(' ').nth(most_words).is_none();
    (!alt.is_empty() && is_short && !is_file_name(&alt) && !is_default).then_some(alt)
}

pub fn is_file_name(text: &str) -> bool {
    let extension = text.rsplit_once('.').map(|parts| parts.1.to_lowercase()).unwrap_or_default();
    ["png", "jpg", "jpeg", "gif", "svg", "webp", "bmp", "avif"].contains(&extension.as_str())
}
