//! What the fuzz targets share. Any input may be refused, but none may panic or hang.

use dagscope_analysis::query;
use dagscope_core::{EngineChoice, Input, Monitor, Options, open};
use dagscope_passes::{
    Selected, blocks, difference, difference_text, input_line, lineage, printed_line, tally,
};
use dagscope_trace::{FunctionPasses, Trace};

/// Options that never start an llc.
pub fn builtin() -> Options {
    let mut options = Options::default();
    options.engine = EngineChoice::Builtin;
    options
}

/// Opens `bytes` as a file of this name, and looks at the result as a user would.
pub fn open_and_view(name: &str, bytes: &[u8], options: &Options) {
    let input = Input::Memory { name: name.to_owned(), bytes: bytes.into() };
    if let Ok(trace) = open(&input, options, &Monitor::default()) {
        view(&trace);
        trace.passes.iter().for_each(|passes| view_passes(&trace, passes));
    }
}

fn view(trace: &Trace) {
    let finding = trace.findings.first();
    let dag = finding.and_then(|finding| finding.dag).unwrap_or(0);
    let Some(recording) = trace.recordings.get(dag) else { return };
    let step = finding.and_then(|finding| finding.step).unwrap_or(recording.step_count() / 2);
    let mut request = dagscope_picture::Request::new(dag, step..step + 1);
    request.finding = finding.map(|_| 0);
    if let Ok(scene) = dagscope_picture::scene(trace, &request) {
        drop(dagscope_picture::export(
            &scene,
            dagscope_picture::Format::Svg,
            dagscope_picture::Theme::Light,
        ));
    }
    let state = recording.dag_after(step);
    drop(state.to_text());
    if let Some((id, _)) = state.nodes().next_back() {
        drop(query::history(recording, id));
    }
    let subject = recording.step(step + 1).and_then(|next| next.subject);
    if let Some(id) = subject.filter(|id| state.node(*id).is_some()) {
        drop(dagscope_builtin::why_not(trace, dag, step, id, &Monitor::default()));
    }
    drop(query::first_divergence(trace, trace));
}

fn view_passes(trace: &Trace, passes: &FunctionPasses) {
    for run in (0..passes.runs.len()).filter(|run| passes.is_of_interest(*run)) {
        let rows = difference(passes, run);
        drop((tally(passes, run, &rows), difference_text(passes, run)));
        drop(passes.code_after(run).map(|code| blocks(passes, &rows, code.form)));
    }
    let selected = Selected::all(trace, passes);
    for line in (0..passes.lines.len() as u32).step_by(7).chain(printed_line(passes, 0)) {
        let node = Selected::behind(&selected, passes, line).and_then(|it| it.node(trace));
        drop((lineage(passes, line), input_line(passes, line), node));
    }
    drop(query::function_divergence(trace, trace, &passes.function));
}
