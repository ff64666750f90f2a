//! Layouts, views and exports, seen from outside.

mod browser;
mod exports;
mod geometry;
mod layouts;
mod movement;
mod painting;
mod random;
mod stability;
mod views;

use dagscope_core::{EngineChoice, Input, Monitor, Options, open};
use dagscope_picture::{Request, Scene};
use dagscope_trace::Trace;

/// A pseudo-cycle: t41 uses t36, which uses t34, which is glued to t35, which uses t41.
const GLUE_CYCLE: &str = "
  t0: ch,glue = EntryToken
  t2: i16,ch = CopyFromReg t0, Register:i16 %0
  t4: i16,ch = CopyFromReg t0, Register:i16 %1
  t34: i16,glue = addc t4, Constant:i16<7>
  t36: i8 = truncate t34
  t41: i16,ch = store<(store (s8) into %ir.out), <post-inc>> t0, t36, t2, Constant:i8<1>
  t35: i16,glue = adde t41, t4, t34:1
  t26: ch,glue = CopyToReg t41:1, Register:i16 $r25r24, t35
  t28: ch = AVRISD::RET_GLUE t26, Register:i16 $r25r24, t26:1
";

fn open_text(text: &str) -> Trace {
    let mut options = Options::default();
    options.engine = EngineChoice::Builtin;
    let options = if text.contains("selection DAG") { Options::default() } else { options };
    open(&Input::text("test", text), &options, &Monitor::default()).unwrap()
}

fn dump_text(title: &str, lines: &str) -> String {
    let lines = lines.trim_matches('\n');
    let count = lines.lines().count();
    format!("{title} selection DAG: %bb.0 'f:'\nSelectionDAG has {count} nodes:\n{lines}\n\n")
}

fn open_dump(lines: &str) -> Trace {
    open_text(&dump_text("Legalized", lines))
}

fn open_sample(name: &str) -> Trace {
    let path = format!("{}/../sample_inputs/{name}", env!("CARGO_MANIFEST_DIR"));
    open_text(&std::fs::read_to_string(path).unwrap())
}

/// The first finding at its step, or else the last state of the first DAG.
fn request(trace: &Trace) -> Request {
    let end = trace.recordings[0].step_count();
    let mut request = Request::new(0, end..end);
    if let Some((dag, step)) = trace.findings.first().and_then(|it| it.dag.zip(it.step)) {
        (request.dag, request.steps, request.finding) = (dag, step..step + 1, Some(0));
    }
    request
}

fn scene(trace: &Trace) -> Scene {
    dagscope_picture::scene(trace, &request(trace)).unwrap()
}

fn open_file(path: &std::path::Path) -> Trace {
    open(&Input::File(path.to_owned()), &Options::default(), &Monitor::default()).unwrap()
}
