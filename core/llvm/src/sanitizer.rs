//! Running a program that was built with a sanitizer.
//!
//! Its shadow memory is terabytes of address space that it never touches, so it dies at once of
//! the usual limit on memory. The sanitizer's own limit is used instead.

use std::process::Command;

const VARIABLES: [&str; 5] =
    ["ASAN_OPTIONS", "HWASAN_OPTIONS", "LSAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS"];

/// A report ends in a signal, at which the probe says where llc was. The probe finds things on the
/// real stack, and neither it nor a fatal error frees what it holds.
const OPTIONS: &str = "abort_on_error=1:handle_abort=0:detect_stack_use_after_return=0:\
    detect_container_overflow=0:detect_leaks=0:symbolize=0";

/// Makes a sanitizer, if the program has one, say so on standard error.
pub(super) fn ask(command: &mut Command) {
    command.envs(VARIABLES.map(|name| (name, "help=1:detect_leaks=0")));
}

pub(super) fn has_answered(stderr: &str) -> bool {
    stderr.lines().any(|line| line.starts_with("Available flags for") && line.contains("Sanitizer"))
}

/// The user's own options come last, and so win.
pub(super) fn configure(command: &mut Command, memory_mib: u64) {
    for name in VARIABLES {
        let own = std::env::var(name).unwrap_or_default();
        command.env(name, format!("{OPTIONS}:hard_rss_limit_mb={memory_mib}:{own}"));
    }
}

pub(super) fn is_out_of_memory(line: &str) -> bool {
    line.starts_with("==") && line.contains("hard rss limit exhausted")
}
