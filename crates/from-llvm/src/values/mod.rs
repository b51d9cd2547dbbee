//! How an LLVM value is held in kir: as a list of scalar parts.
//!
//! A vector or an aggregate is the parts of its members in order, so most inserts and extracts make no
//! instruction. [`Scalar`] has the parts of the rest. Wherever 8- and 16-bit parts are only moved, they
//! are packed into dwords, and the builder cancels an unpacking against the packing that follows.

mod bits;
mod constants;
mod layout;
mod ropes;

use std::ops::Range;

use wavelift_base::Result;
use wavelift_kir::{Type, Value, Values};
use wavelift_llvm::{self as llvm, EntityRef, ValueKind};

pub(crate) use bits::{from_words, to_words};
pub(crate) use layout::{Layouts, Scalar};
pub(crate) use ropes::{MOST_COPIED, Rope, Ropes};

use crate::Importer;
use crate::arithmetic::Int;

/// The parts of one value, as a slice of `Importer::parts`.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    start: u32,
    len: u32,
}

impl Slot {
    /// The result of an instruction that has none.
    pub const VOID: Slot = Slot { start: 0, len: 0 };

    pub fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    pub fn len(self) -> usize {
        self.len as usize
    }

    /// Some of its parts.
    pub fn slice(self, start: usize, len: usize) -> Slot {
        Slot { start: self.start + start as u32, len: len as u32 }
    }
}

/// A scalar, or one element of a vector.
#[derive(Clone, Copy)]
pub(crate) struct Element {
    pub scalar: Scalar,
    parts: [Value; Scalar::MOST_PARTS],
}

impl Element {
    pub fn new(scalar: Scalar, own: &[Value]) -> Element {
        let mut parts = [own[0]; Scalar::MOST_PARTS];
        if own.len() > 1 {
            parts.iter_mut().zip(own).for_each(|(part, &own)| *part = own);
        }
        Element { scalar, parts }
    }

    pub fn parts(&self) -> &[Value] {
        &self.parts[..self.scalar.part_types().len()]
    }

    /// Its first part, which is all of most scalars.
    pub fn value(self) -> Value {
        self.parts[0]
    }

    /// An integer, or a pointer as one. Of a pointer into a buffer, that is the offset.
    pub fn int(self) -> Int {
        let bits = match self.scalar {
            Scalar::Pointer(_) => self.scalar.part_types()[0].bits(),
            scalar => scalar.bits(),
        };
        Int { bits, low: self.parts[0], high: self.parts[1] }
    }
}

/// What stands for one element of a result.
pub(crate) trait Parts {
    fn append_to(self, parts: &mut Values);
}

impl Parts for Value {
    fn append_to(self, parts: &mut Values) {
        parts.push(self);
    }
}

impl Parts for Int {
    fn append_to(self, parts: &mut Values) {
        parts.push(self.low);
        if self.bits > 64 {
            parts.push(self.high);
        }
    }
}

impl Parts for Values {
    fn append_to(self, parts: &mut Values) {
        parts.extend_from_slice(&self);
    }
}

impl Parts for Element {
    fn append_to(self, parts: &mut Values) {
        parts.extend_from_slice(self.parts());
    }
}

/// How many of the first `types` fill a dword, if they are narrow and do.
fn packed_run(mut types: impl Iterator<Item = Type>) -> Option<usize> {
    let first = types.next().filter(|ty| matches!(ty.bits(), 8 | 16))?;
    let count = 4 / first.bytes() as usize;
    (1..count).all(|_| types.next() == Some(first)).then_some(count)
}

impl Importer<'_> {
    #[inline(always)]
    pub(crate) fn slot(&mut self, value: llvm::Value) -> Result<Slot> {
        match value.as_local().and_then(|local| self.slots[local.index()]) {
            Some(slot) => Ok(slot),
            None => self.other_slot(value),
        }
    }

    fn other_slot(&mut self, value: llvm::Value) -> Result<Slot> {
        match value.kind() {
            ValueKind::Constant(id) => self.constant(id),
            ValueKind::Local(local) if let Some(slot) = self.slot_from_rope(local) => Ok(slot),
            _ => self.refuse("uses a value that is not defined here", "define it before its use"),
        }
    }

    /// Gives a value that has a rope a slot instead.
    #[cold]
    pub(crate) fn slot_from_rope(&mut self, local: llvm::Local) -> Option<Slot> {
        let rope = self.ropes.of_locals.remove(&local)?;
        let slot = self.ropes.gather(rope, 0, rope.len(), &mut self.parts);
        Some(*self.slots[local.index()].insert(slot))
    }

    /// The rope of a value that has one.
    #[inline]
    pub(crate) fn rope(&self, value: llvm::Value) -> Option<Rope> {
        let local = value.as_local().filter(|local| self.slots[local.index()].is_none())?;
        self.ropes.of_locals.get(&local).copied()
    }

    #[inline]
    pub(crate) fn new_slot(&mut self, parts: &[Value]) -> Slot {
        let start = self.parts.len() as u32;
        match *parts {
            [only] => self.parts.push(only),
            _ => self.parts.extend_from_slice(parts),
        }
        Slot { start, len: parts.len() as u32 }
    }

    pub(crate) fn copy_of(&mut self, slot: Slot) -> Slot {
        let start = self.parts.len() as u32;
        self.parts.extend_from_within(slot.range());
        Slot { start, ..slot }
    }

    pub(crate) fn slot_with(&mut self, element: impl Parts) -> Slot {
        let mut parts = Values::new();
        element.append_to(&mut parts);
        self.new_slot(&parts)
    }

    pub(crate) fn parts_of(&mut self, value: llvm::Value) -> Result<Values> {
        self.slot(value).map(|slot| Values::from_slice(&self.parts[slot.range()]))
    }

    /// A scalar that has one part.
    #[inline(always)]
    pub(crate) fn value(&mut self, value: llvm::Value) -> Result<Value> {
        self.slot(value).map(|slot| self.parts[slot.start as usize])
    }

    pub(crate) fn int(&mut self, value: llvm::Value) -> Result<Int> {
        self.element(value, 0).map(Element::int)
    }

    /// Two values of a type that is one integer of at most 64 bits, as most are.
    #[inline(always)]
    pub(crate) fn plain_ints(&mut self, [x, y]: [llvm::Value; 2]) -> Result<Option<[Int; 2]>> {
        let &llvm::TypeKind::Int(bits @ ..=64) = self.module.types.kind(self.type_of(x)) else {
            return Ok(None);
        };
        Ok(Some([self.value(x)?, self.value(y)?].map(|low| Int { bits, low, high: low })))
    }

    /// Element `index` of a vector. A scalar stands for all.
    pub(crate) fn element(&mut self, value: llvm::Value, index: usize) -> Result<Element> {
        let (slot, scalar) = (self.slot(value)?, self.short_scalar(self.type_of(value))?);
        Ok(self.element_of(slot, scalar, index))
    }

    /// What a scalar is, or each element of a vector, if an [`Element`] can hold that.
    #[inline]
    fn short_scalar(&mut self, ty: llvm::Type) -> Result<Scalar> {
        match self.scalar(ty)? {
            Scalar::Long(bits) => self.refuse_long(bits),
            scalar => Ok(scalar),
        }
    }

    #[inline]
    fn element_of(&self, slot: Slot, scalar: Scalar, index: usize) -> Element {
        let width = scalar.part_types().len();
        let start = if slot.len as usize == width { 0 } else { index * width };
        Element::new(scalar, &self.parts[slot.slice(start, width).range()])
    }

    /// The number of elements of a vector, and 1 for any other type.
    pub(crate) fn length(&self, ty: llvm::Type) -> usize {
        self.module.types.vector_length(ty).unwrap_or(1) as usize
    }

    /// Applies `each` to the same element of every operand.
    #[inline]
    pub(crate) fn map<const N: usize, R: Parts>(
        &mut self,
        operands: [llvm::Value; N],
        mut each: impl FnMut(&mut Self, [Element; N]) -> R,
    ) -> Result<Slot> {
        let (mut sources, mut count) = ([(Slot::VOID, Scalar::Int(1)); N], 1);
        for (source, operand) in sources.iter_mut().zip(operands) {
            let ty = self.type_of(operand);
            *source = (self.slot(operand)?, self.short_scalar(ty)?);
            count = count.max(self.length(ty));
        }
        let mut parts = Values::new();
        for index in 0..count {
            let elements = sources.map(|(slot, scalar)| self.element_of(slot, scalar, index));
            each(self, elements).append_to(&mut parts);
        }
        Ok(self.new_slot(&parts))
    }

    /// As [`Self::map`] for operands and a result of one type, whose narrow elements `each` can take
    /// a dword at a time: 16-bit floats as pairs, and integers as an `I32`.
    pub(crate) fn map_packed<const N: usize>(
        &mut self,
        operands: [llvm::Value; N],
        mut each: impl FnMut(&mut Self, [Value; N]) -> Value,
    ) -> Result<Slot> {
        let (mut slots, mut is_single) = ([Slot::VOID; N], true);
        for (slot, operand) in slots.iter_mut().zip(operands) {
            let own = self.slot(operand)?;
            (*slot, is_single) = (self.packed(own), own.len == 1);
        }
        if is_single {
            let arguments = slots.map(|slot| self.parts[slot.start as usize]);
            let result = each(self, arguments);
            return Ok(self.new_slot(&[result]));
        }
        let mut parts = Values::new();
        for at in 0..slots[0].len {
            let arguments = slots.map(|slot| self.parts[(slot.start + at) as usize]);
            parts.push(each(self, arguments));
        }
        let slot = self.new_slot(&parts);
        self.unpacked(slot, self.type_of(operands[0]))
    }

    /// The same value with each run of narrow parts that fills a dword as one part.
    #[inline(always)]
    pub(crate) fn packed(&mut self, slot: Slot) -> Slot {
        if slot.len < 2 { slot } else { self.packed_parts(slot) }
    }

    fn packed_parts(&mut self, slot: Slot) -> Slot {
        if self.parts[slot.range()].iter().all(|&it| self.b.ty(it).bits() >= 32) {
            return slot;
        }
        let (mut rest, mut packed) = (&self.parts[slot.range()], Values::new());
        while let Some(&first) = rest.first() {
            let run = packed_run(rest.iter().map(|&part| self.b.ty(part)));
            packed.push(match run {
                Some(2) if self.b.ty(first).is_float() => self.b.pair(first, rest[1]),
                Some(count) => self.b.word_of(&rest[..count]),
                None => first,
            });
            rest = &rest[run.unwrap_or(1)..];
        }
        self.new_slot(&packed)
    }

    /// The value of type `ty` that [`Self::packed`] made `slot` of.
    pub(crate) fn unpacked(&mut self, slot: Slot, ty: llvm::Type) -> Result<Slot> {
        let layout = self.layout(ty)?;
        let types = self.layouts.part_types(layout);
        if types.len() == slot.len as usize {
            return Ok(slot);
        }
        let mut parts = Values::new();
        for &part in &self.parts[slot.range()] {
            let rest = &types[parts.len()..];
            match packed_run(rest.iter().copied()) {
                Some(count) => parts.extend((0..count).map(|i| self.b.field(part, rest[0], i))),
                None => parts.push(part),
            }
        }
        Ok(self.new_slot(&parts))
    }
}
