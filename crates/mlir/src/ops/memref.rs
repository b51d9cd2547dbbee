//! The operations of `memref` that touch, make or measure memory.

use super::AttrRule;
use super::control::check_body;
use super::definition::prelude::*;
use super::layout::{may_be_equal, space_of};
use crate::Region;

pub(super) const ALIGNMENT: AttrRule = May(key::ALIGNMENT, PowerOfTwo(Type::I64));
pub(super) const ACCESS_HINTS: &[AttrRule] = &[ALIGNMENT, May(key::NONTEMPORAL, Bool)];
const ELEMENT: Group = one(ElementOf(A));

/// Requires an index for each dimension of the memref that is the group before the indices.
pub(super) fn check_indices(ir: &Ir, op: Op, group: usize) -> Result<()> {
    let rank = ir.shape(ir.type_of(ir.operand_group(op, group - 1)[0])).len();
    let count = ir.operand_group(op, group).len();
    if count == rank {
        return Ok(());
    }
    let cause = format!("has {count} index(es) for a memref of rank {rank}");
    fail(ir, op, &cause, "give one index for each dimension")
}

pub(super) const LOAD: Definition = Definition {
    operands: &[one(Of(A)), many(INDEX)],
    results: &[ELEMENT],
    classes: &[MemRef],
    attrs: ACCESS_HINTS,
    check: Some(|ir, op| check_indices(ir, op, 1)),
    ..PLAIN
};

pub(super) const STORE: Definition = Definition {
    operands: &[ELEMENT, one(Of(A)), many(INDEX)],
    results: &[],
    check: Some(|ir, op| check_indices(ir, op, 2)),
    ..LOAD
};

pub(super) const ATOMIC_RMW: Definition = Definition {
    results: &[ELEMENT],
    attrs: &[NeedsWord(AtomicKind::KEYWORDS)],
    check: Some(check_atomic),
    ..STORE
};

fn check_atomic(ir: &Ir, op: Op) -> Result<()> {
    use AtomicKind::*;
    let ty = ir.result_type(op);
    let fits = match ir.word_attr(op) {
        Some(AddF | MulF | MaximumF | MinimumF | MaxNumF | MinNumF) => ir.is_float(ty),
        Some(Assign) => ir.is_float(ty) || ir.is_int(ty),
        _ => ir.is_int(ty),
    };
    let remedy = "use a kind that ends in `f` for floats, and the others for integers";
    require(ir, op, fits, "has a kind that does not fit its type", remedy)?;
    check_indices(ir, op, 2)
}

pub(super) const GENERIC_ATOMIC_RMW: Definition = Definition {
    attrs: &[],
    structure: Structure::Regions(1),
    check: Some(|ir, op| {
        let (ty, types) = (ir.result_type(op), ir.result_types(op));
        let cause = "needs a memref of integers or floats";
        require(ir, op, ir.is_int(ty) || ir.is_float(ty), cause, "change its element type")?;
        check_indices(ir, op, 1)?;
        check_no_effects(ir, ir.regions(op)[0])?;
        check_body(ir, op, ir.regions(op)[0], types.clone(), OpKind::MemrefAtomicYield, types)
    }),
    ..LOAD
};

/// The body of an atomic update may run any number of times.
fn check_no_effects(ir: &Ir, region: Region) -> Result<()> {
    use OpKind::*;
    ir.ops_in(region).try_for_each(|op| {
        let kind = ir.kind(op);
        let has_effect =
            matches!(kind, FuncCall | MemrefCopy | VectorGather | VectorScatter | LlvmCmpxchg)
                || [
                    "load",
                    "store",
                    "atomic_rmw",
                    "atomicrmw",
                    "buffer.atomic",
                    "buffer_atomic",
                    "transfer",
                    "barrier",
                ]
                .iter()
                .any(|word| kind.name().contains(word));
        let cause = "touches memory in the body of a `memref.generic_atomic_rmw`";
        require(ir, op, !has_effect, cause, "move it before the atomic, or after it")?;
        ir.regions(op).iter().try_for_each(|&region| check_no_effects(ir, region))
    })
}

#[rustfmt::skip]
pub(super) const ALLOCATE: Definition = Definition {
    operands: &[many(INDEX), many(INDEX)],
    results: &[one(Of(A))],
    classes: &[MemRef],
    attrs: &[ALIGNMENT],
    check: Some(|ir, op| check_dynamic_sizes(ir, op, 0).and_then(|()| check_symbols(ir, op))),
    ..PLAIN
};

fn check_symbols(ir: &Ir, op: Op) -> Result<()> {
    let layout = ir.memref(ir.result_type(op)).and_then(|memref| memref.layout);
    let symbols = match layout.map(|layout| ir.attr_kind(layout)) {
        Some(AttrKind::AffineMap(map)) => map.symbols as usize,
        Some(AttrKind::Strided { offset, strides }) => {
            ir.ints(*strides).iter().chain([offset]).filter(|&&it| it == DYNAMIC).count()
        }
        _ => 0,
    };
    let fits = ir.operand_group(op, 1).len() == symbols;
    require(ir, op, fits, "has the wrong number of symbols", "give one for each `?` in its layout")
}

/// The word in the `#gpu.address_space<...>` of a memref.
pub(super) fn gpu_space(ir: &Ir, ty: Type) -> Option<&str> {
    Some(ir.dialect_body(space_of(ir, ty)?, "gpu.address_space")?.trim_ascii())
}

/// Requires a group of operands to fill in each `?` of the result's shape.
pub(super) fn check_dynamic_sizes(ir: &Ir, op: Op, group: usize) -> Result<()> {
    let dynamic = ir.shape(ir.result_type(op)).iter().filter(|&&size| size == DYNAMIC).count();
    let fits = ir.operand_group(op, group).len() == dynamic;
    require(ir, op, fits, "has the wrong number of sizes", "give one for each `?` in its type")
}

pub(super) const DEALLOC: Definition =
    Definition { operands: &[one(Of(A))], classes: &[RankedOrNot], ..PLAIN };

pub(super) const RANK: Definition = Definition { results: &[one(INDEX)], ..DEALLOC };

pub(super) const DIM: Definition = Definition { operands: &[one(Of(A)), one(INDEX)], ..RANK };

pub(super) const COPY: Definition = Definition {
    operands: &[one(Of(A)), one(Of(B))],
    classes: &[RankedOrNot, RankedOrNot],
    check: Some(|ir, op| check_copy(ir, op, ir.operand_type(op, 0), ir.operand_type(op, 1))),
    ..PLAIN
};

pub(super) fn check_copy(ir: &Ir, op: Op, from: Type, to: Type) -> Result<()> {
    let are_ranked = ir.memref(from).is_some() && ir.memref(to).is_some();
    if ir.element(from) == ir.element(to)
        && (!are_ranked || may_be_equal(ir.shape(from), ir.shape(to)))
    {
        return Ok(());
    }
    let (from, to) = (ir.show_type(from), ir.show_type(to));
    let remedy = format!(
        "give the target the shape and the element of `{from}`, or copy a `memref.subview`"
    );
    fail(ir, op, &format!("cannot copy `{from}` to `{to}`"), &remedy)
}

pub(super) const GLOBAL: Definition = Definition {
    attrs: &[
        Needs(key::SYM_NAME, Text),
        Needs(key::TYPE, TypeAttr),
        May(key::SYM_VISIBILITY, Text),
        May(key::CONSTANT, Unit),
        ALIGNMENT,
    ],
    check: Some(|ir, op| {
        super::function::check_visibility(ir, op)?;
        let ty = ir.type_attr(op, key::TYPE).filter(|&ty| ir.memref(ty).is_some());
        let Some(ty) = ty.filter(|&ty| ir.element_count(ty).is_some()) else {
            return fail(ir, op, "needs a memref of static shape", "give its type constant sizes");
        };
        let initial = ir.attr(op, key::INITIAL_VALUE).filter(|&value| value != crate::Attr::UNIT);
        let is_like = |v| {
            v != ir.element(v) && ir.shape(v) == ir.shape(ty) && ir.element(v) == ir.element(ty)
        };
        let fits = initial.is_none_or(|value| ir.attr_type(value).is_some_and(is_like));
        require(
            ir,
            op,
            fits,
            "has an initial value of another type",
            "give both the same shape and element",
        )
    }),
    ..PLAIN
};

pub(super) const GET_GLOBAL: Definition = Definition {
    results: &[one(Of(A))],
    classes: &[MemRef],
    attrs: &[Needs(key::NAME, Symbol)],
    check: Some(|ir, op| {
        let global =
            ir.referenced_symbol(op, key::NAME).filter(|&g| ir.kind(g) == OpKind::MemrefGlobal);
        let fits =
            global.and_then(|global| ir.type_attr(global, key::TYPE)) == Some(ir.result_type(op));
        let remedy = "define a `memref.global` of this name and type in the same module";
        require(ir, op, fits, "names no global of its type", remedy)
    }),
    ..PLAIN
};

pub(super) const ADDRESS: Definition = RANK;
