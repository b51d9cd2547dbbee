//! Finds and runs LLVM's tools, and holds the one rule for what happens when they are missing.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs, io, thread};

use crate::workspace_root;

/// The release of LLVM and MLIR that wavelift is held against.
const LLVM_VERSION: u32 = 22;

/// Says that the running test is skipped for want of `what`, or fails it if tools are required.
pub fn skip(what: &str) {
    let required = env::var_os("WAVELIFT_REQUIRE_TOOLS").is_some_and(|value| value == "1");
    assert!(!required, "{what} is missing, and WAVELIFT_REQUIRE_TOOLS is set");
    // The test harness hides what `eprintln!` prints in a test that passes.
    let test = thread::current().name().unwrap_or("a test").to_owned();
    let _ = writeln!(io::stderr(), "skipped {test}: {what} is not installed");
}

/// An installed program.
#[derive(Clone, Debug)]
pub struct Tool {
    path: PathBuf,
}

impl Tool {
    /// A tool of LLVM or MLIR 22, such as `llvm-mc`. If there is none, the test is [`skip`]ped:
    ///
    /// ```
    /// # use wavelift_testkit::Tool;
    /// let Some(mc) = Tool::llvm("llvm-mc") else { return };
    /// assert!(mc.stdout(["--version"], "").contains("22."));
    /// ```
    pub fn llvm(name: &str) -> Option<Tool> {
        Tool::llvm_version(name, LLVM_VERSION)
    }

    /// The same for another release.
    pub fn llvm_version(name: &str, version: u32) -> Option<Tool> {
        let versioned = format!("{name}-{version}");
        let chosen = env::var_os(format!("LLVM_{version}_BIN")).map(PathBuf::from);
        let search = env::var_os("PATH").unwrap_or_default();
        let path = (chosen.into_iter())
            .chain([PathBuf::from(format!("/usr/lib/llvm-{version}/bin"))])
            .map(|dir| dir.join(name))
            .chain(env::split_paths(&search).map(|dir| dir.join(&versioned)))
            .find(|path| path.is_file());
        if path.is_none() {
            skip(&versioned);
        }
        path.map(|path| Tool { path })
    }

    /// Any other program on `PATH`. If there is none, the test is [`skip`]ped.
    pub fn on_path(name: &str) -> Option<Tool> {
        let search = env::var_os("PATH").unwrap_or_default();
        let path = env::split_paths(&search).map(|dir| dir.join(name)).find(|path| path.is_file());
        if path.is_none() {
            skip(name);
        }
        path.map(|path| Tool { path })
    }

    /// Where the tool is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A command that runs it.
    pub fn command(&self) -> Command {
        Command::new(&self.path)
    }

    /// Runs the tool on `input`, whether it succeeds or not.
    pub fn output(
        &self,
        args: impl IntoIterator<Item: AsRef<OsStr>>,
        input: impl AsRef<[u8]>,
    ) -> Output {
        let mut command = self.command();
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().expect("the tool starts");
        let mut stdin = child.stdin.take().expect("standard input is piped");
        let input = input.as_ref();
        thread::scope(|scope| {
            // A tool may exit without reading everything; its status tells the rest.
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().expect("the tool ends")
        })
    }

    /// Runs the tool on `input`, and returns what it prints. It must succeed.
    pub fn stdout(
        &self,
        args: impl IntoIterator<Item: AsRef<OsStr>>,
        input: impl AsRef<[u8]>,
    ) -> String {
        let output = self.output(args, input);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{} failed:\n{errors:.4000}", self.path.display());
        String::from_utf8_lossy(&output.stdout).into_owned()
    }
}

/// The upstream way from MLIR to a code object: `tools/llvm_route.sh`.
#[derive(Clone, Debug)]
pub struct LlvmRoute {
    bin: PathBuf,
}

impl LlvmRoute {
    /// The route, if all of its tools are installed. Otherwise the test is [`skip`]ped.
    pub fn find() -> Option<LlvmRoute> {
        for name in ["mlir-opt", "mlir-translate", "opt", "ld.lld"] {
            Tool::llvm(name)?;
        }
        let llc = fs::canonicalize(Tool::llvm("llc")?.path()).expect("llc exists");
        Some(LlvmRoute { bin: llc.parent().expect("llc is in a directory").to_owned() })
    }

    /// Builds `source` into `out`, and returns the path of the code object or the tools' complaint.
    /// The assembly and the IR lie beside it, as `.s` and `.ll`.
    pub fn build(
        &self,
        source: &Path,
        chip: &str,
        tuned: bool,
        out: &Path,
    ) -> Result<PathBuf, String> {
        let output = Command::new("bash")
            .arg(workspace_root().join("tools/llvm_route.sh"))
            .args([source.as_os_str(), chip.as_ref(), out.as_os_str()])
            .env("LLVM_BIN", &self.bin)
            .env("TUNED", if tuned { "1" } else { "0" })
            .output()
            .expect("bash starts");
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into_owned());
        }
        Ok(out.join(source.file_name().expect("the source is a file")).with_extension("hsaco"))
    }
}
