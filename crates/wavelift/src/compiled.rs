//! What a compilation gives back.

use std::time::Duration;

use wavelift_isa::object::Resources;
use wavelift_target::{Chip, Usage};

use crate::signature::for_each_kernel;
use crate::{Diagnostic, Error, Signature, disassemble};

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

    /// How each of those is launched.
    pub fn signatures(&self) -> Vec<Signature> {
        Signature::of_code_object(&self.code_object).expect("wavelift reads what it writes")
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

impl KernelStats {
    /// Those of every kernel of a code object, whoever built it. It does not record a required grid.
    pub fn of_code_object(code_object: &[u8]) -> Result<Vec<KernelStats>, Error> {
        for_each_kernel(code_object, |object, kernel| {
            let (chip, most_threads) = (object.target.chip, kernel.signature.max_block_threads);
            KernelStats {
                instructions: wavelift_isa::decode_all(chip, kernel.code).count() as u32,
                ..KernelStats::new(&kernel.name, kernel.code, kernel.resources, most_threads, chip)
            }
        })
    }

    /// `resources` count every register that the kernel is given.
    pub(crate) fn new(
        name: &str,
        code: &[u8],
        Resources { vgprs, sgprs, lds_bytes, scratch_bytes, .. }: Resources,
        workgroup_size: u32,
        chip: &Chip,
    ) -> KernelStats {
        let own_sgprs = sgprs.saturating_sub(chip.reserved_sgprs());
        KernelStats {
            name: name.into(),
            instructions: 0,
            code_bytes: code.len() as u32,
            vgprs,
            sgprs,
            lds_bytes,
            scratch_bytes,
            occupancy: chip.occupancy(Usage { vgprs, sgprs: own_sgprs, lds_bytes, workgroup_size }),
            required_grid: None,
        }
    }
}
