//! An estimate of the cycles that a launch takes. It serves to compare two builds of one kernel,
//! and has no effect on results. `docs/simulator.md` gives the model.
//!
//! While a kernel runs, its first waves only note what they do. Those traces are replayed on a
//! model of a compute unit when someone asks, so the random order of waves plays no part.
//!
//! | module | job |
//! |---|---|
//! | `figures` | every number of the model |
//! | `trace`, `traffic` | what a wave did, and how long its addresses hold LDS and the way to memory |
//! | `cost` | what an instruction asks of the pipes |
//! | `wave` | when a wave's next instruction is ready, and what holds it up |
//! | `unit` | the pipes that waves compete for, barriers, and the start of workgroups |
//! | `estimate` | the result, and what limits it |

mod cost;
mod estimate;
mod figures;
mod trace;
mod traffic;
mod unit;
mod wave;

use std::fmt;
use std::sync::OnceLock;

use wavelift_target::{Chip, Feature, Usage};

pub use estimate::{Estimate, Limit, Pipe, Stall};
pub(crate) use trace::Trace;

use crate::program::Decoded;
use crate::schedule::Job;
use cost::Cost;
use figures::{Figures, SIMDS};
use trace::Event;
use unit::Unit;

/// Workgroups are traced until there are this many waves. They stand for the rest.
const TRACED_WAVES: u64 = 32;
/// The unit is filled at least this often, so that the start of one workgroup overlaps the end of
/// another, as it does in a large grid.
const FILLINGS: usize = 2;

/// The traces of a launch, with all that it takes to replay them.
pub(crate) struct Recording {
    /// With the kernel's wave size.
    chip: Chip,
    code: Decoded,
    /// For each traced workgroup, the events of each wave.
    workgroups: Vec<Vec<Vec<Event>>>,
    /// How many workgroups a compute unit holds.
    resident: usize,
    /// Those of the whole launch, traced or not.
    instructions: u64,
    estimate: OnceLock<Estimate>,
}

/// Collects the traces of a launch's first workgroups.
#[derive(Default)]
pub(crate) struct Recorder {
    workgroups: Vec<Vec<Vec<Event>>>,
}

impl Recorder {
    /// The traces for the waves of the next workgroup, which record nothing if there are enough.
    pub fn start(&mut self, waves: u32) -> impl Iterator<Item = Trace> + use<> {
        let number = self.workgroups.len();
        let is_traced = number as u64 * u64::from(waves) < TRACED_WAVES;
        if is_traced {
            self.workgroups.push(vec![Vec::new(); waves as usize]);
        }
        (0..waves).map(move |_| Trace::new(is_traced.then_some(number)))
    }

    /// Keeps the trace of a wave that has ended.
    pub fn keep(&mut self, wave: u32, trace: &mut Trace) {
        if let Some((workgroup, events)) = trace.take() {
            self.workgroups[workgroup][wave as usize] = events;
        }
    }

    pub fn finish(self, job: &Job, code: Decoded, instructions: u64) -> Recording {
        Recording {
            chip: job.chip.clone(),
            code,
            workgroups: self.workgroups,
            resident: resident_workgroups(job),
            instructions,
            estimate: OnceLock::new(),
        }
    }
}

fn resident_workgroups(job: &Job) -> usize {
    let (chip, kernel) = (job.target.chip, job.kernel);
    let vgprs = kernel.vector_share as u32 * (kernel.wave_size.lanes() / chip.wave_size.lanes());
    let waves = chip.occupancy(Usage { vgprs, sgprs: kernel.sgprs as u32, ..Usage::default() });
    let lds = chip.lds_bytes << u32::from(chip.has(Feature::WorkgroupProcessor));
    let by_registers = waves * SIMDS as u32 / job.waves_per_workgroup();
    by_registers.min(lds / kernel.lds_bytes.max(1)).max(1) as usize
}

impl Recording {
    pub fn estimate(&self) -> &Estimate {
        self.estimate.get_or_init(|| self.replay())
    }

    fn replay(&self) -> Estimate {
        if self.workgroups.is_empty() {
            return Estimate::default();
        }
        let figures = Figures::of(&self.chip);
        let costs: Vec<Option<Cost>> =
            self.code.steps().map(|step| Some(Cost::of(step?, &self.chip))).collect();
        let cost_at = |address: u32| {
            costs[self.code.index(address.into())].as_ref().expect("what has run is decoded")
        };
        let count = self.workgroups.len().div_ceil(self.resident).max(FILLINGS) * self.resident;
        let queue = self.workgroups.iter().cycle().take(count).map(Vec::as_slice).collect();
        let tally = Unit::new(figures, &cost_at, queue).run(self.resident);
        let waves = self.resident * self.workgroups[0].len();
        Estimate::new(&tally, figures, waves, self.instructions)
    }
}

impl PartialEq for Recording {
    fn eq(&self, other: &Recording) -> bool {
        self.estimate() == other.estimate()
    }
}

impl Eq for Recording {}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").finish_non_exhaustive()
    }
}
