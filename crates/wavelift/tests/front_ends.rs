//! What Triton, tinygrad, IREE and clang make of `corpus/front-ends`, unedited, through the command.
//!
//! Each build has a test `FRONT/NAME/CHIP/FILE` for each input that it gives us. One more holds the
//! simulator and the checker to `llvm.hsaco`, and so shows that the case itself is right.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::thread;

use libtest_mimic::{Arguments, Failed, Trial};
use wavelift_testkit::{FrontEndBuild, front_end_builds, temp_dir};

const CHIPS: [&str; 4] = ["gfx942", "gfx950", "gfx1100", "gfx1201"];

/// The programs that need what wavelift lacks: a name or a part of one, and the words of which a
/// refusal must have one.
const LACKING: &[(&str, &[&str])] =
    &[("*print*", &["printf"]), ("device_assert", &["printf", "assert"])];

/// Why the simulator or the checker may refuse LLVM's code for one of those.
const LACKING_IN_WITNESSES: &[&str] = &["unknown instruction"];

/// A command that did not end with status 0.
struct Failure {
    status: Option<i32>,
    printed: String,
}

/// What the command prints.
fn wavelift(build: &FrontEndBuild, arguments: &[&str]) -> Result<String, Failure> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavelift"));
    let output = command.args(arguments).current_dir(&build.dir).output().expect("wavelift starts");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() {
        Ok(printed)
    } else {
        Err(Failure { status: output.status.code(), printed })
    }
}

impl Failure {
    /// Whether it is an error with one of `words`, other than in the source that it quotes.
    fn is_refusal_for(&self, words: &[&str]) -> bool {
        let mut errors = self.printed.lines().filter(|line| line.starts_with("error"));
        self.status == Some(1) && errors.any(|line| words.iter().any(|word| line.contains(word)))
    }

    fn into_failed(self) -> Failed {
        format!("status {:?}: {:.2000}", self.status, self.printed).into()
    }
}

fn excuses(build: &FrontEndBuild) -> &'static [&'static str] {
    let name = build.name.trim_end_matches("_O0");
    let matches = |pattern: &str| match pattern.strip_prefix('*') {
        Some(part) => name.contains(part.trim_end_matches('*')),
        None => name == pattern,
    };
    LACKING.iter().find(|(pattern, _)| matches(pattern)).map_or(&[], |(_, words)| words)
}

/// What the checker prints.
fn check_and_run(
    build: &FrontEndBuild,
    code_object: &str,
    input: &[&str],
) -> Result<String, Failure> {
    let device = format!("--device=sim:{}", build.chip);
    let checked = wavelift(build, &["check", code_object])?;
    wavelift(build, &[&["run", "--case=case.json", &device], input].concat())?;
    Ok(checked)
}

/// `input` is a file, and options for compiling it.
fn compiles_rightly(build: &FrontEndBuild, input: &[&str]) -> Result<(), Failed> {
    let dir = temp_dir();
    let code_object = dir.path().join("kernel.hsaco").display().to_string();
    let compile = ["compile", "--target", &build.chip, "-o", &code_object];
    let checked = match wavelift(build, &[&compile, input].concat()) {
        Err(failure) if failure.is_refusal_for(excuses(build)) => return Ok(()),
        compiled => compiled
            .and_then(|_| check_and_run(build, &code_object, input))
            .map_err(Failure::into_failed)?,
    };
    // LLVM's code may draw a warning, but ours may not.
    match checked.lines().find(|line| line.starts_with("warning")) {
        Some(warning) => Err(warning.into()),
        None => Ok(()),
    }
}

fn llvms_code_is_accepted(build: &FrontEndBuild) -> Result<(), Failed> {
    let words = if excuses(build).is_empty() { &[] } else { LACKING_IN_WITNESSES };
    match check_and_run(build, "llvm.hsaco", &["llvm.hsaco"]) {
        Err(failure) if !failure.is_refusal_for(words) => Err(failure.into_failed()),
        _ => Ok(()),
    }
}

fn trials(build: FrontEndBuild) -> Vec<Trial> {
    let inputs: &[&[&str]] = match build.front.as_str() {
        "iree" => &[&["kernel.ll"], &["rocdl.mlir"]],
        "triton" => &[&["kernel.ll"], &["kernel.ll", "--fp-contract=fast"]],
        _ => &[&["kernel.ll"]],
    };
    let name = |last: &str| format!("{}/{}/{}/{last}", build.front, build.name, build.chip);
    let ours = inputs.iter().map(|&input| {
        let build = build.clone();
        Trial::test(name(&input.join(" ")), move || compiles_rightly(&build, input))
    });
    let mut trials: Vec<_> = ours.collect();
    trials.push(Trial::test(name("llvm.hsaco"), move || llvms_code_is_accepted(&build)));
    trials
}

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("front-ends");
    // A test that is skipped is named after its thread.
    let maker = thread::Builder::new().name("front_ends".into());
    let made = maker.spawn(move || front_end_builds("", &cache)).expect("a thread").join();
    let Ok(builds) = made else { return ExitCode::FAILURE };
    let builds = builds.into_iter().flatten().filter(|build| CHIPS.contains(&build.chip.as_str()));
    libtest_mimic::run(&arguments, builds.flat_map(trials).collect()).exit_code()
}
