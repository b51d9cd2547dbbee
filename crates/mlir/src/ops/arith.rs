//! Arithmetic on scalars and vectors: `arith`, `math`, LLVM's intrinsics and `ub.poison`.

use super::AttrRule;
use super::definition::prelude::*;

pub(super) const FASTMATH: Piece = Flags("fastmath", key::FASTMATH, "arith.fastmath");
pub(super) const FASTMATH_RULE: AttrRule =
    May(key::FASTMATH, FlagSet("arith.fastmath", FASTMATH_WORDS));
const OVERFLOW: Piece = Flags("overflow", key::OVERFLOW_FLAGS, "arith.overflow");
const OVERFLOW_RULE: AttrRule = May(key::OVERFLOW_FLAGS, FlagSet("arith.overflow", OVERFLOW_WORDS));
const SAME: Group = one(Of(A));

pub(super) const CONSTANT: Definition = Definition {
    results: &[SAME],
    classes: &[Anything],
    attrs: &[Needs(key::VALUE, Typed)],
    syntax: &[Attrs, Both(constant, show::constant, &[key::VALUE])],
    check: Some(check_constant),
    ..PLAIN
};

fn constant(parser: &mut Parser) -> Result<()> {
    let start = parser.at;
    let value = parser.attribute()?;
    parser.set_attr(key::VALUE, value);
    let ty = parser.ir.attr_type(value).ok_or_else(|| {
        parser.error_from(start, "this constant has no type", "write a number or `dense<...>`")
    })?;
    parser.op.new.results.push(ty);
    Ok(())
}

pub(super) fn check_constant(ir: &Ir, op: Op) -> Result<()> {
    let ty = ir.attr(op, key::VALUE).and_then(|value| ir.attr_type(value));
    let cause = "has a value whose type is not its result's";
    require(ir, op, ty == Some(ir.result_type(op)), cause, "give both the same type")
}

pub(super) const POISON: Definition = Definition {
    results: &[SAME],
    classes: &[Anything],
    attrs: &[Defaults(key::VALUE, AnyAttr, "#ub.poison")],
    syntax: &[Attrs, Optional(&[Token("<"), Attribute(key::VALUE), Token(">")]), COLON, TypeOf(A)],
    ..PLAIN
};

pub(super) const INT_UNARY: Definition = Definition {
    operands: &[SAME],
    results: &[SAME],
    classes: &[IntOrIndexLike],
    syntax: &[Operands, Attrs, COLON, TypeOf(A)],
    ..PLAIN
};

pub(super) const INT_BINARY: Definition = Definition {
    operands: &[SAME, SAME],
    syntax: &[Operands, COMMA, Operands, Attrs, COLON, TypeOf(A)],
    ..INT_UNARY
};

pub(super) const WRAPPING: Definition = Definition {
    attrs: &[OVERFLOW_RULE],
    syntax: &[Operands, COMMA, Operands, OVERFLOW, Attrs, COLON, TypeOf(A)],
    ..INT_BINARY
};

pub(super) const EXACT: Definition = Definition {
    attrs: &[May(key::IS_EXACT, Unit)],
    syntax: &[Operands, COMMA, Operands, Flag("exact", key::IS_EXACT), Attrs, COLON, TypeOf(A)],
    ..INT_BINARY
};

pub(super) const ADD_EXTENDED: Definition = Definition {
    results: &[SAME, one(BoolLike(A))],
    syntax: &[Operands, COMMA, Operands, Attrs, COLON, Both(result_pair, show::result_types, &[])],
    ..INT_BINARY
};

fn result_pair(parser: &mut Parser) -> Result<()> {
    let first = parser.ty()?;
    parser.expect(",")?;
    let second = parser.ty()?;
    parser.op.slots[A as usize] = Some(first);
    parser.op.new.results.extend([first, second]);
    Ok(())
}

pub(super) const MUL_EXTENDED: Definition = Definition { results: &[SAME, SAME], ..INT_BINARY };

pub(super) const FLOAT_UNARY: Definition = Definition {
    operands: &[SAME],
    results: &[SAME],
    classes: &[FloatLike],
    attrs: &[FASTMATH_RULE],
    syntax: &[Operands, FASTMATH, Attrs, COLON, TypeOf(A)],
    ..PLAIN
};

pub(super) const FLOAT_BINARY: Definition = Definition {
    operands: &[SAME, SAME],
    syntax: &[Operands, COMMA, Operands, FASTMATH, Attrs, COLON, TypeOf(A)],
    ..FLOAT_UNARY
};

pub(super) const FMA: Definition = Definition {
    operands: &[SAME, SAME, SAME],
    syntax: &[Operands, COMMA, Operands, COMMA, Operands, FASTMATH, Attrs, COLON, TypeOf(A)],
    ..FLOAT_UNARY
};

#[rustfmt::skip]
pub(super) const CLAMP: Definition = Definition {
    syntax: &[Operands, Token("to"), Space, OPEN, Operands, COMMA, Operands, CLOSE, FASTMATH, Attrs, COLON, TypeOf(A)],
    ..FMA
};

pub(super) const FPOWI: Definition = Definition {
    operands: &[SAME, one(Of(B))],
    classes: &[FloatLike, IntOrIndexLike],
    syntax: &[Operands, COMMA, Operands, FASTMATH, Attrs, COLON, TypeOf(A), COMMA, TypeOf(B)],
    check: Some(|ir, op| check_shapes(ir, op, ir.operand_type(op, 1))),
    ..FLOAT_UNARY
};

pub(super) const SINCOS: Definition = Definition { results: &[SAME, SAME], ..FLOAT_UNARY };

pub(super) const CLASSIFY: Definition = Definition { results: &[one(BoolLike(A))], ..FLOAT_UNARY };

pub(super) const INT_INTRINSIC: Definition = Definition {
    classes: &[IntLike],
    syntax: &[Token("("), Operands, COMMA, Operands, Token(")"), Attrs, COLON, FunctionType],
    ..INT_BINARY
};

pub(super) const FLOAT_INTRINSIC: Definition = Definition {
    classes: &[FloatLike],
    attrs: &[May(key::FASTMATH_FLAGS, FlagSet("llvm.fastmath", FASTMATH_WORDS))],
    ..INT_INTRINSIC
};

#[rustfmt::skip]
pub(super) const CMPI: Definition = Definition {
    results: &[one(BoolLike(A))],
    attrs: &[NeedsWord(IntPredicate::KEYWORDS)],
    syntax: &[Keyword(IntPredicate::KEYWORDS), COMMA, Operands, COMMA, Operands, Attrs, COLON, TypeOf(A)],
    ..INT_BINARY
};

#[rustfmt::skip]
pub(super) const CMPF: Definition = Definition {
    results: &[one(BoolLike(A))],
    attrs: &[NeedsWord(FloatPredicate::KEYWORDS), FASTMATH_RULE],
    syntax: &[
        Keyword(FloatPredicate::KEYWORDS), COMMA, Operands, COMMA, Operands, FASTMATH, Attrs,
        COLON, TypeOf(A),
    ],
    ..FLOAT_BINARY
};

pub(super) const SELECT: Definition = Definition {
    operands: &[one(Of(B)), SAME, SAME],
    results: &[SAME],
    classes: &[Anything, IntLike],
    syntax: &[
        Operands,
        COMMA,
        Operands,
        COMMA,
        Operands,
        Attrs,
        COLON,
        Both(select_types, show::select_types, &[]),
    ],
    check: Some(|ir, op| {
        let condition = ir.operand_type(op, 0);
        let cause = "needs a condition of `i1`";
        require(ir, op, ir.element(condition) == Type::I1, cause, "compare it with zero first")?;
        if condition == Type::I1 { Ok(()) } else { check_shapes(ir, op, condition) }
    }),
    ..PLAIN
};

fn select_types(parser: &mut Parser) -> Result<()> {
    let first = parser.ty()?;
    let (condition, value) =
        if parser.eat(",") { (first, parser.ty()?) } else { (Type::I1, first) };
    parser.op.slots[A as usize] = Some(value);
    parser.op.slots[B as usize] = Some(condition);
    Ok(())
}

/// Requires the first result to have the shape of `other`.
fn check_shapes(ir: &Ir, op: Op, other: Type) -> Result<()> {
    let result = ir.result_type(op);
    let same = ir.shape(other) == ir.shape(result) && ir.is_vector(other) == ir.is_vector(result);
    require(
        ir,
        op,
        same,
        "mixes types of different shapes",
        "give them the same number of elements",
    )
}

pub(super) const CAST: Definition = Definition {
    operands: &[one(Of(A))],
    results: &[one(Of(B))],
    syntax: &[Operands, Attrs, COLON, TypeOf(A), Token("to"), TypeOf(B)],
    check: Some(|ir, op| check_shapes(ir, op, ir.operand_type(op, 0))),
    ..PLAIN
};

fn check_widths(ir: &Ir, op: Op, wanted: std::cmp::Ordering, comparison: &str) -> Result<()> {
    let width = |ty| ir.bit_width(ir.element(ty));
    if width(ir.result_type(op)).cmp(&width(ir.operand_type(op, 0))) != wanted {
        let cause = format!("needs a result that is {comparison} its operand");
        return fail(ir, op, &cause, "correct the types, or use another cast");
    }
    check_shapes(ir, op, ir.operand_type(op, 0))
}

pub(super) const EXTEND_INT: Definition = Definition {
    classes: &[IntLike, IntLike],
    check: Some(|ir, op| check_widths(ir, op, std::cmp::Ordering::Greater, "wider than")),
    ..CAST
};

pub(super) const TRUNCATE_INT: Definition = Definition {
    classes: &[IntLike, IntLike],
    attrs: &[OVERFLOW_RULE],
    syntax: &[Operands, OVERFLOW, Attrs, COLON, TypeOf(A), Token("to"), TypeOf(B)],
    check: Some(|ir, op| check_widths(ir, op, std::cmp::Ordering::Less, "narrower than")),
    ..CAST
};

pub(super) const EXTEND_FLOAT: Definition = Definition {
    classes: &[FloatLike, FloatLike],
    attrs: &[FASTMATH_RULE],
    syntax: &[Operands, FASTMATH, Attrs, COLON, TypeOf(A), Token("to"), TypeOf(B)],
    ..EXTEND_INT
};

#[rustfmt::skip]
pub(super) const TRUNCATE_FLOAT: Definition = Definition {
    classes: &[FloatLike, FloatLike],
    attrs: &[FASTMATH_RULE, MayWord(RoundingMode::KEYWORDS)],
    syntax: &[
        Operands, Optional(&[Keyword(RoundingMode::KEYWORDS)]), FASTMATH, Attrs,
        COLON, TypeOf(A), Token("to"), TypeOf(B),
    ],
    ..TRUNCATE_INT
};

pub(super) const INT_TO_FLOAT: Definition = Definition { classes: &[IntLike, FloatLike], ..CAST };

pub(super) const FLOAT_TO_INT: Definition = Definition { classes: &[FloatLike, IntLike], ..CAST };

pub(super) const BITCAST: Definition = Definition {
    classes: &[IntOrFloatLike, IntOrFloatLike],
    check: Some(|ir, op| check_widths(ir, op, std::cmp::Ordering::Equal, "as wide as")),
    ..CAST
};

pub(super) const INDEX_CAST: Definition = Definition {
    classes: &[IntOrIndexLike, IntOrIndexLike],
    check: Some(|ir, op| {
        let is_index = |ty| ir.element(ty) == Type::INDEX;
        let differ = is_index(ir.operand_type(op, 0)) != is_index(ir.result_type(op));
        let cause = "converts between `index` and an integer";
        require(ir, op, differ, cause, "make exactly one of the types `index`")?;
        check_shapes(ir, op, ir.operand_type(op, 0))
    }),
    ..CAST
};
