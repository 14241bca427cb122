//! Joins a page's glyphs into lines.

use std::sync::LazyLock;

use hayro_interpret::kurbo::{Point, Rect};
use regex::Regex;

use super::glyphs::{Drawing, Placed};
use super::rules::Rules;
use super::types::{Line, UNKNOWN};
use super::{accents, direction, flattened};
use crate::clean::before_superscript;
use crate::document::Link;
use crate::plain::list_item;

/// Gaps, as shares of the font's size: the least between words, around a rule, and between cells.
const WORD_GAP: f64 = 0.13;
const RULE_GAP: f64 = 0.35;
const CELL_GAP: f64 = 1.1;
/// The most between an item's marker and its text.
const MARKER_GAP: f64 = 4.0;
/// Bullets that plain text doesn't use. One that the font cannot name counts too.
const BULLETS: [char; 10] = ['➢', '➤', '►', '❖', '◆', '❑', '·', '⁃', '∙', UNKNOWN];

/// Whether the text begins with a label such as "2.2", "(a)" or "iv.".
pub fn opens_clause(text: &str) -> bool {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(\d{1,2}(\.\d{1,2})+\.? ($|\P{Ll})|(\(\d{1,2}\)|\(([A-Za-z]|[ivx]{2,4})\)|([a-z]|[ivx]{2,4})[.)]) )")
            .expect("a valid pattern")
    });
    LABEL.is_match(text)
}

/// `links` has the area and target of each link. One within the file has no target.
pub fn of(mut drawing: Drawing, links: &[(Rect, String)]) -> Vec<Line> {
    accents::join(&mut drawing.glyphs);
    direction::order_as_seen(&mut drawing.glyphs);
    let mut lines: Vec<Line> = Vec::new();
    for glyph in &drawing.glyphs {
        add(&mut lines, glyph, &drawing.rules);
        let link = links.iter().find(|link| link.0.contains(glyph.middle()));
        if let (Some((_, target)), Some(line)) =
            (link.filter(|_| !glyph.is_space()), lines.last_mut())
        {
            link_end(line, &glyph.text, target);
        }
    }
    for line in &mut lines {
        let start = Point::new(line.left + line.size / 4.0, line.baseline - line.size / 4.0);
        line.cell = drawing.rules.around(start);
    }
    if direction::order_as_read(&mut lines) {
        drawing.dots.iter_mut().for_each(|dot| dot.x = -dot.x);
    }
    flattened::join_values(&mut lines);
    lines.iter_mut().for_each(|line| unify_bullet(line, &drawing.dots));
    lines
}

/// Makes the line begin with "• " if it has a bullet of another kind, or a dot drawn before it.
fn unify_bullet(line: &mut Line, dots: &[Point]) {
    let marks = |dot: &Point| {
        (0.0..2.0 * line.size).contains(&(line.left - dot.x))
            && (0.0..0.7 * line.size).contains(&(line.baseline - dot.y))
    };
    let rest = line.text.strip_prefix(BULLETS).filter(|rest| rest.starts_with(' '));
    let dotted =
        || (dots.iter().any(marks) && list_item(&line.text).is_none()).then_some(&*line.text);
    let rest = rest.or(line.text.strip_prefix('•')).or_else(dotted).map(str::trim_start);
    if let Some(rest) = rest.filter(|rest| rest.contains(char::is_alphanumeric)) {
        line.text = format!("• {rest}");
    }
}

fn add(lines: &mut Vec<Line>, glyph: &Placed, rules: &Rules) {
    let continues = continues(lines, glyph, rules);
    match lines.last_mut().filter(|_| continues) {
        // A space's own width is left out, so that a run of them counts as one wide gap.
        Some(line) if glyph.is_space() => {
            line.text.extend((!line.text.ends_with(' ')).then_some(' '))
        }
        None if glyph.is_space() => {}
        Some(line) => extend(line, glyph),
        None => lines.push(Line {
            text: glyph.text.trim_start().to_owned(),
            left: glyph.at.x,
            right: glyph.right(),
            baseline: glyph.at.y,
            size: glyph.size,
            bold: glyph.bold,
            colour: glyph.colour,
            has_letters: glyph.text.contains(char::is_alphabetic),
            ..Line::default()
        }),
    }
}

fn continues(lines: &[Line], glyph: &Placed, rules: &Rules) -> bool {
    let [earlier @ .., line] = lines else { return false };
    let size = glyph.size.max(line.size);
    let gap = (glyph.at.x - line.right) / size;
    if (glyph.at.y - line.baseline).abs() >= 0.5 * size || gap.is_nan() || gap <= -1.0 {
        return false;
    }
    let is_marker = || {
        let text = format!("{} ", line.text.trim_end());
        let is_first = earlier
            .last()
            .is_none_or(|before| (before.baseline - line.baseline).abs() > size / 2.0);
        let is_one_word = !line.text.trim_end().contains(' ');
        is_one_word
            && (list_item(&text).is_some()
                || is_first && (opens_clause(&text) || text.starts_with(BULLETS)))
    };
    let is_divided = || gap > RULE_GAP && rules.divide(line.right, glyph.at.x, glyph.middle().y);
    let is_near = || gap < CELL_GAP || gap < MARKER_GAP && is_marker();
    glyph.is_space() || glyph.follows_label || is_near() && !is_divided()
}

fn extend(line: &mut Line, glyph: &Placed) {
    let (text, gap) = (glyph.text.as_str(), glyph.at.x - line.right);
    // Some producers make bold by drawing each glyph twice.
    if gap < -0.8 * glyph.advance && line.text.ends_with(text) {
        return;
    }
    let is_raised = glyph.size < 0.85 * line.size
        && line.baseline - glyph.at.y > 0.15 * line.size
        && text.starts_with(char::is_numeric);
    if glyph.follows_label {
        line.text.truncate(line.text.trim_end().len());
    } else if gap > WORD_GAP * glyph.size && !line.text.ends_with(' ') {
        line.text.push(' ');
    } else if is_raised {
        line.text += before_superscript(&line.text, text);
    }
    if !line.has_letters && !is_raised {
        (line.size, line.baseline, line.bold) = (glyph.size, glyph.at.y, glyph.bold);
    }
    if text.contains(char::is_alphabetic) && (glyph.at.y - line.baseline).abs() < 0.1 * line.size {
        // A majority vote, since a line may open with a word of code or a large capital.
        line.size = if line.size_lead == 0 { glyph.size } else { line.size };
        let agrees = (glyph.size - line.size).abs() < 0.05 * line.size;
        line.size_lead = if agrees { line.size_lead + 1 } else { line.size_lead.saturating_sub(1) };
    }
    line.text += text;
    line.right = glyph.right();
    line.bold &= glyph.bold;
    line.colour = line.colour.filter(|_| line.colour == glyph.colour);
    line.has_letters |= text.contains(char::is_alphabetic);
    line.has_field |= glyph.follows_label;
}

/// Makes the text that was just added to the line part of a link.
fn link_end(line: &mut Line, text: &str, target: &str) {
    line.colour = None;
    if target.is_empty() {
        return;
    }
    let spaced = line.text.strip_suffix(text).is_some_and(|before| before.ends_with(' '));
    match line.links.last_mut().filter(|link| link.target == target) {
        Some(link) => link.text.extend([if spaced { " " } else { "" }, text]),
        None => line.links.push(Link { text: text.to_owned(), target: target.to_owned() }),
    }
}
