//! dagscope: the command line and the window.

mod allocator;
mod cli;
mod launch;
mod position;
mod reduce;
mod samples;
mod window;
mod wording;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::main()
}
