//! What each integer instruction of the vector unit computes in one lane.

use wavelift_isa::Op::{self, *};

use super::Function::{self, *};

/// The function of `op`, if it is an integer instruction. A 16-bit source arrives zero-extended,
/// and only the low bits of a 16-bit result count.
pub(super) fn function(op: Op) -> Option<Function> {
    arithmetic(op).or_else(|| ordering(op)).or_else(|| bitwise(op)).or_else(|| bytewise(op))
}

fn arithmetic(op: Op) -> Option<Function> {
    Some(match op {
        VAddNcU32 | VAddCoU32 | VAddCoCiU32 | VAddNcU16 => Unsigned(|a, b, carry| a + b + carry),
        VSubNcU32 | VSubCoU32 | VSubCoCiU32 | VSubNcU16 => Unsigned(|a, b, borrow| a - b - borrow),
        VSubrevNcU32 | VSubrevCoU32 | VSubrevCoCiU32 | VSubrevNcU16 => {
            Unsigned(|a, b, borrow| b - a - borrow)
        }
        VAddNcI32 | VAddNcI16 => Signed(|a, b, _| a + b),
        VSubNcI32 | VSubNcI16 => Signed(|a, b, _| a - b),
        VMadU64U32 | VMadU16 | VMadLegacyU16 | VMadU32U16 => Unsigned(|a, b, c| a * b + c),
        VMadI64I32 | VMadI16 | VMadLegacyI16 | VMadI32I16 => Signed(|a, b, c| a * b + c),
        VMulU32U24 | VMadU32U24 => Unsigned(|a, b, c| (a & 0xff_ffff) * (b & 0xff_ffff) + c),
        VMulI32I24 | VMadI32I24 => Signed(|a, b, c| i24(a) * i24(b) + c),
        VMulHiU32U24 => Unsigned(|a, b, _| ((a & 0xff_ffff) * (b & 0xff_ffff)) >> 32),
        VMulHiI32I24 => Signed(|a, b, _| (i24(a) * i24(b)) >> 32),
        VMulLoU32 | VMulLoU16 => Bits(|a, b, _| a.wrapping_mul(b)),
        VMulHiU32 => Wide(|a, b, _| (a * b) >> 32),
        VMulHiI32 => Signed(|a, b, _| (a * b) >> 32),
        VAdd3U32 => Bits(|a, b, c| a.wrapping_add(b).wrapping_add(c)),
        VXadU32 => Bits(|a, b, c| (a ^ b).wrapping_add(c)),
        VLshlAddU32 => Bits(|a, b, c| a.wrapping_shl(b).wrapping_add(c)),
        VAddLshlU32 => Bits(|a, b, c| a.wrapping_add(b).wrapping_shl(c)),
        // The shifter has only five positions.
        VLshlAddU64 => Wide(|a, b, c| (a << if b & 7 <= 4 { b & 7 } else { 0 }).wrapping_add(c)),
        VCvtI32I16 => Signed(|a, _, _| a),
        _ => return None,
    })
}

fn ordering(op: Op) -> Option<Function> {
    Some(match op {
        VMinU32 | VMinU16 => Bits(|a, b, _| a.min(b)),
        VMaxU32 | VMaxU16 => Bits(|a, b, _| a.max(b)),
        VMinI32 | VMinI16 => Signed(|a, b, _| a.min(b)),
        VMaxI32 | VMaxI16 => Signed(|a, b, _| a.max(b)),
        VMin3U32 | VMin3U16 => Bits(|a, b, c| a.min(b).min(c)),
        VMax3U32 | VMax3U16 => Bits(|a, b, c| a.max(b).max(c)),
        VMed3U32 | VMed3U16 => Bits(|a, b, c| c.clamp(a.min(b), a.max(b))),
        VMin3I32 | VMin3I16 => Signed(|a, b, c| a.min(b).min(c)),
        VMax3I32 | VMax3I16 => Signed(|a, b, c| a.max(b).max(c)),
        VMed3I32 | VMed3I16 => Signed(|a, b, c| c.clamp(a.min(b), a.max(b))),
        VMaxminU32 => Bits(|a, b, c| a.max(b).min(c)),
        VMinmaxU32 => Bits(|a, b, c| a.min(b).max(c)),
        VMaxminI32 => Signed(|a, b, c| a.max(b).min(c)),
        VMinmaxI32 => Signed(|a, b, c| a.min(b).max(c)),
        _ => return None,
    })
}

fn bitwise(op: Op) -> Option<Function> {
    Some(match op {
        VMovB32 | VMovB16 | VMovB64 | VCvtU32U16 => Wide(|a, _, _| a),
        VAccvgprReadB32 | VAccvgprWriteB32 | VAccvgprMovB32 => Wide(|a, _, _| a),
        VMovreldB32 | VMovrelsB32 | VMovrelsdB32 => Wide(|a, _, _| a),
        VCndmaskB32 | VCndmaskB16 => Bits(|a, b, set| if set != 0 { b } else { a }),
        VNotB32 | VNotB16 => Bits(|a, _, _| !a),
        VAndB32 | VAndB16 => Bits(|a, b, _| a & b),
        VOrB32 | VOrB16 | VOr3B32 => Bits(|a, b, c| a | b | c),
        VXorB32 | VXorB16 | VXor3B32 => Bits(|a, b, c| a ^ b ^ c),
        VXnorB32 => Bits(|a, b, _| !(a ^ b)),
        VAndOrB32 => Bits(|a, b, c| a & b | c),
        VLshlOrB32 => Bits(|a, b, c| a.wrapping_shl(b) | c),
        VBfiB32 => Bits(|a, b, c| a & b | !a & c),
        VBitop3B32 | VBitop3B16 => Custom(|context, a, b, c| {
            let literal = |x: u32, set: bool| if set { x } else { !x };
            let rows = (0..8).filter(|row| context.inst.imm >> row & 1 != 0);
            rows.fold(0, |result, row| {
                result
                    | literal(a, row & 4 != 0) & literal(b, row & 2 != 0) & literal(c, row & 1 != 0)
            })
        }),
        VLshlrevB32 => Bits(|a, b, _| b.wrapping_shl(a)),
        VLshrrevB32 => Bits(|a, b, _| b.wrapping_shr(a)),
        VAshrrevI32 => Bits(|a, b, _| (b as i32).wrapping_shr(a) as u32),
        VLshlrevB16 => Bits(|a, b, _| b << (a & 15)),
        VLshrrevB16 => Bits(|a, b, _| b >> (a & 15)),
        VAshrrevI16 => Bits(|a, b, _| (b as i16 >> (a & 15)) as u32),
        VLshlrevB64 => Wide(|a, b, _| b << (a & 63)),
        VLshrrevB64 => Wide(|a, b, _| b >> (a & 63)),
        VAshrrevI64 => Wide(|a, b, _| (b as i64 >> (a & 63)) as u64),
        VAlignbitB32 => Wide(|a, b, c| (a << 32 | b) >> (c & 31)),
        VAlignbyteB32 => Wide(|a, b, c| (a << 32 | b) >> (8 * (c & 3))),
        VBfeU32 => Wide(|a, b, c| field(a, b & 31, c & 31)),
        VBfeI32 => Wide(|a, b, c| signed_field((a as i32).into(), b & 31, c & 31) as u64),
        VBfmB32 => Bits(|a, b, _| (1u32.wrapping_shl(a) - 1).wrapping_shl(b)),
        VBfrevB32 => Bits(|a, _, _| a.reverse_bits()),
        VBcntU32B32 => Bits(|a, b, _| a.count_ones().wrapping_add(b)),
        VClzI32U32 => Bits(|a, _, _| position(a.leading_zeros(), 32)),
        VCtzI32B32 => Bits(|a, _, _| position(a.trailing_zeros(), 32)),
        VClsI32 => Bits(|a, _, _| position(a.leading_zeros().max(a.leading_ones()), 32)),
        VMbcntLoU32B32 => Custom(|context, a, b, _| {
            (a & ((1u64 << context.lane) - 1) as u32).count_ones().wrapping_add(b)
        }),
        VMbcntHiU32B32 => Custom(|context, a, b, _| {
            (a & (((1u64 << context.lane) - 1) >> 32) as u32).count_ones().wrapping_add(b)
        }),
        _ => return None,
    })
}

fn bytewise(op: Op) -> Option<Function> {
    Some(match op {
        VPermB32 => Bits(|a, b, c| {
            let bytes = u64::from(a) << 32 | u64::from(b);
            u32::from_le_bytes(c.to_le_bytes().map(|selector| match selector {
                0..8 => (bytes >> (8 * selector)) as u8,
                8..12 => ((bytes >> (16 * (selector - 8) + 8)) as i8 >> 7) as u8,
                12 => 0,
                _ => 0xff,
            }))
        }),
        VLerpU8 => Bits(|a, b, c| {
            let mean = |at: u32| ((a >> at & 255) + (b >> at & 255) + (c >> at & 1)) >> 1 << at;
            [0, 8, 16, 24].map(mean).iter().sum()
        }),
        VSadU8 => Unsigned(|a, b, c| sum(a, b, 8, |a, b| (a - b).abs()) + c),
        VSadHiU8 => Unsigned(|a, b, c| (sum(a, b, 8, |a, b| (a - b).abs()) << 16) + c),
        VSadU16 => Unsigned(|a, b, c| sum(a, b, 16, |a, b| (a - b).abs()) + c),
        VSadU32 => Unsigned(|a, b, c| (a - b).abs() + c),
        VMsadU8 => Unsigned(|a, b, c| sum(a, b, 8, |a, b| (a - b).abs() * b.signum()) + c),
        VDot2U32U16 => Unsigned(|a, b, c| dot(a, b, 16, [false; 2]) + c),
        VDot4U32U8 => Unsigned(|a, b, c| dot(a, b, 8, [false; 2]) + c),
        VDot8U32U4 => Unsigned(|a, b, c| dot(a, b, 4, [false; 2]) + c),
        VDot2I32I16 | VDot2cI32I16 => Signed(|a, b, c| dot(a, b, 16, [true; 2]) + c),
        VDot4I32I8 | VDot4cI32I8 => Signed(|a, b, c| dot(a, b, 8, [true; 2]) + c),
        VDot8I32I4 | VDot8cI32I4 => Signed(|a, b, c| dot(a, b, 4, [true; 2]) + c),
        VDot4I32Iu8 | VDot8I32Iu4 => Custom(|context, a, b, c| {
            let inst = context.inst;
            let width = if inst.op == VDot4I32Iu8 { 8 } else { 4 };
            let signed = [1, 2].map(|bit| inst.modifiers.neg & bit != 0);
            let (products, c) = (dot(a.into(), b.into(), width, signed) as i32, c as i32);
            let sum = if inst.modifiers.clamp { i32::saturating_add } else { i32::wrapping_add };
            sum(products, c) as u32
        }),
        VPrngB32 => Bits(|a, _, _| super::narrow::stir(a)),
        VSatPkU8I16 => Bits(|a, _, _| {
            let byte = |half: u32| (half as i16).clamp(0, 255) as u32;
            byte(a) | byte(a >> 16) << 8
        }),
        VCvtPkU16U32 => Bits(|a, b, _| a.min(0xffff) | b.min(0xffff) << 16),
        VCvtPkI16I32 => {
            Signed(|a, b, _| a.clamp(-32768, 32767) & 0xffff | b.clamp(-32768, 32767) << 16)
        }
        VAshrPkI8I32 => Signed(|a, b, c| {
            (a >> (c & 31)).clamp(-128, 127) & 255 | (b >> (c & 31)).clamp(-128, 127) << 8
        }),
        VAshrPkU8I32 => {
            Signed(|a, b, c| (a >> (c & 31)).clamp(0, 255) | (b >> (c & 31)).clamp(0, 255) << 8)
        }
        _ => return None,
    })
}

fn i24(x: i128) -> i128 {
    x << 104 >> 104
}

/// The sum of `term` over the unsigned `width`-bit pieces of two words.
fn sum(a: i128, b: i128, width: usize, term: impl Fn(i128, i128) -> i128) -> i128 {
    let mask = (1 << width) - 1;
    (0..32).step_by(width).map(|at| term(a >> at & mask, b >> at & mask)).sum()
}

fn dot(a: i128, b: i128, width: usize, signed: [bool; 2]) -> i128 {
    let extend = |x: i128, signed| if signed { x << (128 - width) >> (128 - width) } else { x };
    sum(a, b, width, |a, b| extend(a, signed[0]) * extend(b, signed[1]))
}

/// The result of a search for a bit, which is -1 if the count ran through the whole `width`.
pub(crate) fn position(count: u32, width: u32) -> u32 {
    if count >= width { u32::MAX } else { count }
}

/// `width` bits of `x`, from bit `offset`.
pub(crate) fn field(x: u64, offset: u64, width: u64) -> u64 {
    x >> offset & !u64::MAX.unbounded_shl(width as u32)
}

/// The same, sign-extended.
pub(crate) fn signed_field(x: i64, offset: u64, width: u64) -> i64 {
    let spare = 64 - width.min(64);
    if width == 0 { 0 } else { x >> offset << spare >> spare }
}
