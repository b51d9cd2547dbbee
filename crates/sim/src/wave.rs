//! A wave, and the state that hardware starts it in.

use wavelift_isa::Operand;
use wavelift_target::Feature;

use crate::counters::Counters;
use crate::descriptor::UserValue;
use crate::memory::{BufferDescriptor, SCRATCH_BASE};
use crate::random::Random;
use crate::registers::{Register, Registers};
use crate::schedule::Job;
use crate::timing::Trace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Running,
    AtBarrier,
    Ended,
}

pub(crate) struct Wave {
    /// Its place in its workgroup.
    pub index: u32,
    /// The address in the code object of its next instruction.
    pub pc: u64,
    pub state: State,
    pub registers: Registers,
    pub counters: Counters,
    pub trace: Trace,
    /// The round of the barrier that it has signalled and not yet waited for.
    pub signalled: Option<u64>,
    /// Whether `m0` is added to the numbers of vector registers.
    pub indexes_registers: bool,
    /// Where hardware keeps its private memory.
    pub scratch_base: u64,
    /// The private memory of each lane in turn.
    pub scratch: Vec<u8>,
    /// Until this time it runs only if no other wave can.
    pub held_until: u64,
}

impl Wave {
    /// Starts wave `index` of a workgroup. Whatever the kernel did not ask for is garbage.
    pub fn start(
        job: &Job,
        workgroup: [u32; 3],
        index: u32,
        trace: Trace,
        random: &mut Random,
    ) -> Wave {
        let registers = Registers::new(job.kernel, random);
        let scratch_offset = (1 + random.below(1 << 16) as u64) << 10;
        let mut wave = Wave {
            index,
            pc: job.entry,
            state: State::Running,
            counters: Counters::new(),
            trace,
            signalled: None,
            indexes_registers: false,
            scratch_base: SCRATCH_BASE + scratch_offset,
            scratch: random.bytes(job.kernel.scratch_bytes as usize * registers.lanes),
            held_until: 0,
            registers,
        };
        wave.set_user_registers(job);
        wave.set_system_registers(job, workgroup);
        wave.set_thread_ids(job);
        wave
    }

    fn set_user_registers(&mut self, job: &Job) {
        let mut words = Vec::new();
        for &value in &job.kernel.user_values {
            let pair = |x: u64| [x as u32, (x >> 32) as u32, 0, 0];
            let contents = match value {
                UserValue::ScratchDescriptor => BufferDescriptor::for_scratch(
                    SCRATCH_BASE,
                    job.chip.wave_size,
                    &job.generation.buffers,
                ),
                UserValue::DispatchPacket => pair(job.packet),
                UserValue::Queue => pair(job.queue),
                UserValue::Arguments => pair(job.arguments_address),
                UserValue::DispatchId => pair(job.id),
                UserValue::ScratchBase => pair(SCRATCH_BASE),
                UserValue::ScratchSize => pair(job.kernel.scratch_bytes.into()),
            };
            words.extend(&contents[..value.registers()]);
        }
        let arguments = job.arguments.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let preloaded = &job.kernel.preloaded;
        words.extend(arguments.skip(preloaded.start).take(preloaded.len()));
        for (i, word) in words.into_iter().enumerate() {
            self.registers.set_word(Register(i), word);
        }
    }

    fn set_system_registers(&mut self, job: &Job, [x, y, z]: [u32; 3]) {
        let (kernel, registers) = (job.kernel, &mut self.registers);
        let mut words = Vec::new();
        if job.chip.has(Feature::WorkgroupIdsInTtmp) {
            let [has_x, has_y, has_z] = kernel.workgroup_ids;
            if has_x {
                registers.set_word(Register::TTMP.plus(9), x);
            }
            if has_y || has_z {
                registers
                    .set_word(Register::TTMP.plus(7), y & 0xffff | if has_z { z << 16 } else { 0 });
            }
            let others = registers.word(Register::TTMP.plus(8)) & !(31 << 25);
            registers.set_word(Register::TTMP.plus(8), others | self.index << 25);
        } else {
            let enabled = [x, y, z].into_iter().zip(kernel.workgroup_ids).filter(|&(_, on)| on);
            words.extend(enabled.map(|(id, _)| id));
        }
        if kernel.workgroup_info {
            let first = u32::from(self.index == 0);
            words
                .push(first << 31 | self.index << 20 | self.index << 6 | job.waves_per_workgroup());
        }
        if job.chip.has(Feature::ArchitectedScratch) {
            registers.set_pair(Register::FLAT_SCRATCH, self.scratch_base);
        } else if kernel.scratch_enabled {
            words.push((self.scratch_base - SCRATCH_BASE) as u32);
        }
        for (i, word) in words.into_iter().enumerate() {
            registers.set_word(Register(kernel.user_sgprs + i), word);
        }
    }

    fn set_thread_ids(&mut self, job: &Job) {
        let [width, height, _] = job.block;
        let lanes = self.registers.lanes as u32;
        let first = self.index * lanes;
        let count = (job.threads_per_workgroup() - first).min(lanes);
        self.registers.set_pair(Register::EXEC, u64::MAX >> (64 - count));

        let rows = self.registers.rows_mut(Operand::Vgpr(0));
        for (lane, thread) in (first..first + count).enumerate() {
            let id = [thread % width, thread / width % height, thread / width / height];
            let id = &id[..job.kernel.thread_ids];
            if job.chip.has(Feature::PackedThreadIds) {
                rows[0][lane] = id.iter().rev().fold(0, |packed, part| packed << 10 | part);
            } else {
                rows.iter_mut().zip(id).for_each(|(row, &part)| row[lane] = part);
            }
        }
    }
}
