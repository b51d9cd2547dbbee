//! The AMD GPUs of this machine, as the HIP runtime reports them.

use wavelift_runtime::Hip;

use crate::{Diagnostic, Error};

/// One of the GPUs that HIP reports.
///
/// ```
/// use wavelift::{Device, HipDevice};
///
/// for index in 0..HipDevice::count().unwrap_or(0) {
///     let device = HipDevice::get(index)?;
///     println!("{} is a {}", device.name()?, Device::Hip(device).target());
/// }
/// # Ok::<(), wavelift::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HipDevice(pub(crate) Hip);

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
