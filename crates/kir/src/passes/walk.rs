//! The rebuilder as passes use it: it also puts each address in the best form that it has by now.
//!
//! A pass turns indices into constants and narrows their ranges, after the importer has chosen a
//! base, an offset and a displacement. So the choice is made again. A constant may leave the offset
//! only if adding it back cannot wrap. Ranges often show that. Where they do not, a neighbour can:
//! a global offset that has been accessed is [`MARGIN`] short of wrapping.

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashMap;
use wavelift_target::Space;

use crate::analysis::Uses;
use crate::build::{Address, Optimisation, Term};
use crate::ir::{Access, Binary, Kernel, Op, Region, Signature, Type, Value};
use crate::rebuild::Rebuilder;

const MARGIN: i64 = Access::OFFSET_MARGIN as i64;
/// Every space takes displacements up to this.
const MAX_DISPLACEMENT: i64 = 1 << 20;

pub(super) struct Walk<'a> {
    rebuilder: Rebuilder<'a>,
    /// By the variable part of an offset, an access whose offset is that plus this constant.
    neighbours: FxHashMap<Value, (Value, i64)>,
}

impl<'a> Deref for Walk<'a> {
    type Target = Rebuilder<'a>;

    #[inline]
    fn deref(&self) -> &Rebuilder<'a> {
        &self.rebuilder
    }
}

impl DerefMut for Walk<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.rebuilder
    }
}

impl<'a> Walk<'a> {
    pub fn new(old: &'a Kernel, uses: Uses, signature: Signature) -> Walk<'a> {
        let rebuilder = Rebuilder::new(old, uses, signature, Optimisation::Full);
        Walk { rebuilder, neighbours: FxHashMap::default() }
    }

    /// Gives each instruction to `step`. There is no new kernel if it would be too large.
    pub fn run(mut self, mut step: impl FnMut(&mut Walk<'a>, Value)) -> Option<Kernel> {
        while let Some(value) = self.next_instruction() {
            step(&mut self, value);
            if self.value_count() > Kernel::MAX_SIZE {
                return None;
            }
        }
        Some(self.rebuilder.finish())
    }

    /// Rebuilds any instruction as what it was.
    pub fn copy(&mut self, value: Value) {
        match self.old.op(value).access() {
            Some(access) => {
                let address = self.address_of(value, access);
                self.copy_access(value, address);
            }
            None => self.rebuilder.copy(value),
        }
    }

    /// Copies what comes before `marker`, and passes over that.
    pub fn copy_until(&mut self, marker: Value) {
        while let Some(value) = self.next_instruction().filter(|&value| value != marker) {
            self.copy(value);
        }
    }

    /// Makes the first test of the loop that is about to open, before which all must be pure.
    pub fn passes_first_test(&mut self, region: Region) -> Value {
        let (markers, body) = (self.old.markers(region), self.place());
        let first = self.passed(markers.open);
        self.bind_results(markers.open, &first);
        self.copy_until(markers.middle);
        self.go_to(body);
        let leaves = self.rebuilt_arg(markers.middle, 0);
        self.not(leaves)
    }

    /// Rebuilds an access at this address.
    pub fn copy_access(&mut self, value: Value, address: Address) {
        if self.is_beyond_private_memory(value, address) {
            let (ty, _) = self.old.moved(value);
            let zero = self.bits(ty, 0);
            return self.old.results(value).for_each(|result| self.bind(result, zero));
        }
        let (old, mut args) = (self.old, self.rebuilt_args(value));
        (args[0], args[1]) = (address.base, address.offset);
        let op = match old.op(value) {
            Op::Load(access) => {
                let (ty, count) = old.moved(value);
                if let Some(contents) = self.known_contents(address, ty, count) {
                    return old.results(value).zip(contents).for_each(|(a, b)| self.bind(a, b));
                }
                Op::Load(address.access(access.scope))
            }
            Op::Store(access) => Op::Store(address.access(access.scope)),
            Op::Atomic(access, kind) => Op::Atomic(address.access(access.scope), kind),
            Op::Stage(access, staging) => Op::Stage(address.access(access.scope), staging),
            Op::LoadTransposed(access, elements) => {
                Op::LoadTransposed(address.access(access.scope), elements)
            }
            Op::CompareSwap(access) => Op::CompareSwap(address.access(access.scope)),
            op => op,
        };
        self.copy_as(value, op, &args);
        if address.space == Space::Global && op.access().is_some_and(Access::is_plain) {
            self.note_neighbour(value, address.offset);
        }
    }

    /// Whether a load or a store of a private object ends beyond all of them, and so can never run.
    /// Unrolling makes those, for the iterations that an array is too short for.
    fn is_beyond_private_memory(&self, value: Value, address: Address) -> bool {
        let is_beyond = |offset: u64| {
            let (ty, count) = self.old.moved(value);
            let end = offset as i64
                + i64::from(address.displacement)
                + i64::from(ty.bytes()) * count as i64;
            u64::try_from(end).is_ok_and(|end| end > self.signature.private_bytes)
        };
        address.space == Space::Private
            && address.object.is_some()
            && matches!(self.old.op(value), Op::Load(_) | Op::Store(_))
            && self.constant(address.offset).is_some_and(is_beyond)
    }

    /// The new address of an old access.
    pub fn address_of(&mut self, value: Value, access: Access) -> Address {
        let [base, offset] = [0, 1].map(|i| self.rebuilt_arg(value, i));
        let address = Address::of(access, base, offset);
        match access.space {
            Space::Workgroup => self.with_constant_split(address),
            Space::Global => {
                let address = self.with_short_offset(address, access.is_plain());
                self.with_short_base(address)
            }
            // The base alone says which memory this is.
            Space::Flat => address,
            Space::Buffer => {
                let (address, (ty, count)) =
                    (self.with_short_offset(address, false), self.old.moved(value));
                match self.old.op(value) {
                    Op::Load(_) | Op::Store(_) if access.is_plain() => {
                        self.without_needless_check(address, ty.bytes() * count as u32)
                    }
                    _ => address,
                }
            }
            Space::Private | Space::Constant => {
                let Address { offset, displacement, align, .. } =
                    self.with_short_offset(address, false);
                let known = self.with_known_alignment(access.space, offset, displacement, align);
                Address { object: access.object, flags: access.flags, ..known }
            }
        }
    }

    fn note_neighbour(&mut self, old: Value, offset: Value) {
        let (Some(part), constant) = self.split_constant(offset, 0) else { return };
        let access = self.rebuilt(old);
        if self.neighbour(part, constant).is_none() {
            self.neighbours.insert(part, (access, constant));
        }
    }

    /// The offset of an access that has been made by now, and how far `part + constant` is from it.
    fn neighbour(&self, part: Value, constant: i64) -> Option<(Value, i64)> {
        let &(access, theirs) = self.neighbours.get(&part)?;
        let is_near = (constant - theirs).abs() <= MARGIN;
        (is_near && self.in_scope(access)).then(|| (self.arg(access, 1), constant - theirs))
    }

    /// Moves a constant from the offset to the displacement.
    fn with_short_offset(&mut self, address: Address, has_margin: bool) -> Address {
        let (offset, constant) = match self.split_constant(address.offset, 0) {
            (None, constant @ 0..) => (self.u32(0), constant),
            (Some(part), constant) if self.adds_exactly(part, constant) => (part, constant),
            (Some(part), constant)
                if has_margin && let Some(near) = self.neighbour(part, constant) =>
            {
                near
            }
            _ => return address,
        };
        let displacement = i64::from(address.displacement) + constant;
        let (least, most) = match address.space {
            Space::Global => (-(1 << 30), 1 << 30),
            _ => (0, MAX_DISPLACEMENT),
        };
        match (least..most).contains(&displacement) {
            true => Address { offset, displacement: displacement as i32, ..address },
            false => address,
        }
    }

    /// Whether the unsigned `part + constant` cannot wrap, and `part` is an offset if the sum is.
    fn adds_exactly(&self, part: Value, constant: i64) -> bool {
        let range = self.range(part);
        let (min, max) = (range.unsigned().0 as i64, range.max() as i64);
        let never_carries = constant >= 0 && range.possible_bits() & constant as u64 == 0;
        never_carries
            || min + constant >= 0 && max + constant.max(0) <= i64::from(u32::MAX) - MARGIN
    }

    /// Takes a constant out of a global base, and an offset if the address has none.
    fn with_short_base(&mut self, address: Address) -> Address {
        let Address { space, align, object, flags, .. } = address;
        if self.constant(address.offset) != Some(0)
            || !matches!(self.op(address.base), Op::Binary(Binary::Add))
        {
            return address;
        }
        let (Some(base), constant) = self.split_constant(address.base, 0) else { return address };
        let constant = self.int(Type::I64, constant.wrapping_add(address.displacement.into()));
        let is_short = |value| self.range(value).fits_unsigned(32);
        let (base, offset) = match self.as_binary(base, Binary::Add) {
            Some((a, b) | (b, a)) if is_short(b) => (a, b),
            _ => (base, self.int(Type::I64, 0)),
        };
        let terms = [offset, constant].map(|index| Term { index, scale: 1 });
        Address { object, flags, ..self.address(space, base, &terms, None, align) }
    }
}
