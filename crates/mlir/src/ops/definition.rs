//! What a row of the table can say about an operation. The reader follows its syntax, and the
//! verifier holds it to the rest, so both forms of an operation obey the same rules.

use super::Keywords;
use crate::print::Printer;
use crate::read::Parser;
use crate::{Ir, Name, Op, Result, Type, Value, key};

pub(crate) struct Definition {
    pub operands: &'static [Group],
    pub results: &'static [Group],
    /// What each [`Slot`] may hold.
    pub classes: &'static [Class],
    pub attrs: &'static [AttrRule],
    pub structure: Structure,
    pub syntax: &'static [Piece],
    /// The rules that the fields above cannot express. It runs once those hold.
    pub check: Option<fn(&Ir, Op) -> Result<()>>,
}

/// An operation with nothing to it, for others to start from.
pub(crate) const PLAIN: Definition = Definition {
    operands: &[],
    results: &[],
    classes: &[],
    attrs: &[],
    structure: Structure::Plain,
    syntax: &[Piece::Attrs],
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
    Vector,
    FloatVector,
    IndexVector,
    Mask,
    MemRef,
    RankedOrNot,
    Pointer,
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

#[derive(Clone, Copy)]
pub(crate) enum AttrClass {
    AnyAttr,
    Typed,
    Unit,
    Bool,
    Int,
    Positive,
    Alignment,
    Ints,
    IntList,
    IntLists,
    Dictionaries,
    Text,
    Symbol,
    TypeAttr,
    Map,
    /// `#name<a, b>`, with words from a list.
    FlagSet(&'static str, &'static [&'static str]),
}

/// A part of an operation's custom syntax.
#[derive(Clone, Copy)]
pub(crate) enum Piece {
    /// Punctuation or a keyword.
    Token(&'static str),
    /// The same, printed with no space before it.
    Glued(&'static str),
    /// A space that MLIR prints where its rules would not.
    Space,
    /// The next group of operands.
    Operands,
    /// A type for each operand of the group with this number.
    OperandTypes(usize),
    /// An optional attribute dictionary.
    Attrs,
    /// An optional `attributes {...}`.
    KeywordAttrs,
    Type(Slot),
    /// `(operand types) -> result types`
    FunctionType,
    /// Pieces that are present if the first of them is.
    Optional(&'static [Piece]),
    /// Flags and optional pieces, which are read in any order.
    AnyOrder(&'static [Piece]),
    /// An optional keyword that sets a unit attribute.
    Flag(&'static str, Name),
    Keyword(&'static Keywords),
    /// An optional `keyword<a, b>`: the keyword, the attribute, and the dialect's name for its value.
    Flags(&'static str, Name, &'static str),
    Integer(Name, Type),
    /// `[1, 2]`, as a dense array.
    Integers(Name, Type),
    Attribute(Name),
    /// Between two brackets, the next group of operands mixed with constants.
    Mixed(&'static str, Name, &'static str),
    Region,
    /// Syntax that needs code of its own to read. The operation is printed in generic form.
    With(fn(&mut Parser) -> Result<()>),
    /// Likewise, with code to print it, and the attributes that it stands for.
    Both(fn(&mut Parser) -> Result<()>, fn(&mut Printer), &'static [Name]),
}

impl Definition {
    /// Whether it takes an attribute to tell where one group of operands ends.
    pub fn has_segment_sizes(&self) -> bool {
        self.operands.len() > 1
            && self.operands.iter().filter(|g| g.arity != Arity::One).count() > 1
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
        let (definition, operands) = (self.kind(op).definition(), self.operands(op));
        let sizes =
            definition.has_segment_sizes().then(|| self.ints_attr(op, key::OPERAND_SEGMENT_SIZES));
        let size = |position: usize| match sizes {
            Some(sizes) => sizes[position] as usize,
            None => implied_size(definition.operands, position, operands.len()),
        };
        &operands[(0..position).map(size).sum()..][..size(position)]
    }
}

/// The vocabulary of the files that hold definitions.
pub(crate) mod prelude {
    pub(crate) use super::AttrClass::*;
    pub(crate) use super::AttrRule::*;
    pub(crate) use super::Class::*;
    pub(crate) use super::Piece::{
        AnyOrder, Attribute, Attrs, Both, Flag, Flags, FunctionType, Glued, Integer, Integers,
        Keyword, KeywordAttrs, Mixed, OperandTypes, Operands, Optional, Space, Token,
        Type as TypeOf, With,
    };
    pub(crate) use super::Slot::*;
    pub(crate) use super::Ty::*;
    pub(crate) use super::{Arity, Definition, Group, PLAIN, Piece, Structure, Ty};
    pub(crate) use crate::ops::keywords::*;
    pub(crate) use crate::print::directives as show;
    pub(crate) use crate::read::Parser;
    pub(crate) use crate::verify::{fail, require, same_types};
    pub(crate) use crate::{AttrKind, DYNAMIC, Ir, Op, OpKind, Result, Type, TypeKind, key};

    pub(crate) const INDEX: Ty = Is(Type::INDEX);
    pub(crate) const I1: Ty = Is(Type::I1);
    pub(crate) const I32: Ty = Is(Type::I32);
    pub(crate) const COMMA: Piece = Token(",");
    pub(crate) const COLON: Piece = Token(":");
    pub(crate) const ARROW: Piece = Token("->");
    pub(crate) const OPEN: Piece = Token("[");
    pub(crate) const CLOSE: Piece = Token("]");
    /// `a, b`, as the types of the results.
    pub(crate) const RESULT_TYPES: Piece =
        Both(|parser| parser.listed_result_types(), show::result_types, &[]);
    /// What follows an arrow, likewise.
    pub(crate) const ARROW_TYPES: Piece =
        Both(|parser| parser.op_result_types(), show::arrow_result_types, &[]);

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
