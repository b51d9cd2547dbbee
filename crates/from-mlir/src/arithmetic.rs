//! `arith`, `index` and LLVM's intrinsics: operations on each element by itself.

use smallvec::smallvec;
use wavelift_base::Result;
use wavelift_mlir::ops::{
    FloatPredicate, IndexPredicate, IntPredicate, LlvmFloatPredicate, RoundingMode, Word,
};
use wavelift_mlir::{self as mlir, AttrKind, OpKind, key};

use crate::Importer;
use crate::affine::{ceiling_signed, ceiling_unsigned, floor_signed};
use crate::values::length;
use wavelift_kir::Binary::*;
use wavelift_kir::{
    Binary, Builder, Conversion, Direction, Domain, FastMath, Predicate, Rounding, Signedness,
    Type, Value, Values,
};

/// The operations that are one binary operation of kir.
pub(crate) fn binary_of(kind: OpKind) -> Option<Binary> {
    use OpKind::*;
    Some(match kind {
        ArithAddi | IndexAdd | LlvmAdd => Add,
        ArithSubi | IndexSub | LlvmSub => Sub,
        ArithMuli | IndexMul | LlvmMul => Mul,
        ArithDivui | IndexDivu | LlvmUdiv => UDiv,
        ArithDivsi | IndexDivs | LlvmSdiv => SDiv,
        ArithRemui | IndexRemu | LlvmUrem => URem,
        ArithRemsi | IndexRems | LlvmSrem => SRem,
        ArithAndi | IndexAnd | LlvmAnd => And,
        ArithOri | IndexOr | LlvmOr => Or,
        ArithXori | IndexXor | LlvmXor => Xor,
        ArithShli | IndexShl | LlvmShl => Shl,
        ArithShrui | IndexShru | LlvmLshr => LShr,
        ArithShrsi | IndexShrs | LlvmAshr => AShr,
        ArithMinui | IndexMinu | LlvmUmin => UMin,
        ArithMaxui | IndexMaxu | LlvmUmax => UMax,
        ArithMinsi | IndexMins | LlvmSmin => SMin,
        ArithMaxsi | IndexMaxs | LlvmSmax => SMax,
        ArithAddf | LlvmFadd => FAdd,
        ArithSubf | LlvmFsub => FSub,
        ArithMulf | LlvmFmul => FMul,
        ArithDivf | LlvmFdiv => FDiv,
        ArithMinnumf | LlvmMinnum => MinNum,
        ArithMaxnumf | LlvmMaxnum => MaxNum,
        ArithMinimumf | LlvmMinimum => Minimum,
        ArithMaximumf | LlvmMaximum => Maximum,
        MathCopysign | LlvmCopysign => CopySign,
        _ => return None,
    })
}

pub(crate) fn int_predicate(predicate: IntPredicate) -> Predicate {
    match predicate {
        IntPredicate::Eq => Predicate::EQ,
        IntPredicate::Ne => Predicate::NE,
        IntPredicate::Slt => Predicate::SLT,
        IntPredicate::Sle => Predicate::SLE,
        IntPredicate::Sgt => Predicate::SGT,
        IntPredicate::Sge => Predicate::SGE,
        IntPredicate::Ult => Predicate::ULT,
        IntPredicate::Ule => Predicate::ULE,
        IntPredicate::Ugt => Predicate::UGT,
        IntPredicate::Uge => Predicate::UGE,
    }
}

fn float_predicate(predicate: FloatPredicate) -> Predicate {
    let never = Predicate { domain: Domain::Float, outcomes: 0 };
    match predicate {
        FloatPredicate::False => never,
        FloatPredicate::Oeq => Predicate::FEQ,
        FloatPredicate::Ogt => Predicate::FGT,
        FloatPredicate::Oge => Predicate::FGE,
        FloatPredicate::Olt => Predicate::FLT,
        FloatPredicate::Ole => Predicate::FLE,
        FloatPredicate::One => Predicate::FNE,
        FloatPredicate::Ord => Predicate::NAN.inverted(),
        FloatPredicate::Ueq => Predicate::FNE.inverted(),
        FloatPredicate::Ugt => Predicate::FLE.inverted(),
        FloatPredicate::Uge => Predicate::FLT.inverted(),
        FloatPredicate::Ult => Predicate::FGE.inverted(),
        FloatPredicate::Ule => Predicate::FGT.inverted(),
        FloatPredicate::Une => Predicate::FEQ.inverted(),
        FloatPredicate::Uno => Predicate::NAN,
        FloatPredicate::True => never.inverted(),
    }
}

impl Importer<'_> {
    /// A word that the verifier requires the current operation to have.
    pub(crate) fn word<W: Word>(&self) -> W {
        self.ir.word_attr(self.op).expect("the verifier requires the attribute")
    }

    /// Defines a result from the same part of each operand. A part may be a pair of floats.
    pub(crate) fn each_part<const N: usize>(
        &mut self,
        result: usize,
        mut each: impl FnMut(&mut Builder, [Value; N]) -> Value,
    ) {
        let slots: [_; N] = std::array::from_fn(|position| self.slot(self.operand(position)));
        let mut parts = Values::new();
        for at in 0..self.parts(slots[0]).len() {
            let args = slots.map(|slot| self.parts(slot)[at]);
            parts.push(each(&mut self.b, args));
        }
        self.define(result, &parts);
    }

    /// Defines the result from the same element of each operand.
    pub(crate) fn each_element<const N: usize>(
        &mut self,
        each: impl Fn(&mut Builder, [Value; N]) -> Value,
    ) {
        let operands: [Values; N] =
            std::array::from_fn(|position| self.elements(self.operand(position)));
        let at = |at| each(&mut self.b, std::array::from_fn(|operand| operands[operand][at]));
        let elements = (0..operands[0].len()).map(at).collect();
        self.define_elements(0, elements);
    }

    /// What the current operation allows.
    pub(crate) fn fast_math(&self) -> FastMath {
        let flags = self.ir.fastmath(self.op);
        FastMath {
            no_nans: flags.nnan,
            no_signed_zeros: flags.nsz,
            reciprocal: flags.arcp,
            contract: flags.contract || self.options.contracts,
            approximate: flags.afn,
            ulps: None,
        }
    }

    /// Arithmetic can only round to the nearest.
    pub(crate) fn check_rounding(&self) -> Result<()> {
        match self.ir.word_attr(self.op) {
            None | Some(RoundingMode::NearestEven) => Ok(()),
            Some(_) => self.refuse("has a rounding mode", "round to the nearest"),
        }
    }

    pub(crate) fn binary(&mut self, op: Binary) -> Result<()> {
        if op.is_float() {
            self.check_rounding()?;
            let (allowed, mut floats) = (self.fast_math(), std::mem::take(&mut self.floats));
            self.each_part(0, |b, [x, y]| floats.binary(b, op, x, y, allowed));
            self.floats = floats;
        } else {
            self.each_part(0, |b, [x, y]| b.binary(op, x, y));
        }
        Ok(())
    }

    pub(crate) fn arithmetic(&mut self, kind: OpKind) -> Result<()> {
        use OpKind::*;
        match kind {
            _ if let Some(op) = binary_of(kind) => return self.binary(op),
            ArithConstant | IndexConstant | IndexBoolConstant | LlvmMlirConstant => {
                return self.constant();
            }
            ArithSelect | LlvmSelect => return self.select(),
            UbPoison => {
                let slot = self.any_value_of(self.ir.results(self.op).at(0))?;
                self.bind_all(self.ir.results(self.op), &[slot]);
            }
            IndexSizeof => {
                let bits = self.index(64);
                self.define(0, &[bits]);
            }
            ArithCmpi | IndexCmp | ArithCmpf | LlvmIcmp | LlvmFcmp => {
                let predicate = match kind {
                    LlvmFcmp => float_predicate(
                        FloatPredicate::ALL[self.word::<LlvmFloatPredicate>() as usize],
                    ),
                    ArithCmpi | LlvmIcmp => int_predicate(self.word()),
                    IndexCmp => int_predicate(self.word::<IndexPredicate>().into()),
                    _ => float_predicate(self.word()),
                };
                self.each_element(|b, [x, y]| b.compare(predicate, x, y));
            }
            ArithCeildivui | IndexCeildivu => {
                self.each_part(0, |b, [x, y]| ceiling_unsigned(b, x, y))
            }
            ArithCeildivsi | IndexCeildivs => {
                self.each_part(0, |b, [x, y]| ceiling_signed(b, x, y))
            }
            ArithFloordivsi | IndexFloordivs => {
                self.each_part(0, |b, [x, y]| floor_signed(b, x, y))
            }
            ArithAdduiExtended => {
                self.each_part(0, |b, [x, y]| b.binary(Add, x, y));
                self.each_part(1, |b, [x, y]| {
                    let sum = b.binary(Add, x, y);
                    b.compare(Predicate::ULT, sum, x)
                });
            }
            ArithSubuiExtended => {
                self.each_part(0, |b, [x, y]| b.binary(Sub, x, y));
                self.each_part(1, |b, [x, y]| b.compare(Predicate::ULT, x, y));
            }
            ArithMaximumnumf | LlvmMaximumnum => {
                self.each_element(|b, [x, y]| among_numbers(b, Maximum, x, y))
            }
            ArithMinimumnumf | LlvmMinimumnum => {
                self.each_element(|b, [x, y]| among_numbers(b, Minimum, x, y))
            }
            ArithMulsiExtended | ArithMuluiExtended => {
                let high = if kind == ArithMulsiExtended { SMulHigh } else { UMulHigh };
                self.each_part(0, |b, [x, y]| b.binary(Mul, x, y));
                self.each_part(1, |b, [x, y]| b.binary(high, x, y));
            }
            ArithExtsi | ArithExtui | ArithTrunci | ArithIndexCast | ArithIndexCastui
            | IndexCasts | IndexCastu | ArithExtf | ArithTruncf | ArithSitofp | ArithUitofp
            | ArithFptosi | ArithFptoui | ArithBitcast | ArithConvertf | LlvmSext | LlvmZext
            | LlvmTrunc | LlvmFpext | LlvmFptrunc | LlvmSitofp | LlvmUitofp | LlvmFptosi
            | LlvmFptoui | LlvmPtrtoint | LlvmPtrtoaddr | LlvmInttoptr => return self.cast(kind),
            AffineApply | AffineMin | AffineMax => self.affine(kind),
            AffineDelinearizeIndex => self.delinearize(),
            AffineLinearizeIndex => self.linearize(),
            _ => return self.math(kind),
        }
        Ok(())
    }

    fn constant(&mut self) -> Result<()> {
        let (ir, ty) = (self.ir, self.ir.result_type(self.op));
        let element = self.element_type(ty)?;
        let elements = match ir.attr(self.op, key::VALUE).map(|value| ir.attr_kind(value)) {
            // Only the `llvm` dialect lets the two types differ.
            Some(&AttrKind::Int(value, own))
                if own == ty || ir.is_int(ty) && own != mlir::Type::I1 =>
            {
                smallvec![self.b.int(element, value)]
            }
            Some(&AttrKind::Float(bits, own)) if own == ty => smallvec![self.b.bits(element, bits)],
            Some(&AttrKind::Dense(values, own))
                if ir.is_vector(ty)
                    && (ir.element(own), ir.shape(own)) == (ir.element(ty), ir.shape(ty)) =>
            {
                let values = ir.ints(values).iter().cycle().take(length(ir, ty));
                values.map(|&bits| self.b.int(element, bits)).collect()
            }
            _ => {
                return self
                    .refuse("has a kind of value that wavelift cannot read", "use `dense<...>`");
            }
        };
        self.define_elements(0, elements);
        Ok(())
    }

    fn select(&mut self) -> Result<()> {
        if self.ir.is_vector(self.ir.operand_type(self.op, 0)) {
            self.each_element(|b, [condition, x, y]| b.select(condition, x, y));
            return Ok(());
        }
        let condition = self.scalar(self.operand(0));
        let (first, second) = (self.slot(self.operand(1)), self.slot(self.operand(2)));
        self.check_meeting(&[first], &[second])?;
        let mut parts = Values::from_slice(self.parts(first));
        for (at, part) in parts.iter_mut().enumerate() {
            let other = self.parts(second)[at];
            *part = self.b.select(condition, *part, other);
        }
        let slot = self.slot_like(first, &parts);
        self.bind_all(self.ir.results(self.op), &[slot]);
        Ok(())
    }

    fn cast(&mut self, kind: OpKind) -> Result<()> {
        use OpKind::*;
        let to = self.element_type(self.ir.result_type(self.op))?;
        let rounding = if matches!(kind, ArithTruncf | ArithConvertf) {
            self.ir.word_attr(self.op)
        } else {
            None
        };
        let rounding = rounding.map_or(Rounding::NearestEven, rounding_of);
        self.each_element(|b, [x]| match kind {
            ArithExtsi | ArithIndexCast | IndexCasts | LlvmSext => {
                b.resize(x, to, Signedness::Signed)
            }
            ArithExtf | ArithTruncf | LlvmFpext | LlvmFptrunc => b.round_float(x, to, rounding),
            ArithConvertf => {
                let exact = b.resize_float(x, if to.bits() > 16 { to } else { Type::F32 });
                b.round_float(exact, to, rounding)
            }
            ArithSitofp | LlvmSitofp => b.convert(Conversion::FromSigned, x, to),
            ArithUitofp | LlvmUitofp => b.convert(Conversion::FromUnsigned, x, to),
            ArithFptosi | LlvmFptosi => b.convert(Conversion::ToSigned, x, to),
            ArithFptoui | LlvmFptoui => b.convert(Conversion::ToUnsigned, x, to),
            ArithBitcast => b.bitcast(x, to),
            _ => b.resize(x, to, Signedness::Unsigned),
        });
        Ok(())
    }
}

/// `op` of two floats, or the one that is not NaN. A signalling NaN loses too.
fn among_numbers(b: &mut Builder, op: Binary, x: Value, y: Value) -> Value {
    let [x, y] = [(x, y), (y, x)].map(|(own, other)| {
        let is_nan = b.compare(Predicate::NAN, own, own);
        b.select(is_nan, other, own)
    });
    b.binary(op, x, y)
}

fn rounding_of(mode: RoundingMode) -> Rounding {
    match mode {
        RoundingMode::NearestEven => Rounding::NearestEven,
        RoundingMode::NearestAway => Rounding::NearestAway,
        RoundingMode::TowardZero => Rounding::Toward(Direction::Zero),
        RoundingMode::Upward => Rounding::Toward(Direction::Positive),
        RoundingMode::Downward => Rounding::Toward(Direction::Negative),
    }
}
