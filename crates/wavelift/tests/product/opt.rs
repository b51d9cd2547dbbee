//! `opt` is a drop-in: its text is `mlir-opt`'s, and `RUN:` lines pass with either.

use std::fs;
use std::io::Write;
use std::process::{Command, Output, Stdio};

use wavelift::{Opt, Target};
use wavelift_testkit::{Tool, temp_dir, workspace_root};

use crate::emit_llvm::link;

const EMULATE: &str = "amdgpu-emulate-atomics";
const CONVERT: &str = "convert-amdgpu-to-rocdl";

/// Every atomic that upstream can express: its name, its type and its element.
const ATOMICS: [(&str, &str, &str); 7] = [
    ("fadd", "f32", "f32"),
    ("fadd", "vector<2xf16>", "f16"),
    ("fadd", "vector<2xbf16>", "bf16"),
    ("fmax", "f32", "f32"),
    ("fmax", "f64", "f64"),
    ("smax", "i32", "i32"),
    ("umin", "i32", "i32"),
];

fn chips() -> impl Iterator<Item = &'static str> {
    Target::all().map(|target| target.chip()).chain(["gfx803", "gfx1010", "gfx1012", "gfx1250"])
}

fn ours(pass: &str, chip: &str, source: &str) -> String {
    Opt::new()
        .pass(pass, &format!("chipset={chip}"))
        .unwrap()
        .run("<stdin>", source)
        .into_result()
        .unwrap()
}

pub fn assert_same_text(ours: &str, theirs: &str, what: &str) {
    for (ours, theirs) in ours.lines().zip(theirs.lines()) {
        assert_eq!(ours, theirs, "{what}");
    }
    assert_eq!(ours.len(), theirs.len(), "{what}");
}

/// The chips on which upstream leaves an atomic that llc cannot select.
fn departs(chip: &str, kind: &str, ty: &str) -> bool {
    let early_gfx9 = ["gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"].contains(&chip);
    match (kind, ty) {
        ("fadd", "f32" | "vector<2xf16>") => early_gfx9,
        ("fmax", _) if chip == "gfx803" => true,
        ("fmax", "f64") => {
            chip == "gfx90c" || chip.starts_with("gfx11") || chip.starts_with("gfx120")
        }
        _ => false,
    }
}

fn atomics(chosen: impl Fn(&str, &str) -> bool) -> String {
    let function = |(n, (kind, ty, element)): (usize, (&str, &str, &str))| {
        let memref = format!("memref<?x8x{element}>");
        let atomic = |attributes, sgpr| {
            format!(
                "amdgpu.raw_buffer_atomic_{kind} {attributes} %v -> %m[%i, %j] {sgpr} : {ty} -> {memref}, i32, i32"
            )
        };
        format!(
            "func.func @f{n}(%v: {ty}, %m: {memref}, %i: i32, %j: i32) -> i32 {{\n{}\n%k = arith.addi %i, %j : i32\n{}\nreturn %k : i32\n}}\n",
            atomic("", ""),
            atomic("{boundsCheck = false, indexOffset = 3 : i32, mine}", "sgprOffset %k")
        )
    };
    ATOMICS
        .into_iter()
        .enumerate()
        .filter(|(_, (kind, ty, _))| chosen(kind, ty))
        .map(function)
        .collect()
}

#[test]
fn emulation_is_upstreams_on_every_chip() {
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    for chip in chips().filter(|chip| !["gfx940", "gfx941"].contains(chip)) {
        let flag = format!("-{EMULATE}=chipset={chip}");
        let source = atomics(|kind, ty| !departs(chip, kind, ty));
        assert_same_text(&ours(EMULATE, chip, &source), &opt.stdout([&flag], &source), chip);
    }
}

#[test]
fn emulation_is_that_of_mlir_19_on_gfx940_and_gfx941() {
    let (Some(old), Some(new)) = (Tool::llvm_version("mlir-opt", 19), Tool::llvm("mlir-opt"))
    else {
        return;
    };
    for chip in ["gfx940", "gfx941"] {
        // MLIR 19 has no packed atomics, and its loop for f64 fails its own verifier.
        let source = atomics(|_, ty| !ty.starts_with("vector") && (chip, ty) != ("gfx941", "f64"));
        let theirs = new.stdout(["-"], old.stdout([format!("-{EMULATE}=chipset={chip}")], &source));
        assert_same_text(&ours(EMULATE, chip, &source), &theirs, chip);
    }
    let all = ours(EMULATE, "gfx941", &atomics(|_, _| true));
    assert_eq!(all.matches("raw_buffer_atomic_").count(), 2 * ATOMICS.len());
    assert_eq!(all.matches("raw_buffer_atomic_cmpswap").count(), 2 * ATOMICS.len());
}

/// A kernel with the atomic in a loop and in a branch.
fn kernel(n: usize, (kind, ty, element): (&str, &str, &str)) -> String {
    let atomic =
        format!("amdgpu.raw_buffer_atomic_{kind} %v -> %m[%i] : {ty} -> memref<64x{element}>, i32");
    format!(
        "gpu.func @k{n}(%v: {ty}, %m: memref<64x{element}>, %i: i32, %c: i1) kernel {{
           {atomic}
           scf.for %j = %i to %i step %i : i32 {{ scf.if %c {{ {atomic} }} }}
           gpu.return
         }}\n"
    )
}

#[test]
fn what_departs_from_upstream_compiles() {
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    let mut tried = 0;
    // Upstream's conversion refuses gfx803. On the others named here, only `scf` departs.
    for chip in chips().filter(|&chip| chip != "gfx803") {
        let wanted = |&(kind, ty, _): &(&str, &str, &str)| {
            departs(chip, kind, ty) || ["gfx942", "gfx1030"].contains(&chip)
        };
        let kernels: String =
            ATOMICS.into_iter().filter(wanted).enumerate().map(|(n, it)| kernel(n, it)).collect();
        if kernels.is_empty() {
            continue;
        }
        let emulated = ours(EMULATE, chip, &format!("gpu.module @m {{\n{kernels}}}"));
        assert!(emulated.contains("scf.while") && emulated.contains("cf.cond_br"), "{chip}");
        let pipeline = format!(
            "--pass-pipeline=builtin.module(gpu.module(convert-scf-to-cf, convert-gpu-to-rocdl{{chipset={chip}}}, reconcile-unrealized-casts))"
        );
        let ir = Opt::new().translate(&opt.stdout([pipeline], emulated)).into_result().unwrap();
        tried += link(&ir, chip).iter().count();
    }
    assert!(tried == 18 || Tool::llvm("llc").is_none(), "{tried}");
}

/// LLVM 22 does not know gfx941, so our own back end takes this departure.
#[test]
fn the_f64_loop_of_gfx941_compiles() {
    let fmax = ATOMICS.into_iter().find(|&(kind, ty, _)| (kind, ty) == ("fmax", "f64")).unwrap();
    let emulated = ours(EMULATE, "gfx941", &format!("gpu.module @m {{\n{}}}", kernel(0, fmax)));
    assert!(!emulated.contains("atomic_fmax"), "{emulated}");
    let assembly = crate::compiler("gfx941").compile(&emulated).unwrap().assembly();
    assert!(assembly.contains("buffer_atomic_cmpswap_x2"), "{assembly}");
}

/// The emulated kernel is one that `compile` takes too, so the simulator can judge its loops.
#[test]
fn emulated_kernels_are_right() {
    let kernel = wavelift_testkit::corpus_group("core")
        .into_iter()
        .find(|it| it.name == "buffer_atomics")
        .unwrap();
    let emulated = ours(EMULATE, "gfx941", &kernel.text());
    assert_eq!(
        emulated.matches("raw_buffer_atomic_").count(),
        emulated.matches("_cmpswap").count()
    );
    let compiled = crate::compiler("gfx941").compile(&emulated).unwrap();
    let device = wavelift::Device::Simulator("gfx941".parse().unwrap());
    let verdict =
        wavelift::Case::read(kernel.case()).unwrap().run(compiled.code_object(), device).unwrap();
    assert!(verdict.passed(), "{verdict}");
}

fn accesses() -> String {
    let layouts = [
        ("", "", 0),
        ("64x", "", 1),
        ("?x", ", 1", 1),
        ("4x?x8x", ", #gpu.address_space<global>", 3),
        ("4x4x", ", strided<[8, 1], offset: 5>", 2),
        ("4x4x", ", strided<[?, 2], offset: ?>", 2),
    ];
    let types = [
        "i8",
        "i16",
        "i32",
        "i64",
        "f16",
        "bf16",
        "f32",
        "f64",
        "index",
        "f8E4M3FN",
        "vector<1xf32>",
        "vector<2xi8>",
        "vector<4xi8>",
        "vector<16xi8>",
        "vector<4xf8E5M2>",
        "vector<2xf16>",
        "vector<4xbf16>",
        "vector<8xf16>",
        "vector<3xf32>",
        "vector<4xi32>",
        "vector<2xf64>",
    ];
    let mut text = atomics(|_, _| true);
    for (n, ty) in types.into_iter().enumerate() {
        let element = ty
            .split_once('x')
            .filter(|_| ty != "index")
            .map_or(ty, |(_, rest)| rest.trim_end_matches('>'));
        for (m, (shape, layout, rank)) in
            layouts.into_iter().enumerate().filter(|(m, _)| (n + m) % 2 == 0)
        {
            let (memref, indices) = (
                format!("memref<{shape}{element}{layout}>{}", ", i32".repeat(rank)),
                ["%i"; 3][..rank].join(", "),
            );
            let bare = memref.trim_end_matches(", i32");
            // Upstream cannot read its own compare-and-swap without an index.
            let swap = match rank {
                0 => format!(
                    "amdgpu.raw_buffer_load {{boundsCheck = false}} %a[] : {memref} -> {ty}"
                ),
                _ => format!(
                    "amdgpu.raw_buffer_atomic_cmpswap {{boundsCheck = false}} %x, %x -> %a[{indices}] : {ty} -> {memref}"
                ),
            };
            text += &format!(
                "func.func @g{n}_{m}(%a: {bare}, %b: {bare}, %i: i32) -> {ty} {{
                   %x = amdgpu.raw_buffer_load %a[{indices}] : {memref} -> {ty}
                   amdgpu.raw_buffer_store {{indexOffset = 2 : i32}} %x -> %b[{indices}] sgprOffset %i : {ty} -> {memref}
                   %y = {swap}
                   return %y : {ty}
                 }}\n"
            );
        }
    }
    text + "func.func @others(%m: memref<?xi32, strided<[1], offset: ?>>, %s: memref<i32>, %n: i64, %w: i14, %i: i32) -> i32 {
              amdgpu.lds_barrier
              amdgpu.sched_barrier allow = <valu|all_vmem>
              amdgpu.memory_counter_wait load(70) store(2) ds(20)
              amdgpu.memory_counter_wait exp(1)
              %c = memref.cast %m : memref<?xi32, strided<[1], offset: ?>> to memref<8xi32, strided<[1], offset: ?>>
              %x = amdgpu.raw_buffer_load %c[%i] : memref<8xi32, strided<[1], offset: ?>>, i32 -> i32
              %f = amdgpu.fat_raw_buffer_cast %m resetOffset : memref<?xi32, strided<[1], offset: ?>> to memref<?xi32, #amdgpu.address_space<fat_raw_buffer>>
              %g = amdgpu.fat_raw_buffer_cast %s validBytes(%n) cacheSwizzleStride(%w) boundsCheck(false) : memref<i32> to memref<i32, #amdgpu.address_space<fat_raw_buffer>>
              memref.copy %f, %f : memref<?xi32, #amdgpu.address_space<fat_raw_buffer>> to memref<?xi32, #amdgpu.address_space<fat_raw_buffer>>
              memref.store %x, %g[] : memref<i32, #amdgpu.address_space<fat_raw_buffer>>
              return %x : i32
            }"
}

#[test]
fn conversion_is_upstreams_on_every_chip() {
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    let source = accesses();
    assert_same_text(
        &Opt::new().run("", &source).into_result().unwrap(),
        &opt.stdout(["-"], &source),
        "no pass",
    );
    for chip in chips().filter(|&chip| chip != "gfx803") {
        let theirs = opt.stdout([format!("-{CONVERT}=chipset={chip}")], &source);
        assert_same_text(&ours(CONVERT, chip, &source), &theirs, chip);
    }
}

fn wavelift(args: &[&str], input: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavelift"));
    let mut child = command
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // With wrong usage it reads nothing.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child.wait_with_output().unwrap()
}

/// Runs each `// RUN: TOOL FLAGS | FileCheck FLAGS` of the files, with upstream's tool and with ours.
#[test]
fn run_lines_pass_with_either_tool() {
    let Some(file_check) = Tool::llvm("FileCheck") else { return };
    let mut lines = 0;
    for entry in fs::read_dir(workspace_root().join("crates/wavelift/tests/run_lines")).unwrap() {
        let path = entry.unwrap().path().display().to_string();
        for line in fs::read_to_string(&path)
            .unwrap()
            .lines()
            .filter_map(|line| line.strip_prefix("// RUN: "))
        {
            let line = line.replace("%s", &path);
            let (run, check) = line.split_once(" | FileCheck ").unwrap();
            let (tool, flags) = run.split_once(' ').unwrap();
            let flags: Vec<&str> = flags.split(' ').collect();
            let ours = wavelift(&[&[tool.trim_start_matches("mlir-")], &flags[..]].concat(), "");
            assert!(ours.status.success(), "{line}\n{}", String::from_utf8_lossy(&ours.stderr));
            file_check.stdout(check.split(' '), ours.stdout);
            let Some(upstream) = Tool::llvm(tool) else { return };
            file_check.stdout(check.split(' '), upstream.stdout(flags, ""));
            lines += 1;
        }
    }
    assert!(lines >= 10);
}

const FMAX: &str = "func.func @f(%v: f32, %m: memref<f32>) {
  amdgpu.raw_buffer_atomic_fmax %v -> %m[] : f32 -> memref<f32>
  return
}\n";

/// The exit status, and all that was printed.
fn opt(args: &[&str], input: &str) -> (i32, String) {
    let output = wavelift(&[&["opt"], args].concat(), input);
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

fn assert_says(args: &[&str], input: &str, status: i32, text: &str) {
    let (found, printed) = opt(args, input);
    assert!(found == status && printed.contains(text), "{args:?}: {found}\n{printed}");
}

#[test]
fn passes_are_named_in_every_way() {
    let expected = opt(&["-amdgpu-emulate-atomics=chipset=gfx942"], FMAX);
    assert!(expected.1.contains("arith.maximumf"));
    if let Some(upstream) = Tool::llvm("mlir-opt") {
        assert!(upstream.stdout(["-"], &expected.1).contains("raw_buffer_atomic_cmpswap"));
    }
    for args in [
        &["--amdgpu-emulate-atomics=chipset=gfx942", "-"][..],
        &["--pass-pipeline=builtin.module(amdgpu-emulate-atomics{chipset=gfx942})"],
        &[
            "-pass-pipeline",
            "builtin.module( func.func( amdgpu-emulate-atomics{ chipset=gfx942 maxnum=false } ) )",
            "-o",
            "-",
        ],
    ] {
        assert_eq!(opt(args, FMAX), expected, "{args:?}");
    }
    let elsewhere =
        "--pass-pipeline=builtin.module(gpu.module(amdgpu-emulate-atomics{chipset=gfx942}))";
    assert_says(&[elsewhere], FMAX, 0, "raw_buffer_atomic_fmax");
    assert_says(&["-amdgpu-emulate-atomics=chipset=gfx942 maxnum"], FMAX, 0, "arith.maxnumf");
    let both =
        ["-amdgpu-emulate-atomics=chipset=gfx942", "-convert-amdgpu-to-rocdl=chipset=gfx942"];
    assert_says(&both, FMAX, 0, "rocdl.raw.ptr.buffer.atomic.cmpswap");
}

#[test]
fn wrong_usage_is_explained() {
    let passes = "`amdgpu-emulate-atomics` and `convert-amdgpu-to-rocdl`";
    assert_says(&["--canonicalize"], FMAX, 2, passes);
    assert_says(&["--pass-pipeline=builtin.module(cse)"], FMAX, 2, passes);
    assert_says(&["--pass-pipeline=builtin.module(func.func("], FMAX, 2, "do not balance");
    assert_says(&["--pass-pipeline=func.func()"], FMAX, 2, "not a pipeline on the module");
    assert_says(&["-amdgpu-emulate-atomics=chipset=942"], FMAX, 2, "Invalid chipset name: 942");
    assert_says(&["-convert-amdgpu-to-rocdl=maxnum"], FMAX, 2, "no option `maxnum`");
    assert_says(&["a.mlir", "b.mlir"], "", 2, "more than one input");
    assert_says(&["--help"], "", 0, "--pass-pipeline");
}

#[test]
fn errors_are_reported_or_expected() {
    let foreign = "\"my.op\"() : () -> ()\n";
    assert_says(&[], foreign, 1, "--allow-unregistered-dialect");
    assert_says(&["-allow-unregistered-dialect"], foreign, 0, foreign);
    assert_says(&[], "\"linalg.index\"() : () -> ()", 0, "\"linalg.index\"");

    // The parts after a faulty one are still printed, and its line counts from the file's start.
    let split = format!("{FMAX}// -----\n{foreign}// -----\n{FMAX}");
    let (status, printed) = opt(&["--split-input-file"], &split);
    assert_eq!((status, printed.matches("func.func @f").count()), (1, 2));
    assert!(printed.contains("<stdin>:6:1"), "{printed}");
    let dir = temp_dir();
    let old = dir.path().join("old.mlir").display().to_string();
    fs::write(&old, "old").unwrap();
    assert_says(&["--split-input-file", "-o", &old], &split, 1, "unregistered");
    assert_eq!(fs::read_to_string(&old).unwrap(), "old");

    let verify = ["--verify-diagnostics"];
    assert_says(
        &verify,
        &format!("// expected-error @below {{{{unregistered}}}}\n{foreign}"),
        0,
        "",
    );
    assert_says(
        &verify,
        &format!("{foreign}// expected-error-re @-1 {{{{an {{{{un[a-z]+}}}} dialect}}}}"),
        0,
        "",
    );
    assert_says(
        &verify,
        &format!("// expected-error {{{{unregistered}}}}\n{foreign}"),
        1,
        "unexpected error",
    );
    assert_says(
        &verify,
        &format!("// expected-error @+1 {{{{odd}}}}\n{FMAX}"),
        1,
        "\"odd\" was not produced",
    );
}

/// Each word in turn is dropped, or takes the place of the next. What is still valid must print
/// as text that reads again.
#[test]
fn damaged_input_causes_no_panic() {
    let passes = Opt::new().pass(EMULATE, "chipset=gfx941").unwrap();
    let passes = passes.pass(CONVERT, "chipset=gfx941").unwrap();
    let dialect = include_str!("../../../mlir/tests/inputs/llvm_dialect.mlir");
    let generic = Opt::new().print_generic(true).run("", dialect).text;
    let mut survivors = 0;
    for source in [dialect, &generic, &atomics(|kind, _| kind == "fadd")] {
        let words: Vec<&str> = source.split_inclusive([' ', '(', '[', '<']).collect();
        for at in (0..words.len() - 1).step_by(3) {
            let middle = if at % 2 == 0 { "" } else { words[at + 1] };
            let damaged = [&words[..at].concat(), middle, &words[at + 1..].concat()].concat();
            let Ok(printed) = passes.run("", &damaged).into_result() else { continue };
            Opt::new().translate(&damaged);
            assert!(Opt::new().run("", &printed).into_result().is_ok(), "{printed}");
            survivors += 1;
        }
    }
    assert!(survivors > 50);
}
