//! Instructions that only compute: arithmetic, compares, casts, vectors and aggregates.

use dagscope_trace::Value;
use dagscope_trace::isd::{CondCode, Flags, Op};
use smallvec::smallvec;

use super::{Builder, Built};
use crate::dag::{Extension, Operands, Payload, cause};
use crate::ir::{CastOp, Instruction, Type, TypeId};

impl Builder<'_> {
    /// An instruction that is one node with the same operands.
    #[track_caller]
    pub(super) fn direct(&mut self, name: &str, op: Op, instruction: &Instruction) -> Built {
        let operands = self.all_values(&instruction.operands);
        self.one_node(name, op, instruction, &operands)
    }

    /// An instruction that is one node with these operands.
    #[track_caller]
    pub(super) fn one_node(
        &mut self,
        name: &str,
        op: Op,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Built {
        let first_new = self.dag.id_limit();
        let value = self.dag.get_flagged(op, self.vt(instruction.ty), operands, instruction.flags);
        let reason = if self.dag[value].op != op || operands.contains(&value) {
            format!("needs no {} node: its operands make it trivial.", op.name())
        } else if value.node.index() < first_new {
            format!("shares the {} node that already computes this.", op.name())
        } else {
            format!("becomes the node {}.", op.name())
        };
        (smallvec![value], cause(name, reason))
    }

    pub(super) fn binary(&mut self, instruction: &Instruction, op: Op) -> Built {
        let mut operands = self.all_values(&instruction.operands);
        let ty = self.vt(instruction.ty);
        if op.is_shift() && ty.is_int() {
            let amount = self.shared.target.shift_type(ty);
            operands[1] = self.dag.resize(operands[1], amount, Extension::Zero);
        }
        self.one_node(&format!("build-{}", op.name()), op, instruction, &operands)
    }

    pub(super) fn compare(&mut self, instruction: &Instruction, mut condition: CondCode) -> Built {
        if matches!(condition, CondCode::False | CondCode::True) {
            let result = u128::from(condition == CondCode::True);
            let value = self.dag.constant(result, self.vt(instruction.ty));
            return (
                smallvec![value],
                cause("build-setcc", "is a constant, whatever it compares."),
            );
        }
        if instruction.flags.contains(Flags::NNAN)
            && !matches!(condition, CondCode::O | CondCode::Uo)
        {
            condition = condition.plain();
        }
        let mut operands = self.all_values(&instruction.operands);
        operands.push(self.dag.condition(condition));
        self.one_node("build-setcc", Op::Setcc, instruction, &operands)
    }

    pub(super) fn cast(&mut self, instruction: &Instruction, op: CastOp) -> Built {
        let narrows = self.vt(instruction.ty).bits() < self.vt(instruction.operands[0].ty).bits();
        let op = match op {
            CastOp::Node(op) => op,
            CastOp::PtrToInt | CastOp::IntToPtr if narrows => Op::Truncate,
            CastOp::PtrToInt | CastOp::IntToPtr => Op::ZeroExtend,
            CastOp::AddrSpaceCast => Op::Bitcast,
        };
        self.direct("build-cast", op, instruction)
    }

    pub(super) fn select(&mut self, instruction: &Instruction) -> Built {
        let operands = self.all_values(&instruction.operands);
        let condition = operands[0];
        if operands.len() == 3 {
            let op = if self.dag.ty(condition).is_vector() { Op::Vselect } else { Op::Select };
            return self.one_node("build-select", op, instruction, &operands);
        }
        let (yes, no) = operands[1..].split_at(operands.len() / 2);
        let members = yes.iter().zip(no).map(|(yes, no)| self.dag.select(condition, *yes, *no));
        (members.collect(), cause("build-select", "becomes one select for each member."))
    }

    pub(super) fn freeze(&mut self, instruction: &Instruction) -> Built {
        let values = self.values(&instruction.operands[0]);
        let frozen = values.iter().map(|value| self.dag.unary(Op::Freeze, *value)).collect();
        (frozen, cause("build-freeze", "becomes a freeze, which pins an undefined value down."))
    }

    pub(super) fn lane_access(&mut self, instruction: &Instruction) -> Built {
        let mut operands = self.all_values(&instruction.operands);
        let index = operands.len() - 1;
        operands[index] =
            self.dag.resize(operands[index], self.shared.target.pointer, Extension::Zero);
        let lanes = self.dag.ty(operands[0]).lanes();
        if self.dag.as_constant(operands[index]).is_some_and(|lane| lane >= lanes.into()) {
            let undefined = self.dag.undef(self.vt(instruction.ty));
            return (
                smallvec![undefined],
                cause("build-lane", "names no lane, so it is undefined."),
            );
        }
        let op = if index == 1 { Op::ExtractVectorElt } else { Op::InsertVectorElt };
        self.one_node("build-lane", op, instruction, &operands)
    }

    pub(super) fn shuffle_vector(
        &mut self,
        instruction: &Instruction,
        mask: &[Option<u32>],
    ) -> Built {
        let operands = self.all_values(&instruction.operands);
        let (ty, source) = (self.vt(instruction.ty), self.dag.ty(operands[0]));
        if ty == source {
            let payload = Payload::Shuffle(mask.into());
            let id = self.dag.node_with(Op::VectorShuffle, &[ty], &operands, payload, Flags::NONE);
            let cause = cause("build-shuffle", "becomes the node vector_shuffle.");
            return (smallvec![Value::new(id, 0)], cause);
        }
        let lanes = mask.iter().map(|pick| match pick {
            Some(pick) => {
                let vector = operands[(pick / source.lanes()) as usize];
                self.dag.extract_lane(vector, pick % source.lanes())
            }
            None => self.dag.undef(ty.element()),
        });
        let lanes: Operands = lanes.collect();
        let reason =
            "changes the length, which vector_shuffle cannot, so it is built lane by lane.";
        (smallvec![self.dag.get(Op::BuildVector, ty, &lanes)], cause("build-shuffle", reason))
    }

    /// An `extractvalue` or an `insertvalue`.
    pub(super) fn member(&mut self, instruction: &Instruction, path: &[u64]) -> Built {
        let mut values = self.values(&instruction.operands[0]);
        let member = self.leaves_at(instruction.operands[0].ty, path);
        match instruction.operands.get(1) {
            Some(inserted) => values[member].copy_from_slice(&self.values(inserted)),
            None => values = values[member].into(),
        }
        let reason = "makes no node: the members of an aggregate are separate values already.";
        (values, cause("build-member", reason))
    }

    /// Which of an aggregate's leaves belong to the member that `path` leads to.
    fn leaves_at(&self, mut ty: TypeId, path: &[u64]) -> std::ops::Range<usize> {
        let types = &self.shared.module.types;
        let count = |ty: TypeId| self.shared.leaves.of(ty).len();
        let mut start = 0;
        for &index in path {
            let member = types.member(ty, index).unwrap_or(TypeId::VOID);
            start += match types.get(ty) {
                Type::Struct { fields, .. } => {
                    fields[..index as usize].iter().copied().map(count).sum()
                }
                _ => count(member) * index as usize,
            };
            ty = member;
        }
        start..start + count(ty)
    }
}
