//! A broken or absurd file gets exit status 1 and a short message that names it, and the old output
//! stays. Most of these would take hours or all memory if nothing refused them early.

use std::fs;

use wavelift_runtime::{Array, Element};
use wavelift_testkit::{corpus_group, temp_dir};

use crate::command_line::wavelift;

const CHIP: &[&str] = &[
    "compile --target=gfx942",
    "compile --target=gfx90a --emit=asm",
    "compile --target=gfx1100 --emit=llvm",
];
const OPENCL: &[&str] = &["compile --target=opencl", "compile --target=opencl --emit=opencl-c"];
const KIR: &[&str] = &["compile --target=gfx1201 --emit=kir"];
const OPT: &[&str] = &["opt --mlir-print-debuginfo --mlir-print-local-scope"];
const TRANSLATE: &[&str] = &["translate --mlir-to-llvmir"];
const MANY: usize = 50_000;

#[track_caller]
pub fn assert_refused(commands: &[&str], contents: impl AsRef<[u8]>, message: &str) {
    let dir = temp_dir();
    let [input, old] = ["broken.in", "old"].map(|it| dir.path().join(it).display().to_string());
    fs::write(&input, contents).unwrap();
    fs::write(&old, "old").unwrap();
    for command in commands {
        let mut arguments: Vec<&str> = command.split(' ').chain([&*input]).collect();
        if !["check", "disasm"].contains(command) {
            arguments.extend(["-o", &old]);
        }
        let result = wavelift(&arguments);
        let said = &result.stderr;
        assert!(said.contains("broken.in") && said.len() < 1500, "{command}: {said:.2000}");
        result.fails(1, message);
        assert_eq!(fs::read(&old).unwrap(), b"old");
    }
}

fn kernel(header: &str, body: &str) -> String {
    let arguments = "%i: i32, %x: index, %m: memref<4xi32>";
    format!(
        "gpu.module @m {{\ngpu.func @k({arguments}) {header} kernel {{\n{body}\ngpu.return\n}}\n}}\n"
    )
}

/// Aliases `a0` to `aN`, in each of which `@` stands for the one before, and `$` for its number.
fn aliases(sigil: char, first: &str, next: &str, count: usize) -> String {
    let alias = |n: usize| {
        let text = next.replace('@', &format!("{sigil}a{n}")).replace('$', &n.to_string());
        format!("{sigil}a{} = {text}\n", n + 1)
    };
    format!("{sigil}a0 = {first}\n") + &(0..count).map(alias).collect::<String>()
}

/// A kernel that runs `leaf` two to the power of `depth` times.
fn call_tree(depth: usize, leaf: &str) -> String {
    let call = |n: usize| format!("func.call @f{n}(%x) : (index) -> ()\n");
    let function = |n: usize| {
        let body = if n == depth { leaf.into() } else { call(n + 1).repeat(2) };
        format!("\nfunc.func @f{n}(%x: index) {{ {body} return }}\n")
    };
    kernel("", &call(0)).replacen('\n', &(0..=depth).map(function).collect::<String>(), 1)
}

/// Loops of `cf` branches, each inside the one before.
fn nested_loops(depth: usize) -> String {
    let heads: String = (0..depth).map(|n| format!("cf.br ^head{n} ^head{n}:\n")).collect();
    let end = |n| format!("cf.cond_br %c, ^head{n}, ^after{n} ^after{n}:\n");
    format!(
        "%c = arith.trunci %i : i32 to i1\n{heads}{}",
        String::from_iter((0..depth).rev().map(end))
    )
}

#[test]
fn text_that_is_not_valid() {
    let whole = corpus_group("core")[0].text();
    let undefined = "%a = arith.addi %i, %gone : i32";
    let barriers = "gpu.barrier ".repeat(MANY);
    let accents = "\u{301}".repeat(MANY);
    let bodies = [
        (undefined.into(), "`%gone` is not defined"),
        (format!("{barriers}{undefined} {barriers}"), "broken.in:3:600021"),
        (format!("{undefined} // {accents}"), "`%gone` is not defined"),
        (format!("%a = arith.addi %i, %{} : i32", "x".repeat(MANY)), "is not defined"),
        ("%a = arith.addf %i, %i : f32".into(), "is used as `f32`"),
        ("%a:4294967295 = arith.addi %i, %i : i32".into(), "1 result"),
        ("scf.execute_region {".repeat(MANY), "levels deep"),
        (format!("%a = ub.poison : {}", "memref<1x".repeat(MANY)), "levels deep"),
        (format!("%a = ub.poison : !llvm.{}", "array<1 x ".repeat(MANY)), "levels deep"),
        ("%a = ub.poison : tensor<1xtensor<1xi32, 1>, 1>".into(), "type of an element"),
        (format!("%a = ub.poison : vector<{}i32>", "1x".repeat(MANY)), "64 dimensions"),
        (format!("gpu.barrier {{a = {}", "[".repeat(MANY)), "levels deep"),
        (format!("%a = arith.constant dense<{}", "[".repeat(MANY)), "levels deep"),
        (format!("gpu.barrier loc({}", "callsite(".repeat(MANY)), "levels deep"),
        (format!("%a = affine.load %m[{}", "(".repeat(MANY)), "levels deep"),
        (format!("%a = affine.load %m[%x{}]", " floordiv 3".repeat(MANY)), "4096 terms"),
    ];
    let files: [(Vec<u8>, &str); 4] = [
        (whole[..whole.find("gpu.return").unwrap()].into(), "the file ends here"),
        (b"ML\xefR\x0d\x00".into(), "mlir-opt"),
        (b"// caf\xe9\nmodule {}".into(), "UTF-8"),
        (vec![0; MANY], "expected an operation"),
    ];
    let commands = [CHIP, OPENCL, KIR, OPT, TRANSLATE].concat();
    for (bytes, message) in
        bodies.map(|(body, it)| (kernel("", &body).into(), it)).into_iter().chain(files)
    {
        assert_refused(&commands, bytes, message);
    }
}

#[test]
fn kernels_that_cannot_be_compiled() {
    let zeros = "%z = arith.constant dense<0> : vector<4096xi32>";
    let sum = "%r = vector.reduction <add>, %z : vector<4096xi32> into i32";
    let long_map = format!("affine_map<(d0) -> (d0{})>", " * 1".repeat(2000));
    let table = "\nmemref.global constant @g : memref<4000000000xi32> = dense<1>\n";
    let exits: String = (0..MANY / 5)
        .map(|n| format!("%v{n} = arith.constant {n} : i32 %c{n} = arith.cmpi eq, %i, %v{n} : i32 cf.cond_br %c{n}, ^e, ^b{n} ^b{n}: memref.store %i, %m[%x] : memref<4xi32>\n"))
        .collect();
    for (source, message) in [
        (String::new(), "no kernel"),
        ("\n\n".into(), "no kernel"),
        (call_tree(300, ""), "operations"),
        (call_tree(60, "gpu.barrier"), "operations"),
        (call_tree(18, &format!("{zeros} {sum}")), "operations"),
        (call_tree(18, &format!("%a = affine.apply {long_map}(%x)")), "operations"),
        (kernel("", &(exits + "cf.br ^e ^e:")), "deep"),
        (kernel("", &nested_loops(2000)), "more than 256"),
        (kernel("", "%v = vector.broadcast %i : i32 to vector<100000x100000xi32>"), "elements"),
        (kernel("", "%v = arith.constant dense<1> : vector<4000000000xi32>"), "elements"),
        (
            kernel("", "%g = memref.get_global @g : memref<4000000000xi32>")
                .replacen('\n', table, 1),
            "over 4 MiB",
        ),
    ] {
        assert_refused(&[&CHIP[..1], &OPENCL[..1], KIR].concat(), source, message);
    }
}

#[test]
fn a_table_in_a_resource() {
    let global = "memref.global constant @g : memref<4xi32> = dense_resource<blob>\ngpu.func";
    let source = kernel("", "%g = memref.get_global @g : memref<4xi32>");
    assert_refused(CHIP, source.replace("gpu.func", global), "initial value");
}

#[test]
fn more_memory_than_the_target_has() {
    let long_name = format!("@{}", "k".repeat(MANY));
    let lds = kernel("workgroup(%w: memref<20000xf32, 3>)", "").replace("@k", &long_name);
    assert_refused(CHIP, lds, "workgroup memory");
    // The address of the second array wraps round 32 bits.
    let beyond = kernel(
        "workgroup(%a: memref<4294967312xi8, 3>, %b: memref<64xi8, 3>)",
        "%v = memref.load %b[%x] : memref<64xi8, 3>",
    );
    assert_refused(CHIP, beyond, "workgroup memory");
    assert_refused(OPENCL, kernel("workgroup(%w: memref<1073741824xf32, 3>)", ""), "local memory");
    let private = kernel("private(%p: memref<4000000000xf32, 5>)", "");
    assert_refused(&[CHIP, OPENCL].concat(), private, "private memory");
}

#[test]
fn aliases_that_stand_for_too_much() {
    let text = format!("\"{}\"", "x".repeat(MANY));
    let attribute = kernel("", "gpu.barrier {a = #a20}");
    for source in [
        aliases('#', &text, "[@, @]", 20) + &attribute,
        aliases('#', "1", "[@]", MANY) + &attribute.replace("a20", &format!("a{MANY}")),
        aliases('#', &text, "@", 20) + &kernel("", &"gpu.barrier {a = #a20}\n".repeat(5000)),
        aliases('#', "loc(unknown)", "loc(callsite(@ at @))", 60)
            + &kernel("", "gpu.barrier loc(#a60)"),
        aliases('!', "i32", "(@, @) -> ()", 60) + &kernel("", "%a = ub.poison : !a60"),
    ] {
        assert_refused(OPT, source, "too large to print");
    }
}

#[test]
fn constants_that_stand_for_too_much() {
    let global = |length: u64| {
        format!(
            "llvm.mlir.global constant @g(dense<1> : tensor<{length}xi32>) : !llvm.array<{length} x i32>"
        )
    };
    assert_refused(TRANSLATE, global(4_000_000_000), "too large");

    let level = |n: usize| {
        format!(
            "%u{n} = llvm.mlir.undef : !a{n}\n%h{n} = llvm.insertvalue %v{0}, %u{n}[0] : !a{n}\n\
             %v{n} = llvm.insertvalue %v{0}, %h{n}[1] : !a{n}\n",
            n - 1
        )
    };
    let function = format!(
        "llvm.func @f() -> !a40 {{ %v0 = llvm.mlir.constant(1 : i32) : i32\n{} llvm.return %v40 : !a40 }}",
        (1..=40).map(level).collect::<String>()
    );
    let source = aliases('!', "i32", "!llvm.array<2 x @>", 40) + &function;
    assert_refused(TRANSLATE, source, "too large to write");
}

#[test]
fn named_structs_that_double_are_measured_once() {
    let load = "llvm.func @f(%p: !llvm.ptr) { %a = llvm.load %p : !llvm.ptr -> !a40 llvm.return }";
    let source = aliases('!', "i32", "!llvm.struct<\"s$\", (@, @)>", 40) + load;
    let text = wavelift::Opt::new().translate(&source).into_result().unwrap();
    assert!(text.contains("load %s39, ptr %0, align 4"), "{text}");
}

#[test]
fn assembly_and_code_objects() {
    let asm = &["asm --target=gfx942"];
    assert_refused(asm, "x".repeat(MANY), "");
    assert_refused(asm, format!("s_branch {}", "x".repeat(MANY)), "no label");
    assert_refused(asm, ".fill 268435456, 4, 0", "256 MiB");
    assert_refused(
        asm,
        format!(".amdgpu_metadata\n{}\n.end_amdgpu_metadata", "- ".repeat(MANY)),
        "too deeply",
    );
    assert_refused(asm, b"\x7fELF\xff", "UTF-8");

    let nonsense = wavelift::assemble(&"nonsense\n".repeat(MANY), "gfx942".parse().unwrap());
    assert_eq!(nonsense.unwrap_err().diagnostics().len(), 100);

    let object = crate::compiler("gfx942").compile(&kernel("", "")).unwrap().into_code_object();
    for bytes in [&object[..0], &object[..40], &object[..object.len() / 2], b"module {}"] {
        assert_refused(&["check", "disasm"], bytes, "");
    }
}

#[test]
fn cases_and_arrays() {
    let npy = |descr: &str, shape: &str| {
        let header = format!("{{'descr': {descr}, 'fortran_order': True, 'shape': ({shape}), }}\n");
        let length = (header.len() as u32).to_le_bytes();
        [b"\x93NUMPY\x02\x00", &length[..], header.as_bytes(), &[0; 16]].concat()
    };
    let case = |grid: &str| {
        let args =
            r#"{"scalar": 1, "type": "i32"}, {"scalar": 0, "type": "index"}, {"buffer": "x.npy"}"#;
        format!(r#"{{"kernel": "k", "grid": {grid}, "block": [64], "args": [{args}]}}"#)
    };
    let cases = [
        ("[".repeat(MANY), "recursion limit"),
        (case("[1]")[..40].into(), "not valid JSON"),
        (case(&format!("[{}1]", "1, ".repeat(MANY))), "`grid` must be"),
        (case("[4294967295]"), "2^32 threads or more in one dimension"),
        (case("[1, 4294967295, 4294967295]"), "too many to simulate"),
        (" ".repeat(17 << 20) + &case("[]"), "`grid` must be"),
    ];
    let arrays = [
        (npy("'<i4'", "4294967296, 4294967296"), "do not fit the shape"),
        (npy("'<i4'", &("1, ".repeat(MANY) + "4")), "64 dimensions"),
        (npy("'<i4'", &"x".repeat(MANY)), "malformed header"),
        (npy("'|O'", "4,"), "pickled Python objects"),
        (npy("'<c8'", "2,"), "complex numbers"),
        (npy("[('a', '<i4')]", "4,"), "records"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".into(), "ends inside its header"),
        (b"PK\x03\x04\x2d\x00".into(), ".npz archive"),
        (b"\x80\x04\x95\x00\x00\x00".into(), "a pickle"),
    ];
    let good = Array::from_bits(Element::I32, [0; 4]).to_npy();
    let cases = cases.map(|(case, message)| (case, good.clone(), message));
    let dir = temp_dir();
    let path = |name: &str| dir.path().join(name).display().to_string();
    fs::write(path("k.mlir"), kernel("", "")).unwrap();
    for (case, array, message) in
        arrays.map(|(array, it)| (case("[1]"), array, it)).into_iter().chain(cases)
    {
        fs::write(path("case.json"), case).unwrap();
        fs::write(path("x.npy"), array).unwrap();
        let result = wavelift(&["run", &path("k.mlir"), "--save", &path("saved")]);
        let said = &result.stderr;
        assert!(said.contains("case.json") && said.len() < 1500, "{said:.2000}");
        result.fails(1, message);
        assert!(!fs::exists(path("saved")).unwrap());
    }
}
