//! The loops of a control-flow graph, as a tree of acyclic graphs.
//!
//! A loop is a strongly connected set of blocks, and its entries are those with a predecessor outside
//! it. An irreducible loop simply has several. Without the edges to its entries, the inside of a loop
//! falls into blocks and smaller loops, which are its nodes.

/// A block or a loop, by its place in [`Forest::nodes`].
pub(super) type NodeId = usize;

pub(super) struct Node {
    /// The blocks by which it is entered. A block is its own entry.
    pub entries: Vec<usize>,
    /// The nodes of its own graph that it immediately dominates, the first to run last in the list.
    pub dominated: Vec<NodeId>,
    pub cycle: Option<Cycle>,
}

pub(super) struct Cycle {
    /// Sorted, with the blocks of the loops inside.
    pub blocks: Vec<usize>,
    /// The nodes inside that no other one dominates, in the order of [`Node::dominated`].
    pub roots: Vec<NodeId>,
    /// How many edges leave it.
    pub exits: usize,
}

impl Cycle {
    pub fn contains(&self, block: usize) -> bool {
        self.blocks.binary_search(&block).is_ok()
    }
}

pub(super) struct Forest {
    pub nodes: Vec<Node>,
    pub roots: Vec<NodeId>,
    successors: Vec<Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
    /// For each block, its node in the innermost graph that has been added so far.
    node_of: Vec<NodeId>,
}

impl Forest {
    /// The forest of a graph whose entry is block 0, unless its loops nest deeper than `max_depth`.
    pub fn new(successors: Vec<Vec<usize>>, max_depth: usize) -> Option<Forest> {
        let mut predecessors = vec![Vec::new(); successors.len()];
        for (from, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&to| predecessors[to].push(from));
        }
        let blocks: Vec<usize> = (0..successors.len()).collect();
        let node_of = vec![0; blocks.len()];
        let mut forest =
            Forest { nodes: Vec::new(), roots: Vec::new(), successors, predecessors, node_of };
        forest.roots = forest.add_graph(&blocks, &[0]);
        // The inside of each loop adds its nodes to the end of the list, one level at a time.
        let (mut level, mut depth) = (0..forest.nodes.len(), 0);
        while !level.is_empty() {
            for id in level.clone() {
                let Some(mut cycle) = forest.nodes[id].cycle.take() else { continue };
                if depth == max_depth {
                    return None;
                }
                cycle.roots = forest.add_graph(&cycle.blocks, &forest.nodes[id].entries.clone());
                forest.nodes[id].cycle = Some(cycle);
            }
            (level, depth) = (level.end..forest.nodes.len(), depth + 1);
        }
        Some(forest)
    }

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
                members.clone()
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
                let cycle = Cycle { blocks: members, roots: Vec::new(), exits: exits[number] };
                self.nodes[first + number].cycle = Some(cycle);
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

/// `None` stands for a root above all nodes.
fn common_dominator(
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
