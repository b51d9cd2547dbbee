//! `gpu.subgroup_mma_*`.

use super::later::Holds;
use super::piece::prelude::*;

const LAYOUT: Piece =
    Clauses(&[(key::LEAD_DIMENSION, Holds::Number(Type::INDEX)), (key::TRANSPOSE, Holds::Nothing)]);

pub(super) const LOAD: Syntax =
    &[Operands, OPEN, Operands, CLOSE, LAYOUT, Attrs, COLON, TypeOf(A), ARROW, TypeOf(B)];
#[rustfmt::skip]
pub(super) const STORE: Syntax =
    &[Operands, COMMA, Operands, OPEN, Operands, CLOSE, LAYOUT, Attrs, COLON, TypeOf(B), COMMA, TypeOf(A)];
#[rustfmt::skip]
pub(super) const COMPUTE: Syntax = &[
    Operands, COMMA, Operands, COMMA, Operands,
    Clauses(&[(key::A_TRANSPOSE, Holds::Nothing), (key::B_TRANSPOSE, Holds::Nothing)]),
    Attrs, COLON, TypeOf(A), COMMA, TypeOf(B), ARROW, TypeOf(C),
];

/// The operand has the element of the result as its type.
const OF_ELEMENT: Piece = Later(|parser| {
    let matrix = parser.op.slots[B as usize].and_then(|ty| parser.ir.mma_matrix(ty));
    parser.op.uses[0].ty = Some(matrix.map_or(Type::F32, |matrix| matrix.element));
    Ok(())
});

pub(super) const CONSTANT: Syntax = &[Operands, Attrs, COLON, TypeOf(B), OF_ELEMENT];
pub(super) const EXTRACT: Syntax =
    &[Operands, OPEN, Operands, CLOSE, Attrs, COLON, TypeOf(A), ARROW, TypeOf(B)];
#[rustfmt::skip]
pub(super) const INSERT: Syntax = &[
    Operands, COMMA, Operands, OPEN, Operands, CLOSE, Attrs,
    COLON, OperandTypes(0), COMMA, TypeOf(A), ARROW, TypeOf(B),
];
pub(super) const ELEMENTWISE: Syntax = &[
    Both(|_| Ok(()), |printer| printer.put(" "), &[]),
    Keyword(MmaFunction::KEYWORDS),
    Operands,
    Attrs,
    COLON,
    FunctionType,
];
