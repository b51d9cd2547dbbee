//! The fixed parts of what a wave does as a whole: matrix products, permutations and hints.

use wavelift_target::{Broadcasts, Chip, Encoding, MatrixProduct, Permutation};

use super::Tracking;

/// The fixed part of a matrix product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Matrix {
    /// Its shape and types.
    pub product: MatrixProduct,
    /// How lanes share their factors.
    pub broadcasts: Broadcasts,
    /// Whether the integers of A, and those of B, are unsigned.
    pub unsigned: [bool; 2],
    /// Whether an integer sum saturates.
    pub saturates: bool,
    /// Which part of a dword it uses. That is the half for 16-bit sums that have a dword each, of
    /// which the other is kept; or the set of indices; or the byte of A's scale plus four times B's.
    pub part: u8,
}

impl Matrix {
    /// `product` with no options.
    pub fn new(product: MatrixProduct) -> Matrix {
        let broadcasts = Broadcasts::default();
        Matrix { product, broadcasts, unsigned: [false; 2], saturates: false, part: 0 }
    }

    /// Its arguments as A, B, C, and the indices or the scales.
    pub fn split<T>(self, args: &[T]) -> [&[T]; 4] {
        let [a, b] = self.product.factor_dwords().map(|dwords| dwords as usize);
        let (sums, rest) = args[a + b..].split_at(self.product.sum_dwords() as usize);
        [&args[..a], &args[a..a + b], sums, rest]
    }

    /// The bytes that hold the scales of A and of B.
    pub const fn scale_bytes(self) -> [u8; 2] {
        [self.part % 4, self.part / 4]
    }
}

/// The fixed part of a permutation of lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Permute {
    /// Which lane each one reads.
    pub permutation: Permutation,
    /// One bit for each row of 16 lanes. The others keep `old`.
    pub rows: u8,
    /// Likewise, for each four lanes of a row.
    pub banks: u8,
    /// Whether a lane whose source is missing or inactive gets 0, and not `old`.
    pub fills_with_zero: bool,
}

impl Permute {
    /// The one that has no use for `old`. A swizzle has no other form.
    pub const fn of_all(permutation: Permutation) -> Permute {
        Permute { permutation, rows: 0b1111, banks: 0b1111, fills_with_zero: true }
    }

    /// Whether some lane may keep `old`.
    pub fn keeps_old(self) -> bool {
        self != Permute::of_all(self.permutation)
    }

    /// Whether `lane` is in its rows and banks.
    pub const fn writes(self, lane: u32) -> bool {
        self.rows >> (lane / 16) & self.banks >> (lane / 4 % 4) & 1 == 1
    }
}

/// The fixed part of `v_permlane16_b32` and `v_permlanex16_b32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RowPick {
    /// Whether a lane reads the row beside its own.
    pub crosses: bool,
    /// Whether an inactive lane is read like an active one. Its value is then any.
    pub reads_inactive: bool,
    /// Otherwise, whether a lane whose source is inactive gets 0, and not `old`.
    pub fills_with_zero: bool,
}

/// The fixed part of `v_permlane16_swap_b32` and `v_permlane32_swap_b32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RowSwap {
    /// How far apart the lanes are that exchange: 16 or 32.
    pub distance: u8,
    /// The instruction's `fi`.
    pub reads_inactive: bool,
    /// Its `bound_ctrl`.
    pub fills_with_zero: bool,
}

/// What a wave of an AMD chip is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hint {
    /// To wait for its earlier accesses of some kinds.
    ///
    /// A count is one of instructions, which no two compilers agree on. So only loads have one: their
    /// results are awaited where they are used, whatever it is. For a `Stage`, it counts the accesses
    /// that the input has.
    Wait {
        /// How many that read global or private memory may remain, unless any number may.
        loads: Option<u8>,
        /// Whether those that write it must be complete.
        stores: bool,
        /// Whether those to workgroup memory must be.
        lds: bool,
    },
    /// To note or to await its copies to workgroup memory.
    Track(Tracking),
    /// To run what is before this first. The mask is LLVM's, of what may pass nevertheless.
    KeepOrder(u16),
    /// To issue instructions of some kinds together: `sched.group.barrier`.
    Group {
        /// The kinds, as in `KeepOrder`.
        mask: u16,
        /// How many.
        size: u16,
        /// Groups with the same number follow each other.
        pipeline: u16,
    },
    /// To interleave its instructions by this strategy of `iglp.opt`.
    Interleave(u8),
    /// How it ranks among other waves, from 0 to 3.
    Priority(u8),
    /// To pause, with this operand of `s_sleep`.
    Sleep(u16),
    /// The first half of a `Barrier`.
    Arrive,
    /// The second half.
    AwaitOthers,
}

impl Hint {
    /// The operand of `s_waitcnt` that empties the counter of memory, that of LDS, or both.
    pub fn waitcnt(memory: bool, lds: bool, chip: &Chip) -> u32 {
        let [memory_field, lds_field, exports] = match chip.encoding {
            Encoding::Gfx9 => [0xc00f, 0xf00, 0x70],
            Encoding::Gfx10 => [0xc00f, 0x3f00, 0x70],
            Encoding::Gfx11 | Encoding::Gfx12 => [0xfc00, 0x3f0, 0x7],
        };
        exports | if memory { 0 } else { memory_field } | if lds { 0 } else { lds_field }
    }

    /// What the operand of `s_waitcnt` asks for. A field of all ones asks for nothing.
    pub fn from_waitcnt(bits: u32, chip: &Chip) -> Hint {
        let (memory, lds, most_lds) = match chip.encoding {
            Encoding::Gfx9 => (bits & 15 | bits >> 10 & 48, bits >> 8 & 15, 15),
            Encoding::Gfx10 => (bits & 15 | bits >> 10 & 48, bits >> 8 & 63, 63),
            Encoding::Gfx11 => (bits >> 10 & 63, bits >> 4 & 63, 63),
            Encoding::Gfx12 => return Hint::Wait { loads: Some(0), stores: true, lds: true },
        };
        let loads = (memory < 63).then_some(memory as u8);
        let stores = loads.is_some() && chip.encoding == Encoding::Gfx9;
        Hint::Wait { loads, stores, lds: lds < most_lds }
    }
}

/// A counter that a wave can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Clock {
    /// Of the shader's cycles. On RDNA3 it wraps at 20 bits.
    Cycles,
    /// Of a fixed frequency.
    RealTime,
}
