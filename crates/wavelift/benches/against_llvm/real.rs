//! Compile time, memory and estimated cycles on real kernels.

use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use wavelift::Compiler;
use wavelift_testkit::temp_dir;

use crate::llvm::Pipeline;
use crate::process::{milliseconds, peak_memory, timed, wavelift};
use crate::subjects::{self, SETS, Subject};

/// Each round compiles every kernel once, so none finds the caches as its own last run left them.
const ROUNDS: usize = 5;

/// The geometric means of one set.
pub struct Summary {
    pub set: &'static str,
    pub our_milliseconds: f64,
    pub llvm_milliseconds: f64,
    /// Our kernels' estimated cycles, over those of LLVM's.
    pub cycles: f64,
}

/// The heavy kernels take the chips that they are written for, or those of them in `only`.
pub fn compare(only: &[&str], chips: &[&str]) -> Vec<Summary> {
    let dir = temp_dir();
    let summary = |set| {
        let subjects = match set {
            "heavy" => subjects::heavy(only, dir.path())?,
            front => subjects::of_front_end(front, chips, dir.path())?,
        };
        let summary = measure(set, &subjects, dir.path());
        let largest = subjects.iter().max_by_key(|subject| subject.text.len())?;
        // LLVM 22's tools cannot build the modules of every later release.
        if matches!(set, "heavy" | "triton") {
            show_memory(largest, dir.path());
        }
        Some(summary)
    };
    SETS.into_iter().filter_map(summary).collect()
}

fn measure(set: &'static str, subjects: &[Subject], dir: &Path) -> Summary {
    let best_times = |work: &dyn Fn(&Subject)| {
        let mut best = vec![Duration::MAX; subjects.len()];
        for _ in 0..ROUNDS {
            for (best, subject) in best.iter_mut().zip(subjects) {
                *best = timed(|| work(subject)).1.min(*best);
            }
        }
        best.into_iter().map(milliseconds).collect::<Vec<_>>()
    };
    let ours = best_times(&|it| drop(it.compiler.compile(&it.text).expect("it compiles")));
    let scans = best_times(&|it| _ = black_box(count_words(black_box(&it.text))));
    let llvm: Vec<f64> = subjects.iter().map(|it| milliseconds(it.llvm_time)).collect();
    let cycles = thread::scope(|scope| {
        let ratios = |some: &[Subject]| some.iter().map(|it| cycles_ratio(it, dir)).collect();
        let (first, second) = subjects.split_at(subjects.len() / 2);
        let other = scope.spawn(move || ratios(second));
        let parts: [Vec<Option<f64>>; 2] = [ratios(first), other.join().expect("it runs")];
        parts.concat()
    });

    println!("# {set}: processor time from text to ELF. Cycles are estimated, ours over LLVM's\n");
    println!("{:40}{:>8}{:>10}{:>10}{:>8}{:>8}", "", "KiB", "ms", "LLVM's", "ratio", "cycles");
    for (n, Subject { name, chip, text, .. }) in subjects.iter().enumerate() {
        let (size, ratio) = (text.len() >> 10, llvm[n] / ours[n]);
        let cycles = cycles[n].map_or("-".into(), |ratio| format!("{ratio:.2}"));
        let name = format!("{name}/{chip}");
        println!("{name:40}{size:8}{:10.2}{:10.0}{ratio:8.1}{cycles:>8}", ours[n], llvm[n]);
    }
    let cycles: Vec<f64> = cycles.into_iter().flatten().collect();
    let [ours, llvm, scan, mean_cycles] =
        [&ours, &llvm, &scans, &cycles].map(|it| geometric_mean(it));
    let sizes: Vec<f64> = subjects.iter().map(|it| it.text.len() as f64).collect();
    println!(
        "\nmeans of {}: {ours:.2} ms against {llvm:.0} ms, {:.1} times as fast, {:.0} MB of text a second",
        subjects.len(),
        llvm / ours,
        geometric_mean(&sizes) / ours / 1e3
    );
    println!("merely to count the text's words takes {scan:.4} ms");
    println!(
        "estimated cycles: {mean_cycles:.2} of LLVM's, over the {} that it gets right",
        cycles.len()
    );
    show_phases(subjects);
    Summary { set, our_milliseconds: ours, llvm_milliseconds: llvm, cycles: mean_cycles }
}

/// No reader could do less.
fn count_words(text: &str) -> usize {
    let bytes = text.as_bytes();
    bytes.iter().zip(&bytes[1..]).filter(|&(&a, &b)| (a <= b' ') & (b > b' ')).count()
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

/// Each phase's share of a kernel's time, on average.
fn show_phases(subjects: &[Subject]) {
    let mut shares: Vec<(&str, f64)> = Vec::new();
    for Subject { compiler, text, .. } in subjects {
        let compiler = Compiler::clone(compiler).time_passes(true);
        // The first run gives the compiler its memory.
        let [_, compiled] = [(); 2].map(|()| compiler.compile(text).expect("it compiles"));
        let total: Duration = compiled.phase_times().iter().map(|phase| phase.1).sum();
        shares.resize(compiled.phase_times().len(), ("", 0.0));
        for (share, &(name, time)) in shares.iter_mut().zip(compiled.phase_times()) {
            *share = (name, share.1 + 100.0 * time.div_duration_f64(total) / subjects.len() as f64);
        }
    }
    let shares = shares.iter().map(|(name, share)| format!("{name} {share:.0}%"));
    println!("{}", shares.collect::<Vec<_>>().join(", "));
}

/// There is none if LLVM's code fails its case. Ours must pass.
fn cycles_ratio(subject: &Subject, dir: &Path) -> Option<f64> {
    let cycles = |code_object: &Path| {
        // In a process of its own, since a kernel may print.
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavelift"));
        command.arg("run").arg(code_object).arg("--case").arg(subject.case()).arg("--stats");
        let output = command.output().ok().filter(|output| output.status.success())?;
        let stats = String::from_utf8_lossy(&output.stderr).into_owned();
        stats.split_once("an estimated ")?.1.split_once(' ')?.0.parse::<f64>().ok()
    };
    let ours = dir.join(format!("{}-{}.hsaco", subject.name, subject.chip));
    let compiled = subject.compiler.compile(&subject.text).expect("it compiles");
    fs::write(&ours, compiled.code_object()).expect("the directory is writable");
    Some(cycles(&ours).expect("our code is right") / cycles(&subject.llvm_code)?)
}

/// Both as whole processes. LLVM 22 reads our reprint of a later release's text, which lacks the debug metadata.
fn show_memory(Subject { name, chip, source, text, llvm_code, .. }: &Subject, dir: &Path) {
    let (module, copy) = (dir.join("largest.ll"), dir.join("largest.in"));
    fs::copy(source, &copy).expect("the directory is writable");
    let reprint = wavelift_llvm::read(text).map(|module| wavelift_llvm::print(&module));
    let text = reprint.or_else(|_| fs::read_to_string(llvm_code.with_extension("raw.ll")));
    fs::write(&module, text.expect("LLVM had a module")).expect("the directory is writable");
    let Some(Pipeline(tools)) = Pipeline::new(&module, chip) else { return };
    let (ours, llvm) =
        (peak_memory(&wavelift(&copy, chip, 1)), tools.iter().map(peak_memory).fold(0.0, f64::max));
    println!(
        "peak memory for {name}/{chip}, the longest text: {ours:.1} MiB against {llvm:.1} MiB, {:.2}\n",
        ours / llvm
    );
}
