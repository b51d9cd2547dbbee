//! A HIP kernel's float atomics, from clang's LLVM IR.

use std::path::{Path, PathBuf};

use wavelift_testkit::{Tool, front_end_builds, temp_dir};

use super::support::Driver;
use crate::command_line::wavelift;

fn float_atomics(chip: &str) -> Option<PathBuf> {
    // Each test has a folder of its own, since they run at the same time.
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("float-atomics-{chip}"));
    let builds = front_end_builds(&format!("clang/float_atomics/{chip}"), &cache)?;
    Some(builds[0].dir.join("kernel.ll"))
}

#[test]
fn a_float_minimum_is_native_only_when_asked_for() {
    let Some(source) = float_atomics("gfx942") else { return };
    let [Some(validator), Some(disassembler)] = ["spirv-val", "spirv-dis"].map(Tool::on_path)
    else {
        return;
    };
    let dir = temp_dir();
    let [source, module] =
        [source, dir.path().join("kernel.spv")].map(|it| it.display().to_string());
    for (way, is_native) in [("native", true), ("emulated", false), ("inline", false)] {
        let way = format!("--float-atomics={way}");
        wavelift(&["compile", &source, "--target=opencl", &way, "-o", &module]).succeeds();
        validator.stdout([&module], "");
        assert_eq!(
            disassembler.stdout([&module], "").contains("OpAtomicFMinEXT"),
            is_native,
            "{way}"
        );
    }
}

#[test]
fn float_atomics_are_right_on_each_driver() {
    let Some(source) = float_atomics("gfx1100") else { return };
    for (driver, way) in [
        (Driver::Pocl3, "inline"),
        (Driver::Pocl7, "native"),
        (Driver::Pocl7, "inline"),
        (Driver::Intel, "emulated"),
    ] {
        let Some(mut command) = driver.command(env!("CARGO_BIN_EXE_wavelift")) else { continue };
        command.arg("run").arg(&source).args(["--device=opencl", "--float-atomics", way]);
        let output = command.output().unwrap();
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(
            output.status.success() && printed.contains("2 buffers as expected"),
            "{driver:?}, {way}: {printed}"
        );
    }
}
