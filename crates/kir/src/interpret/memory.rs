//! The memory that one block sees. Every access is checked.

use wavelift_target::{DispatchPacket, Space};

use super::{Argument, FaultKind, GARBAGE, Launch};
use crate::{Segment, Signature};

/// Buffer `n` starts at `(n + 1) << BUFFER_SHIFT`, so no index of 32 bits reaches another one.
const BUFFER_SHIFT: u32 = 40;

pub(super) fn buffer_address(buffer: usize) -> u64 {
    (buffer as u64 + 1) << BUFFER_SHIFT
}

/// The segments lie above every buffer, each with a high half of its own.
pub(super) fn segment_address(segment: Segment) -> u64 {
    (0x7fff_0000 + segment as u64) << 32
}

/// The arguments, with the hidden ones, the dispatch packet and the writable globals of a launch.
pub(super) struct Segments {
    arguments: Vec<u8>,
    hidden_start: usize,
    packet: Vec<u8>,
    data: Vec<u8>,
}

impl Segments {
    pub fn new(signature: &Signature, launch: &Launch) -> Segments {
        let (offsets, layout) = signature.argument_layout();
        let hidden = layout.hidden();
        let mut arguments = vec![0; hidden.end() as usize];
        let mut packet = vec![0; DispatchPacket::BYTES as usize];
        let put = |bytes: &mut [u8], at: u32, size: u32, bits: u64| {
            let field = bytes.iter_mut().skip(at as usize).take(size as usize);
            field.zip(bits.to_le_bytes()).for_each(|(byte, new)| *byte = new);
        };
        for ((parameter, argument), at) in
            signature.parameters.iter().zip(&launch.arguments).zip(offsets)
        {
            let size = parameter.ty.bytes();
            match argument {
                Argument::Pointer(buffer) => put(&mut arguments, at, 8, buffer_address(*buffer)),
                Argument::Value(elements) => {
                    (0..)
                        .zip(elements)
                        .for_each(|(i, &bits)| put(&mut arguments, at + i * size, size, bits));
                }
            }
        }
        for axis in 0..3 {
            let (blocks, threads) = (u64::from(launch.grid[axis]), u64::from(launch.block[axis]));
            put(&mut arguments, hidden.block_count(axis), 4, blocks);
            put(&mut arguments, hidden.group_size(axis), 2, threads);
            put(&mut packet, DispatchPacket::group_size(axis), 2, threads);
            put(&mut packet, DispatchPacket::thread_count(axis), 4, blocks * threads);
        }
        put(&mut arguments, hidden.grid_dims(), 2, 3);
        put(&mut arguments, hidden.dynamic_lds_size(), 4, launch.dynamic_workgroup_bytes.into());
        let mut data = Vec::new();
        if let Some(initial) = &signature.data {
            data.clone_from(&initial.bytes);
            data.resize(initial.size as usize, 0);
            for pointer in &initial.pointers {
                let address = segment_address(Segment::Data).wrapping_add(pointer.to);
                put(&mut data, pointer.at as u32, 8, address);
            }
        }
        Segments { arguments, hidden_start: hidden.start() as usize, packet, data }
    }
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
    segments: &'a mut Segments,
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
        segments: &'a mut Segments,
    ) -> Self {
        let fresh = |bytes: u64| vec![GARBAGE as u8; bytes as usize];
        Memory {
            buffers,
            segments,
            workgroup: fresh(signature.workgroup_bytes + u64::from(dynamic_bytes)),
            private: vec![fresh(signature.private_bytes); threads as usize],
            constants: signature.constants.clone(),
        }
    }

    /// Those of `size` bytes that exist.
    fn bytes(&mut self, place: Place, size: u32) -> Result<&mut [u8], FaultKind> {
        let outside = FaultKind::OutOfBounds(place.address);
        let low = u64::from(place.address as u32);
        let is_in = |segment| place.address - low == segment_address(segment);
        let segments = &mut *self.segments;
        let (memory, start) = match place.space {
            Space::Flat if is_in(Segment::Workgroup) => (&mut self.workgroup[..], low),
            Space::Flat if is_in(Segment::Private) => {
                (&mut self.private[place.thread as usize][..], low)
            }
            _ if is_in(Segment::Constants) => (&mut self.constants[..], low),
            _ if is_in(Segment::Data) => (&mut segments.data[..], low),
            _ if is_in(Segment::Arguments) => (&mut segments.arguments[..], low),
            _ if is_in(Segment::HiddenArguments) => {
                (&mut segments.arguments[segments.hidden_start..], low)
            }
            _ if is_in(Segment::DispatchPacket) => (&mut segments.packet[..], low),
            Space::Workgroup => (&mut self.workgroup[..], place.address),
            Space::Private => (&mut self.private[place.thread as usize][..], place.address),
            Space::Constant => (&mut self.constants[..], place.address),
            Space::Global | Space::Buffer | Space::Flat => {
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
