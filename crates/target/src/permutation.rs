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
    /// This lane of the row.
    RowShare(u8),
    /// The lane of the row whose number differs in these bits.
    RowXor(u8),
    /// Within each 32, the lane so many higher, but for the bits of the mask, which stay.
    Rotate {
        /// From 0 to 31.
        by: u8,
        /// The bits of the lane's number that stay.
        mask: u8,
    },
    /// Within each 32, the lane whose number has the bits above this mask in reverse order.
    Reverse(u8),
}

impl Permutation {
    /// What the control word of DPP means, if it means anything on some chip.
    pub const fn from_dpp(control: u32) -> Option<Permutation> {
        let low = control as u8 & 15;
        Some(match control {
            0..=0xff => Permutation::Quad(control as u8),
            0x101..=0x10f => Permutation::RowShl(low),
            0x111..=0x11f => Permutation::RowShr(low),
            0x121..=0x12f => Permutation::RowRor(low),
            0x130 => Permutation::WaveShl,
            0x134 => Permutation::WaveRol,
            0x138 => Permutation::WaveShr,
            0x13c => Permutation::WaveRor,
            0x140 => Permutation::RowMirror,
            0x141 => Permutation::RowHalfMirror,
            0x142 => Permutation::Broadcast15,
            0x143 => Permutation::Broadcast31,
            0x150..=0x15f => Permutation::RowShare(low),
            0x160..=0x16f => Permutation::RowXor(low),
            _ => return None,
        })
    }

    /// What the offset of `ds_swizzle_b32` means.
    pub const fn from_swizzle(pattern: u16) -> Permutation {
        let (mask, middle, top) =
            (pattern as u8 & 31, (pattern >> 5) as u8 & 31, (pattern >> 10) as u8 & 31);
        match pattern {
            0xe000.. => Permutation::Reverse(mask),
            0xc000.. if top & 1 == 1 => Permutation::Rotate { by: (32 - middle) % 32, mask },
            0xc000.. => Permutation::Rotate { by: middle, mask },
            0x8000.. => Permutation::Quad(pattern as u8),
            _ => Permutation::Swizzle([mask, middle, top]),
        }
    }

    /// Whether its instruction is `ds_swizzle_b32`, and not DPP.
    pub const fn is_swizzle(self) -> bool {
        matches!(
            self,
            Permutation::Swizzle(_) | Permutation::Rotate { .. } | Permutation::Reverse(_)
        )
    }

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
            Permutation::RowShare(place) => Some(row + u32::from(place)),
            Permutation::RowXor(bits) => Some(lane ^ u32::from(bits)),
            Permutation::Rotate { by, mask } => {
                let kept = 32 | u32::from(mask);
                Some(lane & kept | (lane + u32::from(by)) & 31 & !kept)
            }
            Permutation::Reverse(mask) => {
                let reversed = lane.reverse_bits() >> 27 >> mask.count_ones();
                Some(lane & (32 | u32::from(mask)) | reversed)
            }
        }
    }

    /// Whether `chip` has an instruction for it. Elsewhere it takes a shuffle.
    pub fn is_native(self, chip: &Chip) -> bool {
        use Permutation::*;
        match self {
            WaveShl | WaveShr | WaveRol | WaveRor | Broadcast15 | Broadcast31 => {
                chip.has(Feature::DppBroadcast)
            }
            RowShare(_) => chip.has(Feature::DppRowMask) || chip.has(Feature::Dpp64),
            RowXor(_) => chip.has(Feature::DppRowMask),
            _ => true,
        }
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
            Permutation::RowShare(place) => 0x150 + place as u16,
            Permutation::RowXor(bits) => 0x160 + bits as u16,
            Permutation::Rotate { by, mask } => 0xc000 | (by as u16) << 5 | mask as u16,
            Permutation::Reverse(mask) => 0xe000 | mask as u16,
            Permutation::Swizzle([and, or, xor]) => {
                and as u16 | (or as u16) << 5 | (xor as u16) << 10
            }
        }
    }
}
