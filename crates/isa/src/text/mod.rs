//! Assembly text, in the syntax of LLVM's `llvm-mc`.
//!
//! `syntax` holds the order of operands and the names of things. The printer and the parser both
//! read it, for single instructions; [`disassemble()`] and [`assemble()`] add labels, descriptors and
//! metadata.

mod assemble;
mod cursor;
mod data;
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

use wavelift_target::Chip;

use crate::Issue;

/// The lines of `text` that hold more than a comment.
pub fn statements(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !cursor::Cursor::new(line, 0).at_end())
}

/// Reads a line that is one instruction. A branch has no distance yet.
pub fn instruction(line: &str, chip: &Chip) -> Result<Issue, AsmError> {
    parse::instruction(&mut cursor::Cursor::new(line, 0), chip).map(|(issue, _)| issue)
}
