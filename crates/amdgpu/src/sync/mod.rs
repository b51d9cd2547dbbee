//! Adds the waits and the nops that hardware leaves to software, and no others.
//!
//! One forward pass tracks what is in flight. Where the end of a loop brings something new to its
//! start, the outermost loop around it is done again.

mod copies;
mod delays;
mod hazards;
mod matrix;
mod scalar_reads;
mod waits;

use smallvec::{Array, SmallVec};
use wavelift_isa::{DepCounter, Depctr, Inst, Op};
use wavelift_target::{Chip, Feature, Settings, TargetId};

use crate::clock::Clock;
use crate::footprint::Footprint;
use crate::linear::{Code, Line};
use crate::mir::Drain;

/// As `SmallVec::retain`, which checks where its entries lie at every step.
#[inline(always)]
fn retain<A: Array<Item: Copy>>(
    list: &mut SmallVec<A>,
    mut keep: impl FnMut(&mut A::Item) -> bool,
) {
    let (entries, mut kept) = (list.as_mut_slice(), 0);
    for i in 0..entries.len() {
        if keep(&mut entries[i]) {
            if kept != i {
                entries[kept] = entries[i];
            }
            kept += 1;
        }
    }
    if kept < entries.len() {
        list.truncate(kept);
    }
}

/// What is in flight at one place in the code.
#[derive(Clone, Default)]
struct State {
    waits: waits::Outstanding,
    hazards: hazards::Recent,
    products: matrix::Products,
    scalar_reads: scalar_reads::ScalarReads,
}

impl State {
    /// Adds what is in flight in `other`, and says whether any of that is new.
    fn merge(&mut self, other: &State) -> bool {
        self.waits.merge(&other.waits)
            | self.hazards.merge(&other.hazards)
            | self.products.merge(&other.products)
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

    /// Emits what must come before an instruction, or a pair that is issued together, and notes
    /// what it starts.
    #[inline]
    fn prepare(
        &mut self,
        issue: &[Footprint],
        clock: &mut Clock,
        (target, newest): (TargetId, &Chip),
        out: &mut Vec<Line>,
    ) {
        let chip = target.chip;
        self.hazards.pass(self.waits.before(issue, clock, chip, out));
        self.hazards.pass(self.products.before(&issue[0], newest, out));
        if chip.has(Feature::SgprReadHazard) {
            for one in issue {
                if let Some(wait) = self.scalar_reads.before(one) {
                    out.push(Line::Inst(wait));
                }
            }
        } else {
            self.hazards.before(issue, target, out);
        }
    }
}

/// Copies `input` to `output`, with its waits and nops.
pub(crate) fn synchronise(input: &Code, settings: &Settings, output: &mut Code) {
    let (target, chip) = (settings.target, settings.target.chip);
    // In a family, the newest chip keeps the results of its products longest.
    let newest = chip.members().next_back().unwrap_or(chip);
    output.labels = input.labels;
    let out = &mut output.lines;
    out.clear();
    // For each label, what the branches to it bring.
    let mut arriving: Vec<Option<Box<State>>> = vec![None; input.labels as usize];
    // Where each open loop starts, in the input and in the output.
    let mut loops = Vec::new();
    let mut must_repeat = false;
    let mut state = State::default();
    let mut delays = delays::Delays::default();
    let mut clock = Clock::new(chip);
    let mut next = 0;
    while let Some(line) = input.lines.get(next) {
        next += 1;
        // A spill may have come between the barrier and its own wait.
        if !chip.has(Feature::BackOffBarrier) && line.inst().is_some_and(|it| it.op == Op::SBarrier)
        {
            state.hazards.pass(state.waits.drain(Drain::All, chip, out));
        }
        let mut prepare = |issue: &[Footprint]| {
            state.prepare(issue, &mut clock, (target, newest), out);
            if chip.has(Feature::DelayAlu) && !settings.conservative {
                delays.before(issue, out);
            }
        };
        match *line {
            Line::Inst(ref inst) => prepare(&[Footprint::of(inst, chip)]),
            Line::FirstOfPair(ref first) => {
                let second = input.lines[next].inst().unwrap_or(first);
                prepare(&[first, second].map(|inst| Footprint::of(inst, chip)));
            }
            Line::SecondOfPair(_) => {}
            Line::Nothing => continue,
            Line::Drain(drain) => {
                let waits = state.waits.drain(drain, target.chip, out);
                state.hazards.pass(waits);
                continue;
            }
            Line::Label(label) | Line::LoopStart(label) => {
                if matches!(line, Line::LoopStart(_)) {
                    loops.push((label, next - 1, out.len()));
                }
                delays.close();
                let slot = &mut arriving[label.0 as usize];
                let mut known = slot.take().unwrap_or_default();
                known.merge(&state);
                // Only a loop comes back to a label.
                if loops.is_empty() {
                    state = *known;
                } else {
                    state.clone_from(slot.insert(known));
                }
            }
            Line::Branch(op, label) => {
                state.hazards.pass(1);
                delays.close();
                let is_new = arriving[label.0 as usize].get_or_insert_default().merge(&state);
                if op == Op::SBranch {
                    state = State::default();
                }
                if let Some((_, start, length)) = loops.pop_if(|open| open.0 == label) {
                    must_repeat |= is_new;
                    if loops.is_empty() && std::mem::take(&mut must_repeat) {
                        (next, state) = (start, State::default());
                        out.truncate(length);
                        continue;
                    }
                }
            }
        }
        out.push(*line);
        if settings.conservative
            && matches!(line, Line::Inst(inst) | Line::SecondOfPair(inst) if inst.op != Op::SEndpgm)
        {
            state.settle(target.chip, out);
        }
    }
}
