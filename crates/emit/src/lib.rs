//! From `kir` to the formats that other compilers read.

pub mod llvm;
