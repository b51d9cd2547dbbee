//! Runs a grid: starts workgroups in order, and interleaves their waves from the seed.

use std::sync::Arc;

use wavelift_target::{Chip, TargetId};

use crate::descriptor::Descriptor;
use crate::execute::{Executor, Turn};
use crate::fault::{Fault, FaultKind, Site};
use crate::generation::Generation;
use crate::host::Host;
use crate::memory::Memory;
use crate::program::Program;
use crate::random::Random;
use crate::timing::Recorder;
use crate::wave::{State, Wave};
use crate::workgroup::Workgroup;
use crate::{Options, Stats};

/// Workgroups start while there are fewer than this many waves.
const RESIDENT_WAVES: usize = 64;
/// The most instructions that a wave runs before another has its turn.
const LONGEST_TURN: usize = 96;
/// For how many instructions of other waves a wave can be held back.
const HOLD: u64 = 8192;
/// After this many instructions every write reaches memory, so that polling ends.
const LONGEST_WRITE: u64 = 1 << 17;
/// When no wave has ended for this long, the oldest workgroup is favoured, so that the limit on
/// instructions measures one workgroup and not all of them.
const PATIENCE: u64 = 1 << 18;

/// What stays the same throughout a launch.
pub(crate) struct Job<'a> {
    pub target: TargetId,
    /// The target's chip, with the kernel's wave size.
    pub chip: &'a Chip,
    pub generation: &'static Generation,
    pub kernel: &'a Descriptor,
    pub options: Options,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// What is added to an address in the code object to give one in memory.
    pub load_address: u64,
    /// The first instruction's address in the code object.
    pub entry: u64,
    pub arguments: &'a [u8],
    pub arguments_address: u64,
    pub packet: u64,
    pub queue: u64,
    /// How many launches the queue has had before this one.
    pub id: u64,
}

impl Job<'_> {
    pub fn threads_per_workgroup(&self) -> u32 {
        self.block.iter().product()
    }

    pub fn waves_per_workgroup(&self) -> u32 {
        self.threads_per_workgroup().div_ceil(self.chip.wave_size.lanes())
    }
}

pub(crate) struct Scheduler<'a> {
    job: &'a Job<'a>,
    program: Program<'a>,
    memory: &'a mut Memory,
    random: &'a mut Random,
    host: &'a mut Host,
    resident: Vec<(Workgroup, Vec<Wave>)>,
    stats: Stats,
    recorder: Recorder,
    /// When a wave last ended, counted in instructions.
    last_end: u64,
}

impl<'a> Scheduler<'a> {
    pub fn new(
        job: &'a Job<'a>,
        program: Program<'a>,
        memory: &'a mut Memory,
        random: &'a mut Random,
        host: &'a mut Host,
    ) -> Self {
        Scheduler {
            job,
            program,
            memory,
            random,
            host,
            resident: Vec::new(),
            stats: Stats::default(),
            recorder: Recorder::default(),
            last_end: 0,
        }
    }

    pub fn run(mut self) -> Result<Stats, Fault> {
        let [width, height, depth] = self.job.grid;
        let mut ids = (0..depth)
            .flat_map(|z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])));
        let capacity = RESIDENT_WAVES.div_ceil(self.job.waves_per_workgroup() as usize);
        let mut next_landing = LONGEST_WRITE;
        loop {
            self.resident.retain(|(workgroup, _)| !workgroup.has_ended());
            for id in ids.by_ref().take(capacity - self.resident.len()) {
                self.start(id);
            }
            let Some((workgroup, wave)) = self.choose() else { return Ok(self.finish()) };
            self.take_turn(workgroup, wave)
                .map_err(|fault| fault.at(self.site(workgroup, wave)))?;
            if self.stats.instructions >= next_landing {
                next_landing += LONGEST_WRITE;
                let waves = self.resident.iter_mut().flat_map(|(_, waves)| waves);
                waves.for_each(|wave| wave.counters.land_all(self.memory));
            }
        }
    }

    fn finish(self) -> Stats {
        let code = self.program.into_decoded();
        let recording = self.recorder.finish(self.job, code, self.stats.instructions);
        Stats { recordings: vec![Arc::new(recording)], ..self.stats }
    }

    fn start(&mut self, id: [u32; 3]) {
        let count = self.job.waves_per_workgroup();
        let workgroup = Workgroup::new(id, count, self.job.kernel.lds_bytes as usize, self.random);
        let start = |(index, trace)| Wave::start(self.job, id, index, trace, self.random);
        let waves = (0..count).zip(self.recorder.start(count)).map(start).collect();
        self.resident.push((workgroup, waves));
        self.stats.waves += u64::from(count);
    }

    /// A wave that can run. A workgroup that has not ended always has one, since its barrier opens
    /// when the last wave arrives.
    fn choose(&mut self) -> Option<(usize, usize)> {
        let now = self.stats.instructions;
        let favour_oldest = now - self.last_end > PATIENCE && self.random.below(16) > 0;
        let workgroups = if favour_oldest { 1 } else { self.resident.len() };
        let per_workgroup = self.job.waves_per_workgroup() as usize;
        let total = workgroups * per_workgroup;
        let first = self.random.below(total);
        let mut held = None;
        for n in (first..total).chain(0..first) {
            let place = (n / per_workgroup, n % per_workgroup);
            let (workgroup, waves) = &self.resident[place.0];
            let wave = &waves[place.1];
            match wave.state {
                State::Ended => {}
                State::AtBarrier if workgroup.holds(wave) => {}
                _ if wave.held_until > now => held = held.or(Some(place)),
                _ => return Some(place),
            }
        }
        held
    }

    fn take_turn(&mut self, workgroup: usize, wave: usize) -> Result<(), Fault> {
        let (workgroup, waves) = &mut self.resident[workgroup];
        let wave = &mut waves[wave];
        if wave.state == State::AtBarrier {
            (wave.state, wave.signalled) = (State::Running, None);
        }
        let limit = self.job.options.instruction_limit;
        if self.stats.instructions - self.last_end > limit {
            let message =
                format!("the kernel does not end: no wave has ended in {limit} instructions");
            return Err(Fault::new(FaultKind::Hang, message));
        }
        let length = 1 + self.random.below(LONGEST_TURN);
        let (job, memory, random, stats) =
            (self.job, &mut *self.memory, &mut *self.random, &mut self.stats);
        let mut executor =
            Executor { job, wave, workgroup, memory, random, stats, host: self.host };
        for _ in 0..length {
            match executor.run(self.program.fetch(executor.wave.pc)?)? {
                Turn::Continues => continue,
                Turn::Ends => {}
                Turn::EndsForLong => executor.wave.held_until = executor.stats.instructions + HOLD,
            }
            break;
        }
        if wave.state == State::Ended {
            self.last_end = self.stats.instructions;
            self.recorder.keep(wave.index, &mut wave.trace);
        }
        Ok(())
    }

    fn site(&self, workgroup: usize, wave: usize) -> Site {
        let (workgroup, waves) = &self.resident[workgroup];
        let wave = &waves[wave];
        Site {
            address: wave.pc,
            instruction: self.program.text(wave.pc),
            workgroup: workgroup.id,
            wave: wave.index,
            lane: crate::alu::lanes(wave.registers.exec()).next().map(|lane| lane as u32),
        }
    }
}
