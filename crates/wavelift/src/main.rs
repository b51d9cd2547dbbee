//! The `wavelift` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    wavelift::cli::run(std::env::args_os(), wavelift::cli::Restart::ThisProgram).into()
}
