//! The table of chips. A new chip is a new row.

use crate::feature::Feature::{self, *};
use crate::feature::Features;

/// The family of bit layouts and opcode numbers that a chip decodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// Vega and CDNA.
    Gfx9,
    /// RDNA2.
    Gfx10,
    /// RDNA3.
    Gfx11,
    /// RDNA4.
    Gfx12,
}

/// The arrangement of caches, which decides what a release and an acquire must do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CacheModel {
    /// An L1 for each compute unit, and a coherent L2.
    Gcn,
    /// As `Gcn`, but L2 is not coherent with the host.
    Cdna2,
    /// Several L2 caches in one device, and `sc0` and `sc1` bits that name a scope.
    Cdna3,
    /// An L0 for each compute unit and an L1 for each shader array.
    Rdna,
    /// As `Rdna`, with a scope field in each instruction.
    Rdna4,
}

/// The number of lanes in a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WaveSize {
    /// 32 lanes.
    Wave32,
    /// 64 lanes.
    Wave64,
}

impl WaveSize {
    /// 32 or 64.
    pub const fn lanes(self) -> u32 {
        match self {
            WaveSize::Wave32 => 32,
            WaveSize::Wave64 => 64,
        }
    }
}

/// One row of the table.
#[derive(Debug, PartialEq, Eq)]
pub struct Chip {
    /// LLVM's name, such as `gfx942`.
    pub name: &'static str,
    /// The `EF_AMDGPU_MACH` value in a code object's header.
    pub elf_machine: u8,
    /// How instructions are encoded.
    pub encoding: Encoding,
    /// How the caches are arranged.
    pub caches: CacheModel,
    /// The wave size that wavelift compiles for.
    pub wave_size: WaveSize,
    /// The scalar registers that a kernel can name, not counting `vcc`.
    pub sgprs: u32,
    /// The vector registers in each lane of one SIMD, which its waves share.
    pub vgpr_file: u32,
    /// A wave's share of that file is a multiple of this.
    pub vgpr_granule: u32,
    /// The most waves that one SIMD holds.
    pub max_waves: u32,
    /// The most LDS that one workgroup can have, in bytes.
    pub lds_bytes: u32,
    /// Everything else.
    pub features: Features,
}

impl Chip {
    /// Every chip.
    pub fn all() -> &'static [Chip] {
        CHIPS
    }

    /// The chip with this name.
    pub fn by_name(name: &str) -> Option<&'static Chip> {
        CHIPS.iter().find(|chip| chip.name == name)
    }

    /// The chip that a code object's header names.
    pub fn by_elf_machine(machine: u8) -> Option<&'static Chip> {
        CHIPS.iter().find(|chip| chip.elf_machine == machine)
    }

    /// Whether the chip has `feature`.
    pub const fn has(&self, feature: Feature) -> bool {
        self.features.contains(feature)
    }
}

static CHIPS: &[Chip] = &[GFX942, GFX1100];

const GFX942: Chip = Chip {
    name: "gfx942",
    elf_machine: 0x4c,
    encoding: Encoding::Gfx9,
    caches: CacheModel::Cdna3,
    wave_size: WaveSize::Wave64,
    sgprs: 102,
    vgpr_file: 512,
    vgpr_granule: 8,
    max_waves: 8,
    lds_bytes: 64 << 10,
    features: Features::NONE
        .with(&[Sdwa, DppBroadcast, FmacF32, FmaakF32, FmacF64, FmaMix, PackedF32, MovB64])
        .with(&[LshlAddU64, Agprs, UnifiedRegisters, AlignedVgprTuples])
        .with(&[AtomicAddF32NoReturn, AtomicAddF32, FlatAtomicAddF32, AtomicAddF64])
        .with(&[AtomicAddPkF16NoReturn, AtomicAddPkF16, AtomicAddPk16, AtomicMinMaxF64])
        .with(&[PackedThreadIds, ArchitectedScratch, ScratchWithoutAddress, BackOffBarrier])
        .with(&[Xnack, SramEcc, ManualWaitStates, ForwardingHazards]),
};

const GFX1100: Chip = Chip {
    name: "gfx1100",
    elf_machine: 0x41,
    encoding: Encoding::Gfx11,
    caches: CacheModel::Rdna,
    wave_size: WaveSize::Wave32,
    sgprs: 106,
    vgpr_file: 1536,
    vgpr_granule: 24,
    max_waves: 16,
    lds_bytes: 64 << 10,
    features: Features::NONE
        .with(&[DppRowMask, PermLane16, Vop3Literal, WideConstantBus, DualIssue, True16, DelayAlu])
        .with(&[FmacF32, FmaakF32, FmaMix])
        .with(&[AtomicAddF32NoReturn, AtomicAddF32, FlatAtomicAddF32, AtomicMinMaxF32])
        .with(&[PackedThreadIds, ArchitectedScratch, ScratchWithoutAddress, UserSgprInit16Bug])
        .with(&[StoreCounter, BackOffBarrier, WorkgroupProcessor, TransUseHazard]),
};
