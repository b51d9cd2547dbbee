//! Types and attributes as text, for messages.

use std::fmt::{self, Write};

use super::{Attr, AttrKind, DYNAMIC, Ir, LlvmType, Signedness, Type, TypeKind};

/// Aliases can nest a type to any depth and double its length at each step, so the text is cut off.
const MAX_LENGTH: usize = 200;

impl Ir {
    /// A type as MLIR writes it, shortened if it is very long.
    pub fn show_type(&self, ty: Type) -> String {
        self.show(|printer| printer.ty(ty))
    }

    /// A list of types in parentheses.
    pub fn show_types(&self, types: impl IntoIterator<Item = Type>) -> String {
        self.show(|printer| printer.list("(", types, Printer::ty, ")"))
    }

    /// An attribute, with the contents of large kinds left out.
    pub fn show_attr(&self, attr: Attr) -> String {
        self.show(|printer| printer.attr(attr))
    }

    fn show<'a>(&'a self, print: impl FnOnce(&mut Printer<'a>) -> fmt::Result) -> String {
        let mut printer = Printer { ir: self, text: String::new() };
        if print(&mut printer).is_err() {
            printer.text.push_str("...");
        }
        printer.text
    }
}

struct Printer<'a> {
    ir: &'a Ir,
    text: String,
}

impl Write for Printer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.text.len() + text.len() > MAX_LENGTH {
            return Err(fmt::Error);
        }
        self.text.write_str(text)
    }
}

impl Printer<'_> {
    fn list<T>(
        &mut self,
        open: &str,
        items: impl IntoIterator<Item = T>,
        print: fn(&mut Self, T) -> fmt::Result,
        close: &str,
    ) -> fmt::Result {
        self.write_str(open)?;
        for (position, item) in items.into_iter().enumerate() {
            self.write_str(if position == 0 { "" } else { ", " })?;
            print(self, item)?;
        }
        self.write_str(close)
    }

    fn size(&mut self, size: i64) -> fmt::Result {
        if size == DYNAMIC { self.write_str("?") } else { write!(self, "{size}") }
    }

    fn shaped(&mut self, open: &str, ty: Type, attrs: [Option<Attr>; 2]) -> fmt::Result {
        self.write_str(open)?;
        for &size in self.ir.shape(ty) {
            self.size(size)?;
            self.write_str("x")?;
        }
        self.ty(self.ir.element(ty))?;
        for attr in attrs.into_iter().flatten() {
            self.write_str(", ")?;
            self.attr(attr)?;
        }
        self.write_str(">")
    }

    fn ty(&mut self, ty: Type) -> fmt::Result {
        match *self.ir.type_kind(ty) {
            TypeKind::Int(bits, Signedness::Signless) => write!(self, "i{bits}"),
            TypeKind::Int(bits, Signedness::Signed) => write!(self, "si{bits}"),
            TypeKind::Int(bits, Signedness::Unsigned) => write!(self, "ui{bits}"),
            TypeKind::Index => self.write_str("index"),
            TypeKind::Float(_, name) => self.write_str(name),
            TypeKind::Vector(..) => self.shaped("vector<", ty, [None; 2]),
            TypeKind::Tensor(..) => self.shaped("tensor<", ty, [None; 2]),
            TypeKind::MemRef(memref) => self.shaped("memref<", ty, [memref.layout, memref.space]),
            TypeKind::UnrankedMemRef(_, space) => self.shaped("memref<*x", ty, [None, space]),
            TypeKind::Function(ref inputs, ref results) => {
                self.list("(", inputs.iter().copied(), Self::ty, ") -> ")?;
                self.list("(", results.iter().copied(), Self::ty, ")")
            }
            TypeKind::Llvm(LlvmType::Void) => self.write_str("!llvm.void"),
            TypeKind::Llvm(LlvmType::Pointer(0)) => self.write_str("!llvm.ptr"),
            TypeKind::Llvm(LlvmType::Pointer(space)) => write!(self, "!llvm.ptr<{space}>"),
            TypeKind::Llvm(LlvmType::Array(length, element)) => {
                self.list(&format!("!llvm.array<{length} x "), [element], Self::ty, ">")
            }
            TypeKind::Llvm(LlvmType::Struct { ref fields, .. }) => {
                self.list("!llvm.struct<(", fields.iter().copied(), Self::ty, ")>")
            }
            TypeKind::Llvm(LlvmType::Function { .. }) => self.write_str("!llvm.func<...>"),
            TypeKind::Opaque(text) => self.write_str(self.ir.text(text)),
        }
    }

    fn attr(&mut self, attr: Attr) -> fmt::Result {
        let ir = self.ir;
        match *ir.attr_kind(attr) {
            AttrKind::Unit => self.write_str("unit"),
            AttrKind::Int(value, Type::I1) => write!(self, "{}", value != 0),
            AttrKind::Int(value, _) => write!(self, "{value}"),
            AttrKind::WideInt(value, _) => write!(self, "{}", value.get()),
            AttrKind::Float(bits, _) => write!(self, "{bits:#X}"),
            AttrKind::String(text) => write!(self, "{:?}", ir.text(text)),
            AttrKind::Bytes(ref bytes) => write!(self, "\"{}\"", bytes.escape_ascii()),
            AttrKind::Type(ty) => self.ty(ty),
            AttrKind::Array(ref items) => self.list("[", items.iter().copied(), Self::attr, "]"),
            AttrKind::Dictionary(_) => self.write_str("{...}"),
            AttrKind::SymbolRef(ref path) => path.iter().enumerate().try_for_each(|(at, &name)| {
                write!(self, "{}@{}", if at == 0 { "" } else { "::" }, ir.text(name))
            }),
            AttrKind::DenseArray(..) => self.write_str("array<...>"),
            AttrKind::Dense(..) => self.write_str("dense<...>"),
            AttrKind::AffineMap(_) => self.write_str("affine_map<...>"),
            AttrKind::Strided { offset, strides } => {
                self.list("strided<[", ir.ints(strides).iter().copied(), Self::size, "]")?;
                if offset != 0 {
                    self.write_str(", offset: ")?;
                    self.size(offset)?;
                }
                self.write_str(">")
            }
            AttrKind::Dialect { name, body: None, .. } => write!(self, "#{}", ir.text(name)),
            AttrKind::Dialect { name, body: Some(body), .. } => {
                write!(self, "#{}<{}>", ir.text(name), ir.text(body))
            }
            AttrKind::Location(_) => self.write_str("loc(...)"),
            AttrKind::Opaque(text, _) => self.write_str(ir.text(text)),
        }
    }
}
