//! What the window shows, and the work behind it. Nothing here draws.

pub mod comparison;
pub mod cursor;
pub mod document;
pub mod editor;
pub mod export;
pub mod filter;
mod followed;
pub mod memo;
pub mod navigation;
pub mod place;
pub mod run_lines;
pub mod settings;
pub mod walk;
mod watch;
pub mod worker;
