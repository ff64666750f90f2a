//! What a node computes. Constant folding, `dagscope run` and the check for miscompiles all use this
//! one definition.
//!
//! A node is translated into a [`circuit`]: generic ones by [`Semantics`], a target's own through
//! their [`meanings`]. A [`program`] runs a circuit, tests a claim about it, or writes it in SMT-LIB.

pub mod circuit;
mod datum;
pub mod eval;
pub mod float;
pub mod meanings;
mod node;
pub mod program;
pub mod routine;
pub mod syntax;
pub mod term;
mod word;

pub use datum::{Datum, Lane, Operand};
pub use node::{Assumptions, Conditions, Consulted, Results, Semantics};
pub use word::Known;
