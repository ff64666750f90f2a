//! The nodes for an operand: constants, and locals of this block or another.

use std::fmt::Write;

use dagscope_trace::Value;
use dagscope_trace::isd::{Op, Vt};
use smallvec::smallvec;

use super::Builder;
use super::blocks::Home;
use crate::calls::copy_from;
use crate::dag::{Dag, Extension, Operands, Payload, Register};
use crate::ir::{self, GlobalId, LocalId, Operand, TypeId};
use crate::parts::{breakdown, join, split};

impl Builder<'_> {
    /// The value type of a scalar or vector.
    pub(super) fn vt(&self, ty: TypeId) -> Vt {
        self.shared.leaves.of(ty)[0].ty
    }

    /// The value of a scalar or vector operand.
    pub(super) fn scalar(&mut self, operand: &Operand) -> Value {
        self.values(operand)[0]
    }

    /// The values of all operands, end to end.
    pub(super) fn all_values(&mut self, operands: &[Operand]) -> Operands {
        operands.iter().flat_map(|operand| self.values(operand)).collect()
    }

    /// One value for each scalar or vector in the operand.
    pub(super) fn values(&mut self, operand: &Operand) -> Operands {
        let leaves = self.shared.leaves.of(operand.ty);
        match &operand.value {
            ir::Value::Local(id) => self.local(*id),
            ir::Value::Global(id) => smallvec![self.global(Op::GlobalAddress, *id)],
            ir::Value::Bits(bits) => smallvec![self.dag.constant(*bits, leaves[0].ty)],
            ir::Value::Zero => leaves.iter().map(|leaf| self.dag.constant(0, leaf.ty)).collect(),
            ir::Value::Undef | ir::Value::Unknown => {
                leaves.iter().map(|leaf| self.dag.undef(leaf.ty)).collect()
            }
            ir::Value::Bytes(bytes) => {
                bytes.iter().map(|byte| self.dag.constant((*byte).into(), Vt::I8)).collect()
            }
            ir::Value::Members(members) => {
                let members = self.all_values(members);
                match self.shared.module.types.lanes(operand.ty) {
                    Some(_) => smallvec![self.dag.get(Op::BuildVector, leaves[0].ty, &members)],
                    None => members,
                }
            }
            ir::Value::Splat(lane) => {
                let lane = self.scalar(lane);
                smallvec![self.splat(lane, leaves[0].ty)]
            }
            ir::Value::Expression(expression) => self.lower(expression).0,
        }
    }

    /// `value` in each lane of a vector shaped like `shape`, unless it is a vector already or
    /// `shape` is none.
    pub(super) fn splat(&mut self, value: Value, shape: Vt) -> Value {
        let ty = self.dag.ty(value);
        if ty.is_vector() || !shape.is_vector() {
            return value;
        }
        self.dag.get(Op::BuildVector, shape.with_element(ty), &vec![value; shape.lanes() as usize])
    }

    pub(super) fn global(&mut self, op: Op, id: GlobalId) -> Value {
        let id = self.shared.module.resolve(id);
        let name = self.shared.module.global(id).name.as_str().into();
        let payload = Payload::Global { index: id.0, name };
        self.dag.leaf(op, self.shared.target.pointer, payload)
    }

    fn local(&mut self, id: LocalId) -> Operands {
        if let Some(values) = self.values.get(&id) {
            return values.clone();
        }
        let values = match self.shared.homes[id.index()] {
            Home::Frame(index) => smallvec![self.dag.frame_index(index)],
            Home::Registers(first) => {
                self.import(self.shared.function.locals[id.index()].ty, first)
            }
            Home::None => unreachable!("a local without a home is used only after its definition"),
        };
        self.values.insert(id, values.clone());
        values
    }

    /// Gives a local its values, and says in `reason` if they are copied out.
    pub(super) fn define(&mut self, id: LocalId, values: Operands, reason: &mut String) {
        if let Home::Registers(first) = self.shared.homes[id.index()] {
            let _ = match self.export(&values, first) {
                0 => Ok(()),
                1 => write!(
                    reason,
                    " It outlives the block, so it goes to virtual register %{first}."
                ),
                count => {
                    let last = first + count - 1;
                    write!(
                        reason,
                        " It outlives the block, in virtual registers %{first} to %{last}."
                    )
                }
            };
        }
        self.values.insert(id, values);
    }

    /// Copies values to the virtual registers from `first` on, and tells how many they take.
    pub(super) fn export(&mut self, values: &[Value], first: u32) -> u32 {
        let target = self.shared.target;
        let parts: Operands = values
            .iter()
            .flat_map(|value| split(self.dag, target, *value, Extension::Any))
            .collect();
        for (vreg, &part) in (first..).zip(&parts) {
            let register = self.dag.register(Register::Virtual(vreg), self.dag.ty(part));
            let copy = self.dag.get(Op::CopyToReg, Vt::Chain, &[Dag::ENTRY, register, part]);
            self.pending_exports.push(copy);
        }
        parts.len() as u32
    }

    fn import(&mut self, ty: TypeId, first: u32) -> Operands {
        let mut vregs = first..;
        let mut chain = Dag::ENTRY;
        let leaves = self.shared.leaves.of(ty).iter().map(|leaf| {
            let (part, count) = breakdown(self.shared.target, leaf.ty);
            let parts = vregs.by_ref().take(count as usize).map(|vreg| {
                let copy = copy_from(self.dag, chain, Register::Virtual(vreg), part);
                chain = Value::new(copy.node, 1);
                copy
            });
            let parts: Operands = parts.collect();
            join(self.dag, &parts, leaf.ty, Extension::Any)
        });
        leaves.collect()
    }
}
