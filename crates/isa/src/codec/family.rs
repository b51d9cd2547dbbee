//! What the first bits of an instruction say, whatever its opcode: its layout, and so its length.

use wavelift_target::Encoding::{self, *};

use super::layout::{Encoded, Memory, dual, long, scalar, short};
use super::operand::{DPP8, DPP8_FETCH_INACTIVE, DPP16, LITERAL, SDWA};
use crate::Format;

#[derive(Clone, Copy)]
pub(super) enum Family {
    /// VOP1, VOP2 or VOPC.
    ShortVector,
    /// VOP3 or VOP3P.
    LongVector(Format),
    Dual,
    Scalar(Format),
    /// Global and scratch accesses are among the flat ones.
    Memory(Format),
    /// One that the table does not cover.
    Foreign {
        name: &'static str,
        dwords: u32,
    },
}

impl Family {
    pub(super) fn of(word: u32, encoding: Encoding) -> Family {
        let foreign = |name, dwords| Family::Foreign { name, dwords };
        match (word >> 26, encoding) {
            (..0x20, _) => Family::ShortVector,
            (0x20..0x30, _) => Family::Scalar(match word >> 23 & 0x7f {
                0x7d => Format::Sop1,
                0x7e => Format::Sopc,
                0x7f => Format::Sopp,
                0x60.. => Format::Sopk,
                _ => Format::Sop2,
            }),
            (0x30, Gfx9) | (0x3d, Gfx10 | Gfx11 | Gfx12) => Family::Memory(Format::Smem),
            (0x32, Gfx11 | Gfx12) => Family::Dual,
            (0x34, Gfx9) if word >> 23 & 7 == 7 => Family::LongVector(Format::Packed),
            (0x33, Gfx10 | Gfx11 | Gfx12) if word >> 23 & 7 == 0 => {
                Family::LongVector(Format::Packed)
            }
            (0x34, Gfx9) | (0x35, Gfx10 | Gfx11 | Gfx12) => Family::LongVector(Format::Valu),
            (0x36, _) => Family::Memory(Format::Ds),
            (0x37, Gfx9 | Gfx10 | Gfx11) | (0x3b, Gfx12) => Family::Memory(Format::Flat),
            (0x38, Gfx9 | Gfx10 | Gfx11) | (0x31, Gfx12) => Family::Memory(Format::Buffer),
            (0x3a, Gfx9 | Gfx10 | Gfx11) => foreign("MTBUF", 2),
            // The low bits count the dwords of further addresses.
            (0x3c, Gfx9) => foreign("IMAGE", 2),
            (0x3c, Gfx10) => foreign("IMAGE", 2 + (word >> 1 & 3)),
            (0x3c, Gfx11) => foreign("IMAGE", 2 + (word & 1)),
            (0x34 | 0x39, Gfx12) => foreign("IMAGE", 3),
            (0x31, Gfx9) | (0x3e, Gfx10 | Gfx11 | Gfx12) => foreign("EXPORT", 2),
            (0x33, Gfx11 | Gfx12) if word >> 24 == 0xcd => foreign("VINTERP", 2),
            _ => foreign("reserved or graphics", 1),
        }
    }
}

/// The high half of the first dword of CDNA4's scaled products, which look like two instructions.
pub(super) const SCALES: u32 = 0xd3ac;

/// Whether `word` starts one of the 32-bit instructions that have a literal which no field names:
/// the multiply-adds with a constant, and `s_setreg_imm32_b32`.
fn implies_literal(word: u32, encoding: Encoding) -> bool {
    let (vop2, scalar) = (word >> 25, word >> 23);
    match encoding {
        Gfx9 => matches!(vop2, 0x17 | 0x18 | 0x24 | 0x25) || scalar == 0x174,
        Gfx10 => matches!(vop2, 0x2c | 0x2d | 0x37 | 0x38) || scalar == 0x175,
        Gfx11 | Gfx12 => {
            matches!(vop2, 0x2c | 0x2d | 0x37 | 0x38) || matches!(scalar, 0x145 | 0x146 | 0x173)
        }
    }
}

/// How many bytes the instruction at the start of `bytes` takes. It need not be a known one.
pub(super) fn length(encoding: Encoding, bytes: &[u8]) -> usize {
    let word = |i: usize| bytes.as_chunks().0.get(i).map_or(0, |&word| u32::from_le_bytes(word));
    let bits = Encoded { words: [word(0), word(1), 0, 0], len: 2 };
    let has_literal = |fields: &[_]| fields.iter().any(|&field| bits.get(field) == LITERAL);
    let has_controls = |field| matches!(bits.get(field), SDWA | DPP16 | DPP8 | DPP8_FETCH_INACTIVE);
    let (dwords, one_more) = match Family::of(word(0), encoding) {
        _ if implies_literal(word(0), encoding) => (1, true),
        Family::ShortVector => (1, has_literal(&[short::SRC0]) || has_controls(short::SRC0)),
        Family::LongVector(_) if encoding == Gfx9 && word(0) >> 16 == SCALES => (4, false),
        Family::LongVector(_) if encoding == Gfx9 => (2, false),
        Family::LongVector(_) => (2, has_literal(&long::SRC) || has_controls(long::SRC[0])),
        Family::Dual => {
            // `v_dual_fmaak_f32` and `v_dual_fmamk_f32` have a literal that no field names.
            let implies_one = dual::OPCODE.iter().any(|&field| matches!(bits.get(field), 1 | 2));
            (2, implies_one || has_literal(&dual::SRC0))
        }
        Family::Scalar(Format::Sop1) => (1, has_literal(&scalar::SRC[..1])),
        Family::Scalar(Format::Sop2 | Format::Sopc) => (1, has_literal(&scalar::SRC)),
        Family::Scalar(_) => (1, false),
        Family::Memory(format) => (Memory::of(format, encoding).len.into(), false),
        Family::Foreign { dwords, .. } => (dwords, false),
    };
    4 * (dwords as usize + usize::from(one_more))
}
