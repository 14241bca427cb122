//! Normalises the text of every format alike.

/// An unbroken run of base64 characters longer than this is embedded data, and no word.
const LONGEST_WORD: usize = 300;

/// The text as the builder would keep it, for a reader that fills a grid by itself.
pub fn cleaned(text: &str) -> String {
    let mut cleaned = String::new();
    for word in text.split(is_gap).map(without_data).filter(|word| !word.is_empty()) {
        if !cleaned.is_empty() {
            cleaned.push(' ');
        }
        push_readable(&mut cleaned, word);
    }
    cleaned
}

pub fn is_gap(c: char) -> bool {
    c.is_whitespace() || c == '\0'
}

/// A caret, where a footnote mark or a power would otherwise become more digits of a number.
pub fn before_superscript(before: &str, raised: &str) -> &'static str {
    let before = before.strip_suffix(['.', ',']).unwrap_or(before);
    let rest = before.trim_end_matches(char::is_numeric);
    let joins = rest.len() < before.len() && raised.starts_with(char::is_numeric);
    if joins && !rest.ends_with('^') { "^" } else { "" }
}

pub fn without_data(word: &str) -> &str {
    if word.len() <= LONGEST_WORD {
        return word;
    }
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    let is_data = word.split(|c| !is_base64(c)).any(|run| run.len() > LONGEST_WORD);
    if is_data { "" } else { word }
}

/// Spells out ligatures, and drops the invisible characters that would hide a word from a search.
pub fn push_readable(text: &mut String, word: &str) {
    for c in word.chars() {
        match c {
            '\u{AD}' | '\u{200B}' | '\u{2060}' | '\u{FEFF}' => {}
            '\u{FB00}'..='\u{FB06}' => {
                unicode_normalization::char::decompose_compatible(c, |c| text.push(c));
            }
            _ => text.push(c),
        }
    }
}
