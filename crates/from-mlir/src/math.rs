//! The `math` dialect, and `arith.remf`.

use wavelift_base::Result;
use wavelift_mlir::OpKind;

use crate::Importer;
use wavelift_kir::Binary::{And, CopySign, Maximum, Minimum, SMax};
use wavelift_kir::{Accuracy, Builder, Function, Predicate, Type, Unary, Value, Values};

fn unary_of(kind: OpKind) -> Option<Unary> {
    Some(match kind {
        OpKind::ArithNegf | OpKind::LlvmFneg => Unary::FNeg,
        OpKind::MathAbsf | OpKind::LlvmFabs => Unary::FAbs,
        OpKind::MathFloor | OpKind::LlvmFloor => Unary::Floor,
        OpKind::MathCeil | OpKind::LlvmCeil => Unary::Ceil,
        OpKind::MathTrunc | OpKind::LlvmIntrTrunc => Unary::Truncate,
        OpKind::MathRoundeven
        | OpKind::LlvmRoundeven
        | OpKind::LlvmRint
        | OpKind::LlvmNearbyint => Unary::RoundEven,
        OpKind::MathCtlz | OpKind::LlvmCtlz => Unary::LeadingZeros,
        OpKind::MathCttz | OpKind::LlvmCttz => Unary::TrailingZeros,
        OpKind::MathCtpop | OpKind::LlvmCtpop => Unary::CountOnes,
        _ => return None,
    })
}

fn function_of(kind: OpKind) -> Option<Function> {
    Some(match kind {
        OpKind::MathRound | OpKind::LlvmRound => Function::Round,
        OpKind::MathSqrt | OpKind::LlvmSqrt => Function::Sqrt,
        OpKind::MathRsqrt => Function::Rsqrt,
        OpKind::MathCbrt => Function::Cbrt,
        OpKind::MathExp | OpKind::LlvmExp => Function::Exp,
        OpKind::MathExp2 | OpKind::LlvmExp2 => Function::Exp2,
        OpKind::MathExpm1 => Function::Expm1,
        OpKind::MathLog | OpKind::LlvmLog => Function::Log,
        OpKind::MathLog2 | OpKind::LlvmLog2 => Function::Log2,
        OpKind::MathLog10 | OpKind::LlvmLog10 => Function::Log10,
        OpKind::MathLog1p => Function::Log1p,
        OpKind::MathSin | OpKind::LlvmSin => Function::Sin,
        OpKind::MathCos | OpKind::LlvmCos => Function::Cos,
        OpKind::MathTan | OpKind::LlvmTan => Function::Tan,
        OpKind::MathAsin | OpKind::LlvmAsin => Function::Asin,
        OpKind::MathAcos | OpKind::LlvmAcos => Function::Acos,
        OpKind::MathAtan | OpKind::LlvmAtan => Function::Atan,
        OpKind::MathSinh | OpKind::LlvmSinh => Function::Sinh,
        OpKind::MathCosh | OpKind::LlvmCosh => Function::Cosh,
        OpKind::MathTanh | OpKind::LlvmTanh => Function::Tanh,
        OpKind::MathAsinh => Function::Asinh,
        OpKind::MathAcosh => Function::Acosh,
        OpKind::MathAtanh => Function::Atanh,
        OpKind::MathErf => Function::Erf,
        OpKind::MathErfc => Function::Erfc,
        OpKind::MathAtan2 | OpKind::LlvmAtan2 => Function::Atan2,
        OpKind::MathPowf | OpKind::LlvmPow => Function::Pow,
        OpKind::MathFpowi => Function::Powi,
        OpKind::ArithRemf | OpKind::LlvmFrem => Function::Remainder,
        _ => return None,
    })
}

impl Importer<'_> {
    pub(crate) fn math(&mut self, kind: OpKind) -> Result<()> {
        use OpKind::*;
        match kind {
            _ if let Some(op) = unary_of(kind) => self.each_part(0, |b, [x]| b.unary(op, x)),
            MathFma | VectorFma | LlvmFma | LlvmFmuladd => {
                self.check_rounding()?;
                self.each_part(0, |b, [x, y, z]| b.fma(x, y, z));
            }
            _ if let Some(function) = function_of(kind) => self.library(function),
            MathIpowi => self.each_part(0, |b, [x, n]| b.integer_power(x, n)),
            MathSincos => {
                let (elements, accuracy) = (self.elements(self.operand(0)), self.accuracy());
                let both = elements.iter().map(|&x| self.b.sin_cos(accuracy, x).into());
                let (sines, cosines): (Values, Values) = both.unzip();
                self.define_elements(0, sines);
                self.define_elements(1, cosines);
            }
            MathAbsi | LlvmAbs => self.each_part(0, |b, [x]| {
                let negated = b.negate(x);
                b.binary(SMax, x, negated)
            }),
            MathClampf => self.each_part(0, |b, [x, least, most]| {
                let capped = b.binary(Minimum, x, most);
                b.binary(Maximum, capped, least)
            }),
            MathIsnan => self.each_element(|b, [x]| b.compare(Predicate::NAN, x, x)),
            MathIsinf => {
                self.each_element(|b, [x]| magnitude_is(b, x, Predicate::FEQ, f64::INFINITY))
            }
            MathIsfinite => {
                self.each_element(|b, [x]| magnitude_is(b, x, Predicate::FLT, f64::INFINITY))
            }
            ArithFlushDenormals => self.each_element(|b, [x]| {
                let (is_small, zero) =
                    (magnitude_is(b, x, Predicate::FLT, least_normal(b.ty(x))), b.bits(b.ty(x), 0));
                let zero = b.binary(CopySign, zero, x);
                b.select(is_small, zero, x)
            }),
            MathIsnormal => self.each_element(|b, [x]| {
                let is_large = magnitude_is(b, x, Predicate::FGE, least_normal(b.ty(x)));
                let is_finite = magnitude_is(b, x, Predicate::FLT, f64::INFINITY);
                b.binary(And, is_large, is_finite)
            }),
            _ => return self.unsupported(),
        }
        Ok(())
    }

    fn accuracy(&self) -> Accuracy {
        self.fast_math().accuracy()
    }

    fn library(&mut self, function: Function) {
        let accuracy = self.accuracy();
        match self.ir.operands(self.op).len() {
            1 => self.each_element(|b, [x]| b.math(function, accuracy, &[x])),
            _ => self.each_element(|b, [x, y]| b.math(function, accuracy, &[x, y])),
        }
    }
}

fn least_normal(ty: Type) -> f64 {
    match ty {
        Type::F16 => half::f16::MIN_POSITIVE.into(),
        Type::F64 => f64::MIN_POSITIVE,
        _ => f32::MIN_POSITIVE.into(),
    }
}

fn magnitude_is(b: &mut Builder, x: Value, predicate: Predicate, limit: f64) -> Value {
    let (magnitude, limit) = (b.unary(Unary::FAbs, x), b.float(b.ty(x), limit));
    b.compare(predicate, magnitude, limit)
}
