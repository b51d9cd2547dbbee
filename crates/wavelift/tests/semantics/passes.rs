//! What the passes on kir are for, seen in the machine code. Random programs show that they are right.

use wavelift::{Compiled, Compiler, Pass};
use wavelift_kir::{Optimisation, parse};
use wavelift_runtime::Element::{I16, I32, I64};
use wavelift_runtime::{Array, Case};
use wavelift_target::Chip;

use crate::engine::{Engine, kernel, one_chip};
use crate::random::generator::program;

const IN_BLOCKS_OF_64: &str = "kernel attributes {known_block_size = array<i32: 64, 1, 1>}";

fn compiler() -> Compiler {
    Compiler::new("gfx942".parse().unwrap())
}

fn source(arguments: &str, body: &str) -> String {
    let constants =
        "%c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %t = gpu.thread_id x";
    kernel(arguments, IN_BLOCKS_OF_64, &format!("{constants}\n{body}"))
}

fn compile(compiler: &Compiler, arguments: &str, body: &str) -> Compiled {
    compiler.compile(&source(arguments, body)).unwrap()
}

fn words_of(instruction: &str) -> Vec<&str> {
    let mut words: Vec<_> = instruction.split([' ', ',']).collect();
    if words[0].contains("_add") {
        words.sort_unstable();
    }
    words
}

#[test]
fn a_loop_of_branches_gets_the_code_of_a_for() {
    let arguments = "%in: memref<64x4096xf32>, %out: memref<64xf32>, %n: i32";
    for (ty, [from, to, step], test) in [
        ("index", ["%c0", "4", "1"], "slt"),
        ("index", ["%c0", "1000", "1"], "slt"),
        ("index", ["%t", "4096", "64"], "ult"),
        ("index", ["%c0", "%length", "1"], "slt"),
        ("index", ["%t", "%length", "64"], "slt"),
        ("i32", ["0", "300", "3"], "slt"),
        ("i32", ["0", "%n", "1"], "slt"),
    ] {
        let define = |(name, value): (&str, &str)| match value.starts_with('%') {
            true => format!("%{name} = arith.maxsi {value}, {value} : {ty}\n"),
            false => format!("%{name} = arith.constant {value} : {ty}\n"),
        };
        let bounds = [("from", from), ("to", to), ("step", step)].map(define).concat();
        let index =
            if ty == "index" { "arith.addi %i, %c0 :" } else { "arith.index_cast %i : i32 to" };
        let start = format!(
            "%length = arith.index_cast %n : i32 to index  %zero = arith.constant 0.0 : f32\n{bounds}"
        );
        let body = format!(
            "%at = {index} index  %x = memref.load %in[%t, %at] : memref<64x4096xf32>  %more = arith.addf %sum, %x : f32"
        );
        let end = "memref.store %total, %out[%t] : memref<64xf32>";
        let counted = format!(
            "{start} %total = scf.for %i = %from to %to step %step iter_args(%sum = %zero) -> f32 : {ty} {{
               {body}  scf.yield %more : f32
             }} {end}"
        );
        let branches = format!(
            "{start} cf.br ^head(%from, %zero : {ty}, f32)
             ^head(%i: {ty}, %sum: f32):
               %next = arith.addi %i, %step : {ty}  %goes_on = arith.cmpi {test}, %i, %to : {ty}
               cf.cond_br %goes_on, ^body, ^end(%sum : f32)
             ^body: {body}  cf.br ^head(%next, %more : {ty}, f32)
             ^end(%total: f32): {end}"
        );
        let [counted, branches] =
            [counted, branches].map(|it| compile(&compiler(), arguments, &it).assembly());
        // What comes before the loop may do so in any order, and so may the terms of a sum.
        let [counted_lines, branches_lines] = [&counted, &branches].map(|code| {
            let mut lines: Vec<_> = code.lines().map(words_of).collect();
            let start = code.lines().position(|line| line.starts_with(".L0")).unwrap_or(0);
            lines[..start].sort_unstable();
            lines
        });
        assert!(counted_lines == branches_lines, "{from} to {to}:\n{counted}\n{branches}");
    }
}

#[test]
fn an_array_that_loops_index_needs_no_scratch() {
    let body = "%sums = memref.alloca() : memref<32xf32>  %c32 = arith.constant 32 : index
        %zeros = arith.constant dense<0.0> : vector<32xf32>
        vector.store %zeros, %sums[%c0] : memref<32xf32>, vector<32xf32>
        scf.for %k = %c0 to %n step %c1 { scf.for %i = %c0 to %c32 step %c1 {
          %x = memref.load %in[%k, %i] : memref<999x32xf32>  %sum = memref.load %sums[%i] : memref<32xf32>
          %more = arith.addf %sum, %x : f32  memref.store %more, %sums[%i] : memref<32xf32>
        } }
        %all = vector.load %sums[%c0] : memref<32xf32>, vector<32xf32>
        vector.store %all, %in[%t, %c0] : memref<999x32xf32>, vector<32xf32>";
    let scratch = |compiler: Compiler| {
        compile(&compiler, "%in: memref<999x32xf32>, %n: index", body).kernels()[0].scratch_bytes
    };
    assert_eq!(scratch(compiler()), 0);
    assert_eq!(
        [Pass::Unroll, Pass::Promote].map(|pass| scratch(compiler().disable_pass(pass))),
        [128; 2]
    );
}

#[test]
fn a_loop_with_a_small_bound_indexes_an_array_with_constants() {
    let body = "%row = memref.alloca() : memref<16xf32>  %c16 = arith.constant 16 : index
        %all = vector.load %in[%t, %c0] : memref<64x16xf32>, vector<16xf32>
        vector.store %all, %row[%c0] : memref<16xf32>, vector<16xf32>
        %length = arith.minui %t, %c16 : index
        scf.for %i = %c0 to %length step %c1 {
          %x = memref.load %row[%i] : memref<16xf32>  memref.store %x, %out[%i, %t] : memref<16x64xf32>
        }";
    let selects = |compiler: Compiler| {
        let code = compile(&compiler, "%in: memref<64x16xf32>, %out: memref<16x64xf32>", body);
        code.assembly().matches("v_cndmask").count()
    };
    assert_eq!([compiler(), compiler().disable_pass(Pass::Unroll)].map(selects), [0, 15]);
}

#[test]
fn iterations_that_an_array_is_too_short_for_reach_no_scratch() {
    let arguments = "%out: memref<64xi32>, %zero: index";
    let body = "%row = memref.alloca() : memref<4xi32>
        %c8 = arith.constant 8 : index  %x = arith.index_cast %t : index to i32
        %rest = arith.remui %zero, %c8 : index  %count = arith.addi %rest, %c1 : index
        scf.for %i = %c0 to %count step %c1 { memref.store %x, %row[%i] : memref<4xi32> }
        %y = memref.load %row[%c0] : memref<4xi32>
        memref.store %y, %out[%t] : memref<64xi32>";
    let code = compile(&compiler().disable_pass(Pass::Promote), arguments, body).assembly();
    assert_eq!(code.matches("scratch_store").count(), 4, "{code}");
    let case = Case::new("k", [1; 3], [64, 1, 1]).checked(words((0..64).map(|_| 99)), words(0..64));
    assert_gives(arguments, body, &case.scalar(I64, 0));
}

/// Each thread adds to its element four times, and then copies it. Only the first 40 have one.
const SUMS_IN_A_BUFFER: &str =
    "%i = arith.index_cast %t : index to i32  %c4 = arith.constant 4 : index
    scf.for %k = %c0 to %c4 step %c1 {
      %old = amdgpu.raw_buffer_load %sums[%i] : memref<40xi32>, i32 -> i32
      %new = arith.addi %old, %i : i32
      amdgpu.raw_buffer_store %new -> %sums[%i] : i32 -> memref<40xi32>, i32
    }
    %total = amdgpu.raw_buffer_load %sums[%i] : memref<40xi32>, i32 -> i32
    memref.store %total, %out[%t] : memref<64xi32>";

fn words(values: impl Iterator<Item = u64>) -> Array {
    Array::from_bits(I32, values)
}

fn assert_gives(arguments: &str, body: &str, case: &Case) {
    let source = source(arguments, body);
    for chip in Chip::all() {
        let verdict = Engine::Simulator(chip).run(&source, case).unwrap();
        assert!(verdict.passed(), "{}: {verdict}", chip.name);
    }
}

#[test]
fn a_sum_in_a_buffer_stays_in_a_register_and_is_zero_outside() {
    let arguments = "%sums: memref<40xi32>, %out: memref<64xi32>";
    let code = compile(&compiler(), arguments, SUMS_IN_A_BUFFER).assembly();
    assert_eq!(["buffer_load", "buffer_store"].map(|name| code.matches(name).count()), [1, 1]);
    let total = |t: u64| if t < 40 { 7 + 4 * t } else { 0 };
    let case = Case::new("k", [1; 3], [64, 1, 1])
        .checked(words((0..40).map(|_| 7)), words((0..40).map(total)))
        .checked(words((0..64).map(|_| 9)), words((0..64).map(total)));
    assert_gives(arguments, SUMS_IN_A_BUFFER, &case);
}

#[test]
fn a_store_stays_if_something_may_read_it_before_the_next() {
    let arguments = "%m: memref<64xi32>, %out: memref<64xi32>, %zero: index";
    let body = "%old = memref.load %m[%t] : memref<64xi32>
        %again = memref.load %m[%t] : memref<64xi32>
        %first = arith.addi %old, %again : i32
        memref.store %first, %m[%t] : memref<64xi32>
        %same = arith.addi %t, %zero : index
        %seen = memref.load %m[%same] : memref<64xi32>
        memref.store %old, %m[%t] : memref<64xi32>
        memref.store %seen, %out[%t] : memref<64xi32>";
    let case = Case::new("k", [1; 3], [64, 1, 1])
        .checked(words(0..64), words(0..64))
        .checked(words(0..64), words((0..64).map(|t| 2 * t)))
        .scalar(I64, 0);
    assert_gives(arguments, body, &case);
}

#[test]
fn narrow_loads_join_past_stores_to_other_memory_alone() {
    let arguments = "%m: memref<64x2xi16>, %out: memref<64xi16>, %zero: index";
    let body = |store: &str| {
        format!(
            "%shared = memref.alloc() : memref<64xi16, 3>  %same = arith.addi %t, %zero : index
             %low = memref.load %m[%t, %c0] : memref<64x2xi16>
             memref.store %low, {store}
             %high = memref.load %m[%t, %c1] : memref<64x2xi16>
             memref.store %high, %out[%t] : memref<64xi16>"
        )
    };
    let elsewhere = body("%shared[%t] : memref<64xi16, 3>");
    let code = compile(&compiler(), arguments, &elsewhere).assembly();
    assert_eq!(code.matches("global_load").count(), 1, "{code}");

    let halves = |values: &mut dyn Iterator<Item = u64>| Array::from_bits(I16, values);
    let case = Case::new("k", [1; 3], [64, 1, 1])
        .buffer(halves(&mut (0..128)))
        .checked(halves(&mut (0..64)), halves(&mut (0..64).map(|t| 2 * t)))
        .scalar(I64, 0);
    assert_gives(arguments, &body("%m[%same, %c1] : memref<64x2xi16>"), &case);
}

#[test]
fn a_uniform_division_takes_magnitudes_and_carries_from_the_scalar_unit() {
    let body = "%q = arith.divsi %a, %b : i32  memref.store %q, %out[%t] : memref<64xi32>";
    let code = compile(&compiler(), "%out: memref<64xi32>, %a: i32, %b: i32", body).assembly();
    let counts = ["s_abs_i32", "s_addc_u32", "s_cselect"].map(|name| code.matches(name).count());
    assert_eq!(counts, [2, 2, 0], "{code}");
}

#[test]
fn bytes_go_round_a_loop_and_through_a_select_as_dwords() {
    let body = "%zeros = arith.constant dense<0> : vector<4xi32>  %none = arith.constant dense<0> : vector<8xi8>
        %first = vector.load %in[%t] : memref<9999xi8>, vector<8xi8>
        %r:2 = scf.for %k = %c0 to %n step %c1 iter_args(%a = %first, %c = %zeros) -> (vector<8xi8>, vector<4xi32>) {
          %loaded = vector.load %in[%k] : memref<9999xi8>, vector<8xi8>
          %inside = arith.cmpi ult, %k, %t : index
          %next = arith.select %inside, %loaded, %none : vector<8xi8>
          %d = amdgpu.mfma 16x16x32 %a * %a + %c blgp = none : vector<8xi8>, vector<8xi8>, vector<4xi32>
          scf.yield %next, %d : vector<8xi8>, vector<4xi32>
        }
        %byte = vector.extract %r#0[0] : i8 from vector<8xi8>
        memref.store %byte, %in[%t] : memref<9999xi8>
        vector.store %r#1, %out[%t, %c0] : memref<64x4xi32>, vector<4xi32>";
    let packs = |compiler: Compiler| {
        let code =
            compile(&compiler, "%in: memref<9999xi8>, %out: memref<64x4xi32>, %n: index", body)
                .assembly();
        ["v_perm", "v_lshr", "v_or", "v_lshl_or", "v_bfe"].iter().any(|name| code.contains(name))
    };
    assert!(!packs(compiler()));
    assert!(packs(compiler().disable_pass(Pass::Pack)));
}

#[test]
fn bytes_that_are_only_moved_and_multiplied_are_never_made() {
    let body = "%zeros = arith.constant dense<0> : vector<4xi32>
        %first = vector.load %in[%t] : memref<9999xi8>, vector<16xi8>
        %r:2 = scf.for %k = %c0 to %n step %c1 iter_args(%both = %first, %c = %zeros) -> (vector<16xi8>, vector<4xi32>) {
          %next = vector.load %in[%k] : memref<9999xi8>, vector<16xi8>
          %a = vector.shuffle %both, %next [8, 9, 10, 11, 16, 17, 18, 19] : vector<16xi8>, vector<16xi8>
          %d = amdgpu.mfma 16x16x32 %a * %a + %c blgp = none : vector<8xi8>, vector<8xi8>, vector<4xi32>
          scf.yield %next, %d : vector<16xi8>, vector<4xi32>
        }
        vector.store %r#1, %out[%t, %c0] : memref<64x4xi32>, vector<4xi32>";
    let arguments = "%in: memref<9999xi8>, %out: memref<64x4xi32>, %n: index";
    let code = compile(&compiler().disable_pass(Pass::Pack), arguments, body).assembly();
    assert!(
        ["v_perm", "v_lshr", "v_or", "v_bfe"].iter().all(|name| !code.contains(name)),
        "{code}"
    );
}

#[test]
fn a_loop_that_rotates_many_values_stays_uniform() {
    let list = |each: &dyn Fn(usize) -> String| (0..20).map(each).collect::<Vec<_>>().join(", ");
    let (first, types) = (list(&|i| format!("%a{i} = %c0")), list(&|_| "index".into()));
    let next = list(&|i| if i == 19 { "%t".into() } else { format!("%a{}", i + 1) });
    let body = format!(
        "%r:20 = scf.for %k = %c0 to %n step %c1 iter_args({first}) -> ({types}) {{ scf.yield {next} : {types} }}
         memref.store %r#0, %out[%t] : memref<64xindex>"
    );
    let code = compile(&compiler(), "%out: memref<64xindex>, %n: index", &body).assembly();
    assert!(!code.contains(" exec,"), "{code}");
}

#[test]
fn a_leader_does_not_combine_its_atomic_with_other_lanes() {
    let combines = |test: &str, [first, second]: [&str; 2]| {
        let body = format!(
            "%c63 = arith.constant 63 : index  %g = gpu.global_id x  %lane = arith.andi %g, %c63 : index
             %small = arith.cmpi ult, %t, %n : index  %is_first = arith.cmpi eq, %t, %c0 : index
             %test = {test}  scf.if %test {{ {first} }} else {{ {second} }}"
        );
        compile(&compiler(), "%sum: memref<index>, %n: index, %m: memref<i32>, %x: i32", &body)
            .assembly()
            .contains("bcnt")
    };
    let add = "memref.atomic_rmw addi %x, %m[] : (i32, memref<i32>) -> i32";
    assert!(combines("arith.cmpi ult, %t, %n : index", [add, ""]));
    assert!(combines("arith.cmpi ne, %t, %c0 : index", [add, ""]));
    assert!(!combines("arith.cmpi ne, %t, %c0 : index", ["", add]));
    for test in [
        "arith.cmpi ult, %t, %c1 : index",
        "arith.cmpi eq, %lane, %c0 : index",
        "arith.cmpi eq, %g, %c0 : index",
        "arith.andi %small, %is_first : i1",
    ] {
        assert!(!combines(test, [add, ""]), "{test}");
    }
}

#[test]
fn the_text_of_a_kernel_reads_back() {
    // Without optimisation the builder keeps no range.
    let comparable = |line: &&str| !line.contains("loop ");
    let mut failures = Vec::new();
    for number in 0..100 {
        let chip = one_chip(number as usize)[0];
        let text =
            Compiler::new(chip.name.parse().unwrap()).kernel_ir(&program(number, chip).0).unwrap();
        let again = parse(&text, Optimisation::Minimal).unwrap().to_string();
        let mut lines = text.lines().filter(comparable).zip(again.lines().filter(comparable));
        if let Some((line, other)) = lines.find(|(line, other)| line != other) {
            failures.push(format!("program {number}:\n{line}\n{other}"));
        }
    }
    crate::engine::report(&failures);
}
