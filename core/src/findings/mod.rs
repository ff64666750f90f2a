//! Analysis of a finished trace, blind to its source.

use crate::trace::{Finding, Trace};

pub(crate) fn analyse(_trace: &Trace) -> Vec<Finding> {
    Vec::new()
}
