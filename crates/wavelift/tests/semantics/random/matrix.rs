//! Random products on the chip's matrix cores. The numbers are so small that every sum is exact.

use wavelift_isa::Op;
use wavelift_target::{MatrixCore, MatrixElement, MatrixProduct};

use super::generator::{Generator, Type};
use crate::scalar::Scalar::{self, *};

fn scalar_of(element: MatrixElement) -> Scalar {
    match element {
        MatrixElement::I8 => I8,
        MatrixElement::I32 => I32,
        MatrixElement::F16 => F16,
        MatrixElement::Bf16 => Bf16,
        MatrixElement::F32 => F32,
    }
}

fn operand_type(element: MatrixElement, dwords: u32) -> Type {
    let length = (32 * dwords / element.bits()) as usize;
    Type { scalar: scalar_of(element), length: if length == 1 { 0 } else { length } }
}

impl Generator {
    /// Chains of products, if the chip has any. Every lane must be active.
    pub fn matrix_products(&mut self) {
        let operations = Op::ALL.iter().filter(|op| op.exists_on(self.chip));
        let products: Vec<MatrixProduct> = operations.filter_map(|op| op.info().matrix).collect();
        if products.is_empty() {
            return self.arithmetic();
        }
        let product = self.random.pick(&products);
        let factor = operand_type(product.factors, product.factor_dwords());
        let sum = operand_type(product.sums, product.sum_dwords());
        let repeats = product.core == MatrixCore::RepeatingWmma;
        let name = if product.core == MatrixCore::Mfma { "mfma" } else { "wmma" };
        let MatrixProduct { size, depth, .. } = product;

        // Many chains at once outgrow the vector registers.
        let chains = self.random.pick(&[1, 1, 1, 3, 18]);
        let mut totals: Vec<String> = (0..chains).map(|_| self.small_numbers(sum, false)).collect();
        for _ in 0..=self.random.below(3) {
            let [a, b] = [(); 2].map(|()| self.small_numbers(factor, repeats));
            for total in &mut totals {
                let options = self.matrix_options(product);
                *total = self.step(format!(
                    "amdgpu.{name} {size}x{size}x{depth} {a} * {b} + {total} {options} : {factor}, {factor}, {sum}"
                ));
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
        if product.core == MatrixCore::Mfma {
            let cbsz = self.random.below(product.blocks.ilog2() as usize + 1);
            let abid = self.random.below(1 << cbsz);
            let pattern = self.word(match product.blocks > 1 || product.factors == MatrixElement::F32 {
                true => "none bcast_first_32 bcast_second_32 rotate_16_right bcast_first_16 bcast_fourth_16",
                false => "none",
            });
            let blocks = product.blocks;
            return format!(
                "{{blocks = {blocks} : i32, cbsz = {cbsz} : i32, abid = {abid} : i32}} blgp = {pattern}"
            );
        }
        if product.factors == MatrixElement::I8 {
            return self.random.pick(&["", "{unsignedA}", "{unsignedB, clamp}"]).into();
        }
        let halves = (product.sum_pitch() / product.sums.bits()) as usize;
        format!("{{subwordOffset = {} : i32}}", self.random.below(halves))
    }
}
