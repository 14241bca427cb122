//! Shows control characters as text, so that a document cannot steer a terminal or reorder what a
//! reader sees. `serve/page/dom.js` has the same rule.

/// Controls, line separators, and the bidirectional embeddings, overrides and isolates. Joiners and
/// the left-to-right and right-to-left marks are a part of ordinary writing, and are not among them.
fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{206F}')
}

/// Text of several lines: line feeds and tabs stay.
pub fn text(text: &str) -> String {
    escape(text, &['\n', '\t'])
}

/// Text that must stay on one line, such as a file's name.
pub fn line(text: &str) -> String {
    escape(text, &[])
}

fn escape(text: &str, kept: &[char]) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        if is_control(c) && !kept.contains(&c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Compact JSON with its control characters as escapes, which parses to the same value.
pub fn json(json: &str) -> String {
    let mut shown = String::new();
    for c in json.chars() {
        if is_control(c) { shown += &format!("\\u{:04x}", u32::from(c)) } else { shown.push(c) }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_become_text_and_scripts_and_emoji_stay() {
        assert_eq!(text("a\u{202E}b\x1b\r\u{2028}\n\t"), "a\\u{202e}b\\u{1b}\\r\\u{2028}\n\t");
        assert_eq!(line("a\nb\t.md"), "a\\nb\\t.md");
        let ordinary = "שלום\u{200F} می\u{200C}خواهم 👩\u{200D}💻 ❤\u{FE0F}";
        assert_eq!(line(ordinary), ordinary);
    }

    #[test]
    fn escaped_json_means_the_same() {
        let value = "\\\u{202E}\u{9B}\u{7F}é";
        let escaped = json(&serde_json::to_string(value).unwrap());
        assert_eq!(escaped, r#""\\\u202e\u009b\u007fé""#);
        assert_eq!(serde_json::from_str::<String>(&escaped).unwrap(), value);
    }
}
