//! What a row of the table can say about an operation's shape. The verifier holds an operation to
//! it after reading, so both of its forms obey the same rules.

use super::Keywords;
use crate::{Ir, Name, Op, Result, Type, Value, key};

pub(crate) struct Definition {
    pub operands: &'static [Group],
    pub results: &'static [Group],
    /// What each [`Slot`] may hold.
    pub classes: &'static [Class],
    pub attrs: &'static [AttrRule],
    pub structure: Structure,
    /// The rules that the fields above cannot express. It runs once those hold. Of operations with
    /// no regions that differ only in their values, it may see only one for each block.
    pub check: Option<fn(&Ir, Op) -> Result<()>>,
}

/// An operation with nothing to it, for others to start from.
pub(crate) const PLAIN: Definition = Definition {
    operands: &[],
    results: &[],
    classes: &[],
    attrs: &[],
    structure: Structure::Plain,
    check: None,
};

/// What an operation does to control flow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Structure {
    /// Nothing is known.
    Unknown,
    Plain,
    /// It ends a block, and has no successors.
    Exit,
    /// Likewise, and its `check` counts its regions.
    ExitWithRegions,
    /// It ends a block, and its `check` counts its successors.
    Branch,
    /// It has so many regions.
    Regions(usize),
    /// Its `check` counts its regions.
    Cases,
    /// It has one region, which sees no value from outside.
    Function,
    /// Likewise, and the region is a block of symbols in no order.
    Module,
}

/// A run of operands or results.
#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub arity: Arity,
    pub ty: Ty,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arity {
    One,
    Optional,
    Many,
}

/// A type variable of an operation.
#[derive(Clone, Copy)]
pub(crate) enum Slot {
    A,
    B,
    C,
    D,
}

/// The type of the values of a group.
#[derive(Clone, Copy)]
pub(crate) enum Ty {
    Any,
    Is(Type),
    /// A dialect's type that is kept as this text.
    Opaque(&'static str),
    Of(Slot),
    ElementOf(Slot),
    /// `i1`, or a vector of them with the slot's shape.
    BoolLike(Slot),
}

/// A set of types. Those that end in `Like` include vectors and tensors of their scalars.
#[derive(Clone, Copy)]
pub(crate) enum Class {
    Anything,
    IntLike,
    IntOrIndexLike,
    IntOrIndex,
    FloatLike,
    IntOrFloatLike,
    IntOrFloat,
    /// An integer, a float or a 1-D vector of them.
    IntOrFloatRow,
    IntScalar,
    FloatScalar,
    Vector,
    /// A vector of rank 1 or more.
    RankedVector,
    FloatVector,
    IndexVector,
    Mask,
    MemRef,
    RankedOrNot,
    Pointer,
    PointerLike,
    IntOrPointerLike,
    BufferDescriptor,
}

#[derive(Clone, Copy)]
pub(crate) enum AttrRule {
    Needs(Name, AttrClass),
    May(Name, AttrClass),
    /// As `May`, with the text of what it is when absent. A set of flags has `none` without saying.
    Defaults(Name, AttrClass, &'static str),
    NeedsWord(&'static Keywords),
    MayWord(&'static Keywords),
}

impl AttrRule {
    pub fn is_optional(self) -> bool {
        matches!(self, AttrRule::May(..) | AttrRule::Defaults(..) | AttrRule::MayWord(_))
    }

    pub fn name(self) -> Name {
        match self {
            AttrRule::Needs(name, _) | AttrRule::May(name, _) | AttrRule::Defaults(name, ..) => {
                name
            }
            AttrRule::NeedsWord(keywords) | AttrRule::MayWord(keywords) => keywords.key,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum AttrClass {
    AnyAttr,
    Typed,
    Unit,
    Bool,
    /// An integer of any type.
    Int,
    IntOf(Type),
    Positive(Type),
    PowerOfTwo(Type),
    /// An `i32` from a list.
    OneOf(&'static [i64]),
    /// `array<ty: ...>`
    Ints(Type),
    /// `[...]`, with entries of this type.
    IntList(Type),
    IntLists,
    Dictionaries,
    Text,
    Symbol,
    TypeAttr,
    Map,
    /// An `i32` with so many bits for flags, or a later release's attribute that names them.
    FlagBits(u32),
    /// `#name<a, b>`, with words from a list.
    FlagSet(&'static str, &'static [&'static str]),
}

/// A known operation, with what follows from its name and its definition.
pub(crate) struct Row {
    pub name: &'static str,
    pub dialect: &'static str,
    pub definition: &'static Definition,
    pub operands: Counts,
    pub results: Counts,
}

impl Row {
    pub const fn new(name: &'static str, definition: &'static Definition) -> Row {
        let mut dot = 0;
        while dot < name.len() && name.as_bytes()[dot] != b'.' {
            dot += 1;
        }
        let (operands, results) = (Counts::of(definition.operands), Counts::of(definition.results));
        Row { name, dialect: name.split_at(dot).0, definition, operands, results }
    }
}

/// How many values some groups may have in all.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Counts {
    /// From the first to the second. The total then gives the size of each group.
    Between(u32, u32),
    /// Several groups vary.
    BySegments,
}

impl Counts {
    const fn of(mut groups: &[Group]) -> Counts {
        let (mut least, mut spare) = (0, 0);
        while let [group, rest @ ..] = groups {
            match group.arity {
                Arity::One => least += 1,
                _ if spare != 0 => return Counts::BySegments,
                Arity::Optional => spare = 1,
                Arity::Many => spare = u32::MAX,
            }
            groups = rest;
        }
        Counts::Between(least, spare.saturating_add(least))
    }
}

/// The size of one of `groups`, at most one of which varies, when there are `total` values.
pub(crate) fn implied_size(groups: &[Group], position: usize, total: usize) -> usize {
    match groups[position].arity {
        Arity::One => 1,
        _ => (total + 1).saturating_sub(groups.len()),
    }
}

impl Ir {
    /// A group of operands of a known and verified operation, numbered as in MLIR's definition of it.
    /// The groups of `memref.store`, for one, are the value, the memref and the indices.
    pub fn operand_group(&self, op: Op, position: usize) -> &[Value] {
        let (kind, operands) = (self.kind(op), self.operands(op));
        if kind.has_segment_sizes() {
            let sizes = self.ints_attr(op, key::OPERAND_SEGMENT_SIZES);
            let start: i64 = sizes[..position].iter().sum();
            return &operands[start as usize..][..sizes[position] as usize];
        }
        let size = |position| implied_size(kind.definition().operands, position, operands.len());
        &operands[(0..position).map(size).sum()..][..size(position)]
    }
}

/// The vocabulary of the files that hold definitions.
pub(crate) mod prelude {
    pub(crate) use super::AttrClass::*;
    pub(crate) use super::AttrRule::*;
    pub(crate) use super::Class::*;
    pub(crate) use super::Slot::*;
    pub(crate) use super::Ty::*;
    pub(crate) use super::{Arity, Definition, Group, PLAIN, Structure, Ty};
    pub(crate) use crate::ops::keywords::*;
    pub(crate) use crate::ops::rules::{fail, require, same_types, wrong_result};
    pub(crate) use crate::{AttrKind, DYNAMIC, Ir, Op, OpKind, Result, Type, TypeKind, key};

    pub(crate) const INDEX: Ty = Is(Type::INDEX);
    pub(crate) const I1: Ty = Is(Type::I1);
    pub(crate) const I32: Ty = Is(Type::I32);

    pub(crate) const INT32: super::AttrClass = IntOf(Type::I32);
    pub(crate) const INTS32: super::AttrClass = Ints(Type::I32);
    pub(crate) const INTS64: super::AttrClass = Ints(Type::I64);

    pub(crate) const fn one(ty: Ty) -> Group {
        Group { arity: Arity::One, ty }
    }

    pub(crate) const fn maybe(ty: Ty) -> Group {
        Group { arity: Arity::Optional, ty }
    }

    pub(crate) const fn many(ty: Ty) -> Group {
        Group { arity: Arity::Many, ty }
    }
}
