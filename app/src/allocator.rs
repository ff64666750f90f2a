//! The program's allocator.

/// Each step builds a scene on one thread and drops it on another. glibc hands that memory back to
/// the kernel every time, which costs a quarter of the time from a key to its frame.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
