//! Whole matrix products of narrow floats in upstream MLIR, built by wavelift and by LLVM.

use wavelift_runtime::{Array, Case, Element};
use wavelift_target::MatrixElement::Narrow;
use wavelift_target::NarrowFloat::{E2M1, E4M3, E4M3Fnuz};
use wavelift_testkit::Random;

use crate::support::{Mode, array, bits, built_by_upstream, compile, dwords, element};

const SIDE: usize = 128;

/// `A * transpose(B)`.
fn product([a, b]: &[Vec<f64>; 2]) -> impl Iterator<Item = f64> {
    let depth = a.len() / SIDE;
    let with_each = move |row: &[f64]| {
        let sum = |column: &[f64]| row.iter().zip(column).fold(0.0, |sum, (x, y)| sum + x * y);
        b.chunks(depth).map(sum).collect::<Vec<f64>>()
    };
    a.chunks(depth).flat_map(with_each)
}

/// `words` are in our code for it.
fn assert_right(source: &str, chip: &str, case: &Case, words: &[&str]) {
    let ours = compile(source, chip, Mode::Device);
    assert_eq!(ours.try_run(case, 0).err(), None, "{chip}");
    assert_eq!(wavelift::check(&ours.0).unwrap(), []);
    let listing = ours.lines().join("\n");
    assert!(
        words.iter().all(|word| listing.contains(word)) && !listing.contains("scratch"),
        "{listing}"
    );
    if let Some(theirs) = built_by_upstream(source, chip) {
        assert_eq!(theirs.try_run(case, 0).err(), None, "LLVM's code for {chip}");
    }
}

#[test]
fn a_gemm_of_fp8() {
    for (chip, format) in [("gfx942", E4M3Fnuz), ("gfx950", E4M3)] {
        let mut random = Random::new(4);
        // Eighths up to 2 are values of both formats, and their sums are exact.
        let factors = [(); 2]
            .map(|()| Vec::from_iter((0..SIDE * 256).map(|_| random.below(33) as f64 / 8.0 - 2.0)));
        let expected = array(Element::Bf16, product(&factors).map(|sum| sum * 0.25));
        let [a, b] = factors.map(|values| array(element(Narrow(format)), values));
        let case = Case::new("gemm", [2, 2, 1], [256, 1, 1])
            .buffer(a)
            .buffer(b)
            .checked(array(Element::Bf16, [0.0; SIDE * SIDE]), expected)
            .scalar(Element::F32, bits(Element::F32, 0.25));
        let source = include_str!("gemm_fp8.mlir").replace(E4M3.name(), format.name());
        assert_right(&source, chip, &case, &["v_mfma_f32_32x32x16_fp8_fp8"]);
    }
}

#[test]
fn a_gemm_of_mxfp4_that_loads_into_lds() {
    const COUNT: usize = SIDE * 512;
    let mut random = Random::new(5);
    let values =
        [(); 2].map(|()| Vec::from_iter((0..COUNT).map(|_| E2M1.decode(random.bits() as u8))));
    let scales =
        [(); 2].map(|()| Vec::from_iter((0..COUNT / 32).map(|_| random.pick(&[0.5, 1.0, 2.0]))));
    let scaled =
        [0, 1].map(|i| Vec::from_iter((0..COUNT).map(|n| values[i][n] * scales[i][n / 32])));
    let [a, b] = values.map(|values| {
        let bytes = dwords(Narrow(E2M1), &values).into_iter().flat_map(u32::to_le_bytes);
        Array::from_bits(Element::I8, bytes.map(u64::from))
    });
    let [a_scales, b_scales] = scales.map(|values| array(Element::F8E8M0Fnu, values));
    let case = Case::new("gemm", [2, 2, 1], [256, 1, 1])
        .buffer(a)
        .buffer(b)
        .checked(array(Element::F32, [0.0; SIDE * SIDE]), array(Element::F32, product(&scaled)))
        .buffer(a_scales)
        .buffer(b_scales);
    let words = ["global_load_lds_dwordx4", "v_mfma_scale_f32_32x32x64_f8f6f4"];
    assert_right(include_str!("gemm_mxfp4.mlir"), "gfx950", &case, &words);
}

/// Triton widens every factor of a tile before the first product. Those would not all fit in registers.
#[test]
fn factors_that_are_widened_in_software_do_not_spill() {
    const STEPS: usize = 24;
    const FACTORS: &str = "memref<48x32xvector<16xf8E4M3FN>>";
    let widen = |n| {
        format!(
            "%x{n} = affine.load %xs[{n}, symbol(%i)] : {FACTORS}
             %f{n} = arith.extf %x{n} : vector<16xf8E4M3FN> to vector<16xf16>\n"
        )
    };
    let multiply = |n| {
        let types = "vector<16xf16>, vector<16xf16>, vector<8xf32>";
        format!("%s{} = amdgpu.wmma 16x16x16 %f{n} * %f{} + %s{n} : {types}\n", n + 1, STEPS + n)
    };
    let body: String = (0..2 * STEPS).map(widen).chain((0..STEPS).map(multiply)).collect();
    let source = format!(
        "gpu.module @kernels {{ gpu.func @k(%xs: {FACTORS}, %sums: memref<32xvector<8xf32>>) kernel {{
           %i = gpu.thread_id x
           %s0 = arith.constant dense<0.0> : vector<8xf32>
           {body}
           memref.store %s{STEPS}, %sums[%i] : memref<32xvector<8xf32>>
           gpu.return
         }} }}"
    );
    let case = Case::new("k", [1; 3], [32, 1, 1])
        .buffer(array(Element::F8E4M3Fn, vec![1.5; 2 * STEPS * 32 * 16]))
        .checked(array(Element::F32, [0.0; 256]), array(Element::F32, [36.0 * STEPS as f64; 256]));
    let program = compile(&source, "gfx1100", Mode::Device);
    assert_eq!(program.try_run(&case, 0).err(), None);
    assert!(program.operations().iter().all(|op| !op.name().starts_with("scratch")));
}
