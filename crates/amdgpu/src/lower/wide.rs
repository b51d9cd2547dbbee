//! The 64-bit integer operations that are best taken apart before instruction selection.

use wavelift_kir::Binary::{self, *};
use wavelift_kir::{Builder, Predicate, Type, Unary, Value};

/// `op`, with the bitwise operations done on each half, where constant halves fold.
pub(super) fn binary(b: &mut Builder, op: Binary, x: Value, y: Value) -> Value {
    let is_constant_half = |value| {
        let range = b.range(value);
        range.fits_unsigned(32) || b.constant(value).is_some()
    };
    if b.ty(x) == Type::I64
        && matches!(op, And | Or | Xor)
        && (is_constant_half(x) || is_constant_half(y))
    {
        return b.by_halves([x, y], |b, [x, y]| b.binary(op, x, y));
    }
    b.binary(op, x, y)
}

/// The high half of a product.
pub(super) fn multiply_high(b: &mut Builder, op: Binary, x: Value, y: Value) -> Value {
    if b.ty(x) == Type::I32 {
        return b.binary(op, x, y);
    }
    let [x_low, y_low] = [x, y].map(|value| b.low(value));
    let [x_high, y_high] = [x, y].map(|value| b.high(value));
    // A product of two words and one more word cannot overflow 64 bits.
    let multiply_add = |b: &mut Builder, words: [Value; 3]| {
        let [x, y, z] = words.map(|word| b.zero_extend(word, Type::I64));
        let product = b.binary(Mul, x, y);
        let sum = b.binary(Add, product, z);
        (sum, b.low(sum), b.high(sum))
    };
    let carry = b.binary(UMulHigh, x_low, y_low);
    let (_, middle, first_carry) = multiply_add(b, [x_high, y_low, carry]);
    let (_, _, second_carry) = multiply_add(b, [x_low, y_high, middle]);
    let (top, ..) = multiply_add(b, [x_high, y_high, first_carry]);
    let second_carry = b.zero_extend(second_carry, Type::I64);
    let mut high = b.binary(Add, top, second_carry);
    if op == SMulHigh {
        // A negative factor was read as 2^64 too large.
        for (factor, other) in [(x, y), (y, x)] {
            let sign = b.binary_int(AShr, factor, 63);
            let excess = b.binary(And, sign, other);
            high = b.binary(Sub, high, excess);
        }
    }
    high
}

/// A count of bits in an `I64`.
pub(super) fn count_bits(b: &mut Builder, op: Unary, x: Value) -> Value {
    let (low, high) = (b.low(x), b.high(x));
    let (first, second) = if op == Unary::LeadingZeros { (high, low) } else { (low, high) };
    let (count, mut more) = (b.unary(op, first), b.unary(op, second));
    if op != Unary::CountOnes {
        let (goes_on, zero) = (b.compare_int(Predicate::EQ, first, 0), b.u32(0));
        more = b.select(goes_on, more, zero);
    }
    let total = b.binary(Add, count, more);
    b.zero_extend(total, Type::I64)
}
