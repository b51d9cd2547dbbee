//! Logarithms and the inverse hyperbolic functions.

use std::f64::consts::{FRAC_1_SQRT_2, LOG10_2};

use super::constants::{LN_2, LOG_SERIES, LOG2_E, LOG10_E, TWO_THIRDS};
use super::expr::{Expr, Operand};
use super::wide::Wide;
use crate::ir::Unary;

/// Above this, 1 no longer shows beside `x^2`.
pub const HUGE: f64 = (1 << 28) as f64;

/// How many bits a logarithm has beyond those of its type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spare {
    /// About five: enough to round well.
    Few,
    /// About eleven: enough for an exponential to magnify the error.
    Many,
}

/// `e` and `log(m)`, where the positive finite `x` is `2^e * m` and `m` is near 1.
fn split<'a>(x: Expr<'a>, spare: Spare) -> (Wide<'a>, Wide<'a>) {
    let exponent = x.exponent(FRAC_1_SQRT_2);
    let f = x.ldexp(-exponent) - 1.0;
    // log(m) is 2 atanh(s), where s = f / (2 + f).
    let inverse = (f + 2.0).reciprocal();
    let high = f * inverse;
    let s = Wide { high, low: (-high).fma(f, high.fma(-2.0, f)) * inverse };
    let (z, two_thirds) = (high * high, Wide::constant(&TWO_THIRDS, x));
    let series = z.polynomial(&LOG_SERIES);
    let twice = Wide { high: s.high * 2.0, low: s.low * 2.0 };
    let log = match spare {
        Spare::Few => twice.plus_low(z * high * z.fma(series, two_thirds.high)),
        Spare::Many => {
            let s = s.normalised();
            let square = s * s;
            let factor =
                Wide::ordered_sum(two_thirds.high, square.high * series).plus_low(two_thirds.low);
            twice + square * s * factor
        }
    };
    (Wide::exactly(exponent.to(x.ty())), log)
}

/// The logarithm of a positive finite `x`.
pub fn wide_log(x: Expr, spare: Spare) -> Wide {
    let (exponent, rest) = split(x, spare);
    exponent * Wide::constant(&LN_2, x) + rest
}

/// `log`, or a logarithm's special value at `x`.
pub fn or_special<'a>(log: Expr<'a>, x: Expr<'a>) -> Expr<'a> {
    log.unless(x.eq(f64::INFINITY), x)
        .unless(!x.gt(0.0), x.pick(x.eq(0.0), f64::NEG_INFINITY, f64::NAN))
}

pub fn log2(x: Expr) -> Expr {
    if x.is_double() {
        let (exponent, rest) = split(x, Spare::Few);
        return or_special(
            (exponent + rest.normalised() * Wide::constant(&LOG2_E, x)).rounded(),
            x,
        );
    }
    // The rough operation flushes a subnormal argument.
    let is_tiny = x.is_below_normal();
    (x * x.pick(is_tiny, 2f64.powi(32), 1.0)).unary(Unary::RoughLog2) - x.pick(is_tiny, 32.0, 0.0)
}

/// `log2(x) * factor`, for an `F32`.
fn scaled_log2(x: Expr, factor: f64) -> Expr {
    let (log2, head) = (log2(x), f64::from(factor as f32));
    let product = Wide::exactly(log2) * Wide { high: head.like(x), low: (factor - head).like(x) };
    log2.unless(log2.is_finite(), product.rounded())
}

pub fn log(x: Expr) -> Expr {
    match x.is_double() {
        true => or_special(wide_log(x, Spare::Few).rounded(), x),
        false => scaled_log2(x, std::f64::consts::LN_2),
    }
}

pub fn log10(x: Expr) -> Expr {
    if !x.is_double() {
        return scaled_log2(x, LOG10_2);
    }
    or_special((wide_log(x, Spare::Few).normalised() * Wide::constant(&LOG10_E, x)).rounded(), x)
}

pub fn log1p(x: Expr) -> Expr {
    let Wide { high, low } = Wide::sum(x, 1.0.like(x));
    let correction = (low * high.reciprocal()).unless(x.gt(HUGE * HUGE), 0.0);
    let log = wide_log(high, Spare::Few).plus_low(correction).rounded();
    or_special(log, high).unless(high.eq(1.0), x)
}

/// `log1p(near)`, or for a huge `x` its limit, `log(2x)`.
fn log1p_or_limit<'a>(near: Expr<'a>, x: Expr<'a>) -> Expr<'a> {
    let is_huge = x.gt(HUGE);
    log1p(near.unless(is_huge, x - 1.0)) + x.pick(is_huge, std::f64::consts::LN_2, 0.0)
}

pub fn asinh(x: Expr) -> Expr {
    let a = x.abs();
    log1p_or_limit(a.fma(a.over(a.fma(a, 1.0).sqrt() + 1.0), a), a).with_sign_of(x)
}

pub fn acosh(x: Expr) -> Expr {
    let t = x - 1.0;
    log1p_or_limit(t + t.fma(t, t * 2.0).sqrt(), x).unless(x.lt(1.0), f64::NAN)
}

pub fn atanh(x: Expr) -> Expr {
    let a = x.abs();
    (log1p(a * 2.0 / (-a + 1.0)) * 0.5).with_sign_of(x)
}
