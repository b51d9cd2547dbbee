//! What runs on the device in `gpu` and `amdgpu`: ids, barriers, lane operations and raw buffers.

use super::AttrRule;
use super::control::check_body;
use super::definition::prelude::*;
use super::layout::space_of;
use super::memref::{check_indices, gpu_space};
use super::vector::check_combines;

const VALUE: Group = one(Of(A));
const UPPER_BOUND_RULE: AttrRule = May(key::UPPER_BOUND, Positive(Type::INDEX));

pub(super) const BARRIER: Definition = Definition {
    attrs: &[May(key::ADDRESS_SPACES, AnyAttr), MayWord(BarrierScope::KEYWORDS)],
    ..PLAIN
};

pub(super) const BALLOT: Definition =
    Definition { operands: &[one(I1)], results: &[VALUE], classes: &[IntOrIndex], ..PLAIN };

pub(super) const DYNAMIC_SHARED_MEMORY: Definition = Definition {
    results: &[VALUE],
    classes: &[MemRef],
    check: Some(|ir, op| {
        let ty = ir.result_type(op);
        let fits = ir.shape(ty) == [DYNAMIC]
            && ir.element(ty) == Type::I8
            && (gpu_space(ir, ty) == Some("workgroup")
                || space_of(ir, ty).and_then(|it| ir.as_int(it)) == Some(3));
        if fits {
            Ok(())
        } else {
            wrong_result(ir, op, "memref<?xi8, #gpu.address_space<workgroup>>")
        }
    }),
    ..PLAIN
};

pub(super) const LANE_ID: Definition =
    Definition { results: &[one(INDEX)], attrs: &[UPPER_BOUND_RULE], ..PLAIN };

pub(super) const SUBGROUP_ID: Definition = LANE_ID;

pub(super) const DIMENSION: Definition =
    Definition { attrs: &[NeedsWord(Dimension::KEYWORDS), UPPER_BOUND_RULE], ..LANE_ID };

pub(super) const SHUFFLE: Definition = Definition {
    operands: &[VALUE, one(I32), one(I32)],
    results: &[VALUE, one(I1)],
    classes: &[IntOrFloatRow],
    attrs: &[NeedsWord(ShuffleMode::KEYWORDS)],
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const ROTATE: Definition = Definition {
    operands: &[VALUE],
    attrs: &[Needs(key::OFFSET, INT32), Needs(key::WIDTH, PowerOfTwo(Type::I32))],
    check: Some(|ir, op| {
        let offset = ir.int_attr(op, key::OFFSET);
        let fits = Some(0) <= offset && offset < ir.int_attr(op, key::WIDTH);
        require(ir, op, fits, "has an offset outside its width", "use one from 0 to the width less one")
    }),
    ..SHUFFLE
};

#[rustfmt::skip]
pub(super) const SUBGROUP_BROADCAST: Definition = Definition {
    operands: &[VALUE, maybe(I32)],
    results: &[VALUE],
    classes: &[Anything],
    attrs: &[NeedsWord(BroadcastKind::KEYWORDS)],
    check: Some(|ir, op| {
        let fits = (ir.word_attr(op) == Some(BroadcastKind::SpecificLane)) == (ir.operands(op).len() == 2);
        require(ir, op, fits, "has a lane that does not fit its kind", "give a lane with `specific_lane` only")
    }),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const SUBGROUP_REDUCE: Definition = Definition {
    operands: &[VALUE],
    results: &[VALUE],
    classes: &[IntOrFloatRow],
    attrs: &[
        NeedsWord(GpuReduction::KEYWORDS), May(key::UNIFORM, Unit),
        May(key::CLUSTER_SIZE, PowerOfTwo(Type::I32)), Defaults(key::CLUSTER_STRIDE, PowerOfTwo(Type::I32), "1 : i32"),
    ],
    check: Some(|ir, op| {
        let fits = ir.has_attr(op, key::CLUSTER_SIZE) || ir.int_attr(op, key::CLUSTER_STRIDE).unwrap_or(1) == 1;
        require(ir, op, fits, "has a cluster stride but no cluster size", "add the size")?;
        check_combines(ir, op, ir.word_attr::<GpuReduction>(op).map(Into::into))
    }),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const ALL_REDUCE: Definition = Definition {
    classes: &[IntOrFloat],
    attrs: &[MayWord(GpuReduction::KEYWORDS), May(key::UNIFORM, Unit)],
    structure: Structure::Regions(1),
    check: Some(|ir, op| {
        let (kind, region, ty) = (ir.word_attr::<GpuReduction>(op), ir.regions(op)[0], ir.result_type(op));
        let fits = kind.is_some() == ir.entry(region).is_none();
        require(ir, op, fits, "needs either a kind or a body", "give it exactly one of them")?;
        match kind {
            Some(kind) => check_combines(ir, op, Some(kind.into())),
            None => check_body(ir, op, region, [ty; 2].into_iter(), OpKind::GpuYield, [ty].into_iter()),
        }
    }),
    ..SUBGROUP_REDUCE
};

const BUFFER: Group = one(Of(B));

#[rustfmt::skip]
pub(super) const BUFFER_LOAD: Definition = Definition {
    operands: &[BUFFER, many(I32), maybe(I32)],
    results: &[VALUE],
    classes: &[Anything, MemRef],
    attrs: &[Defaults(key::BOUNDS_CHECK, Bool, "true"), May(key::INDEX_OFFSET, INT32)],
    check: Some(|ir, op| check_buffer(ir, op, 0, ir.result_type(op))),
    ..PLAIN
};

pub(super) const BUFFER_WRITE: Definition = Definition {
    operands: &[VALUE, BUFFER, many(I32), maybe(I32)],
    results: &[],
    check: Some(|ir, op| check_buffer(ir, op, 1, ir.operand_type(op, 0))),
    ..BUFFER_LOAD
};

pub(super) const BUFFER_CMPSWAP: Definition = Definition {
    operands: &[VALUE, VALUE, BUFFER, many(I32), maybe(I32)],
    check: Some(|ir, op| check_buffer(ir, op, 2, ir.result_type(op))),
    ..BUFFER_LOAD
};

/// Later releases give the old value.
pub(super) const BUFFER_ATOMIC: Definition =
    Definition { results: &[maybe(Of(A))], ..BUFFER_WRITE };

fn check_buffer(ir: &Ir, op: Op, buffer: usize, value: Type) -> Result<()> {
    let element = ir.element(value);
    let memref = ir.operand_type(op, buffer);
    let is_global = space_of(ir, memref).is_none_or(|space| ir.as_int(space) == Some(1))
        || gpu_space(ir, memref) == Some("global");
    require(
        ir,
        op,
        is_global,
        "needs a memref in global memory",
        "use `memref.load` and its like",
    )?;
    let same = element == ir.element(memref);
    require(ir, op, same, "has a value and a memref of different elements", "make them the same")?;
    // MLIR takes fewer types for each of these; any that the operation makes sense for is allowed.
    let (fits, remedy) = match ir.kind(op) {
        OpKind::AmdgpuRawBufferAtomicFadd | OpKind::AmdgpuRawBufferAtomicFmax => {
            (ir.is_float(element), "use floats")
        }
        OpKind::AmdgpuRawBufferAtomicSmax | OpKind::AmdgpuRawBufferAtomicUmin => {
            (ir.is_int(value), "use an integer")
        }
        _ => (ir.is_vector(value) || element == value, "use a scalar or a vector"),
    };
    require(ir, op, fits, "cannot work on this type", remedy)?;
    check_indices(ir, op, buffer + 1)
}

/// Requires the memrefs of `workgroup(...)` and then of `private(...)` not to name another space.
pub(super) fn check_attributions(ir: &Ir, op: Op, types: impl Iterator<Item = Type>) -> Result<()> {
    let in_workgroup = ir.int_attr(op, key::WORKGROUP_ATTRIBUTIONS).unwrap_or(0);
    (0..).zip(types).try_for_each(|(position, ty)| {
        let wanted = if position < in_workgroup { "workgroup" } else { "private" };
        if gpu_space(ir, ty).is_none_or(|space| space == wanted) {
            return Ok(());
        }
        let cause = format!("has `{}` among its {wanted} attributions", ir.show_type(ty));
        fail(ir, op, &cause, &format!("give it `#gpu.address_space<{wanted}>`"))
    })
}
