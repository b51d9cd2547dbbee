//! Each atomic as `target` plans it: a form that llc makes one instruction of, or a loop.

use wavelift_kir::{Access, AtomicKind, Binary, Op, Scope, Space, Type, Value};
use wavelift_target::{Assumptions, AtomicPlan, AtomicQuery, AtomicType, Atomics, CacheModel};

use super::function::Function;
use super::memory::{Place, buffer_arguments, sync_scope};
use super::operand::Operand;

/// The operation of an `atomicrmw`, and of the buffer intrinsic that does the same.
fn operation_names(kind: AtomicKind, ty: Type) -> Option<(&'static str, &'static str)> {
    Some(match kind {
        AtomicKind::Exchange => ("xchg", "swap"),
        AtomicKind::Add if ty.is_float() => ("fadd", "fadd"),
        AtomicKind::Add => ("add", "add"),
        AtomicKind::And => ("and", "and"),
        AtomicKind::Or => ("or", "or"),
        AtomicKind::Xor => ("xor", "xor"),
        AtomicKind::SMin => ("min", "smin"),
        AtomicKind::SMax => ("max", "smax"),
        AtomicKind::UMin => ("umin", "umin"),
        AtomicKind::UMax => ("umax", "umax"),
        AtomicKind::MinNum => ("fmin", "fmin"),
        AtomicKind::MaxNum => ("fmax", "fmax"),
        AtomicKind::Increment => ("uinc_wrap", "inc"),
        AtomicKind::Decrement => ("udec_wrap", "dec"),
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
                self.atomic_loop(value, &place, access, kind)
            }
        }
    }

    fn native_atomic(
        &mut self,
        value: Value,
        access: Access,
        kind: AtomicKind,
        (operation, buffer_operation): (&str, &str),
    ) -> Operand {
        let ty = self.kernel.ty(value);
        let moved = if kind == AtomicKind::Exchange { ty.as_integer() } else { ty };
        let operand = self.cast("bitcast", self.arg(value, 2), moved);
        let old = match self.place(value, access) {
            Place::Pointer(pointer) => compute!(
                self,
                moved,
                "atomicrmw {operation} {pointer}, {operand} {}monotonic, align {}{}",
                sync_scope(access.scope),
                ty.bytes(),
                promises(access, kind, ty)
            ),
            Place::Buffer { descriptor, offset } => {
                let mut args = vec![operand];
                args.extend(buffer_arguments(&descriptor, &offset, self.scope_bits(access.scope)));
                self.intrinsic(&format!("amdgcn.raw.buffer.atomic.{buffer_operation}"), &args)
            }
        };
        self.cast("bitcast", old, ty)
    }

    /// A buffer intrinsic has no scope, only the cache bits that one stands for.
    fn scope_bits(&self, scope: Scope) -> u32 {
        const SC1: u32 = 1 << 4;
        match (self.settings.target.chip.caches, scope) {
            (CacheModel::Cdna3, Scope::System) => SC1,
            (CacheModel::Rdna4, Scope::Workgroup) => 1 << 3,
            (CacheModel::Rdna4, Scope::Device) => 2 << 3,
            (CacheModel::Rdna4, Scope::System) => 3 << 3,
            _ => 0,
        }
    }

    pub(super) fn compare_swap(&mut self, value: Value, access: Access) -> Operand {
        let place = self.place(value, access);
        self.swap_if_equal(
            &place,
            access.scope,
            self.kernel.ty(value),
            [2, 3].map(|i| self.arg(value, i)),
        )
    }

    /// llc widens an 8- or 16-bit `cmpxchg` to the word around it, and keeps the neighbours.
    fn swap_if_equal(
        &mut self,
        place: &Place,
        scope: Scope,
        ty: Type,
        [new, expected]: [Operand; 2],
    ) -> Operand {
        match place {
            Place::Pointer(pointer) => {
                let (pair, scope, align) = (self.fresh_name(), sync_scope(scope), ty.bytes());
                emit!(
                    self,
                    "{pair} = cmpxchg {pointer}, {expected}, {new} {scope}monotonic monotonic, align {align}"
                );
                compute!(self, ty, "extractvalue {{ {ty}, i1 }} {pair}, 0")
            }
            Place::Buffer { descriptor, offset } => {
                let mut args = vec![new, expected];
                args.extend(buffer_arguments(descriptor, offset, self.scope_bits(scope)));
                self.intrinsic("amdgcn.raw.buffer.atomic.cmpswap", &args)
            }
        }
    }

    /// A loop that compares bits, so that a NaN cannot keep it going.
    fn atomic_loop(
        &mut self,
        value: Value,
        place: &Place,
        access: Access,
        kind: AtomicKind,
    ) -> Operand {
        let (ty, n) = (self.kernel.ty(value), value.index());
        let bits = ty.as_integer();
        let first = self.read(place, access, bits, 1);
        let before = self.fall_into(format!("retry{n}"));
        let seen = compute!(
            self,
            bits,
            "phi {bits} [ {}, %{before} ], [ %found{n}, %retry{n} ]",
            first.bare
        );
        let (old, operand) = (self.cast("bitcast", seen.clone(), ty), self.arg(value, 2));
        let new = match Binary::of_atomic(kind, ty) {
            Some(op) => self.combine(op, old.clone(), operand),
            None => operand,
        };
        let new = self.cast("bitcast", new, bits);
        let found = self.swap_if_equal(place, access.scope, bits, [new, seen.clone()]);
        // The phi above needed a name for it.
        emit!(self, "%found{n} = freeze {found}");
        let succeeded = compute!(self, Type::I1, "icmp eq {seen}, %found{n}");
        emit!(self, "br {succeeded}, label %updated{n}, label %retry{n}");
        self.begin_block(format!("updated{n}"));
        old
    }

    /// Buffers have no narrow compare-and-swap, so this checks the bounds itself.
    fn narrow_buffer_atomic(&mut self, value: Value, access: Access, kind: AtomicKind) -> Operand {
        let (descriptor, n) = (self.kernel.arg(value, 0), value.index());
        let place =
            Place::Pointer(self.global_pointer(self.kernel.arg(descriptor, 0), value, access));
        if self.kernel.op(descriptor) != (Op::MakeBuffer { bounds_check: true }) {
            return self.atomic_loop(value, &place, access, kind);
        }
        let offset = self.whole_offset(value, access);
        let is_inside =
            compute!(self, Type::I1, "icmp ult {offset}, {}", self.arg(descriptor, 1).bare);
        emit!(self, "br {is_inside}, label %inside{n}, label %checked{n}");
        let outside = self.begin_block(format!("inside{n}"));
        let old = self.atomic_loop(value, &place, access, kind);
        let inside = self.fall_into(format!("checked{n}"));
        compute!(
            self,
            old.ty,
            "phi {} [ {}, %{inside} ], [ zeroinitializer, %{outside} ]",
            old.ty,
            old.bare
        )
    }
}

/// What an atomic assumes about the memory. Without it, llc makes a loop to be safe.
fn promises(access: Access, kind: AtomicKind, ty: Type) -> String {
    let (assumptions, mut promises) = (access.flags.assumptions, String::new());
    // The plan has found the instruction safe.
    if access.space == Space::Global && assumptions != Assumptions::Setting(Atomics::System) {
        promises += ", !amdgpu.no.fine.grained.memory !{}, !amdgpu.no.remote.memory !{}";
        if assumptions.allow_flushing() && (kind, ty) == (AtomicKind::Add, Type::F32) {
            promises += ", !amdgpu.ignore.denormal.mode !{}";
        }
    }
    promises
}
