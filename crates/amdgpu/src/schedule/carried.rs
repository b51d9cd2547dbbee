//! Moves the next value of a loop below the last reader of the current one, so that the two can
//! share a register. The schedulers keep that order.

use wavelift_isa::Flag;

use super::{ends_block, run_end};
use crate::mir::{Function, Kind, Node, Reg};

#[derive(Clone, Copy, Default)]
struct Places {
    written: usize,
    first_read: Option<usize>,
    last_read: usize,
}

/// Says whether anything moved.
pub(crate) fn sink_carried(function: &mut Function) -> bool {
    if function.nodes.iter().all(|node| node.kind != Kind::Carry) {
        return false;
    }
    let nodes = &function.nodes;
    let mut places = vec![Places::default(); function.units.len()];
    // For each node, the start of its block. For each that moves, the node that it then follows.
    let (mut blocks, mut sunk) = (Vec::with_capacity(nodes.len()), Vec::new());
    for (i, node) in nodes.iter().enumerate() {
        blocks.push(blocks.last().copied().filter(|_| !ends_block(node)).unwrap_or(i));
        for each in function.moves(node).iter().filter(|_| node.kind == Kind::Carry) {
            let Some(next) = each.from.reg().map(|reg| places[reg.first.index()]) else { continue };
            let (writer, reader) = (next.written, places[each.to.first.index()].last_read);
            if writer < reader
                && blocks[writer] == blocks[reader]
                && next.first_read.is_none_or(|read| read > reader)
                && can_sink(nodes, writer)
                && !holds_scc(&nodes[reader + 1..])
            {
                sunk.push((reader, writer));
            }
        }
        for unit in function.reads(node).flat_map(Reg::units) {
            places[unit].first_read.get_or_insert(i);
            places[unit].last_read = i;
        }
        node.results().flat_map(Reg::units).for_each(|unit| places[unit].written = i);
    }
    if sunk.is_empty() {
        return false;
    }
    let mut keys: Vec<(usize, bool, usize)> = (0..nodes.len()).map(|i| (i, false, i)).collect();
    sunk.into_iter().for_each(|(reader, writer)| keys[writer] = (reader, true, writer));
    keys.sort();
    function.nodes = keys.into_iter().map(|(.., i)| nodes[i]).collect();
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
