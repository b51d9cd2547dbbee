//! Whether an atomic is one instruction or a compare-and-swap loop, and why.

use super::{Assumptions, AtomicKind, AtomicType, Scope, Space};
use crate::chip::Chip;
use crate::feature::Feature;
use crate::settings::{Atomics, FloatAtomics, Settings};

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
