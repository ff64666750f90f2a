//! The command line. Results go to standard output, progress and messages to standard error.

mod arguments;
mod check;
mod diff;
mod doctor;
mod dump;
mod export;
mod generate;
mod history;
mod interrupt;
mod load;
mod messages;
mod output;
mod record;
mod reduce;
mod run;
mod sample;
mod steps;
mod target;
mod why_not;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::Parser;
use dagscope_core::Error;

use self::arguments::{Arguments, Command};

/// How a command that ran to its end turned out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Done,
    /// `check` found an error, or `diff` a difference.
    Found,
    /// `check` found nothing, but did not see the whole compile.
    Incomplete,
    /// `check` could not open one of its files, and has said why.
    Unusable,
}

/// Why a command did not run to its end.
#[derive(Debug)]
enum Stop {
    Unusable(Error),
    Output(io::Error),
    Interrupted,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Unusable(error)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

type Outcome = Result<Status, Stop>;

const EXIT_UNUSABLE: u8 = 2;
const EXIT_INCOMPLETE: u8 = 3;
const EXIT_INTERRUPTED: u8 = 130;

pub fn main() -> ExitCode {
    // With a handler, a write past `ulimit -f` fails like any other and is tidied up after.
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    let mut out = BufWriter::new(Pipe(io::stdout()));
    let outcome =
        run(Arguments::parse(), &mut out).and_then(|status| Ok(out.flush().map(|()| status)?));
    let error = match outcome {
        Ok(Status::Done) => return ExitCode::SUCCESS,
        Ok(Status::Found) => return ExitCode::FAILURE,
        Ok(Status::Incomplete) => return ExitCode::from(EXIT_INCOMPLETE),
        Ok(Status::Unusable) => return ExitCode::from(EXIT_UNUSABLE),
        Err(Stop::Interrupted) => return ExitCode::from(EXIT_INTERRUPTED),
        Err(Stop::Unusable(error)) => error,
        Err(Stop::Output(error)) => Error::new(format!("cannot write the output: {error}")),
    };
    messages::error(&error);
    ExitCode::from(EXIT_UNUSABLE)
}

fn run(arguments: Arguments, out: &mut dyn Write) -> Outcome {
    let Some(command) = arguments.command else {
        crate::window::run(arguments.window.into_launch())?;
        return Ok(Status::Done);
    };
    match command {
        Command::Check(command) => command.run(out),
        Command::Steps(command) => command.run(out),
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
        Command::Generate(command) => command.run(out),
        Command::Record(command) => command.run(out),
    }
}

/// Drops what a reader such as `head` no longer wants, so that the exit status still tells the result.
struct Pipe<W>(W);

impl<W: Write> Write for Pipe<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).or_else(|error| unless_closed(error).map(|()| bytes.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().or_else(unless_closed)
    }
}

fn unless_closed(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
}
