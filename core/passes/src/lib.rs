//! A function's code from pass to pass: recording it, and reading differences, histories and graphs
//! from what was recorded. The probe and logs both record through this.

mod align;
pub mod assembly;
mod blocks;
mod difference;
mod fault;
mod generic;
mod lineage;
mod names;
mod printed;
mod recorder;
mod selection;
pub mod syntax;
#[cfg(test)]
mod tests;

pub use align::{Hunk, common, hunks};
pub use blocks::{Block, blocks};
pub use difference::{Mark, Row, difference, difference_text, tally};
pub use fault::{is_a_check, place_of_failure};
pub use generic::generic_recordings;
pub use lineage::{Link, LinkKind, input_line, lineage};
pub use names::name_of;
pub use printed::{instruction_at, printed_line};
pub use recorder::{INPUT, PassRecorder, Seen, UNNAMED};
pub use selection::Selected;
