//! The functions whose results are exact: the parts of a float, its neighbours, and remainders.
//!
//! Those that use an exponent take an `F32` or an `F64`. The others take any float.

use super::expr::{Expr, Operand, iterate};
use crate::ir::Binary::{self, MaxNum, MinNum, SMax};
use crate::ir::{Compound, Type, Unary};

/// C's `frexp`: a significand from a half to 1, and an `I32`. What has neither stays, with 0.
pub fn frexp(x: Expr) -> [Expr; 2] {
    [Compound::Mantissa, Compound::Exponent].map(|part| x.build(|b| b.compound(part, &[x.value])))
}

/// The exponent as an `I32`: the least for 0, and the greatest for an infinity or NaN.
pub fn ilogb(x: Expr) -> Expr {
    let exponent = (frexp(x)[1] - 1).unless(x.eq(0.0), i64::from(i32::MIN));
    exponent.unless(!x.is_finite(), i64::from(i32::MAX))
}

pub fn logb(x: Expr) -> Expr {
    let exponent = (frexp(x)[1] - 1).to(x.ty());
    exponent.unless(x.eq(0.0), f64::NEG_INFINITY).unless(!x.is_finite(), x.abs())
}

/// `x * 2^y`, where `y` loses its fraction.
pub fn scalb<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    let factor = y.pick(y.lt(0.0), 0.0, f64::INFINITY).unless(y.is_nan(), y);
    x.ldexp(y.to(Type::I32)).unless(!y.is_finite(), x * factor)
}

/// C's `modf`: the fraction and the whole part, both with the sign of `x`.
pub fn modf(x: Expr) -> [Expr; 2] {
    let whole = x.unary(Unary::Truncate);
    [(x - whole).unless(x.is_infinite(), 0.0).with_sign_of(x), whole]
}

/// OpenCL's `fract`: what `x` has above its floor, which never rounds up to 1, and that floor.
pub fn fract(x: Expr) -> [Expr; 2] {
    let fraction = x.build(|b| b.compound(Compound::Fraction, &[x.value]));
    [fraction.unless(x.is_infinite() | x.eq(0.0), 0.0.like(x).with_sign_of(x)), x.floor()]
}

/// The nearest integer, with a tie rounded away from zero.
pub fn round(x: Expr) -> Expr {
    let whole = x.unary(Unary::Truncate);
    whole + x.pick((x - whole).abs().ge(0.5), 1.0, 0.0).with_sign_of(x)
}

pub fn next_after<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    // From a zero, the way is outward on the side of `y`.
    let start = x.unless(x.eq(0.0), x.with_sign_of(y));
    let is_inward = x.ne(0.0) & (x.lt(y) ^ x.gt(0.0));
    let next = start.stepped(is_inward.to(Type::I32) | 1);
    next.unless(x.eq(y), y).unless(x.is_nan() | y.is_nan(), x + y)
}

/// `x - y` if that is positive, and otherwise 0.
pub fn positive_difference<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    (x - y).unless(x.le(y), 0.0)
}

/// `Minimum` or `Maximum`, to which every NaN loses.
pub fn among_numbers<'a>(op: Binary, x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    let x = x.unless(x.is_nan(), y);
    x.binary(op, y.unless(y.is_nan(), x))
}

/// The one that is further from 0, or else the greater.
pub fn max_magnitude<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    x.binary(MaxNum, y).unless(x.abs().gt(y.abs()), x).unless(x.abs().lt(y.abs()), y)
}

/// The one that is nearer to 0, or else the lesser.
pub fn min_magnitude<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    x.binary(MinNum, y).unless(x.abs().lt(y.abs()), x).unless(x.abs().gt(y.abs()), y)
}

/// C's `fmod`, which is exact. Each round of the long division takes off as many bits of the
/// quotient as one float holds.
pub fn remainder<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    let divisor = y.abs();
    let first = x.abs().unless(!(x.is_finite() & divisor.gt(0.0)), f64::NAN);
    let reach = divisor.exponent(1.0) + x.by_type(22, 51);
    let [rest] = iterate(
        [first],
        |[rest]| rest.ge(divisor),
        |[rest]| {
            let unit = divisor.ldexp((rest.exponent(1.0) - reach).binary(SMax, 0));
            let left = (-(rest / unit).unary(Unary::Truncate)).fma(unit, rest);
            // The quotient may have been rounded up to a whole number.
            [left.unless(left.lt(0.0), left + unit)]
        },
    );
    rest.with_sign_of(x)
}

/// C's `remquo`: what is left beside the nearest multiple of `y`, and the quotient's sign and low
/// seven bits. Taking off multiples of `128 y` changes neither.
pub fn remquo<'a>(x: Expr<'a>, y: Expr<'a>) -> [Expr<'a>; 2] {
    let divisor = y.abs();
    let rest = remainder(x.abs(), divisor * 128.0);
    let guess = (rest / divisor).floor();
    let left = (-guess).fma(divisor, rest).unless(guess.eq(0.0), rest);
    // The quotient may have been rounded up to a whole number.
    let is_over = left.lt(0.0);
    let (left, below) = (left.unless(is_over, left + divisor), guess.to(Type::I32));
    let below = below.unless(is_over, below - 1);
    let goes_up = left.gt(divisor - left) | left.eq(divisor - left) & (below & 1).ne(0);
    let quotient = below.unless(goes_up, below + 1) & 127;
    [
        left.unless(goes_up, left - divisor).negated_if(x.is_minus()),
        quotient.negated_if(x.is_minus() ^ y.is_minus()),
    ]
}
