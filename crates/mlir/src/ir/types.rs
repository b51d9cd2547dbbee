//! Types. They are interned, so two are equal exactly when their handles are.

use wavelift_target::NarrowFloat;

use super::{Attr, AttrKind, Ints, Ir, Name};

/// A size, stride or offset that is only known at run time: `?` in a type.
pub const DYNAMIC: i64 = i64::MIN;

/// An interned type: see [`Ir::type_kind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(pub(super) u32);

#[allow(missing_docs)]
impl Type {
    pub const I1: Type = Type(0);
    pub const I8: Type = Type(1);
    pub const I16: Type = Type(2);
    pub const I32: Type = Type(3);
    pub const I64: Type = Type(4);
    pub const INDEX: Type = Type(5);
    pub const F16: Type = Type(6);
    pub const BF16: Type = Type(7);
    pub const F32: Type = Type(8);
    pub const F64: Type = Type(9);
}

/// What the constants of [`Type`] stand for, in their order.
pub(super) const COMMON_TYPES: [TypeKind; 10] = [
    TypeKind::Int(1, Signedness::Signless),
    TypeKind::Int(8, Signedness::Signless),
    TypeKind::Int(16, Signedness::Signless),
    TypeKind::Int(32, Signedness::Signless),
    TypeKind::Int(64, Signedness::Signless),
    TypeKind::Index,
    TypeKind::Float(16, "f16"),
    TypeKind::Float(16, "bf16"),
    TypeKind::Float(32, "f32"),
    TypeKind::Float(64, "f64"),
];

/// The prefix of an integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    /// `i`
    Signless,
    /// `si`
    Signed,
    /// `ui`
    Unsigned,
}

/// What a type is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// An integer of so many bits.
    Int(u32, Signedness),
    /// `index`
    Index,
    /// A float: its width and its spelling.
    Float(u32, &'static str),
    /// A vector of fixed size: its shape and its element.
    Vector(Ints, Type),
    /// A ranked tensor with no encoding: its shape and its element.
    Tensor(Ints, Type),
    /// A ranked memref.
    MemRef(MemRefType),
    /// `memref<*x...>`: its element and its memory space.
    UnrankedMemRef(Type, Option<Attr>),
    /// A function: its inputs and its results.
    Function(Box<[Type]>, Box<[Type]>),
    /// A pointer, an aggregate or a function of the `llvm` dialect.
    Llvm(super::LlvmType),
    /// Any other type, kept as its text.
    Opaque(Name),
}

/// The parts of a ranked memref type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemRefType {
    /// The sizes, each of which may be [`DYNAMIC`].
    pub shape: Ints,
    /// The type of an element.
    pub element: Type,
    /// A strided layout or an affine map. `None` is the identity.
    pub layout: Option<Attr>,
    /// The memory space. `None` is the default one.
    pub space: Option<Attr>,
}

impl Ir {
    /// The handle of a type.
    pub fn intern_type(&mut self, kind: TypeKind) -> Type {
        self.has_odd_integers |=
            matches!(kind, TypeKind::Int(bits, _) if !matches!(bits, 1 | 8 | 16 | 32 | 64));
        self.has_narrow_floats |= matches!(kind, TypeKind::Float(..=8, _));
        self.has_byte_vectors |=
            matches!(kind, TypeKind::Vector(_, element) if self.bit_width(element) == Some(8));
        Type(self.types.insert_full(kind).0 as u32)
    }

    /// Whether any type of the file is a vector of 8-bit elements.
    pub fn has_byte_vectors(&self) -> bool {
        self.has_byte_vectors
    }

    /// Whether any type of the file is a float of eight bits or fewer.
    pub fn has_narrow_floats(&self) -> bool {
        self.has_narrow_floats
    }

    /// The format of a narrow float, or of the elements of a vector or a memref of them.
    pub fn narrow_float(&self, ty: Type) -> Option<NarrowFloat> {
        match *self.type_kind(self.element(self.element(ty))) {
            TypeKind::Float(..=8, name) => NarrowFloat::by_name(name),
            _ => None,
        }
    }

    /// Whether any integer type has a width other than 1, 8, 16, 32 or 64.
    pub fn has_odd_integers(&self) -> bool {
        self.has_odd_integers
    }

    /// What a type is.
    pub fn type_kind(&self, ty: Type) -> &TypeKind {
        &self.types[ty.0 as usize]
    }

    /// The shape of a vector, a tensor or a ranked memref. Other types have an empty one.
    pub fn shape(&self, ty: Type) -> &[i64] {
        match *self.type_kind(ty) {
            TypeKind::Vector(shape, _)
            | TypeKind::Tensor(shape, _)
            | TypeKind::MemRef(MemRefType { shape, .. }) => self.ints(shape),
            _ => &[],
        }
    }

    /// The number of elements, unless a size is dynamic or the product overflows.
    pub fn element_count(&self, ty: Type) -> Option<i64> {
        let mut sizes = self.shape(ty).iter();
        sizes.try_fold(1i64, |count, &size| count.checked_mul((size != DYNAMIC).then_some(size)?))
    }

    /// The element of a vector, a tensor or a memref. Any other type is its own element.
    pub fn element(&self, ty: Type) -> Type {
        match *self.type_kind(ty) {
            TypeKind::Vector(_, element)
            | TypeKind::Tensor(_, element)
            | TypeKind::UnrankedMemRef(element, _)
            | TypeKind::MemRef(MemRefType { element, .. }) => element,
            _ => ty,
        }
    }

    /// The type of the same shape as `ty` with another element.
    pub fn with_element(&mut self, ty: Type, element: Type) -> Type {
        match *self.type_kind(ty) {
            TypeKind::Vector(shape, _) => self.intern_type(TypeKind::Vector(shape, element)),
            TypeKind::Tensor(shape, _) => self.intern_type(TypeKind::Tensor(shape, element)),
            _ => element,
        }
    }

    /// The width of an integer or a float. `index` has 64 bits.
    pub fn bit_width(&self, ty: Type) -> Option<u32> {
        match *self.type_kind(ty) {
            TypeKind::Int(bits, _) | TypeKind::Float(bits, _) => Some(bits),
            TypeKind::Index => Some(64),
            _ => None,
        }
    }

    /// Whether this is a signless integer. `index` is not.
    pub fn is_int(&self, ty: Type) -> bool {
        matches!(self.type_kind(ty), TypeKind::Int(_, Signedness::Signless))
    }

    /// Whether this is a float.
    pub fn is_float(&self, ty: Type) -> bool {
        matches!(self.type_kind(ty), TypeKind::Float(..))
    }

    /// Whether this is a vector.
    pub fn is_vector(&self, ty: Type) -> bool {
        matches!(self.type_kind(ty), TypeKind::Vector(..))
    }

    /// The parts of a ranked memref.
    pub fn memref(&self, ty: Type) -> Option<MemRefType> {
        match *self.type_kind(ty) {
            TypeKind::MemRef(memref) => Some(memref),
            _ => None,
        }
    }

    /// The offset of a ranked memref, in elements, with its strides put in `strides`.
    /// Any of them may be [`DYNAMIC`]. A layout that strides cannot describe gives `None`.
    pub fn offset_and_strides(&self, ty: Type, strides: &mut Vec<i64>) -> Option<i64> {
        let memref = self.memref(ty)?;
        let shape = self.ints(memref.shape);
        strides.clear();
        match memref.layout.map(|layout| self.attr_kind(layout)) {
            None => {
                let mut stride = 1;
                for &size in shape.iter().rev() {
                    strides.push(stride);
                    let known = size != DYNAMIC && stride != DYNAMIC;
                    stride = size.checked_mul(stride).filter(|_| known).unwrap_or(DYNAMIC);
                }
                strides.reverse();
                Some(0)
            }
            Some(&AttrKind::Strided { offset, strides: list }) => {
                strides.extend(self.ints(list));
                Some(offset)
            }
            Some(AttrKind::AffineMap(map)) => map.as_strides(strides),
            Some(_) => None,
        }
    }
}
