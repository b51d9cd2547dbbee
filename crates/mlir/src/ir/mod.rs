//! The generic IR: operations, blocks, regions and values, in arenas.
//!
//! Everything is a `u32` handle into one [`Ir`]. The lists of an operation are slices of shared pools,
//! and the operations of a block are linked, so that making an operation allocates nothing.

mod affine;
mod attributes;
mod build;
mod cfg;
mod display;
mod edit;
mod llvm_types;
mod mma;
mod names;
mod parameters;
mod types;

use std::borrow::Cow;
use std::iter::successors;
use std::ops::Range;
use std::sync::LazyLock;

pub use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use affine::{AffineMap, AffineOp, AffineSet, AffineStep};
pub use attributes::{Attr, AttrKind, Location, NamedAttr, WideInt};
pub use cfg::{Cfg, reverse_postorder};
pub use edit::Aliased;
pub use llvm_types::LlvmType;
pub use mma::{MmaMatrix, MmaRole};
pub use names::{Name, key};
pub use parameters::parameter;
pub use types::{DYNAMIC, MemRefType, Signedness, Type, TypeKind};

use crate::{Diagnostic, OpKind, Span};

type Interner<T> = indexmap::IndexSet<T, FxBuildHasher>;

/// Copying these costs less than hashing them for each module.
static KNOWN_NAMES: LazyLock<Interner<Cow<'static, str>>> =
    LazyLock::new(|| names::KEYS.iter().copied().map(Cow::Borrowed).collect());

/// An operation.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Op(u32);
entity_impl!(Op, "op");

/// A result of an operation, or an argument of a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "%");

/// A list of operations, with arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block(u32);
entity_impl!(Block, "^bb");

/// A list of blocks that belongs to an operation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Region(u32);
entity_impl!(Region, "region");

/// An interned list of integers: see [`Ir::ints`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ints(u32);

/// The results of an operation or the arguments of a block, which are numbered in a row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Values {
    first: u32,
    len: u32,
}

impl Values {
    /// How many there are.
    pub fn len(self) -> usize {
        self.len as usize
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The value at a position, which must exist.
    pub fn at(self, position: usize) -> Value {
        assert!(position < self.len());
        Value(self.first + position as u32)
    }

    /// The value at a position, if there is one.
    pub fn get(self, position: usize) -> Option<Value> {
        (position < self.len()).then(|| self.at(position))
    }

    /// The `len` values from `start` on, which must exist.
    pub fn slice(self, start: usize, len: usize) -> Values {
        assert!(start + len <= self.len());
        Values { first: self.first + start as u32, len: len as u32 }
    }

    /// The values, in order.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone {
        (self.first..self.first + self.len).map(Value)
    }
}

/// A slice of one of the pools.
#[derive(Clone, Copy)]
struct Slice {
    start: u32,
    end: u32,
}

impl Slice {
    fn append<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Slice {
        let start = pool.len() as u32;
        // There are too few to be worth a call of `memcpy`.
        items.iter().for_each(|&item| pool.push(item));
        Slice { start, end: pool.len() as u32 }
    }

    fn of<T>(self, pool: &[T]) -> &[T] {
        &pool[self.start as usize..self.end as usize]
    }
}

struct OpData {
    kind: OpKind,
    unknown_name: Option<Name>,
    span: Span,
    location: Option<Attr>,
    operands: Slice,
    results: Values,
    attrs: Slice,
    properties: u32,
    regions: Slice,
    successors: Slice,
    /// An earlier operation of its kind, with the same attributes and types of results.
    model: PackedOption<Op>,
    parent: PackedOption<Block>,
    next: PackedOption<Op>,
}

#[derive(Default)]
struct BlockData {
    arguments: Values,
    first: PackedOption<Op>,
    last: PackedOption<Op>,
    parent: PackedOption<Region>,
    position: u32,
    next: PackedOption<Block>,
}

#[derive(Default)]
struct RegionData {
    first: PackedOption<Block>,
    last: PackedOption<Block>,
    parent: PackedOption<Op>,
}

/// The parts of an operation that is yet to be made. Its lists can be reused for the next one.
#[derive(Default)]
pub struct NewOp {
    /// Which operation it is.
    pub kind: OpKind,
    /// Its name, if its kind is [`OpKind::Unknown`].
    pub unknown_name: Option<Name>,
    /// Where its name is in the source.
    pub span: Span,
    /// Its operands.
    pub operands: Vec<Value>,
    /// The types of its results.
    pub results: Vec<Type>,
    /// Its properties and attributes.
    pub attrs: Vec<NamedAttr>,
    /// How many of the first `attrs` were written as properties, in generic form.
    pub properties: usize,
    /// Its regions.
    pub regions: Vec<Region>,
    /// The blocks that it may branch to.
    pub successors: Vec<Block>,
}

/// A module, with all that it refers to.
pub struct Ir {
    root: PackedOption<Op>,
    ops: PrimaryMap<Op, OpData>,
    blocks: PrimaryMap<Block, BlockData>,
    regions: PrimaryMap<Region, RegionData>,
    values: PrimaryMap<Value, Type>,
    argument_locations: FxHashMap<Value, Attr>,
    /// The meaning of each `affine_set`, whose attribute is its text.
    affine_sets: FxHashMap<Attr, AffineSet>,
    /// Why the body of each host function that was passed over could not be read.
    unread_bodies: FxHashMap<Region, Diagnostic>,
    has_odd_integers: bool,
    /// The line of each `cf.assert`, which it prints when it fails.
    pub(crate) assertion_lines: FxHashMap<Op, u32>,
    /// The operation that defines each name in each module.
    symbols: FxHashMap<(Region, Name), Op>,
    /// Only [`read_file`](crate::read_file) keeps the file's metadata, and all of its aliases.
    pub(crate) aliases: FxHashMap<Box<str>, Aliased>,
    pub(crate) file_metadata: Option<String>,
    pub(crate) source_bytes: usize,

    operand_pool: Vec<Value>,
    attr_pool: Vec<NamedAttr>,
    region_pool: Vec<Region>,
    successor_pool: Vec<Block>,

    names: Interner<Cow<'static, str>>,
    int_lists: Interner<Box<[i64]>>,
    types: Interner<TypeKind>,
    has_narrow_floats: bool,
    has_byte_vectors: bool,
    attributes: Interner<AttrKind>,
}

impl Ir {
    /// An IR with room for about `ops` operations, and no root yet.
    pub(crate) fn with_capacity(ops: usize) -> Ir {
        Ir {
            root: None.into(),
            ops: PrimaryMap::with_capacity(ops),
            blocks: PrimaryMap::new(),
            regions: PrimaryMap::new(),
            values: PrimaryMap::with_capacity(ops),
            argument_locations: FxHashMap::default(),
            affine_sets: FxHashMap::default(),
            unread_bodies: FxHashMap::default(),
            assertion_lines: FxHashMap::default(),
            has_odd_integers: false,
            symbols: FxHashMap::default(),
            aliases: FxHashMap::default(),
            file_metadata: None,
            source_bytes: 0,
            operand_pool: Vec::with_capacity(2 * ops),
            attr_pool: Vec::with_capacity(ops),
            region_pool: Vec::new(),
            successor_pool: Vec::new(),
            names: KNOWN_NAMES.clone(),
            int_lists: Interner::default(),
            types: types::COMMON_TYPES.into_iter().collect(),
            has_narrow_floats: false,
            has_byte_vectors: false,
            attributes: [AttrKind::Unit].into_iter().collect(),
        }
    }

    /// How much text may be made of this IR: `allowance`, and a generous multiple of its source.
    /// Aliases and splats can stand for any amount in a few bytes.
    pub fn text_budget(&self, allowance: usize) -> usize {
        self.source_bytes.saturating_mul(64).saturating_add(allowance)
    }

    /// The outermost module.
    pub fn root(&self) -> Op {
        self.root.expect("the reader sets the root")
    }

    /// The handle of a string.
    pub fn intern(&mut self, text: &str) -> Name {
        let found = self.names.get_index_of(text);
        Name(found.unwrap_or_else(|| self.names.insert_full(text.to_owned().into()).0) as u32)
    }

    /// The handle of a string that has one.
    pub fn find_name(&self, text: &str) -> Option<Name> {
        self.names.get_index_of(text).map(|index| Name(index as u32))
    }

    /// The text of a name.
    pub fn text(&self, name: Name) -> &str {
        &self.names[name.0 as usize]
    }

    /// The handle of a list of integers.
    pub fn intern_ints(&mut self, ints: &[i64]) -> Ints {
        let found = self.int_lists.get_index_of(ints);
        Ints(found.unwrap_or_else(|| self.int_lists.insert_full(ints.into()).0) as u32)
    }

    /// The integers of a list.
    pub fn ints(&self, ints: Ints) -> &[i64] {
        &self.int_lists[ints.0 as usize]
    }

    /// Which known operation this is.
    pub fn kind(&self, op: Op) -> OpKind {
        self.ops[op].kind
    }

    /// An operation's name, with its dialect.
    pub fn op_name(&self, op: Op) -> &str {
        let data = &self.ops[op];
        data.unknown_name.map_or(data.kind.name(), |name| self.text(name))
    }

    /// Where an operation's name is in the source.
    pub fn span(&self, op: Op) -> Span {
        self.ops[op].span
    }

    /// The `loc(...)` that was written after an operation.
    pub fn location(&self, op: Op) -> Option<Attr> {
        self.ops[op].location
    }

    /// The line of the source on which a `cf.assert` starts.
    pub fn assertion_line(&self, op: Op) -> u32 {
        self.assertion_lines.get(&op).copied().unwrap_or_default()
    }

    /// The `loc(...)` that was written after a block argument.
    pub fn argument_location(&self, argument: Value) -> Option<Attr> {
        self.argument_locations.get(&argument).copied()
    }

    /// An operation's operands.
    pub fn operands(&self, op: Op) -> &[Value] {
        self.ops[op].operands.of(&self.operand_pool)
    }

    /// An operation's results.
    pub fn results(&self, op: Op) -> Values {
        self.ops[op].results
    }

    /// An operation's properties and attributes.
    pub fn attrs(&self, op: Op) -> &[NamedAttr] {
        self.ops[op].attrs.of(&self.attr_pool)
    }

    /// Those of [`Ir::attrs`] that were written as properties, in generic form.
    pub fn properties(&self, op: Op) -> &[NamedAttr] {
        &self.attrs(op)[..self.ops[op].properties as usize]
    }

    /// An operation's regions.
    pub fn regions(&self, op: Op) -> &[Region] {
        self.ops[op].regions.of(&self.region_pool)
    }

    /// The blocks that an operation may branch to.
    pub fn successors(&self, op: Op) -> &[Block] {
        self.ops[op].successors.of(&self.successor_pool)
    }

    /// The operation that [`Ir::create_op_like`] made `op` from.
    pub(crate) fn model(&self, op: Op) -> Option<Op> {
        self.ops[op].model.expand()
    }

    /// One more than the highest number of an operation.
    pub(crate) fn op_count(&self) -> usize {
        self.ops.len()
    }

    /// The region that holds an operation.
    pub fn parent_region(&self, op: Op) -> Option<Region> {
        self.blocks[self.ops[op].parent.expand()?].parent.expand()
    }

    /// The operation that holds an operation.
    pub fn parent(&self, op: Op) -> Option<Op> {
        self.regions[self.parent_region(op)?].parent.expand()
    }

    /// The operation that a value is a result of.
    pub fn definer(&self, value: Value) -> Option<Op> {
        // Results are numbered in the order in which their operations were made.
        let made = self.ops.values().as_slice();
        let position = made.partition_point(|op| op.results.first + op.results.len <= value.0);
        (made.get(position)?.results.first <= value.0).then(|| Op::new(position))
    }

    /// The type of a value.
    pub fn type_of(&self, value: Value) -> Type {
        self.values[value]
    }

    /// The type of an operand, which must exist.
    pub fn operand_type(&self, op: Op, position: usize) -> Type {
        self.type_of(self.operands(op)[position])
    }

    /// The type of the first result, which must exist.
    pub fn result_type(&self, op: Op) -> Type {
        self.type_of(self.results(op).at(0))
    }

    /// The types of an operation's operands.
    pub fn operand_types(&self, op: Op) -> impl Iterator<Item = Type> + Clone {
        self.operands(op).iter().map(|&value| self.type_of(value))
    }

    /// The types of an operation's results.
    pub fn result_types(&self, op: Op) -> impl Iterator<Item = Type> + Clone {
        self.results(op).iter().map(|value| self.type_of(value))
    }

    /// The types of a block's arguments.
    pub fn argument_types(&self, block: Block) -> impl Iterator<Item = Type> + Clone {
        self.arguments(block).iter().map(|value| self.type_of(value))
    }

    /// One more than the highest number of a value.
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// The numbers that the values in the regions of `op` have, if nothing has moved since it was read.
    pub fn numbers_within(&self, op: Op) -> Range<usize> {
        let end = self.results(op).first as usize;
        let entry = self.regions(op).first().and_then(|&region| self.entry(region));
        entry.map_or(end, |entry| self.arguments(entry).first as usize)..end
    }

    /// The first block of a region.
    pub fn entry(&self, region: Region) -> Option<Block> {
        self.regions[region].first.expand()
    }

    /// The blocks of a region.
    pub fn blocks(&self, region: Region) -> impl Iterator<Item = Block> {
        successors(self.entry(region), |&block| self.blocks[block].next.expand())
    }

    /// How many blocks a region has.
    pub fn block_count(&self, region: Region) -> usize {
        self.regions[region].last.expand().map_or(0, |last| self.block_position(last) + 1)
    }

    /// How many blocks come before this one in its region.
    pub fn block_position(&self, block: Block) -> usize {
        self.blocks[block].position as usize
    }

    /// The arguments of a block.
    pub fn arguments(&self, block: Block) -> Values {
        self.blocks[block].arguments
    }

    /// The operations of a block.
    pub fn ops(&self, block: Block) -> impl Iterator<Item = Op> {
        successors(self.blocks[block].first.expand(), |&op| self.ops[op].next.expand())
    }

    /// The operations of all blocks of a region.
    pub fn ops_in(&self, region: Region) -> impl Iterator<Item = Op> {
        self.blocks(region).flat_map(|block| self.ops(block))
    }

    /// The last operation of a block.
    pub fn last_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].last.expand()
    }

    /// The operation that defines a name directly in a module. Of several, it is the first.
    pub fn symbol_in(&self, module: Op, name: Name) -> Option<Op> {
        self.symbols.get(&(*self.regions(module).first()?, name)).copied()
    }

    /// What the symbol attribute `name` of `user` refers to, from the nearest module around it.
    pub fn referenced_symbol(&self, user: Op, name: Name) -> Option<Op> {
        let AttrKind::SymbolRef(path) = self.attr_kind(self.attr(user, name)?) else { return None };
        let mut ancestors = successors(self.parent(user), |&op| self.parent(op));
        let module = ancestors.find(|&op| self.kind(op).is_module())?;
        path.iter().try_fold(module, |module, &name| self.symbol_in(module, name))
    }

    /// The constraints of an `affine_set<...>`.
    pub fn affine_set(&self, attr: Attr) -> Option<&AffineSet> {
        self.affine_sets.get(&attr)
    }

    pub(crate) fn define_affine_set(&mut self, attr: Attr, set: AffineSet) {
        self.affine_sets.insert(attr, set);
    }

    /// Why a function's region is empty, if [`read_device_code`](crate::read_device_code) passed over it.
    pub fn unread_body(&self, region: Region) -> Option<&Diagnostic> {
        self.unread_bodies.get(&region)
    }

    pub(crate) fn mark_unread(&mut self, region: Region, why: Diagnostic) {
        self.unread_bodies.insert(region, why);
    }
}
