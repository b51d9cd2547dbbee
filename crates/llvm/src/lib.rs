//! LLVM IR as a dense module.

mod ir;

pub use ir::*;
