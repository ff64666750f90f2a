//! dagscope: the command line and the window.

mod cli;
mod launch;
mod position;
mod window;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::main()
}
