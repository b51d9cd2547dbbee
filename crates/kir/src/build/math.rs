//! Math functions, from the rough operations that hardware has.
//!
//! Each takes any float type but `F64`, and computes in `F32`. The rough operations flush
//! subnormals, so each function scales its argument or its result away from them.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2};

use super::Builder;
use crate::ir::Binary::{FAdd, FMul, FSub, Ldexp};
use crate::ir::{Binary, Conversion, Predicate, Type, Unary, Value};

const LEAST_NORMAL: f64 = f32::MIN_POSITIVE as f64;

impl Builder {
    /// `2^x`, within 1 ulp.
    pub fn exp2(&mut self, x: Value) -> Value {
        self.elementwise(x, |b, x| {
            let is_tiny = b.is_below(x, -126.0);
            let shift = b.pick(is_tiny, 64.0, 0.0);
            let shifted = b.binary(FAdd, x, shift);
            let power = b.unary(Unary::RoughExp2, shifted);
            let scale = b.pick(is_tiny, 1.0 / (1u128 << 64) as f64, 1.0);
            b.binary(FMul, power, scale)
        })
    }

    /// `e^x`, within 2 ulp.
    pub fn exp(&mut self, x: Value) -> Value {
        self.elementwise(x, |b, x| {
            // Beyond these the result is 0 or infinite, and the sums below would make a NaN.
            let clamped = b.binary_float(Binary::MaxNum, x, -110.0);
            let clamped = b.binary_float(Binary::MinNum, clamped, 90.0);
            let (high, low) = b.two_part_product(clamped, LOG2_E);
            let whole = b.unary(Unary::RoundEven, high);
            let fraction = b.binary(FSub, high, whole);
            let fraction = b.binary(FAdd, fraction, low);
            let power = b.unary(Unary::RoughExp2, fraction);
            let exponent = b.convert(Conversion::ToSigned, whole, Type::I32);
            let result = b.binary(Ldexp, power, exponent);
            let is_nan = b.compare(Predicate::NAN, x, x);
            b.select(is_nan, x, result)
        })
    }

    /// The logarithm to base 2, within 2 ulp.
    pub fn log2(&mut self, x: Value) -> Value {
        self.elementwise(x, |b, x| {
            let is_tiny = b.is_below(x, LEAST_NORMAL);
            let scale = b.pick(is_tiny, (1u64 << 32) as f64, 1.0);
            let scaled = b.binary(FMul, x, scale);
            let log = b.unary(Unary::RoughLog2, scaled);
            let excess = b.pick(is_tiny, 32.0, 0.0);
            b.binary(FSub, log, excess)
        })
    }

    /// The natural logarithm, within 3 ulp.
    pub fn log(&mut self, x: Value) -> Value {
        self.elementwise(x, |b, x| b.scaled_log2(x, LN_2))
    }

    /// The logarithm to base 10, within 3 ulp.
    pub fn log10(&mut self, x: Value) -> Value {
        self.elementwise(x, |b, x| b.scaled_log2(x, LOG10_2))
    }

    /// `1 / sqrt(x)`, within 2 ulp. It takes `F64` too.
    pub fn rsqrt(&mut self, x: Value) -> Value {
        if self.ty(x) == Type::F64 {
            let (one, root) = (self.float(Type::F64, 1.0), self.unary(Unary::Sqrt, x));
            return self.binary(Binary::FDiv, one, root);
        }
        self.elementwise(x, |b, x| {
            let is_tiny = b.is_below(x, LEAST_NORMAL);
            let scale = b.pick(is_tiny, f64::from(1 << 24), 1.0);
            let scaled = b.binary(FMul, x, scale);
            let result = b.unary(Unary::RoughRsqrt, scaled);
            let scale = b.pick(is_tiny, f64::from(1 << 12), 1.0);
            b.binary(FMul, result, scale)
        })
    }

    /// The nearest integer, with a tie rounded away from zero. It takes `F64` too.
    pub fn round(&mut self, x: Value) -> Value {
        let ty = self.ty(x);
        if ty.is_packed() {
            return self.by_halves([x], |b, [x]| b.round(x));
        }
        let whole = self.unary(Unary::Truncate, x);
        let fraction = self.binary(FSub, x, whole);
        let fraction = self.unary(Unary::FAbs, fraction);
        let [half, one, zero] = [0.5, 1.0, 0.0].map(|value| self.float(ty, value));
        let goes_up = self.compare(Predicate::FGE, fraction, half);
        let step = self.select(goes_up, one, zero);
        let step = self.binary(Binary::CopySign, step, x);
        self.binary(FAdd, whole, step)
    }

    fn scaled_log2(&mut self, x: Value, factor: f64) -> Value {
        let log2 = self.log2(x);
        let (high, low) = self.two_part_product(log2, factor);
        let product = self.binary(FAdd, high, low);
        let magnitude = self.unary(Unary::FAbs, log2);
        let is_finite = self.is_below(magnitude, f64::INFINITY);
        self.select(is_finite, product, log2)
    }

    /// `x * factor` as a rounded product and what that lacks.
    fn two_part_product(&mut self, x: Value, factor: f64) -> (Value, Value) {
        let head = f64::from(factor as f32);
        let [head, tail] = [head, factor - head].map(|part| self.float(Type::F32, part));
        let high = self.binary(FMul, x, head);
        let minus_high = self.unary(Unary::FNeg, high);
        let error = self.fma(x, head, minus_high);
        (high, self.fma(x, tail, error))
    }

    fn is_below(&mut self, x: Value, limit: f64) -> Value {
        let limit = self.float(Type::F32, limit);
        self.compare(Predicate::FLT, x, limit)
    }

    fn pick(&mut self, condition: Value, a: f64, b: f64) -> Value {
        let [a, b] = [a, b].map(|value| self.float(Type::F32, value));
        self.select(condition, a, b)
    }

    fn elementwise(&mut self, x: Value, function: fn(&mut Self, Value) -> Value) -> Value {
        debug_assert_ne!(self.ty(x), Type::F64);
        if self.ty(x).is_packed() {
            return self.by_halves([x], |b, [x]| b.elementwise(x, function));
        }
        self.in_f32([x], |b, [x]| function(b, x))
    }
}
