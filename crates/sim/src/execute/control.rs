//! Branches, waits, barriers and the mode register.

use wavelift_isa::Op::*;
use wavelift_isa::{HardwareField, Inst, Type};

use super::{Executor, Turn};
use crate::alu::field;
use crate::counters::{Queue, limits};
use crate::fault::{Fault, fault};
use crate::registers::Register;
use crate::wave::State;

/// The id that stands for the workgroup's own barrier.
const WORKGROUP_BARRIER: i16 = -1;
/// The message that wakes the host.
const INTERRUPT: i32 = 1;
/// The message by which a wave gives up its vector registers just before it ends.
const DEALLOCATE_VGPRS: i32 = 3;
/// The message that asks for the time.
const GET_REALTIME: i32 = 0x83;

impl Executor<'_> {
    /// Runs a control instruction. `next` is the address of the instruction after it.
    pub(super) fn control(&mut self, inst: &Inst, next: &mut u64) -> Result<Turn, Fault> {
        if self.jump(inst, next) || self.wait(inst) || self.set_state(inst)? {
            return Ok(Turn::Continues);
        }
        let barrier = self.wave.registers.scalar(inst.src[0], Type::B32) as i16;
        match inst.op {
            SNop
            | SSleep
            | SSetprio
            | SClause
            | SDelayAlu
            | SWaitcntDepctr
            | SIcacheInv
            | SSetInstPrefetchDistance => Ok(Turn::Continues),
            SSendmsg if inst.imm == DEALLOCATE_VGPRS => Ok(Turn::Continues),
            SSendmsg if inst.imm == INTERRUPT => {
                self.host.interrupt(self.wave.registers.word(Register::M0), self.memory)?;
                Ok(Turn::Ends)
            }
            SSendmsgRtnB32 | SSendmsgRtnB64 if inst.imm == GET_REALTIME => {
                self.read_clock(inst);
                Ok(Turn::Continues)
            }
            SBarrier => {
                self.signal_barrier()?;
                self.wait_at_barrier()
            }
            SBarrierSignal if barrier == WORKGROUP_BARRIER => {
                self.signal_barrier()?;
                Ok(Turn::Continues)
            }
            SBarrierWait if inst.imm as i16 == WORKGROUP_BARRIER => self.wait_at_barrier(),
            SEndpgm => {
                self.wave.counters.land_all(self.memory);
                self.wave.counters.wait(Queue::Load, 0, self.memory);
                self.wave.state = State::Ended;
                self.workgroup.leave(self.wave);
                Ok(Turn::Ends)
            }
            STrap | SSethalt => fault!(Trap, "the kernel has stopped itself"),
            _ => Err(self.unsupported(inst)),
        }
    }

    fn jump(&mut self, inst: &Inst, next: &mut u64) -> bool {
        let registers = &mut self.wave.registers;
        let taken = match inst.op {
            SBranch | SCallB64 => true,
            SCbranchScc0 => !registers.scc,
            SCbranchScc1 => registers.scc,
            SCbranchVccz => registers.vcc() == 0,
            SCbranchVccnz => registers.vcc() != 0,
            SCbranchExecz => registers.exec() == 0,
            SCbranchExecnz => registers.exec() != 0,
            SGetpcB64 => false,
            SSetpcB64 | SSwappcB64 => true,
            _ => return false,
        };
        let target = match inst.src[0] {
            source if source.is_some() => {
                registers.scalar(source, Type::B64).wrapping_sub(self.job.load_address)
            }
            _ => next.wrapping_add_signed(4 * i64::from(inst.imm)),
        };
        registers.set_scalar(inst.dst[0], Type::B64, self.job.load_address + *next);
        if taken {
            *next = target;
            self.wave.trace.take_branch();
        }
        true
    }

    fn wait(&mut self, inst: &Inst) -> bool {
        let Some(limits) = limits(inst, self.job.chip) else { return false };
        // `s_waitcnt_vscnt` adds a register to its count.
        let extra = self.wave.registers.scalar(inst.src[0], Type::B32).min(63) as usize;
        for (queue, count) in Queue::ALL.into_iter().zip(limits) {
            if let Some(count) = count {
                self.wave.counters.wait(queue, usize::from(count) + extra, self.memory);
            }
        }
        true
    }

    /// Runs the instructions that read or change modes. Returns false if `inst` is not one.
    fn set_state(&mut self, inst: &Inst) -> Result<bool, Fault> {
        let registers = &mut self.wave.registers;
        let (source, imm) = (registers.scalar(inst.src[0], Type::B32) as u32, inst.imm as u32);
        let m0 = registers.word(Register::M0);
        let with_index = |m0| with_field(m0, 0, 8, source);
        match inst.op {
            SRoundMode => registers.mode.0 = with_field(registers.mode.0, 0, 4, imm),
            SDenormMode => registers.mode.0 = with_field(registers.mode.0, 4, 4, imm),
            SSetGprIdxIdx => registers.set_word(Register::M0, with_index(m0)),
            SSetGprIdxMode => registers.set_word(Register::M0, with_field(m0, 12, 4, imm)),
            SSetGprIdxOn => {
                registers.set_word(Register::M0, with_field(with_index(m0), 12, 4, imm));
                self.wave.indexes_registers = true;
            }
            SSetGprIdxOff => self.wave.indexes_registers = false,
            SGetregB32 | SSetregB32 | SSetregImm32B32 => {
                let HardwareField { register, offset, width } = HardwareField::unpack(inst.imm);
                let (low, high) = (Register::FLAT_SCRATCH, Register::FLAT_SCRATCH.plus(1));
                let has_base = self.job.generation.sets_scratch_base_by_setreg;
                let counter_bits = self.job.generation.cycle_counter_bits;
                let cycles = field(self.stats.instructions, 0, counter_bits.into());
                let mut counter = [cycles as u32, (cycles >> 32) as u32];
                let word = match register {
                    HardwareField::MODE => &mut registers.mode.0,
                    HardwareField::FLAT_SCRATCH_LO if has_base => registers.word_mut(low),
                    HardwareField::FLAT_SCRATCH_HI if has_base => registers.word_mut(high),
                    HardwareField::SHADER_CYCLES if counter_bits > 0 => &mut counter[0],
                    HardwareField::SHADER_CYCLES_HI if counter_bits > 32 => &mut counter[1],
                    _ => fault!(Unsupported, "the simulator has no hardware register {register}"),
                };
                if inst.op == SGetregB32 {
                    let value = field((*word).into(), offset.into(), width.into());
                    registers.set_scalar(inst.dst[0], Type::B32, value);
                } else {
                    *word = with_field(*word, offset, width, source);
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn signal_barrier(&mut self) -> Result<(), Fault> {
        // Waves on one compute unit share a cache that serves them in order.
        if !self.job.kernel.spans_compute_units {
            self.wave.counters.land_all(self.memory);
        }
        self.workgroup.signal(self.wave)
    }

    fn wait_at_barrier(&mut self) -> Result<Turn, Fault> {
        if self.wave.signalled.is_none() {
            fault!(Hang, "the wave waits for a barrier that it has not signalled");
        }
        self.wave.state = State::AtBarrier;
        Ok(if self.wave.counters.holds_stores() { Turn::EndsForLong } else { Turn::Ends })
    }
}

fn with_field(word: u32, offset: u8, width: u8, value: u32) -> u32 {
    let mask = u32::MAX >> (32 - width) << offset;
    word & !mask | value << offset & mask
}
