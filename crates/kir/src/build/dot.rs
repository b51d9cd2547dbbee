//! Dot products within a lane.

use wavelift_target::{Dot, MatrixElement, Recode, Way};

use super::{Builder, Signedness};
use crate::ir::Binary::*;
use crate::ir::{Compound, Op, Type, Value};
use crate::range::Range;

impl Builder {
    /// A [`Compound::Dot`]. Devices round a float one in their own ways, so that is never folded.
    pub(super) fn dot(&mut self, dot: Dot, args: &[Value]) -> Value {
        let op = Op::Compound(Compound::Dot(dot));
        let folded = dot.sum.is_integer().then(|| self.fold(op, Type::I32, args)).flatten();
        folded.unwrap_or_else(|| self.pure(op, Type::I32, args, Range::full(Type::I32)))
    }

    pub(super) fn expand_dot(&mut self, dot: Dot, args: &[Value]) -> Value {
        let Some(ty) = Type::of_element(dot.sum) else { return self.integer_dot(dot, args) };
        let mut sum = self.float_in(args[2], dot.sum, 0);
        for k in 0..dot.length() {
            let [x, y] = [0, 1].map(|i| self.float_in(args[i], dot.factors[i], k));
            sum = self.fma(x, y, sum);
        }
        if dot.clamps {
            let raised = self.binary_float(MaxNum, sum, 0.0);
            sum = self.binary_float(MinNum, raised, 1.0);
        }
        let sum = self.resize_float(sum, ty);
        self.dword_of_floats(&[sum])
    }

    /// Element `k` of a dword, as an `F32`.
    fn float_in(&mut self, dword: Value, element: MatrixElement, k: u32) -> Value {
        let MatrixElement::Narrow(narrow) = element else {
            let float = self.float_among(&[dword], element, k);
            return self.resize_float(float, Type::F32);
        };
        let recode = Recode {
            way: Way::Widen,
            count: 1,
            narrow,
            wide: MatrixElement::F32,
            is_scaled: false,
        };
        let recoding = crate::Recoding { recode, field: k as u8, dword: 0 };
        let bits = self.expand(Compound::Recode(recoding), &[dword]);
        self.bitcast(bits, Type::F32)
    }

    fn integer_dot(&mut self, dot: Dot, args: &[Value]) -> Value {
        let signs =
            dot.unsigned.map(|it| if it { Signedness::Unsigned } else { Signedness::Signed });
        let (ty, bits) = (if dot.clamps { Type::I64 } else { Type::I32 }, dot.factors[0].bits());
        let mut sum = self.resize(args[2], ty, signs[2]);
        for k in 1..=dot.length() {
            let [x, y] = [0, 1].map(|i| {
                let raised = self.binary_int(Shl, args[i], (32 - k * bits).into());
                let shift = if dot.unsigned[i] { LShr } else { AShr };
                let field = self.binary_int(shift, raised, (32 - bits).into());
                self.resize(field, ty, signs[i])
            });
            let product = self.binary(Mul, x, y);
            sum = self.binary(Add, sum, product);
        }
        if dot.clamps {
            let least = if dot.unsigned[2] { 0 } else { i32::MIN.into() };
            let raised = self.binary_int(SMax, sum, least);
            sum = self.binary_int(SMin, raised, least + i64::from(u32::MAX));
        }
        self.truncate(sum, Type::I32)
    }
}
