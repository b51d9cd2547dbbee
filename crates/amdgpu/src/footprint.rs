//! The registers that an instruction reads and writes, for the passes after allocation.

use wavelift_isa::{Flag, Format, Inst, Operand, Special};
use wavelift_target::Chip;

use crate::regalloc::VCC;

/// A run of registers. The scalar ones come first, with `vcc`, then the vector ones, and
/// then the accumulation registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Registers {
    pub start: u16,
    pub end: u16,
}

impl Registers {
    const FIRST_VECTOR: u16 = 128;
    const FIRST_ACCUMULATOR: u16 = Self::FIRST_VECTOR + 256;
    pub const COUNT: usize = Self::FIRST_ACCUMULATOR as usize + 256;
    pub const NONE: Registers = Registers { start: 0, end: 0 };

    #[inline]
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
        if self.is_vector() { 0 } else { (1 << self.end) - (1 << self.start) }
    }
}

/// An instruction, with the registers that it names.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    pub inst: Inst,
    /// The last two are the scales of a product, if it has them.
    pub reads: [Registers; 5],
    pub writes: [Registers; 2],
}

impl Footprint {
    #[inline]
    pub fn of(inst: &Inst, chip: &Chip) -> Footprint {
        let (mut reads, mut writes) = ([Registers::NONE; 5], [Registers::NONE; 2]);
        for (i, run) in reads[..4].iter_mut().enumerate() {
            *run = Registers::of(inst.src[i], || inst.src_dwords(i, chip));
        }
        if let Some(scales) = inst.scales() {
            reads[3..].copy_from_slice(&scales.map(|scale| Registers::of(scale, || 1)));
        }
        for (i, run) in writes.iter_mut().enumerate() {
            *run = Registers::of(inst.dst[i], || inst.dst_dwords(i, chip));
        }
        // A buffer's compare-and-swap returns half of its data, and LLVM takes it to write all.
        if inst.op.format() == Format::Buffer && inst.dst[0] == inst.src[Inst::DATA] {
            writes[0] = reads[Inst::DATA];
        }
        if inst.op.has(Flag::WritesSrc) {
            (reads[1], writes[1]) = (writes[0], reads[0]);
        }
        Footprint { inst: *inst, reads, writes }
    }

    /// Whether the two may change places, as far as the registers that they name go.
    #[inline]
    pub fn is_independent_of(&self, other: &Footprint) -> bool {
        let is_clear = |own: &Registers| !own.meets(&other.reads) && !own.meets(&other.writes);
        self.writes.iter().all(|own| *own == Registers::NONE || is_clear(own))
            && other.writes.iter().all(|it| *it == Registers::NONE || !it.meets(&self.reads))
    }
}
