//! Addresses behind a descriptor, which can check bounds.

use wavelift_target::{Space, WaveSize};

use super::{Address, Builder, Values};
use crate::ir::Binary::{self, Add, And, LShr, Mul, Sub};
use crate::ir::{Kernel, Op, Predicate, Type, Value};
use crate::range::Range;

/// The pieces in which 8- and 16-bit elements are moved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Granularity {
    Elements,
    Words,
}

impl Builder {
    /// The words of a descriptor, from a global address, an `I16` stride, and an `I32` size and flags.
    pub fn descriptor_words(
        &mut self,
        base: Value,
        stride: Value,
        size: Value,
        flags: Value,
    ) -> [Value; 4] {
        let (high, stride) = (self.high(base), self.zero_extend(stride, Type::I32));
        let (high, stride) =
            (self.binary_int(And, high, 0xffff), self.binary_int(Binary::Shl, stride, 16));
        [self.low(base), self.binary(Binary::Or, high, stride), size, flags]
    }

    /// The descriptor with these four `I32`, which may differ between lanes. It is only ever an
    /// argument of [`Self::raw_buffer_address`]: across control flow, carry the words.
    pub fn descriptor(&mut self, words: [Value; 4]) -> Value {
        self.pure(Op::Descriptor, Type::Buffer, &words, Range::full(Type::Buffer))
    }

    /// What a raw buffer instruction makes of a [`Self::descriptor`] and two `I32` offsets in bytes.
    /// The caller promises that `align` divides the address.
    pub fn raw_buffer_address(
        &mut self,
        descriptor: Value,
        offset: Value,
        scalar_offset: Value,
        align: u32,
    ) -> Address {
        let base = match self.constant(scalar_offset) {
            Some(0) => descriptor,
            _ => self.apply(Op::ScalarOffset, Type::Buffer, &[descriptor, scalar_offset]),
        };
        // A constant goes into the instruction only if adding it back cannot wrap.
        let (offset, displacement) = match self.split_constant(offset, 0) {
            (None, constant @ 0..0x10_0000) => (self.u32(0), constant),
            (Some(part), constant @ 1..0x10_0000)
                if self.range(part).max() + constant as u64 <= u64::from(u32::MAX - 0xffff) =>
            {
                (part, constant)
            }
            _ => (offset, 0),
        };
        Address {
            displacement: displacement as i32,
            ..Address::new(Space::Buffer, base, offset, align)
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
        let address = Address::new(Space::Buffer, base, offset, element_bytes);
        Address { displacement, ..address }
    }

    /// A [`Self::buffer_address`] whose descriptor has the `I32` `bits` above its address, which
    /// choose a cache swizzle.
    pub fn with_cache_swizzle(&mut self, address: Address, bits: Value) -> Address {
        if self.constant(bits) == Some(0) {
            return address;
        }
        let args = [self.arg(address.base, 0), self.arg(address.base, 1), bits];
        let base = self.pure(self.op(address.base), Type::Buffer, &args, Range::full(Type::Buffer));
        Address { base, ..address }
    }

    /// The global address that a buffer address stands for, and whether so many `bytes` from it may
    /// be accessed. A descriptor from words is taken to be of a raw buffer.
    pub fn without_descriptor(&mut self, address: Address, bytes: u32) -> (Address, Value) {
        let (start, limit, is_unchecked) = self.buffer_fields(address.base);
        // The offset is compared by itself, because a sum with it could wrap.
        let inside = if self.constant(is_unchecked) == Some(1) {
            is_unchecked
        } else {
            let beyond = self.u32(address.displacement as u32 + bytes - 1);
            let lost = self.binary(Binary::UMin, limit, beyond);
            let end = self.binary(Sub, limit, lost);
            let fits = self.compare(Predicate::ULT, address.offset, end);
            self.binary(Binary::Or, fits, is_unchecked)
        };
        (Address { space: Space::Global, base: start, ..address }, inside)
    }

    /// `address` as a global one, if so many `bytes` from it are always inside its buffer. That needs
    /// no descriptor, and may merge with its neighbours.
    pub(crate) fn without_needless_check(&mut self, address: Address, bytes: u32) -> Address {
        let Some(limit) = self.plain_limit(address) else { return address };
        let reach = i64::from(address.displacement) + i64::from(bytes);
        let end = self.range(address.offset).max() as i64 + reach;
        let is_inside = self.constant(limit).is_some_and(|limit| end <= limit.min(1 << 31) as i64);
        if !is_inside || !self.optimises() {
            return address;
        }
        Address { space: Space::Global, base: self.buffer_fields(address.base).0, ..address }
    }

    /// Whether a word here may be only partly inside its buffer. Hardware takes such a word to be
    /// outside, and a [`Self::buffer_address`] promises each element that is inside.
    pub fn may_straddle_end(&self, address: Address) -> bool {
        let is_in_words = |value| self.range(value).zeros() >= 2;
        if self.op(address.base) != (Op::MakeBuffer { bounds_check: true }) {
            return false;
        }
        let (start, bytes) = (self.arg(address.base, 0), self.arg(address.base, 1));
        // An aligned address is whole words from a kernel's argument, which must then be aligned too.
        let is_argument = |value| matches!(self.op(value), Op::Parameter { .. });
        let starts_at_word = is_argument(start)
            || self.as_binary(start, Add).is_some_and(|(a, b)| is_argument(a) && is_in_words(b));
        let is_at_word = address.align >= 4 && starts_at_word
            || is_in_words(address.offset) && address.displacement % 4 == 0;
        !(is_in_words(bytes) && is_at_word)
    }

    /// Whether so many bytes start inside their buffer, and end outside it.
    pub fn straddles_end(&mut self, address: Address, bytes: u32) -> Value {
        let [(_, starts_inside), (_, ends_inside)] =
            [1, bytes].map(|bytes| self.without_descriptor(address, bytes));
        let ends_outside = self.not(ends_inside);
        self.binary(And, starts_inside, ends_outside)
    }

    /// What `access` gives for some narrow values, which it is told to move one by one where the
    /// buffer ends among them.
    pub(super) fn minding_end(
        &mut self,
        address: Address,
        bytes: u32,
        access: impl Fn(&mut Self, Granularity) -> Values,
    ) -> Values {
        let straddles = self.straddles_end(address, bytes);
        match self.constant(straddles) {
            Some(0) => return access(self, Granularity::Words),
            Some(_) => return access(self, Granularity::Elements),
            None => self.begin_if(straddles),
        }
        let one_by_one = access(self, Granularity::Elements);
        self.begin_else(&one_by_one);
        let at_once = access(self, Granularity::Words);
        self.end_if(&at_once)
    }

    /// The address of a buffer, its size, and whether that is ignored.
    fn buffer_fields(&mut self, buffer: Value) -> (Value, Value, Value) {
        let [first, second] = [0, 1].map(|i| self.arg(buffer, i));
        match self.op(buffer) {
            Op::MakeBuffer { bounds_check } => (first, second, self.boolean(!bounds_check)),
            Op::ScalarOffset => {
                let (start, limit, is_unchecked) = self.buffer_fields(first);
                let skipped = self.zero_extend(second, Type::I64);
                (self.binary(Add, start, skipped), limit, is_unchecked)
            }
            _ => {
                let (limit, flags) = (self.arg(buffer, 2), self.arg(buffer, 3));
                let (high, select) =
                    (self.binary_int(And, second, 0xffff), self.binary_int(LShr, flags, 28));
                (
                    self.pair(first, high),
                    limit,
                    self.compare_int(Predicate::EQ, select, Op::UNCHECKED.into()),
                )
            }
        }
    }
}

impl Kernel {
    /// Whether an access at `address` is a global one exactly where [`Builder::without_descriptor`]
    /// says that it is inside. RDNA's descriptors can choose other checks than that of bytes.
    pub(crate) fn checks_only_bytes(&self, address: Address) -> bool {
        let of_bytes = if self.signature.wave_size == WaveSize::Wave32 { 3 } else { 0 };
        let choice = || self.constant(self.arg(address.base, 3)).map(|flags| flags >> 28);
        self.plain_limit(address).is_some()
            && (self.op(address.base) != Op::Descriptor || choice() == Some(of_bytes))
    }

    /// The size of the buffer at `address`, if checking that is all that sets an access there apart
    /// from a global one.
    fn plain_limit(&self, address: Address) -> Option<Value> {
        let limit = match (self.op(address.base), self.args(address.base)) {
            (Op::MakeBuffer { .. }, &[_, limit]) => limit,
            (Op::Descriptor, &[_, high, limit, flags])
                if self.range(high).fits_unsigned(16) && self.constant(flags).is_some() =>
            {
                limit
            }
            _ => return None,
        };
        let is_ordinary = !address.flags.volatile && address.flags.cache_bits == 0;
        (is_ordinary && address.displacement >= 0).then_some(limit)
    }
}
