//! Runs a command of wavelift's in a process of its own, out of the reach of what a driver has done
//! to this one.

use std::process::{Command, Stdio};

/// What the command prints if it succeeds, and otherwise all that there is to say about why not.
pub fn run(arguments: &[&str]) -> Result<String, String> {
    let output = std::env::current_exe().and_then(|program| {
        let mut command = Command::new(program);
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
