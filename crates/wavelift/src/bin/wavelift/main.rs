//! The `wavelift` command. It reads arguments and files, calls the library, and prints.

mod arguments;
mod bench;
mod commands;
mod files;
mod hip;
mod opencl;
mod process;
mod report;
mod selftest;
mod upstream;

use std::process::ExitCode;

use clap::Parser;

use crate::arguments::Command;

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Compile(arguments) => commands::compile(arguments),
        Command::Run(arguments) => commands::run(arguments),
        Command::Opt(words) => upstream::run(upstream::Tool::Opt, words),
        Command::Translate(words) => upstream::run(upstream::Tool::Translate, words),
        Command::Asm(arguments) => commands::asm(arguments),
        Command::Disasm { file } => commands::disasm(&file),
        Command::Check { file } => commands::check_object(&file),
        Command::Targets { chip } => commands::targets(chip),
        Command::Devices { driver } => commands::devices(driver),
        Command::Completions { shell } => commands::completions(shell),
        Command::Selftest(arguments) => selftest::run(arguments),
        Command::Bench(bench) => bench::run(bench),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => ExitCode::from(failure as u8),
    }
}
