//! Arrays that stay on a device from one launch to the next.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Element, Error};

/// One allocation on one device.
#[derive(Debug)]
pub(crate) enum Memory {
    /// The simulator of every chip can reach it.
    Simulated(Simulated),
    #[cfg(feature = "hip")]
    Hip(crate::hip::Allocation),
    #[cfg(feature = "opencl")]
    OpenCl(crate::opencl::Allocation),
}

#[derive(Debug)]
pub(crate) struct Simulated(Mutex<Vec<u8>>);

impl Simulated {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An array in row-major order that lies on a device. Its copies and its parts share the memory.
#[derive(Clone, Debug)]
pub struct Resident {
    pub(crate) memory: Arc<Memory>,
    /// Where in `memory` it starts, in bytes.
    pub(crate) offset: usize,
    element: Element,
    pub(crate) shape: Vec<usize>,
}

impl Resident {
    /// An array of `bytes` for the simulator.
    pub fn simulated(bytes: &[u8]) -> Resident {
        Resident::whole(Memory::Simulated(Simulated(Mutex::new(bytes.to_vec()))), bytes.len())
    }

    pub(crate) fn whole(memory: Memory, bytes: usize) -> Resident {
        Resident { memory: Arc::new(memory), offset: 0, element: Element::U8, shape: vec![bytes] }
    }

    /// The array that starts `offset` bytes into this one, or `None` if it would reach outside.
    pub fn part(&self, offset: usize, element: Element, shape: &[usize]) -> Option<Resident> {
        let bytes =
            shape.iter().try_fold(element.size(), |bytes, &size| bytes.checked_mul(size))?;
        (offset.checked_add(bytes)? <= self.bytes()).then(|| Resident {
            memory: self.memory.clone(),
            offset: self.offset + offset,
            element,
            shape: shape.to_vec(),
        })
    }

    /// The type of the elements.
    pub fn element(&self) -> Element {
        self.element
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Its size in bytes.
    pub fn bytes(&self) -> usize {
        self.shape.iter().product::<usize>() * self.element.size()
    }

    /// Its address on an AMD GPU. The other devices have none to show.
    pub fn address(&self) -> Option<u64> {
        match &*self.memory {
            #[cfg(feature = "hip")]
            Memory::Hip(allocation) => Some(allocation.address() + self.offset as u64),
            _ => None,
        }
    }

    /// Copies it to the host, when every launch has ended.
    pub fn read(&self, into: &mut [u8]) -> Result<(), Error> {
        self.check_size(into.len())?;
        match &*self.memory {
            Memory::Simulated(memory) => {
                into.copy_from_slice(&memory.lock()[self.offset..][..self.bytes()]);
                Ok(())
            }
            #[cfg(feature = "hip")]
            Memory::Hip(allocation) => allocation.read(self.offset, into).map_err(Error::Driver),
            #[cfg(feature = "opencl")]
            Memory::OpenCl(allocation) => allocation.read(self.offset, into),
        }
    }

    /// Copies `bytes` into it, when every launch has ended.
    pub fn write(&self, bytes: &[u8]) -> Result<(), Error> {
        self.check_size(bytes.len())?;
        match &*self.memory {
            Memory::Simulated(memory) => {
                memory.lock()[self.offset..][..bytes.len()].copy_from_slice(bytes);
                Ok(())
            }
            #[cfg(feature = "hip")]
            Memory::Hip(allocation) => allocation.write(self.offset, bytes).map_err(Error::Driver),
            #[cfg(feature = "opencl")]
            Memory::OpenCl(allocation) => allocation.write(self.offset, bytes),
        }
    }

    fn check_size(&self, given: usize) -> Result<(), Error> {
        match self.bytes() {
            own if own == given => Ok(()),
            own => Err(Error::Launch(format!(
                "the buffer has {own} bytes, and the host's array has {given}; take a part of the \
                 buffer that has the same size"
            ))),
        }
    }

    /// The error for a launch on another device than this one's.
    pub(crate) fn is_elsewhere(&self, argument: usize) -> Error {
        let place = match &*self.memory {
            Memory::Simulated(_) => "the simulator".to_owned(),
            #[cfg(feature = "hip")]
            Memory::Hip(allocation) => format!("hip:{}", allocation.device()),
            #[cfg(feature = "opencl")]
            Memory::OpenCl(allocation) => format!("the OpenCL device {}", allocation.device.name),
        };
        Error::Launch(format!(
            "argument {argument}: the buffer lies on {place}; upload it to the device of this launch"
        ))
    }
}

impl PartialEq for Resident {
    fn eq(&self, other: &Resident) -> bool {
        Arc::ptr_eq(&self.memory, &other.memory)
            && (self.offset, self.element, &self.shape)
                == (other.offset, other.element, &other.shape)
    }
}

impl Eq for Resident {}
