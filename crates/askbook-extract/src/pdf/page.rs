//! Interprets a page, and tells whether its text could be read.

use hayro_interpret::hayro_syntax::Pdf;
use hayro_interpret::hayro_syntax::object::{self, Array, Dict, Name};
use hayro_interpret::hayro_syntax::page::Page as PdfPage;
use hayro_interpret::kurbo::Rect;
use hayro_interpret::{
    Context, InterpreterCache, InterpreterSettings, RectExt, RenderContent, TransformExt,
    interpret_page,
};

use super::catalog::{self, ActualTexts};
use super::fonts::Fonts;
use super::forms::{self, Field};
use super::glyphs::{Collector, Drawing};
use super::lines;
use super::types::{Page, UNKNOWN, Unread};

/// What the pages of one file share.
pub struct PageReader<'a> {
    cache: InterpreterCache<'a>,
    fonts: Fonts,
    actual_texts: ActualTexts,
}

impl<'a> PageReader<'a> {
    pub fn new(pdf: &'a Pdf) -> Self {
        let actual_texts = catalog::actual_texts(pdf);
        Self { cache: InterpreterCache::new(), fonts: Fonts::default(), actual_texts }
    }

    pub fn read(&mut self, page: &PdfPage<'a>) -> Page {
        let (width, height) = page.render_dimensions();
        let area = Rect::new(0.0, 0.0, width.into(), height.into());
        let transform = page.initial_transform(true).to_kurbo();
        let context = |render_content| {
            let settings = InterpreterSettings { render_content, ..InterpreterSettings::default() };
            Context::new(transform, area, &self.cache, page.xref(), settings)
        };
        self.fonts.learn(page.resources(), &mut context(RenderContent::PAGE));
        let [mut drawing, annotations] =
            [RenderContent::PAGE, RenderContent::ANNOTATIONS].map(|content| {
                let mut collector = Collector::new(&self.fonts, &self.actual_texts, page.raw());
                interpret_page(page, &mut context(content), &mut collector);
                collector.drawing
            });

        let (mut links, mut fields) = (Vec::new(), Vec::new());
        for annotation in page.raw().get::<Array>("Annots").iter().flat_map(Array::iter::<Dict>) {
            let Some(area) = annotation.get::<object::Rect>("Rect") else { continue };
            let area = transform.transform_rect_bbox(area.to_kurbo());
            let target =
                annotation.get::<Dict>("A").and_then(|action| action.get::<object::String>("URI"));
            if target.is_some()
                || annotation.get::<Name>("Subtype").is_some_and(|kind| &*kind == b"Link")
            {
                links.push((
                    area,
                    String::from_utf8_lossy(target.as_deref().unwrap_or_default()).into_owned(),
                ));
            }
            fields.extend(Field::read(&annotation, area));
        }
        forms::fill(&mut drawing.glyphs, fields, annotations.glyphs);
        let unread = unread(page, &drawing, area);
        if unread == Some(Unread::Unmapped) {
            drawing.glyphs.retain(|glyph| !glyph.text.starts_with(UNKNOWN));
        }
        Page { lines: lines::of(drawing, &links), height: height.into(), unread, label: None }
    }
}

fn unread(page: &PdfPage, drawing: &Drawing, area: Rect) -> Option<Unread> {
    let texts = || drawing.glyphs.iter().map(|glyph| glyph.text.trim());
    let unmapped = texts().filter(|text| text.starts_with(UNKNOWN)).count();
    let letters: usize = texts().filter(|text| !text.starts_with(UNKNOWN)).map(str::len).sum();
    let drawn = drawing.shapes + drawing.glyphs.len();
    // A scan may still carry a stamp or a page number as text.
    let is_scan = letters == 0 || letters < 40 && drawing.image_area > area.area() / 2.0;
    if drawing.image_area > 0.0 && is_scan {
        Some(Unread::Scanned)
    } else if unmapped > 20 && 4 * unmapped > letters || unmapped > letters {
        Some(Unread::Unmapped)
    } else if letters == 0 && drawn > 200 {
        Some(Unread::Scanned)
    } else {
        (drawn == 0 && has_lost_content(page)).then_some(Unread::Damaged)
    }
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
