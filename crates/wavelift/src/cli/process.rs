//! Runs a command of wavelift's in a process of its own, out of the reach of what a driver has done
//! to this one.

use std::ffi::OsString;
use std::io;
use std::process::{Command, Stdio};

/// How another process runs the command.
pub enum Restart {
    /// This executable is the command.
    ThisProgram,
    /// A program and its first arguments, such as `python -m wavelift`.
    With(OsString, Vec<OsString>),
}

impl Restart {
    fn command(&self) -> io::Result<Command> {
        match self {
            Restart::ThisProgram => std::env::current_exe().map(Command::new),
            Restart::With(program, first) => {
                let mut command = Command::new(program);
                command.args(first);
                Ok(command)
            }
        }
    }
}

/// What the command prints if it succeeds, and otherwise all that there is to say about why not.
pub fn run(restart: &Restart, arguments: &[&str]) -> Result<String, String> {
    let output = restart.command().and_then(|mut command| {
        // Only with this does HIP print the cause of an error.
        const LOG: &str = "AMD_LOG_LEVEL";
        command.env(LOG, std::env::var_os(LOG).unwrap_or("1".into()));
        command.args(arguments).stdin(Stdio::null()).output()
    });
    let output = output.map_err(|error| format!("cannot start a process: {error}"))?;
    let mut text = String::from_utf8_lossy(&output.stdout).into_owned();
    if output.status.success() {
        return Ok(text);
    }
    text += &String::from_utf8_lossy(&output.stderr);
    if output.status.code() != Some(1) {
        text += &format!("the process ended with {}", output.status);
    }
    Err(text.trim_end().into())
}
