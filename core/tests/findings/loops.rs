use crate::{kinds, read};

/// A combiner's log in which each rewrite replaces the last result; `line` gives each one's text.
fn rewrites(count: usize, line: impl Fn(usize) -> String) -> String {
    let record = |at: usize| {
        let (old, new) = (
            format!("t{}: i32 = {}", at + 10, line(at)),
            format!("t{}: i32 = {}", at + 11, line(at + 1)),
        );
        format!("Combining: {old}\nCreating new node: {new}\n ... into: {new}\n\n")
    };
    (0..count).map(record).collect()
}

fn to_and_fro(at: usize) -> String {
    ["shl t2, Constant:i32<1>", "add t2, t2"][at % 2].to_owned()
}

#[test]
fn rewrites_that_undo_each_other_are_a_loop_with_one_period() {
    let trace = read(&rewrites(20, to_and_fro));
    assert_eq!(kinds(&trace), ["combiner-loop"]);
    let mut opcodes: Vec<&str> = trace.findings[0].nodes.iter().map(|node| &*node.opcode).collect();
    opcodes.sort_unstable();
    assert_eq!(opcodes, ["add", "shl"]);
}

#[test]
fn a_long_loop_opens_where_it_began() {
    let after_a_countdown = |at: usize| match at {
        ..30 => format!("add t2, Constant:i32<{}>", 500 - at),
        _ => to_and_fro(at),
    };
    let trace = read(&rewrites(6000, after_a_countdown));
    assert_eq!(kinds(&trace), ["combiner-loop"]);
    let step = trace.findings[0].step.unwrap();
    assert!((30..=33).contains(&step), "{step}");
}

#[test]
fn one_round_trip_is_no_loop() {
    assert_eq!(kinds(&read(&rewrites(3, to_and_fro))), [""; 0]);
}

#[test]
fn slow_progress_is_no_loop() {
    let countdown = |at: usize| format!("add t2, Constant:i32<{}>", 500 - at);
    assert_eq!(kinds(&read(&rewrites(200, countdown))), [""; 0]);
}

#[test]
fn many_nodes_that_become_the_same_value_are_no_loop() {
    let record = |at: usize| {
        format!(
            "Combining: t{}: i32 = and t2, Constant:i32<{at}>\n ... into: t5: i32 = freeze t2\n\n",
            at + 10
        )
    };
    assert_eq!(kinds(&read(&(0..200).map(record).collect::<String>())), [""; 0]);
}
