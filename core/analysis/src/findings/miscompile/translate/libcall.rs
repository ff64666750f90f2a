//! Calls that stand for an operation, where libcalls are known to be regular.

use dagscope_semantics::routine::{Model, Routine};
use dagscope_trace::isd::{CondCode, Flags, Op, Vt};
use dagscope_trace::{Dag, EdgeKind, Node, NodeId, Payload, Value};
use smallvec::smallvec;

use super::{NodeParts, Results, Slots, Translator, scalar};
use crate::findings::miscompile::key;
use crate::findings::miscompile::tape::{Kind, Slot};

impl Translator<'_> {
    /// A call to a known routine with all its arguments in registers. Its glue carries the result.
    pub(super) fn libcall(&mut self, parts: &NodeParts<'_>) -> Option<Results> {
        if !self.target.facts.libcalls_are_regular {
            return None;
        }
        let routine = Routine::named(callee(self.dag, parts.node)?)?;
        let mut copies: Vec<(NodeId, &Node)> = glued_above(self.dag, parts.node)
            .map(|(glue, node)| (glue.node, node))
            .take_while(|(_, node)| node.is(Op::CopyToReg))
            .collect();
        copies.reverse();
        if !self.passes_nothing_on_the_stack(copies.first()?.1) {
            return None;
        }
        let copied = |(_, copy): &(NodeId, &Node)| self.slot_of(*copy.operands().get(2)?);
        let registers: Slots = copies.iter().map(copied).collect::<Option<_>>()?;
        let each =
            routine.parameter.bits().div_ceil(self.type_of(registers[0]).bits().max(1)) as usize;
        if registers.len() != each * routine.arity {
            return None;
        }

        let mut arguments = Slots::new();
        for pieces in registers.chunks(each) {
            let whole = self.joined(pieces)?;
            arguments.push(self.part(whole, 0, routine.parameter));
        }
        self.libcall_arguments.extend(copies.iter().map(|(id, _)| *id));
        Some((smallvec![], Some(self.returned(routine.model, arguments))))
    }

    /// What a register holds after a libcall; `None` if this is no such read.
    pub(super) fn libcall_result(&mut self, parts: &NodeParts<'_>, ty: Vt) -> Option<Slot> {
        if !self.target.facts.libcalls_are_regular {
            return None;
        }
        let mut above = glued_above(self.dag, parts.node);
        let mut offset = 0;
        // This also takes the end of the call sequence.
        for (_, read) in above.by_ref().take_while(|(_, node)| node.is(Op::CopyFromReg)) {
            offset += scalar(read.result_type(0)?)?.bits();
        }
        let (glue, _) = above.next().filter(|(_, call)| callee(self.dag, call).is_some())?;
        Some(match self.slot_of(glue) {
            Some(result) => self.part(result, offset, ty),
            // The call and its arguments are outputs, so states that are compared share them.
            None => self.push(Kind::Input(key((glue.node, offset))), ty),
        })
    }

    /// Whether this first copy follows the start of a call sequence that reserves no bytes.
    fn passes_nothing_on_the_stack(&self, copy: &Node) -> bool {
        let start = copy.operands().first().and_then(|chain| self.dag.node(chain.node));
        let start = start.filter(|start| start.types() == [Vt::Chain, Vt::Glue]);
        let size = start.and_then(|start| start.operands().iter().find_map(|v| self.slot_of(*v)));
        size.is_some_and(|size| matches!(self.tape.operations[size].kind, Kind::Constant(0)))
    }

    fn returned(&mut self, model: Model, arguments: Slots) -> Slot {
        let outcomes: &[(CondCode, i8)] = match model {
            Model::Node(op, ty) => return self.operation(op, ty, 0, Flags::NONE, arguments),
            Model::Order { for_nan } => {
                &[(CondCode::Olt, -1), (CondCode::Ogt, 1), (CondCode::Uo, for_nan)]
            }
            Model::Unordered => &[(CondCode::Uo, 1)],
        };
        let mut result = self.constant(0, Vt::I32);
        for &(condition, number) in outcomes {
            let holds = self.test(arguments[0], condition, arguments[1]);
            let number = self.constant(number as u128, Vt::I32);
            result = self.compute(Op::Select, Vt::I32, &[holds, number, result]);
        }
        result
    }
}

/// The routine that a node calls by name.
fn callee<'a>(dag: &'a Dag, call: &Node) -> Option<&'a str> {
    let mut operands = call.operands().iter().filter_map(|value| dag.node(value.node));
    let symbol = operands.find(|node| node.is(Op::TargetExternalSymbol))?;
    match symbol.payload() {
        Payload::Symbol { name, .. } if call.types() == [Vt::Chain, Vt::Glue] => Some(name),
        _ => None,
    }
}

/// The nodes that are glued before this one, nearest first, each with its glue.
pub(super) fn glued_above<'a>(
    dag: &'a Dag,
    node: &'a Node,
) -> impl Iterator<Item = (Value, &'a Node)> {
    /// More registers than any call uses.
    const MAX_GLUED: usize = 64;
    let above = |node: &Node| {
        let glue =
            *node.operands().last().filter(|last| dag.edge_kind(**last) == EdgeKind::Glue)?;
        Some((glue, dag.node(glue.node)?))
    };
    std::iter::successors(above(node), move |(_, node)| above(node)).take(MAX_GLUED)
}
