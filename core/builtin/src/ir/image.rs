//! The bytes that a global variable starts with.

use dagscope_trace::isd::{Op, mask, sign_extend};

use super::{CastOp, GlobalId, Instruction, Module, Opcode, Operand, Value, Variable};

impl Module {
    /// The bytes of `variable`, given where the globals are. Undefined bytes are zero, as are those
    /// of a variable defined elsewhere. `None` if the initializer holds something that has no value
    /// here, such as the address of a block. The caller bounds the variable's size.
    pub fn initial_bytes(
        &self,
        variable: &Variable,
        address_of: &dyn Fn(GlobalId) -> u64,
    ) -> Option<Vec<u8>> {
        let mut bytes = vec![0; usize::try_from(self.types.size(variable.ty)).ok()?];
        if let Some(initializer) = &variable.initializer {
            Image { module: self, address_of }.write(initializer, &mut bytes)?;
        }
        Some(bytes)
    }
}

struct Image<'a> {
    module: &'a Module,
    address_of: &'a dyn Fn(GlobalId) -> u64,
}

impl Image<'_> {
    fn write(&self, constant: &Operand, out: &mut [u8]) -> Option<()> {
        let types = &self.module.types;
        match &constant.value {
            Value::Zero | Value::Undef => {}
            Value::Bytes(bytes) => out.get_mut(..bytes.len())?.copy_from_slice(bytes),
            Value::Members(members) if types.lanes(constant.ty).is_some() => {
                self.write_packed(members.iter(), out)?;
            }
            Value::Splat(lane) => {
                let lanes = types.lanes(constant.ty)? as usize;
                self.write_packed(std::iter::repeat_n(&**lane, lanes), out)?;
            }
            Value::Members(members) => {
                for (index, member) in (0..).zip(members) {
                    let offset = types.member_offset(constant.ty, index) as usize;
                    self.write(member, out.get_mut(offset..)?)?;
                }
            }
            _ => self.write_packed(std::iter::once(constant), out)?,
        }
        Some(())
    }

    /// Writes scalars with no gap between them, as the lanes of a vector lie.
    fn write_packed<'c>(
        &self,
        lanes: impl ExactSizeIterator<Item = &'c Operand>,
        out: &mut [u8],
    ) -> Option<()> {
        let big_endian = self.module.types.layout().big_endian;
        let count = lanes.len();
        for (index, lane) in lanes.enumerate() {
            let width = self.module.types.bits(lane.ty) as usize;
            let out = out.get_mut(..(count * width).div_ceil(8))?;
            let first_bit = width * if big_endian { count - 1 - index } else { index };
            let mut remaining = self.scalar(lane)?;
            while remaining != 0 {
                let bit = first_bit + remaining.trailing_zeros() as usize;
                let byte = if big_endian { out.len() - 1 - bit / 8 } else { bit / 8 };
                out[byte] |= 1 << (bit % 8);
                remaining &= remaining - 1;
            }
        }
        Some(())
    }

    fn scalar(&self, constant: &Operand) -> Option<u128> {
        let bits = match &constant.value {
            Value::Bits(bits) => *bits,
            Value::Undef => 0,
            Value::Global(id) => (self.address_of)(self.module.resolve(*id)).into(),
            Value::Expression(expression) => self.evaluate(expression)?,
            _ => return None,
        };
        Some(bits & mask(self.width(constant)?))
    }

    fn width(&self, constant: &Operand) -> Option<u32> {
        let bits = self.module.types.bits(constant.ty);
        (1..=128).contains(&bits).then_some(bits as u32)
    }

    /// Evaluates the expressions that a linker could: addresses, their offsets and differences.
    fn evaluate(&self, expression: &Instruction) -> Option<u128> {
        let types = &self.module.types;
        let (first, rest) = expression.operands.split_first()?;
        let value = self.scalar(first)?;
        match &expression.opcode {
            Opcode::Binary(Op::Add) => Some(value.wrapping_add(self.scalar(&rest[0])?)),
            Opcode::Binary(Op::Sub) => Some(value.wrapping_sub(self.scalar(&rest[0])?)),
            Opcode::Cast(
                CastOp::Node(Op::Truncate | Op::ZeroExtend | Op::Bitcast)
                | CastOp::PtrToInt
                | CastOp::IntToPtr
                | CastOp::AddrSpaceCast,
            ) => Some(value),
            Opcode::GetElementPtr { source } => {
                types.address_terms(*source, rest).try_fold(value, |address, term| {
                    let index = sign_extend(self.scalar(term.index)?, self.width(term.index)?);
                    let scaled = index.cast_unsigned().wrapping_mul(term.scale.into());
                    Some(address.wrapping_add(scaled).wrapping_add(term.offset.into()))
                })
            }
            _ => None,
        }
    }
}
