//! How many registers of each file are live at each position.

use std::ops::{Index, IndexMut, Range};

use super::{Bank, Function, Liveness};

/// A number for each register file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts(pub [i32; 3]);

impl Counts {
    #[inline]
    pub fn zip(self, other: Counts, combine: impl Fn(i32, i32) -> i32) -> Counts {
        let (Counts([a, b, c]), Counts([x, y, z])) = (self, other);
        Counts([combine(a, x), combine(b, y), combine(c, z)])
    }

    /// Memory does not count.
    #[inline]
    pub fn add(&mut self, bank: Bank, count: i32) {
        if let Some(own) = self.0.get_mut(bank as usize) {
            *own += count;
        }
    }

    pub fn exceeds(self, limits: Counts) -> bool {
        self.0.iter().zip(&limits.0).any(|(own, limit)| own > limit)
    }
}

impl Index<Bank> for Counts {
    type Output = i32;

    #[inline]
    fn index(&self, bank: Bank) -> &i32 {
        &self.0[bank as usize]
    }
}

impl IndexMut<Bank> for Counts {
    #[inline]
    fn index_mut(&mut self, bank: Bank) -> &mut i32 {
        &mut self.0[bank as usize]
    }
}

#[derive(Default)]
pub(crate) struct Pressure {
    pub at: Vec<Counts>,
    pub peak: Counts,
}

impl Pressure {
    pub fn compute(&mut self, function: &Function, liveness: &Liveness) {
        self.at.clear();
        self.at.resize(2 * function.nodes.len() + 2, Counts::default());
        let (at, units) = (&mut self.at[..], &function.units[..]);
        for span in &liveness.spans {
            let bank = units[span.unit as usize].group.bank;
            if bank.is_file() {
                at[span.start as usize][bank] += 1;
                at[span.end as usize][bank] -= 1;
            }
        }
        let [mut live, mut peak] = [[0; 3]; 2];
        for Counts(change) in &mut self.at {
            for bank in 0..3 {
                live[bank] += change[bank];
                peak[bank] = live[bank].max(peak[bank]);
            }
            *change = live;
        }
        self.peak = Counts(peak);
    }

    /// The most that are live at any of these nodes.
    pub fn peak_in(&self, nodes: Range<usize>) -> Counts {
        let positions = &self.at[2 * nodes.start..2 * nodes.end];
        positions.iter().fold(Counts::default(), |peak, &live| peak.zip(live, i32::max))
    }
}
