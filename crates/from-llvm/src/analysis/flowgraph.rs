//! The reachable blocks of a body in reverse postorder, with the steps that search a wide `switch`.

use std::ops::Range;

use wavelift_kir::structure::{Step, with_searches};
use wavelift_llvm::{Block, Body, EntityRef, Local, Locals, Module, Op, Value};

/// A [`Step`], whose cases lie in [`Flowgraph::cases`].
pub(crate) struct Node {
    pub block: Block,
    pub is_whole: bool,
    pub cases: Range<usize>,
    pub pivot: Option<usize>,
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
        let (mut targets, mut ranges, mut cases) = (Vec::new(), Vec::new(), Vec::new());
        for block in (0..body.block_count()).map(Block::new) {
            let (end, start) = (body.terminator(block), cases.len());
            let mut own: Vec<usize> = body.successors(block).map(Block::index).collect();
            if body[end].op == Op::Switch {
                cases.extend(body.cases(end));
                cases[start..].sort_by_key(|&(value, _)| module.as_int(value));
                own.splice(1.., cases[start..].iter().map(|&(_, target)| target.index()));
            }
            targets.push(own);
            ranges.push(start..cases.len());
        }
        let (steps, successors) = with_searches(&targets, |block| ranges[block].clone());
        let mut is_reached = vec![false; targets.len()];
        let node = |Step { block, is_whole, cases, pivot }| {
            is_reached[block] = true;
            Node { block: Block::new(block), is_whole, cases, pivot }
        };
        Flowgraph { nodes: steps.into_iter().map(node).collect(), successors, cases, is_reached }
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

    pub fn instructions_of(&self, body: &Body, node: usize) -> impl Locals + use<> {
        let Node { block, is_whole, .. } = self.nodes[node];
        let end = body.terminator(block).index() + 1;
        let count = if is_whole { body.instructions(block).len() } else { 0 };
        (end - count..end).map(Local::new)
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
