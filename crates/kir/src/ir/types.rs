//! The types of values.

use std::fmt;

use wavelift_target::{AtomicType, MatrixElement};

/// The type of a value.
///
/// `I8`, `I16`, `Bf16` and `Bf16x2` are only stored, moved and converted: the builder does their
/// arithmetic in a wider type. A global address is an `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// No value.
    Void,
    /// True or false.
    I1,
    /// An 8-bit integer.
    I8,
    /// A 16-bit integer.
    I16,
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// A half-precision float.
    F16,
    /// A bfloat16.
    Bf16,
    /// A single-precision float.
    F32,
    /// A double-precision float.
    F64,
    /// Two f16, the first in the low bits.
    F16x2,
    /// Two bfloat16, the first in the low bits.
    Bf16x2,
    /// A buffer descriptor. It is only ever the base of an access.
    Buffer,
}

impl Type {
    /// Its width.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Type::Void => 0,
            Type::I1 => 1,
            Type::I8 => 8,
            Type::I16 | Type::F16 | Type::Bf16 => 16,
            Type::I32 | Type::F32 | Type::F16x2 | Type::Bf16x2 => 32,
            Type::I64 | Type::F64 => 64,
            Type::Buffer => 128,
        }
    }

    /// The narrowest integer with so many bits, or else `I64`.
    pub const fn holding(bits: u32) -> Type {
        match bits {
            ..=1 => Type::I1,
            2..=8 => Type::I8,
            9..=16 => Type::I16,
            17..=32 => Type::I32,
            _ => Type::I64,
        }
    }

    /// Its size in memory.
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// A constant of this type with every bit set.
    #[inline]
    pub const fn mask(self) -> u64 {
        match self {
            Type::Void => 0,
            Type::I1 => 1,
            Type::I8 => 0xff,
            Type::I16 | Type::F16 | Type::Bf16 => 0xffff,
            Type::I32 | Type::F32 | Type::F16x2 | Type::Bf16x2 => 0xffff_ffff,
            Type::I64 | Type::F64 | Type::Buffer => u64::MAX,
        }
    }

    /// A constant of this type with only the top bit set.
    #[inline]
    pub const fn sign_bit(self) -> u64 {
        self.mask() ^ self.mask() >> 1
    }

    /// The signed number that `bits` are in this type.
    #[inline]
    pub const fn signed(self, bits: u64) -> i64 {
        let sign = self.sign_bit();
        (bits ^ sign).wrapping_sub(sign) as i64
    }

    /// Whether it is an integer, `I1` included.
    pub const fn is_integer(self) -> bool {
        matches!(self, Type::I1 | Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    /// Whether it is a float or a pair of them.
    pub const fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::Bf16 | Type::F32 | Type::F64 | Type::F16x2 | Type::Bf16x2)
    }

    /// Whether it is a pair of floats.
    pub const fn is_packed(self) -> bool {
        matches!(self, Type::F16x2 | Type::Bf16x2)
    }

    /// The integer of the same width.
    pub const fn as_integer(self) -> Type {
        match self {
            Type::F16 | Type::Bf16 => Type::I16,
            Type::F32 | Type::F16x2 | Type::Bf16x2 => Type::I32,
            Type::F64 => Type::I64,
            _ => self,
        }
    }

    /// The type of its halves, if it is one that [`Op::Pair`](crate::Op::Pair) makes.
    pub const fn half(self) -> Option<Type> {
        match self {
            Type::I64 => Some(Type::I32),
            Type::F16x2 => Some(Type::F16),
            Type::Bf16x2 => Some(Type::Bf16),
            _ => None,
        }
    }

    /// The type that [`Op::Pair`](crate::Op::Pair) makes of two of these.
    pub const fn paired(self) -> Option<Type> {
        match self {
            Type::I32 => Some(Type::I64),
            Type::F16 => Some(Type::F16x2),
            Type::Bf16 => Some(Type::Bf16x2),
            _ => None,
        }
    }

    /// The float type that holds an element of a product or a conversion, if it is a wide float.
    pub const fn of_element(element: MatrixElement) -> Option<Type> {
        Some(match element {
            MatrixElement::F16 => Type::F16,
            MatrixElement::Bf16 => Type::Bf16,
            MatrixElement::F32 | MatrixElement::Xf32 => Type::F32,
            MatrixElement::F64 => Type::F64,
            _ => return None,
        })
    }

    /// The same type in the terms of the atomic plans.
    pub const fn atomic(self) -> Option<AtomicType> {
        Some(match self {
            Type::I8 => AtomicType::I8,
            Type::I16 => AtomicType::I16,
            Type::I32 => AtomicType::I32,
            Type::I64 => AtomicType::I64,
            Type::F16 => AtomicType::F16,
            Type::Bf16 => AtomicType::Bf16,
            Type::F32 => AtomicType::F32,
            Type::F64 => AtomicType::F64,
            Type::F16x2 => AtomicType::F16x2,
            Type::Bf16x2 => AtomicType::Bf16x2,
            Type::Void | Type::I1 | Type::Buffer => return None,
        })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
