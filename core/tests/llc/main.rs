//! The llc engine against real builds of llc, with their headers, and against real compilers.

mod accuracy;
mod builds;
mod c_source;
mod endings;
mod facts;
mod generated;
mod interpreter;
mod mutations;
mod neutrality;
mod patterns;
mod reduce;
mod reports;
mod running;
mod rust;
mod sources;
mod step_as_ir;
mod symbols;
mod vector_ir;

use std::path::{Path, PathBuf};
use std::process::Command;

use dagscope_core::{Error, Input, Monitor, Options, open};
use dagscope_trace::{OutputKind, Trace};

/// Keeps llc busy in its first DAG for minutes.
const SLOW: &str = "target triple = \"x86_64\"\ndefine i64 @f(i64 %x) {\n  \
    %a = zext i64 %x to i8388607\n  %b = mul i8388607 %a, -3\n  %c = mul i8388607 %b, -5\n  \
    %t = trunc i8388607 %c to i64\n  ret i64 %t\n}\n";

/// The llc of a major version. That of 23 has only X86.
fn llc(version: u32) -> PathBuf {
    let variable = format!("DAGSCOPE_LLC_{version}");
    match version {
        21 | 23 => std::env::var_os(&variable).expect(&variable).into(),
        _ => format!("llc-{version}").into(),
    }
}

fn options(llc: impl Into<PathBuf>, flags: &[&str]) -> Options {
    let mut options = Options::default();
    options.llc.path = Some(llc.into());
    options.llc.flags = flags.iter().map(|flag| (*flag).to_owned()).collect();
    options
}

/// A shell script named `llc` in this folder.
fn script(folder: &Path, text: &str) -> PathBuf {
    // Written by a child: a file that we held open for writing while another test forked could
    // not be run.
    let write = r#"printf '#!/bin/sh\n%s\n' "$1" > llc && chmod +x llc"#;
    let status = Command::new("sh").args(["-c", write, "sh", text]).current_dir(folder).status();
    assert!(status.unwrap().success());
    folder.join("llc")
}

fn trace_file(path: &Path, options: &Options) -> Trace {
    let trace = open(&Input::File(path.to_owned()), options, &Monitor::default());
    trace.unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn trace_text(ir: &str, options: &Options) -> Result<Trace, Error> {
    open(&Input::text("test.ll", ir), options, &Monitor::default())
}

fn output(trace: &Trace, kind: OutputKind) -> &str {
    trace.outputs.iter().find(|output| output.kind == kind).map_or("", |output| &output.text)
}

fn finding_kinds(trace: &Trace) -> Vec<&'static str> {
    trace.findings.iter().map(|finding| finding.kind.name()).collect()
}
