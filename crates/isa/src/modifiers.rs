//! What can be attached to an instruction besides its operands.

use std::ops::BitOr;

/// The modifiers of a vector instruction. In each mask, bit `i` belongs to source `i`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    /// Negates a source, after `abs`. In a packed instruction, only its low half.
    pub neg: u8,
    /// Takes the magnitude of a source. Mixed-precision instructions have it; packed ones do not.
    pub abs: u8,
    /// Negates the high half of a packed source.
    pub neg_hi: u8,
    /// Reads a 16-bit source from the high half of its register, and with [`Self::DST_HIGH`] writes
    /// the result there. True16's `.h` is this in every form. In a packed instruction, it chooses
    /// the half that the low result is made from.
    pub op_sel: u8,
    /// Chooses the half that the high result of a packed instruction is made from; usually all
    /// ones. In a mixed-precision instruction, says that a source is an f16.
    pub op_sel_hi: u8,
    /// Clamps a float result to 0..=1, and saturates an integer one.
    pub clamp: bool,
    /// Scales a float result.
    pub omod: OutputScale,
}

impl Modifiers {
    /// The destination's bit in `op_sel`.
    pub const DST_HIGH: u8 = 8;
}

/// A factor for a float result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum OutputScale {
    /// 1.
    #[default]
    None,
    /// 2.
    Mul2,
    /// 4.
    Mul4,
    /// 0.5.
    Div2,
}

impl OutputScale {
    /// All of them, in the order of their codes.
    pub const ALL: [OutputScale; 4] =
        [OutputScale::None, OutputScale::Mul2, OutputScale::Mul4, OutputScale::Div2];
}

/// A second dword that changes how a vector instruction reads and writes its registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Extension {
    /// None.
    #[default]
    None,
    /// The first source comes from another lane.
    Dpp16(Dpp16),
    /// The first source comes from any lane of the same eight.
    Dpp8(Dpp8),
    /// Operands are bytes or words of their registers.
    Sdwa(Sdwa),
    /// A scaled product has two more dwords, which name the vector registers that hold the scales of
    /// A and of B. The bits of each in `op_sel` and `op_sel_hi` give its byte.
    Scales([u8; 2]),
}

/// The lane that DPP reads. A row is 16 lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DppControl {
    /// Lane `i` of each four reads the one that bits `2i` and `2i + 1` name.
    QuadPerm(u8),
    /// The lane 1 to 15 higher in the row.
    RowShl(u8),
    /// The lane 1 to 15 lower in the row.
    RowShr(u8),
    /// The lane 1 to 15 lower, wrapping round in the row.
    RowRor(u8),
    /// The next higher lane of the wave. This and the three after it need `dpp_broadcast`.
    WaveShl,
    /// The next higher lane, wrapping round.
    WaveRol,
    /// The next lower lane of the wave.
    WaveShr,
    /// The next lower lane, wrapping round.
    WaveRor,
    /// The row backwards.
    RowMirror,
    /// Each half row backwards.
    RowHalfMirror,
    /// The last lane of the row before. Needs `dpp_broadcast`.
    RowBcast15,
    /// Lane 31, for the last two rows. Needs `dpp_broadcast`.
    RowBcast31,
    /// This lane of the row. CDNA calls it `row_newbcast`.
    RowShare(u8),
    /// The lane of the row whose number differs in these bits. Needs `dpp_row_xmask`.
    RowXmask(u8),
}

/// The controls of DPP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp16 {
    /// Which lane to read.
    pub control: DppControl,
    /// The rows that are written.
    pub row_mask: u8,
    /// The groups of four lanes in each row that are written.
    pub bank_mask: u8,
    /// A lane whose source lane is missing or inactive reads 0. Otherwise it writes nothing.
    pub bound_ctrl: bool,
    /// Inactive lanes can be read. Not on gfx9.
    pub fetch_inactive: bool,
}

impl Dpp16 {
    /// `control` for every row and bank.
    pub const fn new(control: DppControl) -> Dpp16 {
        Dpp16 { control, row_mask: 15, bank_mask: 15, bound_ctrl: false, fetch_inactive: false }
    }
}

/// The controls of DPP8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp8 {
    /// For each lane of eight, the one that it reads.
    pub lanes: [u8; 8],
    /// Inactive lanes can be read. Otherwise they read as 0.
    pub fetch_inactive: bool,
}

/// A part of a register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SdwaSelect {
    /// Bits 0 to 7.
    Byte0,
    /// Bits 8 to 15.
    Byte1,
    /// Bits 16 to 23.
    Byte2,
    /// Bits 24 to 31.
    Byte3,
    /// Bits 0 to 15.
    Word0,
    /// Bits 16 to 31.
    Word1,
    /// All of it.
    #[default]
    Dword,
}

impl SdwaSelect {
    /// All of them, in the order of their codes.
    pub const ALL: [SdwaSelect; 7] = {
        use SdwaSelect::*;
        [Byte0, Byte1, Byte2, Byte3, Word0, Word1, Dword]
    };
}

/// What happens to the rest of an SDWA destination.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SdwaUnused {
    /// It is zeroed.
    #[default]
    Pad,
    /// The bits above are copies of the sign, and those below are zeroed.
    Sext,
    /// It is kept.
    Preserve,
}

impl SdwaUnused {
    /// All of them, in the order of their codes.
    pub const ALL: [SdwaUnused; 3] = [SdwaUnused::Pad, SdwaUnused::Sext, SdwaUnused::Preserve];
}

/// The controls of SDWA.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sdwa {
    /// Where the result goes.
    pub dst: SdwaSelect,
    /// What happens to the rest of the destination.
    pub unused: SdwaUnused,
    /// What is read of each source.
    pub src: [SdwaSelect; 2],
    /// Whether each source is sign-extended.
    pub sext: [bool; 2],
}

/// What the vector address of a buffer instruction holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum BufferAddress {
    /// A byte offset (`offen`), or nothing if there is no such operand.
    #[default]
    Offset,
    /// An index (`idxen`).
    Index,
    /// An index, and a byte offset in the next register.
    IndexAndOffset,
}

/// The cache bits of a memory instruction, on any generation. The encoder refuses those that the
/// chip lacks.
///
/// The bit that makes an atomic return a value is not here: it follows from the destination.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CachePolicy(u16);

impl CachePolicy {
    /// The default.
    pub const NONE: CachePolicy = CachePolicy(0);
    /// Globally coherent. Before gfx12.
    pub const GLC: CachePolicy = CachePolicy(1);
    /// Streaming. Before gfx12.
    pub const SLC: CachePolicy = CachePolicy(2);
    /// Device-level coherent. On gfx10 and gfx11.
    pub const DLC: CachePolicy = CachePolicy(4);
    /// System coherent. On CDNA2 and later.
    pub const SCC: CachePolicy = CachePolicy(8);
    /// CDNA3's name for `GLC`.
    pub const SC0: CachePolicy = Self::GLC;
    /// CDNA3's name for `SCC`.
    pub const SC1: CachePolicy = Self::SCC;
    /// CDNA3's name for `SLC`.
    pub const NT: CachePolicy = Self::SLC;
    /// gfx12's shader-engine scope.
    pub const SCOPE_SE: CachePolicy = Self::with_scope(1);
    /// gfx12's device scope.
    pub const SCOPE_DEV: CachePolicy = Self::with_scope(2);
    /// gfx12's system scope.
    pub const SCOPE_SYS: CachePolicy = Self::with_scope(3);

    /// gfx12's scope, from 0 for the compute unit to 3 for the system.
    pub const fn with_scope(scope: u8) -> CachePolicy {
        CachePolicy((scope as u16 & 3) << 4)
    }

    /// gfx12's temporal hint, from 0 to 7.
    pub const fn with_hint(hint: u8) -> CachePolicy {
        CachePolicy((hint as u16 & 7) << 6)
    }

    /// The scope that [`Self::with_scope`] gave.
    pub const fn scope(self) -> u8 {
        (self.0 >> 4 & 3) as u8
    }

    /// The hint that [`Self::with_hint`] gave.
    pub const fn hint(self) -> u8 {
        (self.0 >> 6) as u8
    }

    /// Whether every bit of `other` is set.
    pub const fn contains(self, other: CachePolicy) -> bool {
        self.0 & other.0 == other.0
    }

    /// These bits less those of `other`.
    pub const fn without(self, other: CachePolicy) -> CachePolicy {
        CachePolicy(self.0 & !other.0)
    }

    /// A number that stands for it, which is no chip's encoding.
    pub const fn bits(self) -> u16 {
        self.0
    }

    /// The one that [`CachePolicy::bits`] gives this number for.
    pub const fn from_bits(bits: u16) -> CachePolicy {
        CachePolicy(bits)
    }
}

impl BitOr for CachePolicy {
    type Output = CachePolicy;

    fn bitor(self, other: CachePolicy) -> CachePolicy {
        CachePolicy(self.0 | other.0)
    }
}
