//! The choices that change what a kernel compiles to.

mod named;

pub(crate) use named::Named;

/// What the atomics of MLIR promise. Those of LLVM IR say so themselves.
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

/// Where a float product and a sum may be fused into one operation, which rounds once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FpContract {
    /// Where both have the flag `contract`.
    #[default]
    On,
    /// Everywhere, as Triton does by default.
    Fast,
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

/// A pass on the kernel IR. They run in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// Unrolls loops whose trip count is known.
    Unroll,
    /// Moves private arrays to registers.
    Promote,
    /// Bounds and narrows the counters of loops, and rotates loops.
    Induction,
    /// Moves loads that do not change out of loops.
    Hoist,
    /// Runs several iterations of a short loop in one trip.
    Batch,
    /// Rearranges the sums in addresses, so that neighbours and iterations share their work.
    Regroup,
    /// Replaces a load by the value that was last read or written there.
    Forward,
    /// Carries 8- and 16-bit integers through control flow as dwords.
    Pack,
}

impl Pass {
    pub(crate) const fn setting(self) -> wavelift_kir::Pass {
        match self {
            Pass::Unroll => wavelift_kir::Pass::Unroll,
            Pass::Promote => wavelift_kir::Pass::Promote,
            Pass::Induction => wavelift_kir::Pass::Induction,
            Pass::Hoist => wavelift_kir::Pass::Hoist,
            Pass::Batch => wavelift_kir::Pass::Batch,
            Pass::Regroup => wavelift_kir::Pass::Regroup,
            Pass::Forward => wavelift_kir::Pass::Forward,
            Pass::Pack => wavelift_kir::Pass::Pack,
        }
    }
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
    pub(crate) const fn setting(self) -> wavelift_from_mlir::MemrefAbi {
        match self {
            MemrefAbi::Auto => wavelift_from_mlir::MemrefAbi::Auto,
            MemrefAbi::Descriptor => wavelift_from_mlir::MemrefAbi::Descriptor,
        }
    }
}

/// The options that the compilers for AMD chips and for OpenCL share.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub(crate) atomics: Atomics,
    pub(crate) float_atomics: FloatAtomics,
    pub(crate) fp_contract: FpContract,
    pub(crate) memref_abi: MemrefAbi,
    pub(crate) explain: bool,
    pub(crate) cu_mode: bool,
    pub(crate) stack_bytes: Option<u32>,
    pub(crate) only: Option<String>,
    pub(crate) passes: wavelift_kir::Passes,
}

/// Their setters, for a type with a field `options`. A trait would have to be imported by every user.
macro_rules! option_setters {
    () => {
        /// Chooses what atomics promise.
        pub fn atomics(mut self, atomics: crate::Atomics) -> Self {
            self.options.atomics = atomics;
            self
        }

        /// Chooses whether float atomics may be single instructions.
        pub fn float_atomics(mut self, float_atomics: crate::FloatAtomics) -> Self {
            self.options.float_atomics = float_atomics;
            self
        }

        /// Chooses where products and sums may be fused.
        pub fn fp_contract(mut self, fp_contract: crate::FpContract) -> Self {
            self.options.fp_contract = fp_contract;
            self
        }

        /// Chooses how memrefs are passed.
        pub fn memref_abi(mut self, memref_abi: crate::MemrefAbi) -> Self {
            self.options.memref_abi = memref_abi;
            self
        }

        /// Asks for a remark on each atomic, each IEEE minimum or maximum and each emulated lane
        /// operation: what it became, and why.
        pub fn explain(mut self, explain: bool) -> Self {
            self.options.explain = explain;
            self
        }

        /// Leaves a pass out, to see what it does or whether it is at fault.
        pub fn disable_pass(mut self, pass: crate::Pass) -> Self {
            self.options.passes = self.options.passes.without(pass.setting());
            self
        }

        /// What [`kernel_ir`](Self::kernel_ir) gives when no pass after `pass` has run.
        pub fn kernel_ir_after(&self, source: &str, pass: crate::Pass) -> Result<String, Error> {
            let mut compiler = self.clone();
            compiler.options.passes = self.options.passes.up_to(pass.setting());
            compiler.kernel_ir(source)
        }

        /// Compiles only the kernel with this symbol. A file that lacks it is an error.
        pub fn only(mut self, kernel: &str) -> Self {
            self.options.only = Some(kernel.to_owned());
            self
        }
    };
}
pub(crate) use option_setters;
