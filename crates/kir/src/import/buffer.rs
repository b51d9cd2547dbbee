//! `amdgpu.raw_buffer_*`: accesses through a descriptor, which can check bounds. They order nothing.

use wavelift_mlir::{OpKind, Result, key};
use wavelift_target::{AtomicKind, Space};

use super::Importer;
use super::values::MemRef;
use crate::Binary::{Add, And, Mul, UMax, UMin};
use crate::{Address, Builder, Predicate, Type, Value};

/// An element of a buffer.
#[derive(Clone, Copy)]
struct Place {
    /// The global address of the buffer.
    start: Value,
    count: Value,
    index: Value,
    /// The elements from the memref's base to `start`, modulo 2^32.
    skipped: Value,
    element_bytes: u32,
    bounds_check: bool,
}

impl Place {
    fn address(self, b: &mut Builder) -> Address {
        b.buffer_address(self.start, self.count, self.index, self.element_bytes, self.bounds_check)
    }

    fn advanced(self, b: &mut Builder, elements: i64) -> Place {
        Place { index: b.binary_int(Add, self.index, elements), ..self }
    }
}

impl Importer<'_> {
    pub(super) fn raw_buffer(&mut self, kind: OpKind) -> Result<()> {
        let place = self.place(match kind {
            OpKind::AmdgpuRawBufferLoad => 0,
            OpKind::AmdgpuRawBufferAtomicCmpswap => 2,
            _ => 1,
        })?;
        match kind {
            OpKind::AmdgpuRawBufferLoad => {
                let address = place.address(&mut self.b);
                self.load_result(address)
            }
            OpKind::AmdgpuRawBufferStore => {
                let address = place.address(&mut self.b);
                self.store_operand(address)
            }
            OpKind::AmdgpuRawBufferAtomicFadd => self.buffer_atomic(place, AtomicKind::Add),
            OpKind::AmdgpuRawBufferAtomicFmax => self.buffer_atomic(place, AtomicKind::MaxNum),
            OpKind::AmdgpuRawBufferAtomicSmax => self.buffer_atomic(place, AtomicKind::SMax),
            OpKind::AmdgpuRawBufferAtomicUmin => self.buffer_atomic(place, AtomicKind::UMin),
            _ => self.buffer_compare_swap(place),
        }
    }

    /// The place that a memref, its indices and an offset name, which are three groups of operands.
    fn place(&mut self, group: usize) -> Result<Place> {
        let (ir, op) = (self.ir, self.op);
        let value = ir.operand_group(op, group)[0];
        let (memref, ty) = (self.memref(value), ir.type_of(value));
        if memref.space != Space::Global || ir.is_vector(ir.element(ty)) {
            return self.refuse(
                "needs a memref of scalars in global memory",
                "use the operations of `memref`",
            );
        }
        let element_bytes = self.element_bytes(ty)?;
        let count =
            self.buffer_length(&memref, ir.memref(ty).is_some_and(|ty| ty.layout.is_none()));
        let most = u32::MAX / element_bytes;
        if self.b.constant(count).is_some_and(|count| count > most.into()) {
            let remedy = "use `memref.load` and `memref.store`, or take a `memref.subview` first";
            return self
                .refuse("has a buffer of 4 GiB or more, which a descriptor cannot span", remedy);
        }
        let count = self.b.binary_int(UMin, count, most.into());

        let mut index = self.b.int(Type::I32, ir.int_attr(op, key::INDEX_OFFSET).unwrap_or(0));
        for (&term, &stride) in ir.operand_group(op, group + 1).iter().zip(&memref.strides) {
            let (term, stride) = (self.scalar(term), self.b.low(stride));
            let scaled = self.b.binary(Mul, term, stride);
            index = self.b.binary(Add, scaled, index);
        }
        let mut skipped = memref.offset;
        if let [sgpr_offset] = *ir.operand_group(op, group + 2) {
            let unchecked = self.scalar(sgpr_offset);
            let unchecked = self.b.zero_extend(unchecked, Type::I64);
            skipped = self.b.binary(Add, skipped, unchecked);
        }
        let skipped_bytes = self.b.binary_int(Mul, skipped, element_bytes.into());
        Ok(Place {
            start: self.b.binary(Add, memref.base, skipped_bytes),
            count: self.b.low(count),
            index,
            skipped: self.b.low(skipped),
            element_bytes,
            bounds_check: ir.int_attr(op, key::BOUNDS_CHECK) != Some(0),
        })
    }

    /// The elements that a buffer spans: its longest dimension, with any padding after the last row.
    fn buffer_length(&mut self, memref: &MemRef, is_row_major: bool) -> Value {
        let dimensions = memref.sizes.iter().zip(&memref.strides).take(if is_row_major {
            1
        } else {
            usize::MAX
        });
        let mut length = self.index(memref.sizes.is_empty().into());
        for (&size, &stride) in dimensions {
            let span = self.b.binary(Mul, size, stride);
            length = self.b.binary(UMax, length, span);
        }
        length
    }

    fn buffer_atomic(&mut self, mut place: Place, kind: AtomicKind) -> Result<()> {
        for part in self.flatten(&[self.slot(self.operand(0))]) {
            if self.b.ty(part).is_packed() {
                self.pair_atomic(place, kind, part)?;
                place = place.advanced(&mut self.b, 2);
            } else {
                self.element_atomic(place, kind, part);
                place = place.advanced(&mut self.b, 1);
            }
        }
        Ok(())
    }

    fn element_atomic(&mut self, place: Place, kind: AtomicKind, operand: Value) {
        let address = Address { align: self.b.ty(operand).bytes(), ..place.address(&mut self.b) };
        self.b.atomic(address, self.options.atomics.scope(Space::Buffer), kind, operand);
    }

    /// A packed instruction needs a whole word, so a pair at an odd index is updated by halves.
    fn pair_atomic(&mut self, place: Place, kind: AtomicKind, pair: Value) -> Result<()> {
        let from_base = self.b.binary(Add, place.skipped, place.index);
        let parity = self.b.binary_int(And, from_base, 1);
        let is_even = self.b.compare_int(Predicate::EQ, parity, 0);
        let whole = |this: &mut Self| {
            this.element_atomic(place, kind, pair);
            Ok(Default::default())
        };
        let halves = |this: &mut Self| {
            let (low, high, next) =
                (this.b.low(pair), this.b.high(pair), place.advanced(&mut this.b, 1));
            this.element_atomic(place, kind, low);
            this.element_atomic(next, kind, high);
            Ok(Default::default())
        };
        self.branch(is_even, whole, halves).map(drop)
    }

    fn buffer_compare_swap(&mut self, place: Place) -> Result<()> {
        let [new, expected] = [0, 1].map(|position| self.elements(self.operand(position)));
        let element = self.b.ty(new[0]);
        let whole = match element.bits() as usize * new.len() {
            _ if new.len() == 1 => element,
            32 if element != Type::I1 => Type::I32,
            64 if element != Type::I1 => Type::I64,
            _ => {
                return self.refuse(
                    "works on a vector that is not 32 or 64 bits",
                    "swap its elements one by one",
                );
            }
        };
        let [new, expected] = [new, expected].map(|elements| self.regroup(&elements, whole)[0]);
        let address = Address { align: whole.bytes(), ..place.address(&mut self.b) };
        let old =
            self.b.compare_swap(address, self.options.atomics.scope(Space::Buffer), expected, new);
        let elements = self.regroup(&[old], element);
        self.define_elements(0, elements);
        Ok(())
    }
}
