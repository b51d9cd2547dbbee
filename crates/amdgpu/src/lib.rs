//! The back end: from a kernel in `kir` to AMD machine code.
//!
//! [`Backend::compile`] is the whole pipeline. Each pass is about linear in the kernel's size.

mod accumulate;
mod assemble;
mod footprint;
mod linear;
mod lower;
mod mir;
mod pair;
mod regalloc;
mod report;
mod schedule;
mod select;
mod shift_counts;
mod sync;

use wavelift_base::{Remark, Remarks, Result};
use wavelift_isa::object;
use wavelift_kir::Kernel;
use wavelift_target::{Feature, Settings};

use crate::report::internal_error;

pub use report::{check_limits, check_products};

/// A kernel as machine code.
#[derive(Clone, Debug)]
pub struct CompiledKernel {
    /// What goes into a code object.
    pub object: object::Kernel,
    /// How many instructions it has, with waits and nops.
    pub instructions: u32,
    /// Warnings and, if they were asked for, explanations, in the order of the source.
    pub remarks: Vec<Remark>,
}

/// Compiles kernels one after another, and keeps its allocations between them.
#[derive(Default)]
pub struct Backend {
    explain: bool,
    function: mir::Function,
    scheduler: schedule::Scheduler,
    allocator: regalloc::Allocator,
    unsynchronised: linear::Code,
    code: linear::Code,
}

impl Backend {
    /// A back end for one thread.
    pub fn new() -> Backend {
        Backend::default()
    }

    /// Asks for a remark on each atomic and each IEEE minimum or maximum.
    pub fn explain(&mut self, explain: bool) {
        self.explain = explain;
    }

    /// The machine code of `kernel`, which must have been built for the chip's wave size.
    pub fn compile(&mut self, kernel: &Kernel, settings: &Settings) -> Result<CompiledKernel> {
        let (signature, target) = (&kernel.signature, settings.target);
        report::check_limits(signature, target.chip)?;
        report::check_products(kernel, target.chip)?;
        let mut remarks = Remarks::new(self.explain);

        let lowered = lower::lower(kernel, settings, &mut remarks)?;
        let arguments = select::select(&lowered, target.chip, &mut self.function);
        self.scheduler.cluster_loads(&mut self.function);
        let allocation = self.allocator.allocate(&mut self.function, signature, target)?;
        let mut resources =
            linear::flatten(&self.function, &allocation, target.chip, &mut self.unsynchronised);
        if target.chip.has(Feature::SumsOnlyInAgprs) {
            accumulate::accumulate(&mut self.unsynchronised, &mut resources, target.chip);
        }
        pair::pair(&mut self.unsynchronised, &resources, target.chip);
        if target.chip.has(Feature::ShiftLastRegisterBug) {
            shift_counts::move_from_last(&mut self.unsynchronised, &resources, target.chip);
        }
        sync::synchronise(&self.unsynchronised, settings, &mut self.code);
        let assembled = assemble::assemble(&self.code, resources, target.chip)
            .map_err(|fault| internal_error(signature, fault))?;

        let object = object::Kernel {
            name: signature.name.clone(),
            code: assembled.bytes,
            constants: match assembled.reads_constants {
                true => signature.constants.clone(),
                false => Vec::new(),
            },
            resources: assembled.resources,
            entry: allocation.entry,
            signature: arguments,
        };
        Ok(CompiledKernel {
            object,
            instructions: assembled.instructions,
            remarks: remarks.finish(),
        })
    }
}
