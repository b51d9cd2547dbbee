//! A compute unit, which replays traces. Of the waves that can issue, the one with the highest
//! priority goes first, then one with a matrix product, and then the oldest. Without the second
//! rule, an old wave's arithmetic would keep the matrix pipe idle.

use std::cmp::Reverse;
use std::collections::VecDeque;

use super::cost::{Control, Cost};
use super::estimate::Tally;
use super::figures::{Figures, SIMDS};
use super::trace::{Detail, Event};
use super::wave::Wave;
use super::{Pipe, Stall};
use crate::counters::Queue;

/// When each pipe is next free.
type Pipes = [u64; Pipe::ALL.len()];

#[derive(Default)]
struct Simd<'a> {
    /// The oldest first.
    waves: Vec<Wave<'a>>,
    free: Pipes,
    /// When it issues next, and for which wave.
    next: Option<(u64, usize)>,
}

impl Simd<'_> {
    fn choose(&mut self) {
        let start = |wave: &Wave| {
            let work = wave.cost.work.map_or(0, |(pipe, _)| self.free[pipe as usize]);
            let blocked = wave.cost.blocks.map_or(0, |(pipe, _)| self.free[pipe as usize]);
            wave.ready.max(work).max(blocked)
        };
        let running = self.waves.iter().enumerate().filter(|(_, wave)| !wave.is_at_barrier);
        let rank = |wave: &Wave| (wave.priority, matches!(wave.cost.work, Some((Pipe::Matrix, _))));
        let first = running.map(|(i, wave)| (start(wave), Reverse(rank(wave)), i)).min();
        self.next = first.map(|(time, _, i)| (time, i));
    }
}

struct Workgroup {
    /// The waves that have not ended.
    members: usize,
    /// Those of them that have signalled the barrier in this round.
    arrived: usize,
    round: u64,
}

pub(super) struct Unit<'a> {
    figures: &'static Figures,
    cost_at: &'a dyn Fn(u32) -> &'a Cost<'a>,
    /// The workgroups that have yet to start.
    queue: VecDeque<&'a [Vec<Event>]>,
    workgroups: Vec<Workgroup>,
    simds: [Simd<'a>; SIMDS],
    /// The ways to LDS and to memory. An access queues there, while its wave goes on.
    ports: Vec<Pipes>,
    now: u64,
    tally: Tally,
}

impl<'a> Unit<'a> {
    pub fn new(
        figures: &'static Figures,
        cost_at: &'a dyn Fn(u32) -> &'a Cost<'a>,
        queue: VecDeque<&'a [Vec<Event>]>,
    ) -> Unit<'a> {
        Unit {
            figures,
            cost_at,
            queue,
            workgroups: Vec::new(),
            simds: Default::default(),
            ports: vec![Pipes::default(); figures.ports],
            now: 0,
            tally: Tally::default(),
        }
    }

    /// Runs all workgroups, `resident` at a time.
    pub fn run(mut self, resident: usize) -> Tally {
        (0..resident).for_each(|_| self.start_workgroup());
        loop {
            let issues = (0..SIMDS).filter_map(|simd| Some((self.simds[simd].next?, simd)));
            let Some(((time, wave), simd)) = issues.min() else { break };
            self.now = time;
            self.issue(simd, wave);
            self.simds[simd].choose();
        }
        let pipes = self.simds.iter().map(|simd| &simd.free).chain(&self.ports);
        self.tally.cycles = pipes.flatten().copied().fold(self.now, u64::max);
        self.tally
    }

    fn start_workgroup(&mut self) {
        let Some(traces) = self.queue.pop_front() else { return };
        for events in traces {
            let cost = (self.cost_at)(events[0].address);
            let emptiest = self.simds.iter_mut().min_by_key(|simd| simd.waves.len());
            let simd = emptiest.expect("a unit has SIMDs");
            simd.waves.push(Wave::new(events, cost, self.workgroups.len(), self.now));
            simd.choose();
        }
        self.workgroups.push(Workgroup { members: traces.len(), arrived: 0, round: 0 });
    }

    fn issue(&mut self, simd: usize, index: usize) {
        let Simd { waves, free, .. } = &mut self.simds[simd];
        let (wave, tally) = (&mut waves[index], &mut self.tally);
        let (event, cost, workgroup) = (wave.events[0], wave.cost, wave.workgroup);
        let start = self.now.max(wave.operands);
        wave.stall_until(self.now, Stall::Pipes, tally);
        wave.issue(start, tally);
        tally.instructions += 1;
        if let Some((pipe, rate)) = cost.work {
            free[pipe as usize] = start + rate.hold;
            tally.busy[pipe as usize] += rate.hold;
        }
        if let Some((pipe, hold)) = cost.blocks {
            free[pipe as usize] = start + hold;
            tally.lent_by_vector += hold;
        }

        let port = &mut self.ports[simd * self.figures.ports / SIMDS];
        for queue in event.queues() {
            let completion = access(queue, event, start, port, self.figures, tally);
            wave.join(queue, completion, self.figures, tally);
        }

        let group = &mut self.workgroups[workgroup];
        if let Control::Barrier { signals, waits } = cost.control {
            if signals && wave.signalled != Some(group.round) {
                (wave.signalled, group.arrived) = (Some(group.round), group.arrived + 1);
            }
            wave.is_at_barrier = waits && wave.signalled == Some(group.round);
        }
        match wave.events.get(1) {
            Some(next) => wave.advance((self.cost_at)(next.address), self.figures, tally),
            None => {
                group.members -= 1;
                group.arrived -= usize::from(wave.signalled == Some(group.round));
                waves.remove(index);
            }
        }
        if group.members == 0 {
            self.start_workgroup();
        } else if group.arrived == group.members {
            self.open_barrier(workgroup);
        }
    }

    fn open_barrier(&mut self, workgroup: usize) {
        let group = &mut self.workgroups[workgroup];
        (group.round, group.arrived) = (group.round + 1, 0);
        for simd in &mut self.simds {
            let members = simd.waves.iter_mut().filter(|wave| wave.workgroup == workgroup);
            for wave in members.filter(|wave| wave.is_at_barrier) {
                wave.is_at_barrier = false;
                wave.stall_until(self.now + self.figures.issue, Stall::Barriers, &mut self.tally);
            }
            simd.choose();
        }
    }
}

/// Sends an access through its port, and gives the time when it completes.
fn access(
    queue: Queue,
    event: Event,
    start: u64,
    port: &mut Pipes,
    figures: &Figures,
    tally: &mut Tally,
) -> u64 {
    let (pipe, hold, latency) = match (queue, event.detail) {
        (Queue::Scalar, _) => return start + figures.scalar_latency,
        (Queue::Lds, _) => (Pipe::Lds, event.lds_cycles, figures.lds_latency),
        (_, Detail::ScratchAccess) => (Pipe::Memory, event.memory_cycles, figures.scratch_latency),
        // Only a flat access to LDS joins both counters and asks nothing of memory.
        _ if event.lds_cycles > 0 && event.memory_cycles == 0 => return start,
        _ => (Pipe::Memory, event.memory_cycles, figures.memory_latency),
    };
    let free = &mut port[pipe as usize];
    *free = start.max(*free) + u64::from(hold);
    tally.busy[pipe as usize] += u64::from(hold);
    *free + latency
}
