//! Float arithmetic on values of any format, held in `f64`.
//!
//! A result is either already rounded or close enough that rounding it once more, to the format,
//! gives the correctly rounded answer.

use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float, Round};

use super::format::{Format, Mode, Rounding, exponent, is_signalling, power_of_two};
use crate::random::scramble;

/// What a float operation depends on besides its operands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Floats {
    pub format: Format,
    pub mode: Mode,
    /// Decides which way approximate instructions err.
    pub seed: u64,
}

pub(super) fn soft(x: f64) -> Double {
    Double::from_bits(x.to_bits().into())
}

pub(super) fn hard(x: Double) -> f64 {
    f64::from_bits(x.to_bits() as u64)
}

impl Floats {
    pub(super) fn soft_rounding(self) -> Round {
        match self.mode.rounding(self.format) {
            Rounding::Nearest => Round::NearestTiesToEven,
            Rounding::Up => Round::TowardPositive,
            Rounding::Down => Round::TowardNegative,
            Rounding::TowardZero => Round::TowardZero,
        }
    }

    fn is_directed(self) -> bool {
        self.mode.rounding(self.format) != Rounding::Nearest
    }

    /// `x` as a register would hold it.
    pub fn round(self, x: f64) -> f64 {
        self.format.widen(self.mode.write(self.format, x))
    }

    pub fn add(self, a: f64, b: f64) -> f64 {
        if self.is_directed() { self.fma(a, 1.0, b) } else { a + b }
    }

    pub fn mul(self, a: f64, b: f64) -> f64 {
        if self.is_directed() {
            hard(soft(a).mul_r(soft(b), self.soft_rounding()).value)
        } else {
            a * b
        }
    }

    pub fn fma(self, a: f64, b: f64, c: f64) -> f64 {
        if self.is_directed() {
            return hard(soft(a).mul_add_r(soft(b), soft(c), self.soft_rounding()).value);
        }
        if self.format == Format::F64 {
            return a.mul_add(b, c);
        }
        // The product is exact. Rounding the sum to odd keeps it off the ties of the next rounding.
        let product = a * b;
        let sum = product + c;
        let from_c = sum - product;
        let error = (product - (sum - from_c)) + (c - from_c);
        match sum {
            _ if !sum.is_finite() || error == 0.0 || sum.to_bits() & 1 == 1 => sum,
            _ if error > 0.0 => sum.next_up(),
            _ => sum.next_down(),
        }
    }

    /// The unfused multiply-add, which flushes subnormals in every mode.
    pub fn mad(self, a: f64, b: f64, c: f64) -> f64 {
        let flush = |x| self.format.flush(x);
        let product = flush(self.round(self.mul(flush(a), flush(b))));
        flush(self.round(self.add(product, flush(c))))
    }

    pub fn ldexp(self, x: f64, n: f64) -> f64 {
        // A narrow format must not overflow or vanish before its own rounding.
        let limit = if self.format == Format::F64 { 4096.0 } else { 512.0 };
        hard(soft(x).scalbn_r(n.clamp(-limit, limit) as i32, self.soft_rounding()))
    }

    pub fn fract(self, x: f64) -> f64 {
        let below_one = 1.0 - power_of_two(-self.format.mantissa() - 1);
        let fraction = self.add(x, -x.floor());
        if fraction > below_one { below_one } else { fraction }
    }

    /// The minimum, to which a quiet NaN loses. The mode decides about a signalling one.
    pub fn min(self, a: f64, b: f64) -> f64 {
        self.number_among(a, b).unwrap_or_else(|| minimum(a, b))
    }

    /// The maximum, likewise.
    pub fn max(self, a: f64, b: f64) -> f64 {
        self.number_among(a, b).unwrap_or_else(|| maximum(a, b))
    }

    fn number_among(self, a: f64, b: f64) -> Option<f64> {
        match (a.is_nan(), b.is_nan()) {
            (false, false) => None,
            _ if self.mode.has(Mode::HONOURS_SIGNALLING)
                && (is_signalling(a) || is_signalling(b)) =>
            {
                Some(f64::NAN)
            }
            (true, _) => Some(b),
            _ => Some(a),
        }
    }

    pub fn median(self, a: f64, b: f64, c: f64) -> f64 {
        if a.is_nan() || b.is_nan() || c.is_nan() {
            return self.min(self.min(a, b), c);
        }
        maximum(minimum(a, b), minimum(maximum(a, b), c))
    }

    /// What the transcendental unit makes of `function`. For f32 it flushes subnormals in every
    /// mode.
    pub fn approximate(self, x: f64, function: fn(f64) -> f64) -> f64 {
        let flush = |x| if self.format == Format::F32 { self.format.flush(x) } else { x };
        flush(self.inexact(x, function(flush(x))))
    }

    /// One of the two floats around `exact`, the same one for the same seed and input. An f64 is
    /// off by up to the 2^29 units that AMD's guides allow, and half of the time by all of them.
    pub fn inexact(self, input: f64, exact: f64) -> f64 {
        let nearest = self.format.round(exact, Rounding::Nearest);
        if !nearest.is_finite() || nearest == 0.0 {
            return nearest;
        }
        let choice = scramble(self.seed ^ scramble(input.to_bits()));
        let up = choice & 1 == 1;
        if self.format == Format::F64 {
            // One unit is left for the rounding that `exact` has had.
            const WORST: u64 = (1 << 29) - 1;
            let units = if choice & 2 == 0 { WORST } else { choice >> 2 & WORST };
            let unit = exact.abs().next_up() - exact.abs();
            let error = units as f64 * unit;
            return if up { exact + error } else { exact - error };
        }
        self.format.round(exact, if up { Rounding::Up } else { Rounding::Down })
    }
}

/// IEEE 754's minimum: a NaN wins, and -0 is below +0.
pub(super) fn minimum(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { std::cmp::min_by(a, b, f64::total_cmp) }
}

/// IEEE 754's maximum.
pub(super) fn maximum(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { std::cmp::max_by(a, b, f64::total_cmp) }
}

/// A significand from 0.5 up to 1 and an exponent. Zeros, infinities and NaN stay as they are.
pub(super) fn frexp(x: f64) -> (f64, i32) {
    if x == 0.0 || !x.is_finite() {
        return (x, 0);
    }
    let (normal, shift) = if x.is_subnormal() { (x * power_of_two(64), 64) } else { (x, 0) };
    let significand = f64::from_bits(normal.to_bits() & !(0x7ff << 52) | 1022 << 52);
    (significand, exponent(normal) + 1 - shift)
}

/// The sine of an angle in turns, exact at every quarter turn.
pub(super) fn sine_of_turns(turns: f64) -> f64 {
    let x = turns - turns.round();
    let x = if x.abs() > 0.25 { 0.5f64.copysign(x) - x } else { x };
    if turns == 0.0 { turns } else { (x * std::f64::consts::TAU).sin() }
}

/// `v_trig_preop_f64`: the 53 bits of 2/π that step `segment` of reducing the angle `x` needs.
pub(super) fn segment_of_two_over_pi(x: f64, segment: f64) -> f64 {
    const BITS_HELD: i32 = 1201;
    const FRACTION: [u64; 19] = [
        0xa2f9_836e_4e44_1529,
        0xfc27_57d1_f534_ddc0,
        0xdb62_9599_3c43_9041,
        0xfe51_63ab_debb_c561,
        0xb724_6e3a_424d_d2e0,
        0x0649_2eea_09d1_921c,
        0xfe1d_eb1c_b129_a73e,
        0xe882_35f5_2ebb_4484,
        0xe99c_7026_b45f_7e41,
        0x3991_d639_8353_39f4,
        0x9c84_5f8b_bdf9_283b,
        0x1ff8_97ff_de05_980f,
        0xef2f_118b_5a0a_6d1f,
        0x6d36_7ecf_27cb_09b7,
        0x4f46_3f66_9e5f_ea2d,
        0x7527_bac7_ebe5_f17b,
        0x3d07_39f7_8a52_92ea,
        0x6bfb_5fb1_1f8d_5d08,
        0x5603_3046_fc7b_6bab,
    ];
    let bit =
        |n: i32| if n < BITS_HELD { FRACTION[n as usize / 64] >> (63 - n % 64) & 1 } else { 0 };
    let first = (segment as i32 & 31) * 53 + (exponent(x) - 54).max(0);
    let bits = (first..first + 53).fold(0, |bits, n| bits << 1 | bit(n));
    let scale = -53 - first + if exponent(x) >= 945 { 128 } else { 0 };
    hard(soft(bits as f64).scalbn_r(scale, Round::TowardZero))
}

/// The bit that stands for the class of `x` in the mask of `v_cmp_class`.
pub(super) fn class_bit(format: Format, x: f64) -> u32 {
    let size = match x {
        _ if x.is_nan() => return u32::from(!is_signalling(x)),
        _ if x.is_infinite() => 3,
        _ if format.is_subnormal(x) => 1,
        0.0 => 0,
        _ => 2,
    };
    if x.is_sign_negative() { 5 - size } else { 6 + size }
}
