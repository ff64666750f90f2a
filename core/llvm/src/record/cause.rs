//! Naming a step: after the C++ function that decided on it, where the stack shows one.

use std::sync::Arc;

use dagscope_trace::{Cause, DagStage, StackFrame, StepDetail};
use rustc_hash::{FxHashMap, FxHashSet};

use super::event::RawFrame;
use super::symbols::Stacks;

/// Code that builds, rewires or reports on behalf of its caller, by class or by method.
const HELPER_CLASSES: &[&str] = &["SelectionDAG::", "std::", "function_ref<", "sys::"];
/// The same by file: in a build with only line tables, a call that was inlined has no class.
const HELPER_FILES: &[&str] = &["/SelectionDAG.cpp", "/SelectionDAG.h", "/ADT/", "/include/c++/"];
const HELPER_METHODS: &[&str] = &[
    "CombineTo",
    "CommitTargetLoweringOpt",
    "ReplaceNode",
    "ReplaceNodeWithValue",
    "ReplaceUses",
    "ReplaceValueWith",
    "deleteAndRecombine",
    "report_fatal_error",
    "llvm_unreachable_internal",
    "CannotYetSelect",
    "UpdateChains",
    "MorphNode",
];

/// Code that only passes a node on. If nothing inside it has a frame, that was inlined.
const DISPATCHERS: &[&str] =
    &["visit", "combine", "Run", "run", "Select", "SelectCode", "SelectCodeCommon"];

/// Where in llc something happened, by the probe's numbers of stacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Site {
    Stack(u32),
    /// The target's combine has just returned to this stack.
    TargetFold {
        function: u64,
        callers: u32,
    },
    /// Somewhere within the generic combiner's `visit…` that is on this stack.
    VisitOn(u32),
}

/// The causes of one run. Steps of many DAGs share each.
#[derive(Default)]
pub(super) struct Causes {
    pub stacks: Stacks,
    sites: FxHashMap<(DagStage, Option<Site>), Known>,
    key: String,
    details: FxHashSet<Arc<StepDetail>>,
}

#[derive(Default)]
struct Known {
    /// With no reason, and with no name if the stack gives none.
    bare: Cause,
    /// By name and reason.
    worded: FxHashMap<Box<str>, Arc<Cause>>,
}

impl Causes {
    /// What a stack says of the code that decided. The name is empty if it says nothing.
    pub fn at(&mut self, stage: DagStage, stack: &[RawFrame]) -> Cause {
        bare_cause(stage, self.stacks.resolve(stack))
    }

    pub fn has_name(&mut self, stage: DagStage, site: Site) -> bool {
        !self.known(stage, Some(site)).bare.name.is_empty()
    }

    /// The cause is called `otherwise` unless the site names the code that decided.
    pub fn of(
        &mut self,
        stage: DagStage,
        site: Option<Site>,
        otherwise: &str,
        reason: &str,
    ) -> Arc<Cause> {
        let mut key = std::mem::take(&mut self.key);
        let Known { bare, worded } = self.known(stage, site);
        let name = if bare.name.is_empty() { otherwise } else { &bare.name };
        key.clear();
        key.extend([name, "\n", reason]);
        let cause = worded.get(key.as_str()).cloned().unwrap_or_else(|| {
            let name = if bare.name.is_empty() { otherwise.into() } else { bare.name.clone() };
            let cause = Arc::new(Cause { name, reason: reason.into(), ..bare.clone() });
            worded.insert(key.as_str().into(), Arc::clone(&cause));
            cause
        });
        self.key = key;
        cause
    }

    /// Most DAGs are small, so their picks and instructions have the same few numbers.
    pub fn shared_detail(&mut self, detail: StepDetail) -> Arc<StepDetail> {
        self.details.get(&detail).cloned().unwrap_or_else(|| {
            let shared = Arc::new(detail);
            self.details.insert(Arc::clone(&shared));
            shared
        })
    }

    fn known(&mut self, stage: DagStage, site: Option<Site>) -> &mut Known {
        let stacks = &mut self.stacks;
        self.sites.entry((stage, site)).or_insert_with(|| {
            let frames = site.map(|site| frames_at(site, stacks)).unwrap_or_default();
            Known { bare: bare_cause(stage, frames), ..Known::default() }
        })
    }
}

fn frames_at(site: Site, stacks: &mut Stacks) -> Vec<StackFrame> {
    match site {
        Site::Stack(stack) => stacks.frames(stack),
        Site::TargetFold { function, callers } => {
            let own = stacks.resolve(&[RawFrame { address: function, function }]).pop();
            own.into_iter().chain(stacks.frames(callers)).collect()
        }
        Site::VisitOn(stack) => {
            let mut frames = stacks.frames(stack);
            let is_visit = |frame: &StackFrame| {
                frame.function.strip_prefix("DAGCombiner::visit").is_some_and(|it| !it.is_empty())
            };
            let mut frames =
                frames.split_off(frames.iter().rposition(is_visit).unwrap_or(frames.len()));
            // Its line is that of a fold that came to nothing.
            frames.iter_mut().take(1).for_each(|visit| visit.location = None);
            frames
        }
    }
}

fn bare_cause(stage: DagStage, stack: Vec<StackFrame>) -> Cause {
    let decider = decider(stage, &stack);
    let name = decider.filter(|frame| !frame.is_unnamed).map(StackFrame::method);
    Cause {
        name: name.filter(|name| !DISPATCHERS.contains(&name.as_str())).unwrap_or_default().into(),
        location: decider.and_then(|frame| frame.location.clone()),
        stack: stack.into(),
        ..Cause::default()
    }
}

fn decider(stage: DagStage, stack: &[StackFrame]) -> Option<&StackFrame> {
    let is_handler = |frame: &&StackFrame| match stage {
        DagStage::Build => {
            let name = frame.method();
            name == "LowerArguments"
                || name.strip_prefix("visit").is_some_and(|rest| !rest.is_empty())
        }
        DagStage::LegalizeTypes | DagStage::LegalizeTypes2 => {
            frame.function.contains("Res_") || frame.function.contains("Op_")
        }
        _ => false,
    };
    let is_helper = |frame: &StackFrame| {
        let file = frame.location.as_ref().map_or("", |location| &location.file);
        HELPER_CLASSES.iter().any(|class| frame.function.starts_with(class))
            || HELPER_FILES.iter().any(|part| file.contains(part))
            || HELPER_METHODS.contains(&frame.method().as_str())
            || frame.method().is_empty()
    };
    // A frame with no name that `SelectionDAG` called is one of its own helpers.
    let mut inside = stack[..stack.len().saturating_sub(1)].iter();
    let first = inside.rposition(|frame| frame.function.starts_with(HELPER_CLASSES[0]));
    let first =
        first.filter(|at| stack[..*at].iter().all(|frame| is_helper(frame) || frame.is_unnamed));
    let candidates = || stack[first.unwrap_or(0)..].iter().filter(|frame| !is_helper(frame));
    candidates().find(is_handler).or_else(|| candidates().next())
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
        bare_cause(stage, stack.iter().map(frame).collect()).name.to_string()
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
    fn a_lambda_goes_by_the_function_that_it_is_in() {
        for lambda in [
            "DAGCombiner::visitOR(SDNode*)::{lambda(SDValue)#2}::operator()",
            "DAGCombiner::visitOR(SDNode*)::$_3::operator()<SmallVector<int, 4u> >",
            "operator()",
            "operator()<SDValue>",
        ] {
            let stack = ["SelectionDAG::getNode", lambda, "DAGCombiner::visitOR"];
            assert_eq!(name(DagStage::Combine1, &stack), "visitOR", "{lambda}");
        }
    }

    #[test]
    fn a_helper_that_was_inlined_is_known_by_its_file() {
        let frames = [("InsertNode", "/s/SelectionDAG.cpp"), ("visitADD", "/s/DAGCombiner.cpp")];
        let frames = frames.map(|(name, file)| StackFrame {
            function: name.into(),
            location: Some(dagscope_trace::Location::line(file, 1)),
            is_unnamed: false,
        });
        assert_eq!(&*bare_cause(DagStage::Combine1, frames.into()).name, "visitADD");
    }

    #[test]
    fn a_name_further_out_is_not_passed_off_as_the_deciders() {
        let stripped = ["SelectionDAG::getNode", "libLLVM.so+0x12", "TargetLowering::LowerCallTo"];
        assert_eq!(name(DagStage::LegalizeOps, &stripped), "");
        let inlined = ["SelectionDAG::getNode", "DAGCombiner::visit", "SelectionDAG::Combine"];
        assert_eq!(name(DagStage::Combine1, &inlined), "");
    }
}
