//! Gives a loop of branches what [`Builder::begin_for`](crate::Builder::begin_for) gives a counted one,
//! and moves the test of either kind to its end.
//!
//! One [tested counter](super::counters) bounds the trip count, and that bounds every other counter.
//! A counter then gets its range, and is carried in 32 bits if that fits. The builder does the rest:
//! it narrows what is computed from the counter, the test too. A value that
//! [need not be carried](super::steady) is replaced.
//!
//! A rotated loop has one branch for each iteration and not two, and its body is one block. Its first
//! test becomes an `if` around it, unless that is known to pass. Where lanes would split at that `if`,
//! it costs more than a few iterations save, and the loop stays as it is. One whose body
//! runs at most once, as a loop over a block's threads often does, becomes only the `if`.
//!
//! A counter exists only inside its loop, so the conditions around the loop may narrow it.

use smallvec::SmallVec;

use super::counters::{self, Bounds, Count, Counter, Test};
use super::steady;
use super::walk::Walk;
use crate::analysis::{Facts, Uniformity, Uses};
use crate::build::{Signedness, Values};
use crate::ir::{Binary, Kernel, Op, Predicate, Region, Type, Value};
use crate::range::Range;
use crate::rebuild::Place;

/// How many of the regions around a loop are asked for their conditions.
const GUARD_DEPTH: usize = 6;
/// The most instructions before its exit that a loop may have, if they are to be repeated.
const MAX_HEADER: u32 = 32;

pub(super) fn run(kernel: &Kernel) -> Option<Kernel> {
    kernel.loops().next()?;
    let rotations = rotations(kernel);
    let has_work = |region: Region| {
        rotations[region.index()] == Rotation::Always
            || rotations[region.index()] != Rotation::Never && spans_one_step(kernel, region)
            || !is_counted(kernel, region) && !counters::find(kernel, region).1.is_empty()
            || !steady::constants(kernel, region, |value| kernel.constant(value)).is_empty()
            || !steady::twins(kernel, region, kernel.results(kernel.markers(region).open))
                .is_empty()
    };
    kernel.loops().find(|&region| has_work(region))?;
    let mut open: Vec<OpenLoop> = Vec::new();
    Walk::new(kernel, Uses::of(kernel), kernel.signature.clone()).run(|walk, value| {
        match (kernel.op(value), open.last()) {
            (Op::Loop(region), _) if !is_counted(kernel, region) || has_work(region) => {
                open.push(OpenLoop::new(walk, region, rotations[region.index()]))
            }
            (Op::ExitIf(region), Some(last)) if last.region == region => last.exit(walk),
            (Op::Continue(region), Some(last)) if last.region == region => {
                last.close(walk);
                open.pop();
            }
            (Op::Binary(Binary::Add) | Op::Compare(_), Some(last)) => last.instruction(walk, value),
            _ => walk.copy(value),
        }
    })
}

/// When the test of a loop moves to its end.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rotation {
    Never,
    IfFirstTestPasses,
    Always,
}

/// The rotation for each region.
fn rotations(kernel: &Kernel) -> Vec<Rotation> {
    /// The work on each side of the exit. What is not pure is too much to repeat.
    #[derive(Clone, Copy, Default)]
    struct Sides {
        work: [u32; 2],
        is_past_exit: bool,
    }
    let mut sides = vec![Sides::default(); kernel.region_count()];
    let (mut rotations, mut uniformity) = (vec![Rotation::Never; sides.len()], None);
    for &value in kernel.order() {
        let (op, own) = (kernel.op(value), &mut sides[kernel.region_of(value).index()]);
        if let Op::ExitIf(_) = op {
            own.is_past_exit = true;
            continue;
        }
        own.work[usize::from(own.is_past_exit)] += if op.is_pure() { 1 } else { MAX_HEADER + 1 };
        let Op::Continue(region) = op else { continue };
        let [header, body] = sides[region.index()].work;
        if header <= MAX_HEADER && body >= header.max(1) {
            let uniformity = uniformity.get_or_insert_with(|| Uniformity::of(kernel));
            rotations[region.index()] = match uniformity.splits_wave(kernel, region) {
                true => Rotation::IfFirstTestPasses,
                false => Rotation::Always,
            };
        }
    }
    rotations
}

/// Whether a loop has its facts already.
fn is_counted(kernel: &Kernel, region: Region) -> bool {
    let markers = kernel.markers(region);
    let has_range = |value| kernel.range(value) != Range::full(kernel.ty(value));
    markers.finite && kernel.results(markers.open).any(has_range)
}

/// Whether the range of a counter has no room for a second step.
fn spans_one_step(kernel: &Kernel, region: Region) -> bool {
    counters::find(kernel, region).0.iter().any(|counter| {
        let (least, most) = kernel.range(counter.value).unsigned();
        kernel.constant(counter.step).is_some_and(|step| (most - least) / 2 < step)
    })
}

/// A counter of the new loop.
struct Stepped {
    old: Counter,
    /// Its place among the values that the new loop carries.
    place: usize,
    step: Value,
    /// What the old counter has more than this one: the pointer that it started from.
    origin: Option<Value>,
    range: Range,
    /// Its value in this iteration, as it is carried.
    carried: Value,
    /// The same in the old counter's type.
    wide: Value,
}

/// The test that bounds a loop, in the values of the new kernel.
#[derive(Clone, Copy)]
struct Primary {
    test: Test,
    count: Count,
    bounds: Bounds,
    origin: Option<Value>,
}

struct OpenLoop {
    region: Region,
    counters: SmallVec<[Stepped; 2]>,
    primary: Option<(usize, Primary)>,
    /// Where its body starts, if it is rotated.
    rotated_from: Option<Place>,
    /// What it gives if it is not entered, where an `if` decides that.
    skipped: Option<Values>,
    /// Whether it is no longer a loop.
    runs_once: bool,
}

impl OpenLoop {
    fn new(walk: &mut Walk, region: Region, rotation: Rotation) -> OpenLoop {
        let (old, markers) = (walk.old, walk.old.markers(region));
        let mut open = OpenLoop {
            region,
            counters: SmallVec::new(),
            primary: None,
            rotated_from: None,
            skipped: None,
            runs_once: false,
        };
        let (found, tests) = counters::find(old, region);
        let survey = |walk: &mut Walk| {
            let mut facts = Facts::default();
            for (condition, outcome) in walk.conditions_around(GUARD_DEPTH) {
                facts.assume(walk, condition, outcome);
            }
            let proved =
                tests.iter().filter_map(|&test| prove(walk, &facts, found[test.counter], test));
            (proved.min_by_key(|primary| primary.bounds.trips), facts)
        };
        let (mut primary, mut facts) = survey(walk);
        let only_trip = primary.filter(|it| it.bounds.trips <= 1);
        let is_entered = rotation != Rotation::Never
            && open.enter(walk, only_trip.map_or(rotation, |_| Rotation::Always));
        if let Some(only_trip) = only_trip.filter(|_| is_entered) {
            only_trip.clamp(walk, found[only_trip.test.counter]);
            return OpenLoop { rotated_from: Some(walk.place()), runs_once: true, ..open };
        }
        if open.skipped.is_some() {
            (primary, facts) = survey(walk);
        }
        let passes_first =
            primary.is_some_and(|it| it.bounds.passes_first && it.is_whole_exit(old, region));
        let rotates = is_entered || rotation != Rotation::Never && passes_first;
        let constants = steady::constants(old, region, |value| {
            let new = walk.rebuilt(value);
            walk.constant(new)
        });

        let mut first = walk.passed(markers.open);
        let live: Values = old.results(markers.open).filter(|&it| walk.uses.is_live(it)).collect();
        for (i, &counter) in found.iter().enumerate() {
            let Ok(place) = live.binary_search(&counter.value) else { continue };
            let (step, own) =
                (walk.rebuilt(counter.step), primary.filter(|it| it.test.counter == i));
            let (from, range) = match own {
                Some(Primary { count, bounds, .. }) => {
                    (count.from, if rotates { bounds.passing } else { bounds.range })
                }
                None => (first[place], after_trips(walk, &facts, first[place], step, primary)),
            };
            let origin = own.and_then(|own| own.origin);
            let range = origin.map_or(range.tighter(old.range(counter.value)), |_| range);
            first[place] = if narrowing(range).is_some() { walk.low(from) } else { from };
            open.primary = open.primary.or(own.map(|own| (open.counters.len(), own)));
            open.counters.push(Stepped {
                old: counter,
                place,
                step,
                origin,
                range,
                carried: from,
                wide: from,
            });
        }

        let carried = walk.open_loop_with(region, &first);
        if primary.is_some() {
            walk.assume_finite();
        }
        for counter in &mut open.counters {
            counter.carried = carried[counter.place];
            counter.wide = counter.carried;
            counter.assume(walk, counter.range);
            counter.wide = counter.widened(walk, counter.carried);
            let whole = counter.with_origin(walk, counter.wide);
            walk.bind(counter.old.value, whole);
        }
        for (twin, first) in steady::twins(old, region, live.into_iter()) {
            let first = walk.rebuilt(first);
            walk.bind(twin, first);
        }
        for (value, bits) in constants {
            let constant = walk.bits(old.ty(value), bits);
            walk.bind(value, constant);
        }
        open.rotated_from = rotates.then(|| walk.place());
        open
    }

    /// Makes the first test before the loop, and says whether it has passed for what is built next.
    fn enter(&mut self, walk: &mut Walk, rotation: Rotation) -> bool {
        let enters = walk.passes_first_test(self.region);
        match walk.constant(enters) {
            None if rotation == Rotation::Always => {
                let exit = walk.old.markers(self.region).middle;
                self.skipped = Some(walk.passed(exit));
                walk.begin_if(enters);
                true
            }
            outcome => outcome == Some(1),
        }
    }

    /// Rebuilds a sum or a comparison.
    fn instruction(&self, walk: &mut Walk, value: Value) {
        let close = walk.old.markers(self.region).close;
        let is_next = |counter: &Stepped| {
            counter.old.next == value
                && walk.old.arg(close, walk.old.owner(counter.old.value).1) == value
        };
        match self.primary {
            // The sum is made at the end, where it can take the counter's register.
            _ if walk.uses.count(value) == 1 && self.counters.iter().take(4).any(is_next) => {}
            Some((i, Primary { test, count, origin: Some(_), .. }))
                if test.relation.compare == value =>
            {
                let Stepped { wide, step, .. } = self.counters[i];
                let left =
                    if test.is_of_next { walk.binary(Binary::Add, wide, step) } else { wide };
                let op = walk.old.op(value);
                walk.copy_as(value, op, &[left, count.to]);
            }
            _ => walk.copy(value),
        }
    }

    fn exit(&self, walk: &mut Walk) {
        if self.rotated_from.is_none() {
            walk.exit_loop(self.region, &[]);
            // What is built from here on never sees the value that fails the test.
            if let Some((i, primary)) = self.primary {
                self.counters[i].assume(walk, primary.bounds.passing);
            }
        }
    }

    fn close(&self, walk: &mut Walk) {
        let markers = walk.old.markers(self.region);
        let mut next = walk.passed(markers.close);
        for counter in &self.counters {
            counter.assume(walk, counter.range);
            let ty = walk.ty(counter.carried);
            let step = walk.truncate(counter.step, ty);
            next[counter.place] = walk.binary(Binary::Add, counter.carried, step);
        }
        let mut finals = Values::new();
        if let Some(body) = self.rotated_from {
            let (end, mut whole) = (walk.place(), next.clone());
            for counter in &self.counters {
                let stepped = walk.binary(Binary::Add, counter.wide, counter.step);
                whole[counter.place] = counter.with_origin(walk, stepped);
            }
            walk.bind_results(markers.open, &whole);
            walk.go_to(body);
            walk.copy_until(markers.middle);
            finals = walk.passed(markers.middle);
            if !self.runs_once {
                let is_done = self.narrow_test(walk, &next);
                let is_done = is_done.unwrap_or_else(|| walk.rebuilt_arg(markers.middle, 0));
                walk.exit_if(is_done, &finals);
            }
            walk.go_to(end);
        }
        if !self.runs_once {
            finals = walk.end_loop(&next);
        }
        if let Some(skipped) = &self.skipped {
            walk.begin_else(&finals);
            finals = walk.end_if(skipped);
        }
        walk.bind_results(markers.close, &finals);
    }

    /// The exit of a rotated loop in 32 bits, if only the value that ends it needs more.
    fn narrow_test(&self, walk: &mut Walk, next: &[Value]) -> Option<Value> {
        let (i, primary @ Primary { count, bounds, .. }) = self.primary?;
        let suits = narrowing(bounds.passing).is_some()
            && narrowing(self.counters[i].range).is_some()
            && narrowing(bounds.range).is_none()
            && count.predicate.outcomes == Predicate::LESS
            && !count.is_of_next
            && primary.is_whole_exit(walk.old, self.region);
        let end = suits.then(|| walk.low_half_of_end([count.from, count.to, count.step]))??;
        Some(walk.compare(Predicate::EQ, next[self.counters[i].place], end))
    }
}

impl Primary {
    /// Lets the body of a loop that runs once keep the range of its counter. No condition gives a value a range.
    fn clamp(self, walk: &mut Walk, counter: Counter) {
        let (from, passing) = (self.count.from, self.bounds.passing);
        if self.origin.is_none() && !self.count.is_of_next && passing.is_non_negative() {
            let clamped = walk.binary_int(Binary::UMin, from, passing.max() as i64);
            walk.bind(counter.value, clamped);
        }
    }

    fn is_whole_exit(self, old: &Kernel, region: Region) -> bool {
        self.test.relation.compare == old.arg(old.markers(region).middle, 0)
    }
}

impl Stepped {
    fn with_origin(&self, walk: &mut Walk, distance: Value) -> Value {
        self.origin.map_or(distance, |origin| walk.binary(Binary::Add, origin, distance))
    }

    fn assume(&self, walk: &mut Walk, range: Range) {
        for value in [self.carried, self.wide] {
            let ty = walk.ty(value);
            // A counter with one value has become a constant.
            if walk.constant(value).is_none() {
                walk.assume_range(
                    value,
                    if ty == range.ty() { range } else { range.truncated(ty) },
                );
            }
        }
    }

    fn widened(&self, walk: &mut Walk, carried: Value) -> Value {
        narrowing(self.range)
            .map_or(carried, |signedness| walk.resize(carried, Type::I64, signedness))
    }
}

/// How a 64-bit counter with this range follows from its low half, if it does.
fn narrowing(range: Range) -> Option<Signedness> {
    match range.ty() {
        Type::I64 if range.fits_unsigned(32) => Some(Signedness::Unsigned),
        Type::I64 if range.fits_signed(32) => Some(Signedness::Signed),
        _ => None,
    }
}

/// What `test` proves, where `facts` hold.
fn prove(walk: &mut Walk, facts: &Facts, counter: Counter, test: Test) -> Option<Primary> {
    let (open, place) = walk.old.owner(counter.value);
    if !walk.uses.is_live(counter.value) {
        return None;
    }
    let [from, step, to] =
        [walk.old.arg(open, place), counter.step, test.relation.right].map(|old| walk.rebuilt(old));
    let predicate = test.relation.predicate;
    let count = Count::new([from, step, to], test);
    if let Some(bounds) = count.bounds(walk, facts) {
        return Some(Primary { test, count, bounds, origin: None });
    }
    // Two pointers are equal where their distances from a third are.
    let (origin, from, to) = distances(walk, from, to).filter(|_| predicate == Predicate::NE)?;
    let count = Count { from, to, ..count };
    let bounds = count.bounds(walk, facts).filter(|bounds| narrowing(bounds.range).is_some())?;
    Some(Primary { test, count, bounds, origin: Some(origin) })
}

/// A value that `from` and `to` are both sums with, and what each adds to it.
fn distances(walk: &mut Walk, from: Value, to: Value) -> Option<(Value, Value, Value)> {
    let (a, b) = walk.as_binary(to, Binary::Add)?;
    [(a, b), (b, a)].into_iter().find_map(|(origin, end)| match walk.as_binary(from, Binary::Add) {
        _ if from == origin => Some((origin, walk.binary(Binary::Sub, from, from), end)),
        Some((own, start) | (start, own)) if own == origin => Some((origin, start, end)),
        _ => None,
    })
}

/// The range of a counter that is stepped at most as often as `primary` allows.
fn after_trips(
    walk: &Walk,
    facts: &Facts,
    from: Value,
    step: Value,
    primary: Option<Primary>,
) -> Range {
    let ty = walk.ty(from);
    let trips =
        primary.map_or(Range::full(ty), |primary| Range::between(0, primary.bounds.trips, ty));
    let distance = Range::binary(Binary::Mul, facts.range(walk, step), trips);
    Range::binary(Binary::Add, facts.range(walk, from), distance)
}
