//! Questions about nodes, their uses and their order.

use dagscope_trace::isd::{CondCode, Op, Vt, sign_extend};
use dagscope_trace::{NodeId, Value};
use rustc_hash::FxHashSet;

use super::{Access, Dag, Operands, Payload, Use, Vocabulary};

impl Dag {
    pub fn root(&self) -> Value {
        self.root
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        &self.printer.vocabulary
    }

    /// The name of any opcode, the target's included.
    pub fn op_name(&self, op: Op) -> &str {
        self.printer.op_name(op)
    }

    /// One more than the largest [`NodeId::index`] so far.
    pub fn id_limit(&self) -> usize {
        self.nodes.len()
    }

    /// Whether the node has not been removed.
    pub fn contains(&self, id: NodeId) -> bool {
        !self[id].removed
    }

    /// Every node, oldest first.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        self.ids_from(0)
    }

    /// The nodes made since [`Self::id_limit`] was `first`, oldest first.
    pub fn ids_from(&self, first: usize) -> impl DoubleEndedIterator<Item = NodeId> {
        (first as u32..self.nodes.len() as u32).map(NodeId).filter(|id| self.contains(*id))
    }

    pub fn ty(&self, value: Value) -> Vt {
        self[value].types[value.result as usize]
    }

    pub fn results(&self, id: NodeId) -> Operands {
        (0..self[id].types.len() as u32).map(|result| Value::new(id, result)).collect()
    }

    /// A node's first result of this type, such as its chain or its glue.
    pub fn result_of_type(&self, id: NodeId, ty: Vt) -> Option<Value> {
        let result = self[id].types.iter().position(|own| *own == ty)?;
        Some(Value::new(id, result as u32))
    }

    /// The first `N` operands of `value`, if it is the first result of an `op`.
    pub fn operands_if<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        let node = &self[value];
        if node.op == op && value.result == 0 { node.operands.first_chunk().copied() } else { None }
    }

    /// The bits of an integer constant.
    pub fn as_constant(&self, value: Value) -> Option<u128> {
        match (self[value].op, &self[value].payload) {
            (Op::Constant | Op::TargetConstant, Payload::Bits(bits)) => Some(*bits),
            _ => None,
        }
    }

    /// An integer constant, read as signed.
    pub fn as_signed(&self, value: Value) -> Option<i128> {
        Some(sign_extend(self.as_constant(value)?, self.ty(value).bits()))
    }

    pub fn as_condition(&self, value: Value) -> Option<CondCode> {
        match self[value].payload {
            Payload::Condition(condition) => Some(condition),
            _ => None,
        }
    }

    /// The type that a `ValueType` operand names.
    pub fn as_type(&self, value: Value) -> Option<Vt> {
        match self[value].payload {
            Payload::Type(ty) => Some(ty),
            _ => None,
        }
    }

    /// A generic load or store, unless it is indexed.
    pub fn access(&self, id: NodeId) -> Option<Access> {
        let node = &self[id];
        let memory = node.memory().filter(|memory| memory.indexing.is_none())?;
        let (stored, pointer) = match (node.op, &node.operands[..]) {
            (Op::Load, &[_, pointer, _]) => (None, pointer),
            (Op::Store, &[_, value, pointer, _]) => (Some(value), pointer),
            _ => return None,
        };
        let ty = stored.map_or(node.types[0], |value| self.ty(value));
        Some(Access { chain: node.operands[0], pointer, stored, ty, memory: memory.clone() })
    }

    /// The two terms of a sum with a constant.
    pub fn base_and_offset(&self, sum: Value) -> Option<(Value, i128)> {
        let [base, offset] = self.operands_if(sum, Op::Add)?;
        Some((base, self.as_signed(offset)?))
    }

    /// The operand slots that hold this one result.
    pub fn uses_of(&self, value: Value) -> impl Iterator<Item = Use> {
        let uses = self[value].uses.iter().copied();
        uses.filter(move |slot| self[slot.user].operands[slot.operand as usize] == value)
    }

    /// How many operand slots hold this result; being the root counts as one.
    pub fn use_count(&self, value: Value) -> usize {
        self[value].use_counts[value.result as usize] as usize + usize::from(self.root == value)
    }

    pub fn has_one_use(&self, value: Value) -> bool {
        self.use_count(value) == 1
    }

    /// The node whose glue this one takes.
    pub fn glued_operand(&self, id: NodeId) -> Option<NodeId> {
        self[id].operands.last().filter(|last| self.ty(**last) == Vt::Glue).map(|glue| glue.node)
    }

    /// The node that takes this one's glue.
    fn glued_user(&self, id: NodeId) -> Option<NodeId> {
        let glue = self.result_of_type(id, Vt::Glue).filter(|glue| self.use_count(*glue) > 0)?;
        self.uses_of(glue).next().map(|slot| slot.user)
    }

    /// A search for a predecessor gives up after so many nodes, as LLVM's does.
    pub const MAX_SEARCH: usize = 8192;

    /// Whether `later` is `earlier` or must run after it; `None` if the search gave up.
    ///
    /// With `through_glue`, glue is also followed from its producer to its user, since the
    /// scheduler will make one unit of the two.
    pub fn depends_on(&self, later: NodeId, earlier: NodeId, through_glue: bool) -> Option<bool> {
        let mut seen = FxHashSet::from_iter([later]);
        let mut pending = vec![later];
        while let Some(id) = pending.pop() {
            if id == earlier {
                return Some(true);
            }
            if seen.len() > Self::MAX_SEARCH {
                return None;
            }
            let glued = if through_glue { self.glued_user(id) } else { None };
            let next = self[id].operands.iter().map(|value| value.node).chain(glued);
            pending.extend(next.filter(|next| seen.insert(*next)));
        }
        Some(false)
    }

    /// Every node, each after its operands unless they lie on a cycle, and otherwise oldest first.
    pub fn topological_order(&self) -> Vec<NodeId> {
        let mut order = Vec::new();
        let mut seen = vec![false; self.nodes.len()];
        let mut path: Vec<(NodeId, usize)> = Vec::new();
        for start in self.ids() {
            if !std::mem::replace(&mut seen[start.index()], true) {
                path.push((start, 0));
            }
            while let Some((id, operand)) = path.pop() {
                let Some(next) = self[id].operands.get(operand) else {
                    order.push(id);
                    continue;
                };
                path.push((id, operand + 1));
                if !std::mem::replace(&mut seen[next.node.index()], true) {
                    path.push((next.node, 0));
                }
            }
        }
        order
    }
}
