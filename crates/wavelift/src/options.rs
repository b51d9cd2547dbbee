//! The choices that change what a kernel compiles to.

/// What atomics promise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Atomics {
    /// Acquire-release across the device, on its own coarse-grained memory, as HIP assumes.
    #[default]
    Device,
    /// Acquire-release across the system, on any memory: fine-grained host and peer memory too.
    System,
    /// As `Device`, but with no ordering, and an f32 add may flush subnormals.
    Relaxed,
}

/// Whether float atomics may be single instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FloatAtomics {
    /// Wherever the chip has the instruction and [`Atomics`] makes it safe.
    #[default]
    Auto,
    /// As `Auto`, with a warning for each that stays a compare-and-swap loop. On an OpenCL
    /// device that lacks the operation it is an error.
    Native,
    /// Never. On OpenCL the loops are in a library that is linked in.
    Emulated,
    /// Never, and with no link step. On AMD chips this is the same as `Emulated`.
    Inline,
}

/// How memrefs are passed to a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemrefAbi {
    /// As bare pointers if all of the kernel's memrefs have a static shape and the identity layout,
    /// and otherwise as `Descriptor`.
    #[default]
    Auto,
    /// As MLIR's expanded descriptors: two pointers, an offset, sizes and strides.
    Descriptor,
}

impl Atomics {
    pub(crate) const fn setting(self) -> wavelift_target::Atomics {
        match self {
            Atomics::Device => wavelift_target::Atomics::Device,
            Atomics::System => wavelift_target::Atomics::System,
            Atomics::Relaxed => wavelift_target::Atomics::Relaxed,
        }
    }
}

impl FloatAtomics {
    pub(crate) const fn setting(self) -> wavelift_target::FloatAtomics {
        match self {
            FloatAtomics::Auto => wavelift_target::FloatAtomics::Auto,
            FloatAtomics::Native => wavelift_target::FloatAtomics::Native,
            FloatAtomics::Emulated => wavelift_target::FloatAtomics::Emulated,
            FloatAtomics::Inline => wavelift_target::FloatAtomics::Inline,
        }
    }
}

impl MemrefAbi {
    pub(crate) const fn setting(self) -> wavelift_kir::MemrefAbi {
        match self {
            MemrefAbi::Auto => wavelift_kir::MemrefAbi::Auto,
            MemrefAbi::Descriptor => wavelift_kir::MemrefAbi::Descriptor,
        }
    }
}
