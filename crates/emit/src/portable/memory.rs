//! Accesses without descriptors, each aligned to its type.

use wavelift_kir::Binary::{LShr, Or, Shl};
use wavelift_kir::{Access, Address, Builder, Op, Scope, Space, Type, Value, Values};

use super::{Lowering, Result};
use crate::opencl::unsupported;

impl Lowering<'_> {
    /// Rebuilds a load, a store or an atomic, and gives those of its values that are live.
    pub(super) fn access(&mut self, value: Value) -> Result<Values> {
        let old = self.old;
        let Some(Access { space, scope, align, displacement }) = old.op(value).access() else {
            return Err(unsupported(old, value));
        };
        let args = self.b.rebuilt_args(value);
        let (base, offset, data) = (args[0], args[1], &args[2..]);
        let mut address = Address { space, base, offset, displacement, align: align.into() };
        if let (Space::Workgroup, Some(emulation)) = (space, &self.emulation) {
            address = address.advanced(emulation.bytes);
        }
        if scope == Scope::System {
            self.check_scope(scope);
        }
        let scope = scope.min(self.settings.device.widest_scope.max(Scope::Device));
        let ((ty, count), mut results) = (old.moved(value), Values::new());
        for i in 0..count {
            if matches!(old.op(value), Op::Load(_)) && !self.b.uses.is_live(value.result(i)) {
                continue;
            }
            let (mut address, mut inside) = (address.advanced(i as u32 * ty.bytes()), None);
            if space == Space::Buffer {
                let (global, fits) = self.b.without_descriptor(address, ty.bytes());
                (address, inside) = (global, Some(fits));
            }
            results.extend(self.only_where(inside, |this| {
                Ok(this
                    .access_one(value, address, scope, data.get(i..).unwrap_or_default())?
                    .into_iter()
                    .collect())
            })?);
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

/// The type of the pieces in which a plain access of `ty` must be made, unless it is aligned.
fn piece(address: Address, scope: Scope, ty: Type) -> Option<Type> {
    let pieces = [Type::I8, Type::I16, Type::I32].into_iter();
    pieces
        .filter(|piece| piece.bytes() < ty.bytes() && scope == Scope::Thread)
        .find(|piece| piece.bytes() >= address.align)
}

fn load(b: &mut Builder, address: Address, scope: Scope, ty: Type) -> Value {
    let Some(piece) = piece(address, scope, ty) else {
        return b.load_exactly(address, scope, ty, 1).result(0);
    };
    let mut bits = b.bits(ty.as_integer(), 0);
    for at in (0..ty.bytes()).step_by(piece.bytes() as usize) {
        let part = b.load_exactly(address.advanced(at), scope, piece, 1).result(0);
        let part = b.zero_extend(part, ty.as_integer());
        let placed = b.binary_int(Shl, part, (8 * at).into());
        bits = b.binary(Or, bits, placed);
    }
    b.bitcast(bits, ty)
}

fn store(b: &mut Builder, address: Address, scope: Scope, value: Value) {
    let ty = b.ty(value);
    let Some(piece) = piece(address, scope, ty) else {
        return b.store_exactly(address, scope, &[value]);
    };
    let bits = b.bitcast(value, ty.as_integer());
    for at in (0..ty.bytes()).step_by(piece.bytes() as usize) {
        let shifted = b.binary_int(LShr, bits, (8 * at).into());
        let part = b.truncate(shifted, piece);
        b.store_exactly(address.advanced(at), scope, &[part]);
    }
}
