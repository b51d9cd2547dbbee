//! The parts that a value of each type has.

use wavelift_base::Result;
use wavelift_kir::Type;
use wavelift_llvm::{self as llvm, AddressSpace, FloatKind, TypeKind, Types};

use crate::{Importer, MAX_PARTS};

/// A type that is neither a vector nor an aggregate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    /// So many bits, in the narrowest type that holds them and with zeros above. Beyond 64 it is two
    /// `I64`, the low one first.
    Int(u32),
    /// An integer of more than 128 bits, as `I32` with zeros above it, the lowest first.
    Long(u32),
    Float(Type),
    /// The bits of its address. A buffer resource is four `I32`, and a pointer into a buffer is an
    /// offset and then those four.
    Pointer(AddressSpace),
}

impl Scalar {
    /// Of all but a long integer.
    pub const MOST_PARTS: usize = 5;

    /// What `ty` is, or each element of it if it is a vector.
    pub fn of(types: &Types, ty: llvm::Type) -> Option<Scalar> {
        use AddressSpace as A;
        Some(match *types.kind(types.scalar(ty)) {
            TypeKind::Int(bits @ ..=128) => Scalar::Int(bits),
            TypeKind::Int(bits @ ..=llvm::MAX_CONSTANT_BITS) => Scalar::Long(bits),
            TypeKind::Float(FloatKind::Half) => Scalar::Float(Type::F16),
            TypeKind::Float(FloatKind::BFloat) => Scalar::Float(Type::Bf16),
            TypeKind::Float(FloatKind::Float) => Scalar::Float(Type::F32),
            TypeKind::Float(FloatKind::Double) => Scalar::Float(Type::F64),
            TypeKind::Pointer(
                space @ (A::GENERIC
                | A::GLOBAL
                | A::LOCAL
                | A::CONSTANT
                | A::PRIVATE
                | A::BUFFER_FAT_POINTER
                | A::BUFFER_RESOURCE),
            ) => Scalar::Pointer(space),
            _ => return None,
        })
    }

    pub fn part_types(self) -> &'static [Type] {
        use Type::*;
        match self {
            Scalar::Int(1) => &[I1],
            Scalar::Int(..=8) => &[I8],
            Scalar::Int(..=16) => &[I16],
            Scalar::Int(..=32) | Scalar::Pointer(AddressSpace::LOCAL | AddressSpace::PRIVATE) => {
                &[I32]
            }
            Scalar::Int(65..) => &[I64, I64],
            Scalar::Long(bits) => {
                &[I32; llvm::MAX_CONSTANT_BITS as usize / 32][..bits.div_ceil(32) as usize]
            }
            Scalar::Pointer(AddressSpace::BUFFER_RESOURCE) => &[I32; 4],
            Scalar::Pointer(AddressSpace::BUFFER_FAT_POINTER) => &[I32; 5],
            Scalar::Int(_) | Scalar::Pointer(_) => &[I64],
            Scalar::Float(F16) => &[F16],
            Scalar::Float(Bf16) => &[Bf16],
            Scalar::Float(F32) => &[F32],
            Scalar::Float(_) => &[F64],
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Scalar::Int(bits) | Scalar::Long(bits) => bits,
            Scalar::Float(ty) => ty.bits(),
            _ => self.part_types().iter().map(|ty| ty.bits()).sum(),
        }
    }

    /// The one type of kir that has exactly its bits.
    pub fn exact_type(self) -> Option<Type> {
        Some(self.part_types()[0]).filter(|ty| ty.bits() == self.bits())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// What it is, or each of its elements, unless it is an aggregate.
    scalar: Option<Scalar>,
    /// Where the types of its parts start in their pool.
    first_type: u32,
    pub len: u32,
    /// Likewise for the places of a struct's fields.
    first_field: u32,
}

#[derive(Default)]
pub(crate) struct Layouts {
    /// By type.
    known: Vec<Option<Layout>>,
    part_types: Vec<Type>,
    field_starts: Vec<u32>,
}

impl Layouts {
    pub fn part_types(&self, layout: Layout) -> &[Type] {
        &self.part_types[layout.first_type as usize..][..layout.len as usize]
    }
}

impl Importer<'_> {
    /// This refuses every type that kir cannot hold.
    #[inline(always)]
    pub(crate) fn layout(&mut self, ty: llvm::Type) -> Result<Layout> {
        match self.layouts.known.get(ty.index()) {
            Some(&Some(layout)) => Ok(layout),
            _ => self.new_layout(ty),
        }
    }

    /// What a scalar is, or each element of a vector.
    #[inline]
    pub(crate) fn scalar(&mut self, ty: llvm::Type) -> Result<Scalar> {
        self.layout(ty)?.scalar.map_or_else(|| self.wrong_types(), Ok)
    }

    /// The type of a member of an aggregate, and the number of parts before it.
    #[inline]
    pub(crate) fn member(&mut self, ty: llvm::Type, index: u64) -> Result<(llvm::Type, usize)> {
        let (layout, types) = (self.layout(ty)?, &self.module.types);
        let Some(member) = types.member(ty, index) else { return self.wrong_types() };
        let start = match types.kind(ty) {
            TypeKind::Struct { .. } => {
                self.layouts.field_starts[layout.first_field as usize + index as usize]
            }
            _ => index as u32 * self.layout(member)?.len,
        };
        Ok((member, start as usize))
    }

    /// It recurses as deep as types nest, which the reader bounds.
    #[cold]
    fn new_layout(&mut self, ty: llvm::Type) -> Result<Layout> {
        let types = &self.module.types;
        if types.leaves(ty) > llvm::MAX_VALUE_SCALARS.into()
            || self.layouts.part_types.len() > MAX_PARTS
        {
            return self.refuse("has a value with too many members", "keep it in memory");
        }
        let (scalar, mut parts, mut starts) = (Scalar::of(types, ty), Vec::new(), Vec::new());
        match (types.kind(ty), scalar) {
            (_, Some(scalar)) => parts = scalar.part_types().repeat(self.length(ty)),
            (TypeKind::Void | TypeKind::Token, _) => {}
            (&TypeKind::Array { element, count }, _) => {
                let element = self.layout(element)?;
                parts = self.layouts.part_types(element).repeat(count as usize);
            }
            (TypeKind::Struct { fields, .. }, _) => {
                for &field in fields {
                    let field = self.layout(field)?;
                    starts.push(parts.len() as u32);
                    parts.extend_from_slice(self.layouts.part_types(field));
                }
            }
            _ => return self.refuse_type(types.scalar(ty)),
        }
        let Layouts { known, part_types, field_starts } = &mut self.layouts;
        let (first_type, first_field) = (part_types.len() as u32, field_starts.len() as u32);
        let layout = Layout { scalar, first_type, len: parts.len() as u32, first_field };
        part_types.extend(parts);
        field_starts.extend(starts);
        known.resize(known.len().max(ty.index() + 1), None);
        Ok(*known[ty.index()].insert(layout))
    }

    fn refuse_type<T>(&self, ty: llvm::Type) -> Result<T> {
        let (what, remedy) = match *self.module.types.kind(ty) {
            TypeKind::Int(bits) => (format!("`i{bits}`"), "use integers of up to 128 bits"),
            TypeKind::Float(kind) => (format!("`{}`", kind.word()), "use `double`"),
            TypeKind::Pointer(AddressSpace(space)) => {
                (format!("address space {space}"), "use address space 0, 1, 3, 4, 5, 7 or 8")
            }
            _ => ("a type without a size".into(), "use a type that has one"),
        };
        self.refuse(&format!("uses {what}, which wavelift cannot compile"), remedy)
    }
}
