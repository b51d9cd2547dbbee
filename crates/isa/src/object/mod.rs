//! Code objects: the ELF files that AMD's runtime loads.
//!
//! [`write()`] makes one from compiled [`Kernel`]s. [`CodeObject::parse`] reads one,
//! whoever built it.

mod descriptor;
mod elf;
mod kernel;
mod link;
mod metadata;
mod read;
mod value;
mod variables;
mod write;

pub(crate) use descriptor::DIRECTIVES;
pub use descriptor::{Descriptor, Registers};
pub(crate) use elf::{Image, Reference, Symbol};
pub use kernel::{
    Argument, ArgumentKind, DataDistance, EntryState, Kernel, Resources, Signature, SubnormalMode,
};
pub use link::link;
pub use read::{CodeObject, Function, LoadedKernel, ReadError, Segment};
pub(crate) use value::{Packer, Value};
pub use variables::{LoadedData, Relocation};
pub(crate) use write::pad;
pub use write::{WriteError, version, write};

/// A kernel's first instruction lies at a multiple of this.
pub const CODE_ALIGNMENT: usize = 256;
