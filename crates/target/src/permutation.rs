//! The fixed patterns in which the lanes of a wave can read each other with one instruction.

use crate::chip::Chip;
use crate::feature::Feature;

/// Which lane each lane reads. A row is 16 lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Permutation {
    /// Lane `i` of each four reads the one that bits `2i` and `2i + 1` name.
    Quad(u8),
    /// The lane so many higher in the row.
    RowShl(u8),
    /// The lane so many lower in the row.
    RowShr(u8),
    /// The lane so many lower, wrapping round in the row.
    RowRor(u8),
    /// The row backwards.
    RowMirror,
    /// Each half row backwards.
    RowHalfMirror,
    /// The next higher lane of the wave.
    WaveShl,
    /// The next lower lane.
    WaveShr,
    /// The next higher lane, wrapping round.
    WaveRol,
    /// The next lower lane, wrapping round.
    WaveRor,
    /// The last lane of the row before.
    Broadcast15,
    /// Lane 31, for the lanes above it.
    Broadcast31,
    /// Lane `(own & and | or) ^ xor` of each 32, with the three masks in that order.
    Swizzle([u8; 3]),
}

impl Permutation {
    /// The lane that `lane` reads in a wave of `lanes`, if there is one.
    pub fn source(self, lane: u32, lanes: u32) -> Option<u32> {
        let (row, place) = (lane & !15, lane & 15);
        match self {
            Permutation::Quad(picks) => Some(lane & !3 | u32::from(picks) >> (2 * (lane & 3)) & 3),
            Permutation::RowShl(by) => Some(lane + u32::from(by)).filter(|&from| from < row + 16),
            Permutation::RowShr(by) => lane.checked_sub(by.into()).filter(|&from| from >= row),
            Permutation::RowRor(by) => Some(row + place.wrapping_sub(by.into()) % 16),
            Permutation::RowMirror => Some(lane ^ 15),
            Permutation::RowHalfMirror => Some(lane ^ 7),
            Permutation::WaveShl => Some(lane + 1).filter(|&from| from < lanes),
            Permutation::WaveShr => lane.checked_sub(1),
            Permutation::WaveRol => Some((lane + 1) % lanes),
            Permutation::WaveRor => Some(lane.wrapping_sub(1) % lanes),
            Permutation::Broadcast15 => row.checked_sub(1),
            Permutation::Broadcast31 => (lane > 31).then_some(31),
            Permutation::Swizzle(masks) => {
                let [and, or, xor] = masks.map(u32::from);
                Some(lane & 32 | (lane & and | or) ^ xor)
            }
        }
    }

    /// Whether `chip` has an instruction for it. Elsewhere it takes a shuffle.
    pub fn is_native(self, chip: &Chip) -> bool {
        use Permutation::*;
        let crosses_rows =
            matches!(self, WaveShl | WaveShr | WaveRol | WaveRor | Broadcast15 | Broadcast31);
        !crosses_rows || chip.has(Feature::DppBroadcast)
    }

    /// Its field in the instruction: the control of DPP, or the offset of `ds_swizzle_b32`.
    pub const fn code(self) -> u16 {
        match self {
            Permutation::Quad(picks) => picks as u16,
            Permutation::RowShl(by) => 0x100 + by as u16,
            Permutation::RowShr(by) => 0x110 + by as u16,
            Permutation::RowRor(by) => 0x120 + by as u16,
            Permutation::WaveShl => 0x130,
            Permutation::WaveRol => 0x134,
            Permutation::WaveShr => 0x138,
            Permutation::WaveRor => 0x13c,
            Permutation::RowMirror => 0x140,
            Permutation::RowHalfMirror => 0x141,
            Permutation::Broadcast15 => 0x142,
            Permutation::Broadcast31 => 0x143,
            Permutation::Swizzle([and, or, xor]) => {
                and as u16 | (or as u16) << 5 | (xor as u16) << 10
            }
        }
    }
}
