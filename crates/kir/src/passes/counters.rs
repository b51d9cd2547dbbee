//! The counters of a loop, and what its exit proves of them.
//!
//! A counter is a carried value that grows by the same step whenever the loop goes on. Integers
//! wrap, so a test bounds it only if no step can jump from below the bound past the end of the type.
//! That is shown from the ranges of the start, the step and the bound, where the loop is entered.

use smallvec::SmallVec;

use crate::analysis::{Facts, Relation, holds_as};
use crate::build::Signedness;
use crate::ir::{Binary, Kernel, Predicate, Region, Type, Value};
use crate::range::Range;

/// The most counters that a loop's exit is compared with.
const MAX_TESTED: usize = 64;

/// A carried value whose next value is itself plus something from before the loop.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub value: Value,
    pub step: Value,
    /// The sum.
    pub next: Value,
}

/// A comparison of a counter with something from before the loop, which holds if the loop goes on.
#[derive(Clone, Copy)]
pub(super) struct Test {
    /// The counter's place among the loop's counters.
    pub counter: usize,
    /// Its left side is the counter or the sum, and its right side the bound.
    pub relation: Relation,
    /// Whether it is the sum that is compared.
    pub is_of_next: bool,
}

/// The counters of a loop, and the tests of them.
pub(super) fn find(
    kernel: &Kernel,
    region: Region,
) -> (SmallVec<[Counter; 2]>, SmallVec<[Test; 2]>) {
    let markers = kernel.markers(region);
    let mut goes_on = Facts::default();
    goes_on.assume(kernel, kernel.arg(markers.middle, 0), false);
    let counter = |(value, &next): (Value, &Value)| {
        let next = goes_on.resolved(kernel, next);
        match kernel.as_binary(next, Binary::Add)? {
            (own, step) | (step, own) if own == value && kernel.is_outside(step, region) => {
                Some(Counter { value, step, next })
            }
            _ => None,
        }
    };
    let carried = kernel.results(markers.open).zip(kernel.args(markers.close));
    let counters: SmallVec<[Counter; 2]> = carried.filter_map(counter).collect();
    let test = |relation: Relation| {
        let left = goes_on.resolved(kernel, relation.left);
        let mut tested = counters.iter().take(MAX_TESTED);
        let counter = tested.position(|it| left == it.value || left == it.next)?;
        let is_of_next = left == counters[counter].next;
        kernel.is_outside(relation.right, region).then_some(Test { counter, relation, is_of_next })
    };
    let tests = goes_on.relations(kernel).filter_map(test).collect();
    (counters, tests)
}

/// A tested counter: it starts at `from`, and the loop goes on while `predicate` holds against `to`.
#[derive(Clone, Copy)]
pub(super) struct Count {
    pub from: Value,
    pub step: Value,
    pub to: Value,
    pub predicate: Predicate,
    pub is_of_next: bool,
}

/// What is proved of a counter, and so of its loop, which ends.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    /// Its values at the start of an iteration.
    pub range: Range,
    /// Those for which the loop goes on.
    pub passing: Range,
    /// The most times that it goes on.
    pub trips: i128,
    /// Whether the counter itself is tested, and its first value passes.
    pub passes_first: bool,
}

impl Count {
    pub fn new([from, step, to]: [Value; 3], test: Test) -> Count {
        Count { from, step, to, predicate: test.relation.predicate, is_of_next: test.is_of_next }
    }

    /// The bounds, if they follow from the `facts` that hold where the loop is entered.
    pub fn bounds(self, kernel: &Kernel, facts: &Facts) -> Option<Bounds> {
        let ranges = [self.from, self.step, self.to].map(|value| facts.range(kernel, value));
        [Signedness::Signed, Signedness::Unsigned]
            .into_iter()
            .filter(|&signedness| holds_as(self.predicate, signedness))
            .filter_map(|signedness| {
                let order = facts.order(kernel, signedness, self.from, self.to);
                self.bounds_as(signedness, ranges, order, kernel.ty(self.from))
            })
            .min_by_key(|bounds| bounds.trips)
    }

    /// `order` has the outcomes that comparing `from` with `to` can have.
    fn bounds_as(
        self,
        signedness: Signedness,
        ranges: [Range; 3],
        order: u8,
        ty: Type,
    ) -> Option<Bounds> {
        // A count downwards is one upwards of the negated numbers.
        let is_down = ranges[1].signed().1 < 0;
        let mirrored = |(min, max): (i128, i128)| if is_down { (-max, -min) } else { (min, max) };
        let oriented = |outcomes| {
            let predicate = Predicate { outcomes, ..self.predicate };
            if is_down { predicate.swapped() } else { predicate }.outcomes
        };
        let [mut from, to, end] =
            [ranges[0], ranges[2], Range::full(ty)].map(|range| mirrored(signedness.limits(range)));
        let step = mirrored(Signedness::Signed.limits(ranges[1]));
        let starts_within = from.1 <= to.0 || oriented(order) & Predicate::GREATER == 0;
        let starts_below = from.1 < to.0 || oriented(order) == Predicate::LESS;

        let hits_bound =
            meets_bound(ranges) && if self.is_of_next { starts_below } else { starts_within };
        let (mut last, passes_first) = match oriented(self.predicate.outcomes) {
            _ if step.0 <= 0 => return None,
            Predicate::LESS => (to.1 - 1, starts_below),
            outcomes if outcomes == Predicate::ULE.outcomes => (to.1, starts_within),
            outcomes if outcomes == Predicate::NE.outcomes && hits_bound => {
                (to.1 - step.0, starts_below)
            }
            _ => return None,
        };
        if from.0 == from.1 && step.0 == step.1 {
            last -= (last - from.0).rem_euclid(step.0);
        }
        if passes_first {
            from.1 = from.1.min(last);
        }
        let greatest = from.1.max(if self.is_of_next { last } else { last + step.1 });
        if greatest + if self.is_of_next { step.1 } else { 0 } > end.1 {
            return None;
        }
        let zeros = ranges[0].zeros().min(ranges[1].zeros());
        let up_to = |most: i128| {
            let (min, max) = mirrored((from.0, most.max(from.0)));
            Range::between(min, max, ty).with_zeros(zeros)
        };
        Some(Bounds {
            range: up_to(greatest),
            passing: up_to(last),
            trips: (greatest - from.0).max(0) / step.0,
            passes_first: passes_first && !self.is_of_next,
        })
    }
}

/// Whether the bound is a whole number of steps from the start.
fn meets_bound([from, step, to]: [Range; 3]) -> bool {
    let Some(step) = step.single().map(|bits| step.ty().signed(bits).unsigned_abs()) else {
        return false;
    };
    match (from.single(), to.single()) {
        // Without their sign bits they are the same numbers however they are read.
        (Some(a), Some(b)) if from.is_non_negative() && to.is_non_negative() => {
            a.abs_diff(b).is_multiple_of(step)
        }
        _ => step.is_power_of_two() && from.zeros().min(to.zeros()) >= step.ilog2(),
    }
}
