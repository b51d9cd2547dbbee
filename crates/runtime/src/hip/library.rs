//! The HIP runtime's C interface, loaded when it is first needed, behind safe functions.

#![allow(unsafe_code, reason = "this file is the boundary to the driver")]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::ptr::{self, null_mut};
use std::sync::OnceLock;

use super::search;

type Status = c_int;
type Handle = *mut c_void;
const SUCCESS: Status = 0;
const NO_DEVICE: Status = 100;
const HOST_TO_DEVICE: c_int = 1;
const DEVICE_TO_HOST: c_int = 2;
/// The markers in the `extra` list of a launch.
const PARAM_BUFFER_POINTER: usize = 1;
const PARAM_BUFFER_SIZE: usize = 2;
const PARAM_END: usize = 3;

/// Room for `hipDeviceProp_t` of any release, whose largest has 1472 bytes. It starts with the name.
#[repr(C, align(8))]
struct Properties([u8; 4096]);
/// The functions that fill it, the newest first, and where each puts `gcnArchName`.
const PROPERTY_LAYOUTS: [(&str, usize); 2] =
    [("hipGetDevicePropertiesR0600", 1160), ("hipGetDeviceProperties", 396)];
const NAME_BYTES: usize = 256;

macro_rules! functions {
    ($($field:ident $symbol:literal ($($parameter:ty),*) -> $result:ty;)*) => {
        #[derive(Debug)]
        pub(super) struct Library {
            $($field: unsafe extern "C" fn($($parameter),*) -> $result,)*
            properties: unsafe extern "C" fn(*mut Properties, c_int) -> Status,
            arch_name_offset: usize,
            /// Keeps the functions above mapped.
            _library: libloading::Library,
        }

        impl Library {
            fn bind(library: libloading::Library) -> Result<Library, String> {
                let missing = |symbol| format!("the HIP runtime lacks `{symbol}`");
                // SAFETY: each type is that of the function in `hip_runtime_api.h`.
                unsafe {
                    let layout = |(symbol, offset): (&str, usize)| Some((*library.get(symbol.as_bytes()).ok()?, offset));
                    let (properties, arch_name_offset) =
                        PROPERTY_LAYOUTS.into_iter().find_map(layout).ok_or(missing(PROPERTY_LAYOUTS[0].0))?;
                    $(let $field = *library.get($symbol.as_bytes()).map_err(|_| missing($symbol))?;)*
                    Ok(Library { $($field,)* properties, arch_name_offset, _library: library })
                }
            }
        }
    };
}

functions! {
    error_string "hipGetErrorString" (Status) -> *const c_char;
    device_count "hipGetDeviceCount" (*mut c_int) -> Status;
    get_device "hipGetDevice" (*mut c_int) -> Status;
    set_device "hipSetDevice" (c_int) -> Status;
    load_module "hipModuleLoadData" (*mut Handle, *const c_void) -> Status;
    unload_module "hipModuleUnload" (Handle) -> Status;
    function "hipModuleGetFunction" (*mut Handle, Handle, *const c_char) -> Status;
    allocate "hipMalloc" (*mut Handle, usize) -> Status;
    free "hipFree" (Handle) -> Status;
    copy "hipMemcpy" (*mut c_void, *const c_void, usize, c_int) -> Status;
    launch "hipModuleLaunchKernel"
        (Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut Handle, *mut Handle) -> Status;
    synchronize "hipDeviceSynchronize" () -> Status;
}

impl Library {
    /// The runtime, which stays loaded: it starts threads of its own.
    pub(super) fn get() -> Result<&'static Library, String> {
        static LIBRARY: OnceLock<Result<Library, String>> = OnceLock::new();
        LIBRARY.get_or_init(Library::load).as_ref().map_err(Clone::clone)
    }

    fn load() -> Result<Library, String> {
        // SAFETY: loading runs the library's initialisers, which is what using HIP means.
        let open = |path: &Path| unsafe { libloading::Library::new(path) };
        Library::bind(search::find(open)?)
    }

    fn check(&self, call: &str, status: Status) -> Result<(), String> {
        if status == SUCCESS {
            return Ok(());
        }
        // SAFETY: it takes any number, and returns a static string.
        let text = unsafe { (self.error_string)(status).as_ref().map(|text| CStr::from_ptr(text)) };
        Err(format!(
            "`{call}` failed with error {status}: {}",
            text.unwrap_or_default().to_string_lossy()
        ))
    }

    pub(super) fn device_count(&self) -> Result<u16, String> {
        let mut count = 0;
        // SAFETY: it writes one integer.
        match unsafe { (self.device_count)(&mut count) } {
            NO_DEVICE => Ok(0),
            status => {
                self.check("hipGetDeviceCount", status).map(|()| count.try_into().unwrap_or(0))
            }
        }
    }

    /// A device's name and its target id.
    pub(super) fn names(&self, device: u16) -> Result<[String; 2], String> {
        let mut properties = Properties([0; _]);
        // SAFETY: the structure is larger than the one that it fills, and as aligned.
        self.check("hipGetDeviceProperties", unsafe {
            (self.properties)(&mut properties, device.into())
        })?;
        Ok([0, self.arch_name_offset].map(|offset| {
            let text = CStr::from_bytes_until_nul(&properties.0[offset..][..NAME_BYTES]);
            text.unwrap_or_default().to_string_lossy().into_owned()
        }))
    }

    /// Does `work` with `device` as this thread's. The program that embeds wavelift has a device of
    /// its own choice, which is put back.
    fn on_device<T>(
        &self,
        device: u16,
        work: impl FnOnce() -> Result<T, String>,
    ) -> Result<T, String> {
        let mut before = 0;
        // SAFETY: the first writes one integer, and the second checks its number.
        unsafe {
            self.check("hipGetDevice", (self.get_device)(&mut before))?;
            self.check("hipSetDevice", (self.set_device)(device.into()))?;
        }
        let outcome = work();
        // SAFETY: as above.
        let restored = self.check("hipSetDevice", unsafe { (self.set_device)(before) });
        outcome.and_then(|result| restored.map(|()| result))
    }

    /// Waits for every stream of this thread's device.
    fn wait(&self) -> Result<(), String> {
        // SAFETY: it takes nothing.
        self.check("hipDeviceSynchronize", unsafe { (self.synchronize)() })
    }

    /// Loads a code object. HIP finds its end from its headers, so the caller must have parsed those.
    pub(super) fn load_module(
        &'static self,
        device: u16,
        image: &[u8],
        version: u8,
    ) -> Result<Module, String> {
        let (mut handle, image) = (null_mut(), Box::<[u8]>::from(image));
        let with_remedy = |error| {
            format!(
                "{error}; the code object has version {version}, which this HIP may be too old \
                 for: use ROCm 6.3 or later, and set AMD_LOG_LEVEL=1 to have HIP print the cause"
            )
        };
        self.on_device(device, || {
            // SAFETY: the image is a whole ELF file, and the module keeps it.
            let status = unsafe { (self.load_module)(&mut handle, image.as_ptr().cast()) };
            self.check("hipModuleLoadData", status).map_err(with_remedy)
        })?;
        Ok(Module { library: self, device, handle: Shared::new(handle), _image: image })
    }

    /// Memory of `device` that holds `contents`.
    pub(super) fn upload(
        &'static self,
        device: u16,
        contents: &[u8],
    ) -> Result<Allocation, String> {
        let mut pointer = null_mut();
        // A kernel may read the whole of the last dword, and an empty buffer still needs an address.
        let size = contents.len().max(1).next_multiple_of(4);
        // SAFETY: it writes one pointer.
        let allocate = || self.check("hipMalloc", unsafe { (self.allocate)(&mut pointer, size) });
        self.on_device(device, allocate)?;
        let (pointer, len) = (Shared::new(pointer), contents.len());
        let allocation = Allocation { library: self, device, pointer, len, is_owned: true };
        allocation.write(0, contents).map(|()| allocation)
    }

    /// # Safety
    ///
    /// `len` bytes at `address` must be memory that `device` can reach, while the result is in use.
    pub(super) unsafe fn borrow(
        &'static self,
        device: u16,
        address: u64,
        len: usize,
    ) -> Allocation {
        Allocation {
            library: self,
            device,
            pointer: Shared(address as usize),
            len,
            is_owned: false,
        }
    }
}

/// A handle or an address of HIP's, which any thread may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Shared(usize);

impl Shared {
    fn new(handle: Handle) -> Shared {
        Shared(handle.expose_provenance())
    }

    fn get(self) -> Handle {
        ptr::with_exposed_provenance_mut(self.0)
    }
}

/// A queue of work on an AMD GPU: a `hipStream_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream(Shared);

impl Stream {
    /// The device's default stream.
    pub const DEFAULT: Stream = Stream(Shared(0));

    /// The stream with this handle.
    ///
    /// # Safety
    ///
    /// `handle` must be a `hipStream_t` that is alive at each launch on it.
    pub unsafe fn from_raw(handle: *mut c_void) -> Stream {
        Stream(Shared::new(handle))
    }
}

#[derive(Debug)]
pub(super) struct Module {
    library: &'static Library,
    device: u16,
    handle: Shared,
    /// HIP may read it at a kernel's first launch.
    _image: Box<[u8]>,
}

impl Module {
    /// Puts a kernel on `stream`, or else runs it to its end. HIP appends the hidden arguments to `arguments`.
    pub(super) fn run(
        &self,
        kernel: &str,
        [grid, block]: [[u32; 3]; 2],
        dynamic_lds_bytes: u32,
        arguments: &mut [u8],
        stream: Option<Stream>,
    ) -> Result<(), String> {
        let library = self.library;
        let name = CString::new(kernel).map_err(|_| "a kernel's name cannot hold a zero byte")?;
        let (mut function, mut size) = (null_mut(), arguments.len());
        let mut extra: [Handle; 5] = [
            ptr::without_provenance_mut(PARAM_BUFFER_POINTER),
            arguments.as_mut_ptr().cast(),
            ptr::without_provenance_mut(PARAM_BUFFER_SIZE),
            (&raw mut size).cast(),
            ptr::without_provenance_mut(PARAM_END),
        ];
        let ([x, y, z], [width, height, depth]) = (grid, block);
        let (Stream(queue), by_address) = (stream.unwrap_or(Stream::DEFAULT), null_mut());
        // SAFETY: the handles are alive, and HIP copies what `extra` points to before it returns.
        library.on_device(self.device, || unsafe {
            library.check(
                "hipModuleGetFunction",
                (library.function)(&mut function, self.handle.get(), name.as_ptr()),
            )?;
            let status = (library.launch)(
                function,
                x,
                y,
                z,
                width,
                height,
                depth,
                dynamic_lds_bytes,
                queue.get(),
                by_address,
                extra.as_mut_ptr(),
            );
            library.check("hipModuleLaunchKernel", status)?;
            if stream.is_none() { library.wait() } else { Ok(()) }
        })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        let library = self.library;
        // A device that has failed cannot unload anything, and the next call reports it.
        _ = library.on_device(self.device, || {
            library.wait()?;
            // SAFETY: the module is loaded, and no kernel of it is running.
            library.check("hipModuleUnload", unsafe { (library.unload_module)(self.handle.get()) })
        });
    }
}

/// Memory of one device.
#[derive(Debug)]
pub(crate) struct Allocation {
    library: &'static Library,
    device: u16,
    pointer: Shared,
    len: usize,
    is_owned: bool,
}

impl Allocation {
    pub(crate) fn device(&self) -> u16 {
        self.device
    }

    pub(crate) fn address(&self) -> u64 {
        self.pointer.0 as u64
    }

    pub(crate) fn read(&self, offset: usize, into: &mut [u8]) -> Result<(), String> {
        let from = self.at(offset, into.len());
        // SAFETY: both sides have that many bytes.
        unsafe { self.copy(into.as_mut_ptr().cast(), from, into.len(), DEVICE_TO_HOST) }
    }

    pub(crate) fn write(&self, offset: usize, bytes: &[u8]) -> Result<(), String> {
        let to = self.at(offset, bytes.len());
        // SAFETY: both sides have that many bytes.
        unsafe { self.copy(to, bytes.as_ptr().cast(), bytes.len(), HOST_TO_DEVICE) }
    }

    fn at(&self, offset: usize, len: usize) -> Handle {
        assert!(offset + len <= self.len, "an array lies within its allocation");
        self.pointer.get().wrapping_byte_add(offset)
    }

    /// `hipMemcpy` would not wait for a stream that is marked as non-blocking.
    ///
    /// # Safety
    ///
    /// Both sides must have `len` bytes.
    unsafe fn copy(
        &self,
        to: Handle,
        from: *const c_void,
        len: usize,
        direction: c_int,
    ) -> Result<(), String> {
        let library = self.library;
        library.on_device(self.device, || {
            library.wait()?;
            // SAFETY: the caller's promise.
            library.check("hipMemcpy", unsafe { (library.copy)(to, from, len, direction) })
        })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.is_owned {
            // SAFETY: the pointer came from `hipMalloc`, and is freed once. HIP waits for its users.
            unsafe { (self.library.free)(self.pointer.get()) };
        }
    }
}
