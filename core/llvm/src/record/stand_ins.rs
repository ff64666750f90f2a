//! Keeping what the probe says stands for what, with the nodes that this needs and the DAG lacks.

use dagscope_trace::{Manner, Node, NodeId, StandIn, Value};
use rustc_hash::FxHashSet;

use super::mirror::Mirror;

#[derive(Default)]
pub(super) struct StandIns {
    /// Those of the open step, whose number is not known yet.
    open: Vec<StandIn>,
    ir_nodes: Vec<(NodeId, Node)>,
    ir_count: u32,
    /// The nodes of the DAG that the recording has among its hidden ones.
    kept: FxHashSet<NodeId>,
}

impl StandIns {
    pub fn add_ir_node(&mut self, node: Node) {
        self.ir_nodes.push((NodeId(NodeId::FIRST_OF_IR.0 + self.ir_count), node));
        self.ir_count += 1;
    }

    pub fn add(&mut self, old: Value, manner: Manner, parts: [Value; 2]) {
        if self.open.iter().all(|known| known.old != old) {
            self.open.push(StandIn { step: 0, old, manner, parts });
        }
    }

    /// Each old value of the open step, with each part that stands for it.
    pub fn parts(&self) -> impl Iterator<Item = (Value, Value)> {
        let of_the_dag = self.open.iter().filter(|it| it.old.node < NodeId::FIRST_OF_IR);
        of_the_dag.flat_map(|it| it.parts.map(|part| (it.old, part)))
    }

    pub fn discard(&mut self) {
        self.open.clear();
    }

    /// Gives those of the open step to the last step that was committed.
    pub fn commit(&mut self, mirror: &mut Mirror) {
        let is_known = |id: NodeId| mirror.node(id).is_some();
        self.open.retain(|it| it.parts.iter().all(|part| is_known(part.node)));
        let Some(step) = mirror.recorder.recording().step_count().checked_sub(1) else { return };
        let mut hidden = std::mem::take(&mut self.ir_nodes);
        let operands = hidden.iter().flat_map(|(_, node)| node.operands());
        let mut needed: Vec<NodeId> =
            operands.chain(self.open.iter().flat_map(|it| &it.parts)).map(|it| it.node).collect();
        while let Some(id) = needed.pop() {
            if let Some(node) =
                mirror.node(id).filter(|_| !mirror.is_shown(id) && self.kept.insert(id))
            {
                needed.extend(node.operands().iter().map(|operand| operand.node));
                hidden.push((id, node.clone()));
            }
        }
        let recording = mirror.recorder.recording_mut();
        recording.hidden.append(&mut hidden);
        recording
            .stand_ins
            .extend(self.open.drain(..).map(|it| StandIn { step: step as u32, ..it }));
    }
}
