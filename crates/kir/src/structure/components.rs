//! The loops of any graph, from the outside in. It visits a block once for each loop around it.

use super::forest::{Cycle, Node, NodeId, common_dominator};

/// The nodes and the roots of a graph, unless its loops nest deeper than `max_depth`.
pub(super) fn find_loops(
    successors: &[Vec<usize>],
    predecessors: &[Vec<usize>],
    max_depth: usize,
) -> Option<(Vec<Node>, Vec<NodeId>)> {
    let (nodes, node_of, unsplit) = (Vec::new(), vec![0; successors.len()], Vec::new());
    let mut search = Search { nodes, successors, predecessors, node_of, unsplit };
    let roots = search.add_graph(&Vec::from_iter(0..successors.len()), &[0]);
    for _ in 0..max_depth {
        for (id, blocks) in std::mem::take(&mut search.unsplit) {
            let inside = search.add_graph(&blocks, &search.nodes[id].entries.clone());
            search.nodes[id].cycle.as_mut()?.roots = inside;
        }
    }
    search.unsplit.is_empty().then_some((search.nodes, roots))
}

struct Search<'a> {
    nodes: Vec<Node>,
    successors: &'a [Vec<usize>],
    predecessors: &'a [Vec<usize>],
    /// For each block, its node in the innermost graph that has been added so far.
    node_of: Vec<NodeId>,
    /// The loops that have no inside yet, with their blocks.
    unsplit: Vec<(NodeId, Vec<usize>)>,
}

impl Search<'_> {
    /// Adds the nodes of some sorted blocks, ignoring edges to `entries`, and returns their roots.
    /// The loops among them have no inside yet.
    fn add_graph(&mut self, blocks: &[usize], entries: &[usize]) -> Vec<NodeId> {
        let (first, components) = (self.nodes.len(), self.components(blocks, entries));
        // The blocks of other graphs have earlier nodes.
        let component_of = |&block: &usize| {
            self.node_of[block].checked_sub(first).filter(|&it| it < components.len())
        };
        let mut exits = Vec::with_capacity(components.len());
        // Components are in topological order, so the dominators of their predecessors are known.
        let mut dominators: Vec<Option<usize>> = Vec::with_capacity(components.len());
        for (number, members) in components.iter().enumerate() {
            let from_outside = |&block: &usize| {
                self.predecessors[block].iter().any(|p| component_of(p) != Some(number))
            };
            let is_root = members.iter().any(|block| entries.contains(block));
            // The last first, so that a chain of early exits is climbed once.
            let sources = members.iter().flat_map(|&block| &self.predecessors[block]).rev();
            let sources = sources.map(component_of).filter(|&source| source != Some(number));
            let dominator = sources.reduce(|a, b| common_dominator(&dominators, a, b)).flatten();
            dominators.push(dominator.filter(|_| !is_root));
            let entries = if is_root {
                members.as_slice().into()
            } else {
                members.iter().copied().filter(from_outside).collect()
            };
            let targets = members.iter().flat_map(|&block| &self.successors[block]);
            exits.push(targets.filter(|target| component_of(target) != Some(number)).count());
            self.nodes.push(Node { entries, dominated: Vec::new(), cycle: None });
        }
        let mut roots = Vec::new();
        for (number, members) in components.into_iter().enumerate().rev() {
            match dominators[number] {
                Some(dominator) => self.nodes[first + dominator].dominated.push(first + number),
                None => roots.push(first + number),
            }
            let only = members[0];
            if members.len() > 1
                || self.successors[only].contains(&only) && !entries.contains(&only)
            {
                self.nodes[first + number].cycle = Some(Cycle::new(Vec::new(), exits[number]));
                self.unsplit.push((first + number, members));
            }
        }
        roots
    }

    /// Kosaraju's strongly connected components, in topological order. They will be the next nodes.
    fn components(&mut self, blocks: &[usize], entries: &[usize]) -> Vec<Vec<usize>> {
        const UNSEEN: NodeId = NodeId::MAX;
        const UNPLACED: NodeId = NodeId::MAX - 1;
        let (first, node_of) = (self.nodes.len(), &mut self.node_of);
        blocks.iter().for_each(|&block| node_of[block] = UNSEEN);
        entries.iter().for_each(|&entry| node_of[entry] = UNPLACED);
        let mut finished = Vec::with_capacity(blocks.len());
        let mut stack: Vec<_> =
            entries.iter().map(|&entry| (entry, self.successors[entry].iter())).collect();
        while let Some((_, pending)) = stack.last_mut() {
            match pending.next_back() {
                Some(&next) if node_of[next] == UNSEEN => {
                    node_of[next] = UNPLACED;
                    stack.push((next, self.successors[next].iter()));
                }
                Some(_) => {}
                None => finished.extend(stack.pop().map(|(block, _)| block)),
            }
        }
        let mut components = Vec::new();
        for &leader in finished.iter().rev() {
            if node_of[leader] != UNPLACED {
                continue;
            }
            let node = first + components.len();
            node_of[leader] = node;
            let (mut members, mut next) = (vec![leader], 0);
            while let Some(&block) = members.get(next).filter(|block| !entries.contains(block)) {
                for &source in &self.predecessors[block] {
                    if node_of[source] == UNPLACED {
                        node_of[source] = node;
                        members.push(source);
                    }
                }
                next += 1;
            }
            members.clear();
            components.push(members);
        }
        // Filling them again in the order of the blocks sorts them.
        for &block in blocks.iter().filter(|&&block| node_of[block] != UNSEEN) {
            components[node_of[block] - first].push(block);
        }
        components
    }
}
