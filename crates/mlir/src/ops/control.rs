//! Control flow: the regions of `scf`, the branches of `cf`, and the operations that end a region.

use super::definition::prelude::*;
use crate::{Block, Region, Value};

/// Its parent checks its operands.
pub(super) const YIELD: Definition = Definition {
    operands: &[many(Any)],
    structure: Structure::Exit,
    check: Some(check_parent),
    ..PLAIN
};

pub(super) const CONDITION: Definition = Definition { operands: &[one(I1), many(Any)], ..YIELD };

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
        GpuTerminator => parent == GpuLaunch || parent == Unknown,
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

pub(super) const IF: Definition = Definition {
    operands: &[one(I1)],
    results: &[many(Any)],
    structure: Structure::Regions(2),
    check: Some(|ir, op| {
        let regions = ir.regions(op);
        let has_else = ir.entry(regions[1]).is_some();
        let cause = "has results but no `else`";
        require(ir, op, has_else || ir.results(op).is_empty(), cause, "add one that yields them")?;
        check_yielding_regions(ir, op, &regions[..1 + usize::from(has_else)], OpKind::ScfYield)
    }),
    ..PLAIN
};

pub(super) const FOR: Definition = Definition {
    operands: &[one(Of(A)), one(Of(A)), one(Of(A)), many(Any)],
    results: &[many(Any)],
    classes: &[IntOrIndex],
    attrs: &[May(key::UNSIGNED_CMP, Unit)],
    structure: Structure::Regions(1),
    check: Some(|ir, op| check_loop(ir, op, 3, ir.operand_types(op).skip(2), OpKind::ScfYield)),
};

/// Requires the operands from `first` on, the results and what the body passes on to be alike.
pub(super) fn check_loop(
    ir: &Ir,
    op: Op,
    first: usize,
    arguments: impl Iterator<Item = Type> + Clone,
    terminator: OpKind,
) -> Result<()> {
    let (initial, results) = (ir.operand_types(op).skip(first), ir.result_types(op));
    same_types(ir, op, ("starts from", initial), ("its results are", results.clone()))?;
    check_body(ir, op, ir.regions(op)[0], arguments, terminator, results)
}

pub(super) const PARALLEL: Definition = Definition {
    operands: &[many(INDEX), many(INDEX), many(INDEX), many(Any)],
    results: &[many(Any)],
    structure: Structure::Regions(1),
    check: Some(|ir, op| {
        let rank = ir.operand_group(op, 0).len();
        let fits = rank > 0 && (1..3).all(|group| ir.operand_group(op, group).len() == rank);
        require(
            ir,
            op,
            fits,
            "has bounds and steps that differ in number",
            "give one of each for every index",
        )?;
        let constant = |&step| {
            ir.definer(step)
                .filter(|&it| matches!(ir.kind(it), OpKind::ArithConstant | OpKind::IndexConstant))
        };
        let mut steps = ir.operand_group(op, 2).iter().filter_map(constant);
        let fits = steps.all(|step| ir.int_attr(step, key::VALUE).is_none_or(|step| step > 0));
        require(ir, op, fits, "has a step that is not positive", "count upwards")?;
        check_loop(ir, op, 3 * rank, std::iter::repeat_n(Type::INDEX, rank), OpKind::ScfReduce)
    }),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const REDUCE: Definition = Definition {
    operands: &[many(Any)],
    structure: Structure::ExitWithRegions,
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

pub(super) const INDEX_SWITCH: Definition = Definition {
    operands: &[one(INDEX)],
    results: &[many(Any)],
    attrs: &[Needs(key::CASES, INTS64)],
    structure: Structure::Cases,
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

fn check_distinct(ir: &Ir, op: Op, cases: &[i64]) -> Result<()> {
    let mut sorted = cases.to_vec();
    sorted.sort_unstable();
    let distinct = sorted.windows(2).all(|pair| pair[0] != pair[1]);
    require(ir, op, distinct, "has the same case twice", "remove one of them")
}

pub(super) const EXECUTE_REGION: Definition = Definition {
    results: &[many(Any)],
    structure: Structure::Regions(1),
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

pub(super) const ALLOCA_SCOPE: Definition = Definition {
    check: Some(|ir, op| {
        check_yielding_regions(ir, op, ir.regions(op), OpKind::MemrefAllocaScopeReturn)
    }),
    ..EXECUTE_REGION
};

pub(super) const ASSERT: Definition =
    Definition { operands: &[one(I1)], attrs: &[Needs(key::MSG, Text)], ..PLAIN };

pub(super) const BR: Definition = Definition {
    operands: &[many(Any)],
    structure: Structure::Branch,
    check: Some(|ir, op| check_edges(ir, op, 1)),
    ..PLAIN
};

pub(super) const COND_BR: Definition = Definition {
    operands: &[one(I1), many(Any), many(Any)],
    attrs: &[May(key::BRANCH_WEIGHTS, INTS32)],
    check: Some(|ir, op| {
        let fits = matches!(ir.ints_attr(op, key::BRANCH_WEIGHTS).len(), 0 | 2);
        require(ir, op, fits, "has the wrong number of weights", "give one for each successor")?;
        check_edges(ir, op, 2)
    }),
    ..BR
};

pub(super) const SWITCH: Definition = Definition {
    operands: &[one(Of(A)), many(Any), many(Any)],
    classes: &[IntScalar],
    attrs: &[Needs(key::CASE_OPERAND_SEGMENTS, INTS32)],
    check: Some(check_switch),
    ..BR
};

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
