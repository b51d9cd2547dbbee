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
mod compare;
mod device;
mod error;
mod hip;
mod launch;
mod npy;
pub mod opencl;
mod simulator;
mod verdict;

pub use array::{Array, Element};
pub use case::{Case, Link, Sequel};
pub use compare::{Difference, Expectation, Mismatch, Tolerance};
pub use device::Device;
pub use error::Error;
pub use hip::Hip;
pub use launch::{Argument, Launch, View};
pub use simulator::Simulator;
pub use verdict::Verdict;
pub use wavelift_sim::{Fault, FaultKind, Site, Stats};
