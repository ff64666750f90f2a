//! The command line. Results go to standard output, progress and messages to standard error.

mod arguments;
mod bisect;
mod check;
mod counts;
mod diff;
mod doctor;
mod dump;
mod export;
mod generate;
mod history;
mod interrupt;
mod load;
mod many;
mod messages;
mod outcome;
mod output;
mod passes;
mod progress;
mod record;
mod reduce;
mod run;
mod sample;
mod steps;
mod target;
mod why_not;
mod window;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use dagscope_core::Error;

use self::outcome::{CommandError, Outcome, Status};

/// A time-travel debugger for LLVM's SelectionDAG. With no command, opens the window.
#[derive(Debug, Parser)]
#[command(
    name = "dagscope",
    version,
    args_conflicts_with_subcommands = true,
    after_help = "Exit status: 0 done, 1 `check` found an error or `diff` a difference, \
                  2 unusable input or arguments, 3 `check` found nothing but did not see the whole compile."
)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    window: window::Window,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Judge files or folders, and print the findings, compiler style
    Check(check::Check),
    /// Print the steps, a line each
    Steps(steps::Steps),
    /// List each function's passes, or print what they change
    Passes(passes::Passes),
    /// Print the DAG in LLVM's text form, or the function after a pass
    Dump(dump::Dump),
    /// Write a picture, a bug report or an HTML stepper
    Export(export::Export),
    /// Save the whole trace to open later, or a folder of them as a baseline for `diff`
    Record(record::Record),
    /// List the functions that two runs compile differently, and where each parts
    Diff(diff::Diff),
    /// Find the pass, and in it the combine, with which a test of yours begins to fail
    Bisect(bisect::Bisect),
    /// Tell where a node or a line of assembly came from, and what became of it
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

pub fn main() -> ExitCode {
    interrupt::survive_file_size_limit();
    let mut out = BufWriter::new(output::Pipe(io::stdout()));
    let outcome = run(CommandLine::parse(), &mut out).and_then(|status| {
        out.flush()?;
        Ok(status)
    });
    let status = match outcome {
        Ok(status) => status,
        Err(CommandError::Interrupted) => Status::Interrupted,
        Err(CommandError::Unusable(error)) => {
            messages::error(&error);
            Status::Unusable
        }
        Err(CommandError::Output(error)) => {
            messages::error(&Error::new(format!("cannot write the output: {error}")));
            Status::Unusable
        }
    };
    ExitCode::from(status as u8)
}

fn run(command_line: CommandLine, out: &mut dyn Write) -> Outcome {
    let Some(command) = command_line.command else { return command_line.window.run() };
    match command {
        Command::Check(command) => command.run(out),
        Command::Steps(command) => command.run(out),
        Command::Passes(command) => command.run(out),
        Command::Bisect(command) => command.run(out),
        Command::Dump(command) => command.run(out),
        Command::Diff(command) => command.run(out),
        Command::History(command) => command.run(out),
        Command::Export(command) => command.run(),
        Command::Run(command) => command.run(out),
        Command::Target(command) => command.run(out),
        Command::Doctor(command) => command.run(out),
        Command::WhyNot(command) => command.run(out),
        Command::Reduce(command) => command.run(),
        Command::KeepsFinding(command) => Ok(command.run()),
        Command::Sample(command) => command.run(out),
        Command::Generate(command) => command.run(CommandLine::command(), out),
        Command::Record(command) => command.run(out),
    }
}
