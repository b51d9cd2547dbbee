//! The terms in which accesses and atomics are described.

mod plan;

use std::fmt;

pub(crate) use plan::missing_instruction;
pub use plan::{AtomicPlan, AtomicQuery, LoopReason};

use crate::settings::Atomics;

/// Where an access goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Device memory, by address.
    Global,
    /// Device memory, through a descriptor that can check bounds.
    Buffer,
    /// Global, workgroup or private memory, by the aperture that the address lies in. It has only
    /// loads and stores.
    Flat,
    /// The memory that a workgroup shares: LDS.
    Workgroup,
    /// One thread's own memory.
    Private,
    /// The tables that come with a kernel, which are only read.
    Constant,
}

/// The threads that an access or a fence is coherent with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    /// None but its own: a plain access.
    Thread,
    /// Those of its wave. That asks nothing of the caches, but the access is not a plain one.
    Wave,
    /// Those of its workgroup.
    Workgroup,
    /// Those of its device.
    Device,
    /// The host and other devices too.
    System,
}

macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$each:meta])* $variant:ident $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$each])* $variant,)* }

        impl $name {
            /// All of them.
            pub const ALL: &[$name] = &[$($name::$variant,)*];
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $($name::$variant => $text,)* })
            }
        }
    };
}

named! {
    /// What an atomic makes of the old value and its operand.
    AtomicKind {
        /// The operand.
        Exchange "exchange",
        /// The sum.
        Add "add",
        /// The product.
        Mul "mul",
        /// The bits of both.
        And "and",
        /// The bits of either.
        Or "or",
        /// The bits that differ.
        Xor "xor",
        /// The inverse of `And`.
        Nand "nand",
        /// One more, or 0 if the old value is at least the operand, as unsigned.
        Increment "uinc_wrap",
        /// One less, or the operand if the old value is 0 or above it.
        Decrement "udec_wrap",
        /// The unsigned difference, or the old value if that would wrap.
        SubIfEnough "usub_cond",
        /// The unsigned difference, or 0 if that would wrap.
        SubSaturating "usub_sat",
        /// The signed minimum.
        SMin "smin",
        /// The signed maximum.
        SMax "smax",
        /// The unsigned minimum.
        UMin "umin",
        /// The unsigned maximum.
        UMax "umax",
        /// The float minimum, to which a quiet NaN loses.
        MinNum "minnum",
        /// The float maximum, to which a quiet NaN loses.
        MaxNum "maxnum",
        /// The float minimum that propagates NaN.
        Minimum "minimum",
        /// The float maximum that propagates NaN.
        Maximum "maximum",
    }
}

named! {
    /// What an atomic updates.
    AtomicType {
        /// An 8-bit integer.
        I8 "i8",
        /// A 16-bit integer.
        I16 "i16",
        /// A 32-bit integer.
        I32 "i32",
        /// A 64-bit integer.
        I64 "i64",
        /// A half-precision float.
        F16 "f16",
        /// A bfloat16.
        Bf16 "bf16",
        /// A single-precision float.
        F32 "f32",
        /// A double-precision float.
        F64 "f64",
        /// Two f16.
        F16x2 "v2f16",
        /// Two bfloat16.
        Bf16x2 "v2bf16",
    }
}

impl AtomicKind {
    /// Whether it picks one of its two values, so that it often changes nothing.
    pub const fn is_min_or_max(self) -> bool {
        use AtomicKind::*;
        matches!(self, SMin | SMax | UMin | UMax | MinNum | MaxNum | Minimum | Maximum)
    }

    /// Whether it has a meaning for `ty`.
    pub const fn applies_to(self, ty: AtomicType) -> bool {
        use AtomicKind::*;
        match self {
            Exchange | Add | Mul => true,
            MinNum | MaxNum | Minimum | Maximum => ty.is_float(),
            _ => !ty.is_float(),
        }
    }
}

impl AtomicType {
    /// Whether it holds floats.
    pub const fn is_float(self) -> bool {
        !matches!(self, AtomicType::I8 | AtomicType::I16 | AtomicType::I32 | AtomicType::I64)
    }

    const fn is_narrow(self) -> bool {
        matches!(self, AtomicType::I8 | AtomicType::I16 | AtomicType::F16 | AtomicType::Bf16)
    }
}

/// What an atomic may take for granted about the memory that it updates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assumptions {
    /// What `--atomics` says, for input that says nothing itself.
    Setting(Atomics),
    /// What the metadata of an `atomicrmw` says.
    Metadata {
        /// `!amdgpu.no.fine.grained.memory`.
        no_fine_grained_memory: bool,
        /// `!amdgpu.no.remote.memory`.
        no_remote_memory: bool,
        /// `!amdgpu.ignore.denormal.mode`, or a kernel that flushes f32 subnormals.
        may_flush: bool,
    },
    /// That the hardware's instruction will do, because the input names it.
    Instruction,
}

impl Assumptions {
    /// An `atomicrmw` without metadata.
    pub const NONE: Assumptions = Assumptions::Metadata {
        no_fine_grained_memory: false,
        no_remote_memory: false,
        may_flush: false,
    };

    /// Whether a loop may leave out a write that changes nothing, which a release would need.
    pub const fn allow_skipped_writes(self) -> bool {
        matches!(self, Assumptions::Setting(Atomics::Relaxed))
    }

    /// Whether an f32 sum may flush subnormals.
    pub const fn allow_flushing(self) -> bool {
        use Assumptions::*;
        matches!(self, Setting(Atomics::Relaxed) | Metadata { may_flush: true, .. } | Instruction)
    }
}

impl Default for Assumptions {
    fn default() -> Assumptions {
        Assumptions::NONE
    }
}
