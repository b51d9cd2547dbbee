//! The loops, conditions and accesses of `affine`. Those that only compute are in `index`.

use super::control::{assignments, check_body, check_yielding_regions};
use super::definition::prelude::*;
use crate::{AffineMap, AffineStep, Name};

const BODY: Piece =
    Both(|parser| parser.region_with_block(Some(OpKind::AffineYield)), show::yielding_body, &[]);

fn inputs_of(map: &AffineMap) -> usize {
    (map.dims + map.symbols) as usize
}

fn check_inputs(ir: &Ir, op: Op, map: Option<&AffineMap>, group: usize) -> Result<()> {
    let fits = map.is_some_and(|map| inputs_of(map) == ir.operand_group(op, group).len());
    require(
        ir,
        op,
        fits,
        "has operands that do not fit its map or set",
        "pass one value for each dimension and symbol",
    )
}

pub(super) const FOR: Definition = Definition {
    operands: &[many(INDEX), many(INDEX), many(Any)],
    results: &[many(Any)],
    attrs: &[
        Needs(key::LOWER_BOUND_MAP, Map),
        Needs(key::UPPER_BOUND_MAP, Map),
        Needs(key::STEP, Positive),
    ],
    structure: Structure::Regions(1),
    syntax: &[
        Both(
            for_header,
            show::affine_for_header,
            &[key::LOWER_BOUND_MAP, key::UPPER_BOUND_MAP, key::STEP],
        ),
        BODY,
        Attrs,
    ],
    check: Some(check_for),
    ..PLAIN
};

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

fn check_for(ir: &Ir, op: Op) -> Result<()> {
    for (group, name) in [key::LOWER_BOUND_MAP, key::UPPER_BOUND_MAP].into_iter().enumerate() {
        check_inputs(ir, op, ir.map_attr(op, name).filter(|map| map.results > 0), group)?;
    }
    let (first, results) =
        (ir.operand_group(op, 2).iter().map(|&value| ir.type_of(value)), ir.result_types(op));
    same_types(ir, op, ("starts from", first), ("its results are", results.clone()))?;
    let arguments = [Type::INDEX].into_iter().chain(results.clone());
    check_body(ir, op, ir.regions(op)[0], arguments, OpKind::AffineYield, results)
}

#[rustfmt::skip]
pub(super) const IF: Definition = Definition {
    operands: &[many(INDEX)],
    results: &[many(Any)],
    structure: Structure::Regions(2),
    syntax: &[
        Attribute(key::CONDITION),
        Both(|parser| inputs(parser).map(|()| parser.end_group(0)), show::dims_and_symbols, &[]),
        Optional(&[ARROW, ARROW_TYPES]), BODY, Both(otherwise, show::otherwise, &[]), Attrs,
    ],
    check: Some(|ir, op| {
        let set = ir.attr(op, key::CONDITION).and_then(|set| ir.affine_set(set));
        check_inputs(ir, op, set.map(|set| &set.constraints), 0)?;
        let has_else = ir.entry(ir.regions(op)[1]).is_some();
        let cause = "has results but no `else`";
        require(ir, op, has_else || ir.results(op).is_empty(), cause, "add one that yields them")?;
        check_yielding_regions(ir, op, &ir.regions(op)[..1 + usize::from(has_else)], OpKind::AffineYield)
    }),
    ..PLAIN
};

fn otherwise(parser: &mut Parser) -> Result<()> {
    if parser.eat("else") {
        return parser.region_with_block(Some(OpKind::AffineYield));
    }
    parser.empty_region();
    Ok(())
}

const SUBSCRIPTS: Piece = Both(subscripts, show::subscripts, &[key::MAP]);

fn subscripts(parser: &mut Parser) -> Result<()> {
    let first = parser.op.uses.len();
    let map = parser.affine_subscripts()?;
    parser.set(key::MAP, AttrKind::AffineMap(map));
    parser.end_group(first);
    Ok(())
}

/// The group before `inputs` is the memref.
fn check_access(ir: &Ir, op: Op, inputs: usize, value: Type) -> Result<()> {
    let (memref, map) = (ir.operand_type(op, inputs - 1), ir.map_attr(op, key::MAP));
    check_inputs(ir, op, map, inputs)?;
    let fits = map.is_some_and(|map| map.results as usize == ir.shape(memref).len());
    require(ir, op, fits, "has the wrong number of indices", "give one for each dimension")?;
    let same = ir.element(memref) == value || ir.element(memref) == ir.element(value);
    require(ir, op, same, "has a vector and a memref of different elements", "make them the same")
}

pub(super) const LOAD: Definition = Definition {
    operands: &[one(Of(A)), many(INDEX)],
    results: &[one(ElementOf(A))],
    classes: &[MemRef, Vector],
    attrs: &[Needs(key::MAP, Map)],
    syntax: &[Operands, SUBSCRIPTS, Attrs, COLON, TypeOf(A)],
    check: Some(|ir, op| check_access(ir, op, 1, ir.result_type(op))),
    ..PLAIN
};

pub(super) const STORE: Definition = Definition {
    operands: &[one(ElementOf(A)), one(Of(A)), many(INDEX)],
    results: &[],
    syntax: &[Operands, COMMA, Operands, SUBSCRIPTS, Attrs, COLON, TypeOf(A)],
    check: Some(|ir, op| check_access(ir, op, 2, ir.operand_type(op, 0))),
    ..LOAD
};

pub(super) const VECTOR_LOAD: Definition = Definition {
    results: &[one(Of(B))],
    syntax: &[Operands, SUBSCRIPTS, Attrs, COLON, TypeOf(A), COMMA, TypeOf(B)],
    ..LOAD
};

pub(super) const VECTOR_STORE: Definition = Definition {
    operands: &[one(Of(B)), one(Of(A)), many(INDEX)],
    syntax: &[Operands, COMMA, Operands, SUBSCRIPTS, Attrs, COLON, TypeOf(A), COMMA, TypeOf(B)],
    ..STORE
};
