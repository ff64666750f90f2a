//! The options that several commands share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};
use dagscope_core::internal::Sides;
use dagscope_core::{EngineChoice, Error, Input, Options};
use dagscope_picture::{Layout, Theme, View};
use dagscope_trace::Trace;

pub const FILE_HELP: &str = "IR, bitcode, .mir, C, C++, Rust, a log (also gzipped), pasted text or a .dagtrace; - is standard input";

const CHECK_HEADING: &str = "Wrong code";

/// The input of a command, and how to lower it.
#[derive(Debug, Args)]
pub struct InputArguments {
    #[arg(help = FILE_HELP)]
    file: PathBuf,
    #[command(flatten)]
    engine: EngineArguments,
}

impl InputArguments {
    pub fn path(&self) -> &Path {
        &self.file
    }

    pub fn input(&self) -> Input {
        input(&self.file)
    }

    pub fn options(&self) -> Options {
        self.engine.options()
    }

    /// Fails if writing `output` would replace an input. A trace tells of more inputs than the
    /// arguments do.
    pub fn protect_from(&self, output: &Path, trace: Option<&Trace>) -> Result<(), Error> {
        self.input().protect_from(output, &self.options(), trace)
    }
}

pub fn input(file: &Path) -> Input {
    if file == Path::new("-") { Input::Stdin } else { Input::File(file.to_owned()) }
}

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Engine")]
pub struct EngineArguments {
    /// What lowers IR; auto takes an llc that can be traced, else the built-in pipeline
    #[arg(long, value_enum, default_value_t = EngineName::Auto)]
    engine: EngineName,
    /// The llc to trace; implies that engine [env: DAGSCOPE_LLC]
    #[arg(long, value_name = "PATH")]
    llc: Option<PathBuf>,
    /// How a .c, .cpp or .rs file becomes IR: a command, or a compile_commands.json [default: clang -O2, rustc -O]
    #[arg(long, value_name = "COMMAND", value_parser = command, allow_hyphen_values = true)]
    compiler: Option<Words>,
    /// LLVM's source, where the llc's build tree does not lead to it
    #[arg(long, value_name = "DIR", value_parser = llvm_source)]
    llvm_source: Option<PathBuf>,
    /// Which of the file's `RUN: llc` lines gives the flags, from 0 [default: the first; for `check`, all]
    #[arg(long, value_name = "N")]
    run_line: Option<usize>,
    /// Compile the file as it is, whatever its `RUN:` lines say
    #[arg(long, conflicts_with = "run_line")]
    no_run_line: bool,
    /// Stop llc after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Stop llc when it takes this much memory
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u64).range(1..1 << 40))]
    memory: Option<u64>,
    /// A built-in target or a target file; implies the built-in engine [default: by the triple]
    #[arg(long, value_name = "NAME|FILE")]
    target: Option<String>,
    /// More combine rules for the built-in engine
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    /// Set a switch of the built-in engine
    #[arg(long = "option", value_name = "NAME=VALUE", value_parser = switch)]
    switches: Vec<(String, String)>,
    /// A file that says what a target's own nodes compute
    #[arg(long, value_name = "FILE", help_heading = CHECK_HEADING)]
    meanings: Vec<PathBuf>,
    /// Also give each step to an SMT solver
    #[arg(long, help_heading = CHECK_HEADING)]
    prove: bool,
    /// The solver [default: bitwuzla, cvc5 or z3, from PATH]
    #[arg(long, value_name = "PATH", help_heading = CHECK_HEADING)]
    solver: Option<PathBuf>,
    /// How long the solver may take over one step [default: 2; for the window's Prove button, 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = CHECK_HEADING)]
    solver_timeout: Option<Duration>,
    /// Flags for llc
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<String>,
}

impl EngineArguments {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.engine = match self.engine {
            EngineName::Auto => EngineChoice::Auto,
            EngineName::Builtin => EngineChoice::Builtin,
            EngineName::Llc => EngineChoice::Llc,
        };
        options.builtin.target = self.target.clone();
        options.builtin.rules = self.rules.clone();
        options.builtin.switches = self.switches.clone();
        options.llc.path = self.llc.clone();
        options.llc.flags = self.flags.clone();
        options.llc.compiler = self.compiler.clone().map_or(Vec::new(), |words| words.0);
        options.llc.llvm_source = self.llvm_source.clone();
        options.llc.run_line = self.run_line;
        options.llc.ignore_run_lines = self.no_run_line;
        options.llc.timeout = self.timeout;
        options.llc.memory_mib = self.memory;
        options.meanings = self.meanings.clone();
        options.prove = self.prove;
        options.solver = self.solver.clone();
        options.solver_timeout = self.solver_timeout;
        options
    }
}

/// How the second of two runs differs from the first.
#[derive(Debug, Args)]
#[command(next_help_heading = "Run B")]
pub struct OtherRunArguments {
    /// The llc for B, if not the same as for A
    #[arg(long, value_name = "PATH")]
    llc_b: Option<PathBuf>,
    /// A further flag for B's llc
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    flag_b: Vec<String>,
    /// A further switch of the built-in engine for B
    #[arg(long, value_name = "NAME=VALUE", value_parser = switch)]
    option_b: Vec<(String, String)>,
}

impl OtherRunArguments {
    /// `None` if nothing tells B from A.
    pub fn sides(
        &self,
        a: &Path,
        b: Option<&Path>,
        engine: &EngineArguments,
        function: Option<&String>,
    ) -> Option<Sides> {
        let differs = self.llc_b.is_some() || !self.flag_b.is_empty() || !self.option_b.is_empty();
        let mut own = engine.options();
        if !self.option_b.is_empty() {
            own.engine = EngineChoice::Builtin;
        }
        let mut other = own.clone();
        other.llc.path = self.llc_b.clone().or(other.llc.path);
        other.llc.flags.extend_from_slice(&self.flag_b);
        other.builtin.switches.extend_from_slice(&self.option_b);
        let b = b.or(differs.then_some(a))?;
        Some(Sides {
            paths: [a.to_owned(), b.to_owned()],
            options: [own, other],
            function: function.cloned(),
        })
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Picture")]
pub struct PictureArguments {
    /// Show only the surroundings of these nodes, such as t41
    #[arg(long, value_name = "NODE", value_delimiter = ',')]
    pub focus: Vec<String>,
    /// Draw every node and edge in full
    #[arg(long)]
    all_edges: bool,
    /// How nodes are placed; classic is for small graphs only
    #[arg(long, value_enum, default_value_t = LayoutName::Stable)]
    layout: LayoutName,
    /// The colours [default: light for a file; the last used for the window]
    #[arg(long, value_enum)]
    theme: Option<ThemeName>,
}

impl PictureArguments {
    /// The view without its focus, whose labels only a trace can resolve.
    pub fn view(&self) -> View {
        let layout = match self.layout {
            LayoutName::Stable => Layout::Stable,
            LayoutName::Classic => Layout::Classic,
        };
        View { layout, all_edges: self.all_edges, ..View::default() }
    }

    pub fn theme(&self) -> Option<Theme> {
        self.theme.map(|name| match name {
            ThemeName::Light => Theme::Light,
            ThemeName::Dark => Theme::Dark,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum EngineName {
    Auto,
    Builtin,
    Llc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum LayoutName {
    Stable,
    Classic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum ThemeName {
    Light,
    Dark,
}

/// Longer than anyone waits, and short enough that adding it to the clock cannot overflow.
const MAX_TIMEOUT_SECONDS: f64 = 1e9;

fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse::<f64>() {
        Ok(seconds) if seconds > 0.0 => {
            Ok(Duration::from_secs_f64(seconds.min(MAX_TIMEOUT_SECONDS)))
        }
        _ => Err("expected a number of seconds above 0"),
    }
}

/// One argument that holds a command.
#[derive(Clone, Debug)]
pub struct Words(pub Vec<String>);

pub fn command(text: &str) -> Result<Words, &'static str> {
    shlex::split(text).map(Words).ok_or("a quote is not closed")
}

fn llvm_source(folder: &str) -> Result<PathBuf, String> {
    let found = dagscope_llvm::LlvmSource::in_folder(folder.as_ref());
    found.map(|_| folder.into()).map_err(|error| error.diagnostics()[0].message.clone())
}

pub fn switch(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
