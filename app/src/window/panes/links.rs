//! How a pane's lines and the graph point at each other.

use std::collections::BTreeMap;
use std::sync::Arc;

use dagscope_analysis::query;
use dagscope_trace::{Edit, Node, NodeId, Origin, PassPlace, Recording, StageKind};

use super::content::{Content, units_in_order};
use super::files::Files;
use crate::window::action::Action;
use crate::window::model::cursor::Cursor;
use crate::window::model::pass_cursor::PassTarget;
use crate::window::model::settings::Pane;

/// Why a line stands out. Where there are several reasons, the last one listed wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Highlight {
    /// Some node of the DAG comes from it.
    HasNodes,
    Ready,
    Changed,
    Added,
    /// It is the present step's.
    Step,
    Selected,
}

/// The lines that stand out, counted from 0.
pub fn highlights(
    pane: Pane,
    content: &Content,
    files: &Files,
    cursor: &Cursor,
) -> BTreeMap<usize, Highlight> {
    let mut lit: Vec<(usize, Highlight)> = Vec::new();
    let (step, recording) = (cursor.step(), cursor.recording());
    let detail = step.and_then(|step| step.detail.as_deref());
    let from_one = |line: u32| line.saturating_sub(1) as usize;
    let mut selection = cursor.selection();
    let subject = step.and_then(|step| {
        step.subject.or_else(|| step.edits().iter().rev().find_map(Edit::node_id))
    });
    let marked = [(subject, Highlight::Step), (selection, Highlight::Selected)];
    let marked = marked.into_iter().filter_map(|(id, mark)| Some((cursor.node(id?)?, mark)));
    match pane {
        Pane::Ir if let Some(origins) = &content.input_lines => {
            for (node, mark) in marked.filter(|(node, _)| node.ir_line().is_some()) {
                lit.extend(
                    (0..origins.len())
                        .filter(|line| origins[*line] == node.ir_line())
                        .map(|line| (line, mark)),
                );
            }
        }
        Pane::Ir => {
            lit.extend(marked.filter_map(|(node, mark)| Some((from_one(node.ir_line()?), mark))))
        }
        Pane::Source if let Some(source) = &files.source.shown => {
            let all = cursor.dag().nodes().map(|(_, node)| (node, Highlight::HasNodes));
            lit.extend(
                all.chain(marked)
                    .filter_map(|(node, mark)| Some((from_one(source.line_of_node(node)?), mark))),
            );
        }
        Pane::Log => {
            let lines = detail.and_then(|detail| detail.log_lines.clone()).unwrap_or_default();
            let lines = lines.map(from_one).take_while(|line| *line < content.line_count());
            lit.extend(lines.map(|line| (line, Highlight::Step)));
        }
        Pane::DagText if let Some(step) = step => {
            let edits: BTreeMap<NodeId, &Edit> =
                step.edits().iter().filter_map(|edit| Some((edit.node_id()?, edit))).collect();
            for (line, nodes) in content.nodes.iter().enumerate() {
                match nodes.first().and_then(|id| edits.get(id)) {
                    Some(edit) if edit.before().is_some() => lit.push((line, Highlight::Changed)),
                    Some(_) => lit.push((line, Highlight::Added)),
                    None => {}
                }
            }
        }
        Pane::Schedule if let Some(detail) = detail => {
            for (line, unit) in units_in_order(recording).into_iter().enumerate() {
                if detail.picked == Some(unit) {
                    lit.push((line, Highlight::Step));
                } else if detail.ready.contains(&unit) {
                    lit.push((line, Highlight::Ready));
                }
            }
        }
        Pane::MachineCode if let Some(detail) = detail => {
            lit.extend(detail.emitted.clone().map(|line| (line, Highlight::Step)));
        }
        _ => {}
    }
    if matches!(pane, Pane::Schedule | Pane::MachineCode) {
        selection = selection
            .and_then(|id| query::follow(recording, id, cursor.step_index(), cursor.last_step()));
    }
    let selected = content
        .nodes
        .iter()
        .enumerate()
        .filter(|(_, nodes)| selection.is_some_and(|id| nodes.contains(&id)));
    lit.extend(selected.map(|(line, _)| (line, Highlight::Selected)));
    lit.sort_unstable();
    lit.into_iter().collect()
}

/// What a click on a line, counted from 0, leads to.
pub fn follow(
    pane: Pane,
    content: &Content,
    files: &Files,
    line: usize,
    cursor: &Cursor,
) -> Vec<Action> {
    let number = line as u32 + 1;
    match pane {
        Pane::Ir => {
            let number = content
                .input_lines
                .as_ref()
                .map_or(Some(number), |origins| origins.get(line).copied().flatten());
            let to_node = to_node(cursor, &|node| number.is_some() && node.ir_line() == number);
            // An instruction of a .mir file has no node.
            let to_line =
                cursor.trace().passes.iter().filter(|_| to_node.is_empty()).find_map(|passes| {
                    let line = passes
                        .lines
                        .iter()
                        .position(|line| Some(line.origin) == number.map(Origin::Input))?;
                    let place =
                        PassPlace { run: passes.lines[line].run as usize, line: Some(line as u32) };
                    Some(vec![Action::ShowPasses(
                        passes.function.clone(),
                        PassTarget::Place(place),
                    )])
                });
            to_line.unwrap_or(to_node)
        }
        Pane::Assembly => {
            let found = dagscope_passes::instruction_at(&content.text, line, &|name| {
                cursor.trace().has_function(name)
            });
            Vec::from_iter(found.map(|(function, instruction)| {
                Action::ShowPasses(function.into(), PassTarget::Printed(instruction))
            }))
        }
        Pane::Source if let Some(source) = &files.source.shown => {
            to_node(cursor, &source.comes_from(number))
        }
        Pane::Log => Vec::from_iter(own_first(cursor).find_map(|(dag, recording)| {
            let mut lines = recording.steps().map(|step| step.detail.as_ref()?.log_lines.as_ref());
            let step =
                lines.position(|lines| lines.is_some_and(|lines| lines.contains(&number)))?;
            Some(Action::GoTo { dag, step })
        })),
        _ => {
            let Some(&node) = content.nodes.get(line).and_then(|nodes| nodes.last()) else {
                return Vec::new();
            };
            // A unit or an instruction is about the node as it was selected.
            let mut edits = cursor.recording().edits_of(node).filter(|_| pane != Pane::DagText);
            let last = edits.rfind(|(_, edit)| edit.after().is_some()).map_or(0, |(step, _)| step);
            vec![Action::Visit { step: last.max(cursor.step_index()), node }]
        }
    }
}

/// The DAG on show, then all of them.
fn own_first(cursor: &Cursor) -> impl Iterator<Item = (usize, &Arc<Recording>)> {
    let own = (cursor.dag_index(), cursor.recording());
    [own].into_iter().chain(cursor.trace().recordings.iter().enumerate())
}

/// Goes to the last node that comes from a line: here, or else where one was built.
fn to_node(cursor: &Cursor, comes_from: &dyn Fn(&Node) -> bool) -> Vec<Action> {
    let is_it = |node: &Node| !node.is_leaf() && comes_from(node);
    if let Some((id, _)) = cursor.dag().nodes().rfind(|(_, node)| is_it(node)) {
        return vec![Action::Reveal(id)];
    }
    let built = own_first(cursor).find_map(|(dag, recording)| {
        recording
            .stages()
            .first()
            .filter(|span| span.stage.kind() == StageKind::Build)?
            .steps
            .clone()
            .rev()
            .find_map(|step| {
                let mut edits = recording.step(step)?.edits().iter();
                let id = edits.rfind(|edit| edit.after().is_some_and(is_it))?.node_id()?;
                Some(vec![Action::GoTo { dag, step }, Action::Reveal(id)])
            })
    });
    built.unwrap_or_default()
}
