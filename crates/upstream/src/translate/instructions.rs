//! The operations of the `llvm` dialect that are instructions or constants.

use wavelift_base::Result;
use wavelift_llvm::{
    self as llvm, Align, Atomic, AtomicOp, BinaryOp, CastOp, Constant, Flags, Inst,
};
use wavelift_llvm::{Op, SyncScope, Type, TypeKind, Value};
use wavelift_mlir::ops::{
    DYNAMIC_INDEX, FAILURE_ORDERING, IntPredicate, Keywords, LlvmFloatPredicate,
};
use wavelift_mlir::ops::{Ordering, RmwOperation, SUCCESS_ORDERING, Word, no_wrap_words};
use wavelift_mlir::{OpKind, key};

use super::Translator;

impl Translator<'_> {
    pub(super) fn operation(&mut self) -> Result<()> {
        if let Some(constant) = self.constant()?.or_else(|| self.already_wide()) {
            self.define_result(constant);
            return Ok(());
        }
        let mut operands = std::mem::take(&mut self.code.operands);
        match self.instruction(&mut operands)? {
            Some(inst) => {
                let folded = self.folded(inst, &operands);
                let value = folded.unwrap_or_else(|| self.code.body.push(inst, &operands).into());
                self.define_result(value);
            }
            None => self.call(&mut operands)?,
        }
        operands.clear();
        self.code.operands = operands;
        Ok(())
    }

    /// Records the current operation's result if it is a constant, and says whether it is.
    pub(super) fn becomes_constant(&mut self) -> Result<bool> {
        let mut operands = Vec::new();
        let constant = match self.constant()? {
            None if self.ir.successors(self.op).is_empty() => {
                self.instruction(&mut operands)?.and_then(|inst| self.folded(inst, &operands))
            }
            constant => constant,
        };
        Ok(constant.map(|constant| self.define_result(constant)).is_some())
    }

    pub(super) fn define_result(&mut self, value: Value) {
        if let Some(result) = self.ir.results(self.op).iter().next() {
            self.define(result, value);
        }
    }

    pub(super) fn result_type(&mut self) -> Result<Type> {
        self.ty_or_void(self.ir.result_types(self.op).next())
    }

    fn constant(&mut self) -> Result<Option<Value>> {
        let (ir, op) = (self.ir, self.op);
        let constant = match ir.kind(op) {
            OpKind::LlvmMlirConstant if let Some(value) = ir.attr(op, key::VALUE) => {
                return self.result_type().and_then(|ty| self.constant_of(value, ty)).map(Some);
            }
            OpKind::LlvmMlirAddressof => {
                let address =
                    ir.referenced_symbol(op, key::GLOBAL_NAME).and_then(|it| self.symbols.get(&it));
                return address
                    .map_or_else(|| self.refuse_operation(), |&address| Ok(Some(address)));
            }
            OpKind::LlvmMlirPoison => Constant::Poison,
            OpKind::LlvmMlirUndef => Constant::Undef,
            OpKind::LlvmMlirZero => Constant::Zero,
            _ => return Ok(None),
        };
        self.result_type().map(|ty| Some(self.module.intern(ty, constant)))
    }

    /// The instruction that the current operation is, unless it is a call. Both get their `operands`.
    fn instruction(&mut self, operands: &mut Vec<Value>) -> Result<Option<Inst>> {
        let (ir, kind) = (self.ir, self.ir.kind(self.op));
        if !matches!(kind.dialect(), "llvm" | "rocdl") {
            return self.refuse_operation();
        }
        // What a branch passes goes to phis.
        let own = match kind {
            OpKind::LlvmBr => &[],
            OpKind::LlvmCondBr | OpKind::LlvmSwitch => &ir.operands(self.op)[..1],
            _ => ir.operands(self.op),
        };
        for &operand in own {
            operands.push(self.value(operand)?);
        }
        let ty = self.result_type()?;
        let Some(op) = self.op(kind, ty, operands)? else { return Ok(None) };
        Ok(Some(self.inst(op, ty)))
    }

    /// An instruction with the flags, the attachments and the span of the current operation.
    pub(super) fn inst(&mut self, op: Op, ty: Type) -> Inst {
        let inst = Inst::new(op, ty, self.ir.span(self.op));
        if self.ir.attrs(self.op).is_empty() {
            return inst;
        }
        Inst { flags: self.flags(op, ty), metadata: self.metadata(), ..inst }
    }

    /// What an operation does. It adds the operands that MLIR has as attributes or successors.
    fn op(&mut self, kind: OpKind, ty: Type, operands: &mut Vec<Value>) -> Result<Option<Op>> {
        use OpKind::*;
        let (ir, op) = (self.ir, self.op);
        Ok(match kind {
            LlvmFneg => Some(Op::FNeg),
            LlvmFreeze => Some(Op::Freeze),
            LlvmSelect => Some(Op::Select),
            LlvmExtractelement => Some(Op::ExtractElement),
            LlvmInsertelement => Some(Op::InsertElement),
            LlvmReturn => Some(Op::Ret),
            LlvmUnreachable => Some(Op::Unreachable),
            LlvmIcmp => self.word::<IntPredicate, _>(llvm::IntPredicate::from_word).map(Op::ICmp),
            LlvmFcmp => {
                self.word::<LlvmFloatPredicate, _>(llvm::FloatPredicate::from_word).map(Op::FCmp)
            }
            LlvmExtractvalue | LlvmInsertvalue => {
                let position = ir.ints_attr(op, key::POSITION).iter();
                operands.extend(position.map(|&at| self.module.int(Type::I32, at.into())));
                Some(if kind == LlvmInsertvalue { Op::InsertValue } else { Op::ExtractValue })
            }
            LlvmShufflevector => {
                operands.push(self.shuffle_mask()?);
                Some(Op::ShuffleVector)
            }
            LlvmAlloca | LlvmGetelementptr => Some(self.address(operands)?),
            LlvmLoad | LlvmStore | LlvmAtomicrmw | LlvmCmpxchg | LlvmFence => {
                Some(self.access(ty, operands)?)
            }
            LlvmBr | LlvmCondBr | LlvmSwitch => Some(self.branch(operands)),
            _ => kind.name().strip_prefix("llvm.").and_then(|name| {
                BinaryOp::from_word(name)
                    .map(Op::Binary)
                    .or_else(|| CastOp::from_word(name).map(Op::Cast))
            }),
        })
    }

    fn flags(&self, op: Op, ty: Type) -> Flags {
        let (ir, types) = (self.ir, &self.module.types);
        let (overflow, math) = (ir.overflow(self.op), ir.fastmath(self.op));
        let has = |name| ir.has_attr(self.op, name);
        let allowed = match op {
            Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl) => {
                Flags::NSW | Flags::NUW
            }
            Op::Cast(CastOp::Trunc) => Flags::NSW | Flags::NUW,
            Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::LShr | BinaryOp::AShr) => {
                Flags::EXACT
            }
            Op::Binary(BinaryOp::Or) => Flags::DISJOINT,
            Op::Cast(CastOp::ZExt | CastOp::UiToFp) => Flags::NNEG,
            Op::Load { .. } | Op::Store { .. } | Op::AtomicRmw { .. } => Flags::VOLATILE,
            Op::CmpXchg { .. } => Flags::VOLATILE | Flags::WEAK,
            Op::GetElementPtr { .. } => {
                let words = no_wrap_words(ir.int_attr(self.op, key::NO_WRAP_FLAGS).unwrap_or(0));
                return words.into_iter().filter_map(Flags::from_word).collect();
            }
            Op::FCmp(_) | Op::Cast(CastOp::FpExt | CastOp::FpTrunc) => Flags::FAST,
            Op::Binary(_) | Op::FNeg | Op::Select | Op::Call(_)
                if matches!(types.kind(types.scalar(ty)), TypeKind::Float(_)) =>
            {
                Flags::FAST
            }
            _ => return Flags::empty(),
        };
        #[rustfmt::skip]
        let all = [
            (overflow.nsw, Flags::NSW), (overflow.nuw, Flags::NUW), (has(key::IS_EXACT), Flags::EXACT),
            (has(key::IS_DISJOINT), Flags::DISJOINT), (has(key::NON_NEG), Flags::NNEG),
            (has(key::VOLATILE), Flags::VOLATILE), (has(key::WEAK), Flags::WEAK),
            (math.reassoc, Flags::REASSOC), (math.nnan, Flags::NNAN), (math.ninf, Flags::NINF),
            (math.nsz, Flags::NSZ), (math.arcp, Flags::ARCP), (math.contract, Flags::CONTRACT),
            (math.afn, Flags::AFN),
        ];
        allowed & all.into_iter().filter(|&(is_set, _)| is_set).map(|(_, flag)| flag).collect()
    }

    fn shuffle_mask(&mut self) -> Result<Value> {
        let mask = self.ir.ints_attr(self.op, key::MASK);
        let count = mask.len().try_into().unwrap_or(u32::MAX);
        let ty = self.intern_type(TypeKind::Vector { element: Type::I32, count })?;
        let lane = |&at: &i64| if at < 0 { Constant::Poison } else { Constant::Int(at as u128) };
        let lanes = mask.iter().map(|at| self.module.intern(Type::I32, lane(at))).collect();
        Ok(self.aggregate(ty, lanes))
    }

    fn address(&mut self, operands: &mut Vec<Value>) -> Result<Op> {
        let (ir, op) = (self.ir, self.op);
        let element = self.ty_or_void(ir.type_attr(op, key::ELEM_TYPE))?;
        if ir.kind(op) == OpKind::LlvmAlloca {
            let align = self.alignment()?.unwrap_or_else(|| self.preferred_alignment(element));
            return Ok(Op::Alloca { element, align });
        }
        let mut dynamic = operands.split_off(1).into_iter();
        for &index in ir.ints_attr(op, key::RAW_CONSTANT_INDICES) {
            let value = (index == DYNAMIC_INDEX).then(|| dynamic.next()).flatten();
            operands.push(value.unwrap_or_else(|| self.module.int(Type::I32, index.into())));
        }
        Ok(Op::GetElementPtr { element })
    }

    /// LLVM would rather have structs and 64-bit integers at multiples of 8 bytes.
    fn preferred_alignment(&self, mut ty: Type) -> Align {
        let types = &self.module.types;
        while let TypeKind::Array { element, .. } = *types.kind(ty) {
            ty = element;
        }
        match types.kind(ty) {
            TypeKind::Struct { .. } | TypeKind::Int(33..) => {
                types.align(ty).max(Align::at_least(8))
            }
            _ => types.align(ty),
        }
    }

    fn ordering(&self, keywords: &Keywords) -> Option<llvm::Ordering> {
        llvm::Ordering::from_word(self.ir.word_attr_in::<Ordering>(self.op, keywords)?.word())
    }

    fn access(&mut self, result: Type, operands: &[Value]) -> Result<Op> {
        let name = self.text_of(key::SYNCSCOPE).unwrap_or_default();
        let Some(scope) = SyncScope::from_word(name) else {
            let cause = format!("has the scope \"{name}\", which AMDGPU lacks");
            return self.refuse(&cause, "use \"agent\", \"workgroup\", \"wavefront\" or none");
        };
        let ordering =
            self.ordering(Ordering::KEYWORDS).or_else(|| self.ordering(SUCCESS_ORDERING));
        let (atomic, written) =
            (ordering.map(|ordering| Atomic { ordering, scope }), self.alignment()?);
        let types = &self.module.types;
        let operand = |at: usize| self.module.type_of(&self.code.body, operands[at]);
        let align = |ty| written.unwrap_or(types.align(ty));
        let whole = || written.unwrap_or(Align::at_least(types.store_size(operand(1))));
        let update = self.word::<RmwOperation, _>(AtomicOp::from_word);
        Ok(match (self.ir.kind(self.op), atomic) {
            (OpKind::LlvmLoad, _) => Op::Load { align: align(result), atomic },
            (OpKind::LlvmStore, _) => Op::Store { align: align(operand(0)), atomic },
            (OpKind::LlvmFence, Some(atomic)) => Op::Fence(atomic),
            (OpKind::LlvmAtomicrmw, Some(atomic)) if let Some(op) = update => {
                Op::AtomicRmw { op, align: whole(), atomic }
            }
            (OpKind::LlvmCmpxchg, Some(atomic))
                if let Some(failure) = self.ordering(FAILURE_ORDERING) =>
            {
                Op::CmpXchg { align: whole(), atomic, failure }
            }
            _ => return self.refuse("is `not_atomic`", "give it an ordering"),
        })
    }

    fn branch(&mut self, operands: &mut Vec<Value>) -> Op {
        let targets = std::mem::take(&mut self.code.targets);
        let mut targets = targets.into_iter().map(Value::from);
        if self.ir.kind(self.op) != OpKind::LlvmSwitch {
            operands.extend(targets);
            return if operands.len() == 1 { Op::Br } else { Op::CondBr };
        }
        let ty = self.module.type_of(&self.code.body, operands[0]);
        operands.extend(targets.next());
        for (&case, target) in self.ir.switch_cases(self.op).iter().zip(targets) {
            operands.extend([self.module.int(ty, case.into()), target]);
        }
        Op::Switch
    }
}
