//! What can be told from a trace, whichever source made it.

pub mod check;
pub mod findings;
pub mod query;
