//! The syntax that target and rule files share: statements of tokens, and bracketed trees.

mod names;
mod statement;
mod tree;

pub(crate) use names::{data_type, opcode};
pub(crate) use statement::{Mistake, Parsed, Statement, Token, TokenKind, statements};
pub(crate) use tree::{Form, Tree, float, integer};
