//! The operations of `vector` that `linalg` is vectorised into: transfers, contractions and masks.

use super::control::check_body;
use super::definition::prelude::*;
use super::memref::check_indices;
use super::vector::check_combines;
use crate::{AffineMap, Attr};

const MISFIT: &str = "has shapes or maps that do not fit each other";
const CHECK_TYPES: &str = "check them against its types";

#[rustfmt::skip]
pub(super) const TRANSFER_READ: Definition = Definition {
    operands: &[one(Of(A)), many(INDEX), one(ElementOf(A)), maybe(Of(C))],
    results: &[one(Of(B))],
    classes: &[Anything, Vector, Mask],
    attrs: &[Needs(key::PERMUTATION_MAP, Map), Needs(key::IN_BOUNDS, IntList(Type::I1))],
    check: Some(|ir, op| check_transfer(ir, op, 0, ir.result_type(op))),
    ..PLAIN
};

pub(super) const TRANSFER_WRITE: Definition = Definition {
    operands: &[one(Of(B)), one(Of(A)), many(INDEX), maybe(Of(C))],
    results: &[maybe(Of(A))],
    check: Some(|ir, op| check_transfer(ir, op, 1, ir.operand_type(op, 0))),
    ..TRANSFER_READ
};

/// A transfer's mask has the vector's dimensions in the memref's order, without those that broadcast.
pub(crate) fn mask_shape(projection: &[Option<usize>], shape: &[i64]) -> Vec<i64> {
    let mut sizes: Vec<(usize, i64)> =
        projection.iter().zip(shape).filter_map(|(&dim, &size)| Some((dim?, size))).collect();
    sizes.sort_unstable();
    if sizes.is_empty() { vec![1] } else { sizes.into_iter().map(|(_, size)| size).collect() }
}

fn check_transfer(ir: &Ir, op: Op, source: usize, vector: Type) -> Result<()> {
    let (ty, shape) = (ir.operand_type(op, source), ir.shape(vector));
    let map = ir.map_attr(op, key::PERMUTATION_MAP);
    let map = map.filter(|map| map.symbols == 0 && map.dims as usize == ir.shape(ty).len());
    let bounds = ir.attr(op, key::IN_BOUNDS).and_then(|bounds| ir.as_array(bounds)).map(<[_]>::len);
    let fits = |projection: &Vec<Option<usize>>| {
        projection.len() == shape.len()
            && bounds == Some(shape.len())
            && (source == 0 || !projection.contains(&None))
            && ir
                .operand_group(op, 3)
                .iter()
                .all(|&mask| ir.shape(ir.type_of(mask)) == mask_shape(projection, shape))
    };
    let is_tensor = matches!(ir.type_kind(ty), TypeKind::Tensor(..));
    let holds_elements =
        (is_tensor || ir.memref(ty).is_some()) && ir.element(ty) == ir.element(vector);
    require(
        ir,
        op,
        holds_elements,
        "needs a memref of its vector's scalars",
        "make the elements the same",
    )?;
    let has_result = source == 0 || is_tensor;
    let fits = map.and_then(AffineMap::as_projection).is_some_and(|projection| fits(&projection));
    require(ir, op, fits && has_result != ir.results(op).is_empty(), MISFIT, CHECK_TYPES)?;
    check_indices(ir, op, source + 1)
}

pub(super) const TRANSPOSE: Definition = Definition {
    attrs: &[Needs(key::PERMUTATION, INTS64)],
    check: Some(|ir, op| {
        let (from, to, order) =
            (ir.operand_type(op, 0), ir.result_type(op), ir.ints_attr(op, key::PERMUTATION));
        let mut sorted = order.to_vec();
        sorted.sort_unstable();
        let fits = sorted.into_iter().eq(0..ir.shape(from).len() as i64)
            && order.iter().map(|&dim| &ir.shape(from)[dim as usize]).eq(ir.shape(to));
        require(ir, op, fits && ir.element(from) == ir.element(to), MISFIT, CHECK_TYPES)
    }),
    ..super::vector::BITCAST
};

/// Whether `ty` is a vector of this shape, or a scalar where the shape is empty.
fn has_shape(ir: &Ir, ty: Type, shape: impl Iterator<Item = i64>) -> bool {
    (ir.is_vector(ty) || ir.bit_width(ty).is_some()) && shape.eq(ir.shape(ty).iter().copied())
}

#[rustfmt::skip]
pub(super) const MULTI_REDUCTION: Definition = Definition {
    operands: &[one(Of(A)), one(Of(B))],
    results: &[one(Of(B))],
    classes: &[RankedVector, Anything],
    attrs: &[NeedsWord(CombiningKind::KEYWORDS), Needs(key::REDUCTION_DIMS, INTS64)],
    check: Some(|ir, op| {
        let (from, to, reduced) = (ir.operand_type(op, 0), ir.result_type(op), ir.ints_attr(op, key::REDUCTION_DIMS));
        let kept = (0..).zip(ir.shape(from)).filter(|(dim, _)| !reduced.contains(dim)).map(|(_, &size)| size);
        require(ir, op, has_shape(ir, to, kept) && ir.element(from) == ir.element(to), MISFIT, CHECK_TYPES)?;
        check_combines(ir, op, ir.word_attr(op))
    }),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const SCAN: Definition = Definition {
    operands: &[one(Of(A)), one(Of(B))],
    results: &[one(Of(A)), one(Of(B))],
    classes: &[RankedVector, Vector],
    attrs: &[NeedsWord(CombiningKind::KEYWORDS), Needs(key::REDUCTION_DIM, IntOf(Type::I64)), Needs(key::INCLUSIVE, Bool)],
    check: Some(|ir, op| {
        let (from, first, along) = (ir.operand_type(op, 0), ir.operand_type(op, 1), ir.int_attr(op, key::REDUCTION_DIM));
        let kept = (0..).zip(ir.shape(from)).filter(|&(dim, _)| Some(dim) != along).map(|(_, &size)| size);
        let fits = has_shape(ir, first, kept) && ir.shape(first).len() < ir.shape(from).len();
        require(ir, op, fits && ir.element(from) == ir.element(first), MISFIT, CHECK_TYPES)?;
        check_combines(ir, op, ir.word_attr(op))
    }),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const OUTERPRODUCT: Definition = Definition {
    operands: &[one(Of(A)), one(Of(B)), maybe(Of(C))],
    results: &[one(Of(C))],
    classes: &[Vector, Anything, Vector],
    attrs: &[MayWord(CombiningKind::KEYWORDS)],
    check: Some(|ir, op| {
        let (a, b, result) = (ir.operand_type(op, 0), ir.operand_type(op, 1), ir.result_type(op));
        let fits = ir.shape(a).len() == 1
            && has_shape(ir, b, ir.shape(b).iter().copied().take(1))
            && has_shape(ir, result, ir.shape(a).iter().chain(ir.shape(b)).copied())
            && [a, b].iter().all(|&ty| ir.element(ty) == ir.element(result));
        require(ir, op, fits, MISFIT, CHECK_TYPES)?;
        check_combines(ir, op, ir.word_attr(op))
    }),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const CONTRACT: Definition = Definition {
    operands: &[one(Of(A)), one(Of(B)), one(Of(C))],
    classes: &[RankedVector, RankedVector, Anything],
    check: Some(|ir, op| {
        let is_float = |ty| ir.is_float(ir.element(ty));
        let alike = ir.operand_types(op).all(|ty| is_float(ty) == is_float(ir.result_type(op)));
        require(ir, op, alike && ir.contraction(op).is_some(), MISFIT, CHECK_TYPES)?;
        let iterators = ir.attr(op, key::ITERATOR_TYPES).and_then(|list| ir.as_array(list));
        let are_known = iterators.unwrap_or_default().iter().all(|&iterator| {
            ir.dialect_body(iterator, "vector.iterator_type").is_some_and(|it| ITERATORS.contains(&it))
        });
        require(ir, op, are_known, "has an unknown iterator", "use `parallel` or `reduction`")?;
        check_loops(ir, op, iterators.unwrap_or_default())?;
        check_combines(ir, op, ir.word_attr(op))
    }),
    ..OUTERPRODUCT
};

/// A loop that is reduced indexes both factors and not the result. Any other indexes the result.
fn check_loops(ir: &Ir, op: Op, iterators: &[Attr]) -> Result<()> {
    let same = ir.element(ir.operand_type(op, 0)) == ir.element(ir.operand_type(op, 1));
    require(ir, op, same, "has factors of different elements", "extend the narrower one first")?;
    let [a, b, result] = ir.contraction(op).map(|(_, loops)| loops).unwrap_or_default();
    let is_reduced =
        |at: usize| ir.dialect_body(iterators[at], "vector.iterator_type") == Some("reduction");
    let fits = |at| match is_reduced(at) {
        true => a.contains(&at) && b.contains(&at) && !result.contains(&at),
        false => (a.contains(&at) || b.contains(&at)) && result.contains(&at),
    };
    let fits = (0..iterators.len()).any(is_reduced) && (0..iterators.len()).all(fits);
    let remedy =
        "mark as `reduction` the loops, one at least, that both factors have and the result lacks";
    require(ir, op, fits, "has iterators that do not fit its maps", remedy)
}

pub(crate) const ITERATORS: [&str; 2] = ["parallel", "reduction"];

#[rustfmt::skip]
pub(super) const MASK: Definition = Definition {
    operands: &[one(Of(A)), maybe(Any)],
    results: &[many(Any)],
    classes: &[Mask],
    structure: Structure::Regions(1),
    check: Some(|ir, op| {
        let region = ir.regions(op)[0];
        check_body(ir, op, region, [].into_iter(), OpKind::VectorYield, ir.result_types(op))?;
        let fits = ir.ops_in(region).count() <= 2 && ir.operand_types(op).skip(1).all(|ty| ir.result_types(op).eq([ty]));
        require(ir, op, fits, "needs one operation, whose result is like any second operand", "correct its region")?;
        // The region has not been verified yet, and what is masked must be sound before it is asked.
        let masked = ir.ops_in(region).next().filter(|&masked| ir.kind(masked) != OpKind::VectorYield);
        masked.map_or(Ok(()), |masked| crate::verify::signature::check(ir, masked).and_then(|()| check_masked(ir, op, masked)))
    }),
    ..PLAIN
};

fn check_masked(ir: &Ir, op: Op, masked: Op) -> Result<()> {
    use OpKind::*;
    let shape = match ir.kind(masked) {
        VectorTransferRead | VectorTransferWrite if !ir.operand_group(masked, 3).is_empty() => {
            return fail(ir, masked, "has a mask, and is in a `vector.mask`", "keep one of them");
        }
        VectorTransferRead => ir.transfer_mask_shape(masked, ir.result_type(masked)),
        VectorTransferWrite => ir.transfer_mask_shape(masked, ir.operand_type(masked, 0)),
        VectorReduction | VectorMultiReduction => ir.shape(ir.operand_type(masked, 0)).into(),
        VectorOuterproduct | VectorGather => ir.shape(ir.result_type(masked)).into(),
        VectorContract => ir.contraction(masked).map(|(sizes, _)| sizes).unwrap_or_default(),
        Unknown => return Ok(()),
        _ => return fail(ir, masked, "cannot be masked", "move it out of the `vector.mask`"),
    };
    if ir.shape(ir.operand_type(op, 0)) != shape {
        let sizes: String = shape.iter().map(|size| format!("{size}x")).collect();
        return fail(
            ir,
            op,
            "has a mask of the wrong shape",
            &format!("give it a `vector<{sizes}i1>`"),
        );
    }
    let last = ir.ops_in(ir.regions(op)[0]).last().unwrap_or(masked);
    let fits = ir.results(masked).iter().eq(ir.operands(last).iter().copied());
    require(
        ir,
        last,
        fits,
        "does not pass on the results of what is masked",
        "yield exactly those",
    )?;
    let fits =
        ir.operands(op).len() == 1 || matches!(ir.kind(masked), VectorTransferRead | VectorGather);
    require(ir, op, fits, "has a second operand, which only a read can use", "remove it")
}

impl Ir {
    /// The sizes of the loops of a `vector.contract`, and the loop that indexes each dimension of
    /// each of its three operands. `None` means that its maps and types disagree.
    pub fn contraction(&self, op: Op) -> Option<(Vec<i64>, [Vec<usize>; 3])> {
        let maps = self.as_array(self.attr(op, key::INDEXING_MAPS)?)?;
        let mut sizes = vec![None; self.as_array(self.attr(op, key::ITERATOR_TYPES)?)?.len()];
        let mut loops = Vec::new();
        (maps.len() == 3).then_some(())?;
        for (&map, ty) in maps.iter().zip(self.operand_types(op)) {
            let AttrKind::AffineMap(map) = self.attr_kind(map) else { return None };
            let map =
                Some(map).filter(|map| map.symbols == 0 && map.dims as usize == sizes.len())?;
            let dims: Vec<usize> = map.as_projection()?.into_iter().collect::<Option<_>>()?;
            for (&dim, &size) in dims.iter().zip(self.shape(ty)) {
                sizes.get_mut(dim)?.get_or_insert(size);
            }
            let shape = dims.iter().map(|&dim| sizes.get(dim).copied().flatten().unwrap_or(0));
            loops.push(has_shape(self, ty, shape).then_some(dims)?);
        }
        Some((sizes.into_iter().collect::<Option<_>>()?, loops.try_into().ok()?))
    }

    /// The shape of the mask that a `vector.transfer_read` or `transfer_write` of this vector takes.
    pub fn transfer_mask_shape(&self, op: Op, vector: Type) -> Vec<i64> {
        let projection = self.map_attr(op, key::PERMUTATION_MAP).and_then(AffineMap::as_projection);
        mask_shape(&projection.unwrap_or_default(), self.shape(vector))
    }
}
