//! What the spiller does at markers and parallel copies.
//!
//! A parallel copy can read and write memory, so nothing is reloaded for one, and a phi for which
//! there is no room lives in its slot.

use std::cmp::Reverse;
use std::ops::Range;

use super::Spiller;
use crate::mir::{Arg, Bank, Kind, Node, Reg, Test, Unit};

/// From this depth on, the loops inside a loop need their scalar registers mostly to count.
const DEEP_NEST: usize = 8;

/// A unit, its name, and when it got that.
type Resident = (usize, Unit, usize);

/// An `if`, a loop, or the part of a loop after its exit.
#[derive(Default)]
pub(super) struct OpenRegion {
    /// The length of the output before it.
    pub start: usize,
    /// What had a register at its start, or for a second arm at the end of the first.
    residents: Vec<Resident>,
    pins: Vec<usize>,
    /// The results of an `if` that have registers.
    results: Vec<usize>,
    /// The bank is scalar and the wave splits, so it may run either arm or both.
    runs_both: bool,
}

impl Spiller<'_> {
    /// Takes a marker, with the parallel copy before it.
    pub(super) fn control(&mut self) {
        let edge = Some(self.input[self.now]).filter(|node| node.kind.is_edge());
        let marker = self.input[self.now + usize::from(edge.is_some())];
        if marker.kind == Kind::Loop {
            self.begin_loop(edge);
        } else if let Some(edge) = edge {
            self.rename_sources(edge);
            self.end_arm(edge, marker.kind);
        }
        self.function.nodes.extend(edge);
        self.now += usize::from(edge.is_some());
        let node = self.with_sources(marker);
        let start = self.function.nodes.len();
        self.function.nodes.push(node);
        match marker.kind {
            Kind::If(test) | Kind::Exit(test) => {
                let runs_both = test == Test::Divergent && self.bank == Bank::Scalar;
                let residents = self.snapshot();
                self.regions.push(OpenRegion { start, residents, runs_both, ..Default::default() });
            }
            Kind::Else(_) => self.begin_second_arm(),
            Kind::EndIf => self.end_if(),
            Kind::Continue => {
                let OpenRegion { mut residents, runs_both, .. } = self.close_region();
                // The wave may run on past the exit, so a scalar reload does not outlast the loop.
                residents.retain(|&(unit, ..)| !runs_both || self.values[unit].pins > 0);
                self.close_region();
                self.restore(residents);
            }
            _ => {
                let phis = self.regions.last_mut().map(|it| std::mem::take(&mut it.results));
                phis.into_iter().flatten().for_each(|phi| self.admit(phi, Unit(phi as u32)));
            }
        }
        self.release_dead(2 * self.now as u32 + 1);
    }

    fn release_dead(&mut self, position: u32) {
        for place in (0..self.resident.len()).rev() {
            let unit = self.resident[place];
            if self.values[unit].pins == 0 && !self.is_live(unit, position) {
                self.release(unit);
            }
        }
    }

    fn snapshot(&self) -> Vec<Resident> {
        self.resident.iter().map(|&unit| self.entry(unit)).collect()
    }

    #[inline]
    fn entry(&self, unit: usize) -> Resident {
        let value = &self.values[unit];
        (unit, value.name.expect("it has a register"), value.born)
    }

    fn restore(&mut self, residents: Vec<Resident>) {
        // Most of them have stayed as they were.
        let pairs = self.resident.iter().zip(&residents);
        let same = pairs.take_while(|&(&unit, then)| self.entry(unit) == *then).count();
        self.resident.drain(same..).for_each(|unit| self.values[unit].name = None);
        for &(unit, name, born) in &residents[same..] {
            self.admit(unit, name);
            self.values[unit].born = born;
        }
    }

    fn keep_unchanged(&self, residents: &mut Vec<Resident>) {
        residents.retain(|&(unit, name, _)| self.values[unit].name == Some(name));
    }

    fn pin(&mut self, unit: usize, region: &mut OpenRegion) {
        self.pinned += usize::from(self.values[unit].pins == 0);
        self.values[unit].pins += 1;
        region.pins.push(unit);
    }

    fn close_region(&mut self) -> OpenRegion {
        let region = self.regions.pop().expect("markers nest");
        for &unit in &region.pins {
            self.values[unit].pins -= 1;
            self.pinned -= usize::from(self.values[unit].pins == 0);
        }
        region
    }

    fn rename_sources(&mut self, edge: Node) {
        for i in 0..self.function.moves(&edge).len() {
            let from = self.function.moves(&edge)[i].from;
            let Some(reg) = from.reg().filter(|reg| reg.bank == self.bank) else { continue };
            let from = match (self.current(reg), self.values[reg.first.index()].constant) {
                (Some(current), _) => current.into(),
                (_, Some(bits)) => Arg::Const(bits),
                _ => self.slots(reg).into(),
            };
            self.function.edges[edge.imm as usize][i].from = from;
        }
    }

    /// The phis of this bank that `edge` writes.
    fn phis(&self, edge: &Node) -> Vec<usize> {
        let own = self.function.writes(edge).filter(|reg| reg.bank == self.bank);
        own.map(|reg| reg.first.index()).collect()
    }

    /// Lets `room` of these phis have registers, those that are read soonest, and gives them.
    fn choose_phis(&mut self, mut phis: Vec<usize>, room: usize) -> Vec<usize> {
        phis.sort_by_cached_key(|&phi| self.uses.next(phi, self.now + 1));
        for phi in phis.drain(room.min(phis.len())..) {
            (self.values[phi].is_stored, self.values[phi].starts_in_memory) = (true, true);
        }
        phis
    }

    /// Sends the phis that have no register to their slots.
    fn rename_phis(&mut self, edge: Node) {
        for i in 0..self.function.moves(&edge).len() {
            let to = self.function.moves(&edge)[i].to;
            if to.bank == self.bank && self.values[to.first.index()].starts_in_memory {
                self.function.edges[edge.imm as usize][i].to = self.slots(to);
            }
        }
    }

    fn end_arm(&mut self, edge: Node, marker: Kind) {
        if marker == Kind::Continue {
            return self.rename_phis(edge);
        }
        self.release_dead(2 * self.now as u32 + 1);
        let runs_both = self.regions.last().is_some_and(|region| region.runs_both);
        if marker != Kind::EndIf || runs_both {
            let mut room = self.limit.saturating_sub(self.resident.len());
            if runs_both && marker != Kind::EndIf {
                room = room.min((self.limit / 2).saturating_sub(self.pinned));
            }
            let results = self.choose_phis(self.phis(&edge), room);
            self.regions.last_mut().expect("markers nest").results.extend(results);
        }
        self.rename_phis(edge);
    }

    fn begin_second_arm(&mut self) {
        let mut region = self.regions.pop().expect("markers nest");
        let mut survivors = region.residents.clone();
        self.keep_unchanged(&mut survivors);
        let at_start = std::mem::replace(&mut region.residents, survivors.clone());
        self.restore(if region.runs_both { survivors } else { at_start });
        if region.runs_both {
            // No store of these would be sure to run, so they must stay.
            for result in region.results.clone() {
                self.admit(result, Unit(result as u32));
                self.pin(result, &mut region);
            }
        }
        self.regions.push(region);
    }

    fn end_if(&mut self) {
        let OpenRegion { mut residents, results, .. } = self.close_region();
        self.keep_unchanged(&mut residents);
        self.restore(residents);
        results.into_iter().for_each(|result| self.admit(result, Unit(result as u32)));
    }

    /// Decides which older values keep a register throughout the loop, and which phis get one.
    fn begin_loop(&mut self, edge: Option<Node>) {
        let body = self.now + usize::from(edge.is_some()) + 1;
        let this = self.uses.loops.pop().expect("every loop was found");
        let (phis, inside) = (edge.map_or(Vec::new(), |it| self.phis(&it)), 2 * body as u32 - 1);
        let at_start = self.analysis.pressure.at[inside as usize][self.bank] as usize;
        let room = self.limit.saturating_sub(this.peak - at_start.saturating_sub(phis.len()));

        let mut region = OpenRegion::default();
        if this.height == 0 {
            self.pin_sources(body..this.end, room, &mut region);
        }
        // Counters may fill the file, and each level would then reload the pointers and bounds.
        let is_deep = self.bank == Bank::Scalar && this.height >= DEEP_NEST;
        let room_for_read = if is_deep { room.max(self.limit / 8) } else { room };
        // A tuple of which only a part stayed would be reloaded for each of its readers.
        for tuple in self.bystanders(inside).chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let room = if (tuple[0].0 as usize) < this.end { room_for_read } else { room };
            if self.pinned + tuple.len() <= room {
                tuple.iter().for_each(|it| self.pin(it.2, &mut region));
            }
        }
        let unpinned = self.resident.iter().copied().filter(|&unit| self.values[unit].pins == 0);
        let leaving: Vec<usize> = unpinned.collect();
        for &unit in &leaving {
            if self.is_live_ahead(unit, inside) {
                self.store(self.function.reg(unit));
            }
        }
        if let Some(edge) = edge {
            self.rename_sources(edge);
            region.results = self.choose_phis(phis, self.limit.saturating_sub(self.pinned));
            self.rename_phis(edge);
        }
        leaving.into_iter().for_each(|unit| self.release(unit));
        region.start = self.function.nodes.len();
        self.regions.push(region);
    }

    /// Gives the older values that these nodes read a register for all of `region`, as far as `room` goes.
    fn pin_sources(&mut self, nodes: Range<usize>, room: usize, region: &mut OpenRegion) {
        let exists = |it: &super::Value| it.name.is_some() || it.is_stored || it.constant.is_some();
        let read = self.input[nodes].iter().flat_map(Node::sources);
        let mut wanted: Vec<Reg> = read
            .filter(|reg| reg.bank == self.bank && self.values[reg.units()].iter().all(exists))
            .collect();
        wanted.sort_by_key(|reg| {
            (self.values[reg.first.index()].constant.is_some(), Reverse(reg.width))
        });
        for reg in wanted {
            let new = self.values[reg.units()].iter().filter(|it| it.pins == 0).count();
            if new > 0 && self.pinned + new <= room {
                self.in_registers(reg);
                reg.units().for_each(|unit| self.pin(unit, region));
            }
        }
    }

    /// The next read, the group and the number of each unit that has a register but no pin, and is
    /// live at `position`. They are in that order.
    fn bystanders(&mut self, position: u32) -> Vec<(u32, Unit, usize)> {
        let mut found = Vec::new();
        for &unit in &self.resident {
            if self.values[unit].pins == 0 && self.is_live_ahead(unit, position) {
                found.push((
                    self.uses.next(unit, self.now),
                    self.function.units[unit].group.first,
                    unit,
                ));
            }
        }
        found.sort_unstable();
        found
    }

    /// Whether a unit is live at a position that the walk has not reached.
    fn is_live_ahead(&self, unit: usize, position: u32) -> bool {
        self.cursor.is_live_ahead(unit, position, &self.analysis.liveness)
    }
}
