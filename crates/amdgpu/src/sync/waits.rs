//! Waits for memory: as late as possible, and for as few accesses as the counters can tell apart.
//!
//! A wait also takes in the loads that should be complete by then, which saves waits of their own.

use smallvec::SmallVec;
use wavelift_isa::{CachePolicy, CombinedWait, Flag, Format, Inst, Op, Operand, Waitcnt};
use wavelift_target::{Chip, Feature};

use super::copies::InFlight;
use super::retain;
use crate::clock::Clock;
use crate::footprint::{Footprint, RegisterSet, Registers};
use crate::linear::Line;
use crate::mir::Drain;

/// Accesses that complete in order, except for the scalar ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Queue {
    /// Vector loads, and on gfx9 stores too.
    Memory,
    Stores,
    Lds,
    Scalar,
}

/// An access that may not be complete.
#[derive(Clone, Copy, Debug)]
struct Access {
    /// What it will write. Of the accesses that write none, only the latest in each queue is kept.
    result: Registers,
    queue: Queue,
    /// A flat access is in two queues, and leaves each out of turn.
    is_flat: bool,
    writes_memory: bool,
    /// How many were issued after it in its queue, at least.
    younger: u8,
    /// When it should be complete.
    due: u32,
}

impl Access {
    fn is_like(&self, other: &Access) -> bool {
        (self.result, self.queue, self.is_flat) == (other.result, other.queue, other.is_flat)
            && self.writes_memory == other.writes_memory
    }
}

/// How many accesses may remain in each queue.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Limits([u8; 4]);

impl Limits {
    const ANY: u8 = u8::MAX;
    const NONE: Limits = Limits([Self::ANY; 4]);

    fn cover(&mut self, access: &Access) {
        let count = if access.queue == Queue::Scalar { 0 } else { access.younger };
        self.0[access.queue as usize] = self.0[access.queue as usize].min(count);
    }
}

#[derive(Clone, Default)]
pub(super) struct Outstanding {
    accesses: SmallVec<[Access; 12]>,
    copies: InFlight,
    /// The results of the accesses, and of some that are complete. Most instructions name none.
    results: RegisterSet,
}

impl Outstanding {
    pub(super) fn merge(&mut self, other: &Outstanding) -> bool {
        self.results.insert_all(&other.results);
        let mut is_new = self.copies.merge(&other.copies);
        for access in &other.accesses {
            match self.accesses.iter_mut().find(|known| known.is_like(access)) {
                Some(known) if known.younger <= access.younger => {
                    known.due = known.due.max(access.due);
                    continue;
                }
                Some(known) => *known = *access,
                None => self.accesses.push(*access),
            }
            is_new = true;
        }
        is_new
    }

    /// Emits the waits that an instruction needs, and says how many there are.
    #[inline]
    pub(super) fn before(
        &mut self,
        issue: &[Footprint],
        clock: &mut Clock,
        chip: &Chip,
        out: &mut Vec<Line>,
    ) -> u8 {
        let Footprint { inst, writes, .. } = &issue[0];
        let info = inst.op.info();
        // A store could overtake a scalar load of the same address.
        let writes_memory =
            info.format.is_vmem() && info.access.is_some_and(|access| !access.is_load());
        let overtakes_all = inst.cache.contains(CachePolicy::SCOPE_SYS)
            && chip.has(Feature::SystemStoreHazard)
            && info.access.is_some_and(|access| !access.is_load() && !access.is_atomic());
        // A reload may have come between an invalidation and its own wait.
        let invalidates =
            matches!(inst.op, Op::BufferGl0Inv | Op::BufferGl1Inv | Op::BufferWbinvl1Vol);
        let mut names_result = false;
        for one in if self.accesses.is_empty() { &[] } else { issue } {
            let mut name = |&run: &Registers| {
                names_result |= !run.is_empty() && self.results.remove(run);
            };
            one.reads.iter().for_each(&mut name);
            one.writes.iter().for_each(name);
        }
        let may_wait = names_result || overtakes_all || invalidates || writes_memory;
        let mut limits = Limits::NONE;
        for access in if may_wait { &self.accesses[..] } else { &[] } {
            if overtakes_all
                || invalidates && access.queue == Queue::Memory
                || names_result
                    && issue
                        .iter()
                        .any(|it| access.result.meets(&it.reads) || access.result.meets(&it.writes))
                || writes_memory && access.queue == Queue::Scalar
            {
                limits.cover(access);
            }
        }
        let mut waits = 0;
        if limits != Limits::NONE {
            self.cover_what_is_due(&mut limits, clock);
            waits = self.wait(limits, chip, out);
        }
        let due = clock.issue(&issue[0], chip);

        let queue = match info.format {
            Format::Smem => Queue::Scalar,
            _ if matches!(inst.op, Op::SSendmsg | Op::SSendmsgRtnB64) => Queue::Scalar,
            Format::Ds => Queue::Lds,
            // Other waves rely on it after a release, so a fence has to find it here.
            _ if inst.op == Op::GlobalInv && chip.has(Feature::LateInvalidation) => Queue::Memory,
            // No fence waits for the other invalidations. They may count, but leaving them out can
            // only make the wait for a register stricter.
            _ if info.access.is_none() && !matches!(inst.op, Op::BufferWbl2 | Op::GlobalWb) => {
                return waits;
            }
            _ if info.has(Flag::ToLds) => Queue::Memory,
            _ if !inst.dst[0].is_some() && chip.has(Feature::StoreCounter) => Queue::Stores,
            _ => Queue::Memory,
        };
        let is_flat = info.format == Format::Flat;
        let access = Access { result: writes[0], queue, is_flat, writes_memory, younger: 0, due };
        self.results.insert(access.result);
        // LLVM does not take a write-back to keep its turn among the loads.
        if inst.op == Op::BufferWbl2 {
            self.note_uncounted(access);
            return waits;
        }
        // It has a barrier wait for a global copy on the counter of LDS too.
        if info.has(Flag::ToLds) && !chip.has(Feature::BackOffBarrier) {
            self.note_uncounted(Access { queue: Queue::Lds, ..access });
        }
        if queue == Queue::Memory {
            self.copies.issue(info.has(Flag::ToLds));
        }
        self.issue(access);
        if is_flat {
            self.issue(Access { queue: Queue::Lds, ..access });
        }
        waits
    }

    /// The latency of memory is only a guess, so there a load must also be close behind the awaited one.
    fn cover_what_is_due(&self, limits: &mut Limits, clock: &mut Clock) {
        const CLOSE: u32 = 64;
        for queue in [Queue::Memory, Queue::Lds] {
            if limits.0[queue as usize] == Limits::ANY {
                continue;
            }
            let accesses = || self.accesses.iter().filter(|access| access.queue == queue);
            let awaited = accesses().filter(|access| access.younger >= limits.0[queue as usize]);
            let Some(due) = awaited.map(|access| access.due).max() else { continue };
            let soon = clock.wait_until(due);
            let soon = if queue == Queue::Memory { soon.min(due + CLOSE) } else { soon };
            accesses()
                .filter(|it| it.due <= soon && !it.writes_memory)
                .for_each(|it| limits.cover(it));
        }
    }

    /// Notes an access that a fence awaits, but that may not count among those after an earlier one.
    fn note_uncounted(&mut self, new: Access) {
        retain(&mut self.accesses, |known| !known.is_like(&new));
        self.accesses.push(new);
    }

    #[inline]
    fn issue(&mut self, new: Access) {
        retain(&mut self.accesses, |access| {
            access.younger =
                access.younger.saturating_add(u8::from(access.queue == new.queue)).min(62);
            !access.is_like(&new)
        });
        self.accesses.push(new);
    }

    /// Emits the waits of a fence, and says how many there are.
    pub(super) fn drain(&mut self, drain: Drain, chip: &Chip, out: &mut Vec<Line>) -> u8 {
        let mut limits = Limits::NONE;
        let for_copies = match drain {
            Drain::Copies(event) => self.copies.note(event),
            Drain::Loads(count) => self.copies.beyond(count),
            Drain::All => self.copies.beyond(0),
            _ => None,
        };
        limits.0[Queue::Memory as usize] = for_copies.unwrap_or(Limits::ANY);
        for access in &self.accesses {
            let is_awaited = match (drain, access.queue) {
                (Drain::Nothing | Drain::Copies(_), _) => false,
                (Drain::All, _) | (_, Queue::Scalar) => true,
                (Drain::Lds, Queue::Lds) => true,
                (Drain::Loads(_) | Drain::Stores, Queue::Memory) => {
                    let remaining = if let Drain::Loads(count) = drain { count } else { u8::MAX };
                    if access.writes_memory {
                        limits.cover(access);
                    } else if access.younger >= remaining {
                        limits.cover(&Access { younger: remaining, ..*access });
                    }
                    false
                }
                (drain, queue) => (drain, queue) == (Drain::Stores, Queue::Stores),
            };
            if is_awaited {
                limits.0[access.queue as usize] = 0;
            }
        }
        self.wait(limits, chip, out)
    }

    #[inline]
    fn wait(&mut self, mut limits: Limits, chip: &Chip, out: &mut Vec<Line>) -> u8 {
        if limits == Limits::NONE {
            return 0;
        }
        for access in self.accesses.iter().filter(|access| access.is_flat) {
            let limit = &mut limits.0[access.queue as usize];
            *limit = if *limit == Limits::ANY { *limit } else { 0 };
        }
        let Limits([memory, stores, lds, scalar]) = &mut limits;
        let before = out.len();
        if chip.has(Feature::SplitCounters) {
            let mut emit = |op, imm| out.push(Line::Inst(Inst::control(op, imm)));
            let mut separate = [
                (Op::SWaitLoadcnt, *memory),
                (Op::SWaitStorecnt, *stores),
                (Op::SWaitDscnt, *lds),
                (Op::SWaitKmcnt, *scalar),
            ];
            if let Some(i) =
                (0..2).find(|&i| separate[i].1 != Limits::ANY).filter(|_| *lds != Limits::ANY)
            {
                let op = [Op::SWaitLoadcntDscnt, Op::SWaitStorecntDscnt][i];
                emit(op, CombinedWait { memory: separate[i].1, ds: *lds }.pack());
                (separate[i].1, separate[2].1) = (Limits::ANY, Limits::ANY);
            }
            separate
                .into_iter()
                .filter(|wait| wait.1 != Limits::ANY)
                .for_each(|(op, count)| emit(op, count.into()));
        } else {
            let none = Waitcnt::none(chip.encoding);
            // LDS shares a counter with the scalar loads, which return in any order.
            let has_scalars = self.accesses.iter().any(|access| access.queue == Queue::Scalar);
            if *scalar == 0 || *lds == 0 || *lds != Limits::ANY && has_scalars {
                (*lds, *scalar) = (0, 0);
            } else if *lds != Limits::ANY {
                *lds = (*lds).min(none.lgkm - 1);
            }
            if (*memory, *lds) != (Limits::ANY, Limits::ANY) {
                match out.last_mut() {
                    Some(Line::Inst(last)) if last.op == Op::SWaitcnt => {
                        let own = Waitcnt::unpack(last.imm, chip.encoding);
                        let (vm, lgkm) = (own.vm.min(*memory), own.lgkm.min(*lds));
                        last.imm = Waitcnt { vm, lgkm, ..own }.pack(chip.encoding);
                    }
                    _ => {
                        let counts = Waitcnt { vm: *memory, lgkm: *lds, ..none };
                        out.push(Line::Inst(Inst::control(
                            Op::SWaitcnt,
                            counts.pack(chip.encoding),
                        )));
                    }
                }
            }
            if *stores != Limits::ANY {
                out.push(Line::Inst(Inst::new(Op::SWaitcntVscnt, &[], &[Operand::NULL])));
            }
        }
        retain(&mut self.accesses, |access| access.younger < limits.0[access.queue as usize]);
        self.copies.land(limits.0[Queue::Memory as usize]);
        (out.len() - before) as u8
    }
}
