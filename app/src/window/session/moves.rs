//! The actions that move a cursor or its selection, in either run of a comparison.

use dagscope_trace::NodeId;

use crate::window::action::Action;
use crate::window::canvas::CameraTarget;
use crate::window::model::cursor::Cursor;
use crate::window::model::place::opening_step;

/// Returns where the camera is to go, if the action has a say in that.
pub fn apply(cursor: &mut Cursor, action: Action) -> Option<CameraTarget> {
    match action {
        Action::Seek(step) => cursor.seek(step),
        Action::GoTo { dag, step } => cursor.go_to(dag, step),
        Action::ShowDag(dag) => cursor.go_to(dag, opening_step(cursor.trace(), dag)),
        Action::ShowFinding(index) => {
            cursor.select(None);
            cursor.show_finding(index);
            return Some(CameraTarget::Initial);
        }
        Action::MarkRange { from, to } => {
            cursor.range_from = Some(from);
            cursor.seek(to);
        }
        Action::Select(id) => cursor.select(id),
        Action::Reveal(id) => return Some(reveal(cursor, id)),
        Action::Visit { step, node } => {
            cursor.seek(step);
            return Some(reveal(cursor, node));
        }
        Action::MarkMatch(marks) => {
            let place = marks.as_ref().map(|marks| (marks.step, marks.node));
            cursor.mark_match(marks.map(|marks| *marks));
            let (step, node) = place?;
            cursor.seek(step);
            // A finding's card stays in view only while the node's panel is shut.
            if cursor.has_selection() {
                cursor.select(Some(node));
            }
            return Some(CameraTarget::Node(node));
        }
        Action::Expand(id) if let Some(focus) = &mut cursor.view.focus => focus.expanded.push(id),
        Action::ClearFocus => cursor.clear_focus(),
        Action::SetInput(value, text) => cursor.run.set_input(value, text),
        _ => {}
    }
    None
}

/// Selects a node, first going to the step that made it if it does not exist at this one.
fn reveal(cursor: &mut Cursor, id: NodeId) -> CameraTarget {
    if cursor.node(id).is_none() {
        let made = cursor.recording().edits_of(id).next().map(|(step, _)| step);
        cursor.seek(made.unwrap_or(cursor.step_index()));
    }
    cursor.select(Some(id));
    CameraTarget::Node(id)
}

/// The selection and the last pin on another node.
pub fn path_ends(cursor: &Cursor) -> Option<Vec<NodeId>> {
    let selected = cursor.selection()?;
    Some(vec![selected, cursor.pins().flatten().filter(|pin| *pin != selected).last()?])
}
