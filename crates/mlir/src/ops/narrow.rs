//! The conversions of narrow floats: `arith`'s scaled ones, `amdgpu`'s packed ones, and `rocdl.cvt`.

use wavelift_target::{MatrixElement, Recode, Way};

use super::arith::FASTMATH_RULE;
use super::definition::prelude::*;
use super::matrix::{Forms, check_forms};

fn check_scaling(ir: &Ir, op: Op) -> Result<()> {
    let [value, scale, result] =
        [ir.operand_type(op, 0), ir.operand_type(op, 1), ir.result_type(op)];
    let [from, to] = [value, result].map(|ty| ir.bit_width(ir.element(ty)));
    match ir.kind(op) == OpKind::ArithScalingExtf {
        true => require(
            ir,
            op,
            to > from,
            "needs a result that is wider than its operand",
            "correct the types",
        )?,
        false => require(
            ir,
            op,
            to < from,
            "needs a result that is narrower than its operand",
            "correct the types",
        )?,
    }
    let form = |ty| (ir.shape(ty), ir.is_vector(ty), ir.element(ty) == ty);
    let fits =
        form(value) == form(result) && (form(scale) == form(value) || ir.element(scale) == scale);
    require(
        ir,
        op,
        fits,
        "mixes types of different shapes",
        "give them the same number of elements",
    )
}

pub(super) const SCALING_EXTEND: Definition = Definition {
    operands: &[one(Of(A)), one(Of(B))],
    results: &[one(Of(C))],
    classes: &[FloatLike; 3],
    attrs: &[FASTMATH_RULE],
    check: Some(check_scaling),
    ..PLAIN
};
pub(super) const SCALING_TRUNCATE: Definition =
    Definition { attrs: &[FASTMATH_RULE, MayWord(RoundingMode::KEYWORDS)], ..SCALING_EXTEND };

const F32: Ty = Is(Type::F32);
const FLOAT8: &[&str] = &["f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ"];
const OCP: &[&str] = &["f8E4M3FN", "f8E5M2"];
const WIDE: &[&str] = &["f32", "f16", "bf16"];
const SCALAR: Forms = &[(&["f32", "i32"], &[0])];
const DWORD: Forms = &[(FLOAT8, &[4])];
const SCALED_DWORD: Forms = &[(OCP, &[4]), (&["f4E2M1FN"], &[8])];
const REMEDY: &str = "give it a dword of narrow floats, and one or two wide ones";
const UP_TO_7: super::AttrClass = OneOf(&[0, 1, 2, 3, 4, 5, 6, 7]);

pub(super) const EXTEND: Definition = Definition {
    operands: &[one(Of(A))],
    results: &[one(Of(B))],
    classes: &[FloatLike; 2],
    attrs: &[Needs(key::PACKED_INDEX, OneOf(&[0, 1, 2, 3]))],
    check: Some(|ir, op| {
        check_forms(ir, op, &[&[(FLOAT8, &[0, 1, 2, 3, 4])], &[(&["f32"], &[0, 2])]], REMEDY)
    }),
    ..PLAIN
};

pub(super) const SCALED_EXTEND: Definition = Definition {
    operands: &[one(Of(A)), one(F32)],
    attrs: &[Needs(key::PACKED_INDEX, UP_TO_7)],
    check: Some(|ir, op| {
        let source: Forms = &[(OCP, &[1, 2, 3, 4]), (&["f4E2M1FN"], &[1, 2, 3, 4, 5, 6, 7, 8])];
        check_forms(ir, op, &[source, SCALAR, &[(WIDE, &[2])]], REMEDY)
    }),
    ..EXTEND
};

/// The old values, where there are any, have the type of the result.
fn check_packing(ir: &Ir, op: Op, first: Forms, result: Forms) -> Result<()> {
    let mut forms = vec![SCALAR; ir.operands(op).len() + 1];
    let packed = ir.operand_group(op, 2).len() + 1;
    forms[0] = first;
    forms.iter_mut().rev().take(packed).for_each(|form| *form = result);
    check_forms(ir, op, &forms, REMEDY)
}

pub(super) const TRUNCATE: Definition = Definition {
    operands: &[one(F32), maybe(F32), maybe(Of(B))],
    attrs: &[Needs(key::WORD_INDEX, OneOf(&[0, 1]))],
    check: Some(|ir, op| check_packing(ir, op, SCALAR, DWORD)),
    ..EXTEND
};

pub(super) const STOCHASTIC: Definition = Definition {
    operands: &[one(F32), one(I32), maybe(Of(B))],
    attrs: &[Needs(key::STORE_INDEX, OneOf(&[0, 1, 2, 3]))],
    ..TRUNCATE
};

pub(super) const SCALED_TRUNCATE: Definition = Definition {
    operands: &[one(Of(A)), one(F32), maybe(Of(B))],
    check: Some(|ir, op| check_packing(ir, op, &[(WIDE, &[1, 2])], SCALED_DWORD)),
    ..SCALED_EXTEND
};

/// What an operation of `rocdl.cvt` does.
pub(crate) fn recode_of(kind: OpKind) -> Recode {
    Recode::by_intrinsic(&kind.name()["rocdl.".len()..]).expect("the table names intrinsics")
}

/// An element, and how many a vector has. One stands for a scalar.
type Shape = (Type, i64);

/// The types that it reads in the order of the text, the old value if it has one, and its result.
pub(crate) fn recode_operands(recode: Recode) -> (Vec<Shape>, Option<Shape>, Shape) {
    let element = match recode.wide {
        MatrixElement::F16 => Type::F16,
        MatrixElement::Bf16 => Type::BF16,
        _ => Type::F32,
    };
    let wide = (element, i64::from(recode.count) / recode.value_operands() as i64);
    let narrow = (Type::I32, recode.narrow_bits().div_ceil(32).into());
    let (value, result) = match recode.way {
        Way::Widen if wide == (Type::F16, 1) => (narrow, (Type::F16, 2)),
        Way::Widen => (narrow, wide),
        _ if recode.is_scaled && recode.fields() == 2 => (wide, (Type::I16, 2)),
        _ => (wide, narrow),
    };
    let mut operands = vec![value; recode.value_operands()];
    operands.extend((recode.way == Way::Stochastic).then_some((Type::I32, 1)));
    operands.extend(recode.is_scaled.then_some((Type::F32, 1)));
    let has_old = recode.inserts() || !recode.narrows() && result != wide;
    (operands, has_old.then_some(result), result)
}

fn check_recode(ir: &Ir, op: Op) -> Result<()> {
    let recode = recode_of(ir.kind(op));
    let (mut shapes, old, result) = recode_operands(recode);
    if let Some(old) = old {
        shapes.insert(if recode.is_scaled { 0 } else { shapes.len() }, old);
    }
    let count = shapes.len();
    require(
        ir,
        op,
        ir.operands(op).len() == count,
        "has the wrong number of operands",
        &format!("give it {count}"),
    )?;
    shapes.extend(recode.is_scaled.then_some(result));
    for (ty, (element, count)) in ir.operand_types(op).chain(ir.result_types(op)).zip(shapes) {
        let fits = if count == 1 {
            ty == element
        } else {
            ir.is_vector(ty) && ir.element(ty) == element && ir.shape(ty) == [count]
        };
        if !fits {
            let remedy = format!("give it {count} of `{}` there", ir.show_type(element));
            return fail(ir, op, &format!("cannot take `{}`", ir.show_type(ty)), &remedy);
        }
    }
    Ok(())
}

pub(super) const BLOCK: Definition = Definition {
    operands: &[many(Any)],
    results: &[one(Of(A))],
    classes: &[IntOrFloatRow],
    check: Some(check_recode),
    ..PLAIN
};
pub(super) const BY_BYTE: Definition =
    Definition { attrs: &[Needs(key::BYTE_SEL, INT32)], ..BLOCK };
pub(super) const BY_WORD: Definition = Definition { attrs: &[Needs(key::WORD_SEL, Bool)], ..BLOCK };
pub(super) const FROM_BYTE: Definition =
    Definition { attrs: &[Needs(key::SRC_SEL_INDEX, INT32)], ..BLOCK };
pub(super) const FROM_HALF: Definition =
    Definition { attrs: &[Needs(key::SRC_LO_HI_SEL, Bool)], ..BLOCK };
pub(super) const INTO_BYTE: Definition =
    Definition { attrs: &[Needs(key::DST_SEL_INDEX, INT32)], ..BLOCK };
pub(super) const INTO_HALF: Definition =
    Definition { attrs: &[Needs(key::DST_LO_HI_SEL, Bool)], ..BLOCK };
pub(super) const INTO_HALF_OF_FLOATS: Definition = Definition {
    attrs: &[Needs(key::SRC_SEL_INDEX, INT32), Needs(key::DST_LO_HI_SEL, Bool)],
    ..BLOCK
};
