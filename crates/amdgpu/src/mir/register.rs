//! Virtual registers and operands.

use std::ops::Range;

use wavelift_isa::Operand;
use wavelift_target::{Chip, Feature};

/// One dword of virtual register. Its low alignment lets an [`Arg`] fit in eight bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C, packed(2))]
pub(crate) struct Unit(pub u32);

impl Unit {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A register file, or memory that stands in for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Bank {
    Scalar,
    Vector,
    Accumulator,
    /// Spilled scalars, in the lanes of vector registers. Only copies reach them.
    Lanes,
    /// Spilled vectors, in spare accumulation registers or in scratch. Only copies reach them.
    Scratch,
}

impl Bank {
    pub const FILES: [Bank; 3] = [Bank::Scalar, Bank::Vector, Bank::Accumulator];

    pub const ALL: [Bank; 5] =
        [Bank::Scalar, Bank::Vector, Bank::Accumulator, Bank::Lanes, Bank::Scratch];

    /// What starts the names of its registers.
    pub fn letter(self) -> char {
        ['s', 'v', 'a', 'l', 'x'][self as usize]
    }

    /// Whether the whole wave shares its values. Such a value outlives both sides of a split.
    #[inline]
    pub fn is_shared(self) -> bool {
        matches!(self, Bank::Scalar | Bank::Lanes)
    }

    #[inline]
    pub fn is_file(self) -> bool {
        self <= Bank::Accumulator
    }
}

/// Adjacent units of one group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reg {
    pub first: Unit,
    pub width: u8,
    pub bank: Bank,
}

impl Reg {
    /// `width` of its units, from number `start`.
    #[inline]
    pub fn slice(self, start: usize, width: usize) -> Reg {
        Reg { first: Unit(self.first.0 + start as u32), width: width as u8, ..self }
    }

    /// Its unit number `i`.
    #[inline]
    pub fn part(self, i: usize) -> Reg {
        self.slice(i, 1)
    }

    pub fn parts(self) -> impl Iterator<Item = Reg> {
        (0..self.width.into()).map(move |i| self.part(i))
    }

    /// The indices of its units.
    #[inline]
    pub fn units(self) -> Range<usize> {
        self.first.index()..self.first.index() + usize::from(self.width)
    }
}

/// An operand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Arg {
    #[default]
    None,
    Reg(Reg),
    /// Bits whose encoding is still open. Only a copy or a tied source keeps them so.
    Const(u32),
    /// An encoded constant, or a register that is not allocated.
    Fixed(Operand),
}

const _: () = assert!(size_of::<Arg>() == 8);

impl Arg {
    pub const EXEC: Arg = Arg::Fixed(Operand::EXEC);

    #[inline]
    pub fn reg(self) -> Option<Reg> {
        match self {
            Arg::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        matches!(self, Arg::Reg(Reg { bank: Bank::Vector, .. }))
    }

    /// Its dword number `i`. A constant fills every dword.
    #[inline]
    pub fn part(self, i: usize) -> Arg {
        self.reg().map_or(self, |reg| reg.part(i).into())
    }
}

impl From<Reg> for Arg {
    #[inline]
    fn from(reg: Reg) -> Arg {
        Arg::Reg(reg)
    }
}

/// The multiple of registers at which a tuple must start.
#[inline]
pub(crate) fn alignment(bank: Bank, width: usize, chip: &Chip) -> usize {
    match (bank, width) {
        (_, 1) | (Bank::Lanes | Bank::Scratch, _) => 1,
        (Bank::Vector | Bank::Accumulator, _) => {
            1 + usize::from(chip.has(Feature::AlignedVgprTuples))
        }
        (Bank::Scalar, 2) => 2,
        (Bank::Scalar, _) => 4,
    }
}
