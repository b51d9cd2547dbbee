//! The copies to LDS that may be on their way, and how many accesses a wait for some may leave.
//!
//! They are in the queue of vector loads, which is in order. So a wait for one is a count of what
//! has been issued since, and that is known here whatever the scheduler has done.

use crate::mir::{Copies, CopyClasses};

/// No counter tells greater numbers apart.
const MOST: u8 = 62;
/// A wait for fewer groups than were asked for is only stricter.
const MOST_MARKS: u8 = 16;

/// What decides which waits cover a copy.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Standing {
    class: CopyClasses,
    /// The marks since.
    marks: u8,
    /// The accesses since, as the input counts them.
    counted: u8,
}

#[derive(Clone, Default)]
pub(super) struct InFlight {
    /// For each standing, the fewest accesses that have been issued after such a copy.
    copies: Vec<(Standing, u8)>,
    next: CopyClasses,
}

impl InFlight {
    pub fn merge(&mut self, other: &InFlight) -> bool {
        other.copies.iter().fold(false, |is_new, &copy| self.add(copy) | is_new)
    }

    /// Says whether that tells anything new. Keeping only what no other entry makes needless bounds
    /// the list, and the rounds of a loop.
    fn add(&mut self, new: (Standing, u8)) -> bool {
        let implies = |(a, a_younger): (Standing, u8), (b, b_younger): (Standing, u8)| {
            a.class == b.class
                && a.marks >= b.marks
                && a.counted >= b.counted
                && a_younger <= b_younger
        };
        if self.copies.iter().any(|&known| implies(known, new)) {
            return false;
        }
        self.copies.retain(|&known| !implies(new, known));
        self.copies.push(new);
        true
    }

    fn change(&mut self, change: impl Fn(&mut Standing)) {
        for (mut standing, younger) in std::mem::take(&mut self.copies) {
            change(&mut standing);
            self.add((standing, younger));
        }
    }

    /// Notes an instruction that joins the queue.
    #[inline]
    pub fn issue(&mut self, is_copy: bool) {
        self.copies.iter_mut().for_each(|(_, younger)| *younger = MOST.min(*younger + 1));
        if is_copy {
            self.note(Copies::Counted(1));
            let class = std::mem::take(&mut self.next);
            self.add((Standing { class, marks: 0, counted: 0 }, 0));
        }
    }

    /// Gives how many accesses may remain in the queue after `event`, unless any number may.
    pub fn note(&mut self, event: Copies) -> Option<u8> {
        match event {
            Copies::Next(class) => self.next = class,
            Copies::Mark => self.change(|it| it.marks = MOST_MARKS.min(it.marks + 1)),
            Copies::Counted(count) => {
                self.change(|it| it.counted = MOST.min(it.counted.saturating_add(count)))
            }
            Copies::AwaitMarks(left) => {
                return self.covering(|it| it.marks > left.min(MOST_MARKS - 1));
            }
            Copies::Await(classes) => return self.covering(|it| it.class.0 & classes.0 != 0),
        }
        None
    }

    /// Likewise, for a wait that leaves so many of the input's accesses.
    pub fn beyond(&self, left: u8) -> Option<u8> {
        self.covering(|it| it.counted >= left)
    }

    fn covering(&self, is_awaited: impl Fn(Standing) -> bool) -> Option<u8> {
        self.copies.iter().filter(|copy| is_awaited(copy.0)).map(|copy| copy.1).min()
    }

    /// Forgets those that are complete when so many accesses remain.
    #[inline]
    pub fn land(&mut self, remaining: u8) {
        self.copies.retain(|&(_, younger)| younger < remaining);
    }
}
