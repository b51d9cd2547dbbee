//! Whether an atomic is one instruction or a compare-and-swap loop, and why.

use std::fmt;

use crate::chip::Chip;
use crate::feature::Feature;
use crate::settings::{Atomics, FloatAtomics, Settings};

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

/// One atomic, as far as the choice of its code goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AtomicQuery {
    /// What it computes.
    pub kind: AtomicKind,
    /// On what.
    pub ty: AtomicType,
    /// Where.
    pub space: Space,
    /// Whether the old value is used.
    pub result_used: bool,
    /// Who must see it as indivisible.
    pub scope: Scope,
    /// What it takes for granted.
    pub assumptions: Assumptions,
}

impl AtomicQuery {
    /// An atomic of MLIR under a value of `--atomics`.
    pub const fn under(
        atomics: Atomics,
        (kind, ty): (AtomicKind, AtomicType),
        space: Space,
        result_used: bool,
    ) -> AtomicQuery {
        let (scope, assumptions) = (atomics.scope(space), Assumptions::Setting(atomics));
        AtomicQuery { kind, ty, space, result_used, scope, assumptions }
    }

    const fn computes_floats(self) -> bool {
        self.ty.is_float() && !matches!(self.kind, AtomicKind::Exchange)
    }
}

/// What an atomic becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicPlan {
    /// One instruction.
    Native,
    /// A compare-and-swap loop.
    Loop(LoopReason),
}

/// Why an atomic is a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LoopReason {
    /// No chip has an instruction for this kind and type.
    NoInstruction,
    /// Atomic instructions update 32 or 64 bits.
    Narrow,
    /// The instructions ignore a NaN, which this kind must keep.
    PropagatesNan,
    /// Other chips have the instruction.
    Lacks(Feature),
    /// The chip's instruction cannot return the old value.
    ResultUsed,
    /// The chip's instruction flushes subnormals.
    FlushesSubnormals,
    /// The instruction may be lost on fine-grained host or peer memory.
    FineGrainedMemory,
    /// Only compare-and-swap is reliable on this chip.
    UnreliableChip,
    /// `--float-atomics` asked for loops.
    Requested,
}

impl LoopReason {
    /// The end of a sentence that starts "this atomic is a loop because".
    pub fn cause(self, chip: &Chip) -> String {
        let chip = chip.name;
        match self {
            Self::NoInstruction => "no chip has an instruction for it".into(),
            Self::Narrow => "atomic instructions update 32 or 64 bits".into(),
            Self::PropagatesNan => "the instructions ignore a NaN, which it must keep".into(),
            Self::Lacks(feature) => format!("{chip} lacks `{}`", feature.name()),
            Self::ResultUsed => format!("the instruction of {chip} cannot return the old value"),
            Self::FlushesSubnormals => format!("the instruction of {chip} flushes subnormals"),
            Self::FineGrainedMemory => {
                "the instruction can be lost on fine-grained host or peer memory".into()
            }
            Self::UnreliableChip => {
                format!("outside LDS, only compare-and-swap is reliable on {chip}")
            }
            Self::Requested => "`--float-atomics` asks for loops".into(),
        }
    }

    /// What would remove this reason for `atomic`, if anything would.
    pub fn remedy(self, chip: &Chip, atomic: AtomicQuery) -> Option<String> {
        let is_from_llvm = !matches!(atomic.assumptions, Assumptions::Setting(_));
        Some(match self {
            Self::PropagatesNan if is_from_llvm => {
                "`fmin` or `fmax` could use an instruction, if NaN cannot occur".into()
            }
            Self::FlushesSubnormals | Self::FineGrainedMemory if is_from_llvm => {
                format!("{} would allow it, if that is true", missing_metadata(chip, atomic))
            }
            Self::NoInstruction => return None,
            Self::Narrow => "a 32-bit element could use an instruction".into(),
            Self::PropagatesNan => {
                "`minnumf` or `maxnumf` could use an instruction, if NaN cannot occur".into()
            }
            Self::Lacks(feature) => {
                let chips = Chip::all().iter().filter(|chip| chip.has(feature));
                let names: Vec<&str> = chips.map(|chip| chip.name).collect();
                format!("these chips have it: {}", names.join(", "))
            }
            Self::ResultUsed => "leaving the result unused would allow it".into(),
            Self::FlushesSubnormals => "`--atomics=relaxed` would allow it".into(),
            Self::FineGrainedMemory => {
                "`--atomics=device` would allow it, if the memory is the device's own".into()
            }
            Self::UnreliableChip => "gfx942 has the same instructions without the fault".into(),
            Self::Requested => "`--float-atomics=auto` would allow it".into(),
        })
    }
}

impl Settings {
    /// The code for `atomic`. Of several reasons for a loop, it gives the hardest to remove.
    pub fn plan_atomic(&self, atomic: AtomicQuery) -> AtomicPlan {
        let chip = self.target.chip;
        let reason = missing_instruction(chip, atomic).or_else(|| self.objection(atomic));
        reason.map_or(AtomicPlan::Native, AtomicPlan::Loop)
    }

    /// Why an instruction that exists must not be used.
    fn objection(&self, atomic: AtomicQuery) -> Option<LoopReason> {
        let chip = self.target.chip;
        if atomic.space != Space::Workgroup {
            if chip.has(Feature::AtomicsNeedCas) {
                return Some(LoopReason::UnreliableChip);
            }
            if flushes_unasked(chip, atomic) {
                return Some(LoopReason::FlushesSubnormals);
            }
            if may_be_lost(chip, atomic) {
                return Some(LoopReason::FineGrainedMemory);
            }
        }
        let wants_loops =
            matches!(self.float_atomics, FloatAtomics::Emulated | FloatAtomics::Inline);
        (atomic.computes_floats() && wants_loops).then_some(LoopReason::Requested)
    }
}

fn flushes_unasked(chip: &Chip, atomic: AtomicQuery) -> bool {
    (atomic.kind, atomic.ty) == (AtomicKind::Add, AtomicType::F32)
        && chip.has(Feature::AtomicAddF32Flushes)
        && !atomic.assumptions.allow_flushing()
}

/// Whether the instruction could meet memory on which it has no effect.
fn may_be_lost(chip: &Chip, atomic: AtomicQuery) -> bool {
    // PCIe carries only the integer add, exchange and compare-and-swap.
    if !atomic.computes_floats() && matches!(atomic.kind, AtomicKind::Add | AtomicKind::Exchange) {
        return false;
    }
    match atomic.assumptions {
        Assumptions::Setting(atomics) => atomics == Atomics::System,
        Assumptions::Instruction => false,
        Assumptions::Metadata { no_fine_grained_memory, no_remote_memory, .. } => {
            let reaches_any = chip.has(Feature::FineGrainedAtomics) && atomic.scope < Scope::System;
            let is_near = no_remote_memory && works_on_own_memory(chip, atomic);
            !(no_fine_grained_memory || reaches_any || is_near)
        }
    }
}

/// Whether the instruction works on all of the device's own memory, fine-grained too.
fn works_on_own_memory(chip: &Chip, atomic: AtomicQuery) -> bool {
    !atomic.computes_floats() || chip.has(Feature::FineGrainedAtomics)
}

/// The least metadata that makes the instruction safe.
fn missing_metadata(chip: &Chip, atomic: AtomicQuery) -> String {
    let memory = match works_on_own_memory(chip, atomic) {
        true => "`!amdgpu.no.remote.memory` or `!amdgpu.no.fine.grained.memory`",
        false => "`!amdgpu.no.fine.grained.memory`",
    };
    let needed = [
        may_be_lost(chip, atomic).then_some(memory),
        flushes_unasked(chip, atomic).then_some("`!amdgpu.ignore.denormal.mode`"),
    ];
    Vec::from_iter(needed.into_iter().flatten()).join(" with ")
}

pub(crate) fn missing_instruction(chip: &Chip, atomic: AtomicQuery) -> Option<LoopReason> {
    use {AtomicKind::*, AtomicType::*, Feature::*};
    let AtomicQuery { kind, ty, space, result_used, .. } = atomic;
    let needs = |feature| (!chip.has(feature)).then_some(LoopReason::Lacks(feature));
    let needs_either = |silent, returning| match (chip.has(silent), chip.has(returning)) {
        (_, true) => None,
        (true, false) => result_used.then_some(LoopReason::ResultUsed),
        (false, false) => Some(LoopReason::Lacks(returning)),
    };
    match (kind, ty, space) {
        (Mul | Nand, ..) | (SubIfEnough | SubSaturating, I64, _) => Some(LoopReason::NoInstruction),
        _ if ty.is_narrow() => Some(LoopReason::Narrow),
        (SubSaturating, _, Space::Global | Space::Buffer) => needs(AtomicSubClamp),
        (SubIfEnough | SubSaturating, ..) => needs(AtomicCondSub),
        (Exchange, ..) | (_, I32 | I64, _) => None,
        (Minimum | Maximum, ..) => Some(LoopReason::PropagatesNan),
        (Add, F32, Space::Workgroup) | (MinNum | MaxNum, F32 | F64, Space::Workgroup) => None,
        (Add, F32, _) => needs_either(AtomicAddF32NoReturn, AtomicAddF32),
        (Add, F64, _) => needs(AtomicAddF64),
        (Add, F16x2, Space::Global | Space::Buffer) => {
            needs_either(AtomicAddPkF16NoReturn, AtomicAddPkF16)
        }
        (Add, Bf16x2, Space::Buffer) => needs(BufferAtomicAddPkBf16),
        (Add, F16x2 | Bf16x2, _) => needs(AtomicAddPk16),
        (MinNum | MaxNum, F32, _) => needs(AtomicMinMaxF32),
        (MinNum | MaxNum, F64, _) => needs(AtomicMinMaxF64),
        _ => Some(LoopReason::NoInstruction),
    }
}
