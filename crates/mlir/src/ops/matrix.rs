//! The products of `amdgpu`, and the rarer ones of `rocdl`. Which of them a chip has is not checked here.

use std::borrow::Cow;

use super::definition::prelude::*;

const OPERANDS: &[Group] = &[one(Of(A)), one(Of(B)), one(Of(C))];
pub(crate) const PRODUCT_SIZES: [crate::Name; 3] = [key::M, key::N, key::K];

/// Types that an operand may have: spellings of its element, and the lengths of a vector of them.
/// A length of zero stands for a scalar.
pub(super) type Forms = &'static [(&'static [&'static str], &'static [i64])];

#[rustfmt::skip]
const MFMA_FACTORS: Forms = &[
    (&["f64", "i32", "i64"], &[0]), (&["f32"], &[0, 2]), (&["f16"], &[4, 8]), (&["bf16"], &[2, 4, 8]),
    (&["i8"], &[4, 8, 16]), (&["f8E5M2FNUZ", "f8E4M3FNUZ"], &[8]), (&["f8E5M2", "f8E4M3FN"], &[8, 32]),
    (&["f6E2M3FN", "f6E3M2FN", "f4E2M1FN"], &[32]),
];
const MFMA_SUMS: Forms = &[(&["f64"], &[0, 4]), (&["f32", "i32"], &[4, 16, 32])];
#[rustfmt::skip]
const WMMA_FACTORS: Forms = &[
    (&["f32"], &[2]), (&["f16", "bf16", "i4", "si4", "ui4"], &[4, 8, 16]), (&["i8", "si8", "ui8"], &[4, 8, 16, 32]),
    (&["f8E4M3FN", "f8E5M2"], &[4, 8, 32, 64]),
];
const WMMA_SUMS: Forms = &[(&["f32", "i32"], &[4, 8]), (&["f16", "bf16"], &[4, 8, 16])];

/// The lanes of a wave, on every chip that has `mfma`.
const LANES: i64 = 64;

fn length(ir: &Ir, ty: Type) -> i64 {
    ir.element_count(ty).unwrap_or(0)
}

fn spelling(ir: &Ir, scalar: Type) -> Cow<'static, str> {
    match *ir.type_kind(scalar) {
        TypeKind::Float(_, name) => name.into(),
        _ if scalar == Type::I8 => "i8".into(),
        _ if scalar == Type::I32 => "i32".into(),
        _ => ir.show_type(scalar).into(),
    }
}

/// Requires the operands, and then the results, to have one of their forms.
pub(super) fn check_forms(ir: &Ir, op: Op, forms: &[Forms], remedy: &str) -> Result<()> {
    for (ty, forms) in ir.operand_types(op).chain(ir.result_types(op)).zip(forms) {
        let element = spelling(ir, ir.element(ty));
        let count = if ir.element(ty) == ty {
            0
        } else if ir.is_vector(ty) {
            length(ir, ty)
        } else {
            -1
        };
        if !forms
            .iter()
            .any(|(names, counts)| counts.contains(&count) && names.contains(&&*element))
        {
            return fail(ir, op, &format!("cannot take `{}`", ir.show_type(ty)), remedy);
        }
    }
    Ok(())
}

const OF_A_LANE: &str = "give it what one lane holds of each matrix";

fn check_operands(ir: &Ir, op: Op, factors: Forms, sums: Forms) -> Result<()> {
    check_forms(ir, op, &[factors, factors, sums], OF_A_LANE)?;
    let (a, b) = (ir.operand_type(op, 0), ir.operand_type(op, 1));
    let is_small = |ty| ir.is_float(ir.element(ty)) && ir.bit_width(ir.element(ty)) <= Some(8);
    let fits = a == b || is_small(a) && is_small(b) && length(ir, a) == length(ir, b);
    require(ir, op, fits, "has factors of different types", "make them the same")
}

fn check_mfma(ir: &Ir, op: Op) -> Result<()> {
    check_operands(ir, op, MFMA_FACTORS, MFMA_SUMS)?;
    let number = |name, default| ir.int_attr(op, name).unwrap_or(default);
    let [m, n, k, blocks] = [key::M, key::N, key::K, key::BLOCKS].map(|name| number(name, 1));
    let (factor, sum) = (ir.operand_type(op, 0), ir.result_type(op));
    // An `i32` or an `i64` is so many bytes.
    let bytes = ir.bit_width(factor).filter(|_| ir.is_int(factor)).map(|bits| i64::from(bits / 8));
    let wanted = [m * k, m * n].map(|elements| elements * blocks / LANES);
    if [bytes.unwrap_or(length(ir, factor)), length(ir, sum)] != wanted {
        let remedy =
            format!("give each factor {} element(s), and the sum {}", wanted[0], wanted[1]);
        return fail(ir, op, "has operands that do not fit its shape", &remedy);
    }
    let (cbsz, abid) = (number(key::CBSZ, 0), number(key::ABID, 0));
    let fits = (0..32).contains(&cbsz) && (0..1 << cbsz).contains(&abid);
    require(
        ir,
        op,
        fits,
        "has an `abid` outside its `cbsz`",
        "keep it below 2 to the power of `cbsz`",
    )?;
    if ir.element(sum) == Type::F64 {
        let fits =
            cbsz == 0 && ir.word_attr(op).is_none_or(|it: LanePattern| it == LanePattern::None);
        require(ir, op, fits, "cannot permute lanes of `f64`", "remove `cbsz` and `blgp`")
    } else {
        let negates =
            [key::NEGATE_A, key::NEGATE_B, key::NEGATE_C].iter().any(|&it| ir.has_attr(op, it));
        require(ir, op, !negates, "can only negate `f64`", "use `arith.negf` first")
    }
}

fn check_wmma(ir: &Ir, op: Op) -> Result<()> {
    check_operands(ir, op, WMMA_FACTORS, WMMA_SUMS)?;
    let [factor, sum] = [0, 2].map(|at| ir.is_float(ir.element(ir.operand_type(op, at))));
    require(ir, op, factor == sum, "mixes integers and floats", "give the sum the factors' kind")?;
    let is_marked =
        [key::CLAMP, key::UNSIGNED_A, key::UNSIGNED_B].iter().any(|&it| ir.has_attr(op, it));
    let remedy = "remove `clamp`, `unsignedA` and `unsignedB`";
    require(ir, op, !(factor && is_marked), "has floats, and a flag for integers", remedy)
}

#[rustfmt::skip]
pub(super) const MFMA: Definition = Definition {
    operands: OPERANDS,
    results: &[one(Of(C))],
    classes: &[IntOrFloatLike, IntOrFloatLike, IntOrFloatLike],
    attrs: &[
        Needs(key::M, OneOf(&[4, 16, 32])), Needs(key::N, OneOf(&[4, 16, 32])),
        Needs(key::K, OneOf(&[1, 2, 4, 8, 16, 32, 64, 128])),
        Defaults(key::BLOCKS, OneOf(&[1, 2, 4, 16]), "1 : i32"),
        Defaults(key::CBSZ, INT32, "0 : i32"),
        Defaults(key::ABID, INT32, "0 : i32"),
        Defaults(key::BLGP, AnyAttr, "#amdgpu<mfma_perm_b none>"), MayWord(LanePattern::KEYWORDS),
        May(key::REDUCE_PRECISION, Unit),
        May(key::NEGATE_A, Unit), May(key::NEGATE_B, Unit), May(key::NEGATE_C, Unit),
    ],
    check: Some(check_mfma),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const WMMA: Definition = Definition {
    operands: OPERANDS,
    results: &[one(Of(C))],
    classes: &[Vector, Vector, Vector],
    attrs: &[
        Needs(key::M, OneOf(&[16])), Needs(key::N, OneOf(&[16])), Needs(key::K, OneOf(&[4, 16, 32, 64, 128])),
        Defaults(key::SUBWORD_OFFSET, OneOf(&[0, 1]), "0 : i32"),
        May(key::UNSIGNED_A, Unit), May(key::UNSIGNED_B, Unit), May(key::CLAMP, Unit),
    ],
    check: Some(check_wmma),
    ..PLAIN
};

const FLOAT8: &[&str] = &["f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ"];

fn check_sparse(ir: &Ir, op: Op) -> Result<()> {
    const SPARSE: Forms = &[(&["f16", "bf16"], &[4, 8]), (&["i8"], &[8, 16]), (FLOAT8, &[8, 16])];
    const DENSE: Forms = &[(&["f16", "bf16"], &[8, 16]), (&["i8"], &[16, 32]), (FLOAT8, &[16, 32])];
    let [a, b, sum] = [0, 1, 2].map(|at| ir.operand_type(op, at));
    let has_bytes = ir.bit_width(ir.element(a)) == Some(8);
    let indices: Forms = if has_bytes { &[(&["i16"], &[2])] } else { &[(&["i8"], &[4])] };
    check_forms(ir, op, &[SPARSE, DENSE, &[(&["f32", "i32"], &[4, 16])], indices], OF_A_LANE)?;
    let fits =
        ir.element(a) == ir.element(b) || ir.narrow_float(a).and(ir.narrow_float(b)).is_some();
    require(ir, op, fits, "has factors of different types", "make them the same")?;
    let number = |name| ir.int_attr(op, name).unwrap_or(0);
    let [m, n, k] = PRODUCT_SIZES.map(number);
    let wanted = [m * k / 2, m * k, m * n].map(|elements| elements / LANES);
    if [a, b, sum].map(|ty| length(ir, ty)) != wanted {
        let remedy = format!("give its operands {wanted:?} elements");
        return fail(ir, op, "has operands that do not fit its shape", &remedy);
    }
    let sets = if has_bytes { 2 } else { 4 };
    let fits = number(key::CBSZ) != 0 || (0..sets).contains(&number(key::ABID));
    require(
        ir,
        op,
        fits,
        "names a set of indices that there is not",
        &format!("keep `abid` below {sets}"),
    )
}

#[rustfmt::skip]
pub(super) const SPARSE_MFMA: Definition = Definition {
    operands: &[one(Of(A)), one(Of(B)), one(Of(C)), one(Of(D))],
    classes: &[Vector; 4],
    attrs: &[
        Needs(key::M, OneOf(&[16, 32])), Needs(key::N, OneOf(&[16, 32])), Needs(key::K, OneOf(&[16, 32, 64, 128])),
        Defaults(key::CBSZ, INT32, "0 : i32"), Defaults(key::ABID, INT32, "0 : i32"),
    ],
    check: Some(check_sparse),
    ..WMMA
};

fn check_scaled(ir: &Ir, op: Op) -> Result<()> {
    const FACTORS: Forms = &[(&["f8E5M2", "f8E4M3FN", "f6E2M3FN", "f6E3M2FN", "f4E2M1FN"], &[32])];
    const SCALES: Forms = &[(&["f8E8M0FNU"], &[0, 4])];
    check_forms(ir, op, &[FACTORS, FACTORS, &[(&["f32"], &[4, 16])], SCALES, SCALES], OF_A_LANE)
}

#[rustfmt::skip]
pub(super) const SCALED_MFMA: Definition = Definition {
    operands: &[one(Of(A)), one(Of(B)), one(Of(C)), one(Any), one(Any)],
    attrs: &[
        Needs(key::M, OneOf(&[16, 32])), Needs(key::N, OneOf(&[16, 32])), Needs(key::K, OneOf(&[64, 128])),
        Needs(key::SCALES_IDX_A, OneOf(&[0, 1, 2, 3])), Needs(key::SCALES_IDX_B, OneOf(&[0, 1, 2, 3])),
    ],
    check: Some(check_scaled),
    ..WMMA
};

pub(super) const SCALED_INTRINSIC: Definition =
    Definition { operands: &[one(Any); 9], ..super::intrinsics::MFMA };
pub(super) const SWMMAC: Definition = Definition { operands: &[one(Any); 4], ..SCALED_INTRINSIC };
pub(super) const SWMMAC_INTS: Definition =
    Definition { attrs: super::intrinsics::WMMA_INTS.attrs, ..SWMMAC };

fn check_dot(ir: &Ir, op: Op) -> Result<()> {
    const BYTES: Forms = &[(&["f8E4M3FN", "f8E5M2"], &[4])];
    let [a, b, sum] = [0, 1, 2].map(|at| ir.operand_type(op, at));
    let (factors, sums): (Forms, Forms) = match ir.element(a) {
        Type::F16 => (&[(&["f16"], &[2])], &[(&["f16", "f32"], &[0])]),
        Type::BF16 => (&[(&["bf16"], &[2])], &[(&["bf16", "f32"], &[0])]),
        float if ir.is_float(float) => (BYTES, &[(&["f32"], &[0])]),
        _ => (&[(&["i16"], &[2]), (&["i8"], &[4]), (&["i4"], &[8])], &[(&["i32"], &[0])]),
    };
    check_forms(ir, op, &[factors, factors, sums], "give it 32 bits of each factor, and a sum")?;
    let is_narrow = ir.narrow_float(a).is_some();
    require(ir, op, a == b || is_narrow, "has factors of different types", "make them the same")?;
    let fits = match [key::UNSIGNED_A, key::UNSIGNED_B].map(|name| ir.has_attr(op, name)) {
        [false, false] => true,
        [first, second] => sum == Type::I32 && (first == second || ir.element(a) != Type::I16),
    };
    require(
        ir,
        op,
        fits,
        "has signs that its factors cannot have",
        "correct `unsignedA` and `unsignedB`",
    )?;
    let fits = !ir.has_attr(op, key::CLAMP) || !is_narrow && ir.bit_width(sum) == Some(32);
    require(ir, op, fits, "cannot clamp a sum of these types", "remove `clamp`")
}

pub(super) const DOT: Definition = Definition {
    classes: &[Vector, Vector, IntOrFloatLike],
    attrs: &[May(key::UNSIGNED_A, Unit), May(key::UNSIGNED_B, Unit), May(key::CLAMP, Unit)],
    check: Some(check_dot),
    ..WMMA
};
