//! An estimate of the cycles that a wave takes with a SIMD to itself. It serves to compare two
//! builds of one kernel, and has no effect on results. `docs/simulator.md` gives the model.

use wavelift_isa::{Delay, DelayAlu, Flag, Format, Inst, Issue, Op, Type};
use wavelift_target::{Chip, Feature};

use crate::counters::Queue;
use crate::generation::Generation;
use crate::program::Step;
use crate::registers::Register;

const VECTOR_MEMORY_LATENCY: u64 = 320;
const LDS_LATENCY: u64 = 64;
const SCALAR_MEMORY_LATENCY: u64 = 64;
const TAKEN_BRANCH: u64 = 16;
/// From the end of an RDNA vector instruction's issue until its result can be used.
const PIPELINE_DEPTH: u64 = 4;

/// What an instruction costs, whatever comes before it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cost {
    issue: u64,
    unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Unit {
    /// The vector unit of RDNA. That of gfx9 is done with one instruction when the next issues.
    Vector,
    Transcendental,
    Delay(DelayAlu),
    Other,
}

impl Cost {
    /// Two instructions that issue together cost as much as one.
    pub fn of(issue: &Issue, chip: &Chip) -> Cost {
        let (Issue::Single(inst) | Issue::Dual(inst, _)) = issue;
        let (format, is_narrow) = (inst.op.format(), Generation::of(chip).has_narrow_simd);
        let slots = match inst.op {
            Op::SNop => inst.imm as u64 % 16 + 1,
            Op::SDelayAlu => 0,
            op if let Some(product) = op.info().matrix => {
                u64::from(product.passes(chip)) * if is_narrow { 1 } else { 4 }
            }
            _ if format.is_valu() && is_slow(inst, chip) => 4,
            _ => 1,
        };
        let cycles_per_slot = match is_narrow {
            true => 4,
            false if format.is_salu() || format == Format::Smem => 1,
            false => u64::from(chip.wave_size.lanes() / 32),
        };
        let unit = match inst.op {
            Op::SDelayAlu => Unit::Delay(DelayAlu::unpack(inst.imm)),
            _ if is_narrow || !format.is_valu() => Unit::Other,
            op if op.has(Flag::Transcendental) => Unit::Transcendental,
            _ => Unit::Vector,
        };
        Cost { issue: slots * cycles_per_slot, unit }
    }
}

/// Whether it runs at a quarter of the rate.
fn is_slow(inst: &Inst, chip: &Chip) -> bool {
    use Op::*;
    let info = inst.op.info();
    let has_f64 = info.dst.iter().chain(&info.src).flatten().any(|slot| slot.ty == Type::F64);
    info.has(Flag::Transcendental)
        || has_f64 && !chip.has(Feature::FmacF64)
        || matches!(inst.op, VMulLoU32 | VMulHiU32 | VMulHiI32 | VMadU64U32 | VMadI64I32)
}

pub(crate) struct Clock {
    pub now: u64,
    /// When the vector unit's last result in each register can be used.
    ready: Box<[u64; Register::COUNT]>,
    /// The same for its last few ordinary and transcendental instructions, the newest first.
    recent: [[u64; 4]; 2],
    /// What `s_delay_alu` has said of the next instructions.
    announced: [[Delay; 2]; 8],
    /// Whether a stall that `s_delay_alu` did not announce holds other waves up.
    needs_delays: bool,
}

impl Clock {
    pub fn new(chip: &Chip) -> Clock {
        Clock {
            now: 0,
            ready: Box::new([0; _]),
            recent: [[0; 4]; 2],
            announced: Default::default(),
            needs_delays: chip.has(Feature::DelayAlu),
        }
    }

    /// When an access that is issued now completes.
    pub fn completion(&self, queue: Queue) -> u64 {
        self.now
            + match queue {
                Queue::Load | Queue::Store => VECTOR_MEMORY_LATENCY,
                Queue::Lds => LDS_LATENCY,
                Queue::Scalar => SCALAR_MEMORY_LATENCY,
            }
    }

    pub fn stall_until(&mut self, time: u64) {
        self.now = self.now.max(time);
    }

    pub fn take_branch(&mut self) {
        self.now += TAKEN_BRANCH;
    }

    /// Waits for the operands of `step`, and issues it.
    #[inline]
    pub fn issue(&mut self, step: &Step) {
        let Cost { issue, unit } = step.cost;
        if let Unit::Delay(DelayAlu { first, skip, second }) = unit {
            self.announced[0][0] = first;
            self.announced[usize::from(skip)][1] = second;
            return;
        }
        if self.needs_delays {
            self.obey_delays();
        }
        let reads = step.touches.iter().filter(|touch| !touch.is_write);
        let operands = reads.flat_map(|touch| &self.ready[touch.registers.clone()]).max();
        let stall = operands.map_or(0, |ready| ready.saturating_sub(self.now));
        let blocks_others = self.needs_delays && unit != Unit::Other;
        self.now += issue + if blocks_others { 2 * stall } else { stall };

        if unit != Unit::Other {
            let ready = self.now + PIPELINE_DEPTH;
            let recent = &mut self.recent[usize::from(unit == Unit::Transcendental)];
            *recent = [ready, recent[0], recent[1], recent[2]];
            for touch in step.touches.iter().filter(|touch| touch.is_write) {
                self.ready[touch.registers.clone()].fill(ready);
            }
        }
    }

    fn obey_delays(&mut self) {
        for delay in std::mem::take(&mut self.announced[0]) {
            match delay {
                Delay::Valu(back) => self.stall_until(self.recent[0][usize::from(back) - 1]),
                Delay::Trans(back) => self.stall_until(self.recent[1][usize::from(back) - 1]),
                _ => {}
            }
        }
        self.announced.rotate_left(1);
    }
}
