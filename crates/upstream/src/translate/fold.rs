//! Operations on constants. LLVM's builder folds them, and a global's initialiser must be folded.
//! What is not folded here stays an instruction, which means the same.

use std::cmp::Ordering;

use wavelift_mlir::ops::{DYNAMIC_INDEX, IntPredicate};
use wavelift_mlir::{LlvmType, Op, OpKind, Type, key};

use super::Translator;
use super::constants::{Constant, member_count, member_type, wrapped};

/// The bits of `inbounds` and of `nuw`.
const IN_BOUNDS: i64 = 3;
const NO_UNSIGNED_WRAP: i64 = 4;

/// Each fold copies a whole aggregate.
const MOST_FOLDED: usize = 1 << 20;

impl Translator<'_> {
    /// The value of an operation whose operands are all constant.
    pub(super) fn folded(&self, op: Op) -> Option<Constant> {
        use OpKind::*;
        let ir = self.ir;
        let args: Vec<&Constant> =
            ir.operands(op).iter().map(|value| self.constants.get(value)).collect::<Option<_>>()?;
        let ty = ir.result_types(op).next().filter(|_| !args.is_empty())?;
        let (first, position) = (ir.operand_type(op, 0), ir.ints_attr(op, key::POSITION));
        match ir.kind(op) {
            LlvmExtractvalue => {
                position.iter().try_fold(args[0].clone(), |whole, &at| whole.member(at as usize))
            }
            LlvmInsertvalue => self.inserted(args[0], ty, position, args[1]),
            LlvmExtractelement => args[0].member(
                usize::try_from(args[1].bits()?)
                    .ok()
                    .filter(|&at| Some(at) < member_count(ir, first))?,
            ),
            LlvmInsertelement => self.inserted(args[0], ty, &[args[2].bits()?], args[1]),
            LlvmShufflevector => {
                let length = member_count(ir, first)?;
                let pick = |&at: &i64| {
                    usize::try_from(at)
                        .map_or(Some(Constant::Poison), |at| args[at / length].member(at % length))
                };
                ir.ints_attr(op, key::MASK)
                    .iter()
                    .map(pick)
                    .collect::<Option<_>>()
                    .map(Constant::of_members)
            }
            LlvmSelect if first == Type::I1 => {
                Some(args[if args[0].bits()? != 0 { 1 } else { 2 }].clone())
            }
            LlvmGetelementptr => self.advanced(op, &args),
            _ if ir.is_vector(ty) => {
                let count =
                    member_count(ir, ty).filter(|&count| Some(count) == member_count(ir, first))?;
                self.budget.take_members(Some(count).filter(|&count| count <= MOST_FOLDED)?)?;
                let lane = |at| {
                    self.scalar(
                        op,
                        &args
                            .iter()
                            .map(|arg| arg.member(at)?.bits())
                            .collect::<Option<Vec<_>>>()?,
                    )
                };
                (0..count).map(lane).collect::<Option<_>>().map(Constant::of_members)
            }
            _ if ir.is_vector(first) => None,
            _ => self.scalar(op, &args.iter().map(|arg| arg.bits()).collect::<Option<Vec<_>>>()?),
        }
    }

    fn inserted(
        &self,
        whole: &Constant,
        ty: Type,
        position: &[i64],
        part: &Constant,
    ) -> Option<Constant> {
        let Some((&at, inner)) = position.split_first() else { return Some(part.clone()) };
        let count = member_count(self.ir, ty).filter(|&count| count <= MOST_FOLDED)?;
        let members = (0..self.budget.take_members(count)?).map(|at| whole.member(at));
        let mut members: Vec<_> = members.collect::<Option<_>>()?;
        let member = members.get_mut(usize::try_from(at).ok()?)?;
        *member = self.inserted(member, member_type(self.ir, ty, at as usize), inner, part)?;
        Some(Constant::of_members(members))
    }

    /// An address in a global, as a count of bytes.
    fn advanced(&self, op: Op, args: &[&Constant]) -> Option<Constant> {
        let (ir, layout) = (self.ir, &self.layout);
        let &Constant::Address { symbol, offset: start, flags: earlier } = args[0] else {
            return None;
        };
        let space = ir.pointer_space(ir.result_type(op))?;
        let (mut operands, mut offset, mut ty) =
            (args[1..].iter(), start, ir.type_attr(op, key::ELEM_TYPE)?);
        for (depth, &index) in ir.ints_attr(op, key::RAW_CONSTANT_INDICES).iter().enumerate() {
            let index = if index == DYNAMIC_INDEX { operands.next()?.bits()? } else { index };
            offset = offset.checked_add(match ir.llvm_type(ty) {
                Some(LlvmType::Struct { fields, is_packed, .. }) if depth > 0 => {
                    ty = *fields.get(usize::try_from(index).ok()?)?;
                    layout.field_offset(ir, fields, *is_packed, index as usize) as i64
                }
                _ => {
                    ty = if depth > 0 { member_type(ir, ty, 0) } else { ty };
                    index.checked_mul(layout.stride(ir, ty) as i64)?
                }
            })?;
        }
        let own = ir.int_attr(op, key::NO_WRAP_FLAGS).unwrap_or(0);
        let mut flags = if start == 0 { own } else { own & earlier };
        // What lies within the global cannot wrap.
        let size = ir.type_attr(symbol, key::GLOBAL_TYPE).filter(|ty| self.types.contains_key(ty));
        let is_inside = size.is_some_and(|ty| (0..=layout.stride(ir, ty) as i64).contains(&offset));
        if is_inside || flags & IN_BOUNDS == IN_BOUNDS && offset >= 0 {
            flags = IN_BOUNDS | NO_UNSIGNED_WRAP;
        }
        Some(Constant::Address {
            symbol,
            offset: wrapped(offset, layout.index_bits(space) as u32),
            flags,
        })
    }

    /// One lane of arithmetic, unless its result is poison or NaN, or has more than 64 bits.
    fn scalar(&self, op: Op, args: &[i64]) -> Option<Constant> {
        use OpKind::*;
        let ir = self.ir;
        let (from, to) = (ir.element(ir.operand_type(op, 0)), ir.element(ir.result_type(op)));
        let [width, result_width] =
            [from, to].map(|ty| ir.bit_width(ty).filter(|bits| (1..=64).contains(bits)));
        let (width, result_width) = (width?, result_width?);
        let unsigned = |bits: i64| bits as u64 & u64::MAX >> (64 - width);
        let (a, b) = (args[0], args.get(1).copied().unwrap_or(0));
        let count = Some(unsigned(b)).filter(|&count| count < width.into());
        let real = |bits: i64| match from {
            Type::F32 => Some(f64::from(f32::from_bits(bits as u32))),
            Type::F64 => Some(f64::from_bits(bits as u64)),
            _ => None,
        };
        // A double has bits enough that rounding twice does no harm to these operations.
        let rounded = |value: f64| match to {
            _ if value.is_nan() => None,
            Type::F32 => Some(i64::from((value as f32).to_bits())),
            Type::F64 => Some(value.to_bits() as i64),
            _ => None,
        };
        let bits = match ir.kind(op) {
            LlvmAdd => a.wrapping_add(b),
            LlvmSub => a.wrapping_sub(b),
            LlvmMul => a.wrapping_mul(b),
            LlvmSdiv => a.checked_div(b)?,
            LlvmSrem => a.checked_rem(b)?,
            LlvmUdiv => unsigned(a).checked_div(unsigned(b))? as i64,
            LlvmUrem => unsigned(a).checked_rem(unsigned(b))? as i64,
            LlvmAnd => a & b,
            LlvmOr => a | b,
            LlvmXor => a ^ b,
            LlvmShl => a << count?,
            LlvmAshr => a >> count?,
            LlvmLshr => (unsigned(a) >> count?) as i64,
            LlvmSext | LlvmTrunc => a,
            LlvmZext | LlvmBitcast => unsigned(a) as i64,
            LlvmIcmp => holds(ir.word_attr(op)?, a.cmp(&b), unsigned(a).cmp(&unsigned(b))).into(),
            LlvmSelect => {
                if a != 0 {
                    b
                } else {
                    args[2]
                }
            }
            LlvmFneg => a ^ 1 << (width - 1),
            LlvmFadd => rounded(real(a)? + real(b)?)?,
            LlvmFsub => rounded(real(a)? - real(b)?)?,
            LlvmFmul => rounded(real(a)? * real(b)?)?,
            LlvmFdiv => rounded(real(a)? / real(b)?)?,
            LlvmFpext | LlvmFptrunc => rounded(real(a)?)?,
            LlvmSitofp => rounded(i32::try_from(a).ok()?.into())?,
            LlvmUitofp => rounded(u32::try_from(unsigned(a)).ok()?.into())?,
            _ => return None,
        };
        Some(Constant::scalar(if ir.is_float(to) { bits } else { wrapped(bits, result_width) }))
    }
}

fn holds(predicate: IntPredicate, signed: Ordering, unsigned: Ordering) -> bool {
    use IntPredicate::*;
    let ordering = if matches!(predicate, Ult | Ule | Ugt | Uge) { unsigned } else { signed };
    match predicate {
        Eq => ordering.is_eq(),
        Ne => ordering.is_ne(),
        Slt | Ult => ordering.is_lt(),
        Sle | Ule => ordering.is_le(),
        Sgt | Ugt => ordering.is_gt(),
        Sge | Uge => ordering.is_ge(),
    }
}
