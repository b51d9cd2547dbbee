//! Compiles GPU kernels from MLIR text to AMD machine code, with no LLVM, linker or ROCm.
//!
//! ```
//! use wavelift::{Atomics, Compiler};
//!
//! let source = "
//!     gpu.module @kernels {
//!       gpu.func @count(%total: memref<1xi32>) kernel {
//!         %zero = arith.constant 0 : index
//!         %one = arith.constant 1 : i32
//!         %old = memref.atomic_rmw addi %one, %total[%zero] : (i32, memref<1xi32>) -> i32
//!         gpu.return
//!       }
//!     }";
//! let mut compiler = Compiler::new("gfx942".parse()?).atomics(Atomics::Relaxed);
//! let compiled = compiler.compile(source)?;
//! assert_eq!(compiled.kernels()[0].name, "count");
//! assert!(compiled.assembly().contains("global_atomic_add"));
//! # Ok::<(), wavelift::Error>(())
//! ```
//!
//! [`Compiled::code_object`] is what `hipModuleLoadData` takes. A [`Case`] runs it on the built-in
//! simulator and checks its results, and a [`Launch`] runs it on your own slices.
//! The module [`opencl`] does the same for OpenCL devices. All three need the cargo feature
//! `runtime`, which is on by default.

mod assembly;
#[cfg(feature = "runtime")]
pub mod bench;
mod check;
mod compiled;
mod compiler;
mod diagnostic;
#[cfg(feature = "runtime")]
mod launch;
#[cfg(feature = "runtime")]
pub mod opencl;
mod opt;
mod options;
mod pipeline;
#[cfg(feature = "runtime")]
mod run;
#[cfg(feature = "runtime")]
mod selftest;
mod target;

pub use assembly::{Assembled, assemble, disassemble};
pub use check::check;
pub use compiled::{Compiled, KernelStats};
pub use compiler::{Compiler, source_text};
pub use diagnostic::{Diagnostic, Error, Severity, Style};
#[cfg(feature = "runtime")]
pub use launch::{Launch, Number};
pub use opt::{Opt, Printed};
pub use options::{Atomics, FloatAtomics, MemrefAbi};
#[cfg(feature = "runtime")]
pub use run::{Case, Device, HipDevice, Verdict};
pub use target::Target;
