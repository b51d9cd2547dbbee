//! Constant globals lie in read-only memory, in every kind of output.

use wavelift::{Device, Launch, assemble, disassemble, opencl};
use wavelift_testkit::{LlvmMc, Tool};

use crate::emit_llvm::link;
use crate::opencl::{Driver, NO_SPIRV};
use crate::{MAIN_CHIPS, compiler};

const THREADS: u32 = 64;
const COLUMNS: usize = 12;
/// More than one instruction of SPIR-V can list, and more than any offset field reaches.
const LONG: u32 = 140_000;

fn long_element(at: u32) -> u32 {
    (at % 251).wrapping_mul(0x9e37_79b9) ^ (at / 4096)
}

/// A kernel with a short table comes first, so that its table lies between two kernels.
fn source() -> String {
    let bytes = (0..LONG).flat_map(|at| long_element(at).to_le_bytes());
    let long: String = bytes.map(|byte| format!("{byte:02X}")).collect();
    let stores: String = (0..COLUMNS)
        .map(|n| format!("affine.store %r{n}, %out[symbol(%i), {n}] : memref<64x12xi32>\n"))
        .collect();
    include_str!("tables.mlir").replace("ELEMENTS", &long).replace("STORES", &stores)
}

fn expected_row(thread: u32) -> [u32; COLUMNS] {
    let (bytes, at) = ([1u8, 2, 3, 250, 5, 6, 7], thread as usize);
    let pairs = [[10, 11], [20, 21], [30, 31]];
    [
        long_element(thread * 2222),
        long_element(LONG - 64 + thread),
        long_element(77),
        long_element(LONG - 1),
        u32::from_le_bytes(std::array::from_fn(|i| bytes[at % 4 + i])),
        [1, 0, 1, 1][at % 4],
        [0x3c00, 0xc000, 0x3800, 0x8000][at % 4],
        ([1.5f64, -2.0, 1e300, 0.0][at % 4].to_bits() >> 32) as u32,
        pairs[at % 3][1],
        if thread % 4 == 1 { 9 } else { long_element(thread) },
        (0..thread).map(long_element).fold(0, u32::wrapping_add),
        0,
    ]
}

/// `run` launches each of the two kernels.
fn assert_right(builder: &str, mut run: impl FnMut(Launch)) {
    let mut short = [0u32; 3];
    run(Launch::new("few", [1; 3], [3, 1, 1]).buffer(&mut short));
    assert_eq!(short, [7, 8, 9], "{builder}");
    let mut rows = vec![u32::MAX; THREADS as usize * COLUMNS];
    run(Launch::new("tables", [1; 3], [THREADS, 1, 1]).buffer(&mut rows).index(77));
    for (thread, row) in (0..).zip(rows.chunks(COLUMNS)) {
        assert_eq!(row, expected_row(thread), "{builder}, thread {thread}");
    }
}

fn assert_right_on(chip: &str, code_object: &[u8]) {
    let device = Device::Simulator(chip.parse().unwrap());
    assert_right(chip, |launch| launch.run(code_object, device).unwrap());
}

#[test]
fn they_follow_the_code_through_disassembly() {
    let source = source();
    for chip in MAIN_CHIPS {
        let code_object = compiler(chip).compile(&source).unwrap().into_code_object();
        assert_right_on(chip, &code_object);
        assert_eq!(wavelift::check(&code_object).unwrap(), []);
        let text = disassemble(&code_object).unwrap();
        assert!(!text.contains("scratch_load"), "{chip}");
        assert!(assemble(&text, chip.parse().unwrap()).unwrap().code_object() == code_object);
    }
}

#[test]
fn llvm_builds_them_from_our_assembly_and_our_ir() {
    let source = source();
    for chip in ["gfx942", "gfx1201"] {
        let (Some(mc), compiler) = (LlvmMc::find(chip), compiler(chip)) else { return };
        let assembled = mc.link(&compiler.compile(&source).unwrap().assembly());
        let compiled = link(&compiler.llvm_ir(&source).unwrap(), chip);
        assembled.into_iter().chain(compiled).for_each(|built| assert_right_on(chip, &built));
    }
}

#[test]
fn opencl_has_them_in_constant_memory() {
    let check = |device| {
        let mut program = opencl::Compiler::new().build(&source(), device).unwrap();
        assert_right("OpenCL", |launch| launch.run_opencl(&mut program).unwrap());
    };
    Driver::Pocl3.run(&[], check);
    Driver::Pocl7.run(&[], check);
    Driver::Intel.run(&[], check);
    Driver::Intel.run(&[NO_SPIRV], check);
}

#[test]
fn spirv_val_accepts_them() {
    let Some(validator) = Tool::on_path("spirv-val") else { return };
    let module = opencl::Compiler::new().compile(&source(), opencl::Format::SpirV).unwrap();
    assert_eq!(validator.stdout(["--target-env", "opencl1.2", "-"], module.bytes()), "");
}

#[test]
fn one_that_is_only_read_at_fixed_places_is_left_out() {
    let source = source().replace("%short[%i]", "%short[%one]");
    let (first, _) = source.split_once("gpu.func @tables").unwrap();
    let text = compiler("gfx942").compile(&format!("{first} }}")).unwrap().assembly();
    assert!(!text.contains("s_getpc") && !text.contains("global_load"), "{text}");
    assert!(!text.contains("0x00000009"), "{text}");
}
