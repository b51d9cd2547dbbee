//! LLVM's spelling of types, constants and names.

use std::fmt;

use wavelift_kir::Type;

/// A type of LLVM's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ty {
    /// What `kir` has too. A buffer descriptor is four words.
    Plain(Type),
    /// So many of a type that is not packed.
    Vector(u32, Type),
    /// An address in this address space.
    Pointer(u32),
    /// A buffer descriptor while it is put together.
    I128,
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
            Ty::Pointer(space) => format!("p{space}"),
            Ty::I128 => self.to_string(),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Ty::Plain(Type::F16) => f.write_str("half"),
            Ty::Plain(Type::Bf16) => f.write_str("bfloat"),
            Ty::Plain(Type::F32) => f.write_str("float"),
            Ty::Plain(Type::F64) => f.write_str("double"),
            Ty::Plain(ty) => ty.fmt(f),
            Ty::Vector(count, ty) => write!(f, "<{count} x {}>", Ty::Plain(ty)),
            Ty::Pointer(space) => write!(f, "ptr addrspace({space})"),
            Ty::I128 => f.write_str("i128"),
        }
    }
}

/// A value, which prints with its type.
#[derive(Clone)]
pub(super) struct Operand {
    pub(super) ty: Ty,
    /// How it is written without its type.
    pub(super) bare: String,
}

impl Operand {
    pub(super) fn new(ty: impl Into<Ty>, bare: impl Into<String>) -> Operand {
        Operand { ty: ty.into(), bare: bare.into() }
    }

    pub(super) fn i32(value: u32) -> Operand {
        Operand::constant(Type::I32, value.into())
    }

    pub(super) fn constant(ty: Type, bits: u64) -> Operand {
        let bare = match (ty, ty.half()) {
            (Type::I1, _) => (bits != 0).to_string(),
            (Type::F16, _) => format!("0xH{bits:04X}"),
            (Type::Bf16, _) => format!("0xR{bits:04X}"),
            (Type::F32, _) => format!("0x{:016X}", widened(bits as u32)),
            (Type::F64, _) => format!("0x{bits:016X}"),
            (Type::F16x2 | Type::Bf16x2, Some(half)) => {
                let [low, high] = [bits & 0xffff, bits >> 16].map(|b| Operand::constant(half, b));
                format!("<{low}, {high}>")
            }
            _ => ty.signed(bits).to_string(),
        };
        Operand::new(ty, bare)
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.bare)
    }
}

/// LLVM writes a float as the double of the same value. A NaN keeps its payload.
fn widened(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if value.is_nan() {
        u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
    } else {
        f64::from(value).to_bits()
    }
}

/// The symbol `name`, in quotes if it needs them.
pub(super) fn symbol(name: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.".contains(&byte);
    if name.bytes().all(is_plain) && name.starts_with(|c: char| !c.is_ascii_digit()) {
        return format!("@{name}");
    }
    let escaped =
        |byte| if is_plain(byte) { char::from(byte).into() } else { format!("\\{byte:02X}") };
    format!("@\"{}\"", name.bytes().map(escaped).collect::<String>())
}
