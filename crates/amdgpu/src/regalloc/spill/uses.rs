//! Where each unit is read, and what each loop needs.

use crate::mir::{Bank, Function, Kind, Reg};
use crate::schedule::Analysis;

#[derive(Clone, Copy, Default)]
pub(super) struct Loop {
    /// Its `Continue`.
    pub end: usize,
    /// The most registers that are live in it.
    pub peak: usize,
    pub is_innermost: bool,
}

pub(super) struct Uses {
    /// For each unit, the first of its reads that may still be ahead.
    first: Vec<u32>,
    /// A node, and the next read of the same unit.
    reads: Vec<(u32, u32)>,
    /// The loops that are ahead, the nearest last.
    pub loops: Vec<Loop>,
}

impl Uses {
    pub const NEVER: u32 = u32::MAX;

    pub fn of(function: &Function, analysis: &Analysis, bank: Bank) -> Uses {
        let first = vec![Self::NEVER; function.units.len()];
        let mut uses = Uses { first, reads: Vec::new(), loops: Vec::new() };
        let mut open: Vec<Loop> = Vec::new();
        for (i, node) in function.nodes.iter().enumerate().rev() {
            for unit in function.reads(node).filter(|reg| reg.bank == bank).flat_map(Reg::units) {
                let later = std::mem::replace(&mut uses.first[unit], uses.reads.len() as u32);
                uses.reads.push((i as u32, later));
            }
            let mut peak = analysis.pressure.peak_in(i..i + 1)[bank] as usize;
            if node.kind == Kind::Continue {
                open.push(Loop { end: i, peak, is_innermost: true });
            } else if let Some(inner) = open.pop_if(|_| node.kind == Kind::Loop) {
                peak = peak.max(inner.peak);
                uses.loops.push(Loop { peak, ..inner });
            }
            if let Some(around) = open.last_mut() {
                around.peak = around.peak.max(peak);
                around.is_innermost &= node.kind != Kind::Loop;
            }
        }
        uses
    }

    /// The first node from `now` on that reads `unit`. `now` must never go back.
    #[inline]
    pub fn next(&mut self, unit: usize, now: usize) -> u32 {
        while let Some(&(node, later)) = self.reads.get(self.first[unit] as usize) {
            if node as usize >= now {
                return node;
            }
            self.first[unit] = later;
        }
        Self::NEVER
    }
}
