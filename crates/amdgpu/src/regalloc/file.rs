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

#[derive(Default)]
pub(super) struct File {
    registers: Vec<Register>,
    /// For each register, a position until which it is known to be taken, from the current one on.
    taken_until: Vec<u32>,
    /// The registers from this one on have never been taken.
    touched: usize,
}

impl File {
    /// More than any chip has.
    pub const SIZE: usize = 384;

    pub fn clear(&mut self) {
        self.registers.resize(Self::SIZE, Register::default());
        self.taken_until.resize(Self::SIZE, 0);
        self.rewind();
        self.registers[..self.touched].iter_mut().for_each(|register| register.ahead.clear());
        self.touched = 0;
    }

    /// Starts another sweep.
    pub fn rewind(&mut self) {
        self.taken_until[..self.touched].fill(0);
        for Register { ahead, behind } in &mut self.registers[..self.touched] {
            ahead.extend(behind.drain(..).rev());
        }
    }

    /// The first register from `first` on that is not known to be taken at `position`.
    #[inline]
    pub fn first_maybe_free(&self, first: usize, position: u32) -> usize {
        let rest = self.taken_until.get(first..).unwrap_or_default();
        first + rest.iter().take_while(|&&until| until > position).count()
    }

    /// Whether `register` is free for all of `life`. No later call of this sweep has an earlier `now`.
    #[inline]
    pub fn is_free(&mut self, register: usize, life: &[Range<u32>], now: u32) -> bool {
        life.first().is_none_or(|first| {
            self.taken_until[register] <= first.start && self.search(register, life, now)
        })
    }

    fn search(&mut self, register: usize, mut life: &[Range<u32>], now: u32) -> bool {
        let Register { ahead, behind } = &mut self.registers[register];
        while let Some(ended) = ahead.pop_if(|range| range.end <= now) {
            behind.push(ended);
        }
        if let Some(current) = ahead.last().filter(|range| range.start <= now) {
            self.taken_until[register] = current.end;
        }
        for taken in ahead.iter().rev() {
            while life.first().is_some_and(|own| own.end <= taken.start) {
                life = &life[1..];
            }
            match life.first() {
                Some(own) if own.start < taken.end => return false,
                Some(_) => {}
                None => break,
            }
        }
        true
    }

    /// Takes a register that is free for `life`.
    #[inline]
    pub fn take(&mut self, register: usize, life: &[Range<u32>]) {
        let Some(last) = life.last() else { return };
        self.touched = self.touched.max(register + 1);
        let ahead = &mut self.registers[register].ahead;
        let later = ahead.iter().rposition(|range| range.start >= last.end).map_or(0, |at| at + 1);
        ahead.extend(life.iter().rev().cloned());
        if ahead.len() - later > life.len() {
            ahead[later..].sort_by_key(|range| std::cmp::Reverse(range.start));
        }
    }
}
