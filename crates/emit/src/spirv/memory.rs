//! Loads, stores, atomics, fences and barriers.

use rspirv::spirv::{self, Capability, MemoryAccess, MemorySemantics, Op as S, StorageClass, Word};
use wavelift_kir::{Access, AtomicKind, Fence, Fenced, Op, Order, Scope, Space, Type, Value};

use super::Writer;

pub(super) fn class(space: Space) -> StorageClass {
    match space {
        Space::Global | Space::Buffer | Space::Flat => StorageClass::CrossWorkgroup,
        Space::Workgroup => StorageClass::Workgroup,
        Space::Private => StorageClass::Function,
        Space::Constant => StorageClass::UniformConstant,
    }
}

impl Writer<'_> {
    fn scope(&mut self, scope: Scope) -> Word {
        self.module.u32(match scope {
            Scope::Thread | Scope::Wave | Scope::Workgroup => spirv::Scope::Workgroup,
            Scope::Device => spirv::Scope::Device,
            Scope::System => spirv::Scope::CrossDevice,
        } as u32)
    }

    fn semantics(&mut self, order: MemorySemantics, memory: Fenced) -> Word {
        let mut semantics = order | MemorySemantics::WORKGROUP_MEMORY;
        semantics.set(MemorySemantics::CROSS_WORKGROUP_MEMORY, memory != Fenced::Workgroup);
        self.module.u32(semantics.bits())
    }

    pub(super) fn fence(&mut self, Fence { order, scope, memory }: Fence) {
        let order = match order {
            Order::Acquire => MemorySemantics::ACQUIRE,
            Order::Release => MemorySemantics::RELEASE,
        };
        let operands = [self.scope(scope), self.semantics(order, memory)];
        self.put(S::MemoryBarrier, &operands);
    }

    pub(super) fn barrier(&mut self, memory: Fenced) {
        let scope = self.scope(Scope::Workgroup);
        let semantics = self.semantics(MemorySemantics::SEQUENTIALLY_CONSISTENT, memory);
        self.put(S::ControlBarrier, &[scope, scope, semantics]);
    }

    /// Gives what a load or an atomic reads, and any id for a store.
    pub(super) fn access(&mut self, value: Value, access: Access) -> Option<Word> {
        let (function, kernel) = (self.function, &self.function.kernel);
        let data: Vec<Word> = (2..kernel.args(value).len()).map(|i| self.arg(value, i)).collect();
        if function.is_return(value) {
            self.put(S::ReturnValue, &data);
            return Some(data[0]);
        }
        let op = kernel.op(value);
        let ty = kernel.ty(kernel.args(value).get(2).copied().unwrap_or(value.result(0)));
        let bytes = self.address(value, access);
        if let Some(callee) = self.unit.callee(function, value) {
            let &(_, id) = self.helpers.iter().find(|(symbol, _)| *symbol == callee.symbol)?;
            return Some(self.op(S::FunctionCall, ty, &[id, bytes, data[0]]));
        }
        let pointer = self.module.pointer_to(class(access.space), ty);
        let pointer =
            if ty == Type::I8 { bytes } else { self.typed(S::Bitcast, pointer, &[bytes]) };
        if access.scope == Scope::Thread {
            let mut flags = MemoryAccess::ALIGNED;
            flags.set(MemoryAccess::VOLATILE, function.is_volatile(value));
            if matches!(op, Op::Load(_)) {
                return Some(self.op(S::Load, ty, &[pointer, flags.bits(), ty.bytes()]));
            }
            if matches!(op, Op::Store(_)) {
                self.put(S::Store, &[pointer, data[0], flags.bits(), ty.bytes()]);
                return Some(pointer);
            }
        }

        if ty.bits() == 64 {
            self.module.require(Capability::Int64Atomics);
        }
        let relaxed = self.module.u32(MemorySemantics::RELAXED.bits());
        let mut operands = vec![pointer, self.scope(access.scope), relaxed];
        let atomic = match op {
            Op::Load(_) => S::AtomicLoad,
            Op::Store(_) => {
                self.put(S::AtomicStore, &[operands, data].concat());
                return Some(pointer);
            }
            Op::Atomic(_, kind) if ty.is_float() => self.float_atomic(kind, ty)?,
            Op::Atomic(_, kind) => integer_atomic(kind)?,
            Op::CompareSwap(_) => {
                operands.push(relaxed);
                S::AtomicCompareExchange
            }
            _ => return None,
        };
        operands.extend(data);
        Some(self.op(atomic, ty, &operands))
    }

    /// A pointer to bytes.
    fn address(&mut self, value: Value, Access { space, displacement, .. }: Access) -> Word {
        let (function, kernel) = (self.function, &self.function.kernel);
        let pointer = self.module.pointer_to(class(space), Type::I8);
        let start = match (space, function.pointer(kernel.arg(value, 0))) {
            (_, Some(index)) => self.parameters[index][0],
            (Space::Workgroup, _) => self.variables.local,
            (Space::Private, _) => self.variables.private,
            (Space::Constant, _) => self.variables.constant,
            _ => {
                let base = self.arg(value, 0);
                self.typed(S::ConvertUToPtr, pointer, &[base])
            }
        };
        // The sum is 64 bits wide in global memory, and wraps round 32 elsewhere.
        let displace = |this: &mut Self, offset, ty: Type| {
            let constant = this.module.constant(ty, i64::from(displacement) as u64 & ty.mask());
            let applies = displacement != 0 && (ty == Type::I64) == (space == Space::Global);
            if applies { this.op(S::IAdd, ty, &[offset, constant]) } else { offset }
        };
        let offset = self.arg(value, 1);
        let offset = displace(self, offset, Type::I32);
        let offset = self.op(S::UConvert, Type::I64, &[offset]);
        let offset = displace(self, offset, Type::I64);
        self.typed(S::PtrAccessChain, pointer, &[start, offset])
    }

    fn float_atomic(&mut self, kind: AtomicKind, ty: Type) -> Option<S> {
        use Capability::*;
        let min_max = (
            "SPV_EXT_shader_atomic_float_min_max",
            [AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT],
        );
        let add = ("SPV_EXT_shader_atomic_float_add", [AtomicFloat32AddEXT, AtomicFloat64AddEXT]);
        let (op, (extension, capabilities)) = match kind {
            AtomicKind::Add => (S::AtomicFAddEXT, add),
            AtomicKind::MinNum => (S::AtomicFMinEXT, min_max),
            AtomicKind::MaxNum => (S::AtomicFMaxEXT, min_max),
            _ => return None,
        };
        self.module.require_extension(extension);
        self.module.require(capabilities[usize::from(ty == Type::F64)]);
        Some(op)
    }
}

fn integer_atomic(kind: AtomicKind) -> Option<S> {
    Some(match kind {
        AtomicKind::Exchange => S::AtomicExchange,
        AtomicKind::Add => S::AtomicIAdd,
        AtomicKind::And => S::AtomicAnd,
        AtomicKind::Or => S::AtomicOr,
        AtomicKind::Xor => S::AtomicXor,
        AtomicKind::SMin => S::AtomicSMin,
        AtomicKind::SMax => S::AtomicSMax,
        AtomicKind::UMin => S::AtomicUMin,
        AtomicKind::UMax => S::AtomicUMax,
        _ => return None,
    })
}
