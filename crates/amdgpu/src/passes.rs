//! The names of the back end's passes, and the controls for looking into them.

use std::time::Duration;

/// A pass on the machine IR, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// Lowers the kernel and selects its instructions.
    Select,
    /// Joins pairs of f32 operations into packed instructions.
    PairFloats,
    /// Moves values towards their readers, and loads below barriers that would wait for them.
    Sink,
    /// Orders each block for fewer live registers.
    Reorder,
    /// Computes cheap values again where they are used, if registers are short.
    Rematerialise,
    /// Chooses the values that lie in accumulation registers.
    Banks,
    /// Moves values to memory until the rest fit.
    Spill,
    /// Orders each block for fewer stalls.
    Schedule,
    /// Gives each value its registers.
    Allocate,
    /// Orders the real instructions once more, in a short window, and issues pairs of them together.
    Issue,
    /// Adds waits and nops, and encodes the result.
    Assemble,
}

impl Pass {
    /// Every pass, in order.
    pub const ALL: &[Pass] = {
        use Pass::*;
        &[
            Select,
            PairFloats,
            Sink,
            Reorder,
            Rematerialise,
            Banks,
            Spill,
            Schedule,
            Allocate,
            Issue,
            Assemble,
        ]
    };

    /// Its name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Pass::Select => "select",
            Pass::PairFloats => "pair-floats",
            Pass::Sink => "sink",
            Pass::Reorder => "reorder",
            Pass::Rematerialise => "rematerialise",
            Pass::Banks => "banks",
            Pass::Schedule => "schedule",
            Pass::Spill => "spill",
            Pass::Allocate => "allocate",
            Pass::Issue => "issue",
            Pass::Assemble => "assemble",
        }
    }

    /// Whether right code can be made without it.
    pub const fn is_optional(self) -> bool {
        !matches!(self, Pass::Select | Pass::Banks | Pass::Spill | Pass::Allocate | Pass::Assemble)
    }
}

/// What a developer, or someone who hunts a fault, can ask of the back end.
#[derive(Clone, Copy, Debug, Default)]
pub struct Controls {
    disabled: [bool; Pass::ALL.len()],
    /// Keeps the machine IR as this pass leaves it.
    pub print_after: Option<Pass>,
    /// Allows no more registers in each file, as far as every instruction still fits.
    pub register_limit: Option<u32>,
    /// Measures each pass.
    pub is_timed: bool,
}

impl Controls {
    /// These, with an optional pass turned off.
    pub fn without(mut self, pass: Pass) -> Controls {
        self.disabled[pass as usize] = pass.is_optional();
        self
    }

    pub(crate) fn runs(&self, pass: Pass) -> bool {
        !self.disabled[pass as usize]
    }
}

/// How long each pass took, in the order of [`Pass::ALL`].
pub type PassTimes = [Duration; Pass::ALL.len()];
