//! `devices`, `run --device opencl` and `bench atomics`, as a user types them.

use std::process::Command;

use serde_json::Value;
use wavelift_testkit::{temp_dir, workspace_root};

use super::support::Driver;
use crate::command_line::wavelift;

const WAVELIFT: &str = env!("CARGO_BIN_EXE_wavelift");
const KERNEL: &str = "corpus/core/contended_min_f32/kernel.mlir";

/// The exit status, and all that was printed.
fn output(mut command: Command, arguments: &[&str]) -> (Option<i32>, String) {
    let output = command.args(arguments).current_dir(workspace_root()).output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

#[test]
fn without_a_driver_only_run_fails() {
    let nothing = temp_dir();
    for (arguments, status, text) in [
        (&["devices"][..], 0, "opencl      none: "),
        (&["compile", KERNEL, "--target=opencl", "--emit=opencl-c"], 0, "kernel void contended"),
        (&["run", KERNEL, "--device=opencl"], 1, "install"),
    ] {
        let mut command = Command::new(WAVELIFT);
        command.env_clear().env("OCL_ICD_VENDORS", nothing.path());
        let (code, printed) = output(command, arguments);
        assert!(code == Some(status) && printed.contains(text), "{arguments:?}: {printed}");
    }
}

#[test]
fn with_a_driver() {
    for (arguments, status, text) in [
        (&["devices"][..], 0, "f32 atomics      add, min/max (0x60006)"),
        (
            &["run", KERNEL, "--device=opencl:0", "--explain"],
            0,
            "is native: `cl_ext_float_atomics`",
        ),
        (&["run", KERNEL, "--device=opencl:1"], 1, "there is no device opencl:1"),
    ] {
        let Some(command) = Driver::Pocl7.command(WAVELIFT) else { return };
        let (code, printed) = output(command, arguments);
        assert!(code == Some(status) && printed.contains(text), "{arguments:?}: {printed}");
    }
}

#[test]
fn the_benchmark_counts_on_the_simulator() {
    let output = wavelift(&["bench", "atomics", "--device=sim:gfx1100", "--json"]).succeeds();
    assert!(output.stderr.contains("row 8 of 8"));
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    let count = |row: usize, way, what| report["rows"][row][way][what].as_u64();
    assert_eq!(count(0, "native", "atomics"), report["items"].as_u64());
    assert!(count(0, "plain_loop", "retries") > Some(0));
    assert!(count(1, "skipping_loop", "atomics") < count(1, "plain_loop", "atomics"));
    assert_eq!(count(3, "plain_loop", "retries"), Some(0), "no two items share an address");
    assert_eq!(count(4, "native", "atomics"), None, "gfx1100 has no f64 minimum");
}
