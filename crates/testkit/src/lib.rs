//! What the tests of every crate share: LLVM's tools, which they use as references, and the corpus.
//!
//! The tests must pass with only Rust installed, so a test that lacks a tool says so and returns.
//! With `WAVELIFT_REQUIRE_TOOLS=1`, as in CI, a missing tool is a failure.

mod bless;
mod corpus;
mod front_ends;
mod mc;
mod python;
mod random;
mod tool;

pub use bless::expect_file;
pub use corpus::{
    CorpusKernel, corpus, corpus_dir, corpus_group, heavy_kernels, joined, workspace_root,
};
pub use front_ends::{FrontEndBuild, front_end_builds};
pub use mc::{LlvmMc, McInstruction};
pub use python::python_with;
pub use random::{Random, fuzz_rounds};
pub use tempfile::TempDir;
pub use tool::{LlvmRoute, Tool, skip};

/// A directory that is removed when it is dropped.
pub fn temp_dir() -> TempDir {
    tempfile::Builder::new().prefix("wavelift-").tempdir().expect("a temporary directory")
}
