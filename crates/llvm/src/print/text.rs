//! The spellings of names, strings and types.

use std::fmt::{self, Display, Formatter, Write};

use crate::{AddressSpace, Type, TypeKind, Types};

/// A string in quotes.
pub(super) fn quoted(bytes: &(impl AsRef<[u8]> + ?Sized)) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for &byte in bytes.as_ref() {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    })
}

/// A name after its sigil, in quotes if it needs them.
pub(super) fn identifier(sigil: char, name: &str) -> impl Display {
    let is_plain = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-$._".contains(c));
    fmt::from_fn(move |f| {
        if is_plain { write!(f, "{sigil}{name}") } else { write!(f, "{sigil}{}", quoted(name)) }
    })
}

/// Writes items with commas between them.
pub(super) fn commas<T: Display>(
    f: &mut Formatter,
    items: impl IntoIterator<Item = T>,
) -> fmt::Result {
    for (position, item) in items.into_iter().enumerate() {
        write!(f, "{}{item}", if position == 0 { "" } else { ", " })?;
    }
    Ok(())
}

/// ` addrspace(N)`, or nothing for space 0.
pub(super) fn space(space: AddressSpace) -> impl Display {
    fmt::from_fn(move |f| if space.0 == 0 { Ok(()) } else { write!(f, " addrspace({})", space.0) })
}

impl Types {
    /// A type as the text spells it.
    pub fn display(&self, ty: Type) -> impl Display {
        fmt::from_fn(move |f| self.write(f, ty))
    }

    fn write(&self, f: &mut Formatter, ty: Type) -> fmt::Result {
        match *self.kind(ty) {
            TypeKind::Void => f.write_str("void"),
            TypeKind::Label => f.write_str("label"),
            TypeKind::Metadata => f.write_str("metadata"),
            TypeKind::Token => f.write_str("token"),
            TypeKind::Int(bits) => write!(f, "i{bits}"),
            TypeKind::Float(kind) => f.write_str(kind.word()),
            TypeKind::Pointer(own) => write!(f, "ptr{}", space(own)),
            TypeKind::Vector { element, count } => {
                write!(f, "<{count} x {}>", self.display(element))
            }
            TypeKind::Array { element, count } => {
                write!(f, "[{count} x {}]", self.display(element))
            }
            TypeKind::Struct { name: Some(ref name), .. } | TypeKind::Opaque(ref name) => {
                identifier('%', name).fmt(f)
            }
            TypeKind::Struct { name: None, ref fields, packed } => {
                self.write_fields(f, fields, packed)
            }
            TypeKind::Function { result, ref parameters, variadic } => {
                self.write_signature(f, result, parameters, variadic)
            }
        }
    }

    pub(super) fn write_fields(
        &self,
        f: &mut Formatter,
        fields: &[Type],
        packed: bool,
    ) -> fmt::Result {
        write_struct(f, fields.iter().map(|&field| self.display(field)), packed)
    }

    pub(super) fn write_signature(
        &self,
        f: &mut Formatter,
        result: Type,
        parameters: &[Type],
        variadic: bool,
    ) -> fmt::Result {
        write!(f, "{} (", self.display(result))?;
        commas(f, parameters.iter().map(|&parameter| self.display(parameter)))?;
        close_parameters(f, parameters.len(), variadic)
    }
}

pub(super) fn close_parameters(f: &mut Formatter, count: usize, variadic: bool) -> fmt::Result {
    f.write_str(match (count, variadic) {
        (_, false) => ")",
        (0, true) => "...)",
        (_, true) => ", ...)",
    })
}

/// The type of a struct, or a constant one.
pub(super) fn write_struct(
    f: &mut Formatter,
    members: impl ExactSizeIterator<Item: Display>,
    packed: bool,
) -> fmt::Result {
    let (open, close) = if packed { ("<{", "}>") } else { ("{", "}") };
    let padding = if members.len() == 0 { "" } else { " " };
    write!(f, "{open}{padding}")?;
    commas(f, members)?;
    write!(f, "{padding}{close}")
}
