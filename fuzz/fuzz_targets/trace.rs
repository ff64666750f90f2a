//! The records of a trace file, not gzipped so that mutations reach them.
#![no_main]

use dagscope_fuzz::{builtin, open_and_view};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for header in [b"{\"dagtrace\":1}\n", b"{\"dagtrace\":2}\n"] {
        open_and_view("input.dagtrace", &[header, bytes].concat(), &builtin());
    }
});
