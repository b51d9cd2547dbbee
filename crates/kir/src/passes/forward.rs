//! Replaces a load by the values that were last read or written at its address.
//!
//! The walk keeps the time of the last write to each [class](Classes) of memory. A value is known to
//! be in memory if it was seen there no earlier than the last write to any class that the load reads,
//! in an arm that is still open. A loop makes all its writes as it starts, for the later iterations.
//!
//! A forwarded value keeps its register, so one is forgotten once many others have been loaded.

use rustc_hash::{FxBuildHasher, FxHashMap};
use wavelift_target::Space;

use super::overwritten::UnreadStores;
use super::walk::Walk;
use crate::analysis::{Classes, Uses};
use crate::build::{Address, Builder, Values};
use crate::ir::{Kernel, Op, Type, Value};

/// How many bytes may be loaded between a value's access and the load that it replaces.
const REACH: u64 = 256;

pub(super) fn run(kernel: &Kernel) -> Option<Kernel> {
    may_load_again(kernel).then_some(())?;
    let written = match kernel.loops().next() {
        Some(_) => Classes::written_in_regions(kernel),
        None => Vec::new(),
    };
    let mut memory = Memory::new(&written);
    kernel.order().iter().find(|&&value| match kernel.op(value) {
        op if op.is_pure() => false,
        Op::Load(access)
            if access.is_plain() && {
                let address = Address::of(access, kernel.arg(value, 0), kernel.arg(value, 1));
                memory.contents(kernel, address, kernel.moved(value)).is_some()
            } =>
        {
            true
        }
        _ => {
            memory.note(kernel, value, &left_by(kernel, value));
            false
        }
    })?;

    let (mut memory, mut unread) = (Memory::new(&written), UnreadStores::default());
    Walk::new(kernel, Uses::of(kernel), kernel.signature.clone()).run(|walk, value| {
        let op = kernel.op(value);
        let Some(access) = op.access().filter(|access| access.is_plain()) else {
            walk.copy(value);
            unread.pass(op);
            return memory.note_effect(kernel, op);
        };
        let (address, moved) = (walk.address_of(value, access), kernel.moved(value));
        let known = matches!(op, Op::Load(_)).then(|| memory.contents(walk, address, moved));
        if let Some(values) = known.flatten() {
            for (result, known) in kernel.results(value).zip(values) {
                let known = walk.bitcast(known, moved.0);
                walk.bind(result, known);
            }
            return;
        }
        walk.copy_access(value, address);
        let new = walk.rebuilt(value);
        let mut values = left_by(walk, new);
        if address.space == Space::Buffer && matches!(op, Op::Store(_)) {
            zero_outside(walk, address, &mut values);
        }
        memory.note(walk, new, &values);
        unread.access(walk, new);
    })
}

/// What an access leaves known at its address. For a store to a buffer, that holds only inside it.
fn left_by(kernel: &Kernel, value: Value) -> Values {
    match (kernel.op(value), kernel.args(value)) {
        (Op::Load(access), _) if access.is_plain() => kernel.results(value).collect(),
        (Op::Store(access), &[base, offset, ref values @ ..]) if access.is_plain() => {
            // Hardware checks a word at a time.
            let is_exact = access.space != Space::Buffer
                || kernel.ty(values[0]).bits() == 32
                    && kernel.checks_only_bytes(Address::of(access, base, offset));
            if is_exact { values.into() } else { Values::new() }
        }
        _ => Values::new(),
    }
}

/// Outside its buffer a store does nothing, and a load gives 0.
fn zero_outside(b: &mut Builder, address: Address, words: &mut [Value]) {
    for (word, i) in words.iter_mut().zip(0..) {
        let (_, is_inside) = b.without_descriptor(address.advanced(4 * i), 4);
        let zero = b.bits(b.ty(*word), 0);
        *word = b.select(is_inside, *word, zero);
    }
}

/// Whether a load starts within an earlier access, at the same base and offset. In most kernels none does.
fn may_load_again(kernel: &Kernel) -> bool {
    const LINE: i32 = 32;
    // For the lines of displacements at each address, a bit for each byte that has been accessed.
    let mut seen = FxHashMap::with_capacity_and_hasher(kernel.order().len() / 4, FxBuildHasher);
    kernel.order().iter().any(|&value| {
        let op @ (Op::Load(access) | Op::Store(access)) = kernel.op(value) else { return false };
        let (address, (ty, count)) = ([0, 1].map(|i| kernel.arg(value, i)), kernel.moved(value));
        let (line, start) =
            (access.displacement.div_euclid(LINE), access.displacement.rem_euclid(LINE));
        let bytes = ((1u64 << (ty.bytes() * count as u32).min(LINE as u32)) - 1) << start;
        if bytes >> LINE != 0 {
            *seen.entry((address, line + 1)).or_default() |= (bytes >> LINE) as u32;
        }
        let known: &mut u32 = seen.entry((address, line)).or_default();
        let was_accessed = *known >> start & 1 == 1;
        *known |= bytes as u32;
        was_accessed && matches!(op, Op::Load(_))
    })
}

/// The space, base, offset and displacement of a value in memory.
type Location = (Space, Value, Value, i32);

/// A value that was seen in memory.
#[derive(Clone, Copy)]
struct Sighting {
    value: Value,
    time: u32,
    /// The place of its arm in `Memory::arms`.
    depth: usize,
    /// `Memory::loaded` by then.
    loaded: u64,
}

/// What is known of memory at one point.
struct Memory<'a> {
    /// For each loop, the classes that are written in it.
    written: &'a [Classes],
    sightings: FxHashMap<Location, Sighting>,
    time: u32,
    last_writes: [u32; Classes::COUNT],
    /// The time at which each open arm began.
    arms: Vec<u32>,
    /// The bytes that have been loaded so far.
    loaded: u64,
}

impl<'a> Memory<'a> {
    fn new(written: &'a [Classes]) -> Memory<'a> {
        let (sightings, last_writes) = (FxHashMap::default(), [0; Classes::COUNT]);
        Memory { written, sightings, time: 0, last_writes, arms: Vec::new(), loaded: 0 }
    }

    /// Values as wide as `ty` that a plain load of so many would give.
    fn contents(
        &self,
        kernel: &Kernel,
        address: Address,
        (ty, count): (Type, usize),
    ) -> Option<Values> {
        let is_current = |seen: &&Sighting| {
            let classes = Classes::read_by(kernel, address.access(wavelift_target::Scope::Thread));
            let began = seen.depth.checked_sub(1).map_or(Some(&0), |i| self.arms.get(i));
            kernel.ty(seen.value).bits() == ty.bits()
                && began.is_some_and(|&began| began <= seen.time)
                && classes.iter().all(|class| self.last_writes[class] <= seen.time)
                && self.loaded - seen.loaded <= REACH
        };
        let known =
            |i| Some(self.sightings.get(&location(address, ty, i)).filter(is_current)?.value);
        (0..count).map(known).collect()
    }

    /// Takes in any instruction, and the values that it leaves at its address.
    fn note(&mut self, kernel: &Kernel, instruction: Value, values: &[Value]) {
        let op = kernel.op(instruction);
        self.note_effect(kernel, op);
        let Some(access) = op.access() else { return };
        let address = Address::of(access, kernel.arg(instruction, 0), kernel.arg(instruction, 1));
        for (i, &value) in values.iter().enumerate() {
            let ty = kernel.ty(value);
            self.loaded += if matches!(op, Op::Load(_)) { ty.bytes().into() } else { 0 };
            let (time, depth, loaded) = (self.time, self.arms.len(), self.loaded);
            self.sightings
                .insert(location(address, ty, i), Sighting { value, time, depth, loaded });
        }
    }

    /// Takes in what an instruction writes, and the arm that it opens or closes.
    fn note_effect(&mut self, kernel: &Kernel, op: Op) {
        self.time += 1;
        if matches!(op, Op::Else(_) | Op::EndIf(_) | Op::Continue(_)) {
            self.arms.pop();
        }
        if matches!(op, Op::If(_) | Op::Else(_) | Op::Loop(_)) {
            self.arms.push(self.time);
        }
        let written = match op {
            Op::Loop(region) => self.written[region.index()],
            _ => Classes::written_by(kernel, op),
        };
        written.iter().for_each(|class| self.last_writes[class] = self.time);
    }
}

/// Where value `i` of an access lies.
fn location(address: Address, ty: Type, i: usize) -> Location {
    let Address { space, base, offset, displacement, .. } = address.advanced(i as u32 * ty.bytes());
    (space, base, offset, displacement)
}
