//! AMD's rarer instructions on floats, written with ordinary arithmetic.

use wavelift_base::Result;
use wavelift_kir::Binary::*;
use wavelift_kir::Signedness::{self, Signed, Unsigned};
use wavelift_kir::{Builder, Compound, Conversion, Predicate, Type, Unary, Value, Values};
use wavelift_llvm::Type as T;

use super::amd_arithmetic::field;
use crate::Importer;
use crate::values::Slot;

#[derive(Clone, Copy)]
pub(crate) enum RareFloatOp {
    /// A signed number of sixteenths, in four bits.
    Sixteenths,
    /// Two floats of at most 1, as fractions of the largest 16-bit integer.
    Normalised(Signedness),
    /// A float, rounded and saturated, in one byte of a word.
    IntoByte,
    FastQuotient,
    /// A product and a sum that are each rounded, with no subnormals.
    FlushingMultiplyAdd,
    /// A reciprocal square root that is finite.
    ClampedRsqrt,
    /// The special cases of a division, and the sign of its quotient.
    FixQuotient,
    /// The bits of 2/π that one step of reducing a large angle needs.
    ReductionStep,
}

impl RareFloatOp {
    pub fn by_name(name: &str) -> Option<RareFloatOp> {
        Some(match name {
            "cvt.off.f32.i4" => RareFloatOp::Sixteenths,
            "cvt.pknorm.i16" => RareFloatOp::Normalised(Signed),
            "cvt.pknorm.u16" => RareFloatOp::Normalised(Unsigned),
            "cvt.pk.u8.f32" => RareFloatOp::IntoByte,
            "fdiv.fast" => RareFloatOp::FastQuotient,
            "fmad.ftz" => RareFloatOp::FlushingMultiplyAdd,
            "rsq.clamp" => RareFloatOp::ClampedRsqrt,
            "div.fixup" => RareFloatOp::FixQuotient,
            "trig.preop" => RareFloatOp::ReductionStep,
            _ => return None,
        })
    }
}

impl Importer<'_> {
    pub(super) fn rare_float_intrinsic(&mut self, op: RareFloatOp) -> Result<Slot> {
        let result = match op {
            RareFloatOp::Sixteenths => {
                let [word] = self.values_of([T::I32])?;
                let count = field(&mut self.b, word, 0, 4, Signed);
                let count = self.b.convert(Conversion::FromSigned, count, Type::F32);
                self.b.binary_float(FMul, count, 0.0625)
            }
            RareFloatOp::Normalised(signedness) => {
                let floats = self.values_of([T::FLOAT; 2])?.into_iter();
                let parts: Values =
                    floats.map(|x| normalised(&mut self.b, x, signedness)).collect();
                return Ok(self.new_slot(&parts));
            }
            RareFloatOp::IntoByte => {
                let ([x, place, word], b) =
                    (self.values_of([T::FLOAT, T::I32, T::I32])?, &mut self.b);
                let whole = b.unary(Unary::RoundEven, x);
                let integer = b.convert(Conversion::ToUnsigned, whole, Type::I32);
                let (byte, at, all) =
                    (b.binary_int(UMin, integer, 255), b.binary_int(Shl, place, 3), b.u32(255));
                let [byte, mask] = [byte, all].map(|bits| b.binary(Shl, bits, at));
                let others = b.not(mask);
                let kept = b.binary(And, word, others);
                b.binary(Or, kept, byte)
            }
            RareFloatOp::FastQuotient => return self.on_floats(|b, [x, y]| b.binary(FDiv, x, y)),
            RareFloatOp::FlushingMultiplyAdd => {
                self.require(matches!(self.inst.ty, T::HALF | T::FLOAT))?;
                return self.on_floats(|b, terms: [Value; 3]| {
                    let [x, y, addend] = terms.map(|term| flushed(b, term));
                    [(FMul, y), (FAdd, addend)].into_iter().fold(x, |x, (op, y)| {
                        let result = b.binary(op, x, y);
                        flushed(b, result)
                    })
                });
            }
            RareFloatOp::ClampedRsqrt => {
                self.require(matches!(self.inst.ty, T::FLOAT | T::DOUBLE))?;
                return self.on_floats(|b, [x]| {
                    let most = if b.ty(x) == Type::F32 { f32::MAX.into() } else { f64::MAX };
                    let root = b.unary(Unary::RoughRsqrt, x);
                    let lowered = b.binary_float(MinNum, root, most);
                    b.binary_float(MaxNum, lowered, -most)
                });
            }
            RareFloatOp::FixQuotient => {
                self.require(matches!(self.inst.ty, T::HALF | T::FLOAT | T::DOUBLE))?;
                return self.on_floats(fixed_quotient);
            }
            RareFloatOp::ReductionStep => {
                let [angle, step] = self.values_of([T::DOUBLE, T::I32])?;
                self.b.piece_of_two_over_pi(angle, step)
            }
        };
        Ok(self.slot_with(result))
    }

    fn values_of<const N: usize>(&mut self, types: [T; N]) -> Result<[Value; N]> {
        let mut values = [Value::default(); N];
        for (value, argument) in values.iter_mut().zip(self.arguments_of(types)?) {
            *value = self.value(argument)?;
        }
        Ok(values)
    }
}

/// The product is exact in `F64`, so it is rounded once. NaN gives 0.
fn normalised(b: &mut Builder, x: Value, signedness: Signedness) -> Value {
    let most = if signedness == Signed { i16::MAX.into() } else { i64::from(u16::MAX) };
    let wide = b.resize_float(x, Type::F64);
    let scaled = b.binary_float(FMul, wide, most as f64);
    let whole = b.unary(Unary::RoundEven, scaled);
    let integer = b.convert(Conversion::ToSigned, whole, Type::I32);
    let raised = b.binary_int(SMax, integer, if signedness == Signed { -most } else { 0 });
    let clamped = b.binary_int(SMin, raised, most);
    b.truncate(clamped, Type::I16)
}

/// The exponents of the least normal number and of the least subnormal one.
fn least_exponents(ty: Type) -> [i32; 2] {
    match ty {
        Type::F16 => [-14, -24],
        Type::F32 => [-126, -149],
        _ => [-1022, -1074],
    }
}

fn flushed(b: &mut Builder, x: Value) -> Value {
    let ty = b.ty(x);
    let (least, zero) = (b.float(ty, 2f64.powi(least_exponents(ty)[0])), b.float(ty, 0.0));
    let (size, zero) = (b.unary(Unary::FAbs, x), b.binary(CopySign, zero, x));
    let is_subnormal = b.compare(Predicate::FLT, size, least);
    b.select(is_subnormal, zero, x)
}

fn fixed_quotient(b: &mut Builder, [quotient, denominator, numerator]: [Value; 3]) -> Value {
    let ty = b.ty(quotient);
    let [zero, one, infinity] = [0.0, 1.0, f64::INFINITY].map(|value| b.float(ty, value));
    // For each operand: whether it is finite and not zero, and one that divides alike if it is not.
    let [(has_top, top), (has_bottom, bottom)] = [numerator, denominator].map(|x| {
        let size = b.unary(Unary::FAbs, x);
        let bounds =
            [(zero, size), (size, infinity)].map(|it| b.compare(Predicate::FLT, it.0, it.1));
        let (is_ordinary, unit) = (b.binary(And, bounds[0], bounds[1]), b.binary(CopySign, one, x));
        (is_ordinary, b.select(is_ordinary, unit, x))
    });
    let special = b.binary(FDiv, top, bottom);

    // Only an overflow on the way makes a NaN of ordinary operands.
    let (has_overflowed, size) =
        (b.compare(Predicate::NAN, quotient, quotient), b.unary(Unary::FAbs, quotient));
    let size = b.select(has_overflowed, infinity, size);
    let [above, below] = [numerator, denominator].map(|x| b.compound(Compound::Exponent, &[x]));
    let exponent = b.binary(Sub, above, below);
    let vanishes = b.compare_int(Predicate::SLT, exponent, (least_exponents(ty)[1] - 1).into());
    let size = b.select(vanishes, zero, size);
    let (is_ordinary, signed) =
        (b.binary(And, has_top, has_bottom), b.binary(CopySign, size, special));
    b.select(is_ordinary, signed, special)
}
