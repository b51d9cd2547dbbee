//! Intrinsics on floats.

use wavelift_base::Result;
use wavelift_kir::Binary::{self, *};
use wavelift_kir::{Accuracy, Builder, Conversion, Direction, Function, PairFunction, Predicate};
use wavelift_kir::{Rounding, Signedness, Type, Unary, Value, Values};
use wavelift_llvm::{self as llvm, Constant};

use super::Class;
use crate::Importer;
use crate::arithmetic::{Int, Integers};
use crate::values::Slot;

#[derive(Clone, Copy)]
pub(crate) enum FloatOp {
    Unary(Unary),
    Binary(Binary),
    SquareRoot,
    /// `a * b + c`, and whether it must be fused.
    MultiplyAdd(bool),
    Of1(Function),
    Of2(Function),
    /// A function with two results.
    Pair(PairFunction),
    Powi,
    Ldexp,
    Canonicalize,
    /// Nothing may be fused across it.
    Fence,
    IsClass,
    /// To the nearest integer: the even one of two, or else the one further from 0.
    ToInteger {
        ties_to_even: bool,
    },
    Saturating(Signedness),
    Narrow,
    ToHalfBits,
    FromHalfBits,
}

impl FloatOp {
    pub fn by_name(name: &str) -> Option<FloatOp> {
        Some(match name {
            "fabs" => FloatOp::Unary(Unary::FAbs),
            "floor" => FloatOp::Unary(Unary::Floor),
            "ceil" => FloatOp::Unary(Unary::Ceil),
            "trunc" => FloatOp::Unary(Unary::Truncate),
            "rint" | "nearbyint" | "roundeven" => FloatOp::Unary(Unary::RoundEven),
            "minnum" => FloatOp::Binary(MinNum),
            "maxnum" => FloatOp::Binary(MaxNum),
            "minimum" => FloatOp::Binary(Minimum),
            "maximum" => FloatOp::Binary(Maximum),
            "copysign" => FloatOp::Binary(CopySign),
            "sqrt" => FloatOp::SquareRoot,
            "fma" => FloatOp::MultiplyAdd(true),
            "fmuladd" => FloatOp::MultiplyAdd(false),
            "round" => FloatOp::Of1(Function::Round),
            "exp" => FloatOp::Of1(Function::Exp),
            "exp2" => FloatOp::Of1(Function::Exp2),
            "exp10" => FloatOp::Of1(Function::Exp10),
            "log" => FloatOp::Of1(Function::Log),
            "log2" => FloatOp::Of1(Function::Log2),
            "log10" => FloatOp::Of1(Function::Log10),
            "sin" => FloatOp::Of1(Function::Sin),
            "cos" => FloatOp::Of1(Function::Cos),
            "tan" => FloatOp::Of1(Function::Tan),
            "asin" => FloatOp::Of1(Function::Asin),
            "acos" => FloatOp::Of1(Function::Acos),
            "atan" => FloatOp::Of1(Function::Atan),
            "sinh" => FloatOp::Of1(Function::Sinh),
            "cosh" => FloatOp::Of1(Function::Cosh),
            "tanh" => FloatOp::Of1(Function::Tanh),
            "pow" => FloatOp::Of2(Function::Pow),
            "atan2" => FloatOp::Of2(Function::Atan2),
            "minimumnum" => FloatOp::Of2(Function::MinimumNumber),
            "maximumnum" => FloatOp::Of2(Function::MaximumNumber),
            "sincos" => FloatOp::Pair(PairFunction::SinCos),
            "sincospi" => FloatOp::Pair(PairFunction::SinCosPi),
            "frexp" => FloatOp::Pair(PairFunction::Frexp),
            "modf" => FloatOp::Pair(PairFunction::Modf),
            "powi" => FloatOp::Powi,
            "ldexp" | "amdgcn.ldexp" => FloatOp::Ldexp,
            "canonicalize" => FloatOp::Canonicalize,
            "arithmetic.fence" => FloatOp::Fence,
            "is.fpclass" | "amdgcn.class" => FloatOp::IsClass,
            "lrint" | "llrint" => FloatOp::ToInteger { ties_to_even: true },
            "lround" | "llround" => FloatOp::ToInteger { ties_to_even: false },
            "fptosi.sat" => FloatOp::Saturating(Signedness::Signed),
            "fptoui.sat" => FloatOp::Saturating(Signedness::Unsigned),
            "fptrunc.round" => FloatOp::Narrow,
            "convert.to.fp16" => FloatOp::ToHalfBits,
            "convert.from.fp16" => FloatOp::FromHalfBits,
            _ => return None,
        })
    }
}

impl Importer<'_> {
    pub(super) fn float_intrinsic(&mut self, op: FloatOp) -> Result<Slot> {
        let allowed = self.fast_math();
        match op {
            FloatOp::Unary(op) => self.on_pairs(|this, [x]| this.b.unary(op, x)),
            FloatOp::Binary(op) => {
                self.on_pairs(|this, [x, y]| this.floats.binary(&mut this.b, op, x, y, allowed))
            }
            FloatOp::SquareRoot => self.on_pairs(|this, [x]| allowed.square_root(&mut this.b, x)),
            FloatOp::MultiplyAdd(must_fuse) => self.on_pairs(|this, [x, y, z]| {
                if must_fuse || !matches!(this.b.ty(x), Type::Bf16 | Type::Bf16x2) {
                    return this.b.fma(x, y, z);
                }
                let product = this.b.binary(FMul, x, y);
                this.b.binary(FAdd, product, z)
            }),
            FloatOp::Of1(function) => {
                let arguments = self.alike_arguments::<1>(Class::Float)?;
                self.math_function(function, arguments)
            }
            FloatOp::Of2(function) => {
                let arguments = self.alike_arguments::<2>(Class::Float)?;
                self.math_function(function, arguments)
            }
            FloatOp::Pair(function) => self.pair_function(function),
            FloatOp::Powi | FloatOp::Ldexp | FloatOp::IsClass => self.with_integer(op),
            FloatOp::Canonicalize => self.on_floats(|b, [x]| canonicalize(b, x)),
            FloatOp::Fence => self.on_pairs(|this, [x]| this.floats.unfused(x)),
            FloatOp::ToInteger { ties_to_even } => {
                let bits = self.of_class(Class::Integer, self.inst.ty)?.bits();
                self.on_floats(|b, [x]| {
                    let whole = match ties_to_even {
                        true => b.unary(Unary::RoundEven, x),
                        false => b.math(Function::Round, Accuracy::Full, &[x]),
                    };
                    Integers(b).truncated_float(whole, bits, Signedness::Signed)
                })
            }
            FloatOp::Saturating(signedness) => {
                let bits = self.of_class(Class::Integer, self.inst.ty)?.bits();
                self.on_floats(|b, [x]| saturated(b, x, bits, signedness))
            }
            FloatOp::Narrow => self.narrow(),
            FloatOp::ToHalfBits => self.on_floats(|b, [x]| {
                let half = b.resize_float(x, Type::F16);
                b.bitcast(half, Type::I16)
            }),
            FloatOp::FromHalfBits => {
                let to = self.of_class(Class::Float, self.inst.ty)?.part_types()[0];
                self.map(self.arguments_of([llvm::Type::I16])?, |this, [x]| {
                    let half = this.b.bitcast(x.value(), Type::F16);
                    this.b.resize_float(half, to)
                })
            }
        }
    }

    /// Applies `each` to the same element of all arguments, which have one float type.
    pub(crate) fn on_floats<const N: usize, R: crate::values::Parts>(
        &mut self,
        mut each: impl FnMut(&mut Builder, [Value; N]) -> R,
    ) -> Result<Slot> {
        let arguments = self.alike_arguments(Class::Float)?;
        self.map(arguments, |this, elements| each(&mut this.b, elements.map(|it| it.value())))
    }

    /// The same, with 16-bit floats in pairs.
    fn on_pairs<const N: usize>(
        &mut self,
        each: impl FnMut(&mut Self, [Value; N]) -> Value,
    ) -> Result<Slot> {
        let arguments = self.alike_arguments(Class::Float)?;
        self.map_packed(arguments, each)
    }

    pub(crate) fn math_function<const N: usize>(
        &mut self,
        function: Function,
        operands: [llvm::Value; N],
    ) -> Result<Slot> {
        let accuracy = self.fast_math().accuracy();
        self.map(operands, |this, elements| {
            this.b.math(function, accuracy, &elements.map(|it| it.value()))
        })
    }

    /// The result is a struct: all first results, and then all second ones.
    fn pair_function(&mut self, function: PairFunction) -> Result<Slot> {
        let (second_type, _) = self.member(self.inst.ty, 1)?;
        let (bits, mut seconds) = (self.scalar(second_type)?.bits(), Values::new());
        let firsts = self.on_floats(|b, [x]| {
            let [first, second] = b.math_pair(function, &[x]);
            seconds.push(match b.ty(second) {
                Type::I32 => {
                    let second = Int::of(b, second);
                    Integers(b).resize(second, bits.min(64), Signedness::Signed).low
                }
                _ => second,
            });
            first
        })?;
        seconds.insert_from_slice(0, &self.parts[firsts.range()]);
        Ok(self.new_slot(&seconds))
    }

    /// A function of a float and an integer.
    fn with_integer(&mut self, op: FloatOp) -> Result<Slot> {
        let [x, n] = self.arguments()?;
        self.alike(Class::Float, &[x])?;
        self.alike(Class::Integer, &[n])?;
        let lengths = [x, n].map(|it| self.length(self.type_of(it)));
        self.require(lengths[1] == 1 || lengths[0] == lengths[1])?;
        let accuracy = self.fast_math().accuracy();
        self.map([x, n], |this, [x, n]| {
            let (x, mut n, mut integers) = (x.value(), n.int(), Integers(&mut this.b));
            if n.bits > 32 {
                n = integers.with(SMin, n, i32::MAX as u128);
                n = integers.with(SMax, n, i32::MIN as u128);
            }
            let n = integers.resize(n, 32, Signedness::Signed).low;
            match op {
                FloatOp::Powi => this.b.math(Function::Powi, accuracy, &[x, n]),
                FloatOp::Ldexp => this.b.binary(Ldexp, x, n),
                _ => is_in_classes(&mut this.b, x, n),
            }
        })
    }

    fn narrow(&mut self) -> Result<Slot> {
        let ([x, mode], to) = (self.arguments()?, self.of_class(Class::Float, self.inst.ty)?);
        let Some(Constant::Metadata(Some(mode))) = self.module.as_constant(mode) else {
            return self.wrong_types();
        };
        let rounding = match &*mode.text {
            "round.tonearest" => Rounding::NearestEven,
            "round.tonearestaway" => Rounding::NearestAway,
            "round.towardzero" => Rounding::Toward(Direction::Zero),
            "round.upward" => Rounding::Toward(Direction::Positive),
            "round.downward" => Rounding::Toward(Direction::Negative),
            _ => return self.refuse("has a rounding mode that is not a fixed one", "name one"),
        };
        let from = self.alike(Class::Float, &[x])?;
        self.require(from.bits() > to.bits())?;
        self.map([x], |this, [x]| this.b.round_float(x.value(), to.part_types()[0], rounding))
    }
}

/// The bits of a float type's infinity, and of its least normal number.
fn thresholds(ty: Type) -> (i64, i64) {
    let least_normal = 1u64
        << match ty {
            Type::F16 => 10,
            Type::Bf16 => 7,
            Type::F32 => 23,
            _ => 52,
        };
    ((ty.sign_bit() - least_normal) as i64, least_normal as i64)
}

/// Makes a NaN quiet, and flushes a subnormal if the kernel does.
fn canonicalize(b: &mut Builder, x: Value) -> Value {
    let (ty, is_nan) = (b.ty(x), b.compare(Predicate::NAN, x, x));
    let (mut bits, (infinity, least_normal)) = (b.bitcast(x, ty.as_integer()), thresholds(ty));
    if b.signature.flushing.covers(ty) {
        let (exponent, sign) =
            (b.binary_int(And, bits, infinity), b.binary_int(And, bits, ty.sign_bit() as i64));
        let is_tiny = b.compare_int(Predicate::EQ, exponent, 0);
        bits = b.select(is_tiny, sign, bits);
    }
    let quiet = b.binary_int(Or, bits, least_normal / 2);
    let bits = b.select(is_nan, quiet, bits);
    b.bitcast(bits, ty)
}

/// Whether `x` is in one of the classes that an `I32` has a bit for: signalling NaN, quiet NaN, then
/// from negative infinity through normal, subnormal and zero up to positive infinity.
fn is_in_classes(b: &mut Builder, x: Value, mask: Value) -> Value {
    const NAN: u64 = 0x3;
    const INFINITE: u64 = 0x204;
    const ALL: u64 = 0x3ff;
    let (ty, magnitude) = (b.ty(x), b.unary(Unary::FAbs, x));
    let infinity = b.float(ty, f64::INFINITY);
    let known = b.constant(mask).map(|mask| mask & ALL);
    for (classes, predicate) in
        [(NAN, Predicate::NAN), (INFINITE, Predicate::FEQ), (ALL - NAN - INFINITE, Predicate::FLT)]
    {
        if let Some(known) = known.filter(|&known| known == classes || known == ALL - classes) {
            let predicate = if known == classes { predicate } else { predicate.inverted() };
            return if classes == NAN {
                b.compare(predicate, x, x)
            } else {
                b.compare(predicate, magnitude, infinity)
            };
        }
    }
    let ((infinity, least_normal), bits) = (thresholds(ty), b.bitcast(x, ty.as_integer()));
    let magnitude = b.binary_int(And, bits, (ty.sign_bit() - 1) as i64);
    let reaches = |b: &mut Builder, least| b.compare_int(Predicate::UGE, magnitude, least);
    let mut class = b.u32(6);
    for (least, number) in [(1, 7), (least_normal, 8), (infinity, 9)] {
        let (is_there, number) = (reaches(b, least), b.u32(number));
        class = b.select(is_there, number, class);
    }
    let (is_negative, last) = (b.compare_int(Predicate::SLT, bits, 0), b.u32(11));
    let mirrored = b.binary(Sub, last, class);
    class = b.select(is_negative, mirrored, class);
    for (least, number) in [(infinity + 1, 0), (infinity + least_normal / 2, 1)] {
        let (is_there, number) = (reaches(b, least), b.u32(number));
        class = b.select(is_there, number, class);
    }
    let bit = b.binary(LShr, mask, class);
    b.truncate(bit, Type::I1)
}

/// `x` towards zero, at a limit if it is beyond that, and 0 for NaN.
fn saturated(b: &mut Builder, x: Value, bits: u32, signedness: Signedness) -> Int {
    let is_signed = signedness == Signedness::Signed;
    if bits == 32 {
        let conversion = if is_signed { Conversion::ToSigned } else { Conversion::ToUnsigned };
        let word = b.convert(conversion, x, Type::I32);
        return Int::of(b, word);
    }
    // Both ends are powers of two, so they are exact, or else infinite.
    let x = if b.ty(x) == Type::F64 { x } else { b.resize_float(x, Type::F32) };
    let end = 2f64.powi((bits - u32::from(is_signed)) as i32);
    let [start, end] = [if is_signed { -end } else { 0.0 }, end].map(|it| b.float(b.ty(x), it));
    let tests = [(Predicate::FLE, start), (Predicate::FGE, end), (Predicate::NAN, x)];
    let tests = tests.map(|(predicate, limit)| b.compare(predicate, x, limit));
    let mut n = Integers(b);
    let ([least, most], zero) = (n.limits(bits, signedness), n.constant(bits, 0));
    let plain = n.truncated_float(x, bits, signedness);
    tests
        .into_iter()
        .zip([least, most, zero])
        .fold(plain, |result, (test, own)| n.select(test, own, result))
}
