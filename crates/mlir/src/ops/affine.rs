//! The loops, conditions and accesses of `affine`. Those that only compute are in `index`.

use super::control::{check_loop, check_yielding_regions};
use super::definition::prelude::*;
use crate::AffineMap;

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
        Needs(key::STEP, Positive(Type::INDEX)),
    ],
    structure: Structure::Regions(1),
    check: Some(check_for),
    ..PLAIN
};

fn check_for(ir: &Ir, op: Op) -> Result<()> {
    for (group, name) in [key::LOWER_BOUND_MAP, key::UPPER_BOUND_MAP].into_iter().enumerate() {
        check_inputs(ir, op, ir.map_attr(op, name).filter(|map| map.results > 0), group)?;
    }
    let first = ir.operands(op).len() - ir.operand_group(op, 2).len();
    let arguments = [Type::INDEX].into_iter().chain(ir.result_types(op));
    check_loop(ir, op, first, arguments, OpKind::AffineYield)
}

#[rustfmt::skip]
pub(super) const IF: Definition = Definition {
    operands: &[many(INDEX)],
    results: &[many(Any)],
    structure: Structure::Regions(2),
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

/// The group before `inputs` is the memref.
fn check_access(ir: &Ir, op: Op, inputs: usize, value: Type) -> Result<()> {
    let (memref, map) = (ir.operand_type(op, inputs - 1), ir.map_attr(op, key::MAP));
    check_inputs(ir, op, map, inputs)?;
    let fits = map.is_some_and(|map| map.results as usize == ir.shape(memref).len());
    require(ir, op, fits, "has the wrong number of indices", "give one for each dimension")?;
    let same = match ir.kind(op) {
        OpKind::AffineLoad | OpKind::AffineStore => true,
        _ => ir.element(memref) == ir.element(value),
    };
    require(ir, op, same, "has a vector and a memref of different elements", "make them the same")
}

pub(super) const LOAD: Definition = Definition {
    operands: &[one(Of(A)), many(INDEX)],
    results: &[one(ElementOf(A))],
    classes: &[MemRef, RankedVector],
    attrs: &[Needs(key::MAP, Map)],
    check: Some(|ir, op| check_access(ir, op, 1, ir.result_type(op))),
    ..PLAIN
};

pub(super) const STORE: Definition = Definition {
    operands: &[one(ElementOf(A)), one(Of(A)), many(INDEX)],
    results: &[],
    check: Some(|ir, op| check_access(ir, op, 2, ir.operand_type(op, 0))),
    ..LOAD
};

pub(super) const VECTOR_LOAD: Definition = Definition { results: &[one(Of(B))], ..LOAD };

pub(super) const VECTOR_STORE: Definition =
    Definition { operands: &[one(Of(B)), one(Of(A)), many(INDEX)], ..STORE };
