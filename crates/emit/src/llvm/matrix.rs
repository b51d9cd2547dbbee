//! Matrix products, dot products and conversions of narrow floats, as calls of LLVM's intrinsics.

use wavelift_kir::{
    Compound, Kernel, Matrix, Op, Optimisation, Rebuilder, RecodeArgs, Recoding, Type, Uses, Value,
};
use wavelift_llvm::CastOp;
use wavelift_target::MatrixElement::{self, *};
use wavelift_target::{Broadcasts, Chip, Dot, MatrixCore, MatrixProduct, ProductKind};

use super::function::Function;
use super::operand::{Operand, Ty};

/// `kernel` with arithmetic for the dot products and conversions that `chip` lacks, if it has any.
pub(super) fn for_chip(kernel: &Kernel, chip: &Chip) -> Option<Kernel> {
    let packed = |value| match kernel.op(value) {
        Op::Compound(op @ (Compound::Dot(_) | Compound::Recode(_))) => Some(op),
        _ => None,
    };
    kernel.order().iter().find_map(|&value| packed(value))?;
    let mut b =
        Rebuilder::new(kernel, Uses::of(kernel), kernel.signature.clone(), Optimisation::Full);
    while let Some(value) = b.next_instruction() {
        let Some(op) = packed(value) else {
            b.copy(value);
            continue;
        };
        let args = b.rebuilt_args(value);
        let new = b.compound_on(chip, op, &args);
        b.bind(value, new);
    }
    Some(b.finish())
}

/// So many dwords as floats, or else as `I32`s.
fn plainly(element: MatrixElement, dwords: usize) -> Ty {
    let ty = Type::of_element(element).unwrap_or(Type::I32);
    Ty::several(32 * dwords as u32 / ty.bits(), ty)
}

/// The type in which the intrinsic of `product` takes so many dwords of `element`.
fn carrier(product: MatrixProduct, element: MatrixElement, dwords: usize) -> Ty {
    let on_cdna = product.core == MatrixCore::Mfma;
    match element {
        I8 | Narrow(_) if on_cdna && dwords == 2 && !product.is_sparse() => Type::I64.into(),
        Bf16 if !on_cdna || product.factor_dwords()[0] < 4 => {
            Ty::several(2 * dwords as u32, Type::I16)
        }
        _ => plainly(element, dwords),
    }
}

fn flag(is_set: bool) -> Operand {
    Operand::constant(Type::I1, is_set.into())
}

fn number(value: u8) -> Operand {
    Operand::i32(value.into())
}

impl Function<'_> {
    fn dwords(&mut self, value: Value) -> Vec<Operand> {
        let args = self.kernel.args(value).iter();
        args.map(|&arg| self.cast(CastOp::Bitcast, self.operand(arg), Type::I32)).collect()
    }

    fn gathered(&mut self, dwords: &[Operand], ty: Ty) -> Operand {
        let whole = match *dwords {
            [only] => only,
            _ => self.vector_of(Ty::several(dwords.len() as u32, Type::I32), dwords.to_vec()),
        };
        self.cast(CastOp::Bitcast, whole, ty)
    }

    /// The 16-bit float in the low half of a dword, or else all that is in it.
    fn low_float(&mut self, dword: Operand, element: MatrixElement) -> Operand {
        let all = self.gathered(&[dword], plainly(element, 1));
        if element.bits() == 16 { self.element(all, 0) } else { all }
    }

    pub(super) fn matrix(&mut self, value: Value, matrix: Matrix) {
        let (product, dwords) = (matrix.product, self.dwords(value));
        let [a, b, c, extras] = matrix.split(&dwords);
        let [a, b, c] = [(a, product.factors[0]), (b, product.factors[1]), (c, product.sums)].map(
            |(dwords, element)| self.gathered(dwords, carrier(product, element, dwords.len())),
        );
        let mut args = vec![a, b, c];
        let Broadcasts { cbsz, abid, blgp } = product.format_codes().unwrap_or(matrix.broadcasts);
        match (product.core, product.kind) {
            _ if product.mixes_formats() => {
                args.extend([cbsz, blgp].map(number));
                for (i, byte) in matrix.scale_bytes().into_iter().enumerate() {
                    // Two zeros would ask for no scales, so another byte is set.
                    let scale = match extras.get(i) {
                        Some(scale) if scale.is_zero() => Operand::i32(1 << (8 * (byte ^ 1))),
                        given => given.copied().unwrap_or(number(0)),
                    };
                    args.extend([number(byte), scale]);
                }
            }
            (MatrixCore::Mfma, ProductKind::Sparse) => {
                args.extend([extras[0], number(0), number(matrix.part)])
            }
            (MatrixCore::Mfma, _) => args.extend([cbsz, abid, blgp].map(number)),
            (_, ProductKind::Sparse) if product.index_sets() == 1 => args.push(extras[0]),
            (_, ProductKind::Sparse) => {
                let sets = self.gathered(extras, Ty::several(2, Type::I16));
                args.push(self.element(sets, matrix.part.into()));
            }
            _ if product.sums.bits() == 16 => args.push(flag(matrix.part == 1)),
            _ => {}
        }
        if product.has_signs() {
            args.insert(0, flag(!matrix.unsigned[0]));
            args.insert(2, flag(!matrix.unsigned[1]));
            args.push(flag(matrix.saturates));
        }
        let mut name = format!("amdgcn.{}", product.intrinsic());
        if product.mixes_formats() {
            name += &format!(".{}.{}", a.ty.suffix(), b.ty.suffix());
        }
        let sums = self.call(c.ty, &name, &args);
        let sums = self.cast(CastOp::Bitcast, sums, Ty::several(product.sum_dwords(), Type::I32));
        for (i, result) in self.live_results(value) {
            let dword = self.element(sums, i as u32);
            let dword = self.cast(CastOp::Bitcast, dword, self.kernel.ty(result));
            self.define(result, dword);
        }
    }

    pub(super) fn dot(&mut self, value: Value, dot: Dot) -> Operand {
        let (dwords, mut args) = (self.dwords(value), Vec::new());
        let name = dot.intrinsic();
        for (i, element) in dot.factors.into_iter().enumerate() {
            args.extend(name.starts_with("su").then_some(flag(!dot.unsigned[i])));
            let ty = if element == I16 { Ty::several(2, Type::I16) } else { plainly(element, 1) };
            args.push(self.gathered(&dwords[i..=i], ty));
        }
        let addend = self.low_float(dwords[2], dot.sum);
        args.push(addend);
        args.extend(dot.can_clamp().then_some(flag(dot.clamps)));
        let sum = self.call(addend.ty, &format!("amdgcn.{name}"), &args);
        if dot.sum.bits() == 32 {
            return self.cast(CastOp::Bitcast, sum, Type::I32);
        }
        let bits = self.cast(CastOp::Bitcast, sum, Type::I16);
        self.cast(CastOp::ZExt, bits, Type::I32)
    }

    /// Each dword of a result has a call of its own, and LLVM shares them.
    pub(super) fn recode(&mut self, value: Value, recoding: Recoding) -> Operand {
        let (recode, dwords) = (recoding.recode, self.dwords(value));
        let RecodeArgs { values, seed, scale, old } = recoding.split(&dwords);
        let (operands, written) = (recode.value_operands(), recode.dwords()[1] as usize);
        let mut args = Vec::new();
        for i in 0..operands {
            let own: Vec<Operand> = values[i..].iter().copied().step_by(operands).collect();
            args.push(match (recode.narrows(), recode.count) {
                (true, 1) => self.low_float(own[0], recode.wide),
                (true, _) => self.gathered(&own, plainly(recode.wide, own.len())),
                (false, _) => self.gathered(&own, plainly(I32, own.len())),
            });
        }
        args.extend(seed);
        args.extend(scale.map(|bits| self.cast(CastOp::Bitcast, bits, Type::F32)));
        let result = match (recode.narrows(), recode.fields()) {
            (true, 2) if recode.is_scaled => Ty::several(2, Type::I16),
            (true, _) => plainly(I32, written),
            (false, _) => plainly(recode.wide, written),
        };
        let writes_half = !recode.narrows() && recode.count == 1 && recode.wide == F16;
        if recode.inserts() || writes_half {
            let old = self.gathered(&[old.unwrap_or(number(0))], result);
            args.insert(if recode.is_scaled { 0 } else { args.len() }, old);
        }
        match recode.fields() {
            1 => {}
            2 => args.push(flag(recoding.field == 1)),
            _ => args.push(number(recoding.field)),
        }
        args.extend(writes_half.then_some(flag(false)));
        let all = self.call(result, &format!("amdgcn.{}", recode.intrinsic()), &args);
        let all = self.cast(CastOp::Bitcast, all, plainly(I32, written));
        if written == 1 { all } else { self.element(all, recoding.dword.into()) }
    }
}
