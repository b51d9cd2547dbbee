//! The second, short scheduler, for RDNA. It finds two vector instructions that can be issued
//! together, which depends on their registers, and fills the stalls that pairs and copies open up.
//!
//! An instruction may move up past a few others that it has nothing to do with.

mod dual;

use wavelift_isa::{Flag, Inst, Operand};
use wavelift_target::{Chip, Feature, Timing};

use crate::clock::Clock;
use crate::footprint::{Footprint, Registers};
use crate::linear::{Code, Line};

/// How many later instructions are looked at.
const REACH: usize = 8;

#[derive(Clone, Copy)]
struct Entry<'a> {
    footprint: Footprint<'a>,
    can_move: bool,
    can_pair: bool,
}

struct Issuer<'a> {
    chip: &'a Chip,
    timing: Timing,
    clock: Clock,
    /// When each register can be read.
    ready: [u32; Registers::COUNT],
}

/// Reorders `code`. `spare` is memory to work in.
pub(crate) fn issue(code: &mut Code, spare: &mut Vec<Line>, chip: &Chip) {
    let timing = chip.timing();
    // On gfx9 a result is ready for the next instruction.
    if timing.vector <= timing.issue {
        return;
    }
    let mut issuer = Issuer { chip, timing, clock: Clock::new(chip), ready: [0; Registers::COUNT] };
    std::mem::swap(&mut code.lines, spare);
    let (mut lines, mut run, out) = (&spare[..], Vec::with_capacity(4 * REACH), &mut code.lines);
    out.clear();
    while !lines.is_empty() {
        let arithmetic = lines.iter().map_while(|line| line.inst().filter(|it| can_be_passed(it)));
        run.clear();
        run.extend(arithmetic.map(|inst| Entry {
            footprint: Footprint::of(inst, chip),
            can_move: inst.op.format().is_valu(),
            can_pair: chip.has(Feature::DualIssue) && dual::can_pair(inst),
        }));
        let mut done = 0;
        while done < run.len() {
            done += issuer.take(&mut run[done..], out);
        }
        if let Some(Line::Inst(inst)) = lines.get(done) {
            let footprint = Footprint::of(inst, chip);
            issuer.note(&[&footprint], issuer.start(&footprint));
        }
        out.extend(lines.get(done));
        lines = lines.get(done + 1..).unwrap_or_default();
    }
}

impl Issuer<'_> {
    /// Writes the next one or two of `run` to `out`, and says how many.
    #[inline]
    fn take(&mut self, run: &mut [Entry], out: &mut Vec<Line>) -> usize {
        let (mut start, now) = (self.start(&run[0].footprint), self.clock.now());
        if start > now
            && let Some((distance, ())) = self.find(run, now, |it| it.can_move, |_| Some(()))
        {
            (0..distance).rev().for_each(|i| run.swap(i, i + 1));
            start = now;
        }
        let first = &run[0].footprint;
        let may_pair =
            |it: &Entry| it.can_pair && dual::differ_in_parity(first.inst, it.footprint.inst);
        let join = |second: &Inst| dual::arranged(first.inst, second, self.chip);
        match run[0].can_pair.then(|| self.find(run, start + 1, may_pair, join)).flatten() {
            Some((distance, [x, y])) => {
                (1..distance).rev().for_each(|i| run.swap(i, i + 1));
                let second = &run[1].footprint;
                self.note(&[&run[0].footprint, second], start.max(self.start(second)));
                out.extend([Line::FirstOfPair(x), Line::SecondOfPair(y)]);
                2
            }
            None => {
                self.note(&[first], start);
                out.push(Line::Inst(*first.inst));
                1
            }
        }
    }

    /// The nearest later entry that `may` be the one, can start by `deadline`, could be first, and `suits`.
    #[inline]
    fn find<T>(
        &self,
        run: &[Entry],
        deadline: u32,
        may: impl Fn(&Entry) -> bool,
        suits: impl Fn(&Inst) -> Option<T>,
    ) -> Option<(usize, T)> {
        (1..run.len().min(1 + REACH)).filter(|&distance| may(&run[distance])).find_map(|distance| {
            let own = &run[distance].footprint;
            let is_free = self.start(own) <= deadline
                && run[..distance].iter().rev().all(|it| own.is_independent_of(&it.footprint));
            Some((distance, is_free.then(|| suits(own.inst))??))
        })
    }

    #[inline]
    fn start(&self, footprint: &Footprint) -> u32 {
        // The registers of a tuple are nearly always written together.
        let reads = footprint.reads.iter().filter(|run| !run.is_empty());
        reads.fold(self.clock.now(), |start, run| start.max(self.ready[usize::from(run.start)]))
    }

    /// Notes an instruction, or a pair that is issued together.
    #[inline]
    fn note(&mut self, issue: &[&Footprint], start: u32) {
        self.clock.wait_until(start);
        let due = self.clock.issue(issue[0], self.chip);
        let latency = match issue[0].inst.op.info() {
            info if info.has(Flag::Transcendental) => self.timing.transcendental,
            info if info.format.is_valu() => self.timing.vector,
            _ => self.timing.scalar,
        };
        for one in issue {
            for run in one.writes.iter().filter(|run| !run.is_empty()) {
                self.ready[run.indices()].fill(due + latency - self.timing.issue);
            }
        }
    }
}

/// Only arithmetic is passed, so the first scheduler's order of accesses and products stays.
#[inline]
fn can_be_passed(inst: &Inst) -> bool {
    let info = inst.op.info();
    let computes = info.format.is_valu() || info.format.is_salu() && info.dst[0].is_some();
    computes && info.matrix.is_none() && inst.dst[0] != Operand::EXEC && !info.has(Flag::WritesExec)
}
