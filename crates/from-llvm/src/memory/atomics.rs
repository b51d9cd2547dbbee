//! Atomics and fences. An atomic in kir is relaxed, so its order becomes fences around it.

use smallvec::smallvec;
use wavelift_base::Result;
use wavelift_kir::{Accuracy, Function, Space, Type, Unary, Value, Values, Write};
use wavelift_kir::{Address, Assumptions, AtomicKind, Fenced, Order, Predicate, Scope};
use wavelift_llvm::{self as llvm, Align, Atomic, AtomicOp, Marks, Memories, Ordering, SyncScope};

use super::{Manner, Pointer};
use crate::Importer;
use crate::analysis::Memory;
use crate::values::{Scalar, Slot, to_words};

fn scope_of(scope: SyncScope) -> Scope {
    match scope.in_all_spaces() {
        SyncScope::SingleThread => Scope::Thread,
        SyncScope::Wavefront => Scope::Wave,
        SyncScope::Workgroup => Scope::Workgroup,
        // No chip here has clusters, and the device holds any that it could have.
        SyncScope::Agent | SyncScope::Cluster => Scope::Device,
        _ => Scope::System,
    }
}

fn releases(ordering: Ordering) -> bool {
    matches!(ordering, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst)
}

fn acquires(ordering: Ordering) -> bool {
    matches!(ordering, Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst)
}

/// Only the threads that can reach some memory synchronise through it.
fn scope_in(space: Space, scope: SyncScope) -> Scope {
    match space {
        Space::Workgroup => scope_of(scope).min(Scope::Workgroup),
        Space::Private | Space::Constant => Scope::Thread,
        _ => scope_of(scope),
    }
}

impl Importer<'_> {
    pub(crate) fn fence(&mut self, atomic: Atomic) -> Slot {
        let memory = match self.metadata().synchronised {
            Memories::LOCAL => Fenced::Workgroup,
            Memories::GLOBAL => Fenced::Global,
            _ => Fenced::All,
        };
        for (order, is_wanted) in
            [(Order::Release, releases as fn(_) -> _), (Order::Acquire, acquires)]
        {
            if is_wanted(atomic.ordering) {
                self.b.fence(order, scope_of(atomic.scope), memory);
            }
        }
        Slot::VOID
    }

    /// Makes an access, which is told its scope, between the fences that its order needs.
    fn ordered(
        &mut self,
        address: Address,
        atomic: Atomic,
        (before, after): (bool, bool),
        make: impl FnOnce(&mut Self, Scope) -> Values,
    ) -> Values {
        let scope = scope_in(address.space, atomic.scope);
        let memory = match address.space {
            _ if atomic.scope == atomic.scope.in_all_spaces() => Fenced::All,
            Space::Workgroup => Fenced::Workgroup,
            _ => Fenced::Global,
        };
        if before {
            self.b.fence(Order::Release, scope, memory);
        }
        let results = make(self, scope);
        if after {
            self.b.fence(Order::Acquire, scope, memory);
        }
        results
    }

    /// The one type of kir in which a `ty` is accessed at once.
    pub(crate) fn whole_type(&mut self, ty: llvm::Type) -> Result<Type> {
        let (scalar, count) = (self.scalar(ty)?, self.length(ty) as u32);
        let whole = match (scalar, count) {
            (Scalar::Float(ty), 1) => Some(ty),
            (Scalar::Float(half @ (Type::F16 | Type::Bf16)), 2) => half.paired(),
            _ => Scalar::Int(scalar.bits() * count).exact_type().filter(|&ty| ty != Type::I1),
        };
        let cause = "is atomic on a size that no chip has";
        whole.map_or_else(|| self.refuse(cause, "use 8, 16, 32 or 64 bits"), Ok)
    }

    /// That type, and how the current instruction accesses it.
    fn atomic_access(&mut self, ty: llvm::Type, align: Align) -> Result<(Type, Manner)> {
        let whole = self.whole_type(ty)?;
        if align.bytes() < whole.bytes().into() {
            return self.refuse("is atomic, and not aligned to its size", "align its address");
        }
        let (mut manner, marks) = (self.manner(align), self.metadata().marks);
        manner.is_atomic = true;
        manner.flags.assumptions = Assumptions::Metadata {
            no_fine_grained_memory: marks.contains(Marks::NO_FINE_GRAINED_MEMORY),
            no_remote_memory: marks.contains(Marks::NO_REMOTE_MEMORY),
            may_flush: marks.contains(Marks::IGNORE_DENORMAL_MODE) || self.b.signature.flushing.f32,
        };
        // Releases before 20 have one attribute for all three.
        if self.function.attributes.string("amdgpu-unsafe-fp-atomics") == Some("true")
            && whole.is_float()
        {
            manner.flags.assumptions = Assumptions::Metadata {
                no_fine_grained_memory: true,
                no_remote_memory: true,
                may_flush: true,
            };
        }
        Ok((whole, manner))
    }

    /// Some parts of a value, as one of type `whole`.
    pub(crate) fn as_whole(&mut self, scalar: Scalar, parts: &[Value], whole: Type) -> Value {
        if let [only] = *parts
            && scalar.exact_type().is_some()
        {
            return self.b.bitcast(only, whole);
        }
        let bits = match to_words(&mut self.b, scalar, parts)[..] {
            [low, high] => self.b.pair(low, high),
            ref words => self.b.truncate(words[0], whole.as_integer()),
        };
        self.b.bitcast(bits, whole)
    }

    pub(crate) fn operand_as_whole(&mut self, operand: llvm::Value, whole: Type) -> Result<Value> {
        let (scalar, parts) = (self.scalar(self.type_of(operand))?, self.parts_of(operand)?);
        Ok(self.as_whole(scalar, &parts, whole))
    }

    /// The parts of the `ty` that has the bits of `whole`.
    pub(crate) fn parts_of_whole(&mut self, whole: Value, ty: llvm::Type) -> Result<Values> {
        if let (Some(own), 1) = (self.scalar(ty)?.exact_type(), self.length(ty)) {
            return Ok(smallvec![self.b.bitcast(whole, own)]);
        }
        let bits = self.b.bitcast(whole, self.b.ty(whole).as_integer());
        let words = match self.b.ty(bits) {
            Type::I64 => [self.b.low(bits), self.b.high(bits)],
            _ => [self.b.zero_extend(bits, Type::I32); 2],
        };
        self.parts_from_words(ty, &words)
    }

    /// A generic pointer that its metadata keeps out of LDS and private memory is a global one.
    fn narrowed(&self, mut pointer: Pointer) -> Pointer {
        let excludes = |space| self.metadata().excluded_spaces.iter().any(|it| it.contains(&space));
        if pointer.memory() == Memory::Flat && excludes(3) && excludes(5) {
            pointer.provenance.memory = Memory::Global;
        }
        pointer
    }

    pub(super) fn load_atomic(
        &mut self,
        pointer: Pointer,
        align: Align,
        atomic: Atomic,
    ) -> Result<Values> {
        let (whole, manner) = self.atomic_access(self.inst.ty, align)?;
        let fences = (atomic.ordering == Ordering::SeqCst, acquires(atomic.ordering));
        let loaded = self.through(self.narrowed(pointer), manner, &mut |this, address| {
            Ok(this.ordered(address, atomic, fences, |this, scope| {
                smallvec![this.b.load_exactly(address, scope, whole, 1).result(0)]
            }))
        })?;
        self.parts_of_whole(loaded[0], self.inst.ty)
    }

    pub(super) fn store_atomic(
        &mut self,
        pointer: Pointer,
        align: Align,
        atomic: Atomic,
    ) -> Result<()> {
        let (whole, manner) = self.atomic_access(self.type_of(self.operands[0]), align)?;
        let value = self.operand_as_whole(self.operands[0], whole)?;
        self.write_through(self.narrowed(pointer), manner, &mut |this, address| {
            this.ordered(address, atomic, (releases(atomic.ordering), false), |this, scope| {
                this.b.store_exactly(address, scope, &[value]);
                Values::new()
            });
            Ok(())
        })
    }

    pub(crate) fn exchange_if(
        &mut self,
        align: Align,
        atomic: Atomic,
        failure: Ordering,
    ) -> Result<Slot> {
        let (pointer, ty) = (self.pointer(self.operands[0], 0)?, self.type_of(self.operands[1]));
        let (whole, manner) = self.atomic_access(ty, align)?;
        let expected = self.operand_as_whole(self.operands[1], whole.as_integer())?;
        let new = self.operand_as_whole(self.operands[2], whole.as_integer())?;
        let orders = [atomic.ordering, failure];
        let fences = (orders.into_iter().any(releases), orders.into_iter().any(acquires));
        let results = [whole.as_integer()];
        let old =
            self.update_through(self.narrowed(pointer), manner, &results, &mut |this, address| {
                Ok(this.ordered(address, atomic, fences, |this, scope| {
                    smallvec![this.b.compare_swap(address, scope, expected, new)]
                }))
            })?[0];
        let mut parts = self.parts_of_whole(old, ty)?;
        parts.push(self.b.compare(Predicate::EQ, old, expected));
        Ok(self.new_slot(&parts))
    }

    pub(crate) fn read_modify_write(
        &mut self,
        op: AtomicOp,
        align: Align,
        atomic: Atomic,
    ) -> Result<Slot> {
        let (pointer, ty) = (self.pointer(self.operands[0], 0)?, self.inst.ty);
        let (whole, manner) = self.atomic_access(ty, align)?;
        let fences = (releases(atomic.ordering), acquires(atomic.ordering));
        let old =
            self.update_through(self.narrowed(pointer), manner, &[whole], &mut |this, address| {
                let mut old = Ok(Value::default());
                this.ordered(address, atomic, fences, |this, scope| {
                    old = this.update(address, scope, op, this.operands[1], whole);
                    Values::new()
                });
                Ok(smallvec![old?])
            })?[0];
        let parts = self.parts_of_whole(old, ty)?;
        Ok(self.new_slot(&parts))
    }

    /// Applies `op` to memory with no order, and gives the old value as a `whole`.
    pub(crate) fn update(
        &mut self,
        address: Address,
        scope: Scope,
        op: AtomicOp,
        operand: llvm::Value,
        whole: Type,
    ) -> Result<Value> {
        let (ty, mut parts) = (self.type_of(operand), self.parts_of(operand)?);
        for part in &mut parts {
            match op {
                AtomicOp::Sub => *part = self.b.negate(*part),
                AtomicOp::FSub => *part = self.b.unary(Unary::FNeg, *part),
                _ => {}
            }
        }
        let (scalar, kind) = (self.scalar(ty)?, kind_of(op));
        if let Ok(kind) = kind
            && (parts.len() == 1 || whole.is_packed() || kind == AtomicKind::Exchange)
        {
            let operand = self.as_whole(scalar, &parts, whole);
            return Ok(self.b.atomic(address, scope, kind, operand));
        }
        let update = self.b.begin_update(address, scope, whole);
        for (part, old) in parts.iter_mut().zip(self.parts_of_whole(update.old, ty)?) {
            *part = match kind {
                Ok(kind) => self.b.combine(kind, old, *part),
                Err(function) => self.b.math(function, Accuracy::Full, &[old, *part]),
            };
        }
        let new = self.as_whole(scalar, &parts, whole);
        Ok(self.b.end_update(update, new, Write::Always))
    }
}

/// What kir calls an operation, or else the function that a loop must apply. A difference is a sum.
fn kind_of(op: AtomicOp) -> std::result::Result<AtomicKind, Function> {
    Ok(match op {
        AtomicOp::Xchg => AtomicKind::Exchange,
        AtomicOp::Add | AtomicOp::Sub | AtomicOp::FAdd | AtomicOp::FSub => AtomicKind::Add,
        AtomicOp::And => AtomicKind::And,
        AtomicOp::Nand => AtomicKind::Nand,
        AtomicOp::Or => AtomicKind::Or,
        AtomicOp::Xor => AtomicKind::Xor,
        AtomicOp::Max => AtomicKind::SMax,
        AtomicOp::Min => AtomicKind::SMin,
        AtomicOp::UMax => AtomicKind::UMax,
        AtomicOp::UMin => AtomicKind::UMin,
        AtomicOp::FMax => AtomicKind::MaxNum,
        AtomicOp::FMin => AtomicKind::MinNum,
        AtomicOp::FMaximum => AtomicKind::Maximum,
        AtomicOp::FMinimum => AtomicKind::Minimum,
        AtomicOp::UIncWrap => AtomicKind::Increment,
        AtomicOp::UDecWrap => AtomicKind::Decrement,
        AtomicOp::USubCond => AtomicKind::SubIfEnough,
        AtomicOp::USubSat => AtomicKind::SubSaturating,
        AtomicOp::FMaximumNum => return Err(Function::MaximumNumber),
        AtomicOp::FMinimumNum => return Err(Function::MinimumNumber),
    })
}
