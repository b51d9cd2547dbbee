//! How an MLIR value is held in kir: as a list of scalar parts.
//!
//! - A scalar is one part, and an `index` is an `I64`.
//! - A vector is its elements in row-major order, with 16-bit floats packed in pairs. Some
//!   vectors of bytes are [in words](crate::words).
//! - An `!llvm.ptr` is its address, and a struct or an array the parts of its members.
//! - A memref is its base address, its offset, its sizes, its strides and, in a buffer, its limit:
//!   see [`MemRef`].

use smallvec::{SmallVec, smallvec};
use wavelift_base::Result;
use wavelift_mlir::{self as mlir, DYNAMIC, Ir, TypeKind};
use wavelift_target::Space;

use crate::aggregates::is_aggregate;
use crate::odd::{is_wide, odd_width};
use crate::pointers::pointer_space;
use crate::{Importer, Memories, refusal};
use wavelift_kir::{Type, Value, Values};

/// Each element takes a register, so nothing near this length could run well.
pub(crate) const MAX_ELEMENTS: i64 = 4096;

/// The parts of one value, as a slice of `Importer::parts`.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    start: u32,
    len: u32,
    /// Where a memref points. Its type may not say: the default space stands for any.
    space: Option<Space>,
}

pub(crate) type Slots = SmallVec<[Slot; 4]>;

/// A memref. Its offset, sizes and strides are `I64` counts of elements.
#[derive(Clone)]
pub(crate) struct MemRef {
    pub space: Space,
    /// An `I32` in workgroup, private and constant memory, and elsewhere an `I64`.
    pub base: Value,
    pub offset: Value,
    pub sizes: Values,
    pub strides: Values,
    /// Only a buffer has one.
    pub limit: Option<Limit>,
}

/// What a buffer's descriptor holds beside its base, as two `I32`.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    /// The bytes from the base that may be accessed, or [`UNCHECKED`].
    pub bytes: Value,
    /// See [`Builder::with_cache_swizzle`](wavelift_kir::Builder::with_cache_swizzle).
    pub swizzle: Value,
}

/// The limit of a buffer whose accesses are not checked.
pub(crate) const UNCHECKED: u32 = u32::MAX;

/// The type of a scalar, or of the elements of a vector or a memref.
#[inline]
pub(crate) fn element_type(ir: &Ir, op: mlir::Op, ty: mlir::Type) -> Result<Type> {
    let scalar = match *ir.type_kind(ty) {
        TypeKind::MemRef(memref) => memref.element,
        TypeKind::Vector(shape, element) if matches!(ir.ints(shape), [..=MAX_ELEMENTS]) => element,
        _ => ty,
    };
    common_scalar(scalar).map_or_else(|| other_element_type(ir, op, ty), Ok)
}

fn common_scalar(ty: mlir::Type) -> Option<Type> {
    Some(match ty {
        mlir::Type::I1 => Type::I1,
        mlir::Type::I8 => Type::I8,
        mlir::Type::I16 => Type::I16,
        mlir::Type::I32 => Type::I32,
        mlir::Type::I64 | mlir::Type::INDEX => Type::I64,
        mlir::Type::F16 => Type::F16,
        mlir::Type::BF16 => Type::Bf16,
        mlir::Type::F32 => Type::F32,
        mlir::Type::F64 => Type::F64,
        _ => return None,
    })
}

fn other_element_type(ir: &Ir, op: mlir::Op, ty: mlir::Type) -> Result<Type> {
    Ok(match ty {
        _ if let Some(space) = pointer_space(ir, ty) => {
            if space == Space::Global {
                Type::I64
            } else {
                Type::I32
            }
        }
        _ if ir.is_vector(ty) && ir.element_count(ty).is_none_or(|count| count > MAX_ELEMENTS) => {
            let cause = format!("uses a vector of more than {MAX_ELEMENTS} elements");
            return Err(refusal(ir, op, &cause, "work on it in parts, in a loop"));
        }
        _ if ir.memref(ty).is_some() && ir.narrow_float(ty).is_some_and(|it| it.bits() < 8) => {
            let cause = format!("uses `{}`, whose elements have no addresses", ir.show_type(ty));
            return Err(refusal(
                ir,
                op,
                &cause,
                "keep them packed in a memref of `i8`, and use `vector.bitcast`",
            ));
        }
        _ if ir.is_float(ty) && ir.narrow_float(ty).is_some() => Type::I8,
        _ if ir.is_vector(ty) => return element_type(ir, op, ir.element(ty)),
        _ if ir.memref(ty).is_some() && ir.memref(ir.element(ty)).is_none() => {
            return element_type(ir, op, ir.element(ty));
        }
        _ if ir.is_int(ty)
            && let Some(bits) = odd_width(ir, ty) =>
        {
            Type::holding(bits)
        }
        _ => {
            let cause =
                format!("uses the type `{}`, which wavelift cannot compile", ir.show_type(ty));
            let remedy = "use a signless integer of up to 128 bits, index, f16, bf16, f32, f64 or a narrow float of AMD's, or a vector or \
                          ranked memref of one of them";
            return Err(refusal(ir, op, &cause, remedy));
        }
    })
}

/// The number of elements of a scalar or a vector whose type has been accepted.
pub(crate) fn length(ir: &Ir, ty: mlir::Type) -> usize {
    ir.element_count(ty).unwrap_or(0) as usize
}

/// The type that two of these are packed into, if they are.
pub(crate) fn packed(element: Type) -> Option<Type> {
    element.paired().filter(|_| element.is_float())
}

/// The memory that a memref's type names. `None` is the default space.
pub(crate) fn declared_space(ir: &Ir, op: mlir::Op, ty: mlir::Type) -> Result<Option<Space>> {
    let Some(attr) = ir.memref(ty).and_then(|memref| memref.space) else { return Ok(None) };
    // The numbers are the address spaces of LLVM's AMDGPU target.
    let spelt =
        ["gpu.address_space", "amdgpu.address_space"].map(|name| ir.dialect_body(attr, name));
    match (ir.as_int(attr), spelt[0]) {
        (number, _) if number == Some(7) || spelt[1] == Some("fat_raw_buffer") => {
            Ok(Some(Space::Buffer))
        }
        (Some(1 | 4), _) | (_, Some("global" | "constant")) => Ok(Some(Space::Global)),
        (Some(3), _) | (_, Some("workgroup")) => Ok(Some(Space::Workgroup)),
        (Some(5), _) | (_, Some("private")) => Ok(Some(Space::Private)),
        _ => {
            let cause = format!("uses the unknown memory space `{}`", ir.show_attr(attr));
            let remedy = "use `#gpu.address_space` with `global`, `workgroup` or `private`";
            Err(refusal(ir, op, &cause, remedy))
        }
    }
}

impl Importer<'_> {
    pub(crate) fn element_type(&self, ty: mlir::Type) -> Result<Type> {
        element_type(self.ir, self.op, ty)
    }

    pub(crate) fn slot(&self, value: mlir::Value) -> Slot {
        self.slots.get(value).expect("a definition is walked before its uses")
    }

    pub(crate) fn slots_of(&self, values: &[mlir::Value]) -> Slots {
        values.iter().map(|&value| self.slot(value)).collect()
    }

    pub(crate) fn parts(&self, slot: Slot) -> &[Value] {
        &self.parts[slot.start as usize..][..slot.len as usize]
    }

    pub(crate) fn scalar(&self, value: mlir::Value) -> Value {
        self.parts(self.slot(value))[0]
    }

    pub(crate) fn scalars(&self, values: &[mlir::Value]) -> Values {
        values.iter().map(|&value| self.scalar(value)).collect()
    }

    /// An operand of the current operation.
    pub(crate) fn operand(&self, position: usize) -> mlir::Value {
        self.ir.operands(self.op)[position]
    }

    pub(crate) fn new_slot(&mut self, parts: &[Value]) -> Slot {
        let start = self.parts.len() as u32;
        match *parts {
            [only] => self.parts.push(only),
            _ => self.parts.extend_from_slice(parts),
        }
        Slot { start, len: parts.len() as u32, space: None }
    }

    /// A slot for a value like that of `like`, with other parts.
    pub(crate) fn slot_like(&mut self, like: Slot, parts: &[Value]) -> Slot {
        Slot { space: like.space, ..self.new_slot(parts) }
    }

    /// Gives a result of the current operation its parts.
    pub(crate) fn define(&mut self, position: usize, parts: &[Value]) {
        let slot = self.new_slot(parts);
        self.slots.insert(self.ir.results(self.op).at(position), slot);
    }

    pub(crate) fn bind_all(&mut self, values: mlir::Values, slots: &[Slot]) {
        self.slots.extend(values.iter().zip(slots.iter().copied()));
    }

    /// The elements of a scalar or a vector, unpacked.
    pub(crate) fn elements(&mut self, value: mlir::Value) -> Values {
        let parts = Values::from_slice(self.parts(self.slot(value)));
        match self.b.ty(parts[0]) {
            ty if ty.is_packed() => self.unpack(&parts),
            Type::I32 if self.words.holds(value) => self.regroup(&parts, Type::I8),
            _ => parts,
        }
    }

    pub(crate) fn unpack(&mut self, parts: &[Value]) -> Values {
        let mut elements = Values::with_capacity(2 * parts.len());
        for &part in parts {
            if self.b.ty(part).is_packed() {
                elements.push(self.b.low(part));
                elements.push(self.b.high(part));
            } else {
                elements.push(part);
            }
        }
        elements
    }

    /// The parts of the scalar or vector with these elements.
    pub(crate) fn pack(&mut self, elements: Values) -> Values {
        if packed(self.b.ty(elements[0])).is_none() {
            return elements;
        }
        let part = |chunk: &[Value]| match *chunk {
            [low, high] => self.b.pair(low, high),
            _ => chunk[0],
        };
        elements.chunks(2).map(part).collect()
    }

    pub(crate) fn define_elements(&mut self, position: usize, elements: Values) {
        let parts = self.pack(elements);
        self.define(position, &parts);
    }

    pub(crate) fn memref(&self, value: mlir::Value) -> MemRef {
        let slot = self.slot(value);
        let parts = self.parts(slot);
        let (sizes, rest) = parts[2..]
            .split_at(parts.len() / 2 - 1 - usize::from(slot.space == Some(Space::Buffer)));
        let (strides, limit) = rest.split_at(sizes.len());
        MemRef {
            space: slot.space.expect("only a memref is read as one"),
            base: parts[0],
            offset: parts[1],
            sizes: Values::from_slice(sizes),
            strides: Values::from_slice(strides),
            limit: limit.first_chunk().map(|&[bytes, swizzle]| Limit { bytes, swizzle }),
        }
    }

    /// Binds a memref, with the constants of its type in place of the parts that they fix.
    pub(crate) fn bind_memref(&mut self, value: mlir::Value, memref: &MemRef) -> Result<()> {
        let ty = self.ir.type_of(value);
        self.element_type(ty)?;
        let declared = declared_space(self.ir, self.op, ty)?;
        let chosen = matches!(self.memories, Memories::Chosen);
        let chosen = chosen.then(|| self.for_meetings(value, declared, memref)).transpose()?;
        let memref = chosen.as_ref().unwrap_or(memref);
        let actual = if memref.space == Space::Constant { Space::Global } else { memref.space };
        if declared.is_some_and(|space| space != actual) {
            let cause =
                "has a memref whose type names another memory than the one that it points to";
            return self.refuse(cause, "correct the memory space of its type");
        }
        let mut strides = Vec::new();
        let Some(offset) = self.ir.offset_and_strides(ty, &mut strides) else {
            let cause = format!("uses `{}`, whose layout has no strides", self.ir.show_type(ty));
            return self
                .refuse(&cause, "use `strided<...>`, or run `mlir-opt --normalize-memrefs`");
        };
        let known = [&offset].into_iter().chain(self.ir.shape(ty)).chain(&strides);
        let given = [&memref.offset].into_iter().chain(&memref.sizes).chain(&memref.strides);
        let mut parts: Values = smallvec![memref.base];
        for (&known, &given) in known.zip(given) {
            parts.push(if known == DYNAMIC { given } else { self.index(known) });
        }
        parts.extend(memref.limit.iter().flat_map(|it| [it.bytes, it.swizzle]));
        let slot = Slot { space: Some(memref.space), ..self.new_slot(&parts) };
        self.slots.insert(value, slot);
        Ok(())
    }

    /// Gives a memref that is bound other parts, whatever its type says.
    pub(crate) fn rebind_memref(&mut self, value: mlir::Value, memref: &MemRef) {
        let MemRef { base, offset, sizes, strides, limit, .. } = memref.clone();
        let mut parts: Values = [base, offset].into_iter().chain(sizes).chain(strides).collect();
        parts.extend(limit.iter().flat_map(|it| [it.bytes, it.swizzle]));
        let slot = Slot { space: Some(memref.space), ..self.new_slot(&parts) };
        self.slots.insert(value, slot);
    }

    /// Binds a value that has gone round a loop, which hides the constants in a memref.
    pub(crate) fn bind_carried(&mut self, value: mlir::Value, slot: Slot) -> Result<()> {
        self.slots.insert(value, slot);
        if slot.space.is_some() { self.bind_memref(value, &self.memref(value)) } else { Ok(()) }
    }

    pub(crate) fn index(&mut self, value: i64) -> Value {
        self.b.int(Type::I64, value)
    }

    /// Some value that can meet the others that `value` may be.
    pub(crate) fn any_value_of(&mut self, value: mlir::Value) -> Result<Slot> {
        let ty = self.ir.type_of(value);
        let slot = self.any_value(ty)?;
        let is_flat = matches!(self.memories, Memories::Chosen)
            && slot.space.is_some()
            && declared_space(self.ir, self.op, ty)?.is_none()
            && self.meetings().class(value).mixes_memories();
        Ok(if is_flat { Slot { space: Some(Space::Flat), ..slot } } else { slot })
    }

    /// Some value of a type, for where any will do. All its bits are 0.
    pub(crate) fn any_value(&mut self, ty: mlir::Type) -> Result<Slot> {
        if is_aggregate(self.ir, ty) {
            let parts = self.gather(ty, |this, _, element, count| {
                Ok(smallvec![this.b.bits(element, 0); count])
            })?;
            return Ok(self.new_slot(&parts));
        }
        if self.ir.mma_matrix(ty).is_some() {
            let parts = self.zero_matrix(ty)?;
            return Ok(self.new_slot(&parts));
        }
        let element = self.element_type(ty)?;
        if self.ir.memref(ty).is_none() {
            let zero = self.b.bits(element, 0);
            let parts =
                self.pack(smallvec![zero; length(self.ir, ty) << u32::from(is_wide(self.ir, ty))]);
            return Ok(self.new_slot(&parts));
        }
        let space = declared_space(self.ir, self.op, ty)?.unwrap_or(Space::Global);
        let mut parts: Values = smallvec![self.index(0); 2 + 2 * self.ir.shape(ty).len()];
        match space {
            Space::Global => {}
            Space::Buffer => parts.extend([self.b.u32(0); 2]),
            Space::Workgroup | Space::Private | Space::Constant => parts[0] = self.b.u32(0),
            Space::Flat => unreachable!("no memref is in flat memory"),
        }
        Ok(Slot { space: Some(space), ..self.new_slot(&parts) })
    }

    /// The parts of several values in one list, as they cross the edge of an `if` or a loop.
    pub(crate) fn flatten(&self, slots: &[Slot]) -> Values {
        let mut parts = Values::new();
        slots.iter().for_each(|&slot| parts.extend_from_slice(self.parts(slot)));
        parts
    }

    /// Splits such a list into values like those of `like`.
    pub(crate) fn unflatten(&mut self, like: &[Slot], mut parts: &[Value]) -> Slots {
        let mut slots = Slots::new();
        for &like in like {
            let (own, rest) = parts.split_at(like.len as usize);
            slots.push(self.slot_like(like, own));
            parts = rest;
        }
        slots
    }

    /// Requires values that meet, from two paths, to point into the same kind of memory.
    pub(crate) fn check_meeting(&self, a: &[Slot], b: &[Slot]) -> Result<()> {
        if a.iter().zip(b).all(|(a, b)| a.space == b.space) {
            return Ok(());
        }
        if let Memories::Known(memories_meet) = self.memories {
            memories_meet.set(true);
        }
        let cause = "chooses at run time between a fat buffer and another kind of memory";
        self.refuse(cause, "move the accesses into the branches, or keep both in one memory space")
    }
}
