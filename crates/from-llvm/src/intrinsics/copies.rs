//! `memcpy`, `memmove` and `memset`.

use wavelift_base::Result;
use wavelift_kir::Binary::{And, Mul, Sub};
use wavelift_kir::{Predicate, Signedness, Type, Value, Values};
use wavelift_llvm::{self as llvm, AddressSpace, Call};

use super::Class;
use crate::Importer;
use crate::analysis::Memory;
use crate::arithmetic::Integers;
use crate::memory::{Manner, Pointer};
use crate::values::Slot;

/// The most bytes that are moved without a loop. Each four take a register.
const MAX_STRAIGHT_BYTES: u64 = 128;
/// The bytes that one iteration of a loop moves.
const CHUNK: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CopyOp {
    Copy,
    /// A copy whose two ends may overlap.
    Move,
    Set,
}

impl CopyOp {
    pub fn by_name(name: &str) -> Option<CopyOp> {
        Some(match name.strip_suffix(".inline").unwrap_or(name) {
            "memcpy" => CopyOp::Copy,
            "memmove" => CopyOp::Move,
            "memset" => CopyOp::Set,
            _ => return None,
        })
    }
}

/// One end of a copy.
type End = (Pointer, Manner);

#[derive(Clone, Copy)]
enum Content {
    CopyOf(End),
    /// An `I32` with one byte four times.
    Repeated(Value),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Upwards,
    Downwards,
}

impl Importer<'_> {
    pub(super) fn copy_intrinsic(&mut self, op: CopyOp, call: Call) -> Result<Slot> {
        let [_, source, length, is_volatile] = self.arguments()?;
        self.alike(Class::Integer, &[length])?;
        let (length, is_volatile) = (self.int(length)?, self.immediate(is_volatile)? != 0);
        let length = Integers(&mut self.b).resize(length, 64, Signedness::Unsigned).low;
        let end = |this: &mut Self, position: usize| -> Result<End> {
            let align = call.argument_attributes(position).align();
            let mut manner = Manner::aligned(align.map_or(1, llvm::Align::bytes));
            manner.flags.volatile = is_volatile;
            Ok((this.pointer(this.arguments[position], 0)?, manner))
        };
        let to = end(self, 0)?;
        let content = if op == CopyOp::Set {
            self.require(self.type_of(source) == llvm::Type::I8)?;
            let byte = self.value(source)?;
            let word = self.b.zero_extend(byte, Type::I32);
            Content::Repeated(self.b.binary_int(Mul, word, 0x0101_0101))
        } else {
            Content::CopyOf(end(self, 1)?)
        };
        let goes_down = match content {
            Content::CopyOf((from, _)) if op == CopyOp::Move && !self.is_straight(length) => {
                self.lies_above(to.0, from)?
            }
            _ => self.b.boolean(false),
        };
        self.choose(goes_down, |this, goes_down| {
            let way = if goes_down { Way::Downwards } else { Way::Upwards };
            this.fill(to, content, length, way).map(|()| Values::new())
        })?;
        Ok(Slot::VOID)
    }

    /// Copies so many bytes, an `I64`, between places that do not overlap.
    pub(crate) fn copy_memory(&mut self, to: End, from: End, length: Value) -> Result<()> {
        self.fill(to, Content::CopyOf(from), length, Way::Upwards)
    }

    fn is_straight(&self, length: Value) -> bool {
        self.b.constant(length).is_some_and(|bytes| bytes <= MAX_STRAIGHT_BYTES)
    }

    /// Whether `first` is the higher of two pointers, if they lead to the same memory.
    fn lies_above(&mut self, mut first: Pointer, mut second: Pointer) -> Result<Value> {
        let memories = [first.memory(), second.memory()];
        if memories[0] != memories[1] && !memories.contains(&Memory::Flat) {
            return Ok(self.b.boolean(false));
        }
        if first.space() != second.space() {
            first = self.in_space(first, AddressSpace::GENERIC)?;
            second = self.in_space(second, AddressSpace::GENERIC)?;
        }
        Ok(self.b.compare(Predicate::UGT, first.bits.value(), second.bits.value()))
    }

    /// Whole chunks and then the rest, or the same backwards.
    fn fill(&mut self, to: End, content: Content, length: Value, way: Way) -> Result<()> {
        let zero = self.b.int(Type::I64, 0);
        let in_chunks = match self.is_straight(length) {
            true => zero,
            false => self.b.binary_int(And, length, -i64::from(CHUNK)),
        };
        let mut stretches = [(zero, in_chunks, CHUNK), (in_chunks, length, 1)];
        if way == Way::Downwards {
            stretches.reverse();
        }
        for (start, end, step) in stretches {
            let bytes = self.b.binary(Sub, end, start);
            match self.b.constant(bytes) {
                Some(0) => {}
                Some(bytes @ ..=MAX_STRAIGHT_BYTES) => {
                    self.fill_piece(to, content, (start, CHUNK), bytes as u32)?;
                }
                _ => {
                    let stride = self.b.int(Type::I64, step.into());
                    let counted =
                        self.b.begin_for([zero, bytes, stride], Signedness::Unsigned, &[]);
                    let offset = if way == Way::Upwards {
                        self.b.binary(wavelift_kir::Binary::Add, start, counted.index)
                    } else {
                        let last = self.b.binary(Sub, end, stride);
                        self.b.binary(Sub, last, counted.index)
                    };
                    self.fill_piece(to, content, (offset, step), step)?;
                    self.b.end_for(counted, &[]);
                }
            }
        }
        Ok(())
    }

    /// Reads some bytes and then writes them, at an offset that is a multiple of `step`.
    fn fill_piece(
        &mut self,
        to: End,
        content: Content,
        (offset, step): (Value, u32),
        bytes: u32,
    ) -> Result<()> {
        let words = match content {
            Content::Repeated(word) => Values::from_elem(word, bytes.div_ceil(4) as usize),
            Content::CopyOf((from, manner)) => {
                let (from, manner) = (self.advanced(from, offset), manner.stepped(step.into()));
                self.read_through(from, manner, &mut |this, source| {
                    this.read_bytes(source, 0, bytes)
                })?
            }
        };
        let (pointer, manner) = (self.advanced(to.0, offset), to.1.stepped(step.into()));
        self.write_through(pointer, manner, &mut |this, address| {
            this.write_bytes(address, &words, bytes);
            Ok(())
        })
    }
}
