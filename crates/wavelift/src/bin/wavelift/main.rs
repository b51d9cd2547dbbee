//! The `wavelift` command. It reads arguments and files, calls the library, and prints.

mod arguments;
mod commands;
mod files;
mod report;

use std::process::ExitCode;

use clap::Parser;

use crate::arguments::Command;

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Compile(arguments) => commands::compile(arguments),
        Command::Run(arguments) => commands::run(arguments),
        Command::Asm(arguments) => commands::asm(arguments),
        Command::Disasm { file } => commands::disasm(&file),
        Command::Targets { chip } => commands::targets(chip),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => ExitCode::from(failure as u8),
    }
}
