//! What the stages of the compiler share: places in the input, errors, remarks, and searches of graphs.

mod cycles;
mod diagnostic;
mod dominators;
mod remark;
mod span;

pub use cycles::Cycles;
pub use diagnostic::{Diagnostic, Result};
pub use dominators::dominators;
pub use remark::{Remark, Remarks};
pub use span::Span;
