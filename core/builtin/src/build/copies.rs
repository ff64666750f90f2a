//! `memcpy`, `memmove` and `memset`: loads and stores when they are few, else a call.

use dagscope_trace::Value;
use dagscope_trace::isd::{Op, Vt};
use smallvec::smallvec;

use super::{Builder, Built};
use crate::dag::{Extension, Memory, Operands, cause};
use crate::ir::{Call, Instruction};

/// A pointer, and what is known of the memory there.
pub(super) type Region = (Value, Memory);

impl Builder<'_> {
    /// A call of the intrinsic for `routine`, which is `memcpy`, `memmove` or `memset`.
    pub(super) fn bulk_memory(
        &mut self,
        instruction: &Instruction,
        call: &Call,
        routine: &str,
    ) -> Built {
        let operands = self.all_values(&instruction.operands);
        let volatile = instruction.operands.last().is_some_and(|flag| flag.bits() != Some(0));
        let region = |index: usize| {
            let align = call.signature.parameters[index].align.unwrap_or(1);
            (operands[index], self.memory_at(&instruction.operands[index], align, volatile))
        };
        let (to, from) = (region(0), region(1));
        let stores = if routine == "memset" {
            self.fill(&to, operands[1], operands[2])
        } else {
            self.copy(routine, &to, &from, operands[2])
        };
        let limit = self.shared.target.inline_stores;
        let reason = match stores {
            Some(0) => "makes no node: its length is 0.".to_owned(),
            Some(1) => "has a known length, and is done in place with one store.".to_owned(),
            Some(count) => format!("has a known length, and is done in place with {count} stores."),
            None if self.dag.as_constant(operands[2]).is_none() => {
                format!("calls {routine}, since its length is not known.")
            }
            None => format!("calls {routine}, since it would take more than {limit} stores."),
        };
        (smallvec![], cause(&format!("build-{routine}"), reason))
    }

    /// Copies `length` bytes. Tells how many stores it took, unless it called `routine`.
    pub(super) fn copy(
        &mut self,
        routine: &str,
        to: &Region,
        from: &Region,
        length: Value,
    ) -> Option<usize> {
        let Some(pieces) = self.pieces(length, to.1.align.min(from.1.align)) else {
            self.call_routine(routine, [to.0, from.0, length]);
            return None;
        };
        let mut chain = self.memory_chain();
        let loads = pieces.iter().map(|&(ty, offset)| {
            let pointer = self.dag.offset_pointer(from.0, offset);
            self.dag.load(ty, chain, pointer, from.1.part(ty, offset))
        });
        let (values, mut chains): (Operands, Operands) = loads.unzip();
        // Regions that may overlap are read whole before they are written.
        if routine == "memmove" && !chains.is_empty() {
            chain = self.dag.token_factor(&std::mem::take(&mut chains));
        }
        for (&(ty, offset), value) in pieces.iter().zip(values) {
            let pointer = self.dag.offset_pointer(to.0, offset);
            chains.push(self.dag.store(chain, value, pointer, to.1.part(ty, offset)));
        }
        self.follow(&chains);
        Some(pieces.len())
    }

    fn fill(&mut self, to: &Region, byte: Value, length: Value) -> Option<usize> {
        let Some(pieces) = self.pieces(length, to.1.align) else {
            let byte = self.dag.resize(byte, self.shared.target.c_int(), Extension::Zero);
            self.call_routine("memset", [to.0, byte, length]);
            return None;
        };
        let chain = self.memory_chain();
        let widest = pieces.first().map_or(Vt::I8, |piece| piece.0);
        let mut pattern = self.dag.resize(byte, widest, Extension::Zero);
        if widest != Vt::I8 {
            pattern = self.dag.with_constant(Op::Mul, pattern, u128::MAX / 0xff);
        }
        let stores = pieces.iter().map(|&(ty, offset)| {
            let value = self.dag.get(Op::Truncate, ty, &[pattern]);
            let pointer = self.dag.offset_pointer(to.0, offset);
            self.dag.store(chain, value, pointer, to.1.part(ty, offset))
        });
        let stores: Operands = stores.collect();
        self.follow(&stores);
        Some(stores.len())
    }

    /// The type and offset of each access, widest first, if the target allows that many.
    fn pieces(&self, length: Value, align: u32) -> Option<Vec<(Vt, u32)>> {
        let target = self.shared.target;
        let length = u32::try_from(self.dag.as_constant(length)?).ok()?;
        let register = target.widest_integer().bytes();
        let widest = if target.misaligned { register } else { register.min(align) };
        let mut pieces = Vec::new();
        let mut offset = 0;
        while offset < length {
            if pieces.len() == target.inline_stores as usize {
                return None;
            }
            let size = 1 << widest.min(length - offset).ilog2();
            pieces.push((Vt::Int(8 * size), offset));
            offset += size;
        }
        Some(pieces)
    }

    fn call_routine(&mut self, routine: &str, [to, from, length]: [Value; 3]) {
        let length = self.dag.resize(length, self.shared.target.pointer, Extension::Zero);
        let arguments = [to, from, length].map(|value| (value, Extension::Any));
        let chain = self.memory_chain();
        let callee = self.calls().routine(routine);
        let (_, chain) = self.calls().call(chain, callee, &arguments, &[]);
        self.dag.set_root(chain);
    }
}
