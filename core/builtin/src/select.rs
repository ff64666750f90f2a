//! Instruction selection: from the root up, each node becomes the instructions of the first
//! pattern that matches it. LLVM's `SelectionDAGISel::DoInstructionSelection`.
//!
//! Users go first, so a pattern sees its operands unselected and may fold them in. Afterwards only
//! instructions, register copies, token factors and leaves that go into instructions are left.

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{Cause, Failure, FailureKind, Monitor, NodeId, StepDetail};

use super::budget::check_cancel;
use super::dag::{Dag, Operands, Payload, cause};
use super::rules::{RuleKind, Rules};
use super::target::{Standard, Target};

pub(crate) fn run(
    dag: &mut Dag,
    target: &Target,
    rules: &Rules,
    monitor: &Monitor,
) -> Result<(), Box<Failure>> {
    for id in dag.topological_order().into_iter().rev() {
        if !dag.contains(id) || !needs_selection(dag[id].op) {
            continue;
        }
        check_cancel(monitor)?;
        let mut attempts = Vec::new();
        let cause = rules
            .select(dag, target, id, &mut attempts)
            .or_else(|| select_standard(dag, id))
            .ok_or_else(|| cannot_select(dag, target, rules, id))?;
        let detail =
            (!attempts.is_empty()).then(|| StepDetail { attempts, ..StepDetail::default() });
        dag.step_with(cause, Some(id), detail);
    }
    Ok(())
}

fn needs_selection(op: Op) -> bool {
    use Op::*;
    !matches!(
        op,
        Machine(_)
            | EntryToken
            | TokenFactor
            | CopyFromReg
            | CopyToReg
            | TargetConstant
            | TargetConstantFp
            | TargetGlobalAddress
            | TargetExternalSymbol
            | TargetFrameIndex
            | TargetConstantPool
            | BasicBlock
            | Register
            | ValueType
            | Condition
    )
}

/// The nodes that every target selects alike.
fn select_standard(dag: &mut Dag, id: NodeId) -> Option<Cause> {
    let (types, mut operands): (_, Operands) = (dag[id].types.clone(), dag[id].operands.clone());
    let (standard, cause) = match dag[id].op {
        Op::AssertSext | Op::AssertZext => {
            dag.replace_node(id, &operands[..1]);
            return Some(cause("drop-assertion", "It only told the combiner about the high bits."));
        }
        Op::Undef => {
            (Standard::ImplicitDef, cause("undef", "Any register will do, whatever it holds."))
        }
        Op::Freeze => {
            (Standard::Copy, cause("freeze", "A register holds one value for all its readers."))
        }
        Op::CallseqStart => {
            (Standard::CallStackDown, cause("call-frame", "Room is made for the stack arguments."))
        }
        Op::CallseqEnd => {
            (Standard::CallStackUp, cause("call-frame-end", "The stack arguments are given up."))
        }
        _ => return None,
    };
    if types[0] == Vt::Chain {
        // An instruction takes its chain after its other operands.
        operands[..3].rotate_left(1);
    }
    dag.morph(id, standard.op(), &types, &operands, Payload::None);
    Some(cause)
}

fn cannot_select(dag: &Dag, target: &Target, rules: &Rules, id: NodeId) -> Failure {
    let recorded = dag.recording().last_dag().line(id);
    let node = recorded.unwrap_or_else(|| dag.op_name(dag[id].op).to_owned());
    let mut failure =
        Failure::new(FailureKind::CannotSelect, format!("Cannot select: {node}"), Some(id));
    failure.attempts = rules.attempts(dag, target, RuleKind::Pattern, id);
    failure
}
