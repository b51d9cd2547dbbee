//! Cuts functions into segments, which hold no call, and lays out their frames.
//!
//! A frame has the segment to return to, the caller's frame, the results, the parameters, and each
//! value that outlives its segment. The function's own private memory follows.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Definition, Stack};
use crate::analysis::Uses;
use crate::ir::{Kernel, Op, Region, Step, Type, Value};

/// The offsets in a frame of the segment to return to, and of the caller's frame.
pub(super) const RETURN: u32 = 0;
pub(super) const CALLER: u32 = 4;
const HEADER_BYTES: u32 = 8;

/// Code that a thread runs from start to end.
pub(super) struct Segment {
    pub function: usize,
    /// The call or the marker before it, and the one after it.
    pub ends: [Value; 2],
    /// Its part of the kernel's order.
    pub places: Range<usize>,
    /// The values of other segments that it reads. A descriptor follows those that it is made from.
    pub inputs: Vec<Value>,
}

pub(super) struct Frame {
    /// The function's first segment.
    pub entry: usize,
    /// Where its private memory starts.
    pub locals: u32,
    pub bytes: u64,
}

#[derive(Default)]
pub(super) struct Segments {
    /// In the order of the source, so the threads that are at the lowest have come least far.
    pub all: Vec<Segment>,
    pub frames: Vec<Frame>,
    /// The segment after each call or marker that ends one.
    pub after: FxHashMap<Value, usize>,
    /// Where in its frame each value lies that has a place there.
    pub slots: FxHashMap<Value, u32>,
    /// Whether any instruction depends on which threads run it together.
    pub is_convergent: bool,
}

/// The offsets in a frame of the results of a function that has these types, then those of its
/// parameters, and their end.
pub(super) fn passed_offsets(types: impl Iterator<Item = Type>) -> SmallVec<[u32; 8]> {
    let mut offsets = SmallVec::from_slice(&[HEADER_BYTES]);
    types.for_each(|ty| offsets.push(offsets[offsets.len() - 1] + slot_bytes(ty)));
    offsets
}

fn slot_bytes(ty: Type) -> u32 {
    ty.bytes().max(4)
}

impl Segments {
    pub fn of(kernel: &Kernel, uses: &Uses, functions: &[Definition]) -> Segments {
        let (mut segments, has_call) = (Segments::default(), regions_with_calls(kernel));
        let mut homes = FxHashMap::default();
        let mut order = kernel.order().iter().copied().enumerate();
        for (function, &Definition { enter, local_bytes }) in functions.iter().enumerate() {
            let (entry, mut previous) = (segments.all.len(), enter);
            let mut start = order.find(|it| it.1 == enter).map_or(0, |it| it.0 + 1);
            for (place, value) in order.by_ref().filter(|it| uses.is_live(it.1)) {
                let op = kernel.op(value);
                segments.is_convergent |= op.crosses_lanes()
                    || matches!(op, Op::Barrier | Op::Hint(_) | Op::Assembly { .. });
                let ends_segment = match op {
                    Op::If(it) | Op::Else(it) | Op::EndIf(it) => has_call[it.index()],
                    Op::Loop(it) | Op::ExitIf(it) | Op::Continue(it) => has_call[it.index()],
                    _ => matches!(op, Op::Function(_)),
                };
                if !ends_segment {
                    homes.extend(
                        kernel
                            .results(value)
                            .chain([value])
                            .map(|it| (it, Some(segments.all.len()))),
                    );
                    continue;
                }
                let (ends, places) = ([previous, value], start..place);
                segments.after.insert(previous, segments.all.len());
                segments.all.push(Segment { function, ends, places, inputs: Vec::new() });
                // The next segment fetches the results of a call. Those of a marker are always in memory.
                let home = matches!(op, Op::Function(_)).then_some(segments.all.len());
                homes.extend(kernel.results(value).map(|result| (result, home)));
                (previous, start) = (value, place + 1);
                if op == Op::Function(Step::Return) {
                    break;
                }
            }
            homes.extend(kernel.results(enter).map(|parameter| (parameter, None)));
            let passed = kernel.args(previous).iter().copied().chain(kernel.results(enter).skip(1));
            let offsets = passed_offsets(passed.map(|value| kernel.ty(value)));
            let parameters = offsets[kernel.args(previous).len()..].iter().copied();
            segments.slots.extend(kernel.results(enter).skip(1).zip(parameters));
            let mut end = offsets[offsets.len() - 1];
            for number in entry..segments.all.len() {
                segments.find_inputs(kernel, uses, &homes, number, &mut end);
            }
            let locals = end.next_multiple_of(Stack::ALIGN);
            let bytes = (u64::from(locals) + local_bytes).next_multiple_of(Stack::ALIGN.into());
            segments.frames.push(Frame { entry, locals, bytes });
        }
        segments
    }

    /// Gives each input of a segment a slot, from `end` on.
    fn find_inputs(
        &mut self,
        kernel: &Kernel,
        uses: &Uses,
        homes: &FxHashMap<Value, Option<usize>>,
        number: usize,
        end: &mut u32,
    ) {
        let Segment { places, .. } = &self.all[number];
        let code = kernel.order()[places.start..=places.end].iter().filter(|&&it| uses.is_live(it));
        let is_input = |value: &&Value| {
            uses.is_live(**value) && homes.get(value).is_some_and(|&home| home != Some(number))
        };
        let mut inputs: Vec<Value> =
            code.flat_map(|&it| kernel.args(it)).filter(is_input).copied().collect();
        let mut next = 0;
        while let Some(&input) = inputs.get(next) {
            next += 1;
            if kernel.ty(input) == Type::Buffer {
                inputs.extend(kernel.args(input).iter().filter(is_input));
            } else if !is_address_of_locals(kernel, input) {
                let size = slot_bytes(kernel.ty(input));
                self.slots.entry(input).or_insert_with(|| std::mem::replace(end, *end + size));
            }
        }
        inputs.sort_unstable();
        inputs.dedup();
        self.all[number].inputs = inputs;
    }
}

pub(super) fn is_address_of_locals(kernel: &Kernel, value: Value) -> bool {
    kernel.op(value) == Op::Result
        && matches!(kernel.owner(value), (owner, 0) if kernel.op(owner) == Op::Function(Step::Enter))
}

fn regions_with_calls(kernel: &Kernel) -> Vec<bool> {
    let mut has_call = vec![false; kernel.region_count()];
    for &value in kernel.order() {
        let around = kernel.region_of(value);
        has_call[around.index()] |= match kernel.op(value) {
            Op::EndIf(region) | Op::Continue(region) => has_call[region.index()],
            op => matches!(op, Op::Function(Step::Call(_))) && around != Region::KERNEL,
        };
    }
    has_call
}
