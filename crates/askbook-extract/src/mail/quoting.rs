//! The lines of a plain mail.

/// Takes off the marks of quotation, and joins the lines that `format=flowed` (RFC 3676) broke.
pub fn unwrapped(text: &str, is_flowed: bool, deletes_space: bool) -> String {
    let (mut joined, mut last_depth, mut last) = (String::new(), 0, "");
    for line in text.lines() {
        let marks = line.len() - line.trim_start_matches(['>', ' ']).len();
        // In ">5 days", ">= 20" and a lone "> £50" the mark is a word.
        let rest = &line[marks..];
        let opens_with_figure =
            rest.starts_with(|c: char| c.is_ascii_digit() || "=$£€".contains(c));
        let goes_on_quoting = last_depth > 0 || last.trim_end().ends_with("wrote:");
        let is_sign = opens_with_figure && (marks == 1 || marks == 2 && !goes_on_quoting);
        let is_quoted = line.starts_with('>') && !is_sign;
        let (depth, own) =
            if is_quoted { (line[..marks].matches('>').count(), rest) } else { (0, line) };
        if std::mem::replace(&mut last_depth, depth) != depth {
            joined += "\n\n";
        }
        match own.strip_suffix(' ').filter(|_| is_flowed && own != "-- ") {
            Some(start) => joined += if deletes_space { start } else { own },
            None => joined.extend([own, "\n"]),
        }
        last = if line.trim().is_empty() { last } else { line };
    }
    joined
}
