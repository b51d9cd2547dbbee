//! The structs and arrays of the `llvm` dialect. A value of one is the parts of its scalars and
//! vectors in a row. In memory it lies as in LLVM for AMDGPU.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use wavelift_base::Result;
use wavelift_kir::Values;
use wavelift_mlir::{self as mlir, Ir, LlvmType, key};

use crate::pointers::pointer_space;
use crate::values::{MAX_ELEMENTS, element_type, length, packed};
use crate::{Importer, refusal};

/// Aliases can nest types to any depth, and double their size at each level.
const MAX_NESTING: usize = 64;
const MAX_BYTES: u64 = 1 << 48;

#[derive(Clone, Default)]
pub(crate) struct Layout {
    /// From one to the next in an array.
    pub bytes: u64,
    pub align: u64,
    parts: u64,
    /// At least one for each member, so that it bounds the work of walking it.
    elements: u64,
    /// Where each field of a struct starts: in bytes, and among the parts.
    fields: Rc<[(u64, u64)]>,
}

/// The layout of each type that has been asked for.
#[derive(Default)]
pub(crate) struct Layouts(FxHashMap<mlir::Type, Layout>);

pub(crate) fn is_aggregate(ir: &Ir, ty: mlir::Type) -> bool {
    matches!(ir.llvm_type(ty), Some(LlvmType::Array(..) | LlvmType::Struct { .. }))
}

impl Layouts {
    /// Errors point at `op`.
    pub fn of(&mut self, ir: &Ir, op: mlir::Op, ty: mlir::Type) -> Result<Layout> {
        self.nested(ir, op, ty, 0)
    }

    fn nested(&mut self, ir: &Ir, op: mlir::Op, ty: mlir::Type, depth: usize) -> Result<Layout> {
        if let Some(known) = self.0.get(&ty) {
            return Ok(known.clone());
        }
        let too_large =
            || refusal(ir, op, "has a type that is too large or too deep", "simplify it");
        let layout = match ir.llvm_type(ty) {
            _ if depth > MAX_NESTING => return Err(too_large()),
            Some(&LlvmType::Array(count, element)) => {
                let one = self.nested(ir, op, element, depth + 1)?;
                let [bytes, parts, elements] = [one.bytes, one.parts, one.elements]
                    .map(|each| each.saturating_mul(count.into()));
                Layout {
                    bytes,
                    align: one.align,
                    parts,
                    elements: elements.max(1),
                    fields: Rc::default(),
                }
            }
            Some(LlvmType::Struct { fields, is_packed, .. }) => {
                let (mut whole, mut starts) =
                    (Layout { align: 1, elements: 1, ..Layout::default() }, Vec::new());
                for &field in fields {
                    let one = self.nested(ir, op, field, depth + 1)?;
                    let align = if *is_packed { 1 } else { one.align };
                    let start = whole.bytes.next_multiple_of(align);
                    starts.push((start, whole.parts));
                    (whole.bytes, whole.align) = (start + one.bytes, whole.align.max(align));
                    (whole.parts, whole.elements) =
                        (whole.parts + one.parts, whole.elements + one.elements);
                    (whole.bytes.max(whole.elements) <= MAX_BYTES)
                        .then_some(())
                        .ok_or_else(too_large)?;
                }
                Layout {
                    bytes: whole.bytes.next_multiple_of(whole.align),
                    fields: starts.into(),
                    ..whole
                }
            }
            _ => leaf_layout(ir, op, ty)?,
        };
        (layout.bytes.max(layout.elements) <= MAX_BYTES).then_some(()).ok_or_else(too_large)?;
        self.0.insert(ty, layout.clone());
        Ok(layout)
    }
}

/// LLVM packs the bits of a vector of `i1`, and nothing else here does.
fn leaf_layout(ir: &Ir, op: mlir::Op, ty: mlir::Type) -> Result<Layout> {
    if crate::odd::odd_width(ir, ty).is_some() {
        let cause =
            format!("lays out `{}` in a struct, an array or behind a pointer", ir.show_type(ty));
        return Err(crate::refusal(ir, op, &cause, "use 8, 16, 32 or 64 bits there"));
    }
    let element = element_type(ir, op, ty)?;
    if ir.memref(ty).is_some() || ir.shape(ty).len() > 1 || ir.is_vector(ty) && element.bits() == 1
    {
        let cause = format!("has a `{}` in LLVM's memory or in an aggregate", ir.show_type(ty));
        return Err(refusal(ir, op, &cause, "use scalars, pointers or 1-D vectors of whole bytes"));
    }
    let elements = length(ir, ty) as u64;
    let bytes = (u64::from(element.bytes()) * elements).next_power_of_two();
    let parts = if packed(element).is_some() { elements.div_ceil(2) } else { elements };
    Ok(Layout { bytes, align: bytes, parts, elements, fields: Rc::default() })
}

/// A field of a struct or an element of an array.
pub(crate) struct Member {
    pub ty: mlir::Type,
    /// Its offset in bytes.
    pub offset: u64,
    first_part: u64,
}

impl Importer<'_> {
    pub(crate) fn layout(&mut self, ty: mlir::Type) -> Result<Layout> {
        self.layouts.of(self.ir, self.op, ty)
    }

    pub(crate) fn member(&mut self, whole: mlir::Type, index: u64) -> Result<Option<Member>> {
        Ok(match self.ir.llvm_type(whole) {
            Some(&LlvmType::Array(count, ty)) if index < count.into() => {
                let (_, one) = (self.layout(whole)?, self.layout(ty)?);
                Some(Member { ty, offset: index * one.bytes, first_part: index * one.parts })
            }
            Some(LlvmType::Struct { fields, .. }) if index < fields.len() as u64 => {
                let (offset, first_part) = self.layout(whole)?.fields[index as usize];
                Some(Member { ty: fields[index as usize], offset, first_part })
            }
            _ => None,
        })
    }

    /// The scalars and vectors of a value, each with its offset in bytes.
    pub(crate) fn leaves(&mut self, ty: mlir::Type) -> Result<Vec<(u32, mlir::Type)>> {
        if self.layout(ty)?.elements > MAX_ELEMENTS as u64 {
            let cause = format!("has a value of more than {MAX_ELEMENTS} elements");
            return self.refuse(&cause, "keep it in memory, and work on it in parts");
        }
        let (mut leaves, mut pending) = (Vec::new(), vec![(0, ty)]);
        while let Some((start, ty)) = pending.pop() {
            let first = pending.len();
            leaves.extend((!is_aggregate(self.ir, ty)).then_some((start, ty)));
            while let Some(member) = self.member(ty, (pending.len() - first) as u64)? {
                pending.push((start + member.offset as u32, member.ty));
            }
            pending[first..].reverse();
        }
        Ok(leaves)
    }

    /// The parts of a value whose leaves have these elements, given their offsets and types.
    pub(crate) fn gather(
        &mut self,
        ty: mlir::Type,
        mut elements: impl FnMut(&mut Self, u32, wavelift_kir::Type, usize) -> Result<Values>,
    ) -> Result<Values> {
        let mut parts = Values::new();
        for (offset, leaf) in self.leaves(ty)? {
            let own = elements(self, offset, self.element_type(leaf)?, length(self.ir, leaf))?;
            parts.extend(self.pack(own));
        }
        Ok(parts)
    }

    /// How many parts a value of an accepted type has.
    pub(crate) fn part_count(&mut self, ty: mlir::Type) -> Result<usize> {
        Ok(self.layout(ty)?.parts as usize)
    }

    /// The casts that a partial lowering leaves: a memref to its descriptor, and `index` for `i64`.
    pub(crate) fn unrealized_cast(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let (&[source], 1) = (ir.operands(op), ir.results(op).len()) else {
            return self.unsupported();
        };
        let (from, to) = (ir.type_of(source), ir.result_type(op));
        let is_wide = |ty| matches!(ty, mlir::Type::INDEX | mlir::Type::I64);
        if is_wide(from) && is_wide(to) {
            self.define(0, &[self.scalar(source)]);
            return Ok(());
        }
        if ir.memref(from).is_none() || !is_aggregate(ir, to) {
            return self.unsupported();
        }
        let (memref, leaves) = (self.memref(source), self.leaves(to)?);
        let mut parts = Values::from_slice(&[memref.base, memref.base, memref.offset]);
        parts.extend(memref.sizes.into_iter().chain(memref.strides));
        let fits = |(at, &(_, ty))| match at {
            0 | 1 => pointer_space(ir, ty) == Some(memref.space),
            _ => ty == mlir::Type::I64,
        };
        if leaves.len() != parts.len() || !leaves.iter().enumerate().all(fits) {
            let remedy = "give the memref its address space, or finish the lowering";
            return self.refuse("makes a descriptor that does not fit its memref", remedy);
        }
        self.define(0, &parts);
        Ok(())
    }

    /// `llvm.extractvalue`, or with a second operand `llvm.insertvalue`.
    pub(crate) fn member_of_value(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let (mut ty, mut first) = (ir.operand_type(op, 0), 0);
        for &index in ir.ints_attr(op, key::POSITION) {
            let member = self.member(ty, index as u64)?.expect("the verifier checks the position");
            (ty, first) = (member.ty, first + member.first_part as usize);
        }
        let (whole, range) = (self.slot(self.operand(0)), first..first + self.part_count(ty)?);
        let parts = match *ir.operands(op) {
            [_, new] => {
                let mut parts = Values::from_slice(self.parts(whole));
                parts[range].copy_from_slice(self.parts(self.slot(new)));
                parts
            }
            _ => Values::from_slice(&self.parts(whole)[range]),
        };
        self.define(0, &parts);
        Ok(())
    }
}
