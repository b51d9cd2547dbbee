//! The control-flow graph of a region, and which of its blocks dominate which.

use std::cmp::Reverse;

use super::{Block, Ir, Region};

/// The blocks that a region's entry reaches, numbered in reverse postorder. The entry is 0.
pub struct Cfg {
    blocks: Vec<Block>,
    /// By position in the region.
    numbers: Vec<Option<usize>>,
    dominators: Vec<usize>,
}

impl Cfg {
    /// The graph of a region.
    pub fn new(ir: &Ir, region: Region) -> Cfg {
        // Taking the last successor first puts the first one first in the result.
        let blocks = reverse_postorder(ir, region, DoubleEndedIterator::next_back);
        let mut numbers = vec![None; ir.block_count(region)];
        for (number, &block) in blocks.iter().enumerate() {
            numbers[ir.block_position(block)] = Some(number);
        }
        let mut cfg = Cfg { blocks, numbers, dominators: Vec::new() };
        cfg.dominators = cfg.find_dominators(ir);
        cfg
    }

    /// The reachable blocks, by number.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The number of a block of the region, if it is reachable.
    pub fn number(&self, ir: &Ir, block: Block) -> Option<usize> {
        self.numbers[ir.block_position(block)]
    }

    /// The blocks that a block may branch to, once for each edge.
    pub fn successors(&self, ir: &Ir, number: usize) -> impl Iterator<Item = usize> {
        targets(ir, self.blocks[number]).iter().filter_map(|&block| self.number(ir, block))
    }

    /// The immediate dominator of a block. The entry is its own.
    pub fn dominator(&self, number: usize) -> usize {
        self.dominators[number]
    }

    /// The iteration of Cooper, Harvey and Kennedy. It takes a block's last predecessor first, so
    /// that a long chain of early exits is climbed once, and not once for each of them.
    fn find_dominators(&self, ir: &Ir) -> Vec<usize> {
        const UNSET: usize = usize::MAX;
        let mut dominators = vec![UNSET; self.blocks.len()];
        let Some(entry) = dominators.first_mut() else { return dominators };
        *entry = 0;
        let leaving = |from| self.successors(ir, from).map(move |to| (to, Reverse(from)));
        let mut edges: Vec<_> = (0..self.blocks.len()).flat_map(leaving).collect();
        edges.sort_unstable();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for entering in edges.chunk_by(|a, b| a.0 == b.0).filter(|edges| edges[0].0 != 0) {
                let sources = entering.iter().map(|&(_, Reverse(from))| from);
                let common =
                    sources.filter(|&from| dominators[from] != UNSET).reduce(|mut a, mut b| {
                        while a != b {
                            (a, b) = (a.min(b), dominators[a.max(b)]);
                        }
                        a
                    });
                let common = common.expect("some predecessor comes first in reverse postorder");
                changed |= std::mem::replace(&mut dominators[entering[0].0], common) != common;
            }
        }
        dominators
    }
}

fn targets(ir: &Ir, block: Block) -> &[Block] {
    ir.last_op(block).map_or(&[], |op| ir.successors(op))
}

/// The reachable blocks. `take` picks the successor to visit next.
pub(crate) fn reverse_postorder<'a>(
    ir: &'a Ir,
    region: Region,
    take: impl Fn(&mut std::slice::Iter<'a, Block>) -> Option<&'a Block>,
) -> Vec<Block> {
    let mut seen = vec![false; ir.block_count(region)];
    let mut order = Vec::new();
    let mut stack = Vec::new();
    if let Some(entry) = ir.entry(region) {
        seen[0] = true;
        stack.push((entry, targets(ir, entry).iter()));
    }
    while let Some((block, pending)) = stack.last_mut() {
        match take(pending) {
            Some(&next) => {
                if !std::mem::replace(&mut seen[ir.block_position(next)], true) {
                    stack.push((next, targets(ir, next).iter()));
                }
            }
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
