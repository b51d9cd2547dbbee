//! Random products on the chip's matrix cores. The numbers are so small that every sum is exact.

use wavelift_isa::Op;
use wavelift_target::{Broadcasts, Feature, MatrixCore, MatrixElement, MatrixProduct, ProductKind};

use super::generator::{Generator, Type};
use crate::products::shaped;
use crate::scalar::Scalar::*;

/// The type of so many elements. Narrow floats are made from `f32`.
fn operand_type(element: MatrixElement, length: u32) -> Type {
    let scalar = match element {
        MatrixElement::I8 => I8,
        MatrixElement::I32 => I32,
        MatrixElement::F16 => F16,
        MatrixElement::Bf16 => Bf16,
        MatrixElement::F64 => F64,
        _ => F32,
    };
    Type { scalar, length: if length == 1 { 0 } else { length as usize } }
}

/// Whether `amdgpu` has it in MLIR 22, with types that the programs have.
fn can_be_written(product: &MatrixProduct) -> bool {
    product.factors[0] != MatrixElement::I4
        && (product.core == MatrixCore::Mfma || !product.is_sparse())
}

impl Generator {
    fn factor(&mut self, product: MatrixProduct, i: usize) -> String {
        let (element, length) = (product.factors[i], product.factor_lengths()[i]);
        let ty = operand_type(element, length);
        let numbers = self.small_numbers(ty, product.core == MatrixCore::RepeatingWmma);
        match element {
            MatrixElement::Narrow(_) => {
                self.step(format!("arith.truncf {numbers} : {ty} to {}", shaped(length, element)))
            }
            _ => numbers,
        }
    }

    fn product(&mut self, product: MatrixProduct, [a, b, total]: [&str; 3], sum: Type) -> String {
        let [of_a, of_b] = [0, 1].map(|i| shaped(product.factor_lengths()[i], product.factors[i]));
        let shape = format!("{0}x{0}x{1}", product.size, product.depth);
        let operation = match product.kind {
            ProductKind::Dense => {
                let name = if product.core == MatrixCore::Mfma { "mfma" } else { "wmma" };
                format!(
                    "{name} {shape} {a} * {b} + {total} {} : {of_a}, {of_b}",
                    self.matrix_options(product)
                )
            }
            ProductKind::Sparse => {
                let ty =
                    if product.factors[0].bits() == 8 { "vector<2xi16>" } else { "vector<4xi8>" };
                // The first of each two indices is 0 or 1, and the second 2 or 3.
                let bits = self.small_bits(0x5555_5555, 0x8888_8888);
                let (indices, set) =
                    (self.as_vector(&bits, ty), self.random.below(product.index_sets() as usize));
                format!(
                    "sparse_mfma {shape} {a} * {b} + {total} sparse({indices} : {ty}) {{abid = {set} : i32}} : {of_a}, {of_b}"
                )
            }
            ProductKind::Scaled => {
                let ty = "vector<4xf8E8M0FNU>";
                let [x, y] = [(); 2].map(|()| {
                    let bits = self.small_bits(0x0101_0101, 0x8080_8080);
                    format!("{}[{}]", self.as_vector(&bits, ty), self.random.below(4))
                });
                format!(
                    "scaled_mfma {shape} ({x} * {a}) * ({y} * {b}) + {total} : {ty}, {of_a}, {ty}, {of_b}"
                )
            }
        };
        self.step(format!("amdgpu.{operation}, {sum}"))
    }

    /// Chains of products, if the chip has any. Every lane must be active.
    pub fn matrix_products(&mut self) {
        let operations = Op::ALL.iter().filter(|op| op.exists_on(self.chip));
        let [cbsz, blgp] = [(); 2].map(|()| self.random.below(5) as u8);
        let formats = Broadcasts { cbsz, abid: 0, blgp }.pack();
        let mut products: Vec<_> = operations
            .filter_map(|op| op.product(formats, self.chip))
            .filter(can_be_written)
            .collect();
        if products.is_empty() {
            return self.arithmetic();
        }
        // There are few scaled ones.
        let kind = self.random.pick(&[
            ProductKind::Dense,
            ProductKind::Dense,
            ProductKind::Sparse,
            ProductKind::Scaled,
        ]);
        if products.iter().any(|it| it.kind == kind) {
            products.retain(|it| it.kind == kind);
        }
        let product = self.random.pick(&products);
        let sum = operand_type(product.sums, product.sum_dwords() * 32 / product.sums.bits());

        // Many chains at once outgrow the vector registers.
        let chains = self.random.pick(&[1, 1, 1, 3, 18]);
        let mut totals: Vec<String> = (0..chains).map(|_| self.small_numbers(sum, false)).collect();
        for _ in 0..=self.random.below(3) {
            let [a, b] = [0, 1].map(|i| self.factor(product, i));
            for total in &mut totals {
                *total = self.product(product, [&a, &b, total], sum);
            }
            if chains > 1 {
                self.line(String::new());
                self.statements(2);
            }
        }
        totals.into_iter().for_each(|total| self.weighted_sum(total, sum));
    }

    fn weighted_sum(&mut self, mut total: String, sum: Type) {
        let integers = Type { scalar: I32, ..sum };
        if sum.scalar.is_float() {
            total = self.step(format!("arith.fptosi {total} : {sum} to {integers}"));
        }
        if sum.length == 0 {
            self.define(I32.into(), false, format!("arith.addi {total}, {total} : i32"));
            return;
        }
        let weights = I32.constant(sum.length, |at| 2 * at as u64 + 1);
        let weights = self.step(format!("arith.constant {weights}"));
        let weighted = self.step(format!("arith.muli {total}, {weights} : {integers}"));
        self.define(
            I32.into(),
            false,
            format!("vector.reduction <add>, {weighted} : {integers} into i32"),
        );
    }

    /// Elements from -2 to 1, from the bits of a value. RDNA3 wants factors that `repeat` in both
    /// halves of the wave.
    fn small_numbers(&mut self, ty: Type, repeat: bool) -> String {
        let (mut bits, words) = (self.value(I32.into()).name, Type { scalar: I32, ..ty });
        if repeat {
            let lane = self.step("gpu.lane_id".into());
            let lane = self.step(format!("arith.index_cast {lane} : index to i32"));
            let [mask, width] = [15, 32].map(|number| self.constant(I32.into(), number));
            let source = self.step(format!("arith.andi {lane}, {mask} : i32"));
            let [shared, valid] = [(); 2].map(|()| self.temporary());
            self.text +=
                &format!("{shared}, {valid} = gpu.shuffle idx {bits}, {source}, {width} : i32  ");
            bits = shared;
        }
        if ty.length > 0 {
            bits = self.step(format!("vector.broadcast {bits} : i32 to {words}"));
        }
        let counts = I32.constant(ty.length, |at| 30 - at as u64 % 31);
        let (counts, top) =
            (self.step(format!("arith.constant {counts}")), self.constant(words, 30));
        let raised = self.step(format!("arith.shli {bits}, {counts} : {words}"));
        let numbers = self.step(format!("arith.shrsi {raised}, {top} : {words}"));
        match ty.scalar {
            I32 => numbers,
            I8 => self.step(format!("arith.trunci {numbers} : {words} to {ty}")),
            _ => self.step(format!("arith.sitofp {numbers} : {words} to {ty}")),
        }
    }

    fn matrix_options(&mut self, product: MatrixProduct) -> String {
        if product.sums == MatrixElement::F64 {
            let can_negate = self.chip.has(Feature::Mfma3);
            let negated = self.random.pick(&["", ", negateA", ", negateB, negateC"]);
            let (blocks, negated) = (product.blocks, if can_negate { negated } else { "" });
            return format!("{{blocks = {blocks} : i32{negated}}} blgp = none");
        }
        if product.factors[0] == MatrixElement::Xf32 {
            return "{reducePrecision} blgp = none".into();
        }
        if product.core == MatrixCore::Mfma {
            let cbsz = self.random.below(product.blocks.ilog2() as usize + 1);
            let abid = self.random.below(1 << cbsz);
            let pattern = self.word(match product.blocks > 1 || product.factors[0] == MatrixElement::F32 {
                true => "none bcast_first_32 bcast_second_32 rotate_16_right bcast_first_16 bcast_fourth_16",
                false => "none",
            });
            let blocks = product.blocks;
            return format!(
                "{{blocks = {blocks} : i32, cbsz = {cbsz} : i32, abid = {abid} : i32}} blgp = {pattern}"
            );
        }
        if product.has_signs() {
            return self.random.pick(&["", "{unsignedA}", "{unsignedB, clamp}"]).into();
        }
        let halves = (product.sum_pitch() / product.sums.bits()) as usize;
        format!("{{subwordOffset = {} : i32}}", self.random.below(halves))
    }
}
