//! A wave in the replay: when its next instruction is ready, and what holds it up.

use std::collections::VecDeque;
use std::mem;

use wavelift_isa::{Delay, DelayAlu};

use super::cost::{Control, Cost};
use super::estimate::Tally;
use super::figures::{Figures, TAKEN_BRANCH};
use super::trace::{Detail, Event};
use super::{Pipe, Stall};
use crate::counters::Queue;
use crate::registers::Register;

pub(super) struct Wave<'a> {
    /// What is left to do. There is always something.
    pub events: &'a [Event],
    /// That of the first event.
    pub cost: &'a Cost<'a>,
    /// The earliest that it can issue, if its pipes are free.
    pub ready: u64,
    /// When the operands are there. Only an instruction that stalls in its pipe issues earlier.
    pub operands: u64,
    pub priority: u8,
    pub workgroup: usize,
    /// The round of the barrier that it has signalled last.
    pub signalled: Option<u64>,
    pub is_at_barrier: bool,
    /// When each outstanding access completes.
    outstanding: [VecDeque<u64>; 4],
    /// When the result in each register can be used.
    results: Box<[u64; Register::COUNT]>,
    /// The same for the last few instructions of each pipe that `s_delay_alu` counts, newest first.
    recent_vector: [u64; 4],
    recent_transcendental: [u64; 4],
    recent_scalar: u64,
    /// What `s_delay_alu` has said of the next instructions.
    announced: [[Delay; 2]; 8],
}

impl<'a> Wave<'a> {
    pub fn new(events: &'a [Event], cost: &'a Cost<'a>, workgroup: usize, now: u64) -> Wave<'a> {
        Wave {
            events,
            cost,
            ready: now,
            operands: now,
            priority: 0,
            workgroup,
            signalled: None,
            is_at_barrier: false,
            outstanding: Default::default(),
            results: Box::new([0; _]),
            recent_vector: [0; 4],
            recent_transcendental: [0; 4],
            recent_scalar: 0,
            announced: Default::default(),
        }
    }

    pub fn stall_until(&mut self, time: u64, cause: Stall, tally: &mut Tally) {
        tally.stalls[cause as usize] += time.saturating_sub(self.ready);
        self.ready = self.ready.max(time);
    }

    /// Issues the first event, whose work begins at `start`.
    pub fn issue(&mut self, start: u64, tally: &mut Tally) {
        let cost = self.cost;
        self.stall_until(start, Stall::Results, tally);
        self.stall_until(start + cost.issue, Stall::Issue, tally);
        if self.events[0].detail == Detail::TakenBranch {
            self.stall_until(self.ready + TAKEN_BRANCH, Stall::Branches, tally);
        }
        if let Some((pipe, rate)) = cost.work {
            self.produce(pipe, start + rate.latency);
        }
        match cost.control {
            Control::Wait(limits) => {
                for (queue, count) in Queue::ALL.into_iter().zip(limits) {
                    if let Some(count) = count {
                        self.wait(queue, count, tally);
                    }
                }
            }
            Control::WaitForResults(count) => {
                let older = [self.recent_vector, self.recent_transcendental]
                    .into_iter()
                    .flat_map(|recent| recent.into_iter().skip(count.into()));
                self.stall_until(older.max().unwrap_or(0), Stall::Results, tally);
            }
            Control::Delay(DelayAlu { first, skip, second }) => {
                self.announced[0][0] = first;
                self.announced[usize::from(skip)][1] = second;
            }
            Control::Priority(priority) => self.priority = priority,
            Control::None | Control::Barrier { .. } => {}
        }
    }

    fn produce(&mut self, pipe: Pipe, ready: u64) {
        for touch in self.cost.touches.iter().filter(|touch| touch.is_write) {
            self.results[touch.registers.clone()].fill(ready);
        }
        let recent = match pipe {
            Pipe::Scalar => return self.recent_scalar = ready,
            Pipe::Transcendental => &mut self.recent_transcendental,
            _ => &mut self.recent_vector,
        };
        recent.rotate_right(1);
        recent[0] = ready;
    }

    /// Adds an access to its counter. A full counter stalls the wave.
    pub fn join(&mut self, queue: Queue, completion: u64, figures: &Figures, tally: &mut Tally) {
        self.outstanding[queue as usize].push_back(completion);
        let capacity = match queue {
            Queue::Load | Queue::Store => figures.counters.vm,
            Queue::Lds | Queue::Scalar => figures.counters.lgkm,
        };
        self.wait(queue, capacity, tally);
    }

    fn wait(&mut self, queue: Queue, count: u8, tally: &mut Tally) {
        let accesses = &mut self.outstanding[queue as usize];
        let last = accesses.drain(..accesses.len().saturating_sub(count.into())).max();
        let cause = match queue {
            Queue::Load | Queue::Store => Stall::Memory,
            Queue::Lds => Stall::Lds,
            Queue::Scalar => Stall::ScalarLoads,
        };
        self.stall_until(last.unwrap_or(0), cause, tally);
    }

    /// Moves on to the next event, which has `cost`, and waits for what that needs.
    pub fn advance(&mut self, cost: &'a Cost<'a>, figures: &Figures, tally: &mut Tally) {
        (self.events, self.cost) = (&self.events[1..], cost);
        if figures.stalls_in_pipe && !matches!(cost.control, Control::Delay(_)) {
            self.obey_delays(tally);
        }
        let reads = cost.touches.iter().filter(|touch| !touch.is_write);
        let results = reads.flat_map(|touch| &self.results[touch.registers.clone()]);
        self.operands = results.copied().max().unwrap_or(0);
        if !(figures.stalls_in_pipe && cost.is_vector()) {
            self.stall_until(self.operands, Stall::Results, tally);
        }
    }

    fn obey_delays(&mut self, tally: &mut Tally) {
        for delay in mem::take(&mut self.announced[0]) {
            let until = match delay {
                Delay::Valu(back) => self.recent_vector[usize::from(back) - 1],
                Delay::Trans(back) => self.recent_transcendental[usize::from(back) - 1],
                Delay::Salu(_) => self.recent_scalar,
                Delay::None | Delay::FmaAccumulator => continue,
            };
            self.stall_until(until, Stall::Results, tally);
        }
        self.announced.rotate_left(1);
    }
}
