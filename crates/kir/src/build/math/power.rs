//! Powers, roots and the lengths of vectors.

use super::exact::frexp;
use super::exponential::Exponential;
use super::expr::{Expr, Operand, iterate};
use super::logarithm::{Spare, or_special, wide_log};
use super::wide::Wide;
use crate::ir::Binary::{MaxNum, SMax, SMin};
use crate::ir::{Type, Unary};

/// `x^n` by multiplication, for the few `n` at which that is as accurate as the general way.
fn small_power<'a>(x: Expr<'a>, n: Expr<'a>) -> Option<Expr<'a>> {
    Some(match n.known()? {
        -1.0 => 1.0.like(x) / x,
        0.0 => 1.0.like(x),
        1.0 => x,
        2.0 => x * x,
        3.0 => x * x * x,
        _ => return None,
    })
}

/// `|x|^y`, where the product of the logarithm and `y` is a number.
fn magnitude<'a>(x: Expr<'a>, y: Wide<'a>) -> Expr<'a> {
    let log = wide_log(x.abs(), Spare::Many).normalised();
    Exponential::of(Wide { high: or_special(log.high, x.abs()), ..log } * y).value()
}

/// Gives `|x|^y` its sign and its special values.
fn finish<'a>(magnitude: Expr<'a>, x: Expr<'a>, y: Expr<'a>, is_odd: Expr<'a>) -> Expr<'a> {
    let is_one = y.eq(0.0) | x.eq(1.0) | x.eq(-1.0) & !y.is_nan();
    let magnitude = magnitude.unless(is_one, 1.0);
    magnitude.unless(is_odd, magnitude.with_sign_of(x))
}

/// `x^y`, from a way to compute `|x|^y`.
pub fn pow_from<'a>(x: Expr<'a>, y: Expr<'a>, magnitude: impl FnOnce() -> Expr<'a>) -> Expr<'a> {
    small_power(x, y).unwrap_or_else(|| {
        let result = finish(magnitude(), x, y, y.is_whole() & !(y * 0.5).is_whole());
        result.unless(x.lt(0.0) & x.is_finite() & !y.is_whole(), f64::NAN)
    })
}

pub fn pow<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    pow_from(x, y, || magnitude(x, Wide::exactly(y)))
}

/// `e^(y log(x))`, with the special values of that formula.
pub fn powr<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    magnitude(x, Wide::exactly(y)).unless(x.lt(0.0), f64::NAN)
}

/// An integer as floats, exactly: an `I32` in any, and an `I64` in `F64`.
fn wide_integer(n: Expr, ty: Type) -> Wide {
    Wide::ordered_sum((n & !0x7ff).to(ty), (n & 0x7ff).to(ty))
}

/// `x^(1/n)` for an `I32` `n`.
pub fn root<'a>(x: Expr<'a>, n: Expr<'a>) -> Expr<'a> {
    let (degree, is_odd) = (wide_integer(n, x.ty()), (n & 1).ne(0));
    let high = degree.high.reciprocal();
    let low = (-high).fma(degree.low, (-high).fma(degree.high, 1.0)) * high;
    let root = magnitude(x, Wide { high, low });
    root.unless(is_odd, root.with_sign_of(x)).unless(n.eq(0) | x.lt(0.0) & !is_odd, f64::NAN)
}

/// `x^n` for an integer `n` of any width.
pub fn powi<'a>(x: Expr<'a>, n: Expr<'a>) -> Expr<'a> {
    let n = if n.ty() == Type::I64 { n } else { n.to(Type::I32) };
    small_power(x, n).unwrap_or_else(|| {
        let is_odd = (n & 1).ne(0);
        // Beyond 32 bits, every f32 but 1 and -1 has overflowed or vanished.
        let n = match n.ty() == Type::I64 && !x.is_double() {
            true => {
                n.binary(SMax, i64::from(i32::MIN)).binary(SMin, i64::from(i32::MAX)).to(Type::I32)
            }
            false => n,
        };
        let y = wide_integer(n, x.ty());
        finish(magnitude(x, y), x, y.high, is_odd)
    })
}

/// `x^n` for integers. A negative power is 0 unless `x` is 1 or -1.
pub fn integer_power<'a>(x: Expr<'a>, n: Expr<'a>) -> Expr<'a> {
    let ty = x.ty();
    let [x, n] = [x, n].map(|value| if ty == Type::I64 { value } else { value.to(Type::I32) });
    let step = |[power, square, bits]: [Expr<'a>; 3]| {
        [power.unless((bits & 1).ne(0), power * square), square * square, bits >> 1]
    };
    let mut state = [1.like(x), x, n];
    while state[2].known().is_some_and(|bits| bits > 0.0) {
        state = step(state);
    }
    if state[2].known() != Some(0.0) {
        state = iterate(state, |[.., bits]| bits.ne(0), step);
    }
    state[0].unless(n.lt(0) & x.ne(1) & x.ne(-1), 0).to(ty)
}

pub fn rsqrt(x: Expr) -> Expr {
    if x.is_double() {
        return 1.0.like(x) / x.sqrt();
    }
    // The rough operation flushes a subnormal argument.
    let is_tiny = x.is_below_normal();
    (x * x.pick(is_tiny, 2f64.powi(24), 1.0)).unary(Unary::RoughRsqrt)
        * x.pick(is_tiny, 4096.0, 1.0)
}

/// A rough root of a number near 1, and then Newton's iteration.
pub fn cbrt(x: Expr) -> Expr {
    const THIRD: f64 = 1.0 / 3.0;
    let exponent = (x.abs().exponent(1.0).to(Type::F32) * THIRD).nearest_whole().to(Type::I32);
    let m = x.abs().ldexp(exponent * -3);
    let mut root =
        (m.to(Type::F32).unary(Unary::RoughLog2) * THIRD).unary(Unary::RoughExp2).to(x.ty());
    for _ in 0..x.by_type(1, 2) {
        let square = Wide::product(root, root);
        let residual = (-root).fma(square.low, (-root).fma(square.high, m));
        root = residual.fma((square.high * 3.0).unary(Unary::RoughRcp), root);
    }
    x.unless(x.is_finite() & x.ne(0.0), root.ldexp(exponent).with_sign_of(x))
}

/// The sum of the squares, once the largest is scaled to near 1; the exponent that undoes the
/// scaling; and whether one is infinite, which outweighs a NaN.
fn scaled_squares<'a>(first: Expr<'a>, others: &[Expr<'a>]) -> [Expr<'a>; 3] {
    let largest = others.iter().fold(first.abs(), |largest, x| largest.binary(MaxNum, x.abs()));
    let exponent = frexp(largest)[1];
    let scaled = |x: Expr<'a>| x.ldexp(-exponent);
    let square = scaled(first) * scaled(first);
    let sum = others.iter().fold(square, |sum, &x| scaled(x).fma(scaled(x), sum));
    [sum, exponent, others.iter().fold(first.is_infinite(), |any, x| any | x.is_infinite())]
}

/// The Euclidean length of a vector, with no overflow on the way.
pub fn length<'a>(first: Expr<'a>, others: &[Expr<'a>]) -> Expr<'a> {
    let [sum, exponent, is_infinite] = scaled_squares(first, others);
    sum.sqrt().ldexp(exponent).unless(is_infinite, f64::INFINITY)
}

/// Its reciprocal.
pub fn inverse_length<'a>(first: Expr<'a>, others: &[Expr<'a>]) -> Expr<'a> {
    let [sum, exponent, is_infinite] = scaled_squares(first, others);
    rsqrt(sum).ldexp(-exponent).unless(is_infinite, 0.0)
}
