//! The types of the `llvm` dialect that have parts.

use super::{Ir, Name, Type, TypeKind};

/// A type that starts with `!llvm.`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum LlvmType {
    Void,
    /// An address in this address space.
    Pointer(u32),
    /// Its length and its element.
    Array(u32, Type),
    Struct {
        name: Option<Name>,
        is_packed: bool,
        fields: Box<[Type]>,
    },
    Function {
        inputs: Box<[Type]>,
        result: Option<Type>,
        is_variadic: bool,
    },
}

impl Ir {
    /// The parts of a type of the `llvm` dialect.
    pub fn llvm_type(&self, ty: Type) -> Option<&LlvmType> {
        match self.type_kind(ty) {
            TypeKind::Llvm(ty) => Some(ty),
            _ => None,
        }
    }

    /// Whether a value of the `llvm` dialect can have this type.
    pub(crate) fn is_llvm_value(&self, ty: Type) -> bool {
        match *self.type_kind(ty) {
            TypeKind::Float(_, name) => {
                ["f16", "bf16", "f32", "f64", "f80", "f128"].contains(&name)
            }
            TypeKind::Vector(shape, element) => {
                self.ints(shape).len() == 1 && self.is_llvm_value(element)
            }
            TypeKind::Llvm(ref ty) => !matches!(ty, LlvmType::Void | LlvmType::Function { .. }),
            TypeKind::Opaque(_) => true,
            _ => self.is_int(ty),
        }
    }

    /// The address space of a pointer.
    pub fn pointer_space(&self, ty: Type) -> Option<u32> {
        match self.llvm_type(ty)? {
            &LlvmType::Pointer(space) => Some(space),
            _ => None,
        }
    }

    /// `!llvm.ptr<space>`
    pub fn pointer_type(&mut self, space: u32) -> Type {
        self.intern_type(TypeKind::Llvm(LlvmType::Pointer(space)))
    }

    /// `!llvm.struct<(fields)>`
    pub fn literal_struct(&mut self, fields: &[Type]) -> Type {
        self.intern_type(TypeKind::Llvm(LlvmType::Struct {
            name: None,
            is_packed: false,
            fields: fields.into(),
        }))
    }
}
