//! `if` and `loop`: scalar branches where the wave stays together, and `exec` where it splits.
//!
//! A lane that is switched off keeps its vector registers, so those merge by themselves. Scalar
//! registers and lane masks are shared by both sides of a split, and need more care.

use smallvec::SmallVec;
use wavelift_isa::Op::*;
use wavelift_isa::Type::Mask;
use wavelift_kir::{Binary, Predicate, Region, RegionMarkers, Type, Value};

use super::{Place, Selector, is_scalar, parts, spread, word};
use crate::mir::{Arg, Bank, Kind, Move, Node, Test};

/// An `if` or a loop whose end is still to come.
#[derive(Default)]
pub(super) struct OpenRegion {
    /// The lanes that entered it, if it splits the wave.
    entered: Option<Arg>,
    first_unit: usize,
    is_outermost_loop: bool,
    /// The moves of the second arm whose sources were made before the `if`.
    preset: Vec<Move>,
    /// Where the wave splits, the masks that the first arm yields.
    first_masks: Vec<Place>,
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
        let mut preset = Vec::new();
        // Setting a result beforehand can leave the second arm with nothing to do.
        if self.notes[open.index()].has_empty_else {
            for (i, result) in self.live_results(close) {
                if self.is_set_beforehand(close, i)
                    && !(splits && self.kernel.ty(result) == Type::I1)
                {
                    self.add_moves(result, self.place_of(close, i), splits, &mut preset);
                }
            }
            for Move { to, from } in &mut preset {
                let early = self.fresh(to.bank, 1);
                self.copy(early, std::mem::replace(from, early.into()));
            }
        }
        let mut marker = Node::pseudo(Kind::If(Test::Uniform));
        let mut entered = None;
        if splits {
            marker = Node::new(self.for_masks(SAndB32, SAndB64), &[], &[self.mask(condition)]);
            (marker.kind, entered) = (Kind::If(Test::Divergent), Some(self.active_lanes()));
        } else {
            self.set_scc(condition);
        }
        self.push(marker);
        let first_unit = self.function.units.len();
        self.regions.push(OpenRegion { entered, first_unit, preset, ..OpenRegion::default() });
    }

    pub(super) fn begin_else(&mut self, region: Region) {
        let RegionMarkers { middle, close, .. } = self.kernel.markers(region);
        let (mut open, mut moves) = (self.leave_arm(), self.room_for_moves(close));
        for (i, result) in self.live_results(close) {
            let (place, splits) = (self.place_of(middle, i), open.entered.is_some());
            if splits && self.kernel.ty(result) == Type::I1 {
                let mask = self.mask_from_arm(place, open.first_unit, &mut moves);
                open.first_masks.push(mask);
            } else {
                self.add_moves(result, place, splits, &mut moves);
            }
        }
        self.push_edge(Kind::Moves, moves);
        self.push(Node::pseudo(Kind::Else(open.test())));
        if let Some(entered) = open.entered {
            let flip = self.for_masks(SAndNot1B32, SAndNot1B64);
            self.push(Node::new(flip, &[Arg::EXEC], &[entered, Arg::EXEC]));
        }
        self.regions.push(open);
    }

    pub(super) fn end_if(&mut self, region: Region) {
        let RegionMarkers { open: start, close, .. } = self.kernel.markers(region);
        let (open, mut moves, mut masks) =
            (self.leave_arm(), self.room_for_moves(close), Vec::new());
        let mut preset = open.preset.iter().peekable();
        for (i, result) in self.live_results(close) {
            let (place, splits) = (self.place_of(close, i), open.entered.is_some());
            if splits && self.kernel.ty(result) == Type::I1 {
                masks.push((result, self.mask_from_arm(place, open.first_unit, &mut moves)));
            } else if preset.peek().is_some_and(|next| self.word(result) == next.to.into()) {
                moves.extend(preset.by_ref().take(parts(&place).len()));
            } else {
                self.add_moves(result, place, splits, &mut moves);
            }
        }
        self.push_edge(Kind::Moves, moves);
        self.push(Node::pseudo(Kind::EndIf));
        self.restore_lanes(&open);
        for ((result, second), &first) in masks.into_iter().zip(&open.first_masks) {
            let merged = self.merge_masks(self.kernel.arg(start, 0), first, second);
            self.notes[result.index()].place = spread(merged);
        }
    }

    /// A mask that an arm of a split yields, in registers that outlive the arm.
    fn mask_from_arm(&mut self, mask: Place, first_unit: usize, moves: &mut Vec<Move>) -> Place {
        if mask[0].reg().is_none_or(|reg| reg.first.index() < first_unit) {
            return mask;
        }
        let kept = self.fresh(Bank::Scalar, parts(&mask).len());
        moves.extend(kept.parts().zip(mask).map(|(to, from)| Move { to, from }));
        spread(kept.into())
    }

    fn active_lanes(&mut self) -> Arg {
        self.scalar(self.for_masks(SMovB32, SMovB64), &[Arg::EXEC])
    }

    /// Whether result `i` would need a copy in the second arm: its value there is in no vector
    /// register, or in one that is read again later.
    fn is_set_beforehand(&self, close: Value, i: usize) -> bool {
        let otherwise = self.kernel.arg(close, i);
        is_scalar(self.place(otherwise)) || self.last_read(otherwise) > self.last_read(close)
    }

    /// The place of the last instruction that reads `value`, or else its own.
    fn last_read(&self, value: Value) -> u32 {
        let find = || {
            let mut places = vec![0; self.kernel.value_count()];
            let live = self.kernel.order().iter().filter(|&&it| self.uses.is_live(it));
            for (&reader, place) in live.zip(1..) {
                self.kernel.args(reader).iter().for_each(|arg| places[arg.index()] = place);
                places[reader.index()] = place;
            }
            places
        };
        self.last_reads.get_or_init(find)[value.index()]
    }

    /// The bits of `first` where `condition` holds, and those of `second` elsewhere.
    fn merge_masks(&mut self, condition: Value, first: Place, second: Place) -> Arg {
        let constants = [first, second].map(|mask| match mask[0] {
            Arg::Const(bits) => Some(bits),
            _ => None,
        });
        let [condition, first, second] =
            [self.place(condition), first, second].map(|mask| self.whole(mask, Mask));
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
        let entered = splits.then(|| self.active_lanes());
        let mut moves = self.room_for_moves(start);
        for (i, carried) in self.live_results(start) {
            self.add_moves(carried, self.place_of(start, i), false, &mut moves);
        }
        let is_outermost_loop = self.copies.enter_loop(self.function.nodes.len());
        self.push_edge(Kind::Moves, moves);
        self.push(Node::pseudo(Kind::Loop));
        self.regions.push(OpenRegion { entered, is_outermost_loop, ..OpenRegion::default() });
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
            self.push(Node { kind: Kind::Exit(Test::Divergent), ..Node::new(op, &[], &[mask]) });
        } else {
            self.set_scc(condition);
            self.push(Node::pseudo(Kind::Exit(Test::Uniform)));
        }
    }

    pub(super) fn end_loop(&mut self, region: Region) {
        let RegionMarkers { open: start, close, .. } = self.kernel.markers(region);
        let mut moves = self.room_for_moves(start);
        for (i, carried) in self.live_results(start) {
            self.add_moves(carried, self.place_of(close, i), false, &mut moves);
        }
        self.push_edge(Kind::Carry, moves);
        let open = self.leave_arm();
        self.push(Node::pseudo(Kind::Continue));
        if open.is_outermost_loop {
            self.copies.leave_outermost_loop(&mut self.function.nodes);
        }
        self.restore_lanes(&open);
        for (_, result) in self.live_results(close) {
            // What follows the loop must not decide where its values lie.
            for reg in self.place(result).into_iter().filter_map(Arg::reg) {
                self.function.settle(reg);
            }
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

    /// Adds the moves of one of the values that become `result`. The first such value picks the bank.
    fn add_moves(&mut self, result: Value, from: Place, splits: bool, moves: &mut Vec<Move>) {
        if self.word(result) == Arg::None {
            let ty = self.kernel.ty(result);
            let is_uniform = !splits && !self.uniformity.is_divergent(result);
            // Most chips compute floats only on the vector unit.
            let stays_scalar = ty.is_integer() && is_uniform && is_scalar(from);
            let bank = if ty == Type::I1 || stays_scalar { Bank::Scalar } else { Bank::Vector };
            self.notes[result.index()].place = spread(self.fresh(bank, self.dwords(ty)).into());
        }
        for (to, &from) in self.place(result).iter().zip(parts(&from)) {
            let Arg::Reg(to) = *to else { break };
            let from = if to.bank == Bank::Scalar { self.in_scalar(from) } else { from };
            moves.push(Move { to, from });
        }
    }

    fn room_for_moves(&self, owner: Value) -> Vec<Move> {
        Vec::with_capacity(self.kernel.results(owner).len())
    }

    fn push_edge(&mut self, kind: Kind, moves: Vec<Move>) {
        if !moves.is_empty() {
            self.push(Node { imm: self.function.edges.len() as i32, ..Node::pseudo(kind) });
            self.function.edges.push(moves);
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
        let results = self.kernel.results(owner);
        let mut live = SmallVec::with_capacity(results.len());
        live.extend(results.enumerate().filter(|&(_, result)| self.uses.is_live(result)));
        live
    }
}
