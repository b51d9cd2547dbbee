//! What upstream's tools do to MLIR: the passes of `mlir-opt`, and `mlir-translate`'s way from the
//! `llvm` and `rocdl` dialects to LLVM IR. Their output must be upstream's, so none of it uses `kir`.

pub mod opt;
mod translate;

pub use translate::{Translated, has_llvm_kernels, llvm_kernels, translate};
