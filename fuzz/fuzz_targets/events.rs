//! The probe's stream of events.
#![no_main]

use dagscope_fuzz::{builtin, open_and_view};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = Vec::new();
    dagscope_llvm::replay_events(bytes).write_to(&mut file).expect("memory can be written");
    open_and_view("input.dagtrace", &file, &builtin());
});
