//! Loads, stores and atomics, and the counter that each of them joins.

use std::ops::Range;

use wavelift_isa::{
    Access, AccessKind, AtomicOp, CachePolicy, Flag, Format, Half, Inst, Op, Operand, Type, Waitcnt,
};
use wavelift_target::Feature;

use super::address::{Place, Request};
use super::{Executor, Turn};
use crate::alu::{Mode, lanes, signed_field};
use crate::counters::{Pending, Queue};
use crate::fault::{Fault, fault};
use crate::memory::{BufferDescriptor, Data, Purpose, Update, Writes, read};
use crate::registers::Register;

pub(super) fn extend(access: Access, value: Data) -> Data {
    match access.kind {
        AccessKind::LoadSigned => {
            signed_field(value as i64, 0, 8 * u64::from(access.bytes)) as Data
        }
        _ => value,
    }
}

fn purpose(access: Access) -> Purpose {
    match access.kind {
        AccessKind::Load | AccessKind::LoadSigned => Purpose::Load,
        AccessKind::Store => Purpose::Store,
        AccessKind::Atomic(_) => Purpose::Atomic,
    }
}

/// A range that covers the global addresses among `requests`.
pub(super) fn global_span(requests: &[Request]) -> Option<Range<u64>> {
    let ranges = requests.iter().filter_map(|request| match request.place {
        Place::Global(address) => Some(address..address.saturating_add(request.bytes as u64)),
        _ => None,
    });
    ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
}

impl Executor<'_> {
    /// A record of `inst`, which will write its destination.
    pub(super) fn pending(&self, inst: &Inst) -> Pending {
        let count = inst.dst_dwords(0, self.job.chip) as usize;
        let result = Register::of(inst.dst[0]).map_or(0..0, |Register(first)| first..first + count);
        Pending { address: self.wave.pc, result, ..Pending::default() }
    }

    pub(super) fn issue(&mut self, queue: Queue, access: Pending) {
        self.wave.trace.join(queue);
        let most = Waitcnt::none(self.job.chip.encoding);
        let capacity = if queue == Queue::Lds { most.lgkm } else { most.vm };
        self.wave.counters.issue(queue, access, capacity.into(), self.memory);
    }

    pub(super) fn scalar_memory(&mut self, inst: &Inst) -> Result<(), Fault> {
        match (inst.op, inst.op.info().access) {
            (_, Some(access)) => self.scalar_load(inst, access)?,
            (Op::SMemtime | Op::SMemrealtime, _) => {
                self.read_clock(inst);
                return Ok(());
            }
            (Op::SDcacheInv | Op::SDcacheInvVol, _) => self.memory.invalidate_scalar_cache(),
            (op, _) if op.has(Flag::CacheControl) => {}
            _ => return Err(self.unsupported(inst)),
        }
        self.issue(Queue::Scalar, Pending { unordered: true, ..self.pending(inst) });
        Ok(())
    }

    /// Every clock counts the instructions of all waves. The answer comes as a scalar load's does.
    pub(super) fn read_clock(&mut self, inst: &Inst) {
        let ty = inst.op.info().dst[0].map_or(Type::B64, |slot| slot.ty);
        self.wave.registers.set_scalar(inst.dst[0], ty, self.stats.instructions);
        self.issue(Queue::Scalar, Pending { unordered: true, ..self.pending(inst) });
    }

    fn scalar_load(&mut self, inst: &Inst, access: Access) -> Result<(), Fault> {
        let (registers, size) = (&self.wave.registers, usize::from(access.bytes));
        let added = registers.scalar(inst.src[Inst::EXTRA], Type::B32);
        let offset = added.wrapping_add_signed(inst.imm.into());
        let (base, inside) = if inst.op.has(Flag::ThroughBuffer) {
            let buffer = BufferDescriptor::unchecked(self.descriptor_words(inst.src[Inst::BASE]));
            let bytes = u64::from(buffer.records) * u64::from(buffer.stride.max(1));
            let inside = bytes.saturating_sub(offset).min(size as u64) as usize;
            (buffer.base, inside - inside % size.min(4))
        } else {
            (registers.scalar(inst.src[Inst::BASE], Type::B64), size)
        };
        let address = base.wrapping_add(offset);
        // Hardware aligns each part of the address, not their sum.
        if !(base | added | inst.imm as u64).is_multiple_of(size.min(4) as u64) {
            fault!(
                BadAddress,
                "a scalar load would drop the low bits of {base:#x} + {added:#x} + {:#x}",
                inst.imm
            );
        }
        let mut loaded = [0; 64];
        if inside > 0 {
            let at = self.memory.locate(address, inside, Purpose::ScalarLoad)?;
            let bypasses_cache = inst.cache.contains(CachePolicy::GLC) || inst.cache.scope() > 0;
            loaded[..inside].copy_from_slice(match bypasses_cache {
                true => self.memory.bytes(at, inside),
                false => self.memory.cached_bytes(at, inside),
            });
        }
        let Some(first) = Register::of(inst.dst[0]) else { return Ok(()) };
        for (i, word) in loaded[..size].chunks(4).enumerate() {
            self.wave.registers.set_word(first.plus(i), extend(access, read(word)) as u32);
        }
        Ok(())
    }

    /// Runs an LDS, global, flat, scratch or buffer instruction.
    pub(super) fn vector_memory(&mut self, inst: &Inst) -> Result<Turn, Fault> {
        if let Some(access) = inst.op.info().access {
            if inst.op.has(Flag::ToLds) {
                return self.copy_to_lds(inst, access).map(|()| Turn::Continues);
            }
            return self.access(inst, access);
        }
        if inst.op.has(Flag::CacheControl) {
            self.stats.cache_controls += 1;
            match inst.op {
                Op::GlobalInv | Op::BufferWbl2 => self.issue(Queue::Load, self.pending(inst)),
                Op::GlobalWb | Op::GlobalWbinv => self.issue(Queue::Store, self.pending(inst)),
                _ => {}
            }
        } else {
            self.permute(inst)?;
            self.wave.trace.permute(self.job.chip);
            self.issue(Queue::Lds, self.pending(inst));
        }
        Ok(Turn::Continues)
    }

    fn access(&mut self, inst: &Inst, access: Access) -> Result<Turn, Fault> {
        let mut requests = self.requests(inst, access)?;
        self.wave.trace.access(self.job.chip, access, &requests);
        if access.is_atomic() {
            // Hardware promises no order among the lanes.
            let flip = self.random.below(64);
            requests.sort_by_key(|request| request.lane ^ flip);
            self.stats.atomic_instructions += u64::from(!requests.is_empty());
            self.stats.atomics += requests.len() as u64;
        }

        // A write that returns nothing stays outstanding. An atomic overtakes earlier stores
        // instead, as it may on hardware, so that a release without its wait goes wrong. A
        // compare-and-swap is done at once, so that its outcome can be counted.
        let span = global_span(&requests);
        let overtakes = access.is_atomic() && self.wave.counters.holds_stores();
        let defers = !access.is_load()
            && !inst.dst[0].is_some()
            && !overtakes
            && access.kind != AccessKind::Atomic(AtomicOp::CmpSwap)
            && inst.op.format() != Format::Flat;
        let mut pending = self.pending(inst);
        match span.clone() {
            Some(span) if defers => {
                let update = self.update(access, Place::Global(span.start));
                pending.writes =
                    Some(Writes { update, span, lanes: Vec::with_capacity(requests.len()) });
            }
            Some(span) => self.wave.counters.land(&span, self.memory),
            None => {}
        }

        let mut results = [0; 64];
        for &request in &requests {
            let old = self.perform(inst, access, request, &mut pending);
            let old = old.map_err(|fault| fault.in_lane(request.lane))?;
            results[request.lane] |= extend(access, old) << (request.part * 8 * request.bytes);
        }
        if inst.op.has(Flag::Transposes) {
            self.transpose(inst, &mut results)?;
        }
        self.deliver(inst, access, &results);
        self.count(inst, access, &requests, pending);
        Ok(match span {
            Some(_) if overtakes => Turn::EndsForLong,
            // Between a load and its compare-and-swap is where other waves do the most harm.
            _ if self.random.below(4) == 0 => Turn::Ends,
            _ => Turn::Continues,
        })
    }

    /// Does one lane's access, or adds it to what `pending` will do. Returns what was there.
    #[inline]
    fn perform(
        &mut self,
        inst: &Inst,
        access: Access,
        request: Request,
        pending: &mut Pending,
    ) -> Result<Data, Fault> {
        let Request { lane, place, bytes: count, .. } = request;
        let (purpose, data, update) =
            (purpose(access), self.data(inst, access, request), self.update(access, place));
        let address = match place {
            Place::Global(address) | Place::Scratch(address) => address,
            Place::Lds(offset) => offset.into(),
        };
        if access.is_atomic() && !address.is_multiple_of(count as u64) {
            fault!(BadAddress, "an atomic of {count} bytes at {address:#x} is not aligned");
        }
        let bytes = match place {
            Place::Global(address) => {
                let at = self.memory.locate(address, count, purpose)?;
                if access.is_load() {
                    return Ok(read(self.memory.bytes(at, count)));
                }
                if let Some(writes) = &mut pending.writes {
                    writes.lanes.push((at, count, data));
                    return Ok(0);
                }
                self.memory.bytes_mut(at, count)
            }
            Place::Lds(offset) => {
                if !access.is_load() {
                    pending.lds_writes.push(offset as usize..offset as usize + count);
                }
                self.workgroup.lds(self.wave.index, offset, count, purpose)?
            }
            Place::Scratch(_) if access.is_atomic() => {
                fault!(BadAddress, "hardware has no atomics on private memory");
            }
            Place::Scratch(offset) => {
                let size = self.job.kernel.scratch_bytes as usize;
                purpose.check(offset as i64, count, "the kernel's scratch", size)?;
                &mut self.wave.scratch[lane * size + offset as usize..][..count]
            }
        };
        if access.is_load() {
            return Ok(read(bytes));
        }
        let old = update.apply(bytes, data);
        if access.kind == AccessKind::Atomic(AtomicOp::CmpSwap) {
            self.stats.compare_swaps += 1;
            self.stats.failed_compare_swaps += u64::from(old != data >> (8 * count));
        }
        Ok(old)
    }

    /// What a lane stores, or the operands of its atomic.
    #[inline]
    fn data(&self, inst: &Inst, access: Access, Request { lane, part, .. }: Request) -> Data {
        let value = |i: usize| {
            let Some(slot) = inst.op.info().src[i] else { return 0 };
            let rows = self.wave.registers.rows(inst.src[i]).iter();
            let rows = rows.take(slot.ty.dwords(self.job.chip.wave_size) as usize);
            rows.rev().fold(0, |data: Data, row| data << 32 | Data::from(row[lane]))
        };
        match access {
            _ if access.is_load() => 0,
            Access { half: Some(Half::High), .. } => value(Inst::DATA) >> 16,
            Access { pair_stride: Some(_), .. } => value(Inst::DATA + part),
            _ if access.is_atomic() => value(Inst::DATA) | value(Inst::EXTRA) << (8 * access.bytes),
            _ => value(Inst::DATA),
        }
    }

    #[inline]
    fn update(&self, access: Access, place: Place) -> Update {
        const KEEPS_F32: u32 = 0x30;
        let AccessKind::Atomic(op) = access.kind else { return Update::Store };
        let (chip, mut mode) = (self.job.chip, Mode::IEEE.0);
        if !self.job.generation.has_nan_modes {
            mode &= !Mode::HONOURS_SIGNALLING;
        }
        match place {
            Place::Lds(_) => mode &= self.wave.registers.mode.0 | !KEEPS_F32,
            _ if op == AtomicOp::FAdd && chip.has(Feature::AtomicAddF32Flushes) => {
                mode &= !KEEPS_F32
            }
            _ => {}
        }
        Update::Atomic(op, Mode(mode))
    }

    /// Writes the destination. Nothing can look at it before the wait, so it need not be held back.
    fn deliver(&mut self, inst: &Inst, access: Access, results: &[Data; 64]) {
        let (exec, count) =
            (self.wave.registers.exec(), inst.dst_dwords(0, self.job.chip) as usize);
        // A register with ECC can only be written whole.
        let other_half = if self.job.target.may_use_ecc() { 0 } else { u32::MAX };
        for (i, row) in self.wave.registers.rows_mut(inst.dst[0]).iter_mut().take(count).enumerate()
        {
            for lane in lanes(exec) {
                let word = (results[lane] >> (32 * i)) as u32;
                row[lane] = match access.half {
                    None => word,
                    Some(Half::Low) => row[lane] & other_half & 0xffff_0000 | word & 0xffff,
                    Some(Half::High) => row[lane] & other_half & 0xffff | word << 16,
                };
            }
        }
    }

    /// Adds the instruction to its counters.
    fn count(&mut self, inst: &Inst, access: Access, requests: &[Request], mut pending: Pending) {
        let chip = self.job.chip;
        let returns = access.is_load() || inst.dst[0] != Operand::None;
        let queue =
            if returns || !chip.has(Feature::StoreCounter) { Queue::Load } else { Queue::Store };
        match inst.op.format() {
            Format::Ds => self.issue(Queue::Lds, pending),
            // A flat access joins both counters.
            Format::Flat => {
                pending.unordered = !self.job.generation.keeps_flat_in_order;
                let lds_writes = std::mem::take(&mut pending.lds_writes);
                let mut in_lds =
                    Pending { unordered: pending.unordered, lds_writes, ..self.pending(inst) };
                if !requests.iter().any(|request| matches!(request.place, Place::Lds(_))) {
                    in_lds.result = 0..0;
                }
                self.issue(Queue::Lds, in_lds);
                self.issue(queue, pending);
            }
            _ => self.issue(queue, pending),
        }
    }
}
