//! How a command ends.

use std::io;

use dagscope_core::Error;

pub type Outcome = Result<Status, CommandError>;

/// The program's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Done = 0,
    /// `check` found an error, or `diff` a difference.
    Found = 1,
    /// An input or an argument cannot be used, and a message has said why.
    Unusable = 2,
    /// `check` found nothing, but did not see the whole compile.
    Incomplete = 3,
    Interrupted = 130,
}

/// Why a command did not run to its end.
#[derive(Debug)]
pub enum CommandError {
    Unusable(Error),
    Output(io::Error),
    Interrupted,
}

impl From<Error> for CommandError {
    fn from(error: Error) -> Self {
        Self::Unusable(error)
    }
}

impl From<io::Error> for CommandError {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}
