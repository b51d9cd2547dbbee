//! The layouts that a kernel shares with its launcher and with the hardware.

use crate::chip::{Chip, Encoding};
use crate::feature::Feature;

/// Places a kernel's arguments in its argument segment, one after another.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArgumentLayout {
    size: u32,
}

impl ArgumentLayout {
    /// The offset of the next argument. Like LLVM, it pads a vector to a power of two.
    pub const fn place(&mut self, bytes: u32) -> u32 {
        self.place_aligned(bytes.next_power_of_two(), bytes.next_power_of_two())
    }

    /// The offset of the next argument, which has this size and alignment.
    pub const fn place_aligned(&mut self, bytes: u32, align: u32) -> u32 {
        let offset = self.size.next_multiple_of(align);
        self.size = offset + bytes;
        offset
    }

    /// The bytes that the arguments so far take.
    pub const fn size(self) -> u32 {
        self.size
    }

    /// The arguments that the launcher appends to these.
    pub const fn hidden(self) -> HiddenArguments {
        HiddenArguments { start: self.size.next_multiple_of(8) }
    }
}

/// Where code object version 5 has the dimensions of the launch.
#[derive(Clone, Copy, Debug)]
pub struct HiddenArguments {
    start: u32,
}

impl HiddenArguments {
    /// The offset of the first.
    pub const fn start(self) -> u32 {
        self.start
    }

    /// The offset of the number of workgroups along `axis`, a u32.
    pub const fn block_count(self, axis: usize) -> u32 {
        self.start + 4 * axis as u32
    }

    /// The offset of a workgroup's size along `axis`, a u16.
    pub const fn group_size(self, axis: usize) -> u32 {
        self.start + 12 + 2 * axis as u32
    }

    /// The offset of the size of the partial workgroup at the end of `axis`, a u16.
    pub const fn remainder(self, axis: usize) -> u32 {
        self.start + 18 + 2 * axis as u32
    }

    /// The offset of the first global id along `axis`, a u64.
    pub const fn global_offset(self, axis: usize) -> u32 {
        self.start + 40 + 8 * axis as u32
    }

    /// The offset of the number of axes, a u16.
    pub const fn grid_dims(self) -> u32 {
        self.start + 64
    }

    /// The offset of the address of the printf buffer, a u64.
    pub const fn printf_buffer(self) -> u32 {
        self.start + 72
    }

    /// The offset of the address of the hostcall buffer, a u64.
    pub const fn hostcall_buffer(self) -> u32 {
        self.start + 80
    }

    /// The offset of the size of the LDS that the launch adds, a u32.
    pub const fn dynamic_lds_size(self) -> u32 {
        self.start + 120
    }

    /// The offset of the address of the queue, a u64.
    pub const fn queue_pointer(self) -> u32 {
        self.start + 200
    }

    /// The size of the segment with all that a launcher may write.
    pub const fn end(self) -> u32 {
        self.start + 256
    }
}

/// Where HSA's dispatch packet has the dimensions of the launch.
#[derive(Clone, Copy, Debug)]
pub struct DispatchPacket;

impl DispatchPacket {
    /// Its size.
    pub const BYTES: u32 = 64;

    /// The offset of a workgroup's size along `axis`, a u16.
    pub const fn group_size(axis: usize) -> u32 {
        4 + 2 * axis as u32
    }

    /// The offset of the number of threads along `axis`, a u32.
    pub const fn thread_count(axis: usize) -> u32 {
        12 + 4 * axis as u32
    }
}

/// Where a raw buffer's descriptor has its fields. The address starts at bit 0.
#[derive(Clone, Copy, Debug)]
pub struct BufferLayout {
    /// The width of the address.
    pub address_bits: u32,
    /// The lowest bit of the size in bytes.
    pub size_bit: u32,
}

impl Chip {
    /// The fields of a raw buffer's descriptor.
    pub const fn buffer_layout(&self) -> BufferLayout {
        if self.has(Feature::WideBuffers) {
            BufferLayout { address_bits: 57, size_bit: 57 }
        } else {
            BufferLayout { address_bits: 48, size_bit: 64 }
        }
    }

    /// The last word of a raw buffer's descriptor.
    pub const fn buffer_flags(&self, bounds_check: bool) -> u32 {
        match (self.encoding, bounds_check) {
            _ if self.has(Feature::WideBuffers) => 0,
            (Encoding::Gfx9, _) => 0x0002_7000,
            (_, true) => 0x3102_7000,
            (_, false) => 0x2102_7000,
        }
    }
}

/// The bit of a buffer intrinsic's `aux` that asks for a swizzled access, on a chip or another device.
pub fn swizzle_bit(chip: Option<&Chip>) -> u32 {
    if chip.is_some_and(|chip| chip.encoding == Encoding::Gfx12) { 1 << 6 } else { 1 << 3 }
}
