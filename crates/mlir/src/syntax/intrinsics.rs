//! `llvm.intr` and the `rocdl` dialect.

use super::arith;
use super::later::{ALIGNMENT, MAY_CLOSE, MAY_OPEN, OLD_VALUE};
use super::llvm::VALUE_INTO;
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

const MASKED_ALIGNMENT: Piece =
    Later(|parser| if parser.eat(",") { parser.clauses(&[ALIGNMENT]) } else { Ok(()) });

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
pub(super) const REDUCE_FROM: Syntax =
    &[Token("("), With(all_operands), Token(")"), Attrs, COLON, FunctionType];
pub(super) const INTERLEAVE: Syntax = WITH_OVERFLOW;
pub(super) const DEINTERLEAVE: Syntax = INTERLEAVE;
pub(super) const MEMORY: Syntax = NO_SYNTAX;
#[rustfmt::skip]
pub(super) const MASKED_LOAD: Syntax = &[
    MAY_OPEN, Both(all_operands, show::llvm::all_operands, &[]), MAY_CLOSE, MASKED_ALIGNMENT,
    Attrs, COLON, FunctionType,
];

#[rustfmt::skip]
pub(super) const MASKED_STORE: Syntax = &[
    MAY_OPEN, Operands, COMMA, Operands, COMMA, Operands, MAY_CLOSE, MASKED_ALIGNMENT, Attrs,
    COLON, OperandTypes(0), COMMA, OperandTypes(2), Token("into"), OperandTypes(1),
];

pub(super) const CONSUME: Syntax = &[Operands, Attrs, COLON, OperandTypes(0)];
#[rustfmt::skip]
pub(super) const ASSUME: Syntax = &[
    Operands, Both(bundles, show::llvm::bundles, &[key::OP_BUNDLE_SIZES, key::OP_BUNDLE_TAGS]),
    Attrs, COLON, OperandTypes(0),
];

/// `["tag"(%a, %b : t, u), ...]`
fn bundles(parser: &mut Parser) -> Result<()> {
    let (mut tags, mut sizes) = (Vec::new(), Vec::new());
    if parser.sees("[") {
        parser.list("[", "]", |parser| {
            let start = parser.op.uses.len();
            tags.push(parser.attribute()?);
            parser.expect("(")?;
            parser.operands()?;
            if parser.eat(":") {
                parser.operand_types(start, parser.op.uses.len())?;
            }
            sizes.push((parser.op.uses.len() - start) as i64);
            parser.expect(")")
        })?;
        parser.set_ints(key::OP_BUNDLE_SIZES, &sizes, Type::I32);
        parser.set(key::OP_BUNDLE_TAGS, AttrKind::Array(tags.into()));
    }
    parser.end_group(1);
    Ok(())
}

#[rustfmt::skip]
pub(super) const ID: Syntax = &[
    Optional(&[Token("range"), Both(|parser| parser.stripped(key::RANGE, "llvm.constant_range"), show::llvm::range, &[key::RANGE])]),
    Attrs, COLON, TypeOf(A),
];

pub(super) const WORD_PAIR: Syntax = LIST_SYNTAX;
pub(super) const READ_LANE: Syntax = LIST_SYNTAX;
#[rustfmt::skip]
pub(super) const MFMA: Syntax = &[
    Both(|parser| parser.operands_then(&[key::CBSZ, key::ABID, key::BLGP]), show::llvm::all_operands, &[]),
    Attrs, COLON, FunctionType,
];
pub(super) const WMMA: Syntax = LIST_SYNTAX;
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
    // Later releases give the type of the length.
    if parser.eat(",") {
        parser.operand_types(2, 3)?;
    }
    parser.expect("to")?;
    parser.op.slots[B as usize] = Some(parser.pointer_type()?);
    Ok(())
}

pub(super) const BUFFER_LOAD: Syntax =
    &[Both(buffer_operands, show::llvm::all_operands, &[]), Attrs, COLON, TypeOf(A)];
pub(super) const BUFFER_WRITE: Syntax = BUFFER_LOAD;
pub(super) const BUFFER_CMPSWAP: Syntax = BUFFER_LOAD;

fn buffer_operands(parser: &mut Parser) -> Result<()> {
    parser.operands_then(&[key::AUX])?;
    parser.op.groups.resize(parser.op.uses.len(), 1);
    // The older operations take the descriptor as its four words.
    let descriptor = if parser.op.new.kind.name().contains(".ptr.") {
        parser.ir.pointer_type(DESCRIPTOR_SPACE)
    } else {
        let shape = parser.ir.intern_ints(&[4]);
        parser.ir.intern_type(TypeKind::Vector(shape, Type::I32))
    };
    parser.op.slots[B as usize] = Some(descriptor);
    Ok(())
}

pub(super) const BUFFER_ATOMIC: Syntax =
    &[Both(buffer_operands, show::llvm::all_operands, &[]), Attrs, COLON, TypeOf(A), OLD_VALUE];
pub(super) const SCALAR_LOAD: Syntax = BUFFER_LOAD;
pub(super) const WORDS_LOAD: Syntax = BUFFER_LOAD;
pub(super) const WORDS_WRITE: Syntax = BUFFER_WRITE;
pub(super) const WORDS_ATOMIC: Syntax = BUFFER_ATOMIC;

#[rustfmt::skip]
pub(super) const WORDS_CMPSWAP: Syntax = &[
    Token("("), Both(buffer_operands, show::llvm::all_operands, &[]), Token(")"), Attrs,
    COLON, TypeOf(A), COMMA, TypeOf(B),
];

pub(super) const PACK: Syntax = &[Attrs, Operands, COMMA, Operands, COLON, TypeOf(A)];
pub(super) const DOT: Syntax = WMMA;

#[rustfmt::skip]
pub(super) const PERMLANE_BY_LANE: Syntax = &[
    Attrs, Operands, COMMA, Operands, COMMA, Operands, COMMA, Integer(key::FI, Type::I1), COMMA,
    Integer(key::BOUND_CONTROL, Type::I1), COLON, FunctionType,
];

pub(super) const POINTER_MASK: Syntax = LIST_SYNTAX;
pub(super) const IS_CONSTANT: Syntax = NO_SYNTAX;
pub(super) const EXPECT: Syntax =
    &[Operands, COMMA, Operands, COMMA, With(probability), Attrs, COLON, TypeOf(A)];
pub(super) const PREFETCH: Syntax = NO_SYNTAX;
pub(super) const MEMORY_INLINE: Syntax = NO_SYNTAX;
pub(super) const EXPAND: Syntax = NO_SYNTAX;
pub(super) const COMPRESS: Syntax = NO_SYNTAX;

#[rustfmt::skip]
pub(super) const SUBVECTOR: Syntax = &[
    Operands, OPEN, Integer(key::POS, Type::I64), CLOSE, Attrs, COLON, TypeOf(B), Token("from"), TypeOf(A),
];

#[rustfmt::skip]
pub(super) const INTO_VECTOR: Syntax = &[
    VALUE_INTO, OPEN, Integer(key::POS, Type::I64), CLOSE, Attrs, COLON, TypeOf(B), Token("into"), TypeOf(A),
];

#[rustfmt::skip]
pub(super) const LANE_MASK: Syntax = &[
    Operands, COMMA, Operands, Attrs, COLON, OperandTypes(0), COMMA, OperandTypes(1), Token("to"), TypeOf(A),
];

#[rustfmt::skip]
pub(super) const INVARIANT_START: Syntax = &[
    Integer(key::SIZE, Type::I64), COMMA, Operands, Attrs, COLON, OperandTypes(0), GENERIC_POINTER,
];

#[rustfmt::skip]
pub(super) const INVARIANT_END: Syntax = &[
    Operands, COMMA, Integer(key::SIZE, Type::I64), COMMA, Operands, Attrs, COLON, OperandTypes(1),
    GENERIC_POINTER,
];

pub(super) const NOTE: Syntax = &[With(note), Attrs];

fn probability(parser: &mut Parser) -> Result<()> {
    let bits = parser.number_of_type(Type::F64)?;
    parser.set(key::PROB, AttrKind::Float(bits as u64, Type::F64));
    Ok(())
}

/// What `invariant.start` gives and `invariant.end` takes, whose type is not written.
const GENERIC_POINTER: Piece = Later(|parser| {
    let pointer = parser.ir.pointer_type(0);
    match &mut parser.op.uses[..] {
        [start, _] => start.ty = Some(pointer),
        _ => parser.op.new.results.push(pointer),
    }
    Ok(())
});

/// Attributes, each with or without its name, and then perhaps `= %value : type`.
fn note(parser: &mut Parser) -> Result<()> {
    let names = match parser.op.new.kind {
        OpKind::LlvmNoaliasScopeDecl => &[("scope", "llvm.alias_scope")][..],
        OpKind::LlvmDbgLabel => &[("label", "llvm.di_label")],
        _ => &[("varInfo", "llvm.di_local_variable"), ("locationExpr", "llvm.di_expression")],
    };
    for (position, (name, dialect_name)) in names.iter().enumerate() {
        if position == 0 || !parser.sees("=") {
            let name = parser.ir.intern(name);
            parser.stripped(name, dialect_name)?;
        }
    }
    if parser.eat("=") {
        parser.operand()?;
        parser.expect(":")?;
        parser.operand_types(0, 1)?;
    }
    Ok(())
}

/// An operation that is nothing but a constant.
macro_rules! immediate {
    ($($word:literal,)? $name:ident: $ty:ident) => {
        &[$(Token($word), Token("="),)? Integer(key::$name, Type::$ty), Attrs]
    };
}

const MASK: Piece = Both(
    |parser| parser.immediate(key::MASK, "sched_group_mask"),
    |printer| write!(printer, " {}", printer.ir.int_attr(printer.op(), key::MASK).unwrap_or(0)),
    &[key::MASK],
);

pub(super) const SIGNAL: Syntax = immediate!("id", ID: I32);
pub(super) const AWAIT: Syntax = immediate!("id", ID: I16);
pub(super) const SCHED_BARRIER: Syntax = &[MASK, Attrs];
#[rustfmt::skip]
pub(super) const SCHED_GROUP: Syntax = &[
    MASK, COMMA, Integer(key::SIZE, Type::I32), COMMA, Integer(key::GROUP_ID, Type::I32), Attrs,
];
pub(super) const IGLP: Syntax = immediate!(VARIANT: I32);
pub(super) const WAITCNT: Syntax = immediate!(BITFIELD: I32);
pub(super) const COUNT: Syntax = immediate!(COUNT: I16);
pub(super) const SLEEP: Syntax = immediate!(COUNT: I32);
pub(super) const PRIORITY: Syntax = immediate!(PRIORITY: I16);
