//! The types and the flags that suit each operation.

use rustc_hash::FxHashSet;
use wavelift_base::{Diagnostic, Result, Span};

use crate::{AtomicOp, BinaryOp, Body, CastOp, Element, Flags, Inst, Module, Op, Ordering};
use crate::{Type, TypeKind, Value};

/// `Err` says what the operation needs.
type Verdict = std::result::Result<(), &'static str>;

fn needs(holds: bool, what: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(what) }
}

/// Checks an instruction or a constant expression by itself.
#[inline(always)]
pub(crate) fn check_operation(
    module: &Module,
    body: &Body,
    inst: &Inst,
    operands: &[Value],
) -> Result<()> {
    let rules = Rules { module, body, result: inst.ty };
    if let Err(needed) = rules.check(inst.op, operands) {
        return Err(rules.invalid(inst, operands, needed));
    }
    if !inst.flags.is_empty() && !rules.allowed_flags(inst.op).contains(inst.flags) {
        return Err(stray_flag(inst, rules.allowed_flags(inst.op)));
    }
    Ok(())
}

#[cold]
fn stray_flag(inst: &Inst, allowed: Flags) -> Box<Diagnostic> {
    let stray = (inst.flags - allowed).iter_names().next();
    let stray = stray.map(|flag| flag.0.to_lowercase()).unwrap_or_default();
    let cause = format!("this `{}` cannot be `{stray}`", inst.op.name());
    Diagnostic::new(inst.span, cause, "remove the flag")
}

/// The type that the indices of an `extractvalue` or an `insertvalue` lead to.
#[inline]
pub(crate) fn indexed_member(
    module: &Module,
    aggregate: Type,
    indices: &[Value],
    span: Span,
) -> Result<Type> {
    member_at(module, aggregate, indices).ok_or_else(|| {
        let cause = format!("`{}` has no such member", module.types.display(aggregate));
        Diagnostic::new(span, cause, "give an index within each struct or array")
    })
}

#[inline]
fn member_at(module: &Module, aggregate: Type, indices: &[Value]) -> Option<Type> {
    let step = |ty, &index| {
        module.types.vector_length(ty).is_none().then_some(())?;
        module.types.member(ty, module.as_int(index)?.try_into().ok()?)
    };
    indices.iter().try_fold(aggregate, step).filter(|_| !indices.is_empty())
}

/// What a scalar, or each element of a vector, is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Int,
    Float,
    Pointer,
    Other,
}

struct Rules<'a> {
    module: &'a Module,
    body: &'a Body,
    result: Type,
}

impl Rules<'_> {
    #[cold]
    fn invalid(&self, inst: &Inst, operands: &[Value], needed: &str) -> Box<Diagnostic> {
        let (name, result) = (inst.op.name(), self.module.types.display(inst.ty));
        let cause = match super::listed(self.module, operands.iter().map(|&it| self.ty(it)).take(8))
        {
            _ if operands.is_empty() => format!("this `{name}` is not valid"),
            types if inst.ty == Type::VOID => format!("this `{name}` of `{types}` is not valid"),
            types => format!("this `{name}` of `{types}` to `{result}` is not valid"),
        };
        Diagnostic::new(inst.span, cause, format!("it needs {needed}"))
    }

    #[inline(always)]
    fn ty(&self, value: Value) -> Type {
        self.module.type_of(self.body, value)
    }

    #[inline]
    fn class(&self, ty: Type) -> Class {
        self.class_of_scalar(self.module.types.scalar(ty))
    }

    #[inline]
    fn class_of_scalar(&self, ty: Type) -> Class {
        match self.module.types.kind(ty) {
            TypeKind::Int(_) => Class::Int,
            TypeKind::Float(_) => Class::Float,
            TypeKind::Pointer(_) => Class::Pointer,
            _ => Class::Other,
        }
    }

    #[inline]
    fn length(&self, ty: Type) -> Option<u32> {
        self.module.types.vector_length(ty)
    }

    #[inline(always)]
    fn is_scalar(&self, value: Value, class: Class) -> bool {
        self.class_of_scalar(self.ty(value)) == class
    }

    #[inline(always)]
    fn are_like_result(&self, first: Value, second: Value) -> bool {
        self.ty(first) == self.result && self.ty(second) == self.result
    }

    /// Whether `booleans` has an `i1` for each element of `ty`.
    fn is_mask_for(&self, booleans: Type, ty: Type) -> bool {
        self.module.types.scalar(booleans) == Type::I1 && self.length(booleans) == self.length(ty)
    }

    #[inline(always)]
    fn check(&self, op: Op, operands: &[Value]) -> Verdict {
        let result = self.result;
        match (op, operands) {
            (Op::Binary(op), &[left, right]) => {
                self.arithmetic(left, right, if op.is_float() { Class::Float } else { Class::Int })
            }
            (Op::FNeg, &[value]) => self.arithmetic(value, value, Class::Float),
            (Op::Cast(op), &[value]) => self.cast(op, self.ty(value)),
            (Op::ICmp(_) | Op::FCmp(_), &[left, right]) => self.comparison(op, left, right),
            (Op::Select, &[condition, first, second]) => {
                let condition = self.ty(condition);
                let suits = condition == Type::I1 || self.is_mask_for(condition, result);
                needs(suits, "an `i1` as its condition, or one for each element")?;
                needs(self.are_like_result(first, second), "two choices of one type")
            }
            (Op::Freeze, &[value]) => needs(self.ty(value) == result, "a value of its own type"),
            (Op::Phi, _) => {
                let (pairs, rest) = operands.as_chunks();
                let suits =
                    |&[value, block]: &[Value; 2]| self.ty(value) == result && is_block(block);
                needs(rest.is_empty() && pairs.iter().all(suits), "values of its type, with blocks")
            }
            (Op::ExtractElement, &[vector, index]) => self.element(self.ty(vector), result, index),
            (Op::InsertElement, &[vector, element, index]) if self.ty(vector) == result => {
                self.element(result, self.ty(element), index)
            }
            (Op::ShuffleVector, &[left, right, mask]) => self.shuffle(left, right, mask),
            (Op::ExtractValue, &[aggregate, ref indices @ ..]) => {
                self.member(self.ty(aggregate), result, indices)
            }
            (Op::InsertValue, &[aggregate, member, ref indices @ ..])
                if self.ty(aggregate) == result =>
            {
                self.member(result, self.ty(member), indices)
            }
            (Op::GetElementPtr { element }, &[base, ref indices @ ..]) => {
                self.address(element, base, indices)
            }
            (Op::Alloca { element, .. }, &[count]) => {
                needs(self.module.types.is_sized(element), "a type with a size")?;
                needs(self.is_scalar(count, Class::Int), "an integer as its count")?;
                needs(self.class(result) == Class::Pointer, "a pointer as its result")
            }
            (Op::Load { .. } | Op::Store { .. } | Op::AtomicRmw { .. }, _) => {
                self.memory(op, operands)
            }
            (Op::CmpXchg { .. } | Op::Fence(_), _) => self.memory(op, operands),
            (Op::Call(_), &[callee, ref rest @ ..]) => {
                needs(self.is_scalar(callee, Class::Pointer), "a pointer as its callee")?;
                needs(!rest.iter().any(|&it| is_block(it)), "values as its arguments")
            }
            _ => self.terminator(op, operands),
        }
    }

    #[inline(always)]
    fn arithmetic(&self, left: Value, right: Value, class: Class) -> Verdict {
        let what = if class == Class::Int { "integers of one type" } else { "floats of one type" };
        needs(self.class(self.result) == class && self.are_like_result(left, right), what)
    }

    fn comparison(&self, op: Op, left: Value, right: Value) -> Verdict {
        let (ty, class) = (self.ty(left), self.class(self.ty(left)));
        needs(ty == self.ty(right) && self.is_mask_for(self.result, ty), "values of one type")?;
        match op {
            Op::FCmp(_) => needs(class == Class::Float, "floats"),
            _ => needs(matches!(class, Class::Int | Class::Pointer), "integers or pointers"),
        }
    }

    fn cast(&self, op: CastOp, from: Type) -> Verdict {
        use Class::{Float, Int, Other, Pointer};
        let (types, to) = (&self.module.types, self.result);
        let classes = (self.class(from), self.class(to));
        if op == CastOp::Bitcast {
            return match classes {
                (Other, _) | (_, Other) => Err("scalars or vectors"),
                (Pointer, _) | (_, Pointer) => needs(
                    types.scalar(from) == types.scalar(to) && types.bits(from) == types.bits(to),
                    "as many pointers on both sides, of one address space",
                ),
                _ => needs(types.bits(from) == types.bits(to), "types of one size"),
            };
        }
        needs(self.length(from) == self.length(to), "as many elements on both sides")?;
        let (narrows, widens) =
            (types.bits(from) > types.bits(to), types.bits(from) < types.bits(to));
        match op {
            CastOp::Trunc => {
                needs(classes == (Int, Int) && narrows, "an integer, and a narrower one")
            }
            CastOp::ZExt | CastOp::SExt => {
                needs(classes == (Int, Int) && widens, "an integer, and a wider one")
            }
            CastOp::FpTrunc => {
                needs(classes == (Float, Float) && narrows, "a float, and a narrower one")
            }
            CastOp::FpExt => needs(classes == (Float, Float) && widens, "a float, and a wider one"),
            CastOp::FpToUi | CastOp::FpToSi => {
                needs(classes == (Float, Int), "a float, and an integer")
            }
            CastOp::UiToFp | CastOp::SiToFp => {
                needs(classes == (Int, Float), "an integer, and a float")
            }
            CastOp::PtrToInt | CastOp::PtrToAddr => {
                needs(classes == (Pointer, Int), "a pointer, and an integer")
            }
            CastOp::IntToPtr => needs(classes == (Int, Pointer), "an integer, and a pointer"),
            CastOp::AddrSpaceCast | CastOp::Bitcast => {
                needs(classes == (Pointer, Pointer) && from != to, "pointers of two address spaces")
            }
        }
    }

    #[inline(always)]
    fn element(&self, vector: Type, element: Type, index: Value) -> Verdict {
        let suits = vector != element && self.module.types.scalar(vector) == element;
        needs(suits, "a vector, and the type of its elements")?;
        needs(self.is_scalar(index, Class::Int), "an integer as its index")
    }

    #[inline]
    fn member(&self, aggregate: Type, member: Type, indices: &[Value]) -> Verdict {
        let suits = member_at(self.module, aggregate, indices) == Some(member);
        needs(suits, "the indices of a member of a struct or an array, and that member's type")
    }

    fn shuffle(&self, left: Value, right: Value, mask: Value) -> Verdict {
        let (types, ty) = (&self.module.types, self.ty(left));
        let same = ty == self.ty(right) && types.scalar(ty) == types.scalar(self.result);
        let available = self.length(ty).filter(|_| same).ok_or("two vectors of one type")?;
        let chosen = self.length(self.ty(mask)).filter(|&it| Some(it) == self.length(self.result));
        let chosen = chosen.filter(|_| types.scalar(self.ty(mask)) == Type::I32);
        let chosen = chosen.ok_or("a vector of `i32` as its mask")?;
        // A mask that is written as one word has one value, however long it is.
        let is_listed =
            matches!(self.module.as_constant(mask), Some(crate::Constant::Aggregate(_)));
        let is_within = |index| match self.module.element(mask, index as usize) {
            Some(Element::Int(source)) => source < 2 * u128::from(available),
            element => element.is_some(),
        };
        let checked = if is_listed { chosen } else { 1 };
        needs((0..checked).all(is_within), "a constant mask that picks from its two vectors")
    }

    fn address(&self, element: Type, base: Value, indices: &[Value]) -> Verdict {
        let (types, result) = (&self.module.types, self.result);
        let is_based = types.scalar(self.ty(base)) == types.scalar(result);
        needs(is_based && self.class(result) == Class::Pointer, "a pointer as its base")?;
        needs(types.is_sized(element), "a type with a size")?;
        let mut lengths = indices.iter().chain([&base]).filter_map(|&it| self.length(self.ty(it)));
        needs(lengths.all(|it| Some(it) == self.length(result)), "vectors of one length")?;
        needs(
            indices.iter().all(|&it| self.class(self.ty(it)) == Class::Int),
            "integers as its indices",
        )?;
        let step = |ty, &index: &Value| match *types.kind(ty) {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => Ok(element),
            TypeKind::Struct { .. } => (self.field_number(index))
                .and_then(|field| types.member(ty, field))
                .ok_or("the number of a field, as a constant `i32`, for each struct"),
            _ => Err("no more indices than its type has levels"),
        };
        indices.iter().skip(1).try_fold(element, step).map(drop)
    }

    /// A constant `i32`, or a vector of one such throughout.
    fn field_number(&self, index: Value) -> Option<u64> {
        let Element::Int(field) = self.module.element(index, 0)? else { return None };
        let is_uniform = match self.module.as_constant(index)? {
            crate::Constant::Aggregate(members) => members.iter().all(|&it| it == members[0]),
            _ => true,
        };
        (is_uniform && self.module.types.scalar(self.ty(index)) == Type::I32)
            .then_some(field as u64)
    }

    fn memory(&self, op: Op, operands: &[Value]) -> Verdict {
        use Ordering::{AcqRel, Acquire, Monotonic, Release, Unordered};
        let (pointer, ty, atomic, forbidden): (_, _, _, &[Ordering]) = match (op, operands) {
            (Op::Load { atomic, .. }, &[pointer]) => {
                (pointer, self.result, atomic, &[Release, AcqRel])
            }
            (Op::Store { atomic, .. }, &[value, pointer]) => {
                (pointer, self.ty(value), atomic, &[Acquire, AcqRel])
            }
            (Op::AtomicRmw { op, atomic, .. }, &[pointer, value])
                if self.ty(value) == self.result =>
            {
                self.atomic_operand(op, value)?;
                (pointer, self.result, Some(atomic), &[Unordered])
            }
            (Op::CmpXchg { atomic, failure, .. }, &[pointer, expected, new]) => {
                let is_word =
                    self.is_scalar(new, Class::Int) || self.is_scalar(new, Class::Pointer);
                needs(
                    is_word && self.ty(expected) == self.ty(new),
                    "integers or pointers of one type",
                )?;
                let suits = !matches!(failure, Unordered | Release | AcqRel);
                needs(suits, "`monotonic`, `acquire` or `seq_cst` as its ordering on failure")?;
                (pointer, self.ty(new), Some(atomic), &[Unordered])
            }
            (Op::Fence(atomic), []) => {
                let orders = !matches!(atomic.ordering, Unordered | Monotonic);
                return needs(orders, "`acquire`, `release`, `acq_rel` or `seq_cst`");
            }
            _ => return Err("other operands"),
        };
        needs(self.is_scalar(pointer, Class::Pointer), "a pointer as its address")?;
        needs(self.module.types.is_sized(ty), "a type with a size")?;
        let Some(atomic) = atomic else { return Ok(()) };
        needs(!forbidden.contains(&atomic.ordering), "another ordering")?;
        let bits = self.module.types.bits(ty);
        let suits = self.class(ty) != Class::Other && bits >= 8 && bits.is_power_of_two();
        needs(suits, "a scalar or a vector whose size in bytes is a power of two")
    }

    fn atomic_operand(&self, op: AtomicOp, value: Value) -> Verdict {
        match op {
            AtomicOp::Xchg => Ok(()),
            _ if op.is_float() => needs(self.class(self.ty(value)) == Class::Float, "floats"),
            _ => needs(self.is_scalar(value, Class::Int), "an integer"),
        }
    }

    fn terminator(&self, op: Op, operands: &[Value]) -> Verdict {
        match (op, operands) {
            (Op::Unreachable | Op::Ret, []) => Ok(()),
            (Op::Ret, &[value]) => needs(!is_block(value), "a value"),
            (Op::Br, &[target]) => needs(is_block(target), "a block"),
            (Op::CondBr, &[condition, yes, no]) => {
                let suits = self.ty(condition) == Type::I1 && is_block(yes) && is_block(no);
                needs(suits, "an `i1` and two blocks")
            }
            (Op::Switch, &[value, default, ref cases @ ..]) => {
                let suits = self.is_scalar(value, Class::Int) && is_block(default);
                needs(suits && cases.len() % 2 == 0, "an integer, and a block for each case")?;
                let mut seen = FxHashSet::default();
                cases.as_chunks().0.iter().try_for_each(|&[case, target]| {
                    let suits =
                        self.module.as_int(case).is_some() && self.ty(case) == self.ty(value);
                    needs(suits && is_block(target), "constants of its value's type as its cases")?;
                    needs(seen.insert(case), "cases that differ")
                })
            }
            _ => Err("other operands"),
        }
    }

    fn allowed_flags(&self, op: Op) -> Flags {
        use BinaryOp::{AShr, Add, LShr, Mul, Or, SDiv, Shl, Sub, UDiv};
        match op {
            Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(CastOp::Trunc) => Flags::NUW | Flags::NSW,
            Op::Binary(UDiv | SDiv | LShr | AShr) => Flags::EXACT,
            Op::Binary(Or) => Flags::DISJOINT,
            Op::Cast(CastOp::ZExt) => Flags::NNEG,
            Op::Cast(CastOp::UiToFp) => Flags::NNEG | Flags::FAST,
            Op::Cast(CastOp::FpTrunc | CastOp::FpExt | CastOp::SiToFp) | Op::FNeg | Op::FCmp(_) => {
                Flags::FAST
            }
            Op::Binary(op) if op.is_float() => Flags::FAST,
            Op::Select | Op::Phi | Op::Call(_)
                if matches!(self.class(self.result), Class::Float | Class::Other) =>
            {
                Flags::FAST
            }
            Op::ICmp(_) => Flags::SAMESIGN,
            Op::GetElementPtr { .. } => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
            Op::Load { .. } | Op::Store { .. } | Op::AtomicRmw { .. } => Flags::VOLATILE,
            Op::CmpXchg { .. } => Flags::VOLATILE | Flags::WEAK,
            _ => Flags::empty(),
        }
    }
}

fn is_block(value: Value) -> bool {
    value.as_block().is_some()
}
