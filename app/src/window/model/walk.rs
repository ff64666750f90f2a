//! Walking the graph by keyboard.

use dagscope_trace::NodeId;

use super::cursor::Cursor;

/// The nodes that the last move chose among, so that a sideways move can take another.
#[derive(Default)]
pub struct Walk {
    alternatives: Vec<NodeId>,
}

impl Walk {
    pub fn operand(&mut self, cursor: &Cursor, index: Option<usize>) -> Option<NodeId> {
        let Some(id) = cursor.selection() else { return start(cursor) };
        let operands: Vec<NodeId> =
            cursor.node(id)?.operands().iter().map(|value| value.node).collect();
        let has_box = |id: &&NodeId| cursor.node(**id).is_some_and(|node| !node.is_leaf());
        let chosen = *index.map_or(operands.iter().find(has_box), |index| operands.get(index))?;
        self.remember(operands.into_iter());
        Some(chosen)
    }

    pub fn user(&mut self, cursor: &Cursor) -> Option<NodeId> {
        let Some(id) = cursor.selection() else { return start(cursor) };
        let uses = cursor.users().of(id);
        let chosen = uses.first()?.user;
        self.remember(uses.iter().map(|used| used.user));
        Some(chosen)
    }

    pub fn sibling(&self, cursor: &Cursor) -> Option<NodeId> {
        let at = self.alternatives.iter().position(|id| Some(*id) == cursor.selection())?;
        let mut others =
            self.alternatives.iter().cycle().skip(at + 1).take(self.alternatives.len());
        others.find(|id| cursor.dag().node(**id).is_some()).copied()
    }

    fn remember(&mut self, nodes: impl Iterator<Item = NodeId>) {
        let mut seen = std::collections::HashSet::new();
        self.alternatives = nodes.filter(|id| seen.insert(*id)).collect();
    }
}

/// Where a walk begins: at the culprit, at what the step made or was about, or at the root.
fn start(cursor: &Cursor) -> Option<NodeId> {
    let culprit =
        cursor.finding_here().and_then(|index| cursor.trace().findings[index].nodes.first());
    let step = cursor.step();
    let made =
        step.and_then(|step| step.replacements().first()).map(|replacement| replacement.new.node);
    let candidates = [
        culprit.map(|node| node.id),
        made,
        step.and_then(|step| step.subject),
        cursor.dag().root().map(|root| root.node),
    ];
    let present = candidates.into_iter().flatten().find(|id| cursor.dag().node(*id).is_some());
    present.or_else(|| Some(cursor.dag().nodes().next_back()?.0))
}
