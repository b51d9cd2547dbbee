//! Comparisons and selects.

use super::{Builder, Signedness};
use crate::ir::{Binary, Domain, Op, Predicate, Type, Value};
use crate::range::Range;

impl Builder {
    /// Compares two scalars of any one type.
    pub fn compare(&mut self, mut predicate: Predicate, mut a: Value, mut b: Value) -> Value {
        let ty = self.ty(a);
        if predicate.outcomes == 0 || predicate.outcomes == predicate.possible_outcomes() {
            return self.boolean(predicate.outcomes != 0);
        }
        if predicate.domain == Domain::Signed && predicate == predicate.swapped() {
            predicate.domain = Domain::Unsigned;
        }
        if let Some(constant) = self.fold(Op::Compare(predicate), Type::I1, &[a, b]) {
            return constant;
        }
        if ty == Type::Bf16 || (ty.is_integer() && ty.bits() < 32) {
            let [a, b] = [a, b].map(|value| match predicate.domain {
                Domain::Unsigned => self.zero_extend(value, Type::I32),
                Domain::Signed => self.sign_extend(value, Type::I32),
                Domain::Float => self.resize_float(value, Type::F32),
            });
            return self.compare(predicate, a, b);
        }
        if self.constant(a).is_some() {
            (predicate, a, b) = (predicate.swapped(), b, a);
        }
        let simpler =
            ty.is_integer().then(|| self.rewrite(|this| this.simpler_test(predicate, a, b)));
        simpler.flatten().unwrap_or_else(|| {
            self.pure(Op::Compare(predicate), Type::I1, &[a, b], Range::full(Type::I1))
        })
    }

    /// Compares the integer `a` with a constant.
    pub fn compare_int(&mut self, predicate: Predicate, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.compare(predicate, a, b)
    }

    /// The outcome of an integer comparison, if ranges settle it.
    pub(super) fn decide(&self, predicate: Predicate, a: Value, b: Value) -> Option<bool> {
        let [(a_min, a_max), (b_min, b_max)] = [a, b].map(|value| {
            let range = self.range(value);
            if predicate.domain == Domain::Signed {
                (i128::from(range.signed().0), i128::from(range.signed().1))
            } else {
                (range.unsigned().0.into(), range.unsigned().1.into())
            }
        });
        let may_be_equal = self.constant(b).is_none_or(|bits| self.range(a).contains(bits));
        let possible = if a == b {
            Predicate::EQUAL
        } else {
            u8::from(a_min < b_max) * Predicate::LESS
                + u8::from(may_be_equal && a_min <= b_max && b_min <= a_max) * Predicate::EQUAL
                + u8::from(a_max > b_min) * Predicate::GREATER
        };
        match possible & predicate.outcomes {
            0 => Some(false),
            holding => (holding == possible).then_some(true),
        }
    }

    fn simpler_test(&mut self, predicate: Predicate, a: Value, b: Value) -> Option<Value> {
        if let Some(outcome) = self.decide(predicate, a, b) {
            return Some(self.boolean(outcome));
        }
        if self.op(a) == Op::Select
            && [self.arg(a, 1), self.arg(a, 2), b]
                .iter()
                .all(|&value| self.constant(value).is_some())
        {
            let [first, second] = [1, 2].map(|i| self.compare(predicate, self.arg(a, i), b));
            return Some(self.select(self.arg(a, 0), first, second));
        }
        let (a_range, b_range) = (self.range(a), self.range(b));
        let unsigned = Predicate { domain: Domain::Unsigned, ..predicate };
        if predicate != unsigned && a_range.is_non_negative() && b_range.is_non_negative() {
            return Some(self.compare(unsigned, a, b));
        }
        if self.ty(a) != Type::I64 {
            return None;
        }
        if a_range.fits_unsigned(32) && b_range.fits_unsigned(32) {
            let (a, b) = (self.low(a), self.low(b));
            Some(self.compare(unsigned, a, b))
        } else if a_range.fits_signed(32) && b_range.fits_signed(32) {
            let (a, b) = (self.low(a), self.low(b));
            Some(self.compare(predicate, a, b))
        } else {
            self.mixed_test(predicate, a, b).or_else(|| self.mixed_test(predicate.swapped(), b, a))
        }
    }

    /// Compares an unsigned 32-bit number with a signed one, as an id with a length, by moving a
    /// negative one to the end of the unsigned range that compares alike.
    fn mixed_test(&mut self, predicate: Predicate, id: Value, length: Value) -> Option<Value> {
        if !self.range(length).fits_signed(32) {
            return None;
        }
        let largest = self.range(id).max();
        let floor = match predicate {
            Predicate::SLT | Predicate::SGE if largest <= u32::MAX.into() => 0,
            _ if predicate.domain == Domain::Unsigned && largest < u32::MAX.into() => -1,
            _ => return None,
        };
        let (id, length) = (self.low(id), self.low(length));
        let length = self.binary_int(Binary::SMax, length, floor);
        Some(self.compare(Predicate { domain: Domain::Unsigned, ..predicate }, id, length))
    }

    /// `a` where `condition` holds, and `b` elsewhere.
    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        match self.constant(condition) {
            _ if a == b => return a,
            Some(0) => return b,
            Some(_) => return a,
            None if ty == Type::I1 => return self.select_boolean(condition, a, b),
            None => {}
        }
        let range = self.range(a).union(self.range(b));
        let simpler = self.rewrite(|this| this.simpler_select(condition, a, b, range));
        simpler.unwrap_or_else(|| self.pure(Op::Select, ty, &[condition, a, b], range))
    }

    fn select_boolean(&mut self, condition: Value, a: Value, b: Value) -> Value {
        match (self.constant(a), self.constant(b)) {
            (Some(1), _) => self.binary(Binary::Or, condition, b),
            (_, Some(0)) => self.binary(Binary::And, condition, a),
            (Some(_), _) | (_, Some(_)) => {
                let otherwise = self.not(condition);
                self.select_boolean(otherwise, b, a)
            }
            _ => {
                let difference = self.binary(Binary::Xor, a, b);
                let change = self.binary(Binary::And, condition, difference);
                self.binary(Binary::Xor, b, change)
            }
        }
    }

    fn simpler_select(
        &mut self,
        condition: Value,
        a: Value,
        b: Value,
        range: Range,
    ) -> Option<Value> {
        if let Some((opposite, _)) = self.as_binary_with_constant(condition, Binary::Xor) {
            return Some(self.select(opposite, b, a));
        }
        if let Op::Compare(predicate) = self.op(condition)
            && let Some(op) = self.picked_extreme(predicate, condition, a, b)
        {
            return Some(self.binary(op, a, b));
        }
        // A flag that came from a 0 or a 1 is that again.
        if (self.op(condition), self.ty(a)) == (Op::Compare(Predicate::NE), Type::I32)
            && let &[bit, zero] = self.args(condition)
            && [a, b, zero].map(|value| self.constant(value)) == [Some(1), Some(0), Some(0)]
            && self.ty(bit) == Type::I32
            && self.range(bit).max() == 1
        {
            return Some(bit);
        }
        let signedness = match self.ty(a) {
            Type::I64 if range.fits_unsigned(32) => Signedness::Unsigned,
            Type::I64 if range.fits_signed(32) => Signedness::Signed,
            _ => return None,
        };
        let (a, b) = (self.low(a), self.low(b));
        let narrow = self.select(condition, a, b);
        Some(self.resize(narrow, Type::I64, signedness))
    }

    /// The minimum or maximum that a select between the compared integers is.
    fn picked_extreme(
        &self,
        predicate: Predicate,
        test: Value,
        a: Value,
        b: Value,
    ) -> Option<Binary> {
        let predicate = match *self.args(test) {
            [x, y] if (x, y) == (a, b) => predicate,
            [x, y] if (y, x) == (a, b) => predicate.swapped(),
            _ => return None,
        };
        match predicate {
            Predicate::ULT | Predicate::ULE => Some(Binary::UMin),
            Predicate::UGT | Predicate::UGE => Some(Binary::UMax),
            Predicate::SLT | Predicate::SLE => Some(Binary::SMin),
            Predicate::SGT | Predicate::SGE => Some(Binary::SMax),
            _ => None,
        }
    }
}
