//! Where each unit is read, and what each loop needs.

use crate::mir::{Bank, Function, Kind};
use crate::schedule::Analysis;

#[derive(Clone, Copy, Default)]
pub(super) struct Loop {
    /// Its `Continue`.
    pub end: usize,
    /// The most registers that are live in it.
    pub peak: usize,
    /// How deep the loops inside it nest.
    pub height: usize,
}

/// A node, and where the next read of the same unit is in [`Uses::later`].
type Read = (u32, u32);

pub(super) struct Uses {
    /// For each unit, the first of its reads that may still be ahead.
    first: Vec<Read>,
    later: Vec<Read>,
    /// The loops that are ahead, the nearest last.
    pub loops: Vec<Loop>,
}

impl Uses {
    pub const NEVER: u32 = u32::MAX;

    pub fn of(function: &Function, analysis: &Analysis, bank: Bank) -> Uses {
        let first = vec![(Self::NEVER, 0); function.units.len()];
        let mut uses = Uses { first, later: Vec::new(), loops: Vec::new() };
        let mut open: Vec<Loop> = Vec::new();
        for (i, node) in function.nodes.iter().enumerate().rev() {
            function.for_each_read(node, |unit| {
                if function.units[unit].group.bank == bank {
                    let read = (i as u32, uses.later.len() as u32);
                    uses.later.push(std::mem::replace(&mut uses.first[unit], read));
                }
            });
            let at = &analysis.pressure.at;
            let (mut peak, mut height) = (at[2 * i][bank].max(at[2 * i + 1][bank]) as usize, 0);
            if node.kind == Kind::Continue {
                open.push(Loop { end: i, peak, height: 0 });
            } else if let Some(inner) = open.pop_if(|_| node.kind == Kind::Loop) {
                (peak, height) = (peak.max(inner.peak), inner.height + 1);
                uses.loops.push(Loop { peak, ..inner });
            }
            if let Some(around) = open.last_mut() {
                around.peak = around.peak.max(peak);
                around.height = around.height.max(height);
            }
        }
        uses
    }

    /// The first node from `now` on that reads `unit`. `now` must never go back.
    #[inline]
    pub fn next(&mut self, unit: usize, now: usize) -> u32 {
        let first = &mut self.first[unit];
        while (first.0 as usize) < now {
            *first = self.later[first.1 as usize];
        }
        first.0
    }
}
