//! The loops, conditions and accesses of `affine`.

use super::control::{assignments, otherwise};
use super::piece::prelude::*;
use crate::{AffineMap, AffineStep, Name};

const BODY: Piece =
    Both(|parser| parser.region_with_block(Some(OpKind::AffineYield)), show::yielding_body, &[]);

#[rustfmt::skip]
pub(super) const FOR: Syntax = &[
    Both(
        for_header,
        show::affine_for_header,
        &[key::LOWER_BOUND_MAP, key::UPPER_BOUND_MAP, key::STEP],
    ),
    BODY,
    Attrs,
];

fn for_header(parser: &mut Parser) -> Result<()> {
    let counter = parser.argument()?.at(parser.trailing_location()?);
    parser.op.arguments.push(counter);
    parser.expect("=")?;
    bound(parser, "max", key::LOWER_BOUND_MAP)?;
    parser.expect("to")?;
    bound(parser, "min", key::UPPER_BOUND_MAP)?;
    let step = if parser.eat("step") { parser.integer()? } else { 1 };
    parser.set(key::STEP, AttrKind::Int(step, Type::INDEX));
    let first = parser.op.uses.len();
    if parser.eat("iter_args") {
        assignments(parser)?;
        parser.expect("->")?;
        parser.op_result_types()?;
    }
    parser.end_group(first);
    let op = &mut parser.op;
    for ((mention, argument), &ty) in
        op.uses[first..].iter_mut().zip(&mut op.arguments[1..]).zip(&op.new.results)
    {
        (mention.ty, argument.ty) = (Some(ty), ty);
    }
    Ok(())
}

/// A constant, a value, or a map with its operands.
fn bound(parser: &mut Parser, extreme: &str, name: Name) -> Result<()> {
    let first = parser.op.uses.len();
    let only = |symbols, step| {
        AttrKind::AffineMap(AffineMap { dims: 0, symbols, results: 1, steps: [step].into() })
    };
    parser.eat(extreme);
    match parser.peek() {
        b'%' => parser.operand().map(|()| parser.set(name, only(1, AffineStep::Symbol(0))))?,
        b'-' | b'0'..=b'9' => {
            parser.integer().map(|value| parser.set(name, only(0, AffineStep::Constant(value))))?
        }
        _ => {
            parser.attribute().map(|map| parser.set_attr(name, map))?;
            inputs(parser)?;
        }
    }
    parser.end_group(first);
    Ok(())
}

fn inputs(parser: &mut Parser) -> Result<()> {
    parser.list("(", ")", Parser::operand)?;
    if parser.sees("[") { parser.list("[", "]", Parser::operand) } else { Ok(()) }
}

#[rustfmt::skip]
pub(super) const IF: Syntax = &[
    Attribute(key::CONDITION),
    Both(|parser| inputs(parser).map(|()| parser.end_group(0)), show::dims_and_symbols, &[]),
    Optional(&[ARROW, ARROW_TYPES]), BODY, Both(|parser| otherwise(parser, OpKind::AffineYield), show::otherwise, &[]), Attrs,
];

const SUBSCRIPTS: Piece = Both(subscripts, show::subscripts, &[key::MAP]);

fn subscripts(parser: &mut Parser) -> Result<()> {
    let first = parser.op.uses.len();
    let map = parser.affine_subscripts()?;
    parser.set(key::MAP, AttrKind::AffineMap(map));
    parser.end_group(first);
    Ok(())
}

pub(super) const LOAD: Syntax = &[Operands, SUBSCRIPTS, Attrs, COLON, TypeOf(A)];
pub(super) const STORE: Syntax = &[Operands, COMMA, Operands, SUBSCRIPTS, Attrs, COLON, TypeOf(A)];
pub(super) const VECTOR_LOAD: Syntax =
    &[Operands, SUBSCRIPTS, Attrs, COLON, TypeOf(A), COMMA, TypeOf(B)];
pub(super) const VECTOR_STORE: Syntax =
    &[Operands, COMMA, Operands, SUBSCRIPTS, Attrs, COLON, TypeOf(A), COMMA, TypeOf(B)];
