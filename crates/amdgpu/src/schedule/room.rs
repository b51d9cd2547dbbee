//! Says whether an item may go early without ever exceeding the register budget.
//!
//! This is the banker's algorithm. The block's given order is one way to finish, and `spare` holds
//! the registers that it leaves free after each item. Taking an item early costs registers at every
//! place that it jumps, so it is safe if all of those can spare them. The first item that is left is
//! always safe, and so the scheduler never paints itself into a corner.
//!
//! A tuple counts whole from its first write, since little else fits in the gaps that it has yet to fill.

use std::ops::Range;

use super::graph::{Graph, NONE};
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
        let is_tight = |bank: &Bank| made[*bank] > room[*bank].max(0);
        (self.now, self.is_tight) = (room, Bank::FILES.iter().any(is_tight));
        if !self.is_tight {
            return;
        }
        self.find_events(graph);
        let mut free = room;
        for (number, item) in graph.items.iter().enumerate() {
            let mut during = free;
            for (bank, group) in graph.born(number) {
                let Event { unborn, first_writer, .. } = self.events[group];
                during.add(bank, if first_writer == number as u32 { -unborn } else { 0 });
            }
            free = during;
            for (bank, unit) in graph.dying(number) {
                free.add(bank, i32::from(self.events[unit].last_reader == number as u32));
            }
            let least = if item.overlaps_sources { during } else { free };
            for bank in Bank::FILES.into_iter().filter(is_tight) {
                self.spare[bank as usize].push(narrow(least[bank]));
            }
        }
    }

    fn find_events(&mut self, graph: &Graph) {
        self.events.resize(graph.usages.len(), Event::default());
        let none = Event { first_writer: NONE, ..Event::default() };
        let groups = graph.writes.iter().map(|&unit| graph.usages[unit as usize].group);
        graph.reads.iter().copied().chain(groups).for_each(|it| self.events[it as usize] = none);
        for (number, item) in (0..).zip(&graph.items) {
            for (_, unit) in graph.dying(number as usize) {
                let event = &mut self.events[unit];
                (event.reads, event.last_reader) = (event.reads + 1, number);
            }
            for &unit in &graph.writes[item.writes.clone()] {
                let event = &mut self.events[graph.usages[unit as usize].group as usize];
                event.first_writer = event.first_writer.min(number);
                event.unborn += 1;
            }
        }
    }

    /// How many more registers `item` needs, if it goes now.
    #[inline]
    pub fn growth(&self, graph: &Graph, item: usize) -> Counts {
        let mut growth = Counts::default();
        if self.is_tight {
            graph.born(item).for_each(|(bank, group)| growth.add(bank, self.events[group].unborn));
            for (bank, unit) in graph.dying(item).filter(|_| !graph.items[item].overlaps_sources) {
                growth.add(bank, -i32::from(self.events[unit].reads == 1));
            }
        }
        growth
    }

    /// Whether `item` can go now, and leave `reserve` if it needs more registers.
    #[inline]
    pub fn allows(&self, graph: &Graph, item: usize, first_left: usize, reserve: Counts) -> bool {
        let growth = self.growth(graph, item);
        Bank::FILES.into_iter().all(|bank| {
            let (spare, needed) = (&self.spare[bank as usize], growth[bank]);
            let least = || spare[first_left..item].iter().copied().min().unwrap_or(i16::MAX);
            needed <= 0
                || spare.is_empty()
                || needed + reserve[bank] <= self.now[bank].min(least().into())
        })
    }

    /// Notes that `item` goes now.
    #[inline]
    pub fn take(&mut self, graph: &Graph, item: usize, first_left: usize) {
        if !self.is_tight {
            return;
        }
        // The changes that end at the item itself are made together.
        let mut up_to_item = Counts::default();
        let mut change = |this: &mut Self, bank, end: u32, freed| match end as usize {
            end if end == item => up_to_item.add(bank, freed),
            end => this.free(bank, first_left..end, freed),
        };
        for (bank, unit) in graph.dying(item) {
            self.events[unit].reads -= 1;
            if let Event { reads: 0, last_reader, .. } = self.events[unit] {
                change(self, bank, last_reader, 1);
            }
        }
        for (bank, group) in graph.born(item) {
            let unborn = std::mem::take(&mut self.events[group].unborn);
            change(self, bank, self.events[group].first_writer, -unborn);
        }
        Bank::FILES.into_iter().for_each(|it| self.free(it, first_left..item, up_to_item[it]));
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
