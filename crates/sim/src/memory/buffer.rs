//! Buffer descriptors: the address and the bounds check that four scalar registers stand for.

use wavelift_target::WaveSize;

use crate::fault::{Fault, fault};
use crate::generation::BufferLayout;

/// What a buffer instruction compares with the number of records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Check {
    IndexAndOffset,
    Index,
    Nothing,
    Bytes,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BufferDescriptor {
    pub base: u64,
    pub stride: u32,
    pub records: u32,
    /// Each lane has its own dwords, interleaved with those of the others: this is private memory.
    pub per_lane: bool,
    check: Check,
}

const SWIZZLE: u32 = 1 << 31;
const ADD_THREAD_ID: u32 = 1 << 23;

/// The code for the number of lanes that are interleaved, in its place.
fn index_stride(lanes: u32) -> u32 {
    (lanes.ilog2() - 3) << 21
}

impl BufferDescriptor {
    /// The descriptor of all private memory, as the runtime hands it to a kernel.
    pub fn for_scratch(base: u64, wave_size: WaveSize, layout: &BufferLayout) -> [u32; 4] {
        let flags = layout.scratch_flags | ADD_THREAD_ID | index_stride(wave_size.lanes());
        [base as u32, (base >> 32) as u32 | SWIZZLE, u32::MAX, flags]
    }

    /// Reads a descriptor for a vector instruction, which has an index if `indexed`.
    pub fn read(
        words: [u32; 4],
        indexed: bool,
        lanes: u32,
        layout: &BufferLayout,
    ) -> Result<Self, Fault> {
        let flags = words[3];
        let mut descriptor = BufferDescriptor::unchecked(words);
        let format = (flags & ((1 << layout.format.end) - 1)) >> layout.format.start;
        let has_required = flags & layout.required_flags == layout.required_flags;
        let is_valid = flags >> 30 == 0 && (format != 0 || descriptor.per_lane) && has_required;
        if !is_valid && descriptor.records != 0 {
            fault!(BadAddress, "the flags {flags:#010x} do not describe a buffer on this chip");
        }
        let swizzled = words[1] >> layout.swizzle_bit;
        let interleaves_wave = descriptor.per_lane && flags & 3 << 21 == index_stride(lanes);
        if (swizzled != 0 || descriptor.per_lane) && !(swizzled != 0 && interleaves_wave) {
            fault!(Unsupported, "the simulator has no swizzled buffers other than private memory");
        }
        descriptor.check = match layout.chooses_check {
            false if indexed && descriptor.stride != 0 => Check::Index,
            false => Check::Bytes,
            true => [Check::IndexAndOffset, Check::Index, Check::Nothing, Check::Bytes]
                [flags as usize >> 28 & 3],
        };
        Ok(descriptor)
    }

    /// Reads a descriptor as the scalar unit does, which ignores the flags.
    pub fn unchecked(words: [u32; 4]) -> BufferDescriptor {
        BufferDescriptor {
            base: u64::from(words[0]) | u64::from(words[1] & 0xffff) << 32,
            stride: words[1] >> 16 & 0x3fff,
            records: words[2],
            per_lane: words[3] & ADD_THREAD_ID != 0,
            check: Check::Bytes,
        }
    }

    /// Whether the bytes up to `end` of record `index` pass the bounds check.
    pub fn contains(&self, index: u32, end: u64) -> bool {
        match self.check {
            Check::IndexAndOffset => index < self.records && end <= self.stride.into(),
            Check::Index => index < self.records,
            Check::Nothing => self.records != 0,
            Check::Bytes => end <= self.records.into(),
        }
    }
}
