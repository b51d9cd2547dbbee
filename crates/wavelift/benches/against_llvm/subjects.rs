//! The real kernels, each with LLVM's time and LLVM's code.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use wavelift::{Case, Compiler, FpContract};
use wavelift_testkit::{front_end_builds, heavy_kernels};

use crate::llvm::{Pipeline, start_of_pipeline, start_up};
use crate::process::compiler;

pub const SETS: [&str; 5] = ["heavy", "triton", "iree", "tinygrad", "clang"];
/// LLVM keeps the best of so many runs on a heavy kernel.
const LLVM_RUNS: usize = 2;

/// One input for one chip.
pub struct Subject {
    pub name: String,
    pub chip: String,
    pub source: PathBuf,
    pub text: String,
    /// One serves all inputs of a set for its chip, as in the plug-ins.
    pub compiler: Arc<Compiler>,
    /// Without the start of any process.
    pub llvm_time: Duration,
    pub llvm_code: PathBuf,
}

impl Subject {
    pub fn case(&self) -> PathBuf {
        self.source.with_file_name("case.json")
    }
}

/// The heavy kernels on the chips that each is written for, or on those of them in `only`.
pub fn heavy(only: &[&str], dir: &Path) -> Option<Vec<Subject>> {
    let (mut subjects, mut by_chip) = (Vec::new(), HashMap::new());
    for kernel in heavy_kernels(&dir.join("heavy"))? {
        let case = Case::read(kernel.case()).expect("the case is valid");
        for chip in case.chips().iter().filter(|it| only.is_empty() || only.contains(&it.as_str()))
        {
            let (mut pipeline, llvm_code) =
                Pipeline::of_mlir(&kernel.source(), chip, &kernel.dir.join(chip))?;
            let (start, compiler) = by_chip
                .entry(chip.clone())
                .or_insert_with(|| (start_of_pipeline(chip, dir), Arc::new(compiler(chip))))
                .clone();
            subjects.push(Subject {
                name: kernel.name.clone(),
                chip: chip.clone(),
                source: kernel.source(),
                text: kernel.text(),
                compiler,
                llvm_time: (0..LLVM_RUNS).map(|_| pipeline.time()).min()? - start?,
                llvm_code,
            });
        }
    }
    Some(subjects)
}

/// A front end's programs, less those that clang has not optimised. The front end has timed its own LLVM.
pub fn of_front_end(front: &str, chips: &[&str], dir: &Path) -> Option<Vec<Subject>> {
    // They are built anew, so that both compilers are timed on the machine as it is now.
    let cache = dir.join("front-ends");
    let start = match front {
        "clang" => start_up("llc")? + start_up("ld.lld")?,
        _ => Duration::ZERO,
    };
    // Triton has LLVM fuse every product and sum, which its IR does not say.
    let contract = if front == "triton" { FpContract::Fast } else { FpContract::On };
    let mut subjects = Vec::new();
    for chip in chips {
        let compiler = Arc::new(compiler(chip).fp_contract(contract));
        let builds = front_end_builds(&format!("{front}/*/{chip}"), &cache)?;
        for build in builds.into_iter().filter(|build| !build.name.ends_with("_O0")) {
            let read = |name| fs::read_to_string(build.dir.join(name)).expect("the build is whole");
            let times: serde_json::Value = serde_json::from_str(&read("times.json")).expect("JSON");
            let seconds = times["llvm"].as_f64().expect("the build has LLVM's time");
            subjects.push(Subject {
                source: build.dir.join("kernel.ll"),
                text: read("kernel.ll"),
                compiler: Arc::clone(&compiler),
                llvm_time: Duration::from_secs_f64(seconds).saturating_sub(start),
                llvm_code: build.dir.join("llvm.hsaco"),
                name: build.name,
                chip: build.chip,
            });
        }
    }
    Some(subjects)
}
