//! The same kernels for OpenCL devices: as SPIR-V or OpenCL C, or, with the cargo feature `opencl`,
//! built and run on a device.
//!
//! ```
//! use wavelift::opencl::{Compiler, Format};
//!
//! let source = "gpu.module @kernels { gpu.func @nothing() kernel { gpu.return } }";
//! let module = Compiler::new().compile(source, Format::OpenClC)?;
//! assert!(String::from_utf8_lossy(module.bytes()).contains("kernel void nothing(void)"));
//! # Ok::<(), wavelift::Error>(())
//! ```

mod compiler;
#[cfg(feature = "opencl")]
mod device;
#[cfg(feature = "opencl")]
mod program;

use std::time::Duration;

pub use compiler::Compiler;
#[cfg(feature = "opencl")]
pub use {device::Device, program::Program};

use crate::Diagnostic;

/// What a driver is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// SPIR-V for OpenCL's kernel environment.
    SpirV,
    /// OpenCL C.
    OpenClC,
}

/// Kernels for OpenCL, and what there is to know about how they were made.
#[derive(Clone, Debug)]
pub struct Module {
    bytes: Vec<u8>,
    kernels: Vec<KernelStats>,
    diagnostics: Vec<Diagnostic>,
    phases: Vec<(&'static str, Duration)>,
}

impl Module {
    /// What `clCreateProgramWithIL` or `clCreateProgramWithSource` takes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The kernels, in the order of the source.
    pub fn kernels(&self) -> &[KernelStats] {
        &self.kernels
    }

    /// The warnings, and the remarks that [`Compiler::explain`] asks for.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The time of each phase. The names may change between releases.
    pub fn phase_times(&self) -> &[(&'static str, Duration)] {
        &self.phases
    }
}

/// The size of a kernel. Registers are the driver's business.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelStats {
    /// Its name in the source.
    pub name: String,
    /// Its name for `clCreateKernel`.
    pub symbol: String,
    /// Its operations, after the fallbacks.
    pub operations: usize,
    /// Local memory for each workgroup.
    pub local_bytes: u64,
    /// Private memory for each thread.
    pub private_bytes: u64,
}
