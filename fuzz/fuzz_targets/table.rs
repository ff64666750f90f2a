//! The matcher's table, as llvm-tblgen writes it.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for major in [21, 22] {
        let _ = dagscope_llvm::read_table(&mut &*bytes, major);
    }
});
