//! The operations that make a new view of the same memory.

use super::arith;
use super::definition::prelude::*;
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

fn check_element(ir: &Ir, op: Op) -> Result<()> {
    let same = ir.element(ir.operand_type(op, 0)) == ir.element(ir.result_type(op));
    require(ir, op, same, "changes the element type", "keep it, or use `memref.view` on bytes")
}

fn check_space(ir: &Ir, op: Op) -> Result<()> {
    let space = |ty| match *ir.type_kind(ty) {
        TypeKind::UnrankedMemRef(_, space) => space,
        _ => ir.memref(ty).and_then(|memref| memref.space),
    };
    let same = space(ir.operand_type(op, 0)) == space(ir.result_type(op));
    require(ir, op, same, "changes the memory space", "give its result the space of its source")
}

fn check_view(ir: &Ir, op: Op) -> Result<()> {
    check_element(ir, op).and_then(|()| check_space(ir, op))
}

fn may_be_equal(a: &[i64], b: &[i64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| a == b || a == DYNAMIC || b == DYNAMIC)
}

/// The strides and then the offset, if the type has them.
fn layout(ir: &Ir, ty: Type) -> Option<Vec<i64>> {
    let mut layout = Vec::new();
    let offset = ir.offset_and_strides(ty, &mut layout)?;
    layout.push(offset);
    Some(layout)
}

fn check_compatible(ir: &Ir, op: Op) -> Result<()> {
    let (from, to) = (ir.operand_type(op, 0), ir.result_type(op));
    let Some((a, b)) = layout(ir, from).zip(layout(ir, to)) else { return Ok(()) };
    let shape = ir.shape(from);
    // The stride of a dimension of size one is never used.
    let same_layout = || {
        (0..a.len()).all(|at| shape.get(at) == Some(&1) || may_be_equal(&a[at..=at], &b[at..=at]))
    };
    let cause = "casts between shapes or layouts that cannot be the same";
    require(
        ir,
        op,
        may_be_equal(shape, ir.shape(to)) && same_layout(),
        cause,
        "use `memref.reinterpret_cast`",
    )
}

pub(super) const CAST: Definition = Definition {
    classes: &[RankedOrNot, RankedOrNot],
    check: Some(|ir, op| check_view(ir, op).and_then(|()| check_compatible(ir, op))),
    ..arith::CAST
};

/// Moves dimensions between a memref and its elements.
pub(super) const TYPE_CAST: Definition = Definition {
    classes: &[MemRef, MemRef],
    check: Some(|ir, op| {
        let types = [ir.operand_type(op, 0), ir.result_type(op)];
        let is_plain = |ty| {
            let mut size = 1i64;
            let shape = ir.shape(ty).iter().rev();
            let strides = shape.map(|&next| {
                let stride = size;
                size = size.saturating_mul(next);
                stride
            });
            let plain = std::iter::once(0).chain(strides);
            !ir.shape(ty).contains(&DYNAMIC)
                && layout(ir, ty).is_some_and(|layout| layout.into_iter().rev().eq(plain))
        };
        let cause = "needs static shapes and the identity layout";
        require(ir, op, types.into_iter().all(is_plain), cause, "cast the whole memory")?;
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
    check: Some(|ir, op| check_element(ir, op).and_then(|()| check_compatible(ir, op))),
    ..CAST
};

pub(super) const ASSUME_ALIGNMENT: Definition = Definition {
    operands: &[one(Of(A))],
    results: &[one(Of(A))],
    classes: &[MemRef],
    attrs: &[Needs(key::ALIGNMENT, Alignment)],
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const SUBVIEW: Definition = Definition {
    operands: &[one(Of(A)), many(INDEX), many(INDEX), many(INDEX)],
    results: &[one(Of(B))],
    classes: &[MemRef, MemRef],
    attrs: &[Needs(key::STATIC_OFFSETS, Ints), Needs(key::STATIC_SIZES, Ints), Needs(key::STATIC_STRIDES, Ints)],
    check: Some(|ir, op| {
        let rank = ir.shape(ir.operand_type(op, 0)).len();
        check_triples(ir, op, rank, rank)?;
        let remedy = "give the result the sizes, strides and offset that the operands imply";
        require(ir, op, ir.subview_dimensions(op).is_some(), "has a result of the wrong type", remedy)
    }),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const REINTERPRET_CAST: Definition = Definition {
    classes: &[RankedOrNot, MemRef],
    check: Some(|ir, op| {
        let result = ir.result_type(op);
        check_triples(ir, op, 1, ir.shape(result).len())?;
        let given = [ir.ints_attr(op, key::STATIC_STRIDES), ir.ints_attr(op, key::STATIC_OFFSETS)].concat();
        let fits = may_be_equal(ir.shape(result), ir.ints_attr(op, key::STATIC_SIZES))
            && layout(ir, result).is_some_and(|layout| may_be_equal(&layout, &given));
        require(ir, op, fits, "has a result of the wrong type", "give it the same offset, sizes and strides")
    }),
    ..SUBVIEW
};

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
    check_view(ir, op)
}

#[rustfmt::skip]
pub(super) const COLLAPSE_SHAPE: Definition = Definition {
    classes: &[MemRef, MemRef],
    attrs: &[Needs(key::REASSOCIATION, IntLists)],
    check: Some(|ir, op| check_reassociation(ir, op, ir.operand_type(op, 0), ir.result_type(op))),
    ..CAST
};

#[rustfmt::skip]
pub(super) const EXPAND_SHAPE: Definition = Definition {
    operands: &[one(Of(A)), many(INDEX)],
    attrs: &[Needs(key::REASSOCIATION, IntLists), Needs(key::STATIC_OUTPUT_SHAPE, Ints)],
    check: Some(|ir, op| {
        let fits = may_be_equal(ir.ints_attr(op, key::STATIC_OUTPUT_SHAPE), ir.shape(ir.result_type(op)));
        require(ir, op, fits, "has an `output_shape` that is not its result's", "make them agree")?;
        check_mixed(ir, op, key::STATIC_OUTPUT_SHAPE, 1)?;
        check_reassociation(ir, op, ir.result_type(op), ir.operand_type(op, 0))
    }),
    ..COLLAPSE_SHAPE
};

fn check_reassociation(ir: &Ir, op: Op, expanded: Type, collapsed: Type) -> Result<()> {
    let (groups, fine, coarse) = (ir.reassociation(op), ir.shape(expanded), ir.shape(collapsed));
    let product = |group: &Vec<i64>| {
        let mut sizes = group.iter().map(|&dimension| fine[dimension as usize]);
        let product = sizes
            .try_fold(1i64, |product, size| product.checked_mul(size).filter(|_| size != DYNAMIC));
        product.unwrap_or(DYNAMIC)
    };
    let fits = match groups.is_empty() {
        true => coarse.is_empty() && fine.iter().all(|&size| size == 1),
        false => {
            groups.iter().all(|group| !group.is_empty())
                && groups.iter().flatten().copied().eq(0..fine.len() as i64)
                && may_be_equal(&groups.iter().map(product).collect::<Vec<_>>(), coarse)
        }
    };
    let remedy = "list each dimension of the higher rank once, in order, in groups that multiply to the other shape";
    require(ir, op, fits, "has groups that do not fit its types", remedy)?;
    check_view(ir, op)
}

pub(super) const TRANSPOSE: Definition = Definition {
    classes: &[MemRef, MemRef],
    attrs: &[Needs(key::PERMUTATION, Map)],
    check: Some(|ir, op| {
        let (from, to) = (ir.shape(ir.operand_type(op, 0)), ir.shape(ir.result_type(op)));
        let order = ir.map_attr(op, key::PERMUTATION).and_then(|map| map.as_permutation());
        let fits = order.is_some_and(|order| {
            order.len() == from.len() && order.iter().map(|&at| &from[at]).eq(to)
        });
        require(
            ir,
            op,
            fits,
            "has a map that does not permute its source into its result",
            "correct the map",
        )?;
        check_view(ir, op)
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
        let fits = ir.results(op).len() == 2 + 2 * ir.shape(ir.operand_type(op, 0)).len()
            && ir.shape(ir.result_type(op)).is_empty();
        let remedy =
            "give it a memref of rank 0, an offset, and a size and a stride for each dimension";
        require(ir, op, fits, "has the wrong results", remedy)?;
        check_view(ir, op)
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
        let result = self.result_type(op);
        let (source, wanted) = (layout(self, self.operand_type(op, 0))?, layout(self, result)?);
        let (sizes, shape) = (self.ints_attr(op, key::STATIC_SIZES), self.shape(result));
        let times = |a: i64, b: i64| a.checked_mul(b).filter(|_| a != DYNAMIC && b != DYNAMIC);
        let mut kept = Vec::new();
        for (dimension, (&size, &step)) in
            sizes.iter().zip(self.ints_attr(op, key::STATIC_STRIDES)).enumerate()
        {
            let stride = times(source[dimension], step).unwrap_or(DYNAMIC);
            if shape.get(kept.len()) == Some(&size)
                && may_be_equal(&[stride], &[wanted[kept.len()]])
            {
                kept.push(dimension);
            } else if size != 1 {
                return None;
            }
        }
        let start = source.last().copied().filter(|&offset| offset != DYNAMIC);
        let terms = self.ints_attr(op, key::STATIC_OFFSETS).iter().zip(&source);
        let offset = terms.fold(start, |sum, (&at, &stride)| sum?.checked_add(times(at, stride)?));
        (kept.len() == shape.len()
            && may_be_equal(&[offset.unwrap_or(DYNAMIC)], &wanted[shape.len()..]))
        .then_some(kept)
    }
}
