//! Takes an image out of a PDF, for OCR.

use hayro_interpret::kurbo::Affine;
use hayro_interpret::{Image, ImageData};

/// In pixels. A smaller image holds no legible line, and a larger one is no page.
const SIZES: std::ops::Range<u64> = 10_000..100_000_000;

/// As a PGM file, upright as the page shows it.
pub fn upright(image: &Image, transform: Affine) -> Option<Vec<u8>> {
    SIZES.contains(&(u64::from(image.width()) * u64::from(image.height()))).then_some(())?;
    let mut grey = None;
    match image {
        Image::Stencil(mask) => mask.with_stencil(
            |mask, _| {
                grey = Some((mask.data.iter().map(|ink| !ink).collect(), mask.width, mask.height))
            },
            None,
        ),
        Image::Raster(raster) => raster.with_rgba(
            |pixels, _| {
                grey = Some(match pixels {
                    ImageData::Luma(luma) => (luma.data, luma.width, luma.height),
                    ImageData::Rgb(rgb) => (
                        rgb.data.iter().skip(1).step_by(3).copied().collect(),
                        rgb.width,
                        rgb.height,
                    ),
                });
            },
            None,
        ),
    }
    let (pixels, width, height): (Vec<u8>, u32, u32) = grey?;
    let ([a, b, c, d, ..], width, height) =
        (transform.as_coeffs(), width as usize, height as usize);
    let is_turned = b.abs() > a.abs();
    let (across, down) = if is_turned { (height, width) } else { (width, height) };
    let along = |at: usize, size: usize, step: f64| if step < 0.0 { size - 1 - at } else { at };
    let mut file = format!("P5 {across} {down} 255\n").into_bytes();
    for (x, y) in (0..down).flat_map(|y| (0..across).map(move |x| (x, y))) {
        let (column, row) = if is_turned {
            (along(y, width, b), along(x, height, c))
        } else {
            (along(x, width, a), along(y, height, d))
        };
        file.push(*pixels.get(row * width + column)?);
    }
    Some(file)
}
