//! The operations of `vector` that `linalg` is vectorised into: transfers, contractions and masks.

use super::control::check_body;
use super::definition::prelude::*;
use super::memref::check_indices;
use super::vector::check_combines;
use crate::{AffineMap, AffineStep};

const MISFIT: &str = "has shapes or maps that do not fit each other";
const CHECK_TYPES: &str = "check them against its types";

#[rustfmt::skip]
pub(super) const TRANSFER_READ: Definition = Definition {
    operands: &[one(Of(A)), many(INDEX), one(ElementOf(A)), maybe(Of(C))],
    results: &[one(Of(B))],
    classes: &[Anything, Vector, Mask],
    attrs: &[Needs(key::PERMUTATION_MAP, Map), Needs(key::IN_BOUNDS, IntList)],
    syntax: &[
        Operands, OPEN, Operands, CLOSE, COMMA, Operands, Optional(&[COMMA, Operands]), Attrs,
        COLON, TypeOf(A), COMMA, TypeOf(B), Both(transfer_defaults, show::nothing, &[]),
    ],
    check: Some(|ir, op| check_transfer(ir, op, 0, ir.result_type(op))),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const TRANSFER_WRITE: Definition = Definition {
    operands: &[one(Of(B)), one(Of(A)), many(INDEX), maybe(Of(C))],
    results: &[maybe(Of(A))],
    syntax: &[
        Operands, COMMA, Operands, OPEN, Operands, CLOSE, Optional(&[COMMA, Operands]), Attrs,
        COLON, TypeOf(B), COMMA, TypeOf(A), Both(transfer_defaults, show::nothing, &[]),
    ],
    check: Some(|ir, op| check_transfer(ir, op, 1, ir.operand_type(op, 0))),
    ..TRANSFER_READ
};

/// Fills in what custom syntax leaves out: the map, the bounds and the mask's type.
fn transfer_defaults(parser: &mut Parser) -> Result<()> {
    let [source, vector] = [A, B].map(|slot| parser.op.slots[slot as usize].unwrap_or(Type::I1));
    let (dims, rank) = (parser.ir.shape(source).len() as u32, parser.ir.shape(vector).len());
    let written = |parser: &Parser, name| {
        parser.op.new.attrs.iter().find(|entry| entry.name == name).map(|entry| entry.value)
    };
    if written(parser, key::PERMUTATION_MAP).is_none() {
        let steps: Box<[_]> =
            (dims.saturating_sub(rank as u32)..dims).map(AffineStep::Dim).collect();
        parser.set(
            key::PERMUTATION_MAP,
            AttrKind::AffineMap(AffineMap { dims, symbols: 0, results: steps.len() as u32, steps }),
        );
    }
    if written(parser, key::IN_BOUNDS).is_none() {
        let unknown = parser.ir.intern_attr(AttrKind::Int(0, Type::I1));
        parser.set(key::IN_BOUNDS, AttrKind::Array(vec![unknown; rank].into()));
    }
    if let Some(AttrKind::AffineMap(map)) =
        written(parser, key::PERMUTATION_MAP).map(|map| parser.ir.attr_kind(map))
    {
        let shape = mask_shape(&map.as_projection().unwrap_or_default(), parser.ir.shape(vector));
        let shape = parser.ir.intern_ints(&shape);
        parser.op.slots[C as usize] =
            Some(parser.ir.intern_type(TypeKind::Vector(shape, Type::I1)));
    }
    if parser.op.new.kind == OpKind::VectorTransferWrite && parser.ir.memref(source).is_none() {
        parser.op.new.results.push(source);
    }
    Ok(())
}

/// A transfer's mask has the vector's dimensions in the memref's order, without those that broadcast.
fn mask_shape(projection: &[Option<usize>], shape: &[i64]) -> Vec<i64> {
    let mut sizes: Vec<(usize, i64)> =
        projection.iter().zip(shape).filter_map(|(&dim, &size)| Some((dim?, size))).collect();
    sizes.sort_unstable();
    if sizes.is_empty() { vec![1] } else { sizes.into_iter().map(|(_, size)| size).collect() }
}

fn check_transfer(ir: &Ir, op: Op, source: usize, vector: Type) -> Result<()> {
    let (ty, shape) = (ir.operand_type(op, source), ir.shape(vector));
    let map =
        ir.map_attr(op, key::PERMUTATION_MAP).filter(|map| map.dims as usize == ir.shape(ty).len());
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
    attrs: &[Needs(key::PERMUTATION, Ints)],
    syntax: &[
        Operands,
        COMMA,
        Integers(key::PERMUTATION, Type::I64),
        Attrs,
        COLON,
        TypeOf(A),
        Token("to"),
        TypeOf(B),
    ],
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
    classes: &[Vector, Anything],
    attrs: &[NeedsWord(CombiningKind::KEYWORDS), Needs(key::REDUCTION_DIMS, Ints)],
    syntax: &[
        Space, Token("<"), Keyword(CombiningKind::KEYWORDS), Token(">"), COMMA, Operands, COMMA, Operands, Attrs,
        Integers(key::REDUCTION_DIMS, Type::I64), COLON, TypeOf(A), Token("to"), TypeOf(B),
    ],
    check: Some(|ir, op| {
        let (from, to, reduced) = (ir.operand_type(op, 0), ir.result_type(op), ir.ints_attr(op, key::REDUCTION_DIMS));
        let kept = (0..).zip(ir.shape(from)).filter(|(dim, _)| !reduced.contains(dim)).map(|(_, &size)| size);
        require(ir, op, has_shape(ir, to, kept) && ir.element(from) == ir.element(to), MISFIT, CHECK_TYPES)?;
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
    syntax: &[
        Operands, COMMA, Operands, Optional(&[COMMA, Operands]), Attrs,
        COLON, TypeOf(A), COMMA, TypeOf(B), Both(outer_result, show::nothing, &[]),
    ],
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

fn outer_result(parser: &mut Parser) -> Result<()> {
    let (ir, [a, b]) =
        (&mut parser.ir, [A, B].map(|slot| parser.op.slots[slot as usize].unwrap_or(Type::I1)));
    let sizes = ir.shape(a).iter().chain(ir.shape(b)).map(|&size| size.max(1)).collect::<Vec<_>>();
    let shape = ir.intern_ints(&sizes);
    parser.op.slots[C as usize] = Some(ir.intern_type(TypeKind::Vector(shape, ir.element(a))));
    Ok(())
}

#[rustfmt::skip]
pub(super) const CONTRACT: Definition = Definition {
    operands: &[one(Of(A)), one(Of(B)), one(Of(C))],
    classes: &[Vector, Vector, Anything],
    syntax: &[
        With(contraction_attrs), Operands, COMMA, Operands, COMMA, Operands, Attrs,
        COLON, TypeOf(A), COMMA, TypeOf(B), Token("into"), TypeOf(C),
    ],
    check: Some(|ir, op| {
        let is_float = |ty| ir.is_float(ir.element(ty));
        let alike = ir.operand_types(op).all(|ty| is_float(ty) == is_float(ir.result_type(op)));
        require(ir, op, alike && ir.contraction(op).is_some(), MISFIT, CHECK_TYPES)?;
        let iterators = ir.attr(op, key::ITERATOR_TYPES).and_then(|list| ir.as_array(list));
        let are_known = iterators.unwrap_or_default().iter().all(|&iterator| {
            ir.dialect_body(iterator, "vector.iterator_type").is_some_and(|it| ITERATORS.contains(&it))
        });
        require(ir, op, are_known, "has an unknown iterator", "use `parallel` or `reduction`")?;
        check_combines(ir, op, ir.word_attr(op))
    }),
    ..OUTERPRODUCT
};

const ITERATORS: [&str; 2] = ["parallel", "reduction"];

/// The dictionary may be an alias, and spells its iterators as strings.
fn contraction_attrs(parser: &mut Parser) -> Result<()> {
    let (start, attr) = (parser.at, parser.attribute()?);
    let AttrKind::Dictionary(entries) = parser.ir.attr_kind(attr).clone() else {
        return Err(parser.error_from(
            start,
            "expected a dictionary",
            "give the `indexing_maps` here",
        ));
    };
    let ir = &mut parser.ir;
    for mut entry in entries {
        if entry.name == key::ITERATOR_TYPES
            && let Some(words) = ir.as_array(entry.value).map(<[_]>::to_vec)
        {
            let name = ir.intern("vector.iterator_type");
            let typed = |word| match *ir.attr_kind(word) {
                AttrKind::String(body) if ITERATORS.contains(&ir.text(body)) => {
                    ir.intern_attr(AttrKind::Dialect { name, body: Some(body), ty: None })
                }
                _ => word,
            };
            let typed = words.into_iter().map(typed).collect();
            entry.value = ir.intern_attr(AttrKind::Array(typed));
        }
        parser.op.new.attrs.push(entry);
    }
    Ok(())
}

#[rustfmt::skip]
pub(super) const MASK: Definition = Definition {
    operands: &[one(Of(A)), maybe(Any)],
    results: &[many(Any)],
    classes: &[Mask],
    structure: Structure::Regions(1),
    syntax: &[
        Operands, Optional(&[COMMA, Operands]), With(masked_region), Attrs,
        COLON, TypeOf(A), Optional(&[ARROW, With(|parser| parser.op_result_types())]),
        With(|parser| {
            let first = parser.op.new.results.first().copied();
            parser.op.uses.iter_mut().skip(1).for_each(|passthru| passthru.ty = first);
            Ok(())
        }),
    ],
    check: Some(|ir, op| {
        let region = ir.regions(op)[0];
        check_body(ir, op, region, [].into_iter(), OpKind::VectorYield, ir.result_types(op))?;
        let fits = ir.ops_in(region).count() <= 2 && ir.operand_types(op).skip(1).all(|ty| ir.result_types(op).eq([ty]));
        require(ir, op, fits, "needs one operation, whose result is like any second operand", "correct its region")
    }),
    ..PLAIN
};

/// The terminator that is left out yields the results of the masked operation.
fn masked_region(parser: &mut Parser) -> Result<()> {
    let (region, span) = (parser.region()?, parser.op.new.span);
    let ir = &mut parser.ir;
    if let Some((block, last)) =
        ir.entry(region).and_then(|block| Some((block, ir.last_op(block)?)))
        && !ir.kind(last).is_terminator()
    {
        let operands = ir.results(last).iter().collect();
        let end = ir.create_op(&mut crate::NewOp {
            kind: OpKind::VectorYield,
            span,
            operands,
            ..Default::default()
        });
        ir.append_op(block, end);
    }
    Ok(())
}

impl Ir {
    /// The sizes of the loops of a `vector.contract`, and the loop that indexes each dimension of
    /// each of its three operands. `None` means that its maps and types disagree.
    pub fn contraction(&self, op: Op) -> Option<(Vec<i64>, [Vec<usize>; 3])> {
        let maps = self.as_array(self.attr(op, key::INDEXING_MAPS)?)?;
        let mut sizes = vec![None; self.as_array(self.attr(op, key::ITERATOR_TYPES)?)?.len()];
        let mut loops = Vec::new();
        for (&map, ty) in maps.iter().zip(self.operand_types(op)) {
            let AttrKind::AffineMap(map) = self.attr_kind(map) else { return None };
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
