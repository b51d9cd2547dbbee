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

pub(super) const MEMCPY: Definition =
    Definition { operands: &[TOKENS, one(Of(A)), one(Of(B))], classes: &[MemRef, MemRef], ..WAIT };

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
