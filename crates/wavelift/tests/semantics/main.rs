//! Kernels must mean what docs/operations.md says, in the interpreter and on every chip.
//!
//! These tests take the chips in turn, gfx942 and gfx1100 most often. `WAVELIFT_CHIPS` names
//! the chips instead, or is `all`. `WAVELIFT_PROGRAMS` is the range of random programs, as `0..5000`.

#![allow(
    clippy::type_complexity,
    reason = "a table of functions reads best with its row spelt out"
)]

mod allocations;
mod byte_vectors;
mod device_library;
mod engine;
mod forms;
mod front_ends;
mod fuzz;
mod generic_memrefs;
mod graphs;
mod judge;
mod lanes;
mod later_releases;
mod launches;
mod llvm_ir;
mod loops;
mod math;
mod matrix;
mod odd_widths;
#[path = "../common/packed.rs"]
mod packed;
mod passes;
mod pointers;
#[path = "../common/products.rs"]
mod products;
mod random;
mod reference;
mod refusals;
mod rewrites;
mod scalar;
mod scans;
mod shapes;
mod switches;
mod twins;
