//! Intrinsics that move values between the lanes of a wave.

use wavelift_base::Result;
use wavelift_kir::Binary::{self, *};
use wavelift_kir::{Builder, Id, Permute, Predicate, RowPick, Type, Value};
use wavelift_llvm::{self as llvm, IntPredicate};
use wavelift_target::{Feature, Permutation};

use super::Class;
use crate::Importer;
use crate::arithmetic::{Integers, float_predicate, int_predicate};
use crate::values::Slot;

#[derive(Clone, Copy)]
pub(crate) enum LaneOp {
    CountBelow {
        is_high: bool,
    },
    Ballot,
    InverseBallot,
    /// A ballot of a comparison.
    Compare(Class),
    ReadFirst,
    Read,
    Write,
    Shuffle,
    Pull,
    Push,
    Swizzle,
    UpdateDpp,
    MoveDpp,
    MoveDpp8,
    PickInRow {
        crosses: bool,
    },
    PickInRowByLane {
        crosses: bool,
    },
    SwapHalves,
    Reduce(Binary),
}

impl LaneOp {
    pub fn by_name(name: &str) -> Option<LaneOp> {
        Some(match name {
            "mbcnt.lo" => LaneOp::CountBelow { is_high: false },
            "mbcnt.hi" => LaneOp::CountBelow { is_high: true },
            "ballot" => LaneOp::Ballot,
            "inverse.ballot" => LaneOp::InverseBallot,
            "icmp" => LaneOp::Compare(Class::Integer),
            "fcmp" => LaneOp::Compare(Class::Float),
            "readfirstlane" => LaneOp::ReadFirst,
            "readlane" => LaneOp::Read,
            "writelane" => LaneOp::Write,
            "wave.shuffle" => LaneOp::Shuffle,
            "ds.bpermute" => LaneOp::Pull,
            "ds.permute" => LaneOp::Push,
            "ds.swizzle" => LaneOp::Swizzle,
            "update.dpp" => LaneOp::UpdateDpp,
            "mov.dpp" => LaneOp::MoveDpp,
            "mov.dpp8" => LaneOp::MoveDpp8,
            "permlane16" => LaneOp::PickInRow { crosses: false },
            "permlanex16" => LaneOp::PickInRow { crosses: true },
            "permlane16.var" => LaneOp::PickInRowByLane { crosses: false },
            "permlanex16.var" => LaneOp::PickInRowByLane { crosses: true },
            "permlane64" => LaneOp::SwapHalves,
            _ => LaneOp::Reduce(match name.strip_prefix("wave.reduce.")? {
                "add" => Add,
                "sub" => Sub,
                "and" => And,
                "or" => Or,
                "xor" => Xor,
                "min" => SMin,
                "max" => SMax,
                "umin" => UMin,
                "umax" => UMax,
                "fadd" => FAdd,
                "fsub" => FSub,
                "fmin" => MinNum,
                "fmax" => MaxNum,
                _ => return None,
            }),
        })
    }
}

impl Importer<'_> {
    pub(super) fn lane_intrinsic(&mut self, op: LaneOp) -> Result<Slot> {
        self.amd_chip()?;
        match (op, self.arguments) {
            (LaneOp::CountBelow { is_high }, &[mask, addend]) => {
                let (mask, addend) = (self.word(mask)?, self.word(addend)?);
                let count = self.b.count_below(mask, is_high, addend);
                Ok(self.slot_with(count))
            }
            (LaneOp::Ballot, _) => {
                let [condition] = self.arguments_of([llvm::Type::I1])?;
                let condition = self.value(condition)?;
                self.ballot(condition)
            }
            (LaneOp::InverseBallot, &[mask]) => {
                self.require(matches!(self.type_of(mask), llvm::Type::I32 | llvm::Type::I64))?;
                let (mask, lane) = (self.value(mask)?, self.b.id(Id::Lane));
                let lane = self.b.zero_extend(lane, self.b.ty(mask));
                let shifted = self.b.binary(LShr, mask, lane);
                let bit = self.b.truncate(shifted, Type::I1);
                Ok(self.slot_with(bit))
            }
            (LaneOp::Compare(class), &[x, y, predicate]) => {
                self.compare_lanes(class, [x, y], predicate)
            }
            (LaneOp::ReadFirst, &[value]) => {
                self.move_words([value], |b, [word]| b.first_lane(word))
            }
            (LaneOp::Read | LaneOp::Shuffle, &[value, lane]) => {
                let lane = self.word(lane)?;
                let read =
                    if matches!(op, LaneOp::Read) { Builder::read_lane } else { Builder::shuffle };
                self.move_words([value], |b, [word]| read(b, word, lane))
            }
            (LaneOp::Write, &[value, lane, old]) => {
                let lane = self.word(lane)?;
                self.move_words([value, old], |b, [word, old]| b.write_lane(word, lane, old))
            }
            (LaneOp::Pull | LaneOp::Push, &[address, value]) => {
                let address = self.word(address)?;
                let lane = self.b.binary_int(LShr, address, 2);
                let send = if matches!(op, LaneOp::Pull) {
                    Builder::pull_from_lane
                } else {
                    Builder::push_to_lane
                };
                self.move_words([value], |b, [word]| send(b, word, lane))
            }
            (LaneOp::Swizzle, &[value, pattern]) => {
                let permutation = Permutation::from_swizzle(self.immediate(pattern)? as u16);
                self.permute(Permute::of_all(permutation), [value, value])
            }
            (LaneOp::UpdateDpp, &[old, value, ref controls @ ..]) => {
                self.dpp([value, old], controls)
            }
            (LaneOp::MoveDpp, &[value, ref controls @ ..]) => self.dpp([value, value], controls),
            (LaneOp::MoveDpp8, &[value, picks]) => self.pick_among_eight(value, picks),
            (LaneOp::PickInRow { crosses }, &[old, value, low, high, inactive, zero]) => {
                let (chip, table) =
                    (self.chip_with(Feature::PermLane16)?, [self.word(low)?, self.word(high)?]);
                let pick = self.row_pick(crosses, inactive, zero)?;
                self.move_words([value, old], |b, words| {
                    b.pick_in_row(Some(chip), pick, words, table)
                })
            }
            (LaneOp::PickInRowByLane { crosses }, &[old, value, place, inactive, zero]) => {
                let pick = self.row_pick(crosses, inactive, zero)?;
                self.pick_in_row_by_lane(pick, [value, old], place)
            }
            (LaneOp::SwapHalves, &[value]) => {
                self.move_words([value], |b, [word]| b.swap_halves(word))
            }
            (LaneOp::Reduce(op), &[value, _]) => self.reduce_wave(op, value),
            _ => self.wrong_types(),
        }
    }

    /// An argument that is an `i32`.
    pub(crate) fn word(&mut self, argument: llvm::Value) -> Result<Value> {
        self.require(self.type_of(argument) == llvm::Type::I32)?;
        self.value(argument)
    }

    /// Applies `step` to each part of some values of one type, with narrow parts packed.
    fn move_words<const N: usize>(
        &mut self,
        values: [llvm::Value; N],
        mut step: impl FnMut(&mut Builder, [Value; N]) -> Value,
    ) -> Result<Slot> {
        self.require(values.iter().all(|&value| self.type_of(value) == self.inst.ty))?;
        self.map_packed(values, |this, parts| step(&mut this.b, parts))
    }

    fn ballot(&mut self, condition: Value) -> Result<Slot> {
        let (bits, mask) =
            (self.of_class(Class::Integer, self.inst.ty)?.bits(), self.b.ballot(condition));
        let mask = Integers(&mut self.b).of_unsigned(mask, bits);
        Ok(self.slot_with(mask))
    }

    fn compare_lanes(
        &mut self,
        class: Class,
        values: [llvm::Value; 2],
        predicate: llvm::Value,
    ) -> Result<Slot> {
        use IntPredicate::*;
        self.alike(class, &values)?;
        let (x, y) = (self.int(values[0])?, self.int(values[1])?);
        let holds = match (class, self.immediate(predicate)?) {
            (Class::Float, number @ ..16) => {
                self.b.compare(float_predicate(number as u8), x.low, y.low)
            }
            (Class::Integer, number @ 32..42) => {
                let predicate =
                    [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle][number as usize - 32];
                Integers(&mut self.b).compare(int_predicate(predicate), x, y)
            }
            _ => {
                return self
                    .refuse("has a predicate that its types lack", "use one of `icmp` or `fcmp`");
            }
        };
        self.ballot(holds)
    }

    fn permute(&mut self, permute: Permute, values: [llvm::Value; 2]) -> Result<Slot> {
        let chip = self.options.chip;
        self.move_words(values, |b, [word, old]| b.permute_on(chip, permute, word, old))
    }

    fn dpp(&mut self, values: [llvm::Value; 2], controls: &[llvm::Value]) -> Result<Slot> {
        let &[control, rows, banks, zero] = controls else { return self.wrong_types() };
        let Some(permutation) = Permutation::from_dpp(self.immediate(control)?) else {
            return self
                .refuse("has a control word that no chip has", "use one of the ISA guide's");
        };
        let (rows, banks) = (self.immediate(rows)? as u8 & 15, self.immediate(banks)? as u8 & 15);
        let fills_with_zero = self.immediate(zero)? != 0;
        self.permute(Permute { permutation, rows, banks, fills_with_zero }, values)
    }

    /// DPP8: three bits for each of eight lanes.
    fn pick_among_eight(&mut self, value: llvm::Value, picks: llvm::Value) -> Result<Slot> {
        let (picks, b) = (self.immediate(picks)?, &mut self.b);
        let (picks, lane) = (b.u32(picks), b.id(Id::Lane));
        let (own, group) = (b.binary_int(And, lane, 7), b.binary_int(And, lane, !7));
        let place = b.binary_int(Mul, own, 3);
        let picked = b.binary(LShr, picks, place);
        let picked = b.binary_int(And, picked, 7);
        let source = b.binary(Or, group, picked);
        self.move_words([value], |b, [word]| b.pull_from_lane(word, source))
    }

    fn row_pick(&self, crosses: bool, inactive: llvm::Value, zero: llvm::Value) -> Result<RowPick> {
        let (reads_inactive, fills_with_zero) =
            (self.immediate(inactive)? != 0, self.immediate(zero)? != 0);
        Ok(RowPick { crosses, reads_inactive, fills_with_zero })
    }

    fn pick_in_row_by_lane(
        &mut self,
        pick: RowPick,
        values: [llvm::Value; 2],
        place: llvm::Value,
    ) -> Result<Slot> {
        let (place, b) = (self.word(place)?, &mut self.b);
        let (lane, place) = (b.id(Id::Lane), b.binary_int(And, place, 15));
        let row = b.binary_int(And, lane, !15);
        let row = b.binary_int(Xor, row, 16 * i64::from(pick.crosses));
        let source = b.binary(Or, row, place);
        let is_read = if pick.reads_inactive || pick.fills_with_zero {
            b.boolean(true)
        } else {
            b.is_active(source)
        };
        self.move_words(values, |b, [word, old]| {
            let theirs = b.pull_from_lane(word, source);
            b.select(is_read, theirs, old)
        })
    }

    /// One active lane after another, from the lowest.
    fn reduce_wave(&mut self, op: Binary, value: llvm::Value) -> Result<Slot> {
        let scalar =
            self.alike(if op.is_float() { Class::Float } else { Class::Integer }, &[value])?;
        self.require(scalar.exact_type().is_some())?;
        let (value, b) = (self.value(value)?, &mut self.b);
        let (always, zero) = (b.boolean(true), b.bits(b.ty(value), 0));
        let active = b.ballot(always);
        // The others may meet the first lane twice.
        let start =
            if matches!(op, Add | Sub | Xor | FAdd | FSub) { zero } else { b.first_lane(value) };
        let carried = b.begin_loop(&[active, start]);
        b.assume_finite();
        let lane = b.unary(wavelift_kir::Unary::TrailingZeros, carried[0]);
        let lane = b.truncate(lane, Type::I32);
        let (theirs, below) = (b.shuffle(value, lane), b.binary_int(Sub, carried[0], 1));
        let (total, waiting) = (b.binary(op, carried[1], theirs), b.binary(And, carried[0], below));
        let is_done = b.compare_int(Predicate::EQ, waiting, 0);
        b.exit_if(is_done, &[total]);
        let total = b.end_loop(&[waiting, total]);
        Ok(self.new_slot(&total))
    }
}
