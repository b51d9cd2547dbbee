//! The error function, the normal distribution, and their inverses.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use super::constants::{
    ERF_SERIES, ERFC_SERIES, ERFINV_SERIES, FAR_ERFCX_SERIES, FAR_ERFINV_SERIES, LOG_ERFC_SERIES,
    OUTER_ERFINV_SERIES,
};
use super::exponential::Exponential;
use super::expr::{Expr, Operand};
use super::logarithm::log;
use super::wide::Wide;
use crate::ir::Unary;

/// Beyond this, `erfc` is 0 even in f64, and its series ends.
const FAR: f64 = 28.0;

/// `scale * e^(a^2) * erfc(a)`, for `a` from 0 to [`FAR`].
fn without_decay<'a>(a: Expr<'a>, scale: Expr<'a>) -> Expr<'a> {
    let factor = (a - 3.0).over(a + 3.0).polynomial(&ERFC_SERIES);
    scale.fma(factor, scale).over(a.fma(2.0, 1.0))
}

/// `erfc(|x|)`.
fn tail(x: Expr) -> Expr {
    let a = x.abs().at_most(FAR);
    let decay = Exponential::of(Wide::product(a, -a));
    without_decay(a, decay.significand().rounded()).ldexp(decay.exponent)
}

pub fn erfc(x: Expr) -> Expr {
    let tail = tail(x);
    tail.unless(x.lt(0.0), -tail + 2.0)
}

pub fn erf(x: Expr) -> Expr {
    let a = x.abs();
    let tail = match x.is_double() {
        true => tail(x),
        // Beside 1, the tail needs few digits.
        false => (a.at_most(4.0) - 1.0).polynomial(&LOG_ERFC_SERIES).unary(Unary::RoughExp2),
    };
    (-tail + 1.0).unless(a.lt(1.0), a.fma((a * a).polynomial(&ERF_SERIES), a)).with_sign_of(x)
}

/// `e^(x^2) erfc(x)`.
pub fn erfcx(x: Expr) -> Expr {
    let a = x.abs();
    let far = || [(a * a).at_most(1e30).reciprocal().polynomial(&FAR_ERFCX_SERIES) / a];
    let [right] = a.gt(FAR).branch(far, [without_decay(a, 1.0.like(a))]);
    let left = || [Exponential::of(Wide::product(a, a)).value().fma(2.0, -right)];
    x.lt(0.0).branch(left, [right])[0]
}

/// The standard normal distribution function. Its decay comes from `x` itself, since it would
/// magnify the rounding of `x / √2`.
pub fn normal_cdf(x: Expr) -> Expr {
    let a = x.abs().at_most(FAR * SQRT_2);
    let decay = Exponential::of(Wide::product(a, a * -0.5));
    let tail = without_decay(a * FRAC_1_SQRT_2, decay.significand().rounded());
    let tail = tail.ldexp(decay.exponent - 1);
    tail.unless(x.gt(0.0), -tail + 1.0).unless(x.eq(0.0), 0.5)
}

/// `erfinv(x)`, given `1 - x^2` with all its digits. As Giles observed, it is a smooth function of
/// the logarithm of that.
fn inverse<'a>(x: Expr<'a>, complement: Expr<'a>) -> Expr<'a> {
    let w = -log(complement);
    let far = || {
        let root = w.sqrt();
        let t = root.sqrt().reciprocal();
        let [excess] = w.gt(36.0).either(
            || [(t - 0.3125).polynomial(&FAR_ERFINV_SERIES)],
            || [(t - 0.53125).polynomial(&OUTER_ERFINV_SERIES)],
        );
        [root.fma(excess, root).unless(w.is_infinite(), w).with_sign_of(x)]
    };
    w.gt(6.0).branch(far, [x * (w - 3.0).polynomial(&ERFINV_SERIES)])[0]
}

pub fn erfinv(x: Expr) -> Expr {
    inverse(x, (-x).fma(x, 1.0))
}

pub fn erfcinv(y: Expr) -> Expr {
    inverse(-y + 1.0, y * (-y + 2.0))
}

/// The inverse of [`normal_cdf`].
pub fn normal_quantile(p: Expr) -> Expr {
    let y = p * 2.0;
    inverse(y - 1.0, y * (-y + 2.0)) * SQRT_2
}
