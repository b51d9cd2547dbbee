//! `mfma` and `wmma`. The name gives the shape and the types, and the sizes of the operands the rest.

use wavelift_base::Result;
use wavelift_kir::{Matrix, Values};
use wavelift_llvm as llvm;
use wavelift_target::{Broadcasts, MatrixCore, MatrixElement, MatrixProduct};

use crate::Importer;
use crate::values::Slot;

#[derive(Clone, Copy)]
pub(crate) struct MatrixOp {
    is_mfma: bool,
    size: u8,
    depth: u8,
    factors: MatrixElement,
    sums: MatrixElement,
}

fn element(name: &str) -> Option<MatrixElement> {
    Some(match name {
        "i8" | "iu8" => MatrixElement::I8,
        "i32" => MatrixElement::I32,
        "f16" => MatrixElement::F16,
        "bf16" => MatrixElement::Bf16,
        "f32" => MatrixElement::F32,
        _ => return None,
    })
}

impl MatrixOp {
    /// From a name such as `mfma.f32.16x16x16bf16.1k` or `wmma.f16.16x16x16.f16.tied`.
    pub fn by_name(name: &str) -> Option<MatrixOp> {
        let name = name.strip_suffix(".1k").or(name.strip_suffix(".tied")).unwrap_or(name);
        let (unit, rest) =
            name.split_once('.').filter(|(unit, _)| matches!(*unit, "mfma" | "wmma"))?;
        let (sums, rest) = rest.split_once('.')?;
        let [rows, columns, rest] = rest.splitn(3, 'x').collect::<Vec<_>>()[..] else {
            return None;
        };
        let (depth, factors) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        Some(MatrixOp {
            is_mfma: unit == "mfma",
            size: rows
                .parse()
                .ok()
                .filter(|&size| matches!(size, 4 | 16 | 32) && rows == columns)?,
            depth: depth.parse().ok().filter(|depth| (1..=64).contains(depth))?,
            factors: element(factors.strip_prefix('.').unwrap_or(factors))?,
            sums: element(sums)?,
        })
    }

    /// The product whose operands have so many dwords.
    fn product(self, factor_dwords: usize, sum_dwords: usize) -> Option<MatrixProduct> {
        let MatrixOp { size, depth, factors, sums, .. } = self;
        let cores: &[_] = if self.is_mfma {
            &[MatrixCore::Mfma]
        } else {
            &[MatrixCore::Wmma, MatrixCore::RepeatingWmma]
        };
        let blocks: &[_] = if self.is_mfma { &[1, 2, 4, 16] } else { &[1] };
        let with_core = |&core| {
            blocks.iter().map(move |&blocks| MatrixProduct {
                core,
                size,
                depth,
                blocks,
                factors,
                sums,
            })
        };
        cores.iter().flat_map(with_core).find(|product| {
            (product.factor_dwords() as usize, product.sum_dwords() as usize)
                == (factor_dwords, sum_dwords)
        })
    }
}

impl Importer<'_> {
    pub(super) fn matrix_intrinsic(&mut self, op: MatrixOp) -> Result<Slot> {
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
                if cbsz > product.blocks.ilog2() || abid >> cbsz != 0 || blgp > 7 {
                    let remedy =
                        "keep `abid` below `2^cbsz`, that within its blocks, and `blgp` below 8";
                    return self.refuse("broadcasts a block that it does not have", remedy);
                }
                matrix.broadcasts =
                    Broadcasts { cbsz: cbsz as u8, abid: abid as u8, blgp: blgp as u8 };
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
