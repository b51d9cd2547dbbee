//! Lanes that do not run a product keep their values, although hardware writes their registers.

use wavelift_isa::Op;
use wavelift_runtime::Case;
use wavelift_runtime::Element::F32;

use crate::support::{Mode, Program, array, compile, module};

const ROW: &str = "vector<4xf32>";

/// Each run of four lanes multiplies by itself. With factors of 1, that adds 1 to each accumulator.
fn product(result: &str, accumulator: &str) -> String {
    format!(
        "{result} = amdgpu.mfma 4x4x1 %one * %one + {accumulator} {{blocks = 16 : i32}} blgp = none : f32, f32, {ROW}"
    )
}

/// A kernel that makes `%r` of its row `%c`. `%quad` counts the runs of four lanes.
fn kernel(chip: &str, body: &str) -> Program {
    let source = module(&format!(
        "gpu.func @k(%rows: memref<128x{ROW}>) kernel attributes {{known_block_size = array<i32: 128, 1, 1>}} {{
           %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %one = arith.constant 1.0 : f32
           %t = gpu.thread_id x
           %quad = affine.apply affine_map<(t) -> (t floordiv 4 mod 5)>(%t)
           %is_first = arith.cmpi eq, %quad, %c0 : index
           %c = memref.load %rows[%t] : memref<128x{ROW}>
           {body}
           memref.store %r, %rows[%t] : memref<128x{ROW}>
           gpu.return
         }}"
    ));
    compile(&source, chip, Mode::Device)
}

#[test]
fn in_either_arm_and_in_a_loop() {
    let choice = |first: &str, second: &str| {
        format!(
            "%r = scf.if %is_first -> {ROW} {{ {first} scf.yield %d : {ROW} }} else {{ {second} scf.yield %d : {ROW} }}"
        )
    };
    let (added, doubled) = (product("%d", "%c"), format!("%d = arith.addf %c, %c : {ROW}"));
    let kept = format!("%d = vector.shape_cast %c : {ROW} to {ROW}");
    let repeated = format!(
        "%r = scf.for %i = %c0 to %quad step %c1 iter_args(%x = %c) -> {ROW} {{ {} scf.yield %d : {ROW} }}",
        product("%d", "%x")
    );
    type Expected = fn(u32, f64) -> f64;
    let bodies: [(String, Expected); 4] = [
        (choice(&added, &kept), |quad, c| if quad == 0 { c + 1.0 } else { c }),
        (choice(&added, &doubled), |quad, c| if quad == 0 { c + 1.0 } else { c + c }),
        (choice(&doubled, &added), |quad, c| if quad == 0 { c + c } else { c + 1.0 }),
        (repeated, |quad, c| c + f64::from(quad)),
    ];
    for chip in ["gfx908", "gfx90a", "gfx942", "gfx950"] {
        for (body, expected) in &bodies {
            let after = (0..512).map(|i| expected(i / 16 % 5, i.into()));
            let case = Case::new("k", [1; 3], [128, 1, 1])
                .checked(array(F32, (0..512).map(f64::from)), array(F32, after));
            let program = kernel(chip, body);
            assert_eq!(wavelift::check(&program.0).unwrap(), []);
            program.try_run(&case, 1).unwrap_or_else(|why| panic!("{chip}: {body}: {why}"));
        }
    }
}

#[test]
fn a_condition_on_the_wave_costs_nothing() {
    let flips_lanes = |bound: u32| {
        let body = format!(
            "%bound = arith.constant {bound} : index  %runs = arith.cmpi ult, %t, %bound : index
             %r = scf.if %runs -> {ROW} {{ {} scf.yield %d : {ROW} }} else {{ scf.yield %c : {ROW} }}",
            product("%d", "%c")
        );
        kernel("gfx942", &body).operations().contains(&Op::SNotB64)
    };
    assert!(flips_lanes(32) && !flips_lanes(64));
}
