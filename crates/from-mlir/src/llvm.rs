//! What the `llvm` and `rocdl` dialects compute, among the ordinary dialects, where no operation of
//! those means the same.

use smallvec::smallvec;
use wavelift_base::Result;
use wavelift_kir::{Accuracy, Compound, Function, Predicate, Signedness, Type, Unary, Values};
use wavelift_mlir::{self as mlir, OpKind, key};

use crate::Importer;
use crate::values::length;

impl Importer<'_> {
    pub(crate) fn llvm_value(&mut self, kind: OpKind) -> Result<()> {
        use OpKind::*;
        let (ir, op, ty) = (self.ir, self.op, self.ir.result_type(self.op));
        // Only what takes a pointer or an aggregate as it is may have another type.
        if ir.operand_types(op).chain([ty]).any(|ty| ir.memref(ty).is_some()) {
            return self.refuse("has a memref", "use the operations of `memref`");
        }
        let elements = match kind {
            LlvmMlirPoison | LlvmMlirUndef | LlvmMlirZero | LlvmFreeze => {
                let slot = if kind == LlvmFreeze {
                    self.slot(self.operand(0))
                } else {
                    self.any_value(ty)?
                };
                self.bind_all(ir.results(op), &[slot]);
                return Ok(());
            }
            LlvmBitcast => {
                let (from, to) =
                    (self.element_type(ir.operand_type(op, 0))?, self.element_type(ty)?);
                let source = self.elements(self.operand(0));
                if from.bits() as usize * source.len() != to.bits() as usize * length(ir, ty) {
                    return self
                        .refuse("changes the number of bits", "give both types the same size");
                }
                self.regroup(&source, to)
            }
            LlvmShufflevector => {
                let mut both = self.elements(self.operand(0));
                both.extend(self.elements(self.operand(1)));
                self.element_type(ty)?;
                ir.ints_attr(op, key::MASK).iter().map(|&at| both[at.max(0) as usize]).collect()
            }
            _ => self.element_at_index(kind == LlvmInsertelement)?,
        };
        self.define_elements(0, elements);
        Ok(())
    }

    fn element_at_index(&mut self, inserts: bool) -> Result<Values> {
        let (mut elements, last) = (self.elements(self.operand(0)), 1 + usize::from(inserts));
        if !self.ir.is_int(self.ir.operand_type(self.op, last)) {
            return self.refuse("has an index that is not an integer", "use `i32` or `i64`");
        }
        let index = self.b.resize(self.scalar(self.operand(last)), Type::I64, Signedness::Unsigned);
        let mut found = elements[0];
        for (position, element) in (0..).zip(&mut elements) {
            let is_this = self.b.compare_int(Predicate::EQ, index, position);
            match inserts {
                true => *element = self.b.select(is_this, self.scalar(self.operand(1)), *element),
                false => found = self.b.select(is_this, *element, found),
            }
        }
        Ok(if inserts { elements } else { smallvec![found] })
    }

    /// The instructions that approximate a function. Narrow floats go by way of `F32`.
    pub(crate) fn rocdl_math(&mut self, kind: OpKind) -> Result<()> {
        use OpKind::*;
        let ty = self.element_type(self.ir.result_type(self.op))?;
        if ty == Type::F64 && !matches!(kind, RocdlRcp | RocdlRsq | RocdlSqrt) {
            return self.refuse("has no instruction for `f64`", "use the `math` dialect");
        }
        let rough = match kind {
            RocdlRcp => Some(Unary::RoughRcp),
            RocdlRsq => Some(Unary::RoughRsqrt),
            RocdlSqrt => Some(Unary::RoughSqrt),
            RocdlExp2 => Some(Unary::RoughExp2),
            RocdlLog => Some(Unary::RoughLog2),
            RocdlSin => Some(Unary::RoughSine),
            RocdlCos => Some(Unary::RoughCosine),
            _ => None,
        };
        let wide = if ty == Type::F64 { ty } else { Type::F32 };
        let operands: Vec<Values> =
            self.ir.operands(self.op).iter().map(|&it| self.elements(it)).collect();
        let each = |at: usize| {
            let args: Values =
                operands.iter().map(|it| self.b.resize_float(it[at], wide)).collect();
            let result = match rough {
                Some(op) => self.b.unary(op, args[0]),
                None if kind == RocdlFmed3 => self.b.compound(Compound::Median, &args),
                None => self.b.math(Function::Tanh, Accuracy::Approximate, &args),
            };
            self.b.resize_float(result, ty)
        };
        let elements = (0..operands[0].len()).map(each).collect();
        self.define_elements(0, elements);
        Ok(())
    }

    pub(crate) fn pack_toward_zero(&mut self) -> Result<()> {
        let (ir, ty) = (self.ir, self.ir.result_type(self.op));
        if !ir.is_vector(ty) || ir.shape(ty) != [2] || ir.element(ty) != mlir::Type::F16 {
            return self.refuse("has a result that is not two halves", "use `vector<2xf16>`");
        }
        let pair = self.b.compound(Compound::PackTowardZero, &self.scalars(ir.operands(self.op)));
        self.define(0, &[pair]);
        Ok(())
    }
}
