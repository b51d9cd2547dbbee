//! Addresses, loads, stores and fences.

use wavelift_kir::{
    Access, Binary, Fence, Fenced, Op, Order, Predicate, Scope, Space, Type, Value,
};
use wavelift_llvm::{self as llvm, AddressSpace, Align, Atomic, CastOp, Flags, Marks, Memories};
use wavelift_llvm::{Ordering, SyncScope};

use super::function::Function;
use super::operand::{Operand, Ty};

/// In the last argument of a buffer intrinsic: the access must reach memory that others see.
const VOLATILE: u32 = 1 << 31;

/// Where an access goes.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Pointer(Operand),
    /// The descriptor, the offset and the scalar offset.
    Buffer([Operand; 3]),
}

/// What makes an access or a fence coherent with `scope`.
pub(super) fn atomic(ordering: Ordering, scope: Scope) -> Atomic {
    let scope = match scope {
        Scope::Thread => SyncScope::SingleThread,
        Scope::Wave => SyncScope::Wavefront,
        Scope::Workgroup => SyncScope::Workgroup,
        Scope::Device => SyncScope::Agent,
        Scope::System => SyncScope::System,
    };
    Atomic { ordering, scope }
}

pub(super) fn volatility(access: Access) -> Flags {
    if access.flags.volatile { Flags::VOLATILE } else { Flags::empty() }
}

/// The integers that a buffer intrinsic moves so many bytes as.
fn words(bytes: u32) -> Ty {
    match bytes {
        1 => Type::I8.into(),
        2 => Type::I16.into(),
        _ => Ty::several(bytes / 4, Type::I32),
    }
}

/// The arguments of a buffer intrinsic.
pub(super) fn buffer_arguments(data: &[Operand], place: [Operand; 3], policy: u32) -> Vec<Operand> {
    [data, &place, &[Operand::i32(policy)]].concat()
}

/// The last argument of a buffer's load or store.
fn policy(access: Access) -> u32 {
    u32::from(access.flags.cache_bits) | if access.is_plain() { 0 } else { VOLATILE }
}

/// The alignment of a load or a store, and its scope if it is atomic.
fn coherence(access: Access, bytes: u32) -> (Align, Option<Atomic>) {
    match access.scope {
        Scope::Thread => (Align::at_least(access.align.into()), None),
        scope => (Align::at_least(bytes.into()), Some(atomic(Ordering::Monotonic, scope))),
    }
}

impl Function<'_> {
    /// Builds the descriptor by hand, since LLVM's intrinsic for it differs between releases.
    pub(super) fn descriptor(&mut self, value: Value, bounds_check: bool) -> Operand {
        let chip = self.settings.target.chip;
        let layout = chip.buffer_layout();
        let [address, bytes] = self.args(value);
        let address = self.combine_int(Binary::And, address, (1 << layout.address_bits) - 1);
        let [address, bytes] =
            [address, bytes].map(|field| self.cast(CastOp::ZExt, field, Ty::I128));
        let bytes = self.combine_int(Binary::Shl, bytes, layout.size_bit.into());
        let mut both = self.combine(Binary::Or, address, bytes);
        if self.kernel.args(value).len() > 2 {
            let swizzle = self.cast(CastOp::ZExt, self.arg(value, 2), Ty::I128);
            let swizzle = self.combine_int(Binary::Shl, swizzle, 32);
            both = self.combine(Binary::Or, both, swizzle);
        }
        let flags = u128::from(chip.buffer_flags(bounds_check)) << 96;
        let whole = self.combine(Binary::Or, both, Operand::i128(flags));
        self.cast(CastOp::Bitcast, whole, Type::Buffer)
    }

    pub(super) fn place(&mut self, value: Value, access: Access) -> Place {
        let base = self.kernel.arg(value, 0);
        let start = match access.space {
            Space::Global => return Place::Pointer(self.global_pointer(base, value, access)),
            Space::Flat => return Place::Pointer(self.flat_pointer(value, access)),
            Space::Buffer => {
                let has_own = self.kernel.op(base) == Op::ScalarOffset;
                let scalar_offset = if has_own { self.arg(base, 1) } else { Operand::i32(0) };
                return Place::Buffer([
                    self.operand(base),
                    self.whole_offset(value, access),
                    scalar_offset,
                ]);
            }
            Space::Workgroup => self.memory.workgroup,
            Space::Private => self.memory.private,
            Space::Constant => self.memory.constants,
        };
        let offset = self.whole_offset(value, access);
        Place::Pointer(self.advanced(start, offset))
    }

    /// The address of the access `value`, in the global memory that starts at `base`.
    fn global_pointer(&mut self, base: Value, value: Value, access: Access) -> Operand {
        let global = Ty::Pointer(AddressSpace::GLOBAL);
        let mut pointer = self
            .pointer_argument(base)
            .unwrap_or_else(|| self.cast(CastOp::IntToPtr, self.operand(base), global));
        if !self.arg(value, 1).is_zero() {
            let offset = self.cast(CastOp::ZExt, self.arg(value, 1), Type::I64);
            pointer = self.advanced(pointer, offset);
        }
        self.advanced(pointer, Operand::constant(Type::I64, access.displacement as u64))
    }

    /// In `kir` the kernel's own memory starts at its aperture, and LLVM may put it further in.
    fn flat_pointer(&mut self, value: Value, access: Access) -> Operand {
        let offset = self.cast(CastOp::ZExt, self.arg(value, 1), Type::I64);
        let address = self.combine(Binary::Add, self.arg(value, 0), offset);
        let mut address = self.combine_int(Binary::Add, address, access.displacement as u64);
        let aperture = self.combine_int(Binary::And, address, u64::MAX << 32);
        for start in [self.memory.workgroup, self.memory.private] {
            let (Ty::Pointer(space), false) = (start.ty, start.is_zero()) else { continue };
            let (own, skipped) =
                (self.aperture(space), self.cast(CastOp::PtrToInt, start, Type::I64));
            let is_inside = self.compare(Predicate::EQ, [aperture, own]);
            let moved = self.combine(Binary::Add, address, skipped);
            address = self.select([is_inside, moved, address]);
        }
        self.cast(CastOp::IntToPtr, address, Ty::Pointer(AddressSpace::GENERIC))
    }

    /// The offset of an access, with its displacement.
    pub(super) fn whole_offset(&mut self, value: Value, access: Access) -> Operand {
        match (self.arg(value, 1), access.displacement) {
            (offset, 0) => offset,
            (offset, displacement) => self.combine_int(Binary::Add, offset, displacement as u64),
        }
    }

    pub(super) fn advanced(&mut self, pointer: Operand, bytes: Operand) -> Operand {
        if bytes.is_zero() {
            return pointer;
        }
        self.compute(
            llvm::Op::GetElementPtr { element: llvm::Type::I8 },
            pointer.ty,
            &[pointer, bytes],
        )
    }

    /// Says of the last instruction, a load or a store, what `access` does.
    fn qualify_access(&mut self, access: Access) {
        let mut marks = Marks::empty();
        marks.set(Marks::NONTEMPORAL, access.flags.nontemporal);
        marks.set(Marks::INVARIANT_LOAD, access.flags.invariant);
        let flags = if access.space == Space::Buffer { Flags::empty() } else { volatility(access) };
        self.qualify(flags, marks, Memories::empty());
    }

    pub(super) fn load(&mut self, value: Value, access: Access) {
        let (ty, count) = (self.kernel.ty(value.result(0)), self.kernel.results(value).len());
        let place = self.place(value, access);
        let loaded = self.read(place, access, ty, count as u32);
        for (i, result) in self.live_results(value) {
            let element = self.element(loaded, i as u32);
            let element = self.cast(CastOp::Bitcast, element, ty);
            self.define(result, element);
        }
    }

    /// Loads [`Ty::several`] values.
    pub(super) fn read(&mut self, place: Place, access: Access, ty: Type, count: u32) -> Operand {
        let (whole, bytes) = (Ty::several(count, ty), ty.bytes() * count);
        match place {
            Place::Pointer(pointer) => {
                let (align, atomic) = coherence(access, bytes);
                let loaded = self.compute(llvm::Op::Load { align, atomic }, whole, &[pointer]);
                self.qualify_access(access);
                loaded
            }
            Place::Buffer(place) => {
                let name = format!("amdgcn.raw.buffer.load.{}", words(bytes).suffix());
                let bits =
                    self.call(words(bytes), &name, &buffer_arguments(&[], place, policy(access)));
                self.qualify_access(access);
                self.cast(CastOp::Bitcast, bits, whole)
            }
        }
    }

    pub(super) fn store(&mut self, value: Value, access: Access) {
        let values = &self.kernel.args(value)[2..];
        let (ty, count) = (self.kernel.ty(values[0]), values.len() as u32);
        let mut elements: Vec<_> = (values.iter())
            .map(|&element| self.cast(CastOp::Bitcast, self.operand(element), Ty::several(1, ty)))
            .collect();
        let data = match count {
            1 => elements.remove(0),
            _ => self.vector_of(Ty::several(count, ty), elements),
        };
        let bytes = ty.bytes() * count;
        match self.place(value, access) {
            Place::Pointer(pointer) => {
                let (align, atomic) = coherence(access, bytes);
                self.effect(llvm::Op::Store { align, atomic }, &[data, pointer]);
            }
            Place::Buffer(place) => {
                let data = self.cast(CastOp::Bitcast, data, words(bytes));
                let name = format!("amdgcn.raw.buffer.store.{}", data.ty.suffix());
                self.call_for_effect(&name, &buffer_arguments(&[data], place, policy(access)));
            }
        }
        self.qualify_access(access);
    }

    /// llc 22 sinks a load past fences and a barrier into a later block, but not past what may store.
    pub(super) fn barrier(&mut self) {
        self.pin_accesses("");
        self.call_for_effect("amdgcn.s.barrier", &[]);
    }

    pub(super) fn fence(&mut self, Fence { order, scope, memory }: Fence) {
        let ordering = match order {
            Order::Acquire => Ordering::Acquire,
            Order::Release => Ordering::Release,
        };
        let only = match memory {
            Fenced::All => Memories::empty(),
            Fenced::Global => Memories::GLOBAL,
            Fenced::Workgroup => Memories::LOCAL,
        };
        self.effect(llvm::Op::Fence(atomic(ordering, scope)), &[]);
        self.qualify(Flags::empty(), Marks::empty(), only);
    }
}
