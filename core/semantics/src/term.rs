//! The interpreter of the [`Term`]s in which a target says what its nodes and instructions compute.
//!
//! It reduces a term to the few operations of a [`Domain`]. In `dagscope run` those give bits at
//! once; in the check for miscompiles they make a program to be run on many inputs.

use dagscope_trace::isd::{CondCode, Op, Vt};
use dagscope_trace::{Term, Word};

use crate::eval::from_f64;

/// The bits of the flags that a compare leaves. A carry or a borrow is the first, as on most
/// machines.
pub mod flag_bits {
    use dagscope_trace::isd::CondCode;

    pub const BELOW: u128 = 1;
    pub const EQUAL: u128 = 2;
    pub const LESS: u128 = 4;
    pub const UNORDERED: u128 = 8;

    /// What sets each bit. These conditions suit integers and floats alike.
    pub const TESTS: [(u128, CondCode); 4] = [
        (BELOW, CondCode::Ult),
        (EQUAL, CondCode::Oeq),
        (LESS, CondCode::Lt),
        (UNORDERED, CondCode::Uo),
    ];
}

pub type Evaluated<D> = Result<<D as Domain>::Value, <D as Domain>::Error>;

/// The values that the terms of one node or instruction are computed in.
pub trait Domain {
    type Value: Copy;
    /// Holds the operands of a node, best without allocating.
    type Values: FromIterator<Self::Value> + AsRef<[Self::Value]>;
    type Error;

    fn operand(&mut self, position: usize) -> Evaluated<Self>;
    fn glue(&mut self) -> Evaluated<Self>;
    /// The type of the first result of the node that is being explained.
    fn result_type(&self) -> Result<Vt, Self::Error>;
    fn type_of(&self, value: Self::Value) -> Vt;
    fn constant(&mut self, bits: u128, ty: Vt) -> Evaluated<Self>;
    fn undefined(&mut self, ty: Vt) -> Evaluated<Self>;
    fn word(&mut self, word: Word) -> Evaluated<Self>;
    fn load(&mut self, address: Self::Value, ty: Vt) -> Evaluated<Self>;
    /// See [`Term::Resized`].
    fn resize(&mut self, value: Self::Value, ty: Vt, extension: Op) -> Evaluated<Self>;
    /// Result number `result` of a generic node whose first result has type `ty`.
    fn node(&mut self, op: Op, ty: Vt, result: usize, operands: &[Self::Value]) -> Evaluated<Self>;
    /// See [`Term::Call`].
    fn call(&mut self, function: &str, ty: Vt, arguments: &[Self::Value]) -> Evaluated<Self>;
}

pub fn evaluate<D: Domain>(domain: &mut D, term: &Term) -> Evaluated<D> {
    match term {
        Term::Operand(position) => domain.operand(*position),
        Term::Glue(ty) => {
            let glue = domain.glue()?;
            domain.resize(glue, *ty, Op::ZeroExtend)
        }
        Term::Constant(bits, ty) => domain.constant(*bits, *ty),
        Term::Undefined(ty) => domain.undefined(*ty),
        Term::Word(word) => domain.word(*word),
        Term::Load(ty, address) => {
            let address = evaluate(domain, address)?;
            domain.load(address, *ty)
        }
        Term::Ones(position) => {
            let operand = domain.operand(*position)?;
            domain.constant(u128::MAX, domain.type_of(operand).as_integer())
        }
        Term::Resized { ty, extension, term } => {
            let value = evaluate(domain, term)?;
            domain.resize(value, *ty, *extension)
        }
        Term::Node { opcode, ty, result, operands } => {
            let ty = ty.map_or_else(|| domain.result_type(), Ok)?;
            let operands = evaluate_all(domain, operands)?;
            domain.node(*opcode, ty, *result, operands.as_ref())
        }
        Term::Shift(op, operands) => shift(domain, *op, operands),
        Term::Compare(operands) => compare(domain, operands),
        Term::Holds(operands) => holds(domain, operands),
        Term::Call { function, ty, arguments } => {
            let arguments = evaluate_all(domain, arguments)?;
            domain.call(function, *ty, arguments.as_ref())
        }
    }
}

fn evaluate_all<D: Domain>(domain: &mut D, terms: &[Term]) -> Result<D::Values, D::Error> {
    terms.iter().map(|term| evaluate(domain, term)).collect()
}

fn shift<D: Domain>(domain: &mut D, op: Op, [value, amount]: &[Term; 2]) -> Evaluated<D> {
    let value = evaluate(domain, value)?;
    let amount = evaluate(domain, amount)?;
    let (ty, amount_type) = (domain.type_of(value), domain.type_of(amount));
    let largest = domain.constant(ty.bits().saturating_sub(1).into(), amount_type)?;
    let clamped = domain.node(Op::Umin, amount_type, 0, &[amount, largest])?;
    let shifted = domain.node(op, ty, 0, &[value, clamped])?;
    if op == Op::Sra {
        return Ok(shifted);
    }
    let is_within = setcc(domain, amount, largest, CondCode::Ule)?;
    let zero = domain.constant(0, ty)?;
    domain.node(Op::Select, ty, 0, &[is_within, shifted, zero])
}

fn compare<D: Domain>(domain: &mut D, [x, y]: &[Term; 2]) -> Evaluated<D> {
    let x = evaluate(domain, x)?;
    let y = evaluate(domain, y)?;
    let mut flags = domain.constant(0, Vt::I8)?;
    for (bit, condition) in flag_bits::TESTS {
        let is_set = setcc(domain, x, y, condition)?;
        let flag = select_byte(domain, is_set, bit, 0)?;
        flags = domain.node(Op::Or, Vt::I8, 0, &[flags, flag])?;
    }
    Ok(flags)
}

/// The condition may be an operand, so it is tested on two stand-ins that compare as the flags say.
fn holds<D: Domain>(domain: &mut D, [condition, flags]: &[Term; 2]) -> Evaluated<D> {
    let condition = evaluate(domain, condition)?;
    let flags = evaluate(domain, flags)?;
    let is_below = test_bit(domain, flags, flag_bits::BELOW)?;
    let is_equal = test_bit(domain, flags, flag_bits::EQUAL)?;
    let is_less = test_bit(domain, flags, flag_bits::LESS)?;
    let is_unordered = test_bit(domain, flags, flag_bits::UNORDERED)?;
    // Where the signs differ, the signed order is the reverse of the unsigned one. Where they are
    // alike, the lowest bit decides both.
    let x = select_byte(domain, is_less, 0x80, 0x01)?;
    let unequal = select_byte(domain, is_below, 0x81, 0x00)?;
    let y = domain.node(Op::Select, Vt::I8, 0, &[is_equal, x, unequal])?;
    let if_ordered = domain.node(Op::Setcc, Vt::I1, 0, &[x, y, condition])?;
    let nan = domain.constant(from_f64(f64::NAN, Vt::F32), Vt::F32)?;
    let if_unordered = domain.node(Op::Setcc, Vt::I1, 0, &[nan, nan, condition])?;
    domain.node(Op::Select, Vt::I1, 0, &[is_unordered, if_unordered, if_ordered])
}

fn test_bit<D: Domain>(domain: &mut D, value: D::Value, bit: u128) -> Evaluated<D> {
    let position = domain.constant(bit.ilog2().into(), Vt::I8)?;
    let shifted = domain.node(Op::Srl, domain.type_of(value), 0, &[value, position])?;
    domain.resize(shifted, Vt::I1, Op::ZeroExtend)
}

fn setcc<D: Domain>(domain: &mut D, x: D::Value, y: D::Value, condition: CondCode) -> Evaluated<D> {
    let condition = domain.word(Word::Condition(condition))?;
    domain.node(Op::Setcc, Vt::I1, 0, &[x, y, condition])
}

fn select_byte<D: Domain>(domain: &mut D, test: D::Value, yes: u128, no: u128) -> Evaluated<D> {
    let yes = domain.constant(yes, Vt::I8)?;
    let no = domain.constant(no, Vt::I8)?;
    domain.node(Op::Select, Vt::I8, 0, &[test, yes, no])
}
