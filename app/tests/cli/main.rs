//! The command line, run as a user runs it. Nothing here needs LLVM: `PATH` is empty.

mod contract;
mod inputs;
mod outputs;
mod questions;
mod verdicts;

use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const CYCLE: &str = include_str!("../../sample_inputs/avr-glue-cycle.ll");
const HEALTHY: &str = "\
define i32 @times8(i32 %x) {
entry:
  %r = mul i32 %x, 8
  ret i32 %r
}

define i32 @high(i32 %a, i32 %b) {
entry:
  %x = zext i32 %a to i64
  %y = sext i32 %b to i64
  %sum = add i64 %x, %y
  %top = lshr i64 %sum, 32
  %r = trunc i64 %top to i32
  ret i32 %r
}
";

/// A folder to work in, with `cycle.ll` and `healthy.ll`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("cycle.ll", CYCLE);
        folder.write("healthy.ll", HEALTHY);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_dagscope"));
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path());
        command.env_clear().env("PATH", "").env("HOME", self.0.path()).stdin(Stdio::null());
        command
    }

    fn run(&self, line: &str) -> Run {
        self.command(line).output().unwrap().into()
    }

    /// The standard output of a command that must exit with `status`.
    #[track_caller]
    fn expect(&self, status: i32, line: &str) -> String {
        let run = self.run(line);
        assert_eq!(run.status, status, "{line}\n{}{}", run.out, run.err);
        run.out
    }

    #[track_caller]
    fn json(&self, status: i32, line: &str) -> Value {
        serde_json::from_str(&self.expect(status, line)).unwrap()
    }

    /// The message of a command that must be refused.
    #[track_caller]
    fn refusal(&self, line: &str) -> String {
        let run = self.run(line);
        assert_eq!((run.status, run.out.as_str()), (2, ""), "{line}\n{}", run.err);
        run.err
    }
}

struct Run {
    status: i32,
    out: String,
    err: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}
