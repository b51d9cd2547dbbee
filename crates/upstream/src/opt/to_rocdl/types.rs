//! Types as LLVM has them. A memref is a descriptor: two pointers, an offset, sizes and strides.

use wavelift_base::Result;
use wavelift_mlir::{Attr, LlvmType, Signedness, Type, TypeKind};

use super::Conversion;

impl Conversion<'_> {
    pub(super) fn lowered_type(&mut self, ty: Type) -> Result<Type> {
        Ok(match *self.b.ir.type_kind(ty) {
            TypeKind::Index => Type::I64,
            TypeKind::Int(bits, _) | TypeKind::Float(bits @ ..=8, _) => self.integer(bits),
            TypeKind::Float(..) => ty,
            TypeKind::Vector(shape, element) if self.b.ir.ints(shape).len() <= 1 => {
                let length = self.b.ir.ints(shape).first().copied().unwrap_or(1);
                let element = self.lowered_type(element)?;
                self.vector(length, element)
            }
            TypeKind::MemRef(memref) => {
                let space = self.address_space(memref.space)?;
                let ir = &mut *self.b.ir;
                let (pointer, rank) = (ir.pointer_type(space), ir.shape(ty).len() as u32);
                let list = ir.intern_type(TypeKind::Llvm(LlvmType::Array(rank, Type::I64)));
                ir.literal_struct(
                    &[pointer, pointer, Type::I64, list, list][..if rank == 0 { 3 } else { 5 }],
                )
            }
            _ => {
                let cause = format!("has `{}`, which LLVM lacks", self.b.ir.show_type(ty));
                return self.refuse(&cause, "use scalars and vectors of one dimension");
            }
        })
    }

    pub(super) fn integer(&mut self, bits: u32) -> Type {
        self.b.ir.intern_type(TypeKind::Int(bits, Signedness::Signless))
    }

    pub(super) fn vector(&mut self, length: i64, element: Type) -> Type {
        let shape = self.b.ir.intern_ints(&[length]);
        self.b.ir.intern_type(TypeKind::Vector(shape, element))
    }

    pub(super) fn address_space(&self, space: Option<Attr>) -> Result<u32> {
        let (ir, Some(space)) = (&*self.b.ir, space) else { return Ok(0) };
        let word = ir
            .dialect_body(space, "gpu.address_space")
            .or(ir.dialect_body(space, "amdgpu.address_space"));
        let number = match word {
            Some("global") => Some(1),
            Some("workgroup") => Some(3),
            Some("private") => Some(5),
            Some("fat_raw_buffer") => Some(7),
            Some("buffer_rsrc") => Some(8),
            Some("fat_structured_buffer") => Some(9),
            _ => ir.as_int(space).and_then(|number| number.try_into().ok()),
        };
        number.map_or_else(
            || {
                self.refuse(
                    "has a memory space that LLVM lacks",
                    "use a number or `#gpu.address_space`",
                )
            },
            Ok,
        )
    }
}
