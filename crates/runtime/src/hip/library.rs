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

    /// Makes `device` this thread's, and loads a code object onto it. HIP finds the object's end
    /// from its headers, so the caller must have parsed those.
    pub(super) fn load_module<'a>(
        &'a self,
        device: u16,
        image: &'a [u8],
        version: u8,
    ) -> Result<Module<'a>, String> {
        let mut handle = null_mut();
        let with_remedy = |error| {
            format!(
                "{error}; the code object has version {version}, which this HIP may be too old \
                 for: use ROCm 6.3 or later, and set AMD_LOG_LEVEL=1 to have HIP print the cause"
            )
        };
        // SAFETY: the image is a whole ELF file, and outlives the module.
        unsafe {
            self.check("hipSetDevice", (self.set_device)(device.into()))?;
            self.check("hipModuleLoadData", (self.load_module)(&mut handle, image.as_ptr().cast()))
                .map_err(with_remedy)?;
        }
        Ok(Module { library: self, handle })
    }

    /// Device memory that holds `contents`.
    pub(super) fn upload(&self, contents: &[u8]) -> Result<Memory<'_>, String> {
        let mut pointer = null_mut();
        // A kernel may read the whole of the last dword, and an empty buffer still needs an address.
        let size = contents.len().max(1).next_multiple_of(4);
        // SAFETY: it writes one pointer.
        self.check("hipMalloc", unsafe { (self.allocate)(&mut pointer, size) })?;
        let memory = Memory { library: self, pointer, len: contents.len() };
        // SAFETY: both sides have `len` bytes.
        self.check("hipMemcpy", unsafe {
            (self.copy)(pointer, contents.as_ptr().cast(), memory.len, HOST_TO_DEVICE)
        })?;
        Ok(memory)
    }
}

pub(super) struct Module<'a> {
    library: &'a Library,
    handle: Handle,
}

impl Module<'_> {
    /// Runs a kernel to its end. HIP appends the hidden arguments to `arguments`.
    pub(super) fn run(
        &self,
        kernel: &str,
        [grid, block]: [[u32; 3]; 2],
        dynamic_lds_bytes: u32,
        arguments: &mut [u8],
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
        // SAFETY: the handles are alive, and all that `extra` points to lasts until the kernel ends.
        unsafe {
            library.check(
                "hipModuleGetFunction",
                (library.function)(&mut function, self.handle, name.as_ptr()),
            )?;
            let (stream, by_address) = (null_mut(), null_mut());
            let status = (library.launch)(
                function,
                x,
                y,
                z,
                width,
                height,
                depth,
                dynamic_lds_bytes,
                stream,
                by_address,
                extra.as_mut_ptr(),
            );
            library.check("hipModuleLaunchKernel", status)?;
            library.check("hipDeviceSynchronize", (library.synchronize)())
        }
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: the module is loaded, and no kernel of it is running.
        unsafe { (self.library.unload_module)(self.handle) };
    }
}

pub(super) struct Memory<'a> {
    library: &'a Library,
    pointer: Handle,
    len: usize,
}

impl Memory<'_> {
    pub(super) fn address(&self) -> u64 {
        self.pointer.addr() as u64
    }

    pub(super) fn download(&self, into: &mut [u8]) -> Result<(), String> {
        let len = self.len.min(into.len());
        // SAFETY: both sides have `len` bytes.
        self.library.check("hipMemcpy", unsafe {
            (self.library.copy)(into.as_mut_ptr().cast(), self.pointer, len, DEVICE_TO_HOST)
        })
    }
}

impl Drop for Memory<'_> {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `hipMalloc`, and is freed once.
        unsafe { (self.library.free)(self.pointer) };
    }
}
