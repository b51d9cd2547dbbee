//! Compiles GPU kernels from LLVM IR and MLIR to AMD machine code, with no LLVM, linker or ROCm.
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
//! let compiler = Compiler::new("gfx942".parse()?).atomics(Atomics::Relaxed);
//! let compiled = compiler.compile(source)?;
//! assert_eq!(compiled.kernels()[0].name, "count");
//! assert!(compiled.assembly().contains("global_atomic_add"));
//! # Ok::<(), wavelift::Error>(())
//! ```
//!
//! [`Compiled::code_object`] is what `hipModuleLoadData` takes. A `Launch` runs it on your own
//! slices or on a `Buffer` that stays on the device, and a `Case` checks its results. The module
//! [`opencl`] is for OpenCL devices. Launches need the cargo feature `simulator`, `hip` or `opencl`;
//! by default there are all three.

// The command line names the library as any other program does.
#[cfg(feature = "cli")]
extern crate self as wavelift;

mod assembly;
#[cfg(feature = "runtime")]
pub mod bench;
#[cfg(any(feature = "simulator", feature = "hip", feature = "opencl"))]
mod buffer;
#[cfg(any(feature = "simulator", feature = "hip", feature = "opencl"))]
mod case;
mod check;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod compiled;
mod compiler;
#[cfg(any(feature = "simulator", feature = "hip"))]
mod device;
mod diagnostic;
mod front_end;
#[cfg(feature = "hip")]
mod hip;
#[cfg(any(feature = "simulator", feature = "hip", feature = "opencl"))]
mod launch;
pub mod opencl;
mod opt;
mod options;
#[cfg(any(feature = "simulator", feature = "hip", feature = "opencl"))]
mod output;
mod pipeline;
#[cfg(any(feature = "simulator", feature = "hip"))]
mod program;
#[cfg(any(feature = "simulator", feature = "hip", feature = "opencl"))]
mod selftest;
mod signature;
mod stack;
mod target;

pub use assembly::{Assembled, assemble, disassemble};
#[cfg(any(feature = "simulator", feature = "hip", feature = "opencl"))]
pub use buffer::Buffer;
#[cfg(any(feature = "simulator", feature = "hip", feature = "opencl"))]
pub use case::{Case, Verdict};
pub use check::check;
pub use compiled::{Compiled, KernelStats};
pub use compiler::Compiler;
#[cfg(any(feature = "simulator", feature = "hip"))]
pub use device::Device;
pub use diagnostic::{Diagnostic, Error, Severity, Style};
pub use front_end::source_text;
#[cfg(feature = "hip")]
pub use hip::HipDevice;
#[cfg(any(feature = "simulator", feature = "hip", feature = "opencl"))]
pub use launch::{Launch, Number};
pub use opt::{Opt, Printed};
pub use options::{Atomics, FloatAtomics, FpContract, MemrefAbi, Pass};
#[cfg(any(feature = "simulator", feature = "hip", feature = "opencl"))]
pub use output::write_file;
#[cfg(any(feature = "simulator", feature = "hip"))]
pub use program::Program;
pub use signature::{ArgumentSlot, Signature};
pub use target::Target;
pub use wavelift_amdgpu::Pass as MachinePass;
#[cfg(any(feature = "simulator", feature = "hip", feature = "opencl"))]
pub use wavelift_runtime::Element;
#[cfg(feature = "hip")]
pub use wavelift_runtime::Stream as HipStream;

/// The examples of the manual run as tests.
#[cfg(all(doctest, feature = "runtime"))]
#[doc = include_str!("../library.md")]
struct Manual;
