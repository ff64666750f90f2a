//! Driving LLVM's llvm-reduce.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use dagscope_trace::{Diagnostic, Error, Monitor, files};

use super::find::locate;
use super::process::{BoundedOutput, Poll, Scratch};
use super::{Llc, installed};
use crate::LlcOptions;

const RESULT_FILE: &str = "reduced.ll";

/// An llvm-reduce.
pub struct Reducer {
    path: PathBuf,
    flags: Vec<String>,
}

impl Reducer {
    /// The one of this llc, which writes the IR that it reads. With no llc, any on `PATH`.
    /// `flags` are those that the IR was compiled with.
    pub fn find(options: &LlcOptions, flags: &[String], monitor: &Monitor) -> Result<Self, Error> {
        let own = Llc::find(options, monitor).ok().and_then(|llc| llc.sibling("llvm-reduce"));
        let others =
            || installed().into_iter().filter_map(|path| Llc::identify(&path, monitor).ok());
        let path = own
            .or_else(|| others().find_map(|llc| llc.sibling("llvm-reduce")))
            .or_else(|| locate(Path::new("llvm-reduce")))
            .ok_or_else(|| {
                Diagnostic::error("llvm-reduce was found neither beside llc nor on PATH").with_help(
                    "build it (ninja llvm-reduce), or on Debian or Ubuntu: apt install llvm",
                )
            })?;
        let flags = flags.iter().filter(|word| word.trim_start_matches('-') == "opaque-pointers");
        Ok(Self { path, flags: flags.cloned().collect() })
    }

    /// The smallest IR found for which `test` succeeds, or the smallest so far when cancelled.
    /// `test` is a program and its arguments; a file that holds `goal`, and the IR's, are added.
    pub fn run(
        &self,
        ir: &str,
        test: &[OsString],
        goal: &[u8],
        monitor: &Monitor,
    ) -> Result<String, Error> {
        self.try_run(ir, test, goal, monitor)
            .map_err(|error| Error::new(format!("{} failed: {error}", self.path.display())))
    }

    fn try_run(
        &self,
        ir: &str,
        test: &[OsString],
        goal: &[u8],
        monitor: &Monitor,
    ) -> io::Result<String> {
        let scratch = Scratch::new()?;
        let (goal_file, result) =
            (scratch.path().join("goal.json"), scratch.path().join(RESULT_FILE));
        std::fs::write(&goal_file, goal)?;
        std::fs::write(scratch.path().join("input.ll"), ir)?;
        let mut command = Command::new(&self.path);
        for (index, word) in test.iter().chain([&goal_file.into()]).enumerate() {
            let mut flag = OsString::from(if index == 0 { "--test=" } else { "--test-arg=" });
            flag.push(word);
            command.arg(flag);
        }
        command.args(&self.flags).args(["input.ll", "-o", RESULT_FILE]);

        let mut process = scratch.spawn(&mut command, None)?;
        let (mut best, mut messages) = (None, BoundedOutput::default());
        let read_result = || files::read_text(&result).ok().filter(|text| !text.is_empty());
        let report = |ir: &str| {
            monitor.report(format!("Reducing: {} lines are left", ir.lines().count()), None)
        };
        report(ir);
        while !monitor.is_cancelled() {
            match process.poll()? {
                Poll::Stderr(bytes) => {
                    messages.push(&bytes);
                    // It says so once the file is whole.
                    if memchr::memmem::find(&bytes, b"SUCCESS").is_some() {
                        best = read_result().or(best);
                        report(best.as_deref().unwrap_or(ir));
                    }
                }
                Poll::Exited(status) if status.success() => {
                    return Ok(read_result().unwrap_or_else(|| ir.to_owned()));
                }
                // One of its passes may crash on odd IR, after others have done most of the work.
                Poll::Exited(_) if best.is_some() => break,
                Poll::Exited(status) => {
                    return Err(io::Error::other(format!("{status}\n{}", messages.text().trim())));
                }
                Poll::Stdout(_) | Poll::Quiet => {}
            }
        }
        Ok(best.unwrap_or_else(|| ir.to_owned()))
    }
}
