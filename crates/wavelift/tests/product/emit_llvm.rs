//! `--emit llvm`: LLVM finishes every kernel with no library, and its code is right.

use std::fs;

use wavelift::{Atomics, Case, Compiler, Device, FloatAtomics, Launch, Number, Target};
use wavelift_testkit::{Tool, corpus, corpus_group, joined, temp_dir};

use crate::{compiler, on_main_chips};

/// Only LLVM 19 knows gfx940 and gfx941.
pub fn llc(chip: &str) -> Option<Tool> {
    Tool::llvm_version("llc", if matches!(chip, "gfx940" | "gfx941") { 19 } else { 22 })
}

/// The code object that `llc` and `ld.lld` make of `ir`.
pub fn link(ir: &str, chip: &str) -> Option<Vec<u8>> {
    let (llc, lld, dir) = (llc(chip)?, Tool::llvm("ld.lld")?, temp_dir());
    let [object, linked] =
        ["k.o", "k.hsaco"].map(|name| dir.path().join(name).display().to_string());
    let cpu = format!("-mcpu={chip}");
    llc.stdout(["-mtriple=amdgcn-amd-amdhsa", &cpu, "-filetype=obj", "-o", &object], ir);
    lld.stdout(["-shared", "--no-undefined", &object, "-o", &linked], "");
    Some(fs::read(linked).unwrap())
}

fn the_corpus_is_right(chip: &str) {
    let mut kernels = corpus();
    // llc spills a tuple across offset 4096 there, which overflows the instruction's field.
    kernels.retain(|kernel| (kernel.name.as_str(), chip) != ("spill", "gfx1100"));
    let ir = compiler(chip).llvm_ir(&joined(&kernels, 1)).unwrap();
    let Some(code_object) = link(&ir, chip) else { return };
    let device = Device::Simulator(chip.parse().unwrap());
    let failures: Vec<String> = (kernels.iter())
        .filter_map(|kernel| match Case::read(kernel.case()).unwrap().run(&code_object, device) {
            Ok(verdict) if verdict.passed() => None,
            Ok(verdict) => Some(format!("{}: {verdict}", kernel.name)),
            Err(error) => Some(format!("{}: {error}", kernel.name)),
        })
        .collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
on_main_chips!(the_corpus_is_right: gfx941 gfx942 gfx1100 gfx1200);

/// What `values` become when one thread runs llc's build of a kernel that has them as `%m`.
fn after_llc<T: Number>(memref: &str, body: &str, mut values: [T; 4]) -> Option<[T; 4]> {
    let source = format!(
        "gpu.module @m {{ gpu.func @k(%m: {memref}) kernel {{ {} gpu.return }} }}",
        body.replace("MEMREF", memref)
    );
    let code_object = link(&compiler("gfx1100").llvm_ir(&source).unwrap(), "gfx1100")?;
    let device = Device::Simulator("gfx1100".parse().unwrap());
    Launch::new("k", [1; 3], [1; 3]).buffer(&mut values).run(&code_object, device).unwrap();
    Some(values)
}

#[test]
fn llc_takes_the_carry_of_the_right_sum() {
    let body = "%a = affine.load %m[0] : MEMREF
        %b = affine.load %m[1] : MEMREF
        %mask = arith.constant 65535 : i64
        %low = arith.andi %a, %mask : i64
        %product = arith.muli %a, %b : i64
        %sum, %carry = arith.addui_extended %low, %product : i64, i1
        %wide = arith.extui %carry : i1 to i64
        affine.store %wide, %m[2] : MEMREF";
    let Some(values) = after_llc("memref<4xi64>", body, [-1i64; 4]) else { return };
    assert_eq!(values, [-1, -1, 0, -1]);
}

#[test]
fn llc_keeps_the_magnitude_of_a_copysign() {
    let body = "%i = gpu.thread_id x
        %a = affine.load %m[0] : MEMREF
        %b = affine.load %m[symbol(%i) + 2] : MEMREF
        affine.if affine_set<()[i] : (i == 0)>()[%i] { affine.store %b, %m[1] : MEMREF }
        %signed = math.copysign %a, %b : f16
        affine.store %signed, %m[symbol(%i) + 2] : MEMREF";
    let Some(values) = after_llc("memref<4xf16>", body, [0x4500u16, 0, 0xbc00, 0]) else { return };
    assert_eq!(values, [0x4500, 0xbc00, 0xc500, 0]);
}

#[test]
fn llc_gives_dpp_no_constant_operand() {
    let body = "%i = gpu.thread_id x
        %own = memref.load %m[%i] : MEMREF
        %zero = arith.constant 0 : i32
        %first = amdgpu.dpp %zero %own quad_perm([0 : i32, 0 : i32, 0 : i32, 0 : i32]) {bound_ctrl = true} : i32
        %bit = arith.trunci %first : i32 to i1
        %spread = arith.extsi %bit : i1 to i32
        affine.store %spread, %m[1] : MEMREF";
    let Some(values) = after_llc("memref<4xi32>", body, [5i32; 4]) else { return };
    assert_eq!(values, [5, -1, 5, 5]);
}

#[test]
fn llc_finishes_what_follows_an_assertion() {
    let body = "%block = gpu.block_id x
        %two = arith.constant 2 : index
        %holds = arith.cmpi ult, %block, %two : index
        cf.assert %holds, \"never\"
        %a = affine.load %m[0] : MEMREF
        %divisor = arith.constant 56 : i64
        %rest = arith.remui %a, %divisor : i64
        affine.store %rest, %m[1] : MEMREF";
    let Some(values) = after_llc("memref<4xi64>", body, [1000i64; 4]) else { return };
    assert_eq!(values, [1000, 48, 1000, 1000]);
}

#[test]
fn llc_keeps_private_memory_out_of_dynamic_workgroup_memory() {
    let source =
        "gpu.module @m { gpu.func @k(%m: memref<4xi32>) private(%own: memref<64xi32, 5>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
          %i = gpu.thread_id x
          %all = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
          %byte = memref.load %all[%i] : memref<?xi8, #gpu.address_space<workgroup>>
          %at = arith.index_castui %byte : i8 to index
          %word = arith.extui %byte : i8 to i32
          memref.store %word, %own[%i] : memref<64xi32, 5>
          %read = memref.load %own[%at] : memref<64xi32, 5>
          memref.store %read, %m[%i] : memref<4xi32>
          gpu.return } }";
    let Some(llc) = llc("gfx942") else { return };
    let assembly = llc.stdout(["-mcpu=gfx942"], compiler("gfx942").llvm_ir(source).unwrap());
    assert!(assembly.contains("ds_read_u8") && !assembly.contains("ds_write"), "{assembly}");
}

fn kernels_named(names: &[&str]) -> String {
    let mut kernels = corpus_group("core");
    kernels.retain(|kernel| names.contains(&kernel.name.as_str()));
    assert_eq!(kernels.len(), names.len());
    joined(&kernels, 1)
}

#[test]
fn llc_takes_it_for_every_chip() {
    let source = kernels_named(&["buffer_atomics", "atomic_max_f64", "histogram_lds"]);
    let without_back_end = ["gfx803", "gfx1010", "gfx1250"];
    for chip in Target::all().map(|target| target.chip()).chain(without_back_end) {
        let Some(code_object) = link(&compiler(chip).llvm_ir(&source).unwrap(), chip) else {
            return;
        };
        let id = format!("amdhsa--{chip}");
        assert!(code_object.windows(id.len()).any(|window| window == id.as_bytes()), "{chip}");
    }
}

#[test]
fn the_modes_of_a_target_id_reach_the_code_object() {
    let target = "gfx942:sramecc+:xnack-";
    let ir = compiler(target).llvm_ir(&kernels_named(&["saxpy"])).unwrap();
    let Some(code_object) = link(&ir, "gfx942") else { return };
    assert_eq!(Target::of_code_object(&code_object).unwrap().unwrap().to_string(), target);
}

/// The distinct atomics outside LDS, each with the bits that give its scope.
fn atomics_in(assembly: &str) -> Vec<String> {
    let lines = assembly.lines().map(str::trim).filter(|line| line.contains("_atomic_"));
    let mut atomics: Vec<String> = lines
        .filter(|line| line.starts_with("global_") || line.starts_with("buffer_"))
        .map(|line| {
            let mut words = line.split_whitespace();
            let mnemonic = words.next().into_iter();
            mnemonic
                .chain(words.filter(|word| *word == "sc1" || word.starts_with("scope:")))
                .collect()
        })
        .collect();
    atomics.sort();
    atomics.dedup();
    atomics
}

fn llc_chooses_the_atomics_that_we_do(chip: &str) {
    let Some(llc) = llc(chip) else { return };
    let source =
        kernels_named(&["buffer_atomics", "atomic_max_f64", "scatter_add_f32", "segment_minmax"]);
    let modes: [fn(Compiler) -> Compiler; 4] = [
        |compiler| compiler,
        |compiler| compiler.atomics(Atomics::Relaxed),
        |compiler| compiler.atomics(Atomics::System),
        |compiler| compiler.float_atomics(FloatAtomics::Emulated),
    ];
    for (index, mode) in modes.into_iter().enumerate() {
        let compiler = mode(compiler(chip));
        let theirs = llc.stdout([format!("-mcpu={chip}")], compiler.llvm_ir(&source).unwrap());
        let ours = atomics_in(&compiler.compile(&source).unwrap().assembly());
        assert!(!ours.is_empty());
        assert_eq!(atomics_in(&theirs), ours, "mode {index}");
    }
}
on_main_chips!(llc_chooses_the_atomics_that_we_do: gfx908 gfx90a gfx941 gfx942 gfx1030 gfx1100 gfx1200);
