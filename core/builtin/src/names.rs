//! The part of LLVM's vocabulary that target and rule files may use.

use dagscope_semantics::eval;
use dagscope_trace::isd::{Op, Vt};

/// The type of a number or a vector, if it can be computed with.
pub(crate) fn data_type(name: &str) -> Option<Vt> {
    Vt::parse(name).filter(|ty| ty.is_data() && eval::supports(*ty))
}

pub(crate) fn opcode(name: &str) -> Option<Op> {
    Op::parse(name).filter(|op| op.is_basic())
}
