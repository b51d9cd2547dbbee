//! From a module to a program on a device, and its launches.

use std::time::{Duration, Instant};

use wavelift_emit::opencl as emit;
use wavelift_kir::{Kernel, ParameterKind};
use wavelift_runtime::opencl::{self as runtime, BuildError};
use wavelift_runtime::{Interface, Interfaces};

use super::{Compiler, Device, Module};
use crate::{Case, Diagnostic, Error, FloatAtomics, Severity, Verdict};

/// A module that the driver of a device has built.
///
/// ```
/// use wavelift::{Case, opencl};
///
/// // A machine without a driver has no devices.
/// if let Ok(device) = opencl::Device::get(0) {
///     let case = Case::built_in().next().unwrap();
///     let compiler = opencl::Compiler::new().only(case.kernel());
///     assert!(compiler.build(Case::BUILT_IN_SOURCE, device)?.run(&case)?.passed());
/// }
/// # Ok::<(), wavelift::Error>(())
/// ```
#[derive(Debug)]
pub struct Program {
    module: Module,
    interfaces: Interfaces,
    pub(crate) built: runtime::Program,
}

impl Program {
    /// What the driver was given. It may import its float atomics.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// Runs `case`. Wrong values are not an error but a verdict.
    ///
    /// # Errors
    ///
    /// The case does not fit the kernel, or the driver fails.
    pub fn run(&mut self, case: &Case) -> Result<Verdict, Error> {
        let verdict = case.run_checked(&mut self.built, &[], &self.interfaces);
        Ok(Verdict(verdict.map_err(Diagnostic::error)?))
    }

    /// For wavelift's own tests, whose cases are made in memory.
    #[doc(hidden)]
    pub fn runtime(&mut self) -> &mut runtime::Program {
        &mut self.built
    }

    /// How long the last launch took, by the device's events.
    pub fn time(&self) -> Duration {
        self.built.time()
    }
}

impl Compiler {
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
                    let interface = |(kernel, arguments): (Kernel, _)| {
                        let signature = kernel.signature;
                        (signature.name, Interface { arguments, grid: signature.grid_size })
                    };
                    let kernels = imported.kernels.into_iter().zip(imported.argument_types);
                    return Ok(Program {
                        module,
                        interfaces: kernels.map(interface).collect(),
                        built,
                    });
                }
                Err(BuildError::Link(error)) => link_failure = self.on_link_failure(&error),
                Err(BuildError::Driver(error)) => return Err(Diagnostic::error(error).into()),
            }
        }
    }

    /// Under `auto`, inline loops are one of the expected outcomes.
    fn on_link_failure(&self, error: &runtime::DriverError) -> Option<Diagnostic> {
        let severity = match self.options.float_atomics {
            FloatAtomics::Auto => self.options.explain.then_some(Severity::Remark)?,
            _ => Severity::Warning,
        };
        let message = "the library of float atomics could not be linked, so they are inline loops";
        Some(Diagnostic { reason: Some(error.to_string()), ..Diagnostic::new(severity, message) })
    }
}

fn entry(
    emit::Entry { symbol, signature, dynamic_start, thread_bytes, .. }: &emit::Entry,
) -> runtime::Entry {
    let parameter = |parameter: &wavelift_kir::Parameter| match parameter.kind {
        ParameterKind::Pointer => runtime::Parameter::Pointer,
        ParameterKind::WorkgroupPointer | ParameterKind::SharedPointer => {
            runtime::Parameter::LocalAddress
        }
        ParameterKind::Value => {
            runtime::Parameter::Values { bytes: parameter.ty.bytes(), count: parameter.count }
        }
    };
    runtime::Entry {
        name: signature.name.clone(),
        symbol: symbol.clone(),
        parameters: signature.parameters.iter().map(parameter).collect(),
        block: signature.block_size,
        thread_bytes: *thread_bytes,
        dynamic_memory: signature.has_dynamic_workgroup_memory.then_some(runtime::DynamicMemory {
            own_bytes: signature.workgroup_bytes,
            start: *dynamic_start as u32,
        }),
    }
}
