//! Where each lane of a memory instruction goes.

use wavelift_isa::{Access, BufferAddress, Format, Inst, Operand, Type};

use super::Executor;
use crate::alu::lanes;
use crate::fault::{Fault, fault};
use crate::memory::{BufferDescriptor, LDS_APERTURE, SCRATCH_APERTURE};
use crate::registers::Register;

/// An address in one of the memories.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Global(u64),
    Lds(u32),
    /// An offset in the lane's private memory.
    Scratch(u64),
}

/// One access of one lane. An LDS instruction with two addresses makes two.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    pub lane: usize,
    /// Which of the two it is.
    pub part: usize,
    pub place: Place,
    /// Fewer than the instruction's if the rest fail a buffer's bounds check.
    pub bytes: usize,
}

impl Executor<'_> {
    /// The accesses of the active lanes, without those that fail a bounds check.
    pub(super) fn requests(&self, inst: &Inst, access: Access) -> Result<Vec<Request>, Fault> {
        let (registers, chip) = (&self.wave.registers, self.job.chip);
        let ty = |i| if inst.src_dwords(i, chip) == 2 { Type::B64 } else { Type::B32 };
        let mut addresses = [0; 64];
        registers.read(inst.src[Inst::ADDRESS], ty(Inst::ADDRESS), &mut addresses);
        if inst.op.format() == Format::Buffer {
            return self.buffer_requests(inst, access, &addresses);
        }

        let base = registers.scalar(inst.src[Inst::BASE], ty(Inst::BASE));
        let scratch = || self.scratch_offset(registers.pair(Register::FLAT_SCRATCH));
        let bytes = usize::from(access.bytes);
        let mut requests = Vec::with_capacity(registers.lanes);
        for lane in lanes(registers.exec()) {
            let mut push = |part, place| requests.push(Request { lane, part, place, bytes });
            let address = base.wrapping_add(addresses[lane]).wrapping_add_signed(inst.imm.into());
            let low = u64::from(address as u32);
            // The aperture is chosen before the offset is added.
            match (inst.op.format(), addresses[lane] & !0xffff_ffff) {
                (Format::Ds, _) if let Some(stride) = access.pair_stride => {
                    for (part, offset) in inst.pair_offsets().into_iter().enumerate() {
                        let offset = u32::from(offset) * u32::from(stride) * bytes as u32;
                        push(part, Place::Lds((addresses[lane] as u32).wrapping_add(offset)));
                    }
                }
                (Format::Ds, _) | (Format::Flat, LDS_APERTURE) => push(0, Place::Lds(low as u32)),
                (Format::Flat, SCRATCH_APERTURE) => push(0, Place::Scratch(scratch()? + low)),
                (Format::Scratch, _) if self.job.generation.has_signed_scratch_offsets => {
                    push(0, Place::Scratch(low))
                }
                (Format::Scratch, _) => push(0, Place::Scratch(address.wrapping_add(scratch()?))),
                _ => push(0, Place::Global(address)),
            }
        }
        Ok(requests)
    }

    fn buffer_requests(
        &self,
        inst: &Inst,
        access: Access,
        addresses: &[u64; 64],
    ) -> Result<Vec<Request>, Fault> {
        let registers = &self.wave.registers;
        let mut requests = Vec::with_capacity(registers.lanes);
        if registers.exec() == 0 {
            return Ok(requests);
        }
        let (words, indexed) = (
            self.descriptor_words(inst.src[Inst::BASE]),
            inst.buffer_address != BufferAddress::Offset,
        );
        let buffer = BufferDescriptor::read(
            words,
            indexed,
            registers.lanes as u32,
            &self.job.generation.buffers,
        )?;
        let base = buffer.base + registers.scalar(inst.src[Inst::EXTRA], Type::B32);
        let size = usize::from(access.bytes);
        // Each dword of a load or a store is checked by itself.
        let unit = if access.is_atomic() { size } else { size.min(4) };
        for lane in lanes(registers.exec()) {
            let (first, second) = (addresses[lane] as u32, (addresses[lane] >> 32) as u32);
            let (index, offset) = if indexed { (first, second) } else { (0, first) };
            let offset = u64::from(offset.wrapping_add(inst.imm as u32));
            let ends = (unit..=size).step_by(unit);
            let inside = ends.take_while(|&end| buffer.contains(index, offset + end as u64)).last();
            let Some(bytes) = inside else { continue };
            let place = match buffer.per_lane {
                true => Place::Scratch(self.scratch_offset(base)? + offset),
                false => Place::Global(base + u64::from(index) * u64::from(buffer.stride) + offset),
            };
            requests.push(Request { lane, part: 0, place, bytes });
        }
        Ok(requests)
    }

    pub(super) fn descriptor_words(&self, operand: Operand) -> [u32; 4] {
        let word = |first: Register, i| self.wave.registers.word(first.plus(i));
        Register::of(operand).map_or([0; 4], |first| [0, 1, 2, 3].map(|i| word(first, i)))
    }

    /// The offset in each lane's private memory that a base address for the whole wave stands for.
    fn scratch_offset(&self, base: u64) -> Result<u64, Fault> {
        let (offset, lanes) =
            (base.wrapping_sub(self.wave.scratch_base), self.wave.registers.lanes as u64);
        if offset > self.wave.scratch.len() as u64 || !offset.is_multiple_of(4 * lanes) {
            fault!(
                BadAddress,
                "the scratch base {base:#x} is not within this wave's private memory"
            );
        }
        Ok(offset / lanes)
    }
}
