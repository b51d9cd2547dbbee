//! The numbers that stand for operands in an instruction's fields.

use wavelift_target::{Chip, Encoding};

use crate::{InlineFloat, Operand, Special};

/// The first of the codes for vector registers in a nine-bit field.
pub(super) const VGPR_BASE: u32 = 256;
/// In the place of the first source, these say that a dword of controls follows.
pub(super) const DPP8: u32 = 233;
pub(super) const DPP8_FETCH_INACTIVE: u32 = 234;
pub(super) const SDWA: u32 = 249;
pub(super) const DPP16: u32 = 250;
pub(super) const LITERAL: u32 = 255;

const TTMP_BASE: u32 = 108;
const ZERO: u32 = 128;
const FLOAT_BASE: u32 = 240;

/// The code of a named register, if `encoding` has it.
#[inline]
pub(super) const fn special_code(special: Special, encoding: Encoding) -> Option<u32> {
    use Encoding::*;
    Some(match (special, encoding) {
        (Special::FlatScratchLo, Gfx9) => 102,
        (Special::FlatScratchHi, Gfx9) => 103,
        (Special::VccLo, _) => 106,
        (Special::VccHi, _) => 107,
        (Special::M0, Gfx9 | Gfx10) | (Special::Null, Gfx11 | Gfx12) => 124,
        (Special::M0, Gfx11 | Gfx12) | (Special::Null, Gfx10) => 125,
        (Special::ExecLo, _) => 126,
        (Special::ExecHi, _) => 127,
        (Special::SharedBase, _) => 235,
        (Special::SharedLimit, _) => 236,
        (Special::PrivateBase, _) => 237,
        (Special::PrivateLimit, _) => 238,
        (Special::Vccz, Gfx9 | Gfx10) => 251,
        (Special::Execz, Gfx9 | Gfx10) => 252,
        (Special::Scc, _) => 253,
        _ => return None,
    })
}

/// The nine-bit code of an operand that the rules have passed. Narrower fields take its low bits.
#[inline]
pub(super) fn code(operand: Operand, encoding: Encoding) -> u32 {
    match operand {
        Operand::None => 0,
        Operand::Sgpr(number) => number.into(),
        Operand::Vgpr(number) | Operand::Agpr(number) => VGPR_BASE + u32::from(number),
        Operand::Ttmp(number) => TTMP_BASE + u32::from(number),
        Operand::Special(special) => special_code(special, encoding).unwrap_or(0),
        Operand::Int(value @ 0..) => ZERO + value as u32,
        Operand::Int(value) => ZERO + 64 + u32::from(value.unsigned_abs()),
        Operand::Float(float) => FLOAT_BASE + float as u32,
        Operand::Literal(_) => LITERAL,
    }
}

/// The operand that a code stands for. A literal's value is left as zero.
pub(super) fn from_code(code: u32, chip: &Chip) -> Option<Operand> {
    Some(match code {
        _ if code < chip.sgprs => Operand::Sgpr(code as u8),
        TTMP_BASE..124 => Operand::Ttmp((code - TTMP_BASE) as u8),
        ZERO..=192 => Operand::Int((code - ZERO) as i8),
        193..=208 => Operand::Int(-((code - 192) as i8)),
        FLOAT_BASE..=248 => Operand::Float(InlineFloat::ALL[(code - FLOAT_BASE) as usize]),
        LITERAL => Operand::Literal(0),
        VGPR_BASE.. => Operand::Vgpr(code as u8),
        _ => Operand::Special(
            Special::ALL.into_iter().find(|&s| special_code(s, chip.encoding) == Some(code))?,
        ),
    })
}

impl Special {
    /// Whether an operand can name it on `chip`.
    #[inline]
    pub const fn exists_on(self, chip: &wavelift_target::Chip) -> bool {
        special_code(self, chip.encoding).is_some()
    }
}
