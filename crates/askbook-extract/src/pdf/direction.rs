//! Hebrew and Arabic are drawn where they are seen, and have to be put back in reading order.

use hayro_interpret::kurbo::Rect;
use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::decompose_compatible;

use super::glyphs::Placed;
use super::types::Line;

fn is_right_to_left(c: char) -> bool {
    !c.is_ascii() && matches!(bidi_class(c), BidiClass::R | BidiClass::AL)
}

/// The share of the letters that are.
fn share_right_to_left(text: impl Iterator<Item = char>) -> f64 {
    let (mut letters, mut found) = (0.0, 0.0);
    for letter in text.filter(|c| c.is_alphabetic()) {
        letters += 1.0;
        found += f64::from(is_right_to_left(letter));
    }
    found / f64::max(letters, 1.0)
}

/// Orders the glyphs of each baseline that has such text from left to right, however it was drawn.
pub fn order_as_seen(glyphs: &mut [Placed]) {
    for line in glyphs.chunk_by_mut(Placed::shares_baseline) {
        if line.iter().any(|glyph| glyph.text.contains(is_right_to_left)) {
            line.sort_by(|a, b| a.middle().x.total_cmp(&b.middle().x));
            // A ligature's letters, or a letter and its vowel, are given in reading order.
            for glyph in line {
                glyph.text = reordered(&glyph.text, share_right_to_left(glyph.text.chars()) > 0.5);
            }
        }
    }
}

/// Puts each line's text in reading order. A page that is read from the right is also mirrored, so
/// that its indents, columns and cells are found as on any other. Says whether it was.
pub fn order_as_read(lines: &mut [Line]) -> bool {
    let is_from_right = share_right_to_left(lines.iter().flat_map(|line| line.text.chars())) > 0.5;
    for line in lines.iter_mut().filter(|line| line.text.contains(is_right_to_left)) {
        // A line that quotes much of another script still goes the way of its page.
        let from_right =
            share_right_to_left(line.text.chars()) > if is_from_right { 0.25 } else { 0.5 };
        for text in line.links.iter_mut().map(|link| &mut link.text).chain([&mut line.text]) {
            *text = with_plain_letters(&with_brackets_facing(&reordered(text.trim(), from_right)));
        }
    }
    if !is_from_right {
        return false;
    }
    for line in lines.iter_mut() {
        (line.left, line.right) = (-line.right, -line.left);
        line.cell = line.cell.map(|cell| Rect::new(-cell.x1, cell.y0, -cell.x0, cell.y1));
    }
    for row in lines.chunk_by_mut(|a, b| (a.baseline - b.baseline).abs() < a.size / 2.0) {
        row.sort_by(|a, b| a.left.total_cmp(&b.left));
    }
    true
}

/// Unicode's reordering for display, which for all but rare texts is its own inverse.
fn reordered(text: &str, from_right: bool) -> String {
    if !text.contains(is_right_to_left) {
        return text.to_owned();
    }
    let level = if from_right { Level::rtl() } else { Level::ltr() };
    // Controls would end the paragraph or embed text, and have had their effect already.
    let is_control = |c: char| matches!(c, '\u{200E}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    let text = text.replace(is_control, "").replace(|c| bidi_class(c) == BidiClass::B, " ");
    if text.is_empty() {
        return text;
    }
    // A mark takes the direction of what is before it, which as seen is not its letter.
    let stand_in =
        |c: char| if bidi_class(c) == BidiClass::NSM && c >= '\u{590}' { 'א' } else { c };
    let classed = String::from_iter(text.chars().map(stand_in));
    let levels =
        ParagraphBidiInfo::new(&classed, Some(level)).reordered_levels_per_char(0..classed.len());
    let chars: Vec<char> = text.chars().collect();
    ParagraphBidiInfo::reorder_visual(&levels).into_iter().map(|at| chars[at]).collect()
}

/// A mirrored bracket is named by its shape in some files and by its meaning in others, so the
/// spaces around it decide.
fn with_brackets_facing(text: &str) -> String {
    let chars: Vec<char> = text.chars().collect();
    let facing = |(at, &c): (usize, &char)| {
        let pair = [['(', ')'], ['[', ']'], ['{', '}']].into_iter().find(|pair| pair.contains(&c));
        let follows_text = at > 0 && chars[at - 1] != ' ';
        match (pair, follows_text, chars.get(at + 1).is_some_and(|next| next.is_alphanumeric())) {
            (Some([open, _]), false, true) => open,
            (Some([_, close]), true, false) => close,
            _ => c,
        }
    };
    chars.iter().enumerate().map(facing).collect()
}

/// Without the shapes that Arabic letters take beside each other, which no search would match.
fn with_plain_letters(text: &str) -> String {
    let mut plain = String::new();
    for c in text.chars() {
        match c {
            '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}' => {
                decompose_compatible(c, |c| plain.push(c))
            }
            _ => plain.push(c),
        }
    }
    plain.nfc().collect()
}
