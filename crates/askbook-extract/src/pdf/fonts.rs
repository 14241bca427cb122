//! Tells which glyphs are bold, and what each one says.

use std::collections::HashSet;

use hayro_interpret::font::{Glyph, GlyphIdentifier, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::content::TypedIter;
use hayro_interpret::hayro_syntax::object::{Dict, Name};
use hayro_interpret::hayro_syntax::page::Resources;
use hayro_interpret::kurbo::BezPath;
use hayro_interpret::{
    BlendMode, CacheKey, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    SoftMask, interpret,
};

use super::types::UNKNOWN;
use crate::office::symbols::{Font, is_private};

/// The interpreter does not say which Type 1 font a glyph is from. So each bold one is made to
/// draw all of its codes once, and the glyphs are remembered.
#[derive(Default)]
pub struct Fonts {
    seen: HashSet<u128>,
    bold: HashSet<GlyphIdentifier>,
}

#[derive(Clone, Copy, Default)]
pub struct Face {
    pub bold: bool,
    signs: Font,
    is_symbol: bool,
}

impl Fonts {
    pub fn learn<'a>(&mut self, resources: &Resources<'a>, context: &mut Context<'a>) {
        for key in resources.fonts.keys() {
            let Some(font) = resources.get_font(&key) else { continue };
            if self.seen.insert(font.cache_key()) && is_bold_type_1(&font) {
                let name: String = key.iter().map(|byte| format!("#{byte:02X}")).collect();
                let codes: String = (0..=u8::MAX).map(|code| format!("{code:02X}")).collect();
                let content = format!("BT /{name} 1 Tf <{codes}> Tj ET");
                interpret(TypedIter::new(content.as_bytes()), resources, context, self);
            }
        }
    }

    pub fn face(&self, glyph: &Glyph) -> Face {
        let Glyph::Outline(glyph) = glyph else { return Face::default() };
        let Some(font) = glyph.font_data() else {
            return Face { bold: self.bold.contains(&glyph.identifier()), ..Face::default() };
        };
        let name = font.postscript_name.unwrap_or_default();
        // A subset's name has a tag before it.
        let name = name.rsplit('+').next().unwrap_or_default();
        Face {
            bold: font.weight >= Some(600) || name.contains("Bold"),
            signs: Font::named(name),
            is_symbol: name.starts_with("Symbol"),
        }
    }
}

fn is_bold_type_1(font: &Dict) -> bool {
    // TeX's bold fonts, and the bold of the free Times and Helvetica.
    const EMBEDDED_BOLD: [&str; 7] = ["CMBX", "CMB10", "CMSSBX", "SFBX", "SFSX", "-Medi", "-Demi"];
    let name = font.get::<Name>("BaseFont").map(|name| String::from_utf8_lossy(&name).into_owned());
    let name = name.unwrap_or_default();
    let descriptor = font.get::<Dict>("FontDescriptor").unwrap_or_default();
    let is_embedded = descriptor.contains_key("FontFile") || descriptor.contains_key("FontFile3");
    let is_simple = font.get::<Name>("Subtype").is_some_and(|kind| &*kind != b"Type0");
    let is_marked = |mark: &&str| name.contains(mark) && !name.contains("-Medium");
    is_simple && (name.contains("Bold") || is_embedded && EMBEDDED_BOLD.iter().any(is_marked))
}

impl Face {
    /// The glyph's text, which is [`UNKNOWN`] where the font doesn't say.
    pub fn text(self, glyph: &Glyph) -> String {
        let text = match glyph.as_unicode() {
            Some(BfString::Char(c)) => self.shown(c).map(String::from),
            Some(BfString::String(text)) => text.chars().map(|c| self.shown(c)).collect(),
            None => None,
        };
        let is_blank = || matches!(glyph, Glyph::Outline(glyph) if glyph.outline().is_empty());
        text.unwrap_or_else(|| if is_blank() { ' ' } else { UNKNOWN }.into())
    }

    fn shown(self, c: char) -> Option<char> {
        match c {
            // Adobe's small capitals and old-style digits.
            '\u{F721}'..='\u{F77A}' => char::from_u32(u32::from(c) - 0xF700),
            // Only Wingdings has signs here, whatever font stood in for it.
            '\u{F0FB}'..='\u{F0FE}' if self.signs == Font::Text => {
                Font::named("Wingdings").shown(c)
            }
            _ if c == UNKNOWN || c.is_control() && !c.is_whitespace() => None,
            // Programs give the Symbol font's signs their true characters, but seldom the dingbats.
            _ if self.is_symbol && !is_private(c) => Some(c),
            _ => self.signs.shown(c),
        }
    }
}

impl<'a> Device<'a> for Fonts {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, _: DrawProps<'a>, _: &DrawMode) {
        for glyph in run.glyphs() {
            if let Glyph::Outline(glyph) = &**glyph {
                self.bold.insert(glyph.identifier());
            }
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}
