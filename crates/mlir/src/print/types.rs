//! Types.

use super::Printer;
use crate::{Attr, DYNAMIC, Type, TypeKind};

impl Printer<'_> {
    pub fn ty(&mut self, ty: Type) {
        let ir = self.ir;
        self.bounded(|printer| match *ir.type_kind(ty) {
            TypeKind::Int(..) | TypeKind::Index | TypeKind::Float(..) => {
                printer.put(&ir.show_type(ty))
            }
            TypeKind::Vector(..) => printer.shaped("vector<", ty, [None; 2]),
            TypeKind::Tensor(..) => printer.shaped("tensor<", ty, [None; 2]),
            TypeKind::MemRef(memref) => {
                printer.shaped("memref<", ty, [memref.layout, memref.space])
            }
            TypeKind::UnrankedMemRef(_, space) => printer.shaped("memref<*x", ty, [None, space]),
            TypeKind::Function(ref inputs, ref results) => {
                printer.function_type(inputs.iter().copied(), results.iter().copied());
            }
            TypeKind::Llvm(ref ty) => {
                printer.put("!llvm.");
                printer.llvm_type(ty);
            }
            TypeKind::Opaque(text) => printer.kept_text(ir.text(text)),
        });
    }

    pub fn types(&mut self, types: impl IntoIterator<Item = Type>) {
        self.commas(types, Self::ty);
    }

    pub fn function_type(
        &mut self,
        inputs: impl Iterator<Item = Type>,
        results: impl Iterator<Item = Type>,
    ) {
        self.put("(");
        self.types(inputs);
        self.put(") -> ");
        self.result_types(&results.collect::<Vec<_>>());
    }

    /// What follows an arrow.
    pub fn result_types(&mut self, types: &[Type]) {
        match *types {
            [ty] if !matches!(self.ir.type_kind(ty), TypeKind::Function(..)) => self.ty(ty),
            _ => {
                self.put("(");
                self.types(types.iter().copied());
                self.put(")");
            }
        }
    }

    pub(super) fn size(&mut self, size: i64) {
        if size == DYNAMIC { self.put("?") } else { write!(self, "{size}") }
    }

    fn shaped(&mut self, open: &str, ty: Type, attrs: [Option<Attr>; 2]) {
        self.put(open);
        for &size in self.ir.shape(ty) {
            self.size(size);
            self.put("x");
        }
        self.ty(self.ir.element(ty));
        for attr in attrs.into_iter().flatten() {
            self.put(", ");
            self.short_attr(attr);
        }
        self.put(">");
    }
}
