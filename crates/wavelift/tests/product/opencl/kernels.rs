//! Kernels give on each driver what they give everywhere else.

use wavelift::opencl::{Compiler, Device};
use wavelift::{Atomics, MemrefAbi};
use wavelift_runtime::{Argument, Array, Case, Element, Simulator};
use wavelift_testkit::{corpus_group, joined};

use super::support::{Driver, NO_SPIRV, core_kernel, run};

fn assert_core_is_right(device: Device) {
    let kernels = corpus_group("core");
    assert!(kernels.len() >= 26);
    let mut program = Compiler::new().build(&joined(&kernels, 1), device).unwrap();
    assert_eq!(program.module().diagnostics(), []);
    for kernel in kernels {
        let verdict = program.run(&wavelift::Case::read(kernel.case()).unwrap()).unwrap();
        assert!(verdict.passed(), "{verdict}");
    }
}

#[test]
fn the_core_kernels_on_pocl_3() {
    Driver::Pocl3.run(&[], assert_core_is_right);
}

#[test]
fn the_core_kernels_on_pocl_7() {
    Driver::Pocl7.run(&[], assert_core_is_right);
}

#[test]
fn the_core_kernels_on_intel() {
    Driver::Intel.run(&[], assert_core_is_right);
}

/// The groups hold what upstream's passes emit, with host code.
fn assert_front_ends_are_right(groups: &[&str], device: Device) {
    let mut count = 0;
    for kernel in groups.iter().flat_map(|group| corpus_group(group)) {
        let source = kernel.text();
        let built = Compiler::new().build(&source, device);
        if source.contains("amdgpu.mfma") || source.contains("amdgpu.wmma") {
            assert!(built.is_err(), "{}", kernel.name);
            continue;
        }
        let mut program = built.unwrap_or_else(|error| panic!("{}: {error}", kernel.name));
        let verdict = program.run(&wavelift::Case::read(kernel.case()).unwrap()).unwrap();
        assert!(verdict.passed(), "{}: {verdict}", kernel.name);
        count += 1;
    }
    assert!(count >= 3);
}

#[test]
fn front_ends_as_opencl_c() {
    Driver::Pocl3.run(&[], |device| assert_front_ends_are_right(&["frontend"], device));
    let groups = ["frontend", "linalg"];
    Driver::Intel.run(&[NO_SPIRV], |device| assert_front_ends_are_right(&groups, device));
}

#[test]
fn front_ends_as_spirv() {
    Driver::Pocl7.run(&[], |device| assert_front_ends_are_right(&["frontend"], device));
    Driver::Intel.run(&[], |device| assert_front_ends_are_right(&["frontend", "linalg"], device));
}

fn assert_conversions_are_right(device: Device) {
    let mut all = crate::conversions::conversions(false);
    // A driver takes long over each kernel, and the other types go through f32.
    all.retain(|it| it.case.launch.kernel.contains("_f32_"));
    let mut program = Compiler::new().build(&crate::conversions::module(&all), device).unwrap();
    for conversion in all {
        let verdict = conversion.case.run(program.runtime(), &[]).unwrap();
        assert!(verdict.passed(), "{verdict}");
    }
}

#[test]
fn narrow_floats_as_opencl_c() {
    Driver::Intel.run(&[NO_SPIRV], assert_conversions_are_right);
}

#[test]
fn narrow_floats_as_spirv() {
    Driver::Intel.run(&[], assert_conversions_are_right);
}

#[test]
fn descriptors_and_the_scope_of_the_system() {
    let check = |device, has_scope: bool| {
        let (source, case) = core_kernel("generic_rmw");
        let compiler = Compiler::new().atomics(Atomics::System).memref_abi(MemrefAbi::Descriptor);
        let (verdict, said) = run(compiler, &source, &case, device).unwrap();
        assert!(verdict.passed(), "{verdict}");
        assert_eq!(said.contains("CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES"), !has_scope, "{said}");
    };
    Driver::Pocl3.run(&[], |device| check(device, false));
    Driver::Intel.run(&[NO_SPIRV], |device| check(device, true));
}

/// Runs `awkward.mlir`, and holds it to the simulator of a chip with waves of 32 lanes.
fn assert_agrees_with_the_simulator(device: Device) -> String {
    const SOURCE: &str = include_str!("awkward.mlir");
    const THREADS: u64 = 80;
    let words = |count| {
        let word = |i: u64| (i + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        Array::from_bits(Element::I32, (0..count).map(word))
    };
    // Random f16 values, every fourth one subnormal.
    let halves = words(3 * THREADS)
        .bits()
        .map(|bits| bits & if bits % 4 == 0 { 0x83ff } else { 0xffff })
        .collect::<Vec<_>>();
    let mut case = Case::new("awkward", [1; 3], [THREADS as u32, 1, 1])
        .checked(words(4 * THREADS), words(0))
        .checked(Array::from_bits(Element::F16, halves), words(0))
        .checked(Array::from_bits(Element::I8, 0..7), words(0))
        .argument(Argument::Workgroup(Element::I32, vec![THREADS as usize]))
        .argument(Argument::Scalar(words(3)));

    let compiled = wavelift::Compiler::new("gfx1100".parse().unwrap()).compile(SOURCE).unwrap();
    let expectations = std::mem::take(&mut case.expectations);
    let reference = case.run(&mut Simulator::new(), compiled.code_object()).unwrap();
    for mut expectation in expectations {
        expectation.array = reference.buffer(expectation.argument).unwrap().clone();
        assert_ne!(Some(&expectation.array), case.launch.args[expectation.argument].buffer());
        case.expectations.push(expectation);
    }
    let (verdict, said) = run(Compiler::new(), SOURCE, &case, device).unwrap();
    assert!(verdict.passed(), "{verdict}");
    said
}

#[test]
fn the_fallbacks_agree_with_the_simulator() {
    for driver in [Driver::Pocl3, Driver::Pocl7] {
        driver.run(&[], |device| {
            assert!(assert_agrees_with_the_simulator(device).contains("through local memory"));
        });
    }
}

/// Intel's CPU runtime keeps f16 subnormals, although it does not say so.
#[test]
fn subgroups_and_native_f16_agree_with_the_simulator() {
    const HALF_KEEPS_SUBNORMALS: (&str, &str) = ("SHIM_1033", "7");
    for settings in [&[HALF_KEEPS_SUBNORMALS][..], &[HALF_KEEPS_SUBNORMALS, NO_SPIRV]] {
        Driver::Intel.run(settings, |device| {
            assert!(device.capabilities().contains(&("f16", "native".into())));
            assert!(!assert_agrees_with_the_simulator(device).contains("through local memory"));
        });
    }
}
