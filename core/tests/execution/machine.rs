//! Lowers IR with the built-in pipeline, and runs the machine code.

use dagscope_builtin::Executable;
use dagscope_core::internal::compile;
use dagscope_core::{Input, Monitor, Options};
use dagscope_trace::{FindingKind, Severity, Trace};

pub const TARGETS: [&str; 6] = ["avr", "riscv32", "xcore", "ppc-spe", "aarch64", "pred32"];

pub fn options(target: &str) -> Options {
    let mut options = Options::default();
    options.builtin.target = Some(target.to_owned());
    options
}

/// A module that lowered whole, with no diagnostic, error or warning.
pub struct Machine(Executable);

impl Machine {
    pub fn new(input: &Input, target: &str) -> Result<Self, String> {
        Self::lower(input, target, false)
    }

    /// Also checks the meaning of each step, which takes far longer than the lowering.
    pub fn checked(input: &Input, target: &str) -> Result<Self, String> {
        Self::lower(input, target, true)
    }

    fn lower(input: &Input, target: &str, check_steps: bool) -> Result<Self, String> {
        let lower = |options: &Options| {
            compile(input, options, &Monitor::default()).map_err(|error| error.to_string())
        };
        let mut options = options(target);
        options.skip_miscompile_check = !check_steps;
        let mut executable = lower(&options)?;
        // By default the pipeline keeps LLVM's fault on AVR, which any code may run into.
        let findings = &executable.trace().findings;
        if target == "avr" && findings.iter().any(|found| found.kind == FindingKind::GlueCycle) {
            println!("{} has the pseudo-cycle on avr, and takes its remedy", input.name());
            options.builtin.switches.push(("predecessors".into(), "through-glue".into()));
            executable = lower(&options)?;
        }
        complaint(executable.trace()).map_or(Ok(Self(executable)), Err)
    }

    pub fn run(&self, function: &str, arguments: &[u64]) -> Result<u64, String> {
        let arguments: Vec<String> = arguments.iter().map(u64::to_string).collect();
        let result = self.0.run(function, &arguments, &Monitor::default());
        Ok(result.map_err(|error| error.to_string())?.parse().unwrap())
    }
}

/// The first error, warning or diagnostic.
pub fn complaint(trace: &Trace) -> Option<String> {
    let Some(finding) = trace.findings.iter().find(|found| found.severity != Severity::Note) else {
        return trace.diagnostics.first().map(ToString::to_string);
    };
    let dag = finding.dag.map(|index| trace.recordings[index].title()).unwrap_or_default();
    Some(format!("{} in {dag}: {}", finding.kind.name(), finding.message))
}
