//! Values that move between the lanes of a wave.

use wavelift_target::{Chip, Feature, MatrixElement, Permutation};

use super::Builder;
use crate::ir::Binary::{Add, And, LShr, Or, Shl, Sub, Xor};
use crate::ir::{Id, Matrix, Op, Permute, Predicate, RowPick, Type, Value};
use crate::range::Range;

impl Builder {
    /// The `value`, of any type, that lane `lane` has. `lane` is an `I32`.
    pub fn shuffle(&mut self, value: Value, lane: Value) -> Value {
        self.by_words([value], &mut |b, [word]| b.of_another_lane(Op::Shuffle, &[word, lane]))
    }

    /// The `value`, of any type, that the lowest active lane has.
    pub fn first_lane(&mut self, value: Value) -> Value {
        self.by_words([value], &mut |b, [word]| b.of_another_lane(Op::FirstLane, &[word]))
    }

    /// `v_readlane_b32` of any type: a shuffle from the lane that the lowest active one names. If that
    /// lane left at an enclosing `if`, AMD's chips give the value that it had there.
    pub fn read_lane(&mut self, value: Value, lane: Value) -> Value {
        let lane = self.first_lane(lane);
        self.shuffle(value, lane)
    }

    /// `v_writelane_b32` of any type: `old`, but in one lane the uniform `value`.
    pub fn write_lane(&mut self, value: Value, lane: Value, old: Value) -> Value {
        let (value, lane) = (self.first_lane(value), self.first_lane(lane));
        let lane = self.binary_int(And, lane, (self.signature.wave_size.lanes() - 1).into());
        let own = self.id(Id::Lane);
        let is_own = self.compare(Predicate::EQ, own, lane);
        self.select(is_own, value, old)
    }

    /// `ds_permute_b32` of any type: each lane sends `value` to `lane`, modulo the wave size.
    pub fn push_to_lane(&mut self, value: Value, lane: Value) -> Value {
        self.by_words([value], &mut |b, [word]| b.append(Op::Push, Type::I32, &[word, lane]))
    }

    /// `v_permlane64_b32` of any type: the `value` of the same lane in the other half of 64.
    pub fn swap_halves(&mut self, value: Value) -> Value {
        if self.signature.wave_size.lanes() == 32 {
            return value;
        }
        let lane = self.id(Id::Lane);
        let other = self.binary_int(Xor, lane, 32);
        self.shuffle(value, other)
    }

    /// `v_permlane16_b32` or `v_permlanex16_b32` of any type, with the two `I32` of its table. A target
    /// that lacks them gets a shuffle.
    pub fn pick_in_row(
        &mut self,
        chip: Option<&Chip>,
        pick: RowPick,
        [value, old]: [Value; 2],
        table: [Value; 2],
    ) -> Value {
        let [low, high] = table.map(|half| self.first_lane(half));
        if chip.is_some_and(|chip| chip.has(Feature::PermLane16)) {
            return self.by_words([value, old], &mut |b, [value, old]| {
                let old = if pick.reads_inactive || pick.fills_with_zero { value } else { old };
                b.append(Op::PickInRow(pick), Type::I32, &[value, old, low, high])
            });
        }
        let (table, lane) = (self.pair(low, high), self.id(Id::Lane));
        let entry = self.binary_int(Shl, lane, 2);
        let entry = self.zero_extend(entry, Type::I64);
        let picks = self.binary(LShr, table, entry);
        let picks = self.low(picks);
        let (place, row) = (self.binary_int(And, picks, 15), self.binary_int(And, lane, !15));
        let row = self.binary_int(Xor, row, if pick.crosses { 16 } else { 0 });
        let source = self.binary(Or, row, place);
        let is_readable =
            if pick.reads_inactive { self.boolean(true) } else { self.is_active(source) };
        let missing = if pick.fills_with_zero { self.bits(self.ty(old), 0) } else { old };
        let theirs = self.shuffle(value, source);
        self.select(is_readable, theirs, missing)
    }

    /// `v_mbcnt_lo_u32_b32` or `v_mbcnt_hi_u32_b32`: `addend` and those bits of one half of any mask that
    /// belong to lower lanes. All are `I32`.
    pub fn count_below(&mut self, half: Value, is_high: bool, addend: Value) -> Value {
        let zero = self.u32(0);
        let (mask, addend) = match (self.mask_type(), is_high) {
            (Type::I32, true) => return addend,
            (Type::I32, false) => (half, addend),
            (_, false) => (self.pair(half, zero), addend),
            (_, true) => match self.low_half_counted_by(addend) {
                Some(low) => (self.pair(low, half), zero),
                None => (self.pair(zero, half), addend),
            },
        };
        let count = self.lanes_below(mask);
        self.binary(Add, count, addend)
    }

    /// The low half of the mask that `count` is a `LanesBelow` of, if the high half is 0.
    fn low_half_counted_by(&mut self, count: Value) -> Option<Value> {
        let mask = matches!(self.op(count), Op::LanesBelow).then(|| self.arg(count, 0))?;
        let high = self.high(mask);
        (self.constant(high) == Some(0)).then(|| self.low(mask))
    }

    /// The active lanes where `condition` holds: an `I32` or an `I64`, by the wave size.
    pub fn ballot(&mut self, condition: Value) -> Value {
        self.append(Op::Ballot, self.mask_type(), &[condition])
    }

    /// As [`Self::matrix`], for a product whose `blgp` some chips may lack.
    pub fn matrix_on_any_chip(&mut self, mut matrix: Matrix, dwords: &mut [Value]) -> Value {
        // From gfx940 on, these products have no `blgp`.
        let product = matrix.product;
        if matrix.broadcasts.blgp != 0
            && product.blocks == 1
            && !matches!(product.factors[0], MatrixElement::F32 | MatrixElement::F64)
        {
            let source = self.lane_in_pattern(std::mem::take(&mut matrix.broadcasts.blgp));
            let count = product.factor_dwords()[0] as usize;
            for dword in &mut dwords[count..2 * count] {
                *dword = self.shuffle(*dword, source);
            }
        }
        self.matrix(matrix, dwords)
    }

    /// The lane whose B each lane gets under `blgp`.
    fn lane_in_pattern(&mut self, blgp: u8) -> Value {
        let (kept, added) = match i64::from(blgp) {
            half @ (1 | 2) => (31, 32 * (half - 1)),
            3 => (63, 16),
            quarter => (15, 16 * (quarter - 4)),
        };
        let lane = self.id(Id::Lane);
        let place = self.binary_int(And, lane, kept);
        self.binary_int(Add, place, added)
    }

    /// `ds_bpermute_b32` of any type: a shuffle in which an inactive lane gives 0.
    pub fn pull_from_lane(&mut self, value: Value, lane: Value) -> Value {
        self.by_words([value], &mut |b, [word]| b.append(Op::Pull, Type::I32, &[word, lane]))
    }

    /// A `Matrix` instruction on values of any 32-bit types. Its results are the dwords of the sums,
    /// and have the type of the addend's.
    pub fn matrix(&mut self, matrix: Matrix, dwords: &[Value]) -> Value {
        let [_, _, addend, _] = matrix.split(dwords);
        let (ty, count) = (self.ty(addend[0]), matrix.product.sum_dwords() as usize);
        let owner = self.append(Op::Matrix(matrix), Type::Void, dwords);
        self.unknown_results(owner, std::iter::repeat_n(ty, count));
        owner
    }

    /// How many bits of a mask belong to lanes below this one, as an `I32`.
    pub fn lanes_below(&mut self, mask: Value) -> Value {
        if self.constant(mask) == Some(self.mask_type().mask()) {
            return self.id(Id::Lane);
        }
        let range = Range::between(0, self.signature.wave_size.lanes() - 1, Type::I32);
        self.pure(Op::LanesBelow, Type::I32, &[mask], range)
    }

    /// A `Permute` of any type, by a shuffle if the target lacks the instruction.
    /// [`Permutation::from_dpp`] and [`Permutation::from_swizzle`] read the raw control words, and
    /// [`Permutation::is_native`] says whether a chip has one.
    pub fn permute_on(
        &mut self,
        chip: Option<&Chip>,
        permute: Permute,
        value: Value,
        old: Value,
    ) -> Value {
        match chip {
            Some(chip) if permute.permutation.is_native(chip) => self.permute(permute, value, old),
            _ => self.permute_by_shuffle(permute, value, old),
        }
    }

    /// A `Permute` of any type.
    pub fn permute(&mut self, mut permute: Permute, value: Value, mut old: Value) -> Value {
        // Hardware is not documented for the rows that a broadcast has no source for, so it never
        // writes them.
        let unreached = permute.rows
            & match permute.permutation {
                Permutation::Broadcast15 => 0b0001,
                Permutation::Broadcast31 => 0b0011,
                _ => 0,
            };
        if unreached != 0 && !permute.keeps_old() {
            old = self.bits(self.ty(old), 0);
        } else if unreached != 0 && permute.fills_with_zero {
            let is_cleared = self.is_written(Permute { rows: unreached, ..permute });
            let zero = self.bits(self.ty(old), 0);
            old = self.select(is_cleared, zero, old);
        }
        permute.rows -= unreached;
        self.by_words([value, old], &mut |b, [value, old]| {
            let old = if permute.keeps_old() { old } else { b.u32(0) };
            b.append(Op::Permute(permute), Type::I32, &[value, old])
        })
    }

    /// The same by a shuffle, for a target that lacks the instruction.
    pub fn permute_by_shuffle(&mut self, permute: Permute, value: Value, old: Value) -> Value {
        let lanes = self.signature.wave_size.lanes();
        let source = self.source_lane(permute.permutation);
        let has_source = self.is_among(|lane| permute.permutation.source(lane, lanes).is_some());
        let is_active = self.is_active(source);
        let is_readable = self.binary(And, has_source, is_active);

        let theirs = self.shuffle(value, source);
        let missing = if permute.fills_with_zero { self.bits(self.ty(old), 0) } else { old };
        let (read, is_written) =
            (self.select(is_readable, theirs, missing), self.is_written(permute));
        self.select(is_written, read, old)
    }

    /// Whether a lane, modulo the wave size, is active.
    pub fn is_active(&mut self, lane: Value) -> Value {
        let always = self.boolean(true);
        let active = self.ballot(always);
        self.has_bit(active, lane)
    }

    /// The lane that this one reads, modulo the wave size. It is any if there is none.
    fn source_lane(&mut self, permutation: Permutation) -> Value {
        let lane = self.id(Id::Lane);
        let (kept, moved) = match permutation {
            Permutation::RowShl(by) => return self.binary_int(Add, lane, by.into()),
            Permutation::RowShr(by) => return self.binary_int(Sub, lane, by.into()),
            Permutation::WaveShl | Permutation::WaveRol => return self.binary_int(Add, lane, 1),
            Permutation::WaveShr | Permutation::WaveRor => return self.binary_int(Sub, lane, 1),
            Permutation::RowMirror => return self.binary_int(Xor, lane, 15),
            Permutation::RowHalfMirror => return self.binary_int(Xor, lane, 7),
            Permutation::Broadcast31 => return self.u32(31),
            Permutation::Broadcast15 => {
                let last = self.binary_int(Or, lane, 15);
                return self.binary_int(Sub, last, 16);
            }
            Permutation::RowXor(bits) => return self.binary_int(Xor, lane, bits.into()),
            Permutation::RowShare(place) => (!15, self.u32(place.into())),
            Permutation::Rotate { by, mask } => {
                (!31 | i64::from(mask), self.binary_int(Add, lane, by.into()))
            }
            Permutation::Reverse(mask) => {
                let reversed = self.reverse_bits(lane);
                let top = self.binary_int(LShr, reversed, 27);
                let moved = self.binary_int(LShr, top, mask.count_ones().into());
                let kept = self.binary_int(And, lane, !31 | i64::from(mask));
                return self.binary(Or, kept, moved);
            }
            Permutation::RowRor(by) => (!15, self.binary_int(Sub, lane, by.into())),
            Permutation::Quad(picks) => {
                let (picks, doubled) = (self.u32(picks.into()), self.binary_int(Shl, lane, 1));
                let place = self.binary_int(And, doubled, 6);
                (!3, self.binary(LShr, picks, place))
            }
            Permutation::Swizzle(masks) => {
                let steps = [And, Or, Xor].into_iter().zip(masks);
                (!31, steps.fold(lane, |lane, (op, mask)| self.binary_int(op, lane, mask.into())))
            }
        };
        let (group, place) = (self.binary_int(And, lane, kept), self.binary_int(And, moved, !kept));
        self.binary(Or, group, place)
    }

    fn is_written(&mut self, permute: Permute) -> Value {
        self.is_among(|lane| permute.writes(lane))
    }

    /// Whether this lane passes a test that is known when compiling.
    fn is_among(&mut self, test: impl Fn(u32) -> bool) -> Value {
        let (lanes, ty) = (0..self.signature.wave_size.lanes(), self.mask_type());
        match lanes.map(|lane| u64::from(test(lane)) << lane).sum() {
            mask if mask == ty.mask() => self.boolean(true),
            mask => {
                let (mask, lane) = (self.bits(ty, mask), self.id(Id::Lane));
                self.has_bit(mask, lane)
            }
        }
    }

    fn has_bit(&mut self, mask: Value, lane: Value) -> Value {
        let lane = self.zero_extend(lane, self.ty(mask));
        let shifted = self.binary(LShr, mask, lane);
        let bit = self.binary_int(And, shifted, 1);
        self.compare_int(Predicate::NE, bit, 0)
    }

    fn mask_type(&self) -> Type {
        if self.signature.wave_size.lanes() == 32 { Type::I32 } else { Type::I64 }
    }

    /// An operation that gives another lane's first argument. All lanes have the same constants.
    pub(super) fn of_another_lane(&mut self, op: Op, args: &[Value]) -> Value {
        if self.constant(args[0]).is_some() {
            return args[0];
        }
        if op != Op::FirstLane || !self.optimises() {
            return self.append(op, Type::I32, args);
        }
        match self.first_lanes.get(&args[0]) {
            Some(&known) if self.has_same_lanes(known) => known,
            _ => {
                let first = self.append(op, Type::I32, args);
                self.kernel.details[first.index()].range = self.range(args[0]);
                self.first_lanes.insert(args[0], first);
                first
            }
        }
    }

    /// Applies `step` to each word of some values of one type.
    pub(super) fn by_words<const N: usize>(
        &mut self,
        values: [Value; N],
        step: &mut dyn FnMut(&mut Self, [Value; N]) -> Value,
    ) -> Value {
        let ty = self.ty(values[0]);
        let bits = values.map(|value| self.bitcast(value, ty.as_integer()));
        let moved = if ty.bits() == 64 {
            let (low, high) = (bits.map(|bits| self.low(bits)), bits.map(|bits| self.high(bits)));
            let (low, high) = (step(self, low), step(self, high));
            self.pair(low, high)
        } else {
            let words = bits.map(|bits| self.any_extend(bits));
            let word = step(self, words);
            self.truncate(word, ty.as_integer())
        };
        self.bitcast(moved, ty)
    }
}
