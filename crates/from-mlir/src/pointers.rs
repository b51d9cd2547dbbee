//! `!llvm.ptr` among the ordinary dialects: addresses, casts and accesses.
//!
//! A pointer is its address: an `I32` in workgroup and private memory, and elsewhere an `I64`. A
//! launch passes only global addresses, so a generic pointer is one too, unless the kernel itself
//! makes a generic pointer to other memory. Then every generic access is flat.

use wavelift_base::Result;
use wavelift_kir::Binary::{Add, Mul};
use wavelift_kir::{Address, Predicate, Segment, Signedness, Term, Type, Value};
use wavelift_mlir::ops::{DYNAMIC_INDEX, Ordering};
use wavelift_mlir::{self as mlir, Ir, LlvmType, OpKind, key};
use wavelift_target::Space;

use crate::Importer;
use crate::size::inlined_operations;

const GENERIC: u32 = 0;

/// The memory that a pointer's type names, with global memory for a generic one.
pub(crate) fn pointer_space(ir: &Ir, ty: mlir::Type) -> Option<Space> {
    match (ir.pointer_space(ty), ir.type_kind(ty)) {
        (Some(GENERIC | 1 | 4), _) => Some(Space::Global),
        (Some(3), _) => Some(Space::Workgroup),
        (Some(5), _) => Some(Space::Private),
        (_, &mlir::TypeKind::Opaque(name)) if ir.text(name) == "!stream.binding" => {
            Some(Space::Global)
        }
        _ => None,
    }
}

/// Whether a kernel, or a function that it calls, makes a generic pointer that is not global.
fn has_flat_pointers(ir: &Ir, kernel: mlir::Op) -> bool {
    inlined_operations(ir, kernel).into_iter().any(|op| {
        let is_generic = || ir.pointer_space(ir.element(ir.result_type(op))) == Some(GENERIC);
        let source = || pointer_space(ir, ir.element(ir.operand_type(op, 0)));
        match ir.kind(op) {
            OpKind::LlvmAlloca => is_generic(),
            OpKind::LlvmAddrspacecast => is_generic() && source() != Some(Space::Global),
            _ => false,
        }
    })
}

impl Importer<'_> {
    pub(crate) fn pointer_operation(&mut self, kind: OpKind) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let pointer = match kind {
            OpKind::LlvmAlloca => self.private_variable()?,
            OpKind::LlvmGetelementptr => self.element_pointer()?,
            OpKind::LlvmAddrspacecast => {
                let (from, to) = (ir.operand_type(op, 0), ir.result_type(op));
                self.in_other_space(self.scalar(self.operand(0)), from, to)?
            }
            OpKind::MemrefExtractAlignedPointerAsIndex => {
                let memref = self.memref(self.operand(0));
                let base = self.b.zero_extend(memref.base, Type::I64);
                match memref.space {
                    Space::Buffer => {
                        return self.refuse("has a buffer", "use the memref before its cast");
                    }
                    Space::Constant => {
                        let start = self.b.segment(Segment::Constants);
                        self.b.binary(Add, start, base)
                    }
                    _ => base,
                }
            }
            _ => return self.binding(),
        };
        self.define(0, &[pointer]);
        Ok(())
    }

    /// `stream.binding.subspan`. What an offset means beside that of the memref's layout has changed.
    fn binding(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let fits = pointer_space(ir, ir.operand_type(op, 0)) == Some(Space::Global)
            && self.b.constant(self.scalar(self.operand(1))) == Some(0)
            && ir.offset_and_strides(ir.result_type(op), &mut Vec::new()).is_none_or(|it| it <= 0);
        if !fits {
            return self.refuse("has an offset, or no binding", "take a view of the whole binding");
        }
        self.bind_static_memref(ir.results(op).at(0), Space::Global, self.scalar(self.operand(0)))
    }

    fn space_of(&self, pointer: mlir::Type) -> Result<Space> {
        let cause = || format!("uses a `{}`", self.ir.show_type(pointer));
        let remedy = "use one pointer at a time, in address space 0, 1, 3, 4 or 5";
        pointer_space(self.ir, pointer).map_or_else(|| self.refuse(&cause(), remedy), Ok)
    }

    fn private_variable(&mut self) -> Result<Value> {
        let (ir, op) = (self.ir, self.op);
        let space = ir.pointer_space(ir.result_type(op));
        let count = self
            .b
            .constant(self.scalar(self.operand(0)))
            .filter(|_| matches!(space, Some(GENERIC | 5)));
        let (Some(count), Some(element)) = (count, ir.type_attr(op, key::ELEM_TYPE)) else {
            return self.refuse("is not of a constant size in private memory", "make it so");
        };
        let layout = self.layout(element)?;
        let align = ir.int_attr(op, key::ALIGNMENT).map_or(layout.align, |bytes| bytes as u64);
        let bytes = layout.bytes.saturating_mul(count);
        let address = self.allocate_fresh(Space::Private, bytes, align.min(1 << 31) as u32)?;
        Ok(if space == Some(GENERIC) { self.flat(address, Space::Private) } else { address })
    }

    pub(crate) fn flat(&mut self, address: Value, space: Space) -> Value {
        let start = self.b.segment(if space == Space::Private {
            Segment::Private
        } else {
            Segment::Workgroup
        });
        let high = self.b.high(start);
        self.b.pair(address, high)
    }

    /// The null pointer is 0 as a generic pointer, and all ones in workgroup and private memory.
    fn in_other_space(
        &mut self,
        pointer: Value,
        from: mlir::Type,
        to: mlir::Type,
    ) -> Result<Value> {
        let is_generic = |ty| self.ir.pointer_space(ty) == Some(GENERIC);
        let (null, cast, other_null) = match (self.space_of(from)?, self.space_of(to)?) {
            (from, to) if from == to => return Ok(pointer),
            (space, _) if is_generic(to) => (-1, self.flat(pointer, space), self.index(0)),
            _ if is_generic(from) => (0, self.b.low(pointer), self.b.u32(u32::MAX)),
            _ => {
                return self
                    .refuse("casts between memories that do not overlap", "correct its types");
            }
        };
        let is_null = self.b.compare_int(Predicate::EQ, pointer, null);
        Ok(self.b.select(is_null, other_null, cast))
    }

    fn element_pointer(&mut self) -> Result<Value> {
        let (ir, op) = (self.ir, self.op);
        let (mut pointer, mut dynamic) =
            (self.scalar(self.operand(0)), ir.operands(op)[1..].iter());
        self.space_of(ir.operand_type(op, 0))?;
        if ir.result_type(op) != ir.operand_type(op, 0)
            || !ir.operand_types(op).skip(1).all(|it| ir.is_int(it))
        {
            return self.refuse(
                "has indices that are not integers, or changes its pointer's type",
                "correct it",
            );
        }
        let (width, mut ty) =
            (self.b.ty(pointer), ir.type_attr(op, key::ELEM_TYPE).unwrap_or(mlir::Type::I8));
        for (depth, &index) in ir.ints_attr(op, key::RAW_CONSTANT_INDICES).iter().enumerate() {
            let index = match (index == DYNAMIC_INDEX).then(|| dynamic.next()).flatten() {
                Some(&value) => self.b.resize(self.scalar(value), width, Signedness::Signed),
                None => self.b.int(width, index),
            };
            let element = match ir.llvm_type(ty) {
                _ if depth == 0 => Some(ty),
                Some(&LlvmType::Array(_, element)) => Some(element),
                _ => ir.is_vector(ty).then(|| ir.element(ty)),
            };
            let offset = match (element, self.b.constant(index)) {
                (Some(element), _) => {
                    ty = element;
                    let bytes = self.layout(element)?.bytes;
                    self.b.binary_int(Mul, index, bytes as i64)
                }
                (None, Some(field)) if let Some(member) = self.member(ty, field)? => {
                    ty = member.ty;
                    self.b.int(width, member.offset as i64)
                }
                _ => {
                    return self
                        .refuse("has an index that names no member", "check it against its type");
                }
            };
            pointer = self.b.binary(Add, pointer, offset);
        }
        Ok(pointer)
    }

    /// Where an operand points, for an access to a `ty`.
    pub(crate) fn pointee(&mut self, position: usize, ty: mlir::Type) -> Result<Address> {
        let (ir, op, kernel) = (self.ir, self.op, self.kernel);
        let (pointer, pointer_type) =
            (self.scalar(self.operand(position)), ir.operand_type(op, position));
        let is_flat = ir.pointer_space(pointer_type) == Some(GENERIC)
            && *self.has_flat_pointers.get_or_insert_with(|| has_flat_pointers(ir, kernel));
        let space = if is_flat { Space::Flat } else { self.space_of(pointer_type)? };
        let align = ir
            .int_attr(op, key::ALIGNMENT)
            .map_or(self.layout(ty)?.align, |bytes| bytes as u64)
            .min(16) as u32;
        // The smaller side of a sum may do as an offset of 32 bits.
        let mut address = match self.b.as_binary(pointer, Add).filter(|_| space == Space::Global) {
            Some((x, y)) => {
                let (base, index) =
                    if self.b.range(x).max() < self.b.range(y).max() { (y, x) } else { (x, y) };
                self.b.address(space, base, &[Term { index, scale: 1 }], None, align)
            }
            None => {
                let address = self.b.address(space, pointer, &[], None, align);
                self.in_object(address, pointer)
            }
        };
        address.flags.volatile = ir.has_attr(op, key::VOLATILE);
        address.flags.nontemporal = ir.has_attr(op, key::NONTEMPORAL);
        Ok(address)
    }

    pub(crate) fn pointer_access(&mut self, kind: OpKind) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let is_ordered =
            ir.word_attr(op).is_some_and(|ordering: Ordering| ordering != Ordering::NotAtomic);
        match kind {
            OpKind::LlvmLoad if !is_ordered => {
                let address = self.pointee(0, ir.result_type(op))?;
                let parts = self.gather(ir.result_type(op), |this, offset, element, count| {
                    Ok(this.b.load_many(address.advanced(offset), element, count))
                })?;
                self.define(0, &parts);
            }
            OpKind::LlvmStore if !is_ordered => {
                let address = self.pointee(1, ir.operand_type(op, 0))?;
                let parts = self.flatten(&[self.slot(self.operand(0))]);
                let mut rest = &parts[..];
                for (offset, leaf) in self.leaves(ir.operand_type(op, 0))? {
                    let own = rest.split_off(..self.part_count(leaf)?).unwrap_or_default();
                    let elements = self.unpack(own);
                    self.b.store(address.advanced(offset), &elements);
                }
            }
            _ => return self.ordered_access(kind),
        }
        Ok(())
    }
}
