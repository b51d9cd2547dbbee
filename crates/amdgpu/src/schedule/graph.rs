//! The dependences among the nodes of one block. Every edge leads forward.

use std::ops::Range;

use wavelift_isa::{Flag, Op};

use super::cost::{Class, Cost, Model, Pipe};
use super::{Analysis, run_end};
use crate::mir::{
    Arg, Bank, Copies, CopyClasses, Counts, Drain, Function, Kind, Memory, Node, Reg, Span,
    UnitInfo,
};

pub(super) const NONE: u32 = u32::MAX;

/// Nodes that move together.
pub(super) struct Item {
    pub nodes: Range<usize>,
    pub cost: Cost,
    /// Its parts of [`Graph::deaths`] and [`Graph::births`].
    deaths: Range<usize>,
    births: Range<usize>,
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

/// A read of a unit that does not outlive the block.
#[derive(Clone, Copy)]
pub(super) struct Death {
    pub unit: u32,
    pub bank: Bank,
}

/// A write to some units of one group, each of which something reads.
#[derive(Clone, Copy)]
pub(super) struct Birth {
    /// The first unit of the group.
    pub group: u32,
    pub count: u16,
    pub bank: Bank,
}

/// What the current block does with a unit.
#[derive(Clone, Copy)]
pub(super) struct Usage {
    is_live_out: bool,
    /// The first of its spans that may reach the current block's end.
    span: u32,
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

impl Usage {
    /// Forgets what earlier blocks did with the unit. This block ends at position `end`.
    #[inline(always)]
    fn enter(&mut self, block: u32, end: u32, spans: &[Span]) {
        if self.block == block {
            return;
        }
        (self.block, self.is_live_out) = (block, false);
        (self.last_reader, self.writer, self.phi_readers) = (NONE, NONE, NONE);
        while let Some(span) = spans.get(self.span as usize) {
            if end < span.end {
                self.is_live_out = span.start <= end;
                break;
            }
            self.span = span.next;
        }
    }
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

fn is_hint(node: &Node) -> bool {
    matches!(node.kind, Kind::KeepOrder(_)) || node.op == Op::SSetprio
}

fn class_bit(class: Class) -> u64 {
    COPY_ORDER << (1 + class as u32)
}

#[derive(Default)]
pub(super) struct Graph {
    pub items: Vec<Item>,
    pub edges: Vec<Edge>,
    pub deaths: Vec<Death>,
    pub births: Vec<Birth>,
    pub usages: Vec<Usage>,
    /// Lists of items: each entry has one, and the entry before.
    links: Vec<(u32, u32)>,
    resources: Vec<Resource>,
    /// The resources that can order anything in this function.
    in_use: u64,
    /// Whether any block of this function has one.
    pub may_have_hints: bool,
    block: u32,
}

impl Graph {
    pub fn start(&mut self, function: &Function, analysis: &Analysis) {
        self.block = 0;
        self.usages.clear();
        self.usages.extend(analysis.liveness.first.iter().map(|&span| Usage {
            span,
            is_live_out: false,
            last_reader: NONE,
            writer: NONE,
            phi_readers: NONE,
            block: 0,
            phi: NONE,
            ready: 0,
        }));
        // What has every class is ordered by any one of them.
        let mut named = Memory::LDS.and(Memory::UNKNOWN);
        self.may_have_hints = false;
        for node in &function.nodes {
            if node.memory != Memory::ALL {
                named = named.and(node.memory);
            }
            self.may_have_hints |= is_hint(node) || matches!(node.kind, Kind::Group(_));
            for each in if node.kind == Kind::Carry { function.moves(node) } else { &[] } {
                let Some(from) = each.from.reg() else { continue };
                self.usages[each.to.first.index()].phi = each.to.first.0;
                let next = &mut self.usages[from.first.index()].phi;
                *next = if *next == NONE { each.to.first.0 } else { *next };
            }
        }
        self.in_use = u64::from(named.0) | !(IN_FLIGHT - 1);
    }

    pub fn build(
        &mut self,
        nodes: &[Node],
        units: &[UnitInfo],
        analysis: &Analysis,
        block: Range<usize>,
        model: &Model,
    ) {
        self.block += 1;
        self.items.clear();
        self.edges.clear();
        self.deaths.clear();
        self.births.clear();
        self.links.clear();
        self.resources.clear();
        self.resources.resize(35 + Class::ALL.len(), Resource { owner: NONE, users: NONE });
        let nodes = &nodes[..block.end];
        let has_hints = self.may_have_hints && nodes[block.start..].iter().any(is_hint);
        let mut start = block.start;
        while start < block.end {
            let run = start..run_end(nodes, start);
            start = run.end;
            let mut cost = model.cost(&nodes[run.end - 1]);
            cost.issue += (run.len() as u32 - 1) * model.timing.issue;
            let (deaths, edges) = (self.deaths.len(), self.edges.len());
            self.items.push(Item {
                nodes: run.clone(),
                cost,
                deaths: deaths..deaths,
                births: 0..0,
                edges: edges..edges,
                first_out: NONE,
                earliest: 0,
                makes: Counts::default(),
                overlaps_sources: cost.class == Class::Matrix
                    && nodes[run.start].src[2].reg().is_none(),
            });
            for node in &nodes[run] {
                self.add_operands(
                    node,
                    &cost,
                    &analysis.liveness.spans,
                    2 * block.end as u32,
                    model,
                );
                let only_computes = node.is_removable()
                    && node.op.info().access.is_none()
                    && node.copies == CopyClasses::NONE
                    && cost.pipe != Pipe::Memory;
                if has_hints || !only_computes {
                    self.add_effects(node, has_hints);
                }
            }
            let item = self.items.last_mut().expect("it was just pushed");
            (item.deaths.end, item.edges.end) = (self.deaths.len(), self.edges.len());
        }
        self.find_births(nodes, units);
    }

    fn find_births(&mut self, nodes: &[Node], units: &[UnitInfo]) {
        let Graph { items, births, usages, .. } = self;
        for item in items {
            let (start, own) = (births.len(), &nodes[item.nodes.clone()]);
            let mut add = |reg @ Reg { bank, .. }: Reg| {
                let is_read = |it: &Usage| it.last_reader != NONE || it.is_live_out;
                let mut count = 0;
                reg.units().for_each(|unit| count += u16::from(is_read(&usages[unit])));
                let group = units[reg.first.index()].group.first.0;
                item.makes.add(bank, count.into());
                match births[start..].last_mut() {
                    _ if count == 0 => {}
                    Some(last) if last.group == group => last.count += count,
                    _ => births.push(Birth { group, count, bank }),
                }
            };
            for node in own {
                node.for_each_result(&mut add);
            }
            item.births = start..births.len();
        }
    }

    #[inline]
    pub fn deaths_of(&self, item: &Item) -> &[Death] {
        &self.deaths[item.deaths.clone()]
    }

    #[inline]
    pub fn births_of(&self, item: &Item) -> &[Birth] {
        &self.births[item.births.clone()]
    }

    /// The edges that leave `item`.
    #[inline]
    pub fn edges_from(&self, item: usize) -> impl Iterator<Item = &Edge> {
        let mut next = self.items[item].first_out;
        std::iter::from_fn(move || self.edges.get(next as usize).inspect(|it| next = it.next_out))
    }

    #[inline]
    fn add_operands(&mut self, node: &Node, cost: &Cost, spans: &[Span], end: u32, model: &Model) {
        let Graph { items, edges, deaths, usages, links, block, .. } = self;
        let (items, usages, block) = (&mut items[..], &mut usages[..], *block);
        let (this, mut earliest) = (items.len() as u32 - 1, 0);
        for (i, source) in node.used_sources().iter().enumerate() {
            let Arg::Reg(reg @ Reg { bank, .. }) = *source else { continue };
            let mut last_writer = NONE;
            for index in reg.units() {
                let (usage, unit) = (&mut usages[index], index as u32);
                usage.enter(block, end, spans);
                // An item lists each unit once.
                if std::mem::replace(&mut usage.last_reader, this) != this && !usage.is_live_out {
                    deaths.push(Death { unit, bank });
                }
                if usage.phi == unit {
                    let earlier = std::mem::replace(&mut usage.phi_readers, links.len() as u32);
                    links.push((this, earlier));
                }
                if usage.writer == NONE {
                    earliest = usage.ready.max(earliest);
                } else if usage.writer != std::mem::replace(&mut last_writer, usage.writer) {
                    let from = &items[last_writer as usize].cost;
                    let latency = model.distance(from, cost, bank, node.tied == Some(i as u8));
                    link(items, edges, last_writer, latency);
                }
            }
        }
        items[this as usize].earliest = items[this as usize].earliest.max(earliest);
        for reg in node.results() {
            for unit in reg.units() {
                let usage = &mut usages[unit];
                usage.enter(block, end, spans);
                usage.writer = this;
                // The next value of a loop can have the register of this one only once that is dead.
                let phi = usage.phi as usize;
                if let Some(old) = usages.get_mut(phi).filter(|old| old.block == block) {
                    let readers = std::mem::replace(&mut old.phi_readers, NONE);
                    listed(links, readers).for_each(|reader| link(items, edges, reader, 0));
                }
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
        let mut follow = |item: u32| {
            let latency = latency(&self.items[item as usize].cost);
            link(&mut self.items, &mut self.edges, item, latency);
        };
        let mut left = (follows | uses | owns | holds_back) & self.in_use;
        while left != 0 {
            let (index, bit) = (left.trailing_zeros() as usize, left & left.wrapping_neg());
            left ^= bit;
            let Resource { owner, users } = self.resources[index];
            if owner != NONE && (follows | owns | holds_back) & bit != 0 {
                follow(owner);
            }
            if owns & bit != 0 {
                listed(&self.links, users).for_each(&mut follow);
                self.resources[index] = Resource { owner: this, users: NONE };
            } else if holds_back & bit != 0 {
                self.resources[index].owner = this;
            } else if uses & bit != 0 {
                self.resources[index].users = self.links.len() as u32;
                self.links.push((this, users));
            }
        }
    }
}

/// The items of the list that ends with the entry `last`, from there back.
#[inline]
fn listed(links: &[(u32, u32)], mut last: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let item;
        (item, last) = *links.get(last as usize)?;
        Some(item)
    })
}

/// Adds an edge to the last item.
#[inline(always)]
fn link(items: &mut [Item], edges: &mut Vec<Edge>, from: u32, latency: u32) {
    let (to, count) = (items.len() as u32 - 1, edges.len() as u32);
    let first_out = &mut items[from as usize].first_out;
    match edges.get_mut(*first_out as usize) {
        _ if from == to => {}
        Some(known) if known.to == to => known.latency = known.latency.max(latency),
        _ => edges.push(Edge { from, to, latency, next_out: std::mem::replace(first_out, count) }),
    }
}
