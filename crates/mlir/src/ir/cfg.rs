//! The control-flow graph of a region, and which of its blocks dominate which.

use wavelift_base::dominators;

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
        let targets = |number| cfg.successors(ir, number).collect();
        cfg.dominators = dominators(&(0..cfg.blocks.len()).map(targets).collect::<Vec<_>>());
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
}

fn targets(ir: &Ir, block: Block) -> &[Block] {
    ir.last_op(block).map_or(&[], |op| ir.successors(op))
}

/// The reachable blocks. `take` picks the successor to visit next.
pub fn reverse_postorder<'a>(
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
