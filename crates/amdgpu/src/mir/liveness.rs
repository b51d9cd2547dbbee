//! Live ranges, from one backward pass.
//!
//! Node `i` reads at position `2i` and writes at `2i + 1`. A tied source is copied first, so it ends
//! at `2i` and its result starts there. Ranges have holes: what only the second arm of an `if` needs
//! is not live in the first. The exception is a scalar where the wave splits, since the wave then
//! runs both arms.

use wavelift_isa::{Format, Op};
use wavelift_target::{Chip, Feature};

use super::{Arg, Function, Kind, Node, Reg, Test};

/// The end of a list of spans.
pub(crate) const NO_SPAN: u32 = u32::MAX;
/// The most positions for which an address outlives its load, to keep a clause whole.
const LONGEST_CLAUSE: u32 = 32;

/// Part of a live range, which lacks its `end`. The spans of a unit are linked in rising order.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
    pub next: u32,
    pub unit: u32,
}

/// How long a load keeps its address. Where a page fault starts a run of loads again, none may
/// overwrite its own, and a nop must split the run wherever one overwrites another's.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Clauses {
    #[default]
    NotReplayed,
    Split,
    Whole,
}

/// A unit, as far as the pass has come.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// While it is live, the end of the span whose start is still to be found. Otherwise 0.
    open_until: u32,
    /// The end of the loop that carries it.
    carried_to: u32,
    /// The innermost loop that writes it, until a read is met. The kernel is loop 0.
    home: u32,
    visit: u32,
}

#[derive(Clone, Default)]
struct Loop {
    end: u32,
    parent: u32,
    /// What is written in it and read after it.
    leaving: Vec<u32>,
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
pub(crate) struct Liveness {
    pub spans: Vec<Span>,
    /// The first span of each unit.
    pub first: Vec<u32>,
    progress: Vec<Progress>,
    loops: Vec<Loop>,
    /// The loops in the order in which they end.
    endings: Vec<u32>,
    changes: Vec<Change>,
    regions: Vec<OpenRegion>,
    visits: u32,
    /// The position after the run of loads that the next node starts.
    clause_end: u32,
    /// The position of the next marker.
    block_end: u32,
}

impl Liveness {
    pub fn compute(&mut self, function: &Function, clauses: Clauses, chip: &Chip) {
        self.first.clear();
        self.first.resize(function.units.len(), NO_SPAN);
        self.progress.clear();
        self.progress.resize(function.units.len(), Progress::default());
        self.spans.clear();
        self.spans.reserve(function.units.len());
        (self.visits, self.clause_end, self.block_end) = (0, 0, u32::MAX);
        self.find_loops(function);
        for (i, node) in function.nodes.iter().enumerate().rev() {
            let position = 2 * i as u32;
            if node.kind.is_edge() {
                self.edge(function, node, position);
            } else if node.kind.is_marker() {
                self.marker(function, node, position + 1);
                self.block_end = position;
                node.sources().for_each(|mask| self.read(mask, position, position + 1));
            } else {
                self.instruction(node, position, clauses, chip);
            }
        }
        for &(_, reg) in &function.inputs {
            reg.units().for_each(|unit| self.close(unit, 0));
        }
        debug_assert!(
            self.progress.iter().all(|unit| unit.open_until == 0),
            "a unit is read but never written"
        );
    }

    /// The spans of a unit, or of a set that the coalescer has made.
    #[inline]
    pub fn spans_of(&self, unit: usize) -> impl Iterator<Item = Span> {
        let mut next = self.first[unit];
        std::iter::from_fn(move || {
            self.spans.get(next as usize).copied().inspect(|it| next = it.next)
        })
    }

    fn find_loops(&mut self, function: &Function) {
        self.endings.clear();
        self.loops.clear();
        self.loops.push(Loop { end: u32::MAX, ..Loop::default() });
        let mut current = 0;
        for (i, node) in function.nodes.iter().enumerate() {
            match node.kind {
                Kind::Loop => {
                    self.loops.push(Loop { parent: current, ..Loop::default() });
                    current = self.loops.len() as u32 - 1;
                }
                Kind::Continue => {
                    self.endings.push(current);
                    let ended = &mut self.loops[current as usize];
                    (ended.end, current) = (2 * i as u32, ended.parent);
                }
                _ if current == 0 => {}
                Kind::Moves | Kind::Carry => {
                    for each in function.moves(node) {
                        self.progress[each.to.first.index()].home = current;
                    }
                }
                _ => node.for_each_result(|reg| {
                    reg.units().for_each(|unit| self.progress[unit].home = current);
                }),
            }
        }
    }

    #[inline]
    fn instruction(&mut self, node: &Node, position: u32, clauses: Clauses, chip: &Chip) {
        if let Arg::Reg(reg) = node.dst[0] {
            self.write(reg, position + 1 - u32::from(node.tied.is_some()), position + 2);
        }
        if let Arg::Reg(reg) = node.dst[1] {
            self.write(reg, position + 1 - u32::from(node.swaps_rows()), position + 2);
        }

        let info = node.op.info();
        // Most nodes read all their sources at one moment.
        if info.has_only_words() && node.tied.is_none() && !node.swaps_rows() {
            self.clause_end = 0;
            for source in node.used_sources() {
                if let Arg::Reg(reg) = *source {
                    self.read(reg, position, position + 1);
                }
            }
            return;
        }
        let mut until = position + 1 - u32::from(node.swaps_rows());
        if clauses != Clauses::NotReplayed
            && info.access.is_some_and(|access| access.is_load())
            && info.format != Format::Ds
        {
            let is_in_reach = (position + 2..position + LONGEST_CLAUSE).contains(&self.clause_end);
            if clauses == Clauses::Split || !is_in_reach {
                self.clause_end = position + 2;
            }
            until = self.clause_end;
        } else {
            self.clause_end = 0;
        }
        if matches!(node.op, Op::VMadU64U32 | Op::VMadI64I32) && chip.has(Feature::MadOverlapBug) {
            until = position + 2;
        }
        let copied = node.tied.map(usize::from).or(node.reads_vcc().then_some(Node::THROUGH_VCC));
        for (i, source) in node.used_sources().iter().enumerate() {
            if let (Some(reg), true) = (source.reg(), copied != Some(i)) {
                self.read(reg, position, until);
            }
        }
        if let Some(reg) = copied.and_then(|i| node.src[i].reg()) {
            self.read(reg, position, position);
        }
    }

    fn edge(&mut self, function: &Function, node: &Node, position: u32) {
        self.clause_end = 0;
        let moves = function.moves(node);
        for unit in moves.iter().map(|each| each.to.first.index()) {
            if let (Kind::Carry, Some(region)) = (node.kind, self.regions.last()) {
                self.progress[unit].carried_to = region.end;
                self.open(unit, region.end);
            }
            self.open(unit, position + 2);
            self.close(unit, position + 1);
        }
        for each in moves {
            if let Arg::Reg(reg) = each.from {
                self.read(reg, position, position + 1);
            }
        }
    }

    /// The life of `reg` starts at `start`. What is never read lasts until `least_end`.
    #[inline(always)]
    fn write(&mut self, reg: Reg, start: u32, least_end: u32) {
        let Liveness { spans, first, progress, changes, regions, block_end, .. } = self;
        // A life within one block leaves nothing for a marker to undo.
        let local_end = if regions.is_empty() { u32::MAX } else { *block_end };
        for index in reg.units() {
            let (progress, first, unit) = (&mut progress[index], &mut first[index], index as u32);
            let end = std::mem::take(&mut progress.open_until);
            if end > local_end {
                changes.push(Change { unit, was_live: true });
            }
            let next = std::mem::replace(first, spans.len() as u32);
            spans.push(Span { start, end: if end == 0 { least_end } else { end }, next, unit });
        }
    }

    #[inline(always)]
    fn read(&mut self, reg: Reg, position: u32, until: u32) {
        let Liveness { progress, loops, changes, regions, .. } = self;
        for index in reg.units() {
            let (progress, unit) = (&mut progress[index], index as u32);
            if progress.open_until != 0 {
                continue;
            }
            // An input that the first node copies still needs its register.
            progress.open_until = until.max(1);
            if !regions.is_empty() {
                changes.push(Change { unit, was_live: false });
            }
            // Its last read is after every loop that an earlier one is after.
            let mut home = std::mem::take(&mut progress.home);
            while home != 0 && loops[home as usize].end < position {
                let left = &mut loops[home as usize];
                left.leaving.push(unit);
                home = left.parent;
            }
        }
    }

    fn marker(&mut self, function: &Function, node: &Node, position: u32) {
        self.clause_end = 0;
        let has_holes = |unit: usize, test| {
            test == Test::Uniform || !function.units[unit].group.bank.is_shared()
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
                let ended = self.endings.pop().expect("every loop was found") as usize;
                for unit in std::mem::take(&mut self.loops[ended].leaving) {
                    self.close(unit as usize, position);
                }
            }
            Kind::Loop => {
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

    /// A value from before a loop is needed again in each iteration. The spans that this takes in
    /// are left empty.
    fn keep_through_loop(&mut self, unit: usize, loop_end: u32) {
        let (progress, first) = (&mut self.progress[unit], &mut self.first[unit]);
        if progress.open_until == 0 || progress.carried_to == loop_end {
            return;
        }
        progress.open_until = progress.open_until.max(loop_end);
        while let Some(span) =
            self.spans.get_mut(*first as usize).filter(|span| span.start <= loop_end)
        {
            (progress.open_until, *first) = (progress.open_until.max(span.end), span.next);
            span.end = span.start;
        }
    }

    /// Keeps the first change of each unit from `start` on, unless the unit was and is dead. This
    /// gives the new length.
    fn compact_changes(&mut self, start: usize) -> usize {
        self.visits += 1;
        let (changes, units, visit) = (&mut self.changes[..], &mut self.progress[..], self.visits);
        let mut length = start;
        for i in start..changes.len() {
            let change = changes[i];
            let progress = &mut units[change.unit as usize];
            if std::mem::replace(&mut progress.visit, visit) != visit
                && (change.was_live || progress.open_until != 0)
            {
                changes[length] = change;
                length += 1;
            }
        }
        self.changes.truncate(length);
        length
    }

    /// Makes `unit` live up to `end`, if it is not live.
    #[inline]
    fn open(&mut self, unit: usize, end: u32) {
        if self.progress[unit].open_until == 0 {
            self.progress[unit].open_until = end;
            self.record(unit, false);
        }
    }

    /// Makes `unit` dead before `start`, if it is live.
    #[inline]
    fn close(&mut self, unit: usize, start: u32) {
        let end = std::mem::take(&mut self.progress[unit].open_until);
        if end != 0 {
            let next = std::mem::replace(&mut self.first[unit], self.spans.len() as u32);
            self.spans.push(Span { start, end, next, unit: unit as u32 });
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

/// Asks whether units are live, at positions that never go back.
#[derive(Default)]
pub(crate) struct Cursor(Vec<u32>);

impl Cursor {
    pub fn start(&mut self, liveness: &Liveness) {
        self.0.clone_from(&liveness.first);
    }

    #[inline]
    pub fn is_live(&mut self, unit: usize, position: u32, liveness: &Liveness) -> bool {
        while let Some(span) = liveness.spans.get(self.0[unit] as usize) {
            if position < span.end {
                return span.start <= position;
            }
            self.0[unit] = span.next;
        }
        false
    }

    /// The same, without moving on to `position`.
    pub fn is_live_ahead(&self, unit: usize, position: u32, liveness: &Liveness) -> bool {
        let span = |index: u32| liveness.spans.get(index as usize);
        let mut spans = std::iter::successors(span(self.0[unit]), |earlier| span(earlier.next));
        spans.find(|span| position < span.end).is_some_and(|span| span.start <= position)
    }
}
