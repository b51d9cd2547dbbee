//! Merges groups that a copy joins, so that the copy goes away.
//!
//! The narrower group becomes part of the wider one, if no two units that would share a register
//! are live together. The merged live ranges stay with the wider group, the root of its set.

use std::cmp::Reverse;

use wavelift_target::{Chip, Feature};

use super::liveness::{Liveness, NO_SPAN, Span};
use crate::mir::{self, Function, Reg, Role, Unit};

#[derive(Default)]
pub(super) struct Sets {
    /// For each unit, the unit of a root group whose register it shares.
    homes: Vec<u32>,
}

impl Sets {
    pub(super) fn coalesce(
        &mut self,
        function: &mut Function,
        liveness: &mut Liveness,
        chip: &Chip,
    ) {
        self.homes.clear();
        self.homes.extend(0..function.units.len() as u32);
        let mut affinities = std::mem::take(&mut liveness.affinities);
        // Among equals the last comes first, so a long chain of copies grows only at its head.
        affinities.sort_by_key(|affinity| Reverse(affinity.weight));
        for affinity in &affinities {
            let units = affinity.units.map(|unit| self.find(unit));
            self.try_merge(units, function, liveness, chip);
        }
        liveness.affinities = affinities;
        for unit in 0..self.homes.len() {
            self.homes[unit] = self.find(Unit(unit as u32)).0;
        }
    }

    /// The unit of a root group whose register `unit` shares.
    #[inline]
    pub(super) fn home(&self, unit: usize) -> usize {
        self.homes[unit] as usize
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
        function: &mut Function,
        liveness: &mut Liveness,
        chip: &Chip,
    ) {
        let is_input = |group: Reg| function.inputs.iter().any(|input| input.1 == group);
        let group = |unit: Unit| function.units[unit.index()].group;
        let rank = |unit| (group(unit).width, is_input(group(unit)));
        if rank(units[0]) < rank(units[1]) {
            units.reverse();
        }
        let (root, guest) = (group(units[0]), group(units[1]));
        let Some(start) = (units[0].0 - root.first.0).checked_sub(units[1].0 - guest.first.0)
        else {
            return;
        };
        let (start, width) = (start as usize, usize::from(guest.width));
        let alignment = mir::alignment(guest.bank, width, chip.has(Feature::AlignedVgprTuples));
        if root == guest
            || is_input(guest)
            || start % alignment != 0
            || start + width > root.width.into()
        {
            return;
        }
        let pairs = || root.slice(start, width).units().zip(guest.units());
        let first_span = |liveness: &Liveness, unit: usize| liveness.lives[unit].first_span;
        if pairs()
            .any(|(a, b)| conflict(liveness, first_span(liveness, a), first_span(liveness, b)))
        {
            return;
        }
        for (home, unit) in pairs() {
            let [kept, added] = [home, unit].map(|unit| liveness.lives[unit]);
            let life = &mut liveness.lives[home];
            life.first_span = interleave(&mut liveness.spans, kept.first_span, added.first_span);
            (life.end, life.weight) =
                (kept.end.max(added.end), kept.weight.saturating_add(added.weight));
            self.homes[unit] = home as u32;
        }
        // A temporary that now holds a long life is worth spilling.
        let guest_role = function.units[guest.first.index()].role;
        let role = &mut function.units[root.first.index()].role;
        if *role == Role::Temporary && guest_role != Role::Temporary {
            *role = Role::Variable;
        }
    }
}

/// Whether two lists of spans hold different values at some position.
fn conflict(liveness: &Liveness, mut a: u32, mut b: u32) -> bool {
    let value = |span: Span| {
        let copies = std::iter::successors(Some(Unit(span.unit)), |unit| {
            liveness.lives[unit.index()].original
        });
        copies.last()
    };
    while a != NO_SPAN && b != NO_SPAN {
        let (first, second) = (liveness.spans[a as usize], liveness.spans[b as usize]);
        if first.start < second.end && second.start < first.end && value(first) != value(second) {
            return true;
        }
        if first.end <= second.end {
            a = first.next;
        } else {
            b = second.next;
        }
    }
    false
}

/// Links two lists of spans into one, and gives its head.
fn interleave(spans: &mut [Span], mut a: u32, mut b: u32) -> u32 {
    let (mut head, mut tail) = (NO_SPAN, NO_SPAN);
    loop {
        if a == NO_SPAN || b != NO_SPAN && spans[b as usize].start < spans[a as usize].start {
            (a, b) = (b, a);
        }
        match spans.get_mut(tail as usize) {
            Some(last) => last.next = a,
            None => head = a,
        }
        if b == NO_SPAN {
            return head;
        }
        (tail, a) = (a, spans[a as usize].next);
    }
}
