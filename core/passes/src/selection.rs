//! Where a function's passes meet its graphs: the instructions that selection left.

use dagscope_trace::{FunctionPasses, NodeId, Origin, Trace};
use rustc_hash::FxHashMap;

use crate::generic::last_lines;

/// An instruction, both as a line of the passes and as one of a recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Selected {
    pub line: u32,
    /// An index into the trace's recordings, and one into that one's instructions.
    pub dag: usize,
    pub instruction: usize,
}

impl Selected {
    /// In the order of their lines.
    pub fn all(trace: &Trace, passes: &FunctionPasses) -> Vec<Self> {
        let own = (0..trace.recordings.len())
            .filter(|dag| trace.recordings[*dag].function == passes.function);
        let (generic, dags): (Vec<usize>, Vec<usize>) =
            own.partition(|dag| trace.recordings[*dag].is_generic());
        let emitted = (0..).zip(&passes.lines).filter_map(|(line, own)| match own.origin {
            Origin::Emitted(dag, instruction) => Some(Self {
                line,
                dag: *dags.get(dag as usize)?,
                instruction: instruction as usize,
            }),
            _ => None,
        });
        let mut all = Vec::from_iter(emitted);
        let by_block: FxHashMap<Option<u32>, usize> =
            generic.into_iter().map(|dag| (trace.recordings[dag].block_number, dag)).collect();
        for (block, lines) in last_lines(passes) {
            let Some(&dag) = by_block.get(&Some(block)) else { continue };
            all.extend(lines.into_iter().enumerate().map(|(instruction, line)| Self {
                line,
                dag,
                instruction,
            }));
        }
        all.retain(|it| it.instruction < trace.recordings[it.dag].instructions.len());
        all.sort_by_key(|it| it.line);
        all
    }

    /// The one that a line comes from, or is.
    pub fn behind(all: &[Self], passes: &FunctionPasses, line: u32) -> Option<Self> {
        let mut forms =
            std::iter::successors(Some(line), |line| passes.line(*line).origin.earlier_line());
        forms.find_map(|line| all.binary_search_by_key(&line, |it| it.line).ok()).map(|at| all[at])
    }

    pub fn node(self, trace: &Trace) -> Option<NodeId> {
        trace.recordings[self.dag].instructions[self.instruction].node
    }
}
