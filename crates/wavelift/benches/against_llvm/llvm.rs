//! LLVM's side of a timing: `opt -O3` and `llc -O3`, less the time that each takes to start.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use wavelift_testkit::{LlvmRoute, Tool};

use crate::process::processor_time;

/// The two tools, ready to run on one module.
pub struct Pipeline(pub [Command; 2]);

impl Pipeline {
    /// Their files go beside `module`.
    pub fn new(module: &Path, chip: &str) -> Option<Pipeline> {
        let [optimised, object] = ["bc", "o"].map(|extension| module.with_extension(extension));
        let command = |tool, flag: &str, input: &Path, output: &Path| {
            let mut command = Tool::llvm(tool)?.command();
            command.args(["-O3", "-mtriple=amdgcn-amd-amdhsa", &format!("-mcpu={chip}"), flag]);
            command.arg(input).arg("-o").arg(output);
            Some(command)
        };
        Some(Pipeline([
            command("opt", "-amdgpu-internalize-symbols", module, &optimised)?,
            command("llc", "-filetype=obj", &optimised, &object)?,
        ]))
    }

    /// The same for the IR that the tuned route makes of MLIR, and that route's code object. Lowering
    /// from MLIR and linking are not timed.
    pub fn of_mlir(source: &Path, chip: &str, dir: &Path) -> Option<(Pipeline, PathBuf)> {
        let built = LlvmRoute::find()?.build(source, chip, true, dir);
        let complain =
            |why: &String| println!("LLVM cannot build {}: {why:.200}", source.display());
        let code_object = built.inspect_err(complain).ok()?;
        Some((Pipeline::new(&code_object.with_extension("raw.ll"), chip)?, code_object))
    }

    /// With the start of both processes.
    pub fn time(&mut self) -> Duration {
        self.0.iter_mut().map(processor_time).sum()
    }
}

/// The processor time of one of LLVM's tools that has nothing to do, on average.
pub fn start_up(tool: &str) -> Option<Duration> {
    const RUNS: u32 = 10;
    let mut command = Tool::llvm(tool)?.command();
    command.arg("--version").stdout(std::process::Stdio::null());
    Some((0..RUNS).map(|_| processor_time(&mut command)).sum::<Duration>() / RUNS)
}

/// That of a [`Pipeline`]: its time for a module with nothing in it.
pub fn start_of_pipeline(chip: &str, dir: &Path) -> Option<Duration> {
    const RUNS: usize = 10;
    let module = dir.join("empty.ll");
    fs::write(&module, "").expect("the directory is writable");
    let mut pipeline = Pipeline::new(&module, chip)?;
    (0..RUNS).map(|_| pipeline.time()).min()
}
