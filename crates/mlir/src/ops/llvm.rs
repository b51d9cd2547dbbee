//! The instructions of the `llvm` dialect.

use super::control;
use super::definition::prelude::*;
use super::llvm_keywords::*;
use super::{AttrRule, arith};
use crate::LlvmType;

const SAME: Group = one(Of(A));
pub(super) const FASTMATH_RULE: AttrRule =
    May(key::FASTMATH_FLAGS, FlagSet("llvm.fastmath", FASTMATH_WORDS));
const OVERFLOW_RULE: AttrRule = Defaults(key::OVERFLOW_FLAGS, AnyAttr, "0 : i32");
const ALIGNMENT: AttrRule = May(key::ALIGNMENT, Alignment);

/// In `rawConstantIndices`, an index that is an operand.
pub const DYNAMIC_INDEX: i64 = i32::MIN as i64;
/// The flags of `llvm.getelementptr`, and their bits.
pub(crate) const NO_WRAP_FLAGS: [(&str, i64); 3] = [("inbounds", 3), ("nusw", 2), ("nuw", 4)];

/// The flags that these bits stand for. `inbounds` implies `nusw`.
pub fn no_wrap_words(mut bits: i64) -> Vec<&'static str> {
    let mut take = |flag: i64| {
        let is_set = bits & flag == flag;
        bits &= if is_set { !flag } else { -1 };
        is_set
    };
    NO_WRAP_FLAGS.into_iter().filter(|&(_, flag)| take(flag)).map(|(word, _)| word).collect()
}

pub(super) const INT_BINARY: Definition = Definition { classes: &[IntLike], ..arith::INT_BINARY };

pub(super) const WRAPPING: Definition = Definition { attrs: &[OVERFLOW_RULE], ..INT_BINARY };

pub(super) const EXACT: Definition = INT_BINARY;

pub(super) const OR: Definition = INT_BINARY;

pub(super) const FLOAT_BINARY: Definition =
    Definition { classes: &[FloatLike], attrs: &[FASTMATH_RULE], ..INT_BINARY };

pub(super) const FREEZE: Definition = Definition { classes: &[Anything], ..arith::INT_UNARY };

pub(super) const FNEG: Definition =
    Definition { classes: &[FloatLike], attrs: &[FASTMATH_RULE], ..FREEZE };

pub(super) const ICMP: Definition = Definition { classes: &[IntOrPointerLike], ..arith::CMPI };

pub(super) const FCMP: Definition =
    Definition { attrs: &[NeedsWord(LlvmFloatPredicate::KEYWORDS), FASTMATH_RULE], ..arith::CMPF };

pub(super) const SELECT: Definition = Definition { attrs: &[FASTMATH_RULE], ..arith::SELECT };

const CAST: Definition = Definition { classes: &[Anything, Anything], ..arith::CAST };
pub(super) const TO_INTEGER: Definition = Definition { classes: &[PointerLike, IntLike], ..CAST };
pub(super) const TO_POINTER: Definition = Definition { classes: &[IntLike, PointerLike], ..CAST };
pub(super) const TO_SPACE: Definition = Definition { classes: &[PointerLike, PointerLike], ..CAST };
pub(super) const BITCAST: Definition = Definition { check: None, ..CAST };
pub(super) const ZEXT: Definition = arith::EXTEND_INT;
pub(super) const UITOFP: Definition = arith::INT_TO_FLOAT;
pub(super) const FPEXT: Definition =
    Definition { classes: &[FloatLike, FloatLike], ..arith::EXTEND_INT };
pub(super) const FPTRUNC: Definition = Definition { check: arith::TRUNCATE_INT.check, ..FPEXT };

pub(super) const TRUNC: Definition = Definition { attrs: &[OVERFLOW_RULE], ..arith::TRUNCATE_INT };

/// `poison`, `undef` and `zero`.
pub(super) const NULLARY: Definition =
    Definition { results: &[SAME], classes: &[Anything], ..PLAIN };

pub(super) const CONSTANT: Definition =
    Definition { attrs: &[Needs(key::VALUE, AnyAttr)], ..NULLARY };

pub(super) const EXTRACT_ELEMENT: Definition = Definition {
    operands: &[SAME, one(Of(B))],
    results: &[one(ElementOf(A))],
    classes: &[Vector, IntLike],
    ..PLAIN
};

pub(super) const INSERT_ELEMENT: Definition = Definition {
    operands: &[SAME, one(ElementOf(A)), one(Of(B))],
    results: &[SAME],
    ..EXTRACT_ELEMENT
};

pub(super) const SHUFFLE_VECTOR: Definition = Definition {
    operands: &[SAME, SAME],
    results: &[one(Of(C))],
    classes: &[Vector, Anything, Vector],
    ..super::vector::SHUFFLE
};

pub(super) const EXTRACT_VALUE: Definition = Definition {
    operands: &[SAME],
    results: &[one(Of(B))],
    classes: &[Anything, Anything],
    attrs: &[Needs(key::POSITION, Ints)],
    check: Some(|ir, op| check_member(ir, op, ir.result_type(op))),
    ..PLAIN
};

pub(super) const INSERT_VALUE: Definition = Definition {
    operands: &[SAME, one(Of(B))],
    results: &[SAME],
    check: Some(|ir, op| check_member(ir, op, ir.operand_type(op, 1))),
    ..EXTRACT_VALUE
};

pub(crate) fn member_at(ir: &Ir, whole: Type, position: &[i64]) -> Option<Type> {
    position.iter().try_fold(whole, |ty, &index| match *ir.llvm_type(ty)? {
        LlvmType::Array(length, element) => (0..length.into()).contains(&index).then_some(element),
        LlvmType::Struct { ref fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
        _ => None,
    })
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

pub(super) const ALLOCA: Definition = Definition {
    operands: &[SAME],
    results: &[one(Of(B))],
    classes: &[IntLike, Pointer],
    attrs: &[Needs(key::ELEM_TYPE, TypeAttr), ALIGNMENT],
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
    check: Some(|ir, op| {
        let indices = ir.ints_attr(op, key::RAW_CONSTANT_INDICES);
        let fits = ir.pointer_space(ir.element(ir.operand_type(op, 0))).is_some()
            && indices.iter().filter(|&&index| index == DYNAMIC_INDEX).count() + 1 == ir.operands(op).len();
        require(ir, op, fits, "has operands that do not match its indices", "give it a pointer, and a value for each")
    }),
    ..PLAIN
};

const SCOPE_RULE: AttrRule = May(key::SYNCSCOPE, Text);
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
    ..PLAIN
};

pub(super) const STORE: Definition =
    Definition { operands: &[SAME, POINTER], results: &[], ..LOAD };

#[rustfmt::skip]
pub(super) const ATOMIC_RMW: Definition = Definition {
    operands: &[POINTER, SAME],
    attrs: &[NeedsWord(RmwOperation::KEYWORDS), NeedsWord(Ordering::KEYWORDS), SCOPE_RULE, ALIGNMENT],
    ..LOAD
};

#[rustfmt::skip]
pub(super) const CMPXCHG: Definition = Definition {
    operands: &[POINTER, SAME, SAME],
    results: &[one(Of(C))],
    classes: &[Anything, Pointer, Anything],
    attrs: &[NeedsWord(SUCCESS_ORDERING), NeedsWord(FAILURE_ORDERING), SCOPE_RULE, ALIGNMENT],
    check: Some(|ir, op| {
        let ty = ir.operand_type(op, 1);
        let fits = ir.is_int(ty) || ir.pointer_space(ty).is_some();
        require(ir, op, fits, "needs an integer or a pointer", "bitcast the values to integers")
    }),
    ..PLAIN
};

pub(super) const FENCE: Definition =
    Definition { attrs: &[NeedsWord(Ordering::KEYWORDS), SCOPE_RULE], ..PLAIN };

pub(super) const SWITCH: Definition = control::SWITCH;

pub(super) const NO_BUNDLES: AttrRule = Defaults(key::OP_BUNDLE_SIZES, Ints, "array<i32>");

#[rustfmt::skip]
pub(super) const INLINE_ASM: Definition = Definition {
    operands: &[many(Any)],
    results: &[maybe(Any)],
    attrs: &[
        Needs(key::ASM_STRING, Text), Needs(key::CONSTRAINTS, Text), MayWord(AsmDialect::KEYWORDS),
        Defaults(key::ASM_TAIL_CALL_KIND, AnyAttr, "#llvm.tailcallkind<none>"),
    ],
    ..PLAIN
};
