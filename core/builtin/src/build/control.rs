//! Phis, branches and returns.

use dagscope_trace::Value;
use dagscope_trace::isd::{Op, Vt};
use smallvec::smallvec;

use super::blocks::Home;
use super::{Builder, Built};
use crate::calls::copy_from;
use crate::dag::{Dag, Payload, Register, cause};
use crate::ir::Instruction;

impl Builder<'_> {
    pub(super) fn phi(&mut self, instruction: &Instruction) -> Built {
        let place = match instruction.result.map(|id| self.shared.homes[id.index()]) {
            Some(Home::Registers(first)) => format!("the virtual register %{first}"),
            _ => "a virtual register".to_owned(),
        };
        let reason = format!("makes no node: its value arrives in {place}, which its users read.");
        (smallvec![], cause("build-phi", reason))
    }

    pub(super) fn ret(&mut self, instruction: &Instruction) -> Built {
        let values =
            instruction.operands.first().map(|value| self.values(value)).unwrap_or_default();
        let pointer = self.shared.target.pointer;
        let room = self
            .shared
            .result_pointer
            .map(|vreg| copy_from(self.dag, Dag::ENTRY, Register::Virtual(vreg), pointer));
        // Results in memory are stores, so loads have to come first.
        if room.is_some() {
            self.memory_chain();
        }
        let chain = self.control_chain();
        let root = self.calls().ret(chain, &values, room);
        self.dag.set_root(root);
        let reason = if values.is_empty() {
            "becomes the target's return node, at the end of the chain."
        } else if room.is_some() {
            "has too many parts for the return registers, so they are stored where the caller's \
             hidden pointer says."
        } else {
            "copies its value to the return registers. Glue keeps the copies next to the return."
        };
        (smallvec![], cause("build-ret", reason))
    }

    pub(super) fn branch(&mut self, instruction: &Instruction) -> Built {
        let reason = match (&instruction.operands[..], &instruction.blocks[..]) {
            ([condition], [yes, no]) => {
                let condition = self.scalar(condition);
                self.branch_on(condition, yes.0, no.0);
                if self.falls_into(yes.0) {
                    "becomes a brcond and a br. The condition is inverted, so that the br goes to \
                     the next block and can be dropped later."
                } else {
                    "becomes a brcond to the first block and a br to the second."
                }
            }
            (_, blocks) => {
                self.jump(blocks[0].0);
                if self.falls_into(blocks[0].0) {
                    "needs no node, since that block comes next."
                } else {
                    "becomes a br, at the end of the chain."
                }
            }
        };
        let copies = match self.job.phi_inputs[..] {
            [] => "",
            _ => " Constants that phis take from here are first copied to virtual registers.",
        };
        (smallvec![], cause("build-br", format!("{reason}{copies}")))
    }

    pub(super) fn unreachable(&mut self) -> Built {
        let root = self.control_chain();
        self.dag.set_root(root);
        (smallvec![], cause("build-unreachable", "makes no node: control never gets here."))
    }

    pub(super) fn jump(&mut self, to: u32) {
        let mut root = self.leaving_chain();
        if !self.falls_into(to) {
            let block = self.block(to);
            root = self.dag.get(Op::Br, Vt::Chain, &[root, block]);
        }
        self.dag.set_root(root);
    }

    pub(super) fn branch_on(&mut self, mut condition: Value, mut yes: u32, mut no: u32) {
        if self.falls_into(yes) {
            condition = self.dag.not(condition);
            std::mem::swap(&mut yes, &mut no);
        }
        let operands = [self.leaving_chain(), condition, self.block(yes)];
        let operands = [self.dag.get(Op::Brcond, Vt::Chain, &operands), self.block(no)];
        let root = self.dag.get(Op::Br, Vt::Chain, &operands);
        self.dag.set_root(root);
    }

    fn falls_into(&self, block: u32) -> bool {
        block == self.job.number + 1
    }

    /// The chain for a branch, after the copies that the successors' phis need.
    fn leaving_chain(&mut self) -> Value {
        for &(operand, first) in &self.job.phi_inputs {
            let values = self.values(operand);
            self.export(&values, first);
        }
        self.control_chain()
    }

    fn block(&mut self, number: u32) -> Value {
        let name = self.info.blocks[number as usize].name.clone();
        self.dag.leaf(Op::BasicBlock, Vt::Chain, Payload::Block { number, name })
    }
}
