//! Debug logs and pasted text.

use std::io::BufRead;

use crate::trace::Trace;
use crate::{Error, Monitor};

/// `text` is already inflated and decoded, but may hold invalid UTF-8 and any line ends.
pub(crate) fn read(_text: &mut dyn BufRead, name: &str, _: &Monitor) -> Result<Trace, Error> {
    Err(Error::new(format!("{name} is not LLVM IR")))
}
