//! A launch together with its expected results.

use std::path::PathBuf;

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
    /// The launches that follow this one.
    pub sequels: Vec<Sequel>,
    /// The files that it comes from, which its results may not replace.
    pub inputs: Vec<PathBuf>,
}

/// A later launch of a case.
#[derive(Clone, Debug, PartialEq)]
pub struct Sequel {
    /// What to run, and what to expect after it.
    pub case: Case,
    /// Its buffers that start as an earlier launch left them.
    pub links: Vec<Link>,
}

/// A buffer that two launches share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// Its index in the later launch's `args`.
    pub argument: usize,
    /// The earlier launch, counting from 0, and its index in that one's `args`.
    pub from: (usize, usize),
}

impl Case {
    /// A case with no arguments yet. `grid` counts workgroups.
    pub fn new(kernel: &str, grid: [u32; 3], block: [u32; 3]) -> Case {
        let launch = Launch {
            kernel: kernel.into(),
            grid,
            block,
            args: Vec::new(),
            structs: Vec::new(),
            views: Default::default(),
            dynamic_lds: 0,
            globals: None,
        };
        Case {
            launch,
            chips: Vec::new(),
            expectations: Vec::new(),
            sequels: Vec::new(),
            inputs: Vec::new(),
        }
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

    /// Runs its kernels, which are in `program`, and compares their buffers with what is expected.
    /// The verdict is that of the first launch with wrong values, or else of the last. Its counts
    /// cover all launches that ran.
    pub fn run(&self, device: &mut dyn Device, program: &[u8]) -> Result<Verdict, Error> {
        let mut verdict = self.run_launch(self.launch.clone(), device, program)?;
        let mut finished = Vec::new();
        for Sequel { case, links } in &self.sequels {
            if !verdict.passed() {
                break;
            }
            let mut launch =
                Launch { globals: verdict.launch.globals.take(), ..case.launch.clone() };
            finished.push(verdict.launch);
            for &Link { argument, from } in links {
                launch.args[argument] = finished[from.0].args[from.1].clone();
            }
            let next = case.run_launch(launch, device, program);
            let next = next.map_err(|error| error.after(verdict.stats.as_ref()))?;
            let stats = verdict.stats.zip(next.stats).map(|(all, last)| all.followed_by(last));
            verdict = Verdict { checked: verdict.checked + next.checked, stats, ..next };
        }
        Ok(Verdict { inputs: self.inputs.clone(), ..verdict })
    }

    fn run_launch(
        &self,
        mut launch: Launch,
        device: &mut dyn Device,
        program: &[u8],
    ) -> Result<Verdict, Error> {
        let stats = device.launch(program, &mut launch)?;
        let compare = |want: &Expectation| want.compare(launch.args[want.argument].buffer()?);
        let mismatches = self.expectations.iter().filter_map(compare).collect();
        Ok(Verdict {
            checked: self.expectations.len(),
            mismatches,
            stats,
            launch,
            inputs: Vec::new(),
        })
    }
}
