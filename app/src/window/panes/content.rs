//! The text of each pane, split into lines, with the node that each line is about.

use dagscope_trace::{CodeForm, FileRole, NodeId, OutputKind, Recording, Text, Trace};

use super::debug_info;
use super::files::Files;
use crate::window::model::cursor::Cursor;
use crate::window::model::settings::Pane;

/// Deeper indentation would only push the text out of view.
const MAX_INDENT: usize = 24;

#[derive(Default)]
pub struct Content {
    pub text: Text,
    starts: Vec<usize>,
    /// For each line the nodes that it is about; empty where lines are linked some other way.
    pub nodes: Vec<Vec<NodeId>>,
    /// For IR that passes have changed, the line of the input that each line comes from.
    pub input_lines: Option<Vec<Option<u32>>>,
    /// The line to open on when none is lit.
    pub home: Option<usize>,
    /// Whether there is debug info to fold away.
    pub has_debug_info: bool,
}

impl Content {
    pub fn of(pane: Pane, cursor: &Cursor, files: &Files, shows_debug_info: bool) -> Self {
        let (trace, recording) = (cursor.trace(), cursor.recording());
        let stored = |role| trace.file_with_role(role).map(|file| Self::new(file.text.clone()));
        let output = |kind| Self::output(trace, recording, kind, shows_debug_info);
        match pane {
            Pane::Ir if let Some(passes) = &files.selected_ir => {
                let code = passes
                    .runs
                    .iter()
                    .filter_map(|run| run.code.as_ref())
                    .rfind(|code| code.form == CodeForm::Ir);
                let origins = code
                    .iter()
                    .flat_map(|code| code.lines())
                    .map(|line| dagscope_passes::input_line(passes, line));
                Self {
                    input_lines: Some(origins.collect()),
                    ..Self::new(code.map(|code| passes.text_of(code)).unwrap_or_default().into())
                }
            }
            Pane::Ir => stored(FileRole::Ir).unwrap_or_default(),
            Pane::Log => stored(FileRole::Log).unwrap_or_default(),
            Pane::Code => files.code.text(cursor).map(Self::new).unwrap_or_default(),
            Pane::Source => {
                files.source.shown.as_ref().map(|it| Self::new(it.text.clone())).unwrap_or_default()
            }
            Pane::DagText => {
                Self::linked(cursor.dag().dump_order().into_iter().map(|(id, depth)| {
                    let line = cursor.dag().line(id).unwrap_or_default();
                    (format!("{:1$}{line}", "", 2 * depth.min(MAX_INDENT)), vec![id])
                }))
            }
            Pane::Schedule => Self::linked(
                units_in_order(recording).into_iter().map(|unit| unit_line(recording, unit)),
            ),
            Pane::MachineCode => Self::linked(recording.instructions.iter().map(|instruction| {
                (instruction.text.to_string(), Vec::from_iter(instruction.node))
            })),
            Pane::MachineIr => output(OutputKind::MachineIr),
            Pane::Assembly => output(OutputKind::Assembly),
            Pane::CompilerOutput => output(OutputKind::Messages),
        }
    }

    pub fn line_count(&self) -> usize {
        self.starts.len()
    }

    pub fn line(&self, index: usize) -> &str {
        let end = self.starts.get(index + 1).copied().unwrap_or(self.text.len());
        self.text[self.starts[index]..end].trim_end()
    }

    fn new(text: Text) -> Self {
        let lengths = text.split_inclusive('\n').map(str::len);
        let starts =
            lengths.scan(0, |next, length| Some(std::mem::replace(next, *next + length))).collect();
        Self { text, starts, ..Self::default() }
    }

    fn linked(lines: impl Iterator<Item = (String, Vec<NodeId>)>) -> Self {
        let (text, nodes): (String, _) =
            lines.map(|(line, nodes)| (line.replace('\n', " ") + "\n", nodes)).unzip();
        Self { nodes, ..Self::new(text.into()) }
    }

    fn output(
        trace: &Trace,
        recording: &Recording,
        kind: OutputKind,
        shows_debug_info: bool,
    ) -> Self {
        let function = &recording.function;
        let outputs = trace.outputs.iter().filter(|output| {
            output.kind == kind
                && (function.is_empty()
                    || output.function.as_ref().is_none_or(|name| name == function))
        });
        let whole = outputs.map(|output| &*output.text).collect::<Vec<_>>().join("\n");
        let folded = (kind != OutputKind::Messages).then(|| debug_info::folded(&whole));
        let folded = folded.filter(|folded| folded.len() < whole.len());
        let has_debug_info = folded.is_some();
        let text = folded.filter(|_| !shows_debug_info).unwrap_or(whole);
        let mut content = Self { has_debug_info, ..Self::new(text.into()) };
        let label = format!("{function}:");
        content.home =
            (0..content.line_count()).find(|index| content.line(*index).starts_with(&label));
        content
    }
}

/// Whether the trace has anything for this pane.
pub fn exists(pane: Pane, cursor: &Cursor, files: &Files) -> bool {
    let trace = cursor.trace();
    let has_output = |kind| trace.outputs.iter().any(|output| output.kind == kind);
    match pane {
        Pane::Ir => trace.file_with_role(FileRole::Ir).is_some(),
        Pane::Log => trace.file_with_role(FileRole::Log).is_some(),
        Pane::Code => files.code.text(cursor).is_some(),
        Pane::Source => files.source.shown.is_some(),
        Pane::DagText => cursor.has_graph(),
        Pane::Schedule => cursor.recording().schedule.is_some(),
        Pane::MachineCode => !cursor.recording().instructions.is_empty(),
        Pane::MachineIr => has_output(OutputKind::MachineIr),
        Pane::Assembly => has_output(OutputKind::Assembly),
        Pane::CompilerOutput => has_output(OutputKind::Messages),
    }
}

/// The units that were never scheduled, then the rest in program order: one for each line.
pub fn units_in_order(recording: &Recording) -> Vec<usize> {
    let Some(schedule) = &recording.schedule else { return Vec::new() };
    let mut places = vec![None; schedule.units.len()];
    for (place, unit) in
        schedule.order.iter().enumerate().filter(|(_, unit)| **unit < schedule.units.len())
    {
        places[*unit] = Some(place);
    }
    let mut units: Vec<usize> = (0..places.len()).collect();
    units.sort_by_key(|unit| places[*unit]);
    units
}

fn unit_line(recording: &Recording, index: usize) -> (String, Vec<NodeId>) {
    let Some(unit) = recording.schedule.as_ref().map(|schedule| &schedule.units[index]) else {
        return Default::default();
    };
    let nodes = unit.nodes.iter().filter_map(|id| recording.last_form(*id));
    let names: Vec<String> =
        nodes.map(|node| format!("{} {}", node.label(), node.opcode())).collect();
    let names = if names.is_empty() { "(a copy)".to_owned() } else { names.join(" + ") };
    let mut line = format!(
        "{:7} {names:44} ; latency {}, depth {}, height {}",
        format!("SU({index})"),
        unit.latency,
        unit.depth,
        unit.height
    );
    for (place, edge) in unit.predecessors.iter().enumerate() {
        let lead = if place == 0 { "; after" } else { "," };
        line += &format!("{lead} SU({}) {}", edge.unit, edge.kind.name());
    }
    (line, unit.nodes.clone())
}
