//! Reads a kernel descriptor as the command processor does.
//!
//! The bit fields are spelt out here, apart from the code that writes them, so that a mistake in
//! one does not hide in the other.

use wavelift_target::{Chip, Feature, TargetId, WaveSize};

use crate::alu::Mode;
use crate::fault::{Fault, fault};
use crate::generation::Generation;

/// The stack that HIP gives each thread of a kernel that cannot bound its own.
const DYNAMIC_STACK_BYTES: u32 = 1024;
/// The most private memory that a lane can have.
const MAX_SCRATCH_BYTES: u32 = 256 << 10;

/// A value that the command processor can put in the first scalar registers, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UserValue {
    ScratchDescriptor,
    DispatchPacket,
    Queue,
    Arguments,
    DispatchId,
    ScratchBase,
    ScratchSize,
}

impl UserValue {
    const ALL: [UserValue; 7] = {
        use UserValue::*;
        [ScratchDescriptor, DispatchPacket, Queue, Arguments, DispatchId, ScratchBase, ScratchSize]
    };

    pub fn registers(self) -> usize {
        match self {
            UserValue::ScratchDescriptor => 4,
            UserValue::ScratchSize => 1,
            _ => 2,
        }
    }
}

/// What a kernel asks for.
#[derive(Clone, Debug)]
pub(crate) struct Descriptor {
    /// The distance from the descriptor to the first instruction.
    pub entry: i64,
    pub wave_size: WaveSize,
    pub lds_bytes: u32,
    /// For each lane; 0 unless scratch is enabled.
    pub scratch_bytes: u32,
    pub sgprs: usize,
    pub vgprs: usize,
    pub agprs: usize,
    /// What a wave takes of the vector register file.
    pub vector_share: usize,
    pub mode: Mode,
    /// The waves of a workgroup may run on several compute units.
    pub spans_compute_units: bool,
    pub user_values: Vec<UserValue>,
    /// The dwords of the arguments that follow the user values.
    pub preloaded: std::ops::Range<usize>,
    /// Where the registers that differ between waves begin.
    pub user_sgprs: usize,
    pub workgroup_ids: [bool; 3],
    pub workgroup_info: bool,
    pub scratch_enabled: bool,
    /// How many dimensions of the thread id are delivered.
    pub thread_ids: usize,
}

impl Descriptor {
    pub const BYTES: usize = 64;

    pub fn read(bytes: &[u8; Self::BYTES], target: TargetId) -> Result<Descriptor, Fault> {
        let chip = target.chip;
        let word = |at: usize| u32::from_le_bytes([0, 1, 2, 3].map(|i| bytes[at + i]));
        let bits =
            |word: u32, first: u32, count: u32| (word >> first & ((1 << count) - 1)) as usize;
        let set = |word: u32, bit: u32| word >> bit & 1 != 0;
        let (rsrc3, rsrc1, rsrc2, properties) = (word(44), word(48), word(52), word(56));

        let wave_size = if set(properties, 10) { WaveSize::Wave32 } else { WaveSize::Wave64 };
        if wave_size == WaveSize::Wave32 && Generation::of(chip).has_narrow_simd {
            fault!(Launch, "the kernel asks for waves of 32 lanes, which {} lacks", chip.name);
        }
        let unified = chip.has(Feature::UnifiedRegisters);
        let granule = if unified || wave_size == WaveSize::Wave32 { 8 } else { 4 };
        let vectors = (bits(rsrc1, 0, 6) + 1) * granule;
        let (vgprs, agprs) = if unified {
            let first_agpr = (bits(rsrc3, 0, 6) + 1) * 4;
            if first_agpr > vectors {
                fault!(
                    Launch,
                    "`accum_offset` is {first_agpr}, beyond the kernel's {vectors} VGPRs"
                );
            }
            (first_agpr, (vectors - first_agpr).min(256))
        } else if vectors > 256 {
            fault!(Launch, "the kernel asks for {vectors} VGPRs, and a wave can have 256");
        } else {
            (vectors, if chip.has(Feature::Agprs) { vectors } else { 0 })
        };
        let sgprs = match Generation::of(chip).counts_sgprs {
            true => (bits(rsrc1, 6, 4) + 1) * 8 - hidden_sgprs(target),
            false => usize::MAX,
        };

        let scratch_enabled = set(rsrc2, 0);
        let stack = if set(properties, 11) { DYNAMIC_STACK_BYTES } else { 0 };
        let first_preloaded = bits(properties, 23, 9);
        let preloaded = first_preloaded..first_preloaded + bits(properties, 16, 7);
        // A kernel with preloaded arguments starts with 256 bytes for firmware that cannot do it.
        let prologue = if preloaded.is_empty() { 0 } else { 256 };
        let descriptor = Descriptor {
            entry: (i64::from(word(16)) | i64::from(word(20)) << 32).wrapping_add(prologue),
            wave_size,
            lds_bytes: word(0),
            scratch_bytes: if scratch_enabled { word(4).saturating_add(stack + 3) & !3 } else { 0 },
            sgprs: sgprs.min(chip.sgprs as usize),
            vgprs,
            agprs,
            vector_share: vectors,
            mode: float_mode(rsrc1, chip),
            spans_compute_units: chip.has(Feature::WorkgroupProcessor) && set(rsrc1, 29)
                || unified && set(rsrc3, 16),
            user_values: UserValue::ALL
                .into_iter()
                .filter(|&v| set(properties, v as u32))
                .collect(),
            preloaded,
            user_sgprs: bits(rsrc2, 1, 5),
            workgroup_ids: [7, 8, 9].map(|bit| set(rsrc2, bit)),
            workgroup_info: set(rsrc2, 10),
            scratch_enabled,
            thread_ids: (bits(rsrc2, 11, 2) + 1).min(3),
        };
        descriptor.check(chip)?;
        Ok(descriptor)
    }

    fn check(&self, chip: &Chip) -> Result<(), Fault> {
        let Descriptor { lds_bytes, scratch_bytes, user_sgprs, .. } = *self;
        let name = chip.name;
        if lds_bytes > chip.lds_bytes {
            fault!(
                Launch,
                "the kernel asks for {lds_bytes} bytes of LDS; {name} has {}",
                chip.lds_bytes
            );
        }
        if scratch_bytes > MAX_SCRATCH_BYTES {
            fault!(Launch, "the kernel asks for {scratch_bytes} bytes of scratch for each lane");
        }
        let values: usize = self.user_values.iter().map(|value| value.registers()).sum();
        let needed = values + self.preloaded.len();
        if needed > user_sgprs {
            fault!(Launch, "the kernel enables {needed} user SGPRs, but counts {user_sgprs}");
        }
        let system = self.workgroup_ids.iter().chain([&self.workgroup_info]).filter(|&&on| on);
        let initialised = user_sgprs + system.count();
        if chip.has(Feature::UserSgprInit16Bug)
            && self.wave_size == WaveSize::Wave32
            && initialised < 16
        {
            fault!(
                Launch,
                "a wave on {name} must start with 16 SGPRs set, and this has {initialised}"
            );
        }
        Ok(())
    }
}

/// The registers at the top of a gfx9 wave's share that hardware uses whatever the kernel does.
fn hidden_sgprs(target: TargetId) -> usize {
    match (target.chip.has(Feature::ArchitectedScratch), target.may_replay()) {
        (true, _) => 6,
        (false, true) => 4,
        (false, false) => 0,
    }
}

fn float_mode(rsrc1: u32, chip: &Chip) -> Mode {
    let copy = |from: u32, to: u32| if rsrc1 >> from & 1 != 0 { to } else { 0 };
    let nans = match Generation::of(chip).has_nan_modes {
        false => Mode::CLAMPS_NAN,
        true => copy(21, Mode::CLAMPS_NAN) | copy(23, Mode::HONOURS_SIGNALLING),
    };
    Mode(rsrc1 >> 12 & 0xff | nans | copy(26, Mode::SATURATES_F16))
}
