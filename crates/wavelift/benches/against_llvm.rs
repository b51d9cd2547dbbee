//! Times wavelift against LLVM on the core corpus, and compares the size of their code.
//!
//! `cargo bench -p wavelift --bench against_llvm [-- CHIP...]`

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use wavelift::{Atomics, Compiler};
use wavelift_testkit::{CorpusKernel, LlvmRoute, Tool, corpus_group, joined, temp_dir};

const DEFAULT_CHIPS: [&str; 2] = ["gfx942", "gfx1100"];
/// Seven of each of the 26 kernels are 182.
const COPIES: usize = 7;
/// The two compilers take turns, and each keeps its best time.
const ROUNDS: usize = 3;
const OUR_RUNS_IN_A_ROUND: usize = 10;

/// LLVM's code for each kernel, from `tools/llvm_route.sh` with `TUNED=1`.
const BASELINE: &str = include_str!("llvm_baseline.tsv");

fn main() {
    let mut chips: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if chips.is_empty() {
        chips = DEFAULT_CHIPS.map(String::from).into();
    }
    let kernels = corpus_group("core");
    for chip in &chips {
        println!("# {chip}, --atomics=relaxed\n");
        compare_code(&kernels, chip);
        compare_time(&kernels, chip);
    }
}

/// LLVM's instructions, vector registers and scalar registers.
fn baseline(kernel: &str, chip: &str) -> Option<[u32; 3]> {
    let cells: Vec<_> = BASELINE
        .lines()
        .map(|line| line.split('\t').collect::<Vec<_>>())
        .find(|cells| cells[..2] == [kernel, chip])?;
    Some([2, 4, 5].map(|column| cells[column].parse().expect("the baseline has numbers")))
}

fn compare_code(kernels: &[CorpusKernel], chip: &str) {
    let target = chip.parse().unwrap_or_else(|error| panic!("{error}"));
    let mut compiler = Compiler::new(target).atomics(Atomics::Relaxed);
    let mut log_ratios = Vec::new();
    println!("{:20}{:^24}{:^24}{:^24}", "", "instructions", "VGPRs", "SGPRs");
    println!("{:20}{}", "kernel", "    ours    LLVM   ratio".repeat(3));
    for kernel in kernels {
        let compiled = compiler.compile(&kernel.text()).unwrap_or_else(|error| panic!("{error}"));
        let stats = &compiled.kernels()[0];
        let ours = [stats.instructions, stats.vgprs, stats.sgprs];
        let Some(theirs) = baseline(&kernel.name, chip) else {
            println!(
                "{:20}{}",
                kernel.name,
                ours.map(|count| format!("{count:8}{:16}", "")).concat()
            );
            continue;
        };
        let ratios = [0, 1, 2].map(|i| f64::from(ours[i]) / f64::from(theirs[i]));
        let cells = [0, 1, 2].map(|i| format!("{:8}{:8}{:8.2}", ours[i], theirs[i], ratios[i]));
        println!("{:20}{}", kernel.name, cells.concat());
        log_ratios.push(ratios.map(f64::ln));
    }
    if !log_ratios.is_empty() {
        let mean = |i: usize| {
            (log_ratios.iter().map(|logs| logs[i]).sum::<f64>() / log_ratios.len() as f64).exp()
        };
        println!("{:20}{:24.2}{:24.2}{:24.2}", "geometric mean", mean(0), mean(1), mean(2));
    }
    println!();
}

/// The wall time of a whole process, which must succeed.
fn time(command: &mut Command) -> Duration {
    let start = Instant::now();
    assert!(command.status().expect("the program starts").success(), "{command:?} failed");
    start.elapsed()
}

fn compare_time(kernels: &[CorpusKernel], chip: &str) {
    let dir = temp_dir();
    let source = dir.path().join("corpus.mlir");
    fs::write(&source, joined(kernels, COPIES)).expect("the directory is writable");
    let mut ours = Command::new(env!("CARGO_BIN_EXE_wavelift"));
    ours.arg("compile").arg(&source).args([
        "--target",
        chip,
        "--atomics=relaxed",
        "--jobs=1",
        "-o",
    ]);
    ours.arg(dir.path().join("ours.hsaco"));
    let mut theirs = llvm_commands(&source, chip, dir.path());

    let (mut our_best, mut their_best) = (Duration::MAX, Duration::MAX);
    for _ in 0..ROUNDS {
        our_best = (0..OUR_RUNS_IN_A_ROUND).map(|_| time(&mut ours)).fold(our_best, Duration::min);
        if let Some(commands) = &mut theirs {
            their_best = their_best.min(commands.iter_mut().map(time).sum());
        }
    }

    let count = kernels.len() * COPIES;
    let show = |name, time: Duration| {
        let milliseconds = time.as_secs_f64() * 1e3;
        println!("{name:34}{milliseconds:9.1} ms{:9.3} ms a kernel", milliseconds / count as f64);
    };
    println!("{count} kernels in one module, whole processes, one thread:");
    show("wavelift, MLIR text to code object", our_best);
    if theirs.is_some() {
        show("opt -O3 and llc -O3, from LLVM IR", their_best);
        println!("wavelift is {:.1} times as fast", their_best.div_duration_f64(our_best));
    }
    println!();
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
        command.args([input.as_os_str(), OsStr::new("-o"), output.as_os_str()]);
        Some(command)
    };
    Some([
        command("opt", "-amdgpu-internalize-symbols", &raw, &optimised)?,
        command("llc", "-filetype=obj", &optimised, &object)?,
    ])
}
