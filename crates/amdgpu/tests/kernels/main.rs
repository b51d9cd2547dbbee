//! Kernels from the builder, for what no MLIR reaches. Each must pass the checker, and give on the
//! simulator what the interpreter gives.

mod arithmetic;
mod atomics;
mod harness;
mod lanes;
mod launch;
mod memory;
mod pressure;
mod selection;
