//! `amdgpu.mfma` and `amdgpu.wmma`, and the products of `rocdl`, whose names give their shapes.

use wavelift_base::Result;
use wavelift_mlir::ops::LanePattern;
use wavelift_mlir::{Name, OpKind, key};
use wavelift_target::{Broadcasts, MatrixCore, MatrixElement, MatrixProduct, NamedProduct};

use crate::Importer;
use crate::values::length;
use wavelift_kir::{Matrix, Type, Values};

pub(crate) fn is_named_product(kind: OpKind) -> bool {
    kind.name().starts_with("rocdl.mfma.") || kind.name().starts_with("rocdl.wmma.")
}

impl Importer<'_> {
    pub(crate) fn matrix(&mut self, kind: OpKind) -> Result<()> {
        let has = |name| self.ir.has_attr(self.op, name);
        if [key::NEGATE_A, key::NEGATE_B, key::NEGATE_C].into_iter().any(has) {
            return self
                .refuse("negates an operand, which only products of f64 can", "use `arith.negf`");
        }
        let blgp = self.ir.word_attr::<LanePattern>(self.op).map_or(0, |pattern| pattern as u8);
        let offset = self.small(key::SUBWORD_OFFSET, 0);
        if offset > 1 {
            return self.refuse_offset();
        }
        self.multiply(Matrix {
            product: self.matrix_product(kind)?,
            broadcasts: Broadcasts {
                cbsz: self.small(key::CBSZ, 0),
                abid: self.small(key::ABID, 0),
                blgp,
            },
            unsigned: [key::UNSIGNED_A, key::UNSIGNED_B].map(has),
            saturates: has(key::CLAMP),
            high_half: offset == 1,
        })
    }

    pub(crate) fn named_product(&mut self, kind: OpKind) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let Some(named) = kind.name().strip_prefix("rocdl.").and_then(NamedProduct::by_name) else {
            return self.unsupported();
        };
        let dwords = |at| {
            let ty = ir.operand_type(op, at);
            let bits = self.element_type(ty)?.bits() as usize * length(ir, ty);
            Result::Ok(if ir.memref(ty).is_none() && bits.is_multiple_of(32) {
                bits / 32
            } else {
                0
            })
        };
        let [a, b, c] = [dwords(0)?, dwords(1)?, dwords(2)?];
        let is_even = a == b && a != 0 && c != 0 && ir.result_type(op) == ir.operand_type(op, 2);
        let Some(product) = named.product(a, c).filter(|_| is_even) else {
            let remedy = "give it the types of its intrinsic, for the chip's own wave size";
            return self.refuse("has vectors that do not fit its shape", remedy);
        };
        let mut fields = [0; 3];
        for (field, &operand) in fields.iter_mut().zip(&ir.operands(op)[3..]) {
            let is_word = ir.type_of(operand) == wavelift_mlir::Type::I32;
            match is_word.then(|| self.b.constant(self.scalar(operand))).flatten() {
                Some(value @ ..16) => *field = value as u8,
                _ => {
                    return self
                        .refuse("has a modifier that is not a small constant", "make it so");
                }
            }
        }
        let ([cbsz, abid, blgp], is_set) = (fields, |name| self.small(name, 0) != 0);
        self.multiply(Matrix {
            product,
            broadcasts: Broadcasts { cbsz, abid, blgp },
            unsigned: [key::SIGN_A, key::SIGN_B].map(|name| !is_set(name)),
            saturates: is_set(key::CLAMP),
            high_half: is_set(key::OPSEL),
        })
    }

    fn multiply(&mut self, matrix: Matrix) -> Result<()> {
        let matrix = self.checked(matrix)?;
        let mut dwords = Values::new();
        for position in 0..3 {
            let elements = self.elements(self.operand(position));
            dwords.extend(self.regroup(&elements, Type::I32));
        }
        let owner = self.b.matrix_on_any_chip(matrix, &mut dwords);
        let sums: Values = self.b.results(owner).collect();
        let sums = self.regroup(&sums, self.element_type(self.ir.result_type(self.op))?);
        self.define_elements(0, sums);
        Ok(())
    }

    /// An attribute that is a small number. One that is too large becomes a number that fits nothing.
    fn small(&self, name: Name, default: u8) -> u8 {
        self.ir.int_attr(self.op, name).map_or(default, |value| value.try_into().unwrap_or(u8::MAX))
    }

    /// The type of an operand's elements, and how many dwords they fill.
    fn matrix_operand(&self, position: usize) -> Result<(MatrixElement, usize)> {
        let ty = self.ir.operand_type(self.op, position);
        let element = match self.element_type(ty)? {
            Type::I8 => MatrixElement::I8,
            Type::I32 => MatrixElement::I32,
            Type::F16 => MatrixElement::F16,
            Type::Bf16 => MatrixElement::Bf16,
            Type::F32 => MatrixElement::F32,
            other => {
                return self
                    .refuse(&format!("works on `{other}`"), "use factors of f16, bf16, f32 or i8");
            }
        };
        let bits = length(self.ir, ty) * element.bits() as usize;
        Ok((element, if bits.is_multiple_of(32) { bits / 32 } else { 0 }))
    }

    fn matrix_product(&self, kind: OpKind) -> Result<MatrixProduct> {
        let [a, b, c] = [self.matrix_operand(0)?, self.matrix_operand(1)?, self.matrix_operand(2)?];
        let core = match (kind, length(self.ir, self.ir.operand_type(self.op, 0))) {
            (OpKind::AmdgpuMfma, _) => MatrixCore::Mfma,
            (_, 16) => MatrixCore::RepeatingWmma,
            _ => MatrixCore::Wmma,
        };
        let [size, depth, blocks] = [key::M, key::K, key::BLOCKS].map(|name| self.small(name, 1));
        let product = MatrixProduct { core, size, depth, blocks, factors: a.0, sums: c.0 };
        if a != b || size != self.small(key::N, 1) || size > 32 || depth > 64 || blocks > 16 {
            return self.refuse(
                "is a product that no matrix core has",
                "use a square shape, and one type for both factors",
            );
        }
        let [factor_dwords, sum_dwords] =
            [product.factor_dwords(), product.sum_dwords()].map(|n| n as usize);
        if (a.1, c.1) != (factor_dwords, sum_dwords) || a.1 == 0 || c.1 == 0 {
            let remedy = format!(
                "in a wave of {}, give each lane {} factors and {} sums",
                product.lanes(),
                factor_dwords as u32 * 32 / a.0.bits(),
                sum_dwords as u32 * 32 / c.0.bits()
            );
            return self.refuse("has vectors that do not fit its shape", &remedy);
        }
        Ok(product)
    }

    /// The same without the options that mean nothing for its product.
    fn checked(&self, matrix: Matrix) -> Result<Matrix> {
        let Matrix { product, broadcasts, .. } = matrix;
        if !broadcasts.suit(product) {
            return self.refuse(
                "broadcasts a block that it does not have",
                "keep `abid` below `2^cbsz`, and that within `blocks`",
            );
        }
        if matrix.high_half && product.sum_pitch() == product.sums.bits() {
            return self.refuse_offset();
        }
        Ok(match product.core != MatrixCore::Mfma && product.factors == MatrixElement::I8 {
            true => matrix,
            false => Matrix { unsigned: [false; 2], saturates: false, ..matrix },
        })
    }

    fn refuse_offset<T>(&self) -> Result<T> {
        let cause = "has a `subwordOffset` that its sums cannot have";
        self.refuse(cause, "only 16-bit sums on RDNA3 may have 1")
    }
}
