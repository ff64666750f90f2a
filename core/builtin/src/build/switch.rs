//! A `switch` as a tree of compares, each in a block of its own. There are no jump tables.

use dagscope_trace::isd::{CondCode, Op, Vt, sign_extend};
use smallvec::smallvec;

use super::{Builder, Built};
use crate::dag::cause;
use crate::ir::Instruction;

/// So many ranges are tried in turn; more are halved first. LLVM draws the line here too.
const MAX_LINEAR_RANGES: usize = 3;

/// One compare, and the numbers of the blocks that follow it.
#[derive(Clone, Copy, Debug)]
pub(super) struct CaseBlock {
    bounds: Bounds,
    pub yes: u32,
    pub no: u32,
}

/// Values are read as signed.
#[derive(Clone, Copy, Debug)]
enum Bounds {
    Between(i128, i128),
    Below(i128),
}

/// Neighbouring cases that go to one block.
struct CaseCluster {
    low: i128,
    high: i128,
    target: u32,
}

/// The tests of a switch over `bits`, each with the number of its block. The first is in block
/// `number`, and the others are numbered from `first_free` on. There is none when every case goes
/// to the default.
pub(super) fn tests(
    switch: &Instruction,
    bits: u32,
    number: u32,
    first_free: u32,
) -> Vec<(u32, CaseBlock)> {
    let default = switch.blocks[0].0;
    let ranges = ranges(switch, bits);
    let mut subtrees = Vec::new();
    if !ranges.is_empty() {
        subtrees.push(&ranges[..]);
    }
    let mut tests = Vec::new();
    while let Some(&ranges) = subtrees.get(tests.len()) {
        let mut block_for = |ranges| {
            subtrees.push(ranges);
            first_free + subtrees.len() as u32 - 2
        };
        let test = if ranges.len() > MAX_LINEAR_RANGES {
            let (lower, upper) = ranges.split_at(ranges.len() / 2);
            let bounds = Bounds::Below(upper[0].low);
            CaseBlock { bounds, yes: block_for(lower), no: block_for(upper) }
        } else {
            let CaseCluster { low, high, target } = ranges[0];
            let no = if ranges.len() == 1 { default } else { block_for(&ranges[1..]) };
            CaseBlock { bounds: Bounds::Between(low, high), yes: target, no }
        };
        let own = (tests.len() as u32).checked_sub(1).map_or(number, |nth| first_free + nth);
        tests.push((own, test));
    }
    tests
}

fn ranges(switch: &Instruction, bits: u32) -> Vec<CaseCluster> {
    let cases = switch.operands.iter().zip(&switch.blocks).skip(1);
    let mut ranges: Vec<CaseCluster> = cases
        .filter(|(_, target)| **target != switch.blocks[0])
        .filter_map(|(case, target)| {
            let value = sign_extend(case.bits()?, bits);
            Some(CaseCluster { low: value, high: value, target: target.0 })
        })
        .collect();
    ranges.sort_unstable_by_key(|range| range.low);
    ranges.dedup_by(|next, kept| {
        let adjoins = next.target == kept.target && next.low - 1 == kept.high;
        if adjoins {
            kept.high = next.high;
        }
        adjoins
    });
    ranges
}

impl Builder<'_> {
    pub(super) fn switch(&mut self, instruction: &Instruction) -> Built {
        let Some(CaseBlock { bounds, yes, no }) = self.job.test else {
            self.jump(instruction.blocks[0].0);
            return (smallvec![], cause("build-switch", "has only one place to go."));
        };
        let mut value = self.scalar(&instruction.operands[0]);
        let (condition, bound, words) = match bounds {
            Bounds::Below(pivot) => (CondCode::Lt, pivot, format!("below {pivot}")),
            Bounds::Between(low, high) if low == high => (CondCode::Eq, low, low.to_string()),
            Bounds::Between(low, high) => {
                value = self.dag.with_constant(Op::Sub, value, low.cast_unsigned());
                (CondCode::Ule, high.wrapping_sub(low), format!("from {low} to {high}"))
            }
        };
        let bound = self.dag.constant(bound.cast_unsigned(), self.dag.ty(value));
        let holds = self.dag.setcc(Vt::I1, value, bound, condition);
        self.branch_on(holds, yes, no);
        let reason =
            format!("becomes compares, one a block. This one asks if the value is {words}.");
        (smallvec![], cause("build-switch", reason))
    }
}
