//! Copies between any two locations, and parallel copies as sequences of those.

use wavelift_isa::{Extension, Inst, Op, Operand, Special};
use wavelift_target::Feature;

use super::frame::Spare;
use super::{Flattener, Line, register};
use crate::mir::{Arg, Bank};
use crate::regalloc::Location;

/// What a move reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    At(Location),
    Fixed(Operand),
}

/// One step of a parallel copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step {
    Move(Location, Source),
    Exchange(Location, Location),
}

/// Orders `moves`, whose destinations differ, so that each reads what was there at the start.
/// `aside` gives a free place for a cycle that has more than vector registers.
fn sequence(
    moves: &mut Vec<(Location, Source)>,
    mut aside: impl FnMut(Location) -> Location,
) -> Vec<Step> {
    moves.retain(|&(to, from)| from != Source::At(to));
    moves.sort_unstable_by_key(|it| it.0);
    let overwriter = |from: Source| match from {
        Source::At(from) => moves.binary_search_by_key(&from, |it| it.0).ok(),
        Source::Fixed(_) => None,
    };
    // For each move, how many others have yet to read its destination.
    let mut readers = vec![0; moves.len()];
    moves.iter().filter_map(|it| overwriter(it.1)).for_each(|i| readers[i] += 1);
    let (mut steps, mut is_done) = (Vec::with_capacity(moves.len()), vec![false; moves.len()]);
    for first in 0..moves.len() {
        let mut next = Some(first);
        while let Some(i) = next.filter(|&i| readers[i] == 0 && !is_done[i]) {
            steps.push(Step::Move(moves[i].0, moves[i].1));
            is_done[i] = true;
            next = overwriter(moves[i].1).inspect(|&freed| readers[freed] -= 1);
        }
    }
    // What is left are cycles, in which each location gets what the next one has.
    for first in 0..moves.len() {
        let (mut cycle, mut next) = (Vec::new(), Some(first));
        while let Some(i) = next.filter(|&i| !is_done[i]) {
            cycle.push(moves[i].0);
            (is_done[i], next) = (true, overwriter(moves[i].1));
        }
        if cycle.iter().all(|location| location.bank == Bank::Vector) {
            steps.extend(cycle.windows(2).map(|pair| Step::Exchange(pair[0], pair[1])));
        } else {
            let aside = aside(cycle[0]);
            let chain = [&[aside], &cycle[..], &[aside]].concat();
            steps.extend(chain.windows(2).map(|pair| Step::Move(pair[0], Source::At(pair[1]))));
        }
    }
    steps
}

impl Flattener<'_> {
    #[inline]
    pub(super) fn source(&self, arg: Arg) -> Source {
        match arg {
            Arg::Reg(reg) => Source::At(self.allocation.of(reg)),
            _ => Source::Fixed(self.operand(arg)),
        }
    }

    /// Copies `width` adjacent dwords. The two runs may overlap.
    #[inline]
    pub(super) fn copy(&mut self, to: Location, from: Source, width: usize) {
        match from {
            Source::At(from) if from == to => {}
            _ if width == 1 => self.transfer(to, from),
            Source::At(from) => {
                self.in_parallel(
                    (0..width).map(|i| (to.plus(i), Source::At(from.plus(i)))).collect(),
                );
            }
            Source::Fixed(_) => (0..width).for_each(|i| self.transfer(to.plus(i), from)),
        }
    }

    pub(super) fn in_parallel(&mut self, mut moves: Vec<(Location, Source)>) {
        if let [(to, from)] = moves[..] {
            return self.copy(to, from, 1);
        }
        let steps = sequence(&mut moves, |like| self.spare(like.bank, Spare::Cycle));
        let mut rest = &steps[..];
        while let Some(&step) = rest.first() {
            let done = match step {
                Step::Move(to, Source::At(from)) if self.is_one_access(to, from) => {
                    let follows = |&(i, &step): &(usize, &Step)| {
                        step == Step::Move(to.plus(i), Source::At(from.plus(i)))
                    };
                    self.spill(
                        to,
                        from,
                        rest.iter().enumerate().take(4).take_while(follows).count(),
                    )
                }
                Step::Move(to, from) => {
                    self.transfer(to, from);
                    1
                }
                // Unlike `v_swap_b32`, these write only their destinations, as later passes expect.
                Step::Exchange(a, b) => {
                    let both = [a, b].map(register);
                    [0, 1, 0]
                        .into_iter()
                        .for_each(|i| self.push(Inst::new(Op::VXorB32, &[both[i]], &both)));
                    1
                }
            };
            rest = &rest[done..];
        }
    }

    fn is_one_access(&self, a: Location, b: Location) -> bool {
        let is_data = |bank| {
            bank == Bank::Vector
                || bank == Bank::Accumulator && self.chip.has(Feature::UnifiedRegisters)
        };
        a.bank == Bank::Scratch && is_data(b.bank) || b.bank == Bank::Scratch && is_data(a.bank)
    }

    /// Copies one dword. It keeps `scc`.
    fn transfer(&mut self, to: Location, from: Source) {
        use Bank::*;
        let is_unified = self.chip.has(Feature::UnifiedRegisters);
        let (bank, operand) = match from {
            Source::At(from) if self.is_one_access(to, from) => {
                self.spill(to, from, 1);
                return;
            }
            Source::At(from @ Location { bank: Lanes, .. }) if to.bank == Scalar => {
                return self.spill_to_lane(register(to), from.number, false);
            }
            Source::At(from) if from.bank.is_file() => (Some(from.bank), register(from)),
            Source::At(from) => (Some(from.bank), Operand::None),
            Source::Fixed(operand) => (None, operand),
        };
        let is_inline = matches!(operand, Operand::Int(_) | Operand::Float(_));
        let op = match (to.bank, bank) {
            (Scalar, _) => {
                return self.plain_move([Op::SMovB32, Op::SMovB64], register(to), operand);
            }
            (Vector, None | Some(Scalar | Vector)) => {
                return self.plain_move([Op::VMovB32, Op::VMovB64], register(to), operand);
            }
            (Lanes, Some(Scalar)) => return self.spill_to_lane(operand, to.number, true),
            (Vector, Some(Accumulator)) => Op::VAccvgprReadB32,
            (Accumulator, Some(Accumulator)) if is_unified => Op::VAccvgprMovB32,
            (Accumulator, Some(Vector)) => Op::VAccvgprWriteB32,
            (Accumulator, None) if is_inline => Op::VAccvgprWriteB32,
            _ => {
                let is_scalar = to.bank == Lanes || bank == Some(Lanes);
                let through = self.spare(if is_scalar { Scalar } else { Vector }, Spare::Passage);
                self.transfer(through, from);
                // A scalar on its way to memory needs a vector register next.
                return self.transfer(to, Source::At(through));
            }
        };
        self.push(Inst::new(op, &[register(to)], &[operand]));
    }

    /// Joins the move to the one before, if the two make one of 64 bits.
    fn plain_move(&mut self, [op, wide]: [Op; 2], to: Operand, from: Operand) {
        if let Some(Line::Inst(low)) = self.code.lines.last()
            && low.op == op
            && low.extension == Extension::None
            && wide.exists_on(self.chip)
            && is_pair(low.dst[0], to)
            && is_pair(low.src[0], from)
        {
            let both = Inst::new(wide, &low.dst, &low.src);
            self.code.lines.pop();
            return self.push(both);
        }
        self.push(Inst::new(op, &[to], &[from]));
    }
}

/// Whether one 64-bit operand has these two dwords.
fn is_pair(low: Operand, high: Operand) -> bool {
    match (low, high) {
        (Operand::Sgpr(low), Operand::Sgpr(high)) | (Operand::Vgpr(low), Operand::Vgpr(high)) => {
            low % 2 == 0 && high == low + 1
        }
        (Operand::VCC, Operand::Special(Special::VccHi)) => true,
        (Operand::Int(low), Operand::Int(high)) => high == low >> 7,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn every_parallel_copy_of_five_locations_is_sequenced_rightly() {
        for bank in [Bank::Vector, Bank::Scalar] {
            let at = |number| Location { bank, number };
            for choice in 0..5u32.pow(5) {
                let source = |i: u32| at(choice / 5u32.pow(i) % 5);
                let mut moves = (0..5).map(|i| (at(i), Source::At(source(i)))).collect();
                let mut held: HashMap<_, _> = (0..6).map(|i| (at(i), at(i))).collect();
                for step in sequence(&mut moves, |_| at(5)) {
                    match step {
                        Step::Move(to, Source::At(from)) => held.extend([(to, held[&from])]),
                        Step::Exchange(a, b) => held.extend([(a, held[&b]), (b, held[&a])]),
                        Step::Move(..) => unreachable!("there is no constant"),
                    }
                }
                assert!((0..5).all(|i| held[&at(i)] == source(i)), "{bank:?} {choice}");
            }
        }
    }
}
