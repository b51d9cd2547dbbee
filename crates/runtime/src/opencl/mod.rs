//! OpenCL devices. The driver is loaded at run time, so a machine without one only has no devices.

mod driver;
mod program;

use std::sync::OnceLock;

use cl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, DLOPEN_RUNTIME_LOAD_FAILED};
use wavelift_target::opencl::{Capabilities, Format, Linking, Query};

use crate::resident::Memory;
use crate::{Error, Resident};

pub use driver::DriverError;
use driver::{DeviceId, Session};
pub use program::{DynamicMemory, Entry, Parameter, Program};

/// A device, with what it can do. That is read once in a process.
#[derive(Debug)]
pub struct Device {
    /// Its name.
    pub name: String,
    /// The name of its platform, and the version of its driver.
    pub driver: String,
    /// What a kernel may rely on.
    pub capabilities: Capabilities,
    id: DeviceId,
    /// All programs and buffers of the device are in this one's context.
    session: OnceLock<Result<Session, DriverError>>,
    link_failure: OnceLock<DriverError>,
}

/// Memory of one device.
#[derive(Debug)]
pub(crate) struct Allocation {
    pub(crate) device: &'static Device,
    session: &'static Session,
    buffer: driver::Buffer,
}

impl Allocation {
    pub(crate) fn read(&self, offset: usize, into: &mut [u8]) -> Result<(), Error> {
        Ok(self.session.read(&self.buffer, offset, into)?)
    }

    pub(crate) fn write(&self, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        Ok(self.session.write(&self.buffer, offset, bytes)?)
    }
}

/// Why there is no program.
#[derive(Debug)]
pub enum BuildError {
    /// The library could not be linked in. A self-contained module may still work.
    Link(DriverError),
    /// The driver failed otherwise.
    Driver(DriverError),
}

impl From<DriverError> for BuildError {
    fn from(error: DriverError) -> BuildError {
        BuildError::Driver(error)
    }
}

/// The devices of this machine, or why there are none.
pub fn devices() -> Result<&'static [Device], &'static str> {
    static DEVICES: OnceLock<Result<Vec<Device>, String>> = OnceLock::new();
    let find = || match DeviceId::all() {
        Ok(found) if found.is_empty() => Err("no OpenCL driver has a device".into()),
        Ok(found) => Ok(found.into_iter().map(Device::read).collect()),
        Err(error) => Err(match error.code {
            DLOPEN_RUNTIME_LOAD_FAILED => "the OpenCL library is not installed".into(),
            CL_PLATFORM_NOT_FOUND_KHR => "no OpenCL driver is installed".into(),
            _ => error.to_string(),
        }),
    };
    DEVICES.get_or_init(find).as_deref().map_err(String::as_str)
}

impl Device {
    fn read((platform, id): (String, DeviceId)) -> Device {
        let [name, version] = [Query::Name, Query::DriverVersion].map(|q| driver::text(&id.ask(q)));
        let capabilities = Capabilities::read(&mut |query| id.ask(query));
        let driver = format!("{platform} {version}");
        Device {
            name,
            driver,
            capabilities,
            id,
            session: OnceLock::new(),
            link_failure: OnceLock::new(),
        }
    }

    fn session(&self) -> Result<&Session, DriverError> {
        self.session.get_or_init(|| Session::open(self.id)).as_ref().map_err(Clone::clone)
    }

    /// A new array of `bytes` in its memory.
    pub fn upload(&'static self, bytes: &[u8]) -> Result<Resident, Error> {
        let session = self.session()?;
        let allocation = Allocation { device: self, session, buffer: session.buffer(bytes)? };
        Ok(Resident::whole(Memory::OpenCl(allocation), bytes.len()))
    }

    /// Whether a library can be linked, as far as this process has seen.
    pub fn linking(&self) -> Linking {
        if self.link_failure.get().is_some() { Linking::Failed } else { Linking::Works }
    }

    /// Builds `module`, which has these kernels, and links in the library that it imports from.
    pub fn build(
        &self,
        format: Format,
        module: &[u8],
        library: Option<&[u8]>,
        entries: Vec<Entry>,
    ) -> Result<Program, BuildError> {
        let (session, options) =
            (self.session()?.sibling()?, self.capabilities.build_options(format));
        let mut program = session.load(format, module)?;
        match library {
            None => session.build(&program, &options)?,
            Some(library) => {
                // A driver that cannot link may already refuse to compile the parts.
                let link = || {
                    let library = session.load(format, library)?;
                    session.compile(&program, &options)?;
                    session.compile(&library, &options)?;
                    session.link([&program, &library])
                };
                let remember = |error| self.link_failure.get_or_init(|| error).clone();
                program = link().map_err(|error| BuildError::Link(remember(error)))?;
            }
        }
        Ok(Program::new(program, session, entries, &self.capabilities))
    }
}
