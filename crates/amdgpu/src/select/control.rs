//! `if` and `loop`: scalar branches where the wave stays together, and `exec` where it splits.
//!
//! A lane that is switched off keeps its vector registers, so those merge by themselves. Scalar
//! registers and lane masks are shared by both sides of a split, and need more care.

use smallvec::SmallVec;
use wavelift_isa::Op::*;
use wavelift_isa::Type::Mask;
use wavelift_kir::{Binary, Predicate, Region, RegionMarkers, Type, Value};

use super::{Place, Selector, is_scalar, parts, spread, word};
use crate::mir::{Arg, Bank, Kind, Node, Reg, Role, Test};

/// An `if` or a loop whose end is still to come.
pub(super) struct OpenRegion {
    /// The lanes that entered it, if it splits the wave.
    entered: Option<Arg>,
    first_unit: usize,
    is_outermost_loop: bool,
}

impl OpenRegion {
    fn test(&self) -> Test {
        if self.entered.is_some() { Test::Divergent } else { Test::Uniform }
    }
}

impl Selector<'_> {
    pub(super) fn begin_if(&mut self, region: Region) {
        let RegionMarkers { open, close, .. } = self.kernel.markers(region);
        let condition = self.kernel.arg(open, 0);
        let splits = self.uniformity.is_divergent(condition);
        // Setting a result beforehand can leave the second arm with nothing to do.
        if self.notes[open.index()].has_empty_else {
            for (i, result) in self.live_results(close) {
                if self.is_set_beforehand(close, i)
                    && !(splits && self.kernel.ty(result) == Type::I1)
                {
                    self.merge_into(result, self.place_of(close, i));
                }
            }
        }
        let entered = if splits {
            let mask = self.mask(condition);
            Some(self.scalar(self.for_masks(SAndSaveexecB32, SAndSaveexecB64), &[mask]))
        } else {
            self.set_scc(condition);
            None
        };
        let open = OpenRegion { entered, first_unit: 0, is_outermost_loop: false };
        self.push(Node::pseudo(Kind::If(open.test())));
        self.regions.push(open);
    }

    pub(super) fn begin_else(&mut self, region: Region) {
        let RegionMarkers { middle, close, .. } = self.kernel.markers(region);
        let open = self.leave_arm();
        for (i, result) in self.live_results(close) {
            if open.entered.is_none() || self.kernel.ty(result) != Type::I1 {
                self.merge_into(result, self.place_of(middle, i));
            }
        }
        self.push(Node::pseudo(Kind::Else(open.test())));
        if let Some(entered) = open.entered {
            self.push(Node::new(
                self.for_masks(SAndNot1B32, SAndNot1B64),
                &[Arg::EXEC],
                &[entered, Arg::EXEC],
            ));
        }
        self.regions.push(open);
    }

    pub(super) fn end_if(&mut self, region: Region) {
        let RegionMarkers { open: start, middle, close, .. } = self.kernel.markers(region);
        let open = self.leave_arm();
        let results = self.live_results(close);
        let is_split_mask =
            |this: &Self, result| open.entered.is_some() && this.kernel.ty(result) == Type::I1;
        for &(i, result) in &results {
            let otherwise = self.place_of(close, i);
            let is_set =
                self.notes[start.index()].has_empty_else && self.is_set_beforehand(close, i);
            if !is_set && !is_split_mask(self, result) {
                self.merge_into(result, otherwise);
            }
        }
        self.push(Node::pseudo(Kind::EndIf));
        self.restore_lanes(&open);
        for (i, result) in results {
            if is_split_mask(self, result) {
                let [condition, first, second] = [
                    self.kernel.arg(start, 0),
                    self.kernel.arg(middle, i),
                    self.kernel.arg(close, i),
                ];
                self.notes[result.index()].place =
                    spread(self.merge_masks(condition, first, second));
            }
        }
    }

    /// Whether result `i` would need a copy in the second arm: its value there is in no vector
    /// register, or in one that is read again later.
    fn is_set_beforehand(&self, close: Value, i: usize) -> bool {
        let otherwise = self.kernel.arg(close, i);
        is_scalar(self.place(otherwise))
            || self.notes[otherwise.index()].last_read > self.notes[close.index()].last_read
    }

    /// The bits of `first` where `condition` holds, and those of `second` elsewhere.
    fn merge_masks(&mut self, condition: Value, first: Value, second: Value) -> Arg {
        let constants = [first, second].map(|value| self.kernel.constant(value));
        let [condition, first, second] = [condition, first, second].map(|value| self.mask(value));
        let (and, and_not) =
            (self.for_masks(SAndB32, SAndB64), self.for_masks(SAndNot1B32, SAndNot1B64));
        let or = self.for_masks(SOrB32, SOrB64);
        match constants {
            [_, Some(0)] => self.scalar(and, &[condition, first]),
            [Some(0), _] => self.scalar(and_not, &[second, condition]),
            [Some(_), _] => self.scalar(or, &[condition, second]),
            [_, Some(_)] => {
                self.scalar(self.for_masks(SOrNot1B32, SOrNot1B64), &[first, condition])
            }
            _ => {
                let halves = [
                    self.scalar(and, &[condition, first]),
                    self.scalar(and_not, &[second, condition]),
                ];
                self.scalar(or, &halves)
            }
        }
    }

    pub(super) fn begin_loop(&mut self, region: Region) {
        let start = self.kernel.markers(region).open;
        let splits = self.uniformity.splits_wave(self.kernel, region);
        let entered = splits.then(|| self.scalar(self.for_masks(SMovB32, SMovB64), &[Arg::EXEC]));
        let first_unit = self.function.units.len();
        for (i, carried) in self.live_results(start) {
            self.merge_into(carried, self.place_of(start, i));
        }
        let is_outermost_loop = self.copies.enter_loop(self.function.nodes.len());
        self.push(Node::pseudo(Kind::Loop));
        self.regions.push(OpenRegion { entered, first_unit, is_outermost_loop });
    }

    pub(super) fn exit_loop(&mut self, region: Region) {
        let RegionMarkers { middle, close, .. } = self.kernel.markers(region);
        let condition = self.kernel.arg(middle, 0);
        let splits = self.uniformity.is_divergent(condition);
        for (i, result) in self.live_results(close) {
            let mut place = self.place_of(middle, i + 1);
            // Later iterations overwrite scalar registers, so a lane takes its own copy with it.
            if splits && self.kernel.ty(result) == Type::I1 {
                let mask = self.whole(place, Mask);
                place = match mask.reg() {
                    Some(_) => self.choose_lanes(mask, word(Arg::Const(1)), word(Arg::Const(0))),
                    None => word(place[0]),
                };
            } else if splits {
                place = place
                    .map(|part| if part.reg().is_some() { self.in_vector(part) } else { part });
            }
            self.notes[result.index()].place = place;
        }
        if splits {
            let (op, mask) = match self.kernel.as_binary_with_constant(condition, Binary::Xor) {
                Some((stays, _)) => (self.for_masks(SAndB32, SAndB64), self.mask(stays)),
                None => (self.for_masks(SAndNot1B32, SAndNot1B64), self.mask(condition)),
            };
            self.push(Node::new(op, &[Arg::EXEC], &[Arg::EXEC, mask]));
        } else {
            self.set_scc(condition);
        }
        self.push(Node::pseudo(Kind::Exit(if splits { Test::Divergent } else { Test::Uniform })));
    }

    pub(super) fn end_loop(&mut self, region: Region) {
        let RegionMarkers { open: start, close, .. } = self.kernel.markers(region);
        let mut moves = SmallVec::<[(Reg, Arg); 16]>::new();
        for (i, carried) in self.live_results(start) {
            let targets = self.place(carried).into_iter().filter_map(Arg::reg);
            moves.extend(targets.zip(self.place_of(close, i)));
        }
        // The moves happen one after another, so none may read what another writes.
        let targets =
            moves.first().zip(moves.last()).map(|(first, last)| first.0.first..=last.0.first);
        for (to, from) in &mut moves {
            let is_target =
                from.reg().zip(targets.as_ref()).is_some_and(|(reg, all)| all.contains(&reg.first));
            if to.bank == Bank::Scalar && from.is_vector() || is_target && *from != Arg::Reg(*to) {
                *from = self.copy_of(&[*from], to.bank).into();
            }
        }
        for (to, from) in moves {
            self.push(Node { kind: Kind::Carry, ..Node::copy(to, from) });
        }

        let open = self.leave_arm();
        let imm = self.function.loop_units.len() as i32;
        self.function.loop_units.push(open.first_unit..self.function.units.len());
        self.push(Node { imm, ..Node::pseudo(Kind::Continue) });
        if open.is_outermost_loop {
            self.copies.leave_outermost_loop(&mut self.function.nodes);
        }
        self.restore_lanes(&open);
        for (_, result) in self.live_results(close) {
            if open.entered.is_some() && self.kernel.ty(result) == Type::I1 {
                let mask = self.compare_lanes(
                    Predicate::NE,
                    Type::I32,
                    self.place(result),
                    word(Arg::Const(0)),
                );
                self.notes[result.index()].place = spread(mask);
            }
        }
    }

    /// Copies one of the values that become `result` into its registers, which the first one picks.
    fn merge_into(&mut self, result: Value, from: Place) {
        if self.word(result) == Arg::None {
            let ty = self.kernel.ty(result);
            // Most chips compute floats only on the vector unit.
            let stays_scalar =
                ty.is_integer() && !self.uniformity.is_divergent(result) && is_scalar(from);
            let bank = if ty == Type::I1 || stays_scalar { Bank::Scalar } else { Bank::Vector };
            self.notes[result.index()].place =
                spread(self.function.new_group(bank, self.dwords(ty), Role::Variable).into());
        }
        for (to, &from) in self.place(result).into_iter().filter_map(Arg::reg).zip(parts(&from)) {
            self.copy(to, from);
        }
    }

    /// Whether some lanes may be waiting outside an open region.
    pub(super) fn may_be_split(&self) -> bool {
        self.regions.iter().any(|open| open.entered.is_some())
    }

    fn leave_arm(&mut self) -> OpenRegion {
        let open = self.regions.pop().expect("markers nest");
        self.copies.leave_arm(self.regions.len());
        self.lds_rebase = None;
        open
    }

    fn restore_lanes(&mut self, open: &OpenRegion) {
        if let Some(entered) = open.entered {
            self.push(Node::new(self.for_masks(SMovB32, SMovB64), &[Arg::EXEC], &[entered]));
        }
    }

    fn live_results(&self, owner: Value) -> SmallVec<[(usize, Value); 8]> {
        self.kernel
            .results(owner)
            .enumerate()
            .filter(|&(_, result)| self.uses.is_live(result))
            .collect()
    }
}
