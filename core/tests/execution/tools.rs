//! Runs outside programs, and finds files.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The standard output of a command, which has two minutes and 4 GiB. Failure is a panic.
pub fn output_of<Word: AsRef<OsStr>>(words: impl IntoIterator<Item = Word>) -> String {
    let mut command = Command::new("timeout");
    command.args(["120", "prlimit", "--as=4294967296"]).args(words);
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

/// A path in this test's own folder.
pub fn own(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/execution").join(path)
}
