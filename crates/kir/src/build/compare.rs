//! Comparisons and selects.

use super::float::SUM_DEPTH;
use super::{Builder, Signedness};
use crate::eval::float_from_bits;
use crate::ir::{Binary, Conversion, Domain, Op, Predicate, Type, Value};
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
        let simpler = self.rewrite(|this| match ty.is_integer() {
            true => this.simpler_test(predicate, a, b),
            false => this.is_never_less(predicate, a, b).then(|| this.boolean(false)),
        });
        simpler.unwrap_or_else(|| {
            self.pure(Op::Compare(predicate), Type::I1, &[a, b], Range::full(Type::I1))
        })
    }

    /// Compares the integer `a` with a constant.
    pub fn compare_int(&mut self, predicate: Predicate, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.compare(predicate, a, b)
    }

    /// Whether this asks if a sum of squares is below a constant that it cannot be below, as the
    /// functions that scale a subnormal argument do.
    fn is_never_less(&self, predicate: Predicate, a: Value, b: Value) -> bool {
        let limit = self.constant(b).filter(|_| predicate == Predicate::FLT);
        limit.is_some_and(|bits| {
            let limit = float_from_bits(bits, self.ty(b));
            self.floor_of(a, SUM_DEPTH).is_some_and(|floor| floor >= limit)
        })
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
        if matches!(self.op(a), Op::Select)
            && [self.arg(a, 1), self.arg(a, 2), b]
                .iter()
                .all(|&value| self.constant(value).is_some())
        {
            let [first, second] = [1, 2].map(|i| self.compare(predicate, self.arg(a, i), b));
            return Some(self.select(self.arg(a, 0), first, second));
        }
        let (a_range, b_range) = (self.range(a), self.range(b));
        // A condition and a bit differ where two conditions do, and so need no vector register.
        if predicate == predicate.swapped()
            && a_range.max().max(b_range.max()) == 1
            && let Some((condition, bit)) = [(a, b), (b, a)]
                .into_iter()
                .find_map(|(flag, bit)| Some((self.as_flag(flag)?, bit)))
        {
            let without = self.compare_int(predicate, bit, 0);
            return Some(self.binary(Binary::Xor, condition, without));
        }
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
            let ways = [(predicate, a, b), (predicate.swapped(), b, a)];
            ways.into_iter().find_map(|(predicate, a, b)| {
                self.mixed_test(predicate, a, b).or_else(|| self.test_ahead(predicate, a, b))
            })
        }
    }

    /// Compares a sum that may need 33 bits with a bound that has 32, by lowering the bound instead.
    fn test_ahead(&mut self, predicate: Predicate, sum: Value, bound: Value) -> Option<Value> {
        let (index, ahead) = self.as_binary_with_constant(sum, Binary::Add)?;
        let (predicate, ahead) = match (predicate, u32::try_from(ahead).ok()?) {
            (Predicate::ULT | Predicate::UGE, ahead) => (predicate, ahead),
            (Predicate::ULE, ahead) => (Predicate::ULT, ahead.checked_sub(1)?),
            (Predicate::UGT, ahead) => (Predicate::UGE, ahead.checked_sub(1)?),
            _ => return None,
        };
        [index, bound].iter().all(|&it| self.range(it).fits_unsigned(32)).then_some(())?;
        let (index, bound, ahead) = (self.low(index), self.low(bound), self.u32(ahead));
        let bound = self.binary(Binary::UMax, bound, ahead);
        let lowered = self.binary(Binary::Sub, bound, ahead);
        Some(self.compare(predicate, index, lowered))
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

    /// `a` and `b`, or `a` or `b`, if two of their tests check an index against both its ends. One
    /// unsigned comparison does that.
    pub(super) fn joined_bounds(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        for (first, last) in [(a, b), (b, a)] {
            if let Some(both) = self.bounds_check(op, first, last) {
                return Some(both);
            }
            let Some((x, y)) = self.as_binary(first, op) else { continue };
            for (rest, test) in [(x, y), (y, x)] {
                let both = self.bounds_check(op, test, last);
                if let Some(both) = both.or_else(|| self.bounds_check(op, last, test)) {
                    return Some(self.binary(op, rest, both));
                }
            }
        }
        None
    }

    /// `index >= 0 && index < end` for an `end` that is not negative, or the opposite for `Or`.
    fn bounds_check(&mut self, op: Binary, lower: Value, upper: Value) -> Option<Value> {
        let inside = |it: Predicate| if op == Binary::And { it } else { it.inverted() };
        let (Op::Compare(from), Op::Compare(to)) = (self.op(lower), self.op(upper)) else {
            return None;
        };
        let (index, end) = (self.arg(upper, 0), self.arg(upper, 1));
        (self.arg(lower, 0) == index).then_some(())?;
        let start = self.constant(self.arg(lower, 1)).map(|bits| self.ty(index).signed(bits));
        let suits =
            matches!((inside(from), start), (Predicate::SGE, Some(0)) | (Predicate::SGT, Some(-1)))
                && matches!(inside(to), Predicate::SLT | Predicate::SLE)
                && self.range(end).is_non_negative();
        suits.then(|| self.compare(Predicate { domain: Domain::Unsigned, ..to }, index, end))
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
        if self.has_chosen(condition, a, 1, b) {
            return Some(a);
        }
        if self.has_chosen(condition, b, 0, a) {
            return Some(b);
        }
        // A flag that came from a 0 or a 1 is that again.
        if matches!((self.op(condition), self.ty(a)), (Op::Compare(Predicate::NE), Type::I32))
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

    /// Whether `result` comes from an `if` on `condition`, whose first or second `arm` gives `other`.
    fn has_chosen(&self, condition: Value, result: Value, arm: usize, other: Value) -> bool {
        let uncast = |value| self.as_conversion(value, Conversion::Bitcast).unwrap_or(value);
        let result = uncast(result);
        matches!(self.op(result), Op::Result)
            && {
                let (owner, i) = self.owner(result);
                matches!(self.op(owner), Op::EndIf(region) if self.arg(self.markers(region).open, 0) == condition)
                    && self.merged_values(owner, i)[arm].map(uncast) == Some(uncast(other))
            }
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
