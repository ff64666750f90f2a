//! Control flow: the order of blocks, and the checks that need the whole function.

use super::{Block, BlockId, Function, Opcode, Span};

impl Function {
    /// The blocks, each after all that dominate it: the order in which LLVM selects them.
    pub fn reverse_post_order(&self) -> Vec<BlockId> {
        reverse_post_order(&self.blocks, BlockId(0))
    }

    /// Checks that phis cover their predecessors and that definitions dominate their uses.
    pub(super) fn check_flow(&self) -> Result<(), (Span, String)> {
        let dominance = Dominance::new(&self.blocks);
        // Parameters are defined before the entry's first instruction.
        let mut definitions = vec![(0, 0); self.locals.len()];
        for (block, position, instruction) in self.positions() {
            if let Some(result) = instruction.result {
                definitions[result.index()] = (block, position);
            }
        }
        for (block, position, instruction) in self.positions() {
            let check = |local: super::LocalId, block: usize, position: usize| {
                let (home, defined_at) = definitions[local.index()];
                if dominance.dominates(home, block) && (home != block || defined_at < position) {
                    return Ok(());
                }
                let name = &self.locals[local.index()].name;
                Err((instruction.span, format!("%{name} is not defined on every path to this use")))
            };
            if matches!(instruction.opcode, Opcode::Phi) {
                for (operand, from) in instruction.operands.iter().zip(&instruction.blocks) {
                    operand.local().map_or(Ok(()), |id| check(id, from.index(), usize::MAX))?;
                }
            } else {
                instruction.used_locals().try_for_each(|id| check(id, block, position))?;
            }
        }
        self.check_phis()
    }

    /// Each instruction with its block and its position there, from 1.
    pub fn positions(&self) -> impl Iterator<Item = (usize, usize, &super::Instruction)> {
        self.blocks.iter().enumerate().flat_map(|(index, block)| {
            (1..).zip(&block.instructions).map(move |(at, instruction)| (index, at, instruction))
        })
    }

    fn check_phis(&self) -> Result<(), (Span, String)> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (from, block) in (0..).map(BlockId).zip(&self.blocks) {
            for successor in block.successors() {
                if predecessors[successor.index()].last() != Some(&from) {
                    predecessors[successor.index()].push(from);
                }
            }
        }
        if let Some(from) = predecessors[0].first()
            && let Some(branch) = self.blocks[from.index()].instructions.last()
        {
            return Err((branch.span, "nothing may branch to the entry block".to_owned()));
        }
        for (block, predecessors) in self.blocks.iter().zip(&predecessors) {
            if let Some(phi) =
                block.phis().find(|phi| phi.blocks != *predecessors || phi.blocks.is_empty())
            {
                let message =
                    "a phi needs one value for each block that branches here, and no other";
                return Err((phi.span, message.to_owned()));
            }
        }
        Ok(())
    }
}

/// The blocks that `entry` reaches.
pub(super) fn reverse_post_order(blocks: &[Block], entry: BlockId) -> Vec<BlockId> {
    let mut seen = vec![false; blocks.len()];
    seen[entry.index()] = true;
    let mut path = vec![(entry, blocks[entry.index()].successors().iter())];
    let mut order = Vec::with_capacity(blocks.len());
    while let Some((block, successors)) = path.last_mut() {
        if let Some(&next) = successors.find(|next| !seen[next.index()]) {
            seen[next.index()] = true;
            path.push((next, blocks[next.index()].successors().iter()));
        } else {
            order.push(*block);
            path.pop();
        }
    }
    order.reverse();
    order
}

/// Each block's immediate dominator, both as positions in `order`, after Cooper, Harvey and Kennedy.
///
/// Unlike petgraph's version, it meets predecessors from the last to the first. That keeps the
/// common long row of checks that all branch to one exit from costing the square of its length.
fn immediate_dominators(blocks: &[Block], order: &[BlockId]) -> Vec<usize> {
    let mut positions = vec![0; blocks.len()];
    for (at, block) in order.iter().enumerate() {
        positions[block.index()] = at;
    }
    let mut predecessors = vec![Vec::new(); order.len()];
    for (at, block) in order.iter().enumerate().rev() {
        for successor in blocks[block.index()].successors() {
            predecessors[positions[successor.index()]].push(at);
        }
    }
    let mut parents = vec![0; order.len()];
    // The first round leaves out back edges, which come from blocks that have no parent yet.
    for round in 0.. {
        let mut changed = round == 0;
        for at in 1..order.len() {
            let known = predecessors[at].iter().copied().filter(|from| round > 0 || *from < at);
            let common = known.reduce(|mut a, mut b| {
                while a != b {
                    if a > b {
                        a = parents[a];
                    } else {
                        b = parents[b];
                    }
                }
                a
            });
            let parent = common.unwrap_or(0);
            changed |= std::mem::replace(&mut parents[at], parent) != parent;
        }
        if !changed {
            break;
        }
    }
    parents
}

/// The dominator tree, numbered so that each block's descendants form one range.
struct Dominance {
    ranges: Vec<std::ops::Range<usize>>,
}

impl Dominance {
    fn new(blocks: &[Block]) -> Self {
        let order = reverse_post_order(blocks, BlockId(0));
        let parents = immediate_dominators(blocks, &order);
        let edges = || (1..order.len()).map(|at| (order[parents[at]].index(), order[at].index()));

        let mut sizes = vec![1; blocks.len()];
        for (parent, child) in edges().rev() {
            sizes[parent] += sizes[child];
        }
        // Each range grows to its full size as the children are placed in it.
        let mut ranges = vec![0..1; blocks.len()];
        for (parent, child) in edges() {
            let start = ranges[parent].end;
            ranges[parent].end += sizes[child];
            ranges[child] = start..start + 1;
        }
        Self { ranges }
    }

    fn dominates(&self, above: usize, below: usize) -> bool {
        self.ranges[above].contains(&self.ranges[below].start)
    }
}

#[cfg(test)]
mod tests {
    use petgraph::algo::dominators::simple_fast;
    use petgraph::graph::{DiGraph, NodeIndex};

    use super::*;
    use crate::ir::{Instruction, TypeId};
    use dagscope_trace::isd::Flags;

    #[test]
    fn dominance_agrees_with_petgraph() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let count = random.u32(2..12);
            // An edge from some earlier block reaches each; the others go anywhere but the entry.
            let mut edges: Vec<(u32, u32)> = (1..count).map(|to| (random.u32(..to), to)).collect();
            edges.extend((0..count / 2).map(|_| (random.u32(..count), random.u32(1..count))));
            let block = |from| {
                let targets = edges.iter().filter(|edge| edge.0 == from);
                let branch = Instruction {
                    opcode: Opcode::Switch,
                    ty: TypeId::VOID,
                    operands: Vec::new(),
                    blocks: targets.map(|edge| BlockId(edge.1)).collect(),
                    flags: Flags::NONE,
                    result: None,
                    span: Span::default(),
                };
                Block { name: "".into(), instructions: vec![branch] }
            };
            let ours = Dominance::new(&(0..count).map(block).collect::<Vec<Block>>());
            let theirs = simple_fast(&DiGraph::<(), ()>::from_edges(&edges), NodeIndex::new(0));
            for below in 0..count as usize {
                let chain = theirs.dominators(NodeIndex::new(below)).unwrap();
                let mut expected: Vec<usize> = chain.map(NodeIndex::index).collect();
                expected.sort_unstable();
                let found = (0..count as usize).filter(|above| ours.dominates(*above, below));
                assert_eq!(found.collect::<Vec<usize>>(), expected, "{edges:?}");
            }
        }
    }
}
