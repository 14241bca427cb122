//! The two kinds of table that are drawn in reStructuredText: with a grid, and with rules of `=`.

use super::{Cell, Line};

/// The rows of the table that the lines begin with, how many of them are its header, and how many
/// lines it has.
pub fn read(lines: &[Line]) -> Option<(Vec<Vec<Cell>>, usize, usize)> {
    match lines[0].0 {
        top if top.starts_with("+-") && top.ends_with('+') => Some(grid(lines)),
        top if is_border(top) && top.contains(' ') => Some(simple(lines)),
        _ => None,
    }
}

fn is_border(text: &str) -> bool {
    text.starts_with('=') && text.chars().all(|c| c == '=' || c == ' ')
}

fn part(line: &[char], start: usize, end: usize) -> String {
    String::from_iter(line.get(start..end.min(line.len())).unwrap_or_default()).trim().to_owned()
}

fn grid(lines: &[Line]) -> (Vec<Vec<Cell>>, usize, usize) {
    let lines = Vec::from_iter(
        lines
            .iter()
            .take_while(|(text, _)| text.starts_with(['+', '|']))
            .map(|(text, line)| (Vec::from_iter(text.chars()), *line)),
    );
    let is_rule = |line: &[char]| {
        line.windows(3).any(|signs| matches!(signs, ['+', '-', '-'] | ['+', '=', '=']))
    };
    let rules = Vec::from_iter((0..lines.len()).filter(|&at| is_rule(&lines[at].0)));
    let corners =
        rules.iter().flat_map(|&at| lines[at].0.iter().enumerate()).filter(|(_, c)| **c == '+');
    let edges = Vec::from_iter(std::collections::BTreeSet::from_iter(corners.map(|(at, _)| at)));
    let is_ruled =
        |rule: usize, edge: usize| matches!(lines[rule].0.get(edge + 1), Some('-' | '='));
    let row = |(at, &top): (usize, &usize)| {
        let first = &lines.get(top + 1).filter(|_| at + 1 < rules.len())?.0;
        let cell = |(column, &edge): (usize, &usize)| {
            if !is_ruled(top, edge) {
                return Cell::JoinsAbove;
            } else if first.get(edge) != Some(&'|') {
                return Cell::JoinsLeft;
            }
            let end = edges[column + 1..]
                .iter()
                .copied()
                .find(|&end| first.get(end) == Some(&'|'))
                .unwrap_or(usize::MAX);
            let bottom = rules[at + 1..]
                .iter()
                .copied()
                .find(|&rule| is_ruled(rule, edge))
                .unwrap_or(lines.len());
            Cell::Text(
                Vec::from_iter(
                    lines[top + 1..bottom].iter().map(|(line, _)| part(line, edge + 1, end)),
                )
                .join(" "),
                lines[top + 1].1,
            )
        };
        let own = edges
            .iter()
            .enumerate()
            .take(edges.len() - 1)
            .take_while(|(_, edge)| **edge < first.len());
        Some(own.map(cell).collect())
    };
    let header_rows = rules.iter().position(|&at| lines[at].0.contains(&'=')).unwrap_or(0);
    (rules.iter().enumerate().filter_map(row).collect(), header_rows, lines.len())
}

fn simple(lines: &[Line]) -> (Vec<Vec<Cell>>, usize, usize) {
    let top = lines[0].0.as_bytes();
    let starts = Vec::from_iter(
        (0..top.len()).filter(|&at| top[at] == b'=' && (at == 0 || top[at - 1] == b' ')),
    );
    let (mut rows, mut header_rows): (Vec<Vec<Cell>>, _) = (Vec::new(), 0);
    for (at, &(text, line)) in lines.iter().enumerate().skip(1) {
        if is_border(text) && lines.get(at + 1).is_none_or(|next| next.0.is_empty()) {
            return (rows, header_rows, at + 1);
        } else if is_border(text) {
            header_rows = rows.len();
        } else if text.starts_with("--") && text.chars().all(|c| c == '-' || c == ' ') {
            // It underlines the cells that span several columns.
            let joined = starts
                .iter()
                .map(|&start| start > 0 && text.as_bytes().get(start - 1) == Some(&b'-'));
            let above = Vec::from_iter(lines[at - 1].0.chars());
            let joined = Vec::from_iter(joined);
            for (column, cell) in rows.last_mut().into_iter().flatten().enumerate() {
                let end = (column + 1..starts.len())
                    .find(|&next| !joined[next])
                    .map_or(usize::MAX, |next| starts[next]);
                *cell = if joined[column] {
                    Cell::JoinsLeft
                } else {
                    Cell::Text(part(&above, starts[column], end), line - 1)
                };
            }
        } else if !text.is_empty() {
            let signs = Vec::from_iter(text.chars());
            let own = starts.iter().enumerate().take_while(|(_, start)| **start < signs.len());
            let cells = own.map(|(column, &start)| {
                part(&signs, start, starts.get(column + 1).copied().unwrap_or(usize::MAX))
            });
            let cells = Vec::from_iter(cells);
            // A line with an empty first cell goes on with the row above.
            let is_first_of_body = rows.len() == header_rows;
            match rows.last_mut().filter(|_| cells[0].is_empty() && !is_first_of_body) {
                Some(row) => {
                    row.resize_with(row.len().max(cells.len()), || Cell::Text(String::new(), line));
                    for (cell, more) in row.iter_mut().zip(cells) {
                        if let Cell::Text(text, _) = cell {
                            text.extend([" ", &more]);
                        }
                    }
                }
                None => rows.push(cells.into_iter().map(|text| Cell::Text(text, line)).collect()),
            }
        }
    }
    (rows, header_rows, lines.len())
}
