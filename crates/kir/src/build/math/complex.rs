//! Functions of a complex number, with the branch cuts and special values of C's Annex G.
//!
//! The circular functions are the hyperbolic ones, turned by a quarter. The formulas for the inverses
//! and the tangent are from Kahan's "Branch cuts for complex elementary functions".

use std::f64::consts::{FRAC_PI_2, LN_2};

use super::exact::frexp;
use super::exponential::{self, Exponential, ONE_SIDED};
use super::expr::{Expr, Operand};
use super::logarithm::{self, HUGE, Spare, or_special, wide_log};
use super::power::length;
use super::trigonometry::{self, atan2, sin_cos};
use super::wide::Wide;
use super::{constants, widened};
use crate::Builder;
use crate::ir::Binary::{AShr, MaxNum};
use crate::ir::Value;

/// The function that C has under this name with a `c` in front.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ComplexFunction {
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tan,
    Sinh,
    Cosh,
    Tanh,
    Asin,
    Acos,
    Atan,
    Asinh,
    Acosh,
    Atanh,
}

/// The real and the imaginary part.
type Complex<'a> = [Expr<'a>; 2];

impl Builder {
    /// `function` of the number with this real and imaginary part.
    pub fn complex_math(&mut self, function: ComplexFunction, z: [Value; 2]) -> [Value; 2] {
        let ty = self.ty(z[0]);
        self.formula(z, |z| evaluate(function, z.map(widened)).map(|part| part.to(ty)))
    }

    /// The quotient of two complex numbers, with no overflow on the way.
    pub fn complex_quotient(&mut self, [a, b]: [Value; 2], [c, d]: [Value; 2]) -> [Value; 2] {
        let ty = self.ty(a);
        self.formula([a, b, c, d], |parts| {
            let [a, b, c, d] = parts.map(widened);
            quotient([a, b], [c, d]).map(|part| part.to(ty))
        })
    }
}

fn evaluate(function: ComplexFunction, z: Complex) -> Complex {
    match function {
        ComplexFunction::Sqrt => sqrt(z),
        ComplexFunction::Exp => exp(z),
        ComplexFunction::Log => [log_modulus(z), atan2(z[1], z[0])],
        ComplexFunction::Sinh => sinh(z),
        ComplexFunction::Cosh => cosh(z),
        ComplexFunction::Tanh => tanh(z),
        ComplexFunction::Sin => over_i(sinh(times_i(z))),
        ComplexFunction::Cos => cosh(times_i(z)),
        ComplexFunction::Tan => over_i(tanh(times_i(z))),
        ComplexFunction::Asin => asin_acos(z)[0],
        ComplexFunction::Acos => asin_acos(z)[1],
        ComplexFunction::Atan => over_i(atanh(times_i(z))),
        ComplexFunction::Asinh => times_i(asin_acos(over_i(z))[0]),
        ComplexFunction::Acosh => {
            let [angle, log] = asin_acos(z)[1];
            [log.abs(), angle.with_sign_of(z[1])]
        }
        ComplexFunction::Atanh => atanh(z),
    }
}

fn times_i([x, y]: Complex) -> Complex {
    [-y, x]
}

fn over_i([x, y]: Complex) -> Complex {
    [y, -x]
}

/// A number with one infinite part is infinite, even if the other is NaN.
fn is_infinite([x, y]: Complex) -> Expr {
    x.is_infinite() | y.is_infinite()
}

/// The size of the larger part.
fn larger([x, y]: Complex) -> Expr {
    x.abs().binary(MaxNum, y.abs())
}

/// `a * b + c * d`, in twice the precision.
fn dot<'a>([a, b]: [Expr<'a>; 2], [c, d]: [Expr<'a>; 2]) -> Wide<'a> {
    Wide::product(a, b).plus(Wide::product(c, d))
}

fn sqrt([x, y]: Complex) -> Complex {
    let half = frexp(larger([x, y]))[1].binary(AShr, 1);
    let [a, b] = [x, y].map(|part| part.abs().ldexp(half * -2));
    let large = ((a + length(a, &[b])) * 0.5).sqrt().ldexp(half).unless(y.is_infinite(), y.abs());
    let small = (y.abs() / (large * 2.0)).unless(large.eq(0.0), 0.0);
    let small = small.unless(y.is_infinite(), large);
    [large.unless(x.lt(0.0), small), small.unless(x.lt(0.0), large).with_sign_of(y)]
}

fn log_modulus(z: Complex) -> Expr {
    // Near the unit circle nothing is scaled, so no multiple of log(2) cancels.
    let exponent = larger(z).exponent(0.625);
    let [x, y] = z.map(|part| part.ldexp(-exponent));
    let square = dot([x, x], [y, y]).normalised();
    let log = wide_log(square.high, Spare::Few).plus_low(square.low * square.high.reciprocal());
    let scale = Wide::exactly((exponent * 2).to(x.ty())) * Wide::constant(&constants::LN_2, x);
    let log = or_special(scale.plus(log).rounded() * 0.5, x.abs() + y.abs());
    log.unless(is_infinite(z), f64::INFINITY)
}

/// `e^x * factor * 2^exponent`, which overflows only if that product does.
fn growing<'a>(x: Expr<'a>, factor: Expr<'a>, exponent: i64) -> Expr<'a> {
    let mut power = Exponential::within(Wide::exactly(x), x.by_type(200.0, 1460.0));
    let [significand, scale] = frexp(factor);
    power.exponent = power.exponent + scale + exponent;
    power.times(significand).with_sign_of(factor)
}

fn exp([x, y]: Complex) -> Complex {
    let [sine, cosine] = sin_cos(y.unless(x.eq(f64::NEG_INFINITY) & !y.is_finite(), 0.0));
    let re = growing(x, cosine, 0).unless(x.eq(f64::INFINITY) & !y.is_finite(), x);
    [re, growing(x, sine, 0).unless(y.eq(0.0), y)]
}

/// `cosh(x) * factor`. A zero stays one, whatever `x` is.
fn cosh_times<'a>(x: Expr<'a>, factor: Expr<'a>) -> Expr<'a> {
    let near = exponential::cosh(x) * factor;
    near.unless(x.abs().gt(ONE_SIDED), growing(x.abs(), factor, -1)).unless(factor.eq(0.0), factor)
}

/// `sinh(x) * factor`. A zero on either side stays one.
fn sinh_times<'a>(x: Expr<'a>, factor: Expr<'a>) -> Expr<'a> {
    let (a, near) = (x.abs(), exponential::sinh(x.abs()) * factor);
    let product = near.unless(a.gt(ONE_SIDED), growing(a, factor, -1));
    product.unless(a.eq(0.0) | factor.eq(0.0), 0.0).with_sign_of(factor).negated_if(x.is_minus())
}

fn sinh([x, y]: Complex) -> Complex {
    let [sine, cosine] = sin_cos(y);
    [sinh_times(x, cosine).unless(x.is_infinite() & !y.is_finite(), x), cosh_times(x, sine)]
}

fn cosh([x, y]: Complex) -> Complex {
    let [sine, cosine] = sin_cos(y);
    [cosh_times(x, cosine).unless(x.is_infinite() & !y.is_finite(), x.abs()), sinh_times(x, sine)]
}

fn tanh([x, y]: Complex) -> Complex {
    let t = trigonometry::tan(y.unless(x.is_infinite() & !y.is_finite(), 0.0));
    let (secant_square, s) = (t.fma(t, 1.0), exponential::sinh(x));
    let divisor = (secant_square * s).fma(s, 1.0);
    let is_far = x.abs().gt(ONE_SIDED) & !t.is_nan();
    let re = secant_square * s * exponential::cosh(x) / divisor;
    let re = re.unless(is_far, 1.0.like(x).with_sign_of(x)).unless(x.eq(0.0), x);
    let im = (t / divisor).unless(is_far, growing(x.abs() * -2.0, t / secant_square, 2));
    [re, im.unless(y.eq(0.0), y)]
}

/// The arcsine and the arccosine, whose imaginary parts differ only in sign.
fn asin_acos([x, y]: Complex) -> [Complex; 2] {
    let far = || [y.abs(), y.abs(), x, log_modulus([x, y]) + LN_2];
    let near = || {
        let ([a, b], [c, d]) = (sqrt([-x + 1.0, y.abs()]), sqrt([x + 1.0, y.abs()]));
        // The angle of the point `(c, a)` is half of the arccosine.
        [a.fma(c, b * d), a, c, logarithm::asinh(a.fma(d, b * c))]
    };
    let is_far = larger([x, y]).gt(HUGE);
    let [adjacent, rise, run, log] = is_far.either(far, near);
    let acos = atan2(rise, run) * x.pick(is_far, 1.0, 2.0);
    [
        [atan2(x, adjacent).unless(x.eq(0.0), x), log.with_sign_of(y)],
        [acos.unless(x.eq(0.0), FRAC_PI_2), log.with_sign_of(-y)],
    ]
}

fn atanh([x, y]: Complex) -> Complex {
    let (a, rest) = (x.abs(), -x.abs() + 1.0);
    let far = || {
        let modulus = length(a * 0.5, &[y * 0.5]);
        let re = (a * 0.25 / modulus / modulus).unless(modulus.is_infinite(), 0.0);
        [re, x.pick(y.is_nan() | x.is_nan() & y.is_finite(), f64::NAN, FRAC_PI_2)]
    };
    let near = || {
        let re = logarithm::log1p(a * 4.0 / rest.fma(rest, y * y)) * 0.25;
        // Beside the pole, the square of `y` may vanish.
        let is_at_pole = rest.eq(0.0) & y.abs().lt(HUGE.recip());
        let re = re.unless(is_at_pole, (-logarithm::log(y.abs()) + LN_2) * 0.5);
        [re, atan2(y * 2.0, rest.fma(a + 1.0, -y * y)) * 0.5]
    };
    let [re, im] = larger([x, y]).gt(HUGE * HUGE).either(far, near);
    [re.unless(a.eq(0.0), 0.0).with_sign_of(x), im.with_sign_of(y)]
}

/// A number near 1 and an exponent. An infinite number keeps its direction, and gets an exponent
/// beyond those of all floats.
fn scaled<'a>(z: Complex<'a>) -> (Complex<'a>, Expr<'a>) {
    let exponent = frexp(larger(z))[1];
    let part = |part: Expr<'a>| {
        let unit = part.pick(part.is_infinite(), 1.0, 0.0).with_sign_of(part);
        part.ldexp(-exponent).unless(is_infinite(z), unit)
    };
    (z.map(part), exponent.unless(is_infinite(z), 1 << 12))
}

fn quotient<'a>(top: Complex<'a>, bottom: Complex<'a>) -> Complex<'a> {
    let (([a, b], up), ([c, d], down)) = (scaled(top), scaled(bottom));
    let square = c.fma(c, d * d).unless(is_infinite(top) & is_infinite(bottom), f64::NAN);
    let infinity = f64::INFINITY.like(c).with_sign_of(c);
    [(dot([a, c], [b, d]), top[0]), (dot([b, c], [-a, d]), top[1])].map(|(product, own)| {
        product.rounded().over(square).ldexp(up - down).unless(square.eq(0.0), own * infinity)
    })
}
