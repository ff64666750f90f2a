//! Short ways to make the common nodes.

use dagscope_trace::isd::{CondCode, Flags, Op, Vt};
use dagscope_trace::{NodeId, Value};

use super::{Dag, Extension, Memory, Operands, Payload, Register};

impl Dag {
    /// A node with any number of results. Nothing is folded.
    pub fn node(&mut self, op: Op, types: &[Vt], operands: &[Value]) -> NodeId {
        self.node_with(op, types, operands, Payload::None, Flags::NONE)
    }

    /// The value of `op` on these operands. Like LLVM's `getNode`, it folds what is trivial.
    pub fn get(&mut self, op: Op, ty: Vt, operands: &[Value]) -> Value {
        self.get_flagged(op, ty, operands, Flags::NONE)
    }

    pub fn get_flagged(&mut self, op: Op, ty: Vt, operands: &[Value], flags: Flags) -> Value {
        let mut operands = Operands::from_slice(operands);
        if self.has_constant_on_left(op, &operands) {
            operands.swap(0, 1);
        }
        self.fold(op, ty, &operands).unwrap_or_else(|| {
            Value::new(self.node_with(op, &[ty], &operands, Payload::None, flags), 0)
        })
    }

    /// An operation whose result has the type of its operand.
    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.get(op, self.ty(a), &[a])
    }

    /// An operation whose result has the type of its first operand.
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.get(op, self.ty(a), &[a, b])
    }

    /// [`Self::binary`] with a constant, of the target's shift amount type for a shift.
    pub fn with_constant(&mut self, op: Op, a: Value, bits: impl Into<u128>) -> Value {
        let constant = self.constant_beside(op, a, bits.into());
        self.binary(op, a, constant)
    }

    /// A constant of the type that `op` takes on the right of `left`.
    pub fn constant_beside(&mut self, op: Op, left: Value, bits: u128) -> Value {
        let own = self.ty(left);
        let ty = if op.is_shift() && own.is_int() { self.vocabulary().shift_amount } else { own };
        self.constant(bits, ty)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.with_constant(Op::Xor, a, u128::MAX)
    }

    pub fn negate(&mut self, a: Value) -> Value {
        let zero = self.constant(0, self.ty(a));
        self.binary(Op::Sub, zero, a)
    }

    /// Extends or truncates an integer to `ty`.
    pub fn resize(&mut self, a: Value, ty: Vt, extension: Extension) -> Value {
        let op = if ty.bits() < self.ty(a).bits() { Op::Truncate } else { extension.op() };
        self.get(op, ty, &[a])
    }

    /// Fills the bits of `a` above its low `from` as an extension would.
    pub fn extend_in_register(&mut self, a: Value, from: Vt, extension: Extension) -> Value {
        match extension {
            Extension::Any => a,
            Extension::Zero => self.with_constant(Op::And, a, from.mask()),
            Extension::Sign => {
                let from = self.value_type(from);
                self.binary(Op::SignExtendInreg, a, from)
            }
        }
    }

    pub fn setcc(&mut self, ty: Vt, a: Value, b: Value, condition: CondCode) -> Value {
        let condition = self.condition(condition);
        self.get(Op::Setcc, ty, &[a, b, condition])
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        let op = if self.ty(condition).is_vector() { Op::Vselect } else { Op::Select };
        self.get(op, self.ty(yes), &[condition, yes, no])
    }

    pub fn extract_lane(&mut self, vector: Value, lane: u32) -> Value {
        let index = self.constant(lane.into(), self.vocabulary().pointer);
        self.get(Op::ExtractVectorElt, self.ty(vector).element(), &[vector, index])
    }

    /// Half 0, the low one, or half 1 of an integer.
    pub fn extract_half(&mut self, whole: Value, half: u128) -> Value {
        let index = self.constant(half, self.vocabulary().pointer);
        self.get(Op::ExtractElement, Vt::Int(self.ty(whole).bits() / 2), &[whole, index])
    }

    /// Each change to a node records all its operands, so very many chains are joined in a tree.
    pub const MAX_JOINED_CHAINS: usize = 64;

    /// A chain that follows all of these.
    pub fn token_factor(&mut self, chains: &[Value]) -> Value {
        if chains.len() > Self::MAX_JOINED_CHAINS {
            let groups = chains.chunks(Self::MAX_JOINED_CHAINS);
            let joined: Operands = groups.map(|group| self.token_factor(group)).collect();
            return self.token_factor(&joined);
        }
        self.get(Op::TokenFactor, Vt::Chain, chains)
    }

    pub fn leaf(&mut self, op: Op, ty: Vt, payload: Payload) -> Value {
        Value::new(self.node_with(op, &[ty], &[], payload, Flags::NONE), 0)
    }

    /// The integer or float with these low bits; for a vector, that in every lane.
    pub fn constant(&mut self, bits: u128, ty: Vt) -> Value {
        let element = ty.element();
        let op = if element.is_float() { Op::ConstantFp } else { Op::Constant };
        let scalar = self.leaf(op, element, Payload::Bits(bits & element.mask()));
        if !ty.is_vector() {
            return scalar;
        }
        self.get(Op::BuildVector, ty, &vec![scalar; ty.lanes() as usize])
    }

    /// An integer that goes into an instruction as it is.
    pub fn target_constant(&mut self, bits: u128, ty: Vt) -> Value {
        self.leaf(Op::TargetConstant, ty, Payload::Bits(bits & ty.mask()))
    }

    pub fn undef(&mut self, ty: Vt) -> Value {
        self.leaf(Op::Undef, ty, Payload::None)
    }

    pub fn condition(&mut self, condition: CondCode) -> Value {
        self.leaf(Op::Condition, Vt::Chain, Payload::Condition(condition))
    }

    pub fn value_type(&mut self, ty: Vt) -> Value {
        self.leaf(Op::ValueType, Vt::Chain, Payload::Type(ty))
    }

    pub fn register(&mut self, register: Register, ty: Vt) -> Value {
        self.leaf(Op::Register, ty, Payload::Register(register))
    }

    pub fn frame_index(&mut self, index: u32) -> Value {
        self.leaf(Op::FrameIndex, self.vocabulary().pointer, Payload::Frame(index))
    }

    /// The value of type `ty` at `pointer`, and the chain after reading it.
    pub fn load(&mut self, ty: Vt, chain: Value, pointer: Value, memory: Memory) -> (Value, Value) {
        let extension = if memory.ty == ty { Extension::Any } else { memory.extension };
        let payload = Payload::Memory(Memory { is_store: false, extension, ..memory });
        let operands = [chain, pointer, self.undef(self.ty(pointer))];
        let id = self.node_with(Op::Load, &[ty, Vt::Chain], &operands, payload, Flags::NONE);
        (Value::new(id, 0), Value::new(id, 1))
    }

    /// The chain after writing `value` at `pointer`.
    pub fn store(&mut self, chain: Value, value: Value, pointer: Value, memory: Memory) -> Value {
        let payload =
            Payload::Memory(Memory { is_store: true, extension: Extension::Any, ..memory });
        let operands = [chain, value, pointer, self.undef(self.ty(pointer))];
        Value::new(self.node_with(Op::Store, &[Vt::Chain], &operands, payload, Flags::NONE), 0)
    }

    /// The address so many bytes into the object at `pointer`.
    pub fn offset_pointer(&mut self, pointer: Value, bytes: u32) -> Value {
        let ty = self.ty(pointer);
        let offset = self.constant(bytes.into(), ty);
        self.get_flagged(Op::Add, ty, &[pointer, offset], Flags::NUW)
    }
}
