//! A thread's stack, which lies in its private memory, and the words that say where the thread is.

use wavelift_target::Space;

use crate::build::{Address, Builder, Term};
use crate::ir::{Binary, Object, Predicate, Type, Value};

/// The stack of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Stack {
    pub(crate) object: Object,
    end: u32,
    /// The words, with their address. No pointer leads to them, so they become registers.
    words: (Object, u32),
}

/// What a thread knows of its place.
#[derive(Clone, Copy)]
pub(crate) enum Word {
    /// The first free byte.
    Top,
    /// The frame of the function that runs.
    Frame,
    /// The segment that comes next.
    Next,
    /// How many calls are open.
    Depth,
}

impl Stack {
    /// The size that LLVM assumes for a stack whose depth it does not know.
    pub const USUAL_BYTES: u32 = 16 << 10;
    /// More than any chip gives a thread.
    pub const MAX_BYTES: u32 = 1 << 24;
    /// What every frame's address is a multiple of.
    pub(crate) const ALIGN: u32 = 16;

    pub(crate) fn reserve(b: &mut Builder, bytes: u32) -> Stack {
        let bytes = bytes.min(Self::MAX_BYTES);
        let (object, start) = b.allocate(Space::Private, bytes.into(), Self::ALIGN);
        let (words, address) = b.allocate(Space::Private, 4 * (Word::Depth as u64 + 1), 4);
        b.expose(object);
        let [first, address] = [start, address].map(|it| b.constant(it).unwrap_or(0) as u32);
        let stack = Stack { object, end: first + bytes, words: (words, address) };
        stack.set(b, Word::Top, start);
        stack
    }

    /// Aborts the launch if `end` lies beyond the stack.
    pub(crate) fn check(self, b: &mut Builder, end: Value) {
        let overflows = b.compare_int(Predicate::UGT, end, self.end.into());
        b.trap_if(overflows);
    }

    pub(crate) fn get(self, b: &mut Builder, word: Word) -> Value {
        let address = self.address_of(b, word);
        b.load(address, Type::I32)
    }

    pub(crate) fn set(self, b: &mut Builder, word: Word, value: Value) {
        let address = self.address_of(b, word);
        b.store(address, &[value]);
    }

    fn address_of(self, b: &mut Builder, word: Word) -> Address {
        let at = b.u32(self.words.1 + 4 * word as u32);
        Address { object: Some(self.words.0), ..b.address(Space::Private, at, &[], None, 4) }
    }

    /// The place of a value, so many bytes into `frame`.
    pub(crate) fn slot(self, b: &mut Builder, frame: Value, offset: u32) -> Address {
        // The mask changes nothing, but shows that the offset can be added without wrapping.
        let known = Self::MAX_BYTES.next_power_of_two() * 2 - Self::ALIGN;
        let frame = b.binary_int(Binary::And, frame, known.into());
        let (zero, index) = (b.u32(0), b.zero_extend(frame, Type::I64));
        let terms = [index, b.bits(Type::I64, offset.into())].map(|index| Term { index, scale: 1 });
        Address { object: Some(self.object), ..b.address(Space::Private, zero, &terms, None, 4) }
    }
}
