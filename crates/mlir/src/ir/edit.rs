//! What passes and the printer need beyond building: taking lists apart, and a file's leftovers.

use super::{Attr, Block, Ir, Op, Region, Type};

/// What an alias of the source stood for.
#[derive(Clone, Copy)]
pub enum Aliased {
    /// `#name`
    Attr(Attr),
    /// `!name`
    Type(Type),
}

impl Ir {
    /// Empties a block, and gives its operations, which may be appended anywhere.
    pub fn take_ops(&mut self, block: Block) -> Vec<Op> {
        let ops: Vec<Op> = self.ops(block).collect();
        ops.iter().for_each(|&op| self.ops[op].next = None.into());
        (self.blocks[block].first, self.blocks[block].last) = (None.into(), None.into());
        ops
    }

    /// Empties a region, and gives its blocks, likewise.
    pub fn take_blocks(&mut self, region: Region) -> Vec<Block> {
        let blocks: Vec<Block> = self.blocks(region).collect();
        blocks.iter().for_each(|&block| self.blocks[block].next = None.into());
        (self.regions[region].first, self.regions[region].last) = (None.into(), None.into());
        blocks
    }

    /// Makes an operation branch to another block, which takes the same arguments.
    pub fn set_successor(&mut self, op: Op, position: usize, block: Block) {
        assert!(position < self.successors(op).len());
        self.successor_pool[self.ops[op].successors.start as usize + position] = block;
    }

    /// For each block of a region, the blocks that branch to it, each with which of its successors
    /// it is. They are in the order of the text.
    pub fn predecessors(&self, region: Region) -> Vec<Vec<(Block, usize)>> {
        let mut predecessors = vec![Vec::new(); self.block_count(region)];
        for block in self.blocks(region) {
            let successors = self.last_op(block).map_or(&[][..], |last| self.successors(last));
            for (position, &successor) in successors.iter().enumerate() {
                predecessors[self.block_position(successor)].push((block, position));
            }
        }
        predecessors
    }

    /// `op` and all operations in it, outermost first.
    pub fn walk(&self, op: Op) -> Vec<Op> {
        let (mut all, mut pending) = (Vec::new(), vec![op]);
        while let Some(op) = pending.pop() {
            all.push(op);
            let first = pending.len();
            pending.extend(self.regions(op).iter().flat_map(|&region| self.ops_in(region)));
            pending[first..].reverse();
        }
        all
    }

    /// What an alias, with its sigil, stood for. Text that the reader does not take apart may have any.
    pub fn aliased(&self, alias: &str) -> Option<Aliased> {
        self.aliases.get(alias).copied()
    }

    /// The `{-# ... #-}` of the file, which holds its resources.
    pub fn file_metadata(&self) -> Option<&str> {
        self.file_metadata.as_deref()
    }
}
