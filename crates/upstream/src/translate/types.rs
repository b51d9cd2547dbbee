//! Types.

use wavelift_base::Result;
use wavelift_llvm::{AddressSpace, MAX_NESTING, Type, TypeError, TypeKind};
use wavelift_mlir::{self as mlir, LlvmType, Signedness};

use super::Translator;

impl Translator<'_> {
    pub(super) fn ty(&mut self, ty: mlir::Type) -> Result<Type> {
        self.nested_type(ty, 0)
    }

    /// A result, which may be absent.
    pub(super) fn ty_or_void(&mut self, ty: Option<mlir::Type>) -> Result<Type> {
        ty.map_or(Ok(Type::VOID), |ty| self.ty(ty))
    }

    pub(super) fn intern_type(&mut self, kind: TypeKind) -> Result<Type> {
        self.module.types.intern(kind).or_else(|error| self.refuse_type(error))
    }

    fn refuse_type<T>(&self, error: TypeError) -> Result<T> {
        self.refuse(
            &format!("has a type that LLVM IR cannot have here: {error}"),
            "use a simpler one",
        )
    }

    fn nested_type(&mut self, ty: mlir::Type, depth: usize) -> Result<Type> {
        match ty {
            mlir::Type::I1 => Ok(Type::I1),
            mlir::Type::I32 => Ok(Type::I32),
            mlir::Type::I64 => Ok(Type::I64),
            mlir::Type::F16 => Ok(Type::HALF),
            mlir::Type::BF16 => Ok(Type::BFLOAT),
            mlir::Type::F32 => Ok(Type::FLOAT),
            mlir::Type::F64 => Ok(Type::DOUBLE),
            _ if let Some(&known) = self.types.get(&ty) => Ok(known),
            _ if depth > MAX_NESTING => self.refuse_type(TypeError::TooDeep),
            _ => {
                let kind = self.type_kind(ty, depth + 1)?;
                let translated = self.intern_type(kind)?;
                Ok(*self.types.entry(ty).or_insert(translated))
            }
        }
    }

    fn type_kind(&mut self, ty: mlir::Type, depth: usize) -> Result<TypeKind> {
        let ir = self.ir;
        Ok(match (ir.type_kind(ty), ir.shape(ty)) {
            (&mlir::TypeKind::Int(bits, Signedness::Signless), _) => TypeKind::Int(bits),
            (&mlir::TypeKind::Vector(_, element), &[count]) => TypeKind::Vector {
                element: self.nested_type(element, depth)?,
                count: count.try_into().unwrap_or(u32::MAX),
            },
            (&mlir::TypeKind::Llvm(LlvmType::Pointer(space)), _) => {
                TypeKind::Pointer(AddressSpace(space))
            }
            (&mlir::TypeKind::Llvm(LlvmType::Array(count, element)), _) => {
                TypeKind::Array { element: self.nested_type(element, depth)?, count: count.into() }
            }
            (&mlir::TypeKind::Llvm(LlvmType::Struct { name, is_packed, ref fields }), _) => {
                if let Some(name) =
                    name.filter(|&name| *self.structs.entry(name).or_insert(ty) != ty)
                {
                    let cause = format!("gives the struct `{}` a second body", ir.text(name));
                    return self.refuse(&cause, "rename one");
                }
                TypeKind::Struct {
                    name: name.map(|name| ir.text(name).into()),
                    fields: fields
                        .iter()
                        .map(|&it| self.nested_type(it, depth))
                        .collect::<Result<_>>()?,
                    packed: is_packed,
                }
            }
            _ => {
                let cause = format!(
                    "has `{}`, which is not a type that wavelift can write for LLVM",
                    ir.show_type(ty)
                );
                return self.refuse(
                    &cause,
                    "lower it to integers, floats, pointers and aggregates of them",
                );
            }
        })
    }

    /// Adds a type's part to the name of an overloaded intrinsic.
    pub(super) fn mangle(&self, name: &mut String, ty: Type) {
        let types = &self.module.types;
        name.push('.');
        name.extend(types.vector_length(ty).map(|length| format!("v{length}")));
        let bits = types.bits(types.scalar(ty));
        *name += &match *types.kind(types.scalar(ty)) {
            TypeKind::Pointer(AddressSpace(space)) => format!("p{space}"),
            _ if types.scalar(ty) == Type::BFLOAT => "bf16".into(),
            TypeKind::Float(_) => format!("f{bits}"),
            _ => format!("i{bits}"),
        };
    }
}
