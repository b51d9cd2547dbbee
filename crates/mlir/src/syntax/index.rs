//! `index`, and the operations of `affine` that compute values.

use super::arith;
use super::piece::prelude::*;

pub(super) const SIZEOF: Syntax = PLAIN;
pub(super) const CONSTANT: Syntax = &[Attrs, Integer(key::VALUE, Type::INDEX)];
pub(super) const BOOL_CONSTANT: Syntax = &[Attrs, Integer(key::VALUE, Type::I1)];
pub(super) const BINARY: Syntax = &[Operands, COMMA, Operands, Attrs];
pub(super) const CMP: Syntax =
    &[Keyword(IndexPredicate::KEYWORDS), Token("("), Operands, COMMA, Operands, Token(")"), Attrs];
pub(super) const CAST: Syntax = arith::INDEX_CAST;
pub(super) const MIN_MAX: Syntax =
    &[Attribute(key::MAP), Both(dims_and_symbols, show::dims_and_symbols, &[]), Attrs];
pub(super) const APPLY: Syntax = MIN_MAX;

fn dims_and_symbols(parser: &mut Parser) -> Result<()> {
    let start = parser.at;
    parser.list("(", ")", Parser::operand)?;
    if let AttrKind::AffineMap(map) = parser.ir.attr_kind(parser.op.new.attrs[0].value)
        && map.dims as usize != parser.op.uses.len()
    {
        let cause = format!("the map has {} dimension(s)", map.dims);
        return Err(parser.error_from(
            start,
            cause,
            "pass one value for each, and symbols in `[...]`",
        ));
    }
    if parser.sees("[") {
        parser.list("[", "]", Parser::operand)?;
    }
    parser.end_group(0);
    Ok(())
}

#[rustfmt::skip]
pub(super) const DELINEARIZE: Syntax = &[
    Operands, Token("into"), Mixed("(", key::STATIC_BASIS, ")"), Attrs, COLON,
    RESULT_TYPES,
];

#[rustfmt::skip]
pub(super) const LINEARIZE: Syntax = &[
    Flag("disjoint", key::DISJOINT), Space, OPEN, Operands, CLOSE,
    Token("by"), Mixed("(", key::STATIC_BASIS, ")"), Attrs, COLON, TypeOf(A),
];
