//! The instructions of the `llvm` dialect.

use super::control::{self, TARGET, switch_cases};
use super::definition::prelude::*;
use super::llvm_keywords::*;
use super::{AttrRule, arith};
use crate::LlvmType;
use crate::print::llvm as print;

const SAME: Group = one(Of(A));
pub(super) const FASTMATH_RULE: AttrRule =
    May(key::FASTMATH_FLAGS, FlagSet("llvm.fastmath", FASTMATH_WORDS));
const OVERFLOW_RULE: AttrRule = Defaults(key::OVERFLOW_FLAGS, AnyAttr, "0 : i32");
const OVERFLOW: Piece = Both(overflow, print::overflow, &[key::OVERFLOW_FLAGS]);
const ALIGNMENT: AttrRule = May(key::ALIGNMENT, Alignment);

/// In `rawConstantIndices`, an index that is an operand.
pub(crate) const DYNAMIC_INDEX: i64 = i32::MIN as i64;
/// The flags of `llvm.getelementptr`, and their bits.
const NO_WRAP_FLAGS: [(&str, i64); 3] = [("inbounds", 3), ("nusw", 2), ("nuw", 4)];

/// The flags that these bits stand for. `inbounds` implies `nusw`.
pub(crate) fn no_wrap_words(mut bits: i64) -> Vec<&'static str> {
    let mut take = |flag: i64| {
        let is_set = bits & flag == flag;
        bits &= if is_set { !flag } else { -1 };
        is_set
    };
    NO_WRAP_FLAGS.into_iter().filter(|&(_, flag)| take(flag)).map(|(word, _)| word).collect()
}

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

pub(super) const INT_BINARY: Definition = Definition { classes: &[IntLike], ..arith::INT_BINARY };

pub(super) const WRAPPING: Definition = Definition {
    attrs: &[OVERFLOW_RULE],
    syntax: &[Operands, COMMA, Operands, OVERFLOW, Attrs, COLON, TypeOf(A)],
    ..INT_BINARY
};

pub(super) const EXACT: Definition = Definition {
    syntax: &[Flag("exact", key::IS_EXACT), Operands, COMMA, Operands, Attrs, COLON, TypeOf(A)],
    ..INT_BINARY
};

pub(super) const OR: Definition = Definition {
    syntax: &[
        Flag("disjoint", key::IS_DISJOINT),
        Operands,
        COMMA,
        Operands,
        Attrs,
        COLON,
        TypeOf(A),
    ],
    ..INT_BINARY
};

pub(super) const FLOAT_BINARY: Definition =
    Definition { classes: &[FloatLike], attrs: &[FASTMATH_RULE], ..INT_BINARY };

pub(super) const FREEZE: Definition = Definition { classes: &[Anything], ..arith::INT_UNARY };

pub(super) const FNEG: Definition =
    Definition { classes: &[FloatLike], attrs: &[FASTMATH_RULE], ..FREEZE };

#[rustfmt::skip]
pub(super) const ICMP: Definition = Definition {
    classes: &[Anything],
    syntax: &[
        Both(|parser| parser.keyword(IntPredicate::KEYWORDS), print::quoted::<IntPredicate>, &[key::PREDICATE]),
        Operands, COMMA, Operands, Attrs, COLON, TypeOf(A),
    ],
    ..arith::CMPI
};

#[rustfmt::skip]
pub(super) const FCMP: Definition = Definition {
    attrs: &[NeedsWord(LlvmFloatPredicate::KEYWORDS), FASTMATH_RULE],
    syntax: &[
        Both(|parser| parser.keyword(LlvmFloatPredicate::KEYWORDS), print::quoted::<LlvmFloatPredicate>, &[key::PREDICATE]),
        Operands, COMMA, Operands, Attrs, COLON, TypeOf(A),
    ],
    ..arith::CMPF
};

pub(super) const SELECT: Definition = Definition {
    attrs: &[FASTMATH_RULE],
    syntax: &[
        Operands,
        COMMA,
        Operands,
        COMMA,
        Operands,
        Attrs,
        COLON,
        TypeOf(B),
        COMMA,
        TypeOf(A),
    ],
    ..arith::SELECT
};

const NON_NEGATIVE_CAST: &[Piece] =
    &[Flag("nneg", key::NON_NEG), Operands, Attrs, COLON, TypeOf(A), Token("to"), TypeOf(B)];

pub(super) const CAST: Definition = Definition { classes: &[Anything, Anything], ..arith::CAST };
pub(super) const BITCAST: Definition = Definition { check: None, ..CAST };
pub(super) const ZEXT: Definition = Definition { syntax: NON_NEGATIVE_CAST, ..arith::EXTEND_INT };
pub(super) const UITOFP: Definition =
    Definition { syntax: NON_NEGATIVE_CAST, ..arith::INT_TO_FLOAT };
pub(super) const FPEXT: Definition =
    Definition { classes: &[FloatLike, FloatLike], ..arith::EXTEND_INT };
pub(super) const FPTRUNC: Definition = Definition { check: arith::TRUNCATE_INT.check, ..FPEXT };

pub(super) const TRUNC: Definition = Definition {
    attrs: &[OVERFLOW_RULE],
    syntax: &[Operands, OVERFLOW, Attrs, COLON, TypeOf(A), Token("to"), TypeOf(B)],
    ..arith::TRUNCATE_INT
};

/// `poison`, `undef` and `zero`.
pub(super) const NULLARY: Definition = Definition {
    results: &[SAME],
    classes: &[Anything],
    syntax: &[Attrs, COLON, TypeOf(A)],
    ..PLAIN
};

pub(super) const CONSTANT: Definition = Definition {
    attrs: &[Needs(key::VALUE, AnyAttr)],
    syntax: &[Token("("), Attribute(key::VALUE), Token(")"), Attrs, COLON, TypeOf(A)],
    ..NULLARY
};

pub(super) const EXTRACT_ELEMENT: Definition = Definition {
    operands: &[SAME, one(Of(B))],
    results: &[one(ElementOf(A))],
    classes: &[Vector, IntLike],
    syntax: &[Operands, OPEN, Operands, COLON, TypeOf(B), CLOSE, Attrs, COLON, TypeOf(A)],
    ..PLAIN
};

/// The value is written before the vector, and stored after it.
#[rustfmt::skip]
pub(super) const INSERT_ELEMENT: Definition = Definition {
    operands: &[SAME, one(ElementOf(A)), one(Of(B))],
    results: &[SAME],
    syntax: &[Both(value_into, print::value_into, &[]), OPEN, Operands, COLON, TypeOf(B), CLOSE, Attrs, COLON, TypeOf(A)],
    ..EXTRACT_ELEMENT
};

fn value_into(parser: &mut Parser) -> Result<()> {
    parser.operand()?;
    parser.expect(",")?;
    parser.operand()?;
    parser.op.uses.swap(0, 1);
    parser.op.groups.extend([1, 1]);
    Ok(())
}

#[rustfmt::skip]
pub(super) const SHUFFLE_VECTOR: Definition = Definition {
    operands: &[SAME, SAME],
    results: &[one(Of(C))],
    classes: &[Vector, Anything, Vector],
    syntax: &[
        Operands, COMMA, Operands, Integers(key::MASK, Type::I32), Attrs, COLON, TypeOf(A), Space,
        Both(super::vector::shuffle_result, show::nothing, &[]),
    ],
    ..super::vector::SHUFFLE
};

const POSITION: Piece =
    Both(|parser| parser.integers(key::POSITION, Type::I64), print::position, &[key::POSITION]);
const MEMBER: Piece = Both(member, show::nothing, &[]);

pub(super) const EXTRACT_VALUE: Definition = Definition {
    operands: &[SAME],
    results: &[one(Of(B))],
    classes: &[Anything, Anything],
    attrs: &[Needs(key::POSITION, Ints)],
    syntax: &[Operands, POSITION, Attrs, COLON, TypeOf(A), Space, MEMBER],
    check: Some(|ir, op| check_member(ir, op, ir.result_type(op))),
    ..PLAIN
};

pub(super) const INSERT_VALUE: Definition = Definition {
    operands: &[SAME, one(Of(B))],
    results: &[SAME],
    syntax: &[
        Both(value_into, print::value_into, &[]),
        POSITION,
        Attrs,
        COLON,
        TypeOf(A),
        Space,
        MEMBER,
    ],
    check: Some(|ir, op| check_member(ir, op, ir.operand_type(op, 1))),
    ..EXTRACT_VALUE
};

fn member_at(ir: &Ir, whole: Type, position: &[i64]) -> Option<Type> {
    position.iter().try_fold(whole, |ty, &index| match *ir.llvm_type(ty)? {
        LlvmType::Array(length, element) => (0..length.into()).contains(&index).then_some(element),
        LlvmType::Struct { ref fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
        _ => None,
    })
}

fn member(parser: &mut Parser) -> Result<()> {
    let (ir, whole) = (&parser.ir, parser.op.slots[A as usize].unwrap_or(Type::I1));
    let &AttrKind::DenseArray(position, _) = ir.attr_kind(parser.op.new.attrs[0].value) else {
        return Ok(());
    };
    // With a position that is wrong, the verifier has the words.
    parser.op.slots[B as usize] = member_at(ir, whole, ir.ints(position)).or(Some(whole));
    Ok(())
}

fn check_member(ir: &Ir, op: Op, member: Type) -> Result<()> {
    let position = ir.ints_attr(op, key::POSITION);
    let fits =
        !position.is_empty() && member_at(ir, ir.operand_type(op, 0), position) == Some(member);
    require(
        ir,
        op,
        fits,
        "has a position that does not fit its types",
        "name a member of the struct or array",
    )
}

const ELEMENT_TYPE: Piece = Attribute(key::ELEM_TYPE);

#[rustfmt::skip]
pub(super) const ALLOCA: Definition = Definition {
    operands: &[SAME],
    results: &[one(Of(B))],
    classes: &[IntLike, Pointer],
    attrs: &[Needs(key::ELEM_TYPE, TypeAttr), ALIGNMENT],
    syntax: &[Operands, Token("x"), ELEMENT_TYPE, Attrs, COLON, FunctionType],
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const GEP: Definition = Definition {
    operands: &[one(Any), many(Any)],
    results: &[one(Any)],
    attrs: &[
        Needs(key::ELEM_TYPE, TypeAttr), Needs(key::RAW_CONSTANT_INDICES, Ints),
        Defaults(key::NO_WRAP_FLAGS, Int, "0 : i32"),
    ],
    syntax: &[
        Both(no_wrap_flags, print::no_wrap_flags, &[key::NO_WRAP_FLAGS]), Operands,
        Both(indices, print::indices, &[key::RAW_CONSTANT_INDICES]), Attrs, COLON, FunctionType, COMMA, ELEMENT_TYPE,
    ],
    check: Some(|ir, op| {
        let indices = ir.ints_attr(op, key::RAW_CONSTANT_INDICES);
        let fits = ir.pointer_space(ir.element(ir.operand_type(op, 0))).is_some()
            && indices.iter().filter(|&&index| index == DYNAMIC_INDEX).count() + 1 == ir.operands(op).len();
        require(ir, op, fits, "has operands that do not match its indices", "give it a pointer, and a value for each")
    }),
    ..PLAIN
};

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
const SCOPE_RULE: AttrRule = May(key::SYNCSCOPE, Text);
const ORDERING: Piece = Keyword(Ordering::KEYWORDS);
const ATOMIC: Piece = Optional(&[Token("atomic"), SCOPE, ORDERING]);
const POINTER: Group = one(Of(B));

#[rustfmt::skip]
pub(super) const LOAD: Definition = Definition {
    operands: &[POINTER],
    results: &[SAME],
    classes: &[Anything, Pointer],
    attrs: &[
        Defaults(key::ORDERING, Int, "0 : i64"), MayWord(Ordering::KEYWORDS), SCOPE_RULE, ALIGNMENT,
        May(key::NONTEMPORAL, Unit),
    ],
    syntax: &[VOLATILE, Operands, ATOMIC, Flag("invariant", key::INVARIANT), Attrs, COLON, TypeOf(B), ARROW, TypeOf(A)],
    ..PLAIN
};

pub(super) const STORE: Definition = Definition {
    operands: &[SAME, POINTER],
    results: &[],
    syntax: &[
        VOLATILE,
        Operands,
        COMMA,
        Operands,
        ATOMIC,
        Attrs,
        COLON,
        TypeOf(A),
        COMMA,
        TypeOf(B),
    ],
    ..LOAD
};

#[rustfmt::skip]
pub(super) const ATOMIC_RMW: Definition = Definition {
    operands: &[POINTER, SAME],
    attrs: &[NeedsWord(RmwOperation::KEYWORDS), NeedsWord(Ordering::KEYWORDS), SCOPE_RULE, ALIGNMENT],
    syntax: &[
        VOLATILE, Keyword(RmwOperation::KEYWORDS), Operands, COMMA, Operands, SCOPE, ORDERING, Attrs,
        COLON, TypeOf(B), COMMA, TypeOf(A),
    ],
    ..LOAD
};

#[rustfmt::skip]
pub(super) const CMPXCHG: Definition = Definition {
    operands: &[POINTER, SAME, SAME],
    results: &[one(Of(C))],
    classes: &[Anything, Pointer, Anything],
    attrs: &[NeedsWord(SUCCESS_ORDERING), NeedsWord(FAILURE_ORDERING), SCOPE_RULE, ALIGNMENT],
    syntax: &[
        Flag("weak", key::WEAK), VOLATILE, Operands, COMMA, Operands, COMMA, Operands, SCOPE,
        Keyword(SUCCESS_ORDERING), Keyword(FAILURE_ORDERING), Attrs, COLON, TypeOf(B), COMMA, TypeOf(A),
        Both(value_and_flag, show::nothing, &[]),
    ],
    check: Some(|ir, op| {
        let ty = ir.operand_type(op, 1);
        let fits = ir.is_int(ty) || ir.pointer_space(ty).is_some();
        require(ir, op, fits, "needs an integer or a pointer", "bitcast the values to integers")
    }),
    ..PLAIN
};

fn value_and_flag(parser: &mut Parser) -> Result<()> {
    let fields = [parser.op.slots[A as usize].unwrap_or(Type::I1), Type::I1];
    parser.op.slots[C as usize] = Some(parser.ir.literal_struct(&fields));
    Ok(())
}

pub(super) const FENCE: Definition = Definition {
    attrs: &[NeedsWord(Ordering::KEYWORDS), SCOPE_RULE],
    syntax: &[SCOPE, ORDERING, Attrs],
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const SWITCH: Definition = Definition {
    syntax: &[
        Operands, COLON, TypeOf(A), COMMA, TARGET,
        Both(cases, print::cases, &[key::CASE_VALUES, key::CASE_OPERAND_SEGMENTS]), Attrs,
    ],
    ..control::SWITCH
};

fn cases(parser: &mut Parser) -> Result<()> {
    parser.expect("[")?;
    let has_cases = !parser.sees("]");
    switch_cases(parser, has_cases)
}

pub(super) const NO_BUNDLES: AttrRule = Defaults(key::OP_BUNDLE_SIZES, Ints, "array<i32>");

#[rustfmt::skip]
pub(super) const INLINE_ASM: Definition = Definition {
    operands: &[many(Any)],
    results: &[maybe(Any)],
    attrs: &[
        Needs(key::ASM_STRING, Text), Needs(key::CONSTRAINTS, Text), MayWord(AsmDialect::KEYWORDS),
        Defaults(key::ASM_TAIL_CALL_KIND, AnyAttr, "#llvm.tailcallkind<none>"),
    ],
    syntax: &[
        Flag("has_side_effects", key::HAS_SIDE_EFFECTS), Flag("is_align_stack", key::IS_ALIGN_STACK),
        Optional(&[Token("asm_dialect"), Token("="), Keyword(AsmDialect::KEYWORDS)]), Attrs,
        Attribute(key::ASM_STRING), COMMA, Attribute(key::CONSTRAINTS), Operands, COLON, FunctionType,
    ],
    ..PLAIN
};
