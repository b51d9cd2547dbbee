//! When each register of a file is taken.
//!
//! Sets are placed in sweeps, each in the order in which lives start. So only what is taken from
//! the current position on has to be searched, and a new range goes near the top of that stack.

use std::ops::Range;

#[derive(Clone, Default)]
struct Register {
    /// The ranges that have not ended, the earliest last.
    ahead: Vec<Range<u32>>,
    behind: Vec<Range<u32>>,
}

/// So many registers are looked at together, which vector instructions do in one step.
const CHUNK: usize = 16;

#[derive(Default)]
pub(super) struct File {
    registers: Vec<Register>,
    /// For each register, the start and the end of the last range that was found in the way there.
    /// Most often that rules it out for the next life too, with no search.
    obstacle_starts: Vec<[i32; CHUNK]>,
    obstacle_ends: Vec<[i32; CHUNK]>,
    /// For each chunk, the latest start and the earliest end of such ranges.
    chunk_obstacles: [(i32, i32); File::SIZE / CHUNK],
    /// The registers that have been taken.
    touched: Vec<u16>,
}

impl File {
    /// More than any chip has.
    pub const SIZE: usize = 384;

    pub fn clear(&mut self) {
        self.registers.resize_with(Self::SIZE, Register::default);
        self.obstacle_starts.resize(Self::SIZE / CHUNK, [0; CHUNK]);
        self.obstacle_ends.resize(Self::SIZE / CHUNK, [0; CHUNK]);
        self.chunk_obstacles = Default::default();
        for register in self.touched.drain(..).map(usize::from) {
            self.registers[register].ahead.clear();
            self.registers[register].behind.clear();
            self.obstacle_ends.as_flattened_mut()[register] = 0;
        }
    }

    /// Starts another sweep.
    pub fn rewind(&mut self) {
        for &register in &self.touched {
            let Register { ahead, behind } = &mut self.registers[usize::from(register)];
            while let Some(range) = behind.pop() {
                ahead.push(range);
            }
        }
    }

    /// The registers of a chunk that are not known to be taken in `range`, with a bit for each.
    #[inline]
    fn maybe_free(&mut self, chunk: usize, range: &Range<u32>) -> u32 {
        let (start, end) = (range.start as i32, range.end as i32);
        let (latest_start, earliest_end) = &mut self.chunk_obstacles[chunk];
        if *latest_start < end && start < *earliest_end {
            return 0;
        }
        let (starts, ends) = (&self.obstacle_starts[chunk], &self.obstacle_ends[chunk]);
        let bit = |i: usize| if (starts[i] < end) & (start < ends[i]) { 0 } else { 1 << i };
        let bits = (0..CHUNK).fold(0, |bits, i| bits | bit(i));
        if bits == 0 {
            *latest_start = starts.iter().fold(0, |latest, &it| latest.max(it));
            *earliest_end = ends.iter().fold(i32::MAX, |earliest, &it| earliest.min(it));
        }
        bits
    }

    /// The lowest multiple of `step`, a power of two, that is below `end` and that `suits`. It is
    /// asked only about registers that may be free in `range`.
    #[inline]
    pub fn find(
        &mut self,
        range: &Range<u32>,
        step: usize,
        end: usize,
        suits: impl Fn(&mut File, usize) -> bool,
    ) -> Option<usize> {
        let multiples = [0xffff, 0x5555, 0x1111, 0x0101][step.ilog2() as usize];
        for chunk in 0..end.div_ceil(CHUNK) {
            let mut left = self.maybe_free(chunk, range) & multiples;
            while left != 0 {
                let register = chunk * CHUNK + left.trailing_zeros() as usize;
                if register < end && suits(self, register) {
                    return Some(register);
                }
                left &= left - 1;
            }
        }
        None
    }

    /// Whether `register` is free for all of `life`. No later call of this sweep has an earlier `now`.
    #[inline(always)]
    pub fn is_free(&mut self, register: usize, life: &[Range<u32>], now: u32) -> bool {
        let Register { ahead, behind } = &mut self.registers[register];
        while let Some(ended) = ahead.pop_if(|range| range.end <= now) {
            behind.push(ended);
        }
        let mut ahead = &ahead[..];
        for own in life {
            while let [rest @ .., taken] = ahead
                && taken.start < own.end
            {
                if own.start < taken.end {
                    let taken = taken.clone();
                    self.note_obstacle(register, &taken);
                    return false;
                }
                ahead = rest;
            }
        }
        true
    }

    #[inline]
    fn note_obstacle(&mut self, register: usize, range: &Range<u32>) {
        self.obstacle_starts.as_flattened_mut()[register] = range.start as i32;
        self.obstacle_ends.as_flattened_mut()[register] = range.end as i32;
    }

    /// Takes a register that is free for `life`.
    #[inline]
    pub fn take(&mut self, register: usize, life: &[Range<u32>]) {
        let (Some(first), Some(last)) = (life.first(), life.last()) else { return };
        self.note_obstacle(register, first);
        let Register { ahead, behind } = &mut self.registers[register];
        if ahead.is_empty() && behind.is_empty() {
            self.touched.push(register as u16);
        }
        if life.len() == 1 && ahead.last().is_none_or(|next| next.start >= last.end) {
            return ahead.push(last.clone());
        }
        let later = ahead.iter().rposition(|range| range.start >= last.end).map_or(0, |at| at + 1);
        life.iter().rev().for_each(|range| ahead.push(range.clone()));
        if ahead.len() - later > life.len() {
            ahead[later..].sort_by_key(|range| std::cmp::Reverse(range.start));
        }
    }
}
