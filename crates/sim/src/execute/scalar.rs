//! The scalar unit's arithmetic.

use wavelift_isa::Op::{self, *};
use wavelift_isa::{Domain, Flag, Format, Inst, Operand, Type};

use super::{Alu, Executor};
use crate::alu::{Sources, field, position, signed_field, width};

impl Executor<'_> {
    fn scalar_source(&self, inst: &Inst, i: usize) -> u64 {
        inst.op.info().src[i].map_or(0, |slot| self.wave.registers.scalar(inst.src[i], slot.ty))
    }

    /// Float arithmetic is that of one lane of the vector unit.
    pub(super) fn scalar_float(&mut self, inst: &Inst, alu: &Alu) {
        let values = [0, 1, 2].map(|i| [self.scalar_source(inst, i); 64]);
        let sources = Sources { values, flags: 0, enabled: 1 };
        let registers = &mut self.wave.registers;
        let results = alu.operation.apply(inst, registers.mode, self.job.options.seed, &sources);
        registers.set_scalar(inst.dst[0], alu.operation.dst, results.values[0]);
        if inst.op.has(Flag::WritesScc) {
            registers.scc = results.flags != 0;
        }
    }

    /// Runs an integer instruction. Returns false if `inst` is not one.
    pub(super) fn scalar(&mut self, inst: &Inst) -> bool {
        let (op, info) = (inst.op, inst.op.info());
        if info.format == Format::Sopp {
            return false;
        }
        let a = self.scalar_source(inst, 0);
        let b = match info.format {
            Format::Sopk => (inst.imm as u32).into(),
            _ => self.scalar_source(inst, 1),
        };
        let registers = &mut self.wave.registers;
        if let Some(comparison) = info.comparison {
            let ordering = match comparison.domain {
                Domain::Signed => (a as i32).cmp(&(b as i32)),
                _ => a.cmp(&b),
            };
            registers.scc = comparison.condition.holds(Some(ordering));
            return true;
        }

        let ty = info.dst[0].map_or(Type::B32, |slot| slot.ty);
        let mask = u64::MAX >> (64 - width(ty));
        if info.has(Flag::WritesExec) {
            let old = registers.scalar(Operand::EXEC, ty);
            let Some(new) = logic(op, a, old).map(|new| new & mask) else { return false };
            let writes_new = matches!(
                op,
                SAndNot0WrexecB32 | SAndNot0WrexecB64 | SAndNot1WrexecB32 | SAndNot1WrexecB64
            );
            registers.set_scalar(inst.dst[0], ty, if writes_new { new } else { old });
            registers.set_scalar(Operand::EXEC, ty, new);
            registers.scc = new != 0;
            return true;
        }

        let old = registers.scalar(inst.dst[0], ty);
        let bits = info.src[0].map_or(32, |slot| width(slot.ty));
        let result = with_condition(op, a, b, registers.scc).or_else(|| {
            let value = logic(op, a, b)
                .or_else(|| moves(op, a, b, old, registers.scc))
                .or_else(|| bit_fields(op, a, b, bits))?;
            Some((value, value & mask != 0))
        });
        let Some((value, scc)) = result else { return false };
        registers.set_scalar(inst.dst[0], ty, value);
        if info.has(Flag::WritesScc) {
            registers.scc = scc;
        }
        true
    }
}

/// The instructions whose `scc` is something other than "the result is not zero".
fn with_condition(op: Op, a: u64, b: u64, scc: bool) -> Option<(u64, bool)> {
    let carrying = |exact: u64| (exact, exact >> 32 != 0);
    let overflowing = |(value, overflow): (i32, bool)| (value as u64, overflow);
    let choosing = |first: bool| (if first { a } else { b }, first);
    let (x, y) = (a as i32, b as i32);
    Some(match op {
        SAddU32 => carrying(a + b),
        SAddcU32 => carrying(a + b + u64::from(scc)),
        SSubU32 => carrying(a.wrapping_sub(b)),
        SSubbU32 => carrying(a.wrapping_sub(b + u64::from(scc))),
        SAddI32 | SAddkI32 => overflowing(x.overflowing_add(y)),
        SSubI32 => overflowing(x.overflowing_sub(y)),
        SLshl1AddU32 => carrying((a << 1) + b),
        SLshl2AddU32 => carrying((a << 2) + b),
        SLshl3AddU32 => carrying((a << 3) + b),
        SLshl4AddU32 => carrying((a << 4) + b),
        SMinI32 => choosing(x < y),
        SMinU32 => choosing(a < b),
        SMaxI32 => choosing(x > y),
        SMaxU32 => choosing(a > b),
        SBitcmp0B32 => (0, a >> (b & 31) & 1 == 0),
        SBitcmp1B32 => (0, a >> (b & 31) & 1 == 1),
        SBitcmp0B64 => (0, a >> (b & 63) & 1 == 0),
        SBitcmp1B64 => (0, a >> (b & 63) & 1 == 1),
        _ => return None,
    })
}

/// In the instructions that write `exec`, `b` is its old value.
fn logic(op: Op, a: u64, b: u64) -> Option<u64> {
    Some(match op {
        SAndB32 | SAndB64 | SAndSaveexecB32 | SAndSaveexecB64 => a & b,
        SOrB32 | SOrB64 | SOrSaveexecB32 | SOrSaveexecB64 => a | b,
        SXorB32 | SXorB64 | SXorSaveexecB32 | SXorSaveexecB64 => a ^ b,
        SNandB32 | SNandB64 | SNandSaveexecB32 | SNandSaveexecB64 => !(a & b),
        SNorB32 | SNorB64 | SNorSaveexecB32 | SNorSaveexecB64 => !(a | b),
        SXnorB32 | SXnorB64 | SXnorSaveexecB32 | SXnorSaveexecB64 => !(a ^ b),
        SAndNot1B32 | SAndNot1B64 | SAndNot1SaveexecB32 | SAndNot1SaveexecB64
        | SAndNot1WrexecB32 | SAndNot1WrexecB64 => a & !b,
        SOrNot1B32 | SOrNot1B64 | SOrNot1SaveexecB32 | SOrNot1SaveexecB64 => a | !b,
        SAndNot0SaveexecB32 | SAndNot0SaveexecB64 | SAndNot0WrexecB32 | SAndNot0WrexecB64 => !a & b,
        SOrNot0SaveexecB32 | SOrNot0SaveexecB64 => !a | b,
        SNotB32 | SNotB64 => !a,
        _ => return None,
    })
}

/// Moves, selections and the arithmetic that has no condition of its own.
fn moves(op: Op, a: u64, b: u64, old: u64, scc: bool) -> Option<u64> {
    let select = |if_set, if_clear| if scc { if_set } else { if_clear };
    let pack = |low: u64, high: u64| low & 0xffff | high << 16;
    Some(match op {
        SMovB32 | SMovB64 | SMovrelsB32 | SMovrelsB64 | SMovreldB32 | SMovreldB64 => a,
        SMovkI32 => b,
        SCselectB32 | SCselectB64 => select(a, b),
        SCmovB32 | SCmovB64 => select(a, old),
        SCmovkI32 => select(b, old),
        SBitset0B32 => old & !(1 << (a & 31)),
        SBitset0B64 => old & !(1 << (a & 63)),
        SBitset1B32 => old | 1 << (a & 31),
        SBitset1B64 => old | 1 << (a & 63),
        SPackLlB32B16 => pack(a, b),
        SPackLhB32B16 => pack(a, b >> 16),
        SPackHlB32B16 => pack(a >> 16, b),
        SPackHhB32B16 => pack(a >> 16, b >> 16),
        SSextI32I8 => a as i8 as u64,
        SSextI32I16 => a as i16 as u64,
        SAbsI32 => (a as i32).unsigned_abs().into(),
        SAbsdiffI32 => (a.wrapping_sub(b) as i32).unsigned_abs().into(),
        SAddNcU64 => a.wrapping_add(b),
        SSubNcU64 => a.wrapping_sub(b),
        SMulI32 | SMulkI32 | SMulU64 => a.wrapping_mul(b),
        SMulHiU32 => (a * b) >> 32,
        SMulHiI32 => ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u64,
        _ => return None,
    })
}

/// Shifts, fields and counts. The first source has `bits` bits.
fn bit_fields(op: Op, a: u64, b: u64, bits: u32) -> Option<u64> {
    let spare = 64 - bits;
    let (top, shift) = (a << spare, b & u64::from(bits - 1));
    let signed = top as i64 >> spare;
    let quads = (0..16).filter(|quad| a >> (4 * quad) & 15 != 0);
    Some(match op {
        SLshlB32 | SLshlB64 => a << shift,
        SLshrB32 | SLshrB64 => a >> shift,
        SAshrI32 | SAshrI64 => (signed >> shift) as u64,
        SBfeU32 | SBfeU64 => field(a, shift, b >> 16 & 127),
        SBfeI32 | SBfeI64 => signed_field(signed, shift, b >> 16 & 127) as u64,
        SBfmB32 => ((1 << (a & 31)) - 1) << (b & 31),
        SBfmB64 => ((1 << (a & 63)) - 1) << (b & 63),
        SBrevB32 | SBrevB64 => top.reverse_bits(),
        SCtzI32B32 | SCtzI32B64 => position(a.trailing_zeros(), bits).into(),
        SFf0I32B32 | SFf0I32B64 => position(a.trailing_ones(), bits).into(),
        SClzI32U32 | SClzI32U64 => position(top.leading_zeros(), bits).into(),
        SClsI32 | SClsI32I64 => position(top.leading_zeros().max(top.leading_ones()), bits).into(),
        SBcnt1I32B32 | SBcnt1I32B64 => a.count_ones().into(),
        SBcnt0I32B32 | SBcnt0I32B64 => (bits - a.count_ones()).into(),
        SQuadmaskB32 | SQuadmaskB64 => quads.map(|quad| 1 << quad).sum(),
        SWqmB32 | SWqmB64 => quads.map(|quad| 15 << (4 * quad)).sum(),
        SBitreplicateB64B32 => (0..32).map(|bit| ((a >> bit & 1) * 3) << (2 * bit)).sum(),
        _ => return None,
    })
}
