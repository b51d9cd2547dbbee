//! From MLIR text to a module, and from there to a program on a device.

use std::time::{Duration, Instant};

use wavelift_emit::opencl as emit;
use wavelift_kir::{ImportOptions, Kernel, ParameterKind};
use wavelift_runtime::opencl::{self as runtime, BuildError};
use wavelift_target::opencl::{self as target, Capabilities, Linking, Settings};

use super::{Device, Format, KernelStats, Module, Program};
use crate::compiler::{all, chosen_kernels};
use crate::pipeline::{from_mlir, range};
use crate::{Atomics, Diagnostic, Error, FloatAtomics, MemrefAbi, Severity};

/// Compiles for OpenCL with one set of options.
#[derive(Clone, Debug, Default)]
pub struct Compiler {
    atomics: Atomics,
    float_atomics: FloatAtomics,
    memref_abi: MemrefAbi,
    explain: bool,
    only: Option<String>,
    native_f64_min_max: bool,
}

/// Kernels in `kir`, and how long they took to make.
struct Imported {
    kernels: Vec<Kernel>,
    phases: [(&'static str, Duration); 2],
}

impl Compiler {
    /// A compiler with the default options.
    pub fn new() -> Compiler {
        Compiler::default()
    }

    /// Chooses what atomics promise.
    pub fn atomics(self, atomics: Atomics) -> Compiler {
        Compiler { atomics, ..self }
    }

    /// Chooses whether float atomics are native, in a library of loops, or inline.
    pub fn float_atomics(self, float_atomics: FloatAtomics) -> Compiler {
        Compiler { float_atomics, ..self }
    }

    /// Chooses how memrefs are passed.
    pub fn memref_abi(self, memref_abi: MemrefAbi) -> Compiler {
        Compiler { memref_abi, ..self }
    }

    /// Asks for a remark on each atomic, IEEE minimum or maximum and emulated lane operation.
    pub fn explain(self, explain: bool) -> Compiler {
        Compiler { explain, ..self }
    }

    /// Compiles only the kernel with this symbol. A file that lacks it is an error.
    pub fn only(self, kernel: &str) -> Compiler {
        Compiler { only: Some(kernel.to_owned()), ..self }
    }

    /// Lets an f64 minimum or maximum be native, to measure it.
    pub(crate) fn native_f64_min_max(self) -> Compiler {
        Compiler { native_f64_min_max: true, ..self }
    }

    /// Compiles every kernel of `source` into one self-contained module, for any device.
    ///
    /// # Errors
    ///
    /// The text is not valid MLIR, has no kernel, or has kernels that wavelift cannot compile
    /// rightly. There is one error for each of those.
    pub fn compile(&self, source: &str, format: Format) -> Result<Module, Error> {
        let device = &Capabilities::ASSUMED;
        let format = match format {
            Format::SpirV => target::Format::SpirV,
            Format::OpenClC => target::Format::OpenClC,
        };
        let imported = self.import(source, device)?;
        Ok(self.emit(&imported, device, Linking::NoDevice, format)?.0)
    }

    /// Compiles for what `device` can do, and has its driver build the result. If the library of
    /// float atomics cannot be linked in, this and every later build for the device use inline loops.
    ///
    /// # Errors
    ///
    /// As for [`Compiler::compile`]. Or the device lacks what a kernel needs, or its driver fails.
    pub fn build(&self, source: &str, device: Device) -> Result<Program, Error> {
        let (device, capabilities) = (device.inner, &device.inner.capabilities);
        let (imported, format) = (self.import(source, capabilities)?, capabilities.format);
        let mut link_failure = None;
        // After a failure to link there is no library, so this goes round twice at most.
        loop {
            let (mut module, emitted) =
                self.emit(&imported, capabilities, device.linking(), format)?;
            let (start, entries) = (Instant::now(), emitted.entries.iter().map(entry).collect());
            match device.build(format, &module.bytes, emitted.library.as_deref(), entries) {
                Ok(built) => {
                    module.phases.push(("driver", start.elapsed()));
                    module.diagnostics.splice(..0, link_failure);
                    return Ok(Program { module, built });
                }
                Err(BuildError::Link(error)) => link_failure = self.on_link_failure(&error),
                Err(BuildError::Driver(error)) => return Err(Diagnostic::error(error).into()),
            }
        }
    }

    /// The optimised kernel IR of every kernel, as text for people. Its form may change.
    pub fn kernel_ir(&self, source: &str) -> Result<String, Error> {
        let kernels = self.import(source, &Capabilities::ASSUMED)?.kernels;
        Ok(kernels.iter().map(Kernel::to_string).collect::<Vec<_>>().join("\n"))
    }

    /// Under `auto`, inline loops are one of the expected outcomes.
    fn on_link_failure(&self, error: &runtime::DriverError) -> Option<Diagnostic> {
        let severity = match self.float_atomics {
            FloatAtomics::Auto => self.explain.then_some(Severity::Remark)?,
            _ => Severity::Warning,
        };
        let message = "the library of float atomics could not be linked, so they are inline loops";
        Some(Diagnostic { reason: Some(error.to_string()), ..Diagnostic::new(severity, message) })
    }

    fn import(&self, source: &str, device: &Capabilities) -> Result<Imported, Error> {
        let start = Instant::now();
        let ir = wavelift_mlir::read_device_code(source).map_err(from_mlir)?;
        let entries = chosen_kernels(&ir, self.only.as_deref())?;
        let read = start.elapsed();
        let options = ImportOptions {
            atomics: self.atomics.setting(),
            memref_abi: self.memref_abi.setting(),
            ..ImportOptions::new(device.wave_size())
        };
        let import = |entry| wavelift_kir::import(&ir, entry, &options).map_err(from_mlir);
        let kernels = all(entries.iter().map(import).collect())?;
        Ok(Imported { kernels, phases: [("read", read), ("optimise", start.elapsed() - read)] })
    }

    /// The module for the user, and the rest of what the emitter gave.
    fn emit(
        &self,
        imported: &Imported,
        device: &Capabilities,
        linking: Linking,
        format: target::Format,
    ) -> Result<(Module, emit::Module), Error> {
        let start = Instant::now();
        let settings = Settings {
            device,
            atomics: self.atomics.setting(),
            float_atomics: self.float_atomics.setting(),
            linking,
            native_f64_min_max: self.native_f64_min_max,
        };
        let mut emitted = emit::emit(&imported.kernels, &settings, format)
            .map_err(|errors| Error::new(errors.into_iter().map(from_error).collect()))?;
        let remarks = emitted.remarks.drain(..).filter(|remark| self.explain || remark.warning);
        let module = Module {
            diagnostics: remarks.map(from_remark).collect(),
            bytes: std::mem::take(&mut emitted.program),
            kernels: emitted.entries.iter().map(stats).collect(),
            phases: imported.phases.into_iter().chain([("write", start.elapsed())]).collect(),
        };
        Ok((module, emitted))
    }
}

fn stats(entry: &emit::Entry) -> KernelStats {
    KernelStats {
        name: entry.signature.name.clone(),
        symbol: entry.symbol.clone(),
        operations: entry.operations,
        local_bytes: entry.signature.workgroup_bytes,
        private_bytes: entry.signature.private_bytes,
    }
}

fn entry(emit::Entry { symbol, signature, dynamic_start, .. }: &emit::Entry) -> runtime::Entry {
    let parameter = |parameter: &wavelift_kir::Parameter| match parameter.kind {
        ParameterKind::Pointer => runtime::Parameter::Pointer,
        ParameterKind::WorkgroupPointer => runtime::Parameter::LocalAddress,
        ParameterKind::Value => {
            runtime::Parameter::Values { bytes: parameter.ty.bytes(), count: parameter.count }
        }
    };
    runtime::Entry {
        name: signature.name.clone(),
        symbol: symbol.clone(),
        parameters: signature.parameters.iter().map(parameter).collect(),
        block: signature.block_size,
        dynamic_memory: signature.has_dynamic_workgroup_memory.then_some(runtime::DynamicMemory {
            own_bytes: signature.workgroup_bytes,
            start: *dynamic_start as u32,
        }),
    }
}

fn from_error(error: emit::Error) -> Diagnostic {
    Diagnostic::error(error.cause).at(range(error.source)).with_remedy(error.remedy)
}

fn from_remark(remark: emit::Remark) -> Diagnostic {
    let severity = if remark.warning { Severity::Warning } else { Severity::Remark };
    let diagnostic = Diagnostic::new(severity, remark.became).at(range(remark.source));
    Diagnostic { reason: remark.because, remedy: remark.remedy, ..diagnostic }
}
