//! The operations that make a new view of the same memory.

use super::arith;
use super::definition::prelude::*;
use super::layout::*;
use super::memref::check_dynamic_sizes;
use crate::Name;

/// Requires a group of operands to fill in each dynamic entry of an array.
pub(super) fn check_mixed(ir: &Ir, op: Op, name: Name, group: usize) -> Result<()> {
    let dynamic = ir.ints_attr(op, name).iter().filter(|&&entry| entry == DYNAMIC).count();
    if dynamic == ir.operand_group(op, group).len() {
        return Ok(());
    }
    let cause = format!("has operands that do not match `{}`", ir.text(name));
    fail(ir, op, &cause, "give one operand for each dynamic entry")
}

/// Requires the result to be the source with another shape, layout or memory space.
fn check_element(ir: &Ir, op: Op) -> Result<()> {
    let element = ir.element(ir.operand_type(op, 0));
    if element == ir.element(ir.result_type(op)) {
        return Ok(());
    }
    let remedy = format!("keep `{}`, or use `memref.view` on bytes", ir.show_type(element));
    fail(ir, op, "changes the element type", &remedy)
}

fn check_space(ir: &Ir, op: Op) -> Result<()> {
    let same = space_of(ir, ir.operand_type(op, 0)) == space_of(ir, ir.result_type(op));
    require(ir, op, same, "changes the memory space", "give its result the space of its source")
}

fn check_cast(ir: &Ir, op: Op) -> Result<()> {
    check_element(ir, op)?;
    check_space(ir, op)?;
    let (from, to) = (ir.operand_type(op, 0), ir.result_type(op));
    let (a, b) = match (ir.memref(from), ir.memref(to)) {
        (Some(a), Some(b)) => (a, b),
        (None, None) => return fail(ir, op, "casts between unranked memrefs", "remove it"),
        _ => return Ok(()),
    };
    let may_agree = |(a, b): (Layout, Layout)| {
        // The stride of a dimension of size one is never used.
        let agrees =
            |at| a.shape[at] == 1 || may_be_equal(&a.strides[at..=at], &b.strides[at..=at]);
        may_be_equal(&[a.offset], &[b.offset]) && (0..a.shape.len()).all(agrees)
    };
    let fits = may_be_equal(ir.shape(from), ir.shape(to))
        && (a.layout == b.layout
            || Layout::of(ir, from).zip(Layout::of(ir, to)).is_some_and(may_agree));
    let cause = "casts between shapes or layouts that cannot be the same";
    require(
        ir,
        op,
        fits,
        cause,
        "change numbers only to or from `?`, or use `memref.reinterpret_cast`",
    )
}

pub(super) const CAST: Definition =
    Definition { classes: &[RankedOrNot, RankedOrNot], check: Some(check_cast), ..arith::CAST };

/// Moves dimensions between a memref and its elements.
pub(super) const TYPE_CAST: Definition = Definition {
    classes: &[MemRef, MemRef],
    check: Some(|ir, op| {
        let types = [ir.operand_type(op, 0), ir.result_type(op)];
        let is_plain = |ty| {
            !ir.shape(ty).contains(&DYNAMIC)
                && Layout::of(ir, ty).is_some_and(|it| it.is_identity())
        };
        let cause = "needs static shapes and the identity layout";
        let fits =
            types.into_iter().all(is_plain) && Spelling::of(ir, types[1]) == Spelling::Identity;
        require(ir, op, fits, cause, "cast the whole memory")?;
        let [from, to] = types.map(|ty| {
            let element = ir.element(ty);
            (ir.element(element), [ir.shape(ty), ir.shape(element)].concat())
        });
        let remedy = "only move dimensions between the memref and its vectors";
        require(ir, op, from == to, "changes the scalars or their shape", remedy)?;
        check_space(ir, op)
    }),
    ..CAST
};

pub(super) const MEMORY_SPACE_CAST: Definition = Definition {
    check: Some(|ir, op| {
        let parts = |ty| ir.memref(ty).map(|memref| (memref.shape, memref.layout));
        let same = parts(ir.operand_type(op, 0)) == parts(ir.result_type(op));
        require(ir, op, same, "changes the shape or the layout", "change only the memory space")?;
        check_element(ir, op)
    }),
    ..CAST
};

pub(super) const ASSUME_ALIGNMENT: Definition = Definition {
    operands: &[one(Of(A))],
    results: &[one(Of(A))],
    classes: &[MemRef],
    attrs: &[Needs(key::ALIGNMENT, PowerOfTwo(Type::I32))],
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const SUBVIEW: Definition = Definition {
    operands: &[one(Of(A)), many(INDEX), many(INDEX), many(INDEX)],
    results: &[one(Of(B))],
    classes: &[MemRef, MemRef],
    attrs: &[Needs(key::STATIC_OFFSETS, INTS64), Needs(key::STATIC_SIZES, INTS64), Needs(key::STATIC_STRIDES, INTS64)],
    check: Some(check_subview),
    ..PLAIN
};

fn triples(ir: &Ir, op: Op) -> [&[i64]; 3] {
    [key::STATIC_OFFSETS, key::STATIC_SIZES, key::STATIC_STRIDES].map(|name| ir.ints_attr(op, name))
}

fn check_subview(ir: &Ir, op: Op) -> Result<()> {
    let (source, [starts, sizes, steps]) = (source_layout(ir, op)?, triples(ir, op));
    check_triples(ir, op, source.shape.len(), source.shape.len())?;
    for (at, &end) in source.shape.iter().enumerate() {
        let (start, size, step) = (starts[at], sizes[at], steps[at]);
        let last = match size == DYNAMIC || step == DYNAMIC {
            true => start,
            false => start.saturating_add((size - 1).saturating_mul(step)),
        };
        if end != DYNAMIC && start != DYNAMIC && start.max(last) >= end {
            let cause =
                format!("reaches index {} of dimension {at}, whose size is {end}", start.max(last));
            return fail(ir, op, &cause, "keep its offsets, sizes and strides within the source");
        }
    }
    // Where the strides are wrong, the shape alone tells which dimensions were meant to stay.
    let (whole, shape) = (source.slice(starts, sizes, steps), ir.shape(ir.result_type(op)));
    let by_shape = || whole.kept(shape.len(), |at, next| sizes[at] == shape[next]);
    let kept = ir.subview_dimensions(op).or_else(by_shape);
    require_view(ir, op, &kept.map(|kept| whole.select(&kept)).unwrap_or(whole), Spelling::Any)
}

pub(super) const REINTERPRET_CAST: Definition =
    Definition { classes: &[RankedOrNot, MemRef], check: Some(check_reinterpretation), ..SUBVIEW };

fn check_reinterpretation(ir: &Ir, op: Op) -> Result<()> {
    let result = ir.result_type(op);
    check_triples(ir, op, 1, ir.shape(result).len())?;
    let [offset, sizes, strides] = triples(ir, op);
    // The type may say less than the operands do, but not more.
    let says =
        |ty: &[i64], given: &[i64]| ty.iter().zip(given).all(|(&a, &b)| a == b || a == DYNAMIC);
    let own = Layout::of(ir, result).filter(|own| {
        says(&own.shape, sizes) && says(&own.strides, strides) && says(&[own.offset], offset)
    });
    let given = || Layout { shape: sizes.into(), strides: strides.into(), offset: offset[0] };
    require_view(ir, op, &own.unwrap_or_else(given), Spelling::Any)
}

fn check_triples(ir: &Ir, op: Op, offsets: usize, rank: usize) -> Result<()> {
    let lists =
        [(key::STATIC_OFFSETS, offsets), (key::STATIC_SIZES, rank), (key::STATIC_STRIDES, rank)];
    for (position, (name, length)) in lists.into_iter().enumerate() {
        if ir.ints_attr(op, name).len() != length {
            let cause = format!("has the wrong number of entries in `{}`", ir.text(name));
            return fail(ir, op, &cause, &format!("give it {length}"));
        }
        check_mixed(ir, op, name, 1 + position)?;
    }
    let [starts, sizes, _] = triples(ir, op);
    let fits = starts.iter().chain(sizes).all(|&number| number >= 0 || number == DYNAMIC);
    require(ir, op, fits, "has a negative offset or size", "use zero or more")
}

pub(super) const COLLAPSE_SHAPE: Definition = Definition {
    classes: &[MemRef, MemRef],
    attrs: &[Needs(key::REASSOCIATION, IntLists)],
    check: Some(|ir, op| {
        let (source, groups) = (source_layout(ir, op)?, ir.reassociation(op));
        let shape = collapsed_shape(ir, op, &groups, &source.shape)?;
        let Some(layout) = source.collapse(&groups, &shape) else {
            let cause = "merges dimensions that are not contiguous";
            return fail(ir, op, cause, "copy the source to a memref with no layout first");
        };
        require_reshaped(ir, op, layout)
    }),
    ..CAST
};

pub(super) const EXPAND_SHAPE: Definition = Definition {
    operands: &[one(Of(A)), many(INDEX)],
    attrs: &[Needs(key::REASSOCIATION, IntLists), Needs(key::STATIC_OUTPUT_SHAPE, INTS64)],
    check: Some(check_expansion),
    ..COLLAPSE_SHAPE
};

fn check_expansion(ir: &Ir, op: Op) -> Result<()> {
    let (source, groups) = (source_layout(ir, op)?, ir.reassociation(op));
    let (given, shape) = (ir.ints_attr(op, key::STATIC_OUTPUT_SHAPE), ir.shape(ir.result_type(op)));
    let fits = given.len() == shape.len()
        && given.iter().zip(shape).all(|(&given, &size)| given == size || size == DYNAMIC);
    require(ir, op, fits, "has an `output_shape` that is not its result's", "make them agree")?;
    check_mixed(ir, op, key::STATIC_OUTPUT_SHAPE, 1)?;
    let fits = collapsed_shape(ir, op, &groups, shape)? == source.shape;
    let remedy = "make each group multiply to its dimension, with a `?` only where that has one";
    require(ir, op, fits, "has groups that do not fit its types", remedy)?;
    require_reshaped(ir, op, source.expand(&groups, shape))
}

fn collapsed_shape(ir: &Ir, op: Op, groups: &[Vec<i64>], fine: &[i64]) -> Result<Vec<i64>> {
    let fits = match groups.is_empty() {
        true => fine.iter().all(|&size| size == 1),
        false => {
            groups.iter().all(|group| !group.is_empty())
                && groups.iter().flatten().copied().eq(0..fine.len() as i64)
        }
    };
    let remedy = "list each dimension of the higher rank once, in order";
    require(ir, op, fits, "has groups that do not fit its types", remedy)?;
    let product = |group: &Vec<i64>| {
        let sizes = group.iter().map(|&at| fine[at as usize]);
        if sizes.clone().any(|size| size == DYNAMIC) { DYNAMIC } else { sizes.fold(1, times) }
    };
    Ok(groups.iter().map(product).collect())
}

/// The result has no layout exactly when the source has none.
fn require_reshaped(ir: &Ir, op: Op, layout: Layout) -> Result<()> {
    match Spelling::of(ir, ir.operand_type(op, 0)) {
        Spelling::Identity => {
            require_view(ir, op, &Layout::identity(&layout.shape), Spelling::Identity)
        }
        _ => require_view(ir, op, &layout, Spelling::Strided),
    }
}

pub(super) const TRANSPOSE: Definition = Definition {
    classes: &[MemRef, MemRef],
    attrs: &[Needs(key::PERMUTATION, Map)],
    check: Some(|ir, op| {
        let source = source_layout(ir, op)?;
        let order = ir.map_attr(op, key::PERMUTATION).and_then(|map| map.as_permutation());
        let Some(order) = order.filter(|order| order.len() == source.shape.len()) else {
            let cause = "has a map that does not permute its source";
            return fail(ir, op, cause, "name each dimension once");
        };
        require_view(ir, op, &source.select(&order), Spelling::Any)
    }),
    ..CAST
};

#[rustfmt::skip]
pub(super) const VIEW: Definition = Definition {
    operands: &[one(Of(A)), one(INDEX), many(INDEX)],
    classes: &[MemRef, MemRef],
    check: Some(|ir, op| {
        let (from, to) = (ir.operand_type(op, 0), ir.result_type(op));
        let is_plain = |ty| ir.memref(ty).is_some_and(|memref| memref.layout.is_none());
        let fits = ir.element(from) == Type::I8 && ir.shape(from).len() == 1 && is_plain(from) && is_plain(to);
        require(ir, op, fits, "needs a 1-D memref of `i8`, and no layouts", "correct its types")?;
        check_dynamic_sizes(ir, op, 2)?;
        check_space(ir, op)
    }),
    ..CAST
};

pub(super) const EXTRACT_STRIDED_METADATA: Definition = Definition {
    operands: &[one(Of(A))],
    results: &[one(Of(B)), many(INDEX)],
    classes: &[MemRef, MemRef],
    check: Some(|ir, op| {
        let fits = ir.results(op).len() == 2 + 2 * source_layout(ir, op)?.shape.len();
        let remedy =
            "give it a memref of rank 0, an offset, and a size and a stride for each dimension";
        require(ir, op, fits, "has the wrong results", remedy)?;
        require_view(ir, op, &Layout::identity(&[]), Spelling::Identity)
    }),
    ..PLAIN
};

impl Ir {
    /// The groups of dimensions of a `memref.collapse_shape` or `memref.expand_shape`.
    pub fn reassociation(&self, op: Op) -> Vec<Vec<i64>> {
        let groups = self.attr(op, key::REASSOCIATION).and_then(|groups| self.as_array(groups));
        groups.unwrap_or_default().iter().filter_map(|&group| self.as_int_array(group)).collect()
    }

    /// For each dimension of the result of a `memref.subview`, the source's dimension that it is.
    /// The others have size one and are dropped. `None` means that the result's type is wrong.
    pub fn subview_dimensions(&self, op: Op) -> Option<Vec<usize>> {
        let [starts, sizes, steps] = triples(self, op);
        let whole = Layout::of(self, self.operand_type(op, 0))?.slice(starts, sizes, steps);
        let own = Layout::of(self, self.result_type(op))?;
        whole.kept(own.shape.len(), |at, next| {
            (whole.shape[at], whole.strides[at]) == (own.shape[next], own.strides[next])
        })
    }
}
