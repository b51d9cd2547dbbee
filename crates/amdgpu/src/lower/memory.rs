//! Makes each address one that an instruction can hold.

use std::ops::Range;

use wavelift_isa::{self as isa};
use wavelift_kir::{Address, Binary, Builder, Op, Predicate, Scope, Space, Type, Value, Values};

use super::Lowering;

impl Lowering<'_> {
    /// Rebuilds a load, a store or an atomic.
    pub(super) fn access(&mut self, value: Value) {
        let old = self.old;
        let Some(access) = old.op(value).access() else { return };
        let address =
            Address::of(access, self.b.rebuilt_arg(value, 0), self.b.rebuilt_arg(value, 1));
        let is_needed =
            |&(_, result): &(usize, Value)| self.b.uses.is_live(result) || !access.is_plain();
        let last_needed = old.results(value).enumerate().filter(is_needed).last();
        let count = last_needed.map_or(old.moved(value).1, |(i, _)| i + 1);
        let results = if access.space != Space::Buffer || !self.is_divergent(old.arg(value, 0)) {
            self.access_at(value, address, 0..count)
        } else if matches!(self.b.op(address.base), Op::MakeBuffer { .. }) {
            (0..count).flat_map(|i| self.access_without_descriptor(value, address, i)).collect()
        } else {
            self.waterfall(address, |this, address| this.access_at(value, address, 0..count))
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
        self.only_if(inside, |this| this.access_at(value, address, i..i + 1))
    }

    /// Makes the access once for each descriptor and scalar offset that some lane has. In each round,
    /// the lanes that agree with the first one take part, and leave.
    pub(super) fn waterfall(
        &mut self,
        address: Address,
        access: impl FnOnce(&mut Self, Address) -> Values,
    ) -> Values {
        let b = &mut self.b;
        let (descriptor, scalar_offset) = match b.op(address.base) {
            Op::ScalarOffset => (b.arg(address.base, 0), b.arg(address.base, 1)),
            _ => (address.base, b.u32(0)),
        };
        let own =
            [0, 1, 2, 3, 4].map(|i| b.args(descriptor).get(i).copied().unwrap_or(scalar_offset));
        b.begin_loop(&[]);
        b.assume_finite();
        let first = own.map(|word| b.first_lane(word));
        let agrees = own.into_iter().zip(first).fold(b.boolean(true), |so_far, (own, first)| {
            let is_same = b.compare(Predicate::EQ, own, first);
            b.binary(Binary::And, so_far, is_same)
        });
        let [words @ .., scalar_offset] = first;
        let descriptor = b.descriptor(words);
        let base = b.apply(Op::ScalarOffset, Type::Buffer, &[descriptor, scalar_offset]);
        let results = self.only_if(agrees, |this| access(this, Address { base, ..address }));
        self.b.exit_if(agrees, &results);
        self.b.end_loop(&[])
    }

    /// Runs `access` where `condition` holds. Its values are 0 elsewhere.
    fn only_if(&mut self, condition: Value, access: impl FnOnce(&mut Self) -> Values) -> Values {
        if self.b.constant(condition) == Some(1) {
            return access(self);
        }
        self.b.begin_if(condition);
        let results = access(self);
        self.b.begin_else(&results);
        let b: &mut Builder = &mut self.b;
        let zeros: Values = results.iter().map(|&it| b.bits(b.ty(it), 0)).collect();
        b.end_if(&zeros)
    }

    /// A narrow value that never changes, from the whole word around it, which a scalar load can read.
    fn narrow_from_word(&mut self, address: Address, ty: Type) -> Option<Value> {
        let b = &mut self.b;
        let is_in_segment =
            matches!(b.op(address.base), Op::Segment(_)) && b.constant(address.offset) == Some(0);
        let skipped = if is_in_segment { address.displacement.rem_euclid(4) } else { 0 };
        let is_aligned = is_in_segment || address.flags.invariant && address.align >= 4;
        if !is_aligned || ty.bytes() >= 4 || skipped % ty.bytes() as i32 != 0 {
            return None;
        }
        let word = b.load(
            Address { displacement: address.displacement - skipped, align: 4, ..address },
            Type::I32,
        );
        Some(b.field(word, ty, skipped as usize / ty.bytes() as usize))
    }

    /// Makes the access for some of its values, the first of which lies at `address`.
    fn access_at(&mut self, value: Value, address: Address, values: Range<usize>) -> Values {
        let (old, address) = (self.old, self.with_short_displacement(address));
        let data: Values = old.args(value)[2..].iter().map(|&arg| self.b.rebuilt(arg)).collect();
        match old.op(value) {
            Op::Load(access)
                if access.is_plain()
                    && access.space == Space::Global
                    && values.len() == 1
                    && let Some(narrow) = self.narrow_from_word(address, old.moved(value).0) =>
            {
                Values::from_slice(&[narrow])
            }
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
                let scope = op.access().map_or(Scope::Thread, |access| access.scope);
                self.b.store_exactly(address, scope, &data[values]);
                Values::new()
            }
        }
    }

    /// Moves what the offset field cannot hold into a register. That part is a round number, so
    /// that neighbouring accesses share it.
    pub(super) fn with_short_displacement(&mut self, mut address: Address) -> Address {
        if address.space == Space::Workgroup && self.b.signature.has_dynamic_workgroup_memory {
            address = self.b.with_constant_split(address);
        }
        let sample = match address.space {
            // Hardware picks the aperture before it adds the offset field.
            Space::Flat => {
                let (base, offset) = (self.b.flattened(address), self.b.u32(0));
                return Address { base, offset, displacement: 0, ..address };
            }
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
