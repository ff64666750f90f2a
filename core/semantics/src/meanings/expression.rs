//! Declarations as they have been read, with their names looked up.

use std::sync::Arc;

use dagscope_trace::isd::{CondCode, Op, Vt};

use super::functions::Function;

/// The number of a name's value in the frame of its declaration or helper.
pub(super) type Slot = usize;

#[derive(Debug)]
pub(super) enum Expression {
    Number(i128),
    Float(f64),
    Undef,
    Poison,
    Condition(CondCode),
    Type(Vt),
    Slot(Slot),
    /// The type of the result that is being computed.
    Result,
    /// `name@(…)`
    Named(Slot, Box<Self>),
    /// `let(name, value, body)`
    Let(Slot, Box<[Self; 2]>),
    /// `each(index, count, lane)`; without a count, there are as many as the result has.
    Each {
        index: Slot,
        count: Option<Box<Self>>,
        lane: Box<Self>,
    },
    /// `fold(opcode, index, count, term)`
    Fold {
        op: Op,
        index: Slot,
        count_and_term: Box<[Self; 2]>,
    },
    /// `pick(number, first, …)`
    Pick(Vec<Self>),
    /// `ty` is a type, or a value that has it.
    Node {
        opcode: Opcode,
        ty: Option<Box<Self>>,
        operands: Vec<Self>,
    },
    Call(&'static Function, Vec<Self>),
    Helper(Arc<Helper>, Vec<Self>),
}

#[derive(Debug)]
pub(super) enum Opcode {
    Generic(Op),
    /// The forms that stand before its use.
    Declared(Vec<Arc<Declaration>>),
}

/// `function NAME(PARAMETER, …) => BODY`
#[derive(Debug)]
pub(super) struct Helper {
    pub parameters: usize,
    pub slots: usize,
    pub depth: usize,
    pub body: Expression,
}

/// `node (OPCODE OPERAND…) if GUARD, … => OUTPUT, …`
#[derive(Debug)]
pub(super) struct Declaration {
    pub operands: Vec<OperandKind>,
    pub slots: usize,
    pub depth: usize,
    /// Each with whether it must hold.
    pub guards: Vec<(Expression, bool)>,
    pub outputs: Vec<Output>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum OperandKind {
    Any,
    Typed(Vt),
    /// A constant, as a plain number that is cut to so many bits.
    Number {
        bits: u32,
        is_signed: bool,
    },
    /// The address of a symbol, whatever its target flag.
    Symbol,
    /// All the operands that are left, of which nothing is asked.
    Rest,
}

#[derive(Debug)]
pub(super) enum Output {
    /// If `ty` is given, the form is for nodes whose result has that type.
    Value {
        ty: Option<Expression>,
        value: Expression,
    },
    Store {
        value: Expression,
        address: Expression,
        mask: Option<Expression>,
    },
    Branch {
        condition: Expression,
        block: Expression,
    },
    /// The node is meant only for operands of which this holds.
    Require(Expression),
}
