//! Binary operations and comparisons.

mod casts;
mod long;

use wavelift_base::Result;
use wavelift_kir::Binary::*;
use wavelift_kir::{Domain, FastMath, Function, Predicate, Unary};
use wavelift_llvm::{BinaryOp, Flags, FloatPredicate, IntPredicate};

pub(crate) use wavelift_kir::{Int, Integers};

use crate::Importer;
use crate::values::{Scalar, Slot};

pub(crate) fn int_predicate(predicate: IntPredicate) -> Predicate {
    match predicate {
        IntPredicate::Eq => Predicate::EQ,
        IntPredicate::Ne => Predicate::NE,
        IntPredicate::Ugt => Predicate::UGT,
        IntPredicate::Uge => Predicate::UGE,
        IntPredicate::Ult => Predicate::ULT,
        IntPredicate::Ule => Predicate::ULE,
        IntPredicate::Sgt => Predicate::SGT,
        IntPredicate::Sge => Predicate::SGE,
        IntPredicate::Slt => Predicate::SLT,
        IntPredicate::Sle => Predicate::SLE,
    }
}

/// From LLVM's number for a predicate, whose bits are equal, greater, less and unordered.
pub(crate) fn float_predicate(number: u8) -> Predicate {
    let outcomes = [Predicate::EQUAL, Predicate::GREATER, Predicate::LESS, Predicate::UNORDERED];
    let chosen = (0..4).filter(|bit| number >> bit & 1 == 1).map(|bit| outcomes[bit]);
    Predicate { domain: Domain::Float, outcomes: chosen.sum() }
}

fn number_of(predicate: FloatPredicate) -> u8 {
    use FloatPredicate::*;
    let in_order =
        [False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True];
    in_order.into_iter().take_while(|&other| other != predicate).count() as u8
}

impl Importer<'_> {
    /// What the current instruction allows.
    pub(crate) fn fast_math(&self) -> FastMath {
        let has = |flag| self.inst.flags.contains(flag);
        FastMath {
            no_nans: has(Flags::NNAN),
            no_signed_zeros: has(Flags::NSZ),
            reciprocal: has(Flags::ARCP),
            contract: has(Flags::CONTRACT) || self.options.contracts,
            approximate: has(Flags::AFN),
            ulps: self.metadata().fpmath,
        }
    }

    pub(crate) fn binary(&mut self, op: BinaryOp) -> Result<Slot> {
        let operands = [self.operands[0], self.operands[1]];
        let is_constant = || {
            self.module.as_int(operands[1]).is_some() && self.module.types.bits(self.inst.ty) <= 128
        };
        let op = match op {
            BinaryOp::Add => Add,
            BinaryOp::Sub => Sub,
            BinaryOp::Mul => Mul,
            BinaryOp::UDiv => UDiv,
            BinaryOp::SDiv => SDiv,
            BinaryOp::URem => URem,
            BinaryOp::SRem => SRem,
            BinaryOp::Shl => Shl,
            BinaryOp::LShr => LShr,
            BinaryOp::AShr => AShr,
            BinaryOp::And => And,
            // As a sum, the constant can end in the offset of an access.
            BinaryOp::Or if self.inst.flags.contains(Flags::DISJOINT) && is_constant() => Add,
            BinaryOp::Or => Or,
            BinaryOp::Xor => Xor,
            BinaryOp::FAdd => FAdd,
            BinaryOp::FSub => FSub,
            BinaryOp::FMul => FMul,
            BinaryOp::FDiv => FDiv,
            BinaryOp::FRem => return self.math_function(Function::Remainder, operands),
        };
        if op.is_float() {
            let allowed = self.fast_math();
            self.map_packed(operands, |this, [x, y]| {
                this.floats.binary(&mut this.b, op, x, y, allowed)
            })
        } else if matches!(op, And | Or | Xor) {
            self.map_packed(operands, |this, [x, y]| this.b.binary(op, x, y))
        } else if let Some([x, y]) = self.plain_ints(operands)? {
            let result = Integers(&mut self.b).binary(op, x, y);
            Ok(self.new_slot(&[result.low]))
        } else if let Scalar::Long(bits) = self.scalar(self.inst.ty)? {
            self.shift_long(op, bits)
        } else {
            self.map(operands, |this, [x, y]| Integers(&mut this.b).binary(op, x.int(), y.int()))
        }
    }

    pub(crate) fn negate(&mut self) -> Result<Slot> {
        self.map_packed([self.operands[0]], |this, [x]| this.b.unary(Unary::FNeg, x))
    }

    pub(crate) fn compare_integers(&mut self, predicate: IntPredicate) -> Result<Slot> {
        let (predicate, operands) =
            (int_predicate(predicate), [self.operands[0], self.operands[1]]);
        if let Some([x, y]) = self.plain_ints(operands)? {
            let holds = Integers(&mut self.b).compare(predicate, x, y);
            return Ok(self.new_slot(&[holds]));
        }
        if let Scalar::Long(bits) = self.scalar(self.type_of(operands[0]))? {
            return self.compare_long(predicate, bits);
        }
        self.map(operands, |this, [x, y]| {
            let b = &mut this.b;
            let Scalar::Pointer(_) = x.scalar else {
                return Integers(b).compare(predicate, x.int(), y.int());
            };
            // Pointers into buffers compare as long integers, whose highest part that differs decides.
            let mut holds = b.compare(predicate, x.value(), y.value());
            for (&x, &y) in x.parts().iter().zip(y.parts()).skip(1) {
                let (is_same, own) = (b.compare(Predicate::EQ, x, y), b.compare(predicate, x, y));
                holds = b.select(is_same, holds, own);
            }
            holds
        })
    }

    pub(crate) fn compare_floats(&mut self, predicate: FloatPredicate) -> Result<Slot> {
        let predicate = float_predicate(number_of(predicate));
        self.map([self.operands[0], self.operands[1]], |this, [x, y]| {
            this.b.compare(predicate, x.value(), y.value())
        })
    }
}
