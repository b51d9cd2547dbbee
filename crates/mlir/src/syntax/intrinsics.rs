//! `llvm.intr` and the `rocdl` dialect.

use super::arith;
use super::piece::prelude::*;

const CALL_SYNTAX: Syntax = &[
    Token("("),
    Both(all_operands, show::llvm::all_operands, &[]),
    Token(")"),
    Attrs,
    COLON,
    FunctionType,
];
const LIST_SYNTAX: Syntax =
    &[Both(all_operands, show::llvm::all_operands, &[]), Attrs, COLON, FunctionType];
/// MLIR has only the generic form for these.
const NO_SYNTAX: Syntax = &[];

fn all_operands(parser: &mut Parser) -> Result<()> {
    parser.operands()
}

pub(super) const INT_1: Syntax = CALL_SYNTAX;
pub(super) const INT_3: Syntax = INT_1;
pub(super) const FLOAT_1: Syntax = CALL_SYNTAX;
pub(super) const FLOAT_3: Syntax = FLOAT_1;
pub(super) const SCALE: Syntax = FLOAT_1;
pub(super) const FROM_FLOAT: Syntax = FLOAT_1;
pub(super) const TO_INTEGER: Syntax = FROM_FLOAT;
pub(super) const THREE_WAY: Syntax = arith::INT_INTRINSIC;
pub(super) const WITH_OVERFLOW: Syntax = NO_SYNTAX;
pub(super) const COUNT_ZEROS: Syntax = NO_SYNTAX;
pub(super) const ABS: Syntax = COUNT_ZEROS;
pub(super) const CLASSIFY: Syntax = NO_SYNTAX;
pub(super) const REDUCE_INTS: Syntax = NO_SYNTAX;
pub(super) const REDUCE_FLOATS: Syntax = FLOAT_1;
pub(super) const REDUCE_FROM: Syntax = NO_SYNTAX;
pub(super) const INTERLEAVE: Syntax = WITH_OVERFLOW;
pub(super) const DEINTERLEAVE: Syntax = INTERLEAVE;
pub(super) const MEMORY: Syntax = NO_SYNTAX;
pub(super) const MASKED_LOAD: Syntax = LIST_SYNTAX;

#[rustfmt::skip]
pub(super) const MASKED_STORE: Syntax = &[
    Operands, COMMA, Operands, COMMA, Operands, Attrs,
    COLON, OperandTypes(0), COMMA, OperandTypes(2), Token("into"), OperandTypes(1),
];

pub(super) const CONSUME: Syntax = &[Operands, Attrs, COLON, OperandTypes(0)];
pub(super) const ASSUME: Syntax = CONSUME;

#[rustfmt::skip]
pub(super) const ID: Syntax = &[
    Optional(&[Token("range"), Both(|parser| parser.stripped(key::RANGE, "llvm.constant_range"), show::llvm::range, &[key::RANGE])]),
    Attrs, COLON, TypeOf(A),
];

pub(super) const PAIR: Syntax = LIST_SYNTAX;
pub(super) const MFMA: Syntax = PAIR;
pub(super) const WMMA: Syntax = PAIR;
pub(super) const WMMA_HALVES: Syntax = WMMA;
pub(super) const WMMA_INTS: Syntax = WMMA;
pub(super) const FIRST_LANE: Syntax = super::llvm::FREEZE;
pub(super) const BALLOT: Syntax = FIRST_LANE;
pub(super) const MEDIAN: Syntax = super::vector::FMA;
pub(super) const APPROXIMATE: Syntax = &[Operands, OperandTypes(0), Attrs, ARROW, TypeOf(A)];

#[rustfmt::skip]
pub(super) const UPDATE_DPP: Syntax = &[
    Attrs, Operands, COMMA, Operands, Token("with"), Integer(key::DPP_CTRL, Type::I32), COMMA,
    Integer(key::ROW_MASK, Type::I32), COMMA, Integer(key::BANK_MASK, Type::I32), COMMA,
    Integer(key::BOUND_CTRL, Type::I1), COLON, TypeOf(A),
];

#[rustfmt::skip]
pub(super) const PERMLANE: Syntax = &[
    Attrs, Operands, COMMA, Operands, COMMA, Operands, COMMA, Operands, COMMA, Integer(key::FI, Type::I1), COMMA,
    Integer(key::BOUND_CONTROL, Type::I1), COLON, TypeOf(A), COMMA, TypeOf(B),
];

#[rustfmt::skip]
pub(super) const MAKE_BUFFER: Syntax = &[
    Operands, COMMA, Operands, COMMA, Operands, COMMA, Operands, Attrs, COLON,
    Both(pointers, show::llvm::pointers, &[]),
];

fn pointers(parser: &mut Parser) -> Result<()> {
    parser.op.slots[A as usize] = Some(parser.pointer_type()?);
    parser.expect("to")?;
    parser.op.slots[B as usize] = Some(parser.pointer_type()?);
    Ok(())
}

pub(super) const BUFFER_LOAD: Syntax =
    &[Both(buffer_operands, show::llvm::all_operands, &[]), Attrs, COLON, TypeOf(A)];
pub(super) const BUFFER_WRITE: Syntax = BUFFER_LOAD;
pub(super) const BUFFER_CMPSWAP: Syntax = BUFFER_LOAD;

fn buffer_operands(parser: &mut Parser) -> Result<()> {
    parser.operands()?;
    parser.op.groups.resize(parser.op.uses.len(), 1);
    parser.op.slots[B as usize] = Some(parser.ir.pointer_type(DESCRIPTOR_SPACE));
    Ok(())
}

/// An operation that is nothing but constants.
macro_rules! immediates {
    ($($word:literal,)? $first:ident: $ty:ident $(, $more:ident)*) => {
        &[
            $(Token($word), Token("="),)? Integer(key::$first, Type::$ty),
            $(COMMA, Integer(key::$more, Type::$ty),)* Attrs,
        ]
    };
}

pub(super) const SIGNAL: Syntax = immediates!("id", ID: I32);
pub(super) const AWAIT: Syntax = immediates!("id", ID: I16);
pub(super) const SCHED_BARRIER: Syntax = immediates!(MASK: I32);
pub(super) const SCHED_GROUP: Syntax = immediates!(MASK: I32, SIZE, GROUP_ID);
pub(super) const IGLP: Syntax = immediates!(VARIANT: I32);
pub(super) const WAITCNT: Syntax = immediates!(BITFIELD: I32);
pub(super) const COUNT: Syntax = immediates!(COUNT: I16);
pub(super) const SLEEP: Syntax = immediates!(COUNT: I32);
pub(super) const PRIORITY: Syntax = immediates!(PRIORITY: I16);
