//! The regions of `scf`, the branches of `cf`, and the operations that end a region.

use super::piece::prelude::*;

pub(super) const YIELD: Syntax = &[Attrs, Optional(&[Operands, Attrs, COLON, OperandTypes(0)])];
pub(super) const CONDITION: Syntax =
    &[Token("("), Operands, Token(")"), Attrs, Optional(&[Operands, COLON, OperandTypes(1)])];
pub(super) const UNREACHABLE: Syntax = PLAIN;

const RESULTS: Piece = Optional(&[
    ARROW,
    Both(|parser| parser.op_result_types(), show::parenthesized_result_types, &[]),
]);
const BODY: Piece =
    Both(|parser| parser.region_with_block(Some(OpKind::ScfYield)), show::yielding_body, &[]);

pub(super) const IF: Syntax = &[
    Operands,
    RESULTS,
    BODY,
    Both(|parser| otherwise(parser, OpKind::ScfYield), show::otherwise, &[]),
    Attrs,
];

pub(super) fn otherwise(parser: &mut Parser, terminator: OpKind) -> Result<()> {
    if parser.eat("else") {
        return parser.region_with_block(Some(terminator));
    }
    parser.empty_region();
    Ok(())
}

#[rustfmt::skip]
pub(super) const FOR: Syntax = &[
    Flag("unsigned", key::UNSIGNED_CMP), Both(for_header, show::for_header, &[]), BODY, Attrs,
];

fn for_header(parser: &mut Parser) -> Result<()> {
    let counter = parser.argument()?;
    parser.op.arguments.push(counter);
    for keyword in ["=", "to", "step"] {
        parser.expect(keyword)?;
        parser.operand()?;
    }
    let start = parser.at;
    if parser.eat("iter_args") {
        assignments(parser)?;
        parser.expect("->")?;
        parser.op_result_types()?;
    }
    if parser.op.new.results.len() + 1 != parser.op.arguments.len() {
        let cause = "the loop's results and its `iter_args` differ in number";
        return Err(parser.error_from(start, cause, "list one type for each of `iter_args`"));
    }
    let counter = if parser.eat(":") { parser.ty()? } else { Type::INDEX };
    let op = &mut parser.op;
    let types = [counter; 3].into_iter().chain(op.new.results.iter().copied());
    op.uses.iter_mut().zip(types.clone()).for_each(|(mention, ty)| mention.ty = Some(ty));
    op.arguments.iter_mut().zip(types.skip(2)).for_each(|(argument, ty)| argument.ty = ty);
    Ok(())
}

/// `(%argument = %initial, ...)`
pub(super) fn assignments(parser: &mut Parser) -> Result<()> {
    parser.list("(", ")", |parser| {
        let argument = parser.argument()?;
        parser.op.arguments.push(argument);
        parser.expect("=")?;
        parser.operand()
    })
}

#[rustfmt::skip]
pub(super) const PARALLEL: Syntax = &[
    Flag("unsigned", key::UNSIGNED_CMP),
    Both(parallel_header, show::parallel_header, &[]),
    Both(|parser| parser.region_with_block(Some(OpKind::ScfReduce)), show::body, &[]), Attrs,
];

fn parallel_header(parser: &mut Parser) -> Result<()> {
    parser
        .list("(", ")", |parser| parser.argument().map(|index| parser.op.arguments.push(index)))?;
    let mut first = 0;
    for keyword in ["=", "to", "step", "init"] {
        first = parser.op.uses.len();
        if keyword != "init" || parser.sees(keyword) {
            parser.expect(keyword)?;
            parser.list("(", ")", Parser::operand)?;
        }
        parser.end_group(first);
    }
    if parser.eat("->") {
        parser.op_result_types()?;
    }
    parser.op.uses[first..]
        .iter_mut()
        .zip(&parser.op.new.results)
        .for_each(|(mention, &ty)| mention.ty = Some(ty));
    Ok(())
}

#[rustfmt::skip]
pub(super) const REDUCE: Syntax = &[
    Optional(&[Token("("), Operands, COLON, OperandTypes(0), Token(")")]),
    Both(|parser| (0..parser.op.uses.len()).try_for_each(|at| {
        if at > 0 { parser.expect(",")?; }
        parser.region().map(drop)
    }), show::reductions, &[]),
    Attrs,
];

#[rustfmt::skip]
pub(super) const WHILE: Syntax = &[
    Both(while_header, show::while_header, &[]),
    Both(|parser| parser.region().map(drop), show::body, &[]), Token("do"), Piece::Region,
    KeywordAttrs,
];

fn while_header(parser: &mut Parser) -> Result<()> {
    if parser.sees("(") {
        assignments(parser)?;
    }
    parser.expect(":")?;
    parser.function_type()?;
    for (argument, mention) in parser.op.arguments.iter_mut().zip(&parser.op.uses) {
        argument.ty = mention.ty.unwrap_or(argument.ty);
    }
    Ok(())
}

pub(super) const INDEX_SWITCH: Syntax =
    &[Operands, Attrs, Both(switch_regions, show::switch_regions, &[key::CASES])];

fn switch_regions(parser: &mut Parser) -> Result<()> {
    if parser.eat("->") {
        parser.listed_result_types()?;
    }
    let mut cases = Vec::new();
    while parser.eat("case") {
        cases.push(parser.integer()?);
        parser.region_with_block(Some(OpKind::ScfYield))?;
    }
    parser.set_ints(key::CASES, &cases, Type::I64);
    parser.expect("default")?;
    parser.region_with_block(Some(OpKind::ScfYield))?;
    // The default is written last and stored first.
    parser.op.new.regions.rotate_right(1);
    Ok(())
}

#[rustfmt::skip]
pub(super) const EXECUTE_REGION: Syntax = &[
    Optional(&[ARROW, ARROW_TYPES]), Flag("no_inline", key::NO_INLINE), Piece::Region, Attrs,
];

#[rustfmt::skip]
pub(super) const ALLOCA_SCOPE: Syntax = &[
    Space, RESULTS,
    Both(|parser| parser.region_with_block(Some(OpKind::MemrefAllocaScopeReturn)), show::yielding_body, &[]),
    Attrs,
];

pub(super) const ASSERT: Syntax = &[Operands, COMMA, Attribute(key::MSG), Attrs];
pub(super) const TARGET: Piece = Both(target_group, show::target::<0>, &[]);

fn target_group(parser: &mut Parser) -> Result<()> {
    let start = parser.op.uses.len();
    target(parser).map(|_| parser.end_group(start))
}

/// `^block(%a, %b : t, u)`. Returns the number of operands.
fn target(parser: &mut Parser) -> Result<i64> {
    let start = parser.op.uses.len();
    parser.successor()?;
    if parser.eat("(") {
        parser.operands()?;
        parser.expect(":")?;
        parser.operand_types(start, parser.op.uses.len())?;
        parser.expect(")")?;
    }
    Ok((parser.op.uses.len() - start) as i64)
}

pub(super) const BR: Syntax = &[TARGET, Attrs];

#[rustfmt::skip]
pub(super) const COND_BR: Syntax = &[
    Operands,
    Optional(&[Token("weights"), Token("("), Integers(key::BRANCH_WEIGHTS, Type::I32), Token(")")]),
    COMMA, TARGET, COMMA, Both(target_group, show::target::<1>, &[]), Attrs,
];

#[rustfmt::skip]
pub(super) const SWITCH: Syntax = &[
    Operands, COLON, TypeOf(A), COMMA,
    Both(switch_targets, show::switch_targets, &[key::CASE_VALUES, key::CASE_OPERAND_SEGMENTS]), Attrs,
];

fn switch_targets(parser: &mut Parser) -> Result<()> {
    ["[", "default", ":"].into_iter().try_for_each(|token| parser.expect(token))?;
    target_group(parser)?;
    switch_cases(parser, false)
}

/// `value: ^block, ...]`. The first may come `at_once`, without a comma.
pub(super) fn switch_cases(parser: &mut Parser, mut at_once: bool) -> Result<()> {
    let (start, ty) = (parser.op.uses.len(), parser.op.slots[A as usize].unwrap_or(Type::I64));
    let (mut values, mut sizes) = (Vec::new(), Vec::new());
    while std::mem::take(&mut at_once) || parser.eat(",") {
        values.push(parser.number_of_type(ty)?);
        parser.expect(":")?;
        sizes.push(target(parser)?);
    }
    parser.end_group(start);
    parser.set_ints(key::CASE_OPERAND_SEGMENTS, &sizes, Type::I32);
    if !values.is_empty() {
        let shape = parser.ir.intern_ints(&[values.len() as i64]);
        let ty = parser.ir.intern_type(TypeKind::Vector(shape, ty));
        let values = parser.ir.intern_ints(&values);
        parser.set(key::CASE_VALUES, AttrKind::Dense(values, ty));
    }
    parser.expect("]")
}
