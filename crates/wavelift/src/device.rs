//! What runs code objects: the simulator, or an AMD GPU.

use std::fmt;

#[cfg(feature = "simulator")]
use crate::Diagnostic;
#[cfg(feature = "hip")]
use crate::HipDevice;
use crate::{Buffer, Case, Compiled, Error, Number, Target, Verdict};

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

    /// A buffer in its memory that holds `values`. The simulators of all chips share their memory.
    pub fn upload<T: Number>(&self, values: &[T]) -> Result<Buffer, Error> {
        Buffer::new(values, |bytes| match self {
            #[cfg(feature = "simulator")]
            Device::Simulator(_) => Ok(wavelift_runtime::Resident::simulated(bytes)),
            #[cfg(feature = "hip")]
            Device::Hip(HipDevice(hip)) => hip.upload(bytes),
        })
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
        device.load(code_object)?.run(self)
    }

    /// The same, where the grid is checked too: a code object does not record `known_grid_size`.
    ///
    /// # Errors
    ///
    /// As for [`Case::run`].
    pub fn run_compiled(&self, compiled: &Compiled, device: Device) -> Result<Verdict, Error> {
        device.load_compiled(compiled)?.run(self)
    }
}
