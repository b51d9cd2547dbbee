//! Makes each address one that an instruction can hold.

use std::ops::Range;

use wavelift_isa::{self as isa};
use wavelift_kir::{Access, Address, Binary, Op, Space, Value, Values};

use super::Lowering;

impl Lowering<'_> {
    /// Rebuilds a load, a store or an atomic.
    pub(super) fn access(&mut self, value: Value) {
        let old = self.old;
        let Some(Access { space, align, displacement, .. }) = old.op(value).access() else {
            return;
        };
        let (base, offset) = (self.b.rebuilt_arg(value, 0), self.b.rebuilt_arg(value, 1));
        let address = Address { space, base, offset, displacement, align: align.into() };
        let last_live =
            old.results(value).enumerate().filter(|&(_, r)| self.b.uses.is_live(r)).last();
        let count = last_live.map_or(old.moved(value).1, |(i, _)| i + 1);
        let results = if space == Space::Buffer && self.is_divergent(old.arg(value, 0)) {
            (0..count).flat_map(|i| self.access_without_descriptor(value, address, i)).collect()
        } else {
            self.access_at(value, address, 0..count)
        };
        match old.op(value) {
            Op::Load(_) => {
                old.results(value).zip(results).for_each(|(old, new)| self.b.bind(old, new));
            }
            _ => self.b.bind(value, results.first().copied().unwrap_or_default()),
        }
    }

    /// A descriptor lives in scalar registers, so lanes with different ones check by themselves.
    /// Like hardware, they check each value of an access apart from the others.
    fn access_without_descriptor(&mut self, value: Value, first: Address, i: usize) -> Values {
        let (ty, _) = self.old.moved(value);
        let own = first.advanced(i as u32 * ty.bytes());
        let (address, inside) = self.b.without_descriptor(own, ty.bytes());
        if self.b.constant(inside) == Some(1) {
            return self.access_at(value, address, i..i + 1);
        }
        self.b.begin_if(inside);
        let results = self.access_at(value, address, i..i + 1);
        self.b.begin_else(&results);
        let zeros: Values = results.iter().map(|_| self.b.bits(ty, 0)).collect();
        self.b.end_if(&zeros)
    }

    /// Makes the access for some of its values, the first of which lies at `address`.
    fn access_at(&mut self, value: Value, address: Address, values: Range<usize>) -> Values {
        let (old, address) = (self.old, self.with_short_displacement(address));
        let data: Values = old.args(value)[2..].iter().map(|&arg| self.b.rebuilt(arg)).collect();
        match old.op(value) {
            Op::Load(access) => {
                let load =
                    self.b.load_exactly(address, access.scope, old.moved(value).0, values.len());
                (0..values.len()).map(|i| load.result(i)).collect()
            }
            Op::Atomic(access, kind) => {
                Values::from_slice(&[self.atomic(value, address, access.scope, kind, data[0])])
            }
            Op::CompareSwap(access) => {
                Values::from_slice(&[self.b.compare_swap(address, access.scope, data[1], data[0])])
            }
            op => {
                let scope = op.access().map_or(wavelift_kir::Scope::Thread, |access| access.scope);
                self.b.store_exactly(address, scope, &data[values]);
                Values::new()
            }
        }
    }

    /// Moves what the offset field cannot hold into a register. That part is a round number, so
    /// that neighbouring accesses share it.
    fn with_short_displacement(&mut self, address: Address) -> Address {
        let sample = match address.space {
            Space::Global | Space::Constant => isa::Op::GlobalLoadB32,
            Space::Buffer => isa::Op::BufferLoadB32,
            Space::Workgroup => isa::Op::DsLoadB32,
            Space::Private => isa::Op::ScratchLoadB32,
        };
        let limit = sample.offset_range(self.settings.target.chip).end() + 1;
        let kept = match address.space {
            // Selection may split an LDS access, and the last part needs an offset too.
            Space::Workgroup if address.displacement % limit > limit - 16 => 0,
            _ => address.displacement % limit,
        };
        let excess = i64::from(address.displacement - kept);
        let b = &mut self.b;
        match address.space {
            _ if excess == 0 => address,
            Space::Global if b.constant(address.offset).is_some() => Address {
                base: b.binary_int(Binary::Add, address.base, excess),
                displacement: kept,
                ..address
            },
            _ => Address {
                offset: b.binary_int(Binary::Add, address.offset, excess),
                displacement: kept,
                ..address
            },
        }
    }
}
