//! Interned types. Each is measured once, when it is made, so every question about it is a lookup.

use std::fmt;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{DataLayout, FloatKind};

/// How deeply types, constants and metadata may nest. Code may recurse over them.
pub const MAX_NESTING: usize = 64;
/// The most bytes, and the most scalars, in a type.
pub const MAX_TYPE_SIZE: u64 = 1 << 48;
/// The most scalars in a value that an instruction takes or gives, and the most bits in an integer.
pub const MAX_VALUE_SCALARS: u32 = 1 << 16;

/// A type. Equal types have equal handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(u32);

/// The memory that a pointer points into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AddressSpace(pub u32);

#[expect(missing_docs, reason = "the names are those of LLVM's AMDGPU guide")]
impl AddressSpace {
    pub const GENERIC: AddressSpace = AddressSpace(0);
    pub const GLOBAL: AddressSpace = AddressSpace(1);
    pub const REGION: AddressSpace = AddressSpace(2);
    pub const LOCAL: AddressSpace = AddressSpace(3);
    pub const CONSTANT: AddressSpace = AddressSpace(4);
    pub const PRIVATE: AddressSpace = AddressSpace(5);
    pub const CONSTANT_32_BIT: AddressSpace = AddressSpace(6);
    pub const BUFFER_FAT_POINTER: AddressSpace = AddressSpace(7);
    pub const BUFFER_RESOURCE: AddressSpace = AddressSpace(8);
    pub const BUFFER_STRIDED_POINTER: AddressSpace = AddressSpace(9);
}

/// An alignment: a power of two, up to 2³² bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    /// No alignment.
    pub const BYTE: Align = Align(0);

    /// `None` if `bytes` is no alignment.
    pub fn new(bytes: u64) -> Option<Align> {
        (bytes.is_power_of_two() && bytes <= 1 << 32).then(|| Align(bytes.ilog2() as u8))
    }

    /// The least that is no less than `bytes`, or else the greatest.
    pub fn at_least(bytes: u64) -> Align {
        Align(bytes.min(1 << 32).next_power_of_two().ilog2() as u8)
    }

    /// In bytes.
    pub fn bytes(self) -> u64 {
        1 << self.0
    }
}

/// What a type is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are those of LLVM's Language Reference")]
pub enum TypeKind {
    Void,
    Label,
    Metadata,
    Token,
    /// With its number of bits.
    Int(u32),
    Float(FloatKind),
    Pointer(AddressSpace),
    Vector {
        element: Type,
        count: u32,
    },
    Array {
        element: Type,
        count: u64,
    },
    /// A literal struct has no name.
    Struct {
        name: Option<Box<str>>,
        fields: Box<[Type]>,
        packed: bool,
    },
    /// A named struct without a body.
    Opaque(Box<str>),
    Function {
        result: Type,
        parameters: Box<[Type]>,
        variadic: bool,
    },
}

macro_rules! common_types {
    ($($name:ident = $kind:expr,)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Common { $($name,)* }

        #[expect(missing_docs, reason = "each is named as the text spells it")]
        impl Type {
            $(pub const $name: Type = Type(Common::$name as u32);)*
        }

        const COMMON: &[TypeKind] = &[$($kind,)*];
    };
}

common_types! {
    VOID = TypeKind::Void,
    LABEL = TypeKind::Label,
    METADATA = TypeKind::Metadata,
    TOKEN = TypeKind::Token,
    I1 = TypeKind::Int(1),
    I8 = TypeKind::Int(8),
    I16 = TypeKind::Int(16),
    I32 = TypeKind::Int(32),
    I64 = TypeKind::Int(64),
    I128 = TypeKind::Int(128),
    HALF = TypeKind::Float(FloatKind::Half),
    BFLOAT = TypeKind::Float(FloatKind::BFloat),
    FLOAT = TypeKind::Float(FloatKind::Float),
    DOUBLE = TypeKind::Float(FloatKind::Double),
    PTR = TypeKind::Pointer(AddressSpace::GENERIC),
    GLOBAL_PTR = TypeKind::Pointer(AddressSpace::GLOBAL),
    LOCAL_PTR = TypeKind::Pointer(AddressSpace::LOCAL),
    CONSTANT_PTR = TypeKind::Pointer(AddressSpace::CONSTANT),
    PRIVATE_PTR = TypeKind::Pointer(AddressSpace::PRIVATE),
    BUFFER_FAT_PTR = TypeKind::Pointer(AddressSpace::BUFFER_FAT_POINTER),
    BUFFER_RESOURCE_PTR = TypeKind::Pointer(AddressSpace::BUFFER_RESOURCE),
}

impl Type {
    /// A dense index, below [`Types::count`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Why there is no such type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeError {
    /// An integer without bits, or with more than [`MAX_VALUE_SCALARS`].
    Width,
    /// A vector without elements, or with more than [`MAX_VALUE_SCALARS`].
    Length,
    /// It holds what it cannot, as a vector of structs or an array of `void` would.
    Member,
    /// Past [`MAX_TYPE_SIZE`].
    TooLarge,
    /// Past [`MAX_NESTING`].
    TooDeep,
}

impl fmt::Display for TypeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TypeError::Width => write!(f, "an integer has 1 to {MAX_VALUE_SCALARS} bits"),
            TypeError::Length => write!(f, "a vector has 1 to {MAX_VALUE_SCALARS} elements"),
            TypeError::Member => write!(f, "this type holds one that it cannot hold"),
            TypeError::TooLarge => write!(f, "a type has at most 2^48 bytes or elements"),
            TypeError::TooDeep => write!(f, "types nest at most {MAX_NESTING} deep"),
        }
    }
}

impl std::error::Error for TypeError {}

#[derive(Clone, Debug)]
struct Measure {
    bits: u64,
    align: Align,
    leaves: u64,
    depth: usize,
    is_sized: bool,
    offsets: Box<[u64]>,
}

/// The types of a module.
#[derive(Clone, Debug)]
pub struct Types {
    kinds: IndexSet<TypeKind, FxBuildHasher>,
    measures: Vec<Measure>,
    layout: DataLayout,
}

impl Default for Types {
    /// With AMDGPU's layout.
    fn default() -> Types {
        Types::new(DataLayout::default())
    }
}

impl Types {
    /// The types that have fixed handles.
    pub fn new(layout: DataLayout) -> Types {
        let kinds = IndexSet::with_capacity_and_hasher(56, FxBuildHasher);
        let mut types = Types { kinds, measures: Vec::with_capacity(56), layout };
        for kind in COMMON {
            types.intern(kind.clone()).expect("a scalar is within the limits");
        }
        types
    }

    /// The handle of a type.
    pub fn intern(&mut self, kind: TypeKind) -> Result<Type, TypeError> {
        if let Some(index) = self.kinds.get_index_of(&kind) {
            return Ok(Type(index as u32));
        }
        self.measures.push(self.measure(&kind)?);
        Ok(Type(self.kinds.insert_full(kind).0 as u32))
    }

    /// The handle of a type that the module already has.
    pub fn find(&self, kind: &TypeKind) -> Option<Type> {
        self.kinds.get_index_of(kind).map(|index| Type(index as u32))
    }

    /// The pointer into a space.
    pub fn pointer(&mut self, space: AddressSpace) -> Type {
        self.intern(TypeKind::Pointer(space)).expect("a scalar is within the limits")
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.kinds.len()
    }

    /// All of them. Each comes after those that it holds.
    pub fn iter(&self) -> impl Iterator<Item = (Type, &TypeKind)> {
        (0..).map(Type).zip(&self.kinds)
    }

    /// The layout that they were measured by.
    pub fn layout(&self) -> &DataLayout {
        &self.layout
    }

    /// What a type is.
    #[inline]
    pub fn kind(&self, ty: Type) -> &TypeKind {
        &self.kinds[ty.index()]
    }

    /// The element of a vector, or else the type itself.
    #[inline]
    pub fn scalar(&self, ty: Type) -> Type {
        match *self.kind(ty) {
            TypeKind::Vector { element, .. } => element,
            _ => ty,
        }
    }

    /// The number of elements, if it is a vector.
    #[inline]
    pub fn vector_length(&self, ty: Type) -> Option<u32> {
        match *self.kind(ty) {
            TypeKind::Vector { count, .. } => Some(count),
            _ => None,
        }
    }

    /// Where a pointer, or each of a vector of pointers, points.
    pub fn address_space(&self, ty: Type) -> Option<AddressSpace> {
        match *self.kind(self.scalar(ty)) {
            TypeKind::Pointer(space) => Some(space),
            _ => None,
        }
    }

    /// A field of a struct, or an element of an array or a vector, if there is one at `index`.
    #[inline]
    pub fn member(&self, ty: Type, index: u64) -> Option<Type> {
        match *self.kind(ty) {
            TypeKind::Struct { ref fields, .. } => {
                fields.get(usize::try_from(index).ok()?).copied()
            }
            TypeKind::Array { element, count } => (index < count).then_some(element),
            TypeKind::Vector { element, count } => (index < count.into()).then_some(element),
            _ => None,
        }
    }

    /// Whether it can be in memory. The sizes of other types are 0.
    #[inline]
    pub fn is_sized(&self, ty: Type) -> bool {
        self.measures[ty.index()].is_sized
    }

    /// Its width. The elements of a vector have no padding between them, even if they are `i1`.
    #[inline]
    pub fn bits(&self, ty: Type) -> u64 {
        self.measures[ty.index()].bits
    }

    /// The bytes that a store writes.
    pub fn store_size(&self, ty: Type) -> u64 {
        self.bits(ty).div_ceil(8)
    }

    /// The bytes from one element of an array to the next, which `alloca` also takes.
    pub fn size(&self, ty: Type) -> u64 {
        self.store_size(ty).next_multiple_of(self.align(ty).bytes())
    }

    /// Its alignment in the ABI.
    #[inline]
    pub fn align(&self, ty: Type) -> Align {
        self.measures[ty.index()].align
    }

    /// Where each field of a struct starts, in bytes. Empty for other types.
    pub fn field_offsets(&self, ty: Type) -> &[u64] {
        &self.measures[ty.index()].offsets
    }

    /// How many scalars it holds in all. An empty aggregate counts as one, so this bounds the work
    /// of walking it.
    #[inline]
    pub fn leaves(&self, ty: Type) -> u64 {
        self.measures[ty.index()].leaves
    }

    fn measure(&self, kind: &TypeKind) -> Result<Measure, TypeError> {
        let offsets = Box::default();
        let sizeless =
            Measure { bits: 0, align: Align::BYTE, leaves: 1, depth: 0, is_sized: false, offsets };
        let scalar = |bits, align| Measure { bits, align, is_sized: true, ..sizeless.clone() };
        let measure = match *kind {
            TypeKind::Void | TypeKind::Label | TypeKind::Metadata | TypeKind::Token => sizeless,
            TypeKind::Opaque(_) => sizeless,
            TypeKind::Int(bits @ 1..=MAX_VALUE_SCALARS) => {
                scalar(bits.into(), self.layout.integer_align(bits.into()))
            }
            TypeKind::Int(_) => return Err(TypeError::Width),
            TypeKind::Float(kind) => {
                scalar(kind.bits().into(), self.layout.float_align(kind.bits().into()))
            }
            TypeKind::Pointer(space) => {
                let pointer = self.layout.pointer(space);
                scalar(pointer.bits.into(), pointer.align)
            }
            TypeKind::Vector { element, count: count @ 1..=MAX_VALUE_SCALARS } => {
                let (TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Pointer(_)) =
                    self.kind(element)
                else {
                    return Err(TypeError::Member);
                };
                let bits = self.bits(element) * u64::from(count);
                let whole = scalar(bits, self.layout.vector_align(bits));
                Measure { leaves: count.into(), depth: 1, ..whole }
            }
            TypeKind::Vector { .. } => return Err(TypeError::Length),
            TypeKind::Array { element, count } => {
                let inner = self.measure_of_member(element)?;
                Measure {
                    bits: (self.size(element) * 8).saturating_mul(count),
                    leaves: inner.leaves.saturating_mul(count.max(1)),
                    depth: inner.depth + 1,
                    offsets: Box::default(),
                    ..*inner
                }
            }
            TypeKind::Struct { ref fields, packed, .. } => self.measure_struct(fields, packed)?,
            TypeKind::Function { result, ref parameters, .. } => {
                let all = || parameters.iter().chain([&result]);
                if parameters.contains(&Type::VOID)
                    || all().any(|&ty| matches!(self.kind(ty), TypeKind::Function { .. }))
                {
                    return Err(TypeError::Member);
                }
                let deepest = all().map(|ty| self.measures[ty.index()].depth).max();
                Measure { depth: deepest.unwrap_or(0) + 1, ..sizeless }
            }
        };
        if measure.depth > MAX_NESTING {
            Err(TypeError::TooDeep)
        } else if (measure.bits / 8).max(measure.leaves) > MAX_TYPE_SIZE {
            Err(TypeError::TooLarge)
        } else {
            Ok(measure)
        }
    }

    fn measure_of_member(&self, ty: Type) -> Result<&Measure, TypeError> {
        match self.kind(ty) {
            TypeKind::Void | TypeKind::Label | TypeKind::Metadata | TypeKind::Token => {
                Err(TypeError::Member)
            }
            TypeKind::Function { .. } => Err(TypeError::Member),
            _ => Ok(&self.measures[ty.index()]),
        }
    }

    fn measure_struct(&self, fields: &[Type], packed: bool) -> Result<Measure, TypeError> {
        let (mut end, mut leaves, mut depth, mut is_sized) = (0u64, 0u64, 0, true);
        let (mut widest, mut offsets) = (Align::BYTE, Vec::with_capacity(fields.len()));
        for &field in fields {
            let inner = self.measure_of_member(field)?;
            let align = if packed { Align::BYTE } else { inner.align };
            let offset = end.next_multiple_of(align.bytes());
            offsets.push(offset);
            (end, leaves) = (offset + self.size(field), leaves + inner.leaves);
            (widest, depth) = (widest.max(align), depth.max(inner.depth));
            is_sized &= inner.is_sized;
            if end.max(leaves) > MAX_TYPE_SIZE {
                return Err(TypeError::TooLarge);
            }
        }
        Ok(Measure {
            bits: end.next_multiple_of(widest.bytes()) * 8,
            align: if packed { widest } else { widest.max(self.layout.struct_align()) },
            leaves: leaves.max(1),
            depth: depth + 1,
            is_sized,
            offsets: offsets.into(),
        })
    }
}
