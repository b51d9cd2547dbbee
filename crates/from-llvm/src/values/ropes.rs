//! Large values that are changed a member at a time.
//!
//! A copy for each change would take quadratic time. So such a value is a balanced tree of slots, which
//! shares all but one path with the value before it. It becomes one slot when it is used as a whole.

use rustc_hash::FxHashMap;
use wavelift_kir::Value;
use wavelift_llvm::Local;

use super::Slot;

/// A value with no more parts is cheaper to copy.
pub(crate) const MOST_COPIED: usize = 256;

#[derive(Clone, Copy)]
pub(crate) enum Rope {
    Whole(Slot),
    /// It has `len` parts, and its halves lie at `halves` in [`Ropes`].
    Split {
        len: u32,
        halves: u32,
    },
}

impl Rope {
    pub fn len(self) -> usize {
        match self {
            Rope::Whole(slot) => slot.len(),
            Rope::Split { len, .. } => len as usize,
        }
    }
}

#[derive(Default)]
pub(crate) struct Ropes {
    halves: Vec<[Rope; 2]>,
    /// The values that have a rope, and no slot yet.
    pub of_locals: FxHashMap<Local, Rope>,
}

impl Ropes {
    /// How many nodes all ropes have.
    pub fn size(&self) -> usize {
        self.halves.len()
    }

    fn halves_of(&self, rope: Rope) -> [Rope; 2] {
        let (len, middle) = (rope.len(), rope.len() / 2);
        match rope {
            Rope::Whole(slot) => {
                [slot.slice(0, middle), slot.slice(middle, len - middle)].map(Rope::Whole)
            }
            Rope::Split { halves, .. } => self.halves[halves as usize],
        }
    }

    /// `rope`, with `member` in place of its parts from `start` on.
    pub fn with(&mut self, rope: Rope, start: usize, member: Slot) -> Rope {
        if member.len() == 0 {
            return rope;
        }
        if member.len() == rope.len() {
            return Rope::Whole(member);
        }
        let [low, high] = self.halves_of(rope);
        let below = low.len().saturating_sub(start).min(member.len());
        let above = member.slice(below, member.len() - below);
        let halves = [
            self.with(low, start, member.slice(0, below)),
            self.with(high, start.saturating_sub(low.len()), above),
        ];
        self.halves.push(halves);
        Rope::Split { len: rope.len() as u32, halves: self.halves.len() as u32 - 1 }
    }

    /// A new slot in the pool `parts`, with `len` parts of `rope` from `start` on.
    pub fn gather(&self, rope: Rope, start: usize, len: usize, parts: &mut Vec<Value>) -> Slot {
        let gathered = Slot { start: parts.len() as u32, len: len as u32 };
        match rope {
            _ if len == 0 => {}
            Rope::Whole(slot) => parts.extend_from_within(slot.slice(start, len).range()),
            Rope::Split { .. } => {
                let [low, high] = self.halves_of(rope);
                let below = low.len().saturating_sub(start).min(len);
                self.gather(low, start, below, parts);
                self.gather(high, start.saturating_sub(low.len()), len - below, parts);
            }
        }
        gathered
    }
}
