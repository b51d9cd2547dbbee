//! The gamma function and its logarithm.
//!
//! Both come from `log |Γ|` in twice the precision, which the exponential needs. Large arguments use
//! Stirling's series. Small ones move to within a half of 2 by `Γ(x + 1) = x Γ(x)`, and negative ones
//! reflect.

use super::constants::{DIGAMMA_2, LN_PI, LN_SQRT_TAU, LOG_GAMMA_SERIES, STIRLING_SERIES};
use super::exponential::Exponential;
use super::expr::{Expr, Operand};
use super::logarithm::{Spare, wide_log};
use super::trigonometry::sin_cos_pi;
use super::wide::Wide;
use crate::ir::Type;

/// Stirling's series starts here.
const LARGE: u8 = 8;

/// `log |x|`.
fn log_of(x: Wide) -> Wide {
    wide_log(x.high.abs(), Spare::Many).plus_low(x.low / x.high).normalised()
}

fn stirling(a: Expr) -> Wide {
    let log = wide_log(a, Spare::Many).normalised();
    // `a (log(a) - 1)` overflows only where the result does.
    let leading = Wide::exactly(a) * (log + Wide::exactly((-1.0).like(a)));
    let rest = (log * Wide::exactly((-0.5).like(a))).plus(Wide::constant(&LN_SQRT_TAU, a));
    let inverse = a.at_most(1e30).reciprocal();
    (leading + rest) + Wide::exactly(inverse * (inverse * inverse).polynomial(&STIRLING_SERIES))
}

/// For `a` from -1/2 to [`LARGE`].
fn by_recurrence(a: Expr) -> Wide {
    let whole = a.nearest_whole();
    let t = a - whole;
    let slope = Wide::constant(&DIGAMMA_2, a) + Wide::product(t, t.polynomial(&LOG_GAMMA_SERIES));
    let above = (1..LARGE - 1).map(f64::from).fold(Wide::exactly(1.0.like(a)), |product, k| {
        product * Wide::exactly((a - k).unless(whole.lt(k + 2.0), 1.0))
    });
    let below = Wide::ordered_sum(1.0.like(a), a.unless(whole.ne(0.0), 0.0)) * Wide::exactly(a);
    let is_below = whole.lt(2.0);
    let log = log_of(above.unless(is_below, below));
    (slope * Wide::exactly(t)).plus(log.unless(is_below, -log))
}

/// `log |Γ(x)|`, for a finite `x` that is no pole.
fn wide_log_gamma(x: Expr) -> Wide {
    let is_reflected = x.lt(-0.5);
    let a = x.negated_if(is_reflected);
    let direct = a.ge(f64::from(LARGE)).either(|| stirling(a).parts(), || by_recurrence(a).parts());
    // Γ(x) Γ(-x) = -π / (x sin(πx))
    let reflected = || {
        let log = log_of(Wide::product(a, sin_cos_pi(a)[0]));
        Wide::constant(&LN_PI, x).plus(-log).plus(-Wide::from(direct)).parts()
    };
    is_reflected.branch(reflected, direct).into()
}

fn is_pole(x: Expr) -> Expr {
    x.le(0.0) & x.is_whole()
}

/// Whether `Γ(x)` is negative, for an `x` that is no pole.
fn is_negative(x: Expr) -> Expr {
    x.lt(0.0) & !(x.floor() * 0.5).is_whole()
}

/// `log |Γ(x)|`, and the sign of `Γ(x)` as an `I32`, which is 0 if it has none.
pub fn log_gamma(x: Expr) -> [Expr; 2] {
    let log = wide_log_gamma(x).rounded();
    // An overflow on the way leaves a NaN.
    let log = log.unless(is_pole(x) | log.is_nan() & !x.is_nan(), f64::INFINITY);
    let sign = is_negative(x).to(Type::I32) | 1;
    [log, sign.unless(is_pole(x) | x.is_nan(), 0)]
}

pub fn gamma(x: Expr) -> Expr {
    // Beyond this even an f64 has overflowed.
    let log = wide_log_gamma(x.at_most(200.0));
    let magnitude = Exponential::of(Wide::sum(log.high, log.low)).value();
    let at_pole = f64::INFINITY.like(x).with_sign_of(x).unless(x.ne(0.0), f64::NAN);
    magnitude.negated_if(is_negative(x)).unless(is_pole(x), at_pole)
}
