//! AMD's intrinsics on packed numbers: matrix products, dot products and conversions of narrow floats.
//!
//! LLVM IR and the `rocdl` dialect give them the same arguments, so both importers pass the dwords
//! of each argument, and get those of the result.

use wavelift_target::{
    Broadcasts, Chip, Dot, Feature, MatrixCore, MatrixElement, MatrixProduct, NamedProduct,
    ProductKind, Recode,
};

use super::{Builder, Values};
use crate::ir::{Compound, Matrix, Predicate, Type, Value};

/// One of those intrinsics.
#[derive(Clone, Copy, Debug)]
pub enum AmdIntrinsic {
    /// `mfma`, `smfmac`, `wmma` or `swmmac`.
    Product(NamedProduct),
    /// A dot product, and whether flags give the signs of its factors.
    Dot(Dot, bool),
    /// `cvt`.
    Recode(Recode),
    /// `prng.b32`.
    NextSeed,
}

/// Why a call cannot be built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misfit {
    /// Its arguments have the wrong number or sizes.
    Types,
    /// Only a chip with this feature gives it a meaning.
    Needs(Feature),
    /// Anything else: a cause that goes on from the name of the call, and a remedy.
    Other(&'static str, &'static str),
}

type Built<T = Values> = Result<T, Misfit>;

impl AmdIntrinsic {
    /// By its name after `llvm.amdgcn.`, without the suffixes for overloaded types.
    pub fn by_name(name: &str) -> Option<AmdIntrinsic> {
        (NamedProduct::by_name(name).map(AmdIntrinsic::Product))
            .or_else(|| Recode::by_intrinsic(name).map(AmdIntrinsic::Recode))
            .or_else(|| Some(AmdIntrinsic::Dot(Dot::by_intrinsic(name)?, name.starts_with("su"))))
            .or((name == "prng.b32").then_some(AmdIntrinsic::NextSeed))
    }
}

fn dword(arg: &Values) -> Built<Value> {
    if let [only] = arg[..] { Ok(only) } else { Err(Misfit::Types) }
}

impl Builder {
    /// The dwords that `intrinsic` gives on `chip`, or on a device that is none of AMD's.
    pub fn intrinsic(
        &mut self,
        intrinsic: AmdIntrinsic,
        chip: Option<&Chip>,
        args: &[Values],
    ) -> Built {
        match (intrinsic, args) {
            (AmdIntrinsic::Product(named), _) => {
                let product = chip.map_or(named.0, |chip| named.0.on(chip));
                self.named_product(NamedProduct(product), args)
            }
            (AmdIntrinsic::Dot(dot, has_flags), _) => self.named_dot(dot, has_flags, args),
            (AmdIntrinsic::Recode(recode), _) if recode.is_scaled => {
                self.named_recode(recode, args)
            }
            // These have the chip's own formats.
            (AmdIntrinsic::Recode(recode), _) => match chip.filter(|it| it.has(Feature::Float8)) {
                Some(chip) => {
                    self.named_recode(Recode { narrow: recode.narrow.on(chip), ..recode }, args)
                }
                None => Err(Misfit::Needs(Feature::Float8)),
            },
            (AmdIntrinsic::NextSeed, [seed]) => {
                Ok(Values::from_elem(self.next_seed(dword(seed)?), 1))
            }
            (AmdIntrinsic::NextSeed, _) => Err(Misfit::Types),
        }
    }

    /// An argument that must be a constant below `end`.
    fn option(&self, arg: &Values, end: u32) -> Built<u8> {
        match self.constant(dword(arg)?) {
            Some(value) if value < end.into() => Ok(value as u8),
            Some(_) => Err(Misfit::Other(
                "has an option that is out of range",
                "see AMD's guide to the chip",
            )),
            None => Err(Misfit::Other(
                "has an argument that must be a constant and is not",
                "make it one",
            )),
        }
    }

    fn flag(&self, arg: &Values) -> Built<bool> {
        self.option(arg, 2).map(|bit| bit == 1)
    }

    fn named_product(&mut self, NamedProduct(named): NamedProduct, args: &[Values]) -> Built {
        let mut matrix = Matrix::new(named);
        let (matrices, rest) = match (named.has_signs(), args) {
            (true, [signs_a, a, signs_b, b, c, rest @ .., clamps]) => {
                matrix.unsigned = [!self.flag(signs_a)?, !self.flag(signs_b)?];
                matrix.saturates = self.flag(clamps)?;
                ([a, b, c], rest)
            }
            (false, [a, b, c, rest @ ..]) => ([a, b, c], rest),
            _ => return Err(Misfit::Types),
        };
        let (mut sizes, mut extras) = (matrices.map(|dwords| dwords.len()), Values::new());
        match (named.core, named.kind, rest) {
            (MatrixCore::Mfma, ProductKind::Dense, [cbsz, abid, blgp]) => {
                let [cbsz, abid, blgp] = [cbsz, abid, blgp].map(|it| self.option(it, 256));
                matrix.broadcasts = Broadcasts { cbsz: cbsz?, abid: abid?, blgp: blgp? };
            }
            (MatrixCore::Mfma, ProductKind::Sparse, [indices, cbsz, abid]) => {
                let (is_fixed, set) = (self.option(cbsz, 8)? % 4 != 0, self.option(abid, 16)?);
                matrix.part = if is_fixed { 0 } else { set % named.index_sets().max(1) as u8 };
                extras.push(dword(indices)?);
            }
            (_, ProductKind::Scaled, [cbsz, blgp, byte_a, scale_a, byte_b, scale_b]) => {
                let codes = Broadcasts {
                    cbsz: self.option(cbsz, 5)?,
                    abid: 0,
                    blgp: self.option(blgp, 5)?,
                };
                matrix.product = named.with_formats(codes).ok_or(Misfit::Types)?;
                // A factor may come in a vector that is longer than its format needs.
                for (size, needed) in sizes.iter_mut().zip(matrix.product.factor_dwords()) {
                    *size = (*size).min(needed as usize);
                }
                extras.extend([dword(scale_a)?, dword(scale_b)?]);
                matrix.part = self.option(byte_a, 4)? + 4 * self.option(byte_b, 4)?;
                // Two zeros are how LLVM is asked for the instruction without scales.
                if extras.iter().all(|&scale| self.constant(scale) == Some(0)) {
                    (matrix.product.kind, matrix.part) = (ProductKind::Dense, 0);
                    extras.clear();
                }
            }
            (MatrixCore::Wmma, ProductKind::Sparse, [indices]) => extras.push(dword(indices)?),
            (MatrixCore::Wmma, ProductKind::Dense, []) if named.sums.bits() == 32 => {}
            (MatrixCore::Wmma, ProductKind::Dense, [half]) if named.sums.bits() == 16 => {
                matrix.part = self.flag(half)?.into();
            }
            _ => return Err(Misfit::Types),
        }
        matrix.product = NamedProduct(matrix.product).with_dwords(sizes).ok_or(Misfit::Types)?;
        let MatrixProduct { core, kind, sums, .. } = matrix.product;
        if (core, kind) == (MatrixCore::Wmma, ProductKind::Dense) {
            matrix.part = 0;
        }
        if sums == MatrixElement::F64 {
            matrix.broadcasts = Broadcasts { cbsz: 0, abid: 0, ..matrix.broadcasts };
        }
        if !matrix.broadcasts.suit(matrix.product) {
            let remedy = "keep `abid` below `2^cbsz`, that within its blocks, and `blgp` below 8";
            return Err(Misfit::Other("broadcasts a block that it does not have", remedy));
        }
        let own = matrices.into_iter().zip(sizes).flat_map(|(dwords, size)| &dwords[..size]);
        let mut dwords: Values = own.copied().chain(extras).collect();
        let owner = self.matrix_on_any_chip(matrix, &mut dwords);
        Ok(self.results(owner).collect())
    }

    fn named_dot(&mut self, mut dot: Dot, has_flags: bool, args: &[Values]) -> Built {
        let (operands, rest) = match (has_flags, args) {
            (true, [signs_a, a, signs_b, b, c, rest @ ..]) => {
                dot.unsigned = [!self.flag(signs_a)?, !self.flag(signs_b)?, false];
                ([a, b, c], rest)
            }
            (false, [a, b, c, rest @ ..]) => ([a, b, c], rest),
            _ => return Err(Misfit::Types),
        };
        let operands: Values = operands.into_iter().map(dword).collect::<Built<_>>()?;
        let plain = self.compound(Compound::Dot(dot), &operands);
        let sum = match (dot.can_clamp(), rest) {
            (false, []) => plain,
            // The device library's functions take the flag as a variable.
            (true, [clamps]) => {
                let clamps = self.compare_int(Predicate::NE, dword(clamps)?, 0);
                let clamped = self.compound(Compound::Dot(Dot { clamps: true, ..dot }), &operands);
                self.select(clamps, clamped, plain)
            }
            _ => return Err(Misfit::Types),
        };
        Ok(Values::from_elem(sum, 1))
    }

    fn named_recode(&mut self, recode: Recode, mut args: &[Values]) -> Built {
        let writes_half = !recode.narrows() && recode.count == 1 && recode.wide.bits() == 16;
        let (mut old, mut half, mut field) = (None, 0, 0);
        if writes_half {
            half = self.option(args.split_off_last().ok_or(Misfit::Types)?, 2)?;
        }
        if recode.fields() > 1 {
            field = self.option(args.split_off_last().ok_or(Misfit::Types)?, recode.fields())?;
        }
        if recode.inserts() || writes_half {
            let own = if recode.is_scaled { args.split_off_first() } else { args.split_off_last() };
            old = Some(dword(own.ok_or(Misfit::Types)?)?);
        }
        let (count, operands) = (recode.dwords()[0] as usize, recode.value_operands());
        let (values, others) = args.split_at_checked(operands).ok_or(Misfit::Types)?;
        if others.len() != recode.other_operands()
            || values.iter().any(|it| it.len() * operands != count)
        {
            return Err(Misfit::Types);
        }
        let values = (0..count).map(|i| Ok(values[i % operands][i / operands]));
        let mut args: Values = values.chain(others.iter().map(dword)).collect::<Built<_>>()?;
        args.extend(old.filter(|_| recode.inserts()));
        let mut dwords = self.recode(recode, field, &args);
        if let Some(old) = old.filter(|_| writes_half) {
            let mut halves = [0, 1].map(|i| self.field(old, Type::F16, i));
            halves[usize::from(half)] = self.field(dwords[0], Type::F16, 0);
            dwords[0] = self.word_of(&halves);
        }
        Ok(dwords)
    }
}
