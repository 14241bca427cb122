//! Joins an accent that is drawn as a glyph of its own, as by TeX, to the letter that it is over.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::glyphs::Placed;

/// The accents that take up room, and the combining marks that they stand for.
const SPACING: &str = "`ˋ´ˊˆ^˜~¯ˉ˘˙¨˚˝ˇ¸˛";
const COMBINING: &str = "\u{300}\u{300}\u{301}\u{301}\u{302}\u{302}\u{303}\u{303}\u{304}\u{304}\
    \u{306}\u{307}\u{308}\u{30A}\u{30B}\u{30C}\u{327}\u{328}";
/// How many glyphs before or after an accent its letter can be drawn.
const REACH: usize = 3;

pub fn join(glyphs: &mut Vec<Placed>) {
    for at in 0..glyphs.len() {
        let Some(mark) = mark(&glyphs[at].text) else { continue };
        let accent = &glyphs[at];
        let distance = |&letter: &usize| (glyphs[letter].middle().x - accent.middle().x).abs();
        let is_under = |letter: &usize| {
            let glyph = &glyphs[*letter];
            // A mark with no width is drawn from an edge of its letter.
            let slack = if accent.advance < 0.01 * accent.size { 0.55 } else { 0.4 };
            *letter != at
                && glyph.text.starts_with(|c: char| {
                    c.is_alphabetic() && !SPACING.contains(c) && !is_combining_mark(c)
                })
                && (glyph.at.y - accent.at.y).abs() < 0.7 * glyph.size
                && distance(letter) < slack * glyph.advance
        };
        let near = (at.saturating_sub(REACH)..glyphs.len().min(at + REACH + 1)).filter(is_under);
        // Of two letters that it is between, it belongs to the one drawn first.
        let Some(letter) =
            near.min_by_key(|letter| (distance(letter) / glyphs[*letter].advance > 0.4, *letter))
        else {
            continue;
        };
        let base = glyphs[letter].text.replace('ı', "i").replace('ȷ', "j");
        glyphs[letter].text = base.chars().chain([mark]).nfc().collect();
        glyphs[at].text.clear();
    }
    glyphs.retain(|glyph| !glyph.text.is_empty());
}

fn mark(text: &str) -> Option<char> {
    let c = text.parse().ok().filter(|c: &char| !c.is_ascii_alphanumeric())?;
    // The vowel signs of Indic scripts are letters in their own order, and are left alone.
    let is_accent = is_combining_mark(c) && c < '\u{900}';
    let spacing = || COMBINING.chars().nth(SPACING.chars().position(|accent| accent == c)?);
    is_accent.then_some(c).or_else(spacing)
}
