//! Assembly text, in the syntax of LLVM's `llvm-mc`.
//!
//! `syntax` holds the order of operands and the names of things. The printer and the parser both
//! read it, for single instructions; [`disassemble()`] and [`assemble()`] add labels, descriptors and
//! metadata.

mod assemble;
mod cursor;
mod disassemble;
mod immediate;
mod lines;
mod parse;
mod print;
mod syntax;
mod yaml;

pub use assemble::{Assembly, assemble};
pub use cursor::AsmError;
pub use disassemble::disassemble;
