//! Exponentials and the hyperbolic functions.

use super::constants::{EXP_SERIES, LN_2, LN_10, LOG2_E};
use super::expr::{Expr, Operand};
use super::wide::Wide;
use crate::eval::float_from_bits;
use crate::ir::Binary::{FAdd, FMul, MaxNum, MinNum};
use crate::ir::{Kernel, Op, Predicate, Type, Unary, Value};

/// Above this, `e^-x` no longer shows beside `e^x`.
pub const ONE_SIDED: f64 = 20.0;

/// Below this, `2^x` is a subnormal `F32`.
const LEAST_NORMAL_POWER: f64 = -126.0;

/// An exponential as `2^exponent * (1 + excess)`.
#[derive(Clone, Copy)]
pub struct Exponential<'a> {
    pub exponent: Expr<'a>,
    excess: Wide<'a>,
}

impl<'a> Exponential<'a> {
    /// `e^x`, for any `x`.
    pub fn of(x: Wide<'a>) -> Exponential<'a> {
        Exponential::within(x, x.high.by_type(110.0, 760.0))
    }

    /// `e^x`, where an `x` beyond `limit` either way counts as that.
    pub fn within(x: Wide<'a>, limit: f64) -> Exponential<'a> {
        let is_beyond = x.high.abs().gt(limit);
        let high = x.high.unless(is_beyond, limit.like(x.high).with_sign_of(x.high));
        let low = x.low.unless(is_beyond, -0.0);
        let (whole, ln_2) = ((high * high.table(&LOG2_E)[0]).nearest_whole(), high.table(&LN_2));
        Exponential::reduced(
            whole,
            Wide::ordered_sum(whole.fma(-ln_2[0], high), whole.fma(-ln_2[1], low)),
        )
    }

    /// `2^whole * e^r`, where `r` is at most half of ln 2.
    fn reduced(whole: Expr<'a>, Wide { high, low }: Wide<'a>) -> Exponential<'a> {
        let low = (high * high).fma(high.polynomial(&EXP_SERIES), low.fma(high, low));
        Exponential { exponent: whole.to(Type::I32), excess: Wide { high, low } }
    }

    /// `1 + excess`.
    pub fn significand(self) -> Wide<'a> {
        Wide::exactly(1.0.like(self.excess.high)) + self.excess
    }

    /// The value times `factor`, which overflows or vanishes only if the product does.
    pub fn times(self, factor: Expr<'a>) -> Expr<'a> {
        (self.significand() * Wide::exactly(factor)).rounded().ldexp(self.exponent)
    }

    pub fn value(self) -> Expr<'a> {
        self.significand().rounded().ldexp(self.exponent)
    }

    fn half(self) -> Expr<'a> {
        Exponential { exponent: self.exponent - 1, ..self }.value()
    }

    /// The value less one, if `2^exponent` is finite.
    fn minus_one(self) -> Expr<'a> {
        let scale = 1.0.like(self.excess.high).ldexp(self.exponent);
        scale.fma(self.excess.low, scale.fma(self.excess.high, scale - 1.0))
    }
}

pub fn exp(x: Expr) -> Expr {
    if x.is_double() {
        return Exponential::of(Wide::exactly(x)).value();
    }
    // Beyond these the result is 0 or infinite, and the sums below would make a NaN.
    let clamped = x.binary(MaxNum, -110.0).binary(MinNum, 90.0);
    let Wide { high, low } = Wide::exactly(clamped) * Wide::constant(&LOG2_E, x);
    let whole = high.nearest_whole();
    let power = (high - whole + low).unary(Unary::RoughExp2);
    power.ldexp(whole.to(Type::I32)).unless(x.is_nan(), x)
}

pub fn exp2(x: Expr) -> Expr {
    if x.is_double() {
        let x = x.at_least(-1100.0).at_most(1100.0);
        let whole = x.nearest_whole();
        let rest = Wide::exactly(x - whole) * Wide::constant(&LN_2, x);
        return Exponential::reduced(whole, rest).value();
    }
    // The rough operation flushes a subnormal result.
    let is_tiny = x.lt(LEAST_NORMAL_POWER) & x.keeps_subnormals();
    let raised = x.unless(x.keeps_subnormals(), x + x.pick(is_tiny, 64.0, 0.0));
    raised.unary(Unary::RoughExp2) * x.pick(is_tiny, 2f64.powi(-64), 1.0)
}

impl Kernel {
    /// The `x` whose `F32` power of two `value` is, if that is scaled to keep a subnormal result.
    pub fn as_exp2(&self, value: Value) -> Option<Value> {
        let number = |it| self.constant(it).map(|bits| float_from_bits(bits, self.ty(it)));
        let picks = |choice, arms: [f64; 2]| {
            let is_it = self.op(choice) == Op::Select
                && [1, 2].map(|i| number(self.arg(choice, i))) == arms.map(Some);
            is_it.then(|| self.arg(choice, 0))
        };
        let (power, scale) = self.as_binary(value, FMul)?;
        let is_power = self.op(power) == Op::Unary(Unary::RoughExp2) && self.ty(power) == Type::F32;
        let (x, boost) = self.as_binary(is_power.then(|| self.arg(power, 0))?, FAdd)?;
        let is_tiny = picks(boost, [64.0, 0.0])?;
        let is_exp2 = picks(scale, [2f64.powi(-64), 1.0]) == Some(is_tiny)
            && self.op(is_tiny) == Op::Compare(Predicate::FLT)
            && self.arg(is_tiny, 0) == x
            && number(self.arg(is_tiny, 1)) == Some(LEAST_NORMAL_POWER);
        is_exp2.then_some(x)
    }
}

pub fn exp10(x: Expr) -> Expr {
    Exponential::of(Wide::exactly(x) * Wide::constant(&LN_10, x)).value()
}

pub fn expm1(x: Expr) -> Expr {
    let power = Exponential::of(Wide::exactly(x));
    power.minus_one().unless(x.gt(2.0 * ONE_SIDED), power.value()).unless(x.eq(0.0), x)
}

pub fn sinh(x: Expr) -> Expr {
    let power = Exponential::of(Wide::exactly(x.abs()));
    let excess = power.minus_one();
    let near = (excess + excess.over(excess + 1.0)) * 0.5;
    near.unless(x.abs().gt(ONE_SIDED), power.half()).with_sign_of(x)
}

pub fn cosh(x: Expr) -> Expr {
    let half = Exponential::of(Wide::exactly(x.abs())).half();
    (half + 0.25.like(x).over(half)).unless(x.abs().gt(ONE_SIDED), half)
}

pub fn tanh(x: Expr) -> Expr {
    let excess = Exponential::of(Wide::exactly(x.abs().at_most(ONE_SIDED) * 2.0)).minus_one();
    excess.over(excess + 2.0).with_sign_of(x)
}
