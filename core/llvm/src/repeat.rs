//! Running the compile of a trace again, to ask llc more about it.

use std::ffi::OsString;
use std::io;
use std::process::Command;

use dagscope_trace::{
    Diagnostic, Engine, Error, Failure, FailureKind, FileRole, Monitor, Output, OutputKind,
    Settings, SourceFile, Trace,
};

use crate::job::OPAQUE_POINTERS;
use crate::outcome::{End, Ending};
use crate::process::{Captured, Scratch};
use crate::{Job, Llc, LlcOptions, Module, flags};

/// The options with which the trace's IR is compiled as it was. A trace may be a stranger's. So the llc
/// is the user's, and of the trace's flags those that the user has not given are vetted like a `RUN:` line's.
pub fn options_repeating(
    trace: &Trace,
    options: &LlcOptions,
    monitor: &Monitor,
) -> Result<LlcOptions, Error> {
    let (Some(Settings::Llc { flags: all, .. }), Some(_)) =
        (&trace.source.settings, trace.file_with_role(FileRole::Ir))
    else {
        return Err(Error::new(
            "this takes an llc and the IR, and the trace does not come with them",
        ));
    };
    let llc = match trace.source.facts.llvm_version {
        Some(major) => Llc::find_for(major, options, monitor)?,
        None => Llc::find(options, monitor)?,
    };
    if llc.to_string() != *trace.source.title {
        let message = format!("the trace is of {}, but {} is {llc}", trace.source.title, llc.name);
        return Err(Diagnostic::error(message).with_help("name the right one with --llc").into());
    }
    let (own, others): (Vec<String>, Vec<String>) =
        all.iter().cloned().partition(|flag| options.flags.contains(flag));
    let (kept, dropped) = flags::vet_for(&llc.path, &others, monitor);
    if let Some(flag) = dropped.iter().find(|flag| flag.matters) {
        let message =
            format!("the trace's flag `{}` is not passed to llc: {}", flag.text, flag.reason);
        return Err(Diagnostic::error(message)
            .with_help("if you trust it, give it yourself after `--`")
            .into());
    }
    Ok(LlcOptions {
        path: Some(llc.path),
        flags: [kept, own].concat(),
        ignore_run_lines: true,
        run_line: None,
        ..options.clone()
    })
}

/// A module that defines only this function of the trace's IR, if there is an llvm-extract to make it.
pub fn extracted(
    trace: &Trace,
    function: &str,
    with_all_it_uses: bool,
    options: &LlcOptions,
    monitor: &Monitor,
) -> Option<String> {
    let own = || {
        let options = LlcOptions { ignore_run_lines: true, ..LlcOptions::default() };
        Job::new(Llc::find(&options, monitor)?, Module::Text(&trace.files[0]), &options, monitor)
    };
    let job = if trace.source.engine == Engine::Builtin {
        own()
    } else {
        Job::repeating(trace, options, monitor)
    };
    let mut arguments = vec![format!("--func={function}"), "--keep-const-init".to_owned()];
    let job = job.ok()?;
    if with_all_it_uses {
        let has_globals = job.ir.as_ref()?.text.lines().any(|line| line.starts_with('@'));
        arguments.extend(
            ["--recursive"]
                .into_iter()
                .chain(has_globals.then_some("--rglob=.*"))
                .map(str::to_owned),
        );
    }
    job.extract(&arguments, monitor)
}

impl Job {
    pub fn repeating(
        trace: &Trace,
        options: &LlcOptions,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        let options = options_repeating(trace, options, monitor)?;
        let ir =
            trace.file_with_role(FileRole::Ir).ok_or_else(|| Error::new("the trace has no IR"))?;
        Self::new(Llc::find(&options, monitor)?, Module::Text(ir), &options, monitor)
    }

    /// The same job for a module that defines only this function, if llvm-extract can make one.
    pub(crate) fn with_only(&self, function: &str, monitor: &Monitor) -> Option<Self> {
        let ir = self.ir.as_ref()?;
        let text =
            self.extract(&[format!("--func={function}"), "--keep-const-init".to_owned()], monitor)?;
        Some(Self {
            ir: Some(SourceFile { text: text.into(), ..ir.clone() }),
            bitcode: None,
            ..self.clone()
        })
    }

    /// What llvm-extract makes of the IR.
    fn extract(&self, arguments: &[String], monitor: &Monitor) -> Option<String> {
        let scratch = Scratch::new().ok()?;
        std::fs::write(scratch.path().join("input.ll"), &*self.ir.as_ref()?.text).ok()?;
        let mut command = Command::new(self.llc.sibling("llvm-extract")?);
        command.args(self.needs_opaque_pointers().then_some(OPAQUE_POINTERS));
        command.args(arguments).args(["-S", "input.ll", "-o", "-"]);
        let memory = self.confine(&mut command);
        let output = scratch.output(&mut command, self.timeout, memory, monitor).ok()?;
        output.succeeded().then_some(output.stdout)
    }

    /// A trace with no steps: only the assembly, or how llc failed.
    pub fn run_untraced(&self, monitor: &Monitor) -> Result<Trace, Error> {
        let is_kept = |flag: &&String| flags::split(flag).is_none_or(|it| it.0 != "filetype");
        let mut command = Command::new(&self.llc.path);
        self.add_arguments(&mut command, self.flags.iter().filter(is_kept), "-");
        let memory = self.confine(&mut command);
        let scratch = self.scratch().map_err(|error| self.cannot_run(&error))?;
        let mut trace = self.empty_trace();
        match scratch.output(&mut command, self.timeout, memory, monitor) {
            Ok(output) if let Some(ending) = output.ending(self) => {
                trace.failure = Some(ending.failure)
            }
            Ok(output) => trace.outputs.push(Output {
                kind: OutputKind::Assembly,
                function: None,
                text: output.stdout.into(),
            }),
            Err(error) => {
                trace.failure =
                    Some(Failure::new(FailureKind::Limit, format!("llc gave {error}"), None))
            }
        }
        Ok(trace)
    }

    /// Runs llc as far as the end of instruction selection, with more flags after the job's own.
    pub(crate) fn through_selection(
        &self,
        more: &[OsString],
        environment: &[(&str, &str)],
        monitor: &Monitor,
    ) -> io::Result<Captured> {
        let scratch = self.scratch()?;
        let mut command = Command::new(&self.llc.path);
        let is_kept = |flag: &&String| {
            flags::split(flag)
                .is_none_or(|(name, value)| value.is_none() || !name.starts_with("stop-"))
        };
        self.add_arguments(&mut command, self.flags.iter().filter(is_kept), "/dev/null");
        command.args(more).arg("-stop-before=finalize-isel").envs(environment.iter().copied());
        let memory = self.confine(&mut command);
        scratch.output(&mut command, self.timeout, memory, monitor)
    }
}

impl Captured {
    /// What went wrong with a run of llc, if anything.
    pub(crate) fn ending(&self, job: &Job) -> Option<Ending> {
        End::Exited(self.status).ending(job, &self.stderr)
    }
}
