//! `amdgpu.mfma` and `amdgpu.wmma`. Which of them a chip has is not checked here.

use super::definition::prelude::*;

const OPERANDS: &[Group] = &[one(Of(A)), one(Of(B)), one(Of(C))];
pub(crate) const PRODUCT_SIZES: [crate::Name; 3] = [key::M, key::N, key::K];

/// Types that an operand may have: spellings of its element, and the lengths of a vector of them.
/// A length of zero stands for a scalar.
type Forms = &'static [(&'static [&'static str], &'static [i64])];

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

fn check_operands(ir: &Ir, op: Op, factors: Forms, sums: Forms) -> Result<()> {
    for (ty, forms) in ir.operand_types(op).zip([factors, factors, sums]) {
        let element = ir.show_type(ir.element(ty));
        let count = if ir.element(ty) == ty {
            0
        } else if ir.is_vector(ty) {
            length(ir, ty)
        } else {
            -1
        };
        if !forms
            .iter()
            .any(|(names, counts)| names.contains(&&*element) && counts.contains(&count))
        {
            let cause = format!("cannot take `{}`", ir.show_type(ty));
            return fail(ir, op, &cause, "give it what one lane holds of each matrix");
        }
    }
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
