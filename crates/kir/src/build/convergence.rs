//! Which lanes are active at the point that is being built.
//!
//! [`Uniformity`](crate::Uniformity) needs a finished kernel. What an importer must know sooner is
//! found here by a short search, which says no where it cannot tell.

use super::{Builder, HEAD};
use crate::analysis::ignores_lane;
use crate::ir::{Id, Op, Value};

/// The most values that one question looks at.
const FUEL: u32 = 128;

impl Builder {
    /// Whether all lanes that a wave started with are known to be active here.
    pub fn is_converged(&self) -> bool {
        let mut fuel = FUEL;
        let mut loops = self.loops.iter();
        self.arms[1..].iter().all(|arm| match self.is_loop(arm.region) {
            true => loops.next().and_then(|open| open.bounds).is_some_and(|bounds| {
                bounds.into_iter().all(|bound| self.is_shared(bound, &mut fuel))
            }),
            false => self.is_shared(self.arg(self.markers(arm.region).open, 0), &mut fuel),
        })
    }

    /// Whether the lanes that are active here would make the same trips through a loop with these bounds.
    pub(super) fn counts_alike(&self, bounds: [Value; 3]) -> bool {
        let mut fuel = FUEL;
        bounds.into_iter().all(|bound| self.is_shared(bound, &mut fuel))
    }

    /// Whether the lanes that are active here are those that ran the earlier `instruction`.
    pub(super) fn has_same_lanes(&self, instruction: Value) -> bool {
        let region = self.region_of(instruction);
        let exit = if self.is_loop(region) { self.markers(region).middle } else { HEAD };
        self.in_scope(instruction)
            && self.depths[region.index()] == self.depth()
            && instruction > exit
    }

    /// Whether all active lanes have the same `value`.
    fn is_shared(&self, value: Value, fuel: &mut u32) -> bool {
        let Some(left) = fuel.checked_sub(1) else { return false };
        *fuel = left;
        match self.op(value) {
            Op::Id(Id::Thread(_) | Id::Lane) | Op::LanesBelow => false,
            Op::FirstLane | Op::Ballot => true,
            Op::Binary(_) | Op::Compare(_) if ignores_lane(self, value) => true,
            Op::Result => {
                let (owner, i) = self.owner(value);
                let Op::Loop(region) = self.op(owner) else { return false };
                let open = self.loops.binary_search_by_key(&region.0, |open| open.region.0);
                let bounds = open.ok().and_then(|open| self.loops[open].bounds).filter(|_| i == 0);
                bounds.is_some_and(|[from, _, step]| {
                    self.is_shared(from, fuel) && self.is_shared(step, fuel)
                })
            }
            op => op.is_pure() && self.args(value).iter().all(|&arg| self.is_shared(arg, fuel)),
        }
    }
}
