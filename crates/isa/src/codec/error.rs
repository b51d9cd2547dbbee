//! Why an instruction cannot be encoded, and why bytes are not an instruction.

use std::fmt;
use std::ops::BitOr;

use wavelift_target::Feature;

use crate::Op;

/// One of an instruction's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// An index into [`Inst::dst`](crate::Inst::dst).
    Dst(u8),
    /// An index into [`Inst::src`](crate::Inst::src).
    Src(u8),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Dst(0) => f.write_str("the destination"),
            Place::Dst(_) => f.write_str("the second destination"),
            Place::Src(i) => write!(f, "source {i}"),
        }
    }
}

/// A set of kinds of operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u8);

impl Kinds {
    pub(super) const ABSENT: Kinds = Kinds(1);
    pub(super) const VGPR: Kinds = Kinds(2);
    pub(super) const AGPR: Kinds = Kinds(4);
    pub(super) const SGPR: Kinds = Kinds(8);
    /// `scc`, the apertures and the like, which can only be read.
    pub(super) const STATUS: Kinds = Kinds(16);
    pub(super) const INLINE: Kinds = Kinds(32);
    pub(super) const LITERAL: Kinds = Kinds(64);
    /// Every scalar value that needs no extra dword.
    pub(super) const SCALAR: Kinds = Kinds(Self::SGPR.0 | Self::STATUS.0 | Self::INLINE.0);

    pub(super) const fn contains(self, kind: Kinds) -> bool {
        self.0 & kind.0 != 0
    }

    /// This set, with `more` if `condition` holds.
    pub(super) const fn or_if(self, condition: bool, more: Kinds) -> Kinds {
        if condition { Kinds(self.0 | more.0) } else { self }
    }
}

impl BitOr for Kinds {
    type Output = Kinds;

    fn bitor(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = [
            (Kinds::VGPR, "a vector register"),
            (Kinds::AGPR, "an accumulation register"),
            (Kinds::SGPR, "a scalar register"),
            (Kinds::INLINE, "an inline constant"),
            (Kinds::LITERAL, "a literal"),
            (Kinds::ABSENT, "absent"),
        ];
        let mut separator = "";
        for (_, name) in names.into_iter().filter(|&(kind, _)| self.contains(kind)) {
            write!(f, "{separator}{name}")?;
            separator = " or ";
        }
        Ok(())
    }
}

/// The rule that an instruction breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Illegal {
    /// The chip lacks this feature.
    Needs(Feature),
    /// The chip's generation has no such instruction.
    NotOnChip,
    /// The operation has no such form, or no such modifier.
    Lacks(&'static str),
    /// The operand is not of one of these kinds.
    Kind(Place, Kinds),
    /// This form leaves the operand no choice.
    MustBe(Place, &'static str),
    /// The chip has no such register or constant, or none so wide.
    NoSuchOperand(Place),
    /// The tuple does not start at a multiple of this.
    Misaligned(Place, u8),
    /// It reads more scalar values than this.
    ConstantBus(u8),
    /// Two sources need different literals.
    TwoLiterals,
    /// The immediate is outside these bounds, both of which are allowed.
    Range(i32, i32),
    /// The two halves of a dual-issue pair compete for this.
    DualConflict(&'static str),
}

impl fmt::Display for Illegal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Illegal::Needs(feature) => write!(f, "the chip lacks the feature `{}`", feature.name()),
            Illegal::NotOnChip => f.write_str("the chip has no such instruction"),
            Illegal::Lacks(what) => write!(f, "it cannot have {what} here"),
            Illegal::Kind(place, kinds) => write!(f, "{place} must be {kinds}"),
            Illegal::MustBe(place, what) => write!(f, "{place} must be {what}"),
            Illegal::NoSuchOperand(place) => write!(f, "the chip has nothing like {place}"),
            Illegal::Misaligned(place, to) => write!(f, "{place} must start at a multiple of {to}"),
            Illegal::ConstantBus(most) => {
                write!(f, "it reads too many scalar registers and literals: the limit is {most}")
            }
            Illegal::TwoLiterals => f.write_str("it can have only one literal"),
            Illegal::Range(low, high) => write!(f, "its immediate must be from {low} to {high}"),
            Illegal::DualConflict(what) => write!(f, "both halves of the pair need {what}"),
        }
    }
}

/// An instruction that a chip cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EncodeError {
    /// The operation.
    pub op: Op,
    /// What is wrong.
    pub why: Illegal,
}

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "illegal `{}`: {}", self.op.name(), self.why)
    }
}

impl std::error::Error for EncodeError {}

/// Why some bytes are not an instruction of a chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// The bytes end inside the instruction.
    Truncated,
    /// The table has no row for it.
    Unknown {
        /// The family of encodings, as AMD's manuals name it.
        family: &'static str,
        /// The opcode in that family, where the family is one that the table covers.
        opcode: Option<u16>,
        /// The first dword.
        word: u32,
    },
    /// The operation is known, but the chip cannot run it like this.
    Illegal(EncodeError),
    /// The operation is known, but uses an operand or a bit that wavelift does not model, such as
    /// `gds`, `lds` or `tfe`.
    Unmodelled(Op),
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            DecodeError::Truncated => f.write_str("the code ends inside an instruction"),
            DecodeError::Unknown { family, opcode: Some(opcode), word } => {
                write!(f, "unknown instruction {word:#010x}: {family} opcode {opcode}")
            }
            DecodeError::Unknown { family, opcode: None, word } => {
                write!(f, "unknown instruction {word:#010x}: {family} encoding")
            }
            DecodeError::Illegal(error) => error.fmt(f),
            DecodeError::Unmodelled(op) => {
                write!(f, "`{}` has an operand or a bit that wavelift does not know", op.name())
            }
        }
    }
}

impl std::error::Error for DecodeError {}
