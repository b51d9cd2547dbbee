//! A code object on a device, ready for any number of launches.

#[cfg(feature = "simulator")]
use std::sync::{Mutex, PoisonError};

use wavelift_runtime::{self as runtime, Interface, Interfaces};

use crate::{Case, Compiled, Device, Diagnostic, Error, Verdict};

/// A code object that a device has loaded. Its writable globals keep their values from one launch to
/// the next. Any number of threads may use it at once.
#[derive(Debug)]
pub struct Program {
    interfaces: Interfaces,
    loaded: Loaded,
}

#[derive(Debug)]
enum Loaded {
    #[cfg(feature = "simulator")]
    Simulator(Simulated),
    #[cfg(feature = "hip")]
    Hip(runtime::HipModule),
}

impl Device {
    /// Loads a code object, whoever built it.
    ///
    /// # Errors
    ///
    /// It does not fit the device. On the simulator that shows at its first launch.
    pub fn load(&self, code_object: &[u8]) -> Result<Program, Error> {
        let loaded = match self {
            #[cfg(feature = "simulator")]
            Device::Simulator(target) => Loaded::Simulator(Simulated {
                chip: target.compilable()?.chip,
                code_object: code_object.to_vec(),
                globals: Mutex::default(),
            }),
            #[cfg(feature = "hip")]
            Device::Hip(device) => {
                Loaded::Hip(device.0.load(code_object).map_err(Diagnostic::error)?)
            }
        };
        Ok(Program { interfaces: Interface::all_in(code_object), loaded })
    }

    /// The same, where each launch's grid is checked too: a code object does not record `known_grid_size`.
    pub fn load_compiled(&self, compiled: &Compiled) -> Result<Program, Error> {
        let mut program = self.load(compiled.code_object())?;
        for kernel in compiled.kernels() {
            program.interfaces.entry(kernel.name.clone()).or_default().grid = kernel.required_grid;
        }
        Ok(program)
    }
}

impl Program {
    /// Runs `case`, as [`Case::run`] does.
    pub fn run(&self, case: &Case) -> Result<Verdict, Error> {
        let verdict = match &self.loaded {
            #[cfg(feature = "simulator")]
            Loaded::Simulator(loaded) => loaded.run(case, &self.interfaces),
            #[cfg(feature = "hip")]
            Loaded::Hip(module) => case
                .run_checked(&mut module.queue(None), &[], &self.interfaces)
                .map_err(Diagnostic::error),
        };
        Ok(Verdict(verdict?))
    }

    /// Puts the launch of `case` on a stream of the GPU.
    #[cfg(feature = "hip")]
    pub(crate) fn enqueue(&self, case: &Case, stream: runtime::Stream) -> Result<Verdict, Error> {
        #[allow(irrefutable_let_patterns, reason = "the simulator is optional")]
        let Loaded::Hip(module) = &self.loaded else {
            let error = Diagnostic::error("the simulator has no streams");
            return Err(error.with_remedy("launch without one").into());
        };
        let verdict = case.run_checked(&mut module.queue(Some(stream)), &[], &self.interfaces);
        Ok(Verdict(verdict.map_err(Diagnostic::error)?))
    }
}

#[cfg(feature = "simulator")]
#[derive(Debug)]
struct Simulated {
    chip: &'static wavelift_target::Chip,
    code_object: Vec<u8>,
    /// What the last launch left in the writable globals.
    globals: Mutex<Option<Vec<u8>>>,
}

#[cfg(feature = "simulator")]
impl Simulated {
    fn run(&self, case: &Case, interfaces: &Interfaces) -> Result<runtime::Verdict, Diagnostic> {
        let mut device = WithGlobals { simulator: case.simulator.on(self.chip), loaded: self };
        let outcome = case.run_checked(&mut device, &self.code_object, interfaces);
        print_for_kernel(&outcome);
        outcome.map_err(with_remedy_for_hang)
    }
}

/// The simulator, with the globals of one program.
#[cfg(feature = "simulator")]
struct WithGlobals<'a> {
    simulator: runtime::Simulator,
    loaded: &'a Simulated,
}

#[cfg(feature = "simulator")]
impl runtime::Device for WithGlobals<'_> {
    fn launch(
        &mut self,
        program: &[u8],
        launch: &mut runtime::Launch,
    ) -> Result<Option<runtime::Stats>, runtime::Error> {
        let mut globals = self.loaded.globals.lock().unwrap_or_else(PoisonError::into_inner);
        launch.globals.clone_from(&globals);
        let stats = self.simulator.launch(program, launch)?;
        *globals = launch.globals.take();
        Ok(stats)
    }
}

/// Writes what a kernel printed to this process's streams, as a driver does, which also has no way to
/// say that it could not. A fault has its own copy of what went to standard error.
#[cfg(feature = "simulator")]
fn print_for_kernel(outcome: &Result<wavelift_runtime::Verdict, wavelift_runtime::Error>) {
    use std::io::{self, Write};
    let (output, errors) = match outcome {
        Ok(wavelift_runtime::Verdict { stats: Some(stats), .. }) => {
            (&stats.printed.output, &stats.printed.errors[..])
        }
        Err(wavelift_runtime::Error::Fault(fault)) => (&fault.printed().output, &[][..]),
        _ => return,
    };
    _ = io::stdout().write_all(output).and_then(|()| io::stdout().flush());
    _ = io::stderr().write_all(errors);
}

#[cfg(feature = "simulator")]
fn with_remedy_for_hang(error: wavelift_runtime::Error) -> Diagnostic {
    use wavelift_runtime::{Error, FaultKind};
    let hung = matches!(&error, Error::Fault(fault) if fault.kind() == FaultKind::Hang);
    let remedy = "if the kernel is only slow, raise `--instruction-limit`";
    Diagnostic::error(error).with_remedy(if hung { remedy } else { "" })
}
