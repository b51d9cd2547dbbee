//! Copies to workgroup memory, which are complete at once here, transposing loads and swaps of rows.

use wavelift_target::Space;

use super::memory::{Memory, Place};
use super::wave::{Wave, lanes_of};
use super::{FaultKind, GARBAGE};
use crate::{Access, RowSwap, Staging, Transposed, Value};

impl Wave<'_> {
    /// So many dwords of an access, or one narrower value. What a buffer lacks is 0.
    fn read(
        &self,
        (value, access): (Value, Access),
        lane: usize,
        bytes: u32,
        memory: &mut Memory,
    ) -> Result<u128, FaultKind> {
        let size = bytes.min(4);
        (0..bytes).step_by(4).try_fold(0, |bits, skip| {
            let place = self.place(value, access, lane, skip, size)?;
            let piece = place.map_or(Ok(0), |place| memory.read(place, size))?;
            Ok(bits | u128::from(piece) << (8 * skip))
        })
    }

    pub(super) fn stage(
        &mut self,
        value: Value,
        access: Access,
        staging: Staging,
        memory: &mut Memory,
    ) -> Result<(), FaultKind> {
        let Some(first) = lanes_of(self.active).next() else { return Ok(()) };
        let target = self.get(self.program.kernel.arg(value, 2), first);
        for lane in lanes_of(self.active) {
            let bits = self.read((value, access), lane, staging.bytes.into(), memory)?;
            for skip in (0..u64::from(staging.bytes)).step_by(4) {
                let address = target + lane as u64 * u64::from(staging.pitch()) + skip;
                let thread = self.first_thread + lane as u32;
                let place = Place { space: Space::Workgroup, address, thread, may_overhang: false };
                memory.write(place, 4, u64::from((bits >> (8 * skip)) as u32))?;
            }
        }
        Ok(())
    }

    pub(super) fn load_transposed(
        &mut self,
        value: Value,
        access: Access,
        elements: Transposed,
        memory: &mut Memory,
    ) -> Result<(), FaultKind> {
        if self.active.count_ones() as usize != self.width {
            return Err(FaultKind::InactiveLanes);
        }
        let (bits, dwords) = (elements.bits() as usize, elements.dwords());
        let count = 32 * dwords as usize / bits;
        let read = (0..self.width).map(|lane| self.read((value, access), lane, 4 * dwords, memory));
        let read = read.collect::<Result<Vec<u128>, _>>()?;
        for lane in 0..self.width {
            let element = |row: usize| {
                let place = 16 * row + lane % 16;
                read[lane / 16 * 16 + place / count] >> (place % count * bits) & ((1 << bits) - 1)
            };
            let column: u128 = (0..count).map(|row| element(row) << (row * bits)).sum();
            for i in 0..dwords as usize {
                self.set(value.result(i), lane, (column >> (32 * i)) as u64);
            }
        }
        Ok(())
    }

    pub(super) fn swap_rows(&mut self, value: Value, swap: RowSwap) {
        let (args, distance) = (self.program.kernel.args(value), usize::from(swap.distance));
        for lane in lanes_of(self.active) {
            let (other, kept) = (lane ^ distance, usize::from(lane & distance != 0));
            let is_there = self.active >> other & 1 == 1;
            let taken = if is_there { self.get(args[kept], other) } else { GARBAGE };
            self.set(value.result(kept), lane, self.get(args[kept], lane));
            self.set(value.result(1 - kept), lane, taken);
        }
    }
}
