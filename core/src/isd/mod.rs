//! LLVM's generic opcodes, value types, condition codes, node flags and library routines.
//!
//! Each is a small `Copy` value that prints and parses under the name LLVM's dumps use.

mod condition;
mod flags;
mod opcode;
pub(crate) mod routine;
mod signature;
mod types;

pub(crate) use condition::CondCode;
pub(crate) use flags::Flags;
pub(crate) use opcode::Op;
pub(crate) use types::{Vt, mask, sign_extend};
