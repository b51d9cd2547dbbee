//! Finds an order of a block that keeps fewer registers live.
//!
//! It works from the end. What costs no registers goes next, which sinks each value to its first
//! reader. Otherwise it finishes the expression that it is in, or takes the product with the fewest
//! new factors, which turns a tile's products into rounds that share them.

use std::collections::BinaryHeap;

use super::cost::Class;
use super::graph::{Death, Graph};
use crate::mir::{Bank, Counts};

/// How many of the products that could go next are compared.
const CHOICES: usize = 64;

/// What becomes of loads from memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loads {
    /// Each keeps its distance from the end, since the front end put it there to hide its latency.
    Stay,
    /// They sink like the rest, which is better than a spill.
    Sink,
    /// So does all that a factor is computed from, even if the given order makes every factor first.
    SinkWithFactors,
}

/// The units that are live before the items that have been placed, beyond those at the block's end.
struct Live<'a> {
    graph: &'a Graph,
    is_read: &'a mut [bool],
    count: Counts,
    peak: Counts,
    /// The sum of the counts at every place.
    area: i64,
}

/// The items in an order that needs fewer registers than the given one, if one is found. The peak
/// of a file may rise by what it can `spare`.
pub(super) fn better_order(
    graph: &Graph,
    is_read: &mut [bool],
    spare: Counts,
    loads: Loads,
) -> Option<Vec<u32>> {
    let count = graph.items.len();
    let mut given = Live::new(graph, is_read);
    (0..count).rev().for_each(|item| given.place(item));
    let (peak, area) = (given.peak, given.area);
    let mut live = Live::new(graph, is_read);

    let mut awaits = vec![0u32; count];
    graph.edges.iter().for_each(|edge| awaits[edge.from as usize] += 1);
    let mut released: Vec<usize> = (0..count).filter(|&item| awaits[item] == 0).collect();
    let (mut free, mut costly, mut products) = (Vec::new(), Vec::new(), Vec::new());
    let finishes_factors = loads == Loads::SinkWithFactors;
    let (keeps_loads, mut loads) = (loads == Loads::Stay, BinaryHeap::new());
    let mut order = Vec::with_capacity(count);
    while order.len() < count {
        for item in released.drain(..) {
            match graph.items[item].cost.class {
                Class::MemoryRead if keeps_loads => loads.push(item),
                _ if live.growth(item) <= 0 => free.push(item),
                Class::Matrix => products.push(item),
                _ => costly.push(item),
            }
        }
        let window = products.len().saturating_sub(CHOICES);
        let item = if loads.peek().is_some_and(|&load| load + order.len() + 1 >= count) {
            loads.pop()
        } else if !free.is_empty() {
            free.pop()
        } else if products[window..].iter().max() > costly.last()
            && (costly.is_empty() || !finishes_factors)
        {
            let rank = |&i: &usize| (-live.growth(products[i]), products[i]);
            (window..products.len()).max_by_key(rank).map(|i| products.swap_remove(i))
        } else {
            costly.pop().or_else(|| loads.pop())
        };
        let item = item.expect("the graph has no cycle");
        live.place(item);
        order.push(item as u32);
        // The edges of operands come first, and those should be taken first.
        for edge in graph.edges[graph.items[item].edges.clone()].iter().rev() {
            awaits[edge.from as usize] -= 1;
            if awaits[edge.from as usize] == 0 {
                released.push(edge.from as usize);
            }
        }
    }
    order.reverse();
    let is_lower = live.peak[Bank::Vector] < peak[Bank::Vector];
    let is_no_higher = !live.peak.exceeds(peak.zip(spare, |peak, spare| peak + spare));
    (is_lower || is_no_higher && live.area < area).then_some(order)
}

fn total(counts: Counts) -> i32 {
    counts.0.iter().sum()
}

impl<'a> Live<'a> {
    fn new(graph: &'a Graph, is_read: &'a mut [bool]) -> Self {
        graph.deaths.iter().for_each(|death| is_read[death.unit as usize] = false);
        Live { graph, is_read, count: Counts::default(), peak: Counts::default(), area: 0 }
    }

    fn growth(&self, item: usize) -> i32 {
        let item = &self.graph.items[item];
        let is_new = |death: &Death| i32::from(!self.is_read[death.unit as usize]);
        self.graph.deaths_of(item).iter().map(is_new).sum::<i32>() - total(item.makes)
    }

    fn place(&mut self, item: usize) {
        let item = &self.graph.items[item];
        self.count = self.count.zip(item.makes, |live, made| live - made);
        for &Death { unit, bank } in self.graph.deaths_of(item) {
            let was_read = std::mem::replace(&mut self.is_read[unit as usize], true);
            self.count.add(bank, i32::from(!was_read));
        }
        self.peak = self.peak.zip(self.count, i32::max);
        self.area += i64::from(total(self.count));
    }
}
