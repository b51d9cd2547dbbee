//! Where each field lies in each format of each generation. The names follow AMD's manuals.

use std::ops::{Deref, RangeInclusive};

use wavelift_target::{Chip, Encoding, Feature};

use crate::{CachePolicy, DppControl, Flag, Format, Immediate, Op};

/// The dwords of one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Encoded {
    pub(super) words: [u32; 4],
    pub(super) len: u8,
}

impl Encoded {
    /// An instruction of `len` dwords, the first of which starts as `prefix`.
    #[inline]
    pub(super) const fn new(prefix: u32, len: u8) -> Encoded {
        Encoded { words: [prefix, 0, 0, 0], len }
    }

    /// Puts the low bits of `value` in a field that is still clear.
    #[inline]
    pub(super) fn put(&mut self, field: Field, value: impl Into<u32>) {
        self.words[field.word as usize] |= (value.into() & field.mask()) << field.shift;
    }

    #[inline]
    pub(super) fn get(&self, field: Field) -> u32 {
        self.words[field.word as usize] >> field.shift & field.mask()
    }

    #[inline]
    pub(super) fn is_set(&self, field: Field) -> bool {
        self.get(field) != 0
    }

    pub(super) fn clear(&mut self, field: Field) {
        self.words[field.word as usize] &= !(field.mask() << field.shift);
    }

    #[inline]
    pub(super) fn push(&mut self, word: u32) {
        self.words[self.len as usize] = word;
        self.len += 1;
    }

    /// Its bytes, in the order of memory.
    pub fn bytes(&self) -> impl Iterator<Item = u8> {
        self.iter().flat_map(|word| word.to_le_bytes())
    }
}

impl Deref for Encoded {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        &self.words[..self.len as usize]
    }
}

/// Some bits of one dword.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    word: u8,
    shift: u8,
    pub(super) width: u8,
}

/// `width` bits, from bit `first` of the instruction.
const fn bits(first: u8, width: u8) -> Field {
    Field { word: first / 32, shift: first % 32, width }
}

const fn bit(at: u8) -> Field {
    bits(at, 1)
}

/// A field that a layout lacks: it holds nothing, and reads as zero.
const ABSENT: Field = bits(0, 0);

impl Field {
    #[inline]
    const fn mask(self) -> u32 {
        (1 << self.width) - 1
    }

    /// This field of a dword of controls, when that is dword `word` of the instruction.
    #[inline]
    pub(super) const fn in_word(self, word: u8) -> Field {
        Field { word, ..self }
    }
}

/// The scalar formats, which are the same in every generation.
pub(super) mod scalar {
    use super::*;

    pub const DST: Field = bits(16, 7);
    pub const SRC: [Field; 2] = [bits(0, 8), bits(8, 8)];
    pub const IMMEDIATE: Field = bits(0, 16);

    /// The fixed bits of a format, and its opcode.
    #[inline]
    pub const fn head(format: Format) -> (u32, Field) {
        match format {
            Format::Sop2 => (0x8000_0000, bits(23, 7)),
            Format::Sopk => (0xb000_0000, bits(23, 5)),
            Format::Sop1 => (0xbe80_0000, bits(8, 8)),
            Format::Sopc => (0xbf00_0000, bits(16, 7)),
            _ => (0xbf80_0000, bits(16, 7)),
        }
    }
}

/// VOP1, VOP2 and VOPC.
pub(super) mod short {
    use super::*;

    pub const VOP1: u32 = 0x7e00_0000;
    pub const VOPC: u32 = 0x7c00_0000;
    pub const VOP1_OPCODE: Field = bits(9, 8);
    pub const VOP2_OPCODE: Field = bits(25, 6);
    pub const VOPC_OPCODE: Field = bits(17, 8);
    pub const DST: Field = bits(17, 8);
    pub const SRC0: Field = bits(0, 9);
    pub const SRC1: Field = bits(9, 8);
    /// With true16, this bit of a 16-bit operand's register number chooses the high half.
    pub const HIGH_HALF: u32 = 0x80;
}

/// VOP3 and VOP3P.
pub(super) mod long {
    use super::*;

    pub const OPCODE: Field = bits(16, 10);
    pub const PACKED_OPCODE: Field = bits(16, 7);
    pub const DST: Field = bits(0, 8);
    pub const CARRY: Field = bits(8, 7);
    /// VOP3P keeps `neg_hi` here.
    pub const ABS: Field = bits(8, 3);
    pub const OP_SEL: Field = bits(11, 4);
    pub const PACKED_OP_SEL: Field = bits(11, 3);
    pub const OP_SEL_HI: [Field; 3] = [bit(59), bit(60), bit(14)];
    pub const CLAMP: Field = bit(15);
    pub const SRC: [Field; 3] = [bits(32, 9), bits(41, 9), bits(50, 9)];
    pub const OMOD: Field = bits(59, 2);
    pub const NEG: Field = bits(61, 3);

    #[inline]
    pub const fn prefix(format: Format, encoding: Encoding) -> u32 {
        match (format, encoding) {
            (Format::Packed, Encoding::Gfx9) => 0xd380_0000,
            (Format::Packed, _) => 0xcc00_0000,
            (_, Encoding::Gfx9) => 0xd000_0000,
            _ => 0xd400_0000,
        }
    }
}

/// What MFMA has in the place of VOP3P's modifiers.
pub(super) mod mfma {
    use super::*;

    /// `cbsz`, `abid` and `blgp`.
    pub const BROADCASTS: [Field; 3] = [bits(8, 3), bits(11, 4), bits(61, 3)];
    pub const SUMS_ARE_ACCUMULATORS: Field = bit(15);
    pub const FACTOR_IS_ACCUMULATOR: [Field; 2] = [bit(59), bit(60)];
}

/// The dword of DPP controls.
pub(super) mod dpp {
    use super::*;

    pub const SRC: Field = bits(0, 8);
    pub const CONTROL: Field = bits(8, 9);
    pub const FETCH_INACTIVE: Field = bit(18);
    pub const BOUND_CTRL: Field = bit(19);
    pub const NEG: [Field; 2] = [bit(20), bit(22)];
    pub const ABS: [Field; 2] = [bit(21), bit(23)];
    pub const BANK_MASK: Field = bits(24, 4);
    pub const ROW_MASK: Field = bits(28, 4);

    /// DPP8's choice for one lane.
    pub const fn lane(lane: usize) -> Field {
        bits(8 + 3 * lane as u8, 3)
    }

    pub fn control_code(control: DppControl) -> u32 {
        match control {
            DppControl::QuadPerm(lanes) => lanes.into(),
            DppControl::RowShl(by) => 0x100 + u32::from(by),
            DppControl::RowShr(by) => 0x110 + u32::from(by),
            DppControl::RowRor(by) => 0x120 + u32::from(by),
            DppControl::WaveShl => 0x130,
            DppControl::WaveRol => 0x134,
            DppControl::WaveShr => 0x138,
            DppControl::WaveRor => 0x13c,
            DppControl::RowMirror => 0x140,
            DppControl::RowHalfMirror => 0x141,
            DppControl::RowBcast15 => 0x142,
            DppControl::RowBcast31 => 0x143,
            DppControl::RowShare(lane) => 0x150 + u32::from(lane),
            DppControl::RowXmask(mask) => 0x160 + u32::from(mask),
        }
    }

    pub fn control(code: u32) -> Option<DppControl> {
        let low = code as u8 & 15;
        Some(match code {
            ..=0xff => DppControl::QuadPerm(code as u8),
            0x101..=0x10f => DppControl::RowShl(low),
            0x111..=0x11f => DppControl::RowShr(low),
            0x121..=0x12f => DppControl::RowRor(low),
            0x130 => DppControl::WaveShl,
            0x134 => DppControl::WaveRol,
            0x138 => DppControl::WaveShr,
            0x13c => DppControl::WaveRor,
            0x140 => DppControl::RowMirror,
            0x141 => DppControl::RowHalfMirror,
            0x142 => DppControl::RowBcast15,
            0x143 => DppControl::RowBcast31,
            0x150..0x160 => DppControl::RowShare(low),
            0x160..0x170 => DppControl::RowXmask(low),
            _ => return None,
        })
    }
}

/// The dword of SDWA controls, which is always the second.
pub(super) mod sdwa {
    use super::*;

    pub const SRC: Field = bits(32, 8);
    pub const DST_SELECT: Field = bits(40, 3);
    pub const DST_UNUSED: Field = bits(43, 2);
    pub const CLAMP: Field = bit(45);
    pub const OMOD: Field = bits(46, 2);
    /// A comparison has these two in place of the four before.
    pub const MASK: Field = bits(40, 7);
    pub const MASK_IS_NAMED: Field = bit(47);
    pub const SELECT: [Field; 2] = [bits(48, 3), bits(56, 3)];
    pub const SEXT: [Field; 2] = [bit(51), bit(59)];
    pub const NEG: [Field; 2] = [bit(52), bit(60)];
    pub const ABS: [Field; 2] = [bit(53), bit(61)];
    pub const IS_SCALAR: [Field; 2] = [bit(55), bit(63)];
}

/// VOPD. Each array has the first half's field, then the second's.
pub(super) mod dual {
    use super::*;

    pub const PREFIX: u32 = 0xc800_0000;
    pub const OPCODE: [Field; 2] = [bits(22, 4), bits(17, 5)];
    pub const SRC0: [Field; 2] = [bits(0, 9), bits(32, 9)];
    pub const SRC1: [Field; 2] = [bits(9, 8), bits(41, 8)];
    pub const FIRST_DST: Field = bits(56, 8);
    /// It lacks its lowest bit, which is the opposite of the first destination's.
    pub const SECOND_DST: Field = bits(49, 7);
}

/// gfx9's scalar loads say with these what their offset fields hold.
pub(super) const SMEM_HAS_IMMEDIATE: Field = bit(17);
pub(super) const SMEM_HAS_BOTH: Field = bit(14);

/// The fields of one memory format in one generation.
pub(super) struct Memory {
    pub(super) prefix: u32,
    pub(super) len: u8,
    pub(super) opcode: Field,
    pub(super) offset: Field,
    pub(super) dst: Field,
    /// In the order of [`Inst::src`](crate::Inst::src).
    pub(super) src: [Field; 4],
    /// The low bits of the base's code that its field leaves out.
    pub(super) base_shift: u8,
    /// Chooses among flat, scratch and global.
    pub(super) segment: Field,
    pub(super) glc: Field,
    pub(super) slc: Field,
    pub(super) dlc: Field,
    pub(super) scc: Field,
    pub(super) scope: Field,
    pub(super) hint: Field,
    /// The data is in accumulation registers.
    pub(super) acc: Field,
    /// The data goes to LDS. On CDNA3 a scratch access has `sve` there.
    pub(super) lds: Field,
    /// `offen` in a buffer instruction, and `sve` in a scratch one.
    pub(super) has_offset: Field,
    pub(super) has_index: Field,
    /// gfx12's untyped buffer instructions have format 1.
    pub(super) untyped: Field,
}

const EMPTY: Memory = Memory {
    prefix: 0,
    len: 2,
    opcode: ABSENT,
    offset: ABSENT,
    dst: ABSENT,
    src: [ABSENT; 4],
    base_shift: 0,
    segment: ABSENT,
    glc: ABSENT,
    slc: ABSENT,
    dlc: ABSENT,
    scc: ABSENT,
    scope: ABSENT,
    hint: ABSENT,
    acc: ABSENT,
    lds: ABSENT,
    has_offset: ABSENT,
    has_index: ABSENT,
    untyped: ABSENT,
};

static SMEM: [Memory; 4] = {
    const COMMON: Memory = Memory {
        prefix: 0xf400_0000,
        opcode: bits(18, 8),
        offset: bits(32, 21),
        dst: bits(6, 7),
        src: [ABSENT, bits(0, 6), ABSENT, bits(57, 7)],
        base_shift: 1,
        ..EMPTY
    };
    [
        Memory { prefix: 0xc000_0000, glc: bit(16), ..COMMON },
        Memory { glc: bit(16), dlc: bit(14), ..COMMON },
        Memory { glc: bit(14), dlc: bit(13), ..COMMON },
        Memory {
            opcode: bits(13, 8),
            offset: bits(32, 24),
            scope: bits(21, 2),
            hint: bits(23, 2),
            ..COMMON
        },
    ]
};

static DS: [Memory; 4] = {
    const RDNA: Memory = Memory {
        prefix: 0xd800_0000,
        opcode: bits(18, 8),
        offset: bits(0, 16),
        dst: bits(56, 8),
        src: [bits(32, 8), ABSENT, bits(40, 8), bits(48, 8)],
        ..EMPTY
    };
    [Memory { opcode: bits(17, 8), acc: bit(25), ..RDNA }, RDNA, RDNA, RDNA]
};

static FLAT: [Memory; 4] = {
    const COMMON: Memory = Memory {
        prefix: 0xdc00_0000,
        opcode: bits(18, 7),
        offset: bits(0, 13),
        dst: bits(56, 8),
        src: [bits(32, 8), bits(48, 7), bits(40, 8), ABSENT],
        segment: bits(14, 2),
        glc: bit(16),
        slc: bit(17),
        ..EMPTY
    };
    [
        Memory { scc: bit(25), acc: bit(55), has_offset: bit(13), lds: bit(13), ..COMMON },
        Memory { offset: bits(0, 12), dlc: bit(12), lds: bit(13), ..COMMON },
        Memory {
            segment: bits(16, 2),
            glc: bit(14),
            slc: bit(15),
            dlc: bit(13),
            has_offset: bit(55),
            ..COMMON
        },
        Memory {
            prefix: 0xec00_0000,
            src: [bits(64, 8), bits(0, 7), bits(55, 8), ABSENT],
            segment: bits(24, 2),
            has_offset: bit(49),
            ..VECTOR_GFX12
        },
    ]
};

static BUFFER: [Memory; 4] = {
    const COMMON: Memory = Memory {
        prefix: 0xe000_0000,
        opcode: bits(18, 8),
        offset: bits(0, 12),
        dst: bits(40, 8),
        src: [bits(32, 8), bits(48, 5), bits(40, 8), bits(56, 8)],
        base_shift: 2,
        glc: bit(14),
        has_offset: bit(12),
        has_index: bit(13),
        ..EMPTY
    };
    [
        Memory {
            opcode: bits(18, 7),
            slc: bit(17),
            scc: bit(15),
            acc: bit(55),
            lds: bit(16),
            ..COMMON
        },
        Memory { slc: bit(54), dlc: bit(15), lds: bit(16), ..COMMON },
        Memory { slc: bit(12), dlc: bit(13), has_offset: bit(54), has_index: bit(55), ..COMMON },
        Memory {
            prefix: 0xc400_0000,
            src: [bits(64, 8), bits(41, 7), bits(32, 8), bits(0, 7)],
            has_offset: bit(62),
            has_index: bit(63),
            untyped: bit(55),
            ..VECTOR_GFX12
        },
    ]
};

const VECTOR_GFX12: Memory = Memory {
    len: 3,
    opcode: bits(14, 8),
    offset: bits(72, 24),
    dst: bits(32, 8),
    scope: bits(50, 2),
    hint: bits(52, 3),
    ..EMPTY
};

impl Memory {
    /// The formats that the segment field chooses among.
    pub(super) const SEGMENTS: [Format; 3] = [Format::Flat, Format::Scratch, Format::Global];

    #[inline]
    pub(super) fn of(format: Format, encoding: Encoding) -> &'static Memory {
        let layouts = match format {
            Format::Smem => &SMEM,
            Format::Ds => &DS,
            Format::Buffer => &BUFFER,
            _ => &FLAT,
        };
        &layouts[encoding as usize]
    }

    /// The cache bits that are one bit wide, with their fields.
    #[inline]
    pub(super) fn cache_bits(&self) -> [(CachePolicy, Field); 4] {
        [
            (CachePolicy::GLC, self.glc),
            (CachePolicy::SLC, self.slc),
            (CachePolicy::DLC, self.dlc),
            (CachePolicy::SCC, self.scc),
        ]
    }
}

impl DppControl {
    /// Every control that any chip has.
    pub fn all() -> impl Iterator<Item = DppControl> {
        (0..1 << dpp::CONTROL.width).filter_map(dpp::control)
    }
}

/// The cache bit that asks an atomic for the old value.
#[inline]
pub(crate) const fn return_bit(encoding: Encoding) -> CachePolicy {
    match encoding {
        Encoding::Gfx12 => CachePolicy::with_hint(1),
        _ => CachePolicy::GLC,
    }
}

impl Op {
    /// The values of [`Inst::imm`](crate::Inst::imm) that the encoding can hold.
    #[inline]
    pub(crate) fn immediate_range(self, chip: &Chip) -> RangeInclusive<i32> {
        let info = self.info();
        match info.immediate {
            Immediate::None => 0..=0,
            Immediate::Offset => {
                let half = 1 << (Memory::of(info.format, chip.encoding).offset.width - 1);
                match (info.format, chip.encoding) {
                    (Format::Buffer, Encoding::Gfx12) => 0..=half - 1,
                    (Format::Ds | Format::Buffer, _) => 0..=2 * half - 1,
                    (Format::Flat, Encoding::Gfx12) => -half..=half - 1,
                    (Format::Flat, _) => 0..=half - 1,
                    _ if info.has(Flag::ThroughBuffer) => 0..=half - 1,
                    _ => -half..=half - 1,
                }
            }
            Immediate::SignedNumber | Immediate::SignedHex | Immediate::Branch => -0x8000..=0x7fff,
            Immediate::GprIndex => 0..=15,
            Immediate::TruthTable => 0..=255,
            Immediate::Message if info.format == Format::Sop1 => 0..=255,
            Immediate::Broadcasts => 0..=1023,
            _ => 0..=0xffff,
        }
    }

    /// The immediate offsets that a compiler can safely give this memory instruction. It leaves
    /// out the negative ones of scalar loads and scratch accesses, which the encoding holds but
    /// several chips get wrong.
    #[inline]
    pub fn offset_range(self, chip: &Chip) -> RangeInclusive<i32> {
        let encodable = self.immediate_range(chip);
        match self.format() {
            Format::Smem | Format::Scratch => 0..=*encodable.end(),
            _ => encodable,
        }
    }

    /// Whether the encoding and the assembly text have the expected value before the new one.
    #[inline]
    pub(crate) fn compares_first(self, encoding: Encoding) -> bool {
        use crate::{AccessKind::Atomic, AtomicOp};
        let kind = self.info().access.map(|access| access.kind);
        matches!(encoding, Encoding::Gfx9 | Encoding::Gfx10)
            && self.format() == Format::Ds
            && matches!(kind, Some(Atomic(AtomicOp::CmpSwap | AtomicOp::FCmpSwap)))
    }

    /// Whether it is a `v_cmpx` that has no destination but `exec`.
    #[inline]
    pub(crate) fn writes_only_exec(self, chip: &Chip) -> bool {
        self.format() == Format::Valu
            && self.has(Flag::WritesExec)
            && chip.encoding != Encoding::Gfx9
    }
}

/// Whether `chip` has a bit that says that a scratch access has a vector address.
#[inline]
pub(super) fn flags_scratch_address(chip: &Chip) -> bool {
    chip.has(Feature::ScratchTwoAddresses)
}
