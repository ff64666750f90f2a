//! Files of meanings, and the check of a rewrite that they explain.
#![no_main]

use dagscope_fuzz::{builtin, open_and_view};

const LOG: &str = "Initial selection DAG: %bb.0 'f:'
SelectionDAG has 5 nodes:
  t0: ch = EntryToken
  t2: v4i32,ch = CopyFromReg t0, Register:v4i32 %0
  t3: v4i32 = add t2, t2
  t5: ch = CopyToReg t0, Register:v4i32 %1, t3

Optimized lowered selection DAG: %bb.0 'f:'
SelectionDAG has 5 nodes:
  t0: ch = EntryToken
  t2: v4i32,ch = CopyFromReg t0, Register:v4i32 %0
  t7: v4i32 = MyISD::SHL t2, TargetConstant:i8<1>
  t5: ch = CopyToReg t0, Register:v4i32 %1, t7
";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::with_suffix(".meanings").expect("a temporary file");
    std::fs::write(&file, bytes).expect("the file can be written");
    let mut options = builtin();
    options.meanings = vec![file.path().to_owned()];
    open_and_view("input.log", LOG.as_bytes(), &options);
});
