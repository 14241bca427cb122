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
use super::types::{Page, UNKNOWN, Unread};
use super::{lines, ocr, struck};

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
            if annotation.get::<Name>("Subtype").is_some_and(|kind| &*kind == b"StrikeOut") {
                let corners = Vec::from_iter(
                    annotation.get::<Array>("QuadPoints").iter().flat_map(Array::iter::<f64>),
                );
                let quads = corners.chunks_exact(8).map(|quad| {
                    Rect::from_points((quad[0], quad[1]), (quad[4], quad[5]))
                        .union_pt((quad[2], quad[3]))
                });
                let lines = quads
                    .map(|quad| transform.transform_rect_bbox(quad))
                    .chain(corners.is_empty().then_some(area));
                lines.for_each(|line| drawing.rules.add_level(line));
            }
            fields.extend(Field::read(&annotation, area));
        }
        forms::fill(&mut drawing.glyphs, fields, annotations.glyphs);
        let unread = unread(page, &drawing, area);
        if unread == Some(Unread::Scanned) && crate::reads_pictures() {
            let mut collector = Collector::new(&self.fonts, &self.actual_texts, page.raw());
            collector.drawing.images = Some(Vec::new());
            interpret_page(page, &mut context(RenderContent::PAGE), &mut collector);
            return recognised(&collector.drawing.images.unwrap_or_default());
        }
        if unread == Some(Unread::Unmapped) {
            drawing.glyphs.retain(|glyph| !glyph.text.starts_with(UNKNOWN));
        }
        let struck_passages = struck::leave_out(&mut drawing);
        Page {
            lines: lines::of(drawing, &links),
            height: height.into(),
            unread,
            struck_passages,
            ..Page::default()
        }
    }
}

/// A page may be scanned in several strips, or have several pictures.
fn recognised(images: &[Vec<u8>]) -> Page {
    let mut page = Page { is_recognised: true, ..Page::default() };
    for mut part in images.iter().filter_map(|image| ocr::recognise(image)).flatten() {
        part.lines.iter_mut().for_each(|line| line.baseline += page.height);
        page.lines.append(&mut part.lines);
        (page.height, page.unread) = (page.height + part.height, page.unread.or(part.unread));
    }
    Page { unread: page.unread.or(page.lines.is_empty().then_some(Unread::Illegible)), ..page }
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
