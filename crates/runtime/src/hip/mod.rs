//! An AMD GPU as a device, through the HIP runtime.

mod library;
mod module;
mod search;

use wavelift_target::{Mode, TargetId};

pub(crate) use self::library::Allocation;
use self::library::Library;
pub use self::library::Stream;
pub use self::module::{HipModule, Queue};
use crate::Resident;
use crate::error::Error;
use crate::resident::Memory;

/// One of HIP's devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hip {
    index: u16,
    target: TargetId,
}

impl Hip {
    /// How many devices there are. It is an error if HIP is not installed.
    pub fn count() -> Result<u16, Error> {
        Library::get().and_then(Library::device_count).map_err(Error::Driver)
    }

    /// Device number `index`, if wavelift compiles for its chip.
    pub fn open(index: u16) -> Result<Hip, Error> {
        let count = Hip::count()?;
        if index >= count {
            let devices = if count == 1 { "device" } else { "devices" };
            return Err(Error::Driver(format!(
                "there is no hip:{index}; HIP reports {count} {devices}"
            )));
        }
        let [name, id] = names(index)?;
        let target =
            id.parse().map_err(|error| Error::Driver(format!("hip:{index} is {name}: {error}")))?;
        Ok(Hip { index, target })
    }

    /// Its number.
    pub fn index(&self) -> u16 {
        self.index
    }

    /// Its chip, in the modes that it was booted with.
    pub fn target(&self) -> TargetId {
        self.target
    }

    /// Its product name.
    pub fn name(&self) -> Result<String, Error> {
        names(self.index).map(|[name, _]| name)
    }

    /// A new array of `bytes` in its memory.
    pub fn upload(&self, bytes: &[u8]) -> Result<Resident, Error> {
        let allocation = Library::get().and_then(|library| library.upload(self.index, bytes));
        Ok(Resident::whole(Memory::Hip(allocation.map_err(Error::Driver)?), bytes.len()))
    }

    /// Memory that someone else has allocated, and will free.
    ///
    /// # Safety
    ///
    /// So many bytes at `address` must be memory that the device can reach, while the result is in use.
    #[expect(unsafe_code, reason = "only the caller knows what the driver has allocated")]
    pub unsafe fn borrow(&self, address: u64, bytes: usize) -> Result<Resident, Error> {
        let library = Library::get().map_err(Error::Driver)?;
        // SAFETY: the caller promises the same.
        let allocation = unsafe { library.borrow(self.index, address, bytes) };
        Ok(Resident::whole(Memory::Hip(allocation), bytes))
    }

    fn accepts(&self, built_for: TargetId) -> bool {
        let fits = |built: Mode, booted: Mode| {
            built == Mode::Any || booted == Mode::Any || built == booted
        };
        built_for.chip.runs_on(self.target.chip)
            && fits(built_for.xnack, self.target.xnack)
            && fits(built_for.sramecc, self.target.sramecc)
    }
}

fn names(index: u16) -> Result<[String; 2], Error> {
    Library::get().and_then(|library| library.names(index)).map_err(Error::Driver)
}
