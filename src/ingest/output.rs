//! Recognises the files that askbook writes. They hold staff's questions and other answers, and so
//! are never documents, wherever they are put.

/// Enough for a header, a log's first line, or a report's caption.
const OPENING_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Report,
    Log,
    Export,
}

impl Output {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let opening =
            askbook_extract::decode(&bytes[..bytes.len().min(OPENING_BYTES)], None).ok()?;
        let first_line = opening.lines().next().unwrap_or_default();
        let is_caption = opening.starts_with("Answers by ") && opening.contains("RAG");
        let is_page =
            opening.starts_with("<!doctype html>") && opening.contains("<title>askbook: ");
        let is_json = opening.starts_with(r#"{"model":"#) && opening.contains(r#""judge":"#)
            || opening.starts_with(r#"{"format":"#) && opening.contains(r#""summary":"#);
        let names = |line: &str, fields: &[&str]| fields.iter().all(|field| line.contains(field));
        let is_log_line = |line: &str| {
            names(line, &["question", "answers", "marked_wrong", "declined"])
                || names(line, &[r#""question":"#, r#""why":"declined""#])
                || names(line, &[r#""question":"#, r#""why":"marked wrong""#])
        };
        if is_caption || is_page || is_json {
            Some(Self::Report)
        } else if names(first_line, &["question", "review", "pinned", "all_of"]) {
            Some(Self::Export)
        } else {
            opening.lines().take(5).any(is_log_line).then_some(Self::Log)
        }
    }
}
