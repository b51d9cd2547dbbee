//! Values that move between the lanes of a wave.

use wavelift_target::Permutation;

use super::Builder;
use crate::ir::Binary::{Add, And, LShr, Or, Shl, Sub, Xor};
use crate::ir::{Id, Matrix, Op, Permute, Predicate, Type, Value};
use crate::range::Range;

impl Builder {
    /// The `value`, of any type, that lane `lane` has. `lane` is an `I32`.
    pub fn shuffle(&mut self, value: Value, lane: Value) -> Value {
        self.by_words([value], &mut |b, [word]| b.read_lane(Op::Shuffle, &[word, lane]))
    }

    /// The `value`, of any type, that the lowest active lane has.
    pub fn first_lane(&mut self, value: Value) -> Value {
        self.by_words([value], &mut |b, [word]| b.read_lane(Op::FirstLane, &[word]))
    }

    /// The active lanes where `condition` holds: an `I32` or an `I64`, by the wave size.
    pub fn ballot(&mut self, condition: Value) -> Value {
        self.append(Op::Ballot, self.mask_type(), &[condition])
    }

    /// A `Matrix` instruction, whose results are the dwords of the sums.
    pub fn matrix(&mut self, matrix: Matrix, dwords: &[Value]) -> Value {
        let owner = self.append(Op::Matrix(matrix), Type::Void, dwords);
        for _ in 0..matrix.product.sum_dwords() {
            self.result(owner, Type::I32, Range::full(Type::I32));
        }
        owner
    }

    /// How many bits of a ballot belong to lanes below this one, as an `I32`.
    pub fn lanes_below(&mut self, mask: Value) -> Value {
        let range = Range::between(0, self.signature.wave_size.lanes() - 1, Type::I32);
        self.pure(Op::LanesBelow, Type::I32, &[mask], range)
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
        if unreached != 0 && permute.fills_with_zero {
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
    fn read_lane(&mut self, op: Op, args: &[Value]) -> Value {
        if self.constant(args[0]).is_some() { args[0] } else { self.append(op, Type::I32, args) }
    }

    /// Applies `step` to each word of some values of one type.
    fn by_words<const N: usize>(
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
