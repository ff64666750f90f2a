//! Large input, and runs that are watched or cancelled.

use std::fmt::Write;

use dagscope_core::{Input, Monitor, open};
use dagscope_trace::FailureKind;

use crate::{assert_healthy, lower, options};

/// One block in which each value is computed from the one before.
fn chain(ty: &str, length: usize) -> Input {
    let mut text = format!("define {ty} @f({ty} %v0, {ty} %y) {{\n");
    for at in 0..length {
        writeln!(text, "  %v{} = {} {ty} %v{at}, %y", at + 1, ["mul", "add", "xor"][at % 3])
            .unwrap();
    }
    Input::text("chain.ll", &format!("{text}  ret {ty} %v{length}\n}}\n"))
}

#[test]
fn a_deep_chain_needs_no_deep_stack() {
    let small_stack = std::thread::Builder::new().stack_size(512 << 10);
    let run = small_stack.spawn(|| assert_healthy(&lower(&chain("i16", 1500), &["riscv32"])));
    run.unwrap().join().unwrap();
}

#[test]
fn the_recording_of_a_long_sum_grows_in_step_with_it() {
    let size = |terms: usize| {
        let mut text = "define i64 @f(i64 %v0, ptr %p) {\n".to_owned();
        for at in 0..terms {
            writeln!(text, "%p{at} = getelementptr i64, ptr %p, i32 {at}").unwrap();
            writeln!(text, "%l{at} = load i64, ptr %p{at}\n%s{at} = add i64 %v{at}, %l{at}")
                .unwrap();
            writeln!(text, "%v{} = add i64 %s{at}, 7", at + 1).unwrap();
        }
        writeln!(text, "store i64 %v{terms}, ptr %p\nret i64 0\n}}").unwrap();
        let trace = lower(&Input::text("sum.ll", &text), &["riscv32"]);
        assert_healthy(&trace);
        let edits = trace.recordings[0].steps().flat_map(|step| step.edits());
        edits.filter_map(|edit| edit.after()).map(|node| node.operands().len()).sum::<usize>()
    };
    assert!(size(256) < 5 * size(128) / 2);
}

#[test]
fn a_long_run_streams_and_can_be_cancelled() {
    let monitor = Monitor::streaming();
    let input = chain("i128", 4000);
    std::thread::scope(|scope| {
        let run = scope.spawn(|| open(&input, &options(&["avr"]), &monitor).unwrap());
        let partial = loop {
            assert!(!run.is_finished(), "no partial trace was offered");
            match monitor.take_partial() {
                Some(partial) => break partial,
                None => std::thread::sleep(std::time::Duration::from_millis(5)),
            }
        };
        monitor.cancel();
        let trace = run.join().unwrap();
        let recording = &trace.recordings[0];
        assert_eq!(
            recording.failure.as_ref().map(|failure| failure.kind),
            Some(FailureKind::Cancelled)
        );
        assert!(recording.step_count() >= partial.recordings[0].step_count());
        assert_eq!(trace.findings, []);
    });
}
