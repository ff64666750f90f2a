//! `ill-formed`: a node that breaks its opcode's type rules.
//!
//! The rules are those that `SelectionDAG::getNode` asserts, which a release build never checks. They
//! are looser than those of the built-in pipeline's rule files.

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{
    DagStage, Evidence, Finding, FindingKind, FindingNode, Node, NodeClass, Severity, Trace,
};

use super::{is_first_dump, name_maker};

pub(super) fn find(trace: &Trace, dag: usize) -> Vec<Finding> {
    let recording = &trace.recordings[dag];
    let mut nodes: Vec<Option<&Node>> = Vec::new();
    // Selection changes nodes in place, one before the other.
    for span in
        recording.stages().iter().take_while(|span| span.stage.in_dag() < Some(DagStage::Select))
    {
        for (index, step) in recording.steps_in(span.steps.clone()) {
            let made = || {
                step.edits().iter().filter_map(|edit| Some((edit, edit.node_id()?, edit.after()?)))
            };
            for (_, id, node) in made() {
                nodes.resize(nodes.len().max(id.index() + 1), None);
                nodes[id.index()] = Some(node);
            }
            // Halfway through a stage, a log may have given a node another's operands.
            for (_, id, node) in made()
                .filter(|(edit, ..)| matches!(edit.evidence(), Evidence::Observed | Evidence::Dump))
            {
                let Some(rule) = Typed::of(node, &nodes).and_then(|typed| typed.broken_rule())
                else {
                    continue;
                };
                let line = recording.dag_after(index).line(id).unwrap_or_default();
                let mut finding = Finding::new(
                    FindingKind::IllFormed,
                    Severity::Error,
                    format!("`{line}` is ill-formed: {rule}."),
                );
                finding.step = Some(index);
                finding.nodes.push(FindingNode::new(id, node));
                if !is_first_dump(recording, index) {
                    name_maker(&mut finding, recording, index);
                }
                // What is made of it next is no fault of its own.
                return vec![finding];
            }
        }
    }
    Vec::new()
}

/// A generic node whose first result and all of whose operands have known types.
struct Typed {
    op: Op,
    ty: Vt,
    operands: smallvec::SmallVec<[Vt; 4]>,
    /// Its last operand, if that is a constant.
    index: Option<i128>,
}

impl Typed {
    fn of(node: &Node, nodes: &[Option<&Node>]) -> Option<Self> {
        let (op, ty) = (node.op()?, node.result_type(0).filter(|ty| ty.is_data())?);
        let producer = |value: &dagscope_trace::Value| {
            (*nodes.get(value.node.index())?).filter(|it| it.class() != NodeClass::Placeholder)
        };
        let index = producer(node.operands().last()?)?.payload().integer();
        let types = node.operands().iter().map(|value| {
            producer(value)?
                .result_type(value.result)
                .filter(|ty| !matches!(ty, Vt::Other(_) | Vt::Untyped))
        });
        Some(Self { op, ty, operands: types.collect::<Option<_>>()?, index })
    }

    fn broken_rule(&self) -> Option<String> {
        use Op::*;
        let (ty, operands) = (self.ty, &self.operands[..]);
        let (int, float) = (|ty: Vt| ty.element().is_int(), |ty: Vt| ty.element().is_float());
        let same_lanes = |other: Vt| other.with_element(Vt::I1) == ty.with_element(Vt::I1);
        let width = |ty: Vt| ty.element().bits();
        let all_alike = || operands.iter().all(|operand| *operand == ty);
        let fits_a_lane = |scalar: Vt, vector: Vt| {
            scalar == vector.element()
                || (scalar.is_int() && int(vector) && width(scalar) > width(vector))
        };
        let (holds, rule) = match (self.op, operands) {
            (
                Add | Sub | Mul | Sdiv | Udiv | Srem | Urem | Mulhs | Mulhu | And | Or | Xor | Smin
                | Smax | Umin | Umax,
                _,
            )
            | (
                Uaddsat | Saddsat | Usubsat | Ssubsat | Abs | Bswap | Bitreverse | SmulLohi
                | UmulLohi,
                _,
            )
            | (Uaddo | Saddo | Usubo | Ssubo | Umulo | Smulo, _) => {
                (int(ty) && all_alike(), "its operands must be integers of its own type")
            }
            (Fadd | Fsub | Fmul | Fdiv | Frem | Fma, _) => {
                (float(ty) && all_alike(), "its operands must be floats of its own type")
            }
            (Freeze, _) => (all_alike(), "it must keep the type"),
            (Shl | Srl | Sra | Rotl | Rotr, &[value, amount]) => (
                value == ty && int(ty) && int(amount) && (!ty.is_vector() || amount == ty),
                "it must keep the type, and a vector's amount must have it too",
            ),
            (SignExtend | ZeroExtend | AnyExtend, &[from]) => (
                int(ty) && int(from) && same_lanes(from) && width(from) <= width(ty),
                "it must widen integers, lane for lane",
            ),
            (Truncate, &[from]) => (
                int(ty) && int(from) && same_lanes(from) && width(from) >= width(ty),
                "it must narrow integers, lane for lane",
            ),
            (FpExtend, &[from]) => (
                float(ty) && float(from) && same_lanes(from) && width(from) <= width(ty),
                "it must widen floats, lane for lane",
            ),
            (FpRound, &[from, ..]) => (
                float(ty) && float(from) && same_lanes(from) && width(from) >= width(ty),
                "it must narrow floats, lane for lane",
            ),
            (Bitcast, &[from]) => (
                from.bits() == ty.bits() && is_scalable(from) == is_scalable(ty),
                "it must keep the size",
            ),
            (Setcc, &[left, right, _]) => (
                left == right && same_lanes(left),
                "its operands must have one type, with as many lanes as it has",
            ),
            (Select | Vselect, &[test, yes, no]) => (
                [yes, no] == [ty; 2] && (self.op == Select || same_lanes(test)),
                "it must choose between values of its own type, lane for lane",
            ),
            (SelectCc, &[left, right, yes, no, _]) => (
                left == right && [yes, no] == [ty; 2],
                "it must compare values of one type, and choose between values of its own",
            ),
            (BuildPair, &[low, high]) => {
                (low == high && ty.bits() == 2 * low.bits(), "its operands must be its two halves")
            }
            (BuildVector, &[first, ..]) => {
                let fills =
                    operands.len() == ty.lanes() as usize && operands.iter().all(|it| *it == first);
                (
                    fills && fits_a_lane(first, ty),
                    "it must have an operand for each lane, all of one type that fills a lane",
                )
            }
            (ScalarToVector | SplatVector, &[scalar]) => (
                ty.is_vector() && !scalar.is_vector() && width(scalar) >= width(ty),
                "it must fill a lane",
            ),
            (ConcatVectors, &[first, ..]) => {
                // The type legalizer joins promoted parts for a moment.
                let adds_up = first.lanes() as usize * operands.len() == ty.lanes() as usize;
                (
                    adds_up && operands.iter().all(|it| *it == first),
                    "its operands must have one type, and its lanes among them",
                )
            }
            (VectorShuffle, _) => {
                (ty.is_vector() && all_alike(), "its operands must have its own type")
            }
            (InsertVectorElt, &[vector, scalar, _]) => (
                vector == ty && !scalar.is_vector() && width(scalar) >= width(ty),
                "it must keep the type, and fill a lane",
            ),
            (ExtractVectorElt, &[vector, _]) => (
                vector.is_vector() && !ty.is_vector() && width(ty) >= width(vector),
                "it must be at least as wide as a lane",
            ),
            (ExtractSubvector, &[whole, _]) => {
                (self.is_part(ty, whole), "it must be a part of the vector, with the same elements")
            }
            (InsertSubvector, &[whole, part, _]) => (
                whole == ty && self.is_part(part, whole),
                "the part must lie within the vector, with the same elements",
            ),
            (op, &[from]) if op.extension_in_register().is_some() => (
                from.is_vector() && from.bits() <= ty.bits() && from.lanes() > ty.lanes(),
                "it must have fewer lanes, and be no smaller",
            ),
            _ => return None,
        };
        (!holds).then(|| {
            let mut names: Vec<String> =
                operands.iter().filter(|ty| ty.is_data()).map(Vt::to_string).collect();
            names.dedup();
            format!("it makes {ty} of {}, but {rule}", names.join(", "))
        })
    }

    /// A fixed vector may lie anywhere in a scalable one.
    fn is_part(&self, part: Vt, whole: Vt) -> bool {
        let end = self.index.unwrap_or(0) + i128::from(part.lanes());
        let fits = if is_scalable(part) == is_scalable(whole) {
            end <= whole.lanes().into()
        } else {
            is_scalable(whole)
        };
        part.is_vector() && whole.is_vector() && part.element() == whole.element() && fits
    }
}

fn is_scalable(ty: Vt) -> bool {
    matches!(ty, Vt::Vector { is_scalable: true, .. })
}
