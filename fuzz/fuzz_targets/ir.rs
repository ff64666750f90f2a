//! IR text, and the built-in pipeline behind it.
#![no_main]

use dagscope_fuzz::{builtin, open_and_view};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| open_and_view("input.ll", bytes, &builtin()));
