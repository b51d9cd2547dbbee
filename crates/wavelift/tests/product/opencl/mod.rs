//! The same kernels on real OpenCL drivers, and before the tools that judge SPIR-V.

mod clang;
mod commands;
mod dispatch;
mod drivers;
mod float_atomics;
mod kernels;
mod library;
mod modules;
mod odd_widths;
mod support;

pub use support::{Driver, NO_SPIRV};
