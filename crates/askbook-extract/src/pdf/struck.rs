//! Leaves out the words that a line is drawn through.

use hayro_interpret::kurbo::Rect;

use super::glyphs::{Drawing, Placed};

/// Gives how many passages were struck out. They keep their room, so that their line stays one.
pub fn leave_out(drawing: &mut Drawing) -> usize {
    let mut is_struck = vec![false; drawing.glyphs.len()];
    let mut by_height = Vec::from_iter(0..drawing.glyphs.len());
    by_height.sort_by(|&a, &b| drawing.glyphs[a].at.y.total_cmp(&drawing.glyphs[b].at.y));
    let largest = drawing.glyphs.iter().map(|glyph| glyph.size).fold(0.0, f64::max);
    for rule in drawing.rules.level() {
        let below =
            &by_height[by_height.partition_point(|&at| drawing.glyphs[at].at.y < rule.y0)..];
        let near =
            below.iter().copied().take_while(|&at| drawing.glyphs[at].at.y < rule.y1 + largest);
        let crossed = Vec::from_iter(near.filter(|&at| crosses(rule, &drawing.glyphs[at])));
        let glyphs = || crossed.iter().map(|&at| &drawing.glyphs[at]);
        // A chart's grid or a table's rule is far longer than the words that it happens to cross.
        let is_of_the_words = glyphs().map(|glyph| glyph.advance).sum::<f64>() > 0.7 * rule.width();
        if is_of_the_words && glyphs().any(|glyph| glyph.text.contains(char::is_alphanumeric)) {
            crossed.iter().for_each(|&at| is_struck[at] = true);
        }
    }
    for (glyph, _) in drawing.glyphs.iter_mut().zip(&is_struck).filter(|(_, is_struck)| **is_struck)
    {
        glyph.text = "\u{200B}".to_owned();
    }
    is_struck.chunk_by(|a, b| a == b).filter(|run| run[0]).count()
}

/// An underline lies below the baseline, and a fraction's bar above the letters.
fn crosses(rule: &Rect, glyph: &Placed) -> bool {
    let height = (glyph.at.y - rule.center().y) / glyph.size;
    (0.15..0.5).contains(&height) && (rule.x0..rule.x1).contains(&glyph.middle().x)
}
