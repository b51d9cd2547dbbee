//! The one interface over everything that runs kernels.

use crate::Stats;
use crate::error::Error;
use crate::launch::Launch;

/// Something that runs kernels.
pub trait Device {
    /// Runs a kernel of `program`, which is in the device's own format, and leaves its results in
    /// the launch's buffers. A device that counts what it does returns the counts.
    fn launch(&mut self, program: &[u8], launch: &mut Launch) -> Result<Option<Stats>, Error>;
}
