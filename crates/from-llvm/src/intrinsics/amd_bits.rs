//! AMD's rarer instructions on bits and bytes, written with ordinary arithmetic.

use wavelift_base::Result;
use wavelift_kir::Binary::*;
use wavelift_kir::Signedness::{self, Signed, Unsigned};
use wavelift_kir::{Builder, Predicate, Type, Value, Values};
use wavelift_llvm::{self as llvm, Type as T};

use super::Class;
use super::amd_arithmetic::field;
use crate::Importer;
use crate::values::Slot;

#[derive(Clone, Copy)]
pub(crate) enum BitOp {
    /// Any function of three bits, by its truth table.
    Table,
    /// The means of four pairs of bytes.
    Mean,
    /// A sum of the differences of bytes, in the high half.
    HighDifferences,
    /// One that leaves out the bytes whose reference is 0.
    MaskedDifferences,
    /// Four sums, for the four places of a word in a longer string of bytes.
    SlidingDifferences { is_masked: bool, bits: u32 },
    /// Two integers, saturated to 16 bits.
    Pack(Signedness),
    /// Two, shifted and then saturated to 8.
    ShiftAndPack(Signedness),
    /// Each bit twice.
    Replicate,
    /// One bit for each four, set if any of them is.
    AnyOfFour,
    /// That bit, four times.
    WholeFours,
}

impl BitOp {
    pub fn by_name(name: &str) -> Option<BitOp> {
        Some(match name {
            "bitop3" => BitOp::Table,
            "lerp" => BitOp::Mean,
            "sad.hi.u8" => BitOp::HighDifferences,
            "msad.u8" => BitOp::MaskedDifferences,
            "qsad.pk.u16.u8" => BitOp::SlidingDifferences { is_masked: false, bits: 16 },
            "mqsad.pk.u16.u8" => BitOp::SlidingDifferences { is_masked: true, bits: 16 },
            "mqsad.u32.u8" => BitOp::SlidingDifferences { is_masked: true, bits: 32 },
            "cvt.pk.i16" => BitOp::Pack(Signed),
            "cvt.pk.u16" => BitOp::Pack(Unsigned),
            "ashr.pk.i8.i32" => BitOp::ShiftAndPack(Signed),
            "ashr.pk.u8.i32" => BitOp::ShiftAndPack(Unsigned),
            "s.bitreplicate" => BitOp::Replicate,
            "s.quadmask" => BitOp::AnyOfFour,
            "s.wqm" => BitOp::WholeFours,
            _ => return None,
        })
    }
}

impl Importer<'_> {
    pub(super) fn bit_intrinsic(&mut self, op: BitOp) -> Result<Slot> {
        let parts = match op {
            BitOp::Table => {
                let [x, y, z, table] = self.arguments()?;
                self.require(matches!(self.type_of(x), T::I16 | T::I32))?;
                self.alike(Class::Integer, &[x, y, z])?;
                let inputs = [self.value(x)?, self.value(y)?, self.value(z)?];
                let table = self.immediate(table)?;
                [by_table(&mut self.b, &inputs, table)][..].into()
            }
            BitOp::AnyOfFour | BitOp::WholeFours => {
                let [mask] = self.arguments()?;
                self.require(matches!(self.type_of(mask), T::I32 | T::I64))?;
                let mask = self.value(mask)?;
                [by_fours(&mut self.b, mask, matches!(op, BitOp::WholeFours))][..].into()
            }
            BitOp::SlidingDifferences { is_masked, bits } => self.slide(is_masked, bits)?,
            _ => {
                let words = self.arguments.iter().map(|&argument| self.word(argument));
                let words: Values = words.collect::<Result<_>>()?;
                on_words(&mut self.b, op, &words).map_or_else(|| self.wrong_types(), Ok)?
            }
        };
        Ok(self.new_slot(&parts))
    }

    fn slide(&mut self, is_masked: bool, bits: u32) -> Result<Values> {
        let [string, reference, addends]: [llvm::Value; 3] = self.arguments()?;
        self.require(self.type_of(string) == T::I64 && self.type_of(addends) == self.inst.ty)?;
        self.of_class(Class::Integer, self.inst.ty)?;
        let (string, reference) = (self.value(string)?, self.word(reference)?);
        let addends = self.words_of(addends)?;
        self.require(addends.len() as u32 == bits / 8)?;
        let b = &mut self.b;
        let mut words = Values::from_elem(b.u32(0), addends.len());
        for place in 0..4 {
            let moved = b.binary_int(LShr, string, (8 * place).into());
            let (window, at, start) =
                (b.low(moved), (place * bits / 32) as usize, place * bits % 32);
            let sum = differences(b, window, reference, is_masked);
            let addend = field(b, addends[at], start, bits, Unsigned);
            let sum = b.binary(Add, sum, addend);
            let sum = field(b, sum, 0, bits, Unsigned);
            let placed = b.binary_int(Shl, sum, start.into());
            words[at] = b.binary(Or, words[at], placed);
        }
        self.parts_from_words(self.inst.ty, &words)
    }
}

fn on_words(b: &mut Builder, op: BitOp, words: &[Value]) -> Option<Values> {
    let result = match (op, words) {
        (BitOp::Mean, &[x, y, rounds_up]) => {
            [0, 8, 16, 24].into_iter().fold(b.u32(0), |all, at| {
                let terms =
                    [(x, 8), (y, 8), (rounds_up, 1)].map(|it| field(b, it.0, at, it.1, Unsigned));
                let sum = terms[1..].iter().fold(terms[0], |sum, &term| b.binary(Add, sum, term));
                let mean = b.binary_int(LShr, sum, 1);
                let placed = b.binary_int(Shl, mean, at.into());
                b.binary(Or, all, placed)
            })
        }
        (BitOp::HighDifferences | BitOp::MaskedDifferences, &[x, reference, addend]) => {
            let is_masked = matches!(op, BitOp::MaskedDifferences);
            let sum = differences(b, x, reference, is_masked);
            let sum = b.binary_int(Shl, sum, if is_masked { 0 } else { 16 });
            b.binary(Add, sum, addend)
        }
        (BitOp::Pack(signedness), &[x, y]) => {
            let saturate = |x| {
                let x = match signedness {
                    Signed => between(b, x, i16::MIN.into(), i16::MAX.into()),
                    Unsigned => b.binary_int(UMin, x, u16::MAX.into()),
                };
                b.truncate(x, Type::I16)
            };
            return Some([x, y].map(saturate)[..].into());
        }
        (BitOp::ShiftAndPack(signedness), &[x, y, count]) => {
            let least = if signedness == Signed { i8::MIN.into() } else { 0 };
            let bytes = [x, y].map(|x| {
                let shifted = b.binary(AShr, x, count);
                let saturated = between(b, shifted, least, least + 255);
                b.truncate(saturated, Type::I8)
            });
            b.joined(&bytes, Type::I16)
        }
        (BitOp::Replicate, &[x]) => {
            let spread =
                [16, 8, 4, 2, 1].into_iter().fold(b.zero_extend(x, Type::I64), |x, step| {
                    let moved = b.binary_int(Shl, x, step.into());
                    let both = b.binary(Or, x, moved);
                    b.binary_int(And, both, low_bits_of_each(step, 2 * step))
                });
            let moved = b.binary_int(Shl, spread, 1);
            b.binary(Or, spread, moved)
        }
        _ => return None,
    };
    Some([result][..].into())
}

/// The mask with the lowest `bits` of every `period` set.
fn low_bits_of_each(bits: u32, period: u32) -> i64 {
    (0..64).filter(|bit| bit % period < bits).fold(0, |mask, bit| mask | 1 << bit)
}

fn between(b: &mut Builder, x: Value, least: i64, most: i64) -> Value {
    let raised = b.binary_int(SMax, x, least);
    b.binary_int(SMin, raised, most)
}

fn differences(b: &mut Builder, x: Value, reference: Value, is_masked: bool) -> Value {
    [0, 8, 16, 24].into_iter().fold(b.u32(0), |sum, at| {
        let [x, y] = [x, reference].map(|word| field(b, word, at, 8, Unsigned));
        let (larger, smaller) = (b.binary(UMax, x, y), b.binary(UMin, x, y));
        let mut difference = b.binary(Sub, larger, smaller);
        if is_masked {
            let is_left_out = b.compare_int(Predicate::EQ, y, 0);
            difference = b.select(is_left_out, y, difference);
        }
        b.binary(Add, sum, difference)
    })
}

/// The first input chooses the half of the table.
fn by_table(b: &mut Builder, inputs: &[Value], table: u32) -> Value {
    let (first, rows) = (inputs[0], 1 << (inputs.len() - 1));
    let [clear, set] = [table, table >> rows].map(|half| match &inputs[1..] {
        [] => b.int(b.ty(first), -i64::from(half & 1)),
        rest => by_table(b, rest, half),
    });
    let differing = b.binary(Xor, clear, set);
    let flipped = b.binary(And, first, differing);
    b.binary(Xor, clear, flipped)
}

fn by_fours(b: &mut Builder, mask: Value, fills: bool) -> Value {
    let folded = [1, 2].into_iter().fold(mask, |x, step| {
        let moved = b.binary_int(LShr, x, step);
        b.binary(Or, x, moved)
    });
    let any = b.binary_int(And, folded, low_bits_of_each(1, 4));
    if fills {
        return b.binary_int(Mul, any, 15);
    }
    // Each step joins two neighbouring groups of bits.
    (0..b.ty(mask).bits().ilog2() - 2).map(|step| 1u32 << step).fold(any, |x, bits| {
        let moved = b.binary_int(LShr, x, (3 * bits).into());
        let both = b.binary(Or, x, moved);
        b.binary_int(And, both, low_bits_of_each(2 * bits, 8 * bits))
    })
}
