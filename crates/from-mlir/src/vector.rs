//! The operations of `vector` that rearrange elements. Most make no instruction at all.

use smallvec::smallvec;
use wavelift_base::Result;
use wavelift_mlir::ops::CombiningKind;
use wavelift_mlir::{Name, OpKind, key};

use crate::Importer;
use crate::values::{length, packed};
use wavelift_kir::{Binary, Predicate, Type, Value, Values};

/// The operation that a kind of reduction applies to two values of a type.
pub(crate) fn combiner(kind: CombiningKind, ty: Type) -> Binary {
    match kind {
        CombiningKind::Add if ty.is_float() => Binary::FAdd,
        CombiningKind::Mul if ty.is_float() => Binary::FMul,
        CombiningKind::Add => Binary::Add,
        CombiningKind::Mul => Binary::Mul,
        CombiningKind::MinUI => Binary::UMin,
        CombiningKind::MinSI => Binary::SMin,
        CombiningKind::MinNumF => Binary::MinNum,
        CombiningKind::MaxUI => Binary::UMax,
        CombiningKind::MaxSI => Binary::SMax,
        CombiningKind::MaxNumF => Binary::MaxNum,
        CombiningKind::And => Binary::And,
        CombiningKind::Or => Binary::Or,
        CombiningKind::Xor => Binary::Xor,
        CombiningKind::MinimumF => Binary::Minimum,
        CombiningKind::MaximumF => Binary::Maximum,
    }
}

/// The coordinates of element `at` of a shape, from the last dimension to the first.
fn coordinates(at: usize, shape: &[i64]) -> impl Iterator<Item = i64> {
    shape
        .iter()
        .rev()
        .scan(at as i64, |rest, &size| Some(std::mem::replace(rest, *rest / size) % size))
}

/// The element of a shape that has these coordinates, from the last dimension to the first.
fn position(coordinates: impl Iterator<Item = i64>, shape: &[i64]) -> usize {
    let step = |(at, stride), (coordinate, &size)| (at + coordinate * stride, stride * size);
    coordinates.zip(shape.iter().rev()).fold((0, 1), step).0 as usize
}

impl Importer<'_> {
    pub(crate) fn vector(&mut self, kind: OpKind) -> Result<()> {
        use OpKind::*;
        let (ir, op) = (self.ir, self.op);
        let ty = ir.result_type(op);
        let (element, count, shape) = (self.element_type(ty)?, length(ir, ty), ir.shape(ty));
        let source_shape = ir.operand_types(op).next().map_or(&[][..], |ty| ir.shape(ty));
        if kind == VectorShuffle && packed(element).is_some() && self.shuffle_pairs() {
            return Ok(());
        }
        let source = match kind {
            VectorStep | VectorCreateMask | VectorConstantMask | VectorFromElements => {
                Values::new()
            }
            _ => self.elements(self.operand(0)),
        };
        let elements = match kind {
            VectorStep => {
                let ty = self.element_type(ir.result_type(op))?;
                (0..count).map(|at| self.b.int(ty, at as i64)).collect()
            }
            VectorCreateMask | VectorConstantMask => self.mask(shape, count),
            VectorFromElements => self.scalars(ir.operands(op)),
            VectorToElements => {
                source.iter().enumerate().for_each(|(at, &element)| self.define(at, &[element]));
                return Ok(());
            }
            VectorBroadcast => {
                let stretched = |at| {
                    coordinates(at, shape).zip(source_shape.iter().rev()).map(|(c, size)| c % size)
                };
                (0..count).map(|at| source[position(stretched(at), source_shape)]).collect()
            }
            VectorExtract => self.extract(&source, source_shape, count),
            VectorInsert => self.insert(&source, shape),
            VectorReduction => {
                let combine = self.fast_math().cheapest(combiner(self.word(), element));
                let all = self.scalars(ir.operand_group(op, 1)).into_iter().chain(source);
                all.reduce(|total, next| self.b.binary(combine, total, next)).into_iter().collect()
            }
            VectorShuffle => {
                let (both, mask) = (
                    [source, self.elements(self.operand(1))].concat(),
                    ir.ints_attr(op, key::MASK),
                );
                let row = count / mask.len().max(1);
                // A position of -1 may give any value.
                mask.iter()
                    .flat_map(|&at| &both[at.max(0) as usize * row..][..row])
                    .copied()
                    .collect()
            }
            VectorBitcast => self.regroup(&source, element),
            VectorInterleave => source
                .into_iter()
                .zip(self.elements(self.operand(1)))
                .flat_map(<[Value; 2]>::from)
                .collect(),
            VectorDeinterleave => {
                self.define_elements(1, source.iter().skip(1).step_by(2).copied().collect());
                source.into_iter().step_by(2).collect()
            }
            VectorExtractStridedSlice => {
                let offsets = self.slice_offsets(key::OFFSETS, shape.len());
                let moved = |at| coordinates(at, shape).zip(&offsets).map(|(c, offset)| c + offset);
                (0..count).map(|at| source[position(moved(at), source_shape)]).collect()
            }
            VectorInsertStridedSlice => {
                let (offsets, mut whole) =
                    (self.slice_offsets(key::OFFSETS, shape.len()), self.elements(self.operand(1)));
                for (at, &element) in source.iter().enumerate() {
                    let inner = coordinates(at, source_shape).chain(std::iter::repeat(0));
                    whole[position(inner.zip(&offsets).map(|(c, offset)| c + offset), shape)] =
                        element;
                }
                whole
            }
            _ => source,
        };
        self.define_elements(0, elements);
        Ok(())
    }

    /// Does a shuffle of 16-bit floats without unpacking them, if it moves whole pairs of one row.
    fn shuffle_pairs(&mut self) -> bool {
        let (ir, op) = (self.ir, self.op);
        let (pairs, rest) = ir.ints_attr(op, key::MASK).as_chunks();
        let is_row_of_pairs = |ty| matches!(ir.shape(ty), [length] if length % 2 == 0);
        let suits = rest.is_empty()
            && ir.operand_types(op).all(is_row_of_pairs)
            && pairs.iter().all(|&[low, high]| low >= 0 && low % 2 == 0 && high == low + 1);
        if suits {
            let both = self.flatten(&self.slots_of(ir.operands(op)));
            let parts: Values = pairs.iter().map(|&[low, _]| both[low as usize / 2]).collect();
            self.define(0, &parts);
        }
        suits
    }

    /// The offsets of a slice in each dimension, from the last to the first.
    fn slice_offsets(&self, name: Name, rank: usize) -> Vec<i64> {
        let mut offsets = self
            .ir
            .attr(self.op, name)
            .and_then(|list| self.ir.as_int_array(list))
            .unwrap_or_default();
        offsets.resize(rank, 0);
        offsets.reverse();
        offsets
    }

    fn mask(&mut self, shape: &[i64], count: usize) -> Values {
        let bounds = match self.ir.ints_attr(self.op, key::MASK_DIM_SIZES) {
            constants if self.ir.kind(self.op) == OpKind::VectorConstantMask => {
                self.fill(constants, &[])
            }
            _ => self.scalars(self.ir.operands(self.op)),
        };
        let shape = if shape.is_empty() { &[1] } else { shape };
        let inside = |at| {
            let always = self.b.boolean(true);
            coordinates(at, shape).zip(bounds.iter().rev()).fold(
                always,
                |inside, (coordinate, &bound)| {
                    let is_below = self.b.compare_int(Predicate::SGT, bound, coordinate);
                    self.b.binary(Binary::And, inside, is_below)
                },
            )
        };
        (0..count).map(inside).collect()
    }

    /// Which of the rows of `shape` the position of the current operation names, as an `I32`.
    /// A position outside gives poison, so its high bits do not matter.
    fn row(&mut self, group: usize, shape: &[i64]) -> Value {
        if let &[index @ (0..)] = self.ir.ints_attr(self.op, key::STATIC_POSITION) {
            return self.b.int(Type::I32, index);
        }
        let (position, zero) = (self.mixed(key::STATIC_POSITION, group), self.b.u32(0));
        position.into_iter().zip(shape).fold(zero, |outer, (index, &size)| {
            let (scaled, index) = (self.b.binary_int(Binary::Mul, outer, size), self.b.low(index));
            self.b.binary(Binary::Add, scaled, index)
        })
    }

    fn extract(&mut self, source: &[Value], shape: &[i64], count: usize) -> Values {
        let row = self.row(1, shape);
        if let Some(row) = self.b.constant(row) {
            return Values::from_slice(
                source.chunks(count).nth(row as usize).unwrap_or(&source[..count]),
            );
        }
        let mut chosen = Values::from_slice(&source[..count]);
        for (number, candidates) in source.chunks(count).enumerate().skip(1) {
            let is_chosen = self.b.compare_int(Predicate::EQ, row, number as i64);
            for (chosen, &candidate) in chosen.iter_mut().zip(candidates) {
                *chosen = self.b.select(is_chosen, candidate, *chosen);
            }
        }
        chosen
    }

    fn insert(&mut self, part: &[Value], shape: &[i64]) -> Values {
        let (row, mut whole) = (self.row(2, shape), self.elements(self.operand(1)));
        for (number, old) in whole.chunks_mut(part.len()).enumerate() {
            match self.b.constant(row) {
                Some(row) if row == number as u64 => old.copy_from_slice(part),
                Some(_) => {}
                None => {
                    let is_chosen = self.b.compare_int(Predicate::EQ, row, number as i64);
                    old.iter_mut()
                        .zip(part)
                        .for_each(|(old, &new)| *old = self.b.select(is_chosen, new, *old));
                }
            }
        }
        whole
    }

    /// The same bits as elements of another type. The first element has the lowest bits.
    pub(crate) fn regroup(&mut self, source: &[Value], to: Type) -> Values {
        let from = self.b.ty(source[0]);
        if from.bits() == to.bits() {
            return source.iter().map(|&element| self.b.bitcast(element, to)).collect();
        }
        if from.bits() > to.bits() {
            return source.iter().flat_map(|&whole| self.split(whole, to)).collect();
        }
        let join = |fields| {
            let whole = self.join(fields, to.as_integer());
            self.b.bitcast(whole, to)
        };
        source.chunks((to.bits() / from.bits()) as usize).map(join).collect()
    }

    fn split(&mut self, whole: Value, to: Type) -> Values {
        let from = self.b.ty(whole);
        let bits = self.b.bitcast(whole, from.as_integer());
        if from.bits() == 64 {
            let halves: Values = smallvec![self.b.low(bits), self.b.high(bits)];
            return self.regroup(&halves, to);
        }
        let word = self.b.zero_extend(bits, Type::I32);
        (0..from.bits() / to.bits()).map(|at| self.b.field(word, to, at as usize)).collect()
    }

    fn join(&mut self, fields: &[Value], to: Type) -> Value {
        let from = self.b.ty(fields[0]);
        if to == Type::I64 {
            let halves = self.regroup(fields, Type::I32);
            return self.b.pair(halves[0], halves[1]);
        }
        if to == Type::I32 {
            return self.b.word_of(fields);
        }
        let zero = self.b.u32(0);
        let word = fields.iter().zip((0..).step_by(from.bits() as usize)).fold(
            zero,
            |word, (&field, shift)| {
                let wide = self.b.zero_extend(field, Type::I32);
                let placed = self.b.binary_int(Binary::Shl, wide, shift);
                self.b.binary(Binary::Or, word, placed)
            },
        );
        self.b.truncate(word, to)
    }
}
