//! Checks the DAG at the end of a stage, so that a faulty rule is caught near where it fired.

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{Failure, FailureKind, NodeId};
use smallvec::SmallVec;

use super::dag::Dag;
use super::legalize;
use super::target::Target;

/// What a stage promises. Every promise includes a well-formed DAG.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Promise {
    WellFormed,
    LegalTypes,
    LegalOperations,
}

/// The failure names the first faulty node, and counts the others.
pub(super) fn verify(dag: &Dag, target: &Target, promise: Promise) -> Result<(), Box<Failure>> {
    let order = dag.topological_order();
    let mut is_placed = vec![false; dag.id_limit()];
    let mut faults = order.into_iter().filter_map(|id| {
        let fault = check_edges(dag, id, &is_placed)
            .or_else(|| check_types(dag, id))
            .or_else(|| check_promise(dag, target, id, promise));
        is_placed[id.index()] = true;
        Some((id, fault?))
    });
    let Some((id, fault)) = faults.next() else { return Ok(()) };
    let line = dag.recording().last_dag().line(id).unwrap_or_default();
    let more = match faults.count() {
        0 => String::new(),
        count => format!(" ({count} more nodes are faulty)"),
    };
    let message = format!("after {}, the verifier finds that `{line}` {fault}{more}", dag.stage());
    Err(Failure::new(FailureKind::Crash, message, Some(id)).into())
}

fn check_edges(dag: &Dag, id: NodeId, is_placed: &[bool]) -> Option<&'static str> {
    let node = &dag[id];
    for (index, value) in node.operands.iter().enumerate() {
        if !dag.contains(value.node) || value.result as usize >= dag[*value].types.len() {
            return Some("uses a value that does not exist");
        }
        if !is_placed[value.node.index()] {
            return Some("depends on itself");
        }
        if dag.ty(*value) == Vt::Glue
            && (index + 1 < node.operands.len() || dag.use_count(*value) > 1)
        {
            return Some("takes glue that has another user, or not as its last operand");
        }
    }
    let uses_agree = node.uses().iter().all(|slot| {
        let operand = dag[slot.user].operands.get(slot.operand as usize);
        dag.contains(slot.user) && operand.is_some_and(|value| value.node == id)
    });
    if uses_agree { None } else { Some("has a use list that disagrees with its users") }
}

fn check_types(dag: &Dag, id: NodeId) -> Option<&'static str> {
    use Op::*;
    let node = &dag[id];
    if node.op.arity().is_some_and(|arity| arity != node.operands.len()) {
        return Some("has the wrong number of operands");
    }
    let ty = *node.types.first()?;
    let of = |at: usize| dag.ty(node.operands[at]);
    let fits = match node.op {
        Load => {
            of(0) == Vt::Chain && node.memory().is_some_and(|memory| memory.ty.bits() <= ty.bits())
        }
        Store => {
            of(0) == Vt::Chain
                && node.memory().is_some_and(|memory| memory.ty.bits() <= of(1).bits())
        }
        Br | Brcond | BrCc => of(0) == Vt::Chain,
        op => {
            let operands: SmallVec<[Vt; 5]> = (0..node.operands.len()).map(of).collect();
            op.accepts(ty, &operands, node.operands.last().and_then(|last| dag.as_type(*last)))
        }
    };
    if fits { None } else { Some("has operands of the wrong type") }
}

fn check_promise(dag: &Dag, target: &Target, id: NodeId, promise: Promise) -> Option<&'static str> {
    match promise {
        Promise::LegalTypes if !legalize::has_legal_types(dag, target, id) => {
            Some("has an illegal type")
        }
        Promise::LegalOperations if legalize::must_be_rewritten(dag, target, id) => {
            Some("is an illegal operation")
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use dagscope_trace::Value;

    use super::*;
    use crate::dag::{Memory, Payload, Printer};
    use crate::{BuiltinOptions, load};

    /// What the verifier says of a DAG that stores the value which `make` builds on a loaded `i32`.
    fn complaint(promise: Promise, make: impl FnOnce(&mut Dag, Value) -> NodeId) -> String {
        let target = load::load(&BuiltinOptions::default(), None).unwrap().target;
        let mut dag = Dag::new("f".into(), "entry".into(), Printer::new(target.vocabulary()));
        let (slot, memory) = (dag.frame_index(0), Memory::new(Vt::I32, 4, ""));
        let (loaded, chain) = dag.load(Vt::I32, Dag::ENTRY, slot, memory.clone());
        let value = Value::new(make(&mut dag, loaded), 0);
        let root = dag.store(chain, value, slot, memory);
        dag.set_root(root);
        dag.step("build", "", None);
        verify(&dag, &target, promise).err().map(|failure| failure.message).unwrap_or_default()
    }

    #[test]
    fn a_promise_is_checked_only_when_made() {
        let widen = |dag: &mut Dag, x| dag.node(Op::ZeroExtend, &[Vt::I64], &[x]);
        assert_eq!(complaint(Promise::WellFormed, widen), "");
        assert!(complaint(Promise::LegalTypes, widen).ends_with("has an illegal type"));
        let count = |dag: &mut Dag, x| dag.node(Op::Ctpop, &[Vt::I32], &[x]);
        assert_eq!(complaint(Promise::LegalTypes, count), "");
        assert!(complaint(Promise::LegalOperations, count).ends_with("is an illegal operation"));
    }

    #[test]
    fn wrong_types_shared_glue_and_cycles_are_found() {
        let mistyped = |dag: &mut Dag, x| dag.node(Op::Add, &[Vt::I64], &[x, x]);
        assert!(complaint(Promise::WellFormed, mistyped).contains("wrong type"));
        let shared = |dag: &mut Dag, x| {
            let types = [Vt::I32, Vt::Glue];
            let carry = Value::new(dag.node(Op::Addc, &types, &[x, x]), 1);
            let first = Value::new(dag.node(Op::Adde, &types, &[x, x, carry]), 0);
            dag.node(Op::Adde, &types, &[first, x, carry])
        };
        assert!(complaint(Promise::WellFormed, shared).contains("glue that has another user"));
        let cyclic = |dag: &mut Dag, x| {
            let inner = dag.binary(Op::Add, x, x);
            let outer = dag.binary(Op::Mul, inner, x);
            dag.morph(inner.node, Op::Add, &[Vt::I32], &[outer, x], Payload::None)
        };
        assert!(complaint(Promise::WellFormed, cyclic).contains("depends on itself"));
    }
}
