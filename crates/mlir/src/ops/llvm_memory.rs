//! The rules of the `llvm` dialect's addresses, accesses and atomics.

use super::definition::prelude::*;
use super::llvm::{DYNAMIC_INDEX, member_at};
use super::llvm_keywords::*;
use crate::LlvmType;

pub(super) fn check_address(ir: &Ir, op: Op) -> Result<()> {
    let indices = ir.ints_attr(op, key::RAW_CONSTANT_INDICES);
    let dynamic = indices.iter().filter(|&&index| index == DYNAMIC_INDEX).count();
    let fits = dynamic + 1 == ir.operands(op).len()
        && ir.operand_types(op).skip(1).all(|ty| ir.is_int(ir.element(ty)));
    let cause = "has operands that do not match its indices";
    require(ir, op, fits, cause, "give it a pointer, and an integer for each")?;
    let step = |ty, &index: &i64| match (ir.llvm_type(ty), ir.is_vector(ty)) {
        (Some(&LlvmType::Array(_, element)), _) => Some(element),
        (_, true) => Some(ir.element(ty)),
        _ => member_at(ir, ty, &[index]),
    };
    let whole = ir.type_attr(op, key::ELEM_TYPE);
    let fits = whole.and_then(|whole| indices.iter().skip(1).try_fold(whole, step)).is_some();
    let remedy = "index only arrays, vectors and structs, and name a struct's member by a constant";
    require(ir, op, fits, "has an index that does not fit its type", remedy)?;
    let flags = ir.int_attr(op, key::NO_WRAP_FLAGS).unwrap_or(0);
    let fits = (0..8).contains(&flags) && flags & 3 != 1;
    require(ir, op, fits, "has a wrong `noWrapFlags`", "use `inbounds`, `nusw` or `nuw`")
}

/// An integer or a float of a size that memory has, or a pointer.
fn can_be_atomic(ir: &Ir, ty: Type) -> bool {
    let fits = |bits: u32| bits >= 8 && bits.is_power_of_two();
    ir.bit_width(ty).is_some_and(fits) || ir.pointer_space(ty).is_some()
}

fn check_ordering(ir: &Ir, op: Op, keywords: &Keywords, allowed: &[Ordering]) -> Result<()> {
    if ir.word_attr_in(op, keywords).is_none_or(|ordering| allowed.contains(&ordering)) {
        return Ok(());
    }
    let words: Vec<&str> = allowed.iter().map(|ordering| ordering.word()).collect();
    let cause = format!("has a wrong attribute `{}`", ir.text(keywords.key));
    fail(ir, op, &cause, &format!("use one of {}", words.join(", ")))
}

const UPDATING: &[Ordering] = &[
    Ordering::Monotonic,
    Ordering::Acquire,
    Ordering::Release,
    Ordering::AcqRel,
    Ordering::SeqCst,
];

/// `one_way` is the one of acquire and release that the access can have.
pub(super) fn check_access(ir: &Ir, op: Op, ty: Type, one_way: Ordering) -> Result<()> {
    use Ordering::*;
    if ir.word_attr(op).is_none_or(|ordering: Ordering| ordering == NotAtomic) {
        let cause = "has a `syncscope`, but is not atomic";
        return require(ir, op, !ir.has_attr(op, key::SYNCSCOPE), cause, "give it an ordering");
    }
    let remedy = "use an integer or a float of 8, 16, 32 or 64 bits, or a pointer";
    require(ir, op, can_be_atomic(ir, ty), "cannot be atomic for this type", remedy)?;
    check_ordering(ir, op, Ordering::KEYWORDS, &[Unordered, Monotonic, one_way, SeqCst])?;
    require(ir, op, ir.has_attr(op, key::ALIGNMENT), "is atomic, but has no `alignment`", "add one")
}

pub(super) fn check_update(ir: &Ir, op: Op) -> Result<()> {
    use RmwOperation::*;
    let ty = ir.result_type(op);
    let (fits, remedy) = match ir.word_attr(op) {
        Some(FAdd | FSub | FMax | FMin | FMaximum | FMinimum | FMaximumNum | FMinimumNum) => {
            (ir.is_float(ir.element(ty)), "use a float or a vector of them")
        }
        Some(Xchg) => (can_be_atomic(ir, ty), "use a scalar of 8, 16, 32 or 64 bits"),
        _ => (
            [Type::I8, Type::I16, Type::I32, Type::I64].contains(&ty),
            "use an integer of 8, 16, 32 or 64 bits",
        ),
    };
    require(ir, op, fits, "has an operation that does not fit its type", remedy)?;
    check_ordering(ir, op, Ordering::KEYWORDS, UPDATING)
}

pub(super) fn check_exchange(ir: &Ir, op: Op) -> Result<()> {
    use Ordering::*;
    let ty = ir.operand_type(op, 1);
    let fits = can_be_atomic(ir, ty) && !ir.is_float(ty);
    let remedy = "bitcast the values to integers of 8, 16, 32 or 64 bits";
    require(ir, op, fits, "needs an integer or a pointer", remedy)?;
    let pair = LlvmType::Struct { name: None, is_packed: false, fields: [ty, Type::I1].into() };
    if ir.llvm_type(ir.result_type(op)) != Some(&pair) {
        return wrong_result(ir, op, &format!("!llvm.struct<({}, i1)>", ir.show_type(ty)));
    }
    check_ordering(ir, op, SUCCESS_ORDERING, UPDATING)?;
    check_ordering(ir, op, FAILURE_ORDERING, &[Monotonic, Acquire, SeqCst])
}

pub(super) fn check_fence(ir: &Ir, op: Op) -> Result<()> {
    check_ordering(ir, op, Ordering::KEYWORDS, &UPDATING[1..])
}
