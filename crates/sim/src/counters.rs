//! The memory accesses that a wave has issued and not yet waited for.
//!
//! Nothing completes until a wait proves that it has. Until then a load's registers must not be
//! touched, and a global store is invisible to other waves.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use wavelift_isa::{CombinedWait, Inst, Op, Waitcnt};
use wavelift_target::{Chip, Feature};

use crate::fault::{Fault, fault};
use crate::memory::{Memory, Writes};
use crate::program::{Step, Touch};
use crate::registers::Register;
use crate::workgroup::CopyInFlight;

/// A stream of accesses. Before gfx12, one counter covers both `Lds` and `Scalar`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Queue {
    /// Vector memory that returns data, and on gfx9 stores too.
    Load,
    Store,
    Lds,
    Scalar,
}

impl Queue {
    pub const ALL: [Queue; 4] = [Queue::Load, Queue::Store, Queue::Lds, Queue::Scalar];
}

/// How many accesses of each queue a wait leaves outstanding, if it waits for that queue.
pub(crate) type Limits = [Option<u8>; Queue::ALL.len()];

/// What `inst` waits for, if it is a wait.
pub(crate) fn limits(inst: &Inst, chip: &Chip) -> Option<Limits> {
    let count = Some(inst.imm.clamp(0, 63) as u8);
    let CombinedWait { memory, ds } = CombinedWait::unpack(inst.imm);
    Some(match inst.op {
        // On gfx12 it ignores its operand, and waits for everything.
        Op::SWaitcnt if chip.has(Feature::SplitCounters) => [Some(0); 4],
        Op::SWaitcnt => {
            let Waitcnt { vm, lgkm, .. } = Waitcnt::unpack(inst.imm, chip.encoding);
            [Some(vm), None, Some(lgkm), Some(lgkm)]
        }
        Op::SWaitLoadcnt => [count, None, None, None],
        Op::SWaitStorecnt | Op::SWaitcntVscnt => [None, count, None, None],
        Op::SWaitDscnt => [None, None, count, None],
        Op::SWaitKmcnt => [None, None, None, count],
        Op::SWaitLoadcntDscnt => [Some(memory), None, Some(ds), None],
        Op::SWaitStorecntDscnt => [None, Some(memory), Some(ds), None],
        Op::SWaitSamplecnt | Op::SWaitBvhcnt | Op::SWaitExpcnt => [None; 4],
        _ => return None,
    })
}

/// One outstanding instruction.
#[derive(Default)]
pub(crate) struct Pending {
    /// Its address in the code object.
    pub address: u64,
    /// The registers that it will write.
    pub result: Range<usize>,
    /// It may overtake or fall behind the rest of its queue, so only a count of 0 covers it.
    pub unordered: bool,
    /// What it will do to global memory.
    pub writes: Option<Writes>,
    /// The bytes of LDS that it changes.
    pub lds_writes: Vec<Range<usize>>,
    /// If it is a copy to LDS, what keeps its bytes there from being touched.
    #[expect(dead_code, reason = "dropping it is what lands the copy")]
    pub copy: Option<Rc<CopyInFlight>>,
}

pub(crate) struct Counters {
    queues: [VecDeque<Pending>; 4],
    /// For each register, how many outstanding loads will write it.
    awaited: Box<[u16; Register::COUNT]>,
}

impl Counters {
    pub fn new() -> Counters {
        Counters { queues: Default::default(), awaited: Box::new([0; _]) }
    }

    /// Adds an access. A counter cannot overflow: hardware stalls until it is below `capacity`.
    pub fn issue(&mut self, queue: Queue, access: Pending, capacity: usize, memory: &mut Memory) {
        self.awaited[access.result.clone()].iter_mut().for_each(|count| *count += 1);
        self.queues[queue as usize].push_back(access);
        self.wait(queue, capacity, memory);
    }

    /// Completes what must be complete once at most `count` accesses of `queue` are outstanding.
    pub fn wait(&mut self, queue: Queue, count: usize, memory: &mut Memory) {
        let queue = &mut self.queues[queue as usize];
        if queue.len() <= count {
            return;
        }
        let mut surplus =
            queue.iter().filter(|access| !access.unordered).count().saturating_sub(count);
        queue.retain_mut(|access| {
            let in_turn = !access.unordered && surplus > 0;
            if !in_turn && count > 0 {
                // One that holds nothing up need not be remembered.
                return !(access.unordered
                    && access.result.is_empty()
                    && access.lds_writes.is_empty());
            }
            surplus -= usize::from(in_turn);
            self.awaited[access.result.clone()].iter_mut().for_each(|count| *count -= 1);
            if let Some(writes) = access.writes.take() {
                memory.land(&writes);
            }
            false
        });
    }

    /// Faults if `step` touches a register that an outstanding load will write.
    #[inline]
    pub fn check(&self, step: &Step) -> Result<(), Fault> {
        for touch in &step.touches {
            if self.awaited[touch.registers.clone()].iter().any(|&count| count > 0) {
                self.check_overlap(touch, step.overwrites_in_order)?;
            }
        }
        Ok(())
    }

    fn check_overlap(&self, touch: &Touch, in_order: Option<Queue>) -> Result<(), Fault> {
        for queue in [Queue::Load, Queue::Lds, Queue::Scalar] {
            for load in &self.queues[queue as usize] {
                let first = touch.registers.start.max(load.result.start);
                let follows = touch.is_write && in_order == Some(queue) && !load.unordered;
                if first < touch.registers.end.min(load.result.end) && !follows {
                    let (register, address) = (Register(first), load.address);
                    let verb = if touch.is_write { "overwritten" } else { "read" };
                    fault!(
                        MissingWait,
                        "missing wait: {register} is {verb} while the load at {address:#x} may \
                         still be on its way to it"
                    );
                }
            }
        }
        Ok(())
    }

    /// The outstanding accesses to LDS.
    pub fn lds(&self) -> impl Iterator<Item = &Pending> {
        self.queues[Queue::Lds as usize].iter()
    }

    /// Whether some store has yet to reach global memory.
    pub fn holds_stores(&self) -> bool {
        let mut writes = self.queues.iter().flatten().filter_map(|access| access.writes.as_ref());
        writes.any(Writes::is_store)
    }

    /// Lets the writes to `addresses` reach memory, and those before them. They stay counted.
    pub fn land(&mut self, addresses: &Range<u64>, memory: &mut Memory) {
        for queue in &mut self.queues[..=Queue::Store as usize] {
            let overlaps =
                |access: &Pending| access.writes.as_ref().is_some_and(|w| w.overlap(addresses));
            if let Some(last) = queue.iter().rposition(overlaps) {
                let writes = queue.range_mut(..=last).filter_map(|access| access.writes.take());
                writes.for_each(|writes| memory.land(&writes));
            }
        }
    }

    pub fn land_all(&mut self, memory: &mut Memory) {
        self.land(&(0..u64::MAX), memory);
    }
}
