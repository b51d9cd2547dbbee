//! Compile time and memory, on a module of many kernels and on one small kernel.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use wavelift_testkit::{CorpusKernel, LlvmRoute, Tool, joined, temp_dir};

use crate::process::{best_time, milliseconds, peak_memory, time, wavelift};

/// Seven of each of the 26 kernels are 182.
const COPIES: usize = 7;
/// The two compilers take turns, and each keeps its best time.
const ROUNDS: usize = 3;
const OUR_RUNS_IN_A_ROUND: usize = 10;

/// The milliseconds for each kernel of the module.
pub struct Speed {
    pub chip: String,
    pub ours: f64,
    pub llvm: f64,
}

pub fn compare(kernels: &[CorpusKernel], chip: &str) -> Option<Speed> {
    let dir = temp_dir();
    let source = dir.path().join("corpus.mlir");
    fs::write(&source, joined(kernels, COPIES)).expect("the directory is writable");
    let count = kernels.len() * COPIES;
    println!("# {chip}: {count} kernels in one module, whole processes\n");

    let mut ours = [1, 2].map(|jobs| wavelift(&source, chip, jobs));
    let mut theirs = llvm_commands(&source, chip, dir.path());
    let (mut our_best, mut their_best) = ([Duration::MAX; 2], Duration::MAX);
    for _ in 0..ROUNDS {
        for (best, command) in our_best.iter_mut().zip(&mut ours) {
            *best = best_time(command, OUR_RUNS_IN_A_ROUND).min(*best);
        }
        if let Some(commands) = &mut theirs {
            their_best = their_best.min(commands.iter_mut().map(time).sum());
        }
    }
    let each = |time| milliseconds(time) / count as f64;
    let show = |name, time, command: &Command| {
        let (whole, memory) = (milliseconds(time), peak_memory(command));
        println!("{name:36}{whole:9.1} ms{:9.3} ms a kernel{memory:8.1} MiB", each(time));
        memory
    };
    let our_memory = show("wavelift, MLIR text to code object", our_best[0], &ours[0]);
    show("the same on two cores", our_best[1], &ours[1]);
    println!(
        "a second core makes it {:.2} times as fast",
        our_best[0].div_duration_f64(our_best[1])
    );
    let [_, llc] = theirs?;
    let their_memory = show("opt -O3 and llc -O3, from LLVM IR", their_best, &llc);
    println!(
        "wavelift is {:.1} times as fast on one core, in {:.2} of llc's memory",
        their_best.div_duration_f64(our_best[0]),
        our_memory / their_memory
    );
    cold_start(kernels, chip, dir.path());
    Some(Speed { chip: chip.into(), ours: each(our_best[0]), llvm: each(their_best) })
}

/// The shortest kernel by itself, against every tool of the upstream route.
fn cold_start(kernels: &[CorpusKernel], chip: &str, dir: &Path) {
    let (Some(route), Some(kernel)) =
        (LlvmRoute::find(), kernels.iter().find(|kernel| kernel.name == "saxpy"))
    else {
        return;
    };
    let source = dir.join("one.mlir");
    fs::write(&source, kernel.text()).expect("the directory is writable");
    let ours =
        milliseconds(best_time(&mut wavelift(&source, chip, 1), ROUNDS * OUR_RUNS_IN_A_ROUND));
    let whole_route = |_| {
        let start = Instant::now();
        route.build(&source, chip, true, dir).expect("LLVM builds the kernel");
        start.elapsed()
    };
    let theirs = milliseconds((0..ROUNDS).map(whole_route).min().unwrap_or_default());
    println!(
        "{} alone: {ours:.2} ms, against {theirs:.0} ms for the whole upstream route\n",
        kernel.name
    );
}

/// `opt` and `llc` on the IR of the tuned route. Lowering from MLIR and linking are not timed.
fn llvm_commands(source: &Path, chip: &str, dir: &Path) -> Option<[Command; 2]> {
    if let Err(complaint) = LlvmRoute::find()?.build(source, chip, true, dir) {
        println!(
            "LLVM cannot build the corpus for {chip}: {}",
            complaint.lines().next().unwrap_or_default()
        );
        return None;
    }
    let [raw, optimised, object] =
        ["corpus.raw.ll", "optimised.bc", "llvm.o"].map(|name| dir.join(name));
    let command = |tool, flag: &str, input: &Path, output: &Path| {
        let mut command = Tool::llvm(tool)?.command();
        command.args(["-O3", "-mtriple=amdgcn-amd-amdhsa", &format!("-mcpu={chip}"), flag]);
        command.arg(input).arg("-o").arg(output);
        Some(command)
    };
    Some([
        command("opt", "-amdgpu-internalize-symbols", &raw, &optimised)?,
        command("llc", "-filetype=obj", &optimised, &object)?,
    ])
}
