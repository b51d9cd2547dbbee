//! Words that are put together from bits: narrow values packed in them, and swizzled addresses.

use super::{Builder, Values};
use crate::ir::Binary::{Add, And, LShr, Mul, Or, Shl, Sub, Xor};
use crate::ir::{Conversion, Kernel, Op, Type, Value};

/// How far into a word its parts are looked for.
const SEARCH_DEPTH: u32 = 6;

/// An integer as the `mask` of a `word` that was shifted.
#[derive(Clone, Copy, Debug)]
pub struct MovedBits {
    /// Where the bits come from.
    pub word: Value,
    /// By how many places it was shifted to the left, or to the right if this is negative.
    pub up: i32,
    /// The bits that are kept, where they lie after the shift.
    pub mask: u64,
}

impl Builder {
    /// The 8- or 16-bit value number `i` in an `I32`. Of a [`Self::word_of`], it is that field.
    pub fn field(&mut self, word: Value, ty: Type, i: usize) -> Value {
        let (word, i) = self.origin_of_field(word, ty, i);
        let unpacked = self.as_conversion(word, Conversion::Bitcast).unwrap_or(word);
        if ty.bits() == 16 && self.ty(unpacked).is_packed() && matches!(self.op(unpacked), Op::Pair)
        {
            return self.bitcast(self.arg(unpacked, i), ty);
        }
        let is_extension = i == 0 && self.as_conversion(word, Conversion::ZeroExtend).is_some();
        if let Some(packed) = ty.paired().filter(|_| !is_extension) {
            let pair = self.bitcast(word, packed);
            return if i == 0 { self.low(pair) } else { self.high(pair) };
        }
        let shifted = self.binary_int(LShr, word, i as i64 * i64::from(ty.bits()));
        let bits = self.truncate(shifted, ty.as_integer());
        self.bitcast(bits, ty)
    }

    /// The `I32` that holds four 8-bit or two 16-bit values, the first in its low bits. Of the
    /// fields of one word, in order, it is that word.
    pub fn word_of(&mut self, fields: &[Value]) -> Value {
        if let Some(word) = self.word_with_fields(fields) {
            return self.bitcast(word, Type::I32);
        }
        if let Some((condition, arms)) = self.as_choice_of_words(fields) {
            let [first, second] = arms.map(|arm| self.word_of(&arm));
            return self.select(condition, first, second);
        }
        let ty = self.ty(fields[0]);
        if ty.is_float() {
            let pair = self.pair(fields[0], fields[1]);
            return self.bitcast(pair, Type::I32);
        }
        let mut word = self.u32(0);
        for (i, &field) in fields.iter().enumerate() {
            let is_top = (i as u32 + 1) * ty.bits() == 32;
            let wide =
                if is_top { self.any_extend(field) } else { self.zero_extend(field, Type::I32) };
            let placed = self.binary_int(Shl, wide, i as i64 * i64::from(ty.bits()));
            word = self.binary(Or, word, placed);
        }
        word
    }

    /// The word that field `i` of `word` was moved from, and which field it was there.
    fn origin_of_field(&self, mut word: Value, ty: Type, i: usize) -> (Value, usize) {
        let width = u64::from(ty.bits());
        let mut start = i as u64 * width;
        for _ in 0..if self.optimises() { SEARCH_DEPTH } else { 0 } {
            let mask = ty.mask() << start;
            let with_constant = |op| self.as_binary_with_constant(word, op);
            (word, start) = match self.sole_source(word, mask) {
                Some(source) => (source, start),
                None => match (with_constant(Shl), with_constant(LShr), with_constant(And)) {
                    (Some((x, by)), ..) if by % width == 0 && by <= start => (x, start - by),
                    (_, Some((x, by)), _) if by % width == 0 && start + by < 32 => (x, start + by),
                    (.., Some((x, kept))) if kept & mask == mask => (x, start),
                    _ => break,
                },
            };
        }
        (word, (start / width) as usize)
    }

    /// The argument of an `or` or a `xor` that alone decides these bits of it.
    pub(super) fn sole_source(&self, value: Value, bits: u64) -> Option<Value> {
        let (Op::Binary(Or | Xor), &[a, b]) = (self.op(value), self.args(value)) else {
            return None;
        };
        let is_idle = |other| self.range(other).possible_bits() & bits == 0;
        is_idle(b).then_some(a).or_else(|| is_idle(a).then_some(b))
    }

    /// The argument of a sum that alone decides these bits of it, since the other lies above them.
    pub(super) fn sole_addend(&self, value: Value, bits: u64) -> Option<Value> {
        let (a, b) = self.as_binary(value, Add)?;
        let is_idle = |other| self.range(other).zeros() >= u64::BITS - bits.leading_zeros();
        is_idle(b).then_some(a).or_else(|| is_idle(a).then_some(b))
    }

    /// The sum of two separate parts of one word that were moved alike, if one operation gives it.
    pub(super) fn rejoined(&mut self, a: Value, b: Value) -> Option<Value> {
        let (first, second) = (self.as_moved_bits(a)?, self.as_moved_bits(b)?);
        let MovedBits { word, up, .. } = first;
        if (word, up) != (second.word, second.up) || first.mask & second.mask != 0 {
            return None;
        }
        let (op, mask) = (if up < 0 { LShr } else { Shl }, first.mask | second.mask);
        let moved = self.binary_int(op, word, up.abs().into());
        let is_whole = self.range(moved).possible_bits() & !mask == 0;
        (is_whole || up == 0).then(|| self.binary_int(And, moved, mask as i64))
    }

    /// A variable part and a constant whose sum is `value`, since they have no bit in common.
    pub(super) fn split_disjoint_bits(&mut self, value: Value) -> Option<(Option<Value>, i64)> {
        let (part, flipped) = self.split_flipped_bits(value, 0);
        let disjoint = flipped & !self.range(part).possible_bits();
        (disjoint != 0).then(|| {
            let part = self.binary_int(Xor, part, (flipped ^ disjoint) as i64);
            (Some(part), self.ty(value).signed(disjoint))
        })
    }

    /// A variable part and a constant whose `xor` is `value`. Masks and shifts distribute over `xor`,
    /// and so does whatever joins disjoint bits, so the constant can come from deep inside.
    fn split_flipped_bits(&mut self, value: Value, depth: u32) -> (Value, u64) {
        let ty = self.ty(value);
        let (op, a, b) = match (self.op(value), self.args(value)) {
            (Op::Const(bits), _) => return (self.bits(ty, 0), bits),
            (Op::Binary(op), &[a, b]) if depth < SEARCH_DEPTH => (op, a, b),
            _ => return (value, 0),
        };
        match (op, self.constant(b)) {
            (And | Shl | LShr, Some(k)) => match self.split_flipped_bits(a, depth + 1) {
                (_, 0) => (value, 0),
                (part, flipped) => {
                    let flipped = crate::eval::integer_binary(op, ty, flipped, k).unwrap_or(0);
                    (self.binary(op, part, b), flipped)
                }
            },
            (Xor | Or | Add, _) if op == Xor || self.range(a).is_disjoint(self.range(b)) => {
                match [a, b].map(|arg| self.split_flipped_bits(arg, depth + 1)) {
                    [(_, 0), (_, 0)] => (value, 0),
                    [(a, x), (b, y)] => {
                        let op = if self.range(a).is_disjoint(self.range(b)) { op } else { Xor };
                        (self.binary(op, a, b), x ^ y)
                    }
                }
            }
            _ => (value, 0),
        }
    }
}

impl Kernel {
    /// What masks and shifts by constants made `value` of, if any did.
    pub fn as_moved_bits(&self, value: Value) -> Option<MovedBits> {
        let ty = self.ty(value);
        let mut moved = MovedBits { word: value, up: 0, mask: ty.mask() };
        for _ in 0..SEARCH_DEPTH {
            let Op::Binary(op @ (And | Shl | LShr)) = self.op(moved.word) else { break };
            let Some((word, k)) = self.as_binary_with_constant(moved.word, op) else { break };
            let by = (k % u64::from(ty.bits())) as i32;
            let (kept, up) = match op {
                And => (k, moved.up),
                Shl => (ty.mask() << by & ty.mask(), moved.up + by),
                _ => (ty.mask() >> by, moved.up - by),
            };
            if up.unsigned_abs() >= ty.bits() {
                break;
            }
            let kept = if moved.up < 0 { kept >> -moved.up } else { kept << moved.up };
            moved = MovedBits { word, up, mask: moved.mask & kept };
        }
        (moved.word != value).then_some(moved)
    }

    /// The integer whose set bits the top byte of `product` counts, by the usual sums of ever wider
    /// fields.
    pub(super) fn as_counted_bits(&self, product: Value) -> Option<Value> {
        let bytes = |byte: u64| byte * (self.ty(product).mask() / 0xff);
        let undo = |value, op, k| {
            self.as_binary_with_constant(value, op).filter(|it| it.1 == k).map(|it| it.0)
        };
        let terms = |sum| self.as_binary(sum, Add).into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
        let octets = undo(undo(product, Mul, bytes(1))?, And, bytes(0x0f))?;
        let (nibbles, _) = terms(octets).find(|&(a, b)| undo(b, LShr, 4) == Some(a))?;
        let pairs = terms(nibbles).find_map(|(low, high)| {
            let high = undo(undo(high, And, bytes(0x33))?, LShr, 2)?;
            undo(low, And, bytes(0x33)).filter(|&low| low == high)
        })?;
        let (x, odd) = self.as_binary(pairs, Sub)?;
        undo(undo(odd, And, bytes(0x55))?, LShr, 1).filter(|&it| it == x)
    }

    /// The 32-bit value, of any type, that these are all the fields of.
    pub(super) fn word_with_fields(&self, fields: &[Value]) -> Option<Value> {
        let width = u64::from(self.ty(fields[0]).bits());
        let fills_word = width < 32 && width * fields.len() as u64 == 32;
        let (word, _) = self.as_field(fields[0]).filter(|_| fills_word)?;
        let is_in_place = |(&field, i)| self.as_field(field) == Some((word, i * width));
        fields.iter().zip(0..).all(is_in_place).then_some(word)
    }

    /// The 32-bit value that a narrow one was taken from, and the bit at which it starts there.
    pub fn as_field(&self, field: Value) -> Option<(Value, u64)> {
        let uncast = |value| self.as_conversion(value, Conversion::Bitcast).unwrap_or(value);
        let field = uncast(field);
        let &whole = self.args(field).first()?;
        let (word, start) = match self.op(field) {
            Op::Low => (whole, 0),
            Op::High => (whole, 16),
            Op::Convert(Conversion::Truncate) => {
                self.as_binary_with_constant(whole, LShr).unwrap_or((whole, 0))
            }
            _ => return None,
        };
        Some((uncast(word), start))
    }

    /// Whether [`Builder::word_of`] these fields costs nothing, or one select.
    pub(crate) fn is_whole_word(&self, fields: &[Value]) -> bool {
        self.word_with_fields(fields).is_some() || self.as_choice_of_words(fields).is_some()
    }

    /// The condition that selects all these fields, from two words or a word and constants.
    fn as_choice_of_words(&self, fields: &[Value]) -> Option<(Value, [Values; 2])> {
        let condition = |field| matches!(self.op(field), Op::Select).then(|| self.arg(field, 0));
        let first = condition(fields[0])?;
        fields.iter().all(|&field| condition(field) == Some(first)).then_some(())?;
        let arms = [1, 2].map(|arm| fields.iter().map(|&it| self.arg(it, arm)).collect::<Values>());
        let is_free = |arm: &Values| {
            self.word_with_fields(arm).is_some()
                || arm.iter().all(|&it| self.constant(it).is_some())
        };
        arms.iter().all(is_free).then_some((first, arms))
    }
}

#[cfg(test)]
mod tests {
    use wavelift_target::{Space, WaveSize};

    use crate::{Axis, Binary, Builder, Id, Optimisation, Parameter, Signature, Term, Type, Value};

    const NARROW: [Type; 4] = [Type::I8, Type::I16, Type::F16, Type::Bf16];

    /// A builder for blocks of 256, and four parameters of one type.
    fn with_parameters(ty: Type) -> (Builder, [Value; 4]) {
        let mut signature = Signature::new("k", WaveSize::Wave64);
        signature.parameters = vec![Parameter::scalar(ty); 4];
        signature.block_size = Some([256, 1, 1]);
        let mut b = Builder::new(signature, Optimisation::Full);
        let parameters = [0, 1, 2, 3].map(|index| b.parameter(index, 0));
        (b, parameters)
    }

    fn pairs_of_one_width() -> impl Iterator<Item = (Type, Type)> {
        let pairs = NARROW.into_iter().flat_map(|from| NARROW.map(|to| (from, to)));
        pairs.filter(|(from, to)| from.bits() == to.bits())
    }

    #[test]
    fn the_fields_of_a_word_make_that_word() {
        for (from, to) in pairs_of_one_width() {
            let (mut b, [word, ..]) = with_parameters(Type::I32);
            let field = |i| {
                let field = b.field(word, from, i);
                b.bitcast(field, to)
            };
            let mut fields: Vec<Value> = (0..32 / from.bits() as usize).map(field).collect();
            assert_eq!(b.word_of(&fields), word, "{from} as {to}");
            fields.reverse();
            assert_ne!(b.word_of(&fields), word, "{from} as {to}");
        }
    }

    #[test]
    fn a_word_of_fields_has_those_fields() {
        for (from, to) in pairs_of_one_width() {
            let (mut b, fields) = with_parameters(from);
            let fields = &fields[..32 / from.bits() as usize];
            let word = b.word_of(fields);
            for (i, &field) in fields.iter().enumerate() {
                assert_eq!(b.field(word, to, i), b.bitcast(field, to), "{from} as {to}");
            }
        }
    }

    #[test]
    fn disjoint_bits_become_a_displacement() {
        let (mut b, _) = with_parameters(Type::I32);
        let thread = b.id(Id::Thread(Axis::X));
        let mut place = |op, bits| {
            let index = b.binary_int(op, thread, bits);
            let (index, zero) = (b.zero_extend(index, Type::I64), b.u32(0));
            let address = b.address(Space::Workgroup, zero, &[Term { index, scale: 4 }], None, 4);
            (address.offset, address.displacement)
        };
        let (plain, swizzled) = (place(Binary::Or, 0).0, place(Binary::Xor, 8).0);
        assert_eq!(place(Binary::Xor, 256), (plain, 1024));
        assert_eq!(place(Binary::Or, 512), (plain, 2048));
        assert_eq!(place(Binary::Xor, 256 + 8), (swizzled, 1024));
        assert_eq!(place(Binary::Or, 256 + 8).1, 0);
    }
}
