//! The header, the installed libraries, and the interface as C calls it.

use std::ffi::{CStr, c_char};
use std::path::Path;
use std::process::Command;
use std::ptr::{null, null_mut};
use std::{env, fs};

use wavelift_capi::*;
use wavelift_testkit::{Tool, expect_file, temp_dir, workspace_root};

const HERE: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_header_and_the_pkg_config_file_are_current() {
    let here = Path::new(HERE);
    let config = cbindgen::Config::from_file(here.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(here.join("src/lib.rs"));
    let mut header = Vec::new();
    builder.generate().unwrap().write(&mut header);
    expect_file(&here.join("include/wavelift.h"), &String::from_utf8(header).unwrap()).unwrap();
    let version = concat!("\nVersion: ", env!("CARGO_PKG_VERSION"), "\n");
    assert!(include_str!("../wavelift.pc").contains(version));
}

#[test]
fn the_example_builds_with_either_library_and_compiles_a_kernel() {
    let (Some(cc), Some(pkg_config)) = (Tool::on_path("cc"), Tool::on_path("pkg-config")) else {
        return;
    };
    let (dir, executable) = (temp_dir(), env::current_exe().unwrap());
    let (prefix, here) = (dir.path().join("prefix"), Path::new(HERE));
    let mut install = Command::new(here.join("install"));
    assert!(install.arg(&prefix).arg(executable.parent().unwrap()).status().unwrap().success());

    let kernel = workspace_root().join("examples/sum_and_max/kernel.mlir");
    let compiler = wavelift::Compiler::new("gfx1100".parse().unwrap()).cu_mode(true);
    let wanted = compiler.compile(&fs::read_to_string(&kernel).unwrap()).unwrap();
    let [program, output] = ["compile", "out.hsaco"].map(|name| dir.path().join(name));
    for is_static in [false, true] {
        let mut query = pkg_config.command();
        query.env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"));
        query.args(["--cflags", "--libs", "wavelift"]).args(is_static.then_some("--static"));
        let flags = String::from_utf8(query.output().unwrap().stdout).unwrap();
        if is_static {
            for name in ["libwavelift.so", "libwavelift.so.0"] {
                fs::remove_file(prefix.join("lib").join(name)).unwrap();
            }
        }
        let mut build = cc.command();
        build
            .args(["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-s", "-o"])
            .arg(&program);
        build.arg(here.join("examples/compile.c")).args(flags.split_whitespace());
        assert!(build.status().unwrap().success());

        let run = |chip: &str| {
            let mut command = Command::new(&program);
            command.env("LD_LIBRARY_PATH", prefix.join("lib"));
            command.arg(&kernel).arg(chip).arg(&output).arg("--cu-mode").output().unwrap()
        };
        let listing = String::from_utf8(run("gfx1100").stdout).unwrap();
        assert!(listing.starts_with("sum_and_max: ") && listing.contains("memref<"), "{listing}");
        assert_eq!(fs::read(&output).unwrap(), wanted.code_object());
        fs::remove_file(&output).unwrap();

        let refused = run("gfx924");
        assert_eq!(refused.status.code(), Some(1));
        assert!(String::from_utf8(refused.stderr).unwrap().contains("unknown chip `gfx924`"));
    }
}

/// The assembly, or else the first error's line, column and message.
#[expect(unsafe_code, reason = "it calls the C interface")]
fn compile(target: Option<&CStr>, options: &CStr, text: &[u8]) -> Result<String, String> {
    // SAFETY: each string ends with a zero, and nothing is used after it is freed.
    unsafe {
        let string = |text: *const c_char| CStr::from_ptr(text).to_str().unwrap().to_owned();
        let compiler = wavelift_compiler_new(target.map_or(null(), CStr::as_ptr), options.as_ptr());
        let result = wavelift_compile(compiler.as_ref(), null(), text.as_ptr().cast(), text.len());
        wavelift_compiler_free(compiler);
        let outcome = match wavelift_result_diagnostic(result.as_ref(), 0) {
            Some(said) => {
                assert!(wavelift_result_code_object(result.as_ref(), None).is_null());
                Err(format!("{}:{}: {}", said.line, said.column, string(said.message)))
            }
            None => Ok(string(wavelift_result_assembly(result.as_ref()))),
        };
        wavelift_result_free(result);
        outcome
    }
}

const KERNEL: &str = "define amdgpu_kernel void @k() {\n  ret void\n}\n";

#[test]
fn a_text_may_name_its_own_chip() {
    let named = format!("target triple = \"amdgpu11.00-amd-amdhsa\"\n{KERNEL}");
    assert!(compile(None, c"", named.as_bytes()).unwrap().contains("gfx1100"));
    assert_eq!(compile(None, c"", KERNEL.as_bytes()).unwrap_err(), "0:0: the text names no chip");
}

#[test]
fn each_mistake_is_an_error() {
    for (options, text, error) in [
        (c"--fast", KERNEL.as_bytes(), "0:0: there is no option `fast`"),
        (c"--jobs=0", KERNEL.as_bytes(), "0:0: `0` is no value for the option `jobs`"),
        (c"", KERNEL.replace("ret", "rte").as_bytes(), "2:3: "),
        (c"", b"\xff\xfed\0", "0:0: this file is in UTF-16"),
        (c"", b"gpu.module \0", "1:12: "),
    ] {
        let said = compile(Some(c"gfx942"), options, text).unwrap_err();
        assert!(said.starts_with(error), "{said}");
    }
}

#[test]
#[expect(unsafe_code, reason = "it calls the C interface")]
fn null_is_harmless() {
    assert!(wavelift_result_kernel(None, 0).is_none() && wavelift_result_assembly(None).is_null());
    // SAFETY: each of these takes null.
    unsafe {
        let result = wavelift_compile(None, null(), null(), 0);
        assert!(wavelift_result_diagnostic(result.as_ref(), 0).is_some());
        wavelift_result_free(result);
        wavelift_result_free(null_mut());
        wavelift_compiler_free(null_mut());
    }
}
