//! Adds the waits and the nops that hardware leaves to software, and no others.
//!
//! One forward pass tracks what is in flight. Where the end of a loop brings something new to its
//! start, that loop is done again.

mod hazards;
mod scalar_reads;
mod waits;

use wavelift_isa::{DepCounter, Depctr, Inst, Op, Operand, Special};
use wavelift_target::{Chip, Feature, Settings, TargetId};

use crate::linear::{Code, Line};
use crate::mir::Drain;
use crate::regalloc::VCC;

/// A run of registers. The scalar ones come first, with `vcc`, and then the vector ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Registers {
    start: u16,
    end: u16,
}

impl Registers {
    const FIRST_VECTOR: u16 = 128;
    const NONE: Registers = Registers { start: 0, end: 0 };

    #[inline]
    fn of(operand: Operand, dwords: impl FnOnce() -> u32) -> Registers {
        let start = match operand {
            Operand::Vgpr(number) => Self::FIRST_VECTOR + u16::from(number),
            Operand::Sgpr(number) => number.into(),
            Operand::VCC => VCC.into(),
            Operand::Special(Special::VccHi) => u16::from(VCC) + 1,
            _ => return Self::NONE,
        };
        Registers { start, end: start + dwords() as u16 }
    }

    #[inline]
    fn meets(self, others: &[Registers]) -> bool {
        others.iter().any(|other| self.start < other.end && other.start < self.end)
    }

    #[inline]
    fn is_vector(self) -> bool {
        self.start >= Self::FIRST_VECTOR
    }

    /// One bit for each of its scalar registers.
    #[inline]
    fn scalar_bits(self) -> u128 {
        if self.is_vector() { 0 } else { (1 << self.end) - (1 << self.start) }
    }
}

/// An instruction, with the registers that it names.
struct Footprint<'a> {
    inst: &'a Inst,
    reads: [Registers; 4],
    writes: [Registers; 2],
}

impl<'a> Footprint<'a> {
    #[inline]
    fn of(inst: &'a Inst, chip: &Chip) -> Footprint<'a> {
        Footprint {
            inst,
            reads: std::array::from_fn(|i| Registers::of(inst.src[i], || inst.src_dwords(i, chip))),
            writes: std::array::from_fn(|i| {
                Registers::of(inst.dst[i], || inst.dst_dwords(i, chip))
            }),
        }
    }
}

/// What is in flight at one place in the code.
#[derive(Clone, Default)]
struct State {
    waits: waits::Outstanding,
    hazards: hazards::Recent,
    scalar_reads: scalar_reads::ScalarReads,
}

impl State {
    /// Adds what is in flight in `other`, and says whether any of that is new.
    fn merge(&mut self, other: &State) -> bool {
        self.waits.merge(&other.waits)
            | self.hazards.merge(&other.hazards)
            | self.scalar_reads.merge(&other.scalar_reads)
    }

    /// Waits until nothing is in flight, whether or not a rule asks for that.
    fn settle(&mut self, chip: &Chip, out: &mut Vec<Line>) {
        const LONGEST_HAZARD: u8 = 5;
        self.waits.drain(Drain::All, chip, out);
        self.hazards.pass(LONGEST_HAZARD);
        let idle =
            DepCounter::ALL.into_iter().fold(Depctr::NONE, |wait, counter| wait.with(counter, 0));
        out.push(Line::Inst(match chip.has(Feature::ManualWaitStates) {
            true => Inst::control(Op::SNop, i32::from(LONGEST_HAZARD) - 1),
            false => Inst::control(Op::SWaitcntDepctr, idle.pack()),
        }));
    }

    /// Emits what must come before `inst`, and notes what it starts.
    #[inline]
    fn prepare(&mut self, inst: &Inst, target: TargetId, out: &mut Vec<Line>) {
        let chip = target.chip;
        let footprint = Footprint::of(inst, chip);
        let waits = self.waits.before(&footprint, chip, out);
        if chip.has(Feature::SgprReadHazard) {
            out.extend(self.scalar_reads.before(&footprint).map(Line::Inst));
        } else {
            self.hazards.pass(waits);
            out.extend(self.hazards.before(&footprint, target).map(Line::Inst));
        }
    }
}

/// Copies `input` to `output`, with its waits and nops.
pub(crate) fn synchronise(input: &Code, settings: &Settings, output: &mut Code) {
    let target = settings.target;
    output.labels = input.labels;
    let out = &mut output.lines;
    out.clear();
    // For each label, what the branches to it bring, and where it is in the input and the output.
    let mut arriving: Vec<Option<State>> = vec![None; input.labels as usize];
    let mut places = vec![None; input.labels as usize];
    let mut state = State::default();
    let mut next = 0;
    while let Some(line) = input.lines.get(next) {
        next += 1;
        match *line {
            Line::Inst(ref inst) => state.prepare(inst, target, out),
            Line::Nothing => continue,
            Line::Drain(drain) => {
                let waits = state.waits.drain(drain, target.chip, out);
                state.hazards.pass(waits);
                continue;
            }
            Line::Label(label) => {
                places[label.0 as usize] = Some((next - 1, out.len()));
                let known = arriving[label.0 as usize].get_or_insert_default();
                known.merge(&state);
                state.clone_from(known);
            }
            Line::Branch(op, label) => {
                state.hazards.pass(1);
                let is_new = arriving[label.0 as usize].get_or_insert_default().merge(&state);
                let loop_start = places[label.0 as usize].filter(|&(place, _)| place < next);
                if op == Op::SBranch || is_new && loop_start.is_some() {
                    state = State::default();
                }
                if let Some((place, length)) = loop_start.filter(|_| is_new) {
                    next = place;
                    out.truncate(length);
                    continue;
                }
            }
        }
        out.push(*line);
        if settings.conservative && matches!(line, Line::Inst(inst) if inst.op != Op::SEndpgm) {
            state.settle(target.chip, out);
        }
    }
}
