//! What a trace says of the compile as a whole, and what it lacks.

use super::{Engine, Gap, Severity, Trace, Unchecked};

/// The answer to "is this compile sound?". A worse one is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    /// The whole compile was followed, and no error was found.
    Clean,
    /// No error was found, but part of the compile was not seen.
    Incomplete,
    /// An error was found.
    Faults,
}

impl Verdict {
    /// `clean`, `incomplete` or `faults`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Clean => "clean",
            Self::Incomplete => "incomplete",
            Self::Faults => "faults",
        }
    }
}

#[doc(hidden)]
impl Verdict {
    /// The verdict on a compile of which this is [missing](Trace::missing).
    pub fn of(has_error: bool, missing: &[String]) -> Self {
        match (has_error, missing) {
            (true, _) => Self::Faults,
            (false, []) => Self::Clean,
            (false, _) => Self::Incomplete,
        }
    }
}

impl Trace {
    /// The verdict on this compile.
    pub fn verdict(&self) -> Verdict {
        let has_error = self.findings.iter().any(|finding| finding.severity == Severity::Error);
        Verdict::of(has_error, &self.missing())
    }

    /// What was not seen of the compile, a sentence each.
    pub fn missing(&self) -> Vec<String> {
        let gaps = self.diagnostics.iter().filter(|diagnostic| diagnostic.gap.is_some());
        let mut missing: Vec<String> = gaps.map(|gap| gap.message.clone()).collect();
        // llc may have run no selection, but a log may just not show it.
        let has_only_passes = !self.passes.is_empty() && self.source.engine != Engine::Log;
        if missing.is_empty()
            && self.recordings.is_empty()
            && self.failure.is_none()
            && !has_only_passes
        {
            missing.push("no DAG was seen".to_owned());
        }
        if missing.is_empty() && self.checks.has_reason(&Unchecked::Stopped) {
            missing.push("the check for miscompiles was stopped before its end".to_owned());
        }
        missing
    }
}

#[doc(hidden)]
impl Trace {
    pub fn has_gap(&self, gap: Gap) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.gap == Some(gap))
    }
}
