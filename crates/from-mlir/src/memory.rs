//! Loads, stores and atomics on memrefs, and the memory that a kernel reserves for itself.

use smallvec::{SmallVec, smallvec};
use wavelift_base::Result;
use wavelift_mlir::ops::AtomicKind as MlirAtomic;
use wavelift_mlir::{self as mlir, DYNAMIC, OpKind, key};
use wavelift_target::{AtomicKind, Scope, Space};

use crate::Importer;
use crate::odd::is_wide;
use crate::packed::packed_bits;
use crate::values::{MemRef, declared_space, length, packed};
use wavelift_kir::{
    Address, Assumptions, Binary, Fenced, Order, Signedness, Term, Type, Value, Values, Write,
};

/// As in LLVM, a vector is an array of its last dimension, which is padded to a power of two.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    element: Type,
    count: usize,
    /// The elements in each.
    pub width: usize,
    /// The bytes from one to the next.
    pitch: u32,
}

impl Rows {
    fn addresses(self, first: Address) -> impl Iterator<Item = Address> {
        (0..self.count as u32).map(move |row| first.advanced(row * self.pitch))
    }
}

/// Elements of a masked access that lie side by side.
struct MaskedRun {
    /// That of the first, after the indices.
    place: Value,
    mask: Value,
    /// What is stored, or what a load gives where the mask is off.
    values: Values,
}

fn atomic_kind(kind: MlirAtomic) -> AtomicKind {
    match kind {
        MlirAtomic::AddF | MlirAtomic::AddI => AtomicKind::Add,
        MlirAtomic::MulF | MlirAtomic::MulI => AtomicKind::Mul,
        MlirAtomic::Assign => AtomicKind::Exchange,
        MlirAtomic::AndI => AtomicKind::And,
        MlirAtomic::OrI => AtomicKind::Or,
        MlirAtomic::XorI => AtomicKind::Xor,
        MlirAtomic::MinS => AtomicKind::SMin,
        MlirAtomic::MaxS => AtomicKind::SMax,
        MlirAtomic::MinU => AtomicKind::UMin,
        MlirAtomic::MaxU => AtomicKind::UMax,
        MlirAtomic::MinNumF => AtomicKind::MinNum,
        MlirAtomic::MaxNumF => AtomicKind::MaxNum,
        MlirAtomic::MinimumF => AtomicKind::Minimum,
        MlirAtomic::MaximumF => AtomicKind::Maximum,
    }
}

impl Importer<'_> {
    /// The bytes from one element of a memref to the next.
    pub(crate) fn element_bytes(&self, memref: mlir::Type) -> Result<u32> {
        if packed_bits(self.ir, memref).is_some() {
            let cause =
                format!("needs the address of an element of `{}`", self.ir.show_type(memref));
            return self.refuse(&cause, "use a memref of bytes, and `vector.bitcast`");
        }
        let rows = self.rows(self.ir.element(memref))?;
        Ok(rows.count as u32 * rows.pitch)
    }

    /// How a scalar or a vector lies in memory, as the element of a memref.
    pub(crate) fn rows(&self, ty: mlir::Type) -> Result<Rows> {
        let element = self.element_type(ty)?;
        let width = self.ir.shape(ty).last().map_or(1, |&width| width as usize);
        let pitch = (element.bytes() * width as u32).next_power_of_two();
        Ok(Rows { element, count: length(self.ir, ty) / width, width, pitch })
    }

    /// The memref in a group of operands and the indices in the next, `beyond` elements further along
    /// the last dimension.
    fn indexed(&mut self, group: usize, beyond: Option<Value>) -> Result<(mlir::Value, Values)> {
        let (ir, op) = (self.ir, self.op);
        let (value, mut indices) = (ir.operand_group(op, group)[0], self.indices(group + 1));
        if let Some((last, beyond)) = indices.last_mut().zip(beyond) {
            *last = self.b.binary(Binary::Add, *last, beyond);
        }
        self.check_indices(value, &indices).map(|()| (value, indices))
    }

    /// The address that those name.
    fn address(&mut self, group: usize) -> Result<Address> {
        let (value, indices) = self.indexed(group, None)?;
        let most = if is_wide(self.ir, self.ir.type_of(value)) { 8 } else { 16 };
        let promised = self.ir.int_attr(self.op, key::ALIGNMENT).unwrap_or(1);
        self.element_address(value, &indices, promised.clamp(1, most) as u32)
    }

    /// A group of operands as indices, by way of the operation's map if it is affine.
    pub(crate) fn indices(&mut self, group: usize) -> Values {
        use OpKind::*;
        let is_affine = matches!(
            self.ir.kind(self.op),
            AffineLoad | AffineStore | AffineVectorLoad | AffineVectorStore
        );
        match is_affine.then(|| self.ir.map_attr(self.op, key::MAP)).flatten() {
            Some(map) => self.apply_map(map, group),
            None => self.scalars(self.ir.operand_group(self.op, group)),
        }
    }

    /// The address of an element of a memref, which `align` is known to divide.
    pub(crate) fn element_address(
        &mut self,
        value: mlir::Value,
        indices: &[Value],
        align: u32,
    ) -> Result<Address> {
        let (memref, ty) = (self.memref(value), self.ir.type_of(value));
        let is_of_masks =
            self.ir.is_vector(self.ir.element(ty)) && self.element_type(ty)? == Type::I1;
        if is_of_masks && matches!(memref.space, Space::Global | Space::Buffer) {
            // The host would have to know whether the bits are packed.
            let cause = "accesses a memref of vectors of `i1` in global memory";
            return self.refuse(cause, "use a memref of its scalars");
        }
        let (bytes, align) = (self.element_bytes(ty)?, self.element_type(ty)?.bytes().max(align));
        Ok(self.address_in(&memref, indices, bytes, align))
    }

    /// The same, where each element has so many bytes.
    pub(crate) fn address_in(
        &mut self,
        memref: &MemRef,
        indices: &[Value],
        bytes: u32,
        align: u32,
    ) -> Address {
        if let Some(limit) = memref.limit {
            return Address { align, ..self.address_in_buffer(memref, limit, indices, bytes) };
        }
        let bytes = i64::from(bytes);
        let mut terms: SmallVec<[Term; 5]> = smallvec![Term { index: memref.offset, scale: bytes }];
        for (&index, &stride) in indices.iter().zip(&memref.strides) {
            terms.push(match self.b.constant(stride) {
                Some(stride) => Term { index, scale: bytes.wrapping_mul(stride as i64) },
                None => Term { index: self.b.binary(Binary::Mul, index, stride), scale: bytes },
            });
        }
        let extent = self.extent(memref).and_then(|elements| elements.checked_mul(bytes as u64));
        let address = self.b.address(memref.space, memref.base, &terms, extent, align);
        self.in_object(address, memref.base)
    }

    /// How many elements from its base a memref can reach, if ranges bound that.
    fn extent(&self, memref: &MemRef) -> Option<u64> {
        let most = |value| u64::from(u32::try_from(self.b.range(value).max()).ok()?).into();
        let start: Option<u64> = most(memref.offset);
        memref.sizes.iter().zip(&memref.strides).try_fold(start? + 1, |extent, (&size, &stride)| {
            extent.checked_add(most(size)?.saturating_sub(1) * most(stride)?)
        })
    }

    /// Defines the result as what lies at `address`.
    pub(crate) fn load_result(&mut self, address: Address) -> Result<()> {
        let rows @ Rows { element, width: count, .. } = self.rows(self.ir.result_type(self.op))?;
        if rows.count > 1 {
            let load = |address| self.b.load_many(address, element, count);
            let elements = rows.addresses(address).flat_map(load).collect();
            self.define_elements(0, elements);
            return Ok(());
        }
        let parts = match packed(element).filter(|_| count > 1) {
            // A buffer checks each element against its end.
            None if address.space != Space::Buffer
                && self.words.holds(self.ir.results(self.op).at(0)) =>
            {
                self.b.load_many(address, Type::I32, count / 4)
            }
            None => self.b.load_many(address, element, count),
            Some(pair) => {
                let mut parts = self.b.load_many(address, pair, count / 2);
                if count % 2 == 1 {
                    parts.push(self.b.load(address.advanced(count as u32 / 2 * 4), element));
                }
                parts
            }
        };
        self.define(0, &parts);
        Ok(())
    }

    /// Writes the first operand at `address`.
    pub(crate) fn store_operand(&mut self, address: Address) -> Result<()> {
        let rows = self.rows(self.ir.operand_type(self.op, 0))?;
        let Rows { element, width: count, .. } = rows;
        if rows.count > 1 || address.space == Space::Buffer && self.words.holds(self.operand(0)) {
            let elements = self.elements(self.operand(0));
            for (address, row) in rows.addresses(address).zip(elements.chunks(count)) {
                self.b.store(address, row);
            }
            return Ok(());
        }
        let parts = self.flatten(&[self.slot(self.operand(0))]);
        let pairs = if packed(element).is_some() { count / 2 } else { 0 };
        self.b.store(address, &parts[..pairs]);
        self.b.store(address.advanced(4 * pairs as u32), &parts[pairs..]);
        Ok(())
    }

    /// Whether a value is a vector over a memref of scalars, where it is not one run of them.
    fn is_tile(&self, value: mlir::Type, memref: usize) -> bool {
        let (memref, shape) = (self.operand(memref), self.ir.shape(value));
        let is_spread = || {
            let last = self.memref(memref).strides.last().copied();
            last.is_some_and(|stride| self.b.constant(stride) != Some(1))
        };
        self.ir.element(self.ir.type_of(memref)) != value
            && (shape.len() > 1 || shape.len() == 1 && is_spread())
    }

    pub(crate) fn load(&mut self) -> Result<()> {
        let ty = self.ir.result_type(self.op);
        if self.is_tile(ty, 0) {
            let (tile, zero) = (self.plain_tile(0, ty)?, self.b.bits(self.element_type(ty)?, 0));
            return self.read_tile(&tile, &[zero]);
        }
        if packed_bits(self.ir, self.ir.operand_type(self.op, 0)).is_some() {
            let (memref, indices) = self.indexed(0, None)?;
            let elements = self.read_elements(memref, &indices, length(self.ir, ty))?;
            self.define(0, &elements);
            return Ok(());
        }
        let address = self.address(0)?;
        self.load_result(address)
    }

    pub(crate) fn store(&mut self) -> Result<()> {
        let ty = self.ir.operand_type(self.op, 0);
        if self.is_tile(ty, 1) {
            let tile = self.plain_tile(1, ty)?;
            return self.write_tile(&tile);
        }
        if packed_bits(self.ir, self.ir.operand_type(self.op, 1)).is_some() {
            let ((memref, indices), elements) =
                (self.indexed(1, None)?, self.elements(self.operand(0)));
            return self.write_elements(memref, &indices, &elements);
        }
        let address = self.address(1)?;
        self.store_operand(address)
    }

    /// Each thread that runs a `memref.copy` copies everything.
    pub(crate) fn copy(&mut self) -> Result<()> {
        let (from, to) = (self.operand(0), self.operand(1));
        let (source, target) = (self.ir.type_of(from), self.ir.type_of(to));
        let (element, sizes) = (self.ir.element(source), self.memref(from).sizes);
        if element != self.ir.element(target) || sizes.len() != self.ir.shape(target).len() {
            return self.refuse(
                "copies between memrefs that are not alike",
                "give both the same shape and element",
            );
        }
        let rows = self.rows(element)?;
        let (zero, one) = (self.index(0), self.index(1));
        let loops: Vec<_> = sizes
            .iter()
            .map(|&size| self.b.begin_for([zero, size, one], Signedness::Signed, &[]))
            .collect();
        let indices: Values = loops.iter().map(|counted| counted.index).collect();
        if self.ir.is_vector(element) {
            let (from, to) =
                (self.element_address(from, &indices, 1)?, self.element_address(to, &indices, 1)?);
            for (from, to) in rows.addresses(from).zip(rows.addresses(to)) {
                let values = self.b.load_many(from, rows.element, rows.width);
                self.b.store(to, &values);
            }
        } else {
            let value = self.read_elements(from, &indices, 1)?;
            self.write_elements(to, &indices, &value)?;
        }
        loops.into_iter().rev().for_each(|counted| drop(self.b.end_for(counted, &[])));
        Ok(())
    }

    /// For each element of a masked access: its place after the indices, its mask and its value.
    fn masked_elements(&mut self) -> Result<Vec<[Value; 3]>> {
        let (ir, op) = (self.ir, self.op);
        let last = ir.operands(op).len() - 1;
        let (memref, count) = (ir.operand_type(op, 0), length(ir, ir.operand_type(op, last)));
        if ir.is_vector(ir.element(memref)) || ir.shape(memref).is_empty() {
            return self.refuse("needs a memref of scalars, with a dimension", "use one");
        }
        let places: Values = match ir.kind(op) {
            OpKind::VectorGather | OpKind::VectorScatter => {
                let places = self.elements(self.operand(last - 2));
                places
                    .into_iter()
                    .map(|place| self.b.resize(place, Type::I64, Signedness::Signed))
                    .collect()
            }
            _ if self.rows(ir.operand_type(op, last))?.count > 1 => {
                let cause = "accesses memory with a vector of several rows";
                return self.refuse(cause, "access one row at a time");
            }
            _ => (0..count).map(|at| self.index(at as i64)).collect(),
        };
        let (masks, values) =
            (self.elements(self.operand(last - 1)), self.elements(self.operand(last)));
        Ok((0..count).map(|at| [places[at], masks[at], values[at]]).collect())
    }

    /// Those elements in runs that are one access each: neighbours in memory under one mask. A buffer
    /// takes a whole run to be outside if its start is, so its elements stay apart.
    fn masked_runs(&mut self) -> Result<Vec<MaskedRun>> {
        let (elements, memref) = (self.masked_elements()?, self.memref(self.operand(0)));
        let is_dense = memref.space != Space::Buffer
            && memref.strides.last().and_then(|&stride| self.b.constant(stride)) == Some(1);
        let continues = |a: &[Value; 3], b: &[Value; 3]| {
            let places = self.b.constant(a[0]).zip(self.b.constant(b[0]));
            is_dense && a[1] == b[1] && places.is_some_and(|(a, b)| a.wrapping_add(1) == b)
        };
        let run = |run: &[[Value; 3]]| MaskedRun {
            place: run[0][0],
            mask: run[0][1],
            values: run.iter().map(|element| element[2]).collect(),
        };
        Ok(elements.chunk_by(continues).map(run).collect())
    }

    pub(crate) fn masked_load(&mut self) -> Result<()> {
        let mut elements = Values::new();
        for MaskedRun { place, mask, values } in self.masked_runs()? {
            let load = |this: &mut Self| {
                let (memref, indices) = this.indexed(0, Some(place))?;
                this.read_elements(memref, &indices, values.len())
            };
            elements.extend(self.where_true(mask, &values, load)?);
        }
        self.define_elements(0, elements);
        Ok(())
    }

    pub(crate) fn masked_store(&mut self) -> Result<()> {
        for MaskedRun { place, mask, values } in self.masked_runs()? {
            self.where_true(mask, &[], |this| {
                let (memref, indices) = this.indexed(0, Some(place))?;
                this.write_elements(memref, &indices, &values).map(|()| Values::new())
            })?;
        }
        Ok(())
    }

    /// Defines the result as what `update` gives, between the fences that `--atomics` asks for.
    fn ordered(
        &mut self,
        space: Space,
        update: impl FnOnce(&mut Self, Scope) -> Result<Value>,
    ) -> Result<()> {
        // Unlike a raw buffer operation, this one orders memory however it reaches it.
        let space = if space == Space::Buffer { Space::Global } else { space };
        let (scope, orders) =
            (self.options.atomics.scope(space), self.options.atomics.orders(space));
        if orders {
            self.b.fence(Order::Release, scope, Fenced::All);
        }
        let old = update(self, scope)?;
        if orders {
            self.b.fence(Order::Acquire, scope, Fenced::All);
        }
        self.define(0, &[old]);
        Ok(())
    }

    pub(crate) fn atomic(&mut self) -> Result<()> {
        let (address, kind, operand) =
            (self.address(1)?, atomic_kind(self.word()), self.scalar(self.operand(0)));
        let address = self.for_atomic(address);
        self.ordered(address.space, |this, scope| Ok(this.b.atomic(address, scope, kind, operand)))
    }

    pub(crate) fn generic_atomic(&mut self) -> Result<()> {
        let (address, ty) = (self.address(0)?, self.element_type(self.ir.result_type(self.op))?);
        self.ordered(address.space, |this, scope| {
            let update = this.b.begin_update(address, scope, ty);
            let new = this.apply_body(&[update.old])?;
            Ok(this.b.end_update(update, new, Write::Always))
        })
    }

    /// Reserves memory for a memref of static shape, and gives its address.
    pub(crate) fn reserve(&mut self, space: Space, ty: mlir::Type) -> Result<Value> {
        let bytes = self.bytes_to_reserve(ty)?;
        Ok(self.allocate_exposed(space, bytes, 16))
    }

    fn bytes_to_reserve(&self, ty: mlir::Type) -> Result<u64> {
        let (shape, mut strides) = (self.ir.shape(ty), Vec::new());
        let offset = self.ir.offset_and_strides(ty, &mut strides).unwrap_or(DYNAMIC);
        // This also catches every dynamic entry.
        if shape.iter().chain(&strides).chain([&offset]).any(|&number| number < 0) {
            let cause = format!(
                "reserves a `{}`, whose size is not known when compiling",
                self.ir.show_type(ty)
            );
            return self.refuse(&cause, "give it constant sizes and strides");
        }
        let reach = |end: u64, (&size, &stride): (&i64, &i64)| {
            end.saturating_add((size as u64).saturating_sub(1).saturating_mul(stride as u64))
        };
        let elements = if shape.contains(&0) {
            0
        } else {
            shape.iter().zip(&strides).fold(offset as u64 + 1, reach)
        };
        Ok(match packed_bits(self.ir, ty) {
            Some(bits) => elements.div_ceil((8 / bits).into()),
            None if is_wide(self.ir, ty) => elements.saturating_mul(16),
            None => elements.saturating_mul(self.element_bytes(ty)?.into()),
        })
    }

    /// `address`, with what `--atomics` promises.
    pub(crate) fn for_atomic(&self, mut address: Address) -> Address {
        address.flags.assumptions = Assumptions::Setting(self.options.atomics);
        address
    }

    /// Binds a memref whose type gives all its parts but the base.
    pub(crate) fn bind_static_memref(
        &mut self,
        value: mlir::Value,
        space: Space,
        base: Value,
    ) -> Result<()> {
        let ty = self.ir.type_of(value);
        if self.ir.element_count(ty).is_none_or(|count| count >= 1 << 56) {
            let cause = format!("uses `{}`, which no memory can hold", self.ir.show_type(ty));
            return self.refuse(&cause, "correct its sizes");
        }
        let zero = self.index(0);
        let unused: Values = smallvec![zero; self.ir.shape(ty).len()];
        self.bind_memref(
            value,
            &MemRef {
                space,
                base,
                offset: zero,
                sizes: unused.clone(),
                strides: unused,
                limit: None,
            },
        )
    }

    pub(crate) fn allocate(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let space = match declared_space(ir, op, ir.result_type(op))? {
            None if ir.kind(op) == OpKind::MemrefAlloca => Space::Private,
            Some(space @ (Space::Private | Space::Workgroup)) => space,
            _ => {
                return self.refuse(
                    "allocates global memory inside a kernel",
                    "pass the memory as an argument",
                );
            }
        };
        let align = ir.int_attr(op, key::ALIGNMENT).unwrap_or(0).clamp(16, 1 << 16) as u32;
        let bytes = self.bytes_to_reserve(ir.result_type(op))?;
        let base = self.allocate_fresh(space, bytes, align.next_power_of_two())?;
        self.bind_static_memref(ir.results(op).at(0), space, base)
    }

    /// What a kernel reserves lasts until it ends, so there is nothing to do.
    pub(crate) fn deallocate(&mut self) -> Result<()> {
        match self.memref(self.operand(0)).space {
            Space::Global | Space::Buffer | Space::Flat | Space::Constant => {
                self.refuse("frees global memory inside a kernel", "free it on the host")
            }
            _ => Ok(()),
        }
    }

    /// As in MLIR's own lowering, its size reads as 0: only the launch knows it.
    pub(crate) fn dynamic_workgroup_memory(&mut self) -> Result<()> {
        let (base, zero) = (self.b.dynamic_workgroup_memory(16), self.index(0));
        let unknown: Values = smallvec![zero];
        let memref = MemRef {
            space: Space::Workgroup,
            base,
            offset: zero,
            sizes: unknown.clone(),
            strides: unknown,
            limit: None,
        };
        self.bind_memref(self.ir.results(self.op).at(0), &memref)
    }
}
