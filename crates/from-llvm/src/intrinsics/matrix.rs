//! `mfma` and `wmma`. The name gives the shape and the types, and the sizes of the operands the rest.

use wavelift_base::Result;
use wavelift_kir::{Matrix, Values};
use wavelift_llvm as llvm;
use wavelift_target::{Broadcasts, MatrixCore, MatrixElement, NamedProduct};

use crate::Importer;
use crate::values::Slot;

impl Importer<'_> {
    pub(super) fn matrix_intrinsic(&mut self, op: NamedProduct) -> Result<Slot> {
        self.amd_chip()?;
        let (factors_and_sums, options): (_, &[llvm::Value]) =
            match (op.is_mfma, op.sums, self.arguments) {
                (true, _, &[a, b, c, cbsz, abid, blgp]) => ([a, b, c], &[cbsz, abid, blgp]),
                (false, MatrixElement::I32, &[signs_a, a, signs_b, b, c, clamps]) => {
                    ([a, b, c], &[signs_a, signs_b, clamps])
                }
                (false, MatrixElement::F32, &[a, b, c]) => ([a, b, c], &[]),
                (false, MatrixElement::F16 | MatrixElement::Bf16, &[a, b, c, high_half]) => {
                    ([a, b, c], &[high_half])
                }
                _ => return self.wrong_types(),
            };
        let options: Vec<u32> =
            options.iter().map(|&it| self.immediate(it)).collect::<Result<_>>()?;
        let (mut dwords, mut counts) = (Values::new(), [0; 3]);
        for (operand, count) in factors_and_sums.into_iter().zip(&mut counts) {
            let words = self.words_of(operand)?;
            *count = words.len();
            dwords.extend(words);
        }
        self.require(counts[0] == counts[1] && self.type_of(factors_and_sums[2]) == self.inst.ty)?;
        let Some(product) = op.product(counts[0], counts[2]) else { return self.wrong_types() };
        let broadcasts = Broadcasts::default();
        let mut matrix = Matrix {
            product,
            broadcasts,
            unsigned: [false; 2],
            saturates: false,
            high_half: false,
        };
        match options[..] {
            [cbsz, abid, blgp] if op.is_mfma => {
                let [cbsz, abid, blgp] = [cbsz, abid, blgp].map(|field| field.min(255) as u8);
                matrix.broadcasts = Broadcasts { cbsz, abid, blgp };
                if !matrix.broadcasts.suit(product) {
                    let remedy =
                        "keep `abid` below `2^cbsz`, that within its blocks, and `blgp` below 8";
                    return self.refuse("broadcasts a block that it does not have", remedy);
                }
            }
            [signs_a, signs_b, clamps] => {
                (matrix.unsigned, matrix.saturates) = ([signs_a == 0, signs_b == 0], clamps != 0);
            }
            [high_half] => {
                matrix.high_half = high_half != 0 && product.core == MatrixCore::RepeatingWmma
            }
            _ => {}
        }
        let owner = self.b.matrix_on_any_chip(matrix, &mut dwords);
        let sums: Values = self.b.results(owner).collect();
        let parts = self.parts_from_words(self.inst.ty, &sums)?;
        Ok(self.new_slot(&parts))
    }
}
