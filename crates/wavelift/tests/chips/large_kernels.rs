//! Kernels that outgrow something: the reach of a branch, or either register file.

use wavelift_isa::Op;
use wavelift_runtime::Element::I32;
use wavelift_runtime::{Array, Case};

use crate::support::{Mode, compile, module};

/// One chip for each way of setting up scratch, of spilling and of branching.
const CHIPS: [&str; 5] = ["gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1200"];
const THREADS: u32 = 70;

/// Runs `body` `thread % 3` times from `%x = thread`, inside a uniform and a divergent `if`. It makes
/// `%y` of `%x`, after `setup`. This gives the instructions on each chip.
fn check(setup: &str, body: &str, table: &[u32], step: impl Fn(u32, u32) -> u32) -> Vec<Vec<Op>> {
    let source = module(&format!(
        "gpu.func @k(%n: i32, %table: memref<1024xi32>, %out: memref<{THREADS}xi32>) kernel
             attributes {{known_block_size = array<i32: {THREADS}, 1, 1>}} {{
           %zero = arith.constant 0 : i32
           %one = arith.constant 1 : i32
           %three = arith.constant 3 : i32
           %id = gpu.thread_id x
           %t = arith.index_cast %id : index to i32
           {setup}
           %wanted = arith.cmpi ne, %n, %zero : i32
           scf.if %wanted {{
             %runs = arith.cmpi ult, %t, %n : i32
             scf.if %runs {{
               %rounds = arith.remui %t, %three : i32
               %last = scf.for %i = %zero to %rounds step %one iter_args(%x = %t) -> i32 : i32 {{
                 {body}
                 scf.yield %y : i32
               }}
               memref.store %last, %out[%id] : memref<{THREADS}xi32>
             }}
           }}
           gpu.return
         }}"
    ));
    let words = |words: &mut dyn Iterator<Item = u32>| Array::from_bits(I32, words.map(u64::from));
    let on_chip = |chip| {
        let program = compile(&source, chip, Mode::Device);
        for n in [0, 20] {
            let want = |t| if t < n { (0..t % 3).fold(t, |x, _| step(t, x)) } else { 0 };
            let case = Case::new("k", [1, 1, 1], [THREADS, 1, 1])
                .scalar(I32, n.into())
                .buffer(words(&mut table.iter().copied().cycle().take(1024)))
                .checked(words(&mut (0..THREADS).map(|_| 0)), words(&mut (0..THREADS).map(want)));
            program
                .try_run(&case, 1)
                .unwrap_or_else(|failure| panic!("{chip}, n = {n}: {failure}"));
        }
        program.operations()
    };
    CHIPS.into_iter().map(on_chip).collect()
}

/// The lines that make `%y` from `%x` by multiplying and then adding each `%v{i}`.
fn horner(count: usize) -> String {
    let line = |i| {
        let from = if i == 0 { "%x".into() } else { format!("%s{}", i - 1) };
        let to = if i + 1 == count { "%y".into() } else { format!("%s{i}") };
        format!("%p{i} = arith.muli {from}, %three : i32\n{to} = arith.addi %p{i}, %v{i} : i32\n")
    };
    (0..count).map(line).collect()
}

fn evaluate(x: u32, values: impl Iterator<Item = u32>) -> u32 {
    values.fold(x, |sum, value| sum.wrapping_mul(3).wrapping_add(value))
}

fn table() -> Vec<u32> {
    (0..1024u32).map(|i| i.wrapping_mul(0x9e37_79b1)).collect()
}

/// Loads `%v{i}` from the table, at `i` and whatever `from` adds.
fn loads(count: usize, from: &str) -> String {
    let line = |i| {
        format!(
            "%i{i} = affine.apply affine_map<(t) -> ({i}{from})>(%id)
             %v{i} = memref.load %table[%i{i}] : memref<1024xi32>\n"
        )
    };
    (0..count).map(line).collect()
}

#[test]
fn branches_reach_over_any_distance() {
    // Each step is 16 bytes, and a short branch reaches 128 KiB.
    const STEPS: u32 = 8400;
    let constants: String =
        (0..STEPS).map(|i| format!("%v{i} = arith.constant {} : i32\n", 100 + i)).collect();
    let step = |_, x| evaluate(x, 100..100 + STEPS);
    for operations in check(&constants, &horner(STEPS as usize), &[0], step) {
        assert!(operations.iter().filter(|&&op| op == Op::SSetpcB64).count() >= 4);
    }
}

#[test]
fn uniform_values_spill_to_lanes() {
    let table = table();
    let step = |_, x| evaluate(x, table[..300].iter().copied());
    for operations in check(&loads(300, ""), &horner(300), &table, step) {
        assert!(operations.contains(&Op::VWritelaneB32));
    }
}

#[test]
fn divergent_values_spill_to_scratch() {
    let table = table();
    let step = |t: u32, x| evaluate(x, table[t as usize..][..700].iter().copied());
    let operations = check(&loads(700, " + t"), &horner(700), &table, step);
    for (chip, operations) in CHIPS.into_iter().zip(operations) {
        assert!(operations.iter().any(|op| op.name().starts_with("scratch_store")), "{chip}");
        assert_eq!(operations.contains(&Op::VAccvgprReadB32), chip == "gfx942");
    }
}

#[test]
fn spills_beyond_the_reach_of_an_offset_share_a_base() {
    const COUNT: usize = 2400;
    let table = table();
    let load = |i| {
        let (entry, stride) = (i % 800, i / 800 + 1);
        format!(
            "%i{i} = affine.apply affine_map<(t) -> ({entry} + t * {stride})>(%id)
             %v{i} = memref.load %table[%i{i}] : memref<1024xi32>\n"
        )
    };
    let setup: String = (0..COUNT).map(load).collect();
    let value = |t: u32, i: usize| table[i % 800 + t as usize * (i / 800 + 1)];
    let step = |t, x| evaluate(x, (0..COUNT).map(|i| value(t, i)));
    for (chip, operations) in CHIPS.into_iter().zip(check(&setup, &horner(COUNT), &table, step)) {
        let spills = operations.iter().filter(|op| op.name().starts_with("scratch_")).count();
        let moves = operations.iter().filter(|&&op| matches!(op, Op::SMovB32 | Op::SMovkI32));
        let moves = moves.count();
        assert!(spills > COUNT / 2 && moves < spills / 10, "{chip}: {moves} bases for {spills}");
    }
}

#[test]
fn conditions_outgrow_the_lanes_of_all_registers() {
    // Each element has a condition of its own, which the reads and the writes share.
    const LENGTH: u32 = 3072;
    let source = module(&format!(
        "gpu.func @k(%m: memref<?xi32>) kernel {{
           %t = gpu.thread_id x  %zero = arith.constant 0 : i32
           %v = vector.transfer_read %m[%t], %zero : memref<?xi32>, vector<{LENGTH}xi32>
           %twice = arith.addi %v, %v : vector<{LENGTH}xi32>
           vector.transfer_write %twice, %m[%t] : vector<{LENGTH}xi32>, memref<?xi32>
           gpu.return
         }}"
    ));
    let [before, after] = [1, 2].map(|factor| Array::from_bits(I32, (0..3000).map(|i| factor * i)));
    let case = Case::new("k", [1; 3], [1; 3]).checked(before, after);
    for chip in ["gfx900", "gfx942", "gfx1100"] {
        compile(&source, chip, Mode::Device)
            .try_run(&case, 1)
            .unwrap_or_else(|why| panic!("{chip}: {why}"));
    }
}

#[test]
fn uniform_values_outgrow_them_too() {
    const COUNT: u32 = 5400;
    let product = |i| {
        format!("%k{i} = arith.constant {} : i32  %v{i} = arith.muli %n, %k{i} : i32\n", 3 + 2 * i)
    };
    let step = |_, x| evaluate(x, (0..COUNT).map(|i| 20 * (3 + 2 * i)));
    let products: String = (0..COUNT).map(product).collect();
    for operations in check(&products, &horner(COUNT as usize), &[0], step) {
        assert!(operations.contains(&Op::VWritelaneB32));
    }
}
