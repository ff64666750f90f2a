//! Records, analyses and draws the steps of LLVM's SelectionDAG.

#![warn(missing_docs)]

mod error;
mod eval;
mod fatal;
mod files;
mod findings;
mod ir;
mod isd;
mod layout;
pub mod llc;
mod log;
pub mod lower;
mod monitor;
mod open;
mod options;
#[doc(hidden)]
pub mod parallel;
mod privacy;
pub mod query;
mod reduce;
pub mod render;
mod report;
mod shell;
pub mod trace;

pub use error::Error;
pub use files::write_file;
pub use monitor::{Monitor, Progress};
pub use open::{Checked, Input, LineOutcome, check, compile, open};
pub use options::{BuiltinOptions, EngineChoice, LlcOptions, Options};
pub use reduce::{Reduction, keeps_finding, reduce};
pub use report::write_report;
