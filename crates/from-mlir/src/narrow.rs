//! Floats of eight bits and fewer.
//!
//! Such a value is the low bits of an `I8`, so whatever only moves values needs to know nothing of
//! them. What computes with them comes here first.

use wavelift_base::Result;
use wavelift_kir::{Conversion, Signedness, Type, Value, Values};
use wavelift_mlir::ops::RoundingMode;
use wavelift_mlir::{self as mlir, OpKind, key};
use wavelift_target::{MatrixElement, NarrowFloat, Recode, Way};

use crate::Importer;
use crate::values::length;

/// Whether an operation takes the values of its operands for numbers, or lays them out as LLVM does.
fn computes(kind: OpKind) -> bool {
    use OpKind::*;
    match kind {
        ArithConstant | ArithSelect => false,
        VectorReduction | VectorMultiReduction | VectorContract | VectorOuterproduct
        | VectorFma | GpuAllReduce | GpuSubgroupReduce | GpuPrintf => true,
        _ => {
            matches!(kind.dialect(), "arith" | "math" | "llvm" | "rocdl")
                || kind.name().contains("atomic") && kind != MemrefGenericAtomicRmw
                || kind.name() == "vector.scan"
        }
    }
}

impl Importer<'_> {
    /// Imports the current operation if it needs to know that it has narrow floats, and says so.
    #[inline(never)]
    pub(crate) fn on_narrow_floats(&mut self) -> Result<bool> {
        use OpKind::*;
        let (ir, op, kind) = (self.ir, self.op, self.ir.kind(self.op));
        let types = ir.operand_types(op).chain(ir.result_types(op));
        let Some(format) = types.clone().find_map(|ty| ir.narrow_float(ty)) else {
            return Ok(false);
        };
        match kind {
            ArithExtf | ArithTruncf | ArithConvertf | ArithScalingExtf | ArithScalingTruncf
            | ArithSitofp | ArithUitofp | ArithFptosi | ArithFptoui => self.convert_narrow(kind)?,
            ArithBitcast if format.bits() == 8 => return Ok(false),
            VectorBitcast
                if types.filter_map(|ty| ir.narrow_float(ty)).all(|it| it.bits() == 8) =>
            {
                return Ok(false);
            }
            VectorBitcast | ArithBitcast => self.bitcast_narrow()?,
            UnrealizedConversionCast if self.only_retypes_bytes() => {
                let bytes = self.elements(self.operand(0));
                self.define_elements(0, bytes);
            }
            AmdgpuExtPackedFp8 | AmdgpuScaledExtPacked => self.extend_packed(format)?,
            AmdgpuPackedTrunc2xFp8 | AmdgpuPackedScaledTrunc | AmdgpuPackedStochRoundFp8 => {
                self.truncate_packed(kind, format)?
            }
            ArithAddf | ArithSubf | ArithMulf | ArithDivf | ArithRemf | ArithNegf | ArithCmpf
            | ArithMaximumf | ArithMinimumf | ArithMaxnumf | ArithMinnumf | MathAbsf
            | MathCopysign | MathIsnan
                if format != NarrowFloat::E8M0 =>
            {
                self.through_f32(kind, format)?
            }
            _ if computes(kind) => {
                let remedy = "widen it with `arith.extf`, and compute with that";
                return self.refuse(&format!("computes with `{format}`"), remedy);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Whether the current cast is one that upstream's lowering leaves between 8-bit floats and `i8`.
    fn only_retypes_bytes(&self) -> bool {
        let (ir, op) = (self.ir, self.op);
        let is_bytes = |ty| ir.memref(ty).is_none() && ir.bit_width(ir.element(ty)) == Some(8);
        (ir.operands(op).len(), ir.results(op).len()) == (1, 1)
            && ir.operand_types(op).chain(ir.result_types(op)).all(is_bytes)
            && ir.shape(ir.operand_type(op, 0)) == ir.shape(ir.result_type(op))
    }

    /// An f32 has more than twice the digits, so rounding twice gives what rounding once would.
    fn through_f32(&mut self, kind: OpKind, format: NarrowFloat) -> Result<()> {
        let (operands, result) = (self.ir.operands(self.op), self.ir.results(self.op).at(0));
        let narrow = self.slots_of(operands);
        for (&operand, &slot) in operands.iter().zip(&narrow) {
            let codes = Values::from_slice(self.parts(slot));
            let wide = self.b.widen_floats(&codes, format, &[], Type::F32);
            let wide = self.new_slot(&wide);
            self.slots.insert(operand, wide);
        }
        self.arithmetic(kind)?;
        self.slots.extend(operands.iter().copied().zip(narrow));
        if self.ir.narrow_float(self.ir.type_of(result)).is_some() {
            let wide = self.elements(result);
            let codes = self.b.narrow_floats(&wide, format, &[]);
            self.define(0, &codes);
        }
        Ok(())
    }

    pub(crate) fn convert_narrow(&mut self, kind: OpKind) -> Result<()> {
        use OpKind::*;
        let (ir, op) = (self.ir, self.op);
        let (mut values, to) =
            (self.elements(self.operand(0)), self.element_type(ir.result_type(op))?);
        let formats = [ir.operand_type(op, 0), ir.result_type(op)].map(|ty| ir.narrow_float(ty));
        let usual = match formats[1] {
            Some(NarrowFloat::E8M0) => RoundingMode::TowardZero,
            _ => RoundingMode::NearestEven,
        };
        if ir.word_attr(op).is_some_and(|mode: RoundingMode| mode != usual) {
            return self.refuse("has a rounding mode that this conversion lacks", "remove it");
        }
        let scales = self.scales(values.len())?;
        let [before, after] =
            if kind == ArithScalingExtf { [&scales[..], &[]] } else { [&[], &scales[..]] };
        let exact = if formats[1].is_none() && to.is_float() { to } else { Type::F32 };
        if let Some(format) = formats[0] {
            values = self.b.widen_floats(&values, format, before, exact);
        }
        let b = &mut self.b;
        for (i, value) in values.iter_mut().enumerate() {
            *value = match kind {
                ArithFptosi => b.convert(Conversion::ToSigned, *value, to),
                ArithFptoui => b.convert(Conversion::ToUnsigned, *value, to),
                ArithSitofp | ArithUitofp => {
                    let signedness =
                        if kind == ArithSitofp { Signedness::Signed } else { Signedness::Unsigned };
                    b.integer_for_narrowing(*value, signedness)
                }
                // The types of a scaled conversion need not be narrow.
                ArithScalingExtf if formats[0].is_none() => {
                    b.scale_float(*value, before[i], false, exact)
                }
                ArithScalingTruncf if formats[1].is_none() => {
                    b.scale_float(*value, after[i], true, to)
                }
                _ => *value,
            };
        }
        if let Some(format) = formats[1] {
            values = self.b.narrow_floats(&values, format, after);
        }
        self.define_elements(0, values);
        Ok(())
    }

    /// One for each of `count` values, if the current operation takes scales.
    fn scales(&mut self, count: usize) -> Result<Values> {
        let Some(&operand) = self.ir.operands(self.op).get(1) else { return Ok(Values::new()) };
        let mut scales = self.elements(operand);
        if let Some(format) =
            self.ir.narrow_float(self.ir.type_of(operand)).filter(|&it| it != NarrowFloat::E8M0)
        {
            scales = self.b.widen_floats(&scales, format, &[], Type::F32);
        }
        Ok(scales.iter().cycle().take(count).map(|&scale| self.b.scale_operand(scale)).collect())
    }

    fn bitcast_narrow(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let is_whole = |ty: mlir::Type| {
            ir.narrow_float(ty).is_some()
                || ir.bit_width(ir.element(ty)).is_some_and(|bits| bits >= 8)
        };
        if !ir.operand_types(op).chain(ir.result_types(op)).all(is_whole) {
            let remedy = "use `vector.bitcast`, by way of a vector of `i8`";
            return self
                .refuse("goes between integers and floats of fewer than eight bits", remedy);
        }
        let dwords = self.dwords_of(self.operand(0));
        self.define_from_dwords(&dwords)
    }

    /// The conversion of `count` values that the current operation of `amdgpu` is, and its field.
    fn packed_recode(
        &self,
        way: Way,
        count: usize,
        narrow: NarrowFloat,
        wide: Type,
    ) -> Result<(Recode, u8)> {
        let wide = match wide {
            Type::F16 => MatrixElement::F16,
            Type::Bf16 => MatrixElement::Bf16,
            _ => MatrixElement::F32,
        };
        let kind = self.ir.kind(self.op);
        let is_scaled =
            matches!(kind, OpKind::AmdgpuScaledExtPacked | OpKind::AmdgpuPackedScaledTrunc);
        let recode = Recode { way, count: count as u8, narrow, wide, is_scaled };
        let field = self.small(kind.own_attrs().next().unwrap_or(key::PACKED_INDEX), 0);
        if u32::from(field) >= recode.fields() {
            let remedy = format!("count in runs of {count} from 0 to {}", recode.fields() - 1);
            return self.refuse("has an index beyond its dword", &remedy);
        }
        Ok((recode, field))
    }

    fn extend_packed(&mut self, format: NarrowFloat) -> Result<()> {
        let (ir, ty) = (self.ir, self.ir.result_type(self.op));
        let (recode, field) =
            self.packed_recode(Way::Widen, length(ir, ty), format, self.element_type(ty)?)?;
        let args: Values = ir.operands(self.op).iter().flat_map(|&it| self.dwords_of(it)).collect();
        let dwords = self.b.recode(recode, field, &args);
        self.define_from_dwords(&dwords)
    }

    /// What upstream leaves undefined is 0.
    fn truncate_packed(&mut self, kind: OpKind, format: NarrowFloat) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let (way, count) = match kind {
            OpKind::AmdgpuPackedStochRoundFp8 => (Way::Stochastic, 1),
            _ => (Way::Nearest, 2),
        };
        let (recode, field) =
            self.packed_recode(way, count, format, self.element_type(ir.operand_type(op, 0))?)?;
        let zero: Value = self.b.u32(0);
        let mut args = self.dwords_of(self.operand(0));
        if recode.is_scaled {
            args.resize(recode.dwords()[0] as usize, zero);
        }
        for group in [1, 2] {
            args.push(
                ir.operand_group(op, group).first().map_or(zero, |&it| self.dwords_of(it)[0]),
            );
        }
        let dwords = self.b.recode(recode, field, &args);
        self.define_from_dwords(&dwords)
    }
}
