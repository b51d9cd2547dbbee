//! The atomics and fences of the `llvm` dialect. They name their own order and scope, so `--atomics`
//! does not apply.

use wavelift_base::Result;
use wavelift_kir::{Address, Assumptions, Fenced, Order, Predicate, Type, Unary, Value, Values};
use wavelift_mlir::ops::{FAILURE_ORDERING, Ordering, RmwOperation, SUCCESS_ORDERING, Word};
use wavelift_mlir::{OpKind, key};
use wavelift_target::{AtomicKind, Scope, Space};

use crate::Importer;
use crate::values::length;

impl Importer<'_> {
    pub(crate) fn ordered_access(&mut self, kind: OpKind) -> Result<()> {
        use Ordering::{AcqRel, Acquire, Release, SeqCst};
        let (ir, op) = (self.ir, self.op);
        let name =
            ir.attr(op, key::SYNCSCOPE).and_then(|name| ir.as_text(name)).unwrap_or_default();
        let scope = match name.trim_end_matches("one-as").trim_end_matches('-') {
            "" => Scope::System,
            "agent" | "cluster" => Scope::Device,
            "workgroup" => Scope::Workgroup,
            "wavefront" | "singlethread" => Scope::Wave,
            _ => {
                return self.refuse(
                    &format!("has the scope \"{name}\", which AMDGPU lacks"),
                    "use \"agent\"",
                );
            }
        };
        let orderings = [
            ir.word_attr(op),
            ir.word_attr_in(op, SUCCESS_ORDERING),
            ir.word_attr_in(op, FAILURE_ORDERING),
        ];
        let has =
            |wanted| orderings.iter().flatten().any(|it| [wanted, AcqRel, SeqCst].contains(it));
        if has(Release) {
            self.b.fence(Order::Release, scope, Fenced::All);
        }
        if kind != OpKind::LlvmFence {
            self.relaxed_access(kind, scope)?;
        }
        if has(Acquire) {
            self.b.fence(Order::Acquire, scope, Fenced::All);
        }
        Ok(())
    }

    fn relaxed_access(&mut self, kind: OpKind, scope: Scope) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let (pointer, ty) = match kind {
            OpKind::LlvmLoad => (0, ir.result_type(op)),
            OpKind::LlvmStore => (1, ir.operand_type(op, 0)),
            _ => (0, ir.operand_type(op, 1)),
        };
        let (mut address, element) = (self.pointee(pointer, ty)?, self.element_type(ty)?);
        let is_update = matches!(kind, OpKind::LlvmAtomicrmw | OpKind::LlvmCmpxchg);
        if is_update && address.space == Space::Flat {
            return self.refuse(
                "has a generic pointer that may not be global",
                "cast it to its address space",
            );
        }
        if self.part_count(ty)? != 1
            || element == Type::I1
            || u64::from(address.align) < self.layout(ty)?.bytes
        {
            return self.refuse(
                "is atomic, but not on an aligned scalar or pair",
                "access each element by itself",
            );
        }
        let has = |name| ir.attr_named(op, name).is_some();
        address.flags.assumptions = Assumptions::Metadata {
            no_fine_grained_memory: has("rocdl.no_fine_grained_memory"),
            no_remote_memory: has("rocdl.no_remote_memory"),
            may_flush: has("rocdl.ignore_denormal_mode"),
        };
        let operands = self.scalars(ir.operands(op));
        let results: Values = match kind {
            OpKind::LlvmLoad => {
                let whole = element.paired().filter(|_| length(ir, ty) == 2).unwrap_or(element);
                let load = self.b.load_exactly(address, scope, whole, 1);
                self.b.results(load).collect()
            }
            OpKind::LlvmStore => {
                self.b.store_exactly(address, scope, &operands[..1]);
                return Ok(());
            }
            OpKind::LlvmCmpxchg => {
                let old = self.b.compare_swap(address, scope, operands[1], operands[2]);
                [old, self.b.compare(Predicate::EQ, old, operands[1])].into_iter().collect()
            }
            _ => [self.update(address, scope, operands[1])?].into_iter().collect(),
        };
        self.define(0, &results);
        Ok(())
    }

    fn update(&mut self, address: Address, scope: Scope, operand: Value) -> Result<Value> {
        let operation: RmwOperation = self.word();
        let fits = operation.word().starts_with('f') == self.b.ty(operand).is_float();
        let (kind, operand) = match operation {
            RmwOperation::Xchg => (AtomicKind::Exchange, operand),
            _ if !fits => {
                return self.refuse("has an operation that does not fit its type", "correct it");
            }
            RmwOperation::Add | RmwOperation::FAdd => (AtomicKind::Add, operand),
            RmwOperation::Sub => (AtomicKind::Add, self.b.negate(operand)),
            RmwOperation::FSub => (AtomicKind::Add, self.b.unary(Unary::FNeg, operand)),
            RmwOperation::And => (AtomicKind::And, operand),
            RmwOperation::Nand => (AtomicKind::Nand, operand),
            RmwOperation::Or => (AtomicKind::Or, operand),
            RmwOperation::Xor => (AtomicKind::Xor, operand),
            RmwOperation::Max => (AtomicKind::SMax, operand),
            RmwOperation::Min => (AtomicKind::SMin, operand),
            RmwOperation::UMax => (AtomicKind::UMax, operand),
            RmwOperation::UMin => (AtomicKind::UMin, operand),
            RmwOperation::FMax => (AtomicKind::MaxNum, operand),
            RmwOperation::FMin => (AtomicKind::MinNum, operand),
            RmwOperation::FMaximum => (AtomicKind::Maximum, operand),
            RmwOperation::FMinimum => (AtomicKind::Minimum, operand),
            RmwOperation::UIncWrap => (AtomicKind::Increment, operand),
            RmwOperation::UDecWrap => (AtomicKind::Decrement, operand),
            RmwOperation::USubCond => (AtomicKind::SubIfEnough, operand),
            RmwOperation::USubSat => (AtomicKind::SubSaturating, operand),
            RmwOperation::FMaximumNum | RmwOperation::FMinimumNum => {
                return self
                    .refuse(&format!("is an `{}`", operation.word()), "use `fmax` or `fmin`");
            }
        };
        Ok(self.b.atomic(address, scope, kind, operand))
    }
}
