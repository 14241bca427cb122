//! Interprets a page, and joins the glyphs that it draws into lines.

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::object::{self, Array, Dict};
use hayro_interpret::hayro_syntax::page::Page as PdfPage;
use hayro_interpret::kurbo::{BezPath, Point, Rect, Shape};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, RectExt, SoftMask, TransformExt, interpret_page,
};

use super::{Line, Page, Unread};
use crate::document::Link;
use crate::extract::builder::before_superscript;
use crate::extract::plain::list_item;

/// Glyph outlines have this many units to the font's size.
const UNITS: f64 = 1000.0;
/// Gaps, as shares of the font's size: the least between words, and between table cells.
const WORD_GAP: f64 = 0.13;
const CELL_GAP: f64 = 1.1;

pub fn read<'a>(page: &PdfPage<'a>, cache: &InterpreterCache<'a>) -> Page {
    let (width, height) = page.render_dimensions();
    let (transform, area) =
        (page.initial_transform(true).to_kurbo(), Rect::new(0.0, 0.0, width.into(), height.into()));
    let annotations = page
        .raw()
        .get::<Array>(b"Annots".as_slice())
        .into_iter()
        .flat_map(|all| all.iter::<Dict>());
    let links = annotations.filter_map(|link| {
        let target = link.get::<Dict>(b"A".as_slice())?.get::<object::String>(b"URI".as_slice())?;
        let area =
            transform.transform_rect_bbox(link.get::<object::Rect>(b"Rect".as_slice())?.to_kurbo());
        Some((area, String::from_utf8_lossy(target.as_bytes()).into_owned()))
    });
    let mut collector = Collector { links: links.collect(), ..Collector::default() };
    let mut context =
        Context::new(transform, area, cache, page.xref(), InterpreterSettings::default());
    interpret_page(page, &mut context, &mut collector);

    let Collector { mut lines, dots, unmapped, image_area, drawn, .. } = collector;
    lines.retain(|line| !line.text.trim().is_empty());
    let letters: usize = lines.iter().map(|line| line.text.len()).sum();
    let unread = match () {
        // A scan may still carry a stamp or a page number as text.
        () if image_area > 0.0
            && (letters == 0 || letters < 40 && image_area > area.area() / 2.0) =>
        {
            Some(Unread::Scanned)
        }
        () if unmapped > 20 && 4 * unmapped > letters || unmapped > letters => {
            Some(Unread::Unmapped)
        }
        () if letters == 0 && drawn > 200 => Some(Unread::Scanned),
        () if letters == 0 && drawn == 0 && has_lost_content(page) => Some(Unread::Damaged),
        () => None,
    };
    for line in &mut lines {
        let marks = |dot: &Point| {
            (0.0..2.0 * line.size).contains(&(line.left - dot.x))
                && (0.0..0.7 * line.size).contains(&(line.baseline - dot.y))
        };
        if dots.iter().any(marks) && list_item(&line.text).is_none() {
            line.text.insert_str(0, "• ");
        }
    }
    Page { lines, height: height.into(), unread }
}

/// Whether a page that drew nothing was meant to: its content is unreadable, or is not all blank.
fn has_lost_content(page: &PdfPage) -> bool {
    let is_operator = |word: &[u8]| {
        word.len() <= 3
            || word.starts_with(b"/")
            || word.iter().all(|byte| !byte.is_ascii_alphabetic() && byte.is_ascii())
    };
    match page.page_stream() {
        None => page.raw().contains_key(b"Contents".as_slice()),
        Some(content) => {
            !content.split(u8::is_ascii_whitespace).all(is_operator)
                || content.windows(2).any(|pair| pair == b"Tj" || pair == b"TJ")
        }
    }
}

#[derive(Default)]
struct Collector {
    lines: Vec<Line>,
    /// Small shapes, which browsers draw for bullets.
    dots: Vec<Point>,
    links: Vec<(Rect, String)>,
    unmapped: usize,
    image_area: f64,
    /// Shapes and glyphs.
    drawn: usize,
}

impl Collector {
    fn add(&mut self, text: &str, at: Point, (advance, size): (f64, f64), bold: bool) {
        let is_space = text.trim().is_empty();
        let continues = |line: &&mut Line| {
            let (gap, size) = (at.x - line.right, size.max(line.size));
            let is_marker =
                || list_item(&format!("{} ", line.text)).is_some_and(|item| item.1.is_empty());
            (at.y - line.baseline).abs() < 0.5 * size
                && gap > -size
                && (is_space || gap < CELL_GAP * size || gap < 4.0 * size && is_marker())
        };
        match self.lines.last_mut().filter(continues) {
            // A space's own width is left out, so that a run of them counts as one wide gap.
            Some(line) if is_space => line.text.extend((!line.text.ends_with(' ')).then_some(' ')),
            None if is_space => {}
            Some(line) => {
                let gap = at.x - line.right;
                // Some producers make bold by drawing each glyph twice.
                if gap < -0.8 * advance && line.text.ends_with(text) {
                    return;
                }
                let is_raised = size < 0.85 * line.size
                    && line.baseline - at.y > 0.15 * line.size
                    && text.starts_with(char::is_numeric);
                if gap > WORD_GAP * size && !line.text.ends_with(' ') {
                    line.text.push(' ');
                } else if is_raised {
                    line.text += before_superscript(&line.text, text);
                }
                if !line.text.contains(char::is_alphabetic) && !is_raised {
                    (line.size, line.baseline, line.bold) = (size, at.y, bold);
                }
                line.text += text;
                line.right = at.x + advance;
                line.bold &= bold;
            }
            None => {
                let (text, right) = (text.to_owned(), at.x + advance);
                self.lines.push(Line {
                    text,
                    left: at.x,
                    right,
                    baseline: at.y,
                    size,
                    bold,
                    links: Vec::new(),
                });
            }
        }
        let middle = Point::new(at.x + advance / 2.0, at.y - size / 4.0);
        if let (Some((_, target)), Some(line)) =
            (self.links.iter().find(|link| link.0.contains(middle)), self.lines.last_mut())
        {
            let spaced = line.text.strip_suffix(text).is_some_and(|before| before.ends_with(' '));
            match line.links.last_mut().filter(|link| link.target == *target) {
                _ if is_space => {}
                Some(link) => link.text.extend([if spaced { " " } else { "" }, text]),
                None => line.links.push(Link { text: text.to_owned(), target: target.clone() }),
            }
        }
    }
}

fn is_bold(glyph: &Glyph) -> bool {
    let Glyph::Outline(glyph) = glyph else { return false };
    glyph.font_data().is_some_and(|font| {
        font.weight >= Some(600) || font.postscript_name.is_some_and(|name| name.contains("Bold"))
    })
}

impl<'a> Device<'a> for Collector {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        let bold = run.glyphs().first().is_some_and(|glyph| is_bold(glyph));
        for glyph in run.glyphs() {
            self.drawn += 1;
            let transform = props.transform * glyph.transform();
            let [a, b, c, d, x, y] = transform.as_coeffs();
            let advance = match &**glyph {
                Glyph::Outline(glyph) => glyph.advance_width(),
                Glyph::Type3(glyph) => glyph.advance_width(),
            };
            let text = match glyph.as_unicode() {
                Some(BfString::Char(c)) => c.to_string(),
                Some(BfString::String(text)) => text,
                None => {
                    self.unmapped += 1;
                    continue;
                }
            };
            // Turned text is measured along its own direction.
            let (sin, cos) = b.atan2(a).sin_cos();
            let at = Point::new(x * cos + y * sin, y * cos - x * sin);
            let sizes = (
                f64::from(advance.unwrap_or(500.0)) * a.hypot(b),
                UNITS * (d * cos - c * sin).abs(),
            );
            if [at.x, at.y, sizes.0, sizes.1].iter().all(|value| value.is_finite()) {
                self.add(&text, at, sizes, bold);
            }
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, _: &DrawMode) {
        self.drawn += 1;
        let area = props.transform.transform_rect_bbox(path.bounding_box());
        if (2.0..6.0).contains(&area.width())
            && (area.width() - area.height()).abs() < 0.5
            && self.dots.len() < 500
        {
            self.dots.push(area.center());
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.image_area += props.transform.determinant().abs()
            * f64::from(image.width())
            * f64::from(image.height());
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}
