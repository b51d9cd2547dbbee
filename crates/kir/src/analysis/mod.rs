//! Facts about a finished kernel.

mod uniformity;
mod uses;

pub use uniformity::Uniformity;
pub use uses::Uses;
