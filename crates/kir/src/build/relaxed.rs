//! Quotients and square roots that need not be correctly rounded.

use super::Builder;
use crate::ir::Binary::{FDiv, FMul, Ldexp, Sub};
use crate::ir::{Compound, Predicate, Type, Unary, Value};

/// How far from the correctly rounded result the input allows one to be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// So many units in the last place, for every argument: `!fpmath`.
    Ulps(f32),
    /// As `afn` allows: subnormals, and the reciprocals of huge divisors, may be lost.
    Approximate,
}

impl Builder {
    /// `a / b` for floats of any type. An `F64` quotient stays exact.
    pub fn divide_within(&mut self, tolerance: Tolerance, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let is_tight = matches!(tolerance, Tolerance::Ulps(ulps) if ulps < 2.5);
        if is_tight || ty == Type::F64 || [a, b].iter().all(|&it| self.constant(it).is_some()) {
            return self.binary(FDiv, a, b);
        }
        if ty.is_packed() {
            return self.by_halves([a, b], |this, [a, b]| this.divide_within(tolerance, a, b));
        }
        // Every f16 has a reciprocal among the normal f32.
        let is_unscaled = tolerance == Tolerance::Approximate || ty == Type::F16;
        self.in_f32([a, b], |this, [a, b]| {
            if is_unscaled {
                return this.times_reciprocal(a, b);
            }
            this.by_mantissas(a, b, Self::times_reciprocal)
        })
    }

    /// `a / b`, from what `divide` makes of their mantissas. No step of that meets a subnormal.
    pub fn by_mantissas(
        &mut self,
        a: Value,
        b: Value,
        divide: impl FnOnce(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let [top, bottom] = [a, b].map(|x| self.compound(Compound::Mantissa, &[x]));
        let [up, down] = [a, b].map(|x| self.compound(Compound::Exponent, &[x]));
        let (quotient, exponent) = (divide(self, top, bottom), self.binary(Sub, up, down));
        self.binary(Ldexp, quotient, exponent)
    }

    fn times_reciprocal(&mut self, a: Value, b: Value) -> Value {
        let reciprocal = if self.constant(b).is_some() {
            let one = self.float(Type::F32, 1.0);
            self.binary(FDiv, one, b)
        } else {
            self.unary(Unary::RoughRcp, b)
        };
        self.binary(FMul, a, reciprocal)
    }

    /// The square root of a float of any type. That of an `F64` stays exact.
    pub fn square_root_within(&mut self, tolerance: Tolerance, a: Value) -> Value {
        let ty = self.ty(a);
        let is_tight = matches!(tolerance, Tolerance::Ulps(ulps) if ulps < 1.0);
        if is_tight || ty == Type::F64 || self.constant(a).is_some() {
            return self.unary(Unary::Sqrt, a);
        }
        if ty.is_packed() {
            return self.by_halves([a], |this, [a]| this.square_root_within(tolerance, a));
        }
        if tolerance == Tolerance::Approximate || ty == Type::F16 || self.signature.flushing.f32 {
            return self.unary(Unary::RoughSqrt, a);
        }
        self.in_f32([a], |this, [a]| {
            let least = this.float(Type::F32, f32::MIN_POSITIVE.into());
            let is_subnormal = this.compare(Predicate::FLT, a, least);
            let rescale = |this: &mut Self, value, exponent| {
                let [exponent, zero] = [exponent, 0].map(|it| this.int(Type::I32, it));
                let exponent = this.select(is_subnormal, exponent, zero);
                this.binary(Ldexp, value, exponent)
            };
            let normal = rescale(this, a, 32);
            let root = this.unary(Unary::RoughSqrt, normal);
            rescale(this, root, -16)
        })
    }
}
