//! Runs a kernel on a device and judges the result.
//!
//! A [`Case`] is a [`Launch`] with what its buffers must hold afterwards. It comes from a file or
//! is built in memory, runs on any [`Device`], and gives a [`Verdict`].
//!
//! ```no_run
//! use wavelift_runtime::{Case, Simulator};
//!
//! let case = Case::read("saxpy/case.json".as_ref())?;
//! let verdict = case.run(&mut Simulator::new(), &std::fs::read("saxpy.hsaco")?)?;
//! assert!(verdict.passed(), "{verdict}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod array;
mod case;
mod case_file;
#[cfg(any(feature = "simulator", feature = "hip"))]
mod code_object;
mod compare;
mod device;
mod error;
#[cfg(feature = "hip")]
mod hip;
mod interface;
mod launch;
mod npy;
#[cfg(feature = "opencl")]
pub mod opencl;
mod output;
mod resident;
#[cfg(feature = "simulator")]
mod simulator;
mod verdict;

pub use array::{Array, Element};
pub use case::{Case, Link, Sequel};
pub use compare::{Difference, Expectation, Mismatch, Tolerance};
pub use device::Device;
pub use error::Error;
#[cfg(feature = "hip")]
pub use hip::{Hip, HipModule, Queue, Stream};
pub use interface::{Checked, Interface, Interfaces, Literal, Origin};
pub use launch::{Argument, Launch, Struct, View};
pub use output::write_files;
pub use resident::Resident;
#[cfg(feature = "simulator")]
pub use simulator::Simulator;
pub use verdict::Verdict;
#[cfg(feature = "simulator")]
pub use wavelift_sim::{Fault, FaultKind, Printed, Site, Stats};

/// Only the simulator counts what it does.
#[cfg(not(feature = "simulator"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stats {}

#[cfg(not(feature = "simulator"))]
impl Stats {
    fn followed_by(self, _: Stats) -> Stats {
        self
    }
}
