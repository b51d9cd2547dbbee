//! The rows whose operands follow from a shape: matrix products, and conversions of narrow floats.

use wavelift_target::MatrixElement::{self, *};
use wavelift_target::{
    Broadcasts, Chip, Feature, MatrixCore, MatrixProduct, NarrowFloat, ProductKind, Recode, Way,
};

use super::{Class, Flag, Immediate, Info, Op, Slot, Type};

const fn any(ty: Type) -> Slot {
    Slot { ty, class: Class::Any }
}

const fn registers(dwords: u32, class: Class) -> Slot {
    Slot { ty: Type::of_bytes(4 * dwords as u8), class }
}

impl Info {
    pub(super) const fn mfma(self, [size, depth, blocks]: [u8; 3], factor: MatrixElement) -> Info {
        let sums = match factor {
            I8 => I32,
            F64 => F64,
            _ => F32,
        };
        let (core, kind, factors) = (MatrixCore::Mfma, ProductKind::Dense, [factor; 2]);
        let product = MatrixProduct { core, kind, size, depth, blocks, factors, sums };
        self.multiplies(product).imm(Immediate::Broadcasts)
    }

    pub(super) const fn wmma(
        self,
        core: MatrixCore,
        factor: MatrixElement,
        sums: MatrixElement,
    ) -> Info {
        let (kind, factors) = (ProductKind::Dense, [factor; 2]);
        self.multiplies(MatrixProduct { core, kind, size: 16, depth: 16, blocks: 1, factors, sums })
    }

    pub(super) const fn deep(self, depth: u8) -> Info {
        self.multiplies(MatrixProduct { depth, ..self.matrix.unwrap() })
    }

    /// Gives B another element than A.
    pub(super) const fn times(self, b: MatrixElement) -> Info {
        let product = self.matrix.unwrap();
        self.multiplies(MatrixProduct { factors: [product.factors[0], b], ..product })
    }

    pub(super) const fn kind(self, kind: ProductKind) -> Info {
        self.multiplies(MatrixProduct { kind, ..self.matrix.unwrap() })
    }

    const fn multiplies(self, product: MatrixProduct) -> Info {
        let ([a, b], c) = (product.factor_dwords(), product.sum_dwords());
        let [a, b, sums] =
            [registers(a, Class::Any), registers(b, Class::Any), registers(c, Class::Any)];
        let info = match product.is_sparse() {
            true => self
                .operands(&[sums], &[a, b, registers(1, Class::Vector), registers(c, Class::Tied)]),
            false => self.operands(&[sums], &[a, b, sums]),
        };
        Info { matrix: Some(product), ..info }.flagged(Flag::MixesFormats, product.mixes_formats())
    }

    pub(super) const fn recodes(
        self,
        way: Way,
        count: u8,
        narrow: NarrowFloat,
        wide: MatrixElement,
    ) -> Info {
        self.converts(Recode { way, count, narrow, wide, is_scaled: false }).needs(Feature::Float8)
    }

    pub(super) const fn scales(
        self,
        way: Way,
        count: u8,
        narrow: NarrowFloat,
        wide: MatrixElement,
    ) -> Info {
        let recode = Recode { way, count, narrow, wide, is_scaled: true };
        self.converts(recode).needs(Feature::ScaledConversions)
    }

    const fn converts(self, recode: Recode) -> Info {
        let ([read, written], operands) = (recode.dwords(), recode.value_operands());
        let pair = if recode.count == 2 && !recode.is_scaled { Type::B16 } else { Type::B32 };
        let value = match (recode.way, recode.wide, recode.count) {
            _ if read > operands as u32 => registers(read / operands as u32, Class::Vector),
            (Way::Widen, ..) => any(pair),
            (_, F16, 1) => any(Type::F16),
            (_, F16, _) => any(Type::PkF16),
            (_, Bf16, 1) => any(Type::Bf16),
            (_, Bf16, _) => any(Type::PkBf16),
            _ => any(Type::F32),
        };
        let mut sources = [value; 3];
        let count = operands + recode.other_operands();
        if matches!(recode.way, Way::Stochastic) {
            sources[operands] = any(Type::B32);
        }
        if recode.is_scaled {
            sources[count - 1] = any(Type::F32);
        }
        let result = if recode.inserts() { any(pair) } else { registers(written, Class::Any) };
        let info = self.operands(&[result], sources.split_at(count).0).no_dpp();
        Info { recode: Some(recode), ..info }.flagged(Flag::ReadsDst, recode.inserts())
    }
}

impl Op {
    /// The instruction of `chip` that computes `product`, if it has one.
    pub fn for_matrix(product: MatrixProduct, chip: &Chip) -> Option<Op> {
        let formats = product.format_codes().unwrap_or_default().pack();
        let rows = &Op::ALL[Op::VMfmaEarly32x32x1F32 as usize..=Op::VWmmaI32I8 as usize];
        let has_shape = |it: MatrixProduct| (it.size, it.depth) == (product.size, product.depth);
        let mut rows = rows.iter().copied().filter(|op| op.info().matrix.is_some_and(has_shape));
        rows.find(|op| op.exists_on(chip) && op.product(formats, chip) == Some(product))
    }

    /// What it computes on `chip` with the immediate `imm`, if a matrix core runs it.
    #[inline]
    pub fn product(self, imm: i32, chip: &Chip) -> Option<MatrixProduct> {
        let product = self.info().matrix?.on(chip);
        let chosen = || product.with_formats(Broadcasts::unpack(imm)).unwrap_or(product);
        Some(if self.has(Flag::MixesFormats) { chosen() } else { product })
    }

    /// The instruction of `chip` that does `recode`, if it has one.
    pub fn for_recode(recode: Recode, chip: &Chip) -> Option<Op> {
        let rows = &Op::ALL[Op::VCvtF32Fp8 as usize..Op::VPrngB32 as usize];
        rows.iter().copied().find(|op| op.recode(chip) == Some(recode) && op.exists_on(chip))
    }

    /// What it converts on `chip`, if that is to or from narrow floats.
    pub fn recode(self, chip: &Chip) -> Option<Recode> {
        self.info().recode.map(|recode| Recode { narrow: recode.narrow.on(chip), ..recode })
    }
}
