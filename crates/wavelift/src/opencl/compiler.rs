//! From text to a module.

use std::time::{Duration, Instant};

use wavelift_emit::opencl as emit;
use wavelift_kir::Kernel;
use wavelift_target::ArgumentType;
use wavelift_target::opencl::{self as target, Capabilities, Linking, Settings};

use super::{Format, KernelStats, Module};
use crate::Error;
use crate::compiler::all;
use crate::front_end::{self, Destination, Input, add_origins};
use crate::options::{Named, Options, option_setters};
use crate::pipeline::{from_remark, from_stage};

/// Compiles for OpenCL with one set of options. Any number of threads may use it at once.
#[derive(Clone, Debug, Default)]
pub struct Compiler {
    pub(super) options: Options,
    native_f64_min_max: bool,
}

/// Kernels in `kir`, and how long they took to make.
pub(super) struct Imported<'s> {
    source: &'s str,
    pub(super) kernels: Vec<Kernel>,
    /// The types of the arguments of each.
    #[cfg_attr(not(feature = "opencl"), expect(dead_code, reason = "only a launch needs them"))]
    pub(super) argument_types: Vec<Vec<ArgumentType>>,
    phases: [(&'static str, Duration); 2],
}

impl Compiler {
    /// A compiler with the default options.
    pub fn new() -> Compiler {
        Compiler::default()
    }

    option_setters!();

    /// Sets an option by name, as [`crate::Compiler::option`] does.
    pub fn option(mut self, name: &str, value: &str) -> Result<Compiler, Error> {
        self.options.set(Named { name, value }, &[])?;
        Ok(self)
    }

    /// Lets an f64 minimum or maximum be native, to measure it.
    #[cfg(feature = "runtime")]
    pub(crate) fn native_f64_min_max(self) -> Compiler {
        Compiler { native_f64_min_max: true, ..self }
    }

    /// Compiles every kernel of `source` into one self-contained module, for any device.
    ///
    /// # Errors
    ///
    /// The text is not valid, has no kernel, or has kernels that wavelift cannot compile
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

    /// The optimised kernel IR of every kernel, as text for people. Its form may change.
    pub fn kernel_ir(&self, source: &str) -> Result<String, Error> {
        let kernels = self.import(source, &Capabilities::ASSUMED)?.kernels;
        Ok(kernels.iter().map(Kernel::to_string).collect::<Vec<_>>().join("\n"))
    }

    pub(super) fn import<'s>(
        &self,
        source: &'s str,
        device: &Capabilities,
    ) -> Result<Imported<'s>, Error> {
        front_end::process(source, || {
            let (start, input) = (Instant::now(), Input::read(source, None)?);
            let (entries, read) = (input.kernels(self.options.only.as_deref())?, start.elapsed());
            let to = Destination { wave_size: device.wave_size(), chip: None };
            let kernels =
                all(entries.iter().map(|it| input.import(it, to, &self.options)).collect())?;
            Ok(Imported {
                source,
                kernels,
                argument_types: all(entries.iter().map(|it| input.argument_types(it)).collect())?,
                phases: [("read", read), ("optimise", start.elapsed() - read)],
            })
        })
    }

    /// The module for the user, and the rest of what the emitter gave.
    pub(super) fn emit(
        &self,
        imported: &Imported,
        device: &Capabilities,
        linking: Linking,
        format: target::Format,
    ) -> Result<(Module, emit::Module), Error> {
        let start = Instant::now();
        let settings = Settings {
            device,
            float_atomics: self.options.float_atomics.setting(),
            linking,
            native_f64_min_max: self.native_f64_min_max,
        };
        let mut emitted = front_end::process(imported.source, || {
            let emitted = emit::emit(&imported.kernels, &settings, format);
            emitted.map_err(|errors| {
                Error::new(errors.into_iter().map(Box::new).map(from_stage).collect())
            })
        })?;
        let remarks =
            emitted.remarks.drain(..).filter(|remark| self.options.explain || remark.warning);
        let mut module = Module {
            diagnostics: remarks.map(from_remark).collect(),
            bytes: std::mem::take(&mut emitted.program),
            kernels: emitted.entries.iter().map(stats).collect(),
            phases: imported.phases.into_iter().chain([("write", start.elapsed())]).collect(),
        };
        add_origins(imported.source, &mut module.diagnostics);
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
