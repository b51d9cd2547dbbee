//! What a wave notes while it runs: all that timing needs and the code alone does not say.

use std::mem;

use wavelift_isa::Access;
use wavelift_target::Chip;

use super::figures::{BANK_BYTES, Figures};
use super::traffic;
use crate::counters::Queue;
use crate::execute::{Place, Request};

/// A longer wave is cut off here, and its beginning stands for the rest.
const LONGEST_TRACE: usize = 1 << 16;

/// One executed instruction.
#[derive(Clone, Copy, Default)]
pub(super) struct Event {
    /// Its address in the code object.
    pub address: u32,
    /// How long it holds LDS.
    pub lds_cycles: u8,
    /// How long it holds the way to memory.
    pub memory_cycles: u8,
    /// A bit for each queue that it joins.
    queues: u8,
    pub detail: Detail,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Detail {
    #[default]
    None,
    TakenBranch,
    ScratchAccess,
}

impl Event {
    pub fn queues(self) -> impl Iterator<Item = Queue> {
        Queue::ALL.into_iter().filter(move |&queue| self.queues >> queue as u8 & 1 != 0)
    }
}

#[derive(Default)]
pub(crate) struct Trace {
    /// Which of the traced workgroups the wave is in.
    workgroup: Option<usize>,
    events: Vec<Event>,
    /// Whether the running instruction is the last of `events`.
    is_open: bool,
}

impl Trace {
    pub(super) fn new(workgroup: Option<usize>) -> Trace {
        Trace { workgroup, ..Trace::default() }
    }

    pub(super) fn take(&mut self) -> Option<(usize, Vec<Event>)> {
        let Trace { workgroup, events, .. } = mem::take(self);
        Some((workgroup?, events))
    }

    fn current(&mut self) -> Option<&mut Event> {
        self.events.last_mut().filter(|_| self.is_open)
    }

    /// Starts the instruction that the other methods describe.
    #[inline]
    pub fn begin(&mut self, address: u64) {
        self.is_open = self.workgroup.is_some() && self.events.len() < LONGEST_TRACE;
        if self.is_open {
            self.events.push(Event { address: address as u32, ..Event::default() });
        }
    }

    pub fn take_branch(&mut self) {
        if let Some(event) = self.current() {
            event.detail = Detail::TakenBranch;
        }
    }

    pub fn join(&mut self, queue: Queue) {
        if let Some(event) = self.current() {
            event.queues |= 1 << queue as u8;
        }
    }

    pub fn access(&mut self, chip: &Chip, access: Access, requests: &[Request]) {
        let Some(event) = self.current() else { return };
        event.lds_cycles = traffic::lds_cycles(Figures::of(chip), access, requests);
        event.memory_cycles = traffic::memory_cycles(access, requests);
        if requests.first().is_some_and(|first| matches!(first.place, Place::Scratch(_))) {
            event.detail = Detail::ScratchAccess;
        }
    }

    /// A copy writes consecutive bytes, which have no conflicts.
    pub fn fill_lds(&mut self, chip: &Chip, bytes: u32) {
        if let Some(event) = self.current() {
            event.lds_cycles = bytes.div_ceil(BANK_BYTES * Figures::of(chip).banks) as u8;
        }
    }

    /// A permutation of lanes passes through LDS as a dword without conflicts does.
    pub fn permute(&mut self, chip: &Chip) {
        if let Some(event) = self.current() {
            event.lds_cycles = chip.wave_size.lanes().div_ceil(Figures::of(chip).banks) as u8;
        }
    }
}
