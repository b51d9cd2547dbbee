//! Operands: registers and constants, and what a constant means in a place of each type.

use crate::op::Type;

/// A scalar register or value that has a name rather than a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    /// `vcc_lo`, or `vcc` in a 64-bit place.
    VccLo,
    /// `vcc_hi`.
    VccHi,
    /// `exec_lo`, or `exec` in a 64-bit place.
    ExecLo,
    /// `exec_hi`.
    ExecHi,
    /// `m0`.
    M0,
    /// Reads as zero and ignores writes. Not on gfx9.
    Null,
    /// `flat_scratch_lo`, or `flat_scratch` in a 64-bit place. Only on gfx9.
    FlatScratchLo,
    /// `flat_scratch_hi`. Only on gfx9.
    FlatScratchHi,
    /// The scalar condition code, as 0 or 1.
    Scc,
    /// Whether `vcc` is zero. Not on gfx11 and later.
    Vccz,
    /// Whether `exec` is zero. Not on gfx11 and later.
    Execz,
    /// The first flat address of LDS.
    SharedBase,
    /// The last flat address of LDS.
    SharedLimit,
    /// The first flat address of private memory.
    PrivateBase,
    /// The last flat address of private memory.
    PrivateLimit,
}

impl Special {
    /// All of them.
    pub const ALL: [Special; 15] = {
        use Special::*;
        [
            VccLo,
            VccHi,
            ExecLo,
            ExecHi,
            M0,
            Null,
            FlatScratchLo,
            FlatScratchHi,
            Scc,
            Vccz,
            Execz,
            SharedBase,
            SharedLimit,
            PrivateBase,
            PrivateLimit,
        ]
    };
}

/// A float that an operand field can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InlineFloat {
    /// 0.5.
    Half,
    /// -0.5.
    MinusHalf,
    /// 1.
    One,
    /// -1.
    MinusOne,
    /// 2.
    Two,
    /// -2.
    MinusTwo,
    /// 4.
    Four,
    /// -4.
    MinusFour,
    /// 1 / 2π.
    InverseTwoPi,
}

impl InlineFloat {
    /// All of them, in the order of their codes.
    pub const ALL: [InlineFloat; 9] = {
        use InlineFloat::*;
        [Half, MinusHalf, One, MinusOne, Two, MinusTwo, Four, MinusFour, InverseTwoPi]
    };

    /// Its bits in a place of type `ty`. Integer places of up to 32 bits get the f32, and the high
    /// half of a packed pair of floats is zero.
    pub const fn bits(self, ty: Type) -> u64 {
        // The first eight are powers of two: a sign, and an exponent from -1 to 2.
        let (width, mantissa, inverse_two_pi) = match ty {
            Type::F16 | Type::PkF16 => (16, 10, 0x3118),
            Type::Bf16 | Type::PkBf16 => (16, 7, 0x3e22),
            Type::B64 | Type::I64 | Type::F64 => (64, 52, 0x3fc4_5f30_6dc9_c882),
            _ => (32, 23, 0x3e22_f983),
        };
        if matches!(self, InlineFloat::InverseTwoPi) {
            return inverse_two_pi;
        }
        let bias = (1 << (width - mantissa - 2)) - 1;
        (self as u64 & 1) << (width - 1) | (bias - 1 + self as u64 / 2) << mantissa
    }
}

/// An operand. A register stands for the tuple that starts at it; its place gives the width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    /// No operand, or `off` in an address.
    #[default]
    None,
    /// A scalar register.
    Sgpr(u8),
    /// A vector register.
    Vgpr(u8),
    /// An accumulation register.
    Agpr(u8),
    /// One of the trap handler's registers, in some of which gfx12 delivers workgroup ids.
    Ttmp(u8),
    /// A named scalar register.
    Special(Special),
    /// An inline integer, from -16 to 64. It is sign-extended, and is not converted to a float.
    Int(i8),
    /// An inline float.
    Float(InlineFloat),
    /// A dword that follows the instruction.
    Literal(u32),
}

impl Operand {
    /// `vcc`, or `vcc_lo` in a 32-bit place.
    pub const VCC: Operand = Operand::Special(Special::VccLo);
    /// `exec`, or `exec_lo` in a 32-bit place.
    pub const EXEC: Operand = Operand::Special(Special::ExecLo);
    /// `m0`.
    pub const M0: Operand = Operand::Special(Special::M0);
    /// `null`.
    pub const NULL: Operand = Operand::Special(Special::Null);

    /// The inline constant that has the low bits of `bits` in a place of type `ty`.
    #[inline]
    pub fn inline(bits: u64, ty: Type) -> Option<Operand> {
        let unused = 64 - constant_width(ty);
        let signed = (bits << unused) as i64 >> unused;
        if (-16..=64).contains(&signed) {
            // What the high half of a pair of f32 gets from a constant is not documented.
            return (ty != Type::PkF32 || signed >= 0).then_some(Operand::Int(signed as i8));
        }
        // Generations disagree about floats in these places.
        if matches!(ty, Type::B16 | Type::Bf16 | Type::Mask) {
            return None;
        }
        let bits = bits << unused >> unused;
        // Most literals are small integers, and this float has the lowest bits.
        if bits < InlineFloat::InverseTwoPi.bits(ty) {
            return None;
        }
        InlineFloat::ALL.into_iter().find(|float| float.bits(ty) == bits).map(Operand::Float)
    }

    /// The inline constant or else the literal that has the low bits of `bits` in a place of type
    /// `ty`. There is always one for types of up to 32 bits.
    #[inline]
    pub fn constant(bits: u64, ty: Type) -> Option<Operand> {
        Operand::inline(bits, ty).or(match ty {
            Type::B16 | Type::F16 | Type::Bf16 => Some(Operand::Literal(bits as u16 as u32)),
            Type::F64 => (bits as u32 == 0).then_some(Operand::Literal((bits >> 32) as u32)),
            // Below 2^31 it does not matter how the instruction extends its literal.
            Type::B64 | Type::I64 | Type::Mask => {
                (bits < 1 << 31).then_some(Operand::Literal(bits as u32))
            }
            Type::PkF32 => None,
            _ => Some(Operand::Literal(bits as u32)),
        })
    }

    /// The inline constant or literal for a 32-bit place.
    #[inline]
    pub fn b32(bits: u32) -> Operand {
        Operand::inline(bits.into(), Type::B32).unwrap_or(Operand::Literal(bits))
    }

    /// The bits of a constant in a place of type `ty`. A 16-bit place gets 32, of which it reads
    /// one half.
    pub const fn value(self, ty: Type) -> Option<u64> {
        let wide = matches!(ty, Type::B64 | Type::I64 | Type::F64 | Type::Mask);
        Some(match (self, ty) {
            (Operand::Int(value), _) if wide => value as u64,
            (Operand::Int(value), _) => value as u32 as u64,
            (Operand::Float(float), _) => float.bits(ty),
            (Operand::Literal(bits), Type::F64) => (bits as u64) << 32,
            (Operand::Literal(bits), Type::I64) => bits as i32 as u64,
            (Operand::Literal(bits), _) => bits as u64,
            _ => return None,
        })
    }

    /// Whether it is a literal that an assembler would turn into an inline constant.
    pub(crate) fn reads_as_inline(self, ty: Type) -> bool {
        let Operand::Literal(bits) = self else { return false };
        let ty = if matches!(ty, Type::B16 | Type::Mixed) { Type::F16 } else { ty };
        bits <= 64 || self.value(ty).is_some_and(|value| Operand::inline(value, ty).is_some())
    }

    /// Whether there is an operand.
    pub const fn is_some(self) -> bool {
        !matches!(self, Operand::None)
    }

    /// Whether it is a vector or an accumulation register.
    pub const fn is_vector(self) -> bool {
        matches!(self, Operand::Vgpr(_) | Operand::Agpr(_))
    }

    /// Whether it is a scalar register, numbered or named.
    pub const fn is_scalar_register(self) -> bool {
        matches!(self, Operand::Sgpr(_) | Operand::Ttmp(_) | Operand::Special(_))
    }
}

const fn constant_width(ty: Type) -> u32 {
    match ty {
        Type::B16 | Type::F16 | Type::Bf16 => 16,
        Type::B64 | Type::I64 | Type::F64 | Type::PkF32 | Type::Mask => 64,
        _ => 32,
    }
}
