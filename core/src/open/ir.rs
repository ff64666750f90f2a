//! IR text: which engine lowers it, and with which settings.

use dagscope_builtin::{BuiltinOptions, BuiltinTarget, Executable};
use dagscope_llvm::{Compiled, Module, RunLine};
use dagscope_trace::{
    Diagnostic, Error, FileRole, Gap, Location, Monitor, Severity, SourceFile, Trace,
};

use super::{Input, asked_engine, directive, with_llc};
use crate::{EngineChoice, Options};

pub(super) struct IrInput {
    file: SourceFile,
    /// The settings in its `; dagscope:` comments, and what is wrong with them.
    carried: BuiltinOptions,
    remarks: Vec<Diagnostic>,
    engine: Engine,
}

enum Engine {
    Llc,
    Builtin,
    /// The built-in pipeline, only because of this obstacle to tracing llc.
    StandIn(Box<Diagnostic>),
}

impl IrInput {
    pub fn new(
        input: &Input,
        text: String,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        let file = SourceFile::new(input.name(), FileRole::Ir, text);
        let (carried, remarks) = directive::read(&file, input.folder());
        let asked = match asked_engine(options)? {
            EngineChoice::Auto => asked_engine(&carried)?,
            asked => asked,
        };
        let is_mir = file.name.ends_with(".mir") || dagscope_llvm::is_mir(&file.text);
        let engine = match asked {
            EngineChoice::Builtin if is_mir => {
                return Err(Error::new(format!(
                    "{} is machine IR, which only llc can run",
                    file.name
                )));
            }
            _ if is_mir => Engine::Llc,
            EngineChoice::Builtin => Engine::Builtin,
            EngineChoice::Llc => Engine::Llc,
            EngineChoice::Auto => match dagscope_llvm::obstacle_to_default(&options.llc, monitor) {
                Some(obstacle) => Engine::StandIn(Box::new(obstacle)),
                None => Engine::Llc,
            },
        };
        Ok(Self { file, carried: carried.builtin, remarks, engine })
    }

    /// The built-in pipeline gets a compiler's IR only when it is asked for.
    pub fn trace_compiled(
        compiled: &Compiled,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Trace, Error> {
        if asked_engine(options)? != EngineChoice::Builtin {
            return with_llc::trace(Module::Compiled(compiled), &options.llc, monitor);
        }
        let (file, carried) = (compiled.ir.clone(), BuiltinOptions::default());
        let ir = Self { file, carried, remarks: compiled.remarks.clone(), engine: Engine::Builtin };
        let mut trace = ir.trace(options, monitor)?;
        trace.files.push(compiled.source.clone());
        Ok(trace)
    }

    /// The `RUN:` lines that its engine follows.
    pub fn run_lines(&self, options: &Options) -> Vec<RunLine> {
        match self.engine {
            Engine::Llc => self.lines_for_llc(options),
            Engine::Builtin | Engine::StandIn(_) => Vec::new(),
        }
    }

    pub fn trace(&self, options: &Options, monitor: &Monitor) -> Result<Trace, Error> {
        let Engine::Llc = self.engine else {
            let trace = self.compile(options, monitor)?.trace;
            if !trace.recordings.is_empty() || monitor.is_cancelled() {
                return Ok(trace);
            } else if trace.diagnostics.iter().any(|said| said.severity == Severity::Error) {
                return Err(Error::from_diagnostics(trace.diagnostics));
            }
            return Err(Error::no_function(&self.file.name));
        };
        let mut remarks = self.remarks.clone();
        if options.builtin != BuiltinOptions::default() {
            let message = "--target, --rules and --option have no effect on llc";
            remarks.push(Diagnostic::new(Severity::Warning, message));
        }
        let mut trace = with_llc::trace(Module::Text(&self.file), &options.llc, monitor)?;
        trace.diagnostics.splice(0..0, remarks);
        Ok(trace)
    }

    /// Lowers it with the built-in pipeline. The user's settings win over the file's.
    pub fn compile(&self, options: &Options, monitor: &Monitor) -> Result<Executable, Error> {
        let (mut settings, own) = (self.carried.clone(), &options.builtin);
        if own.target.is_some() {
            settings.target.clone_from(&own.target);
            settings.confined_to = None;
        }
        settings.rules.splice(0..0, own.rules.iter().cloned());
        settings.switches.extend(own.switches.iter().cloned());

        let mut remarks = self.remarks.clone();
        if let (None, Some(triple)) = (&settings.target, self.triple(options)) {
            match (BuiltinTarget::for_triple(&triple), &self.engine) {
                (Some(target), _) => settings.target = Some(target.name().to_owned()),
                (None, Engine::StandIn(obstacle)) => return Err(self.refusal(&triple, obstacle)),
                (None, _) => {
                    let fallback = BuiltinTarget::fallback().name();
                    settings.target = Some(fallback.to_owned());
                    let message = format!(
                        "the built-in pipeline has no target for {triple}, so this is lowered as \
                         {fallback}"
                    );
                    remarks.push(Diagnostic::new(Severity::Note, message));
                }
            }
        }
        if let Engine::StandIn(_) = self.engine {
            remarks.extend(self.lines_not_followed(options)?);
        }
        let mut executable = dagscope_builtin::compile(self.file.clone(), &settings, monitor)?;
        executable.trace.diagnostics.splice(0..0, remarks);
        Ok(executable)
    }

    /// The triple or the architecture that llc would compile for, if the file names one.
    fn triple(&self, options: &Options) -> Option<String> {
        let lines = self.lines_for_llc(options);
        self.triple_of(lines.get(options.llc.run_line.unwrap_or(0)))
    }

    fn triple_of(&self, line: Option<&RunLine>) -> Option<String> {
        let flags = line.map_or(&[][..], |line| &line.flags);
        let named =
            dagscope_llvm::value_of(flags, "march").or(dagscope_llvm::value_of(flags, "mtriple"));
        named
            .or(dagscope_llvm::module_triple(&self.file.text))
            .filter(|it| !it.is_empty())
            .map(str::to_owned)
    }

    fn lines_for_llc(&self, options: &Options) -> Vec<RunLine> {
        if options.llc.ignore_run_lines {
            Vec::new()
        } else {
            dagscope_llvm::run_lines(&self.file.text)
        }
    }

    /// A stand-in lowers the file as it is, once. Says so if the `RUN:` lines ask for more.
    fn lines_not_followed(&self, options: &Options) -> Result<Option<Diagnostic>, Error> {
        let mut lines = self.lines_for_llc(options);
        if options.llc.run_line.is_some() {
            lines = Vec::from_iter(dagscope_llvm::pick_run_line(&self.file, &options.llc)?);
        }
        let triple = self.triple(options);
        let is_followed =
            |line: &RunLine| line.reads_the_file() && self.triple_of(Some(line)) == triple;
        Ok(lines.iter().find(|line| !is_followed(line)).map(|line| {
            let message = "this RUN line takes llc: the built-in pipeline lowers the file as it is, \
                for one target";
            Diagnostic::new(Severity::Warning, message)
                .at(Location::line(self.file.name.clone(), line.line), &self.file.text)
                .with_help("`dagscope doctor` says what to install")
                .with_gap(Gap::NotFollowed)
        }))
    }

    fn refusal(&self, triple: &str, obstacle: &Diagnostic) -> Error {
        let message = format!(
            "{} is for {triple}, which takes llc: the built-in pipeline lacks that target, and {}",
            self.file.name, obstacle.message
        );
        let help = obstacle.help.iter().cloned().chain([
            "--target NAME lowers it as a built-in target instead, which says nothing of LLVM"
                .to_owned(),
        ]);
        let help = help.collect::<Vec<_>>().join("; ");
        Error::for_lack_of_target(Diagnostic::error(message).with_help(help))
    }
}
