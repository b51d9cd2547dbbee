//! What the builder cannot see in one operation: loops, and memory.
//!
//! Each pass scans the kernel, and gives up at once if it finds no work. Otherwise it makes a new
//! kernel with a [`Walk`](walk::Walk), so the builder simplifies whatever the pass exposes.

mod batch;
mod cells;
mod count;
mod counters;
mod forward;
mod hoist;
mod induction;
mod overwritten;
mod pack;
mod promote;
mod regroup;
mod steady;
mod trips;
mod unroll;
mod walk;

use crate::ir::Kernel;

/// A pass, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pass {
    /// Repeats the body of a loop whose trip count is known, which makes its indices constants.
    Unroll,
    /// Moves private memory to registers, and packs what stays.
    Promote,
    /// Finds the counters of loops: their ranges, their narrowest type, and where to test them.
    Induction,
    /// Moves a load that does not change out of its loop.
    Hoist,
    /// Runs several iterations of a short loop in one trip.
    Batch,
    /// Rearranges the sums in addresses, so that neighbours and iterations share their work.
    Regroup,
    /// Replaces a load by the value that was last read or written there, and drops the stores that frees.
    Forward,
    /// Carries 8- and 16-bit integers through control flow in the dwords that they came from.
    Pack,
}

impl Pass {
    /// Every pass, in order.
    pub const ALL: [Pass; 8] = [
        Pass::Unroll,
        Pass::Promote,
        Pass::Induction,
        Pass::Hoist,
        Pass::Batch,
        Pass::Regroup,
        Pass::Forward,
        Pass::Pack,
    ];

    /// The kernel after this pass, unless that would be the same.
    pub fn run(self, kernel: &Kernel) -> Option<Kernel> {
        match self {
            Pass::Unroll => unroll::run(kernel),
            Pass::Promote => promote::run(kernel),
            Pass::Induction => induction::run(kernel),
            Pass::Hoist => hoist::run(kernel),
            Pass::Batch => batch::run(kernel),
            Pass::Regroup => regroup::run(kernel),
            Pass::Forward => forward::run(kernel),
            Pass::Pack => pack::run(kernel),
        }
    }
}

/// The passes that are to run. The default is all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Passes {
    disabled: [bool; Pass::ALL.len()],
}

impl Passes {
    /// These, but not `pass`.
    pub fn without(mut self, pass: Pass) -> Passes {
        self.disabled[pass as usize] = true;
        self
    }

    /// These, but none after `last`.
    pub fn up_to(self, last: Pass) -> Passes {
        Pass::ALL.into_iter().filter(|&pass| pass > last).fold(self, Passes::without)
    }
}

/// What `passes` make of a kernel that an importer has built.
pub fn optimise(mut kernel: Kernel, passes: Passes) -> Kernel {
    if let Some(counted) = count::run(&kernel) {
        kernel = counted;
    }
    for pass in Pass::ALL.into_iter().filter(|&pass| !passes.disabled[pass as usize]) {
        if let Some(changed) = pass.run(&kernel) {
            kernel = changed;
        }
    }
    kernel
}
