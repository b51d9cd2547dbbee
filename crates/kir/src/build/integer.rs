//! Integer arithmetic: identities, facts from ranges, and the move from 64 bits to 32.

use super::{Builder, Signedness};
use crate::ir::Binary::{self, *};
use crate::ir::{Conversion, Id, Op, Predicate, Type, Unary, Value};
use crate::range::Range;

impl Builder {
    /// Every bit of `a` flipped.
    pub fn not(&mut self, a: Value) -> Value {
        self.binary_int(Xor, a, -1)
    }

    /// `0 - a`.
    pub fn negate(&mut self, a: Value) -> Value {
        let zero = self.int(self.ty(a), 0);
        self.integer_binary(Sub, zero, a)
    }

    pub(super) fn count_bits(&mut self, op: Unary, a: Value) -> Value {
        let ty = self.ty(a);
        if ty.bits() < 32 {
            let mut wide = self.zero_extend(a, Type::I32);
            if op == Unary::TrailingZeros {
                wide = self.binary_int(Or, wide, 1 << ty.bits());
            }
            let mut count = self.count_bits(op, wide);
            if op == Unary::LeadingZeros {
                count = self.binary_int(Sub, count, (32 - ty.bits()).into());
            }
            return self.truncate(count, ty);
        }
        let folded = self.fold(Op::Unary(op), ty, &[a]);
        folded
            .unwrap_or_else(|| self.pure(Op::Unary(op), ty, &[a], Range::between(0, ty.bits(), ty)))
    }

    pub(super) fn integer_binary(&mut self, op: Binary, mut a: Value, mut b: Value) -> Value {
        let ty = self.ty(a);
        if let Some(constant) = self.fold(Op::Binary(op), ty, &[a, b]) {
            return constant;
        }
        if ty.bits() < 32 && !(ty == Type::I1 && matches!(op, And | Or | Xor)) {
            return self.widened(op, a, b);
        }
        if op.commutes() && (self.constant(a).is_some(), a) > (self.constant(b).is_some(), b) {
            (a, b) = (b, a);
        }
        // Addresses are full of these, and they need no range.
        if self.optimises() {
            if self.constant(b).is_some_and(|b| op.right_identity() == Some(b)) {
                return a;
            }
            if ty == Type::I64
                && let Some(word) = self.within_word(op, a, b)
            {
                return self.zero_extend(word, ty);
            }
        }
        let range = Range::binary(op, self.range(a), self.range(b));
        let simpler = self.rewrite(|this| {
            let simpler = match (range.single(), this.constant(b)) {
                (Some(bits), _) => Some(this.bits(ty, bits)),
                (_, Some(constant)) => this.with_constant(op, a, constant),
                _ => this.with_variables(op, a, b),
            };
            let simpler = simpler.or_else(|| this.by_ranges(op, a, b));
            simpler.or_else(|| (ty == Type::I64).then(|| this.narrowed(op, a, b, range))?)
        });
        simpler.unwrap_or_else(|| self.pure(Op::Binary(op), ty, &[a, b], range))
    }

    /// The low half of a sum or a product of indices, if that is plainly all of it.
    #[inline]
    fn within_word(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let x = self.as_zero_extended(a).filter(|_| matches!(op, Add | Mul))?;
        let most =
            self.constant(b).or_else(|| Some(self.range(self.as_zero_extended(b)?).max()))?;
        let combine = if op == Add { u32::checked_add } else { u32::checked_mul };
        combine(self.range(x).max() as u32, most.try_into().ok()?)?;
        let y = self.low(b);
        Some(self.integer_binary(op, x, y))
    }

    /// Does the arithmetic of a narrow type in `I32`.
    fn widened(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let [a, b] =
            [(a, false), (b, matches!(op, Shl | LShr | AShr))].map(|(value, is_count)| match op {
                _ if is_count => self.zero_extend(value, Type::I32),
                Add | Sub | Mul | And | Or | Xor | Shl => self.any_extend(value),
                SMulHigh | SDiv | SRem | AShr | SMin | SMax => self.sign_extend(value, Type::I32),
                _ => self.zero_extend(value, Type::I32),
            });
        let wide = if matches!(op, UMulHigh | SMulHigh) {
            let product = self.integer_binary(Mul, a, b);
            self.binary_int(LShr, product, ty.bits().into())
        } else {
            self.integer_binary(op, a, b)
        };
        self.truncate(wide, ty)
    }

    fn with_constant(&mut self, op: Binary, a: Value, c: u64) -> Option<Value> {
        let ty = self.ty(a);
        let width = u64::from(ty.bits());
        let log2 = || c.is_power_of_two().then(|| i64::from(c.trailing_zeros()));
        let inner = match self.op(a) {
            Op::Binary(inner) => self.as_binary_with_constant(a, inner).map(|(x, k)| (inner, x, k)),
            _ => None,
        };
        let (op, a, c) = match (op, inner) {
            (And, _) if self.range(a).possible_bits() & !c == 0 => return Some(a),
            (And, _) if let Some(rest) = self.sole_source(a, c) => (And, rest, c),
            (And, _) if let Some(rest) = self.sole_addend(a, c) => (And, rest, c),
            (Shl, _)
                if (ty, c) == (Type::I32, 16)
                    && let Some(half) = self.as_conversion(a, Conversion::ZeroExtend)
                    && self.ty(half) == Type::I16
                    && let Some((word, start @ (0 | 16))) = self.as_field(half) =>
            {
                let word = self.bitcast(word, ty);
                if start == 0 { (Shl, word, c) } else { (And, word, 0xffff_0000) }
            }
            (LShr, _)
                if c < width
                    && let Some(rest) = self.sole_source(a, u64::MAX << c) =>
            {
                (LShr, rest, c)
            }
            (Or, _) if c == ty.mask() => return Some(self.bits(ty, c)),
            (Mul | SDiv, _) if c == ty.mask() => return Some(self.negate(a)),
            (SRem, _) if c == ty.mask() => return Some(self.bits(ty, 0)),
            (Xor, _) if let Op::Compare(predicate) = self.op(a) => {
                return Some(self.compare(predicate.inverted(), self.arg(a, 0), self.arg(a, 1)));
            }
            (Sub, _) => (Add, a, c.wrapping_neg()),
            (Add, _)
                if let Some((from, x)) = self.as_binary(a, Sub)
                    && let Some(k) = self.constant(from) =>
            {
                let from = self.bits(ty, k.wrapping_add(c));
                return Some(self.integer_binary(Sub, from, x));
            }
            (LShr, _)
                if c == width - 8
                    && let Some(x) = self.as_counted_bits(a) =>
            {
                return Some(self.count_bits(Unary::CountOnes, x));
            }
            (Shl | LShr | AShr, _) if c >= width => (op, a, c % width),
            (Mul, _) if let Some(log2) = log2() => (Shl, a, log2 as u64),
            (UDiv, _) if let Some(log2) = log2() => (LShr, a, log2 as u64),
            (URem, _) if c.is_power_of_two() => (And, a, c - 1),
            (Add, Some((Add, x, k))) => (Add, x, c.wrapping_add(k)),
            (Mul, Some((Mul, x, k))) => (Mul, x, c.wrapping_mul(k)),
            (Mul, Some((Shl, x, k))) if k < width => (Mul, x, c << k),
            (Shl, Some((Mul, x, k))) => (Mul, x, k << c),
            (Shl | LShr | AShr, Some((same, x, k))) if same == op && k < width - c => {
                (op, x, c + k)
            }
            (And, Some((And, x, k))) => (And, x, c & k),
            (Or, Some((Or, x, k))) => (Or, x, c | k),
            (Xor, Some((Xor, x, k))) => (Xor, x, c ^ k),
            (LShr, Some((Shl, x, k))) if k == c => (And, x, ty.mask() >> c),
            (Shl, Some((LShr, x, k))) if k == c => (And, x, ty.mask() << c),
            (Shl, Some((And, x, k))) if !k << c & ty.mask() == 0 => (Shl, x, c),
            (LShr, Some((Xor, x, k)))
                if self.as_binary_with_constant(x, Shl).is_some_and(|(_, up)| up == c) =>
            {
                (Xor, self.binary_int(LShr, x, c as i64), k >> c)
            }
            (AShr, Some((Shl, x, k)))
                if k == c && self.range(x).fits_signed((width - c) as u32) =>
            {
                return Some(x);
            }
            (Shl | LShr | AShr, _) if ty == Type::I64 && c >= 32 => {
                return Some(self.shift_by_words(op, a, c as i64 - 32));
            }
            _ => return None,
        };
        Some(self.binary_int(op, a, c as i64))
    }

    /// A 64-bit shift by `32 + rest`, which moves only one half.
    fn shift_by_words(&mut self, op: Binary, a: Value, rest: i64) -> Value {
        let half = if op == Shl { self.low(a) } else { self.high(a) };
        let shifted = self.binary_int(op, half, rest);
        match op {
            Shl => {
                let zero = self.u32(0);
                self.pair(zero, shifted)
            }
            LShr => self.zero_extend(shifted, Type::I64),
            _ => self.sign_extend(shifted, Type::I64),
        }
    }

    fn with_variables(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        match op {
            Sub | Xor if a == b => Some(self.bits(ty, 0)),
            And | Or | UMin | UMax | SMin | SMax if a == b => Some(a),
            And | Or if ty == Type::I1 => self.joined_bounds(op, a, b),
            Add | Or => self.rejoined(a, b),
            // A sorting network finds each lane's partner so.
            Xor => [(a, b), (b, a)].into_iter().find_map(|(both, one)| {
                match self.as_binary(both, Xor)? {
                    (x, y) | (y, x) if y == one => Some(x),
                    _ => None,
                }
            }),
            Mul => {
                let mut orders = [(a, b), (b, a)].into_iter();
                let (condition, x) = orders.find_map(|(flag, x)| Some((self.as_flag(flag)?, x)))?;
                let zero = self.bits(ty, 0);
                Some(self.select(condition, x, zero))
            }
            Sub if let Some(from) = self.constant(a) => {
                let (x, k) = self.as_binary_with_constant(b, Add)?;
                let from = self.bits(ty, from.wrapping_sub(k));
                Some(self.integer_binary(Sub, from, x))
            }
            Sub => match self.as_binary(a, Add)? {
                (x, y) | (y, x) if y == b => Some(x),
                _ => None,
            },
            // A shift ignores the high bits of its count.
            Shl | LShr | AShr if ty == Type::I32 => {
                let (count, mask) = self.as_binary_with_constant(b, And)?;
                (mask & 31 == 31).then(|| self.integer_binary(op, a, count))
            }
            _ => None,
        }
    }

    /// The condition that `value` is 1 for, if it is 0 otherwise.
    pub(super) fn as_flag(&self, value: Value) -> Option<Value> {
        let (Op::Select, &[condition, a, b]) = (self.op(value), self.args(value)) else {
            return None;
        };
        ([a, b].map(|arm| self.constant(arm)) == [Some(1), Some(0)]).then_some(condition)
    }

    fn by_ranges(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let non_negative = |value| self.range(value).is_non_negative();
        let pick = |a_wins: Predicate| match self.decide(a_wins, a, b) {
            Some(true) => Some(a),
            _ => (self.decide(a_wins, b, a) == Some(true)).then_some(b),
        };
        match op {
            UMin => pick(Predicate::ULE),
            UMax => pick(Predicate::UGE),
            SMin => pick(Predicate::SLE),
            SMax => pick(Predicate::SGE),
            URem if self.range(a).max() < self.range(b).unsigned().0 => Some(a),
            SDiv if non_negative(a) && non_negative(b) => Some(self.integer_binary(UDiv, a, b)),
            SRem if non_negative(a) && non_negative(b) => Some(self.integer_binary(URem, a, b)),
            AShr if non_negative(a) => Some(self.integer_binary(LShr, a, b)),
            _ => None,
        }
    }

    /// Does a 64-bit operation in 32 bits, if that gives the same `range` of results.
    fn narrowed(&mut self, op: Binary, a: Value, b: Value, range: Range) -> Option<Value> {
        let (a_range, b_range) = (self.range(a), self.range(b));
        if matches!(op, Shl | LShr | AShr) && b_range.max() >= 32 {
            return None;
        }
        let unsigned = a_range.fits_unsigned(32) && b_range.fits_unsigned(32);
        let signed = a_range.fits_signed(32) && b_range.fits_signed(32);
        let (op, signedness) = match op {
            Add | Sub | Mul | And | Or | Xor | Shl => {
                if range.fits_unsigned(32) || self.is_within_launch(op, a, b) {
                    (op, Signedness::Unsigned)
                } else if range.fits_signed(32) || (signed && matches!(op, And | Or | Xor)) {
                    (op, Signedness::Signed)
                } else {
                    return None;
                }
            }
            UDiv | URem | LShr | UMin | UMax if unsigned => (op, Signedness::Unsigned),
            SRem | AShr | SMin | SMax | UMin | UMax if signed => (op, Signedness::Signed),
            SDiv if signed && (b_range.signed().0 >= 0 || b_range.signed().1 < -1) => {
                (op, Signedness::Signed)
            }
            UMin if range.fits_unsigned(32) => {
                let (is_less, a, b) =
                    (self.compare(Predicate::ULT, a, b), self.low(a), self.low(b));
                let least = self.select(is_less, a, b);
                return Some(self.zero_extend(least, Type::I64));
            }
            SMin if unsigned => (UMin, Signedness::Unsigned),
            SMax if unsigned => (UMax, Signedness::Unsigned),
            _ => return None,
        };
        let (a, b) = (self.low(a), self.low(b));
        let narrow = self.integer_binary(op, a, b);
        Some(self.resize(narrow, Type::I64, signedness))
    }

    /// Whether this is a thread's place in the whole launch, or the launch's size. Those fit 32
    /// bits, although the ranges of their parts do not show it.
    fn is_within_launch(&self, op: Binary, a: Value, b: Value) -> bool {
        let (Some(a), Some(b)) = (self.as_zero_extended(a), self.as_zero_extended(b)) else {
            return false;
        };
        let is_id = |value, id| self.op(value) == Op::Id(id);
        let either_way = |a, b, test: &dyn Fn(Value, Value) -> bool| test(a, b) || test(b, a);
        either_way(a, b, &|a, b| match (op, self.op(a)) {
            (Mul, Op::Id(Id::BlockSize(axis))) => {
                is_id(b, Id::Block(axis)) || is_id(b, Id::GridSize(axis))
            }
            (Add, Op::Id(Id::Thread(axis))) => self.as_binary(b, Mul).is_some_and(|(x, y)| {
                either_way(x, y, &|x, y| is_id(x, Id::Block(axis)) && is_id(y, Id::BlockSize(axis)))
            }),
            _ => false,
        })
    }
}
