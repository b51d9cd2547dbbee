//! A module that a driver has built, and its launches.

use std::time::Duration;

use wavelift_isa::object::{Argument as Slot, ArgumentKind, Signature};
use wavelift_target::opencl::Capabilities;

use super::driver::{self, DriverError, Session};
use crate::Stats;
use crate::arguments;
use crate::device::Device;
use crate::error::Error;
use crate::launch::{Argument, Launch};
use crate::resident::{Memory, Resident};

/// What a kernel takes in one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// A buffer.
    Pointer,
    /// An address in local memory.
    LocalAddress,
    /// Numbers, each of which is an argument to the driver.
    Values {
        /// The size of each.
        bytes: u32,
        /// How many; 1 unless they are a vector.
        count: u32,
    },
}

/// What a launch must know of a kernel.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The name by which a case knows it.
    pub name: String,
    /// The name by which the driver does.
    pub symbol: String,
    /// What it takes.
    pub parameters: Vec<Parameter>,
    /// The only block size that it may have.
    pub block: Option<[u32; 3]>,
    /// What each thread keeps: its private memory, and the values that outlive a barrier.
    pub thread_bytes: u64,
    /// Present if it takes all its local memory as a last argument, since launches add to that.
    pub dynamic_memory: Option<DynamicMemory>,
}

/// The local memory of a kernel, before a launch adds to it.
#[derive(Clone, Copy, Debug)]
pub struct DynamicMemory {
    /// Its size.
    pub own_bytes: u64,
    /// The address at which the kernel sees what is added.
    pub start: u32,
}

/// Kernels that are ready to run on their device.
#[derive(Debug)]
pub struct Program {
    program: driver::Program,
    session: Session,
    entries: Vec<Entry>,
    /// The most local memory that the device has.
    local_bytes: u64,
    /// The most that the threads of a block can keep together, if the driver does not check that.
    block_bytes: Option<u64>,
    time: Duration,
}

impl Program {
    pub(super) fn new(
        program: driver::Program,
        session: Session,
        entries: Vec<Entry>,
        device: &Capabilities,
    ) -> Program {
        let local_bytes = device.local_bytes;
        let block_bytes = device.blocks_use_host_stack.then(room_on_stack);
        Program { program, session, entries, local_bytes, block_bytes, time: Duration::ZERO }
    }

    /// How long the last launch took, by the device's events.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// The driver's buffer for argument `n`.
    fn buffer_of<'a>(&self, n: usize, array: &'a Resident) -> Result<&'a driver::Buffer, Error> {
        match &*array.memory {
            Memory::OpenCl(memory) if memory.session.shares_buffers_with(&self.session) => {
                (array.offset == 0).then_some(&memory.buffer).ok_or_else(|| {
                    Error::Launch(format!(
                        "argument {n}: OpenCL cannot pass a pointer into the middle of a buffer; \
                         give this array a buffer of its own"
                    ))
                })
            }
            _ => Err(array.is_elsewhere(n)),
        }
    }

    /// A driver that overflows its stack takes the process with it.
    fn check_private_memory(&self, entry: &Entry, block: [u32; 3]) -> Result<(), Error> {
        let (each, threads) =
            (entry.thread_bytes, block.into_iter().map(u64::from).product::<u64>());
        match self.block_bytes {
            Some(most) if each.saturating_mul(threads) > most => Err(Error::Launch(format!(
                "a block of {threads} threads with {each} bytes each needs {} bytes of private \
                 memory, and the driver's stack has room for {most}; use smaller blocks, or raise \
                 the stack limit with `ulimit -s`",
                each.saturating_mul(threads)
            ))),
            _ => Ok(()),
        }
    }
}

/// What a kernel can use of the stack of a thread that a driver starts.
fn room_on_stack() -> u64 {
    /// For the driver's own frames.
    const RESERVED: u64 = 256 << 10;
    /// What glibc gives a thread where there is no limit.
    const WITHOUT_LIMIT: u64 = 2 << 20;
    #[cfg(target_os = "linux")]
    {
        use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};
        if let Ok((limit, _)) = getrlimit(Resource::RLIMIT_STACK)
            && limit != RLIM_INFINITY
        {
            return (limit as usize as u64).saturating_sub(RESERVED);
        }
    }
    WITHOUT_LIMIT - RESERVED
}

impl Entry {
    /// Its parameters as places in a segment, so that they are filled as on any other device.
    fn signature(&self) -> Signature {
        let mut end = 0;
        let mut place = |parameter: &Parameter| {
            let (size, kind) = match *parameter {
                Parameter::Pointer => (8, ArgumentKind::GlobalBuffer),
                Parameter::LocalAddress => (4, ArgumentKind::WorkgroupPointer),
                Parameter::Values { bytes, count } => (bytes * count, ArgumentKind::ByValue),
            };
            end += size;
            Slot { offset: end - size, size, kind }
        };
        let arguments = self.parameters.iter().map(&mut place).collect();
        Signature {
            arguments,
            kernarg_bytes: end,
            required_block: self.block,
            ..Signature::default()
        }
    }
}

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Error {
        Error::Launch(error.to_string())
    }
}

impl Device for Program {
    /// The program is already built, so its bytes are not needed again.
    fn launch(&mut self, _: &[u8], launch: &mut Launch) -> Result<Option<Stats>, Error> {
        let Some(entry) = self.entries.iter().find(|entry| entry.name == launch.kernel) else {
            return Err(Error::Launch(format!("there is no kernel `{}`", launch.kernel)));
        };
        let threads = [0, 1, 2].map(|axis| launch.grid[axis].checked_mul(launch.block[axis]));
        let [Some(x), Some(y), Some(z)] = threads else {
            return Err(Error::Launch("the launch has 2^32 threads or more along an axis".into()));
        };
        let is_buffer_in_struct =
            |&n: &usize| launch.args[n].buffer().is_some() && launch.struct_of(n).is_some();
        if let Some(n) = (0..launch.args.len()).find(is_buffer_in_struct) {
            return Err(Error::Launch(format!(
                "argument {n}: OpenCL cannot pass a buffer in a struct; make it an argument of its own"
            )));
        }
        // In place of its address, a buffer has its place in the launch, counted from 1.
        let signature = entry.signature();
        let start = entry.dynamic_memory.map_or(0, |memory| memory.start);
        let address = |n: usize| match launch.args[n] {
            Argument::Buffer(_) | Argument::Resident(_) => n as u64 + 1,
            _ => launch.workgroup_address(start, n).into(),
        };
        let segment = arguments::pack(&signature, launch, |_| 0, address).map_err(Error::Launch)?;
        self.check_private_memory(entry, launch.block)?;
        // Some drivers call an empty grid an error, where the other devices do nothing.
        if launch.grid.contains(&0) {
            return Ok(None);
        }
        let upload = |argument: &Argument| {
            argument.buffer().map(|array| self.session.buffer(array.bytes())).transpose()
        };
        let buffers = launch.args.iter().map(upload).collect::<Result<Vec<_>, _>>()?;

        let mut arguments = Vec::new();
        for (parameter, slot) in entry.parameters.iter().zip(&signature.arguments) {
            let place = &segment[slot.offset as usize..][..slot.size as usize];
            match *parameter {
                Parameter::Values { bytes, .. } => {
                    arguments.extend(place.chunks(bytes as usize).map(driver::Argument::Value));
                }
                Parameter::LocalAddress => arguments.push(driver::Argument::Value(place)),
                Parameter::Pointer => {
                    let number =
                        place.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte));
                    let buffer = match number.checked_sub(1).map(|n| (n, &launch.args[n])) {
                        Some((n, Argument::Resident(array))) => Some(self.buffer_of(n, array)?),
                        Some((n, _)) => buffers[n].as_ref(),
                        None => None,
                    };
                    arguments.push(buffer.map_or(driver::Argument::Null, driver::Argument::Buffer));
                }
            }
        }
        if let Some(DynamicMemory { own_bytes, start }) = entry.dynamic_memory {
            let (bytes, most) =
                (own_bytes + u64::from(launch.dynamic_bytes(start)), self.local_bytes);
            if bytes > most {
                let cause = format!(
                    "the launch needs {bytes} bytes of local memory, and the device has {most}"
                );
                return Err(Error::Launch(cause));
            }
            arguments.push(driver::Argument::Local(bytes.max(1).next_multiple_of(8) as usize));
        }
        let sizes = [[x, y, z], launch.block].map(|size| size.map(|count| count as usize));
        self.time = self.session.run(&self.program, &entry.symbol, &arguments, sizes)?;

        for (argument, buffer) in launch.args.iter_mut().zip(&buffers) {
            if let (Argument::Buffer(array), Some(buffer)) = (argument, buffer) {
                self.session.read(buffer, 0, array.bytes_mut())?;
            }
        }
        Ok(None)
    }
}
