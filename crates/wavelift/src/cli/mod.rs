//! The `wavelift` command. It reads arguments and files, calls the library, and prints.
//!
//! It lies in the library so that the Python package can have it too, and uses only what is public.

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

use std::ffi::OsString;

use clap::Parser;

use self::arguments::Command;
pub use self::process::Restart;

/// Runs the command line `words`, of which the first names the program, and gives the exit status.
/// A mistake in them ends the process.
pub fn run(words: impl IntoIterator<Item = OsString>, restart: Restart) -> u8 {
    let outcome = match Command::parse_from(words) {
        Command::Compile(arguments) => commands::compile(arguments),
        Command::Run(arguments) => commands::run(arguments),
        Command::Opt(words) => upstream::run(upstream::Tool::Opt, words),
        Command::Translate(words) => upstream::run(upstream::Tool::Translate, words),
        Command::Asm(arguments) => commands::asm(arguments),
        Command::Disasm { file } => commands::disasm(&file),
        Command::Check { file } => commands::check_object(&file),
        Command::Targets { chip } => commands::targets(chip),
        Command::Devices { driver } => commands::devices(driver, &restart),
        Command::Completions { shell } => commands::completions(shell),
        Command::Selftest(arguments) => selftest::run(arguments, &restart),
        Command::Bench(bench) => bench::run(bench),
    };
    outcome.map_or_else(|failure| failure as u8, |()| 0)
}
