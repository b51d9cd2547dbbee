//! The `vector` dialect.

use super::arith::{CAST, FASTMATH_RULE};
use super::definition::prelude::*;
use super::memref::{ACCESS_HINTS, check_indices};
use super::views::check_mixed;

const FIRST: Group = one(Of(A));
const SECOND: Group = one(Of(B));

/// Requires a memref, as the group before `indices`, that holds the elements of `vector`.
fn check_access(ir: &Ir, op: Op, indices: usize, vector: Type) -> Result<()> {
    let element = ir.element(ir.operand_type(op, indices - 1));
    let fits = element == vector || element == ir.element(vector);
    require(ir, op, fits, "has a vector and a memref of different elements", "make them the same")?;
    check_indices(ir, op, indices)
}

fn check_contiguous(ir: &Ir, op: Op, indices: usize, vector: Type) -> Result<()> {
    let memref = ir.operand_type(op, indices - 1);
    let fits = ir.shape(vector).len() <= ir.shape(memref).len();
    let remedy = "use a vector of lower rank, and `vector.shape_cast`";
    require(ir, op, fits, "has a vector with more dimensions than its memref", remedy)?;
    if ir.memref(memref).is_some_and(|memref| memref.layout.is_some())
        && ir.element_count(vector) != Some(1)
    {
        let mut strides = Vec::new();
        let fits = ir.offset_and_strides(memref, &mut strides).is_some()
            && strides.last().is_none_or(|&s| s == 1);
        require(
            ir,
            op,
            fits,
            "needs a memref whose last stride is 1",
            "use `vector.gather` or scalar accesses",
        )?;
    }
    check_access(ir, op, indices, vector)
}

pub(super) const LOAD: Definition = Definition {
    operands: &[FIRST, many(INDEX)],
    results: &[SECOND],
    classes: &[MemRef, Vector],
    attrs: ACCESS_HINTS,
    check: Some(|ir, op| check_contiguous(ir, op, 1, ir.result_type(op))),
    ..PLAIN
};

pub(super) const STORE: Definition = Definition {
    operands: &[SECOND, FIRST, many(INDEX)],
    results: &[],
    check: Some(|ir, op| check_contiguous(ir, op, 2, ir.operand_type(op, 0))),
    ..LOAD
};

/// The vectors that follow the indices must agree in shape, and the last has the elements.
fn check_masked(ir: &Ir, op: Op) -> Result<()> {
    let vectors = ir.operand_types(op).skip(1 + ir.operand_group(op, 1).len());
    let data = ir.operand_type(op, ir.operands(op).len() - 1);
    let same = ir.element(ir.operand_type(op, 0)) == ir.element(data);
    require(ir, op, same, "has a vector and a memref of different elements", "make them the same")?;
    let fits = vectors.into_iter().all(|ty| ir.shape(ty) == ir.shape(data));
    require(
        ir,
        op,
        fits,
        "has vectors of different shapes",
        "give them the same number of elements",
    )?;
    check_indices(ir, op, 1)
}

pub(super) const MASKEDSTORE: Definition = Definition {
    operands: &[FIRST, many(INDEX), one(Of(C)), SECOND],
    classes: &[MemRef, RankedVector, Mask],
    check: Some(check_masked),
    ..STORE
};

pub(super) const MASKEDLOAD: Definition = Definition { results: &[SECOND], ..MASKEDSTORE };

pub(super) const SCATTER: Definition = Definition {
    operands: &[FIRST, many(INDEX), one(Of(D)), one(Of(C)), SECOND],
    classes: &[MemRef, RankedVector, Mask, IndexVector],
    ..MASKEDSTORE
};

pub(super) const GATHER: Definition = Definition { results: &[SECOND], ..SCATTER };

/// Requires `fits`, and that every operand but indices has the element type of the result.
fn check_rearranges(ir: &Ir, op: Op, sources: usize, fits: bool) -> Result<()> {
    let element = ir.element(ir.result_type(op));
    let same = ir.operand_types(op).take(sources).all(|ty| ir.element(ty) == element);
    require(ir, op, same, "changes the element type", "convert the elements separately")?;
    require(
        ir,
        op,
        fits,
        "has shapes or positions that do not fit each other",
        "check them against its types",
    )
}

fn shapes(ir: &Ir, op: Op) -> (&[i64], &[i64]) {
    (ir.shape(ir.operand_type(op, 0)), ir.shape(ir.result_type(op)))
}

pub(super) const BROADCAST: Definition = Definition {
    classes: &[Anything, Vector],
    check: Some(|ir, op| {
        let ((from, to), source) = (shapes(ir, op), ir.operand_type(op, 0));
        let stretches = from.iter().rev().zip(to.iter().rev()).all(|(&a, &b)| a == b || a == 1);
        let is_value = ir.is_vector(source) || ir.element(source) == source;
        check_rearranges(ir, op, 1, is_value && from.len() <= to.len() && stretches)
    }),
    ..CAST
};

fn position_fits(ir: &Ir, op: Op, whole: Type, part: Type) -> bool {
    let (position, shape) = (ir.ints_attr(op, key::STATIC_POSITION), ir.shape(whole));
    (ir.is_vector(part) && !ir.shape(part).is_empty() || ir.element(part) == part)
        && shape.get(position.len()..) == Some(ir.shape(part))
        && position.iter().zip(shape).all(|(&at, &size)| at == DYNAMIC || (-1..size).contains(&at))
}

pub(super) const EXTRACT: Definition = Definition {
    operands: &[FIRST, many(INDEX)],
    results: &[SECOND],
    classes: &[Vector, Anything],
    attrs: &[Needs(key::STATIC_POSITION, INTS64)],
    check: Some(|ir, op| {
        check_mixed(ir, op, key::STATIC_POSITION, 1)?;
        check_rearranges(
            ir,
            op,
            1,
            position_fits(ir, op, ir.operand_type(op, 0), ir.result_type(op)),
        )
    }),
    ..PLAIN
};

pub(super) const INSERT: Definition = Definition {
    operands: &[SECOND, FIRST, many(INDEX)],
    results: &[FIRST],
    check: Some(|ir, op| {
        check_mixed(ir, op, key::STATIC_POSITION, 2)?;
        check_rearranges(
            ir,
            op,
            1,
            position_fits(ir, op, ir.result_type(op), ir.operand_type(op, 0)),
        )
    }),
    ..EXTRACT
};

#[rustfmt::skip]
pub(super) const REDUCTION: Definition = Definition {
    operands: &[FIRST, maybe(ElementOf(A))],
    results: &[one(ElementOf(A))],
    classes: &[Vector],
    attrs: &[NeedsWord(CombiningKind::KEYWORDS), FASTMATH_RULE],
    check: Some(|ir, op| {
        require(ir, op, shapes(ir, op).0.len() <= 1, "needs a 1-D vector", "use `vector.shape_cast` first")?;
        check_combines(ir, op, ir.word_attr(op))
    }),
    ..PLAIN
};

pub(super) fn check_combines(ir: &Ir, op: Op, kind: Option<CombiningKind>) -> Result<()> {
    let fits = kind.is_none_or(|kind| kind.accepts(ir, ir.element(ir.result_type(op))));
    let remedy =
        "use `add`, `mul` or a kind that ends in `f` for floats, and no such kind for integers";
    require(ir, op, fits, "has a kind that does not fit its type", remedy)
}

pub(super) const FMA: Definition = Definition {
    operands: &[FIRST, FIRST, FIRST],
    results: &[FIRST],
    classes: &[FloatVector],
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const SHUFFLE: Definition = Definition {
    operands: &[FIRST, SECOND],
    results: &[one(Of(C))],
    classes: &[Vector, Vector, RankedVector],
    attrs: &[Needs(key::MASK, INTS64)],
    check: Some(|ir, op| {
        let rows = |ty| ir.shape(ty).split_first().map_or((1, &[][..]), |(&rows, rest)| (rows, rest));
        let (a, b) = (rows(ir.operand_type(op, 0)), rows(ir.operand_type(op, 1)));
        let mask = ir.ints_attr(op, key::MASK);
        let rank = |at| ir.shape(ir.operand_type(op, at)).len();
        let fits = a.1 == b.1
            && rank(0) == rank(1)
            && rows(ir.result_type(op)) == (mask.len() as i64, a.1)
            && mask.iter().all(|at| (-1..a.0.saturating_add(b.0)).contains(at));
        check_rearranges(ir, op, 2, fits)
    }),
    ..PLAIN
};

pub(super) const BITCAST: Definition = Definition {
    classes: &[Vector, Vector],
    check: Some(|ir, op| {
        let row = |ty| {
            let (&last, rest) = ir.shape(ty).split_last().unwrap_or((&1, &[]));
            (rest, ir.bit_width(ir.element(ty)).map(|bits| i128::from(bits) * i128::from(last)))
        };
        let (from, to) = shapes(ir, op);
        require(
            ir,
            op,
            from.len() == to.len(),
            "changes the rank",
            "use `vector.shape_cast` for that",
        )?;
        let fits = row(ir.operand_type(op, 0)) == row(ir.result_type(op));
        require(ir, op, fits, "changes the number of bits", "give both types the same size")
    }),
    ..CAST
};

pub(super) const SHAPE_CAST: Definition = Definition {
    check: Some(|ir, op| {
        check_rearranges(
            ir,
            op,
            1,
            ir.element_count(ir.operand_type(op, 0)) == ir.element_count(ir.result_type(op)),
        )
    }),
    ..BITCAST
};

pub(super) const FROM_ELEMENTS: Definition = Definition {
    operands: &[many(ElementOf(A))],
    results: &[FIRST],
    classes: &[Vector],
    check: Some(|ir, op| check_count(ir, op, ir.result_type(op), ir.operands(op).len())),
    ..PLAIN
};

pub(super) const TO_ELEMENTS: Definition = Definition {
    operands: &[FIRST],
    results: &[many(ElementOf(A))],
    check: Some(|ir, op| check_count(ir, op, ir.operand_type(op, 0), ir.results(op).len())),
    ..FROM_ELEMENTS
};

fn check_count(ir: &Ir, op: Op, vector: Type, count: usize) -> Result<()> {
    let fits = ir.element_count(vector) == Some(count as i64);
    require(ir, op, fits, "has the wrong number of elements", "give it as many as its vector has")
}

pub(super) const STEP: Definition = Definition {
    results: &[FIRST],
    classes: &[IndexVector],
    check: Some(|ir, op| {
        let ty = ir.result_type(op);
        let fits = ir.shape(ty).len() == 1;
        require(ir, op, fits, "needs a 1-D vector", "correct its type")
    }),
    ..PLAIN
};

fn doubles(half: &[i64], whole: &[i64]) -> bool {
    let (&last, rest) = half.split_last().unwrap_or((&1, &[]));
    whole.split_last() == Some((&last.saturating_mul(2), rest))
}

pub(super) const INTERLEAVE: Definition = Definition {
    operands: &[FIRST, FIRST],
    check: Some(|ir, op| check_rearranges(ir, op, 2, doubles(shapes(ir, op).0, shapes(ir, op).1))),
    ..BITCAST
};

pub(super) const DEINTERLEAVE: Definition = Definition {
    results: &[SECOND, SECOND],
    classes: &[Vector, RankedVector],
    check: Some(|ir, op| check_rearranges(ir, op, 1, doubles(shapes(ir, op).1, shapes(ir, op).0))),
    ..BITCAST
};

fn int_list(ir: &Ir, op: Op, name: crate::Name) -> Vec<i64> {
    ir.attr(op, name).and_then(|list| ir.as_int_array(list)).unwrap_or_default()
}

/// Whether a box of `sizes` at `offsets` lies within `shape`, in the dimensions that all three have.
fn slice_fits(
    ir: &Ir,
    op: Op,
    strides: usize,
    offsets: &[i64],
    sizes: &[i64],
    shape: &[i64],
) -> bool {
    int_list(ir, op, key::STRIDES) == vec![1; strides]
        && offsets
            .iter()
            .zip(sizes)
            .zip(shape)
            .all(|((&at, &size), &end)| at >= 0 && size <= end - at)
}

pub(super) const EXTRACT_STRIDED_SLICE: Definition = Definition {
    classes: &[RankedVector, RankedVector],
    attrs: &[
        Needs(key::OFFSETS, IntList(Type::I64)),
        Needs(key::SIZES, IntList(Type::I64)),
        Needs(key::STRIDES, IntList(Type::I64)),
    ],
    check: Some(|ir, op| {
        let (from, to) = shapes(ir, op);
        let (offsets, sizes) = (int_list(ir, op, key::OFFSETS), int_list(ir, op, key::SIZES));
        let fits = offsets.len() == sizes.len()
            && from.get(sizes.len()..).is_some_and(|rest| [&sizes, rest].concat() == to)
            && slice_fits(ir, op, sizes.len(), &offsets, &sizes, from);
        check_rearranges(ir, op, 1, fits)
    }),
    ..BITCAST
};

pub(super) const INSERT_STRIDED_SLICE: Definition = Definition {
    classes: &[RankedVector, RankedVector],
    operands: &[FIRST, SECOND],
    attrs: &[Needs(key::OFFSETS, IntList(Type::I64)), Needs(key::STRIDES, IntList(Type::I64))],
    check: Some(|ir, op| {
        let ((part, whole), offsets) = (shapes(ir, op), int_list(ir, op, key::OFFSETS));
        let sizes = [&vec![1; whole.len().saturating_sub(part.len())], part].concat();
        let fits = offsets.len() == whole.len() && sizes.len() == whole.len();
        check_rearranges(ir, op, 2, fits && slice_fits(ir, op, part.len(), &offsets, &sizes, whole))
    }),
    ..BITCAST
};

pub(super) const CREATE_MASK: Definition = Definition {
    operands: &[many(INDEX)],
    classes: &[Mask],
    check: Some(|ir, op| check_bounds(ir, op, ir.operands(op).len())),
    ..FROM_ELEMENTS
};

pub(super) const CONSTANT_MASK: Definition = Definition {
    operands: &[],
    attrs: &[Needs(key::MASK_DIM_SIZES, INTS64)],
    check: Some(|ir, op| {
        let bounds = ir.ints_attr(op, key::MASK_DIM_SIZES);
        check_bounds(ir, op, bounds.len())?;
        let sizes = ir.shape(ir.result_type(op)).iter().chain(&[1]);
        let fits = bounds.iter().all(|&bound| bound == 0)
            || bounds.iter().zip(sizes).all(|(bound, &size)| (1..=size).contains(bound));
        let remedy = "keep each from 1 to the size of its dimension, or make all of them 0";
        require(ir, op, fits, "has a bound that does not fit its type", remedy)
    }),
    ..CREATE_MASK
};

fn check_bounds(ir: &Ir, op: Op, count: usize) -> Result<()> {
    let fits = count == ir.shape(ir.result_type(op)).len().max(1);
    require(ir, op, fits, "has the wrong number of bounds", "give one for each dimension")
}
