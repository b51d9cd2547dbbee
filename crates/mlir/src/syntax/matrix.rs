//! `amdgpu.mfma` and `amdgpu.wmma`.

use super::piece::prelude::*;

/// `16x16x4`
const SHAPE: Piece = Both(
    |parser| {
        let sizes = parser.sizes::<3>()?;
        PRODUCT_SIZES
            .into_iter()
            .zip(sizes)
            .for_each(|(name, size)| parser.set(name, AttrKind::Int(size.into(), Type::I32)));
        Ok(())
    },
    |printer| {
        let [m, n, k] =
            PRODUCT_SIZES.map(|name| printer.ir.int_attr(printer.op(), name).unwrap_or(0));
        printer.token(&format!("{m}x{n}x{k}"));
    },
    &PRODUCT_SIZES,
);

#[rustfmt::skip]
pub(super) const MFMA: Syntax = &[
    SHAPE, Operands, Token("*"), Operands, Token("+"), Operands, Attrs,
    Token("blgp"), Token("="), Space, Keyword(LanePattern::KEYWORDS),
    COLON, TypeOf(A), COMMA, TypeOf(B), COMMA, TypeOf(C),
];

#[rustfmt::skip]
pub(super) const WMMA: Syntax = &[
    SHAPE, Operands, Token("*"), Operands, Token("+"), Operands, Attrs,
    COLON, TypeOf(A), COMMA, TypeOf(B), COMMA, TypeOf(C),
];
