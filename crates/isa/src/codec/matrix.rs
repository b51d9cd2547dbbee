//! Matrix instructions. They are VOP3P, but MFMA gives most of its modifier bits other meanings.

use wavelift_target::{
    Broadcasts, Chip, Encoding, Feature, MatrixCore, MatrixElement, MatrixProduct, ProductKind,
};

use super::error::{Illegal, Kinds, Place};
use super::family::SCALES;
use super::layout::{Encoded, long, mfma};
use super::operand::code;
use crate::inst::usual_op_sel_hi;
use crate::{Extension, Format, InlineFloat, Inst, Modifiers, Op, Operand};

fn is_accumulator(operand: Operand) -> bool {
    matches!(operand, Operand::Agpr(_))
}

/// What may stand for A or B, and for C or D.
pub(super) fn register_files(product: MatrixProduct, chip: &Chip) -> [Kinds; 2] {
    match product.core {
        MatrixCore::Mfma if chip.has(Feature::UnifiedRegisters) => [Kinds::VGPR | Kinds::AGPR; 2],
        MatrixCore::Mfma => [Kinds::VGPR | Kinds::AGPR, Kinds::AGPR],
        _ => [Kinds::VGPR; 2],
    }
}

/// The rules beyond the kind of each operand.
pub(super) fn check(inst: &Inst, product: MatrixProduct) -> Result<(), Illegal> {
    let Modifiers { neg, op_sel, op_sel_hi, clamp, .. } = inst.modifiers;
    let mut allowed = Modifiers { op_sel_hi: usual_op_sel_hi(inst.op), ..Modifiers::default() };
    if product.has_signs() {
        // Here `neg` says that a factor is signed.
        (allowed.neg, allowed.clamp) = (neg & 0b11, clamp);
    }
    match (product.kind, inst.extension) {
        (ProductKind::Scaled, Extension::Scales(_)) => {
            (allowed.op_sel, allowed.op_sel_hi) = (op_sel & 0b11, op_sel_hi & 0b11);
        }
        (ProductKind::Scaled, _) => return Err(Illegal::Lacks("a form without scales")),
        (_, extension) if extension != Extension::None => return Err(Illegal::Lacks("DPP")),
        (ProductKind::Sparse, _) if product.core == MatrixCore::Wmma => {
            allowed.op_sel = op_sel & (product.index_sets() - 1) as u8;
        }
        _ if product.sum_pitch() != product.sums.bits() => allowed.op_sel = op_sel & 0b100,
        _ => {}
    }
    let fields = Broadcasts::unpack(inst.imm);
    let has_formats = fields.abid == 0 && product.with_formats(fields).is_some();
    if product.mixes_formats() && !has_formats || product.is_sparse() && fields.blgp != 0 {
        return Err(Illegal::Lacks("this `cbsz`, `abid` and `blgp`"));
    }
    if inst.modifiers != allowed {
        return Err(Illegal::Lacks("these modifiers"));
    }
    // LLVM is unsure what an inline float means to the others.
    let takes_floats = product.core == MatrixCore::Mfma
        || (product.factors[0], product.sums) == (MatrixElement::F16, MatrixElement::F32);
    let (sums, width) = (Place::Src(2), product.sum_dwords());
    match (inst.dst[0], inst.src[product.addend()]) {
        (Operand::Vgpr(d), Operand::Vgpr(c)) | (Operand::Agpr(d), Operand::Agpr(c)) => {
            let partly = (1..width).contains(&d.abs_diff(c).into());
            if partly && width > 4 && product.core == MatrixCore::Mfma {
                return Err(Illegal::MustBe(sums, "the destination, or apart from it"));
            }
        }
        (_, c) if c.is_vector() => return Err(Illegal::MustBe(sums, "in the destination's file")),
        (_, Operand::Float(_)) if !takes_floats => {
            return Err(Illegal::MustBe(sums, "something other than a float"));
        }
        (_, Operand::Float(InlineFloat::InverseTwoPi)) if product.core != MatrixCore::Mfma => {
            return Err(Illegal::MustBe(sums, "something other than 1/2π"));
        }
        _ => {}
    }
    Ok(())
}

pub(super) fn pack_mfma(inst: &Inst, opcode: u16, chip: &Chip) -> Encoded {
    let mut out = Encoded::new(long::prefix(Format::Packed, Encoding::Gfx9), 2);
    out.put(long::OPCODE, opcode);
    out.put(long::DST, code(inst.dst[0], chip.encoding));
    for (field, source) in long::SRC.into_iter().zip(inst.src) {
        out.put(field, code(source, chip.encoding));
    }
    for (field, factor) in mfma::FACTOR_IS_ACCUMULATOR.into_iter().zip(inst.src) {
        out.put(field, is_accumulator(factor));
    }
    let names_file = chip.has(Feature::UnifiedRegisters);
    out.put(mfma::SUMS_ARE_ACCUMULATORS, names_file && is_accumulator(inst.dst[0]));
    let Broadcasts { cbsz, abid, blgp } = Broadcasts::unpack(inst.imm);
    for (field, value) in mfma::BROADCASTS.into_iter().zip([cbsz, abid, blgp]) {
        out.put(field, value);
    }
    let Some(scales) = inst.scales() else { return out };
    out.put(mfma::BROADCASTS[1], true);
    let mut whole = Encoded::new(SCALES << 16, 2);
    whole.put(long::PACKED_OP_SEL, inst.modifiers.op_sel);
    for (i, scale) in scales.into_iter().enumerate() {
        whole.put(long::SRC[i], code(scale, chip.encoding));
        whole.put(long::OP_SEL_HI[i], inst.modifiers.op_sel_hi >> i);
    }
    out.iter().for_each(|&word| whole.push(word));
    whole
}

/// The scaled product that the dwords `prefix` make of the unscaled one after them.
pub(super) fn unpack_scales(mut inst: Inst, prefix: Encoded) -> Option<Inst> {
    inst.op = match inst.op {
        Op::VMfma16x16x128F8f6f4 => Op::VMfmaScale16x16x128F8f6f4,
        Op::VMfma32x32x64F8f6f4 => Op::VMfmaScale32x32x64F8f6f4,
        _ => return None,
    };
    inst.extension = Extension::Scales([0, 1].map(|i| prefix.get(long::SRC[i]) as u8));
    inst.modifiers.op_sel = prefix.get(long::PACKED_OP_SEL) as u8;
    inst.modifiers.op_sel_hi = (0..2).map(|i| (prefix.get(long::OP_SEL_HI[i]) as u8) << i).sum();
    Some(inst.with_imm(Broadcasts { abid: 0, ..Broadcasts::unpack(inst.imm) }.pack()))
}

/// Completes an MFMA whose operands have been read as if all registers were VGPRs.
pub(super) fn unpack_mfma(mut inst: Inst, bits: Encoded, chip: &Chip) -> Inst {
    let sums = bits.is_set(mfma::SUMS_ARE_ACCUMULATORS) || !chip.has(Feature::UnifiedRegisters);
    let [a, b] = mfma::FACTOR_IS_ACCUMULATOR.map(|field| bits.is_set(field));
    let is_sparse = inst.op.info().matrix.is_some_and(MatrixProduct::is_sparse);
    let files = [a, b, sums && !is_sparse, sums, sums];
    for (operand, moves) in inst.src.iter_mut().chain(&mut inst.dst).zip(files) {
        if let (Operand::Vgpr(number), true) = (*operand, moves) {
            *operand = Operand::Agpr(number);
        }
    }
    let [cbsz, abid, blgp] = mfma::BROADCASTS.map(|field| bits.get(field) as u8);
    inst.with_imm(Broadcasts { cbsz, abid, blgp }.pack())
}
