//! The value of each pure operation. The constant folder and the interpreter share it.

pub(crate) mod packed;

use half::{bf16, f16};

use wavelift_target::AtomicKind;

use crate::ir::{Binary, Compound, Conversion, Domain, Flushing, Op, Type, Unary};

/// The bits that `op` gives as a `ty`, for arguments with these bits, the first an `arg_ty`.
///
/// There are none if `op` is not arithmetic, or if its result is undefined.
pub fn evaluate(op: Op, ty: Type, arg_ty: Type, args: &[u64]) -> Option<u64> {
    if ty.is_packed() && matches!(op, Op::Unary(_) | Op::Binary(_) | Op::Fma) {
        let half = ty.half()?;
        let at = |shift: u32| {
            let halves: [u64; 3] =
                std::array::from_fn(|i| args.get(i).map_or(0, |arg| arg >> shift & half.mask()));
            evaluate(op, half, half, &halves[..args.len()])
        };
        return Some(at(0)? | at(16)? << 16);
    }
    match (op, args) {
        (Op::Const(bits), _) => Some(bits),
        (Op::Unary(op), &[a]) => Some(unary(op, ty, a)),
        (Op::Binary(op), &[a, b]) if ty.is_integer() => integer_binary(op, ty, a, b),
        (Op::Binary(op), &[a, b]) => float_binary(op, ty, a, b),
        (Op::Fma, &[a, b, c]) => {
            let [a, b, c] = [a, b, c].map(|bits| float_from_bits(bits, ty));
            Some(match ty {
                Type::F32 => (a as f32).mul_add(b as f32, c as f32).to_bits().into(),
                // An f16 result that is near a tie is exact in f64.
                _ => float_to_bits(a.mul_add(b, c), ty),
            })
        }
        (Op::Compound(op), _) => compound(op, arg_ty, args),
        (Op::Compare(predicate), &[a, b]) => {
            let ordering = match predicate.domain {
                Domain::Unsigned => Some(a.cmp(&b)),
                Domain::Signed => Some(arg_ty.signed(a).cmp(&arg_ty.signed(b))),
                Domain::Float => {
                    float_from_bits(a, arg_ty).partial_cmp(&float_from_bits(b, arg_ty))
                }
            };
            Some(predicate.holds(ordering).into())
        }
        (Op::Select, &[condition, a, b]) => Some(if condition != 0 { a } else { b }),
        (Op::Convert(conversion), &[a]) => convert(conversion, arg_ty, ty, a),
        (Op::Pair, &[low, high]) => Some(low | high << arg_ty.bits()),
        (Op::Low, &[pair]) => Some(pair & ty.mask()),
        (Op::High, &[pair]) => Some(pair >> ty.bits()),
        _ => None,
    }
}

impl Flushing {
    /// As [`evaluate`], in a kernel with this mode.
    #[inline]
    pub fn evaluate(self, op: Op, ty: Type, arg_ty: Type, args: &[u64]) -> Option<u64> {
        if self == Flushing::default() || matches!(op, Op::Compound(Compound::Recode(_))) {
            return evaluate(op, ty, arg_ty, args);
        }
        let floats = match op {
            Op::Unary(Unary::FNeg | Unary::FAbs)
            | Op::Binary(Binary::CopySign)
            | Op::Convert(Conversion::Bitcast) => 0,
            // These are made of integer operations.
            Op::Convert(_) if ty == Type::Bf16 || (arg_ty, ty) == (Type::Bf16, Type::F32) => 0,
            Op::Binary(Binary::Ldexp) => 1,
            Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Compare(_) => args.len(),
            Op::Convert(_) | Op::Compound(_) => args.len(),
            _ => 0,
        };
        let mut read = [0; 3];
        for (i, (read, &bits)) in read.iter_mut().zip(args).enumerate() {
            *read = if i < floats { self.flushed(bits, arg_ty) } else { bits };
        }
        let result = evaluate(op, ty, arg_ty, &read[..args.len()])?;
        Some(if floats > 0 { self.flushed(result, ty) } else { result })
    }

    fn flushed(self, bits: u64, ty: Type) -> u64 {
        match ty.half() {
            _ if !self.covers(ty) => bits,
            Some(half) => self.flushed(bits & 0xffff, half) | self.flushed(bits >> 16, half) << 16,
            None if bits & float_to_bits(f64::INFINITY, ty) == 0 => bits & ty.sign_bit(),
            None => bits,
        }
    }
}

/// What an atomic makes of the bits in memory and those of its operand.
pub(crate) fn atomic_update(kind: AtomicKind, ty: Type, old: u64, operand: u64) -> Option<u64> {
    if let Some(op) = Binary::of_atomic(kind, ty) {
        return evaluate(Op::Binary(op), ty, ty, &[old, operand]);
    }
    Some(match kind {
        AtomicKind::Nand => !(old & operand) & ty.mask(),
        AtomicKind::Increment if old >= operand => 0,
        AtomicKind::Increment => old + 1,
        AtomicKind::Decrement if (1..=operand).contains(&old) => old - 1,
        AtomicKind::SubIfEnough => old.checked_sub(operand).unwrap_or(old),
        AtomicKind::SubSaturating => old.saturating_sub(operand),
        _ => operand,
    })
}

fn compound(op: Compound, ty: Type, args: &[u64]) -> Option<u64> {
    let float = |i: usize| float_from_bits(args[i], ty);
    Some(match op {
        Compound::PermuteBytes => {
            let bytes = (args[0] << 32 | args[1]).to_le_bytes();
            let pick = |selector: u8| match usize::from(selector) {
                byte @ 0..8 => bytes[byte],
                half @ 8..12 => (bytes[2 * (half - 8) + 1] as i8 >> 7) as u8,
                12 => 0,
                _ => 0xff,
            };
            u32::from_le_bytes((args[2] as u32).to_le_bytes().map(pick)).into()
        }
        Compound::Dot(dot) => packed::dot(dot, args).into(),
        Compound::Recode(recoding) => packed::recode(recoding, args).0.into(),
        Compound::ReverseBits => (args[0] as u32).reverse_bits().into(),
        Compound::PackTowardZero => {
            let truncated = |x: f64| {
                let nearest = float_to_bits(x, Type::F16);
                nearest - u64::from(float_from_bits(nearest, Type::F16).abs() > x.abs())
            };
            truncated(float(0)) | truncated(float(1)) << 16
        }
        Compound::Median => {
            let mut numbers = [0, 1, 2].map(float);
            numbers.sort_by(|a, b| a.is_nan().cmp(&b.is_nan()).then(a.total_cmp(b)));
            float_to_bits(numbers[usize::from(!numbers[2].is_nan())], ty)
        }
        Compound::Mantissa => float_to_bits(libm::frexp(float(0)).0, ty),
        Compound::Exponent => (libm::frexp(float(0)).1 as u32).into(),
        Compound::Fraction => {
            let (rest, one) = (float(0) - float(0).floor(), float_to_bits(1.0, ty));
            Some(float_to_bits(rest, ty)).filter(|&rest| rest != one).unwrap_or(one - 1)
        }
    })
}

/// The number that `bits` are in the float type `ty`.
pub fn float_from_bits(bits: u64, ty: Type) -> f64 {
    match ty {
        Type::F16 => f16::from_bits(bits as u16).to_f64(),
        Type::Bf16 => bf16::from_bits(bits as u16).to_f64(),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the `ty` that is nearest to `value`. Hosts differ in their NaNs, so there is one.
pub fn float_to_bits(value: f64, ty: Type) -> u64 {
    match ty {
        Type::F16 if value.is_nan() => 0x7e00,
        Type::F16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
        Type::Bf16 if value.is_nan() => 0x7fc0,
        Type::Bf16 => bf16::from_f32(round_to_odd(value)).to_bits().into(),
        Type::F32 if value.is_nan() => 0x7fc0_0000,
        Type::F32 => (value as f32).to_bits().into(),
        _ if value.is_nan() => 0x7ff8 << 48,
        _ => value.to_bits(),
    }
}

/// An f32 that rounds to 16 bits as `value` itself does.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value {
        return nearest;
    }
    let went_up = f64::from(nearest).abs() > value.abs();
    f32::from_bits((nearest.to_bits() - u32::from(went_up)) | 1)
}

fn unary(op: Unary, ty: Type, a: u64) -> u64 {
    let float = |f: fn(f64) -> f64| float_to_bits(f(float_from_bits(a, ty)), ty);
    match op {
        Unary::LeadingZeros => (a.leading_zeros() - (64 - ty.bits())).into(),
        Unary::TrailingZeros => a.trailing_zeros().min(ty.bits()).into(),
        Unary::CountOnes => a.count_ones().into(),
        Unary::FNeg => a ^ ty.sign_bit(),
        Unary::FAbs => a & !ty.sign_bit(),
        Unary::Sqrt | Unary::RoughSqrt => float(f64::sqrt),
        Unary::Floor => float(f64::floor),
        Unary::Ceil => float(f64::ceil),
        Unary::Truncate => float(f64::trunc),
        Unary::RoundEven => float(f64::round_ties_even),
        Unary::RoughRcp => float(f64::recip),
        Unary::RoughRsqrt => float(|x| x.sqrt().recip()),
        Unary::RoughExp2 => float(f64::exp2),
        Unary::RoughLog2 => float(f64::log2),
        Unary::RoughCosine => float(|turns| (turns * std::f64::consts::TAU).cos()),
        Unary::RoughSine => float(|turns| (turns * std::f64::consts::TAU).sin()),
    }
}

pub(crate) fn integer_binary(op: Binary, ty: Type, a: u64, b: u64) -> Option<u64> {
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    let count = b % u64::from(ty.bits());
    let bits = match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::UMulHigh => ((u128::from(a) * u128::from(b)) >> ty.bits()) as u64,
        Binary::SMulHigh => ((i128::from(signed_a) * i128::from(signed_b)) >> ty.bits()) as u64,
        Binary::UDiv => a.checked_div(b)?,
        Binary::URem => a.checked_rem(b)?,
        Binary::SDiv | Binary::SRem if b == 0 => return None,
        Binary::SDiv => signed_a.wrapping_div(signed_b) as u64,
        Binary::SRem => signed_a.wrapping_rem(signed_b) as u64,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << count,
        Binary::LShr => a >> count,
        Binary::AShr => (signed_a >> count) as u64,
        Binary::UMin => a.min(b),
        Binary::UMax => a.max(b),
        Binary::SMin => signed_a.min(signed_b) as u64,
        Binary::SMax => signed_a.max(signed_b) as u64,
        _ => return None,
    };
    Some(bits & ty.mask())
}

/// Computes in f64, which has over twice the digits of the narrower types, so that rounding twice
/// gives what rounding once would.
fn float_binary(op: Binary, ty: Type, a: u64, b: u64) -> Option<u64> {
    let (x, y) = (float_from_bits(a, ty), float_from_bits(b, ty));
    let value = match op {
        Binary::FAdd => x + y,
        Binary::FSub => x - y,
        Binary::FMul => x * y,
        Binary::FDiv => x / y,
        Binary::MinNum | Binary::MaxNum if x.is_nan() => y,
        Binary::MinNum | Binary::MaxNum if y.is_nan() => x,
        Binary::Minimum | Binary::Maximum if x.is_nan() || y.is_nan() => f64::NAN,
        Binary::MinNum | Binary::Minimum => std::cmp::min_by(x, y, f64::total_cmp),
        Binary::MaxNum | Binary::Maximum => std::cmp::max_by(x, y, f64::total_cmp),
        Binary::CopySign => return Some(a & !ty.sign_bit() | b & ty.sign_bit()),
        Binary::Ldexp => libm::scalbn(x, b as i32),
        _ => return None,
    };
    Some(float_to_bits(value, ty))
}

fn convert(conversion: Conversion, from: Type, to: Type, a: u64) -> Option<u64> {
    const TWO_63: f64 = (1u64 << 63) as f64;
    let float = float_from_bits(a, from);
    Some(match (conversion, to) {
        (Conversion::ZeroExtend | Conversion::Truncate | Conversion::Bitcast, _) => a & to.mask(),
        (Conversion::SignExtend, _) => from.signed(a) as u64 & to.mask(),
        (Conversion::Float, _) => float_to_bits(float, to),
        (Conversion::FromSigned, Type::F32) => (from.signed(a) as f32).to_bits().into(),
        (Conversion::FromSigned, _) => (from.signed(a) as f64).to_bits(),
        (Conversion::FromUnsigned, Type::F32) => (a as f32).to_bits().into(),
        (Conversion::FromUnsigned, _) => (a as f64).to_bits(),
        (Conversion::ToSigned, Type::I32) => (float as i32 as u32).into(),
        (Conversion::ToUnsigned, Type::I32) => (float as u32).into(),
        (Conversion::ToSigned, _) if (-TWO_63..TWO_63).contains(&float) => float as i64 as u64,
        (Conversion::ToUnsigned, _) if float > -1.0 && float < 2.0 * TWO_63 => float as u64,
        _ => return None,
    })
}
