//! Runs several iterations of a short loop in one trip.
//!
//! A loop that only reads waits for its loads in every iteration. With several in one trip their loads
//! are in flight together, and neighbours among them merge. The batch divides the trip count, which
//! must be known, so no iteration is left over.

use super::counters;
use super::walk::Walk;
use crate::analysis::Uses;
use crate::ir::{Binary, Conversion, Kernel, Op, Predicate, Region, Value};
use crate::range::Range;

/// The most iterations in a trip.
const MAX_BATCH: u64 = 16;
/// About the most instructions in a trip.
const MAX_WEIGHT: u64 = 256;
/// The most registers that the loads of a trip fill.
const MAX_LOADED: u64 = 48;
/// The most that those and the values that the loop carries may be together.
const MAX_LIVE: u64 = 64;

pub(super) fn run(kernel: &Kernel) -> Option<Kernel> {
    kernel.loops().find(|&region| Trips::of(kernel, region).is_some())?;
    let uses = Uses::of(kernel);
    let bodies = survey(kernel, &uses);
    let plan = |region: Region| {
        let (body, trips) = (bodies[region.index()]?, Trips::of(kernel, region)?);
        let mut batches = (2..=body.largest_batch()?).rev();
        Some((trips, batches.find(|&batch| trips.count.is_multiple_of(batch))?))
    };
    kernel.loops().find_map(plan)?;
    Walk::new(kernel, uses, kernel.signature.clone()).run(|walk, value| match kernel.op(value) {
        Op::Loop(region) if let Some((trips, batch)) = plan(region) => {
            repeat(walk, region, trips, batch)
        }
        _ => walk.copy(value),
    })
}

/// How often the body of a loop that tests last runs, in every lane.
#[derive(Clone, Copy)]
struct Trips {
    count: u64,
    counter: Value,
    from: Range,
    step: u64,
}

impl Trips {
    fn of(kernel: &Kernel, region: Region) -> Option<Trips> {
        let markers = kernel.markers(region);
        let (counters, tests) = counters::find(kernel, region);
        let is_exit = |compare| compare == kernel.arg(markers.middle, 0) && !markers.rolled;
        let test = tests.iter().find(|test| test.is_of_next && is_exit(test.relation.compare))?;
        let counter = counters[test.counter];
        let from = kernel.range(kernel.arg(markers.open, kernel.owner(counter.value).1));
        let (step, to) = (kernel.constant(counter.step)?, kernel.constant(test.relation.right)?);
        // Below the sign bit nothing wraps, and signedness does not matter.
        let is_small = to.checked_add(step)? < from.ty().sign_bit();
        let (least, most) = from.unsigned();
        (is_small && step > 0 && most < to).then_some(())?;
        let count = (to - least).div_ceil(step);
        let is_exact = match test.relation.predicate {
            Predicate::ULT | Predicate::SLT => (to - most).div_ceil(step) == count,
            Predicate::NE => least == most && (to - least).is_multiple_of(step),
            _ => false,
        };
        is_exact.then_some(Trips { count, counter: counter.value, from, step })
    }

    /// The values that the counter starts a trip with.
    fn range(self, batch: u64) -> Range {
        let (least, most) = self.from.unsigned();
        Range::between(least, most + (self.count - batch) * self.step, self.from.ty())
            .with_zeros(self.from.zeros().min((batch * self.step).trailing_zeros()))
    }
}

/// What one iteration needs.
#[derive(Clone, Copy, Default)]
struct Body {
    weight: u64,
    loaded: u64,
    carried: u64,
}

impl Body {
    fn largest_batch(self) -> Option<u64> {
        let room = MAX_LIVE.saturating_sub(self.carried).min(MAX_LOADED);
        Some(room.checked_div(self.loaded)?.min(MAX_WEIGHT / self.weight).min(MAX_BATCH))
    }
}

/// For each region, its body if that is straight and has no effect.
fn survey(kernel: &Kernel, uses: &Uses) -> Vec<Option<Body>> {
    let mut bodies = vec![Some(Body::default()); kernel.region_count()];
    let registers = |owner| {
        let live = kernel.results(owner).filter(|&result| uses.is_live(result));
        live.map(|result| u64::from(kernel.ty(result).bytes().div_ceil(4))).sum::<u64>()
    };
    // The rest is indices, which mostly become displacements.
    let mut is_data = vec![false; kernel.value_count()];
    for &value in kernel.order().iter().filter(|&&value| uses.is_live(value)) {
        let op = kernel.op(value);
        is_data[value.index()] = !matches!(op, Op::Binary(Binary::Add | Binary::Shl))
            || kernel.args(value).iter().any(|arg| {
                is_data[arg.index()] && !kernel.is_outside(*arg, kernel.region_of(value))
            });
        if !matches!(op, Op::Loop(_)) {
            kernel.results(value).for_each(|result| is_data[result.index()] = true);
        }
        if let Op::Loop(region) = op {
            bodies[region.index()] = Some(Body { carried: registers(value), ..Body::default() });
        }
        let body = &mut bodies[kernel.region_of(value).index()];
        match (op, body.as_mut()) {
            (Op::Pair | Op::Low | Op::High | Op::Convert(Conversion::Bitcast), _) | (_, None) => {}
            (Op::If(_) | Op::Loop(_), _) => *body = None,
            _ if op.has_effect() => *body = None,
            (_, Some(body)) => {
                body.weight +=
                    if is_data[value.index()] { super::unroll::cost(op).into() } else { 0 };
                body.loaded += if matches!(op, Op::Load(_)) { registers(value) } else { 0 };
            }
        }
    }
    bodies
}

/// Rebuilds a whole loop. If one trip is all, there is no loop around it.
fn repeat(walk: &mut Walk, region: Region, trips: Trips, batch: u64) {
    let (markers, body) = (walk.old.markers(region), walk.place());
    let is_whole = batch == trips.count;
    if is_whole {
        let first = walk.passed(markers.open);
        walk.bind_results(markers.open, &first);
    } else {
        walk.open_loop(region, &[]);
        let counter = walk.rebuilt(trips.counter);
        walk.assume_range(counter, trips.range(batch));
    }
    for _ in 1..batch {
        walk.copy_until(markers.middle);
        walk.copy_until(markers.close);
        let next = walk.passed(markers.close);
        walk.bind_results(markers.open, &next);
        walk.go_to(body);
    }
    if is_whole {
        walk.copy_until(markers.middle);
        let finals = walk.passed(markers.middle);
        walk.bind_results(markers.close, &finals);
        walk.skip_to(markers.close);
        walk.next_instruction();
    }
}
