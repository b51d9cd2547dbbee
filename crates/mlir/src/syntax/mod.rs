//! The custom syntax of the known operations. It stands above the reader and the printer, which know
//! only the generic form and are handed [`read`] and [`FORMS`].
//!
//! Each file has a constant for each shape in the file of the same name in `ops`.

mod affine;
mod amdgpu;
mod arith;
mod control;
mod function;
mod gpu;
mod host;
mod index;
mod intrinsics;
mod iree;
mod later;
mod llvm;
mod llvm_symbols;
mod matrix;
mod memref;
mod mma;
mod narrow;
mod piece;
mod print;
mod read;
pub(crate) mod show;
mod staging;
mod tiles;
mod vector;
mod views;

use piece::Syntax;
use piece::prelude::PLAIN;
pub(crate) use print::FORMS;
pub(crate) use read::read;

use crate::OpKind;

macro_rules! table {
    ($($kind:ident = $name:literal: $syntax:path,)*) => {
        /// The last row is that of [`OpKind::Unknown`].
        static ROWS: &[Syntax] = &[$($syntax,)* &[]];
    };
}

crate::ops::every_operation!(table);

fn of(kind: OpKind) -> Syntax {
    ROWS[kind as usize]
}
