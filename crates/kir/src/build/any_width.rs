//! Integers of any width up to 128.
//!
//! One of an odd width has zeros above it in its container. An operation extends it with its sign
//! where that matters, works on the whole container, and clears those bits again.

use super::two_words as wide;
use crate::Binary::{self, *};
use crate::{Builder, Domain, Predicate, Signedness, Type, Unary, Value};

/// One such integer.
#[derive(Clone, Copy)]
pub struct Int {
    /// Its width.
    pub bits: u32,
    /// Its container, or the low half of that.
    pub low: Value,
    /// It counts only beyond 64 bits.
    pub high: Value,
}

impl Int {
    /// An integer of one of kir's types.
    pub fn of(b: &Builder, value: Value) -> Int {
        Int { bits: b.ty(value).bits(), low: value, high: value }
    }

    /// The bits of its container that it does not use.
    fn spare_bits(self) -> u32 {
        let container = if self.bits > 64 { 128 } else { Type::holding(self.bits).bits() };
        container - self.bits
    }

    fn halves(self) -> [Value; 2] {
        [self.low, self.high]
    }
}

/// The arithmetic on them.
pub struct Integers<'b>(pub &'b mut Builder);

impl Integers<'_> {
    /// The constant with the low bits of `value`.
    pub fn constant(&mut self, bits: u32, value: u128) -> Int {
        let value = value & u128::MAX >> (128 - bits);
        let low = self.0.bits(Type::holding(bits), value as u64);
        let high = if bits > 64 { self.0.bits(Type::I64, (value >> 64) as u64) } else { low };
        Int { bits, low, high }
    }

    /// The least and the greatest integer of a width.
    pub fn limits(&mut self, bits: u32, signedness: Signedness) -> [Int; 2] {
        let least = if signedness == Signedness::Signed { 1u128 << (bits - 1) } else { 0 };
        [least, !least].map(|limit| self.constant(bits, limit))
    }

    /// Changes the part that has the spare bits.
    fn with_top(
        &mut self,
        mut x: Int,
        change: impl FnOnce(&mut Builder, Value, i64) -> Value,
    ) -> Int {
        let spare = x.spare_bits().into();
        if spare != 0 {
            let top = if x.bits > 64 { &mut x.high } else { &mut x.low };
            *top = change(self.0, *top, spare);
        }
        x
    }

    /// `x` with zeros in the spare bits, whatever they were.
    pub fn cleared(&mut self, x: Int) -> Int {
        self.with_top(x, |b, top, spare| b.binary_int(And, top, (b.ty(top).mask() >> spare) as i64))
    }

    /// `x` with copies of its sign in the spare bits, if it has one.
    pub fn filled(&mut self, x: Int, signedness: Signedness) -> Int {
        if signedness == Signedness::Unsigned {
            return x;
        }
        self.with_top(x, |b, top, spare| {
            let raised = b.binary_int(Shl, top, spare);
            b.binary_int(AShr, raised, spare)
        })
    }

    /// `op` of two of one width.
    #[inline]
    pub fn binary(&mut self, op: Binary, x: Int, y: Int) -> Int {
        if matches!(x.bits, 8 | 16 | 32 | 64) {
            let value = self.0.binary(op, x.low, y.low);
            return Int { low: value, high: value, ..x };
        }
        let signed_if = |is| if is { Signedness::Signed } else { Signedness::Unsigned };
        let is_signed = matches!(op, SDiv | SRem | SMin | SMax);
        let x = self.filled(x, signed_if(is_signed || op == AShr));
        let y = self.filled(y, signed_if(is_signed));
        let [low, high] = match x.bits {
            65.. => wide::binary(self.0, op, x.halves(), y.halves()),
            _ => [self.0.binary(op, x.low, y.low); 2],
        };
        self.cleared(Int { low, high, ..x })
    }

    /// `op` of `x` and a constant.
    pub fn with(&mut self, op: Binary, x: Int, constant: u128) -> Int {
        let y = self.constant(x.bits, constant);
        self.binary(op, x, y)
    }

    /// `0 - x`.
    pub fn negated(&mut self, x: Int) -> Int {
        let zero = self.constant(x.bits, 0);
        self.binary(Sub, zero, x)
    }

    /// An `I1`.
    pub fn compare(&mut self, predicate: Predicate, x: Int, y: Int) -> Value {
        let [x, y] = match predicate.domain {
            Domain::Signed => [x, y].map(|it| self.filled(it, Signedness::Signed)),
            _ => [x, y],
        };
        match x.bits {
            65.. => wide::compare(self.0, predicate, x.halves(), y.halves()),
            _ => self.0.compare(predicate, x.low, y.low),
        }
    }

    /// The same, with a constant.
    pub fn compare_with(&mut self, predicate: Predicate, x: Int, constant: u128) -> Value {
        let y = self.constant(x.bits, constant);
        self.compare(predicate, x, y)
    }

    /// `x` where `condition` holds, and `y` elsewhere.
    pub fn select(&mut self, condition: Value, x: Int, y: Int) -> Int {
        let low = self.0.select(condition, x.low, y.low);
        let high = if x.bits > 64 { self.0.select(condition, x.high, y.high) } else { low };
        Int { low, high, ..x }
    }

    /// `x`, extended or truncated.
    pub fn resize(&mut self, x: Int, bits: u32, signedness: Signedness) -> Int {
        let x = if bits > x.bits { self.filled(x, signedness) } else { x };
        let low = self.0.resize(x.low, Type::holding(bits), signedness);
        let high = match signedness {
            _ if bits <= 64 => low,
            _ if x.bits > 64 => x.high,
            Signedness::Signed => self.0.binary_int(AShr, low, 63),
            Signedness::Unsigned => self.0.bits(Type::I64, 0),
        };
        self.cleared(Int { bits, low, high })
    }

    /// A value of one of kir's types as an unsigned integer of another width.
    pub fn of_unsigned(&mut self, value: Value, bits: u32) -> Int {
        self.resize(Int::of(self.0, value), bits, Signedness::Unsigned)
    }

    /// The low 32 bits of `x`, or all of it with zeros above.
    pub fn word(&mut self, x: Int) -> Value {
        self.resize(x, 32, Signedness::Unsigned).low
    }

    /// A count, as wide as `x`.
    pub fn count_bits(&mut self, op: Unary, x: Int) -> Int {
        let count = match x.bits {
            65.. => wide::count_bits(self.0, op, x.halves()),
            _ => self.0.unary(op, x.low),
        };
        let count = match op {
            _ if x.spare_bits() == 0 => count,
            Unary::LeadingZeros => self.0.binary_int(Sub, count, x.spare_bits().into()),
            _ => self.0.binary_int(UMin, count, x.bits.into()),
        };
        self.of_unsigned(count, x.bits)
    }

    /// `x` with its bits or bytes in the opposite order, from a way to do that to a whole part.
    pub fn reversed(&mut self, x: Int, reverse: impl Fn(&mut Builder, Value) -> Value) -> Int {
        let low = reverse(self.0, if x.bits > 64 { x.high } else { x.low });
        let whole = Int { bits: x.bits + x.spare_bits(), low, high: reverse(self.0, x.low) };
        Int { bits: x.bits, ..self.with(LShr, whole, x.spare_bits().into()) }
    }

    /// The bits of `source` as integers of another width, the first lowest in both.
    pub fn regrouped(&mut self, source: &[Int], bits: u32) -> Vec<Int> {
        let from = source[0].bits;
        let element = |start: u32| {
            let overlapping = start / from..(start + bits).div_ceil(from);
            overlapping.fold(self.constant(bits, 0), |all, i| {
                let piece = self.cleared(source[i as usize]);
                let piece = self.with(LShr, piece, start.saturating_sub(i * from).into());
                let piece = self.resize(piece, bits, Signedness::Unsigned);
                let piece = self.with(Shl, piece, (i * from).saturating_sub(start).into());
                self.binary(Or, all, piece)
            })
        };
        (0..source.len() as u32 * from).step_by(bits as usize).map(element).collect()
    }

    /// The float nearest to `x`.
    pub fn float_from(&mut self, x: Int, to: Type, signedness: Signedness) -> Value {
        let x = self.filled(x, signedness);
        match x.bits {
            65.. => wide::to_float(self.0, x.halves(), to, signedness),
            _ => self.0.convert(signedness.to_float(), x.low, to),
        }
    }

    /// A float, rounded towards zero. Out of range it is any integer.
    pub fn truncated_float(&mut self, x: Value, bits: u32, signedness: Signedness) -> Int {
        let [low, high] = match bits {
            65.. => wide::from_float(self.0, x),
            _ => [self.0.convert(signedness.to_integer(), x, Type::holding(bits)); 2],
        };
        self.cleared(Int { bits, low, high })
    }
}
