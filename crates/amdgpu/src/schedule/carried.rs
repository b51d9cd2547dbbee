//! Moves the next value of a loop below the last reader of the current one, so that the two can
//! share a register. The schedulers keep that order.

use wavelift_isa::Flag;

use super::{ends_block, run_end};
use crate::mir::{Function, Kind, Node};

#[derive(Clone, Copy, Default)]
struct Places {
    written: u32,
    /// Or 0, since nothing in a loop is the first node.
    first_read: u32,
    last_read: u32,
}

/// Says whether anything moved.
pub(crate) fn sink_carried(function: &mut Function) -> bool {
    if function.nodes.iter().all(|node| node.kind != Kind::Carry) {
        return false;
    }
    let nodes = &function.nodes;
    let mut places = vec![Places::default(); function.units.len()];
    // For each node in a loop, the start of its block. For each that moves, its new place.
    let (mut blocks, mut sunk) = (vec![0; nodes.len()], Vec::new());
    let (mut block, mut depth) = (0, 0);
    for (node, i) in nodes.iter().zip(0..) {
        depth += i32::from(node.kind == Kind::Loop) - i32::from(node.kind == Kind::Continue);
        if depth == 0 {
            continue;
        }
        block = if ends_block(node) { i } else { block };
        blocks[i as usize] = block;
        for each in if node.kind == Kind::Carry { function.moves(node) } else { &[] } {
            let Some(next) = each.from.reg().map(|reg| places[reg.first.index()]) else { continue };
            let [writer, reader, first_read] =
                [next.written, places[each.to.first.index()].last_read, next.first_read]
                    .map(|node| node as usize);
            if writer < reader
                && blocks[writer] == blocks[reader]
                && (first_read == 0 || first_read > reader)
                && can_sink(nodes, writer)
                && !holds_scc(&nodes[reader + 1..])
            {
                sunk.push((writer, reader as u32 + 1));
            }
        }
        function.for_each_read(node, |unit| {
            let Places { first_read, last_read, .. } = &mut places[unit];
            (*first_read, *last_read) = (if *first_read == 0 { i } else { *first_read }, i);
        });
        node.for_each_result(|reg| reg.units().for_each(|unit| places[unit].written = i));
    }
    if sunk.is_empty() {
        return false;
    }
    let mut new_places: Vec<u32> = (0..nodes.len() as u32).collect();
    sunk.into_iter().for_each(|(writer, place)| new_places[writer] = place);
    function.move_nodes(&new_places);
    true
}

/// Whether node `i` only computes one dword, and has no part in a use of `scc`.
fn can_sink(nodes: &[Node], i: usize) -> bool {
    let node = &nodes[i];
    node.is_removable()
        && !ends_block(node)
        && node.op.info().access.is_none()
        && node.results().map(|reg| reg.width).eq([1])
        && !node.op.has(Flag::ReadsScc)
        && run_end(nodes, i) == i + 1
        && !holds_scc(&nodes[i + 1..])
}

fn holds_scc(following: &[Node]) -> bool {
    following.iter().find(|node| node.kind != Kind::Copy).is_some_and(Node::reads_scc)
}
