//! Operations on values alone.

use wavelift_kir::{Binary, Conversion, Domain, Op, Predicate, Type, Unary, Value};
use wavelift_llvm::{self as llvm, BinaryOp, CastOp, FloatPredicate, IntPredicate};

use super::function::Function;
use super::operand::{Operand, Ty};

/// LLVM's predicates, by the set of outcomes for which they hold.
const FLOAT_PREDICATES: [FloatPredicate; 16] = {
    use FloatPredicate::*;
    [False, Olt, Oeq, Ole, Ogt, One, Oge, Ord, Uno, Ult, Ueq, Ule, Ugt, Une, Uge, True]
};
/// The unsigned ones, then the signed.
const INT_PREDICATES: [[IntPredicate; 6]; 2] = {
    use IntPredicate::*;
    [[Ult, Eq, Ule, Ugt, Ne, Uge], [Slt, Eq, Sle, Sgt, Ne, Sge]]
};

impl Function<'_> {
    pub(super) fn unary(&mut self, op: Unary, a: Operand) -> Operand {
        let zero_is_poison = Operand::constant(Type::I1, 0);
        let name = match op {
            Unary::FNeg => return self.compute(llvm::Op::FNeg, a.ty, &[a]),
            Unary::LeadingZeros => return self.intrinsic("ctlz", &[a, zero_is_poison]),
            Unary::TrailingZeros => return self.intrinsic("cttz", &[a, zero_is_poison]),
            Unary::CountOnes => "ctpop",
            Unary::FAbs => "fabs",
            Unary::Sqrt => "sqrt",
            Unary::Floor => "floor",
            Unary::Ceil => "ceil",
            Unary::Truncate => "trunc",
            Unary::RoundEven => "roundeven",
            Unary::RoughRcp => "amdgcn.rcp",
            Unary::RoughRsqrt => "amdgcn.rsq",
            Unary::RoughSqrt => "amdgcn.sqrt",
            Unary::RoughExp2 => "amdgcn.exp2",
            Unary::RoughLog2 => "amdgcn.log",
            Unary::RoughSine => "amdgcn.sin",
            Unary::RoughCosine => "amdgcn.cos",
        };
        self.intrinsic(name, &[a])
    }

    pub(super) fn binary(&mut self, value: Value, op: Binary) -> Operand {
        let (ty, second) = (self.kernel.ty(value), self.kernel.arg(value, 1));
        let [a, b] = self.args(value);
        let constant = self.kernel.constant(second);
        match op {
            Binary::Shl | Binary::LShr | Binary::AShr => {
                let mask = u64::from(ty.bits() - 1);
                let count = match constant {
                    Some(count) => Operand::constant(ty, count & mask),
                    None => self.combine_int(Binary::And, b, mask),
                };
                self.combine(op, a, count)
            }
            Binary::UDiv | Binary::URem if constant.is_none_or(|divisor| divisor == 0) => {
                let divisor = self.intrinsic("umax", &[b, Operand::constant(ty, 1)]);
                self.combine(op, a, divisor)
            }
            Binary::SDiv | Binary::SRem if constant.is_none_or(|d| d == 0 || d == ty.mask()) => {
                self.divide_signed(op, a, b)
            }
            _ => self.combine(op, a, b),
        }
    }

    /// Divides by 1 in place of 0, and of -1, which can overflow.
    fn divide_signed(&mut self, op: Binary, a: Operand, b: Operand) -> Operand {
        let next = self.combine_int(Binary::Add, b, 1);
        let is_unsafe = self.compare(Predicate::ULT, [next, Operand::constant(a.ty, 2)]);
        let divisor = self.select([is_unsafe, Operand::constant(a.ty, 1), b]);
        let result = self.combine(op, a, divisor);
        if op == Binary::SRem {
            return result;
        }
        let negated = self.combine(Binary::Sub, Operand::constant(a.ty, 0), a);
        self.select([is_unsafe, negated, result])
    }

    /// LLVM's own form of `op`, with no guard.
    pub(super) fn combine(&mut self, op: Binary, a: Operand, b: Operand) -> Operand {
        let instruction = match op {
            Binary::UMulHigh => return self.multiply_high(CastOp::ZExt, a, b),
            Binary::SMulHigh => return self.multiply_high(CastOp::SExt, a, b),
            Binary::UMin => return self.intrinsic("umin", &[a, b]),
            Binary::UMax => return self.intrinsic("umax", &[a, b]),
            Binary::SMin => return self.intrinsic("smin", &[a, b]),
            Binary::SMax => return self.intrinsic("smax", &[a, b]),
            Binary::MinNum => return self.intrinsic("minnum", &[a, b]),
            Binary::MaxNum => return self.intrinsic("maxnum", &[a, b]),
            Binary::Minimum => return self.intrinsic("minimum", &[a, b]),
            Binary::Maximum => return self.intrinsic("maximum", &[a, b]),
            Binary::CopySign => return self.intrinsic("copysign", &[a, b]),
            Binary::Ldexp => {
                return self.call(a.ty, &format!("ldexp.{}.i32", a.ty.suffix()), &[a, b]);
            }
            Binary::Add => BinaryOp::Add,
            Binary::Sub => BinaryOp::Sub,
            Binary::Mul => BinaryOp::Mul,
            Binary::UDiv => BinaryOp::UDiv,
            Binary::SDiv => BinaryOp::SDiv,
            Binary::URem => BinaryOp::URem,
            Binary::SRem => BinaryOp::SRem,
            Binary::And => BinaryOp::And,
            Binary::Or => BinaryOp::Or,
            Binary::Xor => BinaryOp::Xor,
            Binary::Shl => BinaryOp::Shl,
            Binary::LShr => BinaryOp::LShr,
            Binary::AShr => BinaryOp::AShr,
            Binary::FAdd => BinaryOp::FAdd,
            Binary::FSub => BinaryOp::FSub,
            Binary::FMul => BinaryOp::FMul,
            Binary::FDiv => BinaryOp::FDiv,
        };
        self.compute(llvm::Op::Binary(instruction), a.ty, &[a, b])
    }

    pub(super) fn combine_int(&mut self, op: Binary, a: Operand, b: u64) -> Operand {
        self.combine(op, a, Operand::constant(a.ty, b))
    }

    fn multiply_high(&mut self, extension: CastOp, a: Operand, b: Operand) -> Operand {
        let ty = a.ty;
        let (wide, bits) =
            if ty == Type::I64.into() { (Ty::I128, 64) } else { (Type::I64.into(), 32) };
        let [a, b] = [a, b].map(|factor| self.cast(extension, factor, wide));
        let product = self.combine(Binary::Mul, a, b);
        let high = self.combine_int(Binary::LShr, product, bits);
        self.cast(CastOp::Trunc, high, ty)
    }

    /// Where llc 22 sees the carry out of a scalar 64-bit sum, it may take that of another addition.
    /// `freeze` hides the sum from it.
    pub(super) fn compare_arguments(&mut self, value: Value, predicate: Predicate) -> Operand {
        let mut operands = self.args::<2>(value);
        for (operand, &arg) in operands.iter_mut().zip(self.kernel.args(value)) {
            let is_wide_sum = self.kernel.ty(arg) == Type::I64
                && matches!(self.kernel.op(arg), Op::Binary(Binary::Add | Binary::Sub));
            if is_wide_sum && predicate.domain == Domain::Unsigned {
                *operand = self.compute(llvm::Op::Freeze, Type::I64, &[*operand]);
            }
        }
        self.compare(predicate, operands)
    }

    pub(super) fn compare(&mut self, predicate: Predicate, [a, b]: [Operand; 2]) -> Operand {
        let outcomes = usize::from(predicate.outcomes);
        let instruction = match predicate.domain {
            Domain::Float => llvm::Op::FCmp(FLOAT_PREDICATES[outcomes]),
            _ if matches!(outcomes, 0 | 7) => return Operand::constant(Type::I1, outcomes as u64),
            Domain::Unsigned => llvm::Op::ICmp(INT_PREDICATES[0][outcomes - 1]),
            Domain::Signed => llvm::Op::ICmp(INT_PREDICATES[1][outcomes - 1]),
        };
        self.compute(instruction, Type::I1, &[a, b])
    }

    pub(super) fn select(&mut self, [condition, a, b]: [Operand; 3]) -> Operand {
        self.compute(llvm::Op::Select, a.ty, &[condition, a, b])
    }

    pub(super) fn convert(&mut self, value: Value, conversion: Conversion) -> Operand {
        let (from, to) = (self.kernel.ty(self.kernel.arg(value, 0)), self.kernel.ty(value));
        let a = self.arg(value, 0);
        let instruction = match conversion {
            Conversion::ZeroExtend => CastOp::ZExt,
            Conversion::SignExtend => CastOp::SExt,
            Conversion::Truncate => CastOp::Trunc,
            Conversion::Bitcast => CastOp::Bitcast,
            Conversion::Float if to.bits() > from.bits() => CastOp::FpExt,
            Conversion::Float => CastOp::FpTrunc,
            Conversion::FromSigned => CastOp::SiToFp,
            Conversion::FromUnsigned => CastOp::UiToFp,
            Conversion::ToSigned => CastOp::FpToSi,
            Conversion::ToUnsigned => CastOp::FpToUi,
        };
        match conversion {
            Conversion::ToSigned | Conversion::ToUnsigned if to == Type::I64 => {
                let maybe_poison = self.cast(instruction, a, to);
                self.compute(llvm::Op::Freeze, to, &[maybe_poison])
            }
            Conversion::ToSigned | Conversion::ToUnsigned => {
                self.call(to, &format!("{}.sat.{to}.{from}", instruction.word()), &[a])
            }
            _ => self.cast(instruction, a, to),
        }
    }

    pub(super) fn cast(&mut self, instruction: CastOp, a: Operand, to: impl Into<Ty>) -> Operand {
        let to = to.into();
        if a.ty == to { a } else { self.compute(llvm::Op::Cast(instruction), to, &[a]) }
    }

    pub(super) fn pair(&mut self, value: Value) -> Operand {
        let [low, high] = self.args(value);
        if self.kernel.ty(value).is_packed() {
            return self.vector_of(self.kernel.ty(value).into(), [low, high]);
        }
        if self.kernel.as_sign_extended(value).is_some() {
            return self.cast(CastOp::SExt, low, Type::I64);
        }
        let low = self.cast(CastOp::ZExt, low, Type::I64);
        if self.kernel.as_zero_extended(value).is_some() {
            return low;
        }
        let high = self.cast(CastOp::ZExt, high, Type::I64);
        let high = self.combine_int(Binary::Shl, high, 32);
        self.combine(Binary::Or, high, low)
    }

    pub(super) fn half(&mut self, value: Value, which: u32) -> Operand {
        let mut pair = self.arg(value, 0);
        if self.kernel.ty(value).is_float() {
            return self.element(pair, which);
        }
        if which == 1 {
            pair = self.combine_int(Binary::LShr, pair, 32);
        }
        self.cast(CastOp::Trunc, pair, Type::I32)
    }

    pub(super) fn vector_of(
        &mut self,
        ty: Ty,
        elements: impl IntoIterator<Item = Operand>,
    ) -> Operand {
        (0..).zip(elements).fold(Operand::poison(ty), |vector, (i, element)| {
            self.compute(llvm::Op::InsertElement, ty, &[vector, element, Operand::i32(i)])
        })
    }

    /// Element `i` of a vector, or else the scalar itself.
    pub(super) fn element(&mut self, values: Operand, i: u32) -> Operand {
        match values.ty {
            Ty::Vector(_, ty) => {
                self.compute(llvm::Op::ExtractElement, ty, &[values, Operand::i32(i)])
            }
            _ => values,
        }
    }
}
