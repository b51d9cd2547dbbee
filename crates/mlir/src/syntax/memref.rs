//! The operations of `memref` that touch, make or measure memory.

use super::function::symbol_name;
use super::later::HINTS;
use super::piece::prelude::*;

pub(super) const LOAD: Syntax = &[Operands, OPEN, Operands, CLOSE, HINTS, Attrs, COLON, TypeOf(A)];
pub(super) const STORE: Syntax =
    &[Operands, COMMA, Operands, OPEN, Operands, CLOSE, HINTS, Attrs, COLON, TypeOf(A)];

#[rustfmt::skip]
pub(super) const ATOMIC_RMW: Syntax = &[
    Keyword(AtomicKind::KEYWORDS), Operands, COMMA, Operands, OPEN, Operands, CLOSE, Attrs,
    COLON, Token("("), OperandTypes(0), COMMA, TypeOf(A), Token(")"), ARROW, ARROW_TYPES,
];

pub(super) const GENERIC_ATOMIC_RMW: Syntax =
    &[Operands, OPEN, Operands, CLOSE, COLON, TypeOf(A), Piece::Region, Attrs];

#[rustfmt::skip]
pub(super) const ALLOCATE: Syntax = &[
    Token("("), Operands, Token(")"), Optional(&[OPEN, Operands, CLOSE]), HINTS, Attrs, COLON, TypeOf(A),
];

pub(super) const DEALLOC: Syntax = &[Operands, Attrs, COLON, TypeOf(A)];
pub(super) const RANK: Syntax = DEALLOC;
pub(super) const DIM: Syntax = &[Attrs, Operands, COMMA, Operands, COLON, TypeOf(A)];
pub(super) const COPY: Syntax =
    &[Operands, COMMA, Operands, Attrs, COLON, TypeOf(A), Token("to"), TypeOf(B)];

#[rustfmt::skip]
pub(super) const GLOBAL: Syntax = &[
    Both(
    global,
    show::global,
    &[key::SYM_VISIBILITY, key::CONSTANT, key::SYM_NAME, key::TYPE, key::INITIAL_VALUE],
    ),
    HINTS, Attrs,
];

fn global(parser: &mut Parser) -> Result<()> {
    if parser.sees("\"") {
        let visibility = parser.attribute()?;
        parser.set_attr(key::SYM_VISIBILITY, visibility);
    }
    if parser.eat("constant") {
        parser.set(key::CONSTANT, AttrKind::Unit);
    }
    symbol_name(parser)?;
    parser.expect(":")?;
    let ty = parser.ty()?;
    parser.set(key::TYPE, AttrKind::Type(ty));
    if !parser.eat("=") {
        return Ok(());
    }
    // The value's type is not written, since it follows from the memref's.
    let tensor = (parser.ir.memref(ty))
        .map(|memref| parser.ir.intern_type(TypeKind::Tensor(memref.shape, memref.element)));
    let value = if parser.eat("uninitialized") {
        AttrKind::Unit
    } else if parser.eat("dense") {
        parser.dense(tensor)?
    } else {
        let mut value = parser.attribute().map(|value| parser.ir.attr_kind(value).clone())?;
        if let AttrKind::Opaque(_, own @ None) | AttrKind::Dialect { ty: own @ None, .. } =
            &mut value
        {
            *own = tensor;
        }
        value
    };
    parser.set(key::INITIAL_VALUE, value);
    Ok(())
}

pub(super) const GET_GLOBAL: Syntax = &[Attribute(key::NAME), COLON, TypeOf(A), Attrs];

pub(super) const ADDRESS: Syntax = &[Operands, COLON, TypeOf(A), ARROW, RESULT_TYPES, Attrs];
