//! `gpu.subgroup_mma_*` on each kind of matrix core, against plain matrix multiplication.

use wavelift_runtime::{Case, Element};
use wavelift_testkit::Random;

use crate::support::{Failures, Mode, array, compile, lanes, module, try_compile};

const CDNA: [&str; 4] = ["gfx908", "gfx90a", "gfx942", "gfx950"];
const ALL: [&str; 6] = ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"];
/// The side of each array. A matrix starts at row 1 and column 8 of it.
const LEAD: usize = 72;

#[derive(Clone, Copy, Debug)]
struct Product {
    shape: [usize; 3],
    /// As a matrix spells it.
    factor: &'static str,
    sum: Element,
    /// Of A, B, C and D in memory.
    transposed: [bool; 4],
}

impl Product {
    fn stored_factor(self) -> Element {
        Element::ALL.into_iter().find(|it| self.factor.ends_with(it.name())).unwrap()
    }

    fn source(self) -> String {
        let (Product { shape: [m, n, k], factor, .. }, sum) = (self, self.sum.name());
        let [a, b, c] = [(m, k, factor, 'A'), (k, n, factor, 'B'), (m, n, sum, 'C')].map(
            |(rows, columns, ty, role)| {
                format!("!gpu.mma_matrix<{rows}x{columns}x{ty}, \"{role}Op\">")
            },
        );
        let [factors, sums] =
            [self.stored_factor().name(), sum].map(|ty| format!("memref<{LEAD}x{LEAD}x{ty}>"));
        let [of_a, of_b, of_c, of_d] = self.transposed.map(|is_set| {
            format!(
                "[%row, %column] {{leadDimension = {LEAD} : index{}}}",
                if is_set { ", transpose" } else { "" }
            )
        });
        module(&format!(
            "gpu.func @k(%as: {factors}, %bs: {factors}, %cs: {sums}, %ds: {sums}) kernel {{
               %row = arith.constant 1 : index
               %column = arith.constant 8 : index
               %a = gpu.subgroup_mma_load_matrix %as{of_a} : {factors} -> {a}
               %b = gpu.subgroup_mma_load_matrix %bs{of_b} : {factors} -> {b}
               %c = gpu.subgroup_mma_load_matrix %cs{of_c} : {sums} -> {c}
               %d = gpu.subgroup_mma_compute %a, %b, %c : {a}, {b} -> {c}
               gpu.subgroup_mma_store_matrix %d, %ds{of_d} : {c}, {sums}
               gpu.return
             }}"
        ))
    }

    fn case(self, chip: &str) -> Case {
        let ([m, n, k], mut random) = (self.shape, Random::new(6));
        let least = if self.factor == "ui8" { 126.0 } else { -2.0 };
        let [a, b, c, before] = [(); 4]
            .map(|()| Vec::from_iter((0..LEAD * LEAD).map(|_| least + random.below(5) as f64)));
        let place = |i: usize, row: usize, column: usize| {
            LEAD + 8 + if self.transposed[i] { column * LEAD + row } else { row * LEAD + column }
        };
        let mut after = before.clone();
        for (row, column) in (0..m * n).map(|cell| (cell / n, cell % n)) {
            let add = |sum, k| sum + a[place(0, row, k)] * b[place(1, k, column)];
            after[place(3, row, column)] = (0..k).fold(c[place(2, row, column)], add);
        }
        Case::new("k", [1; 3], [lanes(chip), 1, 1])
            .buffer(array(self.stored_factor(), a))
            .buffer(array(self.stored_factor(), b))
            .buffer(array(self.sum, c))
            .checked(array(self.sum, before), array(self.sum, after))
    }
}

#[test]
fn products_of_every_type_shape_and_layout() {
    let mut failures = Failures::default();
    for (factor, sum, chips) in [
        ("f16", Element::F32, &ALL[..]),
        ("f16", Element::F16, &ALL),
        ("si8", Element::I32, &ALL),
        ("ui8", Element::I32, &ALL[4..]),
        ("f32", Element::F32, &CDNA),
        ("f64", Element::F64, &CDNA[1..]),
    ] {
        for (shape, layout) in [
            ([16, 16, 16], 0),
            ([32, 16, 64], 0b0110),
            ([16, 48, 4], 0b1001),
            ([32, 32, 40], 0b1111),
        ] {
            let product = Product {
                shape,
                factor,
                sum,
                transposed: [0, 1, 2, 3].map(|i| layout >> i & 1 == 1),
            };
            for chip in chips {
                let program = compile(&product.source(), chip, Mode::Device);
                assert_eq!(wavelift::check(&program.0).unwrap(), []);
                failures.note(
                    format_args!("{chip}, {product:?}"),
                    program.try_run(&product.case(chip), 0).map(drop),
                );
            }
        }
    }
    failures.assert_none();
}

/// Each lane squares its own elements one by one, so the result does not show the layout.
#[test]
fn constants_functions_and_single_elements() {
    for chip in ALL {
        let source = module(&format!(
            "gpu.func @k(%xs: memref<16x16xf16>, %ys: memref<16x16xf32>) kernel {{
               %c0 = arith.constant 0 : index
               %three = arith.constant 3.0 : f32
               %x = gpu.subgroup_mma_load_matrix %xs[%c0, %c0] {{leadDimension = 16 : index}} : memref<16x16xf16> -> HALVES
               %wide = gpu.subgroup_mma_elementwise extf %x : (HALVES) -> SUMS
               %threes = gpu.subgroup_mma_constant_matrix %three : SUMS
               %less = gpu.subgroup_mma_elementwise subf %wide, %threes : (SUMS, SUMS) -> SUMS
               %squares = affine.for %i = 0 to {} iter_args(%all = %less) -> SUMS {{
                 %own = gpu.subgroup_mma_extract_thread_local %all[%i] : SUMS -> f32
                 %square = arith.mulf %own, %own : f32
                 %next = gpu.subgroup_mma_insert_thread_local %square, %all[%i] : f32, SUMS -> SUMS
                 affine.yield %next : SUMS
               }}
               %y = gpu.subgroup_mma_elementwise negatef %squares : (SUMS) -> SUMS
               gpu.subgroup_mma_store_matrix %y, %ys[%c0, %c0] {{leadDimension = 16 : index}} : SUMS, memref<16x16xf32>
               gpu.return
             }}",
            256 / lanes(chip)
        ))
        .replace("HALVES", "!gpu.mma_matrix<16x16xf16, \"COp\">")
        .replace("SUMS", "!gpu.mma_matrix<16x16xf32, \"COp\">");
        let values = (0..256).map(f64::from);
        let case = Case::new("k", [1; 3], [lanes(chip), 1, 1])
            .buffer(array(Element::F16, values.clone()))
            .checked(
                array(Element::F32, [0.0; 256]),
                array(Element::F32, values.map(|x| -(x - 3.0).powi(2))),
            );
        assert_eq!(compile(&source, chip, Mode::Device).try_run(&case, 0).err(), None, "{chip}");
    }
}

#[test]
fn what_no_matrix_core_does_is_refused() {
    for (shape, factor, sum, chip, words) in [
        ([16; 3], "f16", Element::F32, "gfx1030", "needs matrix cores"),
        ([8, 32, 16], "f16", Element::F32, "gfx942", "has a matrix of 8x16"),
        ([16; 3], "ui8", Element::I32, "gfx942", "`ui8`"),
        ([16; 3], "f32", Element::F32, "gfx1100", "gfx1100 has no"),
    ] {
        let source = Product { shape, factor, sum, transposed: [false; 4] }.source();
        let error = try_compile(&source, chip, Mode::Device).err().expect(words);
        assert!(error.contains(words), "{error}");
    }
}
