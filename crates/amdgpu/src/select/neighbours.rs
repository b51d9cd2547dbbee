//! Finds the accesses that one instruction can make together.
//!
//! They have the same base and offset, and nothing but loads comes between them.

use std::ops::Range;

use smallvec::SmallVec;
use wavelift_kir::{Access, Op, Space, Value};

use super::Selector;

/// How many later loads are looked at.
const REACH: usize = 32;
const WIDEST_ACCESS: i32 = 16;

/// A load or a store, and the displacements that it covers.
#[derive(Clone)]
pub(super) struct Neighbour {
    pub value: Value,
    pub access: Access,
    pub bytes: Range<i32>,
}

impl Neighbour {
    pub fn len(&self) -> u32 {
        self.bytes.len() as u32
    }

    pub fn is_widest(&self) -> bool {
        self.len() >= WIDEST_ACCESS as u32
    }
}

/// The instructions that order memory accesses, markers among them, from the current one on.
#[derive(Default)]
pub(super) struct AccessOrder {
    pub values: Vec<Value>,
    pub next: usize,
}

impl Selector<'_> {
    pub(super) fn as_neighbour(&self, value: Value, access: Access) -> Neighbour {
        let (ty, count) = self.kernel.moved(value);
        let bytes = ty.bytes() * count as u32;
        Neighbour { value, access, bytes: access.displacement..access.displacement + bytes as i32 }
    }

    /// Whether two accesses are whole dwords at one base and offset. A buffer checks each access
    /// by itself, so those stay apart.
    fn are_related(&self, first: &Neighbour, second: &Neighbour) -> bool {
        let is_plain = |one: &Neighbour| one.access.is_plain() && one.len() >= 4;
        first.access.space == second.access.space
            && first.access.space != Space::Buffer
            && first.access.flags == second.access.flags
            && (first.access.object == second.access.object
                || first.access.space == Space::Workgroup && !self.kernel.signature.stages)
            && is_plain(first)
            && is_plain(second)
            && (first.bytes.start - second.bytes.start) % 4 == 0
            && self.kernel.args(first.value)[..2] == self.kernel.args(second.value)[..2]
    }

    /// The loads soon after `load` that are related to it, and have not been made yet.
    pub(super) fn related_loads(&self, load: &Neighbour) -> SmallVec<[Neighbour; 4]> {
        let address = |value| [0, 1].map(|i| self.kernel.arg(value, i));
        let (own, mut related) = (address(load.value), SmallVec::new());
        for &value in self.accesses.values[self.accesses.next..].iter().take(REACH) {
            let access = match self.kernel.op(value) {
                Op::Load(access) if access.is_plain() => access,
                _ => break,
            };
            if address(value) == own && !self.notes[value.index()].is_done {
                let other = self.as_neighbour(value, access);
                if self.are_related(load, &other) {
                    related.push(other);
                }
            }
        }
        related
    }

    /// The access after the next `skipped` ones, if it is a store that is related to `store`.
    pub(super) fn related_store(&self, store: &Neighbour, skipped: usize) -> Option<Neighbour> {
        let &value = self.accesses.values.get(self.accesses.next + skipped)?;
        let Op::Store(access) = self.kernel.op(value) else { return None };
        Some(self.as_neighbour(value, access)).filter(|next| self.are_related(store, next))
    }

    /// Whether the next access is a store that goes on where `store` ends, and fits with it.
    pub(super) fn is_continued(&self, store: &Neighbour) -> bool {
        self.related_store(store, 0).is_some_and(|next| joins(store, &next))
    }

    /// Whether the next access has the base and offset of this one, and one of these displacements.
    pub(super) fn is_followed_within(&self, access: Value, displacements: Range<i32>) -> bool {
        self.accesses.values.get(self.accesses.next).is_some_and(|&next| {
            let kernel = self.kernel;
            kernel.op(next).access().is_some_and(|it| displacements.contains(&it.displacement))
                && kernel.args(next)[..2] == kernel.args(access)[..2]
        })
    }
}

/// Whether `second` goes on where `first` ends, and one instruction can make both.
pub(super) fn joins(first: &Neighbour, second: &Neighbour) -> bool {
    second.bytes.start == first.bytes.end && second.bytes.end - first.bytes.start <= WIDEST_ACCESS
}

/// The widest access that has `load` and no gap.
pub(super) fn widened(load: &Neighbour, related: &[Neighbour]) -> Neighbour {
    // Counting from the start of the whole stretch leaves no remainder at both its ends.
    let below = |start: &i32| {
        let mut all = related.iter().map(|other| &other.bytes);
        all.find(|other| other.start < *start && *start <= other.end).map(|other| other.start)
    };
    let first = std::iter::successors(Some(load.bytes.start), below).last().unwrap_or_default();
    let floor = load.bytes.start - (load.bytes.start - first) % WIDEST_ACCESS;
    let ceiling = (floor + WIDEST_ACCESS).max(load.bytes.end);
    let mut run = load.clone();
    loop {
        let extends = |other: &&Neighbour| {
            let (start, end) =
                (run.bytes.start.min(other.bytes.start), run.bytes.end.max(other.bytes.end));
            let touches = other.bytes.start <= run.bytes.end && run.bytes.start <= other.bytes.end;
            let fits = floor <= start && end <= ceiling && end - start <= WIDEST_ACCESS;
            touches && (start..end) != run.bytes && fits
        };
        let Some(other) = related.iter().find(extends) else { return run };
        if other.bytes.start < run.bytes.start {
            run.access = other.access;
        }
        run.bytes = run.access.displacement..run.bytes.end.max(other.bytes.end);
    }
}
