// llc rejects the inline assembly, which rustc's front end cannot judge.

pub fn total(values: &[u32]) -> u32 {
    values.iter().fold(0, |sum, value| sum ^ value)
}

pub fn pause() {
    unsafe { core::arch::asm!("no_such_instruction") }
}
