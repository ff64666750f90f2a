//! Scenes as files.

mod dot;
mod json;
mod page;
mod png;
mod stepper;
mod svg;

use dagscope_trace::{Error, privacy};

pub use self::png::{Image, is_own_png, rasterize};
use super::{Scene, Theme};
pub use stepper::stepper;

/// The kinds of file that a scene can become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A drawing with a caption and a legend.
    Svg,
    /// The same as pixels.
    Png,
    /// The graph for Graphviz, which lays it out anew.
    Dot,
    /// The places of the boxes and edges.
    Json,
}

/// The contents of a file that shows a scene, with no home folder in it.
/// Only a PNG can fail, by being too large.
pub fn export(scene: &Scene, format: Format, theme: Theme) -> Result<Vec<u8>, Error> {
    let text = match format {
        Format::Png => return png::encode(scene, theme),
        Format::Svg => svg::document(&page::Page::new(scene, theme)),
        Format::Dot => dot::document(scene, theme),
        Format::Json => json::document(scene),
    };
    Ok(privacy::scrubbed(&text).into_owned().into_bytes())
}
