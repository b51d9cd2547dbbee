//! The operations that stand for one of LLVM's intrinsics: `llvm.intr` and the `rocdl` dialect.
//!
//! An integer attribute that a row needs is an argument of the intrinsic, after the operands.

use super::arith;
use super::definition::prelude::*;
use super::llvm::{FASTMATH_RULE, NO_BUNDLES, NULLARY};
use crate::print::llvm as print;

const SAME: Group = one(Of(A));
const ANY: Group = one(Any);
const WORD: Group = one(I32);
const CALL_SYNTAX: &[Piece] = &[
    Token("("),
    Both(all_operands, print::all_operands, &[]),
    Token(")"),
    Attrs,
    COLON,
    FunctionType,
];
const LIST_SYNTAX: &[Piece] =
    &[Both(all_operands, print::all_operands, &[]), Attrs, COLON, FunctionType];
/// MLIR has only the generic form for these.
const NO_SYNTAX: &[Piece] = &[];

fn all_operands(parser: &mut Parser) -> Result<()> {
    parser.operands()
}

pub(super) const INT_1: Definition =
    Definition { operands: &[SAME], syntax: CALL_SYNTAX, ..arith::INT_INTRINSIC };
pub(super) const INT_3: Definition = Definition { operands: &[SAME; 3], ..INT_1 };
pub(super) const FLOAT_1: Definition =
    Definition { operands: &[SAME], syntax: CALL_SYNTAX, ..arith::FLOAT_INTRINSIC };
pub(super) const FLOAT_3: Definition = Definition { operands: &[SAME; 3], ..FLOAT_1 };
pub(super) const SCALE: Definition = Definition { operands: &[SAME, ANY], ..FLOAT_1 };
/// From floats to another type.
pub(super) const FROM_FLOAT: Definition = Definition { results: &[ANY], ..FLOAT_1 };
pub(super) const TO_INTEGER: Definition = Definition { attrs: &[], ..FROM_FLOAT };
pub(super) const THREE_WAY: Definition = Definition { results: &[ANY], ..arith::INT_INTRINSIC };
pub(super) const WITH_OVERFLOW: Definition = Definition { syntax: NO_SYNTAX, ..THREE_WAY };

pub(super) const COUNT_ZEROS: Definition =
    Definition { attrs: &[Needs(key::IS_ZERO_POISON, Bool)], syntax: NO_SYNTAX, ..INT_1 };
pub(super) const ABS: Definition =
    Definition { attrs: &[Needs(key::IS_INT_MIN_POISON, Bool)], ..COUNT_ZEROS };
pub(super) const CLASSIFY: Definition =
    Definition { attrs: &[Needs(key::BIT, Int)], syntax: NO_SYNTAX, ..arith::CLASSIFY };

pub(super) const REDUCE_INTS: Definition =
    Definition { results: &[one(ElementOf(A))], classes: &[Vector], syntax: NO_SYNTAX, ..INT_1 };
pub(super) const REDUCE_FLOATS: Definition =
    Definition { results: &[one(ElementOf(A))], classes: &[FloatVector], ..FLOAT_1 };
pub(super) const REDUCE_FROM: Definition = Definition {
    operands: &[one(ElementOf(A)), SAME],
    attrs: &[FASTMATH_RULE],
    syntax: NO_SYNTAX,
    ..REDUCE_FLOATS
};
pub(super) const INTERLEAVE: Definition = Definition { classes: &[Vector], ..WITH_OVERFLOW };
pub(super) const DEINTERLEAVE: Definition = Definition { operands: &[SAME], ..INTERLEAVE };

pub(super) const MEMORY: Definition = Definition {
    operands: &[ANY; 3],
    attrs: &[Needs(key::IS_VOLATILE, Bool)],
    syntax: NO_SYNTAX,
    ..PLAIN
};

pub(super) const MASKED_LOAD: Definition = Definition {
    operands: &[ANY, ANY, maybe(Any)],
    results: &[ANY],
    attrs: &[Needs(key::ALIGNMENT, Int)],
    syntax: LIST_SYNTAX,
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const MASKED_STORE: Definition = Definition {
    operands: &[ANY; 3],
    results: &[],
    syntax: &[
        Operands, COMMA, Operands, COMMA, Operands, Attrs,
        COLON, OperandTypes(0), COMMA, OperandTypes(2), Token("into"), OperandTypes(1),
    ],
    ..MASKED_LOAD
};

pub(super) const CONSUME: Definition =
    Definition { operands: &[ANY], syntax: &[Operands, Attrs, COLON, OperandTypes(0)], ..PLAIN };
pub(super) const ASSUME: Definition =
    Definition { operands: &[one(I1)], attrs: &[NO_BUNDLES], ..CONSUME };

#[rustfmt::skip]
pub(super) const ID: Definition = Definition {
    classes: &[IntLike],
    attrs: &[May(key::RANGE, AnyAttr)],
    syntax: &[
        Optional(&[Token("range"), Both(|parser| parser.stripped(key::RANGE, "llvm.constant_range"), print::range, &[key::RANGE])]),
        Attrs, COLON, TypeOf(A),
    ],
    ..NULLARY
};

pub(super) const PAIR: Definition = Definition {
    operands: &[ANY; 2],
    results: &[ANY],
    attrs: &[May(key::ARG_ATTRS, Dictionaries), May(key::RES_ATTRS, Dictionaries)],
    syntax: LIST_SYNTAX,
    ..PLAIN
};
pub(super) const MFMA: Definition = Definition { operands: &[ANY; 6], ..PAIR };
pub(super) const WMMA: Definition = Definition { operands: &[ANY; 3], ..PAIR };
pub(super) const WMMA_HALVES: Definition =
    Definition { attrs: &[Defaults(key::OPSEL, Bool, "false")], ..WMMA };
#[rustfmt::skip]
pub(super) const WMMA_INTS: Definition = Definition {
    attrs: &[Defaults(key::SIGN_A, Bool, "false"), Defaults(key::SIGN_B, Bool, "false"), Defaults(key::CLAMP, Bool, "false")],
    ..WMMA
};

pub(super) const FIRST_LANE: Definition = super::llvm::FREEZE;
pub(super) const BALLOT: Definition =
    Definition { operands: &[one(I1)], classes: &[IntLike], ..FIRST_LANE };
pub(super) const MEDIAN: Definition = Definition { classes: &[FloatLike], ..super::vector::FMA };
pub(super) const APPROXIMATE: Definition = Definition {
    classes: &[FloatLike],
    syntax: &[Operands, OperandTypes(0), Attrs, ARROW, TypeOf(A)],
    ..FIRST_LANE
};

#[rustfmt::skip]
pub(super) const UPDATE_DPP: Definition = Definition {
    operands: &[SAME; 2],
    attrs: &[Needs(key::DPP_CTRL, Int), Needs(key::ROW_MASK, Int), Needs(key::BANK_MASK, Int), Needs(key::BOUND_CTRL, Bool)],
    syntax: &[
        Attrs, Operands, COMMA, Operands, Token("with"), Integer(key::DPP_CTRL, Type::I32), COMMA,
        Integer(key::ROW_MASK, Type::I32), COMMA, Integer(key::BANK_MASK, Type::I32), COMMA,
        Integer(key::BOUND_CTRL, Type::I1), COLON, TypeOf(A),
    ],
    ..FIRST_LANE
};

#[rustfmt::skip]
pub(super) const PERMLANE: Definition = Definition {
    operands: &[SAME, SAME, one(Of(B)), one(Of(B))],
    classes: &[Anything, IntLike],
    attrs: &[Needs(key::FI, Bool), Needs(key::BOUND_CONTROL, Bool)],
    syntax: &[
        Attrs, Operands, COMMA, Operands, COMMA, Operands, COMMA, Operands, COMMA, Integer(key::FI, Type::I1), COMMA,
        Integer(key::BOUND_CONTROL, Type::I1), COLON, TypeOf(A), COMMA, TypeOf(B),
    ],
    ..FIRST_LANE
};

#[rustfmt::skip]
pub(super) const MAKE_BUFFER: Definition = Definition {
    operands: &[SAME, one(Is(Type::I16)), one(Is(Type::I64)), WORD],
    results: &[one(Of(B))],
    classes: &[Pointer, Pointer],
    syntax: &[
        Operands, COMMA, Operands, COMMA, Operands, COMMA, Operands, Attrs, COLON,
        Both(pointers, print::pointers, &[]),
    ],
    ..PLAIN
};

fn pointers(parser: &mut Parser) -> Result<()> {
    parser.op.slots[A as usize] = Some(parser.pointer_type()?);
    parser.expect("to")?;
    parser.op.slots[B as usize] = Some(parser.pointer_type()?);
    Ok(())
}

/// The address space of a buffer's descriptor.
pub(crate) const DESCRIPTOR_SPACE: u32 = 8;

pub(super) const BUFFER_LOAD: Definition = Definition {
    operands: &[one(Of(B)), WORD, WORD, WORD],
    results: &[SAME],
    classes: &[Anything, BufferDescriptor],
    syntax: &[Both(buffer_operands, print::all_operands, &[]), Attrs, COLON, TypeOf(A)],
    ..PLAIN
};
pub(super) const BUFFER_WRITE: Definition =
    Definition { operands: &[SAME, one(Of(B)), WORD, WORD, WORD], results: &[], ..BUFFER_LOAD };
pub(super) const BUFFER_CMPSWAP: Definition =
    Definition { operands: &[SAME, SAME, one(Of(B)), WORD, WORD, WORD], ..BUFFER_LOAD };

fn buffer_operands(parser: &mut Parser) -> Result<()> {
    parser.operands()?;
    parser.op.groups.resize(parser.op.uses.len(), 1);
    parser.op.slots[B as usize] = Some(parser.ir.pointer_type(DESCRIPTOR_SPACE));
    Ok(())
}

/// An operation that is nothing but constants.
macro_rules! immediates {
    ($($word:literal,)? $first:ident: $ty:ident $(, $more:ident)*) => {
        Definition {
            attrs: &[Needs(key::$first, Int), $(Needs(key::$more, Int)),*],
            syntax: &[
                $(Token($word), Token("="),)? Integer(key::$first, Type::$ty),
                $(COMMA, Integer(key::$more, Type::$ty),)* Attrs,
            ],
            ..PLAIN
        }
    };
}

pub(super) const SIGNAL: Definition = immediates!("id", ID: I32);
pub(super) const AWAIT: Definition = immediates!("id", ID: I16);
pub(super) const SCHED_BARRIER: Definition = immediates!(MASK: I32);
pub(super) const SCHED_GROUP: Definition = immediates!(MASK: I32, SIZE, GROUP_ID);
pub(super) const IGLP: Definition = immediates!(VARIANT: I32);
pub(super) const WAITCNT: Definition = immediates!(BITFIELD: I32);
pub(super) const COUNT: Definition = immediates!(COUNT: I16);
pub(super) const SLEEP: Definition = immediates!(COUNT: I32);
pub(super) const PRIORITY: Definition = immediates!(PRIORITY: I16);
