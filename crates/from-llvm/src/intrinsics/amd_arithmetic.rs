//! Intrinsics that each stand for one arithmetic instruction of AMD's. Every device can compute them.

use wavelift_base::Result;
use wavelift_kir::Binary::{self, *};
use wavelift_kir::Signedness::{self, Signed, Unsigned};
use wavelift_kir::{Builder, Compound, Predicate, Type, Unary, Value, Values};
use wavelift_llvm as llvm;

use super::Class;
use crate::Importer;
use crate::values::Slot;

#[derive(Clone, Copy)]
pub(crate) enum AmdOp {
    Rough(Unary),
    /// `Mantissa` or `Fraction`.
    Part(Compound),
    Exponent,
    Median,
    PackTowardZero,
    /// A product in which zero times anything is zero, and whether a third argument is added.
    LegacyProduct {
        adds: bool,
    },
    PermuteBytes,
    AlignBytes,
    BitField(Signedness),
    Product24(Signedness),
    HighProduct24(Signedness),
    LeadingSignBits,
    /// The sum of the absolute differences of fields of so many bits.
    Differences(u32),
}

impl AmdOp {
    pub fn by_name(name: &str) -> Option<AmdOp> {
        Some(match name {
            "rcp" => AmdOp::Rough(Unary::RoughRcp),
            "rsq" => AmdOp::Rough(Unary::RoughRsqrt),
            "sqrt" => AmdOp::Rough(Unary::RoughSqrt),
            "exp2" => AmdOp::Rough(Unary::RoughExp2),
            "log" => AmdOp::Rough(Unary::RoughLog2),
            "sin" => AmdOp::Rough(Unary::RoughSine),
            "cos" => AmdOp::Rough(Unary::RoughCosine),
            "frexp.mant" => AmdOp::Part(Compound::Mantissa),
            "fract" => AmdOp::Part(Compound::Fraction),
            "frexp.exp" => AmdOp::Exponent,
            "fmed3" => AmdOp::Median,
            "cvt.pkrtz" => AmdOp::PackTowardZero,
            "fmul.legacy" => AmdOp::LegacyProduct { adds: false },
            "fma.legacy" => AmdOp::LegacyProduct { adds: true },
            "perm" => AmdOp::PermuteBytes,
            "alignbyte" => AmdOp::AlignBytes,
            "ubfe" => AmdOp::BitField(Unsigned),
            "sbfe" => AmdOp::BitField(Signed),
            "mul.u24" => AmdOp::Product24(Unsigned),
            "mul.i24" => AmdOp::Product24(Signed),
            "mulhi.u24" => AmdOp::HighProduct24(Unsigned),
            "mulhi.i24" => AmdOp::HighProduct24(Signed),
            "sffbh" => AmdOp::LeadingSignBits,
            "sad.u8" => AmdOp::Differences(8),
            "sad.u16" => AmdOp::Differences(16),
            _ => return None,
        })
    }
}

impl Importer<'_> {
    pub(super) fn amd_intrinsic(&mut self, op: AmdOp) -> Result<Slot> {
        use llvm::Type as T;
        match op {
            AmdOp::Rough(op) => {
                let has_double =
                    matches!(op, Unary::RoughRcp | Unary::RoughRsqrt | Unary::RoughSqrt);
                self.require(has_double || self.module.types.scalar(self.inst.ty) != T::DOUBLE)?;
                self.on_floats(|b, [x]| b.unary(op, x))
            }
            AmdOp::Part(op) => self.on_floats(|b, [x]| b.compound(op, &[x])),
            AmdOp::Exponent => {
                let ty = self.of_class(Class::Integer, self.inst.ty)?.part_types()[0];
                self.on_floats(|b, [x]| {
                    let exponent = b.compound(Compound::Exponent, &[x]);
                    b.resize(exponent, ty, Signed)
                })
            }
            AmdOp::Median => {
                self.require(matches!(self.inst.ty, T::HALF | T::FLOAT))?;
                self.on_floats(|b, arguments: [Value; 3]| b.compound(Compound::Median, &arguments))
            }
            AmdOp::PackTowardZero => self.map(self.arguments_of([T::FLOAT; 2])?, |this, [x, y]| {
                let pair = this.b.compound(Compound::PackTowardZero, &[x.value(), y.value()]);
                Values::from_slice(&[this.b.low(pair), this.b.high(pair)])
            }),
            AmdOp::LegacyProduct { adds: false } => self.on_floats(|b, [x, y]| {
                let [x, y] = zero_if_either_is(b, [x, y]);
                b.binary(FMul, x, y)
            }),
            AmdOp::LegacyProduct { adds: true } => self.on_floats(|b, [x, y, z]| {
                let [x, y] = zero_if_either_is(b, [x, y]);
                b.fma(x, y, z)
            }),
            _ => self.on_words(op),
        }
    }

    fn on_words(&mut self, op: AmdOp) -> Result<Slot> {
        let words: Values =
            self.arguments.iter().map(|&it| self.word(it)).collect::<Result<_>>()?;
        let (is_wide, b) = (self.inst.ty == llvm::Type::I64, &mut self.b);
        let result = match (op, &words[..]) {
            (AmdOp::PermuteBytes, [_, _, _]) => b.compound(Compound::PermuteBytes, &words),
            (AmdOp::AlignBytes, &[high, low, bytes]) => {
                let (both, bytes) = (b.pair(low, high), b.binary_int(And, bytes, 3));
                let bits = b.binary_int(Shl, bytes, 3);
                let bits = b.zero_extend(bits, Type::I64);
                let shifted = b.binary(LShr, both, bits);
                b.low(shifted)
            }
            (AmdOp::BitField(signedness), &[x, start, width]) => {
                let (width, zero) = (b.binary_int(And, width, 31), b.u32(0));
                let (lowered, spare) =
                    (b.binary(shift_right(signedness), x, start), b.negate(width));
                let raised = b.binary(Shl, lowered, spare);
                let field = b.binary(shift_right(signedness), raised, spare);
                let is_empty = b.compare(Predicate::EQ, width, zero);
                b.select(is_empty, zero, field)
            }
            (AmdOp::Product24(signedness) | AmdOp::HighProduct24(signedness), &[x, y]) => {
                let [x, y] = [x, y].map(|it| wide_field(b, it, 0, 24, signedness));
                match (op, b.binary(Mul, x, y)) {
                    (AmdOp::HighProduct24(_), product) => b.high(product),
                    (_, product) if is_wide => product,
                    (_, product) => b.low(product),
                }
            }
            (AmdOp::LeadingSignBits, &[x]) => {
                let (signs, none) = (b.binary_int(AShr, x, 31), b.int(Type::I32, -1));
                let others = b.binary(Xor, x, signs);
                let (count, is_uniform) =
                    (b.unary(Unary::LeadingZeros, others), b.compare_int(Predicate::EQ, others, 0));
                b.select(is_uniform, none, count)
            }
            (AmdOp::Differences(bits), &[x, y, addend]) => (0..32 / bits).fold(addend, |sum, i| {
                let [x, y] = [x, y].map(|it| field(b, it, i * bits, bits, Unsigned));
                let (larger, smaller) = (b.binary(UMax, x, y), b.binary(UMin, x, y));
                let difference = b.binary(Sub, larger, smaller);
                b.binary(Add, sum, difference)
            }),
            _ => return self.wrong_types(),
        };
        Ok(self.slot_with(result))
    }
}

fn shift_right(signedness: Signedness) -> Binary {
    if signedness == Signed { AShr } else { LShr }
}

/// So many bits of an `I32` from `start` on, extended.
pub(super) fn field(
    b: &mut Builder,
    word: Value,
    start: u32,
    bits: u32,
    signedness: Signedness,
) -> Value {
    let raised = b.binary_int(Shl, word, (32 - start - bits).into());
    b.binary_int(shift_right(signedness), raised, (32 - bits).into())
}

fn wide_field(
    b: &mut Builder,
    word: Value,
    start: u32,
    bits: u32,
    signedness: Signedness,
) -> Value {
    let field = field(b, word, start, bits, signedness);
    b.resize(field, Type::I64, signedness)
}

fn zero_if_either_is(b: &mut Builder, factors: [Value; 2]) -> [Value; 2] {
    let zero = b.float(b.ty(factors[0]), 0.0);
    let [first, second] = factors.map(|factor| b.compare(Predicate::FEQ, factor, zero));
    let either = b.binary(Or, first, second);
    factors.map(|factor| b.select(either, zero, factor))
}
