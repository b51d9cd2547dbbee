//! What an instruction asks of the pipes, whatever comes before it.

use wavelift_isa::{DelayAlu, DepCounter, Depctr, Flag, Format, Inst, Issue, Op, Type};
use wavelift_target::Chip;

use super::Pipe;
use super::figures::{Exclusive, Figures, Rate, SLEEP};
use crate::counters::{Limits, limits};
use crate::program::{Step, Touch};

pub(super) struct Cost<'a> {
    /// Until its wave can issue again.
    pub issue: u64,
    /// The pipe of its SIMD that does the work.
    pub work: Option<(Pipe, Rate)>,
    /// A second pipe that must be free, and for how long it is then held.
    pub blocks: Option<(Pipe, u64)>,
    pub control: Control,
    pub touches: &'a [Touch],
}

#[derive(Clone, Copy)]
pub(super) enum Control {
    None,
    /// For accesses.
    Wait(Limits),
    /// Until so few vector results are outstanding.
    WaitForResults(u8),
    Delay(DelayAlu),
    Priority(u8),
    Barrier {
        signals: bool,
        waits: bool,
    },
}

impl<'a> Cost<'a> {
    /// Two instructions that issue together cost as much as one.
    pub fn of(step: &'a Step, chip: &Chip) -> Cost<'a> {
        let (Issue::Single(inst) | Issue::Dual(inst, _)) = &step.issue;
        let figures = Figures::of(chip);
        let mut cost = Cost {
            issue: figures.issue,
            work: None,
            blocks: None,
            control: control(inst, chip),
            touches: &step.touches,
        };
        match (inst.op, inst.op.format()) {
            (Op::SNop, _) => cost.issue *= inst.imm as u64 % 16 + 1,
            (Op::SSleep, _) => cost.issue += SLEEP * (inst.imm as u64 % 128),
            (Op::SDelayAlu, _) => cost.issue = 0,
            (_, Format::Sopp) => {}
            (_, format) if format.is_salu() => cost.work = Some((Pipe::Scalar, figures.scalar)),
            (_, format) if format.is_valu() => cost.compute(inst, figures, chip),
            _ => {}
        }
        cost
    }

    fn compute(&mut self, inst: &Inst, figures: &Figures, chip: &Chip) {
        let op = inst.op;
        if let Some(product) = inst.product(chip) {
            let (hold, alone) = figures.product(product);
            self.work = Some((Pipe::Matrix, Rate { hold, latency: hold }));
            self.blocks = Some((Pipe::Vector, alone));
            return;
        }
        let passes = u64::from(chip.wave_size.lanes() / figures.lanes);
        let Rate { hold, latency } = vector_rate(op, figures);
        let rate = Rate { hold: hold * passes, latency: latency + hold * (passes - 1) };
        self.issue *= passes;
        if op.has(Flag::Transcendental) && figures.has_transcendental_pipe {
            self.work = Some((Pipe::Transcendental, rate));
            self.blocks = Some((Pipe::Vector, self.issue));
        } else {
            self.work = Some((Pipe::Vector, rate));
            self.blocks = is_exclusive(op, figures.exclusive).then_some((Pipe::Matrix, 0));
        }
    }

    /// Whether it goes through the vector pipe, if only to start.
    pub fn is_vector(&self) -> bool {
        self.work.is_some_and(|(pipe, _)| pipe != Pipe::Scalar)
    }
}

fn has_operand(op: Op, ty: Type) -> bool {
    op.info().dst.iter().chain(&op.info().src).flatten().any(|slot| slot.ty == ty)
}

fn vector_rate(op: Op, figures: &Figures) -> Rate {
    use Op::*;
    match op {
        _ if op.has(Flag::Transcendental) => figures.transcendental,
        _ if has_operand(op, Type::F64) => figures.double,
        VMulLoU32 | VMulHiU32 | VMulHiI32 | VMadU64U32 | VMadI64I32 => figures.multiply,
        _ => figures.vector,
    }
}

fn is_exclusive(op: Op, exclusive: Exclusive) -> bool {
    match exclusive {
        Exclusive::None => false,
        Exclusive::PackedF32 => has_operand(op, Type::PkF32),
        Exclusive::AllPacked => {
            ["v_pk_", "v_cvt_pk", "v_dot"].iter().any(|start| op.name().starts_with(start))
        }
    }
}

fn control(inst: &Inst, chip: &Chip) -> Control {
    match inst.op {
        Op::SDelayAlu => Control::Delay(DelayAlu::unpack(inst.imm)),
        Op::SWaitcntDepctr => {
            Control::WaitForResults(Depctr::unpack(inst.imm).get(DepCounter::VaVdst))
        }
        Op::SSetprio => Control::Priority(inst.imm as u8 & 3),
        Op::SBarrier => Control::Barrier { signals: true, waits: true },
        Op::SBarrierSignal => Control::Barrier { signals: true, waits: false },
        Op::SBarrierWait => Control::Barrier { signals: false, waits: true },
        _ => limits(inst, chip).map_or(Control::None, Control::Wait),
    }
}
