//! The back end: from a kernel in `kir` to AMD machine code.
//!
//! [`Backend::compile`] is the whole pipeline. Each pass is about linear in the kernel's size.

mod assemble;
mod footprint;
mod linear;
mod lower;
mod mir;
mod motion;
mod packed;
mod pair;
mod passes;
mod pipeline;
mod regalloc;
mod report;
mod schedule;
mod select;
mod shift_counts;
mod sync;

use wavelift_base::{Diagnostic, Remark, Remarks, Result};
use wavelift_isa::object;
use wavelift_kir::{Kernel, Signature};
use wavelift_target::{Feature, Settings, TargetId};

use crate::report::internal_error;

pub use passes::{Controls, Pass, PassTimes};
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
    /// Its machine IR, if [`Controls::print_after`] asked for that.
    pub listing: Option<String>,
}

/// Compiles kernels one after another, and keeps its allocations between them.
#[derive(Default)]
pub struct Backend {
    explain: bool,
    pipeline: pipeline::Pipeline,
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

    /// Sets the controls, and the clocks of the passes to zero.
    pub fn control(&mut self, controls: Controls) {
        (self.pipeline.controls, self.pipeline.times) = (controls, PassTimes::default());
    }

    /// How long each pass has taken since then, if the controls ask for that.
    pub fn pass_times(&self) -> PassTimes {
        self.pipeline.times
    }

    /// Runs the passes on the text of machine IR, as far as the one that the controls print after, and
    /// gives the text then.
    pub fn transform(&mut self, text: &str, kernel: &Signature, target: TargetId) -> Result<String> {
        let pipeline = &mut self.pipeline;
        pipeline.start();
        let function = mir::parse(text).and_then(|it| mir::verify(&it, target.chip).map(|()| it));
        let remedy = "write it as `--print-after` does";
        pipeline.function = function.map_err(|fault| Diagnostic::new(kernel.span, fault, remedy))?;
        pipeline.run(kernel, target)?;
        Ok(pipeline.listing.take().unwrap_or_default())
    }

    /// The machine code of `kernel`, which must have been built for the chip's wave size.
    pub fn compile(&mut self, kernel: &Kernel, settings: &Settings) -> Result<CompiledKernel> {
        let (signature, target) = (&kernel.signature, settings.target);
        report::check_limits(signature, target.chip)?;
        report::check_products(kernel, target.chip)?;
        let mut remarks = Remarks::new(self.explain);

        let pipeline = &mut self.pipeline;
        pipeline.start();
        let lowered = lower::lower(kernel, settings, &mut remarks)?;
        let arguments = select::select(&lowered, target.chip, &mut pipeline.function);
        pipeline.run(signature, target)?;
        let allocation = &pipeline.allocator.allocation;
        report::warn_of_spills(signature, allocation.frame, target.chip, &mut remarks);
        let entry = allocation.entry;
        let resources = object::Resources {
            lds_bytes: signature.workgroup_bytes as u32,
            ..linear::flatten(&pipeline.function, allocation, target.chip, &mut self.unsynchronised)
        };
        pipeline.lap(Pass::Allocate);
        if pipeline.controls.runs(Pass::Issue) {
            pair::pair(&mut self.unsynchronised, target.chip);
        }
        pipeline.lap(Pass::Issue);
        if target.chip.has(Feature::ShiftLastRegisterBug) {
            shift_counts::move_from_last(&mut self.unsynchronised, &resources, target.chip);
        }
        sync::synchronise(&self.unsynchronised, settings, &mut self.code);
        let assembled = assemble::assemble(&self.code, resources, target.chip)
            .map_err(|fault| internal_error(signature, fault))?;
        pipeline.lap(Pass::Assemble);

        let object = object::Kernel {
            name: signature.name.clone(),
            code: assembled.bytes,
            constants: match assembled.reads_constants {
                true => signature.constants.clone(),
                false => Vec::new(),
            },
            resources: assembled.resources,
            entry,
            signature: arguments,
        };
        Ok(CompiledKernel {
            object,
            instructions: assembled.instructions,
            remarks: remarks.finish(),
            listing: pipeline.listing.take(),
        })
    }
}
