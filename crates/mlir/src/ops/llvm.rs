//! The instructions of the `llvm` dialect.

use super::control;
use super::definition::prelude::*;
use super::llvm_keywords::*;
use super::llvm_memory::*;
use super::{AttrRule, arith};
use crate::LlvmType;

const SAME: Group = one(Of(A));
pub(super) const FASTMATH_RULE: AttrRule =
    May(key::FASTMATH_FLAGS, FlagSet("llvm.fastmath", FASTMATH_WORDS));
const OVERFLOW_RULE: AttrRule = Defaults(key::OVERFLOW_FLAGS, FlagBits(2), "0 : i32");
const ALIGNMENT: AttrRule = May(key::ALIGNMENT, PowerOfTwo(Type::I64));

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
pub(super) const BITCAST: Definition = Definition { check: Some(check_bitcast), ..CAST };
pub(super) const ZEXT: Definition = arith::EXTEND_INT;
pub(super) const UITOFP: Definition = arith::INT_TO_FLOAT;
pub(super) const FPEXT: Definition =
    Definition { classes: &[FloatLike, FloatLike], ..arith::EXTEND_INT };
pub(super) const FPTRUNC: Definition = Definition { check: arith::TRUNCATE_INT.check, ..FPEXT };

pub(super) const TRUNC: Definition = Definition { attrs: &[OVERFLOW_RULE], ..arith::TRUNCATE_INT };

fn check_bitcast(ir: &Ir, op: Op) -> Result<()> {
    let [from, to] = [ir.operand_type(op, 0), ir.result_type(op)];
    let is_aggregate = |ty| ir.llvm_type(ty).is_some() && ir.pointer_space(ty).is_none();
    let cause = "cannot cast a struct or an array";
    require(ir, op, !is_aggregate(from) && !is_aggregate(to), cause, "cast its members")?;
    let pointers = |ty| ir.pointer_space(ir.element(ty)).map(|space| (space, ir.is_vector(ty)));
    let remedy = "use `llvm.ptrtoint`, `llvm.inttoptr` or `llvm.addrspacecast`";
    require(ir, op, pointers(from) == pointers(to), "changes a pointer", remedy)
}

/// `poison`, `undef` and `zero`.
pub(super) const NULLARY: Definition =
    Definition { results: &[SAME], classes: &[Anything], ..PLAIN };

pub(super) const CONSTANT: Definition =
    Definition { attrs: &[Needs(key::VALUE, AnyAttr)], check: Some(check_constant), ..NULLARY };

/// An integer may be given in another width, and a float as an integer of its own.
fn check_constant(ir: &Ir, op: Op) -> Result<()> {
    let (ty, value) = (ir.result_type(op), ir.attr(op, key::VALUE).map(|it| ir.attr_kind(it)));
    let holds = |given: Type, wanted: Type| match ir.is_float(given) {
        true => given == wanted || ir.is_int(wanted) && ir.bit_width(given) == ir.bit_width(wanted),
        false => ir.is_int(wanted),
    };
    let (mut scalar, mut count) = (ty, Some(1i64));
    while let Some(&LlvmType::Array(length, element)) = ir.llvm_type(scalar) {
        (scalar, count) = (element, count.and_then(|count| count.checked_mul(length.into())));
    }
    let count = count.zip(ir.element_count(scalar)).and_then(|(rows, row)| rows.checked_mul(row));
    let fits = match value {
        Some(
            &(AttrKind::Int(_, given) | AttrKind::WideInt(_, given) | AttrKind::Float(_, given)),
        ) => holds(given, ty),
        Some(&AttrKind::Dense(_, given)) => {
            ir.element(scalar) != ty
                && ir.element_count(given) == count
                && holds(ir.element(given), ir.element(scalar))
        }
        Some(AttrKind::Unit | AttrKind::Type(_)) => false,
        _ => true,
    };
    require(ir, op, fits, "has a value that does not fit its type", "give both the same type")
}

pub(super) const EXTRACT_ELEMENT: Definition = Definition {
    operands: &[SAME, one(Of(B))],
    results: &[one(ElementOf(A))],
    classes: &[Vector, IntScalar],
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
    attrs: &[Needs(key::MASK, INTS32)],
    ..super::vector::SHUFFLE
};

pub(super) const EXTRACT_VALUE: Definition = Definition {
    operands: &[SAME],
    results: &[one(Of(B))],
    classes: &[Anything, Anything],
    attrs: &[Needs(key::POSITION, INTS64)],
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
    classes: &[IntScalar, Pointer],
    attrs: &[Needs(key::ELEM_TYPE, TypeAttr), ALIGNMENT],
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const GEP: Definition = Definition {
    operands: &[SAME, many(Any)],
    results: &[one(Of(B))],
    classes: &[PointerLike, PointerLike],
    attrs: &[
        Needs(key::ELEM_TYPE, TypeAttr), Needs(key::RAW_CONSTANT_INDICES, INTS32),
        Defaults(key::NO_WRAP_FLAGS, INT32, "0 : i32"),
    ],
    check: Some(check_address),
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
    check: Some(|ir, op| check_access(ir, op, ir.result_type(op), Ordering::Acquire)),
    ..PLAIN
};

pub(super) const STORE: Definition = Definition {
    operands: &[SAME, POINTER],
    results: &[],
    check: Some(|ir, op| check_access(ir, op, ir.operand_type(op, 0), Ordering::Release)),
    ..LOAD
};

#[rustfmt::skip]
pub(super) const ATOMIC_RMW: Definition = Definition {
    operands: &[POINTER, SAME],
    attrs: &[NeedsWord(RmwOperation::KEYWORDS), NeedsWord(Ordering::KEYWORDS), SCOPE_RULE, ALIGNMENT],
    check: Some(check_update),
    ..LOAD
};

#[rustfmt::skip]
pub(super) const CMPXCHG: Definition = Definition {
    operands: &[POINTER, SAME, SAME],
    results: &[one(Of(C))],
    classes: &[Anything, Pointer, Anything],
    attrs: &[NeedsWord(SUCCESS_ORDERING), NeedsWord(FAILURE_ORDERING), SCOPE_RULE, ALIGNMENT],
    check: Some(check_exchange),
    ..PLAIN
};

pub(super) const FENCE: Definition = Definition {
    attrs: &[NeedsWord(Ordering::KEYWORDS), SCOPE_RULE],
    check: Some(check_fence),
    ..PLAIN
};

pub(super) const SWITCH: Definition = control::SWITCH;

pub(super) const NO_BUNDLES: AttrRule = Defaults(key::OP_BUNDLE_SIZES, INTS32, "array<i32>");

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
