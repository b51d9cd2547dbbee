//! The three instructions that turn an approximate reciprocal into a correctly rounded quotient.
//!
//! AMD's pseudo-code for them contradicts itself about the direction of scaling. These follow the
//! one reading under which LLVM's sequence is correctly rounded, which the tests check.

use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::arithmetic::{Floats, frexp, hard, soft};
use super::format::{Format, exponent, power_of_two};

impl Floats {
    /// The power of two by which operands are moved out of harm's way.
    fn scale(self) -> i32 {
        if self.format == Format::F64 { 128 } else { 64 }
    }

    /// The exponent field that `x` has in a register.
    fn exponent_field(self, x: f64) -> i32 {
        (exponent(x) + self.format.bias()).clamp(0, 2 * self.format.bias() + 1)
    }

    /// `v_div_scale`: `x`, which is the numerator or the denominator, scaled if need be; and
    /// whether the quotient must be scaled back.
    pub fn div_scale(self, x: f64, denominator: f64, numerator: f64) -> (f64, bool) {
        if numerator == 0.0 || denominator == 0.0 {
            return (f64::NAN, false);
        }
        let (up, down) = (x * power_of_two(self.scale()), x * power_of_two(-self.scale()));
        let only = |which: f64, scaled: f64| (if x == which { scaled } else { x }, true);
        let (huge, tiny) = if self.format == Format::F64 { (768, 53) } else { (96, 23) };
        let is_tiny = |x: f64| x.abs() < power_of_two(1 - self.format.bias());
        if self.exponent_field(numerator) - self.exponent_field(denominator) >= huge {
            return only(denominator, up);
        }
        if self.format.is_subnormal(denominator) {
            return (up, false);
        }
        match (is_tiny(1.0 / denominator), is_tiny(numerator / denominator)) {
            (true, true) => only(denominator, down),
            (true, false) => (down, false),
            (false, true) => only(numerator, up),
            _ if self.exponent_field(numerator) <= tiny => (up, false),
            _ => (x, false),
        }
    }

    /// `v_div_fmas`: a fused multiply-add that undoes the scaling before it rounds.
    pub fn div_fmas(self, a: f64, b: f64, c: f64, scaled: bool) -> f64 {
        if !scaled {
            return self.fma(a, b, c);
        }
        let scale = if c.abs() >= 2.0 { self.scale() } else { -self.scale() };
        if self.format != Format::F64 {
            return self.fma(a, b, c) * power_of_two(scale);
        }
        let [a, b, c]: [Quad; 3] = [a, b, c].map(|x| soft(x).convert(&mut false).value);
        let sum = a.mul_add_r(b, c, Round::TowardZero);
        let odd = sum.value.to_bits() | u128::from(sum.status.contains(Status::INEXACT));
        let result: Double =
            Quad::from_bits(odd).scalbn(scale).convert_r(self.soft_rounding(), &mut false).value;
        hard(result)
    }

    /// `v_div_fixup`: the quotient with its sign, or the answer to a special case.
    pub fn div_fixup(self, quotient: f64, denominator: f64, numerator: f64) -> f64 {
        let ordinary = |x: f64| x.is_finite() && x != 0.0;
        if !ordinary(numerator) || !ordinary(denominator) {
            return numerator / denominator;
        }
        let vanishes = -self.format.bias() - self.format.mantissa();
        let magnitude = match quotient {
            _ if frexp(numerator).1 - frexp(denominator).1 < vanishes => 0.0,
            // Only an overflow on the way makes a NaN of ordinary operands.
            _ if quotient.is_nan() => f64::INFINITY,
            _ => quotient.abs(),
        };
        magnitude * numerator.signum() * denominator.signum()
    }
}
