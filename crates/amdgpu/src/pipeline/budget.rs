//! How many registers the spiller and the scheduler aim for.
//!
//! Tuples can leave gaps, so an allocation may need a few more registers than are live. Then both
//! run again, with lower targets.

use crate::mir::{Bank, Counts};
use crate::regalloc::{Frame, Limits};

/// The registers beyond its need that a kernel gets for hiding latency, even if that costs a wave.
pub(super) const LEAST_ROOM: i32 = 8;
/// A kernel with no product gets no more than this, which is enough for ten wide loads.
const MOST_ROOM: i32 = 40;
/// Scratch is slow, so once it is needed, so many registers are freed for reloading early.
const ROOM_FOR_RELOADS: i32 = 32;
/// The scheduler leaves so many of those unused, since a file that is full of tuples always has gaps.
const GAPS_OF_FULL_FILE: i32 = 12;
/// Likewise for the scalar registers of any kernel.
const SCALAR_MARGIN: i32 = 16;
/// How often a lower target is tried before a wave is given up.
const TRIES_FOR_A_WAVE: u32 = 3;
/// By then the targets are below zero, so nothing stays in a register and all must fit.
const MOST_TRIES: u32 = 16;

pub(super) struct Budget {
    /// What the scheduler may keep live.
    pub scheduled: Counts,
    /// Beyond this, values are spilled.
    pub ceiling: Counts,
    /// The vector registers that keep the chosen occupancy.
    step: i32,
    need: Counts,
    hard: Counts,
    spills_to_registers: bool,
    tries: u32,
}

impl Budget {
    /// For a kernel whose best order keeps `need` live.
    pub fn new(need: Counts, limits: &Limits) -> Budget {
        let (vectors, hard) = (need[Bank::Vector], limits.hard);
        let excess = vectors - hard[Bank::Vector];
        let has_temporaries = need[Bank::Accumulator] > 0 || excess > 0;
        let frame = (limits.shelter + Frame::TEMPORARIES * u32::from(has_temporaries)) as i32;
        let step = limits.step(vectors + frame + (vectors / 5).clamp(LEAST_ROOM, MOST_ROOM));
        let mut ceiling = hard;
        ceiling[Bank::Vector] -= frame;
        let mut scheduled = ceiling;
        scheduled[Bank::Scalar] -= SCALAR_MARGIN;
        scheduled[Bank::Vector] = if limits.has_products {
            step - frame
        } else {
            (step - frame).min(vectors + MOST_ROOM)
        };
        let spare = hard[Bank::Accumulator] - need[Bank::Accumulator];
        let spills_to_registers = spare > excess.max(0);
        let mut budget =
            Budget { scheduled, ceiling, step, need, hard, spills_to_registers, tries: 0 };
        if budget.spills_slowly(Bank::Vector) {
            budget.scheduled[Bank::Vector] -= GAPS_OF_FULL_FILE.min(hard[Bank::Vector] / 16);
        }
        budget
    }

    /// Whether spare accumulation registers can take all vectors that are spilled.
    pub fn spills_to_registers(&self) -> bool {
        self.spills_to_registers
    }

    fn spills_slowly(&self, bank: Bank) -> bool {
        bank != Bank::Scalar && !self.spills_to_registers && self.need[bank] > self.ceiling[bank]
    }

    /// What the spiller should leave live, if it has to run.
    pub fn after_spilling(&self, bank: Bank) -> i32 {
        let room = ROOM_FOR_RELOADS.min(self.hard[bank] / 4);
        self.ceiling[bank].min(self.hard[bank] - if self.spills_slowly(bank) { room } else { 0 })
    }

    /// Whether addresses can outlive their loads, which saves nops.
    pub fn has_room(&self) -> bool {
        self.tries == 0 && self.need[Bank::Vector] + 2 * LEAST_ROOM <= self.step
    }

    /// By how many an allocation of `vectors` misses the occupancy, unless that has been given up.
    pub fn beyond_step(&self, vectors: i32) -> Option<i32> {
        Some(vectors - self.step).filter(|&beyond| beyond > 0 && self.tries < TRIES_FOR_A_WAVE)
    }

    /// Lowers the targets after an allocation that lacked some registers, if it `must` or it may help.
    /// `least` were live before scheduling, and `peak` after it.
    pub fn lower(&mut self, lacking: Counts, [least, peak]: [Counts; 2], must: bool) -> bool {
        let mut has_changed = false;
        for bank in Bank::FILES.into_iter().filter(|&bank| lacking[bank] > 0) {
            let (cut, used) =
                (lacking[bank].max(2 << self.tries), peak[bank].min(self.scheduled[bank]));
            // Giving up the scheduler's room is cheaper than a spill, unless reloads need it.
            if must && (used <= least[bank] || self.spills_slowly(bank)) {
                self.ceiling[bank] = self.ceiling[bank].min(least[bank]) - cut;
            }
            has_changed |= must || peak[bank] > least[bank];
            self.scheduled[bank] = used - cut;
        }
        self.tries += 1;
        has_changed && self.tries < MOST_TRIES
    }
}
