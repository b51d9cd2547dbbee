//! The loops of a graph where each has one entry, from the inside out and in nearly linear time.
//!
//! A loop that has been found is merged into its entry, which then stands for it in the graph around.

use super::forest::{Cycle, Node, NodeId, common_dominator};

/// The nodes and the roots of a graph, if it is reducible.
pub(super) fn find_loops(
    successors: &[Vec<usize>],
    predecessors: &[Vec<usize>],
) -> Option<(Vec<Node>, Vec<NodeId>)> {
    let count = successors.len();
    let mut search = Search {
        nodes: (0..count).map(|block| Node::new(block, None)).collect(),
        predecessors,
        merged_into: (0..count).collect(),
        node_of: (0..count).collect(),
        exits: successors.iter().map(Vec::len).collect(),
        dominators: vec![None; count],
        is_taken: vec![false; count],
    };
    for entry in (1..count).rev() {
        let back_edges = predecessors[entry].iter().filter(|&&source| source >= entry).count();
        if back_edges > 0 {
            let members = search.members_of_loop(entry)?;
            let exits = search.merge(entry, &members)? - back_edges;
            (search.exits[entry], search.node_of[entry]) = (exits, search.nodes.len());
            search.nodes.push(Node::new(entry, Some(Cycle::new(vec![entry], exits))));
        }
    }
    let outermost: Vec<usize> = (1..count).filter(|&block| !search.is_taken[block]).collect();
    search.merge(0, &outermost)?;
    Some((search.nodes, vec![0]))
}

/// The lists but `nodes` go by block. A block that stands for a loop has that loop's node and exits.
struct Search<'a> {
    nodes: Vec<Node>,
    predecessors: &'a [Vec<usize>],
    merged_into: Vec<usize>,
    node_of: Vec<NodeId>,
    exits: Vec<usize>,
    dominators: Vec<Option<usize>>,
    /// Whether it is known to be in a loop, other than as its entry.
    is_taken: Vec<bool>,
}

impl Search<'_> {
    /// The entry of the outermost loop that has been found around a block, or else that block.
    fn outermost(&mut self, mut block: usize) -> usize {
        while self.merged_into[block] != block {
            self.merged_into[block] = self.merged_into[self.merged_into[block]];
            block = self.merged_into[block];
        }
        block
    }

    /// What leads back to `entry`, in order, unless some of that can be reached without passing it.
    fn members_of_loop(&mut self, entry: usize) -> Option<Vec<usize>> {
        let (mut members, mut pending) = (Vec::new(), self.predecessors[entry].clone());
        pending.retain(|&source| source > entry);
        while let Some(block) = pending.pop() {
            let member = Some(self.outermost(block)).filter(|&member| member >= entry)?;
            if member != entry && !std::mem::replace(&mut self.is_taken[member], true) {
                members.push(member);
                pending.extend(&self.predecessors[member]);
            }
        }
        members.sort_unstable();
        Some(members)
    }

    /// Puts each member under its dominator, and gives the number of edges that lead to no member.
    fn merge(&mut self, entry: usize, members: &[usize]) -> Option<usize> {
        let mut exits = self.exits[entry];
        for &member in members {
            let mut dominator = None;
            // The last first, so that a chain of early exits is climbed once.
            for &source in self.predecessors[member].iter().rev().filter(|&&it| it < member) {
                let source = Some(self.outermost(source));
                dominator = common_dominator(&self.dominators, dominator.or(source), source);
                exits -= 1;
            }
            self.dominators[member] = dominator;
            exits += self.exits[member];
        }
        for &member in members.iter().rev() {
            let dominator = self.node_of[self.dominators[member]?];
            self.nodes[dominator].dominated.push(self.node_of[member]);
            self.merged_into[member] = entry;
        }
        Some(exits)
    }
}
