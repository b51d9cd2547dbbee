//! The 64 bytes that tell hardware how to start a kernel's waves, and the `.amdhsa_` directive that
//! stands for each of their fields.

use wavelift_target::{Chip, Encoding, Feature, WaveSize};

use super::kernel::Kernel;

/// A kernel descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor(pub [u8; Descriptor::SIZE]);

/// Some bits of one of the descriptor's dwords.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bits {
    byte: u8,
    shift: u8,
    pub(crate) width: u8,
}

const fn dword(byte: u8) -> Bits {
    Bits { byte, shift: 0, width: 32 }
}

const fn rsrc3(shift: u8, width: u8) -> Bits {
    Bits { byte: 44, shift, width }
}

const fn rsrc1(shift: u8, width: u8) -> Bits {
    Bits { byte: 48, shift, width }
}

const fn rsrc2(shift: u8, width: u8) -> Bits {
    Bits { byte: 52, shift, width }
}

const fn properties(shift: u8, width: u8) -> Bits {
    Bits { byte: 56, shift, width }
}

const ENTRY_OFFSET: std::ops::Range<usize> = 16..24;
const VGPR_BLOCKS: Bits = rsrc1(0, 6);
const SGPR_BLOCKS: Bits = rsrc1(6, 4);
const ACCUM_OFFSET: Bits = rsrc3(0, 6);
const SGPR_GRANULE: u32 = 8;

/// A field that a directive sets directly.
pub(crate) struct Directive {
    /// The name, after `.amdhsa_`.
    pub(crate) name: &'static str,
    pub(crate) bits: Bits,
    /// Its value where the assembly text gives none.
    usual: u32,
    pub(crate) exists_on: fn(&Chip) -> bool,
}

macro_rules! directives {
    ($($constant:ident $name:literal $bits:expr, $usual:literal, $exists_on:expr;)*) => {
        $(const $constant: Bits = $bits;)*
        pub(crate) static DIRECTIVES: &[Directive] =
            &[$(Directive { name: $name, bits: $constant, usual: $usual, exists_on: $exists_on },)*];
    };
}

directives! {
    LDS_BYTES "group_segment_fixed_size" dword(0), 0, always;
    SCRATCH_BYTES "private_segment_fixed_size" dword(4), 0, always;
    KERNARG_BYTES "kernarg_size" dword(8), 0, always;
    USER_SGPRS "user_sgpr_count" rsrc2(1, 5), 0, always;
    SEGMENT_BUFFER "user_sgpr_private_segment_buffer" properties(0, 1), 0, manual_scratch;
    DISPATCH_PTR "user_sgpr_dispatch_ptr" properties(1, 1), 0, always;
    QUEUE_PTR "user_sgpr_queue_ptr" properties(2, 1), 0, always;
    KERNARG_PTR "user_sgpr_kernarg_segment_ptr" properties(3, 1), 0, always;
    DISPATCH_ID "user_sgpr_dispatch_id" properties(4, 1), 0, always;
    FLAT_SCRATCH_INIT "user_sgpr_flat_scratch_init" properties(5, 1), 0, manual_scratch;
    PRELOAD_LENGTH "user_sgpr_kernarg_preload_length" properties(16, 7), 0, unified;
    PRELOAD_OFFSET "user_sgpr_kernarg_preload_offset" properties(23, 9), 0, unified;
    SEGMENT_SIZE "user_sgpr_private_segment_size" properties(6, 1), 0, always;
    WAVE32 "wavefront_size32" properties(10, 1), 1, rdna;
    DYNAMIC_STACK "uses_dynamic_stack" properties(11, 1), 0, always;
    HAS_SCRATCH "enable_private_segment" rsrc2(0, 1), 0, |chip| !manual_scratch(chip);
    WAVE_OFFSET "system_sgpr_private_segment_wavefront_offset" HAS_SCRATCH, 0, manual_scratch;
    WORKGROUP_X "system_sgpr_workgroup_id_x" rsrc2(7, 1), 1, always;
    WORKGROUP_Y "system_sgpr_workgroup_id_y" rsrc2(8, 1), 0, always;
    WORKGROUP_Z "system_sgpr_workgroup_id_z" rsrc2(9, 1), 0, always;
    WORKGROUP_INFO "system_sgpr_workgroup_info" rsrc2(10, 1), 0, always;
    THREAD_IDS "system_vgpr_workitem_id" rsrc2(11, 2), 0, always;
    ROUND_32 "float_round_mode_32" rsrc1(12, 2), 0, always;
    ROUND_16_64 "float_round_mode_16_64" rsrc1(14, 2), 0, always;
    DENORM_32 "float_denorm_mode_32" rsrc1(16, 2), 0, always;
    DENORM_16_64 "float_denorm_mode_16_64" rsrc1(18, 2), 3, always;
    DX10_CLAMP "dx10_clamp" rsrc1(21, 1), 1, |chip| !gfx12(chip);
    IEEE_MODE "ieee_mode" rsrc1(23, 1), 1, |chip| !gfx12(chip);
    FP16_OVERFLOW "fp16_overflow" rsrc1(26, 1), 0, always;
    TG_SPLIT "tg_split" rsrc3(16, 1), 0, unified;
    WGP_MODE "workgroup_processor_mode" rsrc1(29, 1), 1, rdna;
    MEMORY_ORDERED "memory_ordered" rsrc1(30, 1), 1, rdna;
    FORWARD_PROGRESS "forward_progress" rsrc1(31, 1), 1, rdna;
    SHARED_VGPRS "shared_vgpr_count" rsrc3(0, 4), 0, |chip| rdna(chip) && !gfx12(chip);
    PREFETCH_GFX11 "inst_pref_size" rsrc3(4, 6), 0, |chip| chip.encoding == Encoding::Gfx11;
    PREFETCH_GFX12 "inst_pref_size" rsrc3(4, 8), 0, gfx12;
    ROUND_ROBIN "round_robin_scheduling" rsrc1(21, 1), 0, gfx12;
    TRAP_INVALID "exception_fp_ieee_invalid_op" rsrc2(24, 1), 0, always;
    TRAP_DENORM "exception_fp_denorm_src" rsrc2(25, 1), 0, always;
    TRAP_DIV_ZERO "exception_fp_ieee_div_zero" rsrc2(26, 1), 0, always;
    TRAP_OVERFLOW "exception_fp_ieee_overflow" rsrc2(27, 1), 0, always;
    TRAP_UNDERFLOW "exception_fp_ieee_underflow" rsrc2(28, 1), 0, always;
    TRAP_INEXACT "exception_fp_ieee_inexact" rsrc2(29, 1), 0, always;
    TRAP_INT_DIV_ZERO "exception_int_div_zero" rsrc2(30, 1), 0, always;
}

fn always(_: &Chip) -> bool {
    true
}

fn manual_scratch(chip: &Chip) -> bool {
    !chip.has(Feature::ArchitectedScratch)
}

fn unified(chip: &Chip) -> bool {
    chip.has(Feature::UnifiedRegisters)
}

fn rdna(chip: &Chip) -> bool {
    chip.encoding != Encoding::Gfx9
}

fn gfx12(chip: &Chip) -> bool {
    chip.encoding == Encoding::Gfx12
}

/// The register counts, which a descriptor holds in blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers {
    /// Vector registers, with the accumulation registers.
    pub vgprs: u32,
    /// Scalar registers, with the reserved ones.
    pub sgprs: u32,
    /// Where the accumulation registers start, in a unified file.
    pub accumulation_offset: Option<u32>,
}

impl Descriptor {
    /// Its size, and its alignment.
    pub const SIZE: usize = 64;

    /// What an `.amdhsa_kernel` block means before its first directive.
    pub(crate) fn usual(chip: &Chip) -> Descriptor {
        let mut descriptor = Descriptor([0; _]);
        for directive in DIRECTIVES.iter().filter(|row| row.usual != 0 && (row.exists_on)(chip)) {
            descriptor.set(directive.bits, directive.usual);
        }
        descriptor
    }

    /// The descriptor of `kernel`, but for the distance to its code.
    pub(super) fn new(kernel: &Kernel, chip: &Chip) -> Descriptor {
        const PREFETCH_UNIT: usize = 128;
        let Kernel { resources, entry, .. } = kernel;
        let mut descriptor = Descriptor::usual(chip);
        for (bits, value) in [
            (LDS_BYTES, resources.lds_bytes),
            (SCRATCH_BYTES, resources.scratch_bytes),
            (HAS_SCRATCH, (resources.scratch_bytes > 0).into()),
            (KERNARG_BYTES, kernel.signature.kernarg_bytes),
            (USER_SGPRS, entry.user_sgprs(chip).into()),
            (SEGMENT_BUFFER, entry.private_segment_buffer.into()),
            (DISPATCH_PTR, entry.dispatch_pointer.into()),
            (QUEUE_PTR, entry.queue_pointer.into()),
            (KERNARG_PTR, entry.kernarg_pointer.into()),
            (DISPATCH_ID, entry.dispatch_id.into()),
            (FLAT_SCRATCH_INIT, entry.flat_scratch_init.into()),
            (WORKGROUP_X, entry.workgroup_ids[0].into()),
            (WORKGROUP_Y, entry.workgroup_ids[1].into()),
            (WORKGROUP_Z, entry.workgroup_ids[2].into()),
            (THREAD_IDS, entry.last_thread_id.into()),
            (WAVE32, (chip.wave_size == WaveSize::Wave32).into()),
            (DENORM_32, entry.subnormals_f32 as u32),
            (DENORM_16_64, entry.subnormals_f16_f64 as u32),
        ] {
            descriptor.set(bits, value);
        }
        if entry.cu_mode {
            descriptor.set(WGP_MODE, 0);
        }
        let prefetch = match chip.encoding {
            Encoding::Gfx11 => Some(PREFETCH_GFX11),
            Encoding::Gfx12 => Some(PREFETCH_GFX12),
            Encoding::Gfx9 | Encoding::Gfx10 => None,
        };
        if let Some(bits) = prefetch {
            let units = kernel.code.len().div_ceil(PREFETCH_UNIT).min((1 << bits.width) - 1);
            descriptor.set(bits, units as u32);
        }
        descriptor.set_registers(kernel.registers(chip), chip);
        descriptor
    }

    pub(crate) fn get(&self, bits: Bits) -> u32 {
        let word = u32::from_le_bytes(std::array::from_fn(|i| self.0[bits.byte as usize + i]));
        word >> bits.shift & u32::MAX >> (32 - bits.width)
    }

    pub(crate) fn set(&mut self, bits: Bits, value: u32) {
        let mask = u32::MAX >> (32 - bits.width) << bits.shift;
        let word = self.get(dword(bits.byte)) & !mask | value << bits.shift & mask;
        self.0[bits.byte as usize..][..4].copy_from_slice(&word.to_le_bytes());
    }

    /// The distance from the descriptor to the kernel's first instruction.
    pub fn entry_offset(&self) -> i64 {
        i64::from_le_bytes(std::array::from_fn(|i| self.0[ENTRY_OFFSET.start + i]))
    }

    /// This descriptor with another distance to its code.
    pub fn with_entry_offset(mut self, offset: i64) -> Descriptor {
        self.0[ENTRY_OFFSET].copy_from_slice(&offset.to_le_bytes());
        self
    }

    /// The size of the kernel's waves.
    pub fn wave_size(&self) -> WaveSize {
        if self.get(WAVE32) != 0 { WaveSize::Wave32 } else { WaveSize::Wave64 }
    }

    fn vgpr_block(&self, chip: &Chip) -> u32 {
        if unified(chip) || self.wave_size() == WaveSize::Wave32 { 8 } else { 4 }
    }

    /// The counts, rounded up to whole blocks. RDNA has no count of scalar registers.
    pub(crate) fn registers(&self, chip: &Chip) -> Registers {
        Registers {
            vgprs: (self.get(VGPR_BLOCKS) + 1) * self.vgpr_block(chip),
            sgprs: if rdna(chip) { 0 } else { (self.get(SGPR_BLOCKS) + 1) * SGPR_GRANULE },
            accumulation_offset: unified(chip).then(|| (self.get(ACCUM_OFFSET) + 1) * 4),
        }
    }

    pub(crate) fn set_registers(&mut self, registers: Registers, chip: &Chip) {
        let blocks = |count: u32, block: u32| count.max(1).div_ceil(block) - 1;
        self.set(VGPR_BLOCKS, blocks(registers.vgprs, self.vgpr_block(chip)));
        if !rdna(chip) {
            self.set(SGPR_BLOCKS, blocks(registers.sgprs, SGPR_GRANULE));
        }
        if let Some(offset) = registers.accumulation_offset {
            self.set(ACCUM_OFFSET, blocks(offset, 4));
        }
    }

    /// Raises the count of user registers to what the enabled values take. Returns whether it was
    /// already enough.
    pub(crate) fn cover_user_sgprs(&mut self) -> bool {
        let sizes = [
            (SEGMENT_BUFFER, 4),
            (DISPATCH_PTR, 2),
            (QUEUE_PTR, 2),
            (KERNARG_PTR, 2),
            (DISPATCH_ID, 2),
            (FLAT_SCRATCH_INIT, 2),
            (SEGMENT_SIZE, 1),
            (PRELOAD_LENGTH, 1),
        ];
        let needed = sizes.into_iter().map(|(bits, size)| self.get(bits) * size).sum();
        let given = self.get(USER_SGPRS);
        self.set(USER_SGPRS, given.max(needed));
        given >= needed
    }
}

impl Kernel {
    /// The registers that its waves are given: those that it uses, and those that hardware fills.
    pub fn registers(&self, chip: &Chip) -> Registers {
        let mut resources = self.resources;
        let wave_offset = resources.scratch_bytes > 0 && manual_scratch(chip);
        let filled_sgprs = u32::from(self.entry.wave_offset_sgpr(chip)) + u32::from(wave_offset);
        let separate_ids =
            if chip.has(Feature::PackedThreadIds) { 0 } else { self.entry.last_thread_id };
        resources.vgprs = resources.vgprs.max(1 + u32::from(separate_ids));
        Registers {
            vgprs: resources.vector_registers(chip),
            sgprs: resources.sgprs.max(filled_sgprs) + chip.reserved_sgprs(),
            accumulation_offset: unified(chip).then(|| resources.accumulation_offset()),
        }
    }
}
