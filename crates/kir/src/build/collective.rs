//! Reductions and scans over whichever lanes of a wave are active.
//!
//! They are butterflies. Before each step, every active lane holds the total of its group. The step
//! joins two groups, so a lane may read any active lane of the other one, and keeps its total if there
//! is none.

use super::Builder;
use crate::ir::Binary::{self, Add, And, LShr, Xor};
use crate::ir::{Id, Predicate, Type, Unary, Value};

/// What is known of the lanes that take part.
#[derive(Clone, Copy, Debug)]
pub enum ActiveLanes {
    /// The whole wave.
    All,
    /// The lowest lanes, this many. The last wave of a block may not be full.
    Lowest(Value),
    /// Those of this ballot.
    Some(Value),
}

/// What an operation makes of the values of some active lanes.
#[derive(Clone, Copy, Debug)]
pub struct Scan {
    /// Of all.
    pub total: Value,
    /// Of this one and those below it.
    pub inclusive: Value,
    /// Of those below it.
    pub exclusive: Value,
}

impl Builder {
    /// The lanes that are active here. `is_converged` promises that the whole wave is.
    pub fn active_lanes(&mut self, is_converged: bool) -> ActiveLanes {
        let signature = &self.signature;
        let has_full_waves = signature.block_size.is_some()
            && signature.max_threads().is_multiple_of(signature.wave_size.lanes());
        if is_converged && has_full_waves {
            return ActiveLanes::All;
        }
        let always = self.boolean(true);
        let ballot = self.ballot(always);
        if !is_converged {
            return ActiveLanes::Some(ballot);
        }
        let count = self.unary(Unary::CountOnes, ballot);
        ActiveLanes::Lowest(self.truncate(count, Type::I32))
    }

    /// An active lane in the group that is `distance` away, and whether there is one. The members of a
    /// group are `stride` apart.
    pub fn butterfly_partner(
        &mut self,
        active: ActiveLanes,
        distance: i64,
        stride: i64,
    ) -> (Value, Value) {
        let lane = self.id(Id::Lane);
        let opposite = self.binary_int(Xor, lane, distance);
        let mut lowest = || self.binary_int(And, opposite, !(distance - stride));
        match active {
            // The mirror image is in that group too, and every chip reads it without LDS.
            ActiveLanes::All if (distance, stride) == (4, 1) => {
                (self.binary_int(Xor, lane, 7), self.boolean(true))
            }
            ActiveLanes::All => (opposite, self.boolean(true)),
            ActiveLanes::Lowest(count) => {
                let lowest = lowest();
                (lowest, self.compare(Predicate::ULT, lowest, count))
            }
            ActiveLanes::Some(ballot) => {
                let lowest = lowest();
                let shift = self.zero_extend(lowest, self.ty(ballot));
                let from_lowest = self.binary(LShr, ballot, shift);
                let from_lowest = self.truncate(from_lowest, Type::I32);
                let group = (0..distance).step_by(stride as usize).map(|member| 1 << member).sum();
                let members = self.binary_int(And, from_lowest, group);
                let first = self.unary(Unary::TrailingZeros, members);
                (self.binary(Add, lowest, first), self.compare_int(Predicate::NE, members, 0))
            }
        }
    }

    /// Combines `value` across the wave by `op`, which commutes. `identity` stands for no values.
    pub fn scan_wave(
        &mut self,
        op: Binary,
        value: Value,
        identity: Value,
        active: ActiveLanes,
    ) -> Scan {
        let mut scan = Scan { total: value, inclusive: value, exclusive: identity };
        let lane = self.id(Id::Lane);
        for step in 0..self.signature.wave_size.lanes().ilog2() {
            let (partner, exists) = self.butterfly_partner(active, 1 << step, 1);
            let theirs = self.shuffle(scan.total, partner);
            let side = self.binary_int(And, lane, 1 << step);
            let is_above = self.compare_int(Predicate::NE, side, 0);
            let follows = self.binary(And, exists, is_above);
            let mut joined = |condition, ours| {
                let both = self.binary(op, theirs, ours);
                self.select(condition, both, ours)
            };
            scan = Scan {
                total: joined(exists, scan.total),
                inclusive: joined(follows, scan.inclusive),
                exclusive: joined(follows, scan.exclusive),
            };
        }
        scan
    }
}
