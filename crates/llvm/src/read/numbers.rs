//! The spellings of integers and floats.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status, ppc};

use crate::{FloatKind, MAX_CONSTANT_BITS};

/// Every double has an exact decimal that is shorter, and reading takes quadratic time.
const LONGEST_FLOAT: usize = 1200;

fn hex(digits: &str) -> Option<u128> {
    u128::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

/// The bits of an integer, before they are cut to `width`.
pub(super) fn integer(word: &str, width: u32) -> Option<u128> {
    let (is_negative, magnitude) = if let Some(digits) = word.strip_prefix("u0x") {
        (false, hex(digits)?)
    } else if let Some(digits) = word.strip_prefix("s0x") {
        // Its highest set bit is its sign.
        let bits = hex(digits)?;
        let spare = bits.leading_zeros() % 128;
        (bits != 0, ((bits as i128) << spare >> spare).unsigned_abs())
    } else if let Some(digits) = word.strip_prefix('-') {
        (true, digits.parse().ok()?)
    } else {
        (false, word.parse().ok()?)
    };
    if is_negative { (width <= 128).then(|| magnitude.wrapping_neg()) } else { Some(magnitude) }
}

/// The words of an integer for which 128 bits are too few, cut to `width`.
pub(super) fn long_integer(word: &str, width: u32) -> Option<Box<[u32]>> {
    let (digits, radix) = match word.strip_prefix("u0x") {
        Some(digits) => (digits, 16),
        None => (word.strip_prefix('-').unwrap_or(word), 10),
    };
    let fits =
        (129..=MAX_CONSTANT_BITS).contains(&width) && (1..=width as usize).contains(&digits.len());
    let mut words = vec![0; fits.then(|| width.div_ceil(32) as usize)?];
    // Negating each digit negates the sum.
    let sign = if word.starts_with('-') { -1 } else { 1 };
    for digit in digits.chars() {
        let mut carry = sign * i64::from(digit.to_digit(radix)?);
        for word in &mut words {
            let sum = i64::from(*word) * i64::from(radix) + carry;
            (*word, carry) = (sum as u32, sum >> 32);
        }
    }
    *words.last_mut()? &= u32::MAX >> (width.next_multiple_of(32) - width);
    Some(words.into())
}

/// The bits of a float, if `text` is one that `kind` can hold. A decimal is rounded once.
pub(super) fn float(text: &str, kind: FloatKind) -> Option<u128> {
    if let Some(digits) = text.strip_prefix("f0x") {
        return hex(digits).filter(|_| digits.len() == kind.bits() as usize / 4);
    }
    if let Some(digits) = text.strip_prefix("0x").filter(|digits| !digits.contains('.')) {
        return older_hex(digits, kind);
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let is_number = unsigned.starts_with(|c: char| c.is_ascii_digit());
    if text.len() > LONGEST_FLOAT || (is_number && !unsigned.contains(['.', 'e', 'E'])) {
        return None;
    }
    let is_decimal = is_number && !unsigned.starts_with("0x");
    match kind {
        FloatKind::Float if is_decimal => {
            text.parse::<f32>().ok().filter(|it| it.is_finite()).map(|it| it.to_bits().into())
        }
        FloatKind::Double if is_decimal => {
            text.parse::<f64>().ok().filter(|it| it.is_finite()).map(|it| it.to_bits().into())
        }
        FloatKind::Half => in_format::<Half>(text),
        FloatKind::BFloat => in_format::<BFloat>(text),
        FloatKind::Float => in_format::<Single>(text),
        FloatKind::Double => in_format::<Double>(text),
        FloatKind::X86Fp80 => in_format::<X87DoubleExtended>(text),
        FloatKind::Fp128 => in_format::<Quad>(text),
        FloatKind::PpcFp128 => in_format::<ppc::DoubleDouble>(text),
    }
}

fn in_format<F: Float>(text: &str) -> Option<u128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let payload = |name| {
        let payload = hex(unsigned.strip_prefix(name)?.strip_prefix("(0x")?.strip_suffix(')')?)?;
        (payload >> (F::PRECISION - 2) == 0).then_some(payload)
    };
    let magnitude = if unsigned.starts_with(|c: char| c.is_ascii_digit()) {
        let rounded = F::from_str_r(unsigned, Round::NearestTiesToEven).ok()?;
        (!rounded.status.contains(Status::OVERFLOW)).then_some(rounded.value)?
    } else if unsigned == "inf" {
        F::INFINITY
    } else if unsigned == "qnan" {
        F::NAN
    } else if let Some(payload) = payload("nan") {
        F::qnan(Some(payload))
    } else {
        F::snan(Some(payload("snan")?))
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude }.to_bits())
}

/// `0x`, then a letter for the type and its bits, or else the bits of an equal double.
fn older_hex(digits: &str, kind: FloatKind) -> Option<u128> {
    let bits = match (digits.split_at_checked(1)?, kind) {
        (("H", own), FloatKind::Half) | (("R", own), FloatKind::BFloat) => hex(own)?,
        (("K", own), FloatKind::X86Fp80) => hex(own)?,
        (("L", own), FloatKind::Fp128) | (("M", own), FloatKind::PpcFp128) => {
            hex(own)?.rotate_left(64)
        }
        (_, FloatKind::Half) => narrowed::<Half>(digits)?,
        (_, FloatKind::BFloat) => narrowed::<BFloat>(digits)?,
        (_, FloatKind::Float) => narrowed::<Single>(digits)?,
        (_, FloatKind::Double) => hex(digits)?,
        _ => return None,
    };
    (128 - bits.leading_zeros() <= kind.bits()).then_some(bits)
}

fn narrowed<F: Float>(digits: &str) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    let bits = hex(digits).filter(|bits| bits >> 64 == 0)?;
    let (double, mut is_inexact) = (Double::from_bits(bits), false);
    if double.is_nan() {
        // A conversion would make a signalling one quiet.
        let (fraction, dropped) = (bits & ((1 << 52) - 1), Double::PRECISION - F::PRECISION);
        let infinity = if double.is_negative() { -F::INFINITY } else { F::INFINITY };
        let is_exact = fraction.trailing_zeros() as usize >= dropped;
        return is_exact.then(|| infinity.to_bits() | fraction >> dropped);
    }
    let narrow: F = double.convert(&mut is_inexact).value;
    (!is_inexact).then(|| narrow.to_bits())
}
