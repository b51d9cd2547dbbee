//! The floats of eight bits and fewer, from the tables in AMD's guides.
//!
//! Rounding looks a value up among all those of a format, so it has nothing in common with the
//! compiler's arithmetic on bits.

use wavelift_target::NarrowFloat::{self, *};

use super::format::power_of_two;

/// The bits of the exponent and of the significand, the bias, and the largest value.
fn parameters(format: NarrowFloat) -> (u32, u32, i32, f64) {
    match format {
        E4M3 => (4, 3, 7, 448.0),
        E5M2 => (5, 2, 15, 57344.0),
        E4M3Fnuz => (4, 3, 8, 240.0),
        E5M2Fnuz => (5, 2, 16, 57344.0),
        E2M3 => (2, 3, 1, 7.5),
        E3M2 => (3, 2, 3, 28.0),
        E2M1 => (2, 1, 1, 6.0),
        E8M0 => unreachable!("no instruction converts scales"),
    }
}

/// The value of a code with no sign, if the format went on for ever.
fn magnitude(format: NarrowFloat, code: u32) -> f64 {
    let (_, digits, bias, _) = parameters(format);
    let fraction = f64::from(code % (1 << digits)) / f64::from(1 << digits);
    match (code >> digits) as i32 {
        0 => fraction * power_of_two(1 - bias),
        exponent => (1.0 + fraction) * power_of_two(exponent - bias),
    }
}

/// The value of the low bits of `code`.
pub(crate) fn widen(format: NarrowFloat, code: u32) -> f64 {
    let (exponent, digits, _, largest) = parameters(format);
    let sign = 1 << (exponent + digits);
    let (value, is_negative) = (magnitude(format, code % sign), code & sign != 0);
    let value = match format {
        E4M3Fnuz | E5M2Fnuz if is_negative && value == 0.0 => return f64::NAN,
        E5M2 if value == 65536.0 => f64::INFINITY,
        _ if value > largest => return f64::NAN,
        _ => value,
    };
    if is_negative { -value } else { value }
}

/// The code for `x`: the nearest, or with a seed either neighbour. `saturates` is `FP16_OVFL`.
pub(crate) fn narrow(format: NarrowFloat, x: f64, seed: Option<u32>, saturates: bool) -> u32 {
    let (exponent, digits, _, largest) = parameters(format);
    let sign = 1 << (exponent + digits);
    let is_at_most = |code: u32| magnitude(format, code) <= x.abs();
    let bits = (0..=exponent + digits).rev();
    let below = bits.fold(0, |code, bit| code | u32::from(is_at_most(code | 1 << bit)) << bit);
    let [low, high] = [below, below + 1].map(|code| magnitude(format, code));
    let share = (x.abs() - low) / (high - low);
    let goes_up = match seed {
        None => share > 0.5 || share == 0.5 && below % 2 == 1,
        Some(seed) => {
            let lost = 23 - digits as i32;
            let sum = (share * power_of_two(lost)).floor() + f64::from(seed >> (32 - lost));
            sum >= power_of_two(lost)
        }
    };
    let code = below + u32::from(goes_up);
    let is_beyond = x.is_nan() || magnitude(format, code) > largest;
    let code = match (format, is_beyond, saturates && !x.is_nan()) {
        (E4M3Fnuz | E5M2Fnuz, ..) if code == 0 && !x.is_nan() => return 0,
        (_, false, _) => code,
        (E4M3Fnuz | E5M2Fnuz, _, false) => return 0x80,
        (E4M3, _, true) => 0x7e,
        (E5M2, _, true) => 0x7b,
        (E5M2, ..) if !x.is_nan() => 0x7c,
        _ => sign - 1,
    };
    code | if x.is_sign_negative() { sign } else { 0 }
}

/// The factor that the low byte of `exponent` stands for.
pub(crate) fn scale(exponent: u32) -> f64 {
    match exponent as u8 {
        0xff => f64::NAN,
        exponent => power_of_two(i32::from(exponent) - 127),
    }
}

/// The next state of the generator of seeds.
pub(crate) fn stir(seed: u32) -> u32 {
    (seed << 1) ^ ((seed >> 31) * 197)
}
