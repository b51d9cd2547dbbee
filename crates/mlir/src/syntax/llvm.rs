//! The instructions of the `llvm` dialect.

use super::arith::{self, CAST};
use super::control::{TARGET, switch_cases};
use super::piece::prelude::*;

const OVERFLOW: Piece = Both(overflow, show::llvm::overflow, &[key::OVERFLOW_FLAGS]);

fn overflow(parser: &mut Parser) -> Result<()> {
    let mut bits = 0;
    if parser.eat("overflow") {
        parser.list("<", ">", |parser| {
            let position = OVERFLOW_WORDS.iter().position(|word| parser.eat(word));
            bits |= position.ok_or_else(|| parser.expected("`nsw` or `nuw`"))? as i64;
            Ok(())
        })?;
        parser.set(key::OVERFLOW_FLAGS, AttrKind::Int(bits, Type::I32));
    }
    Ok(())
}

pub(super) const INT_BINARY: Syntax = arith::INT_BINARY;
pub(super) const WRAPPING: Syntax = &[Operands, COMMA, Operands, OVERFLOW, Attrs, COLON, TypeOf(A)];
pub(super) const EXACT: Syntax =
    &[Flag("exact", key::IS_EXACT), Operands, COMMA, Operands, Attrs, COLON, TypeOf(A)];

#[rustfmt::skip]
pub(super) const OR: Syntax = &[
    Flag("disjoint", key::IS_DISJOINT), Operands, COMMA, Operands, Attrs, COLON, TypeOf(A),
];

pub(super) const FLOAT_BINARY: Syntax = INT_BINARY;
pub(super) const FREEZE: Syntax = arith::INT_UNARY;
pub(super) const FNEG: Syntax = FREEZE;

#[rustfmt::skip]
pub(super) const ICMP: Syntax = &[
    Both(|parser| parser.keyword(IntPredicate::KEYWORDS), show::llvm::quoted::<IntPredicate>, &[key::PREDICATE]),
    Operands, COMMA, Operands, Attrs, COLON, TypeOf(A),
];

#[rustfmt::skip]
pub(super) const FCMP: Syntax = &[
    Both(|parser| parser.keyword(LlvmFloatPredicate::KEYWORDS), show::llvm::quoted::<LlvmFloatPredicate>, &[key::PREDICATE]),
    Operands, COMMA, Operands, Attrs, COLON, TypeOf(A),
];

#[rustfmt::skip]
pub(super) const SELECT: Syntax = &[Operands, COMMA, Operands, COMMA, Operands, Attrs, COLON, TypeOf(B), COMMA, TypeOf(A)];

const NON_NEGATIVE_CAST: Syntax =
    &[Flag("nneg", key::NON_NEG), Operands, Attrs, COLON, TypeOf(A), Token("to"), TypeOf(B)];

pub(super) const TO_INTEGER: Syntax = CAST;
pub(super) const TO_POINTER: Syntax = CAST;
pub(super) const TO_SPACE: Syntax = CAST;
pub(super) const BITCAST: Syntax = CAST;
pub(super) const ZEXT: Syntax = NON_NEGATIVE_CAST;
pub(super) const UITOFP: Syntax = NON_NEGATIVE_CAST;
pub(super) const FPEXT: Syntax = CAST;
pub(super) const FPTRUNC: Syntax = FPEXT;
pub(super) const TRUNC: Syntax =
    &[Operands, OVERFLOW, Attrs, COLON, TypeOf(A), Token("to"), TypeOf(B)];
pub(super) const NULLARY: Syntax = &[Attrs, COLON, TypeOf(A)];
pub(super) const CONSTANT: Syntax =
    &[Token("("), Attribute(key::VALUE), Token(")"), Attrs, COLON, TypeOf(A)];
pub(super) const EXTRACT_ELEMENT: Syntax =
    &[Operands, OPEN, Operands, COLON, TypeOf(B), CLOSE, Attrs, COLON, TypeOf(A)];

#[rustfmt::skip]
pub(super) const INSERT_ELEMENT: Syntax = &[
    VALUE_INTO, OPEN, Operands, COLON, TypeOf(B), CLOSE, Attrs, COLON, TypeOf(A),
];

/// The value is written before the vector, and stored after it.
pub(super) const VALUE_INTO: Piece = Both(value_into, show::llvm::value_into, &[]);

fn value_into(parser: &mut Parser) -> Result<()> {
    parser.operand()?;
    parser.expect(",")?;
    parser.operand()?;
    parser.op.uses.swap(0, 1);
    parser.op.groups.extend([1, 1]);
    Ok(())
}

#[rustfmt::skip]
pub(super) const SHUFFLE_VECTOR: Syntax = &[
    Operands, COMMA, Operands, Integers(key::MASK, Type::I32), Attrs, COLON, TypeOf(A), Space,
    Both(super::vector::shuffle_result, show::nothing, &[]),
];

const POSITION: Piece = Both(
    |parser| parser.integers(key::POSITION, Type::I64),
    show::llvm::position,
    &[key::POSITION],
);
const MEMBER: Piece = Both(member, show::nothing, &[]);

pub(super) const EXTRACT_VALUE: Syntax =
    &[Operands, POSITION, Attrs, COLON, TypeOf(A), Space, MEMBER];

#[rustfmt::skip]
pub(super) const INSERT_VALUE: Syntax = &[
    VALUE_INTO, POSITION, Attrs, COLON, TypeOf(A), Space, MEMBER,
];

fn member(parser: &mut Parser) -> Result<()> {
    let (ir, whole) = (&parser.ir, parser.op.slots[A as usize].unwrap_or(Type::I1));
    let &AttrKind::DenseArray(position, _) = ir.attr_kind(parser.op.new.attrs[0].value) else {
        return Ok(());
    };
    // With a position that is wrong, the verifier has the words.
    parser.op.slots[B as usize] = member_at(ir, whole, ir.ints(position)).or(Some(whole));
    Ok(())
}

const ELEMENT_TYPE: Piece = Attribute(key::ELEM_TYPE);

pub(super) const ALLOCA: Syntax = &[Operands, Token("x"), ELEMENT_TYPE, Attrs, COLON, FunctionType];

#[rustfmt::skip]
pub(super) const GEP: Syntax = &[
    Both(no_wrap_flags, show::llvm::no_wrap_flags, &[key::NO_WRAP_FLAGS]), Operands,
    Both(indices, show::llvm::indices, &[key::RAW_CONSTANT_INDICES]), Attrs, COLON, FunctionType, COMMA, ELEMENT_TYPE,
];

fn no_wrap_flags(parser: &mut Parser) -> Result<()> {
    let mut bits = 0;
    while let Some((_, flag)) = NO_WRAP_FLAGS.iter().find(|(word, _)| parser.eat(word)) {
        bits |= flag;
        parser.eat("|");
    }
    parser.set(key::NO_WRAP_FLAGS, AttrKind::Int(bits, Type::I32));
    Ok(())
}

fn indices(parser: &mut Parser) -> Result<()> {
    let mut indices = Vec::new();
    parser.list("[", "]", |parser| {
        let is_operand = parser.peek() == b'%';
        indices.push(if is_operand {
            parser.operand().map(|()| DYNAMIC_INDEX)?
        } else {
            parser.number_of_type(Type::I32)?
        });
        Ok(())
    })?;
    parser.end_group(1);
    parser.set_ints(key::RAW_CONSTANT_INDICES, &indices, Type::I32);
    Ok(())
}

const VOLATILE: Piece = Flag("volatile", key::VOLATILE);
const SCOPE: Piece =
    Optional(&[Token("syncscope"), Token("("), Attribute(key::SYNCSCOPE), Token(")")]);
const ORDERING: Piece = Keyword(Ordering::KEYWORDS);
const ATOMIC: Piece = Optional(&[Token("atomic"), SCOPE, ORDERING]);

#[rustfmt::skip]
pub(super) const LOAD: Syntax = &[
    VOLATILE, Operands, ATOMIC, Flag("invariant", key::INVARIANT), Attrs, COLON, TypeOf(B), ARROW, TypeOf(A),
];

#[rustfmt::skip]
pub(super) const STORE: Syntax = &[
    VOLATILE, Operands, COMMA, Operands, ATOMIC, Attrs, COLON, TypeOf(A), COMMA, TypeOf(B),
];

#[rustfmt::skip]
pub(super) const ATOMIC_RMW: Syntax = &[
    VOLATILE, Keyword(RmwOperation::KEYWORDS), Operands, COMMA, Operands, SCOPE, ORDERING, Attrs,
    COLON, TypeOf(B), COMMA, TypeOf(A),
];

#[rustfmt::skip]
pub(super) const CMPXCHG: Syntax = &[
    Flag("weak", key::WEAK), VOLATILE, Operands, COMMA, Operands, COMMA, Operands, SCOPE,
    Keyword(SUCCESS_ORDERING), Keyword(FAILURE_ORDERING), Attrs, COLON, TypeOf(B), COMMA, TypeOf(A),
    Both(value_and_flag, show::nothing, &[]),
];

fn value_and_flag(parser: &mut Parser) -> Result<()> {
    let fields = [parser.op.slots[A as usize].unwrap_or(Type::I1), Type::I1];
    parser.op.slots[C as usize] = Some(parser.ir.literal_struct(&fields));
    Ok(())
}

pub(super) const FENCE: Syntax = &[SCOPE, ORDERING, Attrs];

#[rustfmt::skip]
pub(super) const SWITCH: Syntax = &[
    Operands, COLON, TypeOf(A), COMMA, TARGET,
    Both(cases, show::llvm::cases, &[key::CASE_VALUES, key::CASE_OPERAND_SEGMENTS]), Attrs,
];

fn cases(parser: &mut Parser) -> Result<()> {
    parser.expect("[")?;
    let has_cases = !parser.sees("]");
    switch_cases(parser, has_cases)
}

#[rustfmt::skip]
pub(super) const INLINE_ASM: Syntax = &[
    Flag("has_side_effects", key::HAS_SIDE_EFFECTS), Flag("is_align_stack", key::IS_ALIGN_STACK),
    Later(assembly_options), Optional(&[Token("asm_dialect"), Token("="), Keyword(AsmDialect::KEYWORDS)]), Attrs,
    Attribute(key::ASM_STRING), COMMA, Attribute(key::CONSTRAINTS), Operands, COLON, FunctionType,
];

fn assembly_options(parser: &mut Parser) -> Result<()> {
    if parser.eat("tail_call_kind") {
        parser.expect("=")?;
        parser.stripped(key::ASM_TAIL_CALL_KIND, "llvm.tailcallkind")?;
    }
    if parser.eat("convergent") {
        let name = parser.ir.intern("convergent");
        parser.set(name, AttrKind::Unit);
    }
    Ok(())
}
