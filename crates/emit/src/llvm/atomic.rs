//! Each atomic as `target` plans it: a form that llc makes one instruction of, or a loop.

use wavelift_kir::{Access, AtomicKind, Binary, Op, Predicate, Scope, Space, Type, Value};
use wavelift_llvm::{
    self as llvm, AddressSpace, Align, AtomicOp, CastOp, Marks, Memories, Ordering,
};
use wavelift_target::{Assumptions, AtomicPlan, AtomicQuery, AtomicType, Atomics, CacheModel};

use super::function::Function;
use super::memory::{Place, atomic, buffer_arguments, volatility};
use super::operand::{Operand, Ty};

/// The operation of an `atomicrmw`, and of the buffer intrinsic that does the same.
fn operation_names(kind: AtomicKind, ty: Type) -> Option<(AtomicOp, &'static str)> {
    Some(match kind {
        AtomicKind::Exchange => (AtomicOp::Xchg, "swap"),
        AtomicKind::Add if ty.is_float() => (AtomicOp::FAdd, "fadd"),
        AtomicKind::Add => (AtomicOp::Add, "add"),
        AtomicKind::And => (AtomicOp::And, "and"),
        AtomicKind::Or => (AtomicOp::Or, "or"),
        AtomicKind::Xor => (AtomicOp::Xor, "xor"),
        AtomicKind::SMin => (AtomicOp::Min, "smin"),
        AtomicKind::SMax => (AtomicOp::Max, "smax"),
        AtomicKind::UMin => (AtomicOp::UMin, "umin"),
        AtomicKind::UMax => (AtomicOp::UMax, "umax"),
        AtomicKind::MinNum => (AtomicOp::FMin, "fmin"),
        AtomicKind::MaxNum => (AtomicOp::FMax, "fmax"),
        AtomicKind::Increment => (AtomicOp::UIncWrap, "inc"),
        AtomicKind::Decrement => (AtomicOp::UDecWrap, "dec"),
        AtomicKind::Nand
        | AtomicKind::SubIfEnough
        | AtomicKind::SubSaturating
        | AtomicKind::Mul
        | AtomicKind::Minimum
        | AtomicKind::Maximum => return None,
    })
}

impl Function<'_> {
    pub(super) fn atomic(&mut self, value: Value, access: Access, kind: AtomicKind) -> Operand {
        let ty = self.kernel.ty(value);
        let plan = self.settings.plan_atomic(AtomicQuery {
            kind,
            ty: ty.atomic().unwrap_or(AtomicType::I8),
            space: access.space,
            result_used: self.uses.count(value) > 0,
            scope: access.scope,
            assumptions: access.flags.assumptions,
        });
        match operation_names(kind, ty).filter(|_| plan == AtomicPlan::Native) {
            Some(names) => self.native_atomic(value, access, kind, names),
            None if access.space == Space::Buffer && ty.bits() < 32 => {
                self.narrow_buffer_atomic(value, access, kind)
            }
            None => {
                let place = self.place(value, access);
                self.atomic_loop(value, place, access, kind)
            }
        }
    }

    fn native_atomic(
        &mut self,
        value: Value,
        access: Access,
        kind: AtomicKind,
        (op, buffer_operation): (AtomicOp, &str),
    ) -> Operand {
        let ty = self.kernel.ty(value);
        let moved = if kind == AtomicKind::Exchange { ty.as_integer() } else { ty };
        let operand = self.cast(CastOp::Bitcast, self.arg(value, 2), moved);
        let old = match self.place(value, access) {
            Place::Pointer(pointer) => {
                let (align, atomic) =
                    (Align::at_least(ty.bytes().into()), atomic(Ordering::Monotonic, access.scope));
                let old = self.compute(
                    llvm::Op::AtomicRmw { op, align, atomic },
                    moved,
                    &[pointer, operand],
                );
                self.qualify(volatility(access), promises(access, kind, ty), Memories::empty());
                old
            }
            Place::Buffer(place) => {
                let args = buffer_arguments(&[operand], place, self.atomic_policy(access));
                self.intrinsic(&format!("amdgcn.raw.buffer.atomic.{buffer_operation}"), &args)
            }
        };
        self.cast(CastOp::Bitcast, old, ty)
    }

    /// A buffer intrinsic has no scope, only the cache bits that one stands for.
    fn atomic_policy(&self, access: Access) -> u32 {
        const SC1: u32 = 1 << 4;
        let for_scope = match (self.settings.target.chip.caches, access.scope) {
            (CacheModel::Cdna3, Scope::System) => SC1,
            (CacheModel::Rdna4, Scope::Workgroup) => 1 << 3,
            (CacheModel::Rdna4, Scope::Device) => 2 << 3,
            (CacheModel::Rdna4, Scope::System) => 3 << 3,
            _ => 0,
        };
        for_scope | u32::from(access.flags.cache_bits)
    }

    pub(super) fn compare_swap(&mut self, value: Value, access: Access) -> Operand {
        let place = self.place(value, access);
        self.swap_if_equal(place, access, self.kernel.ty(value), [2, 3].map(|i| self.arg(value, i)))
    }

    /// llc widens an 8- or 16-bit `cmpxchg` to the word around it, and keeps the neighbours.
    fn swap_if_equal(
        &mut self,
        place: Place,
        access: Access,
        ty: Type,
        [new, expected]: [Operand; 2],
    ) -> Operand {
        match place {
            Place::Pointer(pointer) => {
                let (align, failure) = (Align::at_least(ty.bytes().into()), Ordering::Monotonic);
                let op =
                    llvm::Op::CmpXchg { align, atomic: atomic(failure, access.scope), failure };
                let pair = self.compute(op, Ty::WithSuccess(ty), &[pointer, expected, new]);
                self.qualify(volatility(access), Marks::empty(), Memories::empty());
                self.compute(llvm::Op::ExtractValue, ty, &[pair, Operand::i32(0)])
            }
            Place::Buffer(place) => {
                let args = buffer_arguments(&[new, expected], place, self.atomic_policy(access));
                self.intrinsic("amdgcn.raw.buffer.atomic.cmpswap", &args)
            }
        }
    }

    /// A loop that compares bits, so that a NaN cannot keep it going.
    fn atomic_loop(
        &mut self,
        value: Value,
        place: Place,
        access: Access,
        kind: AtomicKind,
    ) -> Operand {
        let ty = self.kernel.ty(value);
        let bits = ty.as_integer();
        let first = self.read(place, access, bits, 1);
        let [retry, updated] = [(); 2].map(|()| self.body.create_block());
        let before = self.fall_into(retry);
        let phi = self.open_phi(first, before);
        let seen = Operand::new(bits, phi);
        let old = self.cast(CastOp::Bitcast, seen, ty);
        let new = self.updated(kind, ty, old, self.arg(value, 2));
        let new = self.cast(CastOp::Bitcast, new, bits);
        let found = self.swap_if_equal(place, access, bits, [new, seen]);
        self.close_phi(phi, found);
        let succeeded = self.compare(Predicate::EQ, [seen, found]);
        self.branch(succeeded, [updated, retry], updated);
        old
    }

    /// What an atomic of this kind makes of `old` and `operand`.
    fn updated(&mut self, kind: AtomicKind, ty: Type, old: Operand, operand: Operand) -> Operand {
        match kind {
            _ if let Some(op) = Binary::of_atomic(kind, ty) => self.combine(op, old, operand),
            AtomicKind::Nand => {
                let both = self.combine(Binary::And, old, operand);
                self.combine_int(Binary::Xor, both, u64::MAX)
            }
            AtomicKind::Increment => {
                let wraps = self.compare(Predicate::UGE, [old, operand]);
                let more = self.combine_int(Binary::Add, old, 1);
                self.select([wraps, Operand::constant(ty, 0), more])
            }
            // A difference that wraps round is greater than what it was taken from.
            AtomicKind::Decrement => {
                let less = self.combine_int(Binary::Sub, old, 1);
                self.combine(Binary::UMin, less, operand)
            }
            AtomicKind::SubIfEnough => {
                let less = self.combine(Binary::Sub, old, operand);
                self.combine(Binary::UMin, less, old)
            }
            AtomicKind::SubSaturating => self.intrinsic("usub.sat", &[old, operand]),
            _ => operand,
        }
    }

    /// Buffers have no narrow compare-and-swap, so this checks the bounds itself.
    fn narrow_buffer_atomic(&mut self, value: Value, access: Access, kind: AtomicKind) -> Operand {
        let offset = self.whole_offset(value, access);
        let (start, is_inside) = self.without_descriptor(self.kernel.arg(value, 0), offset);
        let offset = self.cast(CastOp::ZExt, offset, Type::I64);
        let place = Place::Pointer(self.advanced(start, offset));
        let [inside, checked] = [(); 2].map(|()| self.body.create_block());
        let outside = self.branch(is_inside, [inside, checked], inside);
        let old = self.atomic_loop(value, place, access, kind);
        let inside = self.fall_into(checked);
        Operand::new(old.ty, self.phi(&[(old, inside), (Operand::constant(old.ty, 0), outside)]))
    }

    /// Where a buffer starts, and whether its descriptor lets an access at `offset` through.
    fn without_descriptor(&mut self, buffer: Value, offset: Operand) -> (Operand, Operand) {
        let (address, is_inside) = match self.kernel.op(buffer) {
            Op::ScalarOffset => {
                let (start, is_inside) =
                    self.without_descriptor(self.kernel.arg(buffer, 0), offset);
                let skipped = self.cast(CastOp::ZExt, self.arg(buffer, 1), Type::I64);
                return (self.advanced(start, skipped), is_inside);
            }
            Op::MakeBuffer { bounds_check } => {
                let is_inside = match bounds_check {
                    true => self.compare(Predicate::ULT, [offset, self.arg(buffer, 1)]),
                    false => Operand::constant(Type::I1, 1),
                };
                if let Some(start) = self.pointer_argument(self.kernel.arg(buffer, 0)) {
                    return (start, is_inside);
                }
                (self.arg(buffer, 0), is_inside)
            }
            _ => {
                let [low, high, limit, flags] = self.args(buffer);
                let words = self.vector_of(Ty::several(2, Type::I32), [low, high]);
                let words = self.cast(CastOp::Bitcast, words, Type::I64);
                let checks = self.combine_int(Binary::LShr, flags, 28);
                let is_unchecked =
                    self.compare(Predicate::EQ, [checks, Operand::i32(Op::UNCHECKED)]);
                let is_below = self.compare(Predicate::ULT, [offset, limit]);
                (
                    self.combine_int(Binary::And, words, (1 << 48) - 1),
                    self.combine(Binary::Or, is_unchecked, is_below),
                )
            }
        };
        (self.cast(CastOp::IntToPtr, address, Ty::Pointer(AddressSpace::GLOBAL)), is_inside)
    }
}

/// What an atomic assumes about the memory. Without it, llc makes a loop to be safe.
fn promises(access: Access, kind: AtomicKind, ty: Type) -> Marks {
    let (assumptions, mut promises) = (access.flags.assumptions, Marks::empty());
    // The plan has found the instruction safe.
    if access.space == Space::Global && assumptions != Assumptions::Setting(Atomics::System) {
        promises = Marks::NO_FINE_GRAINED_MEMORY | Marks::NO_REMOTE_MEMORY;
        let may_flush = assumptions.allow_flushing() && (kind, ty) == (AtomicKind::Add, Type::F32);
        promises.set(Marks::IGNORE_DENORMAL_MODE, may_flush);
    }
    promises
}
