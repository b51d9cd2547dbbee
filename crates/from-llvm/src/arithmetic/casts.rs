//! The instructions that change a value's type.

use wavelift_base::Result;
use wavelift_kir::Signedness::{Signed, Unsigned};
use wavelift_kir::{Type, Values};
use wavelift_llvm::{self as llvm, CastOp};

use super::{Int, Integers};
use crate::Importer;
use crate::values::{Element, Scalar, Slot, to_words};

impl Importer<'_> {
    pub(crate) fn cast(&mut self, op: CastOp) -> Result<Slot> {
        let (operand, to) = (self.operands[0], self.scalar(self.inst.ty)?);
        let (bits, ty) = (to.bits(), to.part_types()[0]);
        let is_signed = matches!(op, CastOp::SExt | CastOp::SiToFp | CastOp::FpToSi);
        let signedness = if is_signed { Signed } else { Unsigned };
        let from = self.scalar(self.type_of(operand))?;
        let is_long = [from, to].iter().any(|it| matches!(it, Scalar::Long(_)));
        match op {
            CastOp::Trunc | CastOp::ZExt | CastOp::SExt if is_long => {
                self.resize_long(from.bits(), bits, signedness)
            }
            _ if is_long && op != CastOp::Bitcast => self.refuse_long(from.bits().max(bits)),
            CastOp::Trunc | CastOp::ZExt | CastOp::SExt => self.map([operand], |this, [x]| {
                Integers(&mut this.b).resize(x.int(), bits, signedness)
            }),
            CastOp::FpTrunc | CastOp::FpExt => {
                self.map([operand], |this, [x]| this.b.resize_float(x.value(), ty))
            }
            CastOp::FpToUi | CastOp::FpToSi => self.map([operand], |this, [x]| {
                Integers(&mut this.b).truncated_float(x.value(), bits, signedness)
            }),
            CastOp::UiToFp | CastOp::SiToFp => self.map([operand], |this, [x]| {
                Integers(&mut this.b).float_from(x.int(), ty, signedness)
            }),
            CastOp::PtrToInt | CastOp::PtrToAddr => self.map([operand], |this, [x]| {
                let int = this.pointer_bits(x);
                Integers(&mut this.b).resize(int, bits, Unsigned)
            }),
            CastOp::IntToPtr => {
                self.map([operand], |this, [x]| this.pointer_with_bits(x.int(), to))
            }
            CastOp::Bitcast => self.bitcast(operand, self.inst.ty),
            CastOp::AddrSpaceCast => self.cast_address_space(operand),
        }
    }

    /// The low 128 bits of a pointer, or all that it has.
    fn pointer_bits(&mut self, pointer: Element) -> Int {
        match *pointer.parts() {
            [a, b, c, d, ..] => Int { bits: 128, low: self.b.pair(a, b), high: self.b.pair(c, d) },
            _ => pointer.int(),
        }
    }

    fn pointer_with_bits(&mut self, int: Int, pointer: Scalar) -> Values {
        let int = Integers(&mut self.b).resize(int, pointer.bits().min(128), Unsigned);
        if pointer.exact_type().is_some() {
            return Values::from_slice(&[int.low]);
        }
        let mut words = to_words(&mut self.b, Scalar::Int(128), &[int.low, int.high]);
        words.resize(pointer.part_types().len(), self.b.u32(0));
        words
    }

    fn bitcast(&mut self, operand: llvm::Value, ty: llvm::Type) -> Result<Slot> {
        let (from, to) = (self.scalar(self.type_of(operand))?, self.scalar(ty)?);
        if from == to {
            return self.slot(operand);
        }
        if let Some(ty) = to.exact_type().filter(|&ty| ty != Type::I1 && from.bits() == to.bits()) {
            return self.map([operand], |this, [x]| this.b.bitcast(x.value(), ty));
        }
        let words = self.words_of(operand)?;
        let parts = self.parts_from_words(ty, &words)?;
        Ok(self.new_slot(&parts))
    }
}
