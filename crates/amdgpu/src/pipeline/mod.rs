//! The passes on the machine IR, from selection to allocation.
//!
//! The order is: arrange for few registers, spill what is still too much, schedule within a budget,
//! and allocate.

mod budget;

use std::time::Instant;

use wavelift_base::Result;
use wavelift_kir::Signature;
use wavelift_target::{Chip, Feature, TargetId};

use self::budget::{Budget, LEAST_ROOM};
use crate::linear::Code;
use crate::mir::{self, Bank, Clauses, Counts, Function, Reg};
use crate::motion::Sinking;
use crate::passes::{Controls, Pass, PassTimes};
use crate::regalloc::{self, Allocator, Limits};
use crate::report::{self, internal_error};
use crate::schedule::{self, Analysis, Loads, Model, Scheduler};
use crate::{motion, packed};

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
    /// That of the scheduled function, so that another try can start from `analysis` again.
    scheduled: Analysis,
    clauses: Clauses,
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

    /// Ends a pass that works on real instructions.
    pub fn end_late_pass(&mut self, pass: Pass, code: &Code, chip: &Chip) {
        self.lap(pass);
        if self.controls.print_after == Some(pass) {
            self.listing = Some(code.text(chip));
        }
    }

    /// Runs `work`, which says whether it changed the function, unless `pass` is turned off.
    fn step(&mut self, pass: Pass, chip: &Chip, work: impl FnOnce(&mut Self) -> bool) -> bool {
        let has_changed = self.controls.runs(pass) && work(self);
        self.is_analysed &= !has_changed;
        self.lap(pass);
        if cfg!(debug_assertions)
            && has_changed
            && let Err(fault) = mir::verify(&self.function, chip)
        {
            panic!("after {}, {fault}:\n{}", pass.name(), self.function.text(&|_| String::new()));
        }
        if self.controls.print_after == Some(pass) {
            self.listing = Some(self.text_with_pressure(chip));
        }
        has_changed
    }

    /// The function, with how many scalar, vector and accumulation registers are live after each node.
    fn text_with_pressure(&self, chip: &Chip) -> String {
        let mut analysis = Analysis::default();
        analysis.compute(&self.function, self.clauses, chip);
        let text = self.function.text(&|_| String::new());
        let inputs = text.lines().count() - self.function.nodes.len();
        let line = |(i, line): (usize, &str)| {
            let position = i.checked_sub(inputs).map_or(0, |node| 2 * node + 1);
            let Counts([s, v, a]) = analysis.pressure.at[position];
            format!("{line:71} // {s}s {v}v {a}a\n")
        };
        text.lines().enumerate().map(line).collect()
    }

    /// Brings the analysis up to date, and gives the most registers that are live.
    fn analyse(&mut self, chip: &Chip) -> Counts {
        if !std::mem::replace(&mut self.is_analysed, true) {
            self.analysis.compute(&self.function, self.clauses, chip);
        }
        self.analysis.pressure.peak
    }

    /// Takes a function as selection leaves it, and gives every value a place.
    pub fn run(&mut self, kernel: &Signature, target: TargetId) -> Result<()> {
        let chip = target.chip;
        self.clauses = if target.may_replay() { Clauses::Split } else { Clauses::NotReplayed };
        self.step(Pass::Select, chip, |this| {
            mir::clean(&mut this.function);
            true
        });
        self.step(Pass::PairFloats, chip, |this| {
            chip.has(Feature::PackedF32)
                && !this.function.changes_mode
                && packed::pack(&mut this.function)
        });
        let limits = Limits::new(&self.function, kernel, chip, self.controls.register_limit);
        let mut model = Model::new(chip);
        self.reduce_pressure(&limits, &model);
        self.step(Pass::Banks, chip, |this| {
            this.analyse(chip);
            regalloc::banks::choose(&mut this.function, &this.analysis, &limits)
        });
        let budget = Budget::new(self.analyse(chip), &limits);
        model.spills_to_registers = budget.spills_to_registers();
        self.fit(kernel, &limits, &model, budget)?;

        let Pipeline { function, allocator: Allocator { allocation, .. }, .. } = self;
        report::check_scratch(kernel, allocation.frame.scratch_bytes().into(), chip)?;
        let place = |reg: Reg| format!("@{}", allocation.of(reg));
        if cfg!(debug_assertions)
            && let Err(fault) = regalloc::check::check(function, allocation, chip)
        {
            panic!("the allocation is wrong: {fault}:\n{}", function.text(&place));
        }
        if self.controls.print_after == Some(Pass::Allocate) {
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
            this.analyse(chip)[Bank::Vector] > for_all_waves[Bank::Vector]
                && !this.function.changes_mode
                && motion::sink(&mut this.function, Sinking::Cheap)
                || has_sunk
        });
        self.step(Pass::Reorder, chip, |this| reorder(this, for_all_waves, Loads::Stay));
        // The steps from here on move only vector values.
        let is_short = self.analyse(chip)[Bank::Vector] > without_spills[Bank::Vector];
        self.step(Pass::Rematerialise, chip, |this| {
            let limit = without_spills[Bank::Vector];
            let has_changed = is_short
                && !this.function.changes_mode
                && motion::rematerialise(&mut this.function, &this.analysis, limit);
            has_changed.then(|| mir::clean(&mut this.function)).is_some()
        });
        if is_short {
            self.step(Pass::Reorder, chip, |this| reorder(this, without_spills, Loads::Sink));
        }
        if is_short && !self.function.changes_mode && self.analyse(chip).exceeds(without_spills) {
            // This gives up all distance between a value and its use, so it stays only if it cures the spill.
            self.step(Pass::Reorder, chip, |this| {
                if !this.function.nodes.iter().any(|node| node.is_product()) {
                    return false;
                }
                this.unscheduled.clone_from(&this.function);
                this.is_analysed &= !motion::sink(&mut this.function, Sinking::Everything);
                this.is_analysed &= !reorder(this, without_spills, Loads::SinkWithFactors);
                if this.analyse(chip).exceeds(without_spills) {
                    this.function.clone_from(&this.unscheduled);
                }
                true
            });
        }
    }

    /// Spills, schedules and allocates, until the result is within the budget.
    fn fit(
        &mut self,
        kernel: &Signature,
        limits: &Limits,
        model: &Model,
        mut budget: Budget,
    ) -> Result<()> {
        let chip = limits.chip;
        let mut has_spilled = false;
        loop {
            if !has_spilled && self.analyse(chip).exceeds(budget.ceiling) {
                self.unscheduled.clone_from(&self.function);
                has_spilled = true;
            }
            let least = self.spill(&budget, chip);
            let is_scheduled = self.step(Pass::Schedule, chip, |this| {
                let Pipeline { scheduler, function, analysis, .. } = this;
                scheduler.hide_latency(function, analysis, budget.scheduled, model);
                true
            });
            let clauses = match self.clauses {
                Clauses::Split if budget.has_room() => Clauses::Whole,
                clauses => clauses,
            };
            let Pipeline {
                function, allocator, scheduled: Analysis { liveness, pressure }, ..
            } = self;
            liveness.compute(function, clauses, chip);
            let outcome = allocator.allocate(function, liveness, kernel, limits);
            let beyond = || budget.beyond_step(allocator.allocation.vectors());
            let lacking = outcome.err().or_else(|| Some(Counts([0, beyond()?, 0])));
            let tries_again = lacking.is_some_and(|lacking| {
                pressure.compute(function, liveness);
                budget.lower(lacking, [least, pressure.peak], outcome.is_err())
            });
            self.lap(Pass::Allocate);
            if !tries_again {
                let fault = "spilling does not free enough registers";
                return outcome.map_err(|_| internal_error(kernel, fault));
            }
            if has_spilled {
                self.function.clone_from(&self.unscheduled);
            } else if is_scheduled {
                self.function.undo_rebuild();
            }
            self.is_analysed = !has_spilled;
        }
    }

    /// Gives the most registers that are then live.
    fn spill(&mut self, budget: &Budget, chip: &Chip) -> Counts {
        for bank in Bank::FILES {
            self.step(Pass::Spill, chip, |this| {
                let must_spill = this.analyse(chip)[bank] > budget.ceiling[bank];
                if must_spill {
                    let limit = budget.after_spilling(bank);
                    regalloc::spill::spill(&mut this.function, &this.analysis, bank, limit, chip);
                    mir::clean(&mut this.function);
                }
                must_spill
            });
        }
        self.analyse(chip)
    }
}
