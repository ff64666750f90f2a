//! The commands, and the options that several of them share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use dagscope_core::{EngineChoice, Input, Options};

use super::{
    check, diff, doctor, dump, export, generate, history, record, reduce, run, sample, steps,
    target, why_not,
};
use crate::launch::Launch;
use crate::position::PositionRequest;

/// A time-travel debugger for LLVM's SelectionDAG. With no command, opens the window.
#[derive(Debug, Parser)]
#[command(
    name = "dagscope",
    version,
    args_conflicts_with_subcommands = true,
    after_help = "Exit status: 0 done, 1 `check` found an error or `diff` a difference, \
                  2 unusable input or arguments, 3 `check` found nothing but did not see the whole compile."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub window: WindowArguments,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Judge files or folders, and print the findings, compiler style
    Check(check::Check),
    /// Print the steps, a line each
    Steps(steps::Steps),
    /// Print the DAG in LLVM's text form, at each stage's end or at one moment
    Dump(dump::Dump),
    /// Write a picture, a bug report or an HTML stepper
    Export(export::Export),
    /// Save the whole trace, to open later or elsewhere
    Record(record::Record),
    /// Find where two runs first part
    Diff(diff::Diff),
    /// Tell where a node came from and what became of it
    History(history::History),
    /// Tell why each rule and pattern does not apply to a node
    WhyNot(why_not::WhyNot),
    /// Cut IR down to the smallest that keeps its finding, with llvm-reduce
    Reduce(reduce::Reduce),
    #[command(hide = true, name = crate::reduce::CHECKER_COMMAND)]
    KeepsFinding(reduce::KeepsFinding),
    /// Execute the built-in pipeline's machine code for a function, and print the result
    Run(run::Run),
    /// List the built-in targets and switches, or write a target file to start from
    Target(target::Target),
    /// Tell which llc was found, how it can be traced, and what to install
    Doctor(doctor::Doctor),
    /// List the samples, or print one
    Sample(sample::Sample),
    /// Print shell completions, the manual page, the desktop entry or the icon
    Generate(generate::Generate),
}

#[derive(Debug, Args)]
pub struct WindowArguments {
    #[arg(help = FILE_HELP)]
    file: Option<PathBuf>,
    #[command(flatten)]
    engine: EngineArguments,
    #[command(flatten)]
    position: PositionRequest,
    #[command(flatten)]
    picture: PictureArguments,
}

impl WindowArguments {
    pub fn into_launch(self) -> Launch {
        Launch {
            input: self.file.as_deref().map(input),
            options: self.engine.options(),
            position: self.position,
            focus: self.picture.focus,
            all_edges: self.picture.all_edges,
            classic_layout: self.picture.layout == LayoutName::Classic,
            dark: self.picture.theme.map(|theme| theme == ThemeName::Dark),
        }
    }
}

const FILE_HELP: &str =
    "IR, bitcode, a log (also gzipped), pasted text or a .dagtrace; - is standard input";

/// The input of a command, and how to lower it.
#[derive(Debug, Args)]
pub struct InputArguments {
    #[arg(help = FILE_HELP)]
    pub file: PathBuf,
    #[command(flatten)]
    pub engine: EngineArguments,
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
    pub llc: Option<PathBuf>,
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
        options.llc.run_line = self.run_line;
        options.llc.ignore_run_lines = self.no_run_line;
        options.llc.timeout = self.timeout;
        options.llc.memory_mib = self.memory;
        options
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
    pub all_edges: bool,
    /// How nodes are placed; classic is for small graphs only
    #[arg(long, value_enum, default_value_t = LayoutName::Stable)]
    pub layout: LayoutName,
    /// The colours [default: light for a file; the last used for the window]
    #[arg(long, value_enum)]
    pub theme: Option<ThemeName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum EngineName {
    Auto,
    Builtin,
    Llc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum LayoutName {
    Stable,
    Classic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ThemeName {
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

pub fn switch(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
