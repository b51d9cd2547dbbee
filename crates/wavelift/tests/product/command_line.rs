//! What scripts rely on: exit statuses, which stream gets what, and how files are written.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use wavelift_testkit::{temp_dir, workspace_root};

const EXAMPLE: &str = "examples/sum_and_max/kernel.mlir";
const CASE: &str = "examples/sum_and_max/case.json";

pub struct Output {
    status: Option<i32>,
    bytes: Vec<u8>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn succeeds(self) -> Output {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn fails(self, status: i32, message: &str) {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        assert!(self.stderr.contains(message), "{}", self.stderr);
        assert_eq!(self.stdout, "");
    }
}

/// Runs the command in the root of the repository with no environment, and so with an empty PATH.
fn wavelift_reading(arguments: &[&str], input: &[u8]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavelift"));
    command.args(arguments).current_dir(workspace_root()).env_clear().env("PATH", "");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A command that fails early does not read its input.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    Output { status: output.status.code(), bytes: output.stdout, stdout, stderr }
}

pub fn wavelift(arguments: &[&str]) -> Output {
    wavelift_reading(arguments, b"")
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

fn example() -> Vec<u8> {
    fs::read(workspace_root().join(EXAMPLE)).unwrap()
}

#[test]
fn the_example_runs() {
    let output = wavelift(&["run", EXAMPLE]).succeeds();
    assert_eq!((&*output.stdout, &*output.stderr), ("sum_and_max: ok, 1 buffer as expected\n", ""));
    wavelift(&["run", EXAMPLE, "--device=sim:gfx90a:xnack-", "--atomics=system"]).succeeds();
    wavelift_reading(&["run", "-", "--case", CASE], &example()).succeeds();
}

#[test]
fn the_back_end_can_be_watched_and_held_back() {
    let compile = |more: &[&str]| {
        wavelift(&[&["compile", EXAMPLE, "--target=gfx942", "--emit=asm"], more].concat())
    };
    let (plain, watched) =
        (compile(&[]).succeeds(), compile(&["--print-after=allocate"]).succeeds());
    assert_eq!(plain.stdout, watched.stdout);
    assert!(watched.stderr.starts_with("// after allocate\n") && watched.stderr.contains("@v0"));
    assert_ne!(compile(&["--disable-pass=schedule"]).succeeds().stdout, plain.stdout);
    compile(&["--disable-pass=allocate"]).fails(2, "allocate");
    wavelift(&["run", EXAMPLE, "--register-limit=0", "--disable-pass=reorder"]).succeeds();
    let timed = compile(&["--stats", "--time-passes"]).succeeds();
    assert!(timed.stderr.lines().any(|line| line.starts_with("schedule ")), "{}", timed.stderr);
}

#[test]
fn every_way_to_compile_gives_the_same_bytes() {
    let dir = temp_dir();
    let path = dir.path().join("k.hsaco");
    assert_eq!(
        wavelift(&["compile", EXAMPLE, "--target", "gfx1100", "-o", text(&path)]).succeeds().stdout,
        ""
    );
    let bytes = fs::read(&path).unwrap();
    assert!(
        wavelift(&["compile", "--target=gfx1100", "--jobs=3", EXAMPLE]).succeeds().bytes == bytes
    );
    let piped =
        ["compile", "-", "--target=gfx1100", "--emit=hsaco", "-o", "-", "--stats", "--explain"];
    assert!(wavelift_reading(&piped, &example()).succeeds().bytes == bytes);

    let assembly =
        wavelift(&["compile", EXAMPLE, "--target=gfx1100", "--emit=asm"]).succeeds().bytes;
    assert!(wavelift(&["disasm", text(&path)]).succeeds().bytes == assembly);
    assert!(
        wavelift_reading(&["asm", "-", "--target=gfx1100"], &assembly).succeeds().bytes == bytes
    );
}

#[test]
fn a_code_object_runs_on_its_own_chip_only() {
    let object = wavelift(&["compile", EXAMPLE, "--target=gfx1200"]).succeeds().bytes;
    wavelift_reading(&["run", "-", "--case", CASE], &object).succeeds();
    wavelift_reading(&["run", "-", "--case", CASE, "--device", "sim:gfx942"], &object)
        .fails(1, "built for gfx1200");
    wavelift_reading(&["run", "-", "--case", CASE], &object[..300]).fails(1, "damaged");
}

#[test]
fn a_mismatch_shows_the_elements_and_still_saves() {
    let dir = temp_dir();
    let wrong = String::from_utf8(example()).unwrap().replace("maxnumf", "minnumf");
    let saved = dir.path().join("new/buffers");
    let output =
        wavelift_reading(&["run", "-", "--case", CASE, "--save", text(&saved)], wrong.as_bytes());
    assert_eq!(output.status, Some(1));
    assert!(
        output.stdout.contains("wrong values") && output.stdout.contains("100"),
        "{}",
        output.stdout
    );
    let mut names: Vec<_> =
        fs::read_dir(saved).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["arg1.npy", "arg2.npy"]);
}

#[test]
fn a_fault_names_the_instruction_and_the_lane() {
    let unguarded = String::from_utf8(example()).unwrap().replace("cmpi ult", "cmpi ne");
    let output = wavelift_reading(&["run", "-", "--case", CASE], unguarded.as_bytes());
    assert!(output.stderr.contains("lane 37"), "{}", output.stderr);
    output.fails(1, "global_load_dword");
}

#[test]
fn a_kernel_that_runs_too_long_is_stopped() {
    wavelift(&["run", EXAMPLE, "--seed=5", "--instruction-limit=3"])
        .fails(1, "raise `--instruction-limit`");
}

#[test]
fn check_says_where_a_wait_is_missing() {
    let assembly =
        wavelift(&["compile", EXAMPLE, "--target=gfx942", "--emit=asm"]).succeeds().stdout;
    let check = |text: &str| {
        let object = wavelift_reading(&["asm", "-", "--target=gfx942"], text.as_bytes()).succeeds();
        wavelift_reading(&["check", "-"], &object.bytes)
    };
    assert_eq!(check(&assembly).succeeds().stdout, "<stdin>: ok\n");
    let output = check(&assembly.replacen("s_waitcnt lgkmcnt(0)", "", 1));
    assert!(
        output.stderr.contains("`sum_and_max` at 0x")
            && output.stderr.contains("needs `s_waitcnt lgkmcnt(0)`")
    );
    output.fails(1, "rule `use-before-wait`");
    check("s_endpgm").fails(1, "no kernel");
}

#[test]
fn each_shell_gets_its_completions() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(wavelift(&["completions", shell]).succeeds().stdout.contains("float-atomics"));
    }
}

#[test]
fn statistics_go_to_standard_error() {
    let output =
        wavelift(&["compile", EXAMPLE, "--target=gfx942", "--emit=asm", "--stats"]).succeeds();
    for word in ["sum_and_max", "instructions", "VGPRs", "LDS", "scratch", "occupancy", "back end"]
    {
        assert!(output.stderr.contains(word), "{}", output.stderr);
    }
    assert!(!output.stdout.contains("occupancy"));
}

#[test]
fn a_failure_leaves_the_old_output_alone() {
    let dir = temp_dir();
    let path = dir.path().join("k.hsaco");
    fs::write(&path, "old").unwrap();
    wavelift_reading(&["compile", "-", "--target=gfx942", "-o", text(&path)], b"nonsense")
        .fails(1, "<stdin>:1:1");
    assert_eq!(fs::read(&path).unwrap(), b"old");
    wavelift(&["compile", EXAMPLE, "--target=gfx942", "-o", text(&path)]).succeeds();
    assert!(fs::read(&path).unwrap().starts_with(b"\x7fELF"));
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
    let nowhere = dir.path().join("missing/k.hsaco");
    wavelift(&["compile", EXAMPLE, "--target=gfx942", "-o", text(&nowhere)])
        .fails(1, "cannot write");
}

#[cfg(unix)]
#[test]
fn output_goes_through_a_link() {
    let dir = temp_dir();
    let [file, link] = ["file", "link"].map(|name| dir.path().join(name));
    fs::write(&file, "old").unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    wavelift(&["compile", EXAMPLE, "--target=gfx942", "-o", text(&link)]).succeeds();
    assert!(link.is_symlink() && fs::read(file).unwrap().starts_with(b"\x7fELF"));
}

#[test]
fn wrong_usage_exits_with_2() {
    for (arguments, message) in [
        (&[][..], "Usage"),
        (&["compile", EXAMPLE], "--target"),
        (&["compile", EXAMPLE, "--target=gfx9420"], "did you mean gfx942"),
        (&["compile", EXAMPLE, "--target=gfx942", "--jobs=0"], "--jobs"),
        (&["compile", EXAMPLE, "--target=gfx942", "--atomics=strict"], "relaxed"),
        (&["compile", EXAMPLE, "--target=gfx942", "--emit=spirv"], "opencl"),
        (&["compile", EXAMPLE, "--target=opencl", "--emit=asm"], "for a chip"),
        (&["run", EXAMPLE, "--device=opencl:first"], "unknown device"),
        (&["run", EXAMPLE, "--device=gfx942"], "sim:CHIP"),
        (&["targets", "gfx"], "unknown chip"),
    ] {
        wavelift(arguments).fails(2, message);
    }
}

#[test]
fn a_refusal_exits_with_1() {
    for (arguments, message) in [
        (&["compile", "missing.mlir", "--target=gfx942"][..], "cannot read missing.mlir"),
        (&["compile", "-", "--target=gfx942"], "no kernel"),
        (
            &["compile", "examples/sum_and_max/zeros.npy", "--target=gfx942"],
            "zeros.npy: this file is not valid UTF-8",
        ),
        (&["compile", EXAMPLE, "--target=gfx803"], "no back end for gfx803"),
        (&["run", EXAMPLE, "--device=hip:999"], "HIP"),
        (&["run", EXAMPLE, "--case=missing.json"], "missing.json"),
        (&["run", EXAMPLE, "--case=corpus/core/saxpy/case.json"], "no kernel `saxpy`"),
        (&["disasm", EXAMPLE], "not an AMD GPU code object"),
        (&["asm", EXAMPLE, "--target=gfx942"], "kernel.mlir:2:1"),
    ] {
        wavelift(arguments).fails(1, message);
    }
}

#[test]
fn targets_describes_every_chip() {
    let overview = wavelift(&["targets"]).succeeds().stdout;
    assert!(crate::MAIN_CHIPS.iter().chain(&["gfx1250"]).all(|chip| overview.contains(chip)));
    let gfx950 = wavelift(&["targets", "gfx950"]).succeeds().stdout;
    assert!(gfx950.contains("| minimum3_pk_f16") && !gfx950.contains("| minimum3_f16"));
    assert!(wavelift(&["targets", "gfx908"]).succeeds().stdout.contains("relaxed; result unused"));
    assert!(wavelift(&["targets", "gfx1010"]).succeeds().stdout.contains("no back end"));
}

#[test]
fn any_function_can_be_named_as_the_kernel() {
    let dir = temp_dir();
    let path = dir.path().join("two.mlir").display().to_string();
    fs::write(&path, "func.func @first() { return }\nfunc.func @second() { return }").unwrap();
    for way in [["--target=gfx942", "--emit=asm"], ["--target=opencl", "--emit=opencl-c"]] {
        let text =
            wavelift(&["compile", &path, "--kernel=second", way[0], way[1]]).succeeds().stdout;
        assert!(text.contains("second") && !text.contains("first"), "{text}");
    }
}
