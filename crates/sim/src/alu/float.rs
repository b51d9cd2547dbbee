//! What each float instruction computes in one lane, in the vector unit or the scalar one.

use wavelift_isa::Op::{self, *};
use wavelift_target::NarrowFloat::{self, E4M3, E5M2};

use super::Context;
use super::Function::{self, *};
use super::arithmetic::{
    class_bit, frexp, maximum, minimum, segment_of_two_over_pi, sine_of_turns,
};
use super::format::{Format, Rounding};

/// The function of `op`, if it reads or writes floats.
pub(super) fn function(op: Op) -> Option<Function> {
    arithmetic(op)
        .or_else(|| ordering(op))
        .or_else(|| transcendental(op))
        .or_else(|| conversion(op))
        .or_else(|| on_pairs(op))
}

fn arithmetic(op: Op) -> Option<Function> {
    Some(match op {
        VAddF16 | VAddF32 | VAddF64 | SAddF16 | SAddF32 => Float(|f, a, b, _| f.add(a, b)),
        VSubF16 | VSubF32 | SSubF16 | SSubF32 => Float(|f, a, b, _| f.add(a, -b)),
        VSubrevF16 | VSubrevF32 => Float(|f, a, b, _| f.add(b, -a)),
        VMulF16 | VMulF32 | VMulF64 | SMulF16 | SMulF32 => Float(|f, a, b, _| f.mul(a, b)),
        VFmaF16 | VFmaLegacyF16 | VFmacF16 | VFmaakF16 | VFmamkF16 | SFmacF16 | VFmaF32
        | VFmacF32 | VFmaakF32 | VFmamkF32 | SFmacF32 | SFmaakF32 | SFmamkF32 | VFmaF64
        | VFmacF64 | VFmaMixF32 => Float(|f, a, b, c| f.fma(a, b, c)),
        VMadF16 | VMadLegacyF16 | VMacF16 | VMadakF16 | VMadmkF16 | VMadF32 | VMacF32
        | VMadakF32 | VMadmkF32 | VMadMixF32 => Float(|f, a, b, c| f.mad(a, b, c)),
        VFmaMixloF16 | VFmaMixhiF16 => Float(|mut f, a, b, c| {
            f.format = Format::F32;
            f.round(f.fma(a, b, c))
        }),
        VMadMixloF16 | VMadMixhiF16 => Float(|mut f, a, b, c| {
            f.format = Format::F32;
            f.mad(a, b, c)
        }),
        VMulDx9ZeroF32 | VMulLegacyF32 => {
            Float(|f, a, b, _| if a == 0.0 || b == 0.0 { 0.0 } else { f.mul(a, b) })
        }
        VFmaDx9ZeroF32 | VFmacDx9ZeroF32 => {
            Float(|f, a, b, c| if a == 0.0 || b == 0.0 { f.add(0.0, c) } else { f.fma(a, b, c) })
        }
        VTruncF16 | VTruncF32 | VTruncF64 | STruncF16 | STruncF32 => Float(|_, a, _, _| a.trunc()),
        VCeilF16 | VCeilF32 | VCeilF64 | SCeilF16 | SCeilF32 => Float(|_, a, _, _| a.ceil()),
        VFloorF16 | VFloorF32 | VFloorF64 | SFloorF16 | SFloorF32 => Float(|_, a, _, _| a.floor()),
        VRndneF16 | VRndneF32 | VRndneF64 | SRndneF16 | SRndneF32 => {
            Float(|_, a, _, _| a.round_ties_even())
        }
        VFractF16 | VFractF32 | VFractF64 => Float(|f, a, _, _| f.fract(a)),
        VLdexpF16 | VLdexpF32 | VLdexpF64 => Float(|f, a, n, _| f.ldexp(a, n)),
        VFrexpMantF16 | VFrexpMantF32 | VFrexpMantF64 => Float(|_, a, _, _| frexp(a).0),
        VFrexpExpI16F16 | VFrexpExpI32F32 | VFrexpExpI32F64 => ToInteger(|a, _| frexp(a).1 as u32),
        VDivScaleF32 | VDivScaleF64 => DivScale,
        VDivFmasF32 | VDivFmasF64 => DivFmas,
        VDivFixupF16 | VDivFixupLegacyF16 | VDivFixupF32 | VDivFixupF64 => {
            Float(|f, a, b, c| f.div_fixup(a, b, c))
        }
        _ => return None,
    })
}

fn ordering(op: Op) -> Option<Function> {
    Some(match op {
        VMinF16 | VMinF32 | VMinF64 | SMinF16 | SMinF32 => Float(|f, a, b, _| f.min(a, b)),
        VMaxF16 | VMaxF32 | VMaxF64 | SMaxF16 | SMaxF32 => Float(|f, a, b, _| f.max(a, b)),
        VMin3F16 | VMin3F32 => Float(|f, a, b, c| f.min(f.min(a, b), c)),
        VMax3F16 | VMax3F32 => Float(|f, a, b, c| f.max(f.max(a, b), c)),
        VMed3F16 | VMed3F32 => Float(|f, a, b, c| f.median(a, b, c)),
        VMinmaxF16 | VMinmaxF32 => Float(|f, a, b, c| f.max(f.min(a, b), c)),
        VMaxminF16 | VMaxminF32 => Float(|f, a, b, c| f.min(f.max(a, b), c)),
        VMinimumF16 | VMinimumF32 | VMinimumF64 | SMinimumF16 | SMinimumF32 => {
            Float(|_, a, b, _| minimum(a, b))
        }
        VMaximumF16 | VMaximumF32 | VMaximumF64 | SMaximumF16 | SMaximumF32 => {
            Float(|_, a, b, _| maximum(a, b))
        }
        VMinimum3F16 | VMinimum3F32 => Float(|_, a, b, c| minimum(minimum(a, b), c)),
        VMaximum3F16 | VMaximum3F32 => Float(|_, a, b, c| maximum(maximum(a, b), c)),
        VMinimummaximumF16 | VMinimummaximumF32 => Float(|_, a, b, c| maximum(minimum(a, b), c)),
        VMaximumminimumF16 | VMaximumminimumF32 => Float(|_, a, b, c| minimum(maximum(a, b), c)),
        VCmpClassF16 | VCmpxClassF16 => Test(|a, classes| in_class(Format::F16, a, classes)),
        VCmpClassF32 | VCmpxClassF32 => Test(|a, classes| in_class(Format::F32, a, classes)),
        VCmpClassF64 | VCmpxClassF64 => Test(|a, classes| in_class(Format::F64, a, classes)),
        _ => return None,
    })
}

fn in_class(format: Format, bits: u64, classes: u64) -> bool {
    classes >> class_bit(format, format.widen(bits)) & 1 != 0
}

fn transcendental(op: Op) -> Option<Function> {
    Some(match op {
        VRcpF16 | VRcpF32 | VRcpIflagF32 | VRcpF64 | VSRcpF16 | VSRcpF32 => {
            Float(|f, a, _, _| f.approximate(a, f64::recip))
        }
        VRsqF16 | VRsqF32 | VRsqF64 | VSRsqF16 | VSRsqF32 => {
            Float(|f, a, _, _| f.approximate(a, |x| x.sqrt().recip()))
        }
        VSqrtF16 | VSqrtF32 | VSqrtF64 | VSSqrtF16 | VSSqrtF32 => {
            Float(|f, a, _, _| f.approximate(a, f64::sqrt))
        }
        VExpF16 | VExpF32 | VSExpF16 | VSExpF32 => Float(|f, a, _, _| f.approximate(a, f64::exp2)),
        VLogF16 | VLogF32 | VSLogF16 | VSLogF32 => Float(|f, a, _, _| f.approximate(a, f64::log2)),
        VTrigPreopF64 => Float(|_, a, b, _| segment_of_two_over_pi(a, b)),
        VSinF16 | VSinF32 => Float(|f, a, _, _| f.inexact(a, sine_of_turns(a))),
        VCosF16 | VCosF32 => Float(|f, a, _, _| f.inexact(a, sine_of_turns(a.fract() + 0.25))),
        _ => return None,
    })
}

/// Rust's casts from floats saturate and turn NaN into 0, as the hardware does.
fn conversion(op: Op) -> Option<Function> {
    Some(match op {
        VCvtF16F32 | VCvtF32F16 | VCvtF32F64 | VCvtF64F32 | VCvtF32Bf16 | SCvtF16F32
        | SCvtF32F16 => Float(|_, a, _, _| a),
        VCvtF16I16 | VCvtF32I32 | VCvtF64I32 | SCvtF32I32 => Float(|_, a, _, _| a),
        VCvtF16U16 | VCvtF32U32 | VCvtF64U32 | SCvtF32U32 => FromInteger(|a| a.into()),
        VCvtF32Ubyte0 => FromInteger(|a| (a as u8).into()),
        VCvtF32Ubyte1 => FromInteger(|a| ((a >> 8) as u8).into()),
        VCvtF32Ubyte2 => FromInteger(|a| ((a >> 16) as u8).into()),
        VCvtF32Ubyte3 => FromInteger(|a| (a >> 24).into()),
        SCvtHiF32F16 => FromInteger(|a| Format::F16.widen((a >> 16).into())),
        VCvtI32F32 | VCvtI32F64 | SCvtI32F32 => ToInteger(|a, _| a as i32 as u32),
        VCvtU32F32 | VCvtU32F64 | SCvtU32F32 => ToInteger(|a, _| a as u32),
        VCvtI16F16 => ToInteger(|a, _| a as i16 as u32),
        VCvtU16F16 => ToInteger(|a, _| (a as u16).into()),
        VCvtNearestI32F32 => ToInteger(|a, _| (a + 0.5).floor() as i32 as u32),
        VCvtFloorI32F32 => ToInteger(|a, _| a.floor() as i32 as u32),
        VCvtNormI16F16 | VCvtPkNormI16F16 | VCvtPkNormI16F32 => ToInteger(|a, b| {
            pair([a, b].map(|x| (x.clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i16 as u64))
        }),
        VCvtNormU16F16 | VCvtPkNormU16F16 | VCvtPkNormU16F32 => ToInteger(|a, b| {
            pair([a, b].map(|x| (x.clamp(0.0, 1.0) * 65535.0).round_ties_even() as u64))
        }),
        VCvtPkI16F32 => ToInteger(|a, b| pair([a, b].map(|x| x as i16 as u64))),
        VCvtPkU16F32 => ToInteger(|a, b| pair([a, b].map(|x| (x as u16).into()))),
        VCvtPkU8F32 => Bits(|a, place, word| {
            let (byte, at) = (f32::from_bits(a).round_ties_even() as u8, 8 * (place & 3));
            word & !(255 << at) | u32::from(byte) << at
        }),
        _ => return None,
    })
}

fn on_pairs(op: Op) -> Option<Function> {
    Some(match op {
        VPackB32F16 => Bits(|a, b, _| a | b << 16),
        VCvtPkRtzF16F32 | SCvtPkRtzF16F32 => {
            ToInteger(|a, b| pair([a, b].map(|x| Format::F16.narrow(x, Rounding::TowardZero))))
        }
        VCvtPkBf16F32 => {
            ToInteger(|a, b| pair([a, b].map(|x| Format::Bf16.narrow(x, Rounding::Nearest))))
        }
        VCvtPkF16F32 => Custom(|Context { mode, .. }, a, b, _| {
            pair([a, b].map(|x| mode.write(Format::F16, mode.read(Format::F32, x.into()))))
        }),
        VDot2F32F16 | VDot2accF32F16 => {
            Custom(|x, a, b, c| dot(x, Format::F16, Format::F32, [a, b, c]))
        }
        VDot2F32Bf16 | VDot2accF32Bf16 => {
            Custom(|x, a, b, c| dot(x, Format::Bf16, Format::F32, [a, b, c]))
        }
        VDot4F32Fp8Fp8 => Custom(|_, a, b, c| dot_of_bytes([E4M3, E4M3], [a, b, c])),
        VDot4F32Fp8Bf8 => Custom(|_, a, b, c| dot_of_bytes([E4M3, E5M2], [a, b, c])),
        VDot4F32Bf8Fp8 => Custom(|_, a, b, c| dot_of_bytes([E5M2, E4M3], [a, b, c])),
        VDot4F32Bf8Bf8 => Custom(|_, a, b, c| dot_of_bytes([E5M2, E5M2], [a, b, c])),
        VDot2F16F16 => Custom(|x, a, b, c| dot(x, Format::F16, Format::F16, [a, b, c])),
        VDot2Bf16Bf16 => Custom(|x, a, b, c| dot(x, Format::Bf16, Format::Bf16, [a, b, c])),
        _ => return None,
    })
}

fn pair([low, high]: [u64; 2]) -> u32 {
    (low & 0xffff | high << 16) as u32
}

fn dot(context: Context, factors: Format, total: Format, [a, b, c]: [u32; 3]) -> u32 {
    let product = |at: u32| factors.widen((a >> at).into()) * factors.widen((b >> at).into());
    let sum = product(0) + product(16) + context.mode.read(total, c.into());
    let sum = if context.inst.modifiers.clamp { super::clamp(sum, context.mode) } else { sum };
    context.mode.write(total, sum) as u32
}

fn dot_of_bytes([left, right]: [NarrowFloat; 2], [a, b, c]: [u32; 3]) -> u32 {
    use super::narrow::widen;
    let products = [0, 8, 16, 24].map(|at| widen(left, a >> at) * widen(right, b >> at));
    let sum = products.iter().sum::<f64>() + Format::F32.widen(c.into());
    Format::F32.narrow(if sum.is_nan() { f64::NAN } else { sum }, Rounding::Nearest) as u32
}
