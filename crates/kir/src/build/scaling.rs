//! `Ldexp` from multiplications.

use super::{Builder, Signedness};
use crate::ir::Binary::{Add, FMul, SMax, SMin, Shl, Sub};
use crate::ir::{Predicate, Type, Value};

impl Builder {
    /// Makes every `Ldexp` from now on of other operations, with the same result.
    pub fn do_without_ldexp(&mut self) {
        self.has_ldexp = false;
    }

    /// `x * 2^exponent` in `F32` or `F64`. Three normal factors reach from any float to any other.
    pub(super) fn scale_in_steps(&mut self, mut x: Value, mut exponent: Value) -> Value {
        let ty = self.ty(x);
        let (most, digits) = if ty == Type::F32 { (127, 24) } else { (1023, 53) };
        let least = 1 - most;
        for is_last in [false, false, true] {
            let step = self.binary_int(SMin, exponent, most);
            // An early step down stops short, so that it rounds only if the result is zero anyway.
            let down = self.int(Type::I32, if is_last { least } else { least + digits });
            let is_far_down = self.compare_int(Predicate::SLT, step, least);
            let near = if is_last { step } else { self.binary_int(SMax, step, 0) };
            let step = self.select(is_far_down, down, near);

            let field = self.binary_int(Add, step, most);
            let field = self.resize(field, ty.as_integer(), Signedness::Unsigned);
            let bits = self.binary_int(Shl, field, digits - 1);
            let factor = self.bitcast(bits, ty);
            (x, exponent) = (self.binary(FMul, x, factor), self.binary(Sub, exponent, step));
        }
        x
    }
}
