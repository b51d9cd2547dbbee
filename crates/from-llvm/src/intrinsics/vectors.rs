//! Reductions, and intrinsics that rearrange the elements of vectors.

use wavelift_base::Result;
use wavelift_kir::Binary::{self, *};
use wavelift_kir::{Predicate, Signedness, Values};

use super::Class;
use crate::Importer;
use crate::arithmetic::Integers;
use crate::values::{Parts, Slot};

#[derive(Clone, Copy)]
pub(crate) enum VectorOp {
    Reduce(Binary),
    Steps,
    LanesBelow,
    Reverse,
    Extract,
    Insert,
    Splice,
    Interleave,
    Deinterleave,
}

impl VectorOp {
    pub fn by_name(name: &str) -> Option<VectorOp> {
        Some(match name.strip_prefix("experimental.").unwrap_or(name) {
            "vector.reduce.add" => VectorOp::Reduce(Add),
            "vector.reduce.mul" => VectorOp::Reduce(Mul),
            "vector.reduce.and" => VectorOp::Reduce(And),
            "vector.reduce.or" => VectorOp::Reduce(Or),
            "vector.reduce.xor" => VectorOp::Reduce(Xor),
            "vector.reduce.smin" => VectorOp::Reduce(SMin),
            "vector.reduce.smax" => VectorOp::Reduce(SMax),
            "vector.reduce.umin" => VectorOp::Reduce(UMin),
            "vector.reduce.umax" => VectorOp::Reduce(UMax),
            "vector.reduce.fadd" => VectorOp::Reduce(FAdd),
            "vector.reduce.fmul" => VectorOp::Reduce(FMul),
            "vector.reduce.fmin" => VectorOp::Reduce(MinNum),
            "vector.reduce.fmax" => VectorOp::Reduce(MaxNum),
            "vector.reduce.fminimum" => VectorOp::Reduce(Minimum),
            "vector.reduce.fmaximum" => VectorOp::Reduce(Maximum),
            "stepvector" => VectorOp::Steps,
            "get.active.lane.mask" => VectorOp::LanesBelow,
            "vector.reverse" => VectorOp::Reverse,
            "vector.extract" => VectorOp::Extract,
            "vector.insert" => VectorOp::Insert,
            "vector.splice" => VectorOp::Splice,
            name => {
                let name = name.strip_suffix(|c| ('2'..='8').contains(&c))?;
                match name {
                    "vector.interleave" => VectorOp::Interleave,
                    "vector.deinterleave" => VectorOp::Deinterleave,
                    _ => return None,
                }
            }
        })
    }
}

impl Importer<'_> {
    pub(super) fn vector_intrinsic(&mut self, op: VectorOp) -> Result<Slot> {
        let count = self.length(self.inst.ty);
        let mut parts = Values::new();
        match op {
            VectorOp::Reduce(op) => return self.reduce(op),
            VectorOp::Steps => {
                let ([], bits) =
                    (self.arguments()?, self.of_class(Class::Integer, self.inst.ty)?.bits());
                let mut integers = Integers(&mut self.b);
                (0..count as u128)
                    .for_each(|step| integers.constant(bits, step).append_to(&mut parts));
            }
            VectorOp::LanesBelow => {
                let [base, end] = self.alike_arguments(Class::Integer)?;
                let (base, end, mut n) = (self.int(base)?, self.int(end)?, Integers(&mut self.b));
                let reached = n.binary(UMin, base, end);
                let left = n.binary(Sub, end, reached);
                let left = n.resize(left, left.bits.max(32), Signedness::Unsigned);
                parts.extend(
                    (0..count as u128).map(|lane| n.compare_with(Predicate::UGT, left, lane)),
                );
            }
            _ => {
                for (argument, index) in self.rearrangement(op, count)? {
                    let argument = self.arguments[argument];
                    self.require(index < self.length(self.type_of(argument)))?;
                    self.element(argument, index)?.append_to(&mut parts);
                }
            }
        }
        Ok(self.new_slot(&parts))
    }

    /// For each element of the result, the argument that it comes from and its place there.
    fn rearrangement(&mut self, op: VectorOp, count: usize) -> Result<Vec<(usize, usize)>> {
        let (ways, places) = (self.arguments.len(), 0..count);
        Ok(match (op, self.arguments) {
            (VectorOp::Reverse, [_]) => places.rev().map(|place| (0, place)).collect(),
            (VectorOp::Extract, &[_, start]) => {
                let start = self.immediate(start)? as usize;
                places.map(|place| (0, start + place)).collect()
            }
            (VectorOp::Insert, &[_, inserted, start]) => {
                let start = self.immediate(start)? as usize;
                let replaced = start..start + self.length(self.type_of(inserted));
                places
                    .map(|it| if replaced.contains(&it) { (1, it - start) } else { (0, it) })
                    .collect()
            }
            (VectorOp::Splice, &[_, _, start]) => {
                let start = (self.immediate(start)? as i32).rem_euclid(count as i32) as usize;
                places.map(|place| ((start + place) / count, (start + place) % count)).collect()
            }
            (VectorOp::Interleave, [_, _, ..]) => places.map(|it| (it % ways, it / ways)).collect(),
            (VectorOp::Deinterleave, &[vector]) => {
                let (total, (each, _)) =
                    (self.length(self.type_of(vector)), self.member(self.inst.ty, 0)?);
                let each = self.length(each);
                (0..total).map(|place| (0, place % each * (total / each) + place / each)).collect()
            }
            _ => return self.wrong_types(),
        })
    }

    /// In the order of the elements, which every reduction allows.
    fn reduce(&mut self, op: Binary) -> Result<Slot> {
        let (start, vector) = match (op, self.arguments) {
            (FAdd | FMul, &[start, vector]) => (Some(start), vector),
            (_, &[vector]) if !matches!(op, FAdd | FMul) => (None, vector),
            _ => return self.wrong_types(),
        };
        let scalar =
            self.alike(if op.is_float() { Class::Float } else { Class::Integer }, &[vector])?;
        let first = self.element(start.unwrap_or(vector), 0)?;
        self.require(first.scalar == scalar)?;
        let (mut total, allowed) = (first.int(), self.fast_math());
        for index in usize::from(start.is_none())..self.length(self.type_of(vector)) {
            let next = self.element(vector, index)?.int();
            match op.is_float() {
                true => {
                    total.low = self.floats.binary(&mut self.b, op, total.low, next.low, allowed)
                }
                false => total = Integers(&mut self.b).binary(op, total, next),
            }
        }
        Ok(self.slot_with(total))
    }
}
