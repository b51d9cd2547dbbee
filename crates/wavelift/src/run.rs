//! Runs a kernel of a code object on a device, and compares its results with what a case expects.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use wavelift_runtime::{self as runtime, FaultKind, Hip, Simulator};

use crate::{Diagnostic, Error, Target};

/// Something that runs kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// The built-in simulator of a chip. It stops a kernel that real hardware might get wrong.
    Simulator(Target),
    /// An AMD GPU, through the HIP runtime, which is loaded when it is first asked for.
    Hip(HipDevice),
}

/// One of the GPUs that HIP reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HipDevice(Hip);

impl HipDevice {
    /// How many there are. It is an error if HIP is not installed.
    pub fn count() -> Result<u16, Error> {
        Ok(Hip::count().map_err(Diagnostic::error)?)
    }

    /// The one with this number, if wavelift compiles for its chip.
    pub fn get(index: u16) -> Result<HipDevice, Error> {
        Ok(HipDevice(Hip::open(index).map_err(Diagnostic::error)?))
    }

    /// Its product name.
    pub fn name(&self) -> Result<String, Error> {
        Ok(self.0.name().map_err(Diagnostic::error)?)
    }
}

impl Device {
    /// What to compile for.
    pub fn target(&self) -> Target {
        match self {
            Device::Simulator(target) => *target,
            Device::Hip(HipDevice(hip)) => Target(hip.target()),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Device::Simulator(target) => write!(f, "sim:{target}"),
            Device::Hip(HipDevice(hip)) => write!(f, "hip:{}", hip.index()),
        }
    }
}

impl FromStr for Device {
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

/// A launch of one kernel, with its arguments and what its buffers must hold afterwards.
#[derive(Clone, Debug)]
pub struct Case {
    case: runtime::Case,
    simulator: Simulator,
}

impl Case {
    /// Reads a case file, and the `.npy` arrays that it names.
    pub fn read(path: impl AsRef<Path>) -> Result<Case, Error> {
        let case = runtime::Case::read(path.as_ref()).map_err(Diagnostic::error)?;
        Ok(Case::from_runtime(case))
    }

    pub(crate) fn from_runtime(case: runtime::Case) -> Case {
        Case { case, simulator: Simulator::new() }
    }

    /// Gives the simulator another order of waves, and other garbage in what is undefined.
    pub fn seed(self, seed: u64) -> Case {
        Case { simulator: self.simulator.seed(seed), ..self }
    }

    /// Lets the simulator run so many instructions without a wave ending, before it gives up.
    pub fn instruction_limit(self, limit: u64) -> Case {
        Case { simulator: self.simulator.instruction_limit(limit), ..self }
    }

    /// The name of its first kernel.
    pub fn kernel(&self) -> &str {
        &self.case.launch.kernel
    }

    /// Whether it launches other kernels after that one.
    pub fn has_other_kernels(&self) -> bool {
        self.case.sequels.iter().any(|sequel| sequel.case.launch.kernel != self.kernel())
    }

    /// The chips that the kernel is written for. There are none if it suits any.
    pub fn chips(&self) -> &[String] {
        &self.case.chips
    }

    /// Runs it. Wrong values are not an error but a verdict.
    ///
    /// # Errors
    ///
    /// The case does not fit the kernel, the code object does not fit the device, or the kernel
    /// faults or never ends.
    pub fn run(&self, code_object: &[u8], device: Device) -> Result<Verdict, Error> {
        let device: &mut dyn runtime::Device = match device {
            Device::Simulator(target) => &mut self.simulator.on(target.compilable()?.chip),
            Device::Hip(HipDevice(hip)) => &mut { hip },
        };
        let verdict = self.case.run(device, code_object).map_err(|error| {
            let hung =
                matches!(&error, runtime::Error::Fault(fault) if fault.kind() == FaultKind::Hang);
            Diagnostic::error(error).with_remedy(if hung {
                "if the kernel is only slow, raise `--instruction-limit`"
            } else {
                ""
            })
        });
        Ok(Verdict(verdict?))
    }

    /// Runs it on a device that already holds the kernels.
    pub(crate) fn run_built(&self, device: &mut dyn runtime::Device) -> Result<Verdict, Error> {
        Ok(Verdict(self.case.run(device, &[]).map_err(Diagnostic::error)?))
    }
}

/// The results of a kernel that ran to its end. It displays the first elements that differ.
#[derive(Clone, Debug)]
pub struct Verdict(pub(crate) runtime::Verdict);

impl Verdict {
    /// Whether every checked buffer is as expected.
    pub fn passed(&self) -> bool {
        self.0.passed()
    }

    /// How many instructions the simulator ran, each counted once for each wave.
    pub fn executed_instructions(&self) -> Option<u64> {
        self.0.stats.map(|stats| stats.instructions)
    }

    /// The simulator's estimate of cycles, summed over all waves. It compares builds of one kernel
    /// for one chip, and does not predict time on hardware.
    pub fn estimated_cycles(&self) -> Option<u64> {
        self.0.stats.map(|stats| stats.estimated_cycles)
    }

    /// Writes each buffer into `directory` as `argN.npy`, where N is its index in the case.
    pub fn save(&self, directory: impl AsRef<Path>) -> Result<(), Error> {
        Ok(self.0.save(directory.as_ref()).map_err(Diagnostic::error)?)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
