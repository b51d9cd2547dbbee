//! Runs one instruction on one wave.

mod address;
mod control;
mod cross_lane;
mod matrix;
mod memory;
mod recode;
mod scalar;
mod staging;
mod vector;

use wavelift_isa::{Format, Inst, Issue, Op, Operand};

pub(crate) use address::{Place, Request};
pub(crate) use vector::Alu;

use crate::Stats;
use crate::fault::{Fault, FaultKind, fault};
use crate::host::Host;
use crate::memory::Memory;
use crate::program::Step;
use crate::random::Random;
use crate::registers::Register;
use crate::schedule::Job;
use crate::wave::Wave;
use crate::workgroup::Workgroup;

/// Whether the same wave runs the next instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Turn {
    Continues,
    Ends,
    /// It has told other waves to go ahead while its stores are outstanding. They now get time to
    /// read what it has yet to write.
    EndsForLong,
}

/// A wave and all that it can reach.
pub(crate) struct Executor<'a> {
    pub job: &'a Job<'a>,
    pub wave: &'a mut Wave,
    pub workgroup: &'a mut Workgroup,
    pub memory: &'a mut Memory,
    pub random: &'a mut Random,
    pub stats: &'a mut Stats,
    pub host: &'a mut Host,
}

impl Executor<'_> {
    /// Runs `step`. After a fault, the program counter still points at it.
    pub fn run(&mut self, step: &Step) -> Result<Turn, Fault> {
        let indexed = self.with_indexed_registers(step)?;
        let step = indexed.as_ref().unwrap_or(step);
        self.wave.counters.check(step)?;
        self.stats.instructions += 1;
        self.wave.trace.begin(self.wave.pc);

        let mut next = self.wave.pc + step.size;
        let mut turn = Turn::Continues;
        match (&step.issue, &step.alu) {
            (Issue::Dual(x, y), [Some(x_alu), Some(y_alu)]) => self.dual((x, x_alu), (y, y_alu)),
            (Issue::Dual(x, _), [None, _]) | (Issue::Dual(_, x), _) => {
                return Err(self.unsupported(x));
            }
            (Issue::Single(inst), [alu, _]) => match (inst.op.format(), alu) {
                (Format::Valu | Format::Packed, Some(alu)) => self.vector(inst, alu),
                (_, None) if let Some(product) = inst.product(self.job.chip) => {
                    self.matrix(inst, product)?
                }
                (_, None) if let Some(recode) = inst.op.recode(self.job.chip) => {
                    self.recode(inst, recode)?
                }
                (Format::Valu | Format::Packed, None) => self.cross_lane(inst)?,
                (Format::Smem, _) => self.scalar_memory(inst)?,
                (format, _) if !format.is_salu() => turn = self.vector_memory(inst)?,
                (_, Some(alu)) => self.scalar_float(inst, alu),
                (_, None) if self.scalar(inst) => {}
                (_, None) => turn = self.control(inst, &mut next)?,
            },
        }
        self.wave.pc = next;
        Ok(turn)
    }

    /// The step with the registers that it really uses, if `m0` moves any of them.
    #[inline]
    fn with_indexed_registers(&self, step: &Step) -> Result<Option<Step>, Fault> {
        const DST: u32 = 8;
        let Issue::Single(original) = &step.issue else { return Ok(None) };
        let m0 = self.wave.registers.word(Register::M0);
        let (index, moved) = match original.op {
            Op::SMovrelsB32 | Op::SMovrelsB64 | Op::VMovrelsB32 => (m0, 1),
            Op::SMovreldB32 | Op::SMovreldB64 | Op::VMovreldB32 => (m0, DST),
            Op::VMovrelsdB32 => (m0, DST | 1),
            op if self.wave.indexes_registers && op.format().is_valu() => (m0 & 255, m0 >> 12),
            _ => return Ok(None),
        };
        let mut inst = *original;
        let operands = inst.src.iter_mut().take(3).chain(&mut inst.dst[..1]);
        for (_, operand) in operands.enumerate().filter(|(i, _)| moved >> i & 1 != 0) {
            let number = match operand {
                Operand::Sgpr(n) if original.op.format().is_salu() => n,
                Operand::Vgpr(n) | Operand::Agpr(n) => n,
                _ => continue,
            };
            match u8::try_from(u32::from(*number).saturating_add(index)) {
                Ok(sum) => *number = sum,
                Err(_) => {
                    fault!(UnallocatedRegister, "the index {index} leads beyond the last register")
                }
            }
        }
        Step::new(Issue::Single(inst), step.size, self.job.chip, self.job.kernel).map(Some)
    }

    fn unsupported(&self, inst: &Inst) -> Fault {
        let name = inst.op.mnemonic(self.job.chip.encoding);
        Fault::new(FaultKind::Unsupported, format!("the simulator cannot run `{name}`"))
    }
}
