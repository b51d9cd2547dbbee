//! `s_delay_alu`, which lets RDNA3 and later run another wave while this one awaits a result.
//!
//! Hardware stalls rightly without it, so it needs to be right only along the usual path.

use wavelift_isa::{Delay, DelayAlu, Flag, Format, Inst, Op, Operand};

use crate::footprint::{Footprint, Registers};
use crate::linear::Line;

/// The results that may not be ready, the latest first.
#[derive(Clone, Default)]
pub(super) struct Delays {
    vector: [[Registers; 3]; 4],
    transcendental: [Registers; 3],
    /// What the instruction just before wrote, if it was scalar.
    scalar: Registers,
    scalar_wrote_exec: bool,
    /// The line of the last `s_delay_alu`, if it has room for another delay.
    open: Option<usize>,
}

impl Delays {
    /// A branch may come in between, so no earlier `s_delay_alu` can speak for what follows.
    pub(super) fn close(&mut self) {
        self.open = None;
    }

    /// Emits the delay that an instruction, or a pair that is issued together, needs.
    #[inline]
    pub(super) fn before(&mut self, issue: &[Footprint], out: &mut Vec<Line>) {
        let inst = &issue[0].inst;
        let info = inst.op.info();
        let reads = |written: &Registers| {
            !written.is_empty() && issue.iter().any(|one| written.meets(&one.reads))
        };
        if info.format.is_vmem() || info.format == Format::Ds {
            // These wait for the vector unit by themselves.
            *self = Delays { open: self.open, ..Delays::default() };
        }
        if info.format.is_valu() {
            let vector = self.vector.iter().position(|writes| writes.iter().any(reads));
            let transcendental = self.transcendental.iter().position(reads);
            vector.inspect(|&back| self.vector[back..].fill(Default::default()));
            transcendental.inspect(|&back| self.transcendental[back..].fill(Registers::NONE));
            let delays = [
                transcendental.map(|back| Delay::Trans(back as u8 + 1)),
                vector.map(|back| Delay::Valu(back as u8 + 1)),
                (self.scalar_wrote_exec || reads(&self.scalar)).then_some(Delay::Salu(1)),
            ];
            let mut delays = delays.into_iter().flatten();
            if let Some(first) = delays.next() {
                self.emit(first, delays.next(), out);
            }

            self.vector.copy_within(..3, 1);
            let partner = issue.get(1).map_or(Registers::NONE, |second| second.writes[0]);
            self.vector[0] = [issue[0].writes[0], issue[0].writes[1], partner];
            if info.has(Flag::Transcendental) {
                self.transcendental.copy_within(..2, 1);
                self.transcendental[0] = std::mem::take(&mut self.vector[0][0]);
            }
        }
        let is_scalar = info.format.is_salu();
        self.scalar = if is_scalar { issue[0].writes[0] } else { Registers::NONE };
        self.scalar_wrote_exec =
            is_scalar && (inst.dst[0] == Operand::EXEC || info.has(Flag::WritesExec));
    }

    fn emit(&mut self, first: Delay, second: Option<Delay>, out: &mut Vec<Line>) {
        if let (Some(line), None) = (self.open.take(), second) {
            let skip = out[line + 1..]
                .iter()
                .filter(|line| !matches!(line, Line::SecondOfPair(_)))
                .count();
            if let Line::Inst(earlier) = &mut out[line]
                && skip <= DelayAlu::MAX_SKIP.into()
            {
                earlier.imm =
                    DelayAlu { skip: skip as u8, second: first, ..DelayAlu::unpack(earlier.imm) }
                        .pack();
                return;
            }
        }
        self.open = second.is_none().then_some(out.len());
        let delay = DelayAlu { first, skip: 0, second: second.unwrap_or_default() };
        out.push(Line::Inst(Inst::control(Op::SDelayAlu, delay.pack())));
    }
}
