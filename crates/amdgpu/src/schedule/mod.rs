//! Orders the instructions of each block: first for few registers, then for few stalls.
//!
//! A block is what lies between markers, parallel copies and changes of `exec`.

mod barriers;
mod carried;
mod cost;
mod graph;
mod hints;
mod latency;
mod pressure;
mod room;

use std::ops::Range;

use wavelift_isa::{Flag, Op};
use wavelift_target::Chip;

pub(crate) use barriers::sink_loads;
pub(crate) use carried::sink_carried;
pub(crate) use cost::Model;
pub(crate) use pressure::Loads;

use crate::mir::{Arg, Clauses, Counts, Function, Kind, Liveness, Node, Pressure, Test};

/// Longer blocks are cut, which keeps the time linear.
const LONGEST_BLOCK: usize = 4096;
const SHORT_BLOCK: usize = 64;
/// No order of so few nodes saves registers worth the search.
const TINY_BLOCK: usize = 12;

/// What a pass knows of a function as it stands.
#[derive(Default)]
pub(crate) struct Analysis {
    pub liveness: Liveness,
    pub pressure: Pressure,
}

impl Analysis {
    pub fn compute(&mut self, function: &Function, clauses: Clauses, chip: &Chip) {
        self.liveness.compute(function, clauses, chip);
        self.pressure.compute(function, &self.liveness);
    }
}

#[derive(Default)]
pub(crate) struct Scheduler {
    graph: graph::Graph,
    list: latency::ListScheduler,
    output: Vec<Node>,
}

impl Scheduler {
    /// Reorders the blocks that need more than `enough` registers, and says whether any changed.
    pub fn reduce_pressure(
        &mut self,
        function: &mut Function,
        analysis: &Analysis,
        enough: Counts,
        loads: Loads,
        model: &Model,
    ) -> bool {
        let (mut is_read, mut has_changed) = (vec![false; function.units.len()], false);
        self.graph.start(function, analysis);
        // The last resort must see from the first factor to the last product.
        let longest = LONGEST_BLOCK * if loads == Loads::SinkWithFactors { 16 } else { 1 };
        let mut next = 0;
        while let Some(block) = next_block(&function.nodes, &mut next, longest) {
            let peak = analysis.pressure.peak_in(block.clone());
            if block.len() <= TINY_BLOCK || !peak.exceeds(enough) {
                continue;
            }
            self.graph.build(&function.nodes, &function.units, analysis, block.clone(), model);
            let spare = enough.zip(peak, |enough, peak| (enough - peak).max(0));
            if let Some(order) = pressure::better_order(&self.graph, &mut is_read, spare, loads) {
                self.output.clear();
                for item in order {
                    let nodes = self.graph.items[item as usize].nodes.clone();
                    self.output.extend_from_slice(&function.nodes[nodes]);
                }
                function.nodes[block].copy_from_slice(&self.output);
                has_changed = true;
            }
        }
        has_changed
    }

    /// Hides latencies. No position gets more than `budget` live registers, unless it had them.
    /// [`Function::undo_rebuild`] takes it back.
    pub fn hide_latency(
        &mut self,
        function: &mut Function,
        analysis: &Analysis,
        budget: Counts,
        model: &Model,
    ) {
        self.graph.start(function, analysis);
        self.list.start();
        function.rebuild(|Function { nodes: output, units, .. }, nodes| {
            let (mut next, mut copied, mut counted, mut depth) = (0, 0, 0, 0);
            while let Some(block) = next_block(nodes, &mut next, LONGEST_BLOCK) {
                for node in &nodes[std::mem::replace(&mut counted, block.end)..block.start] {
                    depth +=
                        i32::from(node.kind == Kind::Loop) - i32::from(node.kind == Kind::Continue);
                }
                if !may_gain(&nodes[block.clone()], depth > 0) {
                    continue;
                }
                output.extend_from_slice(&nodes[copied..block.start]);
                copied = block.end;
                let room =
                    budget.zip(analysis.pressure.at[2 * block.start], |all, live| all - live);
                self.graph.build(nodes, units, analysis, block, model);
                self.list.run(&mut self.graph, nodes, room, model, output);
            }
            output.extend_from_slice(&nodes[copied..]);
        });
    }
}

/// Whether a block is worth the scheduler's time. Arithmetic that runs once stalls only briefly.
fn may_gain(block: &[Node], is_in_loop: bool) -> bool {
    let is_slow = |node: &Node| {
        let info = node.op.info();
        node.kind == Kind::Real
            && (info.matrix.is_some() || info.access.is_some() && node.dst[0] != Arg::None)
    };
    block.len() > 1 && (is_in_loop || block.len() > SHORT_BLOCK || block.iter().any(is_slow))
}

/// Whether nothing may move across `node`.
#[inline]
fn ends_block(node: &Node) -> bool {
    match node.kind {
        Kind::Real => {
            node.dst[0] == Arg::EXEC
                || node.is_pinned && node.op.info().access.is_none()
                || matches!(node.op, Op::STrap | Op::SSleep | Op::SEndpgm)
        }
        kind => kind.is_marker() || kind.is_edge(),
    }
}

/// The first block from `next` on that is not empty. What prepares its branch stays outside it.
fn next_block(nodes: &[Node], next: &mut usize, longest: usize) -> Option<Range<usize>> {
    while *next < nodes.len() {
        let (start, mut end) = (*next, *next);
        while end < nodes.len() && !ends_block(&nodes[end]) && end - start < longest {
            end = run_end(nodes, end);
        }
        let closer = nodes.get(end).filter(|node| ends_block(node));
        *next = end + usize::from(closer.is_some());
        if closer.is_some_and(Node::reads_scc) {
            let writer = nodes[start..end].iter().rposition(|node| node.kind != Kind::Copy);
            end = start + writer.unwrap_or(0);
        } else if closer.is_some_and(|node| node.kind == Kind::If(Test::Divergent)) {
            end -= usize::from(end > start && nodes[end - 1].src[0] == Arg::EXEC);
        }
        if start < end {
            return Some(start..end);
        }
    }
    None
}

/// The end of the nodes that move together with the one at `start`: the readers of its `scc`,
/// for the program counter the addition of a distance, or a copy that may join it in one move.
#[inline(always)]
fn run_end(nodes: &[Node], start: usize) -> usize {
    match &nodes[start] {
        Node { kind: Kind::Copy, .. } | Node { op: Op::SGetpcB64, .. } => {
            long_run_end(nodes, start)
        }
        node if node.op.has(Flag::WritesScc) => long_run_end(nodes, start),
        _ => start + 1,
    }
}

fn long_run_end(nodes: &[Node], start: usize) -> usize {
    let mut end = start + 1;
    if let [low, high, ..] = &nodes[start..]
        && [low.kind, high.kind] == [Kind::Copy; 2]
    {
        let next = low.dst[0].reg().filter(|reg| reg.width == 1).map(|reg| reg.part(1));
        return end + usize::from(next == high.dst[0].reg());
    } else if nodes[start].op == Op::SGetpcB64 {
        end += nodes[end..].iter().position(|node| node.op == Op::SAddU32).map_or(0, |at| at + 1);
    } else if !nodes[start].op.has(Flag::WritesScc) {
        return end;
    }
    loop {
        let copies = nodes[end..].iter().take_while(|node| node.kind == Kind::Copy).count();
        if !nodes.get(end + copies).is_some_and(|node| node.op.has(Flag::ReadsScc)) {
            return end;
        }
        end += copies + 1;
    }
}
