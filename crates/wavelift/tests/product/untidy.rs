//! Files as people really save them, and files that are broken.

use std::fs;

use wavelift_isa::object::CodeObject;
use wavelift_testkit::{Tool, corpus_group, joined, temp_dir};

use crate::command_line::wavelift;
use crate::compiler;

fn kernel(header: &str, body: &str) -> String {
    format!(
        "gpu.module @m {{\ngpu.func @k(%i: i32, %m: memref<4xi32>) {header} kernel {{\n{body}\ngpu.return\n}}\n}}\n"
    )
}

#[test]
fn the_spelling_of_a_file_changes_no_byte() {
    let tidy = joined(&corpus_group("core"), 1);
    let build = |text: &str| compiler("gfx1100").compile(text).unwrap().into_code_object();
    let wanted = build(&tidy);
    for untidy in [
        tidy.replace('\n', "\r\n"),
        format!("\u{feff}{tidy}"),
        tidy.replace("  ", "\t"),
        tidy.replace('\n', " // größer, 更大, 🚀 \"\n"),
        tidy.trim_end().to_owned(),
        format!("{tidy}// no newline"),
    ] {
        assert!(build(&untidy) == wanted, "{untidy:.200}");
    }
}

#[test]
fn a_broken_file_gets_a_short_message_and_leaves_the_output_alone() {
    let whole = corpus_group("core")[0].text();
    let recursive = "func.func @f() { call @f() : () -> () return }\n";
    let long_line =
        format!("{} %a = arith.addi %i, %gone : i32 {0}", "gpu.barrier ".repeat(20_000));
    let cases: [(Vec<u8>, &str); 14] = [
        (Vec::new(), "no kernel"),
        (whole[..whole.find("gpu.return").unwrap()].into(), "the file ends here"),
        (b"ML\xefR\x0d\x00".into(), "mlir-opt"),
        (b"// caf\xe9\nmodule {}".into(), "UTF-8"),
        (vec![0; 100_000], "expected an operation"),
        (kernel("", "%a = arith.addi %i, %gone : i32").into(), "`%gone` is not defined"),
        (kernel("", &long_line).into(), "`%gone` is not defined"),
        (
            kernel("", &format!("%a = arith.addi %i, %{} : i32", "x".repeat(100_000))).into(),
            "is not defined",
        ),
        (kernel("", "%a = arith.addf %i, %i : f32").into(), "is used as `f32`"),
        (kernel("", "func.call @f() : () -> ()").replacen('\n', recursive, 1).into(), "recursive"),
        (kernel("workgroup(%w: memref<20000xf32, 3>)", "").into(), "workgroup memory"),
        (kernel("private(%p: memref<4000000000xf32, 5>)", "").into(), "private memory"),
        (
            kernel("", "%v = vector.broadcast %i : i32 to vector<100000x100000xi32>").into(),
            "elements",
        ),
        (kernel("", &"scf.execute_region {".repeat(50_000)).into(), "levels deep"),
    ];
    let dir = temp_dir();
    let (input, output) = (dir.path().join("broken.mlir"), dir.path().join("old.hsaco"));
    fs::write(&output, "old").unwrap();
    for (bytes, message) in cases {
        fs::write(&input, bytes).unwrap();
        let result = wavelift(&[
            "compile",
            input.to_str().unwrap(),
            "--target=gfx942",
            "-o",
            output.to_str().unwrap(),
        ]);
        assert!(
            result.stderr.contains("broken.mlir") && result.stderr.len() < 1500,
            "{:.2000}",
            result.stderr
        );
        result.fails(1, message);
        assert_eq!(fs::read(&output).unwrap(), b"old");
    }
}

#[test]
fn an_odd_name_stays_a_name() {
    // Assembly has no way to write these in a symbol.
    for written in ["", r"a\22b", r"a\\b", r"a\0Ab"] {
        assert!(
            compiler("gfx942")
                .compile(&kernel("", "").replace("@k", &format!("@\"{written}\"")))
                .is_err()
        );
    }
    for (written, name) in [
        ("a b", "a b"),
        ("0", "0"),
        ("v0", "v0"),
        ("s_endpgm ; x: y", "s_endpgm ; x: y"),
        (r"a\2C b'#{}", "a, b'#{}"),
        ("größe", "größe"),
        ("true", "true"),
    ] {
        let source = kernel("", "").replace("@k", &format!("@\"{written}\""));
        let compiled = compiler("gfx942").compile(&source).unwrap();
        assert_eq!(CodeObject::parse(compiled.code_object()).unwrap().kernels[0].name, name);
        let again = wavelift::assemble(&compiled.assembly(), "gfx942".parse().unwrap())
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(again.code_object() == compiled.code_object(), "{name}");
        if let Some(mc) = Tool::llvm("llvm-mc") {
            let listing =
                mc.stdout(["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942"], compiled.assembly());
            assert_eq!(
                listing.lines().filter(|line| line.trim() == "s_endpgm").count(),
                1,
                "{name}"
            );
        }
    }
}
