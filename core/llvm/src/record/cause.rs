//! Naming a step: after the C++ function that decided on it, where the stack shows one.

use dagscope_trace::{Cause, DagStage, StackFrame};

/// Code that builds, rewires or reports on behalf of its caller, by class or by method.
const HELPER_CLASSES: &[&str] = &["SelectionDAG::", "std::", "function_ref<", "sys::"];
const HELPER_METHODS: &[&str] = &[
    "CombineTo",
    "CommitTargetLoweringOpt",
    "ReplaceNode",
    "ReplaceNodeWithValue",
    "ReplaceUses",
    "ReplaceValueWith",
    "deleteAndRecombine",
    "operator()",
    "report_fatal_error",
    "llvm_unreachable_internal",
    "CannotYetSelect",
    "UpdateChains",
    "MorphNode",
];

/// Code that only passes a node on. If nothing inside it has a frame, that was inlined.
const DISPATCHERS: &[&str] =
    &["visit", "combine", "Run", "run", "Select", "SelectCode", "SelectCodeCommon"];

/// A cause with this stack. It is called `otherwise` unless the stack names the code that decided.
pub(super) fn cause(
    stage: DagStage,
    stack: Vec<StackFrame>,
    otherwise: &str,
    reason: &str,
) -> Cause {
    let decider = decider(stage, &stack);
    let name = decider
        .filter(|frame| !frame.is_unnamed)
        .map(method)
        .filter(|name| !name.is_empty() && !DISPATCHERS.contains(name));
    let named = Cause::new(name.unwrap_or(otherwise), reason);
    let location = decider.and_then(|frame| frame.location.clone());
    Cause { location, stack, ..named }
}

fn decider(stage: DagStage, stack: &[StackFrame]) -> Option<&StackFrame> {
    let is_handler = |frame: &&StackFrame| match stage {
        DagStage::Build => {
            let name = method(frame);
            name == "LowerArguments"
                || name.strip_prefix("visit").is_some_and(|rest| !rest.is_empty())
        }
        DagStage::LegalizeTypes | DagStage::LegalizeTypes2 => {
            frame.function.contains("Res_") || frame.function.contains("Op_")
        }
        _ => false,
    };
    let is_helper = |frame: &StackFrame| {
        HELPER_CLASSES.iter().any(|class| frame.function.starts_with(class))
            || HELPER_METHODS.contains(&method(frame))
    };
    // A frame with no name that `SelectionDAG` called is one of its own helpers.
    let mut inside = stack[..stack.len().saturating_sub(1)].iter();
    let first = inside.rposition(|frame| frame.function.starts_with(HELPER_CLASSES[0]));
    let first =
        first.filter(|at| stack[..*at].iter().all(|frame| is_helper(frame) || frame.is_unnamed));
    let candidates = || stack[first.unwrap_or(0)..].iter().filter(|frame| !is_helper(frame));
    candidates().find(is_handler).or_else(|| candidates().next())
}

/// The last part of a function's name, without template arguments.
fn method(frame: &StackFrame) -> &str {
    let name = &*frame.function;
    let name = if name.ends_with('>') { name.split('<').next().unwrap_or(name) } else { name };
    name.rsplit("::").next().unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(stage: DagStage, stack: &[&str]) -> String {
        let frame = |name: &&str| StackFrame {
            function: (*name).into(),
            location: None,
            is_unnamed: name.contains("+0x"),
        };
        cause(stage, stack.iter().map(frame).collect(), "unnamed", "").name.to_string()
    }

    #[test]
    fn a_step_is_named_after_the_code_that_decided() {
        let fold = [
            "SelectionDAG::InsertNode",
            "SelectionDAG::getIndexedStore",
            "DAGCombiner::CombineToPostIndexedLoadStore",
            "DAGCombiner::visitSTORE",
            "SelectionDAG::Combine",
        ];
        assert_eq!(name(DagStage::Combine2, &fold), "CombineToPostIndexedLoadStore");
        let split = [
            "SelectionDAG::getNode",
            "DAGTypeLegalizer::SplitInteger",
            "DAGTypeLegalizer::ExpandIntRes_MUL",
            "SelectionDAG::LegalizeTypes",
        ];
        assert_eq!(name(DagStage::LegalizeTypes, &split), "ExpandIntRes_MUL");
    }

    #[test]
    fn a_name_further_out_is_not_passed_off_as_the_deciders() {
        let stripped = ["SelectionDAG::getNode", "libLLVM.so+0x12", "TargetLowering::LowerCallTo"];
        assert_eq!(name(DagStage::LegalizeOps, &stripped), "unnamed");
        let inlined = ["SelectionDAG::getNode", "DAGCombiner::visit", "SelectionDAG::Combine"];
        assert_eq!(name(DagStage::Combine1, &inlined), "unnamed");
    }
}
