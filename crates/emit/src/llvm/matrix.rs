//! Matrix products, as calls of LLVM's intrinsics.

use wavelift_kir::{Matrix, Type, Value};
use wavelift_llvm::CastOp;
use wavelift_target::{Broadcasts, MatrixCore, MatrixElement, MatrixProduct};

use super::function::Function;
use super::operand::{Operand, Ty};

/// The type in which the intrinsics take so many dwords of `element`.
fn carrier(element: MatrixElement, dwords: u32, core: MatrixCore) -> Ty {
    let on_cdna = core == MatrixCore::Mfma;
    match element {
        MatrixElement::I8 if on_cdna && dwords == 2 => Type::I64.into(),
        MatrixElement::I8 | MatrixElement::I32 => Ty::several(dwords, Type::I32),
        MatrixElement::F16 => Ty::several(2 * dwords, Type::F16),
        MatrixElement::Bf16 if on_cdna && dwords == 4 => Ty::several(8, Type::Bf16),
        MatrixElement::Bf16 => Ty::several(2 * dwords, Type::I16),
        MatrixElement::F32 => Ty::several(dwords, Type::F32),
    }
}

fn intrinsic(product: MatrixProduct) -> String {
    let MatrixProduct { core, size, depth, factors, sums, .. } = product;
    let (unit, before, after) = match (core, factors, product.factor_dwords()) {
        (MatrixCore::Mfma, _, 4) | (MatrixCore::Mfma, MatrixElement::I8, 2) => ("mfma", ".", ""),
        (MatrixCore::Mfma, MatrixElement::Bf16, 2) => ("mfma", "", ".1k"),
        (MatrixCore::Mfma, ..) => ("mfma", "", ""),
        _ if product.sum_pitch() != sums.bits() => ("wmma", ".", ".tied"),
        _ => ("wmma", ".", ""),
    };
    let name = format!("amdgcn.{unit}.{sums:?}.{size}x{size}x{depth}{before}{factors:?}{after}")
        .to_lowercase();
    if core == MatrixCore::Mfma { name } else { name.replace(".i8", ".iu8") }
}

impl Function<'_> {
    pub(super) fn matrix(&mut self, value: Value, matrix: Matrix) {
        let product = matrix.product;
        let (width, sum_dwords) = (product.factor_dwords(), product.sum_dwords());
        let places = [
            (0, width, product.factors),
            (width, width, product.factors),
            (2 * width, sum_dwords, product.sums),
        ];
        let [a, b, c] = places.map(|(first, count, element)| {
            let dwords: Vec<Operand> =
                (first..first + count).map(|i| self.arg(value, i as usize)).collect();
            let dwords = match &dwords[..] {
                [only] => *only,
                _ => self.vector_of(Ty::several(count, Type::I32), dwords),
            };
            self.cast(CastOp::Bitcast, dwords, carrier(element, count, product.core))
        });
        let (result, flag) = (c.ty, |set: bool| Operand::constant(Type::I1, set.into()));
        let Broadcasts { cbsz, abid, blgp } = matrix.broadcasts;
        let args = match (product.core, product.sums) {
            (MatrixCore::Mfma, _) => {
                [[a, b, c], [cbsz, abid, blgp].map(|n| Operand::i32(n.into()))].concat()
            }
            (_, MatrixElement::I32) => {
                vec![
                    flag(!matrix.unsigned[0]),
                    a,
                    flag(!matrix.unsigned[1]),
                    b,
                    c,
                    flag(matrix.saturates),
                ]
            }
            (_, MatrixElement::F32) => vec![a, b, c],
            _ => vec![a, b, c, flag(matrix.high_half)],
        };
        let sums = self.call(result, &intrinsic(product), &args);
        let sums = self.cast(CastOp::Bitcast, sums, Ty::several(sum_dwords, Type::I32));
        for (i, result) in self.live_results(value) {
            let dword = self.element(sums, i as u32);
            self.define(result, dword);
        }
    }
}
