//! Operations on constants. LLVM's builder folds them, and a global's initialiser must be folded.
//! What is not folded here stays an instruction, which means the same.

use std::cmp::Ordering;

use wavelift_llvm::{
    BinaryOp, CastOp, Constant, Flags, Inst, IntPredicate, Op, Type, TypeKind, Value,
};

use super::Translator;

/// Each fold copies a whole aggregate.
const MOST_FOLDED: usize = 1 << 20;

impl Translator<'_> {
    /// The value of an instruction whose operands are all constant.
    pub(super) fn folded(&mut self, inst: Inst, args: &[Value]) -> Option<Value> {
        let first = self.constant_type(*args.first()?)?;
        args.iter().all(|arg| arg.as_constant().is_some()).then_some(())?;
        let types = &self.module.types;
        match inst.op {
            Op::ExtractValue | Op::ExtractElement => args[1..]
                .iter()
                .try_fold(args[0], |whole, &at| self.member(whole, self.position(at)?)),
            Op::InsertValue | Op::InsertElement => self.inserted(args[0], &args[2..], args[1]),
            Op::ShuffleVector => {
                let length = self.member_count(first)?;
                self.each_folded(inst.ty, |this, lane| {
                    let pick = this.member(args[2], lane)?;
                    match this.position(pick) {
                        Some(at) => this.member(*args[..2].get(at / length)?, at % length),
                        None => Some(
                            this.module.intern(this.module.types.scalar(first), Constant::Poison),
                        ),
                    }
                })
            }
            Op::Select if first == Type::I1 => {
                Some(args[if self.bits(args[0])? != 0 { 1 } else { 2 }])
            }
            Op::GetElementPtr { element } => self.advanced(inst, element, args),
            Op::Cast(CastOp::AddrSpaceCast | CastOp::IntToPtr | CastOp::PtrToInt) => {
                // A chain of these would nest without bound.
                let inner = self.module.as_constant(args[0])?;
                let is_flat = !matches!(
                    inner,
                    Constant::Expression { op: Op::Cast(_), .. } | Constant::Aggregate(_)
                );
                let expression =
                    Constant::Expression { op: inst.op, flags: inst.flags, operands: args.into() };
                is_flat.then(|| self.module.intern(inst.ty, expression))
            }
            _ if types.vector_length(first) != types.vector_length(inst.ty) => None,
            _ if types.vector_length(first).is_some() => {
                let element = types.scalar(inst.ty);
                self.each_folded(inst.ty, |this, lane| {
                    let lanes: Option<Vec<_>> =
                        args.iter().map(|&arg| this.member(arg, lane)).collect();
                    this.lane(inst.op, element, &lanes?)
                })
            }
            _ => self.lane(inst.op, inst.ty, args),
        }
    }

    fn position(&self, index: Value) -> Option<usize> {
        self.module.as_int(index)?.try_into().ok()
    }

    fn each_folded(
        &mut self,
        ty: Type,
        mut member: impl FnMut(&mut Self, usize) -> Option<Value>,
    ) -> Option<Value> {
        let count = self.member_count(ty).filter(|&count| count <= MOST_FOLDED)?;
        self.room.take(count)?;
        let members = (0..count).map(|position| member(self, position)).collect::<Option<_>>()?;
        Some(self.aggregate(ty, members))
    }

    fn inserted(&mut self, whole: Value, path: &[Value], part: Value) -> Option<Value> {
        let Some((&at, inner)) = path.split_first() else { return Some(part) };
        let at = self.position(at)?;
        let old = self.member(whole, at)?;
        let new = self.inserted(old, inner, part)?;
        self.each_folded(self.constant_type(whole)?, |this, position| {
            if position == at { Some(new) } else { this.member(whole, position) }
        })
    }

    /// An address in a global, as a count of bytes.
    fn advanced(&mut self, inst: Inst, element: Type, args: &[Value]) -> Option<Value> {
        let (module, types) = (&self.module, &self.module.types);
        let (symbol, start, earlier) = match module.as_constant(args[0])? {
            Constant::Expression { op: Op::GetElementPtr { .. }, flags, operands } => {
                (operands[0], module.as_signed(operands[1])?, *flags)
            }
            _ => (args[0], 0, Flags::all()),
        };
        let &Constant::Global(global) = module.as_constant(symbol)? else { return None };
        (self.constant_type(symbol)? == inst.ty).then_some(())?;
        let (mut offset, mut ty) = (start, element);
        for (depth, &index) in args[1..].iter().enumerate() {
            let index = module.as_signed(index)?;
            offset = offset.checked_add(match *types.kind(ty) {
                _ if depth == 0 => index.checked_mul(types.size(ty).into())?,
                TypeKind::Array { element, .. } => {
                    ty = element;
                    index.checked_mul(types.size(ty).into())?
                }
                _ => {
                    let start = *types.field_offsets(ty).get(usize::try_from(index).ok()?)?;
                    ty = types.member(ty, index as u64)?;
                    start.into()
                }
            })?;
        }
        // What lies within the global cannot wrap.
        let mut flags = inst.flags & earlier;
        let is_inside = (0..=types.size(module.globals[global].ty).into()).contains(&offset);
        if is_inside || flags.contains(Flags::INBOUNDS) && offset >= 0 {
            flags = Flags::INBOUNDS | Flags::NUSW | Flags::NUW;
        }
        if offset == 0 {
            return Some(symbol);
        }
        let bits = types.layout().pointer(types.address_space(inst.ty)?).index_bits;
        let index_type = self.module.types.intern(TypeKind::Int(bits)).ok()?;
        let operands = [symbol, self.module.int(index_type, offset)].into();
        let op = Op::GetElementPtr { element: Type::I8 };
        Some(self.module.intern(inst.ty, Constant::Expression { op, flags, operands }))
    }

    /// One lane of arithmetic, unless its result is poison or NaN, or has more than 64 bits.
    fn lane(&mut self, op: Op, to: Type, args: &[Value]) -> Option<Value> {
        use {BinaryOp::*, CastOp::*};
        let from = self.constant_type(args[0])?;
        let [width, result_width] = [from, to].map(|ty| self.module.types.bits(ty));
        (width <= 64 && result_width <= 64).then_some(())?;
        let (a, b) =
            (self.bits(args[0])? as u64, args.get(1).map_or(Some(0), |&it| self.bits(it))? as u64);
        let signed = |bits: u64| (bits as i64) << (64 - width) >> (64 - width);
        let count = Some(b).filter(|&count| count < width);
        let real = |bits: u64| match from {
            Type::FLOAT => Some(f64::from(f32::from_bits(bits as u32))),
            Type::DOUBLE => Some(f64::from_bits(bits)),
            _ => None,
        };
        // A double has bits enough that rounding twice does no harm to these operations.
        let rounded = |value: f64| match to {
            _ if value.is_nan() => None,
            Type::FLOAT => Some(u64::from((value as f32).to_bits())),
            Type::DOUBLE => Some(value.to_bits()),
            _ => None,
        };
        let bits = match op {
            Op::Binary(Add) => a.wrapping_add(b),
            Op::Binary(Sub) => a.wrapping_sub(b),
            Op::Binary(Mul) => a.wrapping_mul(b),
            Op::Binary(SDiv) => signed(a).checked_div(signed(b))? as u64,
            Op::Binary(SRem) => signed(a).checked_rem(signed(b))? as u64,
            Op::Binary(UDiv) => a.checked_div(b)?,
            Op::Binary(URem) => a.checked_rem(b)?,
            Op::Binary(And) => a & b,
            Op::Binary(Or) => a | b,
            Op::Binary(Xor) => a ^ b,
            Op::Binary(Shl) => a << count?,
            Op::Binary(AShr) => (signed(a) >> count?) as u64,
            Op::Binary(LShr) => a >> count?,
            Op::Binary(FAdd) => rounded(real(a)? + real(b)?)?,
            Op::Binary(FSub) => rounded(real(a)? - real(b)?)?,
            Op::Binary(FMul) => rounded(real(a)? * real(b)?)?,
            Op::Binary(FDiv) => rounded(real(a)? / real(b)?)?,
            Op::FNeg => a ^ 1 << (width - 1),
            Op::ICmp(predicate) => holds(predicate, signed(a).cmp(&signed(b)), a.cmp(&b)).into(),
            Op::Select => return Some(args[if a != 0 { 1 } else { 2 }]),
            Op::Cast(SExt) => signed(a) as u64,
            Op::Cast(ZExt | Trunc) => a,
            Op::Cast(Bitcast) if width == result_width => a,
            Op::Cast(FpExt | FpTrunc) => rounded(real(a)?)?,
            Op::Cast(SiToFp) => rounded(i32::try_from(signed(a)).ok()?.into())?,
            Op::Cast(UiToFp) => rounded(u32::try_from(a).ok()?.into())?,
            _ => return None,
        };
        let constant = match self.module.types.kind(to) {
            TypeKind::Float(_) => Constant::Float(bits.into()),
            TypeKind::Int(_) => Constant::Int(bits.into()),
            _ => return None,
        };
        Some(self.module.intern(to, constant))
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
