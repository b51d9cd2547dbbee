//! Moves a load out of the loops in which neither its address nor its [memory](Classes) changes.
//!
//! No load is speculated. One that stands before its loop's exit runs at least once, and moves as it
//! is. One that stands after it moves under an `if` that tests what the first iteration would. One
//! under an `if` of the loop stays.
//!
//! A ballot of a fixed condition moves too, out of a loop that all lanes of a wave leave together.
//!
//! A hoisted value keeps its register for the whole loop, so each loop has a budget for them. It
//! keeps it in the loops inside too, so the outer loops of a deep nest have none.

use super::walk::Walk;
use crate::analysis::{Classes, Uniformity, Uses};
use crate::build::Values;
use crate::ir::{Kernel, Op, Region, Value};

/// The most bytes that are hoisted out of one loop.
const MAX_HOISTED_BYTES: u32 = 128;
/// The most that those and the values that it carries may be together.
const MAX_LIVE_BYTES: u32 = 256;
/// How many of the innermost levels of a nest a load can leave.
const MAX_LEVELS: usize = 4;

pub(super) fn run(kernel: &Kernel) -> Option<Kernel> {
    kernel.loops().next()?;
    let is_invariant = |&load: &Value| {
        let op = kernel.op(load);
        (matches!(op, Op::Ballot) || matches!(op, Op::Load(access) if access.is_plain()))
            && has_fixed_address(kernel, load, kernel.region_of(load))
    };
    let loads: Vec<Value> = kernel.order().iter().copied().filter(is_invariant).collect();
    loads.first()?;
    let has_ballots = loads.iter().any(|&it| matches!(kernel.op(it), Op::Ballot));
    let changes = Changes {
        written: Classes::written_in_regions(kernel),
        uniformity: has_ballots.then(|| Uniformity::of(kernel)),
    };
    loads.iter().find(|&&load| can_leave(kernel, &changes, load, kernel.region_of(load)))?;

    let uses = Uses::of(kernel);
    let mut loops = vec![LoopPlan::default(); kernel.region_count()];
    survey(kernel, &uses, &mut loops);
    let mut is_hoisted = vec![false; kernel.value_count()];
    for load in loads.into_iter().filter(|&load| uses.is_live(load)) {
        is_hoisted[load.index()] = plan(kernel, &changes, load, &mut loops);
    }
    is_hoisted.contains(&true).then_some(())?;
    Walk::new(kernel, uses, kernel.signature.clone()).run(|walk, value| {
        if let Op::Loop(region) = kernel.op(value) {
            let plan = &loops[region.index()];
            plan.certain.iter().for_each(|&load| copy_load(walk, load));
            copy_guarded(walk, region, &plan.guarded);
        }
        if !is_hoisted[value.index()] {
            walk.copy(value);
        }
    })
}

/// What may differ from one iteration to the next: memory, and which lanes are active.
struct Changes {
    written: Vec<Classes>,
    uniformity: Option<Uniformity>,
}

#[derive(Clone, Default)]
struct LoopPlan {
    /// The bytes that may still be hoisted out of it.
    budget: u32,
    /// How deep the loops inside it nest.
    height: usize,
    /// Whether something that is not pure comes before its exit.
    has_busy_header: bool,
    /// The loads that go just before it.
    certain: Vec<Value>,
    /// Those that go there, where its first test passes.
    guarded: Vec<Value>,
}

fn has_fixed_address(kernel: &Kernel, load: Value, region: Region) -> bool {
    kernel.is_loop(region) && kernel.args(load).iter().all(|&arg| kernel.is_outside(arg, region))
}

fn can_leave(kernel: &Kernel, changes: &Changes, load: Value, region: Region) -> bool {
    has_fixed_address(kernel, load, region)
        && match kernel.op(load).access() {
            Some(access) => {
                let read = Classes::read_by(kernel, access);
                !changes.written[region.index()].overlaps(read | Classes::PROGRESS)
            }
            None => changes.uniformity.as_ref().is_some_and(|it| !it.splits_wave(kernel, region)),
        }
}

fn survey(kernel: &Kernel, uses: &Uses, loops: &mut [LoopPlan]) {
    for &value in kernel.order().iter().filter(|&&it| uses.is_live(it) && !kernel.op(it).is_pure())
    {
        let around = kernel.region_of(value);
        loops[around.index()].has_busy_header |= value < kernel.markers(around).middle;
        if let Op::Loop(region) = kernel.op(value) {
            let carried = kernel.results(value).filter(|&result| uses.is_live(result));
            let bytes: u32 = carried.map(|result| kernel.ty(result).bytes().max(4)).sum();
            loops[region.index()].budget =
                MAX_LIVE_BYTES.saturating_sub(bytes).min(MAX_HOISTED_BYTES);
        }
        if let op @ (Op::EndIf(region) | Op::Continue(region)) = kernel.op(value) {
            let height = loops[region.index()].height + usize::from(matches!(op, Op::Continue(_)));
            loops[around.index()].height = loops[around.index()].height.max(height);
        }
    }
}

/// Gives a load to the outermost loop that it can leave, if there is one.
fn plan(kernel: &Kernel, changes: &Changes, load: Value, loops: &mut [LoopPlan]) -> bool {
    let (ty, count) = kernel.moved(load);
    let bytes = ty.bytes().max(4) * count as u32;
    // The load, or the last loop that it has left.
    let (mut inner, mut destination) = (load, None);
    loop {
        let region = kernel.region_of(inner);
        let (markers, plan) = (kernel.markers(region), &mut loops[region.index()]);
        // Instructions that are not pure are numbered in their order.
        let needs_guard = inner > markers.middle && !matches!(kernel.op(load), Op::Ballot);
        if !can_leave(kernel, changes, load, region)
            || plan.height >= MAX_LEVELS
            || plan.budget < bytes
            || needs_guard && plan.has_busy_header
        {
            break;
        }
        plan.budget -= bytes;
        (inner, destination) = (markers.open, Some((region, needs_guard)));
        if needs_guard {
            break;
        }
    }
    match destination {
        Some((region, true)) => loops[region.index()].guarded.push(load),
        Some((region, false)) => loops[region.index()].certain.push(load),
        None => {}
    }
    destination.is_some()
}

fn copy_load(walk: &mut Walk, load: Value) {
    let span = walk.old.span(load);
    walk.set_span(span);
    walk.copy(load);
}

/// Makes `loads` where the loop that is about to open passes its first test.
fn copy_guarded(walk: &mut Walk, region: Region, loads: &[Value]) {
    if loads.is_empty() {
        return;
    }
    let (old, enters) = (walk.old, walk.passes_first_test(region));
    if walk.constant(enters) == Some(1) {
        return loads.iter().for_each(|&load| copy_load(walk, load));
    }
    walk.begin_if(enters);
    loads.iter().for_each(|&load| copy_load(walk, load));
    let results: Values = loads.iter().flat_map(|&load| old.results(load)).collect();
    let loaded: Values = results.iter().map(|&result| walk.rebuilt(result)).collect();
    walk.begin_else(&loaded);
    let unused: Values = results.iter().map(|&result| walk.bits(old.ty(result), 0)).collect();
    let merged = walk.end_if(&unused);
    results.into_iter().zip(merged).for_each(|(result, value)| walk.bind(result, value));
}
