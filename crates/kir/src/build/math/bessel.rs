//! The Bessel functions `J` and `Y`, and the modified function `I`, of orders 0 and 1.
//!
//! Near 0 each is a polynomial in `x^2`, beside a logarithm for `Y`. Further out, `J` and `Y` are a
//! wave whose slow changes are polynomials in `1/x`, so near a zero their error is small beside the
//! wave's height, and not beside the result.

use std::f64::consts::{FRAC_2_PI, FRAC_2_SQRT_PI};

use super::constants::{
    FAR_I0_SERIES, FAR_I1_SERIES, I0_SERIES, I1_SERIES, IN_PHASE0_SERIES, IN_PHASE1_SERIES,
    J0_SERIES, J1_SERIES, QUADRATURE0_SERIES, QUADRATURE1_SERIES, Y0_SERIES, Y1_SERIES,
};
use super::exponential::Exponential;
use super::expr::{Expr, Operand};
use super::logarithm::log;
use super::trigonometry::sin_cos;
use super::wide::Wide;

/// The wave starts here.
const FAR: f64 = 4.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Zero,
    One,
}

impl Order {
    fn pick<T>(self, zero: T, one: T) -> T {
        if self == Order::Zero { zero } else { one }
    }

    /// `(a/2)^order * (1 + excess)`.
    fn leading_term<'a>(self, a: Expr<'a>, excess: Expr<'a>) -> Expr<'a> {
        if self == Order::Zero { excess + 1.0 } else { a.fma(excess, a) * 0.5 }
    }

    /// An even function of `x` for order 0 and an odd one for order 1, from its value at `|x|`.
    fn mirrored<'a>(self, value: Expr<'a>, x: Expr<'a>) -> Expr<'a> {
        if self == Order::Zero { value } else { value.negated_if(x.is_minus()) }
    }
}

/// `J` and `Y` beyond [`FAR`], in Hankel's form.
fn wave(order: Order, a: Expr) -> [Expr; 2] {
    let [sine, cosine] = sin_cos(a);
    // The cosine and the sine of the phase, times √2. It lags `a` by one or three eighths of a turn.
    let (sum, difference) = (sine + cosine, sine - cosine);
    let [cosine, sine] = order.pick([sum, difference], [difference, -sum]);
    let u = a.at_most(1e30).reciprocal() - 0.125;
    let p = u.polynomial(order.pick(&IN_PHASE0_SERIES, &IN_PHASE1_SERIES));
    let q = u.polynomial(order.pick(&QUADRATURE0_SERIES, &QUADRATURE1_SERIES));
    let height = (FRAC_2_SQRT_PI / 2.0).like(a).over(a.sqrt());
    [cosine + cosine.fma(p, -sine * q), sine + sine.fma(p, cosine * q)]
        .map(|swing| (swing * height).unless(a.is_infinite(), 0.0))
}

fn near_j(order: Order, a: Expr) -> Expr {
    let series = a.fma(a, -8.0).polynomial(order.pick(&J0_SERIES, &J1_SERIES));
    order.leading_term(a, a * a * series)
}

fn near_y(order: Order, x: Expr) -> Expr {
    let series = x.fma(x, -8.0).polynomial(order.pick(&Y0_SERIES, &Y1_SERIES));
    let regular = match order {
        Order::Zero => series,
        Order::One => x.fma(series, (-FRAC_2_PI).like(x) / x),
    };
    (log(x) * FRAC_2_PI).fma(near_j(order, x), regular).unless(x.eq(0.0), f64::NEG_INFINITY)
}

pub fn j(order: Order, x: Expr) -> Expr {
    let a = x.abs();
    order.mirrored(a.gt(FAR).either(|| [wave(order, a)[0]], || [near_j(order, a)])[0], x)
}

pub fn y(order: Order, x: Expr) -> Expr {
    x.gt(FAR).either(|| [wave(order, x)[1]], || [near_y(order, x)])[0]
}

pub fn i(order: Order, x: Expr) -> Expr {
    let a = x.abs();
    let far = || {
        // Beyond this even an f64 has overflowed.
        let a = a.at_most(750.0);
        let series =
            (a.reciprocal() - 0.0625).polynomial(order.pick(&FAR_I0_SERIES, &FAR_I1_SERIES));
        [Exponential::of(Wide::exactly(a)).times(series.over(a.sqrt()))]
    };
    let near = || {
        let z = a * a;
        [order.leading_term(a, z * z.polynomial(order.pick(&I0_SERIES, &I1_SERIES)))]
    };
    order.mirrored(a.gt(8.0).either(far, near)[0], x)
}
