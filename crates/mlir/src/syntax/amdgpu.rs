//! The operations of `amdgpu` other than raw buffers and matrix products, and `gpu.printf`.

use super::later::Holds;
use super::piece::prelude::*;

pub(super) const PRINTF: Syntax =
    &[Attribute(key::FORMAT), Attrs, Optional(&[COMMA, Operands, COLON, OperandTypes(0)])];

#[rustfmt::skip]
pub(super) const SCHED_BARRIER: Syntax = &[
    Token("allow"), Token("="),
    Both(scheduling_options, |printer| printer.stripped_attr(key::OPTS), &[key::OPTS]), Attrs,
];

fn scheduling_options(parser: &mut Parser) -> Result<()> {
    match parser.peek_word() {
        "" => parser.stripped(key::OPTS, SCHEDULING_OPTIONS),
        _ => parser.immediate(key::OPTS, "sched_group_mask"),
    }
}

macro_rules! counter {
    ($word:literal, $key:ident) => {
        Optional(&[Token($word), Token("("), Integer(key::$key, Type::I32), Token(")")])
    };
}

#[rustfmt::skip]
pub(super) const COUNTER_WAIT: Syntax = &[
    AnyOrder(&[
        counter!("load", LOAD), counter!("store", STORE), counter!("ds", DS), counter!("exp", EXP),
        counter!("tensor", TENSOR),
    ]),
    Attrs,
];

#[rustfmt::skip]
pub(super) const FAT_BUFFER_CAST: Syntax = &[
    Operands,
    AnyOrder(&[
        Optional(&[Token("validBytes"), Token("("), Operands, Token(")")]),
        Optional(&[Token("cacheSwizzleStride"), Token("("), Operands, Token(")")]),
        Optional(&[Token("boundsCheck"), Token("("), Integer(key::BOUNDS_CHECK, Type::I1), Token(")")]),
        Flag("resetOffset", key::RESET_OFFSET),
    ]),
    Attrs, COLON, TypeOf(A), Token("to"), TypeOf(B),
    Both(swizzle_type, show::nothing, &[]),
];

fn swizzle_type(parser: &mut Parser) -> Result<()> {
    parser.op.slots[C as usize] =
        Some(parser.ir.intern_type(TypeKind::Int(14, crate::Signedness::Signless)));
    Ok(())
}

#[rustfmt::skip]
pub(super) const DPP: Syntax = &[
    Operands, Operands, Space, Keyword(DppKind::KEYWORDS),
    Optional(&[Token("("), Attribute(key::PERM_ARGUMENT), Token(")")]),
    Clauses(&[
        (key::DPP_ROW_MASK, Holds::Number(Type::I32)), (key::DPP_BANK_MASK, Holds::Number(Type::I32)),
        (key::DPP_BOUND_CTRL, Holds::Number(Type::I1)),
    ]),
    Attrs, COLON, TypeOf(A),
];

#[rustfmt::skip]
pub(super) const SWIZZLE: Syntax = &[
    Operands, Integer(key::AND_MASK, Type::I32), Integer(key::OR_MASK, Type::I32),
    Integer(key::XOR_MASK, Type::I32), Attrs, COLON, TypeOf(A),
];
