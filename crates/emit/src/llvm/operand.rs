//! Types and values on their way to LLVM's. They are interned only when an instruction takes them.

use wavelift_kir::Type;
use wavelift_llvm::{self as llvm, AddressSpace, Constant, Module, TypeKind};

/// A type of LLVM's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ty {
    /// What `kir` has too. A buffer descriptor is four words.
    Plain(Type),
    /// So many of a type that is not packed.
    Vector(u32, Type),
    /// An address in this address space.
    Pointer(AddressSpace),
    /// A buffer descriptor while it is put together.
    I128,
    /// The result of a `cmpxchg` of this type.
    WithSuccess(Type),
    /// A struct of two `i32`.
    TwoWords,
}

impl From<Type> for Ty {
    fn from(ty: Type) -> Ty {
        match ty {
            Type::F16x2 => Ty::Vector(2, Type::F16),
            Type::Bf16x2 => Ty::Vector(2, Type::Bf16),
            Type::Buffer => Ty::Vector(4, Type::I32),
            _ => Ty::Plain(ty),
        }
    }
}

impl Ty {
    /// `count` values side by side. LLVM has no vectors of vectors, so pairs become words.
    pub(super) fn several(count: u32, ty: Type) -> Ty {
        let element = if ty.is_packed() { Type::I32 } else { ty };
        if count == 1 { Ty::Plain(element) } else { Ty::Vector(count, element) }
    }

    /// Its part in the name of an overloaded intrinsic.
    pub(super) fn suffix(self) -> String {
        match self {
            Ty::Plain(ty) => ty.to_string(),
            Ty::Vector(count, ty) => format!("v{count}{ty}"),
            Ty::Pointer(space) => format!("p{}", space.0),
            Ty::I128 => "i128".into(),
            Ty::TwoWords => "sl_i32i32s".into(),
            Ty::WithSuccess(ty) => format!("sl_{ty}i1s"),
        }
    }

    pub(super) fn intern(self, module: &mut Module) -> llvm::Type {
        let kind = match self {
            Ty::Plain(ty) => return scalar(ty),
            Ty::I128 => return llvm::Type::I128,
            Ty::Vector(count, ty) => TypeKind::Vector { element: scalar(ty), count },
            Ty::Pointer(space) => TypeKind::Pointer(space),
            Ty::TwoWords => {
                TypeKind::Struct { name: None, fields: [llvm::Type::I32; 2].into(), packed: false }
            }
            Ty::WithSuccess(ty) => TypeKind::Struct {
                name: None,
                fields: [scalar(ty), llvm::Type::I1].into(),
                packed: false,
            },
        };
        module.types.intern(kind).expect("a kernel's values are small")
    }
}

fn scalar(ty: Type) -> llvm::Type {
    match ty {
        Type::Void => llvm::Type::VOID,
        Type::I1 => llvm::Type::I1,
        Type::I8 => llvm::Type::I8,
        Type::I16 => llvm::Type::I16,
        Type::I32 => llvm::Type::I32,
        Type::I64 => llvm::Type::I64,
        Type::F16 => llvm::Type::HALF,
        Type::Bf16 => llvm::Type::BFLOAT,
        Type::F32 => llvm::Type::FLOAT,
        Type::F64 => llvm::Type::DOUBLE,
        Type::F16x2 | Type::Bf16x2 | Type::Buffer => unreachable!("`Ty` has these as vectors"),
    }
}

/// A value with its type.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub(super) ty: Ty,
    source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Value(llvm::Value),
    /// Of a scalar or a pair of floats. Any type may have 0.
    Bits(u128),
    Poison,
}

impl Operand {
    pub(super) fn new(ty: impl Into<Ty>, value: impl Into<llvm::Value>) -> Operand {
        Operand { ty: ty.into(), source: Source::Value(value.into()) }
    }

    pub(super) fn constant(ty: impl Into<Ty>, bits: u64) -> Operand {
        Operand { ty: ty.into(), source: Source::Bits(bits.into()) }
    }

    pub(super) fn i32(value: u32) -> Operand {
        Operand::constant(Type::I32, value.into())
    }

    pub(super) fn i128(bits: u128) -> Operand {
        Operand { ty: Ty::I128, source: Source::Bits(bits) }
    }

    pub(super) fn poison(ty: Ty) -> Operand {
        Operand { ty, source: Source::Poison }
    }

    pub(super) fn is_zero(self) -> bool {
        self.source == Source::Bits(0)
    }

    pub(super) fn intern(self, module: &mut Module) -> llvm::Value {
        let constant = match (self.source, self.ty) {
            (Source::Value(value), _) => return value,
            (Source::Poison, _) => Constant::Poison,
            (Source::Bits(0), _) => Constant::Zero,
            (Source::Bits(bits), Ty::Plain(ty)) if ty.is_float() => Constant::Float(bits),
            (Source::Bits(bits), Ty::Vector(_, half)) => {
                let halves = [bits & 0xffff, bits >> 16].map(Constant::Float);
                Constant::Aggregate(halves.map(|it| module.intern(scalar(half), it)).into())
            }
            (Source::Bits(bits), _) => Constant::Int(bits),
        };
        let ty = self.ty.intern(module);
        module.intern(ty, constant)
    }
}
