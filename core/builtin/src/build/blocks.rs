//! Plans a function: its blocks, and the virtual registers and phis that tie them together.

use dagscope_trace::isd::Vt;
use rustc_hash::FxHashMap;

use super::FunctionBuilder;
use super::switch::{self, CaseBlock};
use crate::call_plan::CallPlan;
use crate::dag::Extension;
use crate::function::{BlockInfo, FunctionInfo, Phi};
use crate::ir::{BlockId, Instruction, Opcode, Operand, Passing, TypeId};
use crate::parts::breakdown;

/// Where a block other than its own finds a local.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    /// No other block asks for it.
    None,
    /// Its parts are in the virtual registers from this one on.
    Registers(u32),
    /// It is the address of this frame object.
    Frame(u32),
}

/// One DAG to build.
#[derive(Debug)]
pub(super) struct PendingBlock<'a> {
    pub number: u32,
    /// The IR block. If its number differs, this is one of the further blocks of its `switch`.
    pub block: BlockId,
    /// The part of the `switch` that ends this DAG.
    pub test: Option<CaseBlock>,
    /// Constants that phis take from this block, each with the first register for it.
    pub phi_inputs: Vec<(&'a Operand, u32)>,
}

impl<'a> FunctionBuilder<'a> {
    pub(super) fn plan(&mut self) -> FunctionInfo {
        let function = self.function;
        let signature = &function.signature;
        let arguments: Vec<_> = signature.parameters.iter().flat_map(|p| self.passed(p)).collect();
        let results: Vec<_> = self.passed(&signature.result).collect();
        let mut info = FunctionInfo {
            name: function.name.as_str().into(),
            plan: CallPlan::new(self.target, &arguments, &results),
            ..FunctionInfo::default()
        };
        self.result_pointer = info.plan.result_pointer.map(|part| info.new_vreg(part.ty));
        self.find_homes(&mut info);
        for block in &function.blocks {
            let dests = block.phis().filter_map(|phi| match self.homes[phi.result?.index()] {
                Home::Registers(first) => Some((first..).take(self.part_types(phi.ty).count())),
                _ => None,
            });
            let phis = dests.flatten().map(|dest| Phi { dest, incoming: Vec::new() }).collect();
            info.blocks.push(BlockInfo { name: (*block.name).into(), phis });
        }
        for block in function.reverse_post_order() {
            self.plan_block(block, &mut info);
        }
        self.jobs.reverse();
        info
    }

    /// The scalars and vectors of a parameter or result, as the convention sees them.
    pub(super) fn passed(&self, passing: &Passing) -> impl Iterator<Item = (Vt, Extension)> {
        let extension = passing.extension;
        let leaves = self.leaves.of(passing.ty).iter();
        leaves.map(move |leaf| (leaf.ty, if leaf.ty.is_int() { extension } else { Extension::Any }))
    }

    /// The type of each register that a value takes.
    fn part_types(&self, ty: TypeId) -> impl Iterator<Item = Vt> {
        self.leaves.of(ty).iter().flat_map(|leaf| {
            let (part, count) = breakdown(self.target, leaf.ty);
            std::iter::repeat_n(part, count as usize)
        })
    }

    fn new_registers(&self, ty: TypeId, info: &mut FunctionInfo) -> u32 {
        let first = info.vregs.len() as u32;
        info.vregs.extend(self.part_types(ty));
        first
    }

    fn find_homes(&mut self, info: &mut FunctionInfo) {
        let function = self.function;
        self.homes = vec![Home::None; function.locals.len()];
        let mut defined_in = vec![0; function.locals.len()];
        let mut is_shared = vec![false; function.locals.len()];
        for (block, _, instruction) in function.positions() {
            let Some(result) = instruction.result else { continue };
            defined_in[result.index()] = block;
            is_shared[result.index()] = matches!(instruction.opcode, Opcode::Phi);
            if let Opcode::Alloca { element, align } = instruction.opcode {
                let types = &self.module.types;
                let count = instruction.operands.first().and_then(Operand::bits).unwrap_or(1);
                let size = types.size(element).saturating_mul(count as u64).max(1);
                let index = info.stack_temporary(size, align.unwrap_or(types.align(element)));
                self.homes[result.index()] = Home::Frame(index);
            }
        }
        for (block, _, instruction) in function.positions() {
            let is_read_later = match instruction.opcode {
                Opcode::Phi => true,
                Opcode::Switch => self.tests(instruction, 0, 0).len() > 1,
                _ => false,
            };
            for local in instruction.used_locals() {
                is_shared[local.index()] |= is_read_later || defined_in[local.index()] != block;
            }
        }
        for (index, local) in function.locals.iter().enumerate() {
            if is_shared[index] && self.homes[index] == Home::None {
                self.homes[index] = Home::Registers(self.new_registers(local.ty, info));
            }
        }
    }

    fn tests(&self, switch: &Instruction, number: u32, first_free: u32) -> Vec<(u32, CaseBlock)> {
        let bits = self.module.types.bits(switch.operands[0].ty) as u32;
        switch::tests(switch, bits, number, first_free)
    }

    fn plan_block(&mut self, id: BlockId, info: &mut FunctionInfo) {
        let block = &self.function.blocks[id.index()];
        let tests = match block.instructions.last() {
            Some(last) if matches!(last.opcode, Opcode::Switch) => {
                self.tests(last, id.0, info.blocks.len() as u32)
            }
            _ => Vec::new(),
        };
        let mut edges: Vec<(u32, u32)> = match &tests[..] {
            [] => block.successors().iter().map(|to| (to.0, id.0)).collect(),
            tests => tests
                .iter()
                .flat_map(|(from, test)| [(test.yes, *from), (test.no, *from)])
                .collect(),
        };
        edges.sort_unstable();
        edges.dedup();
        let phi_inputs = self.feed_phis(id, &edges, info);

        let mut tests = tests.into_iter();
        let test = tests.next().map(|(_, test)| test);
        self.jobs.push(PendingBlock { number: id.0, block: id, test, phi_inputs });
        for (number, test) in tests {
            info.blocks.push(BlockInfo { name: (*block.name).into(), phis: Vec::new() });
            self.jobs.push(PendingBlock {
                number,
                block: id,
                test: Some(test),
                phi_inputs: Vec::new(),
            });
        }
    }

    /// Adds what `block` gives to its successors' phis. `edges` holds sorted pairs of a successor
    /// and the part of `block` that branches there. Returns the values that need a copy first.
    fn feed_phis(
        &self,
        block: BlockId,
        edges: &[(u32, u32)],
        info: &mut FunctionInfo,
    ) -> Vec<(&'a Operand, u32)> {
        let mut inputs = Vec::new();
        let mut numbers = FxHashMap::default();
        for edges in edges.chunk_by(|a, b| a.0 == b.0) {
            let number = edges[0].0 as usize;
            let Some(successor) = self.function.blocks.get(number) else { continue };
            let mut sources = Vec::new();
            for operand in successor.phis().filter_map(|phi| phi.incoming(block)) {
                let mut copy = || {
                    let first = self.new_registers(operand.ty, info);
                    inputs.push((operand, first));
                    first
                };
                let first = match (operand.local().map(|id| self.homes[id.index()]), operand.bits())
                {
                    (Some(Home::Registers(first)), _) => first,
                    (_, Some(bits)) => *numbers.entry((operand.ty, bits)).or_insert_with(copy),
                    _ => copy(),
                };
                sources.extend((first..).take(self.part_types(operand.ty).count()));
            }
            for (phi, source) in info.blocks[number].phis.iter_mut().zip(sources) {
                phi.incoming.extend(edges.iter().map(|edge| (source, edge.1)));
            }
        }
        inputs
    }
}
