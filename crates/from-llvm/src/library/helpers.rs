//! The `__ockl_*` functions that compute within one thread: on bits, and on the fields of a word.

use wavelift_kir::Binary::{self, *};
use wavelift_kir::{
    Builder, Compound, Conversion, Predicate, Signedness, Type, Unary, Value, Values,
};

use super::prototype::{Prototype, Shape, suffix_type};

/// A function for one type.
#[derive(Clone, Copy)]
pub(super) struct Helper {
    kind: Kind,
    ty: Type,
    signedness: Signedness,
}

#[derive(Clone, Copy)]
enum Kind {
    Count(Unary),
    MulHigh,
    Min3,
    Max3,
    Median3,
    /// `(width, start)`: a field of ones.
    Mask,
    /// `(a, b, carries)`: the mean of each byte, rounded up if that of `carries` is odd.
    Average,
    /// `(a, b, addend)`: the sum of the distances of their fields.
    Distance(Distance),
    /// `(bytes, b, addends)`: four sums of 16 bits, for the words that start at the first four bytes.
    SlidingDistance(Distance),
    /// Four floats as bytes.
    Pack,
    /// This byte as a float.
    Unpack(i64),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Distance {
    Bytes,
    /// Of those bytes where the second word is not 0.
    MaskedBytes,
    /// Of bytes, added to the high half.
    BytesHigh,
    Halves,
    Words,
}

impl Helper {
    /// The function with this name, which lacks the prefix.
    pub fn named(name: &str) -> Option<Helper> {
        let (name, suffix) = name.rsplit_once('_')?;
        let (ty, signedness) = suffix_type(suffix)?;
        let kind = match (name, suffix) {
            ("clz", _) if ty.is_integer() => Kind::Count(Unary::LeadingZeros),
            ("ctz", _) if ty.is_integer() => Kind::Count(Unary::TrailingZeros),
            ("mul_hi", "i32" | "u32" | "i64" | "u64") => Kind::MulHigh,
            ("min3", _) => Kind::Min3,
            ("max3", _) => Kind::Max3,
            ("median3", _) => Kind::Median3,
            ("bfm", "u32") => Kind::Mask,
            ("lerp", "u32") => Kind::Average,
            ("sad", "u32") => Kind::Distance(Distance::Bytes),
            ("msad", "u32") => Kind::Distance(Distance::MaskedBytes),
            ("sadhi", "u32") => Kind::Distance(Distance::BytesHigh),
            ("sadw", "u32") => Kind::Distance(Distance::Halves),
            ("sadd", "u32") => Kind::Distance(Distance::Words),
            ("qsad", "u64") => Kind::SlidingDistance(Distance::Bytes),
            ("mqsad", "u64") => Kind::SlidingDistance(Distance::MaskedBytes),
            ("pack", "u32") => Kind::Pack,
            ("unpack0", "f32") => Kind::Unpack(0),
            ("unpack1", "f32") => Kind::Unpack(1),
            ("unpack2", "f32") => Kind::Unpack(2),
            ("unpack3", "f32") => Kind::Unpack(3),
            _ => return None,
        };
        Some(Helper { kind, ty, signedness })
    }

    pub fn prototype(self) -> Prototype {
        use Kind::*;
        let own = Shape::scalar(self.ty);
        match self.kind {
            Count(_) => Prototype::uniform(own, 1),
            MulHigh | Mask => Prototype::uniform(own, 2),
            Min3 | Max3 | Median3 | Average | Distance(_) => Prototype::uniform(own, 3),
            SlidingDistance(_) => Prototype::new(own, &[own, Shape::WORD, own]),
            Pack => Prototype::new(own, &[Shape::Numbers(Type::F32, 4)]),
            Unpack(_) => Prototype::new(own, &[Shape::WORD]),
        }
    }

    /// Its result, from the parts of its arguments.
    pub fn build(self, b: &mut Builder, args: &[Value]) -> Value {
        let [x, y, z] = [0, 1, 2].map(|i| args[i.min(args.len() - 1)]);
        let [min, max] = extremes(self.ty, self.signedness);
        match self.kind {
            Kind::Count(op) => b.unary(op, x),
            Kind::MulHigh if self.signedness == Signedness::Signed => b.binary(SMulHigh, x, y),
            Kind::MulHigh => b.binary(UMulHigh, x, y),
            Kind::Min3 => fold(b, min, args),
            Kind::Max3 => fold(b, max, args),
            Kind::Median3 if self.ty.is_float() => b.compound(Compound::Median, args),
            Kind::Median3 => {
                let (low, high) = (b.binary(min, x, y), b.binary(max, x, y));
                let capped = b.binary(min, high, z);
                b.binary(max, low, capped)
            }
            Kind::Mask => {
                let one = b.u32(1);
                let bit = b.binary(Shl, one, x);
                let ones = b.binary(Sub, bit, one);
                b.binary(Shl, ones, y)
            }
            Kind::Average => average(b, x, y, z),
            Kind::Distance(kind) => distance(b, kind, x, y, z),
            Kind::SlidingDistance(kind) => sliding_distance(b, kind, x, y, z),
            Kind::Pack => pack(b, args),
            Kind::Unpack(byte) => {
                let byte = field(b, x, 8 * byte, 8);
                b.convert(Conversion::FromUnsigned, byte, Type::F32)
            }
        }
    }
}

/// The minimum and the maximum of a type.
pub(super) fn extremes(ty: Type, signedness: Signedness) -> [Binary; 2] {
    match signedness {
        _ if ty.is_float() => [MinNum, MaxNum],
        Signedness::Signed => [SMin, SMax],
        Signedness::Unsigned => [UMin, UMax],
    }
}

fn fold(b: &mut Builder, op: Binary, values: &[Value]) -> Value {
    values[1..].iter().fold(values[0], |total, &next| b.binary(op, total, next))
}

/// Some bits of an `I32`, as an unsigned number.
fn field(b: &mut Builder, word: Value, start: i64, width: i64) -> Value {
    let shifted = b.binary_int(LShr, word, start);
    b.binary_int(And, shifted, (1 << width) - 1)
}

/// The mean is the common bits and half of the others, so no byte carries into the next.
fn average(b: &mut Builder, x: Value, y: Value, carries: Value) -> Value {
    let (common, differing) = (b.binary(And, x, y), b.binary(Xor, x, y));
    let (halved, odd) = (b.binary_int(LShr, differing, 1), b.binary(And, differing, carries));
    let terms =
        [common, b.binary_int(And, halved, 0x7f7f_7f7f), b.binary_int(And, odd, 0x0101_0101)];
    fold(b, Add, &terms)
}

fn distance(b: &mut Builder, kind: Distance, x: Value, y: Value, addend: Value) -> Value {
    let width = match kind {
        Distance::Words => 32,
        Distance::Halves => 16,
        _ => 8,
    };
    let term = |start| {
        let [x, y] = [x, y].map(|word| field(b, word, start, width));
        let (larger, smaller) = (b.binary(UMax, x, y), b.binary(UMin, x, y));
        let distance = b.binary(Sub, larger, smaller);
        if kind != Distance::MaskedBytes {
            return distance;
        }
        let counts = b.compare_int(Predicate::NE, y, 0);
        b.select(counts, distance, y)
    };
    let terms: Values = (0..32).step_by(width as usize).map(term).collect();
    let sum = fold(b, Add, &terms);
    let placed = b.binary_int(Shl, sum, if kind == Distance::BytesHigh { 16 } else { 0 });
    b.binary(Add, placed, addend)
}

fn sliding_distance(
    b: &mut Builder,
    kind: Distance,
    bytes: Value,
    y: Value,
    addends: Value,
) -> Value {
    let sums = [0, 1, 2, 3].map(|i| {
        let [window, addend] = [(bytes, 8 * i), (addends, 16 * i)].map(|(whole, start)| {
            let shifted = b.binary_int(LShr, whole, start);
            b.low(shifted)
        });
        let sum = distance(b, kind, window, y, addend);
        b.truncate(sum, Type::I16)
    });
    let (low, high) = (b.word_of(&sums[..2]), b.word_of(&sums[2..]));
    b.pair(low, high)
}

/// Each float becomes the nearest byte.
fn pack(b: &mut Builder, floats: &[Value]) -> Value {
    let byte = |&float: &Value| {
        let whole = b.unary(Unary::RoundEven, float);
        let word = b.convert(Conversion::ToUnsigned, whole, Type::I32);
        let capped = b.binary_int(UMin, word, 255);
        b.truncate(capped, Type::I8)
    };
    let bytes: Values = floats.iter().map(byte).collect();
    b.word_of(&bytes)
}
