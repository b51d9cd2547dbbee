//! The operations that make a new view of the same memory.

use super::arith;
use super::piece::prelude::*;

pub(super) const CAST: Syntax = arith::CAST;
pub(super) const TYPE_CAST: Syntax = CAST;
pub(super) const MEMORY_SPACE_CAST: Syntax = CAST;
pub(super) const ASSUME_ALIGNMENT: Syntax =
    &[Operands, COMMA, Integer(key::ALIGNMENT, Type::I32), Attrs, COLON, TypeOf(A)];

const OFFSETS: Piece = Mixed("[", key::STATIC_OFFSETS, "]");
const SIZES: Piece = Mixed("[", key::STATIC_SIZES, "]");
const STRIDES: Piece = Mixed("[", key::STATIC_STRIDES, "]");

pub(super) const SUBVIEW: Syntax =
    &[Operands, OFFSETS, SIZES, STRIDES, Attrs, COLON, TypeOf(A), Token("to"), TypeOf(B)];

#[rustfmt::skip]
pub(super) const REINTERPRET_CAST: Syntax = &[
    Operands, Token("to"), Token("offset"), Glued(":"), OFFSETS, COMMA, Token("sizes"), Glued(":"), SIZES,
    COMMA, Token("strides"), Glued(":"), STRIDES, Attrs, COLON, TypeOf(A), Token("to"), TypeOf(B),
];

pub(super) const COLLAPSE_SHAPE: Syntax =
    &[Operands, Attribute(key::REASSOCIATION), Attrs, COLON, TypeOf(A), Token("into"), TypeOf(B)];

#[rustfmt::skip]
pub(super) const EXPAND_SHAPE: Syntax = &[
    Operands, Attribute(key::REASSOCIATION), Token("output_shape"),
    Mixed("[", key::STATIC_OUTPUT_SHAPE, "]"), Attrs, COLON, TypeOf(A), Token("into"), TypeOf(B),
];

#[rustfmt::skip]
pub(super) const TRANSPOSE: Syntax = &[
    Operands, Both(permutation, show::permutation, &[key::PERMUTATION]), Attrs, COLON, TypeOf(A),
    Token("to"), TypeOf(B),
];

fn permutation(parser: &mut Parser) -> Result<()> {
    let map = parser.affine_map()?;
    parser.set(key::PERMUTATION, AttrKind::AffineMap(map));
    Ok(())
}

#[rustfmt::skip]
pub(super) const VIEW: Syntax = &[
    Operands, OPEN, Operands, CLOSE, Glued("["), Operands, CLOSE, Attrs, COLON, TypeOf(A), Token("to"), TypeOf(B),
];

pub(super) const EXTRACT_STRIDED_METADATA: Syntax =
    &[Operands, COLON, TypeOf(A), ARROW, RESULT_TYPES, Attrs];
