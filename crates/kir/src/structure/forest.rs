//! The loops of a control-flow graph, as a tree of acyclic graphs.
//!
//! A loop is a strongly connected set of blocks, and its entries are those with a predecessor outside
//! it. An irreducible loop simply has several. Without the edges to its entries, the inside of a loop
//! falls into blocks and smaller loops, which are its nodes.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::{components, natural};

/// A block or a loop, by its place in [`Forest::nodes`].
pub(super) type NodeId = usize;

pub(super) struct Node {
    /// The blocks by which it is entered. A block is its own entry.
    pub entries: SmallVec<[usize; 2]>,
    /// The nodes of its own graph that it immediately dominates, the first to run last in the list.
    pub dominated: Vec<NodeId>,
    pub cycle: Option<Cycle>,
}

impl Node {
    pub fn new(entry: usize, cycle: Option<Cycle>) -> Node {
        Node { entries: smallvec![entry], dominated: Vec::new(), cycle }
    }
}

pub(super) struct Cycle {
    /// The nodes inside that no other one dominates, in the order of [`Node::dominated`].
    pub roots: Vec<NodeId>,
    /// How many edges leave it.
    pub exits: usize,
    /// The places of its blocks, with those of the loops inside.
    places: Range<usize>,
    outer: Option<NodeId>,
}

impl Cycle {
    /// One that has no place in a forest yet.
    pub fn new(roots: Vec<NodeId>, exits: usize) -> Cycle {
        Cycle { roots, exits, places: 0..0, outer: None }
    }
}

pub(super) struct Forest {
    pub nodes: Vec<Node>,
    pub roots: Vec<NodeId>,
    /// For each block, its place in an order that keeps each loop together, and its innermost loop.
    homes: Vec<(usize, Option<NodeId>)>,
}

impl Forest {
    /// The forest of a graph whose entry is block 0, unless its loops nest deeper than `max_depth`.
    pub fn new(successors: &[Vec<usize>], max_depth: usize) -> Option<Forest> {
        let predecessors = predecessors_of(successors);
        let (nodes, roots) = natural::find_loops(successors, &predecessors)
            .or_else(|| components::find_loops(successors, &predecessors, max_depth))?;
        let mut forest = Forest { nodes, roots, homes: vec![(usize::MAX, None); successors.len()] };
        forest.place_blocks(max_depth).map(|()| forest)
    }

    fn place_blocks(&mut self, max_depth: usize) -> Option<()> {
        // Each open loop, with how many nodes were pending outside it.
        let (mut pending, mut open, mut place) = (self.roots.clone(), Vec::new(), 0);
        while let Some(id) = pending.pop() {
            let (node, outer) = (&mut self.nodes[id], open.last().map(|&(outer, _)| outer));
            pending.extend(&node.dominated);
            if let Some(cycle) = &mut node.cycle {
                (open.len() < max_depth).then_some(())?;
                (cycle.places.start, cycle.outer) = (place, outer);
                open.push((id, pending.len()));
                pending.extend(&cycle.roots);
            } else {
                self.homes[node.entries[0]] = (place, outer);
                place += 1;
            }
            while let Some((done, _)) = open.pop_if(|(_, outside)| *outside == pending.len()) {
                self.nodes[done].cycle.as_mut()?.places.end = place;
            }
        }
        Some(())
    }

    pub fn contains(&self, cycle: &Cycle, block: usize) -> bool {
        cycle.places.contains(&self.homes[block].0)
    }

    /// The loops that are around the block `from`, and not around `to`.
    pub fn loops_left(&self, from: usize, to: usize) -> impl Iterator<Item = NodeId> {
        let cycle = |id: NodeId| self.nodes[id].cycle.as_ref();
        std::iter::successors(self.homes[from].1, move |&id| cycle(id)?.outer)
            .take_while(move |&id| cycle(id).is_some_and(|cycle| !self.contains(cycle, to)))
    }
}

fn predecessors_of(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (from, targets) in successors.iter().enumerate() {
        targets.iter().for_each(|&to| predecessors[to].push(from));
    }
    predecessors
}

/// `None` stands for a root above all nodes.
pub(super) fn common_dominator(
    dominators: &[Option<usize>],
    a: Option<usize>,
    b: Option<usize>,
) -> Option<usize> {
    let (mut a, mut b) = (a?, b?);
    while a != b {
        (a, b) = (a.min(b), (*dominators.get(a.max(b))?)?);
    }
    Some(a)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A forest as text, without the numbers of its nodes.
    fn shown(nodes: &[Node], ids: &[NodeId]) -> String {
        let node = |&id: &NodeId| {
            let Node { entries, dominated, cycle } = &nodes[id];
            let cycle =
                cycle.as_ref().map(|it| format!("{} [{}]", it.exits, shown(nodes, &it.roots)));
            format!("{entries:?} {} ({})", cycle.unwrap_or_default(), shown(nodes, dominated))
        };
        ids.iter().map(node).collect()
    }

    #[test]
    fn both_searches_agree_on_every_small_graph() {
        let mut kinds = [0, 0];
        // After the entry, each of four blocks has up to two successors, where 0 stands for none.
        for code in 0..5usize.pow(8) {
            let edges = |block: u32| [0, 1].map(|it| code / 5usize.pow(2 * block + it) % 5);
            let own = |block| edges(block).into_iter().filter(|&to| to != 0).collect();
            let targets: Vec<Vec<usize>> = [vec![1]].into_iter().chain((0..4).map(own)).collect();
            let (_, successors) = crate::structure::with_searches(&targets, |_| 0..0);
            let predecessors = predecessors_of(&successors);
            let (nodes, roots) = components::find_loops(&successors, &predecessors, 5).unwrap();
            let natural = natural::find_loops(&successors, &predecessors);
            let is_reducible = nodes.iter().all(|node| node.entries.len() == 1);
            assert_eq!(
                natural.map(|(nodes, roots)| shown(&nodes, &roots)),
                is_reducible.then(|| shown(&nodes, &roots)),
                "{successors:?}"
            );
            kinds[usize::from(is_reducible)] += 1;
        }
        assert!(kinds.iter().all(|&count| count > 100), "{kinds:?}");
    }
}
