//! What a node computes. Constant folding, `dagscope run` and the check for miscompiles all use this
//! one definition.

pub mod eval;
pub mod routine;
pub mod term;
