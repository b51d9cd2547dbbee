//! The `math` dialect, and `arith.remf`.

use wavelift_base::Result;
use wavelift_mlir::OpKind;

use crate::Importer;
use wavelift_kir::Binary::{And, Maximum, Minimum, SMax};
use wavelift_kir::{Accuracy, Builder, Function, Predicate, Type, Unary, Value, Values};

fn unary_of(kind: OpKind) -> Option<Unary> {
    Some(match kind {
        OpKind::ArithNegf => Unary::FNeg,
        OpKind::MathAbsf => Unary::FAbs,
        OpKind::MathFloor => Unary::Floor,
        OpKind::MathCeil => Unary::Ceil,
        OpKind::MathTrunc => Unary::Truncate,
        OpKind::MathRoundeven => Unary::RoundEven,
        OpKind::MathCtlz => Unary::LeadingZeros,
        OpKind::MathCttz => Unary::TrailingZeros,
        OpKind::MathCtpop => Unary::CountOnes,
        _ => return None,
    })
}

fn function_of(kind: OpKind) -> Option<Function> {
    Some(match kind {
        OpKind::MathRound => Function::Round,
        OpKind::MathSqrt => Function::Sqrt,
        OpKind::MathRsqrt => Function::Rsqrt,
        OpKind::MathCbrt => Function::Cbrt,
        OpKind::MathExp => Function::Exp,
        OpKind::MathExp2 => Function::Exp2,
        OpKind::MathExpm1 => Function::Expm1,
        OpKind::MathLog => Function::Log,
        OpKind::MathLog2 => Function::Log2,
        OpKind::MathLog10 => Function::Log10,
        OpKind::MathLog1p => Function::Log1p,
        OpKind::MathSin => Function::Sin,
        OpKind::MathCos => Function::Cos,
        OpKind::MathTan => Function::Tan,
        OpKind::MathAsin => Function::Asin,
        OpKind::MathAcos => Function::Acos,
        OpKind::MathAtan => Function::Atan,
        OpKind::MathSinh => Function::Sinh,
        OpKind::MathCosh => Function::Cosh,
        OpKind::MathTanh => Function::Tanh,
        OpKind::MathAsinh => Function::Asinh,
        OpKind::MathAcosh => Function::Acosh,
        OpKind::MathAtanh => Function::Atanh,
        OpKind::MathErf => Function::Erf,
        OpKind::MathErfc => Function::Erfc,
        OpKind::MathAtan2 => Function::Atan2,
        OpKind::MathPowf => Function::Pow,
        OpKind::MathFpowi => Function::Powi,
        OpKind::ArithRemf => Function::Remainder,
        _ => return None,
    })
}

impl Importer<'_> {
    pub(crate) fn math(&mut self, kind: OpKind) -> Result<()> {
        use OpKind::*;
        match kind {
            _ if let Some(op) = unary_of(kind) => self.each_part(0, |b, [x]| b.unary(op, x)),
            MathFma | VectorFma => self.each_part(0, |b, [x, y, z]| b.fma(x, y, z)),
            _ if let Some(function) = function_of(kind) => self.library(function),
            MathIpowi => self.each_part(0, |b, [x, n]| b.integer_power(x, n)),
            MathSincos => {
                let (elements, accuracy) = (self.elements(self.operand(0)), self.accuracy());
                let both = elements.iter().map(|&x| self.b.sin_cos(accuracy, x).into());
                let (sines, cosines): (Values, Values) = both.unzip();
                self.define_elements(0, sines);
                self.define_elements(1, cosines);
            }
            MathAbsi => self.each_part(0, |b, [x]| {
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
            MathIsnormal => self.each_element(|b, [x]| {
                let least = match b.ty(x) {
                    Type::F16 => half::f16::MIN_POSITIVE.into(),
                    Type::F64 => f64::MIN_POSITIVE,
                    _ => f32::MIN_POSITIVE.into(),
                };
                let is_large = magnitude_is(b, x, Predicate::FGE, least);
                let is_finite = magnitude_is(b, x, Predicate::FLT, f64::INFINITY);
                b.binary(And, is_large, is_finite)
            }),
            _ => return self.unsupported(),
        }
        Ok(())
    }

    fn accuracy(&self) -> Accuracy {
        if self.ir.fastmath(self.op).afn { Accuracy::Approximate } else { Accuracy::Full }
    }

    fn library(&mut self, function: Function) {
        let accuracy = self.accuracy();
        match self.ir.operands(self.op).len() {
            1 => self.each_element(|b, [x]| b.math(function, accuracy, &[x])),
            _ => self.each_element(|b, [x, y]| b.math(function, accuracy, &[x, y])),
        }
    }
}

fn magnitude_is(b: &mut Builder, x: Value, predicate: Predicate, limit: f64) -> Value {
    let (magnitude, limit) = (b.unary(Unary::FAbs, x), b.float(b.ty(x), limit));
    b.compare(predicate, magnitude, limit)
}
