//! The `vector` dialect.

use super::arith::{CAST, FASTMATH};
use super::later::{HINTS, Holds};
use super::piece::prelude::*;

pub(super) const LOAD: Syntax =
    &[Operands, OPEN, Operands, CLOSE, HINTS, Attrs, COLON, TypeOf(A), COMMA, TypeOf(B)];
#[rustfmt::skip]
pub(super) const STORE: Syntax = &[
    Operands, COMMA, Operands, OPEN, Operands, CLOSE, HINTS, Attrs, COLON, TypeOf(A), COMMA, TypeOf(B),
];

#[rustfmt::skip]
pub(super) const MASKEDSTORE: Syntax = &[
    Operands, OPEN, Operands, CLOSE, COMMA, Operands, COMMA, Operands, HINTS, Attrs,
    COLON, TypeOf(A), COMMA, TypeOf(C), COMMA, TypeOf(B),
];

#[rustfmt::skip]
pub(super) const MASKEDLOAD: Syntax = &[
    Operands, OPEN, Operands, CLOSE, COMMA, Operands, COMMA, Operands, HINTS, Attrs,
    COLON, TypeOf(A), COMMA, TypeOf(C), COMMA, OperandTypes(3), Token("into"), TypeOf(B),
];

#[rustfmt::skip]
pub(super) const SCATTER: Syntax = &[
    Operands, OPEN, Operands, CLOSE, OPEN, Operands, CLOSE, COMMA, Operands, COMMA, Operands, HINTS, Attrs,
    COLON, TypeOf(A), COMMA, TypeOf(D), COMMA, TypeOf(C), COMMA, TypeOf(B),
];

#[rustfmt::skip]
pub(super) const GATHER: Syntax = &[
    Operands, OPEN, Operands, CLOSE, OPEN, Operands, CLOSE, COMMA, Operands, COMMA, Operands, HINTS, Attrs,
    COLON, TypeOf(A), COMMA, TypeOf(D), COMMA, TypeOf(C), COMMA, OperandTypes(4), Token("into"), TypeOf(B),
];

pub(super) const BROADCAST: Syntax = CAST;

const POSITION: Piece = Mixed("[", key::STATIC_POSITION, "]");

pub(super) const EXTRACT: Syntax =
    &[Operands, POSITION, Attrs, COLON, TypeOf(B), Token("from"), TypeOf(A)];

#[rustfmt::skip]
pub(super) const INSERT: Syntax = &[
    Operands, COMMA, Operands, Space, POSITION, Attrs, COLON, TypeOf(B), Token("into"), TypeOf(A),
];

#[rustfmt::skip]
pub(super) const REDUCTION: Syntax = &[
    Space, Token("<"), Keyword(CombiningKind::KEYWORDS), Token(">"), COMMA, Operands,
    Optional(&[COMMA, Operands]), FASTMATH, Attrs, COLON, TypeOf(A), Token("into"), ARROW_TYPES,
];

pub(super) const FMA: Syntax =
    &[Operands, COMMA, Operands, COMMA, Operands, Attrs, COLON, TypeOf(A)];

#[rustfmt::skip]
pub(super) const SHUFFLE: Syntax = &[
    Operands, COMMA, Operands, Integers(key::MASK, Type::I64), Attrs,
    COLON, TypeOf(A), COMMA, TypeOf(B), Both(shuffle_result, show::nothing, &[]),
];

pub(super) fn shuffle_result(parser: &mut Parser) -> Result<()> {
    let (ir, source) = (&mut parser.ir, parser.op.slots[A as usize].unwrap_or(Type::I1));
    let rows = match *ir.attr_kind(parser.op.new.attrs[0].value) {
        AttrKind::DenseArray(mask, _) => ir.ints(mask).len().max(1),
        _ => 1,
    };
    let shape = [&[rows as i64], ir.shape(source).get(1..).unwrap_or_default()].concat();
    let shape = ir.intern_ints(&shape);
    parser.op.slots[C as usize] = Some(ir.intern_type(TypeKind::Vector(shape, ir.element(source))));
    Ok(())
}

pub(super) const BITCAST: Syntax = CAST;
pub(super) const SHAPE_CAST: Syntax = BITCAST;
pub(super) const FROM_ELEMENTS: Syntax = &[Operands, Attrs, COLON, TypeOf(A)];
pub(super) const TO_ELEMENTS: Syntax =
    &[Operands, Attrs, COLON, TypeOf(A), Both(element_results, show::nothing, &[])];

fn element_results(parser: &mut Parser) -> Result<()> {
    /// A short line must not ask for memory without bound.
    const MOST: i64 = 1 << 12;
    let vector = parser.op.slots[A as usize].unwrap_or(Type::I1);
    let Some(count) = parser.ir.element_count(vector).filter(|&count| count <= MOST) else {
        let cause = format!("this vector has more than {MOST} elements");
        return Err(parser.error_from(parser.op.new.span.start as usize, cause, "split it up"));
    };
    parser.op.new.results.resize(count as usize, parser.ir.element(vector));
    Ok(())
}

pub(super) const STEP: Syntax = &[Attrs, COLON, TypeOf(A)];
pub(super) const INTERLEAVE: Syntax =
    &[Operands, COMMA, Operands, Attrs, COLON, TypeOf(A), ARROW, TypeOf(B)];
pub(super) const DEINTERLEAVE: Syntax = &[Operands, Attrs, COLON, TypeOf(A), ARROW, TypeOf(B)];

const SLICE: Piece =
    Clauses(&[(key::OFFSETS, Holds::Any), (key::SIZES, Holds::Any), (key::STRIDES, Holds::Any)]);

pub(super) const EXTRACT_STRIDED_SLICE: Syntax =
    &[Operands, SLICE, Attrs, COLON, TypeOf(A), Token("to"), TypeOf(B)];
pub(super) const INSERT_STRIDED_SLICE: Syntax =
    &[Operands, COMMA, Operands, SLICE, Attrs, COLON, TypeOf(A), Token("into"), TypeOf(B)];
pub(super) const CREATE_MASK: Syntax = FROM_ELEMENTS;
pub(super) const CONSTANT_MASK: Syntax =
    &[Integers(key::MASK_DIM_SIZES, Type::I64), Attrs, COLON, TypeOf(A)];
