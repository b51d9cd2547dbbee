//! The lane operations of `amdgpu` and `rocdl`. Where a target lacks one, shuffles stand in for it.

use wavelift_base::Result;
use wavelift_mlir::ops::DppKind;
use wavelift_mlir::{Name, OpKind, key};
use wavelift_target::Permutation;

use crate::Importer;
use wavelift_kir::{Binary, Permute, RowPick, Signedness, Value, Values};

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
        self.dpp_as(permutation, [key::DPP_ROW_MASK, key::DPP_BANK_MASK, key::DPP_BOUND_CTRL])
    }

    fn dpp_as(&mut self, permutation: Permutation, [rows, banks, bound]: [Name; 3]) -> Result<()> {
        let [rows, banks] = self.masks([rows, banks], 4)?;
        let fills_with_zero = self.ir.int_attr(self.op, bound).is_some_and(|flag| flag != 0);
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

    /// The intrinsics that take a lane, or a pattern in the instruction's own code.
    pub(crate) fn rocdl_permute(&mut self, kind: OpKind) -> Result<()> {
        let (ir, op, result) = (self.ir, self.op, self.ir.result_type(self.op));
        let is_dpp = kind == OpKind::RocdlUpdateDpp;
        let is_of_words =
            ir.operand_types(op).chain([result]).all(|ty| ty == wavelift_mlir::Type::I32);
        if ir.memref(result).is_some() || !is_dpp && !is_of_words {
            return self.refuse("has types that its intrinsic does not take", "correct them");
        }
        let [first, second] = [0, 1].map(|at| self.scalar(self.operand(at)));
        let moved = match (kind, self.b.constant(second)) {
            (OpKind::RocdlUpdateDpp, _) => {
                let control = ir.int_attr(op, key::DPP_CTRL).and_then(|it| it.try_into().ok());
                let Some(permutation) = control.and_then(Permutation::from_dpp) else {
                    return self.refuse("has a control that no chip knows", "correct it");
                };
                return self.dpp_as(permutation, [key::ROW_MASK, key::BANK_MASK, key::BOUND_CTRL]);
            }
            (OpKind::RocdlDsBpermute, _) => {
                let lane = self.b.binary_int(Binary::LShr, first, 2);
                match self.options.chip {
                    Some(_) => self.b.pull_from_lane(second, lane),
                    None => {
                        let (is_active, zero) = (self.b.is_active(lane), self.b.u32(0));
                        let theirs = self.b.shuffle(second, lane);
                        self.b.select(is_active, theirs, zero)
                    }
                }
            }
            (_, Some(pattern @ ..=0xffff)) => self.permute(
                Permute::of_all(Permutation::from_swizzle(pattern as u16)),
                first,
                first,
            ),
            _ => {
                return self
                    .refuse("has a pattern that is not a constant of 16 bits", "make it so");
            }
        };
        self.define(0, &[moved]);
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
        let pick = RowPick { crosses: true, reads_inactive, fills_with_zero };
        for (part, old) in parts.iter_mut().zip(old) {
            *part = self.b.pick_in_row(self.options.chip, pick, [*part, old], [low, high]);
        }
        self.define(0, &parts);
        Ok(())
    }

    /// Attributes of so many bits each. One that is absent has them all set.
    fn masks<const N: usize>(&self, names: [Name; N], bits: u32) -> Result<[u8; N]> {
        let full = (1 << bits) - 1;
        let masks = names.map(|name| self.ir.int_attr(self.op, name).unwrap_or(full));
        if masks.iter().any(|mask| !(0..=full).contains(mask)) {
            let cause = format!("has a mask of more than {bits} bits");
            return self.refuse(&cause, &format!("keep each mask between 0 and {full}"));
        }
        Ok(masks.map(|mask| mask as u8))
    }

    fn permute(&mut self, permute: Permute, value: Value, old: Value) -> Value {
        self.b.permute_on(self.options.chip, permute, value, old)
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
                _ => self.b.count_below(*part, kind == RocdlMbcntHi, self.scalar(self.operand(1))),
            };
        }
        self.define(0, &parts);
        Ok(())
    }
}
