//! Correctly rounded square roots, and conversions between floats and integers of 4 or 64 bits.

use wavelift_kir::Binary::{Add, And, FMul, LShr, Ldexp, Or};
use wavelift_kir::{Builder, Conversion, MovedBits, Op, Predicate, Signedness, Type, Unary, Value};

use super::Lowering;

const TWO_32: f64 = (1u64 << 32) as f64;

/// The square root of an `F32` or an `F64`.
pub(super) fn square_root(b: &mut Builder, x: Value) -> Value {
    // The residuals below are exact only well above the subnormals.
    let ty = b.ty(x);
    let (least_exponent, boost) = match ty {
        Type::F32 if b.signature.flushing.f32 => (-64, 64),
        Type::F32 => (-96, 32),
        _ => (-767, 256),
    };
    let limit = b.float(ty, f64::from_bits(((1023 + least_exponent) as u64) << 52));
    let is_tiny = b.compare(Predicate::FLT, x, limit);
    let rescale = |b: &mut Builder, value, exponent: i64| {
        let [exponent, zero] = [exponent, 0].map(|exponent| b.int(Type::I32, exponent));
        let exponent = b.select(is_tiny, exponent, zero);
        b.binary(Ldexp, value, exponent)
    };
    let scaled = rescale(b, x, boost);
    let root = if ty == Type::F32 { single_root(b, scaled) } else { double_root(b, scaled) };
    rescale(b, root, -boost / 2)
}

/// The rough root is within 1 ulp, so the right one is it or a neighbour. For 0, infinity and NaN
/// both tests fail, which keeps the rough root.
fn single_root(b: &mut Builder, x: Value) -> Value {
    let rough = b.unary(Unary::RoughSqrt, x);
    let (bits, zero) = (b.bitcast(rough, Type::I32), b.float(Type::F32, 0.0));
    let mut root = rough;
    for (step, is_better) in [(-1, Predicate::FLE), (1, Predicate::FGT)] {
        let neighbour = b.binary_int(Add, bits, step);
        let neighbour = b.bitcast(neighbour, Type::F32);
        let residual = minus_product(b, x, neighbour, rough);
        let is_better = b.compare(is_better, residual, zero);
        root = b.select(is_better, neighbour, root);
    }
    root
}

/// One step of Goldschmidt's iteration, then two of Newton's.
fn double_root(b: &mut Builder, x: Value) -> Value {
    let inverse = b.unary(Unary::RoughRsqrt, x);
    let root = b.binary(FMul, x, inverse);
    let half_inverse = b.binary_float(FMul, inverse, 0.5);
    let half = b.float(Type::F64, 0.5);
    let error = minus_product(b, half, half_inverse, root);
    let [mut root, half_inverse] = [root, half_inverse].map(|value| b.fma(value, error, value));
    for _ in 0..2 {
        let residual = minus_product(b, x, root, root);
        root = b.fma(residual, half_inverse, root);
    }
    let [is_zero, is_infinite] = [0.0, f64::INFINITY].map(|special| {
        let special = b.float(Type::F64, special);
        b.compare(Predicate::FEQ, x, special)
    });
    let is_own_root = b.binary(Or, is_zero, is_infinite);
    b.select(is_own_root, x, root)
}

/// `from - x * y`, rounded once.
fn minus_product(b: &mut Builder, from: Value, x: Value, y: Value) -> Value {
    let minus_x = b.unary(Unary::FNeg, x);
    b.fma(minus_x, y, from)
}

/// The `I64` that a float truncates to.
pub(super) fn to_i64(b: &mut Builder, conversion: Conversion, x: Value) -> Value {
    let mut x = b.resize_float(x, Type::F64);
    let mut split = Unary::Truncate;
    if conversion == Conversion::ToSigned {
        // The low word of a negative number counts up from below.
        (x, split) = (b.unary(Unary::Truncate, x), Unary::Floor);
    }
    let exponent = b.int(Type::I32, -32);
    let scaled = b.binary(Ldexp, x, exponent);
    let high = b.unary(split, scaled);
    let unit = b.float(Type::F64, TWO_32);
    let low = minus_product(b, x, high, unit);
    let low = b.convert(Conversion::ToUnsigned, low, Type::I32);
    let high = b.convert(conversion, high, Type::I32);
    b.pair(low, high)
}

/// The float of type `to` that is nearest to an `I64`.
pub(super) fn from_i64(b: &mut Builder, conversion: Conversion, x: Value, to: Type) -> Value {
    let signedness = if conversion == Conversion::FromSigned {
        Signedness::Signed
    } else {
        Signedness::Unsigned
    };
    let x = if to == Type::F64 { x } else { b.with_sticky_bit(x, signedness) };
    let (low, high) = (b.low(x), b.high(x));
    let low = b.convert(Conversion::FromUnsigned, low, Type::F64);
    let double = if b.constant(high) == Some(0) {
        low
    } else {
        let (high, unit) = (b.convert(conversion, high, Type::F64), b.float(Type::F64, TWO_32));
        b.fma(high, unit, low)
    };
    b.resize_float(double, to)
}

impl Lowering<'_> {
    /// An old `F32` that only becomes an `F16`, with less work if it is a power of two that was scaled
    /// to keep a subnormal result. Any such result rounds to 0.
    pub(super) fn unscaled_exp2(&mut self, single: Value) -> Option<Value> {
        let x = self.old.as_exp2(single).filter(|_| self.b.uses.count(single) == 1)?;
        let x = self.b.rebuilt(x);
        Some(self.b.unary(Unary::RoughExp2, x))
    }

    /// An old `F32` that only becomes an `F16`, with less work if it is the root of one. The rough
    /// root rounds wrongly only where the true one is just below a tie, so it is lowered a little.
    pub(super) fn root_of_half(&mut self, single: Value) -> Option<Value> {
        let is_root = self.old.op(single) == Op::Unary(Unary::Sqrt)
            && self.old.ty(single) == Type::F32
            && self.b.uses.count(single) == 1;
        self.old.as_widened_f16(is_root.then(|| self.old.arg(single, 0))?)?;
        let x = self.b.rebuilt_arg(single, 0);
        let rough = self.b.unary(Unary::RoughSqrt, x);
        Some(self.b.binary_float(FMul, rough, 1.0 - f64::from(f32::EPSILON)))
    }

    /// An old integer as a whole byte of a word, if it is one of several nibbles that are taken from
    /// another. An instruction converts any byte, and one mask serves four nibbles.
    pub(super) fn nibble_as_byte(&mut self, integer: Value) -> Option<Value> {
        let MovedBits { word, up, mask } = self.old.as_moved_bits(integer)?;
        let is_nibble = self.old.ty(word) == Type::I32 && mask == 15 && up <= 0 && up % 4 == 0;
        (is_nibble && self.b.uses.count(word) >= 4).then(|| {
            let (b, start) = (&mut self.b, i64::from(-up));
            let word = b.rebuilt(word);
            let lowered = b.binary_int(LShr, word, start % 8);
            let bytes = b.binary_int(And, lowered, 0x0f0f_0f0f);
            let byte = b.binary_int(LShr, bytes, start / 8 * 8);
            b.binary_int(And, byte, 0xff)
        })
    }
}
