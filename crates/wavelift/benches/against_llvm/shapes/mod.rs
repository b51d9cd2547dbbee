//! Large inputs of the shapes on which compilers tend to be slower than linear.

pub mod llvm;
pub mod mlir;

/// Writes a module of about so many operations.
pub type Shape = fn(usize) -> String;
