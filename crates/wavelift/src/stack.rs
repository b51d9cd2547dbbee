//! Gives the compiler a stack of its own. The readers and the importer of MLIR recurse, to depths that
//! they bound, and a program that embeds wavelift may call it on a small stack.

use std::sync::{Mutex, PoisonError};

use corosensei::stack::DefaultStack;

use crate::Diagnostic;

/// What a main thread usually has. Only the pages that are used take memory.
pub(crate) const STACK_BYTES: usize = 8 << 20;

/// Does `work` on this thread, with [`STACK_BYTES`] of stack.
pub(crate) fn with_room<T>(work: impl FnOnce() -> T) -> Result<T, Diagnostic> {
    // Mapping a stack and touching its pages takes a tenth of a small kernel's time.
    static IDLE: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());
    let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    let spare = idle().pop();
    let mut stack = spare.map_or_else(|| DefaultStack::new(STACK_BYTES), Ok).map_err(|error| {
        Diagnostic::error(format!("there is no memory for the compiler's stack: {error}"))
    })?;
    let result = corosensei::on_stack(&mut stack, work);
    idle().push(stack);
    Ok(result)
}
