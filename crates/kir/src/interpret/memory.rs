//! The memory that one block sees. Every access is checked.

use wavelift_target::Space;

use super::{FaultKind, GARBAGE};
use crate::Signature;

/// Buffer `n` starts at `(n + 1) << BUFFER_SHIFT`, so no index of 32 bits reaches another one.
const BUFFER_SHIFT: u32 = 40;

pub(super) fn buffer_address(buffer: usize) -> u64 {
    (buffer as u64 + 1) << BUFFER_SHIFT
}

/// Where one thread accesses memory.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub space: Space,
    pub address: u64,
    pub thread: u32,
    /// Whether it may cover the rest of the last word, as the update of a narrow element does.
    pub may_overhang: bool,
}

pub(super) struct Memory<'a, 'b> {
    buffers: &'a mut [&'b mut [u8]],
    workgroup: Vec<u8>,
    private: Vec<Vec<u8>>,
    constants: Vec<u8>,
}

impl<'a, 'b> Memory<'a, 'b> {
    pub fn new(
        signature: &Signature,
        threads: u32,
        dynamic_bytes: u32,
        buffers: &'a mut [&'b mut [u8]],
    ) -> Self {
        let fresh = |bytes: u64| vec![GARBAGE as u8; bytes as usize];
        Memory {
            buffers,
            workgroup: fresh(signature.workgroup_bytes + u64::from(dynamic_bytes)),
            private: vec![fresh(signature.private_bytes); threads as usize],
            constants: signature.constants.clone(),
        }
    }

    /// Those of `size` bytes that exist.
    fn bytes(&mut self, place: Place, size: u32) -> Result<&mut [u8], FaultKind> {
        let outside = FaultKind::OutOfBounds(place.address);
        let (memory, start) = match place.space {
            Space::Workgroup => (&mut self.workgroup[..], place.address),
            Space::Private => (&mut self.private[place.thread as usize][..], place.address),
            Space::Constant => (&mut self.constants[..], place.address),
            Space::Global | Space::Buffer => {
                let buffer = ((place.address >> BUFFER_SHIFT) as usize).wrapping_sub(1);
                (
                    &mut **self.buffers.get_mut(buffer).ok_or(outside)?,
                    place.address % (1 << BUFFER_SHIFT),
                )
            }
        };
        let (start, length) = (start as usize, memory.len());
        let end = start + size as usize;
        let limit = if place.may_overhang { length.next_multiple_of(4) } else { length };
        memory.get_mut(start..end.min(length)).filter(|_| end <= limit).ok_or(outside)
    }

    pub fn read(&mut self, place: Place, size: u32) -> Result<u64, FaultKind> {
        Ok(self.bytes(place, size)?.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    pub fn write(&mut self, place: Place, size: u32, bits: u64) -> Result<(), FaultKind> {
        self.bytes(place, size)?
            .iter_mut()
            .zip(bits.to_le_bytes())
            .for_each(|(byte, new)| *byte = new);
        Ok(())
    }
}
