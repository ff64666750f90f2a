//! What the window shows, and the work behind it. Nothing here draws.

pub mod block_run;
pub mod changes;
pub mod comparison;
pub mod cursor;
pub mod document;
pub mod editor;
pub mod export;
pub mod filter;
pub mod jumps;
pub mod memo;
pub mod navigation;
pub mod pass_cursor;
pub mod passes;
pub mod patterns;
pub mod place;
mod program;
pub mod proofs;
pub mod run_lines;
pub mod settings;
mod tracked_node;
pub mod walk;
mod watch;
pub mod worker;
