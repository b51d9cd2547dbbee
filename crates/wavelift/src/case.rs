//! A launch with its expected results, and what came of running it.

use std::fmt;
use std::path::{Path, PathBuf};

use wavelift_runtime as runtime;

use crate::{Diagnostic, Error};

/// A launch of one kernel, with its arguments and what its buffers must hold afterwards.
///
/// [`Case::built_in`] has an example.
#[derive(Clone, Debug)]
pub struct Case {
    pub(crate) case: runtime::Case,
    origin: runtime::Origin,
    #[cfg(feature = "simulator")]
    pub(crate) simulator: runtime::Simulator,
}

impl Case {
    /// Reads a case file, and the `.npy` arrays that it names.
    pub fn read(path: impl AsRef<Path>) -> Result<Case, Error> {
        let case = runtime::Case::read(path.as_ref()).map_err(Diagnostic::error)?;
        Ok(Case { origin: runtime::Origin::File, ..Case::from_runtime(case) })
    }

    pub(crate) fn from_runtime(case: runtime::Case) -> Case {
        Case {
            case,
            origin: runtime::Origin::Slices,
            #[cfg(feature = "simulator")]
            simulator: runtime::Simulator::new(),
        }
    }

    /// Runs those of its launches that fit `interfaces`.
    pub(crate) fn run_checked(
        &self,
        device: &mut dyn runtime::Device,
        program: &[u8],
        interfaces: &runtime::Interfaces,
    ) -> Result<runtime::Verdict, runtime::Error> {
        self.case.run(&mut runtime::Checked { device, interfaces, origin: self.origin }, program)
    }

    /// Counts another file among its inputs, such as the kernel's source. [`Verdict::save`] replaces
    /// none of those.
    pub fn with_input(mut self, path: impl Into<PathBuf>) -> Case {
        self.case.inputs.push(path.into());
        self
    }

    /// Gives the simulator another order of waves, and other garbage in what is undefined.
    #[cfg(feature = "simulator")]
    pub fn seed(self, seed: u64) -> Case {
        Case { simulator: self.simulator.seed(seed), ..self }
    }

    /// Lets the simulator run so many instructions without a wave ending, before it gives up.
    #[cfg(feature = "simulator")]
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
    #[cfg(feature = "simulator")]
    pub fn executed_instructions(&self) -> Option<u64> {
        self.0.stats.as_ref().map(|stats| stats.instructions)
    }

    /// The simulator's estimate of the cycles that the launch takes of one compute unit that is
    /// kept full. It compares builds of one kernel for one chip, and does not predict time on
    /// hardware.
    #[cfg(feature = "simulator")]
    pub fn estimated_cycles(&self) -> Option<u64> {
        self.0.stats.as_ref().map(|stats| stats.estimate().cycles)
    }

    /// Which pipe or wait limits the kernel in that estimate, in a few lines for people to read.
    #[cfg(feature = "simulator")]
    pub fn estimated_limit(&self) -> Option<String> {
        self.0.stats.as_ref().map(|stats| stats.estimate().to_string())
    }

    /// Writes each buffer into `directory` as `argN.npy`, where N is its index in the case.
    ///
    /// # Errors
    ///
    /// As for [`write_file`](crate::write_file). If a file is read-only, or is the case or one of its
    /// arrays, none is written.
    pub fn save(&self, directory: impl AsRef<Path>) -> Result<(), Error> {
        Ok(self.0.save(directory.as_ref()).map_err(Diagnostic::error)?)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
