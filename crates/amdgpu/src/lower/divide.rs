//! Integer division, which no chip has: by a reciprocal, exact or estimated.

use wavelift_kir::Binary::{self, *};
use wavelift_kir::{Builder, Conversion, Predicate, Type, Unary, Value};

use super::{float, wide};

/// A numerator of so many bits can be divided in f32.
const SHORT_BITS: u32 = 20;

/// The quotient or remainder that `op` names.
pub(super) fn divide(b: &mut Builder, op: Binary, n: Value, d: Value) -> Value {
    let (quotient, remainder) = match (op, b.constant(d)) {
        (_, Some(0)) => (d, n),
        (SDiv | SRem, None) if b.ty(n) == Type::I32 && b.range(n).fits_signed(SHORT_BITS + 1) => {
            short(b, n, d, [Conversion::FromSigned, Conversion::ToSigned])
        }
        (UDiv | URem, _) => unsigned(b, n, d),
        (_, Some(bits))
            if b.ty(n) == Type::I32 || b.ty(n).signed(bits).unsigned_abs().is_power_of_two() =>
        {
            let quotient = signed_by_constant(b, n, b.ty(n).signed(bits));
            with_remainder(b, n, d, quotient)
        }
        _ => signed(b, n, d),
    };
    if matches!(op, UDiv | SDiv) { quotient } else { remainder }
}

fn with_remainder(b: &mut Builder, n: Value, d: Value, quotient: Value) -> (Value, Value) {
    let product = b.binary(Mul, quotient, d);
    (quotient, b.binary(Sub, n, product))
}

fn signed(b: &mut Builder, n: Value, d: Value) -> (Value, Value) {
    let top = i64::from(b.ty(n).bits() - 1);
    let [n_magnitude, d_magnitude] = [n, d].map(|value| magnitude(b, value));
    let (quotient, remainder) = unsigned(b, n_magnitude, d_magnitude);
    let both = if b.range(d).is_non_negative() { n } else { b.binary(Xor, n, d) };
    let [sign, n_sign] = [both, n].map(|value| b.binary_int(AShr, value, top));
    (negated_if(b, quotient, sign), negated_if(b, remainder, n_sign))
}

/// That of the least integer is itself, which is right as an unsigned number.
fn magnitude(b: &mut Builder, value: Value) -> Value {
    if b.ty(value) == Type::I32 {
        let negated = b.negate(value);
        return b.binary(SMax, value, negated);
    }
    let sign = b.binary_int(AShr, value, 63);
    negated_if(b, value, sign)
}

/// `-value` if `sign` is all ones, and `value` if it is zero.
fn negated_if(b: &mut Builder, value: Value, sign: Value) -> Value {
    let flipped = b.binary(Xor, value, sign);
    b.binary(Sub, flipped, sign)
}

fn unsigned(b: &mut Builder, n: Value, d: Value) -> (Value, Value) {
    match b.constant(d) {
        Some(divisor @ 1..) => {
            let quotient = unsigned_by_constant(b, n, divisor);
            with_remainder(b, n, d, quotient)
        }
        _ if b.ty(n) == Type::I32 => unsigned_32(b, n, d),
        _ if b.range(n).fits_unsigned(32) => word_by_wide(b, n, d),
        _ => unsigned_64(b, n, d),
    }
}

/// Multiplies by `2^k / d`, rounded up, as Granlund and Montgomery showed.
fn unsigned_by_constant(b: &mut Builder, n: Value, d: u64) -> Value {
    let ty = b.ty(n);
    if d.is_power_of_two() {
        return b.binary_int(LShr, n, d.ilog2().into());
    }
    if d >= ty.sign_bit() {
        let fits = b.compare_int(Predicate::UGE, n, d as i64);
        return b.zero_extend(fits, ty);
    }
    let (divisor, largest) = (u128::from(d), u128::from(b.range(n).max()));
    // A product that fits 32 bits needs only the fast 24-bit multiply.
    let is_short = |&shift: &u32| {
        let multiplier = (1u128 << shift).div_ceil(divisor);
        (multiplier * divisor - (1 << shift)) * largest < 1 << shift
            && (multiplier * largest) >> 32 == 0
    };
    if let Some(shift) = (0..32).filter(|_| largest >> 17 == 0).find(is_short) {
        let product = b.binary_int(Mul, n, (1u64 << shift).div_ceil(d) as i64);
        return b.binary_int(LShr, product, shift.into());
    }
    let power = |shift: u32| 1u128 << (ty.bits() + shift);
    let high_product = |b: &mut Builder, shift| {
        let multiplier = b.bits(ty, power(shift).div_ceil(divisor) as u64);
        wide::multiply_high(b, UMulHigh, n, multiplier)
    };
    // The rounding error, times any numerator, must stay below one unit.
    let is_exact = |&shift: &u32| (divisor - power(shift) % divisor) * largest < power(shift);
    if let Some(shift) = (0..=d.ilog2()).find(is_exact) {
        let product = high_product(b, shift);
        return b.binary_int(LShr, product, shift.into());
    }
    // The multiplier needs one more bit, which stands for adding `n`. Halving avoids the carry.
    let product = high_product(b, d.ilog2() + 1);
    let difference = b.binary(Sub, n, product);
    let half = b.binary_int(LShr, difference, 1);
    let mean = b.binary(Add, half, product);
    b.binary_int(LShr, mean, d.ilog2().into())
}

/// `d` is a power of two or its negation, or else `n` is an `I32`.
fn signed_by_constant(b: &mut Builder, n: Value, d: i64) -> Value {
    let (magnitude, bits) = (d.unsigned_abs(), i64::from(b.ty(n).bits()));
    let log2 = i64::from(magnitude.ilog2());
    let sign = b.binary_int(AShr, n, bits - 1);
    if magnitude.is_power_of_two() {
        let bias = b.binary_int(And, sign, (magnitude - 1) as i64);
        let biased = b.binary(Add, n, bias);
        let quotient = b.binary_int(AShr, biased, log2);
        return if d < 0 { b.negate(quotient) } else { quotient };
    }
    // The multiplier has its top bit set, so the signed product lacks one `n`.
    let product = b.binary_int(SMulHigh, n, ((1u64 << (32 + log2)) / magnitude + 1) as i64);
    let product = b.binary(Add, product, n);
    let floor = b.binary_int(AShr, product, log2);
    if d < 0 { b.binary(Sub, sign, floor) } else { b.binary(Sub, floor, sign) }
}

/// The roundings add up to 2.5 parts in 2^23. Made 4 such parts too large, the ratio is never below
/// a whole quotient, and stays short of the next one, which is at least 8 parts away.
fn short(
    b: &mut Builder,
    n: Value,
    d: Value,
    [to_float, to_integer]: [Conversion; 2],
) -> (Value, Value) {
    let [n_float, d_float] = [n, d].map(|value| b.convert(to_float, value, Type::F32));
    let reciprocal = b.unary(Unary::RoughRcp, d_float);
    let generous = b.binary_float(FMul, reciprocal, 1.0 + 1.0 / f64::from(2 << SHORT_BITS));
    let ratio = b.binary(FMul, n_float, generous);
    let quotient = b.convert(to_integer, ratio, Type::I32);
    with_remainder(b, n, d, quotient)
}

/// Estimates `2^32 / d` from below, and refines it once. The quotient is then at most 2 short.
fn unsigned_32(b: &mut Builder, n: Value, d: Value) -> (Value, Value) {
    if b.range(n).fits_unsigned(SHORT_BITS) {
        return short(b, n, d, [Conversion::FromUnsigned, Conversion::ToUnsigned]);
    }
    let float = b.convert(Conversion::FromUnsigned, d, Type::F32);
    let reciprocal = b.unary(Unary::RoughRcp, float);
    let scaled = b.binary_float(FMul, reciprocal, f64::from(u32::MAX - 511));
    let estimate = b.convert(Conversion::ToUnsigned, scaled, Type::I32);
    let minus_d = b.negate(d);
    let error = b.binary(Mul, minus_d, estimate);
    let correction = b.binary(UMulHigh, estimate, error);
    let inverse = b.binary(Add, estimate, correction);
    let quotient = b.binary(UMulHigh, n, inverse);
    let rough = with_remainder(b, n, d, quotient);
    let better = corrected(b, rough, d);
    corrected(b, better, d)
}

/// An id by an `index`, typically. A divisor of more than 32 bits does not go into it at all.
fn word_by_wide(b: &mut Builder, n: Value, d: Value) -> (Value, Value) {
    let (n, d_low, d_high) = (b.low(n), b.low(d), b.high(d));
    let (quotient, remainder) = unsigned_32(b, n, d_low);
    let (is_word, zero) = (b.compare_int(Predicate::EQ, d_high, 0), b.u32(0));
    let [quotient, remainder] = [(quotient, zero), (remainder, n)].map(|(word, otherwise)| {
        let result = b.select(is_word, word, otherwise);
        b.zero_extend(result, Type::I64)
    });
    (quotient, remainder)
}

/// Divides twice by an f64 reciprocal that is too small by one part in 2^40. The first quotient
/// is at most 2^25 short, and what is left then divides with an error far below one.
fn unsigned_64(b: &mut Builder, n: Value, d: Value) -> (Value, Value) {
    let float = float::from_i64(b, Conversion::FromUnsigned, d, Type::F64);
    let rough = b.unary(Unary::RoughRcp, float);
    let minus_float = b.unary(Unary::FNeg, float);
    let almost_one = b.float(Type::F64, 1.0 - 1.0 / (1u64 << 40) as f64);
    let error = b.fma(minus_float, rough, almost_one);
    let reciprocal = b.fma(rough, error, rough);
    let ratio = |b: &mut Builder, n| {
        let float = float::from_i64(b, Conversion::FromUnsigned, n, Type::F64);
        b.binary(FMul, float, reciprocal)
    };

    let first = ratio(b, n);
    let first = float::to_i64(b, Conversion::ToUnsigned, first);
    let (_, rest) = with_remainder(b, n, d, first);
    let second = ratio(b, rest);
    let second = b.convert(Conversion::ToUnsigned, second, Type::I32);
    let second = b.zero_extend(second, Type::I64);
    let (_, remainder) = with_remainder(b, rest, d, second);
    let quotient = b.binary(Add, first, second);
    corrected(b, (quotient, remainder), d)
}

/// Adds one to a quotient that is too small.
fn corrected(b: &mut Builder, (quotient, remainder): (Value, Value), d: Value) -> (Value, Value) {
    let is_short = b.compare(Predicate::UGE, remainder, d);
    let one = b.zero_extend(is_short, b.ty(d));
    let less = b.binary(Sub, remainder, d);
    let remainder = match b.ty(d) {
        // A difference that wraps is the larger one.
        Type::I32 => b.binary(UMin, less, remainder),
        _ => b.select(is_short, less, remainder),
    };
    (b.binary(Add, quotient, one), remainder)
}
