//! `--device hip` against the stand-in library, which forwards to the simulator, and `selftest`.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use wavelift_runtime::{Array, Element};
use wavelift_testkit::{Tool, temp_dir, workspace_root};

use crate::MAIN_CHIPS;
use crate::command_line::wavelift;

const EXAMPLE: &str = "examples/sum_and_max/kernel.mlir";
const CASE: &str = "--case=examples/sum_and_max/case.json";
const DEVICES: &str = "gfx90a:sramecc+:xnack-,gfx1201,gfx1010:xnack-";

pub fn stand_in() -> PathBuf {
    let name = format!("{DLL_PREFIX}wavelift_hip_stand_in{DLL_SUFFIX}");
    std::env::current_exe().unwrap().with_file_name(name)
}

fn with_stand_in(devices: &str, arguments: &[&str]) -> (i32, String) {
    let library = stand_in();
    with_settings(
        &[("WAVELIFT_HIP_LIBRARY", library.to_str().unwrap()), ("STAND_IN_DEVICES", devices)],
        arguments,
    )
}

/// The exit status, and all that is printed.
fn with_settings(settings: &[(&str, &str)], arguments: &[&str]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavelift"));
    command.env_clear().envs(settings.iter().copied());
    let output = command.args(arguments).current_dir(workspace_root()).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[track_caller]
pub fn assert_refused(devices: &str, arguments: &[&str], message: &str) {
    let (status, text) = with_stand_in(devices, arguments);
    assert!(status == 1 && text.contains(message), "{status}: {text}");
}

#[test]
fn each_device_gets_code_for_its_chip() {
    for device in ["hip", "hip:0", "hip:1"] {
        let passed = (0, "sum_and_max: ok, 1 buffer as expected\n".to_owned());
        assert_eq!(with_stand_in(DEVICES, &["run", EXAMPLE, "--device", device]), passed);
    }
    let (_, listing) = with_stand_in(DEVICES, &["devices"]);
    assert!(listing.contains("hip:1") && listing.contains("gfx1201"), "{listing}");
}

#[test]
fn a_device_that_cannot_be_used_says_why() {
    assert_refused(DEVICES, &["run", EXAMPLE, "--device=hip:2"], "no back end for gfx1010");
    assert_refused(DEVICES, &["run", EXAMPLE, "--device=hip:3"], "HIP reports 3 devices");
    assert_refused("", &["run", EXAMPLE, "--device=hip"], "HIP reports 0 devices");
    assert_refused("gfx942", &["run", EXAMPLE, "--device=hip:1"], "HIP reports 1 device\n");
}

#[test]
fn a_code_object_must_fit_the_modes_of_the_device() {
    let dir = temp_dir();
    let path = dir.path().join("k.hsaco").display().to_string();
    wavelift(&["compile", EXAMPLE, "--target=gfx90a", "-o", &path]).succeeds();
    assert_eq!(with_stand_in(DEVICES, &["run", &path, CASE, "--device=hip"]).0, 0);
    wavelift(&["compile", EXAMPLE, "--target=gfx90a:xnack+", "-o", &path]).succeeds();
    assert_refused(
        DEVICES,
        &["run", &path, CASE, "--device=hip"],
        "hip:0 is gfx90a:sramecc+:xnack-",
    );
}

#[test]
fn an_error_of_the_driver_names_the_call() {
    let dir = temp_dir();
    let path = dir.path().join("unguarded.mlir");
    let source = fs::read_to_string(workspace_root().join(EXAMPLE)).unwrap();
    fs::write(&path, source.replace("cmpi ult", "cmpi ne")).unwrap();
    let message = "`hipDeviceSynchronize` failed with error 700: an illegal memory access";
    assert_refused(DEVICES, &["run", path.to_str().unwrap(), CASE, "--device=hip"], message);
}

#[test]
fn the_selftest_passes_through_hip_and_on_every_chip() {
    let (status, report) = with_stand_in(DEVICES, &["selftest", "--device=hip"]);
    assert!(
        status == 0 && report.contains("Stand-in") && report.contains("12 of 12 passed"),
        "{report}"
    );
    for chip in MAIN_CHIPS {
        let report = wavelift(&["selftest", &format!("--device=sim:{chip}")]).succeeds().stdout;
        assert!(report.contains(chip) && report.contains("12 of 12 passed"), "{report}");
    }
}

/// HIP places a `dynamic_shared_pointer` by itself, with four bytes for its array.
#[test]
fn workgroup_arguments_do_not_overlap() {
    let source = "gpu.module @m {
      gpu.func @k(%a: memref<64xi32, 3>, %b: memref<64xi32, 3>, %out: memref<64xi32>) kernel {
        %x = gpu.thread_id x
        %i = arith.index_cast %x : index to i32
        %zero = arith.constant 0 : i32
        memref.store %i, %a[%x] : memref<64xi32, 3>
        memref.store %zero, %b[%x] : memref<64xi32, 3>
        gpu.barrier
        %same = memref.load %a[%x] : memref<64xi32, 3>
        memref.store %same, %out[%x] : memref<64xi32>
        gpu.return
      } }";
    let dir = temp_dir();
    let write = |name: &str, contents: &[u8]| {
        fs::write(dir.path().join(name), contents).unwrap();
        dir.path().join(name).display().to_string()
    };
    let write_case = |dynamic_lds: u32| {
        let shared = r#"{"workgroup": [64], "type": "i32"}"#;
        let args = format!(r#"{shared}, {shared}, {{"buffer": "x.npy", "expect": "x.npy"}}"#);
        let case = format!(
            r#"{{"kernel": "k", "grid": [1], "block": [64], "dynamic_lds": {dynamic_lds}, "args": [{args}]}}"#
        );
        write("case.json", case.as_bytes());
    };
    write("x.npy", &Array::from_bits(Element::I32, 0..64).to_npy());
    write_case(0);
    let ours = write("k.mlir", source.as_bytes());
    let (status, text) = with_stand_in(DEVICES, &["run", &ours, "--device=hip"]);
    assert_eq!(status, 0, "{text}");

    let text = crate::compiler("gfx90a").compile(source).unwrap().assembly();
    let text =
        text.replace("workgroup_offset", "int*").replace("by_value", "dynamic_shared_pointer");
    let as_llvm_has_it = wavelift::assemble(&text, "gfx90a".parse().unwrap()).unwrap();
    let theirs = write("k.hsaco", as_llvm_has_it.code_object());
    wavelift(&["run", &theirs]).succeeds();
    assert_refused(DEVICES, &["run", &theirs, "--device=hip"], "HIP would make overlap");

    write_case(80_000 - 2 * 256);
    assert_refused(DEVICES, &["run", &ours, "--device=hip"], "80000 bytes of LDS");
}

#[test]
fn a_fault_in_one_case_of_the_selftest_spoils_no_other_run() {
    let compiler = crate::compiler("gfx1201").only("barrier");
    let bytes = compiler.compile(wavelift::Case::BUILT_IN_SOURCE).unwrap().kernels()[0].code_bytes;
    let (library, fault) = (stand_in(), format!("barrier:{bytes}"));
    let settings = [
        ("WAVELIFT_HIP_LIBRARY", library.to_str().unwrap()),
        ("STAND_IN_DEVICES", "gfx1201"),
        ("STAND_IN_FAULT", &fault),
        ("STAND_IN_ABORTS", "1"),
    ];
    for (settings, cause) in [(&settings[..3], "error 700"), (&settings, "the process ended with")]
    {
        let (status, report) = with_settings(settings, &["selftest", "--device=hip"]);
        let parts = [cause, "it passes with --conservative", "11 of 12 passed"];
        assert!(status == 1 && parts.iter().all(|part| report.contains(part)), "{report}");
    }
}

#[test]
fn a_code_object_that_does_not_load_gets_a_remedy() {
    let library = stand_in();
    let settings = [
        ("WAVELIFT_HIP_LIBRARY", library.to_str().unwrap()),
        ("STAND_IN_DEVICES", "gfx1201"),
        ("STAND_IN_IS_OLD", "1"),
    ];
    let (_, text) = with_settings(&settings, &["run", EXAMPLE, "--device=hip"]);
    let parts = ["error 303", "version 5", "ROCm 6.3", "AMD_LOG_LEVEL=1"];
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

#[cfg(target_os = "linux")]
#[test]
fn the_library_is_looked_for_and_a_failure_to_load_it_is_shown() {
    // An installed HIP would be found first.
    if !with_settings(&[], &["devices", "hip"]).1.contains("is not installed") {
        return;
    }
    let Some(cc) = Tool::on_path("cc") else { return };
    let root = temp_dir();
    let path = |name: &str| root.path().join(name).display().to_string();
    let library = path("lib/libamdhip64.so.6");
    fs::create_dir(path("lib")).unwrap();
    let flags = ["-shared", "-x", "c", "-", "-Wl,--no-as-needed", "-o"];
    cc.stdout([&flags[..], &[&path("libneeded.so")]].concat(), "int needed;");
    cc.stdout([&flags[..], &[&library, "-L", &path(""), "-lneeded"]].concat(), "int hip;");
    let places =
        [("LD_LIBRARY_PATH", path("lib")), ("ROCM_PATH", path("")), ("HIP_PATH", path(""))];
    for (variable, folder) in &places {
        let (_, text) = with_settings(&[(variable, folder)], &["selftest", "--device=hip"]);
        assert!(text.contains("libneeded.so") && text.contains("WAVELIFT_HIP_LIBRARY"), "{text}");
    }
    fs::remove_file(&library).unwrap();
    std::os::unix::fs::symlink(stand_in(), &library).unwrap();
    for (variable, folder) in &places {
        let (_, text) = with_settings(
            &[(variable, folder), ("STAND_IN_DEVICES", "gfx942")],
            &["devices", "hip"],
        );
        assert!(text.contains("Stand-in"), "{text}");
    }
}
