//! Gives each set of coalesced groups the lowest registers that are free whenever it is live.
//!
//! The widest sets go first, so that single dwords fill the gaps between tuples and never make them.
//! Each unit of a set has its own life, with its holes. So the value that a loop carries keeps its
//! registers while it is briefly dead, and others may borrow them meanwhile.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use wavelift_target::Chip;

use super::coalesce::Sets;
use super::file::File;
use super::{Location, VCC};
use crate::mir::{self, Bank, Counts, Function, Input, Liveness, Reg, Role};

/// A mask that lives for more positions than this would keep many others out of `vcc`.
const LONGEST_STAY_IN_VCC: u32 = 32;

/// A root group, which needs a place.
#[derive(Clone, Copy)]
struct Candidate {
    group: Reg,
    start: u32,
    end: u32,
    suits_vcc: bool,
    /// Where its units start in [`Assigner::lives`].
    lives: u32,
    place: Option<Location>,
}

impl Candidate {
    /// Its place in the order of [`Assigner::candidates`], as a number that ends with `number`.
    #[inline]
    fn rank(&self, number: usize) -> u128 {
        let class = (self.group.bank as u128) << 8 | u128::from(!self.group.width);
        class << 64 | u128::from(self.start) << 32 | number as u128
    }
}

#[derive(Default)]
pub(super) struct Assigner {
    pub used: Counts,
    pub lacking: Counts,
    /// By bank, then the widest first, and then by their starts.
    candidates: Vec<Candidate>,
    unsorted: Vec<Candidate>,
    ranks: Vec<u128>,
    ranges: Vec<Range<u32>>,
    /// For each unit of a candidate, its part of `ranges`.
    lives: Vec<Range<u32>>,
    files: [File; 3],
}

impl Assigner {
    pub fn start(&mut self, function: &Function, liveness: &Liveness, sets: &Sets) {
        (self.used, self.lacking) = Default::default();
        self.unsorted.clear();
        self.ranges.clear();
        self.lives.clear();
        self.files.iter_mut().for_each(File::clear);
        let mut unit = 0;
        while let Some(&info) = function.units.get(unit) {
            if sets.home(unit) == unit {
                self.add_candidate(info.group, info.role, liveness);
            }
            unit += usize::from(info.group.width);
        }
        self.ranks.clear();
        self.ranks.extend(self.unsorted.iter().enumerate().map(|(number, it)| it.rank(number)));
        self.ranks.sort_unstable();
        self.candidates.clear();
        self.candidates.extend(self.ranks.iter().map(|&rank| self.unsorted[rank as u32 as usize]));

        let through_vcc = (0..).step_by(2).zip(&function.nodes).filter(|it| it.1.reads_vcc());
        let moments: Vec<_> = through_vcc.map(|(position, _)| position..position + 1).collect();
        for half in [VCC, VCC + 1] {
            self.files[Bank::Scalar as usize].take(half.into(), &moments);
        }
    }

    #[inline]
    fn add_candidate(&mut self, group: Reg, role: Role, liveness: &Liveness) {
        let (lives, mut start, mut end) = (self.lives.len() as u32, u32::MAX, 0);
        for unit in group.units() {
            let (first, mut spans) = (self.ranges.len(), liveness.spans_of(unit));
            if let Some(span) = spans.next() {
                let mut last = span.start..span.end;
                for span in spans {
                    if span.start <= last.end {
                        last.end = last.end.max(span.end);
                    } else {
                        self.ranges.push(std::mem::replace(&mut last, span.start..span.end));
                    }
                }
                (start, end) = (start.min(span.start), end.max(last.end));
                self.ranges.push(last);
            }
            self.lives.push(first as u32..self.ranges.len() as u32);
        }
        if start < end {
            let suits_vcc = role == Role::LaneMask && end - start <= LONGEST_STAY_IN_VCC;
            self.unsorted.push(Candidate { group, start, end, suits_vcc, lives, place: None });
        }
    }

    /// The numbers of the candidates of one bank.
    fn in_bank(&self, bank: Bank) -> Range<usize> {
        let before =
            |bank: usize| self.candidates.partition_point(|it| (it.group.bank as usize) < bank);
        before(bank as usize)..before(bank as usize + 1)
    }

    pub fn fix_inputs(&mut self, function: &Function, register: impl Fn(Input) -> u8) {
        for number in 0..self.candidates.len() {
            if let Candidate { group, start: 0, .. } = self.candidates[number]
                && let Some(input) = function.inputs.iter().find(|it| it.1 == group)
            {
                self.place(number, group.bank, register(input.0).into());
            }
        }
    }

    /// Places the sets of `bank`. Those beyond `limit` only show how many registers are lacking.
    pub fn fill_file(&mut self, bank: Bank, limit: i32, chip: &Chip) {
        let homeless = self.sweep(self.in_bank(bank), bank, File::SIZE as i32, chip);
        self.lacking[bank] = (self.used[bank] + homeless - limit).max(0);
    }

    /// Places as many spilled vectors as fit in the accumulation registers that are left, and says
    /// how many more of those are then in use.
    pub fn fill_spare_accumulators(&mut self, limit: i32, chip: &Chip) -> u32 {
        let before = self.used[Bank::Accumulator];
        self.sweep(self.in_bank(Bank::Scratch), Bank::Accumulator, limit, chip);
        (self.used[Bank::Accumulator] - before) as u32
    }

    /// Gives the width of the candidates that found no place.
    fn sweep(&mut self, numbers: Range<usize>, bank: Bank, limit: i32, chip: &Chip) -> i32 {
        let (mut lacking, mut swept_width) = (0, 0);
        for number in numbers {
            let candidate @ Candidate { group, start, place: None, .. } = self.candidates[number]
            else {
                continue;
            };
            let (file, width) = (&mut self.files[bank as usize], usize::from(group.width));
            if std::mem::replace(&mut swept_width, width) != width {
                file.rewind();
            }
            let lives = &self.lives[candidate.lives as usize..][..width];
            let life = |range: &Range<u32>| &self.ranges[range.start as usize..range.end as usize];
            let first_life = life(&lives[0]);
            let fits = |file: &mut File, first: usize| {
                file.is_free(first, first_life, start)
                    && (1..width).all(|i| file.is_free(first + i, life(&lives[i]), start))
            };
            let first_range = first_life.first().unwrap_or(&(0..0));
            let end = (limit + 1 - width as i32).max(0) as usize;
            // Tuples of one width that all start at its multiples leave no gaps between them.
            let step = mir::alignment(group.bank, width, chip);
            let is_tidy = !group.bank.is_shared() && width % 4 == 0;
            let found = match candidate.suits_vcc && fits(file, VCC.into()) {
                true => Some(VCC.into()),
                false => {
                    file.find(first_range, if is_tidy { width.min(8) } else { step }, end, fits)
                }
            };
            match found {
                Some(first) => self.place(number, bank, first),
                None => lacking += width as i32,
            }
        }
        lacking
    }

    #[inline]
    fn place(&mut self, number: usize, bank: Bank, first: usize) {
        let Candidate { group, lives, place, suits_vcc, .. } = &mut self.candidates[number];
        let is_vcc = *suits_vcc && first == VCC.into();
        *place = Some(Location { bank, number: first as u32 });
        for (register, life) in (first..).zip(&self.lives[*lives as usize..][..group.width.into()])
        {
            let life = &self.ranges[life.start as usize..life.end as usize];
            self.files[bank as usize].take(register, life);
        }
        if !is_vcc {
            self.used[bank] = self.used[bank].max(first as i32 + i32::from(group.width));
        }
    }

    /// Gives slots to the sets of `bank` that have no place, and says how many there are. Sets of
    /// one width whose lives are apart share slots.
    pub fn fill_memory(&mut self, bank: Bank) -> u32 {
        let mut in_use = BTreeMap::<u8, BinaryHeap<Reverse<(u32, u32)>>>::new();
        let (mut count, numbers) = (0, self.in_bank(bank));
        for it in self.candidates[numbers].iter_mut().filter(|it| it.place.is_none()) {
            let heap = in_use.entry(it.group.width).or_default();
            let number = match heap.peek() {
                Some(&Reverse((free_from, first))) if free_from <= it.start => {
                    heap.pop();
                    first
                }
                _ => {
                    count += u32::from(it.group.width);
                    count - u32::from(it.group.width)
                }
            };
            heap.push(Reverse((it.end, number)));
            it.place = Some(Location { bank, number });
        }
        count
    }

    pub fn finish(&self, sets: &Sets, locations: &mut Vec<Location>) {
        locations.clear();
        locations.resize(sets.units(), Location { bank: Bank::Scalar, number: 0 });
        for Candidate { group, place, .. } in &self.candidates {
            let first = place.expect("nothing is lacking");
            group.units().enumerate().for_each(|(i, unit)| locations[unit] = first.plus(i));
        }
        for unit in (0..locations.len()).filter(|&unit| sets.home(unit) != unit) {
            locations[unit] = locations[sets.home(unit)];
        }
    }
}
