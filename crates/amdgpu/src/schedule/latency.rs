//! A list scheduler that runs the block forward on a model of one wave.
//!
//! Of the items that could issue now, it takes the one with the longest way to the block's end. The
//! products count as one chain, since they share a pipe, so that way is an item's deadline. Where
//! there are none, an item is at least as urgent as its place in the given order. So loads rise, and
//! arithmetic moves only to fill a stall.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::cost::{Class, Cost, Model, Pipe};
use super::graph::{Edge, Graph, Item};
use super::hints::Groups;
use super::room::Room;
use crate::mir::{Counts, Node};
use crate::packed;

/// An item that has more cycles until its deadline is early. A read of LDS then waits.
const LONGEST_LEAD: u32 = 192;
/// What an early item must leave free in a block of products.
const RESERVE: Counts = Counts([16, 24, 0]);
/// How much of the work after a wait for copies goes before it, where it costs nothing if that stalls.
const WAIT_SLACK: u32 = 48;
/// A scalar instruction that takes longer is a load.
const LONGEST_SCALAR: u32 = 16;

/// An item with a key, as one number that is quick to compare. The earlier item wins a tie.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Keyed(u64);

impl Keyed {
    #[inline]
    fn new(key: u32, item: usize) -> Keyed {
        Keyed(u64::from(key) << 32 | u64::from(!(item as u32)))
    }

    #[inline]
    fn key(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline]
    fn item(self) -> usize {
        !(self.0 as u32) as usize
    }
}

/// An item that could go next.
#[derive(Clone, Copy)]
struct Choice {
    /// Twice the time at which it can start, and one more unless it leaves the wave free to go on.
    delay: u64,
    /// By its height.
    urgency: Keyed,
}

impl Choice {
    const NONE: Choice = Choice { delay: u64::MAX, urgency: Keyed(0) };
}

#[derive(Clone, Copy, Default)]
struct Progress {
    height: u32,
    /// Its height if only memory had a latency, and the block ran in the given order.
    floor: u32,
    /// The longest way to it from the block's start.
    depth: u32,
    ready: u32,
    /// Its predecessors that are yet to issue.
    awaits: u32,
    is_done: bool,
}

#[derive(Default)]
pub(super) struct ListScheduler {
    progress: Vec<Progress>,
    /// Items that await only a result, by when it comes.
    pending: BinaryHeap<Reverse<Keyed>>,
    /// Items that await nothing. Each class has a queue for those that need more registers, and one
    /// for the others, which a lack of registers must not block.
    queues: [BinaryHeap<Keyed>; 2 * Class::ALL.len()],
    /// One bit for each queue that may not be empty.
    in_use: u32,
    /// The items that set the pace, in their turn: the products, or else all.
    order: Vec<u32>,
    has_products: bool,
    /// The first item that has not issued, in the given order and in `order`.
    first_left: usize,
    pace_setter: usize,
    now: u32,
    free: [u32; Pipe::COUNT],
    room: Room,
    groups: Groups,
}

impl ListScheduler {
    pub fn start(&mut self) {
        (self.now, self.free) = (0, [0; Pipe::COUNT]);
    }

    pub fn run(
        &mut self,
        graph: &mut Graph,
        nodes: &[Node],
        room: Counts,
        model: &Model,
        output: &mut Vec<Node>,
    ) {
        let count = graph.items.len();
        self.measure(graph);
        self.room.start(graph, room);
        let block = &nodes[graph.items[0].nodes.start..graph.items[count - 1].nodes.end];
        self.groups.start(if graph.may_have_hints { block } else { &[] });
        self.pending.clear();
        self.queues.iter_mut().for_each(BinaryHeap::clear);
        (self.first_left, self.pace_setter, self.in_use) = (0, 0, 0);
        for item in 0..count {
            if self.progress[item].awaits == 0 {
                self.release(graph, item);
            }
        }
        while self.first_left < count {
            let item = self.choose(graph, model);
            self.issue(graph, item, nodes, output);
        }
    }

    fn measure(&mut self, graph: &Graph) {
        let start = |item: &Item| Progress {
            ready: item.earliest,
            awaits: item.edges.len() as u32,
            ..Progress::default()
        };
        self.progress.clear();
        self.progress.extend(graph.items.iter().map(start));
        self.order.clear();
        self.order.extend(0..graph.items.len() as u32);
        self.has_products = graph.items.iter().any(|item| item.cost.class == Class::Matrix);
        if self.has_products {
            self.sort_by_depth(graph);
        }
        let (mut next_product, mut rest) = (0, 0);
        for &number in self.order.iter().rev() {
            let item = &graph.items[number as usize];
            let Cost { class, issue, hold, latency, pipe, .. } = item.cost;
            // A copy to LDS makes no register, but the next iteration may well wait for it.
            let is_read = class == Class::MemoryRead
                || item.makes != Counts::default()
                    && (pipe.queues() || class == Class::Scalar && latency > LONGEST_SCALAR);
            rest += issue;
            let mut height = if is_read { latency } else { issue };
            let mut floor = rest.max(height);
            for edge in graph.edges_from(number as usize) {
                let later = &self.progress[edge.to as usize];
                height = height.max(later.height + edge.latency.max(issue));
                floor = floor.max(later.floor + if is_read { edge.latency } else { issue });
            }
            if item.cost.awaits_copies {
                height = height.saturating_sub(WAIT_SLACK);
            }
            if class == Class::Matrix {
                height = height.max(next_product + hold);
                next_product = height;
            }
            let own = &mut self.progress[number as usize];
            (own.height, own.floor) = (height, floor);
        }
        if self.has_products {
            self.order.retain(|&item| graph.items[item as usize].cost.class == Class::Matrix);
        } else {
            self.progress.iter_mut().for_each(|it| it.height = it.height.max(it.floor));
        }
    }

    /// Sorts `order` by when each item could issue, if nothing but its operands held it up. Products
    /// then come in rounds, whatever order they were given in.
    fn sort_by_depth(&mut self, graph: &Graph) {
        for (number, item) in graph.items.iter().enumerate() {
            let edges = graph.edges[item.edges.clone()].iter();
            let after = |edge: &Edge| self.progress[edge.from as usize].depth + edge.latency;
            self.progress[number].depth = edges.map(after).max().unwrap_or(0);
        }
        self.order.sort_by_key(|&item| self.progress[item as usize].depth);
    }

    #[inline]
    fn urgency(&self, item: usize) -> Keyed {
        Keyed::new(self.progress[item].height, item)
    }

    #[inline]
    fn release(&mut self, graph: &Graph, item: usize) {
        if self.progress[item].ready > self.now {
            return self.pending.push(Reverse(Keyed::new(self.progress[item].ready, item)));
        }
        let grows = self.room.grows(graph, item);
        let queue = 2 * graph.items[item].cost.class as usize + usize::from(grows);
        let urgency = self.urgency(item);
        self.queues[queue].push(urgency);
        self.in_use |= 1 << queue;
    }

    /// The next item. The clock moves on to its issue.
    fn choose(&mut self, graph: &Graph, model: &Model) -> usize {
        loop {
            while let Some(&Reverse(first)) = self.pending.peek()
                && first.key() <= self.now
            {
                self.pending.pop();
                self.release(graph, first.item());
            }
            let mut best = Choice::NONE;
            let mut queues = self.in_use;
            self.consider(graph, self.first_left, model, &mut best);
            while queues != 0 {
                let queue = queues.trailing_zeros() as usize;
                queues &= queues - 1;
                match self.most_urgent(queue) {
                    Some(item) if item == self.first_left => {}
                    Some(item) => self.consider(graph, item, model, &mut best),
                    None => self.in_use ^= 1 << queue,
                }
            }
            let next = self.pending.peek().map(|first| first.0.key());
            match (u32::try_from(best.delay / 2), next) {
                (Ok(start), _) if next.is_none_or(|next| start < next) => {
                    self.now = start;
                    return best.urgency.item();
                }
                (_, Some(next)) => self.now = next,
                _ => self.groups.pass_over(),
            }
        }
    }

    #[inline]
    fn most_urgent(&mut self, queue: usize) -> Option<usize> {
        loop {
            let item = self.queues[queue].peek()?.item();
            if !self.progress[item].is_done {
                return Some(item);
            }
            self.queues[queue].pop();
        }
    }

    /// Whatever can start first wins. A product in a pipe of its own wins a tie, since it leaves the
    /// wave free to go on.
    #[inline(always)]
    fn consider(&self, graph: &Graph, item: usize, model: &Model, best: &mut Choice) {
        let Cost { class, pipe, .. } = graph.items[item].cost;
        let stalls = !pipe.queues() && pipe != Pipe::None;
        let free = if stalls { self.free[pipe as usize] } else { 0 };
        let start = self.now.max(self.progress[item].ready).max(free);
        let runs_beside = class == Class::Matrix && model.timing.has_matrix_pipe;
        let (delay, urgency) = (2 * u64::from(start) + u64::from(!runs_beside), self.urgency(item));
        let is_better = delay < best.delay || delay == best.delay && urgency > best.urgency;
        if is_better
            && !self.groups.holds_back(class)
            && (item == self.first_left || self.may_go_early(graph, item, class))
        {
            *best = Choice { delay, urgency };
        }
    }

    /// What is far from its deadline must leave registers for what is not.
    #[inline]
    fn may_go_early(&self, graph: &Graph, item: usize, class: Class) -> bool {
        let pace = self.order.get(self.pace_setter).map(|&it| self.progress[it as usize].height);
        let is_early = pace.is_some_and(|pace| self.progress[item].height + LONGEST_LEAD < pace);
        let reserve = if is_early && self.has_products { RESERVE } else { Counts::default() };
        !(is_early && class == Class::LdsRead)
            && self.room.allows(graph, item, self.first_left, reserve)
    }

    fn issue(&mut self, graph: &mut Graph, item: usize, nodes: &[Node], output: &mut Vec<Node>) {
        let (mut cost, nodes) = (graph.items[item].cost, &nodes[graph.items[item].nodes.clone()]);
        if cost.excludes_products && self.free[Pipe::Matrix as usize] > self.now {
            output.extend(packed::halves(&nodes[0]));
            (cost.issue, cost.hold) = (2 * cost.issue, 2 * cost.hold);
        } else {
            nodes.iter().for_each(|node| output.push(*node));
        }
        let free = &mut self.free[cost.pipe as usize];
        let begun = if cost.pipe.queues() { self.now.max(*free) } else { self.now };
        *free = begun + cost.hold;
        self.now += cost.issue;
        for node in nodes {
            node.for_each_result(|reg| {
                reg.units().for_each(|unit| graph.usages[unit].ready = begun + cost.latency);
            });
        }

        self.groups.take(cost.class);
        self.room.take(graph, item, self.first_left);
        self.progress[item].is_done = true;
        while self.progress.get(self.first_left).is_some_and(|it| it.is_done) {
            self.first_left += 1;
        }
        while self.order.get(self.pace_setter).is_some_and(|&it| self.progress[it as usize].is_done)
        {
            self.pace_setter += 1;
        }
        for edge in graph.edges_from(item) {
            let later = &mut self.progress[edge.to as usize];
            if edge.latency > 0 {
                later.ready = later.ready.max(begun + edge.latency);
            }
            later.awaits -= 1;
            if later.awaits == 0 {
                self.release(graph, edge.to as usize);
            }
        }
    }
}
