//! The part of LLVM's vocabulary that target and rule files may use.

use dagscope_semantics::eval;
use dagscope_trace::isd::{Op, Vt};

pub(crate) fn value_type(name: &str) -> Option<Vt> {
    Vt::parse(name).filter(|ty| eval::supports(*ty))
}

pub(crate) fn opcode(name: &str) -> Option<Op> {
    Op::parse(name).filter(|op| op.is_basic())
}
