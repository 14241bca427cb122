//! Collects what a page draws: its glyphs, each with its text and place, and its ruling lines.

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_syntax::object::{Dict, ObjectIdentifier};
use hayro_interpret::kurbo::{BezPath, Point, Rect, Shape};
use hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, Paint, SoftMask,
};

use super::catalog::ActualTexts;
use super::fonts::Fonts;
use super::image::upright;
use super::rules::Rules;
use super::strings;
use super::types::Colour;

/// Glyph outlines have this many units to the font's size.
const UNITS: f64 = 1000.0;
const MOST_DOTS: usize = 500;

/// A glyph, or text that stands in the place of some.
#[derive(Clone, Debug, Default)]
pub struct Placed {
    pub text: String,
    /// Where it begins, on the baseline.
    pub at: Point,
    pub advance: f64,
    pub size: f64,
    pub bold: bool,
    pub colour: Option<Colour>,
    /// A form's value that belongs on the line before it, however far away it is.
    pub follows_label: bool,
}

impl Placed {
    pub fn right(&self) -> f64 {
        self.at.x + self.advance
    }

    pub fn middle(&self) -> Point {
        Point::new(self.at.x + self.advance / 2.0, self.at.y - self.size / 4.0)
    }

    pub fn is_space(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub fn shares_baseline(&self, other: &Self) -> bool {
        (self.at.y - other.at.y).abs() < 0.5 * self.size.max(other.size)
    }
}

#[derive(Default)]
pub struct Drawing {
    pub glyphs: Vec<Placed>,
    pub rules: Rules,
    /// Small shapes, which browsers draw for bullets.
    pub dots: Vec<Point>,
    pub image_area: f64,
    pub shapes: usize,
    /// As files for OCR, if they were asked for.
    pub images: Option<Vec<Vec<u8>>>,
}

pub struct Collector<'c> {
    pub drawing: Drawing,
    fonts: &'c Fonts,
    actual_texts: &'c ActualTexts,
    page: Option<ObjectIdentifier>,
    /// For each open piece of marked content, any text that replaces it, and its first glyph.
    marked: Vec<Option<(String, usize)>>,
    /// The last shape or image, if it was drawn in the open marked content.
    figure: Option<Rect>,
    /// The first glyph of the last run.
    last_run: usize,
}

impl<'c> Collector<'c> {
    pub fn new(fonts: &'c Fonts, actual_texts: &'c ActualTexts, page: &Dict) -> Self {
        let (drawing, page) = (Drawing::default(), page.obj_id());
        Self { drawing, fonts, actual_texts, page, marked: Vec::new(), figure: None, last_run: 0 }
    }

    /// Puts the text in the place of the glyphs from `first` on, or else of the figure.
    fn replace(&mut self, first: usize, text: String) {
        let glyphs = &mut self.drawing.glyphs;
        let replaced = glyphs.split_off(first.min(glyphs.len()));
        let mut lines = replaced.chunk_by(Placed::shares_baseline).map(|line| {
            let left = line.iter().map(|glyph| glyph.at.x).fold(f64::MAX, f64::min);
            let right = line.iter().map(Placed::right).fold(f64::MIN, f64::max);
            let at = Point::new(left, line[0].at.y);
            Placed { at, advance: right - left, text: String::new(), ..line[0] }
        });
        let figure = self.figure.filter(Rect::is_finite).map(|area| {
            // It takes after the text before it, if it stands in the same line.
            let beside =
                glyphs.last().filter(|last| (area.y0..area.y1 + last.size).contains(&last.at.y));
            let (y, size) = beside
                .map_or((area.y1, area.height().clamp(6.0, 10.0)), |last| (last.at.y, last.size));
            Placed { at: Point::new(area.x0, y), advance: area.width(), size, ..Placed::default() }
        });
        glyphs.extend(lines.next().or(figure).map(|place| Placed { text, ..place }));
        // Further lines keep their room, so that what follows them stays in the paragraph.
        glyphs.extend(lines.map(|rest| Placed { text: "\u{200B}".into(), ..rest }));
    }
}

impl<'a> Device<'a> for Collector<'_> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let face = run.glyphs().first().map(|glyph| self.fonts.face(glyph)).unwrap_or_default();
        let colour = match &props.paint {
            Paint::Color(colour) => Some(colour.to_rgba().to_rgba8()),
            Paint::Pattern(_) => None,
        };
        let placed = run.glyphs().iter().filter_map(|glyph| {
            let [a, b, c, d, x, y] = (props.transform * glyph.transform()).as_coeffs();
            let advance = match &**glyph {
                Glyph::Outline(glyph) => glyph.advance_width(),
                Glyph::Type3(glyph) => glyph.advance_width(),
            };
            // Turned text is measured along its own direction.
            let (sin, cos) = b.atan2(a).sin_cos();
            let at = Point::new(x * cos + y * sin, y * cos - x * sin);
            let advance = f64::from(advance.unwrap_or(500.0)) * a.hypot(b);
            let size = UNITS * (d * cos - c * sin).abs();
            let is_finite = at.is_finite() && advance.is_finite() && size.is_finite();
            let (text, bold) = (face.text(glyph), face.bold);
            is_finite.then_some(Placed {
                text,
                at,
                advance,
                size,
                bold,
                colour,
                follows_label: false,
            })
        });
        let placed: Vec<Placed> = placed.collect();
        let glyphs = &mut self.drawing.glyphs;
        // Text that is filled and then stroked is drawn twice, and looks bold.
        let last_run = glyphs.get_mut(self.last_run..).unwrap_or_default();
        let is_again =
            last_run.iter().map(|glyph| glyph.at).eq(placed.iter().map(|glyph| glyph.at));
        if is_again && matches!(mode, DrawMode::Stroke(_)) {
            last_run.iter_mut().for_each(|glyph| glyph.bold = true);
        } else {
            self.last_run = glyphs.len();
            glyphs.extend(placed);
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let drawing = &mut self.drawing;
        drawing.shapes += 1;
        let area = props.transform.transform_rect_bbox(path.bounding_box());
        self.figure = Some(area);
        let is_dot =
            (2.0..6.0).contains(&area.width()) && (area.width() - area.height()).abs() < 0.5;
        if is_dot && drawing.dots.len() < MOST_DOTS {
            drawing.dots.push(area.center());
        }
        drawing.rules.add(&(props.transform * path), !matches!(mode, DrawMode::Fill(_)));
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        self.drawing.image_area += props.transform.determinant().abs() * pixels.area();
        self.figure = Some(props.transform.transform_rect_bbox(pixels));
        if let Some(images) = &mut self.drawing.images {
            images.extend(upright(&image, props.transform));
        }
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let text = properties.and_then(|properties| {
            let tagged = || self.actual_texts.get(&(self.page?, properties.get("MCID")?)).cloned();
            strings::text(properties, "ActualText").or_else(tagged)
        });
        self.figure = self.figure.filter(|_| text.is_none());
        self.marked.push(text.map(|text| (text, self.drawing.glyphs.len())));
    }

    fn end_marked_content(&mut self) {
        if let Some((text, first)) = self.marked.pop().flatten() {
            self.replace(first, text);
        }
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}
