//! The code of a function: instructions in one array, their operands in another.

use std::ops::{Index, IndexMut};

use cranelift_entity::EntityRef;

use super::{Block, Inst, Local, Value};

/// The arguments and blocks of a function. It refers to its module by handles alone, so one can be
/// built while the module is shared.
///
/// To build one, [`push`](Body::push) the arguments, then each block's instructions after
/// [`begin_block`](Body::begin_block). Blocks may be begun in any order, each once. An operand that
/// is not known yet is set later, through [`operands_mut`](Body::operands_mut).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Body {
    insts: Vec<Inst>,
    /// Where the operands of each instruction end.
    operand_ends: Vec<u32>,
    operands: Vec<Value>,
    /// The first instruction of each block, and the one after its last.
    blocks: Vec<(u32, u32)>,
    /// The blocks that have been begun, in that order.
    order: Vec<Block>,
}

impl Body {
    /// An empty body with room for about so many instructions.
    pub fn with_capacity(instructions: usize) -> Body {
        Body {
            insts: Vec::with_capacity(instructions),
            operand_ends: Vec::with_capacity(instructions),
            operands: Vec::with_capacity(3 * instructions),
            ..Body::default()
        }
    }

    /// A block that branches can name before it is begun. The first is the entry.
    pub fn create_block(&mut self) -> Block {
        self.blocks.push((0, 0));
        Block::new(self.blocks.len() - 1)
    }

    /// Makes `block` the one that instructions go to.
    pub fn begin_block(&mut self, block: Block) {
        let start = self.insts.len() as u32;
        self.blocks[block.index()] = (start, start);
        self.order.push(block);
    }

    /// The block that instructions go to.
    pub fn current_block(&self) -> Option<Block> {
        self.order.last().copied()
    }

    /// Appends an instruction to the current block, or an argument before the first.
    #[inline(always)]
    pub fn push(&mut self, inst: Inst, operands: &[Value]) -> Local {
        self.insts.push(inst);
        // There are too few to be worth a call of `memcpy`.
        operands.iter().for_each(|&operand| self.operands.push(operand));
        self.operand_ends.push(self.operands.len() as u32);
        if let Some(block) = self.order.last() {
            self.blocks[block.index()].1 += 1;
        }
        Local::new(self.insts.len() - 1)
    }

    /// The number of arguments and instructions.
    pub fn local_count(&self) -> usize {
        self.insts.len()
    }

    /// The number of blocks that have been created.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The arguments, then the instructions in the order of [`blocks`](Body::blocks).
    pub fn locals(&self) -> impl Locals + use<> {
        locals(0, self.insts.len() as u32)
    }

    /// The arguments.
    pub fn arguments(&self) -> impl Locals + use<> {
        let first = self.order.first().map(|block| self.blocks[block.index()].0);
        locals(0, first.unwrap_or(self.insts.len() as u32))
    }

    /// The blocks in the order in which they were begun, which is that of the text.
    pub fn blocks(&self) -> &[Block] {
        &self.order
    }

    /// The instructions of a block: phis first, a terminator last.
    #[inline]
    pub fn instructions(&self, block: Block) -> impl Locals + use<> {
        let (start, end) = self.blocks[block.index()];
        locals(start, end)
    }

    /// The phis of a block.
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Local> + Clone {
        self.instructions(block).take_while(|&local| self[local].op.is_phi())
    }

    /// The last instruction of a block, which must have one.
    #[inline]
    pub fn terminator(&self, block: Block) -> Local {
        Local::from_u32(self.blocks[block.index()].1 - 1)
    }

    /// Where a block branches to, once for each edge. The default of a `switch` is first.
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + Clone {
        self.operands(self.terminator(block)).iter().filter_map(|operand| operand.as_block())
    }

    /// The values of a phi, each with the block that it comes from.
    pub fn incoming(&self, phi: Local) -> impl Iterator<Item = (Value, Block)> + Clone {
        pairs(self.operands(phi))
    }

    /// The constants of a `switch`, each with its target.
    pub fn cases(&self, switch: Local) -> impl Iterator<Item = (Value, Block)> + Clone {
        pairs(&self.operands(switch)[2..])
    }

    /// The operands of an instruction, in the order that [`Op`](super::Op) gives.
    #[inline]
    pub fn operands(&self, local: Local) -> &[Value] {
        &self.operands[self.operand_range(local)]
    }

    /// As [`operands`](Body::operands), to change them.
    #[inline]
    pub fn operands_mut(&mut self, local: Local) -> &mut [Value] {
        let range = self.operand_range(local);
        &mut self.operands[range]
    }

    /// The operands of all instructions, to replace values throughout.
    pub fn all_operands_mut(&mut self) -> &mut [Value] {
        &mut self.operands
    }

    #[inline]
    fn operand_range(&self, local: Local) -> std::ops::Range<usize> {
        let start = local.index().checked_sub(1).map_or(0, |before| self.operand_ends[before]);
        start as usize..self.operand_ends[local.index()] as usize
    }
}

/// A run of consecutive arguments or instructions. It does not borrow its body.
pub trait Locals: DoubleEndedIterator<Item = Local> + ExactSizeIterator + Clone {}

impl<T: DoubleEndedIterator<Item = Local> + ExactSizeIterator + Clone> Locals for T {}

#[inline]
fn locals(start: u32, end: u32) -> impl Locals {
    (start..end).map(Local::from_u32)
}

fn pairs(operands: &[Value]) -> impl Iterator<Item = (Value, Block)> + Clone {
    operands.as_chunks().0.iter().filter_map(|&[value, block]| Some((value, block.as_block()?)))
}

impl Index<Local> for Body {
    type Output = Inst;

    #[inline]
    fn index(&self, local: Local) -> &Inst {
        &self.insts[local.index()]
    }
}

impl IndexMut<Local> for Body {
    #[inline]
    fn index_mut(&mut self, local: Local) -> &mut Inst {
        &mut self.insts[local.index()]
    }
}
