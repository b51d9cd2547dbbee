//! Gives each set of coalesced groups the lowest registers that are free for its whole life.

use std::ops::Range;

use wavelift_isa::object::EntryState;
use wavelift_target::{Chip, Feature};

use super::VCC;
use super::coalesce::Sets;
use super::liveness::Liveness;
use crate::mir::{self, Function, Input, Node, Reg, Role};

/// Once a round has failed, it keeps so many registers free for the reloads that will be added.
const HEADROOM: [usize; 2] = [8, 8 + super::spill::BATCH_REGISTERS];
/// A mask that lives for more positions than this would keep many others out of `vcc`.
const LONGEST_STAY_IN_VCC: u32 = 32;

/// A root group, which needs registers.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub group: Reg,
    pub start: u32,
    pub end: u32,
    weight: u32,
    /// Matrix products add to it.
    pub holds_sums: bool,
    fixed: Option<u8>,
}

/// One register file.
struct File {
    /// For each register, the position from which it is free.
    free_from: [u32; 256],
    /// For each register, the last candidate that got it.
    owners: [u32; 256],
    limit: usize,
    used: usize,
}

#[derive(Default)]
pub(super) struct Assigner {
    /// The register of each unit.
    pub registers: Vec<u8>,
    /// The sets that must be spilled.
    pub evicted: Vec<Candidate>,
    /// The accumulation registers that no spill has taken.
    pub free_accumulators: u32,
    candidates: Vec<Candidate>,
}

impl Assigner {
    /// How many scalar and vector registers were used, unless some sets had to be evicted.
    pub(super) fn assign(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        sets: &Sets,
        entry: EntryState,
        limits: [u32; 2],
        chip: &Chip,
    ) -> Option<[u32; 2]> {
        self.collect_candidates(function, liveness, sets, entry, chip);
        self.registers.clear();
        self.registers.resize(function.units.len(), 0);
        self.evicted.clear();
        let mut files = limits.map(|limit| File {
            free_from: [0; 256],
            owners: [0; 256],
            limit: limit as usize,
            used: 0,
        });
        let mut vcc_uses = liveness.vcc_uses.iter().rev().peekable();
        let mut is_stuck = false;
        for number in 0..self.candidates.len() {
            let candidate @ Candidate { group, start, end, .. } = self.candidates[number];
            let file = &mut files[group.bank as usize];
            while vcc_uses.next_if(|&&position| position <= start).is_some() {}
            let suits_vcc = function.units[group.first.index()].role == Role::LaneMask
                && end - start <= LONGEST_STAY_IN_VCC
                && vcc_uses.peek().is_none_or(|&&position| position > end)
                && file.fits(VCC.into(), group, liveness);
            let mut first = candidate.fixed.or(suits_vcc.then_some(VCC)).map(usize::from);
            while first.is_none() {
                first = file.first_fit(group, liveness, chip);
                if first.is_none() {
                    file.limit =
                        limits[group.bank as usize] as usize - HEADROOM[group.bank as usize];
                    match self.evict(number, file, function) {
                        Some(victim) if victim != number => {}
                        victim => {
                            is_stuck |= victim.is_none();
                            break;
                        }
                    }
                }
            }
            let Some(first) = first else { continue };
            for (register, unit) in (first..).zip(group.units()) {
                self.registers[unit] = register as u8;
                if liveness.lives[unit].end > file.free_from[register] {
                    (file.free_from[register], file.owners[register]) =
                        (liveness.lives[unit].end, number as u32);
                }
            }
            if !suits_vcc {
                file.used = file.used.max(first + usize::from(group.width));
            }
        }
        for unit in 0..self.registers.len() {
            self.registers[unit] = self.registers[sets.home(unit)];
        }
        (self.evicted.is_empty() && !is_stuck).then(|| files.map(|file| file.used as u32))
    }

    fn collect_candidates(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        sets: &Sets,
        entry: EntryState,
        chip: &Chip,
    ) {
        self.candidates.clear();
        let mut unit = 0;
        while let Some(info) = function.units.get(unit) {
            let group = info.group;
            let mut candidate = Candidate {
                group,
                start: u32::MAX,
                end: 0,
                weight: 0,
                holds_sums: false,
                fixed: None,
            };
            for unit in group.units().filter(|&unit| sets.home(unit) == unit) {
                let life = liveness.lives[unit];
                candidate.start = candidate.start.min(extent(liveness, unit).start);
                candidate.end = candidate.end.max(life.end);
                candidate.weight = candidate.weight.saturating_add(life.weight);
            }
            if candidate.end > 0 {
                candidate.fixed = function.inputs.iter().find(|input| input.1 == group).map(
                    |input| match input.0 {
                        Input::DispatchPointer => entry.dispatch_sgpr(),
                        Input::QueuePointer => entry.queue_sgpr(),
                        Input::DispatchId => entry.dispatch_id_sgpr(),
                        Input::KernargPointer => entry.kernarg_sgpr(),
                        Input::WorkgroupId(axis) => entry.workgroup_id_sgpr(axis, chip),
                        Input::ThreadId(axis) => axis as u8,
                    },
                );
                self.candidates.push(candidate);
            }
            unit += usize::from(group.width);
        }
        let nodes = if self.free_accumulators > 0 { &function.nodes[..] } else { &[] };
        for sums in nodes.iter().filter_map(Node::sums) {
            let home = sets.home(sums.first.index());
            let after = self.candidates.partition_point(|c| c.group.first.index() <= home);
            self.candidates[after - 1].holds_sums = true;
        }
        self.candidates.sort_unstable_by_key(|c| (c.fixed.is_none(), c.start, c.group.first));
    }

    /// Evicts the set with the fewest uses for the life that it has left, which may be `newcomer`.
    fn evict(&mut self, newcomer: usize, file: &mut File, function: &Function) -> Option<usize> {
        let now = self.candidates[newcomer].start;
        let holders =
            (0..file.limit).filter(|&r| file.free_from[r] > now).map(|r| file.owners[r] as usize);
        let can_go = |&number: &usize| {
            let Candidate { group, fixed, .. } = self.candidates[number];
            fixed.is_none() && function.units[group.first.index()].role != Role::Temporary
        };
        let cost = |&number: &usize| {
            let Candidate { group, end, weight, holds_sums, .. } = self.candidates[number];
            // A product can add to accumulation registers as well as to vector registers.
            let needs_moves = !holds_sums || u32::from(group.width) > self.free_accumulators;
            (
                needs_moves,
                (u64::from(weight) << 24) / (u64::from(end - now) * u64::from(group.width)),
            )
        };
        let victim = holders.chain([newcomer]).filter(can_go).min_by_key(cost)?;
        if let Candidate { holds_sums: true, group, .. } = self.candidates[victim] {
            self.free_accumulators = self.free_accumulators.saturating_sub(group.width.into());
        }
        self.evicted.push(self.candidates[victim]);
        for (free_from, &owner) in file.free_from.iter_mut().zip(&file.owners) {
            if owner as usize == victim {
                *free_from = 0;
            }
        }
        Some(victim)
    }
}

impl File {
    #[inline]
    fn first_fit(&self, group: Reg, liveness: &Liveness, chip: &Chip) -> Option<usize> {
        let width = usize::from(group.width);
        if width == 1 {
            let start = extent(liveness, group.first.index()).start;
            return self.free_from[..self.limit].iter().position(|&free_from| free_from <= start);
        }
        let step = mir::alignment(group.bank, width, chip.has(Feature::AlignedVgprTuples));
        (0..=self.limit - width).step_by(step).find(|&first| self.fits(first, group, liveness))
    }

    #[inline]
    fn fits(&self, first: usize, group: Reg, liveness: &Liveness) -> bool {
        group
            .units()
            .zip(first..)
            .all(|(unit, register)| self.free_from[register] <= extent(liveness, unit).start)
    }
}

/// From the start of a unit's life to its end, holes and all. A dead unit starts after everything.
#[inline]
fn extent(liveness: &Liveness, unit: usize) -> Range<u32> {
    let life = liveness.lives[unit];
    liveness.spans.get(life.first_span as usize).map_or(u32::MAX, |span| span.start)..life.end
}
