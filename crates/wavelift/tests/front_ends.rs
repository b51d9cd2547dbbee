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

/// What the command prints.
fn wavelift(build: &FrontEndBuild, arguments: &[&str]) -> Result<String, Failed> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavelift"));
    let output = command.args(arguments).current_dir(&build.dir).output().expect("wavelift starts");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() {
        Ok(printed)
    } else {
        Err(format!("{}: {printed:.2000}", output.status).into())
    }
}

/// What the checker prints.
fn check_and_run(
    build: &FrontEndBuild,
    code_object: &str,
    input: &[&str],
) -> Result<String, Failed> {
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
    wavelift(build, &[&compile, input].concat())?;
    let checked = check_and_run(build, &code_object, input)?;
    // LLVM's code may draw a warning, but ours may not.
    match checked.lines().find(|line| line.starts_with("warning")) {
        Some(warning) => Err(warning.into()),
        None => Ok(()),
    }
}

fn llvms_code_is_accepted(build: &FrontEndBuild) -> Result<(), Failed> {
    check_and_run(build, "llvm.hsaco", &["llvm.hsaco"]).map(drop)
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
