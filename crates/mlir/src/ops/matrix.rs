//! `amdgpu.mfma` and `amdgpu.wmma`. Which shapes exist depends on the chip, so that is not checked.

use super::definition::prelude::*;

const OPERANDS: &[Group] = &[one(Of(A)), one(Of(B)), one(Of(C))];
pub(crate) const PRODUCT_SIZES: [crate::Name; 3] = [key::M, key::N, key::K];

fn check_shape(ir: &Ir, op: Op) -> Result<()> {
    let fits = PRODUCT_SIZES.iter().all(|&name| ir.int_attr(op, name) <= Some(u16::MAX.into()));
    require(ir, op, fits, "has a shape that is too large", "use one such as `16x16x16`")
}

#[rustfmt::skip]
pub(super) const MFMA: Definition = Definition {
    operands: OPERANDS,
    results: &[one(Of(C))],
    classes: &[IntOrFloatLike, IntOrFloatLike, IntOrFloatLike],
    attrs: &[
        Needs(key::M, Positive), Needs(key::N, Positive), Needs(key::K, Positive),
        Defaults(key::BLOCKS, Positive, "1 : i32"),
        Defaults(key::CBSZ, Int, "0 : i32"),
        Defaults(key::ABID, Int, "0 : i32"),
        Defaults(key::BLGP, AnyAttr, "#amdgpu<mfma_perm_b none>"), MayWord(LanePattern::KEYWORDS),
        May(key::REDUCE_PRECISION, Unit),
        May(key::NEGATE_A, Unit), May(key::NEGATE_B, Unit), May(key::NEGATE_C, Unit),
    ],
    check: Some(check_shape),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const WMMA: Definition = Definition {
    operands: OPERANDS,
    results: &[one(Of(C))],
    classes: &[Vector, Vector, Vector],
    attrs: &[
        Needs(key::M, Positive), Needs(key::N, Positive), Needs(key::K, Positive),
        Defaults(key::SUBWORD_OFFSET, Int, "0 : i32"),
        May(key::UNSIGNED_A, Unit), May(key::UNSIGNED_B, Unit), May(key::CLAMP, Unit),
    ],
    check: Some(check_shape),
    ..PLAIN
};
