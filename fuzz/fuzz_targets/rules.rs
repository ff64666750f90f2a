//! Target files, which hold every statement that a rule file can, and what they then lower.
#![no_main]

use dagscope_fuzz::{builtin, open_and_view};

const IR: &str = "define i32 @f(i32 %x, ptr %p) {
  %a = load i32, ptr %p
  %b = mul i32 %x, 8
  %c = add i32 %a, %b
  ret i32 %c
}";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::with_suffix(".target").expect("a temporary file");
    std::fs::write(&file, bytes).expect("the file can be written");
    let mut options = builtin();
    options.builtin.target = Some(file.path().display().to_string());
    open_and_view("input.ll", IR.as_bytes(), &options);
});
