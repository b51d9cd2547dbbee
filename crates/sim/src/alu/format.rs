//! Float formats and the mode register: the way between a register's bits and an `f64`.
//!
//! An `f64` holds every value of every format, signalling NaNs included, so each float operation is
//! written once, on `f64`, and rounded here.

use wavelift_isa::Type;

/// A binary floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    F16,
    Bf16,
    F32,
    F64,
}

/// A direction of rounding, in the order of the mode register's codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    Nearest,
    Up,
    Down,
    TowardZero,
}

impl Format {
    /// The format of an operand that is one float.
    pub fn of(ty: Type) -> Option<Format> {
        match ty {
            Type::F16 => Some(Format::F16),
            Type::Bf16 => Some(Format::Bf16),
            Type::F32 => Some(Format::F32),
            Type::F64 => Some(Format::F64),
            _ => None,
        }
    }

    /// The stored bits of the significand.
    pub const fn mantissa(self) -> i32 {
        [10, 7, 23, 52][self as usize]
    }

    pub const fn bias(self) -> i32 {
        [15, 127, 127, 1023][self as usize]
    }

    pub const fn sign(self) -> u64 {
        [1 << 15, 1 << 15, 1 << 31, 1 << 63][self as usize]
    }

    const fn infinity(self) -> u64 {
        (2 * self.bias() as u64 + 1) << self.mantissa()
    }

    pub fn is_subnormal(self, x: f64) -> bool {
        x != 0.0 && x.abs() < power_of_two(1 - self.bias())
    }

    /// `x`, or a zero of its sign if it is subnormal.
    pub fn flush(self, x: f64) -> f64 {
        if self.is_subnormal(x) { 0f64.copysign(x) } else { x }
    }

    /// The value of the low bits of `bits`.
    #[inline]
    pub fn widen(self, bits: u64) -> f64 {
        let magnitude = bits & (self.sign() - 1);
        match self {
            Format::F64 => return f64::from_bits(bits),
            Format::F32 if magnitude <= self.infinity() => {
                return f32::from_bits(bits as u32).into();
            }
            _ => {}
        }
        let aligned = magnitude << (52 - self.mantissa());
        let value = if magnitude >= self.infinity() {
            aligned | Format::F64.infinity()
        } else {
            (f64::from_bits(aligned) * power_of_two(1023 - self.bias())).to_bits()
        };
        f64::from_bits(value | u64::from(bits & self.sign() != 0) << 63)
    }

    /// The bits of `x`, rounded. A NaN becomes quiet.
    #[inline]
    pub fn narrow(self, x: f64, rounding: Rounding) -> u64 {
        let (mantissa, bias) = (self.mantissa(), self.bias());
        let sign = if x.is_sign_negative() { self.sign() } else { 0 };
        if !x.is_finite() {
            let payload = x.to_bits() << 12 >> (64 - mantissa);
            return sign | self.infinity() | payload | u64::from(x.is_nan()) << (mantissa - 1);
        }
        match (self, rounding) {
            (Format::F64, _) => return x.to_bits(),
            (Format::F32, Rounding::Nearest) => return (x as f32).to_bits().into(),
            _ => {}
        }
        let exponent = exponent(x).max(1 - bias);
        let units = x.abs() * power_of_two(mantissa - exponent);
        let (units, largest) = match (rounding, sign != 0) {
            (Rounding::Nearest, _) => (units.round_ties_even(), self.infinity()),
            (Rounding::Up, false) | (Rounding::Down, true) => (units.ceil(), self.infinity()),
            _ => (units.floor(), self.infinity() - 1),
        };
        // The leading one of `units` adds the last unit to the exponent field.
        sign | ((((exponent + bias - 1) as u64) << mantissa) + units as u64).min(largest)
    }

    /// `x`, rounded to a value of this format.
    pub fn round(self, x: f64, rounding: Rounding) -> f64 {
        self.widen(self.narrow(x, rounding))
    }
}

/// 2 to the power of `n`, from -1022 to 1023.
pub(crate) const fn power_of_two(n: i32) -> f64 {
    f64::from_bits(((n + 1023) as u64) << 52)
}

/// The exponent field of `x`, less the bias.
pub(crate) const fn exponent(x: f64) -> i32 {
    (x.to_bits() >> 52 & 0x7ff) as i32 - 1023
}

pub(crate) const fn is_signalling(x: f64) -> bool {
    x.is_nan() && x.to_bits() >> 51 & 1 == 0
}

/// A wave's `MODE` register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode(pub u32);

impl Mode {
    /// Rounds to nearest and keeps subnormals.
    pub const IEEE: Mode = Mode(Mode::SUBNORMALS | Mode::CLAMPS_NAN | Mode::HONOURS_SIGNALLING);
    /// Rounds to nearest and flushes subnormals.
    pub const FLUSHING: Mode = Mode(Mode::IEEE.0 & !Mode::SUBNORMALS);
    const SUBNORMALS: u32 = 0xf0;
    pub const CLAMPS_NAN: u32 = 1 << 8;
    pub const HONOURS_SIGNALLING: u32 = 1 << 9;
    pub const SATURATES_F16: u32 = 1 << 23;

    /// Of each pair of two-bit fields, the first is for f32, and the second for f16 and f64.
    fn field(self, first: u32, format: Format) -> u32 {
        self.0 >> (first + if matches!(format, Format::F32 | Format::Bf16) { 0 } else { 2 }) & 3
    }

    /// [`Mode::IEEE`], but with this mode's treatment of subnormals.
    pub fn subnormals_alone(self) -> Mode {
        Mode(Mode::FLUSHING.0 | self.0 & Mode::SUBNORMALS)
    }

    pub fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }

    pub fn rounding(self, format: Format) -> Rounding {
        use Rounding::*;
        [Nearest, Up, Down, TowardZero][self.field(0, format) as usize]
    }

    /// Whether f32 rounds to nearest and keeps subnormals, as the host does.
    pub fn is_ieee_for_f32(self) -> bool {
        self.field(0, Format::F32) == 0 && self.field(4, Format::F32) == 3
    }

    pub fn flushes_results(self, format: Format) -> bool {
        self.field(4, format) & 2 == 0
    }

    /// The value that an instruction reads from `bits`.
    #[inline]
    pub fn read(self, format: Format, bits: u64) -> f64 {
        let x = format.widen(bits);
        if self.field(4, format) & 1 == 0 { format.flush(x) } else { x }
    }

    /// The bits that an instruction writes for `x`.
    #[inline]
    pub fn write(self, format: Format, x: f64) -> u64 {
        let bits = format.narrow(x, self.rounding(format));
        if self.flushes_results(format) && bits & format.infinity() == 0 {
            return bits & format.sign();
        }
        let overflowed = x.is_finite() && bits & !format.sign() == format.infinity();
        bits - u64::from(overflowed && format == Format::F16 && self.has(Mode::SATURATES_F16))
    }
}

#[cfg(test)]
mod tests {
    use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
    use rustc_apfloat::{Float, FloatConvert, Round};

    use super::*;
    use crate::random::Random;

    fn reference<To: Float>(x: f64, round: Round) -> u64
    where
        Double: FloatConvert<To>,
    {
        Double::from_bits(x.to_bits().into()).convert_r(round, &mut false).value.to_bits() as u64
    }

    #[test]
    fn every_16_bit_number_survives_widening() {
        for format in [Format::F16, Format::Bf16] {
            for bits in (0..=0xffff).filter(|&bits| !is_signalling(format.widen(bits))) {
                assert_eq!(format.narrow(format.widen(bits), Rounding::Nearest), bits);
            }
        }
    }

    #[test]
    fn narrowing_agrees_with_apfloat() {
        let mut random = Random::new(1);
        for _ in 0..20_000 {
            // Few significant bits make ties common.
            let significand = (random.bits() as i64 >> (36 + random.below(20))) as f64;
            let x = significand * power_of_two(random.below(320) as i32 - 190);
            for (ours, theirs) in [
                (Rounding::Nearest, Round::NearestTiesToEven),
                (Rounding::Up, Round::TowardPositive),
                (Rounding::Down, Round::TowardNegative),
                (Rounding::TowardZero, Round::TowardZero),
            ] {
                assert_eq!(Format::F16.narrow(x, ours), reference::<Half>(x, theirs), "{x:e}");
                assert_eq!(Format::Bf16.narrow(x, ours), reference::<BFloat>(x, theirs), "{x:e}");
                assert_eq!(Format::F32.narrow(x, ours), reference::<Single>(x, theirs), "{x:e}");
            }
        }
    }
}
