//! `amdgpu.mfma` and `amdgpu.wmma`.

use super::later::Holds;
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

const NUMBER: Holds = Holds::Number(Type::I32);

/// Only MLIR 22 must have it, and has it last.
const PATTERN: Piece = Both(
    |parser| parser.clauses(&[(key::BLGP, Holds::OneOf(LanePattern::KEYWORDS))]),
    |printer| {
        let pattern = printer.ir.word_attr(printer.op()).unwrap_or(LanePattern::None);
        write!(printer, " blgp =  {}", pattern.word());
    },
    &[key::BLGP],
);

#[rustfmt::skip]
pub(super) const MFMA: Syntax = &[
    Clauses(&[(key::BLOCKS, NUMBER)]), SHAPE, Operands, Token("*"), Operands, Token("+"), Operands,
    Clauses(&[
        (key::ABID, NUMBER), (key::CBSZ, NUMBER), (key::BLGP, Holds::OneOf(LanePattern::KEYWORDS)),
        (key::REDUCE_PRECISION, Holds::Nothing), (key::NEGATE_A, Holds::Nothing),
        (key::NEGATE_B, Holds::Nothing), (key::NEGATE_C, Holds::Nothing),
    ]),
    Attrs, PATTERN, COLON, TypeOf(A), COMMA, TypeOf(B), COMMA, TypeOf(C),
];

#[rustfmt::skip]
pub(super) const WMMA: Syntax = &[
    SHAPE, Operands, Token("*"), Operands, Token("+"), Operands,
    Clauses(&[
        (key::SUBWORD_OFFSET, NUMBER), (key::UNSIGNED_A, Holds::Nothing),
        (key::UNSIGNED_B, Holds::Nothing), (key::CLAMP, Holds::Nothing),
    ]),
    Attrs, COLON, TypeOf(A), COMMA, TypeOf(B), COMMA, TypeOf(C),
];
