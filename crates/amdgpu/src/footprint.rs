//! The registers that an instruction reads and writes, for the passes after allocation.

use wavelift_isa::{Flag, Format, Inst, Operand, Special};
use wavelift_target::Chip;

use crate::regalloc::VCC;

/// A run of registers. The scalar ones come first, with `vcc`, then the vector ones, and
/// then the accumulation registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(align(4))]
pub(crate) struct Registers {
    pub start: u16,
    pub end: u16,
}

impl Registers {
    const FIRST_VECTOR: u16 = 128;
    const FIRST_ACCUMULATOR: u16 = Self::FIRST_VECTOR + 256;
    pub const COUNT: usize = Self::FIRST_ACCUMULATOR as usize + 256;
    pub const NONE: Registers = Registers { start: 0, end: 0 };

    #[inline(always)]
    fn of(operand: Operand, dwords: impl FnOnce() -> u32) -> Registers {
        let start = match operand {
            Operand::Vgpr(number) => Self::FIRST_VECTOR + u16::from(number),
            Operand::Agpr(number) => Self::FIRST_ACCUMULATOR + u16::from(number),
            Operand::Sgpr(number) => number.into(),
            Operand::VCC => VCC.into(),
            Operand::Special(Special::VccHi) => u16::from(VCC) + 1,
            _ => return Self::NONE,
        };
        Registers { start, end: start + dwords() as u16 }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.end == 0
    }

    #[inline]
    pub fn meets(self, others: &[Registers]) -> bool {
        others.iter().any(|other| self.start < other.end && other.start < self.end)
    }

    #[inline]
    pub fn indices(self) -> std::ops::Range<usize> {
        self.start.into()..self.end.into()
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        self.start >= Self::FIRST_VECTOR
    }

    /// One bit for each of its scalar registers.
    #[inline]
    pub fn scalar_bits(self) -> u128 {
        if self.is_vector() || self.is_empty() { 0 } else { (1 << self.end) - (1 << self.start) }
    }
}

/// A set of registers, numbered as [`Registers`] are.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct RegisterSet([u32; Registers::COUNT / 32 + 2]);

impl RegisterSet {
    /// The two words that hold a run, which has at most 32 registers, and its bits in them.
    #[inline]
    fn place(run: Registers) -> (usize, [u32; 2]) {
        let bits = ((1u64 << (run.end - run.start)) - 1) << (run.start % 32);
        (usize::from(run.start / 32), [bits as u32, (bits >> 32) as u32])
    }

    #[inline]
    pub fn insert(&mut self, run: Registers) {
        let (word, [low, high]) = Self::place(run);
        self.0[word] |= low;
        self.0[word + 1] |= high;
    }

    /// Removes a run, and says whether any of it was there.
    #[inline]
    pub fn remove(&mut self, run: Registers) -> bool {
        let (word, [low, high]) = Self::place(run);
        let had_any = self.0[word] & low | self.0[word + 1] & high != 0;
        if had_any {
            self.0[word] &= !low;
            self.0[word + 1] &= !high;
        }
        had_any
    }

    pub fn insert_all(&mut self, other: &RegisterSet) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }

    pub fn meets(&self, other: &RegisterSet) -> bool {
        self.0.iter().zip(&other.0).fold(0, |both, (own, other)| both | own & other) != 0
    }
}

/// An instruction, with the registers that it names.
#[derive(Clone, Copy)]
pub(crate) struct Footprint<'a> {
    pub inst: &'a Inst,
    /// The last two are the scales of a product, if it has them.
    pub reads: [Registers; 5],
    pub writes: [Registers; 2],
}

impl<'a> Footprint<'a> {
    #[inline]
    pub fn of(inst: &'a Inst, chip: &Chip) -> Self {
        let read = |i: usize| Registers::of(inst.src[i], || inst.src_dwords(i, chip));
        let write = |i: usize| Registers::of(inst.dst[i], || inst.dst_dwords(i, chip));
        let (mut reads, mut writes) = ([Registers::NONE; 5], [Registers::NONE; 2]);
        if inst.op.info().has_only_words() {
            let word = |operand| Registers::of(operand, || 1);
            reads[..3].copy_from_slice(&[word(inst.src[0]), word(inst.src[1]), word(inst.src[2])]);
            writes[0] = word(inst.dst[0]);
        } else {
            reads[..4].iter_mut().enumerate().for_each(|(i, run)| *run = read(i));
            writes = [write(0), write(1)];
            if let Some(scales) = inst.scales() {
                reads[3..].copy_from_slice(&scales.map(|scale| Registers::of(scale, || 1)));
            }
            // A buffer's compare-and-swap returns half of its data, and LLVM takes it to write all.
            if inst.op.format() == Format::Buffer && inst.dst[0] == inst.src[Inst::DATA] {
                writes[0] = reads[Inst::DATA];
            }
        }
        if inst.op.has(Flag::WritesSrc) {
            (reads[1], writes[1]) = (writes[0], reads[0]);
        }
        Footprint { inst, reads, writes }
    }

    /// Whether the two may change places, as far as the registers that they name go.
    #[inline]
    pub fn is_independent_of(&self, other: &Footprint) -> bool {
        let is_clear = |own: &Registers| !own.meets(&other.reads) && !own.meets(&other.writes);
        self.writes.iter().all(|own| own.is_empty() || is_clear(own))
            && other.writes.iter().all(|it| it.is_empty() || !it.meets(&self.reads))
    }
}
