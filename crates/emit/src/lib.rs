//! From `kir` to the formats that other compilers read.
//!
//! For OpenCL, `portable` first rebuilds each kernel from what the device has. The writers of
//! SPIR-V and of OpenCL C then only spell the result.

pub mod llvm;
pub mod opencl;
mod opencl_c;
mod portable;
mod spirv;
