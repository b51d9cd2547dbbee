//! Kernels whose plainest code has a form that `docs/errata.md` lists. The simulator has none of
//! those faults, so the checker looks for the form, and the simulator judges the way round it.

use std::collections::HashSet;

use wavelift_isa::Op;
use wavelift_runtime::Element::{F32, I32, I64};
use wavelift_runtime::{Array, Case};

use crate::support::{CHIPS, Mode, Program, array, compile, module};

const THREADS: u32 = 32;

fn kernel(parameters: &str, body: &str) -> String {
    module(&format!(
        "gpu.func @k({parameters}) kernel
             attributes {{known_block_size = array<i32: {THREADS}, 1, 1>}} {{
           %t = gpu.thread_id x
           %c0 = arith.constant 0 : index
           {body}
           gpu.return
         }}"
    ))
}

fn launch() -> Case {
    Case::new("k", [1, 1, 1], [THREADS, 1, 1])
}

#[track_caller]
fn assert_clean(program: &Program) {
    let findings = wavelift::check(&program.0);
    assert!(findings.as_ref().is_ok_and(Vec::is_empty), "{findings:?}\n{:#?}", program.lines());
}

/// The code of `source`, which draws no finding and passes `case`.
#[track_caller]
fn proven(source: &str, chip: &str, case: &Case) -> Program {
    let program = compile(source, chip, Mode::Device);
    assert_clean(&program);
    program.try_run(case, 0).unwrap_or_else(|why| panic!("{chip}: {why}\n{source}"));
    program
}

/// Rows of four floats, each of which `step` changes in place.
fn rows(step: impl Fn([f64; 4]) -> [f64; 4]) -> Case {
    let before = || (0..THREADS).map(|t| [1, 2, 3, 5].map(|k| f64::from(k * t + k + 1)));
    launch().checked(array(F32, before().flatten()), array(F32, before().flat_map(step)))
}

fn on_rows(body: &str) -> String {
    let body = format!(
        "%row = vector.load %m[%t, %c0] : memref<32x4xf32>, vector<4xf32>
         %a, %b, %c, %d = vector.to_elements %row : vector<4xf32>
         {body}
         %new = vector.from_elements %x, %y, %c, %d : vector<4xf32>
         vector.store %new, %m[%t, %c0] : memref<32x4xf32>, vector<4xf32>"
    );
    kernel("%m: memref<32x4xf32>", &body)
}

#[test]
fn a_dual_issue_of_rdna3_reads_one_even_and_one_odd_register() {
    let source = on_rows(
        "%x = arith.subf %a, %c : f32
         %y = arith.mulf %d, %b : f32",
    );
    let crossed = on_rows(
        "%x = arith.addf %a, %d : f32
         %y = arith.addf %c, %b : f32",
    );
    for chip in ["gfx1100", "gfx1103", "gfx1150", "gfx1151", "gfx1200"] {
        proven(&source, chip, &rows(|[a, b, c, d]| [a - c, d * b, c, d]));
        let program = proven(&crossed, chip, &rows(|[a, b, c, d]| [a + d, c + b, c, d]));
        // Swapping the sources of one half saves the pair.
        assert!(program.lines().iter().any(|line| line.matches("v_dual_add_f32").count() == 2));
    }
}

#[test]
fn packed_f32_of_gfx950_takes_the_high_half_from_its_first_source() {
    type Step = fn([f64; 4]) -> [f64; 2];
    let operations: [(&str, &str, Step); 4] = [
        ("arith.mulf %a, %d", "arith.mulf %b, %c", |[a, b, c, d]| [a * d, b * c]),
        ("arith.subf %a, %d", "arith.addf %b, %c", |[a, b, c, d]| [a - d, b + c]),
        ("arith.addf %a, %d", "arith.subf %b, %d", |[a, b, _, d]| [a + d, b - d]),
        ("math.fma %a, %d, %c", "math.fma %b, %d, %c", |[a, b, c, d]| [a * d + c, b * d + c]),
    ];
    let mut packed = HashSet::new();
    for (low, high, step) in operations {
        let source = on_rows(&format!("%x = {low} : f32\n%y = {high} : f32"));
        let case = rows(|row| [step(row)[0], step(row)[1], row[2], row[3]]);
        let [before, after] = ["gfx942", "gfx950"].map(|chip| proven(&source, chip, &case));
        if before.lines().iter().any(|line| line.contains("op_sel:[0,1")) {
            assert_eq!(before.operations(), after.operations());
            packed.extend(after.operations());
        }
    }
    assert!([Op::VPkAddF32, Op::VPkMulF32, Op::VPkFmaF32].iter().all(|op| packed.contains(op)));
}

#[test]
fn a_barrier_of_gfx12_waits_for_the_acquire_that_it_hands_on() {
    let source = module(
        "gpu.func @k(%ticket: memref<1xi32>, %partials: memref<256xi32>, %out: memref<256xi32>)
             kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
           %t = gpu.thread_id x
           %c0 = arith.constant 0 : index
           %one = arith.constant 1 : i32
           %is_first = arith.cmpi eq, %t, %c0 : index
           scf.if %is_first {
             %old = memref.atomic_rmw addi %one, %ticket[%c0] : (i32, memref<1xi32>) -> i32
           }
           gpu.barrier
           %value = memref.load %partials[%t] : memref<256xi32>
           memref.store %value, %out[%t] : memref<256xi32>
           gpu.return
         }",
    );
    for mode in [Mode::Device, Mode::System] {
        let program = compile(&source, "gfx1200", mode);
        assert_clean(&program);
        let operations = program.operations();
        let after_acquire = operations.iter().skip_while(|&&op| op != Op::GlobalInv);
        let mut before_barrier = after_acquire.take_while(|&&op| op != Op::SBarrierSignal);
        assert!(before_barrier.any(|&op| op == Op::SWaitLoadcnt), "{mode:?}");
    }
}

#[test]
fn rdna3_waits_for_a_transcendental_that_skipped_lanes_keep() {
    for permutation in [
        "amdgpu.dpp %old %x row_mirror {row_mask = 2 : i32} : f32",
        "rocdl.permlanex16 %old, %x, %zero, %zero, false, false : f32, i32",
    ] {
        let body = format!(
            "%zero = arith.constant 0 : i32
             %x = memref.load %m[%t] : memref<32xf32>
             %old = math.rsqrt %x fastmath<afn> : f32
             %y = {permutation}
             memref.store %y, %m[%t] : memref<32xf32>"
        );
        for (chip, waits) in [("gfx1100", true), ("gfx1151", false)] {
            let program = compile(&kernel("%m: memref<32xf32>", &body), chip, Mode::Device);
            assert_clean(&program);
            assert_eq!(program.operations().contains(&Op::SWaitcntDepctr), waits, "{permutation}");
        }
    }
}

/// A 64-bit shift while `others` more values are in registers, and the case for it.
fn crowded_shift(keeps_operands: bool, others: usize) -> (String, Case) {
    let types = "memref<16x32xi32>";
    let each = |line: &dyn Fn(usize) -> String| (0..others).map(line).collect::<String>();
    let loads = each(&|i| {
        format!(
            "%i{i} = arith.constant {i} : index
             %o{i} = memref.load %others[%i{i}, %t] : {types}\n"
        )
    });
    let stores = each(&|i| format!("memref.store %o{i}, %copies[%i{i}, %t] : {types}\n"));
    let addend = if keeps_operands { "%both" } else { "%zero" };
    let source = kernel(
        "%others: memref<16x32xi32>, %copies: memref<16x32xi32>, %counts: memref<32x2xi32>,
         %values: memref<32xi64>",
        &format!(
            "{loads}
             %zero = arith.constant 0 : i64
             amdgpu.sched_barrier allow = <none>
             %x = memref.load %values[%t] : memref<32xi64>
             %word = memref.load %counts[%t, %c0] : memref<32x2xi32>
             %n = arith.extui %word : i32 to i64
             %shifted = arith.shli %x, %n : i64
             amdgpu.sched_barrier allow = <none>
             %both = arith.ori %x, %n : i64
             %y = arith.xori %shifted, {addend} : i64
             amdgpu.sched_barrier allow = <none>
             memref.store %y, %values[%t] : memref<32xi64>
             {stores}"
        ),
    );

    let counts = || (0..u64::from(THREADS)).map(|t| 2 * t + 1);
    let values = || counts().map(|count| count << 32 | (0x9e37_79b9 ^ count));
    let result = |x: u64| x << (x >> 32) ^ if keeps_operands { x | x >> 32 } else { 0 };
    let words = |filled: usize| {
        let is_filled = |i| i < filled * THREADS as usize;
        let word = |i| if is_filled(i) { i as u64 + 1000 } else { 0 };
        Array::from_bits(I32, (0..16 * THREADS as usize).map(word))
    };
    let case = launch().buffer(words(16)).checked(words(0), words(others));
    let case = case.buffer(Array::from_bits(I32, counts().flat_map(|count| [count, 0])));
    let [before, after] = [values().collect::<Vec<_>>(), values().map(result).collect()];
    (source, case.checked(Array::from_bits(I64, before), Array::from_bits(I64, after)))
}

#[test]
fn the_count_of_a_wide_shift_stays_out_of_the_last_register() {
    for chip in ["gfx90a", "gfx942", "gfx950"] {
        for keeps_operands in [true, false] {
            let length = |others| {
                let (source, case) = crowded_shift(keeps_operands, others);
                let operations = proven(&source, chip, &case).operations();
                operations.iter().filter(|op| matches!(op, Op::VMovB32 | Op::VXorB32)).count()
            };
            // With some number of other values, the count is the last and has to move.
            let lengths: HashSet<_> = (0..16).map(length).collect();
            assert!(lengths.len() > 1, "{chip}, {keeps_operands}");
        }
    }
}

#[test]
fn a_store_of_the_systems_scope_waits_for_all_on_gfx12() {
    let source = "define amdgpu_kernel void @k(ptr addrspace(1) %a, ptr addrspace(1) %b) {
          store i32 1, ptr addrspace(1) %a
          store volatile i32 2, ptr addrspace(1) %b
          ret void
        }";
    let program = compile(source, "gfx1200", Mode::Device);
    assert_clean(&program);
    let operations = program.operations();
    let between = operations.split(|&op| op == Op::GlobalStoreB32).nth(1).unwrap();
    assert!(between.contains(&Op::SWaitStorecnt));
}

#[test]
fn spills_obey_the_errata_too() {
    let corpus = wavelift_testkit::corpus();
    let source = corpus.iter().find(|kernel| kernel.name == "spill").unwrap().text();
    for chip in ["gfx940", "gfx941"] {
        let program = compile(&source, chip, Mode::Device);
        assert!(program.lines().iter().any(|line| line.starts_with("scratch_store")));
        assert_clean(&program);
    }
}

/// llc 22 gets this loop wrong after `opt -O3`, as `docs/upstream.md` says.
#[test]
fn each_lane_leaves_a_loop_with_its_own_count() {
    let source = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {
        entry:
          %t = call i32 @llvm.amdgcn.workitem.id.x()
          %from = sub i32 0, %t
          br label %loop
        loop:
          %sum = phi i64 [ 0, %entry ], [ %next_sum, %loop ]
          %i = phi i32 [ %from, %entry ], [ %next, %loop ]
          %count = sub nsw i32 %i, %from
          %wide = zext i32 %count to i64
          %scaled = mul i64 %sum, 31
          %next_sum = add i64 %scaled, %wide
          %next = add nsw i32 %i, 2
          %done = icmp sgt i32 %i, -2
          br i1 %done, label %exit, label %loop
        exit:
          %place = getelementptr i64, ptr addrspace(1) %out, i32 %t
          store i64 %next_sum, ptr addrspace(1) %place
          ret void
        }";
    let sum = |t: u64| (0..=t / 2).fold(0, |sum: u64, round| sum.wrapping_mul(31) + 2 * round);
    let sums = Array::from_bits(I64, (0..THREADS.into()).map(sum));
    let case = launch().checked(array(I64, [0.0; THREADS as usize]), sums);
    for chip in CHIPS {
        proven(source, chip, &case);
    }
}
