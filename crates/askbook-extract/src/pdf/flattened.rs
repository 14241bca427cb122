//! Sets the values of a flattened form beside their labels.
//!
//! Such a form has no fields left: its page draws all the labels, and then all the values.

use super::types::Line;

/// Words. A longer line that ends in a colon is prose.
const LONGEST_LABEL: usize = 8;
/// On one page. Past this many, labels are not looked for.
const MOST_LABELS: usize = 1000;

pub fn join_values(lines: &mut Vec<Line>) {
    let is_unfilled = |&at: &usize| {
        let has_value = lines.get(at + 1).is_some_and(|next| stands_after(&lines[at], next));
        label(&lines[at]).is_some() && !has_value
    };
    let labels = Vec::from_iter((0..lines.len()).filter(is_unfilled).take(MOST_LABELS));
    let label_of = |value: usize| {
        let earlier = labels.iter().copied().take_while(|&at| at < value);
        let beside = earlier.filter(|&at| stands_after(&lines[at], &lines[value]));
        let nearest = beside.max_by(|&a, &b| lines[a].left.total_cmp(&lines[b].left));
        nearest.filter(|_| label(&lines[value]).is_none()).map(|label| (label, value))
    };
    let pairs = Vec::from_iter((0..lines.len()).filter_map(label_of));
    // A single pair can be a chance meeting of two columns of prose.
    let runs = pairs.chunk_by(|a, b| a.1 + 1 == b.1 && a.0 != b.0).filter(|run| run.len() > 1);
    for &(label_at, value_at) in runs.flatten() {
        let (value, line) = (std::mem::take(&mut lines[value_at]), &mut lines[label_at]);
        line.text = format!("{} {}", label(line).unwrap_or(&line.text), value.text);
        (line.right, line.bold, line.has_field) = (value.right, false, true);
        line.links.extend(value.links);
    }
    lines.retain(|line| !line.text.is_empty());
}

/// The text without the blank that follows it, if it is a label.
fn label(line: &Line) -> Option<&str> {
    let text = line.text.trim_end_matches([' ', '_']);
    let awaits_value = text.ends_with(':') || line.text.trim_end().ends_with("___");
    (awaits_value && line.has_letters && text.split(' ').count() <= LONGEST_LABEL).then_some(text)
}

fn stands_after(label: &Line, value: &Line) -> bool {
    (label.baseline - value.baseline).abs() < label.size / 2.0 && value.left > label.left
}
