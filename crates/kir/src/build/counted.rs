//! Loops that count from one bound to another, in 32 bits wherever that is the same.

use super::{Builder, OpenLoop, Values};
use crate::ir::{Binary, Conversion, Predicate, Type, Value};
use crate::range::Range;

/// How integers are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signedness {
    /// With a sign.
    Signed,
    /// Without.
    Unsigned,
}

impl Signedness {
    /// The conversion of such an integer to a float.
    pub fn to_float(self) -> Conversion {
        if self == Signedness::Signed { Conversion::FromSigned } else { Conversion::FromUnsigned }
    }

    /// The conversion of a float to such an integer.
    pub fn to_integer(self) -> Conversion {
        if self == Signedness::Signed { Conversion::ToSigned } else { Conversion::ToUnsigned }
    }

    pub(crate) fn limits(self, range: Range) -> (i128, i128) {
        match self {
            Signedness::Signed => (range.signed().0.into(), range.signed().1.into()),
            Signedness::Unsigned => (range.unsigned().0.into(), range.unsigned().1.into()),
        }
    }

    fn at_least(self) -> Predicate {
        if self == Signedness::Signed { Predicate::SGE } else { Predicate::UGE }
    }
}

/// A counted loop whose body is being built.
pub struct CountedLoop {
    /// The induction variable.
    pub index: Value,
    /// The other values that this iteration starts with.
    pub carried: Values,
    counter: Value,
    step: Value,
    /// Every value of the counter, with the one that fails the test.
    tested_range: Range,
    /// The comparison of the next counter that ends it, where the body is known to run.
    last_test: Option<(Predicate, Value)>,
    /// What it gives if it is not entered, where an `if` decides that.
    skipped: Option<Values>,
}

#[derive(Clone, Copy)]
struct Count {
    from: Value,
    to: Value,
    step: Value,
    signedness: Signedness,
}

impl Builder {
    /// Starts `for index in (from..to).step_by(step)`. The step must be positive, and must not
    /// carry the index past the end of its type.
    pub fn begin_for(
        &mut self,
        [from, to, step]: [Value; 3],
        signedness: Signedness,
        first: &[Value],
    ) -> CountedLoop {
        let ty = self.ty(from);
        let mut count = self.cheapest_count(Count { from, to, step, signedness });
        let [from, to, step] = [count.from, count.to, count.step]
            .map(|value| count.signedness.limits(self.range(value)));
        let last = match (from.0 == from.1, step.0 == step.1 && step.0 > 0) {
            (true, true) => to.1 - 1 - (to.1 - 1 - from.0).rem_euclid(step.0),
            _ => to.1 - 1,
        };
        let bounds = [count.from, count.to, count.step];
        let is_entered = from.1 < to.0 && self.optimises();
        let is_guarded = !is_entered && self.can_guard(count, first);
        let enters = is_guarded
            .then(|| self.compare(count.signedness.at_least().inverted(), count.from, count.to));
        let mut last_test =
            (is_entered || is_guarded).then_some((count.signedness.at_least(), count.to));
        let fits_word = from.0 >= 0 && from.1.max(last) <= u32::MAX.into();
        if is_guarded
            && fits_word
            && let Some(end) = self.low_half_of_end(bounds)
        {
            let [from, to, step] = bounds.map(|value| self.low(value));
            count = Count { from, to, step, signedness: Signedness::Unsigned };
            last_test = Some((Predicate::EQ, end));
        }
        let counter_ty = self.ty(count.from);
        let zeros = self.range(count.from).zeros().min(self.range(count.step).zeros());
        let up_to =
            |max: i128| Range::between(from.0, max.max(from.0), counter_ty).with_zeros(zeros);
        let tested_range =
            up_to(if last_test.is_some() { last } else { from.1.max(last + step.1.max(0)) });

        let (depth, preheader) = (self.arms.len(), self.last);
        let skipped = enters.map(|enters| {
            self.begin_if(enters);
            Values::from_slice(first)
        });
        let first: Values = [count.from].iter().chain(first).copied().collect();
        let mut carried = self.begin_loop(&first);
        let counter = carried.remove(0);
        self.assume_finite();
        if let Some(open) = self.loops.last_mut() {
            // What follows the loop can share its invariants only if they precede the `if` too.
            *open = OpenLoop { depth, preheader, bounds: Some(bounds), ..*open };
        }
        if last_test.is_none() {
            self.assume_range(counter, tested_range);
            let done = self.compare(count.signedness.at_least(), counter, count.to);
            self.exit_if(done, &carried);
        }
        // Only the body is built from here on, and it never sees the value that fails the test.
        self.assume_range(counter, up_to(last));
        let index = self.resize(counter, ty, count.signedness);
        CountedLoop { index, carried, counter, step: count.step, tested_range, last_test, skipped }
    }

    /// Ends the body with the values for the next iteration, and gives those after the last.
    pub fn end_for(&mut self, counted: CountedLoop, next: &[Value]) -> Values {
        let CountedLoop { counter, step, tested_range, last_test, skipped, .. } = counted;
        self.assume_range(counter, tested_range);
        let stepped = self.binary(Binary::Add, counter, step);
        if let Some((predicate, end)) = last_test {
            let done = self.compare(predicate, stepped, end);
            self.exit_if(done, next);
        }
        let next: Values = [stepped].iter().chain(next).copied().collect();
        let finals = self.end_loop(&next);
        let Some(skipped) = skipped else { return finals };
        self.begin_else(&finals);
        self.end_if(&skipped)
    }

    /// Whether the first test can be an `if` that no wave splits at. That spares the kernel the pass
    /// that rotates loops, unless the loop may carry other counters, whose ranges only that pass finds.
    fn can_guard(&self, count: Count, first: &[Value]) -> bool {
        let [from, to] = [count.from, count.to].map(|it| count.signedness.limits(self.range(it)));
        self.optimises()
            && from.0 < to.1
            && !first.iter().any(|&value| matches!(self.ty(value), Type::I32 | Type::I64))
            && self.counts_alike([count.from, count.to, count.step])
    }

    /// The low half of the first value from `to` on that a 64-bit counter reaches, if its step is a
    /// power of two. Where the values before that fit 32 bits, none of them has the same.
    pub(crate) fn low_half_of_end(&mut self, [from, to, step]: [Value; 3]) -> Option<Value> {
        let is_wide = self.ty(from) == Type::I64;
        let step =
            self.constant(step).filter(|it| is_wide && it.is_power_of_two() && it >> 32 == 0)?;
        let (from, to) = (self.low(from), self.low(to));
        let distance = self.binary(Binary::Sub, to, from);
        let beyond = self.binary_int(Binary::Add, distance, step as i64 - 1);
        let rounded = self.binary_int(Binary::And, beyond, -(step as i64));
        Some(self.binary(Binary::Add, from, rounded))
    }

    /// A count with the same indices, in `I32` if there is one.
    fn cheapest_count(&mut self, count: Count) -> Count {
        let Count { signedness, .. } = count;
        let ty = self.ty(count.from);
        let in_i32 = |b: &mut Self, count: Count, new_signedness| {
            let [from, to, step] = [count.from, count.to, count.step]
                .map(|value| b.resize(value, Type::I32, signedness));
            Count { from, to, step, signedness: new_signedness }
        };
        if ty != Type::I64 {
            return in_i32(self, count, signedness);
        }
        let [from, to, step] =
            [count.from, count.to, count.step].map(|value| signedness.limits(self.range(value)));
        let (i32_min, i32_max) = (i128::from(i32::MIN), i128::from(i32::MAX));
        if from.0.min(to.0) >= i32_min && from.1.max(to.1.max(1) - 1 + step.1).max(to.1) <= i32_max
        {
            return in_i32(self, count, Signedness::Signed);
        }
        // A step as long as the whole count ends it at once, as any longer one does.
        let longest_step = step.1.min(to.1).max(1);
        if from.0 >= 0 && from.1.max(to.1 - 1 + longest_step) <= u32::MAX.into() && self.optimises()
        {
            let to = if to.0 < 0 { self.binary_int(Binary::SMax, count.to, 0) } else { count.to };
            let step = if step.1 > longest_step {
                self.binary_int(Binary::UMin, count.step, longest_step as i64)
            } else {
                count.step
            };
            return in_i32(self, Count { to, step, ..count }, Signedness::Unsigned);
        }
        count
    }
}
