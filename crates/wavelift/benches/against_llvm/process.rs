//! The time and the memory that a compilation or a whole process takes.

use std::env;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::{Command, Stdio, exit};
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use wait4::Wait4;
use wavelift::{Atomics, Compiler};

const SERVE: &str = "--measure-memory-of";

/// `wavelift compile`, as the benchmark runs it.
pub fn wavelift(source: &Path, chip: &str, jobs: usize) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavelift"));
    command.arg("compile").arg(source).args(["--target", chip, "--atomics=relaxed"]);
    command.arg(format!("--jobs={jobs}")).arg("-o").arg(source.with_extension("ours"));
    // It would warn of each spill.
    command.stderr(Stdio::null());
    command
}

/// The same in this process, on one thread.
pub fn compiler(chip: &str) -> Compiler {
    let compiler = Compiler::new(chip.parse().expect("a chip")).atomics(Atomics::Relaxed);
    compiler.jobs(NonZeroUsize::MIN)
}

/// What `work` gives, and the processor time that it takes of this thread.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = ThreadTime::now();
    (work(), start.elapsed())
}

/// The processor time of a process, which must succeed.
pub fn processor_time(command: &mut Command) -> Duration {
    let usage = command.spawn().and_then(Wait4::wait4).expect("the program starts");
    assert!(usage.status.success(), "{command:?} failed");
    usage.rusage.utime + usage.rusage.stime
}

/// The wall time of a process, which must succeed.
fn time(command: &mut Command) -> Duration {
    let start = Instant::now();
    assert!(command.status().expect("the program starts").success(), "{command:?} failed");
    start.elapsed()
}

/// The shortest of several runs.
pub fn best_time(command: &mut Command, runs: usize) -> Duration {
    (0..runs).map(|_| time(command)).min().unwrap_or_default()
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// The most MiB that a process has resident.
///
/// Linux counts a parent's peak as its child's, so a fresh, small copy of this program starts it.
pub fn peak_memory(command: &Command) -> f64 {
    let mut parent = Command::new(env::current_exe().expect("this program has a path"));
    let output = parent.arg(SERVE).arg(command.get_program()).args(command.get_args()).output();
    let bytes =
        String::from_utf8_lossy(&output.expect("this program starts").stdout).trim().parse::<f64>();
    bytes.expect("the command succeeds") / f64::from(1 << 20)
}

/// Is that small copy, if the arguments say so.
pub fn serve_if_asked() {
    let mut arguments = env::args_os().skip(1);
    if arguments.next().is_some_and(|first| first == SERVE) {
        let program = arguments.next().expect("a command follows");
        let usage = Command::new(program).args(arguments).spawn().and_then(Wait4::wait4);
        if let Some(usage) = usage.ok().filter(|usage| usage.status.success()) {
            println!("{}", usage.rusage.maxrss);
        }
        exit(0);
    }
}
