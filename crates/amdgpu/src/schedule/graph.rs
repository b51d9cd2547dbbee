//! The dependences among the nodes of one block. Every edge leads forward.

use std::ops::Range;

use wavelift_isa::{Flag, Op};

use super::cost::{Class, Cost, Model, Pipe};
use super::{Analysis, run_end};
use crate::mir::{
    Bank, Copies, CopyClasses, Counts, Cursor, Drain, Function, Kind, Memory, Node, Reg,
};

pub(super) const NONE: u32 = u32::MAX;

/// Nodes that move together.
pub(super) struct Item {
    pub nodes: Range<usize>,
    pub cost: Cost,
    /// Its parts of [`Graph::reads`] and [`Graph::writes`].
    pub reads: Range<usize>,
    pub writes: Range<usize>,
    /// Its part of [`Graph::edges`]: those that lead to it.
    pub edges: Range<usize>,
    /// The first of the edges that leave it.
    pub first_out: u32,
    /// When the results of earlier blocks that it reads are there.
    pub earliest: u32,
    /// Its results that something reads.
    pub makes: Counts,
    /// It starts a new accumulator, which cannot have the registers of the factors.
    pub overlaps_sources: bool,
}

pub(super) struct Edge {
    pub from: u32,
    pub to: u32,
    pub latency: u32,
    pub next_out: u32,
}

/// What the current block does with a unit.
#[derive(Clone, Copy)]
pub(super) struct Usage {
    pub bank: Bank,
    pub is_live_out: bool,
    /// The first unit of its group.
    pub group: u32,
    last_reader: u32,
    writer: u32,
    /// The last of its links in [`Graph::links`], if a loop carries it.
    phi_readers: u32,
    block: u32,
    /// The value of a loop that it becomes. For that value, itself.
    phi: u32,
    /// When it was made, on the scheduler's clock.
    pub ready: u32,
}

/// Something that nodes contend for: an alias class, or a kind of instruction that a hint orders.
#[derive(Clone, Copy)]
struct Resource {
    owner: u32,
    /// The last link of the items that have used it since.
    users: u32,
}

/// The resource after the alias classes: the vector loads that are in flight.
const IN_FLIGHT: u64 = 1 << 32;
/// What copies write in LDS.
const STAGED: u64 = IN_FLIGHT << 1;
/// `m0`, and the order of copies among themselves and their marks.
const COPY_ORDER: u64 = IN_FLIGHT << 2;

fn class_bit(class: Class) -> u64 {
    COPY_ORDER << (1 + class as u32)
}

#[derive(Default)]
pub(super) struct Graph {
    pub items: Vec<Item>,
    pub edges: Vec<Edge>,
    /// The units that items read, and those that they write and something reads.
    pub reads: Vec<u32>,
    pub writes: Vec<u32>,
    pub usages: Vec<Usage>,
    /// Lists of items: each entry has one, and the entry before.
    links: Vec<(u32, u32)>,
    resources: Vec<Resource>,
    /// The resources that can order anything in this function.
    in_use: u64,
    cursor: Cursor,
    block: u32,
}

impl Graph {
    pub fn start(&mut self, function: &Function, analysis: &Analysis) {
        self.cursor.start(&analysis.liveness);
        self.block = 0;
        // What has every class is ordered by any one of them.
        let classes = function.nodes.iter().map(|node| node.memory).filter(|&it| it != Memory::ALL);
        let named = classes.fold(Memory::LDS.and(Memory::UNKNOWN), Memory::and);
        self.in_use = u64::from(named.0) | !(IN_FLIGHT - 1);
        self.usages.clear();
        self.usages.extend(function.units.iter().map(|unit| Usage {
            bank: unit.group.bank,
            is_live_out: false,
            last_reader: NONE,
            group: unit.group.first.0,
            writer: NONE,
            phi_readers: NONE,
            block: 0,
            phi: NONE,
            ready: 0,
        }));
        for carry in function.nodes.iter().filter(|node| node.kind == Kind::Carry) {
            for each in function.moves(carry) {
                let Some(from) = each.from.reg() else { continue };
                self.usages[each.to.first.index()].phi = each.to.first.0;
                let next = &mut self.usages[from.first.index()].phi;
                *next = if *next == NONE { each.to.first.0 } else { *next };
            }
        }
    }

    pub fn build(
        &mut self,
        function: &Function,
        analysis: &Analysis,
        block: Range<usize>,
        model: &Model,
    ) {
        self.block += 1;
        self.items.clear();
        self.edges.clear();
        self.reads.clear();
        self.writes.clear();
        self.links.clear();
        self.resources.clear();
        self.resources.resize(35 + Class::ALL.len(), Resource { owner: NONE, users: NONE });
        let nodes = &function.nodes[..block.end];
        let is_hint =
            |node: &Node| matches!(node.kind, Kind::KeepOrder(_)) || node.op == Op::SSetprio;
        let has_hints = nodes[block.start..].iter().any(is_hint);
        let mut start = block.start;
        while start < block.end {
            let run = start..run_end(nodes, start);
            start = run.end;
            let mut cost = model.cost(&nodes[run.end - 1]);
            cost.issue += (run.len() as u32 - 1) * model.timing.issue;
            let (reads, edges) = (self.reads.len(), self.edges.len());
            self.items.push(Item {
                nodes: run.clone(),
                cost,
                reads: reads..reads,
                writes: 0..0,
                edges: edges..edges,
                first_out: NONE,
                earliest: 0,
                makes: Counts::default(),
                overlaps_sources: cost.class == Class::Matrix
                    && nodes[run.start].src[2].reg().is_none(),
            });
            for node in &nodes[run] {
                self.add_operands(node, analysis, 2 * block.end as u32, model);
                self.add_effects(node, has_hints);
            }
            let item = self.items.last_mut().expect("it was just pushed");
            (item.reads.end, item.edges.end) = (self.reads.len(), self.edges.len());
        }
        for item in &mut self.items {
            item.writes.start = self.writes.len();
            for unit in
                nodes[item.nodes.clone()].iter().flat_map(Node::results).flat_map(Reg::units)
            {
                let Usage { bank, last_reader, is_live_out, .. } = self.usages[unit];
                if last_reader != NONE || is_live_out {
                    item.makes.add(bank, 1);
                    self.writes.push(unit as u32);
                }
            }
            item.writes.end = self.writes.len();
        }
    }

    /// The units that `item` reads and that do not outlive the block.
    #[inline]
    pub fn dying(&self, item: usize) -> impl Iterator<Item = (Bank, usize)> {
        self.reads[self.items[item].reads.clone()].iter().filter_map(|&unit| {
            let usage = &self.usages[unit as usize];
            (!usage.is_live_out).then_some((usage.bank, unit as usize))
        })
    }

    /// The first units of the groups that `item` writes to.
    #[inline]
    pub fn born(&self, item: usize) -> impl Iterator<Item = (Bank, usize)> {
        let usage = |unit: u32| &self.usages[unit as usize];
        let writes = &self.writes[self.items[item].writes.clone()];
        let groups = writes.chunk_by(move |&a, &b| usage(a).group == usage(b).group);
        groups.map(move |units| (usage(units[0]).bank, usage(units[0]).group as usize))
    }

    /// The edges that leave `item`.
    #[inline]
    pub fn edges_from(&self, item: usize) -> impl Iterator<Item = &Edge> {
        let edge = |index: u32| self.edges.get(index as usize);
        std::iter::successors(edge(self.items[item].first_out), move |it| edge(it.next_out))
    }

    #[inline]
    fn usage(&mut self, unit: usize, analysis: &Analysis, end: u32) -> &mut Usage {
        let usage = &mut self.usages[unit];
        if usage.block != self.block {
            let is_live_out = self.cursor.is_live(unit, end, &analysis.liveness);
            let (block, writer, phi_readers) = (self.block, NONE, NONE);
            *usage = Usage { block, is_live_out, last_reader: NONE, writer, phi_readers, ..*usage };
        }
        usage
    }

    #[inline]
    fn add_operands(&mut self, node: &Node, analysis: &Analysis, end: u32, model: &Model) {
        let this = self.items.len() - 1;
        for (i, source) in node.src.iter().enumerate() {
            let Some(reg) = source.reg() else { continue };
            let mut last_writer = NONE;
            for unit in reg.units() {
                let links = self.links.len() as u32;
                let usage = self.usage(unit, analysis, end);
                // An item lists each unit once.
                let is_new = usage.last_reader != this as u32;
                usage.last_reader = this as u32;
                let Usage { writer, ready, phi, phi_readers, .. } = *usage;
                if phi == unit as u32 {
                    usage.phi_readers = links;
                    self.links.push((this as u32, phi_readers));
                }
                self.reads.extend(is_new.then_some(unit as u32));
                if writer == NONE {
                    self.items[this].earliest = self.items[this].earliest.max(ready);
                } else if writer != std::mem::replace(&mut last_writer, writer) {
                    let [from, to] = [writer as usize, this].map(|item| &self.items[item].cost);
                    self.link(
                        writer,
                        model.distance(from, to, reg.bank, node.tied == Some(i as u8)),
                    );
                }
            }
        }
        for unit in node.results().flat_map(Reg::units) {
            let usage = self.usage(unit, analysis, end);
            usage.writer = this as u32;
            // The next value of a loop can have the register of this one only once that is dead.
            let phi = usage.phi as usize;
            if let Some(old) = self.usages.get(phi).filter(|old| old.block == self.block) {
                self.link_all(old.phi_readers, |_| 0);
                self.usages[phi].phi_readers = NONE;
            }
        }
    }

    #[inline]
    fn add_effects(&mut self, node: &Node, has_hints: bool) {
        let Cost { class, pipe, .. } = self.items[self.items.len() - 1].cost;
        let memory = u64::from(node.memory.0);
        // What it must follow, what must follow it, and what it takes over.
        let own_class = if has_hints { class_bit(class) } else { 0 };
        let (mut follows, mut uses, mut owns) = (own_class, own_class, 0);
        // What may sink below it, but not rise above it.
        let (mut holds_back, mut awaited) = (0, [Pipe::None; 2]);
        match node.kind {
            Kind::Copy | Kind::Group(_) => {}
            Kind::KeepOrder(mask) => {
                let held = Class::ALL.into_iter().filter(|class| !class.is_in(mask));
                owns = held.map(class_bit).sum();
            }
            Kind::Drain(Drain::Nothing | Drain::Scalars) => owns = memory,
            Kind::Drain(Drain::Copies(Copies::Mark | Copies::Counted(_))) => owns = COPY_ORDER,
            // What it waits for is mostly from an earlier iteration, so no latency is known.
            Kind::Drain(Drain::Copies(_)) => owns = memory | COPY_ORDER,
            Kind::Drain(Drain::Loads(_)) => {
                (owns, awaited) = (memory | IN_FLIGHT | COPY_ORDER, [Pipe::Lds, Pipe::Memory])
            }
            Kind::Drain(Drain::Lds) => (owns, awaited[0]) = (memory, Pipe::Lds),
            Kind::Drain(_) => (owns, awaited) = (memory | IN_FLIGHT, [Pipe::Lds, Pipe::Memory]),
            // A priority is meant for the products.
            _ if node.op == Op::SSetprio => {
                owns = class_bit(Class::Matrix) | class_bit(Class::Control);
            }
            _ if matches!(node.op, Op::SBarrier | Op::SBarrierSignal | Op::SBarrierWait) => {
                (owns, holds_back) = (memory, u64::from(!node.memory.0));
            }
            // To stores and fences it is a load, of LDS too.
            _ if node.op.has(Flag::ToLds) => {
                (follows, uses, owns) = (follows | memory, uses | memory, STAGED | COPY_ORDER);
            }
            _ if node.sets_m0() => owns = COPY_ORDER,
            _ if !node.is_removable() => owns = memory,
            _ if node.op.info().access.is_some() => {
                uses |= memory;
                follows |= if node.precedes_writes { 0 } else { memory };
            }
            _ => {}
        }
        if node.copies != CopyClasses::NONE {
            (follows, uses) = (follows | STAGED, uses | STAGED);
        }
        if pipe == Pipe::Memory {
            (follows, uses) = (follows | IN_FLIGHT, uses | IN_FLIGHT);
        }
        let this = self.items.len() as u32 - 1;
        let latency = |cost: &Cost| match cost.pipe {
            pipe if pipe.queues() && awaited.contains(&pipe) => cost.latency,
            Pipe::None if owns & STAGED != 0 && cost.class == Class::Scalar => cost.latency,
            _ => 0,
        };
        let mut left = (follows | uses | owns | holds_back) & self.in_use;
        while left != 0 {
            let (index, bit) = (left.trailing_zeros() as usize, left & left.wrapping_neg());
            left ^= bit;
            let Resource { owner, users } = self.resources[index];
            if owner != NONE && (follows | owns | holds_back) & bit != 0 {
                self.link(owner, latency(&self.items[owner as usize].cost));
            }
            if owns & bit != 0 {
                self.link_all(users, latency);
                self.resources[index] = Resource { owner: this, users: NONE };
            } else if holds_back & bit != 0 {
                self.resources[index].owner = this;
            } else if uses & bit != 0 {
                self.resources[index].users = self.links.len() as u32;
                self.links.push((this, users));
            }
        }
    }

    fn link_all(&mut self, mut list: u32, latency: impl Fn(&Cost) -> u32) {
        while let Some(&(item, before)) = self.links.get(list as usize) {
            self.link(item, latency(&self.items[item as usize].cost));
            list = before;
        }
    }

    /// Adds an edge to the last item.
    #[inline]
    fn link(&mut self, from: u32, latency: u32) {
        let to = self.items.len() as u32 - 1;
        let next_out = self.items[from as usize].first_out;
        match self.edges.get_mut(next_out as usize) {
            _ if from == to => {}
            Some(known) if known.to == to => known.latency = known.latency.max(latency),
            _ => {
                self.items[from as usize].first_out = self.edges.len() as u32;
                self.edges.push(Edge { from, to, latency, next_out });
            }
        }
    }
}
