//! Compares a buffer with what a case expects, and shows where they first differ.

use std::fmt;

use crate::array::{Array, Element};

/// How many differing elements a mismatch lists.
const SHOWN: usize = 8;

/// How far a float may be from the expected value. With the default, its bits must match.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    /// The allowance as a share of the expected magnitude.
    pub rtol: f64,
    /// The fixed allowance, added to that.
    pub atol: f64,
}

impl Tolerance {
    /// Whether the element with the bits `got` passes for the one with the bits `want`.
    pub fn accepts(self, element: Element, got: u64, want: u64) -> bool {
        if got == want {
            return true;
        }
        let Some((got, want)) = element.float_value(got).zip(element.float_value(want)) else {
            return false;
        };
        if !got.is_finite() || !want.is_finite() {
            return got.is_nan() && want.is_nan();
        }
        self != Tolerance::default() && (got - want).abs() <= self.atol + self.rtol * want.abs()
    }
}

/// What one buffer must hold after the launch.
#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    /// The buffer's place among the arguments.
    pub argument: usize,
    /// The expected elements.
    pub array: Array,
    /// How near is near enough.
    pub tolerance: Tolerance,
}

/// One element that is not as expected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Its coordinates.
    pub index: Vec<usize>,
    /// The bits that it holds.
    pub got: u64,
    /// The bits that it should hold.
    pub want: u64,
}

/// A buffer that is not as expected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The buffer's place among the arguments.
    pub argument: usize,
    /// The type of its elements.
    pub element: Element,
    /// How many elements it has.
    pub total: usize,
    /// How many of them differ.
    pub count: usize,
    /// The first few that differ.
    pub first: Vec<Difference>,
}

impl Expectation {
    /// Compares `got`, which has as many elements of the same size, with the expected array.
    pub fn compare(&self, got: &Array) -> Option<Mismatch> {
        assert_eq!(got.bytes().len(), self.array.bytes().len(), "arrays of different sizes");
        let element = self.array.element();
        let pairs = got.bits().zip(self.array.bits()).enumerate();
        let total = pairs.len();
        let mut wrong =
            pairs.filter(|&(_, (got, want))| !self.tolerance.accepts(element, got, want));
        let describe =
            |(place, (bits, want))| Difference { index: got.coordinates(place), got: bits, want };
        let first: Vec<Difference> = wrong.by_ref().take(SHOWN).map(describe).collect();
        let count = first.len() + wrong.count();
        (count > 0).then_some(Mismatch { argument: self.argument, element, total, count, first })
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Mismatch { argument, element, total, count, first } = self;
        write!(f, "argument {argument}: {count} of {total} elements differ")?;
        let width = 2 + 2 * element.size();
        let show = |bits: u64| format!("{} ({bits:#0width$x})", element.show(bits));
        for Difference { index, got, want } in first {
            write!(f, "\n  {index:?}: got {}, expected {}", show(*got), show(*want))?;
        }
        if *count > first.len() {
            write!(f, "\n  and {} more", count - first.len())?;
        }
        Ok(())
    }
}
