//! The functions that are asked of a driver, and the one that is not.

use wavelift::opencl::{Compiler, Device};
use wavelift_runtime::{Array, Case, Element, Simulator};

use super::support::{Driver, NO_SPIRV, run};

const THREADS: u64 = 64;
const BLOCKS: u64 = 128;
const ALL: u64 = THREADS * BLOCKS;

const OF_FLOATS: [&str; 10] = [
    "math.absf %f0",
    "math.sqrt %f0",
    "math.floor %f0",
    "math.ceil %f0",
    "math.trunc %f0",
    "math.roundeven %f0",
    "math.copysign %f0, %f1",
    "math.fma %f0, %f1, %f0",
    "arith.minnumf %f0, %f1",
    "arith.maxnumf %f0, %f1",
];
const OF_INTEGERS: [&str; 8] = [
    "math.ctlz %i0",
    "math.ctpop %i0",
    "arith.minui %i0, %i1",
    "arith.maxui %i0, %i1",
    "arith.minsi %i0, %i1",
    "arith.maxsi %i0, %i1",
    // These take the high half of a product.
    "arith.divui %i0, %seven",
    "arith.divsi %i0, %seven",
];
const RESULTS: u64 = (OF_FLOATS.len() + OF_INTEGERS.len()) as u64;

/// Each function in one width, beside a shuffle. A NaN is stored as 7.
fn every_function(bits: u32) -> String {
    let (int, float) = (format!("i{bits}"), format!("f{bits}"));
    let (from, to) = (format!("memref<2x{ALL}x{int}>"), format!("memref<{RESULTS}x{ALL}x{int}>"));
    let floats = OF_FLOATS.map(|operation| {
        format!(
            "%x# = {operation} : {float}
             %nan# = arith.cmpf uno, %x#, %x# : {float}
             %bits# = arith.bitcast %x# : {float} to {int}
             %r# = arith.select %nan#, %seven, %bits# : {int}"
        )
    });
    let integers = OF_INTEGERS.map(|operation| format!("%r# = {operation} : {int}"));
    let stored = floats.iter().chain(&integers).enumerate().map(|(n, lines)| {
        let store =
            format!("%n# = arith.constant # : index\nmemref.store %r#, %to[%n#, %id] : {to}");
        format!("{lines}\n{store}\n").replace('#', &n.to_string())
    });
    format!(
        "gpu.module @m {{ gpu.func @k(%from: {from}, %to: {to}) kernel
             attributes {{known_block_size = array<i32: {THREADS}, 1, 1>}} {{
           %zero = arith.constant 0 : index
           %one = arith.constant 1 : index
           %seven = arith.constant 7 : {int}
           %distance = arith.constant 1 : i32
           %width = arith.constant 32 : i32
           %id = gpu.global_id x
           %i0 = memref.load %from[%zero, %id] : {from}
           %own = memref.load %from[%one, %id] : {from}
           %i1, %valid = gpu.shuffle xor %own, %distance, %width : {int}
           %f0 = arith.bitcast %i0 : {int} to {float}
           %f1 = arith.bitcast %i1 : {int} to {float}
           {}
           gpu.return
         }} }}",
        stored.collect::<String>()
    )
}

/// Bits of all kinds, but for a signalling NaN in either width.
fn word(i: u64) -> u64 {
    let spread = (i + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (spread ^ spread >> 29).wrapping_mul(spread | 1).rotate_left(17) | 1 << 51 | 1 << 22
}

fn launch() -> Case {
    Case::new("k", [BLOCKS as u32, 1, 1], [THREADS as u32, 1, 1])
}

fn assert_agrees_with_the_simulator(device: Device) {
    for (bits, element) in [(32, Element::I32), (64, Element::I64)] {
        let source = every_function(bits);
        let words = |rows| Array::from_bits(element, (0..rows * ALL).map(word));
        let mut case = launch().checked(words(2), words(2)).checked(words(RESULTS), words(0));
        let compiled =
            wavelift::Compiler::new("gfx1100".parse().unwrap()).compile(&source).unwrap();
        let mut expectation = case.expectations.pop().unwrap();
        let reference = case.run(&mut Simulator::new(), compiled.code_object()).unwrap();
        expectation.array = reference.buffer(expectation.argument).unwrap().clone();
        assert_ne!(expectation.array, words(RESULTS));
        case.expectations.push(expectation);

        let (verdict, said) = run(Compiler::new(), &source, &case, device).unwrap();
        assert!(verdict.passed(), "{verdict}");
        assert!(!said.contains("through local memory"), "{said}");
    }
}

/// A CPU driver needs a form of each function for as many lanes as a subgroup has.
#[test]
fn every_function_is_there_for_a_subgroup() {
    for settings in [&[][..], &[NO_SPIRV]] {
        Driver::Intel.run(settings, assert_agrees_with_the_simulator);
    }
}

fn assert_scaling_is_exact(device: Device) {
    let single = |bits: u64, by| libm::scalbnf(f32::from_bits(bits as u32), by).to_bits().into();
    let double = |bits: u64, by| libm::scalbn(f64::from_bits(bits), by).to_bits();
    let widths: [(_, _, _, &dyn Fn(u64, i32) -> u64); 2] =
        [("float", Element::F32, 23, &single), ("double", Element::F64, 19, &double)];
    for (ty, element, shift, scaled) in widths {
        let source = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %values, ptr addrspace(1) %exponents) {{
               %thread = call i32 @llvm.amdgcn.workitem.id.x()
               %block = call i32 @llvm.amdgcn.workgroup.id.x()
               %value = getelementptr [{THREADS} x {ty}], ptr addrspace(1) %values, i32 %block, i32 %thread
               %exponent = getelementptr [{THREADS} x i32], ptr addrspace(1) %exponents, i32 %block, i32 %thread
               %x = load {ty}, ptr addrspace(1) %value
               %n = load i32, ptr addrspace(1) %exponent
               %y = call {ty} @llvm.ldexp({ty} %x, i32 %n)
               store {ty} %y, ptr addrspace(1) %value
               ret void
             }}"
        );
        // Most exponents are within twice the range of the type.
        let exponent =
            |i: u64| word(ALL + i) as i32 >> if i.is_multiple_of(16) { 0 } else { shift };
        let exponents = Array::from_bits(Element::I32, (0..ALL).map(|i| exponent(i) as u64));
        let expected = Array::from_bits(element, (0..ALL).map(|i| scaled(word(i), exponent(i))));
        let case = launch()
            .checked(Array::from_bits(element, (0..ALL).map(word)), expected)
            .checked(exponents.clone(), exponents);
        let (verdict, _) = run(Compiler::new(), &source, &case, device).unwrap();
        assert!(verdict.passed(), "{ty}: {verdict}");
    }
}

#[test]
fn ldexp_from_products_rounds_once() {
    Driver::Pocl3.run(&[], assert_scaling_is_exact);
    Driver::Intel.run(&[], assert_scaling_is_exact);
}
