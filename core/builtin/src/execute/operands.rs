//! The terms of a running instruction, computed on the processor's registers and memory.

use dagscope_semantics::eval::{self, NoValue, Operand};
use dagscope_semantics::term::{Domain, Evaluated};
use dagscope_trace::Word;
use dagscope_trace::isd::{Op, Vt, sign_extend};
use smallvec::SmallVec;

use super::processor::Processor;
use super::{DIVISION, GARBAGE, Outcome};
use crate::dag::Payload;
use crate::rules::{Body, Function, Item, Keyword};

pub(super) struct Operands<'a> {
    pub processor: &'a Processor<'a>,
    pub operands: &'a [Payload],
}

impl Domain for Operands<'_> {
    type Value = Operand;
    type Values = SmallVec<[Operand; 3]>;
    type Error = String;

    fn operand(&mut self, position: usize) -> Evaluated<Self> {
        let operand = self.operands.get(position).unwrap_or(&Payload::None);
        let ty = match *operand {
            Payload::Condition(condition) => return Ok(Operand::Condition(condition)),
            Payload::Register(register) => Vt::Int(self.processor.width_of(register)),
            _ => Vt::I128,
        };
        self.constant(self.processor.read(operand), ty)
    }

    fn glue(&mut self) -> Evaluated<Self> {
        self.constant(self.processor.flags, Vt::I128)
    }

    fn result_type(&self) -> Outcome<Vt> {
        Err("it is a node, and no instruction".to_owned())
    }

    fn type_of(&self, value: Operand) -> Vt {
        if let Operand::Bits(_, ty) = value { ty } else { Vt::Untyped }
    }

    fn constant(&mut self, bits: u128, ty: Vt) -> Evaluated<Self> {
        Ok(Operand::Bits(bits & ty.mask(), ty))
    }

    fn undefined(&mut self, ty: Vt) -> Evaluated<Self> {
        self.constant(GARBAGE, ty)
    }

    fn word(&mut self, word: Word) -> Evaluated<Self> {
        Ok(match word {
            Word::Condition(condition) => Operand::Condition(condition),
            Word::Type(ty) => Operand::Type(ty),
        })
    }

    fn load(&mut self, address: Operand, ty: Vt) -> Evaluated<Self> {
        self.constant(self.processor.memory.load(address.bits() as u64, ty)?, ty)
    }

    fn resize(&mut self, value: Operand, ty: Vt, extension: Op) -> Evaluated<Self> {
        let (bits, from) = (value.bits(), self.type_of(value));
        let extended = match extension {
            _ if from == ty => return Ok(value),
            Op::FpExtend => eval::from_f64(eval::to_f64(bits, from), ty),
            Op::SignExtend => sign_extend(bits, from.bits()) as u128,
            Op::AnyExtend => bits | GARBAGE & !from.mask(),
            _ => bits,
        };
        self.constant(extended, ty)
    }

    fn node(&mut self, op: Op, ty: Vt, result: usize, operands: &[Operand]) -> Evaluated<Self> {
        match eval::compute(op, ty, operands) {
            Ok([first, _]) if result == 0 => self.constant(first, ty),
            // A declaration reaches no second result but a carry.
            Ok([_, carry]) => self.constant(carry, Vt::I1),
            Err(NoValue::Poison) => self.undefined(ty),
            Err(NoValue::Undefined) => Err(DIVISION.to_owned()),
            Err(NoValue::NotComputable) => {
                Err(format!("its `{op}` has operands of the wrong types"))
            }
        }
    }

    fn call(&mut self, function: &str, ty: Vt, arguments: &[Operand]) -> Evaluated<Self> {
        let Some(Function { body: Body::Pure(body), .. }) = Function::named(function) else {
            return Err(format!("`{function}` is no function of numbers"));
        };
        let result = body(&arguments.iter().map(item).collect::<SmallVec<[Item; 3]>>());
        match result.keyword {
            Some(Keyword::Condition(condition)) => Ok(Operand::Condition(condition)),
            _ => self.constant(result.bits, ty),
        }
    }
}

fn item(argument: &Operand) -> Item {
    match *argument {
        Operand::Bits(bits, Vt::I128) => Item::wrapped(bits, None),
        Operand::Bits(bits, ty) => Item::wrapped(bits, Some(ty)),
        Operand::Condition(condition) => Keyword::Condition(condition).into(),
        Operand::Type(ty) => Keyword::Type(ty).into(),
    }
}
