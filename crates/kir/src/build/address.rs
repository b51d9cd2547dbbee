//! Addresses, in the form that hardware wants: a base, a 32-bit offset and a constant.

use smallvec::SmallVec;
use wavelift_target::Space;

use super::{Builder, Signedness};
use crate::ir::Binary::{self, Add, Mul, Shl, Sub};
use crate::ir::{Op, Predicate, Type, Value};
use crate::range::Range;

/// A place in memory. [`Access`](crate::Access) explains the parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    /// Which memory.
    pub space: Space,
    /// A global address, a buffer descriptor, or 0.
    pub base: Value,
    /// An unsigned `I32`.
    pub offset: Value,
    /// A constant.
    pub displacement: i32,
    /// A power of two that divides the whole address.
    pub align: u32,
}

impl Address {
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
const MAX_ALIGN: u32 = 16;
/// How far into an index a constant is looked for.
const SEARCH_DEPTH: u32 = 5;

impl Builder {
    /// Reserves workgroup or private memory for the whole kernel, and gives its address, an `I32`.
    /// The back end refuses a kernel that reserves more than the chip has.
    pub fn allocate(&mut self, space: Space, bytes: u64) -> Value {
        let signature = &mut self.kernel.signature;
        let used = match space {
            Space::Workgroup => &mut signature.workgroup_bytes,
            _ => &mut signature.private_bytes,
        };
        let start = used.checked_next_multiple_of(MAX_ALIGN.into()).unwrap_or(u64::MAX);
        *used = start.saturating_add(bytes);
        self.bits(Type::I32, start)
    }

    /// Adds a table to constant memory, and gives its address, an `I32`.
    pub fn add_constants(&mut self, bytes: impl Iterator<Item = u8>) -> Value {
        let constants = &mut self.kernel.signature.constants;
        let start = constants.len();
        constants.extend(bytes);
        // An empty table takes room too, so that a kernel with a table has constant memory.
        constants.resize(constants.len().max(start + 1).next_multiple_of(MAX_ALIGN as usize), 0);
        self.u32(start as u32)
    }

    /// The address `base + terms`, where `base` is an `I64` in global memory and an `I32` elsewhere.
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
        let fits_word = |min: i128, max: i128| min >= 0 && max <= i128::from(u32::MAX) - 0xffff;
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
        Address {
            space,
            base,
            offset,
            displacement: displacement as i32,
            align: align.min(MAX_ALIGN),
        }
    }

    /// Element `index` of the `count` that start at the global address `start`. Both are unsigned
    /// `I32`, and `count` elements are less than 4 GiB.
    pub fn buffer_address(
        &mut self,
        start: Value,
        count: Value,
        index: Value,
        element_bytes: u32,
        bounds_check: bool,
    ) -> Address {
        let bytes = self.binary_int(Mul, count, element_bytes.into());
        let op = Op::MakeBuffer { bounds_check };
        let base = self.pure(op, Type::Buffer, &[start, bytes], Range::full(Type::Buffer));
        let last_safe = u64::from((u32::MAX - 0xffff) / element_bytes);
        let (index, displacement) = match self.split_constant(index, 0) {
            (Some(part), constant @ 1..4096) if self.range(part).max() + 4096 <= last_safe => {
                (part, constant)
            }
            // An offset that wrapped could land inside again.
            _ if bounds_check && self.range(index).max() > last_safe => {
                (self.binary(Binary::UMin, index, count), 0)
            }
            _ => (index, 0),
        };
        let offset = self.binary_int(Mul, index, element_bytes.into());
        let displacement = displacement as i32 * element_bytes as i32;
        Address {
            space: Space::Buffer,
            base,
            offset,
            displacement,
            align: element_bytes.min(MAX_ALIGN),
        }
    }

    /// The global address that a buffer address stands for, and whether so many `bytes` from it may
    /// be accessed.
    pub fn without_descriptor(&mut self, address: Address, bytes: u32) -> (Address, Value) {
        let (start, limit) = (self.arg(address.base, 0), self.arg(address.base, 1));
        let inside = if self.op(address.base) == (Op::MakeBuffer { bounds_check: true }) {
            // The offset is compared by itself, because a sum with it could wrap.
            let beyond = self.u32(address.displacement as u32 + bytes - 1);
            let lost = self.binary(Binary::UMin, limit, beyond);
            let end = self.binary(Sub, limit, lost);
            self.compare(Predicate::ULT, address.offset, end)
        } else {
            self.boolean(true)
        };
        (Address { space: Space::Global, base: start, ..address }, inside)
    }

    /// The whole address as one integer: an `I64` in global memory, and an `I32` elsewhere.
    pub fn flattened(&mut self, address: Address) -> Value {
        let offset = self.zero_extend(address.offset, self.ty(address.base));
        let sum = self.binary(Add, address.base, offset);
        self.binary_int(Add, sum, address.displacement.into())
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

    fn with_known_alignment(
        &mut self,
        space: Space,
        offset: Value,
        displacement: i32,
        align: u32,
    ) -> Address {
        let zeros = self.range(offset).zeros().min(displacement.trailing_zeros());
        let align = align.max(1 << zeros.min(MAX_ALIGN.ilog2())).min(MAX_ALIGN);
        Address { space, base: self.u32(0), offset, displacement, align }
    }

    /// `start + terms`, wrapped to `ty`.
    fn sum(&mut self, ty: Type, terms: &[Term], start: Value) -> Value {
        // One multiplication at the end serves all terms, and fuses with the last addition.
        let zeros = terms.iter().map(|term| term.scale.trailing_zeros()).min().unwrap_or(0).min(4);
        let mut units = self.int(ty, 0);
        for term in terms {
            let index = self.truncate(term.index, ty);
            let scaled = self.binary_int(Mul, index, term.scale >> zeros);
            units = self.binary(Add, units, scaled);
        }
        let bytes = self.binary_int(Shl, units, zeros.into());
        self.binary(Add, start, bytes)
    }

    /// Limits of the sum of `terms`, wrapped to a signed 64-bit number.
    fn bounds(&self, terms: &[Term]) -> (i128, i128) {
        let add = |sum, term: &Term| {
            let scale = Range::exactly(term.scale as u64, Type::I64);
            Range::binary(Add, sum, Range::binary(Mul, self.range(term.index), scale))
        };
        let (min, max) = terms.iter().fold(Range::exactly(0, Type::I64), add).signed();
        (min.into(), max.into())
    }

    /// A variable part and a constant whose wrapping sum is `value`.
    fn split_constant(&mut self, value: Value, depth: u32) -> (Option<Value>, i64) {
        let ty = self.ty(value);
        let whole = (Some(value), 0);
        match self.op(value) {
            Op::Const(bits) => (None, ty.signed(bits)),
            _ if depth == SEARCH_DEPTH || !self.optimises() => whole,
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
        is_exact.then_some((Some(extended), constant))
    }
}
