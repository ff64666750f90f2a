//! The analyses, tried on DAGs written as LLVM's dumps.

mod cycles;
mod diff;
mod loops;
mod miscompile;
mod pipeline;
mod shares;
mod solver;

use dagscope_core::{Input, Monitor, Options, open};
use dagscope_trace::Trace;

fn read(text: &str) -> Trace {
    open(&Input::text("test.log", text), &Options::default(), &Monitor::default()).unwrap()
}

/// A dump of block `f:entry` with two inputs, t2 and t4, before `lines`.
fn dump(title: &str, lines: &str) -> String {
    let lines: Vec<&str> = lines.split(';').map(str::trim).collect();
    format!(
        "{title} selection DAG: %bb.0 'f:entry'\nSelectionDAG has 9 nodes:\n  t0: ch,glue = EntryToken\n  \
         t2: i32,ch = CopyFromReg t0, Register:i32 %0\n  t4: i32,ch = CopyFromReg t0, Register:i32 %1\n  {}\n\n",
        lines.join("\n  ")
    )
}

/// A trace whose first combine turns `before` into `after`.
fn rewrite(before: &str, after: &str) -> Trace {
    read(&(dump("Initial", before) + &dump("Optimized lowered", after)))
}

fn kinds(trace: &Trace) -> Vec<&'static str> {
    trace.findings.iter().map(|finding| finding.kind.name()).collect()
}

fn labels(trace: &Trace) -> Vec<String> {
    trace.findings[0].nodes.iter().map(|node| node.label.to_string()).collect()
}
