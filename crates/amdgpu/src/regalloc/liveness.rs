//! Live ranges, from one backward pass that also deletes dead nodes.
//!
//! Node `i` reads at position `2i` and writes at `2i + 1`. Ranges have holes: what only the second
//! arm of an `if` needs is not live in the first. The exception is a scalar register where the wave
//! splits, since the wave then runs both arms.

use wavelift_isa::{Flag, Op};
use wavelift_target::{Feature, TargetId};

use crate::mir::{Arg, Bank, Function, Kind, Node, Reg, Role, Test, Unit};

/// The end of a list of spans.
pub(super) const NO_SPAN: u32 = u32::MAX;

/// Part of a live range, which lacks its `end`. The spans of a unit are linked in rising order.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
    pub next: u32,
    pub unit: u32,
}

/// The life of one unit.
#[derive(Clone, Copy)]
pub(super) struct Life {
    pub first_span: u32,
    /// The end of its last span.
    pub end: u32,
    /// What spilling it would cost: its reads and writes, by how deep in loops they are.
    pub weight: u32,
    /// The unit that it is a copy of, if both are written only once. The two may share a register
    /// even while both are live.
    pub original: Option<Unit>,
    /// While it is live, the end of the span whose start is still to be found. Otherwise 0.
    open_until: u32,
    /// The end of the loop that carries it.
    carried_to: u32,
    visit: u32,
}

/// Two units that would best be one register.
#[derive(Clone, Copy)]
pub(super) struct Affinity {
    pub units: [Unit; 2],
    pub weight: u32,
}

/// A change of liveness inside the open regions.
#[derive(Clone, Copy)]
struct Change {
    unit: u32,
    was_live: bool,
}

/// A region whose end has been passed.
struct OpenRegion {
    end: u32,
    /// Where the changes since its end start.
    since_end: usize,
    /// Where those since its middle marker start.
    since_middle: usize,
}

#[derive(Default)]
pub(super) struct Liveness {
    pub lives: Vec<Life>,
    pub spans: Vec<Span>,
    /// From the last node to the first.
    pub affinities: Vec<Affinity>,
    /// The positions at which an instruction names `vcc` itself, falling.
    pub vcc_uses: Vec<u32>,
    changes: Vec<Change>,
    regions: Vec<OpenRegion>,
    visits: u32,
    loop_depth: u32,
    scc_is_live: bool,
    exec_is_live: bool,
    /// The position after the run of loads that the next node starts.
    clause_end: u32,
}

impl Liveness {
    pub(super) fn compute(&mut self, function: &mut Function, target: TargetId) {
        let dead = Life {
            first_span: NO_SPAN,
            end: 0,
            weight: 0,
            original: None,
            open_until: 0,
            carried_to: 0,
            visit: 0,
        };
        self.lives.clear();
        self.lives.resize(function.units.len(), dead);
        self.spans.clear();
        self.affinities.clear();
        self.vcc_uses.clear();
        (self.visits, self.scc_is_live, self.exec_is_live, self.clause_end) = (0, false, false, 0);
        for i in (0..function.nodes.len()).rev() {
            let (node, position) = (&function.nodes[i], 2 * i as u32);
            match node.kind {
                Kind::Deleted => {}
                Kind::If(_)
                | Kind::Else(_)
                | Kind::EndIf
                | Kind::Loop
                | Kind::Exit(_)
                | Kind::Continue => {
                    self.marker(function, node, position + 1);
                }
                _ if self.is_dead(node) => function.nodes[i].kind = Kind::Deleted,
                _ => self.instruction(function, node, position, target),
            }
        }
        for &(_, reg) in &function.inputs {
            reg.units().for_each(|unit| self.close(unit, 0));
        }
        debug_assert!(
            self.lives.iter().all(|life| life.open_until == 0),
            "a unit is read but never written"
        );
    }

    #[inline]
    fn is_dead(&self, node: &Node) -> bool {
        if node.dst[0] == Arg::EXEC {
            return !self.exec_is_live;
        }
        let mut results =
            node.dst.iter().filter_map(|result| result.reg()).flat_map(|reg| reg.units());
        !results.any(|unit| self.is_live(unit))
            && node.is_removable()
            && !(self.scc_is_live && node.op.has(Flag::WritesScc))
    }

    #[inline]
    fn instruction(&mut self, function: &Function, node: &Node, position: u32, target: TargetId) {
        let info = node.op.info();
        self.scc_is_live =
            info.has(Flag::ReadsScc) || self.scc_is_live && !info.has(Flag::WritesScc);
        let sets_exec = node.dst[0] == Arg::EXEC && !node.src.contains(&Arg::EXEC);
        self.exec_is_live = !sets_exec && node.op != Op::SEndpgm;
        if node.dst[1] == Arg::VCC || node.src[3] == Arg::VCC {
            self.vcc_uses.push(position + 1);
        }

        let weight = 1 << (3 * self.loop_depth.min(6));
        for unit in node.dst.iter().filter_map(|result| result.reg()).flat_map(|reg| reg.units()) {
            if let (Kind::Carry, Some(region)) = (node.kind, self.regions.last()) {
                self.lives[unit].carried_to = region.end;
                self.open(unit, region.end);
            }
            self.open(unit, position + 2);
            self.close(unit, position + 1);
            self.lives[unit].weight = self.lives[unit].weight.saturating_add(weight);
        }

        let mut read_until = position + 1;
        // After a page fault, a run of loads starts again, so none may overwrite an address.
        if info.access.is_some_and(|access| access.is_load())
            && info.format != wavelift_isa::Format::Ds
            && target.may_replay()
        {
            self.clause_end = self.clause_end.max(position + 2);
            read_until = self.clause_end;
        } else {
            self.clause_end = 0;
        }
        if matches!(node.op, Op::VMadU64U32 | Op::VMadI64I32)
            && target.chip.has(Feature::MadOverlapBug)
        {
            read_until = position + 2;
        }
        for unit in node.src.iter().filter_map(|source| source.reg()).flat_map(|reg| reg.units()) {
            self.open(unit, read_until);
            self.lives[unit].weight = self.lives[unit].weight.saturating_add(weight);
        }

        let (partner, weight) = match node.kind {
            Kind::Copy | Kind::Carry => (node.src[0], 2 * weight),
            // In place it is `v_fmac`, which is shorter.
            _ if node.op == Op::VFmaF32 => (node.src[2], 1),
            _ => return,
        };
        if let (Some(to), Some(from)) = (node.dst[0].reg(), partner.reg())
            && to.bank == from.bank
        {
            self.affinities.push(Affinity { units: [to.first, from.first], weight });
            let is_written_once = |reg: Reg| {
                matches!(function.units[reg.first.index()].role, Role::Plain | Role::LaneMask)
            };
            if node.kind == Kind::Copy && is_written_once(to) && is_written_once(from) {
                self.lives[to.first.index()].original = Some(from.first);
            }
        }
    }

    fn marker(&mut self, function: &Function, node: &Node, position: u32) {
        self.clause_end = 0;
        self.scc_is_live = matches!(node.kind, Kind::If(Test::Uniform) | Kind::Exit(Test::Uniform));
        self.exec_is_live |= !matches!(node.kind, Kind::EndIf | Kind::Else(_));
        let has_holes = |unit: usize, test| {
            test == Test::Uniform || function.units[unit].group.bank == Bank::Vector
        };
        if matches!(node.kind, Kind::EndIf | Kind::Continue) {
            let start = self.changes.len();
            self.regions.push(OpenRegion { end: position, since_end: start, since_middle: start });
        }
        let Some(&OpenRegion { end, since_end, since_middle }) = self.regions.last() else {
            return;
        };
        match node.kind {
            // The first arm ends with what was live at the end of the `if`.
            Kind::Else(test) => {
                let middle = self.compact_changes(since_end);
                self.regions.last_mut().into_iter().for_each(|region| region.since_middle = middle);
                for i in since_end..middle {
                    match (self.changes[i].unit as usize, self.changes[i].was_live) {
                        (unit, _) if !has_holes(unit, test) => {}
                        (unit, true) => self.open(unit, position),
                        (unit, false) => self.close(unit, position),
                    }
                }
            }
            // What the other way out of this branch needs is live again.
            Kind::If(test) | Kind::Exit(test) => {
                for i in since_middle..self.compact_changes(since_middle) {
                    let Change { unit, was_live } = self.changes[i];
                    if was_live && has_holes(unit as usize, test) {
                        self.open(unit as usize, position);
                    }
                }
            }
            // What leaves the loop does so at its exit, and is dead from there to its end.
            Kind::Continue => {
                self.loop_depth += 1;
                function.loop_units[node.imm as usize]
                    .clone()
                    .for_each(|unit| self.close(unit, position));
            }
            Kind::Loop => {
                self.loop_depth -= 1;
                for i in since_end..self.compact_changes(since_end) {
                    self.keep_through_loop(self.changes[i].unit as usize, end);
                }
            }
            _ => {}
        }
        if matches!(node.kind, Kind::If(_) | Kind::Loop) {
            self.regions.pop();
            if self.regions.is_empty() {
                self.changes.clear();
            }
        }
    }

    /// A value from before a loop is needed again in each iteration.
    fn keep_through_loop(&mut self, unit: usize, loop_end: u32) {
        let life = &mut self.lives[unit];
        if life.open_until == 0 || life.carried_to == loop_end {
            return;
        }
        life.open_until = life.open_until.max(loop_end);
        while let Some(span) =
            self.spans.get(life.first_span as usize).filter(|span| span.start <= loop_end)
        {
            (life.open_until, life.first_span) = (life.open_until.max(span.end), span.next);
        }
    }

    /// Keeps the first change of each unit from `start` on, unless the unit was and is dead. This
    /// gives the new length.
    fn compact_changes(&mut self, start: usize) -> usize {
        self.visits += 1;
        let mut length = start;
        for i in start..self.changes.len() {
            let change = self.changes[i];
            let life = &mut self.lives[change.unit as usize];
            if std::mem::replace(&mut life.visit, self.visits) != self.visits
                && (change.was_live || life.open_until != 0)
            {
                self.changes[length] = change;
                length += 1;
            }
        }
        self.changes.truncate(length);
        length
    }

    #[inline]
    fn is_live(&self, unit: usize) -> bool {
        self.lives[unit].open_until != 0
    }

    /// Makes `unit` live up to `end`, if it is not live.
    #[inline]
    fn open(&mut self, unit: usize, end: u32) {
        if !self.is_live(unit) {
            self.lives[unit].open_until = end;
            self.record(unit, false);
        }
    }

    /// Makes `unit` dead before `start`, if it is live.
    #[inline]
    fn close(&mut self, unit: usize, start: u32) {
        let life = &mut self.lives[unit];
        let end = std::mem::take(&mut life.open_until);
        if end != 0 {
            self.spans.push(Span { start, end, next: life.first_span, unit: unit as u32 });
            (life.first_span, life.end) = (self.spans.len() as u32 - 1, life.end.max(end));
            self.record(unit, true);
        }
    }

    #[inline]
    fn record(&mut self, unit: usize, was_live: bool) {
        if !self.regions.is_empty() {
            self.changes.push(Change { unit: unit as u32, was_live });
        }
    }
}
