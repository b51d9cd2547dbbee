//! Addresses, in the form that hardware wants: a base, a 32-bit offset and a constant.

use smallvec::SmallVec;
use wavelift_target::Space;

use super::{Builder, Signedness};
use crate::ir::Binary::{Add, Mul, Shl, Sub};
use crate::ir::{Access, AccessFlags, Object, Op, Type, Value};
use crate::range::Range;

/// A place in memory. [`Access`] explains the parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    /// Which memory.
    pub space: Space,
    /// A global or flat address, a buffer descriptor, or 0.
    pub base: Value,
    /// An unsigned `I32`.
    pub offset: Value,
    /// A constant.
    pub displacement: i32,
    /// A power of two that divides the whole address.
    pub align: u32,
    /// What lies there, if that is known.
    pub object: Option<Object>,
    /// What holds for the accesses that are made with it.
    pub flags: AccessFlags,
}

impl Address {
    /// `base + offset`, in no known object and with no flags.
    pub fn new(space: Space, base: Value, offset: Value, align: u32) -> Address {
        let (align, flags) = (align.min(MAX_ALIGN), AccessFlags::default());
        Address { space, base, offset, displacement: 0, align, object: None, flags }
    }

    /// Where `access` goes with these first two arguments.
    pub fn of(access: Access, base: Value, offset: Value) -> Address {
        let Access { space, align, displacement, object, flags, scope: _ } = access;
        Address { space, base, offset, displacement, align: align.into(), object, flags }
    }

    /// The place so many bytes further on, in the same access.
    pub fn advanced(self, bytes: u32) -> Address {
        let align = 1 << (self.align | bytes).trailing_zeros();
        Address { displacement: self.displacement + bytes as i32, align, ..self }
    }
}

/// One part of a byte offset: `index * scale`.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    /// An `I64`.
    pub index: Value,
    /// The bytes for each unit of it.
    pub scale: i64,
}

/// Constants beyond this stay in the offset, which leaves room for [`Address::advanced`].
const MAX_DISPLACEMENT: i64 = 1 << 30;
/// No instruction gains from more alignment.
pub(super) const MAX_ALIGN: u32 = 16;
/// How far into an index a constant is looked for.
const SEARCH_DEPTH: u32 = 5;

impl Builder {
    /// The address `base + terms`, where `base` is an `I64` in global or flat memory and an `I32`
    /// elsewhere. It has no object and no flags.
    ///
    /// The caller promises that `align` divides the address. With an `extent`, it promises that the
    /// terms add up to at least 0 and less than that.
    pub fn address(
        &mut self,
        space: Space,
        base: Value,
        terms: &[Term],
        extent: Option<u64>,
        align: u32,
    ) -> Address {
        let mut constant = 0i64;
        let mut variable = SmallVec::<[Term; 4]>::new();
        for &Term { index, scale } in terms {
            let (index, part) = match space {
                _ if self.constant(index) == Some(0) => continue,
                Space::Workgroup => {
                    let index = self.low(index);
                    self.split_constant(index, 0)
                }
                _ => self.split_constant(index, 0),
            };
            constant = constant.wrapping_add(part.wrapping_mul(scale));
            variable.extend(index.map(|index| Term { index, scale }));
        }
        if space == Space::Workgroup {
            return self.workgroup_address(base, &variable, constant, align);
        }
        let fits = |constant: i64| (-MAX_DISPLACEMENT..MAX_DISPLACEMENT).contains(&constant);
        let (min, max) = self.bounds(&variable);
        let zero = self.u32(0);
        if matches!(space, Space::Private | Space::Constant) {
            // Hardware checks the offset by itself, so it must not be negative.
            let start = self
                .constant(base)
                .filter(|_| min >= 0 && (0..MAX_DISPLACEMENT).contains(&constant));
            let (offset, displacement) = match start {
                Some(start) => (
                    self.sum(Type::I32, &variable, zero),
                    constant + (start as i64 % MAX_DISPLACEMENT),
                ),
                None => (self.sum(Type::I32, terms, base), 0),
            };
            return self.with_known_alignment(space, offset, displacement as i32, align);
        }

        // The variable part is the whole less the constant, and the whole is within the extent.
        let (min, max) = match extent {
            Some(extent) if fits(constant) => {
                let constant = i128::from(constant);
                (min.max(-constant), max.min(i128::from(extent) - 1 - constant))
            }
            _ => (min, max),
        };
        let fits_word =
            |min: i128, max: i128| min >= 0 && max <= i128::from(u32::MAX - Access::OFFSET_MARGIN);
        let whole = (min.saturating_add(constant.into()), max.saturating_add(constant.into()));
        let (base, offset, displacement) = if !fits(constant) {
            (self.sum(Type::I64, terms, base), zero, 0)
        } else if variable.is_empty() || fits_word(min, max) && fits_word(whole.0, whole.1) {
            (base, self.sum(Type::I32, &variable, zero), constant)
        } else if fits_word(whole.0, whole.1) {
            (base, self.sum(Type::I32, terms, zero), 0)
        } else {
            (self.sum(Type::I64, &variable, base), zero, constant)
        };
        Address { displacement: displacement as i32, ..Address::new(space, base, offset, align) }
    }

    /// The whole address as one integer: an `I64` in global memory, and an `I32` elsewhere.
    pub fn flattened(&mut self, address: Address) -> Value {
        let offset = self.zero_extend(address.offset, self.ty(address.base));
        let sum = self.binary(Add, address.base, offset);
        self.binary_int(Add, sum, address.displacement.into())
    }

    /// `address` in workgroup memory, with any constant that is left in its offset taken out.
    pub fn with_constant_split(&mut self, address: Address) -> Address {
        let Address { offset, displacement, align, object, flags, .. } = address;
        Address { object, flags, ..self.workgroup_address(offset, &[], displacement.into(), align) }
    }

    fn workgroup_address(
        &mut self,
        base: Value,
        terms: &[Term],
        constant: i64,
        align: u32,
    ) -> Address {
        let (base, start) = self.split_constant(base, 0);
        let base = base.unwrap_or_else(|| self.u32(0));
        let mut offset = self.sum(Type::I32, terms, base);
        let mut displacement = constant.wrapping_add(start) as i32;
        if !(0..MAX_DISPLACEMENT).contains(&displacement.into()) {
            offset = self.binary_int(Add, offset, std::mem::take(&mut displacement).into());
        }
        self.with_known_alignment(Space::Workgroup, offset, displacement, align)
    }

    pub(crate) fn with_known_alignment(
        &mut self,
        space: Space,
        offset: Value,
        displacement: i32,
        align: u32,
    ) -> Address {
        let zeros = self.range(offset).zeros().min(displacement.trailing_zeros());
        let align = align.max(1 << zeros.min(MAX_ALIGN.ilog2())).min(MAX_ALIGN);
        Address { displacement, ..Address::new(space, self.u32(0), offset, align) }
    }

    /// `start + terms`, wrapped to `ty`.
    fn sum(&mut self, ty: Type, terms: &[Term], start: Value) -> Value {
        // One multiplication at the end serves all terms, and fuses with the last addition.
        let zeros = terms.iter().map(|term| term.scale.trailing_zeros()).min().unwrap_or(0).min(4);
        let mut units = None;
        for term in terms {
            let index = self.truncate(term.index, ty);
            let scaled = self.binary_int(Mul, index, term.scale >> zeros);
            units = Some(units.map_or(scaled, |units| self.binary(Add, units, scaled)));
        }
        let Some(units) = units else { return start };
        let bytes = self.binary_int(Shl, units, zeros.into());
        if self.constant(start) == Some(0) { bytes } else { self.binary(Add, start, bytes) }
    }

    /// Limits of the sum of `terms`, wrapped to a signed 64-bit number.
    fn bounds(&self, terms: &[Term]) -> (i128, i128) {
        let scaled = |term: &Term| {
            let scale = Range::exactly(term.scale as u64, Type::I64);
            Range::binary(Mul, self.range(term.index), scale)
        };
        let sum = terms.iter().map(scaled).reduce(|sum, term| Range::binary(Add, sum, term));
        let (min, max) = sum.map_or((0, 0), Range::signed);
        (min.into(), max.into())
    }

    /// A variable part and a constant whose wrapping sum is `value`.
    #[inline]
    pub fn split_constant(&mut self, value: Value, depth: u32) -> (Option<Value>, i64) {
        let (inst, levels) = (&self.kernel.insts[value.index()], (SEARCH_DEPTH - depth) as u8);
        match inst.op {
            Op::Const(bits) => (None, inst.ty.signed(bits)),
            // The accesses of a tile share most of their addresses.
            Op::Binary(_) | Op::Pair if levels > inst.searched && self.optimises() => {
                let split = self.search_for_constant(value, depth);
                if split == (Some(value), 0) {
                    self.kernel.insts[value.index()].searched = levels;
                }
                split
            }
            _ => (Some(value), 0),
        }
    }

    fn search_for_constant(&mut self, value: Value, depth: u32) -> (Option<Value>, i64) {
        let (ty, whole) = (self.ty(value), (Some(value), 0));
        match self.op(value) {
            Op::Binary(op @ (Add | Sub)) => {
                let (a, a_constant) = self.split_constant(self.arg(value, 0), depth + 1);
                let (b, b_constant) = self.split_constant(self.arg(value, 1), depth + 1);
                let b_constant = if op == Add { b_constant } else { b_constant.wrapping_neg() };
                if a_constant == 0 && b_constant == 0 {
                    return whole;
                }
                let [a, b] = [a, b].map(|part| part.unwrap_or_else(|| self.int(ty, 0)));
                let constant = a_constant.wrapping_add(b_constant) as u64 & ty.mask();
                (Some(self.binary(op, a, b)), ty.signed(constant))
            }
            Op::Binary(op @ (Mul | Shl)) if let Some(k) = self.constant(self.arg(value, 1)) => {
                let (Some(part), constant @ (..=-1 | 1..)) =
                    self.split_constant(self.arg(value, 0), depth + 1)
                else {
                    return whole;
                };
                let factor = if op == Mul { k } else { 1 << (k % u64::from(ty.bits())) };
                let constant = (constant as u64).wrapping_mul(factor) & ty.mask();
                (Some(self.binary_int(op, part, k as i64)), ty.signed(constant))
            }
            Op::Binary(_) => self.split_disjoint_bits(value).unwrap_or(whole),
            Op::Pair => self.split_extension(value, depth).unwrap_or(whole),
            _ => whole,
        }
    }

    /// Takes a constant out of an extended `I32`, if adding it back could not wrap.
    fn split_extension(&mut self, value: Value, depth: u32) -> Option<(Option<Value>, i64)> {
        let (word, signedness) = match self.as_zero_extended(value) {
            Some(word) => (word, Signedness::Unsigned),
            None => (self.as_sign_extended(value)?, Signedness::Signed),
        };
        let (Some(part), constant @ (..=-1 | 1..)) = self.split_constant(word, depth) else {
            return None;
        };
        let extended = self.resize(part, Type::I64, signedness);
        let sum =
            Range::binary(Add, self.range(extended), Range::exactly(constant as u64, Type::I64));
        let is_exact = match signedness {
            Signedness::Unsigned => sum.fits_unsigned(32),
            Signedness::Signed => sum.fits_signed(32),
        };
        let never_carries = constant > 0 && self.range(part).possible_bits() & constant as u64 == 0;
        (is_exact || never_carries).then_some((Some(extended), constant))
    }
}
