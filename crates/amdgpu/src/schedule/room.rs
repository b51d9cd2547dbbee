//! Says whether an item may go early without ever exceeding the register budget.
//!
//! This is the banker's algorithm. The block's given order is one way to finish, and `spare` holds
//! the registers that it leaves free after each item. Taking an item early costs registers at every
//! place that it jumps, so it is safe if all of those can spare them. The first item that is left is
//! always safe, and so the scheduler never paints itself into a corner.
//!
//! A tuple counts whole from its first write, since little else fits in the gaps that it has yet to fill.

use std::ops::Range;

use super::graph::{Birth, Death, Graph, NONE};
use crate::mir::{Bank, Counts};

/// A group whose units are born in the block, or a unit that dies in it.
#[derive(Clone, Copy, Default)]
struct Event {
    /// The registers of a group, until the first is written.
    unborn: i32,
    first_writer: u32,
    /// The reads of a unit that are yet to come.
    reads: u32,
    last_reader: u32,
}

#[derive(Default)]
pub(super) struct Room {
    /// Empty for a bank that cannot run out.
    spare: [Vec<i16>; 3],
    is_tight: bool,
    now: Counts,
    /// One for each unit. That of a group's first unit has the birth of the group.
    events: Vec<Event>,
}

fn narrow(count: i32) -> i16 {
    count.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

impl Room {
    /// `room` is what the budget leaves at the start of the block.
    pub fn start(&mut self, graph: &Graph, room: Counts) {
        self.spare.iter_mut().for_each(Vec::clear);
        let made = graph
            .items
            .iter()
            .fold(Counts::default(), |all, item| all.zip(item.makes, |all, own| all + own));
        let is_tight = Bank::FILES.map(|bank| made[bank] > room[bank].max(0));
        (self.now, self.is_tight) = (room, is_tight.contains(&true));
        if !self.is_tight {
            return;
        }
        self.find_events(graph);
        let mut free = room;
        for (item, number) in graph.items.iter().zip(0..) {
            let mut during = free;
            for &Birth { group, bank, .. } in graph.births_of(item) {
                let Event { unborn, first_writer, .. } = self.events[group as usize];
                during.add(bank, if first_writer == number { -unborn } else { 0 });
            }
            free = during;
            for &Death { unit, bank } in graph.deaths_of(item) {
                free.add(bank, i32::from(self.events[unit as usize].last_reader == number));
            }
            let least = if item.overlaps_sources { during } else { free };
            for file in (0..3).filter(|&file| is_tight[file]) {
                self.spare[file].push(narrow(least.0[file]));
            }
        }
    }

    fn find_events(&mut self, graph: &Graph) {
        self.events.resize(self.events.len().max(graph.usages.len()), Event::default());
        let (events, none) =
            (&mut self.events[..], Event { first_writer: NONE, ..Event::default() });
        graph.deaths.iter().for_each(|death| events[death.unit as usize] = none);
        graph.births.iter().for_each(|birth| events[birth.group as usize] = none);
        for (item, number) in graph.items.iter().zip(0..) {
            for death in graph.deaths_of(item) {
                let event = &mut events[death.unit as usize];
                (event.reads, event.last_reader) = (event.reads + 1, number);
            }
            for birth in graph.births_of(item) {
                let event = &mut events[birth.group as usize];
                event.first_writer = event.first_writer.min(number);
                event.unborn += i32::from(birth.count);
            }
        }
    }

    /// Whether `item` needs more registers if it goes now, where that can matter.
    #[inline]
    pub fn grows(&self, graph: &Graph, item: usize) -> bool {
        self.is_tight && self.growth(graph, item).exceeds(Counts::default())
    }

    /// How many more registers `item` needs, if it goes now. It is exact only where it is positive.
    #[inline(always)]
    fn growth(&self, graph: &Graph, item: usize) -> Counts {
        let mut growth = Counts::default();
        let (item, mut born) = (&graph.items[item], 0);
        for &Birth { group, bank, .. } in graph.births_of(item) {
            let unborn = self.events[group as usize].unborn;
            growth.add(bank, unborn);
            born += unborn;
        }
        if born > 0 && !item.overlaps_sources {
            for &Death { unit, bank } in graph.deaths_of(item) {
                if self.events[unit as usize].reads == 1 {
                    growth.add(bank, -1);
                }
            }
        }
        growth
    }

    /// Whether `item` can go now, and leave `reserve` if it needs more registers.
    #[inline]
    pub fn allows(&self, graph: &Graph, item: usize, first_left: usize, reserve: Counts) -> bool {
        if !self.is_tight {
            return true;
        }
        let growth = self.growth(graph, item);
        (0..3).all(|file| {
            let (spare, wanted) = (&self.spare[file], growth.0[file] + reserve.0[file]);
            let has_enough = |places: &[i16]| {
                wanted <= places.iter().fold(i16::MAX, |all, &it| all.min(it)).into()
            };
            growth.0[file] <= 0
                || spare.is_empty()
                || wanted <= self.now.0[file] && spare[first_left..item].chunks(256).all(has_enough)
        })
    }

    /// Notes that `item` goes now.
    #[inline]
    pub fn take(&mut self, graph: &Graph, item: usize, first_left: usize) {
        if !self.is_tight {
            return;
        }
        // Neighbouring changes that end at one place are made together, as those of a tuple do.
        let (mut held, mut count) = ((Bank::Vector, item as u32), 0);
        let mut change = |this: &mut Self, bank, end: u32, freed| {
            if (bank, end) != held {
                this.free(held.0, first_left..held.1 as usize, std::mem::take(&mut count));
                held = (bank, end);
            }
            count += freed;
        };
        let item = &graph.items[item];
        for &Death { unit, bank } in graph.deaths_of(item) {
            let event = &mut self.events[unit as usize];
            event.reads -= 1;
            if let Event { reads: 0, last_reader, .. } = *event {
                change(self, bank, last_reader, 1);
            }
        }
        for &Birth { group, bank, .. } in graph.births_of(item) {
            let event = &mut self.events[group as usize];
            if let Event { unborn: unborn @ 1.., first_writer, .. } = *event {
                event.unborn = 0;
                change(self, bank, first_writer, -unborn);
            }
        }
        self.free(held.0, first_left..held.1 as usize, count);
    }

    #[inline]
    fn free(&mut self, bank: Bank, places: Range<usize>, count: i32) {
        if count != 0 && bank.is_file() {
            self.now[bank] += count;
            let places = self.spare[bank as usize].get_mut(places).unwrap_or_default();
            places.iter_mut().for_each(|place| *place = place.saturating_add(narrow(count)));
        }
    }
}
