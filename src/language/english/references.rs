//! The words by which a text refers to a list, a file or a sheet.

/// Whether the sentence announces a list or steps that come after it.
pub fn points_ahead(sentence: &str) -> bool {
    // "Below" points at a list in "listed below", and not in "below 25 euros".
    let is_pointer = |(at, word): (usize, &str)| {
        let next = sentence[at + word.len()..].split_whitespace().next().unwrap_or_default();
        !next.contains(|c: char| c.is_numeric() || "$£€".contains(c))
    };
    sentence.contains(" following")
        || sentence.contains(" these steps")
        || sentence.match_indices(" below").any(is_pointer)
}

/// Whether a lower-case question has "in", "to" or "from" before the file's name.
pub fn names_as_source(question: &str, file_name: &str) -> bool {
    ["in ", "to ", "from "].iter().any(|word| question.contains(&format!("{word}{file_name}")))
}

/// The ways to name a sheet, in lower case. They and `name` begin and end with a space.
pub fn sheet_phrases(name: &str) -> [String; 4] {
    [format!("{name}sheet "), format!("{name}tab "), format!(" sheet{name}"), format!(" tab{name}")]
}
