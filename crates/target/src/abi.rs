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
        let padded = bytes.next_power_of_two();
        let offset = self.size.next_multiple_of(padded);
        self.size = offset + padded;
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
    /// The offset of the number of workgroups along `axis`, a u32.
    pub const fn block_count(self, axis: usize) -> u32 {
        self.start + 4 * axis as u32
    }

    /// The offset of a workgroup's size along `axis`, a u16.
    pub const fn group_size(self, axis: usize) -> u32 {
        self.start + 12 + 2 * axis as u32
    }

    /// The size of the segment with all that a launcher may write.
    pub const fn end(self) -> u32 {
        self.start + 256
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
