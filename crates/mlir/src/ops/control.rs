//! Control flow: the regions of `scf`, the branches of `cf`, and the operations that end a region.

use super::definition::prelude::*;
use crate::{Block, Region, Value};

/// Its parent checks its operands.
pub(super) const YIELD: Definition = Definition {
    operands: &[many(Any)],
    structure: Structure::Exit,
    syntax: &[Attrs, Optional(&[Operands, Attrs, COLON, OperandTypes(0)])],
    check: Some(check_parent),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const CONDITION: Definition = Definition {
    operands: &[one(I1), many(Any)],
    syntax: &[Token("("), Operands, Token(")"), Attrs, Optional(&[Operands, COLON, OperandTypes(1)])],
    ..YIELD
};

pub(super) const UNREACHABLE: Definition = Definition { structure: Structure::Exit, ..PLAIN };

fn check_parent(ir: &Ir, op: Op) -> Result<()> {
    use OpKind::*;
    let parent = ir.parent(op).map_or(Module, |parent| ir.kind(parent));
    let fits = match ir.kind(op) {
        ScfYield => matches!(parent, ScfIf | ScfFor | ScfWhile | ScfIndexSwitch | ScfExecuteRegion),
        ScfCondition => parent == ScfWhile,
        ScfReduceReturn => parent == ScfReduce,
        AffineYield => matches!(parent, AffineFor | AffineIf | Unknown),
        VectorYield => parent == VectorMask || parent == Unknown,
        MemrefAtomicYield => parent == MemrefGenericAtomicRmw,
        MemrefAllocaScopeReturn => parent == MemrefAllocaScope,
        _ => parent == GpuAllReduce || parent == Unknown,
    };
    if fits {
        return Ok(());
    }
    let cause =
        format!("cannot end a region of `{}`", ir.parent(op).map_or("", |op| ir.op_name(op)));
    fail(ir, op, &cause, "use the terminator that belongs to that operation")
}

/// Requires a region of one block, with these arguments, that ends by passing on these types.
pub(super) fn check_body(
    ir: &Ir,
    op: Op,
    region: Region,
    arguments: impl Iterator<Item = Type> + Clone,
    terminator: OpKind,
    yielded: impl Iterator<Item = Type> + Clone,
) -> Result<()> {
    let Some(block) = ir.entry(region).filter(|_| ir.block_count(region) == 1) else {
        let remedy = "give it one, and put any branches inside an `scf.execute_region`";
        return fail(ir, op, "needs exactly one block in each region", remedy);
    };
    same_types(
        ir,
        op,
        ("has a region with arguments of", ir.argument_types(block)),
        ("it needs", arguments),
    )?;
    let Some(last) = ir.last_op(block).filter(|&last| ir.kind(last) == terminator) else {
        let remedy = format!("end it with `{}`", terminator.name());
        return fail(
            ir,
            ir.last_op(block).unwrap_or(op),
            "does not end this region properly",
            &remedy,
        );
    };
    let passed = ir.operand_types(last).skip(usize::from(terminator == OpKind::ScfCondition));
    same_types(ir, last, ("passes on", passed), ("the operation around it needs", yielded))
}

pub(super) fn check_yielding_regions(
    ir: &Ir,
    op: Op,
    regions: &[Region],
    terminator: OpKind,
) -> Result<()> {
    let check =
        |&region| check_body(ir, op, region, [].into_iter(), terminator, ir.result_types(op));
    regions.iter().try_for_each(check)
}

const RESULTS: Piece = Optional(&[
    ARROW,
    Both(|parser| parser.op_result_types(), show::parenthesized_result_types, &[]),
]);
const BODY: Piece =
    Both(|parser| parser.region_with_block(Some(OpKind::ScfYield)), show::yielding_body, &[]);

pub(super) const IF: Definition = Definition {
    operands: &[one(I1)],
    results: &[many(Any)],
    structure: Structure::Regions(2),
    syntax: &[Operands, RESULTS, BODY, Both(otherwise, show::otherwise, &[]), Attrs],
    check: Some(|ir, op| {
        let regions = ir.regions(op);
        let has_else = ir.entry(regions[1]).is_some();
        let cause = "has results but no `else`";
        require(ir, op, has_else || ir.results(op).is_empty(), cause, "add one that yields them")?;
        check_yielding_regions(ir, op, &regions[..1 + usize::from(has_else)], OpKind::ScfYield)
    }),
    ..PLAIN
};

fn otherwise(parser: &mut Parser) -> Result<()> {
    if parser.eat("else") {
        return parser.region_with_block(Some(OpKind::ScfYield));
    }
    parser.empty_region();
    Ok(())
}

pub(super) const FOR: Definition = Definition {
    operands: &[one(Of(A)), one(Of(A)), one(Of(A)), many(Any)],
    results: &[many(Any)],
    classes: &[IntOrIndex],
    attrs: &[May(key::UNSIGNED_CMP, Unit)],
    structure: Structure::Regions(1),
    syntax: &[
        Flag("unsigned", key::UNSIGNED_CMP),
        Both(for_header, show::for_header, &[]),
        BODY,
        Attrs,
    ],
    check: Some(|ir, op| {
        let results = ir.result_types(op);
        same_types(
            ir,
            op,
            ("starts from", ir.operand_types(op).skip(3)),
            ("its results are", results.clone()),
        )?;
        check_body(
            ir,
            op,
            ir.regions(op)[0],
            ir.operand_types(op).skip(2),
            OpKind::ScfYield,
            results,
        )
    }),
};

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

pub(super) const PARALLEL: Definition = Definition {
    operands: &[many(INDEX), many(INDEX), many(INDEX), many(Any)],
    results: &[many(Any)],
    structure: Structure::Regions(1),
    syntax: &[
        Both(parallel_header, show::parallel_header, &[]),
        Both(|parser| parser.region_with_block(Some(OpKind::ScfReduce)), show::body, &[]),
        Attrs,
    ],
    check: Some(|ir, op| {
        let (rank, results) = (ir.operand_group(op, 0).len(), ir.result_types(op));
        let fits = rank > 0 && (1..3).all(|group| ir.operand_group(op, group).len() == rank);
        require(
            ir,
            op,
            fits,
            "has bounds and steps that differ in number",
            "give one of each for every index",
        )?;
        same_types(
            ir,
            op,
            ("starts from", ir.operand_types(op).skip(3 * rank)),
            ("its results are", results.clone()),
        )?;
        check_body(
            ir,
            op,
            ir.regions(op)[0],
            std::iter::repeat_n(Type::INDEX, rank),
            OpKind::ScfReduce,
            results,
        )
    }),
    ..PLAIN
};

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
pub(super) const REDUCE: Definition = Definition {
    operands: &[many(Any)],
    structure: Structure::ExitWithRegions,
    syntax: &[
        Optional(&[Token("("), Operands, COLON, OperandTypes(0), Token(")")]),
        Both(|parser| (0..parser.op.uses.len()).try_for_each(|at| {
            if at > 0 { parser.expect(",")?; }
            parser.region().map(drop)
        }), show::reductions, &[]),
        Attrs,
    ],
    check: Some(|ir, op| {
        let fits = ir.regions(op).len() == ir.operands(op).len()
            && ir.parent(op).is_some_and(|parent| ir.kind(parent) == OpKind::ScfParallel);
        require(ir, op, fits, "needs a region for each operand, and an `scf.parallel` around it", "give it those")?;
        ir.regions(op).iter().zip(ir.operand_types(op)).try_for_each(|(&region, ty)| {
            check_body(ir, op, region, [ty; 2].into_iter(), OpKind::ScfReduceReturn, [ty].into_iter())
        })
    }),
    ..PLAIN
};

pub(super) const WHILE: Definition = Definition {
    operands: &[many(Any)],
    results: &[many(Any)],
    structure: Structure::Regions(2),
    syntax: &[
        Both(while_header, show::while_header, &[]),
        Both(|parser| parser.region().map(drop), show::body, &[]),
        Token("do"),
        Piece::Region,
        KeywordAttrs,
    ],
    check: Some(|ir, op| {
        let (inputs, results) = (ir.operand_types(op), ir.result_types(op));
        check_body(
            ir,
            op,
            ir.regions(op)[0],
            inputs.clone(),
            OpKind::ScfCondition,
            results.clone(),
        )?;
        check_body(ir, op, ir.regions(op)[1], results, OpKind::ScfYield, inputs)
    }),
    ..PLAIN
};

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

pub(super) const INDEX_SWITCH: Definition = Definition {
    operands: &[one(INDEX)],
    results: &[many(Any)],
    attrs: &[Needs(key::CASES, Ints)],
    structure: Structure::Cases,
    syntax: &[Operands, Attrs, Both(switch_regions, show::switch_regions, &[key::CASES])],
    check: Some(|ir, op| {
        let cases = ir.ints_attr(op, key::CASES);
        let fits = ir.regions(op).len() == cases.len() + 1;
        require(
            ir,
            op,
            fits,
            "has the wrong number of regions",
            "give it a default and one for each case",
        )?;
        check_distinct(ir, op, cases)?;
        check_yielding_regions(ir, op, ir.regions(op), OpKind::ScfYield)
    }),
    ..PLAIN
};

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

fn check_distinct(ir: &Ir, op: Op, cases: &[i64]) -> Result<()> {
    let mut sorted = cases.to_vec();
    sorted.sort_unstable();
    let distinct = sorted.windows(2).all(|pair| pair[0] != pair[1]);
    require(ir, op, distinct, "has the same case twice", "remove one of them")
}

pub(super) const EXECUTE_REGION: Definition = Definition {
    results: &[many(Any)],
    structure: Structure::Regions(1),
    syntax: &[
        Optional(&[ARROW, ARROW_TYPES]),
        Flag("no_inline", key::NO_INLINE),
        Piece::Region,
        Attrs,
    ],
    check: Some(|ir, op| {
        let region = ir.regions(op)[0];
        let has_entry = ir.entry(region).is_some_and(|entry| ir.arguments(entry).is_empty());
        require(ir, op, has_entry, "needs a first block with no arguments", "give it one")?;
        let lasts = ir.blocks(region).filter_map(|block| ir.last_op(block));
        lasts.filter(|&last| ir.kind(last) == OpKind::ScfYield).try_for_each(|last| {
            same_types(
                ir,
                last,
                ("passes on", ir.operand_types(last)),
                ("its region needs", ir.result_types(op)),
            )
        })
    }),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const ALLOCA_SCOPE: Definition = Definition {
    syntax: &[
        Space, RESULTS,
        Both(|parser| parser.region_with_block(Some(OpKind::MemrefAllocaScopeReturn)), show::yielding_body, &[]),
        Attrs,
    ],
    check: Some(|ir, op| check_yielding_regions(ir, op, ir.regions(op), OpKind::MemrefAllocaScopeReturn)),
    ..EXECUTE_REGION
};

pub(super) const ASSERT: Definition = Definition {
    operands: &[one(I1)],
    attrs: &[Needs(key::MSG, Text)],
    syntax: &[Operands, COMMA, Attribute(key::MSG), Attrs],
    ..PLAIN
};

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

pub(super) const BR: Definition = Definition {
    operands: &[many(Any)],
    structure: Structure::Branch,
    syntax: &[TARGET, Attrs],
    check: Some(|ir, op| check_edges(ir, op, 1)),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const COND_BR: Definition = Definition {
    operands: &[one(I1), many(Any), many(Any)],
    syntax: &[
        Operands,
        Optional(&[Token("weights"), Token("("), Integers(key::BRANCH_WEIGHTS, Type::I32), Token(")")]),
        COMMA, TARGET, COMMA, Both(target_group, show::target::<1>, &[]), Attrs,
    ],
    check: Some(|ir, op| check_edges(ir, op, 2)),
    ..BR
};

#[rustfmt::skip]
pub(super) const SWITCH: Definition = Definition {
    operands: &[one(Of(A)), many(Any), many(Any)],
    classes: &[IntOrIndex],
    attrs: &[Needs(key::CASE_OPERAND_SEGMENTS, Ints)],
    syntax: &[
        Operands, COLON, TypeOf(A), COMMA,
        Both(switch_targets, show::switch_targets, &[key::CASE_VALUES, key::CASE_OPERAND_SEGMENTS]), Attrs,
    ],
    check: Some(check_switch),
    ..BR
};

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

fn check_switch(ir: &Ir, op: Op) -> Result<()> {
    let (cases, sizes) = (ir.switch_cases(op), ir.ints_attr(op, key::CASE_OPERAND_SEGMENTS));
    let operands = ir.operand_group(op, 2).len() as i64;
    let case_type = ir.attr(op, key::CASE_VALUES).and_then(|values| ir.attr_type(values));
    let fits = cases.len() == sizes.len()
        && case_type.is_none_or(|ty| ir.element(ty) == ir.operand_type(op, 0))
        && sizes.iter().all(|size| (0..=operands).contains(size))
        && sizes.iter().sum::<i64>() == operands;
    let remedy = "give each case one value of the flag's type, and one block";
    require(ir, op, fits, "has cases that do not match its operands", remedy)?;
    check_distinct(ir, op, cases)?;
    check_edges(ir, op, 1 + cases.len())
}

fn check_edges(ir: &Ir, op: Op, count: usize) -> Result<()> {
    if ir.successors(op).len() != count {
        return fail(ir, op, "has the wrong number of successors", &format!("give it {count}"));
    }
    ir.edges(op).try_for_each(|(block, values)| {
        let passed = values.iter().map(|&value| ir.type_of(value));
        same_types(ir, op, ("passes", passed), ("the block takes", ir.argument_types(block)))
    })
}

impl Ir {
    /// The values of the cases of a `cf.switch`.
    pub fn switch_cases(&self, op: Op) -> &[i64] {
        match self.attr(op, key::CASE_VALUES).map(|values| self.attr_kind(values)) {
            Some(&AttrKind::Dense(values, _)) => self.ints(values),
            _ => &[],
        }
    }

    /// The successors of a branch of `cf`, each with the values that it is passed.
    /// A switch has its default first.
    pub fn edges(&self, op: Op) -> impl Iterator<Item = (Block, &[Value])> {
        let mut taken = 0;
        self.successors(op).iter().enumerate().map(move |(position, &block)| {
            let values = match (self.kind(op), position) {
                (OpKind::CfCondBr | OpKind::LlvmCondBr, _)
                | (OpKind::CfSwitch | OpKind::LlvmSwitch, 0) => {
                    self.operand_group(op, 1 + position)
                }
                (OpKind::CfSwitch | OpKind::LlvmSwitch, _) => {
                    let size =
                        self.ints_attr(op, key::CASE_OPERAND_SEGMENTS)[position - 1] as usize;
                    taken += size;
                    &self.operand_group(op, 2)[taken - size..taken]
                }
                _ => self.operands(op),
            };
            (block, values)
        })
    }
}
