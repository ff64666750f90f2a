//! One description of a picture, for the canvas and every export.
//!
//! A [`Request`] names a DAG at some step, and a [`Composer`] lays it out as a [`Scene`]. A scene
//! paints itself as plain [`Shape`]s, so the window and [`export`] share every drawing decision.
//! The same requests in the same order give the same scenes, and the same scene the same bytes.

mod arrangement;
mod caption;
mod card;
mod changes;
mod composer;
mod diagram;
mod export;
mod focus;
mod font;
mod layout;
mod operands;
mod paint;
mod request;
mod scene;
mod shape;
mod theme;
mod wording;

pub use crate::layout::geometry::{Point, Rect, flatten};
pub use changes::Mark;
pub use composer::{Composer, scene};
pub use export::{Format, Image, export, is_own_png, rasterize, stepper};
pub use font::Font;
pub use paint::{LegendEntry, PaintOptions};
pub use request::{Focus, Layout, Reach, Request, View};
pub use scene::{Hit, Scene, SceneNode};
pub use shape::{Align, Shape, Stroke};
pub use theme::{Color, Palette, Theme};
pub use wording::code_spans;
