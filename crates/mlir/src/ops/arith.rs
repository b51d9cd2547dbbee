//! Arithmetic on scalars and vectors: `arith`, `math`, LLVM's intrinsics and `ub.poison`.

use super::AttrRule;
use super::definition::prelude::*;

pub(super) const FASTMATH_RULE: AttrRule =
    May(key::FASTMATH, FlagSet("arith.fastmath", FASTMATH_WORDS));
const OVERFLOW_RULE: AttrRule = May(key::OVERFLOW_FLAGS, FlagSet("arith.overflow", OVERFLOW_WORDS));
const SAME: Group = one(Of(A));

pub(super) const CONSTANT: Definition = Definition {
    results: &[SAME],
    classes: &[Anything],
    attrs: &[Needs(key::VALUE, Typed)],
    check: Some(check_constant),
    ..PLAIN
};

pub(super) fn check_constant(ir: &Ir, op: Op) -> Result<()> {
    let ty = ir.attr(op, key::VALUE).and_then(|value| ir.attr_type(value));
    let cause = "has a value whose type is not its result's";
    require(ir, op, ty == Some(ir.result_type(op)), cause, "give both the same type")?;
    let element = ir.element(ir.result_type(op));
    let has_sign = matches!(ir.type_kind(element), TypeKind::Int(..)) && !ir.is_int(element);
    require(ir, op, !has_sign, "has a signed or an unsigned type", "use one such as `i32`")
}

pub(super) const POISON: Definition = Definition {
    results: &[SAME],
    classes: &[Anything],
    attrs: &[Defaults(key::VALUE, AnyAttr, "#ub.poison")],
    ..PLAIN
};

pub(super) const INT_UNARY: Definition =
    Definition { operands: &[SAME], results: &[SAME], classes: &[IntOrIndexLike], ..PLAIN };

pub(super) const INT_BINARY: Definition = Definition { operands: &[SAME, SAME], ..INT_UNARY };

pub(super) const WRAPPING: Definition = Definition { attrs: &[OVERFLOW_RULE], ..INT_BINARY };

pub(super) const EXACT: Definition =
    Definition { attrs: &[May(key::IS_EXACT, Unit)], ..INT_BINARY };

pub(super) const ADD_EXTENDED: Definition =
    Definition { results: &[SAME, one(BoolLike(A))], ..INT_BINARY };

pub(super) const MUL_EXTENDED: Definition = Definition { results: &[SAME, SAME], ..INT_BINARY };

pub(super) const FLOAT_UNARY: Definition = Definition {
    operands: &[SAME],
    results: &[SAME],
    classes: &[FloatLike],
    attrs: &[FASTMATH_RULE],
    ..PLAIN
};

pub(super) const FLOAT_BINARY: Definition = Definition { operands: &[SAME, SAME], ..FLOAT_UNARY };

pub(super) const ROUNDED: Definition =
    Definition { attrs: &[FASTMATH_RULE, MayWord(RoundingMode::KEYWORDS)], ..FLOAT_BINARY };

pub(super) const FMA: Definition = Definition { operands: &[SAME, SAME, SAME], ..ROUNDED };

pub(super) const CLAMP: Definition = FMA;

pub(super) const FPOWI: Definition = Definition {
    operands: &[SAME, one(Of(B))],
    classes: &[FloatLike, IntOrIndexLike],
    check: Some(|ir, op| check_shapes(ir, op, ir.operand_type(op, 1))),
    ..FLOAT_UNARY
};

pub(super) const SINCOS: Definition = Definition { results: &[SAME, SAME], ..FLOAT_UNARY };

pub(super) const CLASSIFY: Definition = Definition { results: &[one(BoolLike(A))], ..FLOAT_UNARY };

pub(super) const INT_INTRINSIC: Definition = Definition { classes: &[IntLike], ..INT_BINARY };

pub(super) const FLOAT_INTRINSIC: Definition = Definition {
    classes: &[FloatLike],
    attrs: &[May(key::FASTMATH_FLAGS, FlagSet("llvm.fastmath", FASTMATH_WORDS))],
    ..INT_INTRINSIC
};

pub(super) const CMPI: Definition = Definition {
    results: &[one(BoolLike(A))],
    attrs: &[NeedsWord(IntPredicate::KEYWORDS)],
    ..INT_BINARY
};

pub(super) const CMPF: Definition = Definition {
    results: &[one(BoolLike(A))],
    attrs: &[NeedsWord(FloatPredicate::KEYWORDS), FASTMATH_RULE],
    ..FLOAT_BINARY
};

pub(super) const SELECT: Definition = Definition {
    operands: &[one(Of(B)), SAME, SAME],
    results: &[SAME],
    classes: &[Anything, IntLike],
    check: Some(|ir, op| {
        let condition = ir.operand_type(op, 0);
        let cause = "needs a condition of `i1`";
        require(ir, op, ir.element(condition) == Type::I1, cause, "compare it with zero first")?;
        if condition == Type::I1 { Ok(()) } else { check_shapes(ir, op, condition) }
    }),
    ..PLAIN
};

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
    check: Some(|ir, op| check_widths(ir, op, std::cmp::Ordering::Less, "narrower than")),
    ..CAST
};

pub(super) const EXTEND_FLOAT: Definition =
    Definition { classes: &[FloatLike, FloatLike], attrs: &[FASTMATH_RULE], ..EXTEND_INT };

pub(super) const TRUNCATE_FLOAT: Definition = Definition {
    classes: &[FloatLike, FloatLike],
    attrs: &[FASTMATH_RULE, MayWord(RoundingMode::KEYWORDS)],
    ..TRUNCATE_INT
};

pub(super) const CONVERT_FLOAT: Definition = Definition { check: BITCAST.check, ..TRUNCATE_FLOAT };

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
