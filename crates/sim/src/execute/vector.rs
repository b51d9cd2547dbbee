//! The vector unit's way from registers to arithmetic and back: halves, signs, SDWA, DPP and pairs.

use wavelift_isa::Op::{self, *};
use wavelift_isa::{
    Extension, Flag, Format, Inst, Modifiers, Operand, SdwaSelect, SdwaUnused, Type,
};
use wavelift_target::Chip;

use super::Executor;
use super::cross_lane::permute_source;
use crate::alu::{Lanes, Operation, Results, Sources, field, lanes, signed_field, width};
use crate::generation::Generation;

/// An operation, and how its operands lie in their registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Alu {
    pub(super) operation: Operation,
    layout: Layout,
}

#[derive(Clone, Copy, Debug)]
enum Layout {
    /// One value in each operand. A 16-bit one is the half that `op_sel` names.
    Single { op_sel: u8, keeps_other_half: bool },
    /// The operation is done on both halves of each operand.
    Pair,
    /// A dot product: the halves of a source are chosen as for a pair, and used together.
    Dot,
}

/// The instruction that a packed one does twice.
fn element(op: Op) -> Option<Op> {
    Some(match op {
        VPkMadI16 => VMadI16,
        VPkMadU16 => VMadU16,
        VPkMulLoU16 => VMulLoU16,
        VPkAddI16 => VAddNcI16,
        VPkSubI16 => VSubNcI16,
        VPkAddU16 => VAddNcU16,
        VPkSubU16 => VSubNcU16,
        VPkLshlrevB16 => VLshlrevB16,
        VPkLshrrevB16 => VLshrrevB16,
        VPkAshrrevI16 => VAshrrevI16,
        VPkMaxI16 => VMaxI16,
        VPkMinI16 => VMinI16,
        VPkMaxU16 => VMaxU16,
        VPkMinU16 => VMinU16,
        VPkFmaF16 | VPkFmacF16 => VFmaF16,
        VPkAddF16 => VAddF16,
        VPkMulF16 => VMulF16,
        VPkMinF16 => VMinF16,
        VPkMaxF16 => VMaxF16,
        VPkMinimumF16 => VMinimumF16,
        VPkMaximumF16 => VMaximumF16,
        VPkMinimum3F16 => VMinimum3F16,
        VPkMaximum3F16 => VMaximum3F16,
        VPkFmaF32 => VFmaF32,
        VPkMulF32 => VMulF32,
        VPkAddF32 => VAddF32,
        _ => return None,
    })
}

impl Alu {
    /// The arithmetic of `inst`, unless it moves values between lanes or is a scalar integer one.
    pub fn of(inst: &Inst, chip: &Chip) -> Option<Alu> {
        let (op, info) = (inst.op, inst.op.info());
        if let Some(element) = element(op) {
            return Some(Alu { operation: Operation::of(element)?, layout: Layout::Pair });
        }
        let mut operation = Operation::of(op)?;
        if info.format.is_salu() && info.comparison.is_some() && !operation.src[0].is_float() {
            return None;
        }
        let is_mixed = operation.src[0] == Type::Mixed;
        if info.format == Format::Packed && !is_mixed {
            return Some(Alu { operation, layout: Layout::Dot });
        }
        for (i, ty) in operation.src.iter_mut().enumerate().filter(|_| is_mixed) {
            *ty = if inst.modifiers.op_sel_hi >> i & 1 != 0 { Type::F16 } else { Type::F32 };
        }
        let mut op_sel = inst.modifiers.op_sel;
        if matches!(op, VFmaMixhiF16 | VMadMixhiF16) {
            op_sel |= Modifiers::DST_HIGH;
        }
        // The instructions that gfx9 inherited zero the high half, except these three.
        let keeps_other_half = !Generation::of(chip).zeroes_high_half
            || is_mixed
            || op.can_select_halves(chip)
            || matches!(op, VMacF16 | VMadakF16 | VMadmkF16);
        Some(Alu { operation, layout: Layout::Single { op_sel, keeps_other_half } })
    }
}

/// The first bit and the width of a part of a register.
fn part(select: SdwaSelect) -> (u64, u64) {
    [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)][select as usize]
}

fn update(values: &mut Lanes, change: impl Fn(u64) -> u64) {
    values.iter_mut().for_each(|value| *value = change(*value));
}

impl Executor<'_> {
    pub(super) fn vector(&mut self, inst: &Inst, alu: &Alu) {
        let (results, enabled) = self.compute(inst, alu);
        self.write_results(inst, alu, &results, enabled);
    }

    /// Both halves read before either writes.
    pub(super) fn dual(&mut self, x: (&Inst, &Alu), y: (&Inst, &Alu)) {
        let (results, enabled) = self.compute(x.0, x.1);
        self.vector(y.0, y.1);
        self.write_results(x.0, x.1, &results, enabled);
    }

    /// The results, and the lanes that write them.
    fn compute(&self, inst: &Inst, Alu { operation, layout }: &Alu) -> (Results, u64) {
        let (registers, info) = (&self.wave.registers, inst.op.info());
        let mut sources = Sources {
            values: [[0; 64]; 3],
            flags: registers.scalar(inst.src[3], Type::Mask),
            enabled: if info.has(Flag::IgnoresExec) { 1 } else { registers.exec() },
        };
        let count = operation.arity;
        for (i, slot) in info.src[..3].iter().flatten().enumerate() {
            let ty = if slot.ty == Type::Mixed { operation.src[i] } else { slot.ty };
            registers.read(inst.src[i], ty, &mut sources.values[i]);
        }
        if matches!(inst.extension, Extension::Dpp16(_) | Extension::Dpp8(_)) {
            sources.enabled = permute_source(inst.extension, registers, &mut sources.values[0]);
        }

        let apply = |sources: &Sources| {
            operation.apply(inst, registers.mode, self.job.options.seed, sources)
        };
        let results = match *layout {
            Layout::Single { op_sel, .. } => {
                for (i, values) in sources.values[..count].iter_mut().enumerate() {
                    prepare_single(inst, i, operation.src[i], op_sel, values);
                }
                apply(&sources)
            }
            Layout::Pair => {
                let bits = width(operation.dst);
                let [mut low, high] = [false, true].map(|high| {
                    let mut half = Sources { ..sources };
                    for (i, values) in half.values[..count].iter_mut().enumerate() {
                        update(values, self.half_of_pair(inst, i, high, operation.src[i]));
                    }
                    apply(&half)
                });
                for (low, high) in low.values.iter_mut().zip(high.values) {
                    *low = field(*low, 0, bits.into()) | high << bits;
                }
                low
            }
            Layout::Dot => {
                for (i, values) in sources.values[..count].iter_mut().enumerate() {
                    let ty = match operation.src[i] {
                        Type::PkB16 => Type::B16,
                        Type::PkF16 | Type::PkBf16 => Type::F16,
                        Type::F32 => {
                            prepare_single(inst, i, Type::F32, 0, values);
                            continue;
                        }
                        _ => continue,
                    };
                    let [low, high] =
                        [false, true].map(|high| self.half_of_pair(inst, i, high, ty));
                    update(values, |pair| low(pair) | high(pair) << 16);
                }
                apply(&sources)
            }
        };
        (results, sources.enabled)
    }

    /// What the low or the high operation takes from packed source `i`, whose halves are of `ty`.
    fn half_of_pair(&self, inst: &Inst, i: usize, high: bool, ty: Type) -> impl Fn(u64) -> u64 {
        let Modifiers { op_sel, op_sel_hi, neg, neg_hi, .. } = inst.modifiers;
        let (selects, negates) = if high { (op_sel_hi, neg_hi) } else { (op_sel, neg) };
        let upper = match inst.op.format() {
            Format::Packed => selects >> i & 1 != 0,
            // `v_pk_fmac_f16` has no selectors.
            _ => {
                let repeats = self.job.generation.repeats_packed_constant;
                high && !(repeats && matches!(inst.src[i], Operand::Int(_) | Operand::Float(_)))
            }
        };
        let bits = u64::from(width(ty));
        let sign = u64::from(ty.is_float() && negates >> i & 1 != 0) << (bits - 1);
        move |pair| field(pair, if upper { bits } else { 0 }, bits) ^ sign
    }

    fn write_results(&mut self, inst: &Inst, alu: &Alu, results: &Results, enabled: u64) {
        let registers = &mut self.wave.registers;
        let (dst, ty) = (inst.dst[0], inst.op.info().dst[0].map_or(Type::B32, |slot| slot.ty));
        match (inst.extension, alu.layout) {
            _ if ty == Type::Mask => registers.set_scalar(dst, ty, results.flags),
            _ if !dst.is_vector() => registers.set_scalar(dst, ty, results.values[0]),
            (Extension::Sdwa(sdwa), _) => {
                let (at, bits) = part(sdwa.dst);
                let row = &mut registers.rows_mut(dst)[0];
                for lane in lanes(enabled) {
                    let value = field(results.values[lane], 0, bits.min(width(ty).into()));
                    let place = field(u64::MAX, 0, bits) << at;
                    row[lane] = match sdwa.unused {
                        SdwaUnused::Pad => value << at,
                        SdwaUnused::Sext => (signed_field(value as i64, 0, bits) << at) as u64,
                        SdwaUnused::Preserve => u64::from(row[lane]) & !place | value << at,
                    } as u32;
                }
            }
            (_, Layout::Single { op_sel, keeps_other_half }) if ty.is_16_bit() => {
                let at = if op_sel & Modifiers::DST_HIGH != 0 { 16 } else { 0 };
                let kept = if keeps_other_half { 0xffff_0000_u32 >> at } else { 0 };
                let row = &mut registers.rows_mut(dst)[0];
                for lane in lanes(enabled) {
                    row[lane] = row[lane] & kept | (results.values[lane] as u32 & 0xffff) << at;
                }
            }
            _ => registers.write(dst, ty, &results.values, enabled),
        }
        registers.set_scalar(inst.dst[1], Type::Mask, results.flags);
        if inst.op.has(Flag::WritesExec) {
            registers.set_scalar(Operand::EXEC, Type::Mask, results.flags);
        }
    }
}

/// Takes the part of source `i` that the instruction names, and applies `abs` and `neg`.
fn prepare_single(inst: &Inst, i: usize, ty: Type, op_sel: u8, values: &mut Lanes) {
    if let (Extension::Sdwa(sdwa), 0 | 1) = (inst.extension, i) {
        let (at, bits) = part(sdwa.src[i]);
        update(values, |word| match sdwa.sext[i] {
            true => signed_field(word as i64, at, bits) as u32 as u64,
            false => field(word, at, bits),
        });
    }
    if ty.is_16_bit() {
        let at = 16 * (op_sel >> i & 1);
        update(values, |word| word >> at & 0xffff);
    }
    let [abs, neg] = [inst.modifiers.abs, inst.modifiers.neg].map(|mask| u64::from(mask >> i & 1));
    if abs | neg != 0 {
        let sign = width(ty) - 1;
        update(values, |bits| bits & !(abs << sign) ^ neg << sign);
    }
}
