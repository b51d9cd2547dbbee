//! The reachable blocks of a body, in reverse postorder. A wide `switch` is a binary search, so that
//! its cases nest and no point has a flag pending for each.

use std::ops::Range;

use wavelift_llvm::{Block, Body, EntityRef, Local, Module, Op, Value};

/// The most cases that are tested one by one.
const MAX_LINEAR_CASES: usize = 8;

/// A block, or one step in the search of its `switch`.
#[derive(Clone)]
pub(crate) struct Node {
    pub block: Block,
    /// Whether it runs the block's instructions. A step only branches.
    pub is_whole: bool,
    /// The cases that are still possible, in [`Flowgraph::cases`].
    pub cases: Range<usize>,
}

impl Node {
    /// The first case of its second successor, if it halves its cases. Otherwise its successors are
    /// the default and then one for each case.
    pub fn pivot(&self) -> Option<usize> {
        (self.cases.len() > MAX_LINEAR_CASES).then(|| self.cases.start + self.cases.len() / 2)
    }
}

pub(crate) struct Flowgraph {
    pub nodes: Vec<Node>,
    pub successors: Vec<Vec<usize>>,
    /// The constants of each `switch` in unsigned order, with their targets.
    pub cases: Vec<(Value, Block)>,
    is_reached: Vec<bool>,
}

impl Flowgraph {
    pub fn of(module: &Module, body: &Body) -> Flowgraph {
        // At first a block's node has the block's number, and the steps follow.
        let whole = |number| Node { block: Block::new(number), is_whole: true, cases: 0..0 };
        let mut nodes: Vec<Node> = (0..body.block_count()).map(whole).collect();
        let (mut successors, mut cases) = (Vec::<Vec<usize>>::new(), Vec::new());
        while let Some(node) = nodes.get_mut(successors.len()) {
            let (block, end) = (node.block, body.terminator(node.block));
            if node.is_whole && body[end].op == Op::Switch {
                let start = cases.len();
                cases.extend(body.cases(end));
                cases[start..].sort_by_key(|&(value, _)| module.as_int(value));
                node.cases = start..cases.len();
            }
            let (own, targets) = (node.cases.clone(), body.successors(block));
            successors.push(match node.pivot() {
                Some(pivot) => {
                    let halves = [own.start..pivot, pivot..own.end];
                    nodes.extend(halves.map(|cases| Node { block, is_whole: false, cases }));
                    vec![nodes.len() - 2, nodes.len() - 1]
                }
                None if own.is_empty() => targets.map(Block::index).collect(),
                None => {
                    let own = cases[own].iter().map(|&(_, target)| target);
                    targets.take(1).chain(own).map(Block::index).collect()
                }
            });
        }

        let order = reverse_postorder(&successors);
        let (mut numbers, mut is_reached) = (vec![0; nodes.len()], vec![false; nodes.len()]);
        for (number, &node) in order.iter().enumerate() {
            (numbers[node], is_reached[node]) = (number, true);
        }
        successors.iter_mut().flatten().for_each(|to| *to = numbers[*to]);
        Flowgraph {
            nodes: order.iter().map(|&node| nodes[node].clone()).collect(),
            successors: order.iter().map(|&node| std::mem::take(&mut successors[node])).collect(),
            cases,
            is_reached,
        }
    }

    pub fn reaches(&self, block: Block) -> bool {
        self.is_reached[block.index()]
    }

    /// Each block, with the number of its node.
    pub fn blocks(&self) -> impl Iterator<Item = (usize, Block)> {
        let whole = self.nodes.iter().enumerate().filter(|(_, node)| node.is_whole);
        whole.map(|(number, node)| (number, node.block))
    }

    /// The instructions, each after those that it uses unless it is a phi.
    pub fn instructions(&self, body: &Body) -> impl Iterator<Item = Local> {
        self.blocks().flat_map(|(_, block)| body.instructions(block))
    }

    pub fn instructions_of(&self, body: &Body, node: usize) -> impl Iterator<Item = Local> + use<> {
        let Node { block, is_whole, .. } = self.nodes[node];
        body.instructions(block).take(if is_whole { usize::MAX } else { 0 })
    }

    /// For each node, those that lead to it, once for each edge.
    pub fn predecessors(&self) -> Vec<Vec<usize>> {
        let mut predecessors = vec![Vec::new(); self.nodes.len()];
        for (from, targets) in self.successors.iter().enumerate() {
            targets.iter().for_each(|&to| predecessors[to].push(from));
        }
        predecessors
    }
}

/// The nodes that node 0 reaches. Taking the last successor first puts the first one first.
fn reverse_postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let (mut seen, mut order) = (vec![false; successors.len()], Vec::new());
    seen[0] = true;
    let mut stack = vec![(0, successors[0].iter())];
    while let Some((_, pending)) = stack.last_mut() {
        match pending.next_back() {
            Some(&next) if !std::mem::replace(&mut seen[next], true) => {
                stack.push((next, successors[next].iter()));
            }
            Some(_) => {}
            None => order.extend(stack.pop().map(|(node, _)| node)),
        }
    }
    order.reverse();
    order
}
