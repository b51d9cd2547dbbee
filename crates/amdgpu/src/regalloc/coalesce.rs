//! Merges groups that a copy, a phi or a tie joins, so that no move is needed.
//!
//! The narrower group becomes part of the wider one, if no two units that would share a register
//! hold different values at one time. The merged live ranges stay with the wider group, the root of
//! its set. The hottest copies go first.

use std::cmp::Reverse;

use wavelift_isa::Op;
use wavelift_target::Chip;

use super::weight;
use crate::mir::{self, Arg, Function, Kind, Liveness, NO_SPAN, Reg, Span, Unit};

/// Two lives are compared for only so many spans, which keeps the time linear. Then the copy stays.
const LONGEST_WALK: u32 = 4096;

/// Two units that would best be one register.
#[derive(Clone, Copy)]
struct Affinity {
    units: [Unit; 2],
    weight: u32,
}

/// How a list of spans ends. This saves the walk along a long list where a short one reaches round
/// it, as the values of each loop do round those of the loops in it.
#[derive(Clone, Copy, Default)]
struct Tail {
    last_span: u32,
    /// The latest end of any span, or 0 until it has been looked for.
    end: u32,
}

#[derive(Default)]
pub(super) struct Sets {
    /// For each unit, the unit of a root group whose register it shares.
    homes: Vec<u32>,
    /// For each unit, the one that it is a copy of, or itself.
    values: Vec<u32>,
    tails: Vec<Tail>,
    affinities: Vec<Affinity>,
}

impl Sets {
    pub(super) fn coalesce(&mut self, function: &Function, liveness: &mut Liveness, chip: &Chip) {
        for table in [&mut self.homes, &mut self.values] {
            table.clear();
            table.extend(0..function.units.len() as u32);
        }
        self.tails.clear();
        self.tails.resize(function.units.len(), Tail::default());
        self.find_affinities(function);
        // Among equals the last comes first, so a long chain of copies grows only at its head.
        self.affinities.reverse();
        self.affinities.sort_by_key(|affinity| Reverse(affinity.weight));
        for i in 0..self.affinities.len() {
            let units = self.affinities[i].units.map(|unit| self.find(unit));
            self.try_merge(units, function, liveness, chip);
        }
        for unit in 0..self.homes.len() {
            if self.homes[unit] != unit as u32 {
                self.homes[unit] = self.find(Unit(unit as u32)).0;
            }
        }
    }

    /// The unit of a root group whose register `unit` shares.
    #[inline]
    pub(super) fn home(&self, unit: usize) -> usize {
        self.homes[unit] as usize
    }

    pub(super) fn units(&self) -> usize {
        self.homes.len()
    }

    fn find_affinities(&mut self, function: &Function) {
        self.affinities.clear();
        let mut depth = 0;
        for node in &function.nodes {
            let mut add = |to: Arg, from: Arg, weight| {
                if let (Some(to), Some(from)) = (to.reg(), from.reg())
                    && to.bank == from.bank
                {
                    self.affinities.push(Affinity { units: [to.first, from.first], weight });
                }
            };
            let usual = 2 * weight(depth);
            match (node.kind, node.tied) {
                (Kind::Loop, _) => depth += 1,
                (Kind::Continue, _) => depth -= 1,
                (Kind::Moves | Kind::Carry, _) => {
                    function.moves(node).iter().for_each(|it| add(it.to.into(), it.from, usual));
                }
                (Kind::Copy, _) => {
                    add(node.dst[0], node.src[0], usual);
                    for (to, from) in node.results().zip(node.sources()) {
                        to.units().zip(from.units()).for_each(|(to, from)| {
                            self.values[to] = self.values[from];
                        });
                    }
                }
                (_, Some(i)) => {
                    add(node.dst[0], node.src[usize::from(i)], usual + 1);
                    if node.swaps_rows() {
                        add(node.dst[1], node.src[0], usual + 1);
                    }
                }
                // In place it is `v_fmac`, which is shorter and can be issued with another.
                _ if node.op == Op::VFmaF32 => add(node.dst[0], node.src[2], 1),
                _ => {}
            }
        }
    }

    fn find(&mut self, Unit(mut unit): Unit) -> Unit {
        while self.homes[unit as usize] != unit {
            let grandparent = self.homes[self.homes[unit as usize] as usize];
            self.homes[unit as usize] = grandparent;
            unit = grandparent;
        }
        Unit(unit)
    }

    fn try_merge(
        &mut self,
        mut units: [Unit; 2],
        function: &Function,
        liveness: &mut Liveness,
        chip: &Chip,
    ) {
        let group = |unit: Unit| function.units[unit.index()].group;
        if group(units[0]) == group(units[1]) {
            return;
        }
        let is_input = |group: Reg| function.inputs.iter().any(|input| input.1 == group);
        let [first, second] = units.map(group);
        if first.width < second.width || first.width == second.width && is_input(second) {
            units.reverse();
        }
        let (root, guest) = (group(units[0]), group(units[1]));
        let Some(start) = (units[0].0 - root.first.0).checked_sub(units[1].0 - guest.first.0)
        else {
            return;
        };
        let (start, width) = (start as usize, usize::from(guest.width));
        if is_input(guest)
            || start % mir::alignment(guest.bank, width, chip) != 0
            || start + width > root.width.into()
        {
            return;
        }
        let pairs = || root.slice(start, width).units().zip(guest.units());
        if pairs().any(|(a, b)| self.conflict(liveness, a, b)) {
            return;
        }
        for (home, unit) in pairs() {
            let (kept, added) = (self.tails[home], self.tails[unit]);
            let lists =
                [(liveness.first[home], kept.last_span), (liveness.first[unit], added.last_span)];
            let last_span;
            (liveness.first[home], last_span) = interleave(&mut liveness.spans, lists);
            self.tails[home] = Tail { last_span, end: kept.end.max(added.end) };
            self.homes[unit] = home as u32;
        }
    }

    /// The latest end of the spans of `unit`.
    #[inline]
    fn end_of(&mut self, liveness: &Liveness, unit: usize) -> u32 {
        let tail = &mut self.tails[unit];
        if tail.end == 0 {
            let mut next = liveness.first[unit];
            tail.last_span = next;
            while let Some(span) = liveness.spans.get(next as usize) {
                (*tail, next) = (Tail { last_span: next, end: tail.end.max(span.end) }, span.next);
            }
        }
        tail.end
    }

    /// Whether the spans of two units may hold different values at some position.
    #[inline]
    fn conflict(&mut self, liveness: &Liveness, a: usize, b: usize) -> bool {
        let end = self.end_of(liveness, a).min(self.end_of(liveness, b));
        let (spans, mut a, mut b) = (&liveness.spans, liveness.first[a], liveness.first[b]);
        for _ in 0..LONGEST_WALK {
            let (Some(first), Some(second)) = (spans.get(a as usize), spans.get(b as usize)) else {
                return false;
            };
            if first.start.max(second.start) >= end {
                return false;
            }
            if first.start < second.end
                && second.start < first.end
                && self.values[first.unit as usize] != self.values[second.unit as usize]
            {
                return true;
            }
            if first.end <= second.end {
                a = first.next;
            } else {
                b = second.next;
            }
        }
        true
    }
}

/// Links two lists of spans into one. Each is given by its first span and its last.
#[inline]
fn interleave(spans: &mut [Span], [mut a, mut b]: [(u32, u32); 2]) -> (u32, u32) {
    if a.0 == NO_SPAN || b.0 == NO_SPAN {
        return if a.0 == NO_SPAN { b } else { a };
    }
    if spans[b.0 as usize].start < spans[a.0 as usize].start {
        (a, b) = (b, a);
    }
    let head = a.0;
    // Each round passes the spans of `a` that come before those of `b`.
    loop {
        let limit = spans[b.0 as usize].start;
        if spans[a.1 as usize].start <= limit {
            spans[a.1 as usize].next = b.0;
            return (head, b.1);
        }
        let mut last = a.0 as usize;
        while spans[spans[last].next as usize].start <= limit {
            last = spans[last].next as usize;
        }
        let rest = std::mem::replace(&mut spans[last].next, b.0);
        (a, b) = (b, (rest, a.1));
    }
}
