//! Accesses through a descriptor, which can check bounds: `amdgpu.raw_buffer_*`, which order nothing,
//! and those to a memref from `amdgpu.fat_raw_buffer_cast`.

use wavelift_base::Result;
use wavelift_mlir::ops::DESCRIPTOR_SPACE;
use wavelift_mlir::{self as mlir, OpKind, key};
use wavelift_target::{AtomicKind, Feature, Space};

use crate::Importer;
use crate::descriptors::access_of;
use crate::packed::packed_bits;
use crate::values::{Limit, MemRef, UNCHECKED};
use wavelift_kir::Binary::{Add, And, Mul, Or, Shl, Sub, UDiv, UMax, UMin};
use wavelift_kir::{Address, Builder, Predicate, Type, Value};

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
    pub(crate) fn raw_buffer(&mut self, kind: OpKind) -> Result<()> {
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
        let count = self.buffer_length(&memref, ty)?;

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
            count,
            index,
            skipped: self.b.low(skipped),
            element_bytes,
            bounds_check: ir.int_attr(op, key::BOUNDS_CHECK) != Some(0),
        })
    }

    /// The elements that a buffer spans: its longest dimension, with any padding after the last row.
    fn buffer_length(&mut self, memref: &MemRef, ty: mlir::Type) -> Result<Value> {
        let is_row_major = self.ir.memref(ty).is_some_and(|ty| ty.layout.is_none());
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
        let most = u32::MAX
            / packed_bits(self.ir, ty).map_or_else(|| self.element_bytes(ty), |_| Ok(1))?;
        let known = self.b.constant(length);
        if known.is_some_and(|length| length > most.into()) {
            let remedy = "access it as global memory, or take a `memref.subview` first";
            return self
                .refuse("has a buffer of 4 GiB or more, which a descriptor cannot span", remedy);
        }
        if known.is_none() {
            // A length of whole words stays one.
            length = self.b.binary_int(UMin, length, (most & !3).into());
        }
        Ok(self.b.low(length))
    }

    /// Refuses any use of a `!llvm.ptr<8>` but as a descriptor.
    pub(crate) fn check_tokens(&self) -> Result<()> {
        let (ir, kind) = (self.ir, self.ir.kind(self.op));
        let is_misused = |&ty: &mlir::Type| {
            ir.pointer_space(ty) == Some(DESCRIPTOR_SPACE)
                && access_of(kind).is_none()
                && !crate::staging::is_staging(kind)
        };
        ir.operand_types(self.op)
            .filter(is_misused)
            .try_for_each(|ty| self.element_type(ty).map(drop))
    }

    /// The bits of a descriptor for a `cacheSwizzleStride`. Other chips ignore it, as in MLIR's lowering.
    fn cache_swizzle(&mut self) -> Value {
        const ENABLED: i64 = 1 << 14;
        match *self.ir.operand_group(self.op, 2) {
            [stride] if self.options.chip.is_some_and(|it| it.has(Feature::CacheSwizzle)) => {
                let stride = self.b.zero_extend(self.scalar(stride), Type::I32);
                let field = self.b.binary_int(Or, stride, ENABLED);
                self.b.binary_int(Shl, field, 16)
            }
            _ => self.b.u32(0),
        }
    }

    pub(crate) fn fat_buffer(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let (mut memref, ty) = (self.memref(self.operand(0)), ir.operand_type(op, 0));
        if memref.space != Space::Global {
            return self.refuse("needs a memref in global memory", "access this one directly");
        }
        let limit = match *ir.operand_group(op, 1) {
            _ if ir.int_attr(op, key::BOUNDS_CHECK) == Some(0) => self.b.u32(UNCHECKED),
            [bytes] => {
                let bytes = self.b.binary_int(UMin, self.scalar(bytes), i64::from(UNCHECKED) - 1);
                self.b.low(bytes)
            }
            _ => {
                let length = self.buffer_length(&memref, ty)?;
                self.bytes_of_elements(ty, length)?
            }
        };
        if ir.has_attr(op, key::RESET_OFFSET) {
            if packed_bits(ir, ty)
                .is_some_and(|bits| bits << self.b.range(memref.offset).zeros().min(3) < 8)
            {
                let cause = "resets an offset that is not known to be whole bytes";
                return self.refuse(cause, "cast the whole memref, and take a view of the buffer");
            }
            let skipped = self.bytes_of_elements(ty, memref.offset)?;
            (memref.base, memref.offset) =
                (self.b.binary(Add, memref.base, skipped), self.index(0));
        }
        let limit = Limit { bytes: limit, swizzle: self.cache_swizzle() };
        let buffer = MemRef { space: Space::Buffer, limit: Some(limit), ..memref };
        self.bind_memref(ir.results(op).at(0), &buffer)
    }

    /// As in MLIR's own lowering, only the low 32 bits of an index count.
    pub(crate) fn address_in_buffer(
        &mut self,
        memref: &MemRef,
        Limit { bytes: limit, swizzle }: Limit,
        indices: &[Value],
        element_bytes: u32,
    ) -> Address {
        let mut index = self.b.low(memref.offset);
        for (&term, &stride) in indices.iter().zip(&memref.strides) {
            let (term, stride) = (self.b.low(term), self.b.low(stride));
            let scaled = self.b.binary(Mul, term, stride);
            index = self.b.binary(Add, scaled, index);
        }
        let is_checked = self.b.constant(limit) != Some(UNCHECKED.into());
        let count = self.b.binary_int(UDiv, limit, element_bytes.into());
        let address = self.b.buffer_address(memref.base, count, index, element_bytes, is_checked);
        self.b.with_cache_swizzle(address, swizzle)
    }

    /// The limit of a buffer whose base has moved on by so many bytes.
    pub(crate) fn limit_after(&mut self, limit: Value, bytes: Value) -> Value {
        if self.b.constant(limit) == Some(UNCHECKED.into()) {
            return limit;
        }
        let wide = self.b.zero_extend(limit, Type::I64);
        let lost = self.b.binary(UMin, bytes, wide);
        let lost = self.b.low(lost);
        self.b.binary(Sub, limit, lost)
    }

    fn buffer_atomic(&mut self, mut place: Place, kind: AtomicKind) -> Result<()> {
        let mut parts = self.flatten(&[self.slot(self.operand(0))]);
        for part in &mut parts {
            let is_pair = self.b.ty(*part).is_packed();
            *part = if is_pair {
                self.pair_atomic(place, kind, *part)?
            } else {
                self.element_atomic(place, kind, *part)
            };
            place = place.advanced(&mut self.b, 1 + i64::from(is_pair));
        }
        if !self.ir.results(self.op).is_empty() {
            self.define(0, &parts);
        }
        Ok(())
    }

    fn element_atomic(&mut self, place: Place, kind: AtomicKind, operand: Value) -> Value {
        let address = Address { align: self.b.ty(operand).bytes(), ..place.address(&mut self.b) };
        let address = self.for_atomic(address);
        self.b.atomic(address, self.options.atomics.scope(Space::Buffer), kind, operand)
    }

    /// A packed instruction needs a whole word, so a pair at an odd index, or at the end of its
    /// buffer, is updated by halves.
    fn pair_atomic(&mut self, place: Place, kind: AtomicKind, pair: Value) -> Result<Value> {
        let from_base = self.b.binary(Add, place.skipped, place.index);
        let parity = self.b.binary_int(And, from_base, 1);
        let mut is_word = self.b.compare_int(Predicate::EQ, parity, 0);
        let address = place.address(&mut self.b);
        if self.b.may_straddle_end(address) {
            let straddles = self.b.straddles_end(address, 4);
            let is_whole = self.b.not(straddles);
            is_word = self.b.binary(And, is_word, is_whole);
        }
        let has_result = !self.ir.results(self.op).is_empty();
        let give = |this: &mut Self, old| {
            Ok(has_result.then(|| this.new_slot(&[old])).into_iter().collect())
        };
        let whole = |this: &mut Self| {
            let old = this.element_atomic(place, kind, pair);
            give(this, old)
        };
        let halves = |this: &mut Self| {
            let (low, high, next) =
                (this.b.low(pair), this.b.high(pair), place.advanced(&mut this.b, 1));
            let (low, high) =
                (this.element_atomic(place, kind, low), this.element_atomic(next, kind, high));
            let old = this.b.pair(low, high);
            give(this, old)
        };
        let old = self.branch(is_word, whole, halves)?;
        Ok(old.first().map_or(pair, |&old| self.parts(old)[0]))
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
