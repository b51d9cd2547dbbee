//! A symbol with odd characters stays a name in every output that can hold it.

use std::fs;

use wavelift::opencl::Format;
use wavelift::{Case, Device};
use wavelift_isa::object::CodeObject;
use wavelift_runtime::{Array, Element};
use wavelift_testkit::{Tool, temp_dir};

use crate::command_line::wavelift;
use crate::compiler;
use crate::opencl::Driver;

#[rustfmt::skip]
const ODD: &[&str] = &[
    "a b", " a ", r"a\b", "a\nb", "a\r\tb", "a\x7f\u{85}\u{2028}\u{feff}", "größe", "it's", "*/", "/*",
    "//", ";", "#", "$", "a.", ".a", "0", "1f", "1.5", "%0", "a:", "- a", "a, b'#{}", "v0", "vcc",
    "s_endpgm ; x: y", "a\n.end_amdgpu_metadata\n", "true", "null", "~", "kernel", "float4", "dot",
    "get_local_id", "create_user_event", "CLK_sRGB", "main", "NAN", "a.b", "a_b", "aZ2eb",
    "wavelift_kernel_aZ2eb", "wavelift.lds.0", "wavelift.lds.1", "wavelift_long_kernel_0",
];
/// After `.amdhsa_kernel`, `llvm-mc` keeps the escapes that these need.
const ESCAPED: &[&str] = &["a\"b", r"a\\b", r"a\", "\"\n\\\""];
const RESERVED_BY_LLVM: &[&str] = &["llvm.foo", "\x01a", ".text", ".La"];

/// Some lists, and two long names that differ only at their ends.
fn names(lists: &[&[&str]]) -> Vec<String> {
    let long = ["a", "b"].map(|end| "x".repeat(70_000) + end);
    lists.concat().into_iter().map(String::from).chain(long).collect()
}

/// Kernel `i` stores `i`. Its module, its function and its global have odd names too.
fn source(names: &[String]) -> String {
    let module = |(i, name): (usize, &String)| {
        let name: String = name.bytes().map(|byte| format!("\\{byte:02X}")).collect();
        format!(
            r#"gpu.module @"{name}" {{
              memref.global "private" @"{name} global" : memref<1xi32, 3>
              func.func @"{name} function"() -> i32 {{
                %i = arith.constant {i} : i32
                return %i : i32
              }}
              gpu.func @"{name}"(%out: memref<1xi32>) kernel {{
                %x = gpu.thread_id x
                %i = func.call @"{name} function"() : () -> i32
                %shared = memref.get_global @"{name} global" : memref<1xi32, 3>
                memref.store %i, %shared[%x] : memref<1xi32, 3>
                %same = memref.load %shared[%x] : memref<1xi32, 3>
                memref.store %same, %out[%x] : memref<1xi32>
                gpu.return
              }}
            }}"#
        )
    };
    names.iter().enumerate().map(module).collect()
}

fn assert_each_runs(names: &[String], device: &mut dyn wavelift_runtime::Device, program: &[u8]) {
    for (i, name) in names.iter().enumerate() {
        let [before, after] = [99, i as u64].map(|it| Array::from_bits(Element::I32, [it]));
        let case = wavelift_runtime::Case::new(name, [1; 3], [1; 3]).checked(before, after);
        assert!(case.run(device, program).unwrap().passed(), "{name:.100}");
    }
}

/// Links what a tool of LLVM makes of `text`, and runs that.
fn assert_llvm_builds(tool: &str, triple: &str, text: &str, names: &[String]) {
    let (Some(tool), Some(lld)) = (Tool::llvm(tool), Tool::llvm("ld.lld")) else { return };
    let dir = temp_dir();
    let [object, linked] = ["k.o", "k.hsaco"].map(|it| dir.path().join(it).display().to_string());
    tool.stdout([triple, "-mcpu=gfx942", "-filetype=obj", "-o", &object], text);
    lld.stdout(["-shared", &object, "-o", &linked], "");
    assert_each_runs(names, &mut wavelift_runtime::Simulator::new(), &fs::read(linked).unwrap());
}

#[test]
fn a_code_object_holds_any_name() {
    let names = names(&[ODD, ESCAPED, RESERVED_BY_LLVM, &["a@b"]]);
    let object = compiler("gfx942").compile(&source(&names)).unwrap().into_code_object();
    let kernels = CodeObject::parse(&object).unwrap().kernels;
    assert!(kernels.iter().map(|kernel| &kernel.name).eq(&names));
    assert_each_runs(&names, &mut wavelift_runtime::Simulator::new(), &object);

    for names in [&[""][..], &["a\0b"], &["k", "k.kd"]] {
        let source = source(&names.iter().map(|&name| name.into()).collect::<Vec<_>>());
        assert!(compiler("gfx942").compile(&source).is_err(), "{names:?}");
        assert!(compiler("gfx942").llvm_ir(&source).is_err(), "{names:?}");
    }
}

#[test]
fn a_case_file_finds_an_odd_name() {
    let dir = temp_dir();
    let object = compiler("gfx942").compile(&source(&["a\"\n".into()])).unwrap().into_code_object();
    fs::write(dir.path().join("x.npy"), Array::from_bits(Element::I32, [0]).to_npy()).unwrap();
    let case = r#"{"kernel": "a\"\n", "grid": [1], "block": [1], "args": [{"buffer": "x.npy"}]}"#;
    fs::write(dir.path().join("case.json"), case).unwrap();
    let device: Device = "sim:gfx942".parse().unwrap();
    assert!(
        Case::read(dir.path().join("case.json")).unwrap().run(&object, device).unwrap().passed()
    );
}

#[test]
fn names_in_assembly() {
    let compiled = compiler("gfx942").compile(&source(&names(&[ODD, ESCAPED]))).unwrap();
    let again = wavelift::assemble(&compiled.assembly(), "gfx942".parse().unwrap()).unwrap();
    assert!(again.code_object() == compiled.code_object());

    let names = names(&[ODD, &["llvm.foo", "\x01a"]]);
    let text = compiler("gfx942").compile(&source(&names)).unwrap().assembly();
    assert_llvm_builds("llvm-mc", "-triple=amdgcn-amd-amdhsa", &text, &names);

    let dir = temp_dir();
    let path = dir.path().join("k.mlir").display().to_string();
    for &name in [".La", ".text"].iter().chain(ESCAPED) {
        fs::write(&path, source(&[name.into()])).unwrap();
        let said = wavelift(&["compile", &path, "--target=gfx942", "--emit=asm"]).succeeds().stderr;
        assert!(said.starts_with("warning: assemblers may not take"), "{name}: {said}");
    }
}

#[test]
fn names_in_llvm_ir() {
    let names = names(&[ODD, ESCAPED]);
    let text = compiler("gfx942").llvm_ir(&source(&names)).unwrap();
    assert_llvm_builds("llc", "-mtriple=amdgcn-amd-amdhsa", &text, &names);
    for &name in RESERVED_BY_LLVM {
        let error = compiler("gfx942").llvm_ir(&source(&[name.into()])).unwrap_err();
        assert!(error.to_string().contains("LLVM reserves"), "{error}");
    }
}

#[test]
fn names_in_spirv_and_opencl_c() {
    let names = names(&[ODD, ESCAPED, RESERVED_BY_LLVM]);
    let compile =
        |format| wavelift::opencl::Compiler::new().compile(&source(&names), format).unwrap();
    let [spirv, c] = [Format::SpirV, Format::OpenClC].map(compile);
    for (module, changed) in [(&spirv, 2), (&c, names.len() - 7)] {
        let mut symbols: Vec<_> = module.kernels().iter().map(|kernel| &kernel.symbol).collect();
        symbols.sort();
        symbols.dedup();
        assert_eq!(symbols.len(), names.len());
        let renamed = module.kernels().iter().filter(|kernel| kernel.symbol != kernel.name);
        assert_eq!((renamed.count(), module.diagnostics().len()), (changed, changed));
    }
    if let Some(validator) = Tool::on_path("spirv-val") {
        validator.stdout(["-"], spirv.bytes());
    }
}

#[test]
fn names_on_opencl_devices() {
    // A driver builds each kernel at its first launch, so only a few are run.
    let mut names = names(&[ODD, RESERVED_BY_LLVM, ESCAPED]);
    names.reverse();
    for driver in [Driver::Pocl3, Driver::Pocl7] {
        driver.run(&[], |device| {
            let mut program =
                wavelift::opencl::Compiler::new().build(&source(&names), device).unwrap();
            assert_each_runs(&names[..4], program.runtime(), &[]);
        });
    }
}
