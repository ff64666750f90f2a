//! The dagscope program: its command line and its window.
//!
//! It is a library for the sake of its own benchmarks, and changes freely. Other programs use
//! `dagscope-core`.

mod bisect;
pub mod cli;
mod position;
mod reduce;
mod samples;
#[cfg(feature = "window")]
pub mod window;
mod wording;

/// Each step builds a scene on one thread and drops it on another. glibc hands that memory back to
/// the kernel every time, which costs a quarter of the time from a key to its frame.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
