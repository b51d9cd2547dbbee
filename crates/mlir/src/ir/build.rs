//! Making operations, blocks and regions, and putting them together.

use rustc_hash::FxHashMap;

use super::{Attr, Block, BlockData, EntityRef, Ir, NewOp, Op, OpData, Region, RegionData};
use super::{Slice, Type, Value, Values, key};
use crate::Span;

impl Ir {
    /// Makes an operation, in no block yet, and empties `new`.
    pub fn create_op(&mut self, new: &mut NewOp) -> Op {
        let results = self.create_values(new.results.iter().copied());
        let op = self.ops.push(OpData {
            kind: new.kind,
            unknown_name: new.unknown_name.take(),
            span: new.span,
            location: None,
            operands: Slice::append(&mut self.operand_pool, &new.operands),
            results,
            attrs: Slice::append(&mut self.attr_pool, &new.attrs),
            properties: std::mem::take(&mut new.properties) as u32,
            regions: Slice::append(&mut self.region_pool, &new.regions),
            successors: Slice::append(&mut self.successor_pool, &new.successors),
            model: None.into(),
            parent: None.into(),
            next: None.into(),
        });
        for &region in &new.regions {
            self.regions[region].parent = op.into();
        }
        new.results.clear();
        new.regions.clear();
        new.operands.clear();
        new.attrs.clear();
        new.successors.clear();
        op
    }

    /// Makes an operation that is `model` but for its operands. That must have no regions and no successors.
    #[inline]
    pub(crate) fn create_op_like(&mut self, model: Op, operands: &[Value], span: Span) -> Op {
        let (like, first) = (&self.ops[model], self.values.len() as u32);
        for result in like.results.iter() {
            self.values.push(self.values[result]);
        }
        self.ops.push(OpData {
            span,
            location: None,
            operands: Slice::append(&mut self.operand_pool, operands),
            results: Values { first, ..like.results },
            model: model.into(),
            parent: None.into(),
            next: None.into(),
            ..*like
        })
    }

    /// Makes an empty region.
    pub fn create_region(&mut self) -> Region {
        self.regions.push(RegionData::default())
    }

    /// Makes an empty block, in no region yet.
    pub fn create_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Gives a block new arguments.
    pub fn set_arguments(&mut self, block: Block, types: impl Iterator<Item = Type>) -> Values {
        self.blocks[block].arguments = self.create_values(types);
        self.blocks[block].arguments
    }

    /// Puts a block at the end of a region.
    pub fn append_block(&mut self, region: Region, block: Block) {
        self.blocks[block].parent = region.into();
        self.blocks[block].position = self.block_count(region) as u32;
        match std::mem::replace(&mut self.regions[region].last, block.into()).expand() {
            Some(last) => self.blocks[last].next = block.into(),
            None => self.regions[region].first = block.into(),
        }
    }

    /// Puts an operation at the end of a block.
    pub fn append_op(&mut self, block: Block, op: Op) {
        self.ops[op].parent = block.into();
        match std::mem::replace(&mut self.blocks[block].last, op.into()).expand() {
            Some(last) => self.ops[last].next = op.into(),
            None => self.blocks[block].first = op.into(),
        }
        if let Some(name) = self.string_attr(op, key::SYM_NAME)
            && let Some(region) = self.blocks[block].parent.expand()
        {
            self.symbols.entry((region, name)).or_insert(op);
        }
    }

    /// Records where an operation came from.
    pub fn set_location(&mut self, op: Op, location: Attr) {
        self.ops[op].location = Some(location);
    }

    /// Records where a block argument came from.
    pub fn set_argument_location(&mut self, argument: Value, location: Attr) {
        self.argument_locations.insert(argument, location);
    }

    /// Replaces the uses of each key of `replacements` with its value, in one sweep.
    pub fn replace_uses(&mut self, replacements: &FxHashMap<Value, Value>) {
        let Some(&lowest) = replacements.keys().min() else { return };
        for operand in self.operand_pool.iter_mut().filter(|operand| **operand >= lowest) {
            *operand = replacements.get(operand).copied().unwrap_or(*operand);
        }
    }

    pub(crate) fn create_values(&mut self, types: impl Iterator<Item = Type>) -> Values {
        let first = self.values.next_key().index() as u32;
        for ty in types {
            self.values.push(ty);
        }
        Values { first, len: self.values.len() as u32 - first }
    }

    pub(crate) fn set_type(&mut self, value: Value, ty: Type) {
        self.values[value] = ty;
    }

    pub(crate) fn set_root(&mut self, root: Op) {
        self.ops[root].parent = None.into();
        self.root = root.into();
    }
}
