//! The C interface. cbindgen makes `include/wavelift.h` of this crate, comments included.
//!
//! | module | job |
//! |---|---|
//! | `compiler` | options, and the call that compiles |
//! | `result` | what a compilation gives back, and the functions that read it |

#![allow(unsafe_code, reason = "this crate is the boundary to C")]

mod compiler;
mod result;

use std::ffi::c_char;

pub use compiler::*;
pub use result::*;

/// The version of the library, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn wavelift_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
