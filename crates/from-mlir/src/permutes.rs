//! The lane operations of `amdgpu` and `rocdl`. Where a target lacks one, shuffles stand in for it.

use wavelift_base::Result;
use wavelift_mlir::ops::DppKind;
use wavelift_mlir::{OpKind, key};
use wavelift_target::Permutation;

use crate::Importer;
use wavelift_kir::Binary::{Add, And, LShr, Or, Shl, Sub, Xor};
use wavelift_kir::{Id, Permute, Signedness, Type, Unary, Value, Values};

impl Importer<'_> {
    pub(crate) fn dpp(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let distance = ir.int_attr(op, key::PERM_ARGUMENT).unwrap_or(0) as u8;
        let permutation = match self.word() {
            DppKind::Quad => {
                let picks = ir.attr(op, key::PERM_ARGUMENT).and_then(|list| ir.as_int_array(list));
                let picks = picks.into_iter().flatten().rev();
                Permutation::Quad(picks.fold(0, |all, pick| all << 2 | pick as u8))
            }
            DppKind::RowShl => Permutation::RowShl(distance),
            DppKind::RowShr => Permutation::RowShr(distance),
            DppKind::RowRor => Permutation::RowRor(distance),
            DppKind::WaveShl => Permutation::WaveShl,
            DppKind::WaveShr => Permutation::WaveShr,
            DppKind::WaveRor => Permutation::WaveRor,
            DppKind::WaveRol => Permutation::WaveRol,
            DppKind::RowMirror => Permutation::RowMirror,
            DppKind::RowHalfMirror => Permutation::RowHalfMirror,
            DppKind::Broadcast15 => Permutation::Broadcast15,
            DppKind::Broadcast31 => Permutation::Broadcast31,
        };
        let [rows, banks] = self.masks([key::DPP_ROW_MASK, key::DPP_BANK_MASK], 4)?;
        let fills_with_zero = ir.int_attr(op, key::DPP_BOUND_CTRL).is_some_and(|flag| flag != 0);
        let [old, values] = [0, 1].map(|at| self.flatten(&[self.slot(self.operand(at))]));
        let permute = Permute { permutation, rows, banks, fills_with_zero };
        let parts =
            values.into_iter().zip(old).map(|(value, old)| self.permute(permute, value, old));
        let parts: Values = parts.collect();
        self.define(0, &parts);
        Ok(())
    }

    pub(crate) fn swizzle(&mut self) -> Result<()> {
        let masks = self.masks([key::AND_MASK, key::OR_MASK, key::XOR_MASK], 5)?;
        let permute = Permute::of_all(Permutation::Swizzle(masks));
        let values = self.flatten(&[self.slot(self.operand(0))]);
        let parts: Values =
            values.into_iter().map(|value| self.permute(permute, value, value)).collect();
        self.define(0, &parts);
        Ok(())
    }

    /// `rocdl.permlanex16`: each lane of a row picks one of the row beside it, by four bits of a table.
    pub(crate) fn read_other_row(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        if ir.operand_type(op, 2) != wavelift_mlir::Type::I32
            || ir.memref(ir.result_type(op)).is_some()
        {
            return self.refuse("has types that its intrinsic does not take", "correct them");
        }
        let [low, high] = [2, 3].map(|position| self.scalar(self.operand(position)));
        let [old, mut parts] = [0, 1].map(|at| self.flatten(&[self.slot(self.operand(at))]));
        let [reads_inactive, fills_with_zero] =
            [key::FI, key::BOUND_CONTROL].map(|name| ir.int_attr(op, name) != Some(0));
        let b = &mut self.b;
        let (table, lane) = (b.pair(low, high), b.id(Id::Lane));
        let entry = b.binary_int(Shl, lane, 2);
        let entry = b.zero_extend(entry, Type::I64);
        let picks = b.binary(LShr, table, entry);
        let picks = b.low(picks);
        let (place, row) = (b.binary_int(And, picks, 15), b.binary_int(And, lane, !15));
        let other_row = b.binary_int(Xor, row, 16);
        let source = b.binary(Or, other_row, place);
        let is_readable = if reads_inactive { b.boolean(true) } else { b.is_active(source) };
        for (part, old) in parts.iter_mut().zip(old) {
            let missing = if fills_with_zero { b.bits(b.ty(old), 0) } else { old };
            let theirs = b.shuffle(*part, source);
            *part = b.select(is_readable, theirs, missing);
        }
        self.define(0, &parts);
        Ok(())
    }

    /// Attributes of so many bits each. One that is absent has them all set.
    fn masks<const N: usize>(&self, names: [wavelift_mlir::Name; N], bits: u32) -> Result<[u8; N]> {
        let full = (1 << bits) - 1;
        let masks = names.map(|name| self.ir.int_attr(self.op, name).unwrap_or(full));
        if masks.iter().any(|mask| !(0..=full).contains(mask)) {
            let cause = format!("has a mask of more than {bits} bits");
            return self.refuse(&cause, &format!("keep each mask between 0 and {full}"));
        }
        Ok(masks.map(|mask| mask as u8))
    }

    fn permute(&mut self, permute: Permute, value: Value, old: Value) -> Value {
        match self.options.chip {
            Some(chip) if permute.permutation.is_native(chip) => {
                self.b.permute(permute, value, old)
            }
            _ => self.b.permute_by_shuffle(permute, value, old),
        }
    }

    pub(crate) fn rocdl_lanes(&mut self, kind: OpKind) -> Result<()> {
        use OpKind::*;
        let (ir, op, result) = (self.ir, self.op, self.ir.result_type(self.op));
        let is_word = |position| ir.operand_type(op, position) == wavelift_mlir::Type::I32;
        let fits = ir.memref(result).is_none()
            && match kind {
                RocdlBallot => !ir.is_vector(result) && self.element_type(result)?.bits() >= 32,
                RocdlReadfirstlane => true,
                RocdlReadlane => ir.operand_type(op, 0) == result && is_word(1),
                _ => is_word(0) && is_word(1) && result == wavelift_mlir::Type::I32,
            };
        if !fits {
            return self.refuse("has types that its intrinsic does not take", "correct them");
        }
        let mut parts = self.flatten(&[self.slot(self.operand(0))]);
        for part in &mut parts {
            *part = match kind {
                RocdlReadfirstlane => self.b.first_lane(*part),
                RocdlReadlane => self.b.shuffle(*part, self.scalar(self.operand(1))),
                RocdlBallot => {
                    let (mask, ty) = (self.b.ballot(*part), self.element_type(result)?);
                    if ty.bits() < self.b.ty(mask).bits() {
                        return self
                            .refuse("has fewer bits than a wave has lanes", "make it `i64`");
                    }
                    self.b.resize(mask, ty, Signedness::Unsigned)
                }
                _ => {
                    let count = self.bits_below_lane(*part, kind == RocdlMbcntHi);
                    self.b.binary(Add, count, self.scalar(self.operand(1)))
                }
            };
        }
        self.define(0, &parts);
        Ok(())
    }

    /// How many bits of one half of a mask belong to lanes below this one.
    fn bits_below_lane(&mut self, half: Value, is_high: bool) -> Value {
        let (one, lane) = (self.b.bits(Type::I64, 1), self.b.id(Id::Lane));
        let lane = self.b.zero_extend(lane, Type::I64);
        let own = self.b.binary(Shl, one, lane);
        let lower = self.b.binary(Sub, own, one);
        let lower = if is_high { self.b.high(lower) } else { self.b.low(lower) };
        let counted = self.b.binary(And, half, lower);
        self.b.unary(Unary::CountOnes, counted)
    }
}
