//! What a memory instruction does, as data, so that no user of the table lists opcodes by hand.

use wavelift_target::Chip;

use super::info::{Flag, Format};
use super::table::{Op, ROWS};

/// The new value that an atomic makes of the old one and its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// `data`.
    Swap,
    /// The first value if the old one has the bits of the second.
    CmpSwap,
    /// `old + data`.
    Add,
    /// `old - data`.
    Sub,
    /// `data - old`.
    ReverseSub,
    /// `old - data`, or 0 if that would wrap.
    SubClamp,
    /// `old - data`, or `old` if that would wrap.
    CondSub,
    /// `old + 1`, or 0 if `old >= data`.
    Inc,
    /// `old - 1`, or `data` if `old` is 0 or above `data`.
    Dec,
    /// The signed minimum.
    SMin,
    /// The signed maximum.
    SMax,
    /// The unsigned minimum.
    UMin,
    /// The unsigned maximum.
    UMax,
    /// `old & data`.
    And,
    /// `old | data`.
    Or,
    /// `old ^ data`.
    Xor,
    /// `old & !first | second`.
    MaskOr,
    /// The float sum.
    FAdd,
    /// The float minimum, to which a quiet NaN loses.
    FMin,
    /// The float maximum, to which a quiet NaN loses.
    FMax,
    /// As `CmpSwap`, but comparing floats.
    FCmpSwap,
    /// Two f16 sums.
    PkAddF16,
    /// Two bfloat16 sums.
    PkAddBf16,
}

/// The direction of an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    /// A load that zero-extends what is narrower than its destination.
    Load,
    /// A load that sign-extends it.
    LoadSigned,
    /// A store.
    Store,
    /// An atomic update, which returns the old value if the instruction has a destination.
    Atomic(AtomicOp),
}

/// Half of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    /// Bits 0 to 15.
    Low,
    /// Bits 16 to 31.
    High,
}

/// What an instruction does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The direction.
    pub kind: AccessKind,
    /// The bytes at each address.
    pub bytes: u8,
    /// For a `d16` instruction, the half of the register that it loads or stores.
    pub half: Option<Half>,
    /// For an LDS instruction with two addresses, the elements that a unit of offset stands for.
    pub pair_stride: Option<u8>,
}

impl Access {
    /// An access to one address, with whole registers.
    pub const fn new(kind: AccessKind, bytes: u8) -> Access {
        Access { kind, bytes, half: None, pair_stride: None }
    }

    /// Whether it only reads.
    pub const fn is_load(self) -> bool {
        matches!(self.kind, AccessKind::Load | AccessKind::LoadSigned)
    }

    /// Whether it is an atomic.
    pub const fn is_atomic(self) -> bool {
        matches!(self.kind, AccessKind::Atomic(_))
    }
}

const FORMATS: usize = Format::Buffer as usize - Format::Smem as usize + 1;
const KINDS: usize = AtomicOp::PkAddBf16 as usize + 4;
const SIZES: [u8; 8] = [1, 2, 4, 8, 12, 16, 32, 64];

/// The place of a plain access in `PLAIN`. Only LDS atomics have an opcode for each `returns`.
const fn place(format: Format, kind: AccessKind, bytes: u32, returns: bool) -> Option<usize> {
    let Some(family) = (format as usize).checked_sub(Format::Smem as usize) else { return None };
    let (kind, returns) = match kind {
        AccessKind::Load => (0, false),
        AccessKind::LoadSigned => (1, false),
        AccessKind::Store => (2, false),
        AccessKind::Atomic(op) => (3 + op as usize, returns && matches!(format, Format::Ds)),
    };
    let mut size = 0;
    while size < SIZES.len() {
        if SIZES[size] as u32 == bytes {
            return Some(((family * KINDS + kind) * 2 + returns as usize) * SIZES.len() + size);
        }
        size += 1;
    }
    None
}

static PLAIN: [Option<Op>; FORMATS * KINDS * 2 * SIZES.len()] = {
    let mut ops = [None; _];
    let mut i = 0;
    while i < ROWS.len() {
        let row = &ROWS[i];
        if let Some(Access { kind, bytes, half: None, pair_stride: None }) = row.access
            && !row.has(Flag::ThroughBuffer)
            && !row.has(Flag::ToLds)
            && !row.has(Flag::Transposes)
        {
            let returns = row.dst[0].is_some();
            ops[place(row.format, kind, bytes as u32, returns).unwrap()] = Some(Op::ALL[i]);
        }
        i += 1;
    }
    ops
};

impl Op {
    /// The instruction of `format` that makes this access with whole registers, if any chip has
    /// one. `returns` says whether an atomic's old value is wanted, and is ignored otherwise.
    pub fn for_access(format: Format, kind: AccessKind, bytes: u32, returns: bool) -> Option<Op> {
        PLAIN[place(format, kind, bytes, returns)?]
    }

    /// The instruction of `format` with which `chip` copies so many bytes for each lane to LDS.
    pub fn for_copy(format: Format, bytes: u8, chip: &Chip) -> Option<Op> {
        let rows = match format {
            Format::Global => Op::GlobalLoadLdsEarlyU8 as usize..=Op::GlobalLoadLdsB128 as usize,
            _ => Op::BufferLoadLdsU8 as usize..=Op::BufferLoadLdsB128 as usize,
        };
        let access = Some(Access::new(AccessKind::Load, bytes));
        Op::ALL[rows].iter().copied().find(|op| op.info().access == access && op.exists_on(chip))
    }
}
