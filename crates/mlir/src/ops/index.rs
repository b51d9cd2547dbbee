//! Arithmetic on indices: `index`, and the operations of `affine` that compute values.

use super::arith;
use super::definition::prelude::*;
use super::views::check_mixed;

const ONE_INDEX: Group = one(INDEX);

pub(super) const SIZEOF: Definition = Definition { results: &[ONE_INDEX], ..PLAIN };

pub(super) const CONSTANT: Definition =
    Definition { attrs: &[Needs(key::VALUE, Int)], check: Some(arith::check_constant), ..SIZEOF };

pub(super) const BOOL_CONSTANT: Definition = Definition { results: &[one(I1)], ..CONSTANT };

pub(super) const BINARY: Definition = Definition { operands: &[ONE_INDEX, ONE_INDEX], ..SIZEOF };

pub(super) const CMP: Definition =
    Definition { results: &[one(I1)], attrs: &[NeedsWord(IndexPredicate::KEYWORDS)], ..BINARY };

pub(super) const CAST: Definition =
    Definition { classes: &[IntOrIndex, IntOrIndex], ..arith::INDEX_CAST };

pub(super) const MIN_MAX: Definition = Definition {
    operands: &[many(INDEX)],
    attrs: &[Needs(key::MAP, Map)],
    check: Some(|ir, op| check_map(ir, op, u32::MAX)),
    ..SIZEOF
};

pub(super) const APPLY: Definition =
    Definition { check: Some(|ir, op| check_map(ir, op, 1)), ..MIN_MAX };

fn check_map(ir: &Ir, op: Op, most_results: u32) -> Result<()> {
    let Some(map) = ir.map_attr(op, key::MAP) else { return Ok(()) };
    let fits = (map.dims + map.symbols) as usize == ir.operands(op).len();
    let remedy = "pass one value for each dimension and symbol";
    require(ir, op, fits, "has operands that do not fit its map", remedy)?;
    let remedy = "use one result for `affine.apply`, and at least one for a minimum or maximum";
    let fits = (1..=most_results).contains(&map.results);
    require(ir, op, fits, "has a map with the wrong number of results", remedy)
}

#[rustfmt::skip]
pub(super) const DELINEARIZE: Definition = Definition {
    operands: &[ONE_INDEX, many(INDEX)],
    results: &[many(INDEX)],
    attrs: &[Needs(key::STATIC_BASIS, INTS64)],
    check: Some(|ir, op| check_basis(ir, op, ir.results(op).len())),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const LINEARIZE: Definition = Definition {
    operands: &[many(INDEX), many(INDEX)],
    results: &[one(Of(A))],
    classes: &[Anything],
    attrs: &[Needs(key::STATIC_BASIS, INTS64)],
    check: Some(|ir, op| match ir.result_type(op) {
        Type::INDEX => check_basis(ir, op, ir.operand_group(op, 0).len()),
        _ => wrong_result(ir, op, "index"),
    }),
    ..PLAIN
};

fn check_basis(ir: &Ir, op: Op, indices: usize) -> Result<()> {
    let basis = ir.ints_attr(op, key::STATIC_BASIS);
    let fits = indices > 0 && (basis.len() == indices || basis.len() + 1 == indices);
    let remedy = "give a size for each index, or for each but the first";
    require(ir, op, fits, "has a basis of the wrong length", remedy)?;
    let positive = basis.iter().all(|&size| size > 0 || size == DYNAMIC);
    require(ir, op, positive, "has a size that is not positive", "correct the basis")?;
    check_mixed(ir, op, key::STATIC_BASIS, 1)
}
