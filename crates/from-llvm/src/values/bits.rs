//! A scalar or a vector as a string of bits, which is what `bitcast` and memory see.

use wavelift_base::Result;
use wavelift_kir::Binary::{And, LShr, Or, Shl};
use wavelift_kir::{Builder, Signedness, Type, Value, Values};
use wavelift_llvm as llvm;

use super::Scalar;
use crate::Importer;

impl Importer<'_> {
    /// The bits of a scalar or a vector as `I32`, the lowest first. Zeros fill the last one.
    pub(crate) fn words_of(&mut self, value: llvm::Value) -> Result<Values> {
        let (slot, scalar) = (self.slot(value)?, self.scalar(self.type_of(value))?);
        Ok(to_words(&mut self.b, scalar, &self.parts[slot.range()]))
    }

    /// The parts of the scalar or vector whose bits `words` start with.
    pub(crate) fn parts_from_words(&mut self, ty: llvm::Type, words: &[Value]) -> Result<Values> {
        let (scalar, count, b) = (self.scalar(ty)?, self.length(ty), &mut self.b);
        Ok(from_words(b, scalar, count, words))
    }
}

fn narrow_type(scalar: Scalar) -> Option<Type> {
    scalar.exact_type().filter(|ty| matches!(ty.bits(), 8 | 16))
}

fn word_type(scalar: Scalar) -> Option<Type> {
    scalar.exact_type().filter(|ty| ty.bits() == 32)
}

/// The type of each part of a scalar, and how many of its bits count.
fn part_widths(scalar: Scalar) -> impl Iterator<Item = (Type, u32)> + Clone {
    let types = scalar.part_types().iter().zip(0..);
    types.map(move |(&ty, i)| (ty, ty.bits().min(scalar.bits() - i * ty.bits())))
}

pub(crate) fn from_words(b: &mut Builder, scalar: Scalar, count: usize, words: &[Value]) -> Values {
    if let Some(ty) = narrow_type(scalar) {
        let each = 4 / ty.bytes() as usize;
        let field = |i: usize| b.field(words[i >> each.ilog2()], ty, i & (each - 1));
        return (0..count).map(field).collect();
    }
    if let Some(ty) = word_type(scalar) {
        return words[..count].iter().map(|&word| b.bitcast(word, ty)).collect();
    }
    let (mut parts, mut at) = (Values::new(), 0);
    for (ty, bits) in part_widths(scalar).cycle().take(count * scalar.part_types().len()) {
        let low = read_bits(b, words, at, bits.min(32));
        let whole = match bits {
            33.. => {
                let high = read_bits(b, words, at + 32, bits - 32);
                b.pair(low, high)
            }
            _ => b.resize(low, ty.as_integer(), Signedness::Unsigned),
        };
        parts.push(b.bitcast(whole, ty));
        at += bits;
    }
    parts
}

pub(crate) fn to_words(b: &mut Builder, scalar: Scalar, parts: &[Value]) -> Values {
    if let Some(ty) = narrow_type(scalar) {
        let each = 4 / ty.bytes() as usize;
        let word = |fields: &[Value]| {
            if fields.len() == each {
                return b.word_of(fields);
            }
            let mut fields = Values::from_slice(fields);
            fields.resize_with(each, || b.bits(ty, 0));
            b.word_of(&fields)
        };
        return parts.chunks(each).map(word).collect();
    }
    if word_type(scalar).is_some() {
        return parts.iter().map(|&part| b.bitcast(part, Type::I32)).collect();
    }
    let (mut words, mut at) = (Values::new(), 0);
    for (&part, (ty, bits)) in parts.iter().zip(part_widths(scalar).cycle()) {
        let part = b.bitcast(part, ty.as_integer());
        let low = b.resize(part, Type::I32, Signedness::Unsigned);
        append_bits(b, &mut words, at, low, bits.min(32));
        if bits > 32 {
            let high = b.high(part);
            append_bits(b, &mut words, at + 32, high, bits - 32);
        }
        at += bits;
    }
    words
}

/// Adds an `I32` that has zeros above its `bits` to a string that is `at` bits long.
fn append_bits(b: &mut Builder, words: &mut Values, at: u32, piece: Value, bits: u32) {
    let (used, Some(last)) = (at % 32, words.last_mut().filter(|_| !at.is_multiple_of(32))) else {
        return words.push(piece);
    };
    let placed = b.binary_int(Shl, piece, used.into());
    *last = b.binary(Or, *last, placed);
    if used + bits > 32 {
        words.push(b.binary_int(LShr, piece, (32 - used).into()));
    }
}

/// Up to 32 bits of a string, with zeros above them.
fn read_bits(b: &mut Builder, words: &[Value], at: u32, bits: u32) -> Value {
    let (index, skipped) = (at as usize / 32, at % 32);
    if (skipped, bits) == (0, 32) {
        return words[index];
    }
    let mut piece = b.binary_int(LShr, words[index], skipped.into());
    if skipped + bits > 32 {
        let rest = b.binary_int(Shl, words[index + 1], (32 - skipped).into());
        piece = b.binary(Or, piece, rest);
    }
    b.binary_int(And, piece, (1 << bits) - 1)
}
