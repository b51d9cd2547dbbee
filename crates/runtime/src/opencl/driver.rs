//! The boundary with the OpenCL library, which `cl3` loads when it is first called.
//!
//! Each object here owns one reference to its handle, so a handle is valid while it is borrowed.
//! Every call blocks until the driver is done with the memory that it was given.

#![allow(unsafe_code)]

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, ptr};

use cl3::{command_queue as queue, context, device, event, kernel, memory, platform, program};
use wavelift_target::opencl::{Format, Query};

/// A call that failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DriverError {
    /// The function of the OpenCL API.
    pub call: &'static str,
    /// What it returned.
    pub code: i32,
    /// The build log, if the call writes one.
    pub log: String,
}

impl fmt::Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let DriverError { call, code, log } = self;
        write!(f, "`{call}` failed with {} ({code})", cl3::error_codes::error_text(*code))?;
        if log.is_empty() { Ok(()) } else { write!(f, "\nbuild log:\n{log}") }
    }
}

type Result<T = ()> = std::result::Result<T, DriverError>;

fn named<T>(call: &'static str, result: std::result::Result<T, i32>) -> Result<T> {
    result.map_err(|code| DriverError { call, code, log: String::new() })
}

pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\0').trim().into()
}

/// Options and symbols are made by wavelift, and hold no zero byte.
fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

/// A device. Its handle lasts as long as the process, and any thread may use it.
#[derive(Clone, Copy, Debug)]
pub(super) struct DeviceId(usize);

impl DeviceId {
    /// The devices of every platform, each with the name of that. A platform that cannot list its
    /// devices, as one whose hardware is absent, has none.
    pub(super) fn all() -> Result<Vec<(String, DeviceId)>> {
        let mut devices = Vec::new();
        for id in named("clGetPlatformIDs", platform::get_platform_ids())? {
            let name = platform::get_platform_data(id, platform::CL_PLATFORM_NAME);
            let name = text(&name.unwrap_or_default());
            let handles =
                device::get_device_ids(id, device::CL_DEVICE_TYPE_ALL).unwrap_or_default();
            devices
                .extend(handles.iter().map(|it| (name.clone(), DeviceId(it.expose_provenance()))));
        }
        Ok(devices)
    }

    fn handle(self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.0)
    }

    /// The driver's answer, or nothing if it has none.
    pub(super) fn ask(self, query: Query) -> Vec<u8> {
        device::get_device_data(self.handle(), query as u32).unwrap_or_default()
    }
}

macro_rules! owned {
    ($($name:ident: $release:path;)*) => {$(
        #[derive(Debug)]
        pub(super) struct $name(*mut c_void);

        // SAFETY: any thread may make any call of OpenCL's but `clSetKernelArg`, and each kernel stays
        // within the function that makes it.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: this gives up the one reference that it owns.
                let _ = unsafe { $release(self.0) };
            }
        }
    )*};
}

owned! {
    Context: context::release_context;
    Queue: queue::release_command_queue;
    Program: program::release_program;
    Kernel: kernel::release_kernel;
    Buffer: memory::release_mem_object;
    Event: event::release_event;
}

/// A queue for one device.
#[derive(Debug)]
pub(super) struct Session {
    queue: Queue,
    context: Arc<Context>,
    device: DeviceId,
}

impl Session {
    pub(super) fn open(device: DeviceId) -> Result<Session> {
        let context = context::create_context(&[device.handle()], null(), None, null_mut());
        Session::within(Arc::new(Context(named("clCreateContext", context)?)), device)
    }

    /// Another queue, which can use the same buffers.
    pub(super) fn sibling(&self) -> Result<Session> {
        Session::within(self.context.clone(), self.device)
    }

    fn within(context: Arc<Context>, device: DeviceId) -> Result<Session> {
        let profiling = queue::CL_QUEUE_PROFILING_ENABLE;
        // SAFETY: the context was made for this device.
        let queue = unsafe { queue::create_command_queue(context.0, device.handle(), profiling) };
        Ok(Session { queue: Queue(named("clCreateCommandQueue", queue)?), context, device })
    }

    pub(super) fn shares_buffers_with(&self, other: &Session) -> bool {
        Arc::ptr_eq(&self.context, &other.context)
    }

    pub(super) fn load(&self, format: Format, bytes: &[u8]) -> Result<Program> {
        let context = self.context.0;
        let handle = match format {
            Format::SpirV => {
                named("clCreateProgramWithIL", program::create_program_with_il(context, bytes))
            }
            Format::OpenClC => {
                let source = String::from_utf8_lossy(bytes);
                let created = program::create_program_with_source(context, &[&source]);
                named("clCreateProgramWithSource", created)
            }
        };
        handle.map(Program)
    }

    /// Makes a self-contained program ready to run.
    pub(super) fn build(&self, program: &Program, options: &str) -> Result {
        let (devices, options) = ([self.device.handle()], c_string(options));
        let built = program::build_program(program.0, &devices, &options, None, null_mut());
        named("clBuildProgram", built).map_err(|error| self.with_log(error, program))
    }

    /// Makes a program ready to be linked.
    pub(super) fn compile(&self, program: &Program, options: &str) -> Result {
        let (devices, options) = ([self.device.handle()], c_string(options));
        let compiled =
            program::compile_program(program.0, &devices, &options, &[], &[], None, null_mut());
        named("clCompileProgram", compiled).map_err(|error| self.with_log(error, program))
    }

    pub(super) fn link(&self, programs: [&Program; 2]) -> Result<Program> {
        let (devices, programs) = ([self.device.handle()], programs.map(|program| program.0));
        // SAFETY: the context was made for this device, and there is no callback.
        let linked = unsafe {
            program::link_program(self.context.0, &devices, c"", &programs, None, null_mut())
        };
        named("clLinkProgram", linked).map(Program)
    }

    fn with_log(&self, error: DriverError, program: &Program) -> DriverError {
        let (device, log) = (self.device.handle(), program::CL_PROGRAM_BUILD_LOG);
        let log = program::get_program_build_data(program.0, device, log).unwrap_or_default();
        DriverError { log: text(&log), ..error }
    }

    /// A buffer that starts with `bytes`. It has whole words, for the atomics on its last bytes.
    pub(super) fn buffer(&self, bytes: &[u8]) -> Result<Buffer> {
        let mut padded = bytes.to_vec();
        padded.resize(bytes.len().max(1).next_multiple_of(4), 0);
        let flags = memory::CL_MEM_READ_WRITE | memory::CL_MEM_COPY_HOST_PTR;
        // SAFETY: the driver copies `padded`, whose size it is told, before it returns.
        let buffer = unsafe {
            memory::create_buffer(self.context.0, flags, padded.len(), padded.as_mut_ptr().cast())
        };
        named("clCreateBuffer", buffer).map(Buffer)
    }

    pub(super) fn read(&self, buffer: &Buffer, offset: usize, bytes: &mut [u8]) -> Result {
        if bytes.is_empty() {
            return Ok(());
        }
        let (size, to) = (bytes.len(), bytes.as_mut_ptr().cast());
        let blocking = cl3::types::CL_BLOCKING;
        // SAFETY: the read blocks, and writes no more than `bytes` holds.
        let read = unsafe {
            queue::enqueue_read_buffer(
                self.queue.0,
                buffer.0,
                blocking,
                offset,
                size,
                to,
                0,
                null(),
            )
        };
        named("clEnqueueReadBuffer", read).map(Event).map(drop)
    }

    pub(super) fn write(&self, buffer: &Buffer, offset: usize, bytes: &[u8]) -> Result {
        if bytes.is_empty() {
            return Ok(());
        }
        let (queue, size, from) = (self.queue.0, bytes.len(), bytes.as_ptr().cast());
        let blocking = cl3::types::CL_BLOCKING;
        // SAFETY: the write blocks, and reads no more than `bytes` holds.
        let written = unsafe {
            queue::enqueue_write_buffer(queue, buffer.0, blocking, offset, size, from, 0, null())
        };
        named("clEnqueueWriteBuffer", written).map(Event).map(drop)
    }

    /// Runs a kernel to its end, and gives the time that the device says it took.
    pub(super) fn run(
        &self,
        program: &Program,
        symbol: &str,
        arguments: &[Argument],
        [threads, block]: [[usize; 3]; 2],
    ) -> Result<Duration> {
        let kernel = kernel::create_kernel(program.0, &c_string(symbol));
        let kernel = Kernel(named("clCreateKernel", kernel)?);
        for (index, argument) in (0..).zip(arguments) {
            let (size, value) = match argument {
                Argument::Local(size) => (*size, null()),
                Argument::Null => (size_of::<*mut c_void>(), null()),
                Argument::Value(bytes) => (bytes.len(), bytes.as_ptr().cast()),
                Argument::Buffer(buffer) => (size_of_val(&buffer.0), (&raw const buffer.0).cast()),
            };
            // SAFETY: `value` points to `size` bytes, or is null for local memory or a null pointer.
            // The program's signature says which are buffers, so no number is taken for a handle.
            named("clSetKernelArg", unsafe {
                kernel::set_kernel_arg(kernel.0, index, size, value)
            })?;
        }
        let (queue, threads, block) = (self.queue.0, threads.as_ptr(), block.as_ptr());
        // SAFETY: both sizes have three dimensions, and the buffers outlive the wait below. As on
        // any device, the kernel's author answers for its accesses being inside its memrefs.
        let event = unsafe {
            queue::enqueue_nd_range_kernel(queue, kernel.0, 3, null(), threads, block, 0, null())
        };
        let event = Event(named("clEnqueueNDRangeKernel", event)?);
        named("clWaitForEvents", event::wait_for_events(&[event.0]))?;
        let time = |of| {
            named("clGetEventProfilingInfo", event::get_event_profiling_info(event.0, of))
                .map(|time| time.to_ulong())
        };
        let start = time(event::CL_PROFILING_COMMAND_START)?;
        Ok(Duration::from_nanos(time(event::CL_PROFILING_COMMAND_END)?.saturating_sub(start)))
    }
}

/// One argument of a kernel.
pub(super) enum Argument<'a> {
    Value(&'a [u8]),
    Buffer(&'a Buffer),
    /// A null pointer in the place of a buffer.
    Null,
    /// Local memory of this size.
    Local(usize),
}
