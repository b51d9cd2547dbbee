//! Accesses without descriptors, each aligned to its type.

use wavelift_kir::{Access, Address, Builder, Op, Scope, Space, Type, Value, Values};

use super::{Lowering, Result, launch};
use crate::opencl::unsupported;

impl Lowering<'_> {
    /// Rebuilds a load, a store or an atomic, and gives those of its values that are live.
    pub(super) fn access(&mut self, value: Value) -> Result<Values> {
        let old = self.old;
        let Some(access @ Access { space, scope, .. }) = old.op(value).access() else {
            return Err(unsupported(old, value));
        };
        let args = self.b.rebuilt_args(value);
        let (base, offset, data) = (args[0], args[1], &args[2..]);
        let mut address = Address::of(access, base, offset);
        if space == Space::Flat {
            let remedy = "cast the pointer to its address space, or compile for an AMD chip";
            return self.refuse("OpenCL 1.2 has no flat accesses", remedy);
        }
        if let (Space::Workgroup, Some(emulation)) = (space, &self.emulation) {
            address = address.advanced(emulation.bytes);
        }
        if scope == Scope::System {
            self.check_scope(scope);
        }
        let scope = scope.min(self.settings.device.widest_scope.max(Scope::Device));
        let ((ty, count), mut results) = (old.moved(value), Values::new());
        for i in 0..count {
            let is_unused =
                matches!(old.op(value), Op::Load(_)) && !self.b.uses.is_live(value.result(i));
            if is_unused && access.is_plain() {
                continue;
            }
            let (mut address, mut inside) = (address.advanced(i as u32 * ty.bytes()), None);
            if space == Space::Buffer {
                let (global, fits) = self.b.without_descriptor(address, ty.bytes());
                (address, inside) = (global, Some(fits));
            }
            let moved = self.only_where(inside, |this| {
                Ok(this
                    .access_one(value, address, scope, data.get(i..).unwrap_or_default())?
                    .into_iter()
                    .collect())
            })?;
            results.extend(moved.into_iter().filter(|_| !is_unused));
        }
        Ok(results)
    }

    /// Makes the access for one of its values. `data` starts with what is written there.
    fn access_one(
        &mut self,
        value: Value,
        address: Address,
        scope: Scope,
        data: &[Value],
    ) -> Result<Option<Value>> {
        let (ty, _) = self.old.moved(value);
        Ok(Some(match self.old.op(value) {
            Op::Load(_) if let Some(field) = launch::field(&mut self.b, address, ty) => field,
            Op::Load(_) => load(&mut self.b, address, scope, ty),
            Op::Atomic(_, kind) => self.atomic(address, scope, kind, data[0])?,
            Op::CompareSwap(_) => {
                self.check_atomic_width(ty)?;
                self.b.compare_swap(address, scope, data[1], data[0])
            }
            _ => {
                store(&mut self.b, address, scope, data[0]);
                return Ok(None);
            }
        }))
    }
}

/// The integer in which an access of `ty` must be made, unless it can be made as it is.
fn piece(address: Address, scope: Scope, ty: Type) -> Option<Type> {
    if scope != Scope::Thread {
        return ty.is_float().then(|| ty.as_integer());
    }
    let pieces = [Type::I8, Type::I16, Type::I32].into_iter();
    pieces.filter(|piece| piece.bytes() < ty.bytes()).find(|piece| piece.bytes() >= address.align)
}

/// OpenCL has no atomic access of a narrow value or of private memory, but a volatile one is whole.
fn as_volatile(mut address: Address, scope: Scope, ty: Type) -> (Address, Scope) {
    let is_own = matches!(address.space, Space::Private | Space::Constant);
    if scope == Scope::Thread || ty.bits() >= 32 && !is_own {
        return (address, scope);
    }
    address.flags.volatile = true;
    (address, Scope::Thread)
}

fn load(b: &mut Builder, address: Address, scope: Scope, ty: Type) -> Value {
    let (address, scope) = as_volatile(address, scope, ty);
    let Some(piece) = piece(address, scope, ty) else {
        return b.load_exactly(address, scope, ty, 1).result(0);
    };
    let places = (0..ty.bytes()).step_by(piece.bytes() as usize);
    let pieces: Values =
        places.map(|at| b.load_exactly(address.advanced(at), scope, piece, 1).result(0)).collect();
    b.joined(&pieces, ty)
}

fn store(b: &mut Builder, address: Address, scope: Scope, value: Value) {
    let (address, scope) = as_volatile(address, scope, b.ty(value));
    let Some(piece) = piece(address, scope, b.ty(value)) else {
        return b.store_exactly(address, scope, &[value]);
    };
    for (part, i) in b.split(value, piece).into_iter().zip(0..) {
        b.store_exactly(address.advanced(i * piece.bytes()), scope, &[part]);
    }
}
