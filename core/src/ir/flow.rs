//! Control flow: the order of blocks, and the checks that need the whole function.

use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};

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
    fn positions(&self) -> impl Iterator<Item = (usize, usize, &super::Instruction)> {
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

/// The dominator tree, numbered so that each block's descendants form one range.
struct Dominance {
    ranges: Vec<std::ops::Range<usize>>,
}

impl Dominance {
    fn new(blocks: &[Block]) -> Self {
        let mut graph =
            DiGraph::<(), ()>::from_edges((0..).zip(blocks).flat_map(|(from, block): (u32, _)| {
                block.successors().iter().map(move |to| (from, to.0))
            }));
        if graph.node_count() == 0 {
            graph.add_node(());
        }
        let tree = dominators::simple_fast(&graph, NodeIndex::new(0));
        let parent = |block: &BlockId| tree.immediate_dominator(NodeIndex::new(block.index()));
        let order = reverse_post_order(blocks, BlockId(0));
        let edges = || order.iter().filter_map(|id| Some((parent(id)?.index(), id.index())));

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
