//! Bounds the memory and the time of a translation. LLVM spells a type or a constant out wherever it
//! is used, so a few lines of aliases and splats can stand for any amount of text.

use std::cell::Cell;

use wavelift_base::Result;
use wavelift_mlir::Ir;

use super::Translator;
use super::constants::Constant;

/// Room to build and to write one aggregate of the largest size.
const ALLOWANCE: usize = 704 << 20;

/// The bytes that may still be made.
pub(super) struct Budget(Cell<usize>);

impl Budget {
    pub fn new(ir: &Ir) -> Budget {
        Budget(Cell::new(ir.text_budget(ALLOWANCE)))
    }

    pub fn take(&self, bytes: usize) -> Option<()> {
        self.0.get().checked_sub(bytes).map(|left| self.0.set(left))
    }

    /// Takes the room for the members of an aggregate, and gives their number back.
    pub fn take_members(&self, count: usize) -> Option<usize> {
        self.take(count.checked_mul(size_of::<Constant>())?).map(|()| count)
    }
}

impl Translator<'_> {
    pub(super) fn afford<T>(&self, taken: Option<T>) -> Result<T> {
        let cause = "makes the types and constants of this file too large to write";
        taken.map_or_else(|| self.refuse(cause, "fill large arrays when the program runs"), Ok)
    }
}
