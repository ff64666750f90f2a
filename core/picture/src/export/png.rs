//! Pixels, by rendering the SVG with the embedded fonts alone.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::sync::Arc;

use dagscope_trace::{Error, privacy};
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, FontFamily, FontResolver, fontdb};

use super::page::Page;
use super::svg;
use crate::{Font, Scene, Theme};

/// The text chunk by which a picture is known for ours.
const SOFTWARE: (&str, &str) = ("Software", "dagscope");
/// Up to this many pixels, a picture is drawn at twice its size, to be sharp on any screen.
const MAX_DOUBLED_PIXELS: f32 = 16e6;
const MAX_PIXELS: f32 = 100e6;
/// Browsers and many viewers show no image with a longer side.
const MAX_SIDE: f32 = 32_767.0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub width: u32,
    pub height: u32,
    /// Four bytes for each pixel, row by row from the top. All are opaque.
    pub rgba: Vec<u8>,
}

/// The pixels of a scene's PNG export. Fails if there would be too many.
pub fn rasterize(scene: &Scene, theme: Theme) -> Result<Image, Error> {
    let page = Page::new(scene, theme);
    let (width, height) = (page.width, page.height);
    let fits = |scale: f32, pixels: f32| {
        width.max(height) * scale <= MAX_SIDE && width * height * scale * scale <= pixels
    };
    let scale = if fits(2.0, MAX_DOUBLED_PIXELS) { 2.0 } else { 1.0 };
    let (columns, rows) = ((width * scale) as u32, (height * scale) as u32);
    let pixmap = if fits(scale, MAX_PIXELS) { Pixmap::new(columns, rows) } else { None };
    let Some(mut pixmap) = pixmap else {
        return Err(Error::new(format!(
            "the picture would be {width} by {height} pixels, which is too large for a PNG; \
             export it as SVG, or show a part with --focus"
        )));
    };
    let document = svg::document(&page);
    let tree = usvg::Tree::from_str(&privacy::scrubbed(&document), &embedded_fonts())
        .map_err(|error| Error::new(format!("cannot draw the picture: {error}")))?;
    resvg::render(&tree, Transform::from_scale(scale, scale), &mut pixmap.as_mut());
    Ok(Image { width: columns, height: rows, rgba: pixmap.take() })
}

/// tiny-skia's own encoder cannot write a text chunk.
pub(super) fn encode(scene: &Scene, theme: Theme) -> Result<Vec<u8>, Error> {
    let image = rasterize(scene, theme)?;
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, image.width, image.height);
    encoder.set_color(png::ColorType::Rgba);
    (encoder.add_text_chunk(SOFTWARE.0.to_owned(), SOFTWARE.1.to_owned()))
        .and_then(|()| encoder.write_header())
        .and_then(|mut writer| writer.write_image_data(&image.rgba).and_then(|()| writer.finish()))
        .map_err(|error| Error::new(format!("cannot encode the PNG: {error}")))?;
    Ok(bytes)
}

/// Whether this file is a PNG that dagscope wrote.
pub fn is_own_png(path: &Path) -> bool {
    // Opening a pipe would wait for its writer.
    if !path.is_file() {
        return false;
    }
    let Ok(file) = File::open(path) else { return false };
    png::Decoder::new(BufReader::new(file)).read_info().is_ok_and(|reader| {
        let mut texts = reader.info().uncompressed_latin1_text.iter();
        texts.any(|text| (&*text.keyword, &*text.text) == SOFTWARE)
    })
}

fn embedded_fonts() -> usvg::Options<'static> {
    let mut options = usvg::Options::default();
    let mut load = |font: Font| {
        options.fontdb_mut().load_font_source(fontdb::Source::Binary(Arc::new(font.bytes())))[0]
    };
    let [mono, mono_bold] = [Font::Mono, Font::MonoBold].map(&mut load);
    let [prose, prose_bold] = [Font::Prose, Font::ProseBold].map(&mut load);
    options.font_resolver = FontResolver {
        select_font: Box::new(move |font, _| {
            Some(match (font.families().contains(&FontFamily::Monospace), font.weight() > 400) {
                (true, false) => mono,
                (true, true) => mono_bold,
                (false, false) => prose,
                (false, true) => prose_bold,
            })
        }),
        select_fallback: Box::new(move |_, tried, _| {
            [mono, prose].into_iter().find(|font| !tried.contains(font))
        }),
    };
    options
}
