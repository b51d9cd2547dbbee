//! The back end: from a kernel in `kir` to AMD machine code.
//!
//! [`Pass`] lists the passes in their order. Each pass is about linear in the kernel's size.

mod assemble;
mod clock;
mod footprint;
mod issue;
mod linear;
mod lower;
mod mir;
mod motion;
mod packed;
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

use crate::assemble::Assembled;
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

/// A kernel with only the operations that its chip has.
pub struct Lowered {
    kernel: Kernel,
    remarks: Remarks,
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

    /// Compiles the text of machine IR, and gives the listing that the controls ask for.
    pub fn transform(
        &mut self,
        text: &str,
        kernel: &Signature,
        target: TargetId,
    ) -> Result<String> {
        self.pipeline.start();
        let function =
            mir::parse(text, target.chip).and_then(|it| mir::verify(&it, target.chip).map(|()| it));
        let remedy = "write it as `--print-after` does";
        self.pipeline.function =
            function.map_err(|fault| Diagnostic::new(kernel.span, fault, remedy))?;
        self.finish(kernel, &Settings::new(target))?;
        Ok(self.pipeline.listing.take().unwrap_or_default())
    }

    /// The machine code of `kernel`, which must have been built for the chip's wave size.
    pub fn compile(&mut self, kernel: &Kernel, settings: &Settings) -> Result<CompiledKernel> {
        let lowered = self.lower(kernel, settings)?;
        self.compile_lowered(lowered, settings)
    }

    /// The first half of [`Self::compile`].
    pub fn lower(&mut self, kernel: &Kernel, settings: &Settings) -> Result<Lowered> {
        let printing = wavelift_kir::with_prints_as_host_calls(kernel);
        let kernel = printing.as_ref().unwrap_or(kernel);
        report::check_limits(&kernel.signature, settings.target.chip)?;
        report::check_products(kernel, settings.target.chip)?;
        let mut remarks = Remarks::new(self.explain);
        self.pipeline.start();
        let kernel = lower::lower(kernel, settings, &mut remarks)?;
        self.pipeline.lap(Pass::Select);
        Ok(Lowered { kernel, remarks })
    }

    /// The second half.
    pub fn compile_lowered(
        &mut self,
        lowered: Lowered,
        settings: &Settings,
    ) -> Result<CompiledKernel> {
        let Lowered { kernel: lowered, mut remarks } = lowered;
        let (signature, chip) = (&lowered.signature, settings.target.chip);
        self.pipeline.start();
        let assembly = select::read_assembly(&lowered, chip)?;
        let arguments = select::select(&lowered, &assembly, chip, &mut self.pipeline.function);
        let assembled = self.finish(signature, settings)?;

        let allocation = &self.pipeline.allocator.allocation;
        let limit = self.pipeline.controls.register_limit;
        report::warn_of_spills(signature, allocation.frame, limit, chip, &mut remarks);
        let object = object::Kernel {
            name: signature.name.clone(),
            code: assembled.bytes,
            constants: match assembled.reads_constants {
                true => signature.constants.clone(),
                false => Vec::new(),
            },
            data: signature.data.clone(),
            to_data: assembled.to_data,
            resources: assembled.resources,
            entry: object::EntryState { cu_mode: signature.cu_mode, ..allocation.entry },
            signature: arguments,
        };
        Ok(CompiledKernel {
            object,
            instructions: assembled.instructions,
            remarks: remarks.finish(),
            listing: self.pipeline.listing.take(),
        })
    }

    /// Takes the function that selection has made to bytes.
    fn finish(&mut self, kernel: &Signature, settings: &Settings) -> Result<Assembled> {
        let Backend { pipeline, unsynchronised, code, .. } = self;
        let chip = settings.target.chip;
        pipeline.run(kernel, settings.target)?;
        let allocation = &pipeline.allocator.allocation;
        let resources = object::Resources {
            lds_bytes: kernel.workgroup_bytes as u32,
            ..linear::flatten(&pipeline.function, allocation, chip, unsynchronised)
        };
        pipeline.lap(Pass::Allocate);
        if pipeline.controls.runs(Pass::Issue) {
            issue::issue(unsynchronised, &mut code.lines, chip);
        }
        pipeline.end_late_pass(Pass::Issue, unsynchronised, chip);
        if chip.has(Feature::ShiftLastRegisterBug) {
            shift_counts::move_from_last(unsynchronised, &resources, chip);
        }
        sync::synchronise(unsynchronised, settings, code);
        let assembled = assemble::assemble(code, resources, chip);
        pipeline.end_late_pass(Pass::Assemble, code, chip);
        assembled.map_err(|fault| internal_error(kernel, fault))
    }
}
