//! What every stage of the compiler says about its input: where, what is wrong, and what it chose.

mod diagnostic;
mod remark;
mod span;

pub use diagnostic::{Diagnostic, Result};
pub use remark::{Remark, Remarks};
pub use span::Span;
