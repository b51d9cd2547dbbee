//! Float arithmetic. Every rewrite here gives the same bits, NaN payloads aside.

use super::Builder;
use crate::eval::{float_from_bits, float_to_bits};
use crate::ir::Binary::{self, *};
use crate::ir::{Conversion, Op, Predicate, Type, Unary, Value};
use crate::range::Range;

/// How far into a sum its terms are looked at.
pub(super) const SUM_DEPTH: u32 = 6;

impl Builder {
    pub(super) fn float_unary(&mut self, op: Unary, a: Value) -> Value {
        let ty = self.ty(a);
        // Folding a rough operation would make the code depend on the host's math library.
        if !op.is_rough()
            && let Some(constant) = self.fold(Op::Unary(op), ty, &[a])
        {
            return constant;
        }
        let on_sign = matches!(op, Unary::FNeg | Unary::FAbs);
        match (op, self.op(a)) {
            (Unary::FNeg, Op::Unary(Unary::FNeg)) => self.arg(a, 0),
            (Unary::FAbs, Op::Unary(Unary::FNeg | Unary::FAbs)) => {
                self.float_unary(op, self.arg(a, 0))
            }
            _ if on_sign || matches!(ty, Type::F32 | Type::F64) => {
                self.pure(Op::Unary(op), ty, &[a], Range::full(ty))
            }
            _ if ty.is_packed() => self.by_halves([a], |b, [a]| b.float_unary(op, a)),
            _ if ty == Type::Bf16 || op == Unary::Sqrt || op.is_rough() => {
                self.in_f32([a], |b, [a]| b.float_unary(op, a))
            }
            _ => self.pure(Op::Unary(op), ty, &[a], Range::full(ty)),
        }
    }

    pub(super) fn float_binary(&mut self, op: Binary, mut a: Value, mut b: Value) -> Value {
        let ty = self.ty(a);
        if let Some(constant) = self.fold(Op::Binary(op), ty, &[a, b]) {
            return constant;
        }
        if op.commutes() && self.constant(a).is_some() {
            (a, b) = (b, a);
        }
        if let Some(simpler) = self.rewrite(|this| this.simpler_float(op, a, b)) {
            return simpler;
        }
        match (op, ty) {
            (Ldexp, Type::F32 | Type::F64) if !self.has_ldexp => return self.scale_in_steps(a, b),
            (CopySign, _) | (_, Type::F32 | Type::F64) => {}
            (Ldexp, _) => return self.in_f32([a], |this, [a]| this.float_binary(op, a, b)),
            (_, Type::Bf16x2) | (FDiv, Type::F16x2) => {
                return self.by_halves([a, b], |this, [a, b]| this.float_binary(op, a, b));
            }
            // f32 has over twice the digits of these, so rounding twice is as rounding once.
            (_, Type::Bf16) | (FDiv, Type::F16) => {
                return self.in_f32([a, b], |this, [a, b]| this.float_binary(op, a, b));
            }
            _ => {}
        }
        self.pure(Op::Binary(op), ty, &[a, b], Range::full(ty))
    }

    /// `op` of the float `a` and a constant.
    pub fn binary_float(&mut self, op: Binary, a: Value, b: f64) -> Value {
        let b = self.float(self.ty(a), b);
        self.float_binary(op, a, b)
    }

    fn simpler_float(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        if a == b && matches!(op, MinNum | MaxNum | Minimum | Maximum | CopySign) {
            return Some(a);
        }
        if op == Ldexp {
            return (self.constant(b) == Some(0)).then_some(a);
        }
        let (half, bits) = (ty.half().unwrap_or(ty), self.constant(b)?);
        if ty.is_packed() && bits >> 16 != bits & 0xffff {
            return None;
        }
        let c = float_from_bits(bits & half.mask(), half);
        let is_identity = match op {
            FAdd => c == 0.0 && (c.is_sign_negative() || self.is_never_minus_zero(a, SUM_DEPTH)),
            FSub => c == 0.0 && c.is_sign_positive(),
            FMul | FDiv => c == 1.0,
            MinNum | MaxNum => c.is_nan(),
            Minimum => c == f64::INFINITY,
            Maximum => c == f64::NEG_INFINITY,
            _ => false,
        };
        if is_identity {
            return Some(a);
        }
        let is_power_of_two = c.is_normal() && c.to_bits() << 12 == 0;
        let inverse_is_exact = float_from_bits(float_to_bits(c.recip(), half), half) == c.recip();
        (op == FDiv && is_power_of_two && inverse_is_exact)
            .then(|| self.binary_float(FMul, a, c.recip()))
    }

    /// A sum is -0 only if both its terms are, or if it was flushed.
    fn is_never_minus_zero(&self, value: Value, depth: u32) -> bool {
        match self.op(value) {
            Op::Const(bits) => bits == 0,
            Op::Binary(FAdd) if depth > 0 && !self.signature.flushing.covers(self.ty(value)) => {
                self.args(value).iter().any(|&term| self.is_never_minus_zero(term, depth - 1))
            }
            _ => false,
        }
    }

    /// A number that is not negative and that the float `value` is never below, if one is known.
    pub(super) fn floor_of(&self, value: Value, depth: u32) -> Option<f64> {
        let floor = |arg| self.floor_of(arg, depth.checked_sub(1)?);
        match (self.op(value), self.args(value)) {
            // A subnormal may be flushed.
            (Op::Const(bits), _) if self.ty(value) == Type::F32 => {
                let number = f32::from_bits(bits as u32);
                (number >= 0.0).then_some(if number.is_normal() { number.into() } else { 0.0 })
            }
            (Op::Unary(Unary::FAbs), _) => Some(0.0),
            (Op::Binary(FMul), &[a, b]) if a == b => Some(0.0),
            (Op::Fma, &[a, b, c]) if a == b => floor(c),
            (Op::Binary(FAdd), &[a, b]) => Some(floor(a)?.max(floor(b)?)),
            _ => None,
        }
    }

    /// The `F16` operation that gives what the `F32` one `wide` rounds to. There is one if its
    /// arguments are `F16`, since rounding twice is then as rounding once.
    pub(super) fn in_f16(&mut self, wide: Value) -> Option<Value> {
        // A back end widens what its device lacks.
        if self.optimisation == super::Optimisation::Lowering {
            return None;
        }
        let Op::Binary(op @ (FAdd | FSub | FMul)) = self.op(wide) else { return None };
        let [a, b] = [0, 1].map(|i| {
            let narrow = self.as_conversion(self.arg(wide, i), Conversion::Float);
            narrow.filter(|&it| self.ty(it) == Type::F16)
        });
        let (a, b) = a.zip(b).filter(|_| !self.signature.flushing.covers(Type::F16))?;
        Some(self.float_binary(op, a, b))
    }

    /// `a * factor + c` as a sum or a difference, if the factor is 1 or -1.
    fn with_unit_factor(&mut self, a: Value, factor: Value, c: Value) -> Option<Value> {
        self.constant(factor)?;
        let mut units = [(1.0, FAdd), (-1.0, FSub)].into_iter();
        let (_, op) = units.find(|&(unit, _)| self.float(self.ty(a), unit) == factor)?;
        Some(self.float_binary(op, c, a))
    }

    /// `a * b + c`, rounded once.
    pub fn fma(&mut self, a: Value, b: Value, c: Value) -> Value {
        let ty = self.ty(a);
        if let Some(sum) = self.rewrite(|this| this.with_unit_factor(a, b, c)) {
            return sum;
        }
        match ty {
            Type::Bf16x2 => self.by_halves([a, b, c], |this, [a, b, c]| this.fma(a, b, c)),
            Type::Bf16 => self.bf16_fma(a, b, c),
            _ => self
                .fold(Op::Fma, ty, &[a, b, c])
                .unwrap_or_else(|| self.pure(Op::Fma, ty, &[a, b, c], Range::full(ty))),
        }
    }

    /// The product is exact in f64. The sum may not be, and its error must still break a tie.
    fn bf16_fma(&mut self, a: Value, b: Value, c: Value) -> Value {
        let [a, b, c] = [a, b, c].map(|value| self.resize_float(value, Type::F64));
        let product = self.float_binary(FMul, a, b);
        let sum = self.float_binary(FAdd, product, c);
        let c_part = self.float_binary(FSub, sum, product);
        let product_part = self.float_binary(FSub, sum, c_part);
        let product_error = self.float_binary(FSub, product, product_part);
        let c_error = self.float_binary(FSub, c, c_part);
        let error = self.float_binary(FAdd, product_error, c_error);
        let zero = self.float(Type::F64, 0.0);
        let inexact = self.compare(Predicate::FNE, error, zero);
        let direction = self.float_binary(FMul, error, sum);
        let went_up = self.compare(Predicate::FLT, direction, zero);
        let bits = self.nudge_to_odd(sum, inexact, went_up);
        let odd = self.bitcast(bits, Type::F64);
        self.resize_float(odd, Type::Bf16)
    }

    /// Applies `each` to the low halves of some pairs, and to the high ones.
    pub fn by_halves<const N: usize>(
        &mut self,
        pairs: [Value; N],
        mut each: impl FnMut(&mut Self, [Value; N]) -> Value,
    ) -> Value {
        let lows = pairs.map(|pair| self.low(pair));
        let low = each(self, lows);
        let highs = pairs.map(|pair| self.high(pair));
        let high = each(self, highs);
        self.pair(low, high)
    }

    /// Applies `compute` to some floats as `F32`, and rounds its result to their type.
    pub(super) fn in_f32<const N: usize>(
        &mut self,
        args: [Value; N],
        compute: impl FnOnce(&mut Self, [Value; N]) -> Value,
    ) -> Value {
        let ty = self.ty(args[0]);
        let args = args.map(|arg| self.resize_float(arg, Type::F32));
        let result = compute(self, args);
        self.resize_float(result, ty)
    }
}
