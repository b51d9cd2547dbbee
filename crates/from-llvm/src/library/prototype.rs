//! The types that a function of the library takes and gives.

use std::fmt;

use smallvec::SmallVec;
use wavelift_kir::{Signedness, Type};
use wavelift_llvm::{self as llvm, AddressSpace, TypeKind, Types};

use crate::values::Scalar;

/// The type of a parameter or a result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Void,
    /// So many of them: a scalar if one, and otherwise a vector.
    Numbers(Type, usize),
    /// Two floats, as a vector, or as the struct that MLIR makes of a complex number.
    Complex(Type),
    Pointer(AddressSpace),
    /// A pointer to any memory that can be written.
    Destination,
}

impl Shape {
    pub const BOOL: Shape = Shape::scalar(Type::I1);
    pub const WORD: Shape = Shape::scalar(Type::I32);

    pub const fn scalar(ty: Type) -> Shape {
        Shape::Numbers(ty, 1)
    }

    pub fn admits(self, types: &Types, ty: llvm::Type) -> bool {
        use AddressSpace as A;
        match (self, types.kind(ty)) {
            (Shape::Void, TypeKind::Void) => true,
            (Shape::Pointer(space), &TypeKind::Pointer(own)) => space == own,
            (
                Shape::Destination,
                TypeKind::Pointer(A::GENERIC | A::GLOBAL | A::LOCAL | A::PRIVATE),
            ) => true,
            (Shape::Complex(part), TypeKind::Struct { fields, .. }) => {
                fields.len() == 2 && fields.iter().all(|&it| Shape::scalar(part).admits(types, it))
            }
            (Shape::Complex(part), _) => Shape::Numbers(part, 2).admits(types, ty),
            (Shape::Numbers(element, count), _) => {
                let scalar = if element.is_float() {
                    Scalar::Float(element)
                } else {
                    Scalar::Int(element.bits())
                };
                Scalar::of(types, ty) == Some(scalar)
                    && types.vector_length(ty).unwrap_or(1) as usize == count
            }
            _ => false,
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Shape::Void => f.write_str("void"),
            Shape::Numbers(Type::F16, 1) => f.write_str("half"),
            Shape::Numbers(Type::F32, 1) => f.write_str("float"),
            Shape::Numbers(Type::F64, 1) => f.write_str("double"),
            Shape::Numbers(integer, 1) => integer.fmt(f),
            Shape::Numbers(ty, count) => write!(f, "<{count} x {}>", Shape::scalar(ty)),
            Shape::Complex(part) => Shape::Numbers(part, 2).fmt(f),
            Shape::Pointer(AddressSpace::GENERIC) | Shape::Destination => f.write_str("ptr"),
            Shape::Pointer(AddressSpace(space)) => write!(f, "ptr addrspace({space})"),
        }
    }
}

pub(super) struct Prototype {
    pub result: Shape,
    pub parameters: SmallVec<[Shape; 4]>,
}

impl Prototype {
    pub fn new(result: Shape, parameters: &[Shape]) -> Prototype {
        Prototype { result, parameters: SmallVec::from_slice(parameters) }
    }

    /// That of a function whose result and `count` parameters are all alike.
    pub fn uniform(shape: Shape, count: usize) -> Prototype {
        Prototype { result: shape, parameters: SmallVec::from_elem(shape, count) }
    }
}

impl fmt::Display for Prototype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<String> = self.parameters.iter().map(Shape::to_string).collect();
        write!(f, "{} ({})", self.result, parameters.join(", "))
    }
}

/// The type that the end of a name stands for, such as `f32` or `u64`.
pub(super) fn suffix_type(suffix: &str) -> Option<(Type, Signedness)> {
    let ty = match suffix {
        "f16" => Type::F16,
        "f32" => Type::F32,
        "f64" => Type::F64,
        "i8" | "u8" => Type::I8,
        "i16" | "u16" => Type::I16,
        "i32" | "s32" | "u32" => Type::I32,
        "i64" | "s64" | "u64" => Type::I64,
        _ => return None,
    };
    Some((ty, if suffix.starts_with('u') { Signedness::Unsigned } else { Signedness::Signed }))
}
