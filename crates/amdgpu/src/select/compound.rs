//! The operations that are one instruction of their own.

use wavelift_isa::Op::*;
use wavelift_kir::{Compound, Type, Value};

use super::Selector;
use crate::mir::Arg;

impl Selector<'_> {
    pub(super) fn compound(&mut self, value: Value, op: Compound) -> Arg {
        let (args, first) = (self.kernel.args(value), self.word_of(value, 0));
        let [single, double] = match op {
            Compound::PermuteBytes => {
                return self.vector(VPermB32, &[0, 1, 2].map(|i| self.word_of(value, i)));
            }
            Compound::ReverseBits if first.is_vector() => return self.vector(VBfrevB32, &[first]),
            Compound::ReverseBits => return self.scalar(SBrevB32, &[first]),
            Compound::Dot(dot) => return self.dot(value, dot),
            Compound::Recode(recoding) => return self.recode(value, recoding),
            Compound::PackTowardZero => [VCvtPkRtzF16F32; 2],
            Compound::Median => [VMed3F32; 2],
            Compound::Mantissa => [VFrexpMantF32, VFrexpMantF64],
            Compound::Exponent => [VFrexpExpI32F32, VFrexpExpI32F64],
            Compound::Fraction => [VFractF32, VFractF64],
        };
        self.with_modifiers(
            if self.kernel.ty(args[0]) == Type::F64 { double } else { single },
            args,
        )
    }
}
