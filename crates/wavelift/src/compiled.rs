//! What a compilation gives back.

use std::time::Duration;

use crate::{Diagnostic, disassemble};

/// A code object, and what there is to know about how it was made.
///
/// ```
/// let source = "gpu.module @m { gpu.func @k() workgroup(%w: memref<8xf32, 3>) kernel { gpu.return } }";
/// let compiled = wavelift::Compiler::new("gfx1201".parse()?).compile(source)?;
/// assert!(compiled.code_object().starts_with(b"\x7fELF"));
/// assert_eq!(compiled.kernels()[0].lds_bytes, 32);
/// # Ok::<(), wavelift::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Compiled {
    pub(crate) code_object: Vec<u8>,
    pub(crate) kernels: Vec<KernelStats>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) phases: Vec<(&'static str, Duration)>,
}

impl Compiled {
    /// The loadable ELF file, of code object version 5, with every kernel.
    pub fn code_object(&self) -> &[u8] {
        &self.code_object
    }

    /// The same, without a copy.
    pub fn into_code_object(self) -> Vec<u8> {
        self.code_object
    }

    /// Its assembly text, from which `llvm-mc` builds the same code and descriptors.
    pub fn assembly(&self) -> String {
        disassemble(&self.code_object).expect("wavelift reads what it writes")
    }

    /// The kernels, in the order of the source.
    pub fn kernels(&self) -> &[KernelStats] {
        &self.kernels
    }

    /// The warnings, and the remarks that [`Compiler::explain`](crate::Compiler::explain) asks for.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The time of each phase, summed over all threads. The names may change between releases.
    pub fn phase_times(&self) -> &[(&'static str, Duration)] {
        &self.phases
    }
}

/// The size of a kernel, and what it takes of the chip.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelStats {
    /// Its symbol.
    pub name: String,
    /// Its instructions, with waits and nops but without padding.
    pub instructions: u32,
    /// The size of its code.
    pub code_bytes: u32,
    /// Its vector registers.
    pub vgprs: u32,
    /// Its scalar registers, with those that the chip reserves, such as `vcc`.
    pub sgprs: u32,
    /// LDS for each workgroup.
    pub lds_bytes: u32,
    /// Private memory for each thread, for arrays and spills.
    pub scratch_bytes: u32,
    /// How many of its waves one SIMD can hold.
    pub occupancy: u32,
    /// The only grid that it may be launched with, if its source names one.
    pub required_grid: Option<[u32; 3]>,
}
