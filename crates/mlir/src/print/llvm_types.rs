//! The types of the `llvm` dialect.

use super::Printer;
use crate::{LlvmType, Type};

impl Printer<'_> {
    /// A type without its `!llvm.`.
    pub(super) fn llvm_type(&mut self, ty: &LlvmType) {
        match *ty {
            LlvmType::Void => self.put("void"),
            LlvmType::Pointer(0) => self.put("ptr"),
            LlvmType::Pointer(space) => write!(self, "ptr<{space}>"),
            LlvmType::Array(length, element) => {
                write!(self, "array<{length} x ");
                self.inner_type(element);
                self.put(">");
            }
            LlvmType::Struct { name, is_packed, ref fields } => {
                self.put("struct<");
                if let Some(name) = name {
                    self.string(self.ir.text(name).as_bytes());
                    self.put(", ");
                }
                self.put(if is_packed { "packed (" } else { "(" });
                self.commas(fields.iter().copied(), Self::inner_type);
                self.put(")>");
            }
            LlvmType::Function { ref inputs, result, is_variadic } => {
                self.put("func<");
                match result {
                    Some(result) => self.inner_type(result),
                    None => self.put("void"),
                }
                self.put(" (");
                self.commas(inputs.iter().copied(), Self::inner_type);
                if is_variadic {
                    self.put(if inputs.is_empty() { "..." } else { ", ..." });
                }
                self.put(")>");
            }
        }
    }

    fn inner_type(&mut self, ty: Type) {
        match self.ir.llvm_type(ty) {
            Some(ty) => self.bounded(|printer| printer.llvm_type(ty)),
            None => self.ty(ty),
        }
    }
}
