//! Compile time and memory, on a module of many kernels and on one small kernel.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use wavelift_testkit::{CorpusKernel, LlvmRoute, joined, temp_dir};

use crate::llvm::{Pipeline, start_of_pipeline};
use crate::process::{best_time, compiler, milliseconds, peak_memory, timed, wavelift};

/// Seven of each of the 26 kernels are 182.
const COPIES: usize = 7;
/// The two compilers take turns, and each keeps its best time.
const ROUNDS: usize = 3;
const OUR_RUNS_IN_A_ROUND: usize = 10;

pub fn compare(kernels: &[CorpusKernel], chip: &str) -> Option<()> {
    let (dir, text) = (temp_dir(), joined(kernels, COPIES));
    let source = dir.path().join("corpus.mlir");
    fs::write(&source, &text).expect("the directory is writable");
    let count = kernels.len() * COPIES;
    println!("# {chip}: {count} small kernels in one module\n");

    let (ours, mut theirs) = (compiler(chip), Pipeline::of_mlir(&source, chip, dir.path()));
    let (mut our_best, mut their_best) = (Duration::MAX, Duration::MAX);
    for _ in 0..ROUNDS {
        let compile = |_| timed(|| ours.compile(&text).expect("the corpus compiles")).1;
        our_best = (0..OUR_RUNS_IN_A_ROUND).map(compile).fold(our_best, Duration::min);
        their_best = theirs.iter_mut().map(|it| it.0.time()).fold(their_best, Duration::min);
    }
    let show = |name, time, memory: f64| {
        let (whole, each) = (milliseconds(time), milliseconds(time) / count as f64);
        println!("{name:36}{whole:9.1} ms{each:9.3} ms a kernel{memory:8.1} MiB");
    };
    show("wavelift, MLIR text to code object", our_best, peak_memory(&wavelift(&source, chip, 1)));
    let [one, two] = [1, 2].map(|jobs| {
        milliseconds(best_time(&mut wavelift(&source, chip, jobs), ROUNDS * OUR_RUNS_IN_A_ROUND))
    });
    println!("the whole command takes {one:.1} ms on one core, and {two:.1} ms on two");
    let (Pipeline([_, llc]), _) = theirs?;
    let their_best = their_best - start_of_pipeline(chip, dir.path())?;
    show("opt -O3 and llc -O3, from LLVM IR", their_best, peak_memory(&llc));
    println!("wavelift is {:.1} times as fast", their_best.div_duration_f64(our_best));
    cold_start(kernels, chip, dir.path());
    Some(())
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
