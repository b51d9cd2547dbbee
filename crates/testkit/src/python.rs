//! Finds the Python that makes those parts of the corpus which are not kept in the repository.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use crate::{skip, workspace_root};

/// A command for a Python that has `packages`. If there is none, the test is [`skip`]ped.
pub fn python_with(packages: &[&str]) -> Option<Command> {
    let usual = || workspace_root().join("target/python/bin/python");
    let python = env::var_os("FRONT_ENDS_PYTHON").map_or_else(usual, PathBuf::from);
    let probe = "import importlib.metadata as m, sys; [m.version(it) for it in sys.argv[1:]]";
    let answer = Command::new(&python).args(["-c", probe]).args(packages).output();
    if !answer.is_ok_and(|it| it.status.success()) {
        skip(&format!("a Python with {}", packages.join(", ")));
        return None;
    }
    let mut command = Command::new(python);
    command.env("PYTHONDONTWRITEBYTECODE", "1");
    Some(command)
}
