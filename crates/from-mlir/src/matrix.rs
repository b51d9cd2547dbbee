//! The products of `amdgpu`, and the intrinsics of `rocdl` that work on packed numbers.

use smallvec::SmallVec;
use wavelift_base::Result;
use wavelift_kir::{AmdIntrinsic, Compound, Matrix, Misfit, Op, Type, Value, Values};
use wavelift_mlir::ops::LanePattern;
use wavelift_mlir::{self as mlir, Name, OpKind, key};
use wavelift_target::{
    Broadcasts, Chip, Dot, MatrixCore, MatrixElement, MatrixProduct, ProductKind,
};

use crate::Importer;
use crate::odd::odd_width;
use crate::values::{length, packed};

/// The intrinsic that an operation of `rocdl` is, if it works on packed numbers.
pub(crate) fn packed_intrinsic(kind: OpKind) -> Option<AmdIntrinsic> {
    AmdIntrinsic::by_name(kind.name().strip_prefix("rocdl.")?)
}

impl Importer<'_> {
    /// What the attributes and the types of the current operation ask for.
    fn described_matrix(&self, kind: OpKind) -> Result<Matrix> {
        let (ir, op) = (self.ir, self.op);
        let (product, has) = (self.matrix_product(kind)?, |name| ir.has_attr(op, name));
        let (mut matrix, [cbsz, abid]) =
            (Matrix::new(product), [key::CBSZ, key::ABID].map(|it| self.small(it, 0)));
        match product.kind {
            ProductKind::Sparse if cbsz % 4 != 0 => {}
            ProductKind::Sparse => matrix.part = abid % product.index_sets() as u8,
            ProductKind::Scaled => {
                matrix.part =
                    self.small(key::SCALES_IDX_A, 0) + 4 * self.small(key::SCALES_IDX_B, 0);
            }
            ProductKind::Dense => {
                let negates = [key::NEGATE_C, key::NEGATE_B, key::NEGATE_A].map(has);
                let pattern = ir.word_attr::<LanePattern>(op).map_or(0, |pattern| pattern as u8);
                let blgp = pattern | negates.iter().fold(0, |bits, &it| bits << 1 | u8::from(it));
                matrix.broadcasts = Broadcasts { cbsz, abid, blgp };
                matrix.part = self.small(key::SUBWORD_OFFSET, 0);
                if matrix.part != 0 && product.sum_pitch() == product.sums.bits() {
                    let cause = "has a `subwordOffset` that its sums cannot have";
                    return self.refuse(cause, "only 16-bit sums on RDNA3 may have 1");
                }
            }
        }
        if !matrix.broadcasts.suit(product) {
            return self.refuse(
                "broadcasts a block that it does not have",
                "keep `abid` below `2^cbsz`, and that within `blocks`",
            );
        }
        if product.has_signs() {
            (matrix.unsigned, matrix.saturates) =
                ([key::UNSIGNED_A, key::UNSIGNED_B].map(has), has(key::CLAMP));
        }
        Ok(matrix)
    }

    pub(crate) fn matrix(&mut self, kind: OpKind) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let is_alike = |&(last, _): &(mlir::Op, Matrix)| {
            (ir.kind(last), ir.attrs(last)) == (kind, ir.attrs(op))
                && ir.operand_types(last).eq(ir.operand_types(op))
        };
        let matrix = match self.last_matrix.filter(is_alike) {
            Some((_, matrix)) => matrix,
            None => self.described_matrix(kind)?,
        };
        self.last_matrix = Some((op, matrix));
        let mut dwords = SmallVec::<[Value; 32]>::new();
        for &operand in ir.operands(op) {
            let parts = self.parts(self.slot(operand));
            // A pair may be cheaper as the word that its halves come from.
            let is_dword =
                |&it: &Value| self.b.ty(it).bits() == 32 && !matches!(self.b.op(it), Op::Pair);
            match parts.iter().all(is_dword) {
                true => dwords.extend_from_slice(parts),
                false => dwords.extend_from_slice(&self.dwords_of(operand)),
            }
        }
        let owner = self.b.matrix_on_any_chip(matrix, &mut dwords);
        dwords.clear();
        dwords.extend(self.b.results(owner));
        self.define_from_dwords(&dwords)
    }

    pub(crate) fn dot(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let element = |at| match ir.element(ir.operand_type(op, at)) {
            mlir::Type::I16 => Ok(MatrixElement::I16),
            _ => self.matrix_operand(at).map(|(element, _)| element),
        };
        let [a, b, clamps] =
            [key::UNSIGNED_A, key::UNSIGNED_B, key::CLAMP].map(|name| ir.has_attr(op, name));
        let (factors, sum) = ([element(0)?, element(1)?], element(2)?);
        let dot = Dot { factors, sum, unsigned: [a, b, a && b], clamps };
        let args: Values = ir.operands(op).iter().flat_map(|&it| self.dwords_of(it)).collect();
        let sum = self.b.compound(Compound::Dot(dot), &args);
        self.define_from_dwords(&[sum])
    }

    pub(crate) fn packed_intrinsic(&mut self, intrinsic: AmdIntrinsic) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let wrong_types = |this: &Self| {
            let remedy = "give it the types of its intrinsic, for the chip's own wave size";
            this.refuse("has vectors that do not fit its shape", remedy)
        };
        for ty in ir.operand_types(op).chain(ir.result_types(op)) {
            if ir.memref(ty).is_some() || ir.bit_width(ir.element(ty)).is_none_or(|bits| bits < 8) {
                return wrong_types(self);
            }
        }
        let mut args: Vec<Values> = ir.operands(op).iter().map(|&it| self.dwords_of(it)).collect();
        let is_argument = |name: &Name| ![key::ARG_ATTRS, key::RES_ATTRS].contains(name);
        for name in ir.kind(op).own_attrs().filter(is_argument) {
            let number = ir.int_attr(op, name).unwrap_or(0);
            let is_flag =
                ir.attr(op, name).and_then(|attr| ir.attr_type(attr)) == Some(mlir::Type::I1);
            let arg = Values::from_elem(
                self.b.int(Type::I32, if is_flag { number & 1 } else { number }),
                1,
            );
            let place = [(key::SIGN_A, 0), (key::SIGN_B, 2)].into_iter().find(|it| it.0 == name);
            args.insert(place.map_or(args.len(), |it| it.1), arg);
        }
        let bits =
            self.element_type(ir.result_type(op))?.bits() as usize * length(ir, ir.result_type(op));
        match self.b.intrinsic(intrinsic, self.options.chip, &args) {
            Ok(dwords) if dwords.len() == bits.div_ceil(32) => self.define_from_dwords(&dwords),
            Ok(_) | Err(Misfit::Types) => wrong_types(self),
            Err(Misfit::Other(cause, remedy)) => self.refuse(cause, remedy),
            Err(Misfit::Needs(feature)) => {
                let chips = Chip::all().iter().filter(|chip| chip.has(feature));
                let names = chips.map(|chip| chip.name).collect::<Vec<_>>().join(", ");
                let remedy = format!("use `arith.extf` and `arith.truncf`, or compile for {names}");
                self.refuse("means the 8-bit floats of the chip, and this device has none", &remedy)
            }
        }
    }

    /// The bits of a scalar or a vector, without gaps. Zeros fill the last dword.
    pub(crate) fn dwords_of(&mut self, value: mlir::Value) -> Values {
        let (ty, elements) = (self.ir.type_of(value), self.elements(value));
        match self.ir.bit_width(self.ir.element(ty)) {
            Some(bits @ 2..8) => self.b.pack_bits(&elements, bits),
            _ => self.dwords_with(elements),
        }
    }

    /// The same for elements that fill their types.
    pub(crate) fn dwords_with(&mut self, mut elements: Values) -> Values {
        let ty = self.b.ty(elements[0]);
        let count = elements.len().next_multiple_of((32 / ty.bits() as usize).max(1));
        elements.resize(count, self.b.bits(ty, 0));
        self.regroup(&elements, Type::I32)
    }

    /// Defines the result as what some dwords start with.
    pub(crate) fn define_from_dwords(&mut self, dwords: &[Value]) -> Result<()> {
        let ty = self.ir.result_type(self.op);
        let (element, count) = (self.element_type(ty)?, length(self.ir, ty));
        if self.b.ty(dwords[0]) == packed(element).unwrap_or(element)
            && count * element.bits() as usize == 32 * dwords.len()
        {
            self.define(0, dwords);
            return Ok(());
        }
        let mut elements = match (self.ir.narrow_float(ty), odd_width(self.ir, ty)) {
            (Some(format), _) => self.b.unpack_bits(dwords, format.bits(), count),
            (_, Some(bits)) => self.b.unpack_bits(dwords, bits, count),
            _ => self.regroup(dwords, element),
        };
        elements.truncate(count);
        self.define_elements(0, elements);
        Ok(())
    }

    /// An attribute that is a small number. One that is too large becomes a number that fits nothing.
    pub(crate) fn small(&self, name: Name, default: u8) -> u8 {
        self.ir.int_attr(self.op, name).map_or(default, |value| value.try_into().unwrap_or(u8::MAX))
    }

    /// The type of an operand's elements, and how many they are.
    fn matrix_operand(&self, position: usize) -> Result<(MatrixElement, u32)> {
        let (ir, ty) = (self.ir, self.ir.operand_type(self.op, position));
        let count = length(ir, ty) as u32;
        let element = match self.element_type(ty)? {
            _ if let Some(format) = ir.narrow_float(ty) => MatrixElement::Narrow(format),
            _ if ir.bit_width(ir.element(ty)) == Some(4) => MatrixElement::I4,
            Type::I32 if position == 2 => MatrixElement::I32,
            Type::F32 if position < 2 && ir.has_attr(self.op, key::REDUCE_PRECISION) => {
                MatrixElement::Xf32
            }
            Type::F16 => MatrixElement::F16,
            Type::Bf16 => MatrixElement::Bf16,
            Type::F32 => MatrixElement::F32,
            Type::F64 => MatrixElement::F64,
            // A wider integer stands for its bytes.
            integer => return Ok((MatrixElement::I8, count * integer.bytes())),
        };
        Ok((element, count))
    }

    fn matrix_product(&self, op: OpKind) -> Result<MatrixProduct> {
        let [a, b, c] = [self.matrix_operand(0)?, self.matrix_operand(1)?, self.matrix_operand(2)?];
        let [size, depth, blocks] = [key::M, key::K, key::BLOCKS].map(|name| self.small(name, 1));
        let (core, kind) = match op {
            OpKind::AmdgpuMfma => (MatrixCore::Mfma, ProductKind::Dense),
            OpKind::AmdgpuSparseMfma => (MatrixCore::Mfma, ProductKind::Sparse),
            OpKind::AmdgpuScaledMfma => (MatrixCore::Mfma, ProductKind::Scaled),
            _ if a.1 == depth.into() => (MatrixCore::RepeatingWmma, ProductKind::Dense),
            _ => (MatrixCore::Wmma, ProductKind::Dense),
        };
        let product =
            MatrixProduct { core, kind, size, depth, blocks, factors: [a.0, b.0], sums: c.0 };
        if size != self.small(key::N, 1) || size > 32 || depth > 128 || blocks > 16 {
            return self.refuse("is a product that no matrix core has", "use a square shape");
        }
        let (lengths, sums) = (product.factor_lengths(), product.sum_dwords() * 32 / c.0.bits());
        if ([a.1, b.1], c.1) != (lengths, sums) || a.1 * a.0.bits() % 32 != 0 {
            let remedy = format!(
                "in a wave of {}, give each lane {} factors and {sums} sums",
                product.lanes(),
                lengths[1]
            );
            return self.refuse("has vectors that do not fit its shape", &remedy);
        }
        Ok(product)
    }
}
