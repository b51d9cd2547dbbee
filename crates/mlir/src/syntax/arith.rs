//! `arith`, `math`, and what is written as they are.

use super::piece::prelude::*;

pub(super) const FASTMATH: Piece = Flags("fastmath", key::FASTMATH, "arith.fastmath");
const OVERFLOW: Piece = Flags("overflow", key::OVERFLOW_FLAGS, "arith.overflow");

pub(super) const CONSTANT: Syntax = &[Attrs, Both(constant, show::constant, &[key::VALUE])];

fn constant(parser: &mut Parser) -> Result<()> {
    let start = parser.at;
    let value = parser.attribute()?;
    parser.set_attr(key::VALUE, value);
    let ty = parser.ir.attr_type(value).ok_or_else(|| {
        parser.error_from(start, "this constant has no type", "write a number or `dense<...>`")
    })?;
    parser.op.new.results.push(ty);
    Ok(())
}

pub(super) const POISON: Syntax =
    &[Attrs, Optional(&[Token("<"), Attribute(key::VALUE), Token(">")]), COLON, TypeOf(A)];
pub(super) const INT_UNARY: Syntax = &[Operands, Attrs, COLON, TypeOf(A)];
pub(super) const INT_BINARY: Syntax = &[Operands, COMMA, Operands, Attrs, COLON, TypeOf(A)];
pub(super) const WRAPPING: Syntax = &[Operands, COMMA, Operands, OVERFLOW, Attrs, COLON, TypeOf(A)];
pub(super) const EXACT: Syntax =
    &[Operands, COMMA, Operands, Flag("exact", key::IS_EXACT), Attrs, COLON, TypeOf(A)];
pub(super) const ADD_EXTENDED: Syntax =
    &[Operands, COMMA, Operands, Attrs, COLON, Both(result_pair, show::result_types, &[])];

fn result_pair(parser: &mut Parser) -> Result<()> {
    let first = parser.ty()?;
    parser.expect(",")?;
    let second = parser.ty()?;
    parser.op.slots[A as usize] = Some(first);
    parser.op.new.results.extend([first, second]);
    Ok(())
}

pub(super) const MUL_EXTENDED: Syntax = INT_BINARY;
pub(super) const FLOAT_UNARY: Syntax = &[Operands, FASTMATH, Attrs, COLON, TypeOf(A)];
pub(super) const FLOAT_BINARY: Syntax =
    &[Operands, COMMA, Operands, FASTMATH, Attrs, COLON, TypeOf(A)];
pub(super) const FMA: Syntax =
    &[Operands, COMMA, Operands, COMMA, Operands, ROUNDING, FASTMATH, Attrs, COLON, TypeOf(A)];

#[rustfmt::skip]
pub(super) const CLAMP: Syntax = &[
    Operands, Token("to"), Space, OPEN, Operands, COMMA, Operands, CLOSE, FASTMATH, Attrs, COLON, TypeOf(A),
];

pub(super) const FPOWI: Syntax =
    &[Operands, COMMA, Operands, FASTMATH, Attrs, COLON, TypeOf(A), COMMA, TypeOf(B)];
pub(super) const SINCOS: Syntax = FLOAT_UNARY;
pub(super) const CLASSIFY: Syntax = FLOAT_UNARY;
pub(super) const INT_INTRINSIC: Syntax =
    &[Token("("), Operands, COMMA, Operands, Token(")"), Attrs, COLON, FunctionType];
pub(super) const FLOAT_INTRINSIC: Syntax = INT_INTRINSIC;
pub(super) const CMPI: Syntax =
    &[Keyword(IntPredicate::KEYWORDS), COMMA, Operands, COMMA, Operands, Attrs, COLON, TypeOf(A)];

#[rustfmt::skip]
pub(super) const CMPF: Syntax = &[
    Keyword(FloatPredicate::KEYWORDS), COMMA, Operands, COMMA, Operands, FASTMATH, Attrs,
    COLON, TypeOf(A),
];

#[rustfmt::skip]
pub(super) const SELECT: Syntax = &[
    Operands, COMMA, Operands, COMMA, Operands, Attrs, COLON,
    Both(select_types, show::select_types, &[]),
];

fn select_types(parser: &mut Parser) -> Result<()> {
    let first = parser.ty()?;
    let (condition, value) =
        if parser.eat(",") { (first, parser.ty()?) } else { (Type::I1, first) };
    parser.op.slots[A as usize] = Some(value);
    parser.op.slots[B as usize] = Some(condition);
    Ok(())
}

pub(super) const CAST: Syntax = &[Operands, Attrs, COLON, TypeOf(A), Token("to"), TypeOf(B)];
pub(super) const EXTEND_INT: Syntax = UNSIGNED_CAST;
pub(super) const TRUNCATE_INT: Syntax =
    &[Operands, OVERFLOW, Attrs, COLON, TypeOf(A), Token("to"), TypeOf(B)];
pub(super) const EXTEND_FLOAT: Syntax =
    &[Operands, FASTMATH, Attrs, COLON, TypeOf(A), Token("to"), TypeOf(B)];

#[rustfmt::skip]
pub(super) const TRUNCATE_FLOAT: Syntax = &[
    Operands, Optional(&[Keyword(RoundingMode::KEYWORDS)]), FASTMATH, Attrs,
    COLON, TypeOf(A), Token("to"), TypeOf(B),
];

pub(super) const INT_TO_FLOAT: Syntax = UNSIGNED_CAST;
pub(super) const FLOAT_TO_INT: Syntax = CAST;
pub(super) const BITCAST: Syntax = CAST;
pub(super) const INDEX_CAST: Syntax = UNSIGNED_CAST;

/// Later releases let these say how they round, and those that they are not negative.
const ROUNDING: Piece = Later(|parser| {
    let is_there = RoundingMode::KEYWORDS.words.contains(&parser.peek_word());
    if is_there { parser.keyword(RoundingMode::KEYWORDS) } else { Ok(()) }
});
const NON_NEGATIVE: Piece = Later(|parser| {
    if parser.eat("nneg") {
        parser.set(key::NON_NEG, AttrKind::Unit);
    }
    Ok(())
});

pub(super) const ROUNDED: Syntax =
    &[Operands, COMMA, Operands, ROUNDING, FASTMATH, Attrs, COLON, TypeOf(A)];
pub(super) const CONVERT_FLOAT: Syntax = TRUNCATE_FLOAT;
const UNSIGNED_CAST: Syntax =
    &[Operands, NON_NEGATIVE, Attrs, COLON, TypeOf(A), Token("to"), TypeOf(B)];
