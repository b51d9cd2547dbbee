//! The transfers, contractions and masks of `vector`.

use super::later::Holds;
use super::piece::prelude::*;
use crate::{AffineMap, AffineStep};

#[rustfmt::skip]
pub(super) const TRANSFER_READ: Syntax = &[
    Operands, OPEN, Operands, CLOSE, COMMA, Operands, Optional(&[COMMA, Operands]), Attrs,
    COLON, TypeOf(A), COMMA, TypeOf(B), Both(transfer_defaults, show::nothing, &[]),
];

#[rustfmt::skip]
pub(super) const TRANSFER_WRITE: Syntax = &[
    Operands, COMMA, Operands, OPEN, Operands, CLOSE, Optional(&[COMMA, Operands]), Attrs,
    COLON, TypeOf(B), COMMA, TypeOf(A), Both(transfer_defaults, show::nothing, &[]),
];

/// Fills in what custom syntax leaves out: the map, the bounds and the mask's type.
fn transfer_defaults(parser: &mut Parser) -> Result<()> {
    let [source, vector] = [A, B].map(|slot| parser.op.slots[slot as usize].unwrap_or(Type::I1));
    let (dims, rank) = (parser.ir.shape(source).len() as u32, parser.ir.shape(vector).len());
    if parser.pending_attr(key::PERMUTATION_MAP).is_none() {
        let steps: Box<[_]> =
            (dims.saturating_sub(rank as u32)..dims).map(AffineStep::Dim).collect();
        parser.set(
            key::PERMUTATION_MAP,
            AttrKind::AffineMap(AffineMap { dims, symbols: 0, results: steps.len() as u32, steps }),
        );
    }
    if parser.pending_attr(key::IN_BOUNDS).is_none() {
        let unknown = parser.ir.intern_attr(AttrKind::Int(0, Type::I1));
        parser.set(key::IN_BOUNDS, AttrKind::Array(vec![unknown; rank].into()));
    }
    if let Some(AttrKind::AffineMap(map)) =
        parser.pending_attr(key::PERMUTATION_MAP).map(|map| parser.ir.attr_kind(map))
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

#[rustfmt::skip]
pub(super) const TRANSPOSE: Syntax = &[
    Operands, COMMA, Integers(key::PERMUTATION, Type::I64), Attrs, COLON, TypeOf(A), Token("to"),
    TypeOf(B),
];

#[rustfmt::skip]
pub(super) const MULTI_REDUCTION: Syntax = &[
    Space, Token("<"), Keyword(CombiningKind::KEYWORDS), Token(">"), COMMA, Operands, COMMA, Operands, Attrs,
    Integers(key::REDUCTION_DIMS, Type::I64), COLON, TypeOf(A), Token("to"), TypeOf(B),
];

#[rustfmt::skip]
pub(super) const SCAN: Syntax = &[
    Space, Token("<"), Keyword(CombiningKind::KEYWORDS), Token(">"), COMMA, Operands, COMMA, Operands,
    Clauses(&[(key::REDUCTION_DIM, Holds::Number(Type::I64)), (key::INCLUSIVE, Holds::Number(Type::I1))]),
    Attrs, COLON, TypeOf(A), COMMA, TypeOf(B),
];

#[rustfmt::skip]
pub(super) const OUTERPRODUCT: Syntax = &[
    Operands, COMMA, Operands, Optional(&[COMMA, Operands]), Attrs,
    COLON, TypeOf(A), COMMA, TypeOf(B), Both(outer_result, show::nothing, &[]),
];

fn outer_result(parser: &mut Parser) -> Result<()> {
    let (ir, [a, b]) =
        (&mut parser.ir, [A, B].map(|slot| parser.op.slots[slot as usize].unwrap_or(Type::I1)));
    let sizes = ir.shape(a).iter().chain(ir.shape(b)).map(|&size| size.max(1)).collect::<Vec<_>>();
    let shape = ir.intern_ints(&sizes);
    parser.op.slots[C as usize] = Some(ir.intern_type(TypeKind::Vector(shape, ir.element(a))));
    Ok(())
}

#[rustfmt::skip]
pub(super) const CONTRACT: Syntax = &[
    With(contraction_attrs), Operands, COMMA, Operands, COMMA, Operands, Attrs,
    COLON, TypeOf(A), COMMA, TypeOf(B), Token("into"), TypeOf(C),
];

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
pub(super) const MASK: Syntax = &[
    Operands, Optional(&[COMMA, Operands]), With(masked_region), Attrs,
    COLON, TypeOf(A), Optional(&[ARROW, With(|parser| parser.op_result_types())]),
    With(|parser| {
        let first = parser.op.new.results.first().copied();
        parser.op.uses.iter_mut().skip(1).for_each(|passthru| passthru.ty = first);
        Ok(())
    }),
];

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
