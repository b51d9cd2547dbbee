//! What runs code objects: the simulator, or an AMD GPU.

use std::fmt;

use wavelift_runtime::{Interface, Interfaces};

#[cfg(feature = "hip")]
use crate::HipDevice;
use crate::{Case, Compiled, Diagnostic, Error, Target, Verdict};

/// Something that runs kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// The built-in simulator of a chip. It stops a kernel that real hardware might get wrong.
    #[cfg(feature = "simulator")]
    Simulator(Target),
    /// An AMD GPU, through the HIP runtime, which is loaded when it is first asked for.
    #[cfg(feature = "hip")]
    Hip(HipDevice),
}

impl Device {
    /// What to compile for.
    pub fn target(&self) -> Target {
        match self {
            #[cfg(feature = "simulator")]
            Device::Simulator(target) => *target,
            #[cfg(feature = "hip")]
            Device::Hip(HipDevice(hip)) => Target(hip.target()),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            #[cfg(feature = "simulator")]
            Device::Simulator(target) => write!(f, "sim:{target}"),
            #[cfg(feature = "hip")]
            Device::Hip(HipDevice(hip)) => write!(f, "hip:{}", hip.index()),
        }
    }
}

#[cfg(feature = "simulator")]
impl std::str::FromStr for Device {
    type Err = Error;

    /// Reads `sim:` and a target id.
    fn from_str(text: &str) -> Result<Device, Error> {
        let unknown = || {
            Diagnostic::error(format!("unknown device `{text}`")).with_remedy(
                "use `sim:CHIP`, such as `sim:gfx942`; `wavelift devices` lists the others",
            )
        };
        Ok(Device::Simulator(text.strip_prefix("sim:").ok_or_else(unknown)?.parse()?))
    }
}

impl Case {
    /// Runs it. Wrong values are not an error but a verdict. What the kernel prints goes to this
    /// process's standard output, on every device.
    ///
    /// # Errors
    ///
    /// The case does not fit the kernel, the code object does not fit the device, or the kernel
    /// faults or never ends.
    pub fn run(&self, code_object: &[u8], device: Device) -> Result<Verdict, Error> {
        self.run_on(device, code_object, &Interface::all_in(code_object))
    }

    /// The same, where the grid is checked too: a code object does not record `known_grid_size`.
    ///
    /// # Errors
    ///
    /// As for [`Case::run`].
    pub fn run_compiled(&self, compiled: &Compiled, device: Device) -> Result<Verdict, Error> {
        let mut interfaces = Interface::all_in(compiled.code_object());
        for kernel in compiled.kernels() {
            interfaces.entry(kernel.name.clone()).or_default().grid = kernel.required_grid;
        }
        self.run_on(device, compiled.code_object(), &interfaces)
    }

    fn run_on(
        &self,
        device: Device,
        code_object: &[u8],
        interfaces: &Interfaces,
    ) -> Result<Verdict, Error> {
        let verdict = match device {
            #[cfg(feature = "simulator")]
            Device::Simulator(target) => {
                let mut simulator = self.simulator.on(target.compilable()?.chip);
                let outcome = self.run_checked(&mut simulator, code_object, interfaces);
                print_for_kernel(&outcome);
                outcome.map_err(with_remedy_for_hang)
            }
            #[cfg(feature = "hip")]
            Device::Hip(HipDevice(mut hip)) => {
                self.run_checked(&mut hip, code_object, interfaces).map_err(Diagnostic::error)
            }
        };
        Ok(Verdict(verdict?))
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
