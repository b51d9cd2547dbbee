//! Repeats the body of a loop whose trip count is known.
//!
//! A short loop is unrolled because its indices become displacements, and its minima and maxima
//! chains that one instruction can take. A much longer one is unrolled if it indexes a private array
//! whose every index would then be a constant, since the array can then be promoted. For that a
//! small bound on the count is enough: each copy then lies in an `if` within the one before.
//!
//! Either way, each copy of a barrier, a lane operation or a product has the lanes that its iteration had.

use super::cells::MAX_PROMOTED_BYTES;
use super::counters::{self, Count};
use super::trips::ExitSlice;
use super::walk::Walk;
use crate::Space;
use crate::analysis::{Facts, Uses};
use crate::build::Values;
use crate::ir::{Binary, Conversion, Kernel, Object, Op, Placement, Region, Unary, Value};
use crate::rebuild::Place;

/// How much of a loop is unrolled: its iterations, and about the instructions that it becomes.
#[derive(Clone, Copy)]
struct Budget {
    trips: u32,
    weight: u32,
}

const SHORT: Budget = Budget { trips: 16, weight: 192 };
const FOR_ARRAYS: Budget = Budget { trips: 256, weight: 4096 };

pub(super) fn run(kernel: &Kernel) -> Option<Kernel> {
    let has_arrays = kernel.signature.private_bytes > 0;
    let limit = if has_arrays { FOR_ARRAYS } else { SHORT }.trips;
    let mut loops = Vec::new();
    for region in kernel.loops().filter(|&region| !kernel.markers(region).rolled) {
        let slice = ExitSlice::of(kernel, region);
        if let Some(trips) = slice.and_then(|it| it.trips(limit, |input| kernel.constant(input))) {
            loops.resize(kernel.region_count(), LoopPlan::default());
            loops[region.index()].trips = Some(trips);
        } else if has_arrays && let Some(most) = most_trips(kernel, region) {
            loops.resize(kernel.region_count(), LoopPlan::default());
            loops[region.index()].most_trips = Some(most);
        }
    }
    if loops.is_empty() {
        return None;
    }
    let uses = Uses::of(kernel);
    let dependences = find_dependences(kernel, &uses, &mut loops);
    choose(kernel, &uses, &dependences, &mut loops);
    loops.iter().any(|plan| plan.is_unrolled).then(|| rebuild(kernel, uses, &loops, limit))?
}

/// How often a loop can pass its exit, if the range of its bound shows that to be seldom.
fn most_trips(kernel: &Kernel, region: Region) -> Option<u32> {
    let (counters, tests) = counters::find(kernel, region);
    let bounds = tests.iter().filter_map(|test| {
        let counter = counters[test.counter];
        let (open, place) = kernel.owner(counter.value);
        Count::new([kernel.arg(open, place), counter.step, test.relation.right], *test)
            .bounds(kernel, &Facts::default())
    });
    bounds.map(|it| it.trips).min()?.try_into().ok().filter(|&trips| trips <= SHORT.trips)
}

#[derive(Clone, Copy, Default)]
struct LoopPlan {
    /// How often it passes its exit, if that depends on no loop around it.
    trips: Option<u32>,
    /// How often it can, if only that is known.
    most_trips: Option<u32>,
    /// Whether an array can be promoted only if it is unrolled.
    frees_array: bool,
    is_unrolled: bool,
    /// Its instructions, dead ones too.
    length: usize,
}

/// What a value depends on: one bit for the counters of the loop at each depth, and two more.
#[derive(Clone, Copy, Default)]
struct Dependence(u32);

impl Dependence {
    /// On parameters or ids.
    const LAUNCH: u32 = 1 << 30;
    /// On anything else.
    const DATA: u32 = 1 << 31;

    fn on_counter(depth: usize) -> Dependence {
        Dependence(if depth < 30 { 1 << depth } else { Dependence::DATA })
    }

    fn on_all(dependences: &[Dependence], values: impl Iterator<Item = Value>) -> Dependence {
        Dependence(values.fold(0, |all, value| all | dependences[value.index()].0))
    }

    /// Whether it is a constant once the loops around it are unrolled.
    fn folds(self) -> bool {
        self.0 < Dependence::LAUNCH
    }
}

/// The dependence of each value. This also marks the loops that stand in the way of an array.
fn find_dependences(kernel: &Kernel, uses: &Uses, loops: &mut [LoopPlan]) -> Vec<Dependence> {
    let mut dependences = vec![Dependence::default(); kernel.value_count()];
    let mut open: Vec<Region> = Vec::new();
    let mut needs: Vec<(Object, Region)> = Vec::new();
    let mut may_promote: Vec<bool> = kernel.signature.objects.iter().map(|object| {
        matches!(object.placement, Placement::Reserved { space: Space::Private, bytes, .. } if bytes <= MAX_PROMOTED_BYTES)
    }).collect();
    for &value in kernel.order().iter().filter(|&&value| uses.is_live(value)) {
        let op = kernel.op(value);
        dependences[value.index()] = match kernel.args(value) {
            _ if !op.is_pure() => Dependence(Dependence::DATA),
            [] => Dependence(Dependence::LAUNCH),
            args => Dependence::on_all(&dependences, args.iter().copied()),
        };
        kernel.results(value).for_each(|it| dependences[it.index()] = Dependence(Dependence::DATA));
        match (op, op.access().and_then(|access| access.object)) {
            (Op::Loop(region), _) => {
                let is_bounded = loops[region.index()].most_trips.is_some();
                note_counters(kernel, region, open.len(), is_bounded, &mut dependences);
                open.push(region);
            }
            (Op::Continue(_), _) => drop(open.pop()),
            (_, Some(object)) if may_promote[object.index()] => {
                let offset = dependences[kernel.arg(value, 1).index()];
                may_promote[object.index()] = offset.folds();
                let loops = open.iter().take(30).zip(0..).filter(|(_, i)| offset.0 >> i & 1 == 1);
                needs.extend(loops.map(|(&region, _)| (object, region)));
            }
            _ => {}
        }
    }
    for (object, region) in needs {
        loops[region.index()].frees_array |=
            may_promote[object.index()] && !kernel.markers(region).rolled;
    }
    dependences
}

/// Gives the counters of a loop their dependence. That includes the one of its trip count, unless
/// the loop `is_bounded` and the count can never be known.
fn note_counters(
    kernel: &Kernel,
    region: Region,
    depth: usize,
    is_bounded: bool,
    dependences: &mut [Dependence],
) {
    let slice = ExitSlice::of(kernel, region);
    let inputs = slice.as_ref().map(|it| Dependence::on_all(dependences, it.inputs()));
    let inputs = inputs.filter(|it| it.folds() || !is_bounded);
    if inputs.is_none() && !is_bounded {
        return;
    }
    let own = Dependence::on_counter(depth).0 | inputs.unwrap_or_default().0;
    let markers = kernel.markers(region);
    for (i, carried) in kernel.results(markers.open).enumerate() {
        let step = kernel.as_binary_with_constant(kernel.arg(markers.close, i), Binary::Add);
        if step.is_some_and(|(stepped, _)| stepped == carried) {
            dependences[carried.index()].0 =
                own | dependences[kernel.arg(markers.open, i).index()].0;
        }
    }
    if let (Some(slice), Some(_)) = (slice, inputs) {
        slice.counters().for_each(|counter| dependences[counter.index()].0 = own);
    }
}

/// The weight of what has been seen of a loop.
#[derive(Default)]
struct Tally {
    region: Option<Region>,
    start: usize,
    /// Before its exit, once that has been seen.
    header: u32,
    weight: u32,
    /// Whether a loop stays inside it.
    has_loop: bool,
}

/// Decides on each loop, from the innermost out.
fn choose(kernel: &Kernel, uses: &Uses, dependences: &[Dependence], loops: &mut [LoopPlan]) {
    let (mut outer, mut tally) = (Vec::<Tally>::new(), Tally::default());
    for (place, &value) in kernel.order().iter().enumerate() {
        match kernel.op(value) {
            _ if !uses.is_live(value) => {}
            Op::Loop(region) => {
                let inner = Tally { region: Some(region), start: place, ..Tally::default() };
                outer.push(std::mem::replace(&mut tally, inner));
            }
            Op::ExitIf(_) => tally.header = std::mem::take(&mut tally.weight),
            Op::Continue(region) => {
                let inner = std::mem::replace(&mut tally, outer.pop().unwrap_or_default());
                // A triangular loop is taken to be as long as the one around it.
                let around = tally.region.and_then(|region| loops[region.index()].trips);
                let plan = &mut loops[region.index()];
                let weight = unrolled_weight(plan, &inner, around);
                (plan.is_unrolled, plan.length) = (weight.is_some(), place - inner.start);
                let once = inner.header.saturating_add(inner.weight);
                tally.weight = tally.weight.saturating_add(weight.unwrap_or(once));
                tally.has_loop |= inner.has_loop || weight.is_none();
            }
            _ => tally.weight = tally.weight.saturating_add(weight(kernel, value, dependences)),
        }
    }
}

/// What a loop weighs unrolled, if it is to be.
fn unrolled_weight(plan: &LoopPlan, tally: &Tally, trips_around: Option<u32>) -> Option<u32> {
    let guess = || plan.most_trips.or(trips_around).unwrap_or(SHORT.trips);
    let trips = plan.trips.or(plan.frees_array.then(guess))?;
    let iterations = trips + u32::from(tally.header > 0);
    let once = tally.header.saturating_add(tally.weight).max(1);
    let weight = once.saturating_mul(trips).saturating_add(tally.header);
    let is_within = |budget: Budget| iterations <= budget.trips && weight <= budget.weight;
    let pays =
        if plan.frees_array { is_within(FOR_ARRAYS) } else { is_within(SHORT) && !tally.has_loop };
    (pays || iterations <= 1).then_some(weight)
}

/// About how many instructions one becomes in an unrolled loop.
fn weight(kernel: &Kernel, value: Value, dependences: &[Dependence]) -> u32 {
    use Binary::*;
    let folds = |i| dependences[kernel.arg(value, i).index()].folds();
    let own = dependences[value.index()];
    match kernel.op(value) {
        _ if own.folds() => 0,
        // An index ends in a displacement.
        Op::Binary(Add | Sub | Mul | Shl) if own.0 & Dependence::DATA == 0 => 0,
        Op::Pair | Op::Low | Op::High | Op::Convert(Conversion::Bitcast | Conversion::Truncate) => {
            0
        }
        Op::Select | Op::If(_) if folds(0) => 0,
        Op::Else(_) | Op::EndIf(_) => 0,
        Op::Load(access) | Op::Store(access) if access.space == Space::Private && folds(1) => 0,
        Op::Binary(UDiv | SDiv | URem | SRem) if folds(1) => 3,
        op => cost(op),
    }
}

/// About how many instructions an operation becomes.
pub(super) fn cost(op: Op) -> u32 {
    use Binary::*;
    match op {
        Op::Binary(UDiv | SDiv | URem | SRem | FDiv) | Op::Unary(Unary::Sqrt) => 12,
        _ => 1,
    }
}

/// A loop that is being unrolled.
struct Unrolling {
    region: Region,
    body: Place,
    trips_left: u32,
    /// For a loop that may end early, what it leaves with at each exit that has become an `if`.
    early_exits: Option<Vec<Values>>,
}

impl Unrolling {
    /// Passes the loop's `exit`, or leaves by it and says so.
    fn ends_at(&mut self, walk: &mut Walk, exit: Value) -> bool {
        if let (Some(early_exits), 1..) = (&mut self.early_exits, self.trips_left) {
            let leaves = walk.rebuilt_arg(exit, 0);
            match walk.constant(leaves) {
                Some(0) => {}
                Some(_) => self.trips_left = 0,
                None => {
                    early_exits.push(walk.passed(exit));
                    let goes_on = walk.not(leaves);
                    walk.begin_if(goes_on);
                }
            }
        }
        if self.trips_left > 0 {
            return false;
        }
        let (mut finals, close) = (walk.passed(exit), walk.old.markers(self.region).close);
        for early in self.early_exits.iter().flatten().rev() {
            walk.begin_else(&finals);
            finals = walk.end_if(early);
        }
        walk.bind_results(close, &finals);
        walk.skip_to(close);
        walk.next_instruction();
        true
    }
}

fn rebuild(kernel: &Kernel, uses: Uses, loops: &[LoopPlan], limit: u32) -> Option<Kernel> {
    // Weights are estimates, so this is what bounds the time.
    let mut fuel = (32 * kernel.order().len() + (1 << 17)).min(Kernel::MAX_SIZE / 2);
    let mut open: Vec<Unrolling> = Vec::new();
    Walk::new(kernel, uses, kernel.signature.clone()).run(|walk, value| {
        match (kernel.op(value), open.last_mut()) {
            (Op::Loop(region), _) if loops[region.index()].is_unrolled => {
                let plan = loops[region.index()];
                let exact = plan.trips.or_else(|| trips_here(walk, region, limit));
                let cost = |trips| trips as usize * plan.length;
                let Some(trips) = exact.or(plan.most_trips).filter(|&trips| cost(trips) <= fuel)
                else {
                    return walk.copy(value);
                };
                fuel -= cost(trips);
                let first = walk.passed(value);
                walk.bind_results(value, &first);
                let early_exits = exact.is_none().then(Vec::new);
                open.push(Unrolling { region, body: walk.place(), trips_left: trips, early_exits });
            }
            (Op::ExitIf(region), Some(last)) if last.region == region => {
                if last.ends_at(walk, value) {
                    open.pop();
                }
            }
            (Op::Continue(region), Some(last)) if last.region == region => {
                let next = walk.passed(value);
                walk.bind_results(kernel.markers(region).open, &next);
                walk.go_to(last.body);
                last.trips_left -= 1;
            }
            _ => walk.copy(value),
        }
    })
}

/// The trip count of a loop in this iteration of those around it.
fn trips_here(walk: &mut Walk, region: Region, limit: u32) -> Option<u32> {
    ExitSlice::of(walk.old, region)?.trips(limit, |input| {
        let input = walk.rebuilt(input);
        walk.constant(input)
    })
}
