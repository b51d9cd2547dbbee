//! What custom syntax is made of.

use super::later::Holds;
use crate::ops::{Keywords, Slot};
use crate::print::Printer;
use crate::read::Parser;
use crate::{Name, Result, Type};

/// All that follows an operation's name. One that has only the generic form has no pieces.
pub(crate) type Syntax = &'static [Piece];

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
    /// Attributes that later releases write here, in any order.
    Clauses(&'static [(Name, Holds)]),
    /// Anything else that they may have here. Nothing is printed for it.
    Later(fn(&mut Parser) -> Result<()>),
}

/// The vocabulary of the files that hold syntax.
pub(super) mod prelude {
    pub(crate) use super::Piece::{
        AnyOrder, Attribute, Attrs, Both, Clauses, Flag, Flags, FunctionType, Glued, Integer,
        Integers, Keyword, KeywordAttrs, Later, Mixed, OperandTypes, Operands, Optional, Space,
        Token, Type as TypeOf, With,
    };
    pub(crate) use super::{Piece, Syntax};
    pub(crate) use crate::ops::Slot::*;
    pub(crate) use crate::ops::*;
    pub(crate) use crate::read::Parser;
    pub(crate) use crate::syntax::show;
    pub(crate) use crate::{AttrKind, Result, Type, TypeKind, key};

    pub(crate) const PLAIN: Syntax = &[Attrs];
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
}
