//! The passes on the machine IR, from selection to allocation.
//!
//! The order is: arrange for few registers, spill what is still too much, choose a budget, schedule
//! within it, and allocate. Tuples can leave gaps that make an allocation need a few more registers
//! than are live. Then the last three steps run again, with a lower target.

use std::time::Instant;

use wavelift_base::Result;
use wavelift_kir::Signature;
use wavelift_target::{Chip, Feature, TargetId};

use crate::mir::{self, Bank, Clauses, Counts, Function, Reg};
use crate::passes::{Controls, Pass, PassTimes};
use crate::regalloc::{self, Allocator, Frame, Limits};
use crate::report::{self, internal_error};
use crate::schedule::{self, Analysis, Loads, Model, Scheduler};
use crate::{motion, packed};

/// The registers beyond its need that a kernel gets for hiding latency, even if that costs a wave.
const LEAST_ROOM: i32 = 8;
/// A kernel with no product gets no more than this, which is enough for ten wide loads.
const MOST_ROOM: i32 = 40;
/// Scratch is slow, so once it is needed, so many registers are freed for reloading early.
const ROOM_FOR_RELOADS: i32 = 32;
/// The scheduler leaves so many scalar registers unused, for the gaps between tuples.
const SCALAR_MARGIN: i32 = 16;
/// How often a lower budget is tried before a wave is given up.
const TRIES_FOR_A_WAVE: u32 = 3;
/// By then the target is below zero, so nothing stays in a register and all must fit.
const MOST_ROUNDS: u32 = 16;

/// The function, and the memory of the passes on it.
#[derive(Default)]
pub(crate) struct Pipeline {
    pub function: Function,
    pub allocator: Allocator,
    pub controls: Controls,
    pub times: PassTimes,
    pub listing: Option<String>,
    analysis: Analysis,
    is_analysed: bool,
    may_replay: bool,
    scheduler: Scheduler,
    unscheduled: Function,
    last_lap: Option<Instant>,
}

impl Pipeline {
    /// Starts on a new function, which the caller puts in place next.
    pub fn start(&mut self) {
        (self.listing, self.is_analysed) = (None, false);
        self.last_lap = self.controls.is_timed.then(Instant::now);
    }

    /// Charges the time since the last lap to `pass`.
    pub fn lap(&mut self, pass: Pass) {
        if let Some(last) = &mut self.last_lap {
            let now = Instant::now();
            self.times[pass as usize] += now - std::mem::replace(last, now);
        }
    }

    /// Runs `work`, which says whether it changed the function, unless `pass` is turned off.
    fn step(&mut self, pass: Pass, chip: &Chip, work: impl FnOnce(&mut Self) -> bool) -> bool {
        let has_changed = self.controls.runs(pass) && work(self);
        self.is_analysed &= !has_changed;
        self.lap(pass);
        if cfg!(debug_assertions) && has_changed && let Err(fault) = mir::verify(&self.function, chip) {
            panic!("after {}, {fault}:\n{}", pass.name(), self.function.text(&|_| String::new()));
        }
        if self.controls.print_after == Some(pass) {
            self.listing = Some(self.text_with_pressure(chip));
        }
        has_changed
    }

    /// The function, with how many scalar, vector and accumulation registers are live after each node.
    fn text_with_pressure(&mut self, chip: &Chip) -> String {
        self.analyse(chip);
        let text = self.function.text(&|_| String::new());
        let inputs = text.lines().count() - self.function.nodes.len();
        let line = |(i, line): (usize, &str)| {
            let position = i.checked_sub(inputs).map_or(0, |node| 2 * node + 1);
            let Counts([s, v, a]) = self.analysis.pressure.at[position];
            format!("{line:71} // {s}s {v}v {a}a\n")
        };
        text.lines().enumerate().map(line).collect()
    }

    /// Brings the analysis up to date, and gives the most registers that are live.
    fn analyse(&mut self, chip: &Chip) -> Counts {
        if !std::mem::replace(&mut self.is_analysed, true) {
            let clauses = if self.may_replay { Clauses::Split } else { Clauses::NotReplayed };
            self.analysis.liveness.compute(&self.function, clauses, chip);
            self.analysis.pressure.compute(&self.function, &self.analysis.liveness);
        }
        self.analysis.pressure.peak
    }

    /// Takes a function as selection leaves it, and gives every value a place.
    pub fn run(&mut self, kernel: &Signature, target: TargetId) -> Result<()> {
        let chip = target.chip;
        self.may_replay = target.may_replay();
        self.step(Pass::Select, chip, |this| {
            mir::clean(&mut this.function);
            true
        });
        self.step(Pass::PairFloats, chip, |this| {
            let has_changed = chip.has(Feature::PackedF32) && packed::pack(&mut this.function);
            has_changed.then(|| mir::clean(&mut this.function)).is_some()
        });
        let limits = Limits::new(&self.function, kernel, chip, self.controls.register_limit);
        let mut model = Model::new(chip);
        self.reduce_pressure(&limits, &model);
        self.step(Pass::Banks, chip, |this| {
            this.analyse(chip);
            regalloc::banks::choose(&mut this.function, &this.analysis, &limits)
        });
        let need = self.analyse(chip);
        let spare_accumulators = limits.hard[Bank::Accumulator] - need[Bank::Accumulator];
        model.spills_to_registers = spare_accumulators > need[Bank::Vector] - limits.hard[Bank::Vector];
        self.schedule_and_allocate(kernel, &limits, &model, need)?;

        let Pipeline { function, allocator: Allocator { allocation, .. }, .. } = self;
        report::check_scratch(kernel, allocation.frame.scratch_bytes().into(), chip)?;
        let place = |reg: Reg| format!("@{}", allocation.of(reg));
        if cfg!(debug_assertions) && let Err(fault) = regalloc::check::check(function, allocation, chip) {
            panic!("the allocation is wrong: {fault}:\n{}", function.text(&place));
        }
        if self.controls.print_after >= Some(Pass::Allocate) {
            self.listing = Some(function.text(&place));
        }
        Ok(())
    }

    /// Each step costs more than the one before, and is taken only if registers are still short.
    fn reduce_pressure(&mut self, limits: &Limits, model: &Model) {
        let chip = limits.chip;
        let for_all_waves = Counts([limits.hard[Bank::Scalar] / 2, limits.step(0) - LEAST_ROOM, 0]);
        let mut without_spills = limits.hard;
        without_spills[Bank::Vector] = limits.vectors_in_all() - LEAST_ROOM;
        let reorder = |this: &mut Self, enough, loads| {
            let is_tight = this.analyse(chip).exceeds(enough);
            let Pipeline { scheduler, function, analysis, .. } = this;
            is_tight && scheduler.reduce_pressure(function, analysis, enough, loads, model)
        };
        self.step(Pass::Sink, chip, |this| {
            let has_sunk = schedule::sink_carried(&mut this.function)
                | schedule::sink_loads(&mut this.function);
            this.is_analysed &= !has_sunk;
            this.analyse(chip).exceeds(for_all_waves) && motion::sink(&mut this.function) || has_sunk
        });
        self.step(Pass::Reorder, chip, |this| reorder(this, for_all_waves, Loads::Stay));
        let is_short = self.analyse(chip).exceeds(without_spills);
        self.step(Pass::Rematerialise, chip, |this| {
            let limit = without_spills[Bank::Vector];
            let has_changed = is_short && motion::rematerialise(&mut this.function, &this.analysis, limit);
            has_changed.then(|| mir::clean(&mut this.function)).is_some()
        });
        if is_short {
            self.step(Pass::Reorder, chip, |this| reorder(this, without_spills, Loads::Sink));
        }
    }

    fn schedule_and_allocate(
        &mut self,
        kernel: &Signature,
        limits: &Limits,
        model: &Model,
        need: Counts,
    ) -> Result<()> {
        let (chip, vectors) = (limits.chip, need[Bank::Vector]);
        let has_frame = need[Bank::Accumulator] > 0 || vectors > limits.hard[Bank::Vector];
        let frame = (limits.shelter + Frame::TEMPORARIES * u32::from(has_frame)) as i32;
        let step = limits.step(vectors + frame + (vectors / 5).clamp(LEAST_ROOM, MOST_ROOM));
        // What the spiller leaves live, and what the scheduler may.
        let mut ceiling = limits.hard;
        ceiling[Bank::Vector] -= frame;
        let mut budget = ceiling;
        budget[Bank::Scalar] -= SCALAR_MARGIN;
        budget[Bank::Vector] = step - frame;
        if !self.function.nodes.iter().any(mir::Node::is_product) {
            budget[Bank::Vector] = budget[Bank::Vector].min(vectors + MOST_ROOM);
        }

        self.unscheduled.clone_from(&self.function);
        for round in 0..MOST_ROUNDS {
            let [least, peak] = self.spill_and_schedule(budget, ceiling, limits.hard, model);
            let has_room = peak[Bank::Vector] + frame + LEAST_ROOM <= step && round == 0;
            if has_room && self.may_replay {
                self.analysis.liveness.compute(&self.function, Clauses::Whole, chip);
            }
            self.is_analysed = false;
            let outcome =
                self.allocator.allocate(&self.function, &mut self.analysis.liveness, kernel, limits);
            self.lap(Pass::Allocate);
            if std::env::var("DBG").is_ok() { eprintln!("round {round} need {need:?} step {step} ceil {ceiling:?} budget {budget:?} least {least:?} peak {peak:?} {outcome:?} used {:?}", self.allocator.allocation.used); }
            let lacking = match outcome {
                Ok(()) => {
                    let allocation = &self.allocator.allocation;
                    let taken = allocation.used[Bank::Vector] + allocation.frame.registers() as i32;
                    if taken <= step || round >= TRIES_FOR_A_WAVE || peak[Bank::Vector] <= least[Bank::Vector] {
                        return Ok(());
                    }
                    Counts([0, taken - step, 0])
                }
                Err(lacking) => lacking,
            };
            for bank in Bank::FILES.into_iter().filter(|&bank| lacking[bank] > 0) {
                let cut = lacking[bank].max(2 << round);
                let target = peak[bank].min(budget[bank]) - cut;
                // Giving up some of the scheduler's room is cheaper than a spill, unless reloads need it.
                let awaits_scratch = need[bank] > ceiling[bank] && !model.spills_to_registers;
                if outcome.is_err() && (budget[bank].min(peak[bank]) <= least[bank] || awaits_scratch) {
                    ceiling[bank] = ceiling[bank].min(least[bank]) - cut;
                }
                budget[bank] = budget[bank].min(target);
            }
            self.function.clone_from(&self.unscheduled);
        }
        Err(internal_error(kernel, "spilling does not free enough registers"))
    }

    /// Gives the most registers that are live after each of the two.
    fn spill_and_schedule(&mut self, budget: Counts, ceiling: Counts, hard: Counts, model: &Model) -> [Counts; 2] {
        let chip = model.chip;
        for bank in Bank::FILES {
            self.step(Pass::Spill, chip, |this| {
                let must_spill = this.analyse(chip)[bank] > ceiling[bank];
                if must_spill {
                    let is_slow = bank != Bank::Scalar && !model.spills_to_registers;
                    let room = if is_slow { ROOM_FOR_RELOADS.min(hard[bank] / 4) } else { 0 };
                    let limit = ceiling[bank].min(hard[bank] - room);
                    regalloc::spill::spill(&mut this.function, &this.analysis, bank, limit, chip);
                    mir::clean(&mut this.function);
                }
                must_spill
            });
        }
        let least = self.analyse(chip);
        self.step(Pass::Schedule, chip, |this| {
            this.scheduler.hide_latency(&mut this.function, &this.analysis, budget, model);
            true
        });
        [least, self.analyse(chip)]
    }
}
