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

impl Encoding {
    /// All of them, the oldest first.
    pub const ALL: [Encoding; 4] =
        [Encoding::Gfx9, Encoding::Gfx10, Encoding::Gfx11, Encoding::Gfx12];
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

/// What a kernel takes of the resources that limit occupancy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Vector registers. Where the file is unified, accumulation registers too.
    pub vgprs: u32,
    /// Numbered scalar registers, without [`Chip::reserved_sgprs`].
    pub sgprs: u32,
    /// LDS for each workgroup.
    pub lds_bytes: u32,
    /// The most threads in a workgroup.
    pub workgroup_size: u32,
}

/// One row of the table.
#[derive(Clone, Debug, PartialEq, Eq)]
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
    /// Every chip that wavelift compiles for.
    pub fn all() -> &'static [Chip] {
        CHIPS
    }

    /// The chips that wavelift knows, but has no back end for. No other function returns them, and
    /// their `encoding` is only the nearest one.
    pub fn without_back_end() -> &'static [Chip] {
        WITHOUT_BACK_END
    }

    /// The chip or the generic target with this name.
    pub fn by_name(name: &str) -> Option<&'static Chip> {
        CHIPS.iter().chain(Chip::generic()).find(|chip| chip.name == name)
    }

    /// The chip that a code object's header names.
    pub fn by_elf_machine(machine: u8) -> Option<&'static Chip> {
        CHIPS.iter().chain(Chip::generic()).find(|chip| chip.elf_machine == machine)
    }

    /// Whether the chip has `feature`.
    pub const fn has(&self, feature: Feature) -> bool {
        self.features.contains(feature)
    }

    /// The SGPRs above a kernel's own that its waves are given too: `vcc`, and on gfx9 the
    /// registers for page-fault replay and the scratch base.
    pub const fn reserved_sgprs(&self) -> u32 {
        if self.has(CountedSgprs) { 6 } else { 2 }
    }

    /// The most workgroups along each axis. Where the ids of y and z share a register, each has half.
    pub const fn max_grid(&self) -> [u32; 3] {
        let y_and_z = if self.has(WorkgroupIdsInTtmp) { 0xffff } else { u32::MAX };
        [u32::MAX, y_and_z, y_and_z]
    }

    /// Whether one instruction can copy so many bytes for each lane from memory to LDS.
    pub const fn copies_to_lds(&self, bytes: u32) -> bool {
        match bytes {
            1 | 2 | 4 => self.has(LdsCopies),
            12 | 16 => self.has(WideLdsCopies),
            _ => false,
        }
    }

    /// How far beyond an instruction hardware may fetch.
    pub const fn prefetched_bytes(&self) -> u32 {
        match self.encoding {
            Encoding::Gfx9 if self.has(UnifiedRegisters) => 16 * 64,
            Encoding::Gfx9 => 0,
            Encoding::Gfx10 => 3 * 64,
            Encoding::Gfx11 | Encoding::Gfx12 => 3 * 128,
        }
    }

    /// The most vector registers that each wave can have if one SIMD is to hold `waves`. Where
    /// the file is unified, this counts accumulation registers too.
    pub fn max_vgprs(&self, waves: u32) -> u32 {
        let addressable = if self.has(UnifiedRegisters) { 512 } else { 256 };
        let share = self.vgpr_file / waves.clamp(1, self.max_waves);
        (share - share % self.vgpr_granule).min(addressable)
    }

    /// How many waves of a kernel one SIMD can hold.
    pub fn occupancy(&self, usage: Usage) -> u32 {
        // A compute unit of gfx9 and a workgroup processor of RDNA both have four SIMDs.
        const SIMDS: u32 = 4;
        let by_vgprs = self.vgpr_file / usage.vgprs.max(1).next_multiple_of(self.vgpr_granule);
        let by_sgprs = match self.encoding {
            Encoding::Gfx9 => 800 / (usage.sgprs + self.reserved_sgprs()),
            _ => self.max_waves,
        };
        let lds = self.lds_bytes << u32::from(self.has(WorkgroupProcessor));
        let waves_in_group = usage.workgroup_size.div_ceil(self.wave_size.lanes());
        let by_lds = lds
            .checked_div(usage.lds_bytes)
            .map_or(self.max_waves, |groups| groups.saturating_mul(waves_in_group).div_ceil(SIMDS));
        self.max_waves.min(by_vgprs).min(by_sgprs).min(by_lds)
    }
}

impl Chip {
    /// A sibling: the same row under another name.
    const fn named(self, name: &'static str, elf_machine: u8) -> Chip {
        Chip { name, elf_machine, ..self }
    }

    const fn with(self, features: &[Feature]) -> Chip {
        Chip { features: self.features.with(features), ..self }
    }

    const fn without(self, features: &[Feature]) -> Chip {
        Chip { features: self.features.without(features), ..self }
    }

    /// The smaller chips of RDNA3 have two thirds of the registers.
    const fn with_small_register_file(self) -> Chip {
        Chip { vgpr_file: 1024, vgpr_granule: 16, ..self }
    }
}

pub(crate) static CHIPS: &[Chip] = &[
    GFX900,
    GFX900.named("gfx902", 0x2d),
    GFX900.named("gfx904", 0x2e).with(&[FmaMix]).without(&[MadMix]),
    GFX906,
    GFX908,
    GFX900.named("gfx909", 0x31),
    GFX90A,
    GFX900.named("gfx90c", 0x32),
    GFX942.named("gfx940", 0x40).with(&[WriteThroughStores]),
    GFX942.named("gfx941", 0x4b).with(&[WriteThroughStores, AtomicsNeedCas]),
    GFX942,
    GFX950,
    GFX1030,
    GFX1030.named("gfx1031", 0x37),
    GFX1030.named("gfx1032", 0x38),
    GFX1030.named("gfx1033", 0x39),
    GFX1030.named("gfx1034", 0x3e),
    GFX1030.named("gfx1035", 0x3d),
    GFX1030.named("gfx1036", 0x45),
    GFX1100,
    GFX1100.named("gfx1101", 0x46).without(&[UserSgprInit16Bug]),
    GFX1100.named("gfx1102", 0x47).with_small_register_file(),
    GFX1100.named("gfx1103", 0x44).with_small_register_file().without(&[UserSgprInit16Bug]),
    GFX1151.named("gfx1150", 0x43).with_small_register_file(),
    GFX1151,
    GFX1151.named("gfx1152", 0x55).with_small_register_file(),
    GFX1151.named("gfx1153", 0x58).with_small_register_file(),
    GFX1200,
    GFX1200.named("gfx1201", 0x4e),
];

static WITHOUT_BACK_END: &[Chip] = &[
    GFX900.named("gfx803", 0x2a).without(&[Xnack]),
    Chip { vgpr_granule: 8, max_waves: 20, ..GFX1030.named("gfx1010", 0x33) }
        .with(&[MadMacF32, Xnack])
        .without(&[Dot, DotAccumulate, ScratchWithoutAddress, AtomicSubClamp]),
    Chip { lds_bytes: 320 << 10, ..GFX1200.named("gfx1250", 0x49) }
        .with_small_register_file()
        .with(&[AtomicAddF64, AtomicMinMaxF64, Minimum3PkF16, Xnack, SramEcc, WideBuffers])
        .with(&[FmacF64, PackedF32, MovB64, LshlAddU64, BitOp3, AlignedVgprTuples])
        .without(&[WorkgroupProcessor, Dot, DotBf16, SystemStoreHazard]),
];

const GFX900: Chip = Chip {
    name: "gfx900",
    elf_machine: 0x2c,
    encoding: Encoding::Gfx9,
    caches: CacheModel::Gcn,
    wave_size: WaveSize::Wave64,
    sgprs: 102,
    vgpr_file: 256,
    vgpr_granule: 4,
    max_waves: 10,
    lds_bytes: 64 << 10,
    features: Features::NONE
        .with(&[Sdwa, DppBroadcast, MadMacF32, MadMix, Xnack, ManualWaitStates])
        .with(&[CountedSgprs, NegativeScratchOffsetBug, LdsCopies]),
};

const GFX906: Chip =
    GFX900.named("gfx906", 0x2f).with(&[FmaMix, FmacF32, Xnor, Dot, SramEcc]).without(&[MadMix]);

const GFX908: Chip = GFX906
    .named("gfx908", 0x30)
    .with(&[Agprs, DotAccumulate, Mfma, SumsOnlyInAgprs])
    .with(&[AtomicAddF32NoReturn, AtomicAddF32Flushes, AtomicAddPkF16NoReturn]);

const GFX90A: Chip = Chip {
    caches: CacheModel::Cdna2,
    vgpr_file: 512,
    vgpr_granule: 8,
    max_waves: 8,
    ..GFX908.named("gfx90a", 0x3f)
}
.with(&[Dpp64, FmacF64, PackedF32, UnifiedRegisters, AlignedVgprTuples])
.with(&[AtomicAddF32, AtomicAddF64, AtomicAddPkF16, AtomicMinMaxF64])
.with(&[Mfma2, PackedThreadIds, BackOffBarrier, L2Control, ShiftLastRegisterBug])
.without(&[SumsOnlyInAgprs]);

const GFX942: Chip = Chip { caches: CacheModel::Cdna3, ..GFX90A.named("gfx942", 0x4c) }
    .with(&[CacheSwizzle])
    .with(&[FmaakF32, MovB64, LshlAddU64, FlatAtomicAddF32, AtomicAddPk16, ForwardingHazards])
    .with(&[ArchitectedScratch, ScratchWithoutAddress, ScratchTwoAddresses, ScopeBits])
    .with(&[Mfma3, DotWholeOperands, FineGrainedAtomics, OffsetStoreHazard])
    .with(&[Float8, FnuzFloat8, Xf32Products, ByteConversionBug])
    .without(&[MadMacF32, AtomicAddF32Flushes]);

const GFX950: Chip = Chip { lds_bytes: 160 << 10, ..GFX942.named("gfx950", 0x4f) }
    .with(&[ScaledConversions])
    .without(&[FnuzFloat8, Xf32Products, ByteConversionBug])
    .with(&[Mfma4, Minimum3F32, Minimum3PkF16, BufferAtomicAddPkBf16, PackedSelectBug])
    .with(&[WideLdsCopies, TransposingLoads])
    .with(&[BitOp3, PermLaneSwap, DotBf16, Bf16Conversions, PackingConversions]);

const GFX1030: Chip = Chip {
    name: "gfx1030",
    elf_machine: 0x36,
    encoding: Encoding::Gfx10,
    caches: CacheModel::Rdna,
    wave_size: WaveSize::Wave32,
    sgprs: 106,
    vgpr_file: 1024,
    vgpr_granule: 16,
    max_waves: 16,
    lds_bytes: 64 << 10,
    features: Features::NONE
        .with(&[Sdwa, DppRowMask, PermLane16, Vop3Literal, WideConstantBus])
        .with(&[FmacF32, FmaakF32, FmaMix, Xnor, Dot, DotAccumulate])
        .with(&[AtomicMinMaxF32, AtomicMinMaxF64, AtomicSubClamp, L1BypassBit])
        .with(&[ScratchWithoutAddress, StoreCounter, BackOffBarrier, WorkgroupProcessor])
        .with(&[CmpxPermlaneHazard, LdsCopies]),
};

const GFX1100: Chip = Chip {
    encoding: Encoding::Gfx11,
    vgpr_file: 1536,
    vgpr_granule: 24,
    ..GFX1030.named("gfx1100", 0x41)
}
.with(&[DualIssue, Vop3Dpp, True16, HalfRegisterNames, DelayAlu, DotBf16, Wmma])
.with(&[AtomicAddF32NoReturn, AtomicAddF32, FlatAtomicAddF32])
.with(&[PackedThreadIds, ArchitectedScratch, ScratchTwoAddresses, DualParityHazard])
.with(&[UserSgprInit16Bug, IgnoredTrapBug, TransUseHazard, MadOverlapBug, ClausesByAccess])
.without(&[Sdwa, AtomicMinMaxF64, L1BypassBit, LdsCopies]);

const GFX1151: Chip = GFX1100
    .named("gfx1151", 0x4a)
    .with(&[ScalarFloat, DppScalarSource])
    .without(&[UserSgprInit16Bug, IgnoredTrapBug, TransUseHazard, MadOverlapBug]);

const GFX1200: Chip =
    Chip { encoding: Encoding::Gfx12, caches: CacheModel::Rdna4, ..GFX1151.named("gfx1200", 0x48) }
        .with(&[Minimum2, Minimum3F32, Minimum3F16, AtomicCondSub, FineGrainedAtomics])
        .with(&[AtomicAddPkF16NoReturn, AtomicAddPkF16, AtomicAddPk16, BufferAtomicAddPkBf16])
        .with(&[WorkgroupIdsInTtmp, SplitCounters, SplitBarrier, SgprReadHazard])
        .with(&[UnorderedLoadResults, StateReadHazard, OrderedDualIssue, WideCycleCounter])
        .with(&[SystemStoreHazard, LateInvalidation, Float8])
        .without(&[HalfRegisterNames, DualParityHazard]);
