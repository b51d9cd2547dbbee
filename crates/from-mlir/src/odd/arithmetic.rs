//! Arithmetic and casts where some integer has an odd width.

use wavelift_base::Result;
use wavelift_kir::Binary::*;
use wavelift_kir::Signedness::{self, Signed, Unsigned};
use wavelift_kir::{Int, Integers, Predicate, Unary, Values};
use wavelift_mlir::{AttrKind, OpKind, key};

use crate::Importer;
use crate::arithmetic::{binary_of, int_predicate};
use crate::values::length;
use crate::vector::combiner;

impl Importer<'_> {
    pub(super) fn odd_arithmetic(&mut self, widest: u32) -> Result<()> {
        use OpKind::*;
        let (ir, op, kind) = (self.ir, self.op, self.ir.kind(self.op));
        let Some(ty) = ir.result_types(op).next() else { return self.refuse_width(widest) };
        let (element, bits) = (self.element_type(ty)?, self.width(ty));
        let signedness = match kind {
            ArithExtsi | ArithIndexCast | IndexCasts | LlvmSext | ArithSitofp | LlvmSitofp
            | ArithFptosi | LlvmFptosi | ArithMulsiExtended => Signed,
            _ => Unsigned,
        };
        self.check_divisor(kind)?;
        match kind {
            _ if let Some(op) = binary_of(kind) => self.each(0, |n, [x, y]| n.binary(op, x, y)),
            ArithConstant | LlvmMlirConstant | VectorStep => return self.odd_constant(bits),
            ArithCmpi | LlvmIcmp => {
                let predicate = int_predicate(self.word());
                self.each(0, |n, [x, y]| flag(n, predicate, x, y));
            }
            ArithExtsi | ArithExtui | ArithTrunci | ArithIndexCast | ArithIndexCastui
            | IndexCasts | IndexCastu | LlvmSext | LlvmZext | LlvmTrunc => {
                self.each(0, |n, [x]| n.resize(x, bits, signedness));
            }
            ArithSitofp | ArithUitofp | LlvmSitofp | LlvmUitofp
                if ir.is_float(ir.element(ty)) && element.is_float() =>
            {
                let integers = self.integers(self.operand(0)).into_iter();
                let convert = |x| Integers(&mut self.b).float_from(x, element, signedness);
                let floats = integers.map(convert).collect();
                self.define_elements(0, floats);
            }
            ArithFptosi | ArithFptoui | LlvmFptosi | LlvmFptoui
                if self.element_type(ir.operand_type(op, 0))?.is_float() =>
            {
                let floats = self.elements(self.operand(0)).into_iter();
                let convert = |x| Integers(&mut self.b).truncated_float(x, bits, signedness);
                let integers: Vec<Int> = floats.map(convert).collect();
                self.bind_integers(ir.results(op).at(0), &integers);
            }
            ArithCeildivui => self.each(0, |n, [x, y]| rounded_quotient(n, x, y, None)),
            ArithCeildivsi => self.each(0, |n, [x, y]| rounded_quotient(n, x, y, Some(true))),
            ArithFloordivsi => self.each(0, |n, [x, y]| rounded_quotient(n, x, y, Some(false))),
            ArithAdduiExtended => {
                self.each(0, |n, [x, y]| n.binary(Add, x, y));
                self.each(1, |n, [x, y]| {
                    let sum = n.binary(Add, x, y);
                    flag(n, Predicate::ULT, sum, x)
                });
            }
            ArithSubuiExtended => {
                self.each(0, |n, [x, y]| n.binary(Sub, x, y));
                self.each(1, |n, [x, y]| flag(n, Predicate::ULT, x, y));
            }
            ArithMulsiExtended | ArithMuluiExtended if bits < 64 => {
                self.each(0, |n, [x, y]| n.binary(Mul, x, y));
                self.each(1, |n, factors| high_product(n, factors, signedness));
            }
            MathAbsi | LlvmAbs => self.each(0, |n, [x]| {
                let negated = n.negated(x);
                n.binary(SMax, x, negated)
            }),
            MathCtlz | LlvmCtlz => self.each(0, |n, [x]| n.count_bits(Unary::LeadingZeros, x)),
            MathCttz | LlvmCttz => self.each(0, |n, [x]| n.count_bits(Unary::TrailingZeros, x)),
            MathCtpop | LlvmCtpop => self.each(0, |n, [x]| n.count_bits(Unary::CountOnes, x)),
            VectorReduction => {
                let combine = combiner(self.word(), element);
                let all: Vec<Int> =
                    ir.operands(op).iter().flat_map(|&it| self.integers(it)).collect();
                let mut n = Integers(&mut self.b);
                let total = all.into_iter().reduce(|total, next| n.binary(combine, total, next));
                self.bind_integers(ir.results(op).at(0), total.as_slice());
            }
            ArithBitcast | VectorBitcast | LlvmBitcast => return self.regroup_bits(),
            _ => return self.refuse_width(widest),
        }
        Ok(())
    }

    /// Defines a result from the same element of each operand.
    fn each<const N: usize>(
        &mut self,
        result: usize,
        each: impl Fn(&mut Integers, [Int; N]) -> Int,
    ) {
        let operands: [_; N] =
            std::array::from_fn(|position| self.integers(self.operand(position)));
        let at = |at| each(&mut Integers(&mut self.b), std::array::from_fn(|it| operands[it][at]));
        let elements: Vec<Int> = (0..operands[0].len()).map(at).collect();
        self.bind_integers(self.ir.results(self.op).at(result), &elements);
    }

    fn odd_constant(&mut self, bits: u32) -> Result<()> {
        let (ir, ty) = (self.ir, self.ir.result_type(self.op));
        let values: Vec<i128> = match ir.attr(self.op, key::VALUE).map(|it| ir.attr_kind(it)) {
            _ if ir.kind(self.op) == OpKind::VectorStep => (0..length(ir, ty) as i128).collect(),
            Some(&AttrKind::Int(value, own)) if own == ty => vec![value.into()],
            Some(&AttrKind::WideInt(value, own)) if own == ty => vec![value.get()],
            Some(&AttrKind::Dense(values, own)) if own == ty && ir.is_vector(ty) => {
                ir.ints(values).iter().cycle().take(length(ir, ty)).map(|&it| it.into()).collect()
            }
            _ => return self.refuse("has a value of another type than its own", "make them agree"),
        };
        let constant = |value| Integers(&mut self.b).constant(bits, value as u128);
        let elements: Vec<Int> = values.into_iter().map(constant).collect();
        self.bind_integers(ir.results(self.op).at(0), &elements);
        Ok(())
    }

    /// The same string of bits as other elements, the first lowest.
    fn regroup_bits(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let (from, to) = (ir.operand_type(op, 0), ir.result_type(op));
        if ir.memref(to).is_some() {
            return self.refuse("casts a memref", "use `memref.view`");
        }
        let (bits, element) = (self.width(to), self.element_type(to)?);
        let source: Vec<Int> = match self.element_type(from)? {
            float if float.is_float() => {
                let floats = self.elements(self.operand(0)).into_iter();
                let own: Values = floats.map(|it| self.b.bitcast(it, float.as_integer())).collect();
                own.into_iter().map(|it| Int::of(&self.b, it)).collect()
            }
            _ => self.integers(self.operand(0)).into_vec(),
        };
        let elements = Integers(&mut self.b).regrouped(&source, bits);
        if element.is_float() {
            let floats = elements.iter().map(|it| self.b.bitcast(it.low, element)).collect();
            self.define_elements(0, floats);
        } else {
            self.bind_integers(ir.results(op).at(0), &elements);
        }
        Ok(())
    }
}

fn flag(n: &mut Integers, predicate: Predicate, x: Int, y: Int) -> Int {
    let holds = n.compare(predicate, x, y);
    Int::of(n.0, holds)
}

fn high_product(n: &mut Integers, factors: [Int; 2], signedness: Signedness) -> Int {
    let bits = factors[0].bits;
    let [x, y] = factors.map(|factor| n.resize(factor, 2 * bits, signedness));
    let product = n.binary(Mul, x, y);
    let high = n.with(LShr, product, bits.into());
    n.resize(high, bits, Unsigned)
}

/// A signed quotient that is rounded up or down, or without either an unsigned one that is rounded up.
fn rounded_quotient(n: &mut Integers, x: Int, y: Int, signed_upwards: Option<bool>) -> Int {
    let quotient = n.binary(if signed_upwards.is_some() { SDiv } else { UDiv }, x, y);
    let product = n.binary(Mul, quotient, y);
    let mut moves = n.compare(Predicate::NE, product, x);
    if let Some(upwards) = signed_upwards {
        // The division has rounded towards zero, which is wrong on one side of it.
        let signs = n.binary(Xor, x, y);
        let side = if upwards { Predicate::SGE } else { Predicate::SLT };
        let is_wrong_side = n.compare_with(side, signs, 0);
        moves = n.0.binary(And, moves, is_wrong_side);
    }
    let moved = n.with(if signed_upwards == Some(false) { Sub } else { Add }, quotient, 1);
    n.select(moves, moved, quotient)
}
