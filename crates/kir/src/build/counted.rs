//! Loops that count from one bound to another, in 32 bits wherever that is the same.

use super::{Builder, Values};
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
    count: Count,
    /// Every value of the counter, with the one that fails the test.
    tested_range: Range,
    /// Whether the body is known to run, so that the test can follow it.
    tests_last: bool,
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
        let count = self.cheapest_count(Count { from, to, step, signedness });
        let counter_ty = self.ty(count.from);
        let [from, to, step] = [count.from, count.to, count.step]
            .map(|value| count.signedness.limits(self.range(value)));
        let zeros = self.range(count.from).zeros().min(self.range(count.step).zeros());
        let up_to =
            |max: i128| Range::between(from.0, max.max(from.0), counter_ty).with_zeros(zeros);
        let last = match (from.0 == from.1, step.0 == step.1 && step.0 > 0) {
            (true, true) => to.1 - 1 - (to.1 - 1 - from.0).rem_euclid(step.0),
            _ => to.1 - 1,
        };
        let tests_last = from.1 < to.0 && self.optimises();
        let tested_range = up_to(if tests_last { last } else { from.1.max(last + step.1.max(0)) });

        let first: Values = [count.from].iter().chain(first).copied().collect();
        let mut carried = self.begin_loop(&first);
        let counter = carried.remove(0);
        self.assume_finite();
        if let Some(open) = self.loops.last_mut() {
            open.bounds = Some([count.from, count.to, count.step]);
        }
        if !tests_last {
            self.assume_range(counter, tested_range);
            let done = self.compare(count.signedness.at_least(), counter, count.to);
            self.exit_if(done, &carried);
        }
        // Only the body is built from here on, and it never sees the value that fails the test.
        self.assume_range(counter, up_to(last));
        let index = self.resize(counter, ty, count.signedness);
        CountedLoop { index, carried, counter, count, tested_range, tests_last }
    }

    /// Ends the body with the values for the next iteration, and gives those after the last.
    pub fn end_for(&mut self, counted: CountedLoop, next: &[Value]) -> Values {
        let CountedLoop { counter, count, tested_range, tests_last, .. } = counted;
        self.assume_range(counter, tested_range);
        let stepped = self.binary(Binary::Add, counter, count.step);
        if tests_last {
            let done = self.compare(count.signedness.at_least(), stepped, count.to);
            self.exit_if(done, next);
        }
        let next: Values = [stepped].iter().chain(next).copied().collect();
        self.end_loop(&next)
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
