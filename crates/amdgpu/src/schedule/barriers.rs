//! Moves loads below a barrier that would wait for them, so that they overlap the work after it.
//!
//! A release waits for earlier loads, lest another wave overwrite what they read. But if every wave
//! is at the same barrier, and none writes to global memory before the next such barrier, then that
//! one protects the loads just as well.

use std::ops::Range;

use wavelift_isa::{Flag, Format, Op};

use super::{LONGEST_BLOCK, next_block};
use crate::mir::{Drain, Function, Kind, Memory, Node, Reg};

/// How far before a barrier loads are looked for.
const REACH: usize = 256;

/// Says whether anything moved.
pub(crate) fn sink_loads(function: &mut Function) -> bool {
    let (mut next, mut has_changed) = (0, false);
    while function.barriers_align
        && let Some(block) = next_block(&function.nodes, &mut next, LONGEST_BLOCK)
    {
        let nodes = &mut function.nodes[block];
        let barriers = waiting_barriers(nodes);
        for (barrier, next) in barriers.iter().zip(barriers.iter().skip(1)).rev() {
            if !nodes[barrier.end..next.start].iter().any(orders_global_memory) {
                has_changed |= sink_past(&mut nodes[..barrier.end], barrier.start);
            }
        }
    }
    has_changed
}

fn orders_global_memory(node: &Node) -> bool {
    matches!(node.kind, Kind::Real | Kind::Drain(_))
        && !node.is_removable()
        && node.op != Op::SSetprio
        && node.memory != Memory::LDS
}

/// The barriers that wait for every access, each with the fences around it.
fn waiting_barriers(nodes: &[Node]) -> Vec<Range<usize>> {
    let ends = |node: &Node| matches!(node.op, Op::SBarrier | Op::SBarrierWait);
    let is_part = |node: &Node| {
        matches!(node.kind, Kind::Drain(_))
            || node.op.has(Flag::CacheControl)
            || node.op == Op::SBarrierSignal
            || ends(node)
    };
    let (mut start, mut barriers) = (0, Vec::new());
    for run in nodes.chunk_by(|a, b| is_part(a) == is_part(b)) {
        let arrives = |node: &Node| matches!(node.op, Op::SBarrier | Op::SBarrierSignal);
        if let Some(arrival) = run.iter().position(arrives)
            && run[..arrival].iter().any(|node| node.kind == Kind::Drain(Drain::All))
            && run[arrival..].iter().any(ends)
        {
            barriers.push(start..start + run.len());
        }
        start += run.len();
    }
    barriers
}

/// Moves to the end of `nodes` the loads that nothing holds back, from before node `barrier`.
fn sink_past(nodes: &mut [Node], barrier: usize) -> bool {
    let (mut end, mut read) = (nodes.len(), Vec::<Reg>::new());
    for i in (barrier.saturating_sub(REACH)..barrier).rev() {
        let node = nodes[i];
        if orders_global_memory(&node) || matches!(node.kind, Kind::KeepOrder(_)) {
            break;
        }
        let meets =
            |a: Reg, b: &Reg| a.units().start < b.units().end && b.first.index() < a.units().end;
        if matches!(node.op.format(), Format::Global | Format::Buffer)
            && node.is_removable()
            && !node.results().any(|result| read.iter().any(|source| meets(result, source)))
        {
            nodes[i..end].rotate_left(1);
            end -= 1;
        } else {
            read.extend(node.sources());
        }
    }
    end < nodes.len()
}
