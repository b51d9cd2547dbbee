//! The 64-bit integer operations that are best taken apart before instruction selection.

use wavelift_kir::Binary::{self, *};
use wavelift_kir::{Builder, Kernel, Op, Predicate, Type, Unary, Value};

use super::Lowering;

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

/// A word that is multiplied.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Factor {
    Variable(Value),
    Constant(u64),
}

/// The region of a product, and its factors in order.
pub(super) type Factors = (usize, [Factor; 2]);

/// The unsigned words whose product `value` is, or the low half of.
fn factors(kernel: &Kernel, value: Value) -> Option<Factors> {
    let (a, b) = kernel.as_binary(value, Mul)?;
    let [a, b] = [a, b].map(|factor| match kernel.constant(factor) {
        Some(bits) => Some(Factor::Constant(bits)),
        None if kernel.ty(factor) == Type::I32 => Some(Factor::Variable(factor)),
        None => kernel.as_zero_extended(factor).map(Factor::Variable),
    });
    Some((kernel.region_of(value).index(), [a?.min(b?), a?.max(b?)]))
}

impl Lowering<'_> {
    /// The `I32` product `value` of `x` and `y`. If the whole product is needed too, one
    /// instruction gives both.
    pub(super) fn multiply(&mut self, value: Value, x: Value, y: Value) -> Value {
        let (old, b) = (self.old, &mut self.b);
        if b.range(x).fits_unsigned(24) && b.range(y).fits_unsigned(24) {
            return b.binary(Mul, x, y);
        }
        let whole = self.whole_products.get_or_insert_with(|| {
            let is_wide = |&&it: &&Value| old.op(it) == Op::Binary(Mul) && old.ty(it) == Type::I64;
            let live = old.order().iter().filter(is_wide).filter(|&&it| b.uses.is_live(it));
            let mut all: Vec<_> = live.filter_map(|&it| factors(old, it)).collect();
            all.sort_unstable();
            all
        });
        if factors(old, value).is_none_or(|own| whole.binary_search(&own).is_err()) {
            return b.binary(Mul, x, y);
        }
        let [x, y] = [x, y].map(|word| b.zero_extend(word, Type::I64));
        let product = b.binary(Mul, x, y);
        b.low(product)
    }
}
