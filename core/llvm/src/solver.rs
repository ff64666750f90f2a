//! Finding an SMT solver and running it.

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use dagscope_trace::{Diagnostic, Error, Monitor};

use super::find::locate;
use super::process::Scratch;

/// The fastest on bit vectors first. Each takes a script's file as its only argument.
const NAMES: [&str; 3] = ["bitwuzla", "cvc5", "z3"];
const MEMORY_MIB: u64 = 2048;

/// A program that reads SMT-LIB. It displays as its path.
pub struct SmtSolver {
    path: PathBuf,
    scratch: Scratch,
}

impl SmtSolver {
    /// The one that is named, or else the best on `PATH`. It must answer a small script.
    pub fn find(named: Option<&Path>, monitor: &Monitor) -> Result<Self, Error> {
        let path = match named {
            Some(name) => locate(name).ok_or_else(|| {
                Error::new(format!("cannot run {}: there is no such program", name.display()))
            })?,
            None => NAMES.iter().find_map(|name| locate(name.as_ref())).ok_or_else(|| {
                Diagnostic::error("proofs take an SMT solver, and none is on PATH")
                    .with_help("install z3, cvc5 or bitwuzla (on Debian or Ubuntu: apt install z3)")
            })?,
        };
        let scratch = Scratch::new()
            .map_err(|error| Error::new(format!("cannot run {}: {error}", path.display())))?;
        let solver = Self { path, scratch };
        let script = "(set-logic QF_BV)\n(assert (= #b0 #b1))\n(check-sat)\n";
        match solver.solve(script, super::find::ANSWER_TIMEOUT, monitor) {
            Some(answer) if answer.trim() == "unsat" => Ok(solver),
            _ if monitor.is_cancelled() => Ok(solver),
            _ => Err(Error::new(format!("{solver} does not answer a script of SMT-LIB"))),
        }
    }

    /// What it prints for a script; `None` if it cannot be run or is not done in time.
    pub fn solve(&self, script: &str, limit: Duration, monitor: &Monitor) -> Option<String> {
        let mut file =
            tempfile::Builder::new().suffix(".smt2").tempfile_in(self.scratch.path()).ok()?;
        file.write_all(script.as_bytes()).ok()?;
        let mut command = Command::new(&self.path);
        let output =
            self.scratch.output(command.arg(file.path()), limit, Some(MEMORY_MIB), monitor);
        output.ok().map(|output| output.stdout)
    }
}

impl fmt::Display for SmtSolver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
    }
}
