//! The AMD GPUs of this machine, as the HIP runtime reports them.

use wavelift_runtime::Hip;

use crate::{Buffer, Diagnostic, Element, Error};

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

    /// The array at a device pointer, such as one from `hipMalloc`. wavelift does not free it.
    ///
    /// # Safety
    ///
    /// The whole array must lie in memory that this GPU can reach, until the buffer is last used and
    /// every launch with it has ended.
    #[expect(unsafe_code, reason = "only the caller knows what the driver has allocated")]
    pub unsafe fn buffer_at(
        &self,
        address: u64,
        element: Element,
        shape: &[usize],
    ) -> Result<Buffer, Error> {
        let bytes = shape.iter().fold(element.size(), |bytes, &size| bytes.saturating_mul(size));
        // SAFETY: the caller promises the same.
        let bytes = unsafe { self.0.borrow(address, bytes) };
        Buffer(bytes.map_err(Diagnostic::error)?).part(0, element, shape)
    }
}
