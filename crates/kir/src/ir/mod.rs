//! The data of a kernel: flat arrays that a [`Value`] indexes.

mod assembly;
mod host;
mod launch;
mod memory;
mod op;
mod predicate;
mod staging;
mod types;
mod wave;

use wavelift_base::Span;
use wavelift_target::Space;

pub use assembly::{Assembly, Register, RegisterFile};
pub use host::{HostServices, Message, Stream};
pub use launch::{Axis, Flushing, Id, Parameter, ParameterKind, Segment, Signature};
pub use memory::{Access, AccessFlags, Fence, Fenced, Object, ObjectInfo, Order, Placement};
pub use op::{Binary, Compound, Conversion, Op, RecodeArgs, Recoding, Step, Unary};
pub use predicate::{Domain, Predicate};
pub use staging::{Staging, StagingTarget, Tracking, Transposed};
pub use types::Type;
pub use wave::{Clock, Hint, Matrix, Permute, RowPick, RowSwap};

use crate::range::Range;

/// An instruction, and the value that it defines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub(crate) u32);

impl Value {
    /// Its place in a table with one entry for each value.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Result `i` of this instruction.
    #[inline]
    pub const fn result(self, i: usize) -> Value {
        Value(self.0 + 1 + i as u32)
    }
}

/// An `if`, a loop, or the whole kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region(pub(crate) u32);

impl Region {
    /// The whole kernel, which has no markers.
    pub const KERNEL: Region = Region(0);

    /// Its place in a table with one entry for each region.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// The three instructions that bound an `if` or a loop.
#[derive(Clone, Copy, Debug, Default)]
pub struct RegionMarkers {
    /// `If` or `Loop`.
    pub open: Value,
    /// `Else` or `ExitIf`.
    pub middle: Value,
    /// `EndIf` or `Continue`.
    pub close: Value,
    /// Whether it is known to end, so that it may go if nothing needs it.
    pub finite: bool,
    /// Whether it is a loop that the input does not want unrolled.
    pub rolled: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Inst {
    pub(crate) op: Op,
    pub(crate) ty: Type,
    /// Whether it is in the second arm of its region.
    pub(crate) in_else: bool,
    /// So many levels of its arguments have been searched for a constant term, in vain.
    pub(crate) searched: u8,
    pub(crate) region: Region,
    pub(crate) first_arg: u32,
    pub(crate) arg_count: u32,
}

/// What most walks do not read of an instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Detail {
    pub(crate) range: Range,
    pub(crate) span: Span,
    /// How many results follow it.
    pub(crate) results: u32,
    /// The first pure operation whose newest argument this is, or its latest twin in another arm.
    pub(crate) first_user: Value,
}

/// One kernel, with every call inlined.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// What a launch must know.
    pub signature: Signature,
    pub(crate) insts: Vec<Inst>,
    pub(crate) args: Vec<Value>,
    pub(crate) details: Vec<Detail>,
    pub(crate) regions: Vec<RegionMarkers>,
    pub(crate) order: Vec<Value>,
    /// The start of dynamic LDS, which became a constant only after its users were simplified.
    pub(crate) late_constant: Option<Value>,
}

impl Kernel {
    /// The most operations, and the most values, that inlining, unrolling and lowering may make.
    pub const MAX_SIZE: usize = 1 << 22;

    /// The instructions as they run, dead ones too. Constants and results are not among them.
    #[inline]
    pub fn order(&self) -> &[Value] {
        &self.order
    }

    /// The size of a table with one entry for each value.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    /// The size of a table with one entry for each region.
    #[inline]
    pub fn region_count(&self) -> usize {
        self.regions.len()
    }

    /// What `value` does.
    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.insts[value.index()].op
    }

    /// Its type.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.insts[value.index()].ty
    }

    /// Its arguments.
    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        self.args_of(&self.insts[value.index()])
    }

    #[inline]
    pub(crate) fn args_of(&self, inst: &Inst) -> &[Value] {
        let first = inst.first_arg as usize;
        &self.args[first..first + inst.arg_count as usize]
    }

    /// Its argument `i`.
    #[inline]
    pub fn arg(&self, value: Value, i: usize) -> Value {
        self.args[self.insts[value.index()].first_arg as usize + i]
    }

    /// The results of a `Load`, `EndIf`, `Loop` or `Continue`.
    #[inline]
    pub fn results(&self, owner: Value) -> impl ExactSizeIterator<Item = Value> + Clone + use<> {
        let count = self.details[owner.index()].results as usize;
        (0..count).map(move |i| owner.result(i))
    }

    /// The type of the values that a load, a store or an atomic moves, and how many those are.
    pub fn moved(&self, access: Value) -> (Type, usize) {
        match self.op(access) {
            Op::Load(_) => (self.ty(access.result(0)), self.results(access).len()),
            Op::Store(_) => (self.ty(self.arg(access, 2)), self.args(access).len() - 2),
            Op::LoadTransposed(_, elements) => (Type::I32, elements.dwords() as usize),
            Op::Stage(_, staging) => (Type::I8, staging.bytes.into()),
            _ => (self.ty(access), 1),
        }
    }

    /// What is known of `object`.
    #[inline]
    pub fn object(&self, object: Object) -> ObjectInfo {
        self.signature.objects[object.index()]
    }

    /// Whether two accesses may touch the same byte, by their spaces and objects alone.
    pub fn may_alias(&self, a: Access, b: Access) -> bool {
        use Space::*;
        let share_memory = match (a.space, b.space) {
            (Constant, _) | (_, Constant) => false,
            (Flat, _) | (_, Flat) | (Global | Buffer, Global | Buffer) => true,
            (a, b) => a == b,
        };
        share_memory
            && match (a.object, b.object) {
                (Some(a), Some(b)) => a == b,
                (Some(known), None) | (None, Some(known)) => self.object(known).is_exposed,
                (None, None) => true,
            }
    }

    /// The instruction that a result belongs to, and which of its results it is.
    #[inline]
    pub fn owner(&self, result: Value) -> (Value, usize) {
        let owner = self.arg(result, 0);
        (owner, result.index() - owner.index() - 1)
    }

    /// The values that may become result `i` of `owner`: what the arms yield, what a loop starts and
    /// continues with, or what it leaves with. A load has none.
    #[inline]
    pub fn merged_values(&self, owner: Value, i: usize) -> [Option<Value>; 2] {
        self.merged_lists(owner).map(|values| values.get(i).copied())
    }

    /// The same for all results of `owner`. A side that it lacks is empty.
    #[inline]
    pub(crate) fn merged_lists(&self, owner: Value) -> [&[Value]; 2] {
        match self.op(owner) {
            Op::EndIf(region) => [self.args(self.markers(region).middle), self.args(owner)],
            Op::Loop(region) => [self.args(owner), self.args(self.markers(region).close)],
            Op::Continue(region) => [&self.args(self.markers(region).middle)[1..], &[]],
            _ => [&[], &[]],
        }
    }

    /// What is known of an integer's value.
    #[inline]
    pub fn range(&self, value: Value) -> Range {
        self.details[value.index()].range
    }

    /// Where `value` came from.
    #[inline]
    pub fn span(&self, value: Value) -> Span {
        self.details[value.index()].span
    }

    /// The innermost region around `value`. Markers and their results belong to the one outside,
    /// except for `ExitIf` and the results of `Loop`.
    #[inline]
    pub fn region_of(&self, value: Value) -> Region {
        self.insts[value.index()].region
    }

    /// The bounds of `region`.
    #[inline]
    pub fn markers(&self, region: Region) -> RegionMarkers {
        self.regions[region.index()]
    }

    /// Whether `region` is a loop.
    #[inline]
    pub fn is_loop(&self, region: Region) -> bool {
        matches!(self.op(self.markers(region).open), Op::Loop(_))
    }

    /// Every loop, dead ones too, each before those inside it.
    pub fn loops(&self) -> impl Iterator<Item = Region> {
        (1..self.regions.len() as u32).map(Region).filter(|&region| self.is_loop(region))
    }

    /// Whether `value`, which is in scope somewhere in `region`, is defined before that opens.
    #[inline]
    pub fn is_outside(&self, value: Value, region: Region) -> bool {
        // Regions are numbered as they open.
        self.region_of(value).0 < region.0
    }

    /// The bits of `value`, if it is a constant.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.insts[value.index()].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The arguments of `value`, if `op` made it.
    #[inline]
    pub fn as_binary(&self, value: Value, op: Binary) -> Option<(Value, Value)> {
        matches!(self.op(value), Op::Binary(found) if found == op)
            .then(|| (self.arg(value, 0), self.arg(value, 1)))
    }

    /// The arguments of `value`, if `op` made it and the second is a constant.
    #[inline]
    pub fn as_binary_with_constant(&self, value: Value, op: Binary) -> Option<(Value, u64)> {
        let (a, b) = self.as_binary(value, op)?;
        Some((a, self.constant(b)?))
    }

    /// The argument of `value`, if `conversion` made it.
    #[inline]
    pub fn as_conversion(&self, value: Value, conversion: Conversion) -> Option<Value> {
        matches!(self.op(value), Op::Convert(found) if found == conversion)
            .then(|| self.arg(value, 0))
    }

    /// The `F16` that a wider float was made from.
    pub fn as_widened_f16(&self, value: Value) -> Option<Value> {
        self.as_conversion(value, Conversion::Float).filter(|&half| self.ty(half) == Type::F16)
    }

    /// The `I32` that an `I64` is the zero extension of.
    pub fn as_zero_extended(&self, value: Value) -> Option<Value> {
        let is_pair = matches!(self.op(value), Op::Pair);
        (is_pair && self.constant(self.arg(value, 1)) == Some(0)).then(|| self.arg(value, 0))
    }

    /// The `I32` that an `I64` is the sign extension of.
    pub fn as_sign_extended(&self, value: Value) -> Option<Value> {
        let &[low, high] = self.args(value) else { return None };
        let is_pair = matches!(self.op(value), Op::Pair);
        (is_pair && self.as_binary_with_constant(high, Binary::AShr) == Some((low, 31)))
            .then_some(low)
    }
}
