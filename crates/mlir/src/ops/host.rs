//! The operations of `gpu` that run on the host. Outlining leaves them in the same file as the kernels.

use super::definition::prelude::*;
use super::memref::{self, check_dynamic_sizes};

pub(crate) const TOKEN: &str = "!gpu.async.token";
const TOKENS: Group = many(Opaque(TOKEN));

pub(super) const WAIT: Definition =
    Definition { operands: &[TOKENS], results: &[maybe(Opaque(TOKEN))], ..PLAIN };

pub(super) const ALLOC: Definition = Definition {
    operands: &[TOKENS, many(INDEX), many(INDEX)],
    results: &[one(Of(A)), maybe(Opaque(TOKEN))],
    classes: &[MemRef],
    check: Some(|ir, op| check_dynamic_sizes(ir, op, 1)),
    ..PLAIN
};

pub(super) const DEALLOC: Definition =
    Definition { operands: &[TOKENS, one(Of(A))], classes: &[MemRef], ..WAIT };

pub(super) const MEMCPY: Definition = Definition {
    operands: &[TOKENS, one(Of(A)), one(Of(B))],
    classes: &[MemRef, MemRef],
    check: Some(|ir, op| {
        let [to, from] = [1, 2].map(|group| ir.type_of(ir.operand_group(op, group)[0]));
        memref::check_copy(ir, op, from, to)
    }),
    ..WAIT
};

pub(super) const REGISTER: Definition = memref::DEALLOC;

const SIZE: Group = one(Of(A));
const CLUSTER: Group = maybe(Of(A));

#[rustfmt::skip]
pub(super) const LAUNCH_FUNC: Definition = Definition {
    operands: &[
        TOKENS, SIZE, SIZE, SIZE, SIZE, SIZE, SIZE, CLUSTER, CLUSTER, CLUSTER, maybe(I32), many(Any), maybe(Any),
    ],
    classes: &[IntOrIndex],
    attrs: &[Needs(key::KERNEL, Symbol)],
    ..WAIT
};

const COUNT: Group = one(INDEX);
const CLUSTERS: Group = maybe(INDEX);

#[rustfmt::skip]
pub(super) const LAUNCH: Definition = Definition {
    operands: &[TOKENS, COUNT, COUNT, COUNT, COUNT, COUNT, COUNT, CLUSTERS, CLUSTERS, CLUSTERS, maybe(I32)],
    attrs: &[May(key::MODULE, Symbol), May(key::FUNCTION, Symbol)],
    structure: Structure::Regions(1),
    check: Some(check_launch),
    ..WAIT
};

fn check_launch(ir: &Ir, op: Op) -> Result<()> {
    let ids = if ir.operand_group(op, 7).is_empty() { 12 } else { 18 };
    let entry = ir.entry(ir.regions(op)[0]);
    let types: Vec<Type> = entry.into_iter().flat_map(|it| ir.argument_types(it)).collect();
    let in_workgroup = ir.int_attr(op, key::WORKGROUP_ATTRIBUTIONS).unwrap_or(0);
    let fits = types.split_at_checked(ids).is_some_and(|(ids, attributions)| {
        ids.iter().all(|&ty| ty == Type::INDEX)
            && attributions.iter().all(|&ty| ir.memref(ty).is_some())
            && (0..=attributions.len() as i64).contains(&in_workgroup)
    });
    let remedy = "give it an index for each id and size, and then a memref for each attribution";
    require(ir, op, fits, "has a region with the wrong arguments", remedy)?;
    super::gpu::check_attributions(ir, op, types.into_iter().skip(ids))
}

pub(super) const TERMINATOR: Definition = Definition { operands: &[], ..super::control::YIELD };
