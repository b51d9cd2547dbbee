//! How the generations differ in what no feature of a chip names.
//!
//! This is the only place where the simulator looks at an encoding, and no row falls back on
//! another, so a new generation does not compile until every question here has its answer.

use std::ops::Range;

use wavelift_target::{Chip, Encoding};

pub(crate) struct Generation {
    /// A SIMD has 16 lanes, and takes four cycles over a wave, which has 64.
    pub has_narrow_simd: bool,
    /// The descriptor says how many scalar registers a wave gets.
    pub counts_sgprs: bool,
    /// A signalling NaN can differ from a quiet one, and the descriptor has two bits about NaNs.
    pub has_nan_modes: bool,
    /// The 16-bit instructions without `op_sel` zero the high half of their result.
    pub zeroes_high_half: bool,
    /// `v_pk_fmac_f16` has an inline constant in both halves.
    pub repeats_packed_constant: bool,
    /// How many lanes one crossbar of LDS reaches.
    pub crossbar_lanes: usize,
    /// A flat access leaves each of its two counters in its turn.
    pub keeps_flat_in_order: bool,
    /// The registers of a scratch address may hold a negative number.
    pub has_signed_scratch_offsets: bool,
    /// The base of scratch is a hardware register that `s_setreg` writes.
    pub sets_scratch_base_by_setreg: bool,
    /// The bits of the cycle counter that `s_getreg` reads; 0 if there is none.
    pub cycle_counter_bits: u32,
    pub buffers: BufferLayout,
}

/// The parts of a buffer descriptor that moved.
pub(crate) struct BufferLayout {
    /// The bits of the flags that hold the format, which must not be zero.
    pub format: Range<u32>,
    /// The flags that must be set.
    pub required_flags: u32,
    /// The flags of private memory, without those that interleave the lanes.
    pub scratch_flags: u32,
    /// The lowest bit of the second dword that asks for swizzling.
    pub swizzle_bit: u32,
    /// The flags choose the bounds check. Otherwise the instruction and the stride do.
    pub chooses_check: bool,
}

const RESOURCE_LEVEL: u32 = 1 << 24;

const RDNA3_BUFFERS: BufferLayout = BufferLayout {
    format: 12..19,
    required_flags: 0,
    scratch_flags: 0x2001_4000 | RESOURCE_LEVEL,
    swizzle_bit: 30,
    chooses_check: true,
};

impl Generation {
    #[inline]
    pub const fn of(chip: &Chip) -> &'static Generation {
        match chip.encoding {
            Encoding::Gfx9 => &Generation {
                has_narrow_simd: true,
                counts_sgprs: true,
                has_nan_modes: true,
                zeroes_high_half: true,
                repeats_packed_constant: false,
                crossbar_lanes: 64,
                keeps_flat_in_order: false,
                has_signed_scratch_offsets: false,
                sets_scratch_base_by_setreg: false,
                cycle_counter_bits: 0,
                buffers: BufferLayout {
                    format: 15..19,
                    required_flags: 0,
                    scratch_flags: 0x2_4000,
                    swizzle_bit: 31,
                    chooses_check: false,
                },
            },
            Encoding::Gfx10 => &Generation {
                has_narrow_simd: false,
                counts_sgprs: false,
                has_nan_modes: true,
                zeroes_high_half: false,
                repeats_packed_constant: false,
                crossbar_lanes: 32,
                keeps_flat_in_order: true,
                has_signed_scratch_offsets: false,
                sets_scratch_base_by_setreg: true,
                cycle_counter_bits: 20,
                buffers: BufferLayout {
                    required_flags: RESOURCE_LEVEL,
                    swizzle_bit: 31,
                    ..RDNA3_BUFFERS
                },
            },
            Encoding::Gfx11 => &Generation {
                has_narrow_simd: false,
                counts_sgprs: false,
                has_nan_modes: true,
                zeroes_high_half: false,
                repeats_packed_constant: true,
                crossbar_lanes: 32,
                keeps_flat_in_order: true,
                has_signed_scratch_offsets: false,
                sets_scratch_base_by_setreg: false,
                cycle_counter_bits: 20,
                buffers: RDNA3_BUFFERS,
            },
            Encoding::Gfx12 => &Generation {
                has_narrow_simd: false,
                counts_sgprs: false,
                has_nan_modes: false,
                zeroes_high_half: false,
                repeats_packed_constant: true,
                crossbar_lanes: 64,
                keeps_flat_in_order: true,
                has_signed_scratch_offsets: true,
                sets_scratch_base_by_setreg: false,
                cycle_counter_bits: 64,
                buffers: RDNA3_BUFFERS,
            },
        }
    }
}
