//! A launch together with its expected results.

use crate::array::{Array, Element};
use crate::compare::{Expectation, Tolerance};
use crate::device::Device;
use crate::error::Error;
use crate::launch::{Argument, Launch};
use crate::verdict::Verdict;

/// A launch, and what its buffers must hold afterwards.
///
/// ```
/// use wavelift_runtime::{Array, Case, Element};
///
/// let [before, after] = [1..4, 11..14].map(|values| Array::from_bits(Element::I32, values));
/// let case = Case::new("add", [1; 3], [3, 1, 1]).scalar(Element::I32, 10).checked(before, after);
/// assert_eq!(case.expectations[0].argument, 1);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// What to run.
    pub launch: Launch,
    /// The chips that the kernel is written for; empty if it suits any.
    pub chips: Vec<String>,
    /// One entry for each buffer that is checked.
    pub expectations: Vec<Expectation>,
}

impl Case {
    /// A case with no arguments yet. `grid` counts workgroups.
    pub fn new(kernel: &str, grid: [u32; 3], block: [u32; 3]) -> Case {
        let launch = Launch { kernel: kernel.into(), grid, block, args: Vec::new() };
        Case { launch, chips: Vec::new(), expectations: Vec::new() }
    }

    /// Adds an argument.
    pub fn argument(mut self, argument: Argument) -> Case {
        self.launch.args.push(argument);
        self
    }

    /// Adds a number with these bits.
    pub fn scalar(self, element: Element, bits: u64) -> Case {
        self.argument(Argument::scalar(element, bits))
    }

    /// Adds a memref that is not checked.
    pub fn buffer(self, contents: Array) -> Case {
        self.argument(Argument::Buffer(contents))
    }

    /// Adds a memref that must hold `after` when the kernel has run.
    pub fn checked(mut self, before: Array, after: Array) -> Case {
        let (argument, tolerance) = (self.launch.args.len(), Tolerance::default());
        self.expectations.push(Expectation { argument, array: after, tolerance });
        self.buffer(before)
    }

    /// Whether the kernel is written for the chip with this name.
    pub fn suits(&self, chip: &str) -> bool {
        self.chips.is_empty() || self.chips.iter().any(|name| name == chip)
    }

    /// Runs the kernel of `program`, and compares its buffers with what is expected.
    pub fn run(&self, device: &mut dyn Device, program: &[u8]) -> Result<Verdict, Error> {
        let mut launch = self.launch.clone();
        let stats = device.launch(program, &mut launch)?;
        let compare = |want: &Expectation| want.compare(launch.args[want.argument].buffer()?);
        let mismatches = self.expectations.iter().filter_map(compare).collect();
        Ok(Verdict { checked: self.expectations.len(), mismatches, stats, launch })
    }
}
