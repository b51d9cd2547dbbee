//! The part of HIP's C interface that wavelift calls, forwarded to the simulator.
//!
//! `STAND_IN_DEVICES` lists the target ids of its devices, parted by commas. It refuses what HIP's
//! documentation rules out. As in HIP, a kernel's fault stays: every later call of the process fails
//! with it. A launch runs only when something waits for it, so a missing wait gives stale values.
//!
//! | variable | what goes wrong |
//! |---|---|
//! | `STAND_IN_FAULT=KERNEL:BYTES` | that kernel faults, unless it has more bytes of code than that |
//! | `STAND_IN_ABORTS` | a fault aborts the process |
//! | `STAND_IN_IS_OLD` | no code object loads |
//!
//! `standInHoldings` counts the modules and allocations that have not been given back, and
//! `standInQueuedLaunches` the launches that have not run.

#![allow(unsafe_code, reason = "it is a C library")]
#![allow(
    non_snake_case,
    missing_docs,
    clippy::missing_safety_doc,
    reason = "names and contracts are HIP's"
)]

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard};
use std::{ptr, slice};

use wavelift_isa::object::{ArgumentKind, CodeObject};
use wavelift_sim::{Dispatch, Gpu, Options};

type Status = c_int;
const SUCCESS: Status = 0;
const INVALID_VALUE: Status = 1;
const NO_DEVICE: Status = 100;
const INVALID_DEVICE: Status = 101;
const NO_BINARY_FOR_GPU: Status = 209;
const INIT_FAILED: Status = 303;
const INVALID_HANDLE: Status = 400;
const NOT_FOUND: Status = 500;
const ILLEGAL_ADDRESS: Status = 700;

/// What a process has of the driver. A handle is an index into one of the lists, plus one.
#[derive(Default)]
struct Driver {
    modules: Vec<Option<Module>>,
    /// A module's index, and the name of one of its kernels.
    functions: Vec<(usize, String)>,
    /// The device of each stream.
    streams: Vec<usize>,
    memory: BTreeMap<usize, Vec<u8>>,
    queued: Vec<Queued>,
}

struct Module {
    device: usize,
    image: Vec<u8>,
    /// What the last launch left in its writable globals.
    globals: Option<Vec<u8>>,
}

/// A launch that nothing has waited for yet.
struct Queued {
    function: usize,
    grid: [u32; 3],
    block: [u32; 3],
    dynamic_lds_bytes: u32,
    arguments: Vec<u8>,
}

fn driver() -> MutexGuard<'static, Driver> {
    static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(Mutex::default);
    DRIVER.lock().expect("no call has panicked")
}

thread_local! {
    static DEVICE: Cell<usize> = const { Cell::new(0) };
}

/// The fault that a synchronisation has shown.
static KEPT: AtomicI32 = AtomicI32::new(SUCCESS);

macro_rules! return_kept_error {
    () => {
        if let kept @ 1.. = KEPT.load(Ordering::Relaxed) {
            return kept;
        }
    };
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some()
}

/// Whether a test asks for a fault in this kernel, as if it lacked a wait.
fn is_made_to_fault(kernel: &str, code_bytes: usize) -> bool {
    let setting = std::env::var("STAND_IN_FAULT").unwrap_or_default();
    setting.split_once(':').is_some_and(|(name, most)| {
        name == kernel && most.parse().is_ok_and(|most: usize| code_bytes <= most)
    })
}

fn devices() -> Vec<String> {
    std::env::var("STAND_IN_DEVICES")
        .unwrap_or_default()
        .split_terminator(',')
        .map(String::from)
        .collect()
}

#[unsafe(no_mangle)]
pub extern "C" fn hipGetErrorString(status: Status) -> *const c_char {
    if status == ILLEGAL_ADDRESS {
        c"an illegal memory access was encountered"
    } else {
        c"refused by the stand-in"
    }
    .as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn hipGetDeviceCount(count: &mut c_int) -> Status {
    return_kept_error!();
    *count = devices().len() as c_int;
    if *count == 0 { NO_DEVICE } else { SUCCESS }
}

#[unsafe(no_mangle)]
pub extern "C" fn hipSetDevice(device: c_int) -> Status {
    return_kept_error!();
    if device as usize >= devices().len() {
        return INVALID_DEVICE;
    }
    DEVICE.set(device as usize);
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn hipGetDevice(device: &mut c_int) -> Status {
    *device = DEVICE.get() as c_int;
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn hipStreamCreate(stream: &mut usize) -> Status {
    let streams = &mut driver().streams;
    streams.push(DEVICE.get());
    *stream = streams.len();
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn standInHoldings() -> usize {
    let driver = driver();
    driver.modules.iter().flatten().count() + driver.memory.len()
}

#[unsafe(no_mangle)]
pub extern "C" fn standInQueuedLaunches() -> usize {
    driver().queued.len()
}

#[unsafe(no_mangle)]
pub extern "C" fn hipGetDevicePropertiesR0600(
    properties: &mut [u8; 1472],
    device: c_int,
) -> Status {
    return_kept_error!();
    let Some(id) = devices().into_iter().nth(device as usize) else { return INVALID_DEVICE };
    properties.fill(0x55);
    for (offset, text) in [(0, "Stand-in\0".to_owned()), (1160, id + "\0")] {
        properties[offset..][..text.len()].copy_from_slice(text.as_bytes());
    }
    SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hipModuleLoadData(module: &mut usize, image: *const u8) -> Status {
    return_kept_error!();
    if is_set("STAND_IN_IS_OLD") {
        return INIT_FAILED;
    }
    // SAFETY: the image is a whole ELF file, which ends with its section headers.
    let image = unsafe {
        let section_headers = image.add(0x28).cast::<u64>().read_unaligned() as usize;
        let sections = usize::from(image.add(0x3c).cast::<u16>().read_unaligned());
        slice::from_raw_parts(image, section_headers + 64 * sections)
    };
    let mut driver = driver();
    let chip = devices()[DEVICE.get()].split(':').next().map(String::from);
    let fits = |object: CodeObject| {
        object.target.chip.members().any(|it| Some(it.name) == chip.as_deref())
    };
    if !CodeObject::parse(image).is_ok_and(fits) {
        return NO_BINARY_FOR_GPU;
    }
    driver.modules.push(Some(Module {
        device: DEVICE.get(),
        image: image.to_vec(),
        globals: None,
    }));
    *module = driver.modules.len();
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn hipModuleUnload(module: usize) -> Status {
    return_kept_error!();
    let mut driver = driver();
    let unloaded = driver.modules.get_mut(module.wrapping_sub(1)).and_then(Option::take);
    unloaded.map_or(INVALID_HANDLE, |_| SUCCESS)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hipModuleGetFunction(
    function: &mut usize,
    module: usize,
    name: *const c_char,
) -> Status {
    return_kept_error!();
    let mut driver = driver();
    // SAFETY: the name ends with a zero.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned();
    let Some(Some(Module { image, .. })) = driver.modules.get(module.wrapping_sub(1)) else {
        return INVALID_HANDLE;
    };
    if !CodeObject::parse(image).is_ok_and(|object| object.kernel_named(&name).is_some()) {
        return NOT_FOUND;
    }
    driver.functions.push((module - 1, name));
    *function = driver.functions.len();
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn hipMalloc(address: &mut usize, size: usize) -> Status {
    return_kept_error!();
    let memory = &mut driver().memory;
    *address = memory
        .last_key_value()
        .map_or(0x1000, |(last, bytes)| (last + bytes.len() + 1).next_multiple_of(256));
    memory.insert(*address, vec![0xcd; size]);
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn hipFree(address: usize) -> Status {
    hipDeviceSynchronize();
    return_kept_error!();
    driver().memory.remove(&address).map_or(INVALID_VALUE, |_| SUCCESS)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hipMemcpy(
    to: *mut u8,
    from: *const u8,
    size: usize,
    kind: c_int,
) -> Status {
    return_kept_error!();
    let mut driver = driver();
    let address = if kind == 1 { to.addr() } else { from.addr() };
    let allocation = driver.memory.range_mut(..=address).next_back();
    let place =
        allocation.and_then(|(base, bytes)| bytes.get_mut(address - base..)?.get_mut(..size));
    let Some(device) = place else {
        return INVALID_VALUE;
    };
    // SAFETY: the host's side has `size` bytes.
    match kind {
        1 => unsafe { ptr::copy(from, device.as_mut_ptr(), size) },
        2 => unsafe { ptr::copy(device.as_ptr(), to, size) },
        _ => return INVALID_VALUE,
    }
    SUCCESS
}

/// The list that passes a launch's arguments as one buffer.
#[repr(C)]
pub struct Extra<'a> {
    buffer_marker: usize,
    buffer: *const u8,
    size_marker: usize,
    size: &'a usize,
    end_marker: usize,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hipModuleLaunchKernel(
    function: usize,
    x: c_uint,
    y: c_uint,
    z: c_uint,
    width: c_uint,
    height: c_uint,
    depth: c_uint,
    dynamic_lds_bytes: c_uint,
    stream: usize,
    by_address: *mut c_void,
    extra: &Extra,
) -> Status {
    return_kept_error!();
    let markers = [extra.buffer_marker, extra.size_marker, extra.end_marker];
    let (grid, block) = ([x, y, z], [width, height, depth]);
    if !by_address.is_null() || markers != [1, 2, 3] || grid.contains(&0) {
        return INVALID_VALUE;
    }
    let (mut driver, function, device) = (driver(), function.wrapping_sub(1), DEVICE.get());
    let module = driver.functions.get(function).and_then(|it| driver.modules[it.0].as_ref());
    let is_its_stream = stream == 0 || driver.streams.get(stream - 1) == Some(&device);
    if !is_its_stream || module.is_none_or(|module| module.device != device) {
        return INVALID_HANDLE;
    }
    // SAFETY: the buffer has as many bytes as the list says.
    let arguments = unsafe { slice::from_raw_parts(extra.buffer, *extra.size) }.to_vec();
    driver.queued.push(Queued { function, grid, block, dynamic_lds_bytes, arguments });
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn hipDeviceSynchronize() -> Status {
    return_kept_error!();
    let mut driver = driver();
    let ran = std::mem::take(&mut driver.queued).iter().try_for_each(|launch| driver.run(launch));
    let status = ran.map_or(ILLEGAL_ADDRESS, |()| SUCCESS);
    if status != SUCCESS && is_set("STAND_IN_ABORTS") {
        eprintln!("stand-in: memory access fault");
        std::process::abort();
    }
    KEPT.store(status, Ordering::Relaxed);
    status
}

impl Driver {
    /// `None` is a fault.
    fn run(&mut self, launch: &Queued) -> Option<()> {
        let &Queued { function, grid, block, dynamic_lds_bytes, arguments: ref given } = launch;
        let (module, name) = &self.functions[function];
        let Module { image, globals, .. } = self.modules[*module].as_mut()?;
        let object = CodeObject::parse(image).ok()?;
        let kernel = object.kernel_named(name)?;
        let mut gpu = Gpu::load(&object, Options::default()).ok()?;
        let variables = object.data.as_ref().map(|it| it.address..it.address + it.data.size);
        if let Some((place, earlier)) = variables.clone().zip(globals.as_ref()) {
            gpu.loaded_mut(place).ok()?.copy_from_slice(earlier);
        }
        let buffers: BTreeMap<_, _> = self
            .memory
            .iter()
            .map(|(&address, bytes)| (address, gpu.allocate("a buffer", bytes)))
            .collect();

        let mut arguments = vec![0; kernel.signature.kernarg_bytes as usize];
        let mut lds_end = kernel.resources.lds_bytes;
        for slot in &kernel.signature.arguments {
            let place = slot.offset as usize..(slot.offset + slot.size) as usize;
            let number = match slot.kind {
                ArgumentKind::GlobalBuffer => {
                    let address = usize::from_le_bytes(given.get(place.clone())?.try_into().ok()?);
                    let allocation = buffers.range(..=address).next_back();
                    allocation.map_or(0, |(base, it)| it.address() + (address - base) as u64)
                }
                // As HIP does: it places each by itself, and takes the pointer's size for the array's.
                ArgumentKind::WorkgroupPointer => {
                    lds_end = lds_end.next_multiple_of(16) + slot.size;
                    (lds_end - slot.size).into()
                }
                ArgumentKind::HiddenBlockCount(axis) => grid[usize::from(axis)].into(),
                ArgumentKind::HiddenGroupSize(axis) => block[usize::from(axis)].into(),
                ArgumentKind::HiddenHostcallBuffer => gpu.hostcall_buffer(),
                ArgumentKind::HiddenPrintfBuffer => {
                    gpu.printf_buffer(kernel.signature.printf_formats.as_deref()?)
                }
                kind if kind.is_hidden() => continue,
                _ => {
                    arguments[place.clone()].copy_from_slice(given.get(place)?);
                    continue;
                }
            };
            arguments[place].copy_from_slice(&number.to_le_bytes()[..slot.size as usize]);
        }
        let dispatch = Dispatch {
            descriptor: kernel.descriptor_address,
            grid,
            block,
            dynamic_lds_bytes: dynamic_lds_bytes + lds_end - kernel.resources.lds_bytes,
            arguments: &arguments,
        };
        gpu.dispatch(&dispatch).ok()?;
        for (address, buffer) in buffers {
            self.memory.insert(address, gpu.contents(buffer).to_vec());
        }
        *globals = variables.and_then(|place| Some(gpu.loaded_mut(place).ok()?.to_vec()));
        (!is_made_to_fault(&kernel.name, kernel.code.len())).then_some(())
    }
}
